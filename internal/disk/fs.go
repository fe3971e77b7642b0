// Package disk is cinch's access to the file system. Every write to a live path or to the state
// goes through FS, where tests can inject faults, and a Batch makes writes durable.
package disk

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// RenameMode says what a rename does if its destination exists.
type RenameMode int

// The modes of Rename. On a file system that lacks NoReplace or Exchange, Rename returns
// errors.ErrUnsupported for that mode.
const (
	Replace RenameMode = iota
	NoReplace
	Exchange
)

// FS has every operation with which cinch changes a file system. No operation follows a link at the
// path that it changes.
type FS interface {
	// Create makes a file that does not exist yet, and lets fill write it.
	Create(path string, perm fs.FileMode, fill func(io.Writer) error) error
	Mkdir(path string, perm fs.FileMode) error
	Symlink(target, path string) error
	Link(existing, path string) error
	// Own gives a file or directory the owner, group and exact mode in like. If like.Attributes is not nil, it also
	// sets those attributes.
	Own(path string, like Info) error
	Rename(from, to string, mode RenameMode) error
	// Remove deletes a file, a link or an empty directory.
	Remove(path string) error
	// Sync sends a file's bytes, or a directory's names, to the drive. They are durable after the
	// next FlushDrive.
	Sync(path string) error
	// FlushDrive empties the write cache of the drive that holds dir, on systems where Sync does
	// not.
	FlushDrive(dir string) error
	// SyncAll makes the whole file system that holds dir durable, or returns
	// errors.ErrUnsupported.
	SyncAll(dir string) error
}

// OS is the real file system.
type OS struct{}

type writer struct {
	path string
	fd   int
}

func (w writer) Write(p []byte) (int, error) {
	for rest := p; len(rest) > 0; {
		n, err := unix.Write(w.fd, rest)
		if err != nil && !errors.Is(err, unix.EINTR) {
			return len(p) - len(rest), failed("write", w.path, err)
		}
		rest = rest[max(n, 0):]
	}
	return len(p), nil
}

func open(path string, flags int, perm fs.FileMode) (fd int, err error) {
	err = retry(func() (err error) {
		fd, err = unix.Open(path, flags|unix.O_CLOEXEC, uint32(perm))
		return err
	})
	return fd, failed("open", path, err)
}

// Create implements FS.
func (OS) Create(path string, perm fs.FileMode, fill func(io.Writer) error) error {
	fd, err := open(path, unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL, perm)
	if err != nil {
		return err
	}
	return errors.Join(fill(writer{path, fd}), failed("close", path, unix.Close(fd)))
}

// Mkdir implements FS.
func (OS) Mkdir(path string, perm fs.FileMode) error { return os.Mkdir(path, perm) }

// Symlink implements FS.
func (OS) Symlink(target, path string) error { return os.Symlink(target, path) }

// Link implements FS.
func (OS) Link(existing, path string) error {
	err := retry(func() error { return unix.Linkat(unix.AT_FDCWD, existing, unix.AT_FDCWD, path, 0) })
	return failed("link", path, err)
}

// Own implements FS.
func (OS) Own(path string, like Info) error {
	now, err := Lstat(path)
	if err == nil && (now.UID != like.UID || now.GID != like.GID) {
		err = os.Lchown(path, like.UID, like.GID)
	}
	// Set the ACL before the mode. In a file with an ACL, the mode's group bits are only an upper limit for the ACL's
	// entries. Until the ACL is set, the same bits would give access to the file's whole group.
	changed := false
	if err == nil && like.Attributes != nil {
		changed, err = writeAttributes(path, *like.Attributes)
	}
	if err == nil && (changed || now.Perm != like.Perm || now.Flags|like.Flags != 0) {
		err = os.Chmod(path, like.Perm|like.Flags)
	}
	return err
}

// OwnLike prepares path to replace the file at original, whose metadata is like. It gives path the
// owner, group and mode of like, and the Attributes of original.
func OwnLike(f FS, path, original string, like Info) error {
	attributes, err := ReadAttributes(original)
	if err != nil {
		return err
	}
	like.Attributes = &attributes
	return f.Own(path, like)
}

// Rename implements FS.
func (OS) Rename(from, to string, mode RenameMode) error {
	err := retry(func() error {
		if mode == Replace {
			return unix.Rename(from, to)
		}
		return rename(from, to, mode)
	})
	if mode != Replace && errors.Is(err, unix.EINVAL) {
		err = errors.ErrUnsupported
	}
	if err != nil {
		return &os.LinkError{Op: "rename", Old: from, New: to, Err: err}
	}
	return nil
}

// Remove implements FS.
func (OS) Remove(path string) error { return os.Remove(path) }

// Sync implements FS.
func (OS) Sync(path string) error { return withFile(path, unix.Fsync) }

// SyncAll implements FS.
func (OS) SyncAll(dir string) error { return withFile(dir, syncFileSystem) }

// withFile opens path and calls sync on it.
func withFile(path string, sync func(fd int) error) error {
	fd, err := open(path, unix.O_RDONLY|unix.O_NONBLOCK, 0)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	if err = retry(func() error { return sync(fd) }); errors.Is(err, unix.EINVAL) {
		return nil // this file system has nothing to sync for a directory
	}
	return failed("sync", path, err)
}

// WriteFile creates a file that holds data. It fails if path exists.
func WriteFile(f FS, path string, perm fs.FileMode, data []byte) error {
	return f.Create(path, perm, func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	})
}

// CopyLarge creates path as a copy of from. It is meant for a file of many megabytes that the caller syncs next, and
// bypasses the page cache where it can.
func CopyLarge(f FS, path string, perm fs.FileMode, from *Reader) error {
	return f.Create(path, perm, func(w io.Writer) error {
		var copied int64
		if file, ok := w.(writer); ok {
			copied = copyPastCache(file, from)
		}
		_, err := io.Copy(w, io.NewSectionReader(from, copied, from.Info.Size-copied))
		return err
	})
}

// MkdirAll makes a directory and the missing ones above it.
func MkdirAll(f FS, path string, perm fs.FileMode) error {
	if info, err := Stat(path); err != nil || info.Type == Directory {
		return err
	}
	if err := MkdirAll(f, filepath.Dir(path), perm); err != nil {
		return err
	}
	if err := f.Mkdir(path, perm); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

// RemoveAll deletes path and everything below it, following no link.
func RemoveAll(f FS, path string) error {
	info, err := Lstat(path)
	if err != nil || info.Type == Absent {
		return err
	}
	if info.Type == Directory {
		if info.Perm&0o700 != 0o700 {
			info.Perm |= 0o700
			if err := f.Own(path, info); err != nil {
				return err
			}
		}
		children, err := os.ReadDir(path)
		for i := 0; i < len(children) && err == nil; i++ {
			if child := path + "/" + children[i].Name(); children[i].IsDir() {
				err = RemoveAll(f, child)
			} else {
				err = f.Remove(child)
			}
		}
		if err != nil {
			return err
		}
	}
	return f.Remove(path)
}

// Move renames from to a path that does not exist, or fails with fs.ErrExist. On a file system
// without NoReplace, the check and the rename are two steps.
func Move(f FS, from, to string) error {
	err := f.Rename(from, to, NoReplace)
	if !errors.Is(err, errors.ErrUnsupported) {
		return err
	}
	if info, err := Lstat(to); err != nil {
		return err
	} else if info.Type != Absent {
		return failed("rename", to, fs.ErrExist)
	}
	return f.Rename(from, to, Replace)
}
