package plan

import (
	"cinch/generations"
	"cinch/switch/shared"
)

// sequence checks the order of the keys in one table of a file. position has each key's index in the file, and next is
// called with the keys in the manifest's order.
type sequence struct {
	position map[string]int
	seen     map[string]bool
	last     int
	moving   bool
}

// next reports whether the key name must move to the end of the table. The first key that is out of order must, and so
// must every key that the manifest has after it.
func (s *sequence) next(name string) bool {
	at, there := s.position[name]
	if s.seen[name] || !there {
		return false
	}
	s.seen[name], s.moving, s.last = true, s.moving || at < s.last, at
	return s.moving
}

// keepOrder puts the keys that are marked Ordered into the manifest's order, once all other changes are made. It is for
// an agent that uses the last permission that matches. If a table has both such keys and subtables with such keys, each
// subtable is moved as a whole, like a key.
func (p *Plan) keepOrder(f *sharedFile) error {
	var ordered []*place
	for _, pl := range f.places {
		if len(pl.wants) > 0 && pl.wants[0].Ordered && pl.recording == writeRecords {
			ordered = append(ordered, pl)
		}
	}
	if ordered == nil {
		return nil
	}
	file, err := f.current(generations.Address{Path: f.path})
	if err != nil {
		return err
	}
	tables := map[string]*sequence{}
	for _, pl := range ordered {
		if table := pl.spot.Key[:len(pl.spot.Key)-1]; tables[shared.Joined(table)] == nil {
			s := &sequence{position: map[string]int{}, seen: map[string]bool{}}
			for i, name := range file.Names(table...) {
				s.position[name] = i
			}
			tables[shared.Joined(table)] = s
		}
	}
	for _, pl := range ordered {
		for depth, name := range pl.spot.Key {
			if s := tables[shared.Joined(pl.spot.Key[:depth])]; s != nil && s.next(name) {
				if err := p.moveLast(pl, pl.spot.Key[:depth+1]); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// moveLast moves a place's key, or a table around it, to the end of its own table.
func (p *Plan) moveLast(pl *place, key []string) error {
	if pl.action == Keep {
		pl.state, pl.detail, pl.action = Pending, "out of order", Update
		if err := p.guard(pl); err != nil || pl.action == Keep {
			return err
		}
	}
	at := generations.Address{Path: pl.address.Path, Key: key}
	file, err := pl.file.current(at)
	if err != nil {
		return err
	}
	held, err := file.Get(key...)
	if err != nil {
		return err
	}
	spot, side := shared.Spot{Kind: generations.Key, Key: key}, shared.Side{Data: held}
	return pl.file.change(at, shared.Change{Spot: spot, From: side, To: side, Move: true})
}
