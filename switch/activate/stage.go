package activate

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"syscall"

	"cinch/generations/content"
	"cinch/internal/disk"
	"cinch/switch/live"
	"cinch/switch/plan"
	"cinch/switch/shared"
)

// newPerm is the mode of new directories and executables, before the umask.
const newPerm = 0o755

func (r *run) stageStep(s *step, planned *plan.Step) error {
	if rewrite := planned.Rewrite; rewrite != nil {
		s.Edit, s.Left, s.Locks = &rewrite.Edit, rewrite.Left, rewrite.Locks
		s.first = &attempt{before: rewrite.Before.Hash, info: rewrite.Info, left: rewrite.Left}
		err := r.stageAttempt(s, forward, s.first, rewrite.After)
		if !rewrite.Before.Exists() {
			s.Creating = s.first.slot
		}
		return err
	}
	swap := planned.Swap
	s.Before = swap.Found.Digest()
	err := r.stageSwap(s, swap)
	after := live.Snapshot{Type: disk.Directory, Listing: content.Listing{Files: swap.Files}}
	if err == nil && (swap.Files == nil || swap.Keep != nil || swap.Restore != nil) {
		after, err = live.Look(nil, s.Slot)
	}
	s.After, s.Old, s.New = after.Digest(), fingerprintsOf(swap.Found, swap.Keep), fingerprintsOf(after, swap.Keep)
	switch {
	case errors.Is(err, fs.ErrNotExist) && s.changed():
		return fmt.Errorf("%s was %w during the switch", s.Path, shared.ErrChanged)
	case errors.Is(err, content.ErrMismatch) && swap.Restore == nil:
		return fmt.Errorf("%w: it changed while cinch was reading the source; run the command again", err)
	}
	return err
}

func (s *step) changed() bool {
	now, err := digestOf(s.Path)
	return err == nil && now != s.Before
}

func isFile(files content.Tree) bool { return len(files) == 1 && files[0].Path == "" }

// stageSwap builds the new file or tree in the step's slot. Unchanged files are hard links to the live files,
// so they are not copied and keep their inodes.
func (r *run) stageSwap(s *step, swap *plan.Swap) error {
	if isFile(swap.Files) {
		return r.stageFile(s.Slot, s.Path, swap, swap.Files[0])
	}
	w := &content.Writer{FS: r.batch, Dir: s.Slot, Perm: newPerm}
	if swap.Private {
		w.Perm = 0o700
	}
	for _, f := range swap.Files {
		to, err := w.Place(f.Path)
		if err == nil && swap.Found.Files.Has(f) {
			err = r.linkOrCopy(s.Path+"/"+f.Path, to)
		} else if err == nil {
			err = r.stageFile(to, s.Path+"/"+f.Path, swap, f)
		}
		if err != nil {
			return err
		}
	}
	if err := r.linkOrCopyAll(w, s.Path, swap.Keep); err != nil {
		return err
	}
	restored := slices.Sorted(maps.Keys(swap.Restore))
	for _, rel := range restored {
		if rel == "" {
			continue
		} else if _, err := w.Place(rel); err != nil {
			return err
		}
	}
	if swap.Found.Type == disk.Directory {
		if err := r.copyDirAccess(w, s.Path); err != nil {
			return err
		}
	}
	// Nested backups are restored first, since the backup of a parent may make its directories read-only.
	for _, rel := range slices.Backward(restored) {
		for _, backup := range swap.Restore[rel] {
			if err := r.Backups.Write(r.batch, backup, path.Join(s.Slot, rel)); err != nil {
				return err
			}
		}
	}
	return nil
}

// copyDirAccess gives each directory that w created the owner, mode and attributes of the directory with the same
// relative path below like.
func (r *run) copyDirAccess(w *content.Writer, like string) error {
	for rel := range w.Made() {
		original := path.Join(like, rel)
		info, err := disk.Lstat(original)
		if info.Type == disk.Directory {
			err = disk.OwnLike(r.batch, path.Join(w.Dir, rel), original, info)
		}
		if err != nil && !errors.Is(err, syscall.ENOTDIR) {
			return err
		}
	}
	return nil
}

// stageFile writes f to the path to. If f replaces a file at the path old, the new file gets the old file's
// owner, attributes and mode, except that f decides the execute bits.
func (r *run) stageFile(to, old string, swap *plan.Swap, f content.File) error {
	var info disk.Info
	if _, replaces := swap.Found.Files.Find(f.Path); replaces {
		var err error
		if info, err = disk.Lstat(old); err != nil && !errors.Is(err, syscall.ENOTDIR) {
			return err
		}
	}
	if info.Type != disk.Regular && swap.Private {
		return content.Write(r.batch, to, 0o700, swap.Contents, swap.Tree, f)
	} else if info.Type != disk.Regular {
		return content.Write(r.batch, to, newPerm, swap.Contents, swap.Tree, f)
	}
	if !f.Exec {
		info.Perm &^= 0o111
	} else if !info.Exec() {
		info.Perm |= 0o100 | info.Perm&0o044>>2
	}
	if err := content.Write(r.batch, to, 0o700, swap.Contents, swap.Tree, f); err != nil {
		return err
	}
	return disk.OwnLike(r.batch, to, old, info)
}

func (r *run) linkOrCopyAll(w *content.Writer, from string, paths []string) error {
	for _, rel := range paths {
		to, err := w.Place(rel)
		if err == nil {
			err = r.linkOrCopy(from+"/"+rel, to)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// linkOrCopy reproduces the file, symlink or directory from at the path to. It uses hard links for files, and
// copies them if the file system has no hard links.
func (r *run) linkOrCopy(from, to string) error {
	info, err := disk.Lstat(from)
	switch {
	case err != nil:
		return err
	case info.Type == disk.Symlink:
		target, err := os.Readlink(from)
		if err != nil {
			return err
		}
		return r.batch.Symlink(target, to)
	case info.Type == disk.Directory:
		var children []fs.DirEntry
		if children, err = os.ReadDir(from); err == nil {
			err = disk.MkdirAll(r.batch, to, 0o700)
		}
		for i := 0; i < len(children) && err == nil; i++ {
			err = r.linkOrCopy(from+"/"+children[i].Name(), to+"/"+children[i].Name())
		}
	default:
		if err = r.batch.Link(from, to); err == nil || info.Type != disk.Regular || errors.Is(err, fs.ErrExist) {
			return err
		}
		err = r.batch.Create(to, 0o600, func(w io.Writer) error {
			_, err := content.Stream(w, from)
			return err
		})
	}
	if err != nil {
		return err
	}
	return disk.OwnLike(r.batch, to, from, info)
}
