package disk

import (
	"errors"
	"io/fs"

	"golang.org/x/sys/unix"
)

// searchOnly opens a directory only to look up names in it.
const searchOnly = unix.O_PATH

func rename(from, to string, mode RenameMode) error {
	flag := uint(unix.RENAME_NOREPLACE)
	if mode == Exchange {
		flag = unix.RENAME_EXCHANGE
	}
	return unix.Renameat2(unix.AT_FDCWD, from, unix.AT_FDCWD, to, flag)
}

// FlushDrive implements FS. On Linux every sync flushes the drive already.
func (OS) FlushDrive(string) error { return nil }

func syncFileSystem(fd int) error { return unix.Syncfs(fd) }

// copyPastCache copies the whole 4 KB blocks of from with O_DIRECT, which bypasses the page cache and takes a third of
// the time of a write and a sync. It returns how many bytes it copied: 0 on a file system without O_DIRECT.
func copyPastCache(to writer, from *Reader) (copied int64) {
	const blockSize, partSize = 4 << 10, 1 << 20 // mapping 1 MB at a time keeps memory use low
	if _, err := unix.FcntlInt(uintptr(to.fd), unix.F_SETFL, unix.O_DIRECT); err != nil {
		return 0
	}
	defer unix.FcntlInt(uintptr(to.fd), unix.F_SETFL, 0) //nolint:errcheck // The next write would fail too.
	for end := from.Info.Size / blockSize * blockSize; copied < end; {
		part, err := unix.Mmap(from.fd, copied, int(min(partSize, end-copied)), unix.PROT_READ, unix.MAP_SHARED)
		if err != nil {
			break
		}
		written, err := to.Write(part)
		copied += int64(written)
		if errors.Join(err, unix.Munmap(part)) != nil {
			break // the caller copies the rest in the ordinary way, and reports the error if it repeats
		}
	}
	return copied
}

// ZoneOf returns the zone of an existing directory.
func ZoneOf(dir string) (Zone, error) {
	info, err := Stat(dir)
	if err != nil {
		return Zone{}, err
	}
	zone := Zone{device: info.Device, group: -1}
	if info.Flags&fs.ModeSetgid != 0 {
		zone.group = info.GID
	}
	// A rename cannot cross mounts, and two mounts can share a device. An old kernel reports no mount id, so there only
	// the device is compared.
	var st unix.Statx_t
	if unix.Statx(unix.AT_FDCWD, dir, 0, unix.STATX_MNT_ID, &st) == nil {
		zone.mount = st.Mnt_id
	}
	attributes, err := ReadAttributes(dir + "/.")
	zone.acl = string(attributes[defaultACL])
	return zone, err
}

// OpenForWriting reports whether some process is known to have the file open for writing. It asks for a read lease
// (F_SETLEASE), which the kernel refuses for such a file.
func OpenForWriting(path string) bool {
	fd, err := open(path, unix.O_RDONLY|unix.O_NONBLOCK, 0)
	if err != nil {
		return false
	}
	defer unix.Close(fd)
	_, err = unix.FcntlInt(uintptr(fd), unix.F_SETLEASE, unix.F_RDLCK)
	return errors.Is(err, unix.EAGAIN)
}
