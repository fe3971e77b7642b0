package plan

import (
	"fmt"
	"math/bits"
)

// situation is all that the decision about one place depends on. In a rule, each
// field is a set of cases, and zero stands for all of them.
type situation struct {
	want   wantCase
	base   baseCase
	live   liveCase
	others othersCase
}

// wantCase says what a place should contain after the switch.
type wantCase uint8

const (
	nothing     wantCase = 1 << iota
	anOriginal           // something of the user's that is given back
	anEntry              // an entry of the generation
	newReceipt           // a file or directory of a project's receipt, if the project has a receipt already
	newDefault           // a key of [defaults] that the source has added or changed
	sameDefault          // a key of [defaults] that is recorded with this value
	usersOwn             // the entry stays, and becomes the user's own
	usersText            // like usersOwn, but for a block, which loses its markers

	handedOver = usersOwn | usersText
	leaving    = nothing | anOriginal
	wanted     = anEntry | newReceipt | newDefault | sameDefault
)

// baseCase says why cinch may replace a place's live content.
type baseCase uint16

const (
	noBase     baseCase = 1 << iota
	recorded            // the owner's ledger has a record
	overridden          // the record is a default, and the user has chosen another value
	superseded          // there is a record, but git has since checked out a receipt without the entry
	committed           // the content is as the project's receipt lists it
	cloned              // like committed, in a checkout that is at generation 0, such as a new clone
	partner             // only another owner has a record
	imported            // init or capture copied the content into the source
	legacy              // the content has a legacy marker, or is a block of the owner's with no record
	returned            // the content is an original that cinch gave back, or is safe to replace
	unmarked            // the content is a block's text without markers, and so the user's own
	outdated            // init or capture copied the content into the source, and the user has edited it since

	ours    = recorded | overridden | superseded
	written = ours | committed | cloned
	known   = written | partner | unmarked
)

// liveCase says how a place's live content compares with its base and with what is wanted.
type liveCase uint8

const (
	vacant    liveCase = 1 << iota // nothing, or nothing that is in the way
	asWanted                       // what the switch would leave there
	asBase                         // the base, which can be replaced without losing an edit
	different                      // anything else
	blocked                        // a file or value is where a directory or table around the place should be
)

// othersCase says what other owners have at a place.
type othersCase uint8

const (
	alone    othersCase = 1 << iota
	agreed              // another owner has the wanted entry, or has any entry while none is wanted
	disputed            // another owner has an entry that writing the wanted one would replace
)

// String describes a situation that has one case in each field.
func (s situation) String() string {
	name := func(bit uint16, names ...string) string { return names[bits.TrailingZeros16(bit)] }
	return fmt.Sprintf("wanted: %s, base: %s, live: %s, other owners: %s",
		name(uint16(s.want), "nothing", "an original", "an entry", "a new receipt", "a new default",
			"the same default", "the user's own", "the user's text"),
		name(uint16(s.base), "none", "recorded", "overridden", "superseded", "committed", "cloned",
			"partner", "imported", "legacy", "returned", "unmarked", "outdated"),
		name(uint16(s.live), "vacant", "as wanted", "as base", "different", "blocked"),
		name(uint16(s.others), "none", "agreed", "disputed"))
}

func (s situation) covers(other situation) bool {
	return (s.want == 0 || s.want&other.want != 0) && (s.base == 0 || s.base&other.base != 0) &&
		(s.live == 0 || s.live&other.live != 0) && (s.others == 0 || s.others&other.others != 0)
}
