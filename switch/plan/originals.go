package plan

import (
	"errors"
	"io/fs"
	"maps"
	"slices"

	"cinch/generations"
	"cinch/generations/content"
	"cinch/internal/disk"
	"cinch/internal/value"
	"cinch/switch/document"
	"cinch/switch/ledger"
)

// original is one of the owner's originals, as this switch leaves it.
type original struct {
	ledger.Original
	// content is set if the original is due (this switch should restore it), unless its backup is lost.
	content *version
	due     bool
	tried   bool
	// waits is set if the original is due, but an edited entry that is no longer wanted is still in its place.
	waits bool
	// heir names another owner that holds the original from now on, because that owner's entry stays at the original's
	// place.
	heir string
}

// gatherOriginals adds a place for each original that the switch is to restore. In a rollback, it also marks the
// originals to take again: those that cinch has given back, but held under the generation that the rollback returns to.
func (p *Plan) gatherOriginals() error {
	var heldThen generations.IDs
	if p.BackTo != nil {
		if n := p.own.History.Get(*p.BackTo); n != nil {
			heldThen = n.Held
		}
	}
	var due []*original
	p.originals = make([]original, len(p.own.Originals))
	for i := range p.originals {
		o := &p.originals[i]
		if o.Original = p.own.Originals[i]; o.Held && p.gatherHeld(o, heldThen.Has(o.ID)) {
			due = append(due, o)
		} else if !o.Held && p.BackTo != nil {
			p.gatherGivenBack(&p.own.Originals[i], heldThen.Has(o.ID))
		}
	}
	p.gatherReturnedByOthers()
	return p.addReturning(p.byPrecedence(due))
}

// byPrecedence sorts originals, given oldest first. Of two originals from the same place, only the first in
// the result is restored. A rollback prefers the older one, and any other switch the newer. Stranded
// originals come last.
func (p *Plan) byPrecedence(originals []*original) []*original {
	if p.BackTo == nil {
		slices.Reverse(originals)
	}
	stranded := slices.DeleteFunc(slices.Clone(originals), func(o *original) bool { return !o.Stranded })
	return append(slices.DeleteFunc(originals, func(o *original) bool { return o.Stranded }), stranded...)
}

// gatherHeld reports whether a held original is due to be restored, and adds it to the held list of its place. heldThen
// is set in a rollback if the original was also held under the generation that the rollback returns to.
func (p *Plan) gatherHeld(o *original, heldThen bool) (due bool) {
	if p.handsOver(&o.Entry) {
		o.Stranded = true // the entries that replaced it stay
		return false
	}
	at := p.addressOf(&o.Entry)
	if f := p.documents[at.Path]; at.Whole() && f != nil && p.BackTo == nil && slices.ContainsFunc(f.places, stays) {
		return false // a whole file is not restored over entries that stay inside it
	}
	pl := p.placeAt(at)
	if pl == nil {
		return p.isDue(o, heldThen) && p.covers(&o.Entry)
	}
	wasLive := p.BackTo != nil && !heldThen
	if wasLive {
		pl = p.splitDefault(pl)
	}
	pl.held = append(pl.held, o)
	// An original is not restored while an entry is wanted at the same address, with exceptions. The user's files can
	// share a directory with a tree, and the user's value takes precedence over a default. And a rollback to a time
	// when the original was live tries to restore any whole file or tree.
	want := pl.wantedEntry()
	mayYield := want != nil && (want.Kind == generations.Tree || want.Default)
	isNew := len(pl.records) == 0 && !o.AsFound
	yields := mayYield && (wasLive || isNew) || wasLive && at.Whole()
	if want != nil && !yields || pl.claim != nil {
		return false
	}
	return p.isDue(o, heldThen) && (p.covers(&o.Entry) || p.concerns(pl))
}

// splitDefault splits a key's place in two before an original is restored or taken there, if the old or new entry is
// from [defaults]. The live value may then be the user's own, so it must not be updated in one step. The returned place
// removes the old entry, and pl adds the new one as if it had no record. In other cases it returns pl unchanged.
func (p *Plan) splitDefault(pl *place) *place {
	if !stays(pl) || !pl.wants[0].Default && !pl.records[0].Default {
		return pl
	}
	going := p.addPlace(pl.wants[0], p.Site)
	going.records, going.others, pl.records = pl.records, pl.others, nil
	return going
}

// gatherGivenBack lets a rollback replace, without asking, an original that cinch has given back. heldThen is set if
// the original was held under the generation that the rollback returns to; the rollback then takes it away again.
// Otherwise only an entry at the same address may replace it.
func (p *Plan) gatherGivenBack(o *ledger.Original, heldThen bool) {
	pl := p.placeAt(p.addressOf(&o.Entry))
	isNeeded := pl != nil && (len(pl.wants) > 0 || pl.claim != nil)
	if isNeeded && (heldThen || len(pl.wants) == 0 || !pl.wants[0].Default) {
		pl.givenBack = append(pl.givenBack, o)
	}
	switch {
	case !heldThen:
	case isNeeded && (pl.file != nil || o.AsFound):
		// One write replaces the original with the entry, so that a key keeps its position in its file.
		pl.takesAgain = o
		p.splitDefault(pl)
	case isNeeded || p.mayTakeAgain(o):
		taking := p.addPlace(&o.Entry, p.Site)
		taking.givenBack, taking.takesAgain = []*ledger.Original{o}, o
		if isNeeded {
			taking.reportedAt = pl
		}
	}
}

