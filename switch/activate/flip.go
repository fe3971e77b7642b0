package activate

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"time"

	"cinch/generations/content"
	"cinch/internal/disk"
	"cinch/switch/shared"
)

// asideSuffix ends the temporary name of a path's old content, while exchange swaps by several renames.
const asideSuffix = ".aside"

// flipSwap swaps a staged file or tree into place. It returns shared.ErrChanged if the live content was not
// what the plan saw.
func (r *run) flipSwap(s *step) error {
	if s.Before == s.After {
		return nil
	}
	flipped, err := r.compareAndSwap(s.Slot, s.Path, s.Before, s.After, digestOf)
	if err == nil && !flipped {
		return shared.ErrChanged
	}
	return err
}

// compareAndSwap replaces the content of path, whose digest should be before, with the content of slot, whose digest
// is after. A zero digest means absent. If the content that was swapped out does not match before, another
// program has written to path: compareAndSwap then puts that content back and reports false.
func (r *run) compareAndSwap(
	slot, path string, before, after content.Hash, digest func(string) (content.Hash, error),
) (bool, error) {
	var err error
	switch {
	case before.IsZero():
		err = disk.Move(r.batch, slot, path)
	case after.IsZero():
		err = disk.Move(r.batch, path, slot)
	default:
		err = r.exchange(slot, path)
	}
	if errors.Is(err, fs.ErrExist) || errors.Is(err, fs.ErrNotExist) {
		return false, nil
	} else if err != nil || before.IsZero() {
		return err == nil, err
	}
	if out, err := digest(slot); err == nil && out == before {
		return true, nil
	}
	if after.IsZero() {
		if err := disk.Move(r.batch, slot, path); !errors.Is(err, fs.ErrExist) {
			return false, err
		}
		return false, nil
	}
	if err := r.exchange(slot, path); err != nil {
		return false, err
	}
	// If the other program wrote to path again between the two exchanges, its newest write is now in the slot. A third
	// exchange makes that write live. Its earlier write then lies in the slot, and rescue backs it up.
	if out, err := digest(slot); err == nil && out != after && out != busy {
		return false, r.exchange(slot, path)
	}
	return false, nil
}

// exchange swaps two paths. If the file system has no atomic exchange, it uses up to three renames, which
// resolveAside can complete or revert after a crash. Each rename uses the name that the previous one freed,
// so they reach the disk in order.
func (r *run) exchange(slot, path string) error {
	err := r.batch.Rename(slot, path, disk.Exchange)
	if !errors.Is(err, errors.ErrUnsupported) {
		return err
	}
	aside := slot + asideSuffix
	linked, err := r.linkAside(slot, path)
	if err == nil && linked {
		err = r.batch.Rename(slot, path, disk.Replace)
	} else if err == nil {
		if err := r.batch.Rename(path, aside, disk.Replace); err != nil {
			return err
		}
		err = disk.Move(r.batch, slot, path)
	}
	if errors.Is(err, fs.ErrExist) {
		if err := r.resolveAside(slot, path); err != nil {
			return err
		}
	}
	if err != nil {
		return err
	}
	return r.batch.Rename(aside, slot, disk.Replace)
}

// linkAside gives the file at path a second name, slot+asideSuffix, with a durable hard link. One rename can then
// replace the file, so that path is never absent. linkAside reports whether it made the link.
func (r *run) linkAside(slot, path string) (bool, error) {
	aside := slot + asideSuffix
	staged, err := disk.Lstat(slot)
	if err != nil || staged.Type == disk.Directory || r.batch.Link(path, aside) != nil {
		return false, err
	}
	if err := r.flush(); err != nil {
		return true, err
	}
	if same, err := disk.SameFile(aside, path); same || err != nil {
		return true, err
	}
	return false, r.batch.Remove(aside) // another program has replaced the file at path meanwhile
}

// resolveAside completes or reverts an exchange that stopped while the old content had its temporary name. If
// another program created path meanwhile, that program never saw the old content, so the old content is saved
// as a backup.
func (r *run) resolveAside(slot, path string) error {
	aside := slot + asideSuffix
	for _, empty := range []string{slot, path} {
		if info, err := disk.Lstat(empty); err != nil {
			return err
		} else if info.Type == disk.Absent {
			return r.batch.Rename(aside, empty, disk.Replace)
		}
	}
	if same, err := disk.SameFile(aside, path); err != nil {
		return err
	} else if !same {
		if err := r.saveForeignWrite(path, aside); err != nil {
			return err
		}
	}
	// Rename instead of deleting: after a crash, a half-deleted tree would be taken for the complete old one.
	return r.batch.Rename(aside, fmt.Sprintf("%s/spent-%x", filepath.Dir(slot), time.Now().UnixNano()), disk.Replace)
}
