package emitters

import (
	"slices"

	"cinch/generations"
)

// candidate is a place of a definition, with its path resolved for one target. A candidate's rank is its index in the
// target's list, where 0 is the best.
type candidate struct {
	*Place
	path generations.Path
	// fillable is set if cinch may write an item there in order to serve this target.
	fillable bool
	// lastResort is set for a place that the router fills only if the other choices are worse: for example, if an agent
	// would load the item twice, or would load an item that is not meant for it.
	lastResort bool
	// unless is Place.Unless resolved for the target: if that file exists, the agent reads it instead of this place.
	unless generations.Path
}

// candidates lists the places that the target reads for a feature, best first. If strategy is not "", only the places
// with that strategy are fillable.
func (o *output) candidates(f Feature, strategy Strategy) []candidate {
	if o.Skipped {
		return nil
	}
	var candidates []candidate
	places := o.Places(f)
	for i := range places {
		place := &places[i]
		c := candidate{Place: place, path: o.path(place.Path)}
		c.fillable = place.writable() && (strategy == "" || place.Strategy == strategy)
		// Two places have the same path if one is a link to the other.
		if rankOf(candidates, c.path) < 0 {
			candidates = append(candidates, c)
		}
	}
	if strategy != "" && !slices.ContainsFunc(candidates, isFillable) {
		o.fail(o.setup.Strategies.Origin, "strategies."+o.Agent.ID+"."+string(f),
			"cannot take %s by %q%s; %s", f, strategy, o.inProject(), strategyRemedy(places))
	}
	return candidates
}

func isFillable(c candidate) bool { return c.fillable }

// strategyRemedy returns the end of the message for a strategy that none of places has.
func strategyRemedy(places []Place) string {
	var names []string
	for _, place := range places {
		if name := `"` + string(place.Strategy) + `"`; place.Strategy != "" && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	if names == nil {
		return "remove the key"
	}
	return "it has " + ShortList(names)
}

// routing says where one item goes.
type routing struct {
	cost         int
	destinations []destination
	// twice has each place from which a target loads a second copy of the item. leaks has each place from which a
	// target loads the item although the item is not meant for that target.
	twice, leaks []reader
}

// destination is one place that an item is written to. It lists the targets that load the item from there, all with the
// same path. The first is a target for which cinch may write there.
type destination []reader

// reader is a target, by its index in the job, with one of the places that it reads.
type reader struct {
	target int
	candidate
}

// serve records that a target loads the item from candidates[ranks[0]], and finds more copies at the other ranks.
func (r *routing) serve(target int, candidates []candidate, ranks []int) {
	by := reader{target, candidates[ranks[0]]}
	switch i := r.find(by.path); {
	case i < 0:
		r.destinations = append(r.destinations, destination{by})
	case by.fillable && !r.destinations[i][0].fillable:
		r.destinations[i] = slices.Insert(r.destinations[i], 0, by)
	default:
		r.destinations[i] = append(r.destinations[i], by)
	}
	for _, rank := range ranks[1:] {
		if candidates[rank].Clash == Twice {
			r.twice = append(r.twice, reader{target, candidates[rank]})
		}
	}
}

// find returns the index of the destination with this path, or -1.
func (r *routing) find(path generations.Path) int {
	return slices.IndexFunc(r.destinations, func(s destination) bool { return s[0].path == path })
}

// linkedTo lists the other destinations that are linked to path by common readers. If one target reads A and B, and
// another reads B and C, then both B and C are linked to A.
func (r *routing) linkedTo(path generations.Path, candidates [][]candidate) []generations.Path {
	linked := []generations.Path{path}
	for i := 0; i < len(linked); i++ {
		for _, read := range candidates {
			if rankOf(read, linked[i]) < 0 {
				continue
			}
			for _, c := range read {
				if r.find(c.path) >= 0 && !slices.Contains(linked, c.path) {
					linked = append(linked, c.path)
				}
			}
		}
	}
	return linked[1:]
}

// wantedItem is one item, with the version of it that each target wants.
type wantedItem[T any] struct {
	item  string
	wants []byte // by target: 1 if the target wants the item
	of    []*T   // by target: nil if the target does not want the item
}

// wantedItems gathers each target's items from list, and merges those for which name returns the same key. The result
// is in order of first appearance. If a target has no fillable place, its items are left out, with a note.
func wantedItems[T any](
	r *run, f Feature, candidates [][]candidate, list func(*output) []T, name func(*T) (key, item string),
) []wantedItem[T] {
	var all []wantedItem[T]
	var index map[string]int
	for target, o := range r.outputs {
		items := list(o)
		if all == nil {
			all, index = make([]wantedItem[T], 0, len(items)), make(map[string]int, len(items))
		}
		served := slices.ContainsFunc(candidates[target], isFillable)
		for i := range items {
			key, item := name(&items[i])
			if !served {
				o.unsupported(f, item)
				continue
			}
			at, ok := index[key]
			if !ok {
				at, index[key] = len(all), len(all)
				all = append(all, wantedItem[T]{item, make([]byte, len(candidates)), make([]*T, len(candidates))})
			}
			all[at].wants[target], all[at].of[target] = 1, &items[i]
		}
	}
	return all
}

// named is a pointer to a type that embeds Item, such as *Skill.
type named[T any] interface {
	*T
	item() *Item
}

func (i *Item) item() *Item { return i }

// deliver routes every item of a feature, and calls fill once for each place that an item is to be written to. The
// argument of has, by target, that target's version of the item, or nil if the target does not want it.
func deliver[T any, P named[T]](
	r *run, f Feature, candidates [][]candidate, list func(*output) []T,
	fill func(item string, at destination, of []*T),
) {
	router := newRouter(candidates)
	for _, w := range wantedItems(r, f, candidates, list, func(item *T) (string, string) {
		name := P(item).item().Name
		return name, f.Item(name)
	}) {
		routed := router.route(w.wants)
		r.noteRouting(w.item, routed)
		for _, at := range routed.destinations {
			fill(w.item, at, w.of)
		}
	}
}

// noteRouting notes each target that loads an item twice, and each that loads an item which is not meant for it.
func (r *run) noteRouting(item string, routed *routing) {
	for _, by := range routed.twice {
		r.outputs[by.target].note(item,
			"also reads %s, which another agent needs, and may load this twice; cinch cannot avoid that", by.path)
	}
	for _, by := range routed.leaks {
		r.outputs[by.target].noteLeak(item, by.path)
	}
}

func (o *output) noteLeak(item string, path generations.Path) {
	o.note(item,
		"gets what is not meant for it, since it reads %s, which another agent needs; cinch cannot avoid that", path)
}

// allCandidates lists every target's candidates for a feature that has no strategies.
func (r *run) allCandidates(f Feature) [][]candidate {
	candidates := make([][]candidate, len(r.outputs))
	for i, o := range r.outputs {
		candidates[i] = o.candidates(f, "")
	}
	return candidates
}

// share adds an entry to each target of a destination, so that the entry is removed only when no target wants it.
func (r *run) share(at destination, e generations.Entry, origins ...generations.Origin) {
	for _, by := range at {
		r.outputs[by.target].add(e, origins...)
	}
}
