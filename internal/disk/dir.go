package disk

import "golang.org/x/sys/unix"

// Dir is an open directory. Looking up a path relative to it is faster than looking up an absolute path, because the
// kernel does not walk the directory's parents again.
type Dir struct{ fd int }

// OpenDir opens a directory. It fails if path is a link.
func OpenDir(path string) (Dir, error) {
	fd, err := open(path, searchOnly|unix.O_DIRECTORY|unix.O_NOFOLLOW, 0)
	return Dir{fd}, err
}

// Lstat is the package's Lstat for a path relative to d. "." is d itself.
func (d Dir) Lstat(rel string) (Info, error) { return stat(d.fd, rel, unix.AT_SYMLINK_NOFOLLOW) }

// Close releases the directory.
func (d Dir) Close() { _ = unix.Close(d.fd) }
