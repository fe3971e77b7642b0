package plan

import (
	"bytes"
	"cmp"
	"iter"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"cinch/generations"
	"cinch/generations/content"
	"cinch/internal/value"
	"cinch/switch/ledger"
	"cinch/switch/shared"
)

// part is the live content of a key, element, block or passage of a shared file.
type part struct {
	plan  *Plan
	place *place
	file  *shared.File // the parsed file, as it was when the place was looked at
	found shared.Found
	rules meaning
	// blocker is set if a key on the way to the place has a value of the wrong type, such as a string where a table is
	// needed. blocking is that value.
	blocker  []string
	blocking value.JSON
	// off is set when the user has turned the entry off by changing this very value.
	off bool
	// unmarked is set if found is a block's text without markers, and fillsFile if the file has no other text.
	unmarked, fillsFile bool
	// nearCopy is set if found is text of the user's that only resembles the block's.
	nearCopy bool
}

func (p *Plan) lookAtPart(pl *place) (s *part, err error) {
	f, e := pl.file, pl.entries()[0]
	s = &part{plan: p, place: pl, rules: meaningOf(p.traits(e), e)}
	if s.file, err = f.current(pl.address); err != nil {
		return nil, err
	}
	like := pl.like(p)
	switch s.found, err = s.file.Find(pl.spot, like); {
	case err != nil:
		if s.findBlocker(); s.blocker != nil {
			return s, nil
		}
	case e.Kind == generations.Passage && len(pl.records) == 0 && pl.toRestore == nil && s.file.RepeatsPassage(like):
		// The file has the passage more than once, so treat it as absent. A passage is identified only by its text: if
		// one copy were cut, a later switch would take the other for a copy that the user had put back.
		s.found = shared.Found{}
	case s.found.Data != nil:
		s.off = slices.ContainsFunc(e.DisabledBy, func(off generations.DisableRule) bool {
			return off.Path == e.Path && slices.Equal(off.Key, e.Key) && TurnsOff(off, "", s.found.Data, nil)
		})
	case e.Kind == generations.Passage && pl.hasFreshClaim():
		s.findEditedPassage(string(like))
	case e.Kind == generations.Element && (len(pl.records) > 0 || pl.hasFreshClaim()):
		// A similar element that belongs to no other place is taken to be this entry, edited by the user.
		for _, twin := range s.file.Twins(pl.spot, like) {
			other := f.byAddress[pl.spot.Address(f.path, twin.Data).MapKey()]
			if other == nil || other.legacy != nil && len(other.wants) == 0 {
				s.found = twin
			}
		}
	case e.Kind == generations.Block:
		if err = s.findUnmarked(); s.found.Data == nil && len(pl.wants) > 0 && len(pl.records) == 0 {
			s.findNearCopy()
		}
	}
	return s, err
}

// like returns the content by which shared.File.Find recognises the place's element or passage. It is nil for other
// kinds, which are found by their key.
func (pl *place) like(p *Plan) []byte {
	switch {
	case pl.spot.Kind != generations.Element && pl.spot.Kind != generations.Passage:
		return nil
	case len(pl.records) > 0:
		return shared.DataOf(&pl.records[0].Entry, p.siteOf(pl.records[0]))
	}
	return shared.DataOf(pl.entries()[0], p.Site)
}

// findBlocker looks for a value of another type at a key where the place needs a table or a list.
func (s *part) findBlocker() {
	spot := s.place.spot
	for depth := 1; depth <= len(spot.Key) && s.isValue(); depth++ {
		v, err := s.file.Get(spot.Key[:depth]...)
		needed := jsontext.Kind('{')
		if depth == len(spot.Key) {
			needed = '['
		}
		if err == nil && v != nil && v.Kind() != needed && (needed == '{' || spot.Kind == generations.Element) {
			s.blocker, s.blocking = spot.Key[:depth], v
			return
		}
	}
}

