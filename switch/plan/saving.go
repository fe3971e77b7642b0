package plan

import (
	"cinch/generations"
	"cinch/switch/ledger"
)

// saving is a backup to make, an original to keep, or both.
type saving struct {
	backup   *ledger.Saving
	original *ledger.Original
}

// keepOriginals lists in pl.saves the backups and originals that a place's decision needs, and updates the originals
// that the owner already holds from the place.
func (p *Plan) keepOriginals(pl *place) {
	p.noteRestore(pl)
	// The user has put something of their own in the place of a recorded entry.
	userReplaced := pl.original != "" && len(pl.records) > 0 && pl.situation.live != blocked
	for _, o := range pl.held {
		switch {
		case !o.Held:
		case pl.action == Release && pl.situation.others == agreed:
			o.passTo(pl)
		case pl.recording == abandon && o.AsFound, userReplaced && !o.due:
			o.Held, o.tried = false, true // the live content is the user's, and is newer than the original
		}
	}
	if w, ok := pl.live.(*whole); ok {
		pl.saves = w.takenFiles()
	}
	if pl.backup != "" || pl.original != "" {
		pl.saves = append(pl.saves, p.savingOf(pl))
	}
}

// savingOf describes the backup and the original that a place's decision asks for.
func (p *Plan) savingOf(pl *place) (s saving) {
	o := ledger.Original{Entry: *pl.entries()[0], Returns: pl.original, Held: true}
	reason, covered := pl.backup, pl.base
	if pl.situation.base == returned && len(pl.givenBack) == 1 && (pl.action.Writes() || pl.base != nil) {
		o.Returns = pl.givenBack[0].Returns
	}
	switch found, isPart := pl.live.(*part); {
	case !pl.action.Writes():
		// The live content is as wanted, so the store has a copy. A backup is needed only for fields that the
		// user added to a value.
		if o.AsFound = true; isPart && !found.exactly(pl.want) {
			reason = savedFound
		}
	case pl.situation.base == returned && len(pl.givenBack) == 1 && pl.isKeptAlready():
		o, reason = *pl.givenBack[0], ""
		o.Held, o.Stranded = true, false
	case pl.situation.base == imported && pl.base.entry.Value != nil:
		o.Entry, o.AsFound = *pl.base.entry, true
	case pl.situation.base&(imported|returned) == 0:
		covered = nil
	}
	if reason != "" {
		if s.backup, o.Entry = pl.live.backup(covered, o.Entry); s.backup == nil {
			return s
		}
		s.backup.Reason = reason
	}
	if pl.original != "" {
		s.original = &o
	}
	return s
}

// isKeptAlready reports whether an original that cinch gave back and now takes again needs no new backup: either the
// store has its content, or this same switch has just restored it. Any other original is saved again, since its modes
// or its .git directory may have changed.
func (pl *place) isKeptAlready() bool {
	found, isWhole := pl.live.(*whole)
	return pl.base != nil && pl.base.entry != nil || isWhole && !found.canBeSaved()
}

// backupPath shortens a real path to the form that a backup stores: "~/..." or absolute, even in a project.
func (p *Plan) backupPath(path string) generations.Path {
	return generations.Site{Home: p.real.Home}.Short(path)
}
