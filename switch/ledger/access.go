package ledger

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"syscall"

	"cinch/internal/disk"
)

// Access is what a backup keeps of a file or directory besides its content and
// permission bits. It is zero for an ordinary file of the user's.
type Access struct {
	// UID and GID are nil if they equal the effective ids of the cinch process.
	UID        *int            `json:"uid,omitzero"`
	GID        *int            `json:"gid,omitzero"`
	Flags      fs.FileMode     `json:"flags,omitzero"`
	Attributes disk.Attributes `json:"attributes,omitzero"`
}

func readAccess(path string, info disk.Info) (a Access, err error) {
	if info.UID != os.Geteuid() {
		a.UID = &info.UID
	}
	if info.GID != os.Getegid() {
		a.GID = &info.GID
	}
	a.Flags = info.Flags
	a.Attributes, err = disk.ReadAttributes(path)
	return a, err
}

// ModeOf returns a Node with the Perm and Access of the file at path, which info describes.
func ModeOf(path string, info disk.Info) (Node, error) {
	access, err := readAccess(path, info)
	return Node{Perm: info.Perm, Access: access}, err
}

// words returns the Access as strings, which are hashed into the id of a backup. A zero Access gives none.
func (a Access) words() (words []string) {
	if a.UID != nil || a.GID != nil || a.Flags != 0 {
		uid, gid := a.owner()
		words = append(words, fmt.Sprint(uid, gid, a.Flags))
	}
	for _, name := range slices.Sorted(maps.Keys(a.Attributes)) {
		words = append(words, name, string(a.Attributes[name]))
	}
	return words
}

func (a Access) owner() (uid, gid int) {
	uid, gid = os.Geteuid(), os.Getegid()
	if a.UID != nil {
		uid = *a.UID
	}
	if a.GID != nil {
		gid = *a.GID
	}
	return uid, gid
}

// restore gives a new file or directory the saved access. If its owner, group
// or ACL cannot be set here, the saved mode would let other people in, so the
// file becomes private.
func (a Access) restore(f disk.FS, path string, perm fs.FileMode) error {
	made, err := disk.Lstat(path)
	if err != nil {
		return err
	}
	saved := made
	saved.UID, saved.GID = a.owner()
	saved.Perm, saved.Flags, saved.Attributes = perm, a.Flags, &a.Attributes
	err = f.Own(path, saved)
	if errors.Is(err, syscall.EPERM) || errors.Is(err, syscall.EINVAL) || errors.Is(err, errors.ErrUnsupported) {
		made.Perm = perm & 0o700
		return f.Own(path, made)
	}
	return err
}
