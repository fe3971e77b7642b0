package plan

import (
	"maps"
	"slices"

	"cinch/generations"
)

// retry is what earlier attempts at a plan have found out. Each attempt can only add to it, so the number of
// attempts is finite.
type retry struct {
	// follow is the ledger's Follow, with the links that the user has just chosen to follow.
	follow map[generations.Path]generations.Path
	// late and staying have the IDs of originals that conflicted with a wanted entry. A file or tree in late
	// is restored after the wanted files, if it fits. An original in staying is not restored.
	late, staying map[int]bool
	// unsplit has the addresses of entries that stepAside must not split into a removal and an addition.
	unsplit map[string]bool
	// needed has, by path, the decision for each file that is no longer wanted, but that a hook still runs.
	needed map[string]decision
}

// learn adds what an attempt has found out, and reports whether that calls for another one.
func (r *retry) learn(p *Plan) bool {
	for _, find := range []func(*place){
		func(pl *place) { r.learnLink(p, pl) }, r.learnStaying, r.learnUnsplit,
	} {
		before := r.size()
		for pl := range p.places {
			find(pl)
		}
		if r.size() > before || !maps.Equal(r.follow, p.follow) {
			return true
		}
	}
	before := r.size()
	r.learnNeeded(p)
	return r.size() > before
}

func (r *retry) size() int { return len(r.late) + len(r.staying) + len(r.unsplit) + len(r.needed) }

// learnLink notes a link that is followed from now on, which changes the address of an entry.
func (r *retry) learnLink(p *Plan, pl *place) {
	if link, target := pl.follow[0], pl.follow[1]; link != "" {
		r.follow = maps.Clone(r.follow)
		r.follow[p.real.Short(link)] = p.real.Short(target)
	}
}

// learnStaying notes the originals that this attempt restored in the way of the entry that is wanted at pl. The next
// attempt restores them later, or not at all.
func (r *retry) learnStaying(pl *place) {
	if len(pl.wants) == 0 || len(pl.restoredBefore) == 0 || pl.isFreeOfOriginals() {
		return
	}
	needed := pl.address
	if pl.live != nil {
		needed = pl.live.obstacle()
	}
	for _, other := range pl.restoredBefore {
		switch {
		case !other.address.Overlaps(needed) || pl.file != nil && other.file != nil:
		case pl.file == nil && other.file == nil:
			r.late[other.toRestore.ID] = true
		default:
			r.staying[other.toRestore.ID] = true
		}
	}
}

// isFreeOfOriginals reports whether no original that this switch has put back is in the way of the place's wanted
// entry. For an entry in a shared file it is enough that the file can be read, since such an entry may replace a
// restored value without asking.
func (pl *place) isFreeOfOriginals() bool {
	s := pl.situation
	switch {
	case pl.live == nil:
		return pl.state == "" // true if the place was not judged, false if it could not be read
	case pl.file != nil || s.live == vacant:
		return true
	case s.base == returned:
		return len(pl.givenBack) > 0 && pl.takesAgain != nil
	}
	return s.base&known != 0 && s.live&(asBase|asWanted) != 0 && len(pl.saves) == 0
}

// learnUnsplit notes an entry for which stepAside was useless: the entry was edited, or could not be written
// again, or no original was restored or taken.
func (r *retry) learnUnsplit(pl *place) {
	if pl.reportedAt == nil || len(pl.records) == 0 {
		return
	}
	moved := slices.ContainsFunc(pl.region.places, func(other *place) bool {
		return other.address.Overlaps(pl.address) && (other.action == Restore || other.situation.base == returned)
	})
	if !moved || pl.action != Remove || pl.replace || pl.reportedAt.recording != writeRecords {
		r.unsplit[pl.address.MapKey()] = true
	}
}
