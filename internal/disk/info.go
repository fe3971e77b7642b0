package disk

import (
	"errors"
	"io/fs"
	"time"

	"golang.org/x/sys/unix"
)

// Type is the kind of file at a path.
type Type uint8

// The types that cinch tells apart.
const (
	Absent Type = iota
	Regular
	Directory
	Symlink
	Special // a FIFO, socket or device
)

func (t Type) String() string {
	return [...]string{"nothing", "a file", "a directory", "a symlink", "a FIFO, socket or device"}[t]
}

// Info is the part of a file's metadata that cinch uses.
type Info struct {
	Type              Type
	Perm              fs.FileMode
	UID, GID          int
	Links             uint64
	Device, Inode     uint64
	Size              int64
	Modified, Changed time.Time
	// Flags holds fs.ModeSetgid and fs.ModeSticky.
	Flags fs.FileMode
	// Attributes is nil unless the caller has filled it in with ReadAttributes.
	Attributes *Attributes
}

// Exec reports whether the file's owner may run it.
func (i Info) Exec() bool { return i.Perm&0o100 != 0 }

// Lstat describes path without following a link there. A path that does not
// exist is Absent, not an error.
func Lstat(path string) (Info, error) { return stat(unix.AT_FDCWD, path, unix.AT_SYMLINK_NOFOLLOW) }

// Stat is like Lstat, but follows a link at path.
func Stat(path string) (Info, error) { return stat(unix.AT_FDCWD, path, 0) }

func stat(dir int, path string, flags int) (Info, error) {
	var st unix.Stat_t
	err := retry(func() error { return unix.Fstatat(dir, path, &st, flags) })
	switch {
	case err == nil:
		return infoOf(&st), nil
	case errors.Is(err, unix.ENOENT):
		return Info{}, nil
	}
	return Info{}, failed("stat", path, err)
}

//nolint:unconvert // The fields' types differ between platforms.
func infoOf(st *unix.Stat_t) Info {
	info := Info{
		Type: Special, Perm: fs.FileMode(st.Mode) & fs.ModePerm, UID: int(st.Uid), GID: int(st.Gid),
		Links: uint64(st.Nlink), Device: uint64(st.Dev), Inode: st.Ino, Size: st.Size,
		Modified: time.Unix(st.Mtim.Unix()), Changed: time.Unix(st.Ctim.Unix()),
	}
	if st.Mode&unix.S_ISGID != 0 {
		info.Flags |= fs.ModeSetgid
	}
	if st.Mode&unix.S_ISVTX != 0 {
		info.Flags |= fs.ModeSticky
	}
	switch st.Mode & unix.S_IFMT {
	case unix.S_IFREG:
		info.Type = Regular
	case unix.S_IFDIR:
		info.Type = Directory
	case unix.S_IFLNK:
		info.Type = Symlink
	}
	return info
}
