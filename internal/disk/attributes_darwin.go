package disk

import (
	"encoding/binary"
	"errors"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"
)

const (
	errNoAttribute = unix.ENOATTR
	// aclName is the attribute in which macOS stores an ACL. listxattr and getxattr hide this attribute, so the ACL is
	// read and written with getattrlist and setattrlist, as a kauth_filesec structure.
	aclName = "com.apple.system.Security"

	filesecMagic  = 0x012cc16d
	filesecCount  = 36 // the offset of the number of entries
	filesecHeader = 44
	filesecNoACL  = 0xffffffff
	filesecMax    = filesecHeader + 128*aclEntrySize
	aclEntrySize  = 24
	// referenceSize is the size of an attrreference structure: the offset of some data, and its
	// length.
	referenceSize = 8
)

var aclNames = [...]string{aclName}

// belongsToContent reports whether an attribute holds or signs a file's bytes. Such an attribute
// must not be copied to a file with other bytes.
func belongsToContent(name string) bool {
	return name == "com.apple.decmpfs" || strings.HasPrefix(name, "com.apple.cs.")
}

func aclRequest() *unix.Attrlist {
	return &unix.Attrlist{Bitmapcount: unix.ATTR_BIT_MAP_COUNT, Commonattr: unix.ATTR_CMN_EXTENDED_SECURITY}
}

// readUnlistedACL returns the ACL of path as an attribute, if it has one.
func readUnlistedACL(path string) (Attributes, error) {
	name, err := unix.BytePtrFromString(path)
	if err != nil {
		return nil, err
	}
	const lengthSize = 4 // the answer starts with its own length
	answer := make([]byte, lengthSize+referenceSize+filesecMax)
	//nolint:staticcheck // x/sys has no function for getattrlist.
	_, _, errno := unix.Syscall6(unix.SYS_GETATTRLIST,
		uintptr(unsafe.Pointer(name)), uintptr(unsafe.Pointer(aclRequest())),
		uintptr(unsafe.Pointer(&answer[0])), uintptr(len(answer)), unix.FSOPT_NOFOLLOW, 0)
	if errno == unix.EINVAL || errors.Is(errno, errors.ErrUnsupported) {
		return nil, nil // the file system has no ACLs
	} else if errno != 0 {
		return nil, errno
	}
	reference := answer[lengthSize:]
	offset, size := binary.NativeEndian.Uint32(reference), binary.NativeEndian.Uint32(reference[4:])
	if size < filesecHeader || binary.NativeEndian.Uint32(reference[offset+filesecCount:]) == filesecNoACL {
		return nil, nil
	}
	return Attributes{aclName: reference[offset : offset+size]}, nil
}

// inheritedEntries returns those entries of a directory's ACL that new files or directories inherit.
func inheritedEntries(acl []byte) (entries string) {
	const flagsOffset, inheritFlags = 16, 1<<5 | 1<<6
	for rest := acl[min(filesecHeader, len(acl)):]; len(rest) >= aclEntrySize; rest = rest[aclEntrySize:] {
		if binary.NativeEndian.Uint32(rest[flagsOffset:])&inheritFlags != 0 {
			entries += string(rest[:aclEntrySize])
		}
	}
	return entries
}

// writeACL sets the ACL, or removes it if data is nil.
func writeACL(path, _ string, data []byte) error {
	if data == nil {
		data = make([]byte, filesecHeader)
		binary.NativeEndian.PutUint32(data, filesecMagic)
		binary.NativeEndian.PutUint32(data[filesecCount:], filesecNoACL)
	}
	reference := binary.NativeEndian.AppendUint32(nil, referenceSize)
	reference = binary.NativeEndian.AppendUint32(reference, uint32(len(data)))
	return unix.Setattrlist(path, aclRequest(), append(reference, data...), unix.FSOPT_NOFOLLOW)
}
