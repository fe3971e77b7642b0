package activate

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"

	"cinch/generations/content"
	"cinch/internal/disk"
	"cinch/switch/live"
	"cinch/switch/shared"
)

// mergedSuffix ends the name of the directory in which an undo combines a tree's old files with the files
// that the user added after the flip.
const mergedSuffix = ".merged"

func digestOf(path string) (content.Hash, error) {
	found, err := live.Look(nil, path)
	return found.Digest(), err
}

// cleanUpStep releases the agent's locks that an interrupted step held, and completes or reverts an exchange
// that stopped between two renames.
func (r *run) cleanUpStep(s *step, slots []string) error {
	for _, lock := range s.Locks {
		if err := r.unlock(lock); err != nil {
			return err
		}
	}
	for _, slot := range slots {
		if base, waiting := strings.CutSuffix(slot, asideSuffix); waiting {
			found, err := disk.Lstat(s.Path)
			if err == nil {
				err = r.resolveAside(base, s.Path)
			}
			if err != nil {
				return err
			} else if found.Type == disk.Absent {
				r.noteUndone(s) // the old content is back in its place
			}
		}
	}
	return nil
}

func (r *run) undoStep(s *step, slots []string) error {
	if s.Edit != nil {
		return r.undoRewrite(s, slots)
	}
	for range maxAttempts {
		if done, err := r.undoSwap(s); done || err != nil {
			return err
		}
	}
	r.noteLeft(s, Edited) // another program keeps changing the path
	return nil
}

// swapBack is compareAndSwap for an undo. It first creates the marker directory undoingName. Without that marker, a
// later recovery would take a path with its old content for one that never flipped, and would not check the slot for
// another program's write.
func (r *run) swapBack(
	s *step, slot string, before, after content.Hash, digest func(string) (content.Hash, error),
) (bool, error) {
	if !r.undoing {
		if err := errors.Join(disk.MkdirAll(r.batch, r.Dir.Staging()+"/"+undoingName, 0o700), r.flush()); err != nil {
			return false, err
		}
		r.undoing = true
	}
	swapped, err := r.compareAndSwap(slot, s.Path, before, after, digest)
	if swapped {
		r.noteUndone(s)
	}
	return swapped, err
}

// undoSwap undoes the flip of a file or tree, if the flip happened and the new content has not been edited
// since. It reports false if another program changed the path meanwhile; the caller then tries again.
func (r *run) undoSwap(s *step) (bool, error) {
	now, err := live.Look(nil, s.Path)
	if err != nil {
		return false, err
	}
	old, err := live.Look(nil, s.Slot)
	if err != nil {
		return false, err
	}
	// There is nothing to undo if the path has its old content, the slot has the new content, or the slot is not as a
	// flip leaves it: absent if the step created the path, and present otherwise.
	if now.Digest() == s.Before || old.Digest() == s.After || (old.Type == disk.Absent) != s.Before.IsZero() {
		return true, nil
	}
	if now.Digest() == s.After {
		return r.swapBack(s, s.Slot, s.After, old.Digest(), digestOf)
	}
	// The path has neither the old nor the new content. Go on only if it is the new tree with added files, and the slot
	// has all the old files. A slot without them may be new content that a power cut left incomplete.
	added, unedited := s.New.match(now.Files)
	if _, whole := s.Old.match(old.Files); !unedited || !whole || now.Type != disk.Directory ||
		old.Type != disk.Directory && old.Type != disk.Absent {
		if old.Digest() == s.Before {
			r.noteLeft(s, Edited)
		}
		return true, nil
	}
	merged := s.Slot + mergedSuffix
	if err := r.merge(merged, s, pathsOf(added, now.Other), pathsOf(old.Files, old.Other)); err != nil {
		return false, err
	}
	joined, err := digestOf(merged)
	if err != nil || joined == now.Digest() {
		return true, err
	}
	return r.swapBack(s, merged, now.Digest(), joined, digestOf)
}

func pathsOf(files content.Tree, others []string) []string {
	paths := slices.Clone(others)
	for _, f := range files {
		paths = append(paths, f.Path)
	}
	return paths
}

