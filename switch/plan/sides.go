package plan

import (
	"cinch/generations"
	"cinch/generations/content"
)

// Sides has the wanted, the last written and the live content of an entry, for diffs and for capture.
type Sides struct {
	// Seen is false if the place could not be looked at.
	Seen bool
	// Wanted is the generation's entry and Written the one that cinch last
	// wrote there; either may be nil.
	Wanted, Written *generations.Entry
	// Imported is what init or capture copied from the place into the source, if no switch has dealt with it since.
	Imported *generations.Entry
	// Path is the real path of the live file or tree.
	Path string
	// Live is the content of an entry in a shared file, in the form of shared.Side.Data. Next is the content after the
	// switch or, for an unresolved conflict, after the user's choice. Both may hold the user's own values, which must
	// never be printed.
	Live, Next []byte
	// FillsFile is set if Live is a block's text without markers, and is all the text of its file.
	FillsFile bool
	// Files lists the files of a live tree. For a single live file, it has one element with an empty Path.
	Files content.Tree
}

// Sides returns the versions of the entry's place.
func (e *Entry) Sides() Sides {
	if e.place == nil {
		return Sides{}
	}
	pl := e.place
	sides := Sides{Seen: pl.live != nil, Wanted: pl.wantedEntry(), Path: pl.address.Path}
	if len(pl.records) > 0 {
		sides.Written = &pl.records[0].Entry
	} else if len(pl.others) > 0 {
		sides.Written = &pl.others[0].Entry
	} else if pl.state == Drifted && pl.base != nil && pl.base.entry == sides.Wanted {
		sides.Written = sides.Wanted // there is no record, but the project's receipt lists this entry
	}
	if pl.hasFreshClaim() {
		sides.Imported = &pl.claim.Entry
	}
	switch found := pl.live.(type) {
	case *whole:
		sides.Files = found.seen.Files
	case *part:
		sides.Live, sides.Next, sides.FillsFile = found.found.Data, found.next().Data, found.fillsFile
		if pl.recording == handOver {
			sides.Next = sides.Live
		}
	}
	return sides
}

// Contents returns the provider of the content of wanted and recorded entries.
func (p *Plan) Contents() content.Provider { return p.contents }
