package plan

import (
	"slices"

	"cinch/generations"
	"cinch/generations/content"
	"cinch/internal/value"
	"cinch/switch/ledger"
	"cinch/switch/live"
	"cinch/switch/shared"
)

// place is one address, with all that the generation and the ledger say about it.
type place struct {
	address generations.Address // with a real path
	dir     live.Dir            // the directory above address.Path
	link    string              // the link that the user chose to follow to address.Path, or ""
	file    *sharedFile         // nil for a whole file or tree
	spot    shared.Spot
	region  *region

	wants   []*generations.Entry // the generation's entries here, one for each target
	records []*ledger.Record     // the records of the plan's owner
	others  []otherRecord
	// held lists the originals that the owner holds from this address.
	held []*original
	// toRestore is the original that is to return here. addReturning sets it on a place that it adds for the original.
	// chooseWant may set it on the place of an entry that is being removed.
	toRestore *original
	// reportedAt is set if this place only empties an address, so that a second place can write its entry there. It
	// points to the second place. The report shows the removal and the write as one update.
	reportedAt *place
	// wasCleared is set once a place whose reportedAt points here has emptied this address.
	wasCleared bool

	// Besides records, these can show that cinch may replace the live content without asking; see chooseBase.
	slips     []*generations.Slip // from a project's receipt; several after git has merged two changes
	claim     *ledger.Claim
	legacy    *generations.Entry
	givenBack []*ledger.Original
	// takesAgain is set in a rollback, if cinch has given an original back here but held it under the generation that
	// the rollback returns to. The rollback takes that original away again.
	takesAgain *ledger.Original

	outcome
}

// outcome is what judging a place has found and decided.
type outcome struct {
	live       liveContent // nil if the place was not looked at
	base, want *version
	situation  situation
	decision
	// choices lists the choices that resolve the place's conflict. offered lists all choices that have fitted the place
	// at any step of judging it, so that --resolve is not refused for one of them.
	choices, offered []Choice
	note             string
	// rivals lists the places at which writing the wanted entry would replace another owner's entry. This place itself
	// can be among them.
	rivals []*place
	// restoredBefore lists the places in the region at which an original was put back before this one was judged.
	restoredBefore []*place
	// saves lists the backups to make, and the originals to keep.
	saves []saving
	// follow is a link that the user has just chosen to follow, and its target.
	follow [2]string
}

// otherRecord is another owner's record.
type otherRecord struct {
	owner string
	*ledger.Record
}

// version is one content that a place can have: that of an entry, or of a backup.
type version struct {
	entry *generations.Entry
	// site fills in the entry's placeholders.
	site generations.Site
	// claimed, if set, lists the files of a tree that init or capture copied into the source. It is used instead of the
	// entry's content.
	claimed content.Tree
	// from, if set, provides the entry's content instead of the store.
	from content.Provider

	// backup is set for the backup of a file or tree, and saved for the backup of a part of a shared file. A version of
	// a value can have both saved and entry; see ledger.Original.Backup.
	backup *ledger.Backup
	saved  shared.Side
}

// liveContent is the content of a place in its region's picture. Its methods take the base, which cinch may
// replace, and the wanted version. Either may be nil.
type liveContent interface {
	compare(base, want *version) liveCase
	// within reports whether v's backup contains all of the live content, so that replacing the content loses nothing.
	within(v *version) bool
	// containsMarker reports whether the content has one of the given legacy markers.
	containsMarker(markers []string) bool
	digest() content.Hash
	// obstacle is the address that is cleared to make room. That is the place's own address, unless a file stands
	// where a directory above the place must be, or a plain value where a table must be.
	obstacle() generations.Address
	// backup returns a request to save what is at obstacle(), or nil if nothing is there. Of a directory, only the
	// files of base are saved, if base is set. It also returns e, changed to have the address of what is saved.
	backup(base *version, e generations.Entry) (*ledger.Saving, generations.Entry)
	// write changes the picture as the place's decision says.
	write() error
}

func (pl *place) wantedEntry() *generations.Entry {
	if len(pl.wants) == 0 {
		return nil
	}
	return pl.wants[0]
}

// entries lists the place's entries for the report: the wanted ones, else the recorded ones, else the entry of the
// claim, legacy marker, slip or original for which the place was added. A place that only other owners have has none.
func (pl *place) entries() (entries []*generations.Entry) {
	if len(pl.wants) > 0 {
		return pl.wants
	}
	for _, r := range pl.records {
		entries = append(entries, &r.Entry)
	}
	switch {
	case entries != nil:
	case pl.claim != nil:
		entries = append(entries, &pl.claim.Entry)
	case pl.legacy != nil:
		entries = append(entries, pl.legacy)
	case pl.slips != nil:
		entries = append(entries, &pl.slips[0].Entry)
	case pl.givenBack != nil:
		entries = append(entries, &pl.givenBack[0].Entry)
	case pl.toRestore != nil:
		entries = append(entries, &pl.toRestore.Entry)
	}
	return entries
}

// same reports whether two entries of one place put the same thing there.
func same(a, b *generations.Entry) bool {
	return a.Same(b) || a.Kind == b.Kind && a.Content == b.Content && a.Value != nil && value.Equal(a.Value, b.Value)
}

// keptByOwner reports whether the plan's owner has an entry here after the switch.
func (pl *place) keptByOwner() bool {
	return len(pl.wants) > 0 && pl.state != Skipped || len(pl.records) > 0 && pl.recording == keepRecords
}

// occupied reports whether an entry is here after the switch: one of any owner, or one that `uninstall --keep` leaves
// to the user.
func (pl *place) occupied() bool {
	return pl.keptByOwner() || len(pl.others) > 0 || pl.recording == handOver
}

// standing reports whether the place has an entry after the decisions made so far. Unlike occupied, it does not count a
// wanted entry that has no record and has not been judged yet.
func (pl *place) standing() bool {
	return len(pl.others) > 0 || pl.recording == writeRecords || pl.recording == handOver ||
		len(pl.records) > 0 && pl.recording == keepRecords
}

// settled reports whether the place needs neither a write nor a new record.
func (pl *place) settled() bool {
	switch {
	case pl.action != Keep || len(pl.saves) > 0:
		return false
	case pl.recording == keepRecords:
		return true
	}
	return slices.EqualFunc(pl.wants, pl.records, func(want *generations.Entry, r *ledger.Record) bool {
		return r.Pending == "" && r.Home == "" && r.Target == want.Target && same(want, &r.Entry)
	})
}

// describe names a place in a sentence.
func (pl *place) describe() string {
	e := pl.entries()[0]
	if e.Kind == generations.Passage {
		return "your own text in " + string(e.Path)
	} else if key := KeyOf(e); key != "" {
		return key + " in " + string(e.Path)
	}
	return string(e.Path)
}
