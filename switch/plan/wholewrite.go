package plan

import (
	"cmp"
	"slices"
	"strings"

	"cinch/generations"
	"cinch/generations/content"
	"cinch/internal/disk"
	"cinch/switch/ledger"
	"cinch/switch/shared"
)

// edited returns the shared file at the place, if this plan has already removed entries from it, or nil.
func (s *whole) edited() *sharedFile {
	n := s.place.region.at(s.rel)
	for _, f := range s.place.region.files {
		if n != nil && f.path == s.place.address.Path && f.appliedEdit != nil && f.appliedEdit.After.Hash == n.Hash {
			return f
		}
	}
	return nil
}

// canBeSaved reports whether a backup can be made of what the picture has at the place. That content must be on disk,
// or be the result of this plan's edit of a shared file.
func (s *whole) canBeSaved() bool { return s.edited() != nil || s.place.region.onDisk(s.rel) }

func (s *whole) backup(base *version, e generations.Entry) (*ledger.Saving, generations.Entry) {
	r, at := s.place.region, s.obstacle().Path
	if s.blocker == nil && s.found.Type == disk.Absent {
		return nil, e
	}
	saving := &ledger.Saving{Backup: ledger.Backup{Path: s.plan.backupPath(at), Digest: s.digest()}, From: at}
	inside, _ := generations.Below(at, s.place.address.Path)
	dir := generations.Path(strings.TrimSuffix(string(e.Path), "/"+inside))
	e = generations.Entry{Target: e.Target, Item: e.Item, Kind: e.Kind, Path: dir}
	switch f := s.edited(); {
	case f != nil:
		saving.From, saving.Side, saving.Mode = "", shared.Side{Data: f.appliedEdit.After.Data}, *f.mode
	case s.found.Type != disk.Directory:
	case base != nil:
		covered, _ := s.list(base)
		saving.Only = slices.Clone(covered.Other)
		for _, f := range covered.Files {
			saving.Only = append(saving.Only, f.Path)
		}
	case r.changed: // cinch's entries are out of the picture, so save only the files that are left
		saving.Only = slices.Clone(s.found.Other)
		for _, f := range s.found.Files {
			saving.Only = append(saving.Only, f.Path)
		}
	}
	return saving, e
}

// needs reports whether the address at is inside the place, and clashes with a file of v: the two have the same path,
// or one lies below the other.
func (s *whole) needs(v *version, at generations.Address) bool {
	rel, inside := generations.Below(s.place.address.Path, at.Path)
	listed, _ := s.list(v)
	return inside && occupy("", listed.Files, nil).clashes(rel)
}

// takenFiles returns a backup and an original for each file that the user added to a tree at a path that the tree's new
// version needs. That includes a file that already has the wanted content.
func (s *whole) takenFiles() (saves []saving) {
	pl, want := s.place, s.place.wantedEntry()
	if want == nil || pl.base == nil || pl.recording != writeRecords {
		return nil
	} else if old := pl.base.entry; old != nil && old.Content == want.Content {
		return nil
	} else if pl.situation.base&(ours|imported|returned) == 0 || pl.situation.others != alone {
		return nil // the files may be another owner's, or have come with a checkout
	}
	old, known := s.list(pl.base)
	next, _ := s.list(pl.want)
	for _, f := range s.extras(old, next) {
		if at := pl.address.Path + "/" + f.Path; known && !s.isInsideUnlisted(f.Path) {
			backup := ledger.Saving{From: at, Backup: ledger.Backup{Reason: savedForeign, Path: s.plan.backupPath(at)}}
			backup.Digest = content.Tree{{Hash: f.Hash, Exec: f.Exec}}.Hash()
			o := ledger.Original{Entry: *want, Returns: onUninstall, Held: true}
			o.Entry.Kind, o.Entry.Path, o.Entry.Content = generations.File, want.Path.Join(f.Path), content.Hash{}
			saves = append(saves, saving{&backup, &o})
		}
	}
	return saves
}

func (s *whole) write() error {
	pl, r := s.place, s.place.region
	old, known := s.listBase(pl.base, pl.want)
	switch {
	case s.blocker != nil:
		r.clear(s.blocker.Path)
	case pl.situation.live == vacant:
	case s.found.Type == disk.Directory && old.Type == disk.Directory && (known || pl.want != nil):
		r.remove(s.rel, old.Files)
	default:
		r.clear(s.rel)
	}
	if pl.want == nil {
		return nil
	}
	next, from, err := s.plan.filesOf(pl.want)
	if err != nil {
		r.lost = cmp.Or(r.lost, err)
		return nil
	}
	var tree content.Hash
	if e := pl.want.entry; e != nil && e.Kind == generations.Tree {
		tree = e.Content
	}
	r.put(s.rel, next, from, tree, pl.want.backup)
	return nil
}
