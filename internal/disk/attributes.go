package disk

import (
	"bytes"
	"errors"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// Attributes holds the extended attributes and ACLs of a file or directory, by name.
type Attributes map[string][]byte

// ReadAttributes reads the attributes of path that a file which replaces it should keep. It returns
// nil if there are none, and follows no link at path.
func ReadAttributes(path string) (Attributes, error) {
	attributes, err := readUnlistedACL(path)
	if err != nil {
		return nil, failed("read the ACL of", path, err)
	}
	names, err := readSized(func(buffer []byte) (int, error) { return unix.Llistxattr(path, buffer) })
	if err != nil && !errors.Is(err, errors.ErrUnsupported) {
		return nil, failed("list the attributes of", path, err)
	}
	for name := range strings.SplitSeq(string(names), "\x00") {
		if name == "" || belongsToContent(name) {
			continue
		}
		data, err := readSized(func(buffer []byte) (int, error) { return unix.Lgetxattr(path, name, buffer) })
		if errors.Is(err, errNoAttribute) {
			continue // the attribute was removed after it was listed
		} else if err != nil {
			return nil, failed("read the attribute "+name+" of", path, err)
		}
		if attributes == nil {
			attributes = Attributes{}
		}
		attributes[name] = data
	}
	return attributes, nil
}

// readSized calls read without a buffer to learn the size, and then with one.
func readSized(read func(buffer []byte) (int, error)) ([]byte, error) {
	for {
		size, err := read(nil)
		if err != nil || size == 0 {
			return nil, err
		}
		buffer := make([]byte, size)
		if size, err = read(buffer); err == nil {
			return buffer[:size], nil
		} else if !errors.Is(err, unix.ERANGE) {
			return nil, err
		}
	}
}

// writeAttributes gives a new file or directory the wanted attributes, and takes
// away any other ACL that it inherited. It reports whether it changed anything.
func writeAttributes(path string, wanted Attributes) (changed bool, err error) {
	now, err := ReadAttributes(path)
	if err != nil || maps.EqualFunc(now, wanted, bytes.Equal) {
		return false, err
	}
	for name, data := range wanted {
		if isACL(name) {
			continue // set last, since an ACL can take away the right to set attributes
		}
		// Only the system may set some attributes, such as security labels, and it has given the new file its own. So a
		// permission error is ignored.
		if err := unix.Lsetxattr(path, name, data, 0); err != nil && !errors.Is(err, fs.ErrPermission) {
			return true, failed("set the attribute "+name+" of", path, err)
		}
	}
	for _, name := range aclNames {
		if !bytes.Equal(now[name], wanted[name]) {
			if err := writeACL(path, name, wanted[name]); err != nil {
				return true, failed("set the ACL of", path, err)
			}
		}
	}
	return true, nil
}

func isACL(name string) bool { return slices.Contains(aclNames[:], name) }
