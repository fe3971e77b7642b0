package plan

import (
	"cmp"
	"fmt"
	"slices"

	"cinch/generations"
)

// chooseWant sets what a place should contain: its entry, an original, or nothing.
func (p *Plan) chooseWant(pl *place) {
	switch {
	case len(pl.wants) > 0:
		pl.want = &version{entry: pl.keepingOff(pl.wants[0]), site: p.Site}
		return
	case len(pl.records) > 0:
		pl.toRestore = p.directSuccessor(pl)
	case pl.toRestore != nil && pl.toRestore.content == nil:
		pl.toRestore.Stranded = true
		pl.note = fmt.Sprintf("%s cannot be put back as it was before cinch: its backup %s is missing or damaged",
			pl.describe(), pl.toRestore.Backup)
	case pl.toRestore != nil:
		if keeper := pl.enclosingKeeper(); keeper != nil {
			pl.toRestore.passTo(keeper)
			return
		}
	}
	if pl.toRestore != nil {
		pl.want = pl.toRestore.content
	}
}

// canReturn reports whether the original of a place can be restored now, without a conflict.
func (p *Plan) canReturn(pl *place) bool {
	if !isReturning(pl) || p.late[pl.toRestore.ID] || pl.toRestore.content == nil || pl.enclosingKeeper() != nil {
		return false
	}
	found, err := p.look(pl) // judge reports an error later
	return err == nil && found.compare(nil, pl.toRestore.content) == vacant
}

// isBlocked reports whether a plain value stands where the original of a place needs a table. A wanted entry may
// still replace that value.
func (p *Plan) isBlocked(pl *place) bool {
	found, err := p.look(pl) // judge reports an error later
	return err == nil && !found.obstacle().Equal(pl.address)
}

// canBeTaken reports whether a place now has the original that a rollback takes again.
func (p *Plan) canBeTaken(pl *place) bool {
	if !isDisplaced(pl) || pl.takesAgain == nil {
		return false
	}
	trial := *pl
	var err error
	if trial.live, err = p.look(pl); err != nil {
		return false // judge reports the error later
	}
	base, _, err := p.chooseBase(&trial)
	return err == nil && base == returned
}

// directSuccessor picks the original that replaces a removed entry in one write, or nil. That way an element keeps its
// position in its list, and an entry that equals the original is not written at all. It returns nil if other entries
// overlap the place; the original is then tried after they are judged.
func (p *Plan) directSuccessor(pl *place) *original {
	due := slices.DeleteFunc(slices.Clone(pl.held), func(o *original) bool { return !o.due || o.content == nil })
	involved := func(other *place) bool {
		return len(other.wants) > 0 || !other.address.Equal(pl.address) && len(other.entries()) > 0
	}
	switch {
	case len(due) == 0 || pl.reportedAt != nil || pl.enclosingKeeper() != nil:
		return nil
	case pl.file != nil && len(pl.region.places) > 0, pl.file == nil && slices.ContainsFunc(pl.region.places, involved):
		return nil
	}
	return p.byPrecedence(due)[0]
}

// enclosingKeeper returns a place, at or around this one, whose entry stays and prevents restoring an original
// here, or nil. A tree does not count, since it can contain the user's files too.
func (pl *place) enclosingKeeper() *place {
	keeps := func(other *place) bool {
		switch {
		case other == pl:
			return len(pl.others) > 0
		case other == nil || !other.occupied():
			return false
		case len(other.wants) > 0 && other.wants[0].Default:
			return false // the user's value takes precedence over a default
		}
		return other.address.Contains(pl.address) && !other.holdsTree()
	}
	for _, other := range pl.region.places {
		// A file that is not written yet does not count. It is judged later, after the originals are
		// restored.
		if keeps(other) && other.standing() {
			return other
		}
	}
	for depth := 1; pl.file != nil && depth <= len(pl.address.Key)+1; depth++ {
		at := pl.address
		if depth <= len(at.Key) {
			at = generations.Address{Path: at.Path, Key: at.Key[:depth]}
		}
		if other := pl.file.byAddress[at.MapKey()]; keeps(other) {
			return other
		}
	}
	return nil
}

func (pl *place) holdsTree() bool {
	if entries := pl.entries(); len(entries) > 0 {
		return entries[0].Kind == generations.Tree
	}
	return pl.others[0].Kind == generations.Tree
}

// overlappingOccupied returns a place at, inside or around this one that has an entry after the switch, or nil.
func (pl *place) overlappingOccupied() *place {
	for other := range pl.region.all {
		if other.address.Overlaps(pl.address) && other.occupied() {
			return other
		}
	}
	return nil
}

// passTo leaves an original unrestored, because the entry at the place keeper is in its way. If that entry is another
// owner's, that owner holds the original from now on.
func (o *original) passTo(keeper *place) {
	o.tried, o.Stranded, o.waits = true, false, keeper.keptByOwner() && isOrphaned(keeper)
	if !keeper.keptByOwner() {
		o.Held, o.heir = false, keeper.others[0].owner
	}
}

// noteRestore updates pl.toRestore after the decision about its place. The original is either back, or waits for an
// entry that is in its way, or is stranded because other content is there.
func (p *Plan) noteRestore(pl *place) {
	o := pl.toRestore
	if o == nil {
		return
	}
	if pl.action == Restore || pl.situation.live == asWanted {
		o.Held, o.Stranded, o.tried = false, false, true
		if pl.action == Restore {
			pl.region.restored = append(pl.region.restored, pl)
		}
		if pl.file != nil {
			pl.file.restored = append(pl.file.restored, pl.address)
		}
		return
	} else if len(pl.records) > 0 && pl.recording != keepRecords {
		return // the record is dropped; the original is tried again at the place that addReturning made
	}
	o.tried = true
	if keeper := pl.overlappingOccupied(); keeper != nil {
		o.passTo(keeper)
		return
	}
	o.Stranded = true
	pl.note = cmp.Or(pl.note, pl.describe()+" is not put back, since something else is there now")
	if o.Backup != "" {
		pl.note += "; it is kept as backup " + o.Backup
	}
}
