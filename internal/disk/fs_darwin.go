package disk

import (
	"errors"

	"golang.org/x/sys/unix"
)

// searchOnly is the flag that opens a directory to look up names in it. macOS has no O_PATH.
const searchOnly = unix.O_RDONLY

func rename(from, to string, mode RenameMode) error {
	flag := uint32(unix.RENAME_EXCL)
	if mode == Exchange {
		flag = unix.RENAME_SWAP
	}
	return unix.RenamexNp(from, to, flag)
}

// FlushDrive implements FS. It takes far longer than a sync, and makes all earlier syncs durable.
func (OS) FlushDrive(dir string) error {
	return withFile(dir, func(fd int) error {
		if _, err := unix.FcntlInt(uintptr(fd), unix.F_FULLFSYNC, 0); !errors.Is(err, errors.ErrUnsupported) {
			return err
		}
		return nil // F_FULLFSYNC is unsupported, as on a network volume, which has no drive cache
	})
}

func syncFileSystem(int) error { return errors.ErrUnsupported }

func copyPastCache(writer, *Reader) int64 { return 0 }

// ZoneOf returns the zone of an existing directory. On macOS a new file always gets its directory's group.
func ZoneOf(dir string) (Zone, error) {
	info, err := Stat(dir)
	if err != nil {
		return Zone{}, err
	}
	attributes, err := readUnlistedACL(dir + "/.")
	return Zone{device: info.Device, group: info.GID, acl: inheritedEntries(attributes[aclName])}, err
}

// OpenForWriting reports whether some process is known to have the file open
// for writing. macOS has no cheap way to know.
func OpenForWriting(string) bool { return false }
