package activate

import (
	"errors"
	"slices"

	"cinch/generations"
	"cinch/generations/content"
	"cinch/internal/disk"
	"cinch/switch/ledger"
	"cinch/switch/live"
)

// rescue backs up each slot of a step that has another program's write: content that cinch neither read nor
// wrote, and that is not at the live path either.
func (r *run) rescue(s *step, slots []string) error {
	if s.Edit != nil {
		return r.rescueShared(s, slots)
	}
	now, _ := live.Look(nil, s.Path) // an unreadable path matches no slot
	// If the path has its old content and no undo has begun, the step never flipped. The slot then has only
	// cinch's staged content, which a crash may have left incomplete.
	if now.Digest() == s.Before && !r.undoing {
		return nil
	}
	for _, slot := range slots {
		held, err := live.Look(nil, slot)
		if err == nil && s.hasForeignContent(held, now) {
			err = r.saveForeignWrite(s.Path, slot)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// hasForeignContent reports whether held, the content of a slot, has anything that is in none of these: the
// step's old content, its new content, and now, the current content of its path.
func (s *step) hasForeignContent(held, now live.Snapshot) bool {
	if digest := held.Digest(); digest == s.Before || digest == s.After || digest == now.Digest() {
		return false
	} else if held.Type != disk.Directory {
		return true
	}
	mayBeGone := func(rel string) bool {
		info, err := disk.Lstat(s.Path + "/" + rel)
		return err != nil || info.Type == disk.Absent
	}
	unknown, _ := slices.Concat(s.Old, s.New).match(held.Files)
	return slices.ContainsFunc(unknown, func(f content.File) bool { return !now.Files.Has(f) }) ||
		slices.ContainsFunc(held.Other, mayBeGone)
}

// rescueShared is rescue for a shared file, which has one slot for each attempt at its edit.
func (r *run) rescueShared(s *step, slots []string) error {
	now, _ := hashOf(s.Path) // an unreadable file matches no slot
	for _, slot := range slots {
		name, ok := parseSlot(slot)
		if !ok {
			continue
		}
		held, err := hashOf(slot)
		known := held == now || held.Short() == name.before || held.Short() == name.after
		// If the file still has the content that the attempt read, the attempt may never have flipped. Unknown bytes in
		// its slot are then cinch's own write, which a crash cut short.
		torn := now.Short() == name.before && (!r.undoing || name.direction == backward)
		if err == nil && !known && !torn {
			err = r.saveForeignWrite(s.Path, slot)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// saveForeignWrite saves the content of a slot as a durable backup. Another program wrote that content at path.
func (r *run) saveForeignWrite(path, slot string) error {
	saving := ledger.Saving{From: slot, Backup: ledger.Backup{
		Reason: "written by another program during a switch", Path: generations.Site{Home: r.Home}.Short(path),
	}}
	temp := r.Dir.Staging() + "/rescue"
	digest, err := digestOf(slot)
	if err = errors.Join(err, disk.RemoveAll(r.batch, temp)); err != nil {
		return err
	}
	saving.Digest = digest
	id := saving.Name()
	if err := errors.Join(r.Backups.Save(r.batch, temp, saving), r.flush()); err != nil {
		return err
	}
	r.Rescued = append(r.Rescued, id)
	return nil
}
