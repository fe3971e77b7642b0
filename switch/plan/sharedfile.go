package plan

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"cinch/generations"
	"cinch/generations/content"
	"cinch/internal/disk"
	"cinch/switch/ledger"
	"cinch/switch/live"
	"cinch/switch/shared"
)

// sharedFile is a file that holds entries beside other people's content, with the
// changes that the plan has decided so far.
type sharedFile struct {
	plan *Plan
	location
	rules  generations.Document
	region *region
	// lockedNames lists the entry paths that lead to this file and need the agent's lock. locks has the real paths of
	// their lock files, each once.
	locks       []string
	lockedNames []generations.Path

	places         []*place
	byAddress      map[string]*place
	markerSearches []markerSearch
	note           string

	// read is the file's content before changes. marks says what cinch had done to that content besides writing
	// entries, such as adding a table.
	read  *live.Shared
	err   error
	marks shared.Marks
	// neverEdited is set if cinch has never edited this file, so that the ledger has no marks for it.
	neverEdited bool
	changes     []shared.Change
	// Changes are grouped into rounds; a new round starts when a place overlaps a change of the current one. now is the
	// file with all earlier rounds applied, and pending indexes the changes of the current round.
	now     *shared.File
	round   int
	pending pendingChanges
	// restored lists the originals that this switch has put back into the file.
	restored []generations.Address
	// turnedOff lists the entries that this switch has removed from the file, and that the user had turned off.
	turnedOff []*part

	// appliedEdit is the last edit that applyFilesToPicture applied to the region's picture, or nil.
	appliedEdit *Rewrite
	// mode has the file's permissions and owner, for a backup. It is nil until they are known.
	mode  *ledger.Node
	saves []ledger.Saving
}

func (f *sharedFile) placeOf(e *generations.Entry, site generations.Site) *place {
	at := shared.AddressOf(e, site, f.path)
	key := at.MapKey()
	pl := f.byAddress[key]
	if pl == nil {
		pl = f.addPlace(e, at)
		f.byAddress[key] = pl
	}
	return pl
}

func (f *sharedFile) addPlace(e *generations.Entry, at generations.Address) *place {
	pl := &place{
		address: at, spot: shared.Spot{Kind: e.Kind, Key: at.Key, Match: e.Match, Nest: e.Nest},
		dir: f.dir, link: f.link, file: f, region: f.region,
	}
	f.places = append(f.places, pl)
	return pl
}

func (f *sharedFile) holdsEntries() bool { return slices.ContainsFunc(f.places, (*place).occupied) }

// name is the file's key in the ledger's Files.
func (f *sharedFile) name() generations.Path { return f.plan.real.Short(f.path) }

// onDisk reports whether the file's content is to be read from the disk. It is false once an earlier decision has
// replaced or removed the file in the region's picture.
func (f *sharedFile) onDisk() bool {
	if !f.region.changed {
		return true
	}
	rel, _ := generations.Below(f.region.root, f.path)
	n := cmp.Or(f.region.at(rel), f.region.inTheWay(rel))
	return n != nil && (n.kind == liveFile || n.kind == liveOther)
}

// open reads the file, from the disk or from the region's picture.
func (f *sharedFile) open() error {
	if f.read != nil || f.err != nil {
		return f.err
	}
	if !f.onDisk() {
		f.read, f.err = f.readPicture()
	} else if f.err = f.dir.Err; f.err == nil {
		f.read, f.err = f.plan.Reader.Read(f.path, f.rules)
	}
	if f.err != nil {
		return f.err
	}
	marks, edited := f.plan.Ledger.Files[f.name()]
	if f.appliedEdit != nil {
		marks, edited = f.appliedEdit.Left, true
	}
	switch {
	case f.read.Info.Type == disk.Absent:
		marks = shared.Marks{Original: marks.Original}
	case !f.onDisk() && marks.Written != f.read.Bytes().Hash:
		marks, edited = shared.Marks{}, false // the marks belong to a file that this switch has replaced
	case !edited:
		marks = f.receiptMarks()
	case f.plan.checkedOut:
		marks.Made = slices.Concat(marks.Made, f.receiptMarks().Made)
	}
	f.now, f.marks, f.neverEdited = f.read.File, marks, !edited
	return nil
}

func (f *sharedFile) readPicture() (read *live.Shared, err error) {
	rel, _ := generations.Below(f.region.root, f.path)
	read = &live.Shared{}
	switch n := f.region.at(rel); {
	case n != nil && (n.kind == newFile || n.kind == savedFile):
		if n.backup != nil {
			f.mode = n.backup.NodeAt(n.name)
		}
		f.mode = cmp.Or(f.mode, &ledger.Node{Perm: 0o600})
		read.Info = disk.Info{Type: disk.Regular, Perm: f.mode.Perm}
		if read.Data, err = content.Read(f.region, content.Hash{}, n.File); err != nil {
			return nil, err
		}
		if n.kind == savedFile || f.appliedEdit == nil || n.Hash != f.appliedEdit.After.Hash {
			f.restored = append(f.restored, generations.Address{Path: f.path})
		}
	default:
		standing, err := f.region.view(rel)
		if err != nil {
			return nil, err
		} else if standing.Type != disk.Absent || f.region.inTheWay(rel) != nil {
			return nil, disk.ErrIrregular
		}
	}
	read.File, err = shared.Open(f.rules, read.Data, read.Info.Type != disk.Absent)
	return read, err
}

// current returns the parsed file, up to date at the given address. If a pending change affects that address, it first
// applies all changes and starts a new round.
func (f *sharedFile) current(at generations.Address) (*shared.File, error) {
	if err := f.open(); err != nil || !f.pending.affect(at) {
		return f.now, err
	}
	changed, err := f.withChanges()
	if err == nil {
		f.now = changed
	}
	f.round, f.pending = f.round+1, pendingChanges{}
	return f.now, err
}

