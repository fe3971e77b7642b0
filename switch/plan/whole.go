package plan

import (
	"bytes"
	"cmp"
	"path"
	"slices"

	"cinch/generations"
	"cinch/generations/content"
	"cinch/internal/disk"
	"cinch/switch/document"
	"cinch/switch/live"
	"cinch/switch/shared"
)

// whole is the live content of a file or a tree. A file is treated as a tree of one
// file with no path.
type whole struct {
	plan  *Plan
	place *place
	rel   string // the place's path in its region's picture
	// found is the content at the path. seen is the same, but with a symlink at the path followed.
	found, seen live.Snapshot
	hash        content.Hash // of seen.Files
	// blocker is a file that is where a parent directory of the path should be.
	blocker *node
}

func (p *Plan) lookAtWhole(pl *place) (*whole, error) {
	r, at := pl.region, pl.address.Path
	s := &whole{plan: p, place: pl}
	s.rel, _ = generations.Below(r.root, at)
	// Never read a file outside the project that a symlink in the repository leads to.
	if p.outsideProject(r.root) {
		s.found.Type = disk.Special
		return s, nil
	}
	err := r.look(p.Store.Cache)
	if err == nil {
		s.found, err = r.view(s.rel)
	}
	if blocker := r.inTheWay(s.rel); blocker != nil && !blocker.isFile() && pl.dir.Err != nil {
		return nil, pl.dir.Err
	} else if blocker != nil {
		s.blocker = new(*blocker)
	}
	if s.found.Type != disk.Symlink {
		s.seen = s.found
	} else if target, dangles := live.Target(at); dangles == nil && !p.outsideProject(target) {
		s.seen, err = live.Look(p.Store.Cache, target)
	}
	s.hash = s.seen.Files.Hash()
	return s, err
}

// filesOf lists the files in a version of a file or tree, and returns the provider of their content.
func (p *Plan) filesOf(v *version) (s live.Snapshot, from content.Provider, err error) {
	from = cmp.Or(v.from, p.contents)
	switch {
	case v.backup != nil && v.backup.Link() != "":
		s.Type, s.Target, s.Other = disk.Symlink, v.backup.Link(), []string{""}
	case v.backup != nil && v.backup.IsDir():
		s.Type, s.Listing, from = disk.Directory, v.backup.Listing(), p.Backups.Files(v.backup)
	case v.backup != nil:
		s.Type, s.Listing, from = disk.Regular, v.backup.Listing(), p.Backups.Files(v.backup)
	case v.entry.Kind == generations.File:
		s.Type, s.Files = disk.Regular, content.Tree{{}}
		s.Files[0], from, err = v.site.Fill(v.entry, from)
	case v.claimed != nil:
		s.Type, s.Files = disk.Directory, v.claimed
	default:
		s.Type = disk.Directory
		s.Files, err = from.Tree(v.entry.Content)
	}
	return s, from, err
}

// list returns the files of a version, for comparing them with the live files. known is false if the store has lost the
// version's content.
func (s *whole) list(v *version) (files live.Snapshot, known bool) {
	if v == nil {
		return files, true
	} else if s.isTree(v) {
		return live.Snapshot{Type: disk.Directory, Listing: content.Listing{Files: s.seen.Files}}, true
	}
	files, _, err := s.plan.filesOf(v)
	return files, err == nil
}

// listBase lists the files of base, the version that want replaces. It leaves out an env file, such as .env, that base
// has from an entry and want lacks. So the switch does not delete that file, and it becomes the user's.
func (s *whole) listBase(base, want *version) (live.Snapshot, bool) {
	old, known := s.list(base)
	isEnvFile := func(f content.File) bool { return content.IsEnvFile(f.Path) }
	if base != nil && base.backup == nil && slices.ContainsFunc(old.Files, isEnvFile) {
		next, _ := s.list(want)
		old.Files = slices.DeleteFunc(slices.Clone(old.Files), func(f content.File) bool {
			_, wanted := next.Files.Find(f.Path)
			return isEnvFile(f) && !wanted
		})
	}
	return old, known
}

// isTree reports whether the live files are exactly those of an entry's tree.
func (s *whole) isTree(v *version) bool {
	isEntry := v != nil && v.entry != nil && v.entry.Kind == generations.Tree
	return isEntry && s.seen.Type == disk.Directory && v.entry.Content == s.hash
}

func (s *whole) compare(base, want *version) liveCase {
	switch {
	case s.blocker != nil:
		return blocked
	case s.found.Type == disk.Absent:
		return vacant
	case s.isTree(want) && s.place.toRestore == nil:
		return asWanted
	}
	old, known := s.listBase(base, want)
	next, nextKnown := s.list(want)
	if s.place.toRestore != nil && len(s.place.records) == 0 && s.touches(next.Files) &&
		s.place.overlappingOccupied() != nil {
		return different // even an equal file may belong to an entry, and be removed with it later
	}
	colliding := slices.ContainsFunc(s.extras(old, next), func(f content.File) bool { return !next.Files.Has(f) })
	switch {
	case want != nil && nextKnown && s.shows(next) && !s.touches(without(old.Files, next.Files)):
		return asWanted
	case !known:
		return different
	case base != nil && s.shows(old) && (!colliding || s.linkOnTheWay(base) != ""):
		return asBase
	case s.found.Type != disk.Directory || cmp.Or(next.Type, old.Type) != disk.Directory:
		return different // only directories can be merged
	case colliding || s.touches(old.Files):
		return different
	case len(s.place.wants) > 0 && s.touches(next.Files):
		return different // a part of the wanted tree is there, which cinch did not write
	}
	return vacant
}