func (p *Plan) isDue(o *original, heldThen bool) bool {
	switch {
	case p.staying[o.ID]:
		return false
	case p.BackTo != nil:
		return !heldThen
	case o.Stranded:
		return false
	case o.Returns == onUninstall && p.Uninstall:
		t, listed := p.Generation.Manifest.Target(o.Entry.Target)
		return !listed || t.Removed
	}
	return o.Returns == onRemoval
}

// mayTakeAgain reports whether a rollback may remove an original that cinch gave back, although no entry is wanted at
// exactly that address. An example is a file that stands where an entry needs a directory.
func (p *Plan) mayTakeAgain(o *ledger.Original) bool {
	if o.Entry.Kind == generations.Registration {
		return false
	}
	at, inTheWay := p.addressOf(&o.Entry), false
	for pl := range p.places {
		if len(pl.wants) == 0 {
			continue
		}
		// The original is a symlink to a directory, and a wanted entry's path goes through it, so it must stay.
		_, below := pl.wants[0].Path.Below(o.Entry.Path)
		if below && at.Whole() && !at.Contains(pl.address) {
			return false
		}
		inTheWay = inTheWay || at.Overlaps(pl.address)
	}
	return inTheWay || o.Returns != onRemoval
}

// gatherReturnedByOthers lets a rollback replace, without asking, another owner's original at an address where an entry
// is wanted. When two owners share an entry, the last to leave is the one that gives the original back.
func (p *Plan) gatherReturnedByOthers() {
	for _, name := range slices.Sorted(maps.Keys(p.Ledger.Owners)) {
		list := p.Ledger.Owners[name].Originals
		for i := 0; i < len(list) && name != p.owner && p.BackTo != nil; i++ {
			if pl := p.placeAt(p.addressOf(&list[i].Entry)); pl != nil && len(pl.wants) > 0 {
				pl.givenBack = append(pl.givenBack, &list[i])
			}
		}
	}
}

// addReturning adds a place for each original in due. It keeps their order, except that originals which are tables come
// first, so that a table is restored before the values inside it.
func (p *Plan) addReturning(due []*original) (err error) {
	if err := disk.Each(len(due), func(i int) (err error) {
		due[i].content, err = p.versionOf(&due[i].Original)
		return err
	}); err != nil {
		return err
	}
	slices.SortStableFunc(due, func(a, b *original) int { return a.tableDepth() - b.tableDepth() })
	for _, o := range due {
		p.addPlace(&o.Entry, p.Site).toRestore, o.due = o, true
	}
	return nil
}

// tableDepth is a sort key: the depth of the original's key if the original is a table, and the maximum otherwise.
func (o *original) tableDepth() int {
	savedKey := o.content != nil && !o.AsFound && o.Entry.Kind == generations.Key
	if savedKey && value.JSON(o.content.saved.Data).Kind() == '{' {
		return len(o.Entry.Key)
	}
	return document.MaxDepth
}

// stepAside lets a rollback restore or take again an original file or tree that overlaps entries that stay. It splits
// each such entry into a removal and an addition. Between the two, the picture has only the user's content, as it did
// when cinch first took the original.
func (p *Plan) stepAside(r *region) {
	moves := func(pl *place) bool { return pl.toRestore != nil || pl.takesAgain != nil }
	if !slices.ContainsFunc(r.places, moves) {
		return
	}
	for _, pl := range slices.Collect(r.all) {
		overlaps := func(other *place) bool { return moves(other) && other.address.Overlaps(pl.address) }
		if !stays(pl) || p.unsplit[pl.address.MapKey()] || !slices.ContainsFunc(r.places, overlaps) {
			continue
		}
		going := p.addPlace(&pl.records[0].Entry, p.siteOf(pl.records[0]))
		going.records, going.others, going.region, going.reportedAt = pl.records, pl.others, r, pl
		if pl.records = nil; going.file == nil {
			r.places = append(r.places, going)
		}
	}
}

// versionOf returns an original's content, or nil if that was only in a backup which is lost.
func (p *Plan) versionOf(o *ledger.Original) (*version, error) {
	v := &version{site: p.Site}
	if o.AsFound {
		v.entry = &o.Entry
	}
	if o.Backup == "" {
		return v, nil
	}
	backup, err := p.Backups.Get(o.Backup)
	if err == nil {
		err = p.Backups.Check(backup)
	}
	switch {
	case err != nil:
	case o.Inside != "":
		var saved content.Set
		saved.AddFile(p.Backups.Content(backup)+"/"+o.Inside, o.Entry.Content)
		v.from = &saved
	case isWhole(&o.Entry):
		v.backup = backup
	default:
		v.saved, err = p.Backups.Side(o.Backup)
	}
	lost := []error{ledger.ErrNoBackup, generations.ErrUnreadable, content.ErrMismatch, fs.ErrNotExist}
	if !slices.ContainsFunc(lost, func(cause error) bool { return errors.Is(err, cause) }) {
		return v, err
	} else if o.AsFound && o.Inside == "" {
		return v, nil
	}
	return nil, nil
}