// withChanges returns the parsed file with all of f.changes applied. The file must be open.
func (f *sharedFile) withChanges() (*shared.File, error) {
	edit := shared.Edit{Rules: f.rules, Changes: f.changes, Marks: f.marks}
	after, _, err := edit.On(f.read.File, f.read.Bytes())
	if err != nil {
		return nil, err
	}
	return shared.Open(f.rules, after.Data, after.Exists())
}

// change adds a change at an address.
func (f *sharedFile) change(at generations.Address, c shared.Change) error {
	if _, err := f.current(at); err != nil {
		return fmt.Errorf("%s: %w", f.name(), err)
	}
	c.Round = f.round
	f.changes = append(f.changes, c)
	f.pending.add(at)
	return nil
}

// rewrite applies all of f.changes in memory and returns the resulting edit, or nil if there are no changes.
func (f *sharedFile) rewrite() (r *Rewrite, err error) {
	if len(f.changes) == 0 {
		return nil, nil
	}
	r = &Rewrite{Name: f.name(), Locks: f.locks, Before: f.read.Bytes(), Info: f.read.Info}
	last := !slices.ContainsFunc(f.places, func(pl *place) bool {
		isUsersValue := pl.situation.want&(newDefault|sameDefault) != 0 && pl.situation.live == different
		return pl.standing() && (!isUsersValue || pl.action.Writes())
	})
	r.Edit = shared.Edit{Rules: f.rules, Changes: f.changes, Marks: f.marks, Last: last}
	// In a project, a file from which the user's text is cut counts as created by cinch. It is then deleted if nothing
	// is left in it, so that the repository does not keep an empty file.
	r.Marks.Created = r.Marks.Created || f.plan.Site.Project != "" && f.cutsPassage()
	if f.neverEdited && r.Before.Exists() {
		if err := f.readMode(r.Info); err != nil {
			return nil, err
		}
		whole := ledger.Saving{Side: shared.Side{Data: r.Before.Data}, Mode: *f.mode}
		whole.Reason, whole.Path = savedOriginal, f.plan.backupPath(f.path)
		whole.Digest = content.Tree{{Hash: r.Before.Hash, Exec: r.Info.Exec()}}.Hash()
		r.Marks.Original, r.Marks.Written = whole.Name(), r.Before.Hash
		f.saves = []ledger.Saving{whole}
	}
	if r.Last && r.Marks.Original != "" && r.Marks.Written == r.Before.Hash {
		r.Original = f.beforeFirstEdit(r.Marks.Original)
	}
	if r.After, r.Left, err = r.On(f.read.File, r.Before); err != nil {
		return nil, fmt.Errorf("%s: %w", f.name(), err)
	}
	return r, nil
}

// beforeFirstEdit returns the file as it was before cinch first edited it, from the backup with this id. If the backup
// is lost, it returns no content. Removing cinch's last entry then still gives the old values, but perhaps not the old
// formatting.
func (f *sharedFile) beforeFirstEdit(backup string) shared.Bytes {
	if len(f.saves) > 0 { // this switch makes the backup
		return shared.BytesOf(f.saves[0].Side.Data)
	} else if side, err := f.plan.Backups.Side(backup); err == nil {
		return shared.BytesOf(side.Data)
	}
	return shared.Bytes{}
}

func (f *sharedFile) readMode(info disk.Info) (err error) {
	if f.mode == nil {
		f.mode = &ledger.Node{Perm: 0o600}
		if info.Type == disk.Regular {
			*f.mode, err = ledger.ModeOf(f.path, info)
		}
	}
	return err
}

// applyFilesToPicture applies the pending changes of the region's shared files to its picture, so that the places of
// whole files and trees see them. The region is then switched by one rename.
func (r *region) applyFilesToPicture() error {
	for _, f := range r.files {
		edit, err := f.rewrite()
		if err == nil && edit != nil {
			err = errors.Join(r.look(f.plan.Store.Cache), f.readMode(edit.Info))
		}
		if err != nil {
			return err
		}
		rel, _ := generations.Below(r.root, f.path)
		if edit != nil {
			r.private = r.private || !f.onDisk()
			r.clear(rel)
			f.appliedEdit = edit
		}
		if edit != nil && edit.After.Exists() {
			var text content.Set
			file := content.Tree{{Hash: text.AddBytes(edit.After.Data), Exec: edit.Info.Exec()}}
			r.put(rel, live.Snapshot{Listing: content.Listing{Files: file}}, &text, content.Hash{}, nil)
		}
		f.read, f.err, f.changes, f.pending = nil, nil, nil, pendingChanges{}
	}
	return nil
}

// restoreSpelling brings back a file's old formatting when cinch's last entries in it already equal the user's
// originals, so that nothing else would write the file. It rewrites one of those values, because the edit that ends
// cinch's use of a file restores the bytes from before its first edit. It does so only if no other program has written
// the file.
func (f *sharedFile) restoreSpelling() error {
	i := slices.IndexFunc(f.places, func(pl *place) bool { return pl.toRestore != nil && pl.action == Release })
	if i < 0 || f.read == nil || len(f.changes) > 0 || f.holdsEntries() {
		return nil
	} else if f.marks.Original == "" || f.marks.Written != f.read.Bytes().Hash {
		return nil // somebody else has written to the file too
	}
	pl := f.places[i]
	if _, isPart := pl.live.(*part); !isPart {
		return nil
	}
	if refusal, err := f.plan.refusal(pl); refusal != nil || err != nil {
		return err
	}
	pl.action, pl.detail = Restore, ""
	return pl.live.write()
}