// data returns the JSON or text of a version, or nil if v is nil.
func (s *part) data(v *version) []byte {
	if v == nil {
		return nil
	} else if v.entry == nil {
		return v.saved.Data
	}
	data, err := shared.Wanted(v.entry, v.site, s.plan.contents)
	s.place.region.lost = cmp.Or(s.place.region.lost, err)
	return data
}

func (s *part) isValue() bool {
	return s.place.spot.Kind != generations.Block && s.place.spot.Kind != generations.Passage
}

// isEmptyValue reports whether v is nothing but empty tables and lists.
func isEmptyValue(v value.JSON) bool {
	fields, isObject := value.AsObject(v)
	hasContent := func(f value.Field) bool { return !isEmptyValue(f.Value) }
	return value.Empty(v) || isObject && !slices.ContainsFunc(fields, hasContent)
}

// holdsOnlyEmptyValues reports whether nothing but empty tables and lists are in the place's way.
func (s *part) holdsOnlyEmptyValues() bool {
	spot, found := s.obstacleValue()
	return spot.Kind == generations.Key && isEmptyValue(found.Data)
}

func (s *part) compare(base, want *version) liveCase {
	// Empty tables do not block an original, which overwrites them. They do count against a wanted entry, so that they
	// are saved as an original before the entry replaces them. They also count where a rollback takes them again.
	isWanted := len(s.place.wants) > 0
	switch {
	case s.blocker != nil && (isWanted || !isEmptyValue(s.blocking)):
		return blocked
	case want != nil && s.shows(base, want):
		return asWanted
	case s.found.Data == nil:
		return vacant
	case base != nil && s.intact(base, want):
		return asBase
	case base == nil && !isWanted && s.place.takesAgain == nil && s.holdsOnlyEmptyValues() &&
		(want == nil || want.entry == nil || !want.entry.Default):
		return vacant
	}
	return different
}

// shows reports whether the place is already as a switch from base to want would leave it.
func (s *part) shows(base, want *version) bool {
	if !s.isValue() || s.found.Data == nil || want.entry == nil {
		return s.exactly(want) && (s.unmarked || !s.isUnmarked(want))
	}
	wanted := s.data(want)
	return s.off || bytes.Equal(s.found.Data, wanted) ||
		s.place.spot.Same(s.found.Data, s.rules.merge(s.found.Data, s.data(base), wanted))
}

// intact reports whether base is unedited, and can become want without losing
// anything that the user added.
func (s *part) intact(base, want *version) bool {
	switch {
	case !s.isValue():
		return s.exactly(base)
	case !s.shows(nil, base):
		return false
	case want == nil || want.entry == nil:
		return !s.rules.added(s.found.Data, s.data(base))
	}
	return !s.rules.collides(s.found.Data, s.data(base), s.data(want))
}

// exactly reports whether the place holds a version and nothing besides.
func (s *part) exactly(v *version) bool {
	if v.entry != nil && v.entry.Kind == generations.Block {
		return s.found.Data != nil && content.Sum(s.found.Data) == v.entry.Content
	}
	return s.found.Data != nil && s.place.spot.Same(s.found.Data, s.data(v))
}

func (s *part) within(v *version) bool {
	saved := v.saved.Data
	if saved != nil && s.isValue() {
		return value.Equal(saved, meaning{}.merge(saved, nil, s.found.Data))
	}
	return saved != nil && bytes.Equal(saved, s.found.Data)
}

func (s *part) containsMarker(markers []string) bool {
	return s.isValue() && mentions(s.found.Data, markers)
}

// mentions reports whether a string anywhere in v contains one of the markers.
func mentions(v value.JSON, markers []string) bool {
	for text := range stringsIn(v) {
		if slices.ContainsFunc(markers, func(marker string) bool { return strings.Contains(text, marker) }) {
			return true
		}
	}
	return false
}

// stringsIn yields every string in v, at any depth.
func stringsIn(v value.JSON) iter.Seq[string] {
	return func(yield func(string) bool) {
		for d := jsontext.NewDecoder(bytes.NewBuffer(v), jsontext.AllowInvalidUTF8(true)); ; {
			if token, err := d.ReadToken(); err != nil || token.Kind() == '"' && !yield(token.String()) {
				return
			}
		}
	}
}

