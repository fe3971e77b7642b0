// This file takes the place of internal/disk/fs_linux.go under `casefold -darwin`.
// It answers as fs_darwin.go does, with the system calls of Linux.

package disk

import (
	"errors"

	"golang.org/x/sys/unix"
)

const searchOnly = unix.O_RDONLY

func rename(from, to string, mode RenameMode) error {
	flag := uint(unix.RENAME_NOREPLACE)
	if mode == Exchange {
		flag = unix.RENAME_EXCHANGE
	}
	return unix.Renameat2(unix.AT_FDCWD, from, unix.AT_FDCWD, to, flag)
}

// FlushDrive uses a call that cinch makes nowhere else, so that strace can count it.
func (OS) FlushDrive(dir string) error { return withFile(dir, unix.Fdatasync) }

func syncFileSystem(int) error { return errors.ErrUnsupported }

func copyPastCache(writer, *Reader) int64 { return 0 }

func ZoneOf(dir string) (Zone, error) {
	info, err := Stat(dir)
	if err != nil {
		return Zone{}, err
	}
	attributes, err := ReadAttributes(dir + "/.")
	return Zone{device: info.Device, group: info.GID, acl: string(attributes[defaultACL])}, err
}

func OpenForWriting(string) bool { return false }