// merge builds a tree at dir, and syncs it. It takes the files in added from the step's live path, and the files in old
// from the step's slot. If both lists have a name, the added file wins.
func (r *run) merge(dir string, s *step, added, old []string) error {
	if err := disk.RemoveAll(r.batch, dir); err != nil {
		return err
	}
	w := &content.Writer{FS: r.batch, Dir: dir, Perm: newPerm}
	if err := r.linkOrCopyAll(w, s.Path, added); err != nil {
		return err
	}
	old = slices.DeleteFunc(old, func(rel string) bool {
		info, err := disk.Lstat(dir + "/" + rel)
		return err != nil || info.Type != disk.Absent
	})
	w.FS = mkdirAllFS{r.batch}
	return errors.Join(r.linkOrCopyAll(w, s.Slot, old),
		r.copyDirAccess(w, s.Slot), r.copyDirAccess(w, s.Path), r.flush())
}

// mkdirAllFS is a file system whose Mkdir accepts an existing directory. The user may have added an empty
// directory that the old files need too.
type mkdirAllFS struct{ disk.FS }

func (l mkdirAllFS) Mkdir(path string, perm fs.FileMode) error {
	return disk.MkdirAll(l.FS, path, perm)
}

// undoRewrite undoes the edit of a shared file. If no program has written since, the old file is swapped
// back. Otherwise the edit is applied in reverse. undoRewrite waits for the agent's lock only if there is
// something to undo.
func (r *run) undoRewrite(s *step, slots []string) error {
	flips, err := s.flips(slots)
	if err != nil || len(flips) == 0 {
		return err
	}
	return r.withLocks(context.Background(), s.Locks, func() error {
		for _, f := range slices.Backward(flips) {
			if info, err := disk.Lstat(s.Path); err != nil {
				return err
			} else if info.Type != disk.Regular && info.Type != disk.Absent {
				break
			}
			now, err := hashOf(s.Path)
			if err != nil {
				return err
			} else if now.Short() != f.after {
				continue
			}
			returned, err := r.swapBack(s, f.slot, now, f.held, hashOf)
			if err != nil || returned && f.direction == forward {
				return err
			}
		}
		return r.reverseEdit(s)
	})
}

// reverseEdit undoes the entries of a shared file that are still as the switch wrote them. If any entry could
// not be undone, it adds the file to Recovery.Left.
func (r *run) reverseEdit(s *step) error {
	if info, err := disk.Lstat(s.Path); err != nil {
		return err
	} else if info.Type != disk.Regular {
		if s.Creating == "" || info.Type != disk.Absent {
			r.noteLeft(s, Edited)
		}
		return nil
	}
	reverse := s.Edit.Reverse(s.Left)
	at, err := r.rewrite(context.Background(), s, reverse, backward, nil)
	if err != nil && !errors.Is(err, shared.ErrChanged) {
		return err
	} else if err == nil && at.before != at.after {
		r.noteUndone(s)
	}
	read, err := live.ReadShared(s.Path, s.Edit.Rules)
	if err != nil {
		r.noteLeft(s, Unparseable)
	} else if slices.ContainsFunc(reverse.Changes, func(c shared.Change) bool { return !isApplied(read.File, c) }) {
		r.noteLeft(s, Edited)
	}
	return nil
}

// isApplied reports whether the file already has the result of the change.
func isApplied(f *shared.File, c shared.Change) bool {
	like := c.To.Data
	if like == nil {
		like = c.From.Data
	}
	found, err := f.Find(c.Spot, like)
	return err == nil && c.Same(found.Data, c.To.Data)
}

// flipped is an attempt whose slot was swapped with the shared file. held is the hash of what is in the slot now.
type flipped struct {
	slotName
	slot string
	held content.Hash
}

// flips lists, oldest first, the swaps of a shared file that an undo must reverse. A file can be swapped several times,
// since cinch tries again when another program writes it meanwhile. The list has each swap that put cinch's edit in
// place, and each swap by an earlier undo that took another program's newer write out of the file.
func (s *step) flips(slots []string) (flips []flipped, err error) {
	for _, slot := range append([]string{s.Creating + createsSuffix}, slots...) {
		slot, creates := strings.CutSuffix(slot, createsSuffix)
		name, ok := parseSlot(slot)
		if !ok {
			continue
		}
		held, err := hashOf(slot)
		if err != nil {
			return nil, err
		}
		swappedIn := creates == held.IsZero() && held.Short() != name.after
		if swappedIn && (name.direction == forward || held.Short() != name.before) {
			flips = append(flips, flipped{name, slot, held})
		}
	}
	return flips, nil
}