// obstacleValue returns the spot and live content that a write would replace. That is the blocker if there is one, and
// otherwise the place's own content.
func (s *part) obstacleValue() (shared.Spot, shared.Found) {
	if s.blocker != nil {
		return shared.Spot{Kind: generations.Key, Key: s.blocker}, shared.Found{Side: shared.Side{Data: s.blocking}}
	} else if s.place.spot.Kind == generations.Registration {
		return shared.Spot{Kind: generations.Key, Key: s.place.spot.Key}, s.found
	} else if s.unmarked {
		return passageSpot, s.found
	}
	return s.place.spot, s.found
}

func (s *part) digest() content.Hash {
	_, found := s.obstacleValue()
	if found.Data == nil {
		return content.Hash{}
	} else if !s.isValue() {
		return content.Sum(found.Data)
	}
	canonical := value.JSON(found.Data).Clone()
	_ = canonical.Canonicalize() // so that reformatting by an agent does not change the digest
	return content.Sum(canonical)
}

func (s *part) obstacle() generations.Address {
	if s.blocker != nil {
		return generations.Address{Path: s.place.address.Path, Key: s.blocker}
	}
	return s.place.address
}

func (s *part) backup(_ *version, e generations.Entry) (*ledger.Saving, generations.Entry) {
	spot, found := s.obstacleValue()
	if found.Data == nil {
		return nil, e
	} else if s.blocker != nil {
		key := e.Key[:len(s.blocker)]
		e = generations.Entry{Target: e.Target, Item: e.Item, Kind: generations.Key, Path: e.Path, Key: key}
	} else if s.place.situation.base == outdated && e.Kind == generations.Passage {
		e.Value = value.Quote(string(found.Data)) // a rollback finds a passage by its text
	}
	file := s.place.file
	about := ledger.Backup{Path: s.plan.backupPath(file.path), Digest: s.digest(), Spot: &spot, Document: file.rules}
	return &ledger.Saving{Backup: about, Side: s.file.Spelled(spot, found)}, e
}

func (s *part) write() error {
	pl, f := s.place, s.place.file
	if s.unmarked || s.isUnmarked(pl.want) {
		return s.writeUnmarked()
	}
	if spot, found := s.obstacleValue(); s.blocker != nil {
		if err := f.change(s.obstacle(), shared.Change{Spot: spot, From: found.Side}); err != nil {
			return err
		}
	}
	c := shared.Change{Spot: pl.spot, From: s.found.Side, To: s.next(), Copies: pl.legacy != nil}
	if pl.spot.Kind == generations.Passage {
		c.From = s.file.Spelled(pl.spot, s.found)
	}
	return f.change(pl.address, c)
}

// next returns the content that the switch leaves at the place. For an unresolved conflict, it is the content that the
// switch would write once the user makes a choice.
func (s *part) next() shared.Side {
	pl := s.place
	merged := shared.Side{Data: s.merged()}
	if pl.want == nil || pl.want.saved.Data == nil {
		return merged
	}
	// The backup is preferred because it has the original's exact text. But it lacks any fields that the user has added
	// since, so if there are some, use the merged value.
	if pl.want.entry != nil && s.found.Data != nil && !pl.replace && !pl.spot.Same(merged.Data, pl.want.saved.Data) {
		return merged
	}
	return pl.want.saved
}

// merged returns the wanted content, plus the fields that the user or the agent added to the live value and that the
// decision keeps.
func (s *part) merged() []byte {
	pl := s.place
	next := s.data(pl.want)
	switch {
	case next == nil || !s.isValue() || s.found.Data == nil:
		return next
	case s.off || pl.action == Keep && pl.state.Clean():
		return s.found.Data
	case pl.replace || pl.action == Keep || pl.base == nil:
		return s.rules.replace(s.found.Data, next, pl.base != nil)
	}
	return s.rules.merge(s.found.Data, s.data(pl.base), next)
}