// shows reports whether every file of v is at the place with the same content, following links. Extra files there do
// not matter.
func (s *whole) shows(v live.Snapshot) bool {
	if v.Type == disk.Symlink {
		return s.found.Target == v.Target
	}
	return s.seen.Type == v.Type && !slices.ContainsFunc(v.Files, func(f content.File) bool { return !s.has(f) }) &&
		!slices.ContainsFunc(v.Other, func(rel string) bool { return !slices.Contains(s.seen.Other, rel) })
}

func (s *whole) has(f content.File) bool {
	if !s.isInsideUnlisted(f.Path) {
		return s.seen.Files.Has(f)
	}
	found, err := s.plan.Store.Cache.File(s.place.address.Path + "/" + f.Path)
	return err == nil && found.Hash == f.Hash && found.Exec == f.Exec
}

// isInsideUnlisted reports whether rel is, or lies below, one of the paths in s.seen.Other, such as a link or a .git
// directory. s.seen.Files does not list what is inside those.
func (s *whole) isInsideUnlisted(rel string) bool {
	for ; len(s.seen.Other) > 0 && rel != ""; rel = parent(rel) {
		if slices.Contains(s.seen.Other, rel) {
			return true
		}
	}
	return false
}

// touches reports whether anything exists at the path of one of the files. A path that cannot be checked
// counts as existing.
func (s *whole) touches(files content.Tree) bool {
	return slices.ContainsFunc(files, func(f content.File) bool {
		_, there := s.seen.Files.Find(f.Path)
		if !there && s.isInsideUnlisted(f.Path) {
			info, err := disk.Lstat(s.place.address.Path + "/" + f.Path)
			there = err != nil || info.Type != disk.Absent
		}
		return there
	})
}

// without returns files, minus each file whose path is also in others.
func without(files, others content.Tree) content.Tree {
	return slices.DeleteFunc(slices.Clone(files), func(f content.File) bool {
		_, there := others.Find(f.Path)
		return there
	})
}

// extras lists the files that the user added to a tree and that conflict with the next version. A symlink or
// other special file is listed without a hash.
func (s *whole) extras(old, next live.Snapshot) (extras []content.File) {
	if s.seen.Type != disk.Directory || next.Type == disk.Absent {
		return nil
	}
	extras = without(s.seen.Files, old.Files)
	for _, rel := range s.seen.Other {
		if !slices.Contains(next.Other, rel) {
			extras = append(extras, content.File{Path: rel})
		}
	}
	if len(extras) == 0 {
		return nil
	}
	needed := occupy("", next.Files, next.Other)
	return slices.DeleteFunc(extras, func(f content.File) bool { return !needed.clashes(f.Path) })
}

// linkOnTheWay returns the path of a symlink that writing or removing the files of the versions would replace or go
// through, or "". The link is the place itself, or lies inside it.
func (s *whole) linkOnTheWay(versions ...*version) string {
	if s.found.Type == disk.Symlink {
		return s.place.address.Path
	}
	for _, rel := range s.seen.Other {
		at := s.place.address.Path + "/" + rel
		if info, err := disk.Lstat(at); err == nil && info.Type != disk.Symlink {
			continue
		}
		for _, v := range versions {
			if files, _ := s.list(v); occupy("", files.Files, nil).clashes(rel) {
				return at
			}
		}
	}
	return ""
}

func (s *whole) within(v *version) bool {
	if v.backup == nil {
		return false
	}
	if f := s.edited(); f != nil && !v.backup.IsDir() {
		// Ignore layout and order: removing cinch's entries may not give the same bytes as when the backup was made.
		side, err := s.plan.Backups.Side(v.backup.ID)
		return err == nil && shared.Alike(f.rules, f.appliedEdit.After.Data, side.Data)
	}
	saved, _ := s.list(v)
	return s.found.Type == saved.Type && s.found.Target == saved.Target &&
		!slices.ContainsFunc(s.found.Files, func(f content.File) bool { return !saved.Files.Has(f) }) &&
		!slices.ContainsFunc(s.found.Other, func(rel string) bool { return !slices.Contains(saved.Other, rel) })
}

func (s *whole) containsMarker(markers []string) bool {
	return slices.ContainsFunc(s.found.Files, func(f content.File) bool {
		// A file that cannot be read counts as having no marker, and so stays the user's.
		data, err := disk.ReadFile(path.Join(s.place.address.Path, f.Path), document.MaxSize)
		inFile := func(marker string) bool { return bytes.Contains(data, []byte(marker)) }
		return err == nil && slices.ContainsFunc(markers, inFile)
	})
}

func (s *whole) digest() content.Hash {
	if s.blocker != nil {
		return s.blocker.Hash
	}
	return s.found.Digest()
}

func (s *whole) obstacle() generations.Address {
	if s.blocker != nil {
		return generations.Address{Path: path.Join(s.place.region.root, s.blocker.Path)}
	}
	return s.place.address
}
