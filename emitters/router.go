package emitters

import (
	"math"
	"slices"

	"cinch/generations"
)

// The costs that one target can add to a routing, from least to most bad. The target is served from a lastResort place,
// finds a second copy but loads only one, loads the item twice, gets an item that is not meant for it, or does not get
// the item. Each cost is 1024 times the one before, so that it outweighs any realistic sum of smaller costs.
const (
	costLastResort = 1 << (10 * (iota + 1))
	costMerged
	costTwice
	costLeak
	costUnserved
)

// router finds, for a set of targets that want an item, the places to fill so that each of them loads it once and no
// other target does.
//
// Only shared places, which several targets read, need a decision: a target that none of them serves gets a private
// place. The router takes the shared place with the most readers among those that could still serve a target, and
// tries it both filled and empty. Filling more never lowers a target's cost, so it gives up a trial as soon as that
// costs more than the best routing so far. The result is the cheapest of all routings.
//
// For example, Claude Code, Codex, Pi and Cursor want a skill. Cursor also reads the directories of the first two, and
// all but Claude Code read ~/.agents/skills.
//
//	~/.agents/skills filled: only Claude Code is left to serve.
//	    ~/.claude/skills filled: Cursor loads the skill twice. This is the best so far.
//	    ~/.claude/skills empty: Claude Code is not served. Give up.
//	~/.agents/skills empty: Pi gets its private directory.
//	    ~/.claude/skills filled: only Codex is left to serve.
//	        ~/.codex/skills filled: Cursor loads the skill twice, but Codex and Pi have their first choice. The best.
//	        ~/.codex/skills empty: Codex is not served. Give up.
//	    ~/.claude/skills empty: Claude Code is not served. Give up.
//
// More agents add few trials: once the two or three places that most of them read are decided, each has one choice.
type router struct {
	candidates [][]candidate // by target
	// sharedAt[target][rank] is the index of that candidate among the shared places, or -1 if no other target reads it.
	sharedAt [][]int
	// readers counts the readers of each shared place.
	readers []int
	// known caches the results of route, by its argument.
	known map[string]*routing
}

func newRouter(candidates [][]candidate) *router {
	r := &router{candidates: candidates, sharedAt: make([][]int, len(candidates)), known: map[string]*routing{}}
	readers, numbers := map[generations.Path]int{}, map[generations.Path]int{}
	for _, own := range candidates {
		for _, c := range own {
			if readers[c.path]++; readers[c.path] == 2 {
				numbers[c.path] = len(numbers)
			}
		}
	}
	r.readers = make([]int, len(numbers))
	for target, own := range candidates {
		r.sharedAt[target] = slices.Repeat([]int{-1}, len(own))
		for rank, c := range own {
			if place, shared := numbers[c.path]; shared {
				r.sharedAt[target][rank], r.readers[place] = place, readers[c.path]
			}
		}
	}
	return r
}

// decision is what a trial does with a shared place.
type decision byte

const (
	leftEmpty decision = iota
	undecided
	filledIn
)

// search is the state of the search for one item's cheapest routing.
type search struct {
	*router
	wants []byte
	// trial and best hold a decision for each shared place. least is the cost of best.
	trial, best []decision
	least       int
}

// route returns the cheapest routing of an item. wants has a byte for each target, which is 1 if it wants the item.
func (r *router) route(wants []byte) *routing {
	if found, ok := r.known[string(wants)]; ok {
		return found
	}
	s := search{router: r, wants: wants, trial: make([]decision, len(r.readers)), least: math.MaxInt}
	for target, places := range r.sharedAt {
		for rank, place := range places {
			if place >= 0 && wants[target] == 1 && r.candidates[target][rank].fillable {
				s.trial[place] = undecided
			}
		}
	}
	s.decide()
	s.trial = s.best
	result := &routing{cost: s.least}
	for target, candidates := range r.candidates {
		switch ranks, _ := s.loads(target, nil); {
		case len(ranks) == 0:
		case wants[target] == 0:
			result.leaks = append(result.leaks, reader{target, candidates[ranks[0]]})
		default:
			result.serve(target, candidates, ranks)
		}
	}
	r.known[string(wants)] = result
	return result
}

// decide tries the undecided places both filled and empty, and keeps the cheapest complete trial in s.best. It gives up
// a trial that already costs more than s.best.
func (s *search) decide() {
	switch cost, next := s.assess(); {
	case cost > s.least:
	case next >= 0:
		for _, d := range []decision{filledIn, leftEmpty} {
			s.trial[next] = d
			s.decide()
		}
		s.trial[next] = undecided
	case cost < s.least || s.fillsEarlierPlaces():
		s.best, s.least = slices.Clone(s.trial), cost
	}
}

// fillsEarlierPlaces breaks a tie in cost. It finds the last place in which the trial differs from the best routing,
// and reports whether the trial leaves that place empty.
func (s *search) fillsEarlierPlaces() bool {
	for place, d := range slices.Backward(s.trial) {
		if (d == filledIn) != (s.best[place] == filledIn) {
			return d != filledIn
		}
	}
	return false
}

// assess returns a lower bound on the trial's cost, and the shared place to decide next. If no place needs a decision,
// next is -1 and the cost is exact.
func (s *search) assess() (cost, next int) {
	next = -1
	needed, room := make([]bool, len(s.trial)), make([]int, 0, 16)
	for target, candidates := range s.candidates {
		switch ranks, awaited := s.loads(target, room); {
		case s.wants[target] == 0:
			cost += min(len(ranks), 1) * costLeak
		case awaited >= 0:
			next = s.moreRead(next, awaited)
		case len(ranks) == 0:
			cost += costUnserved
		default:
			cost += costOfLoading(candidates, ranks)
			if place := s.sharedAt[target][ranks[0]]; place >= 0 && candidates[ranks[0]].fillable {
				needed[place] = true
			}
		}
	}
	// Rule out a trial that fills a place only for targets that read it as another agent's. cinch writes to a place
	// only if it serves a target for which the place is fillable.
	for place, d := range s.trial {
		if d == filledIn && !needed[place] {
			cost += costUnserved
		}
	}
	return cost, next
}

// loads appends to ranks the rank of each candidate from which the target loads the item in the trial. If the target
// wants the item, is not served yet, and reads an undecided place, awaited is that place. Otherwise awaited is -1.
func (s *search) loads(target int, ranks []int) (_ []int, awaited int) {
	wanted, private, awaited := s.wants[target] == 1, -1, -1
	for rank, place := range s.sharedAt[target] {
		switch c := &s.candidates[target][rank]; {
		case place < 0:
			if c.fillable && private < 0 {
				private = rank
			}
		case wanted && (c.Doubtful || !c.fillable && c.Clash == Yields):
		case s.trial[place] == filledIn:
			ranks = append(ranks, rank)
		case s.trial[place] == undecided:
			awaited = s.moreRead(awaited, place)
		}
	}
	if !wanted || len(ranks) > 0 {
		return ranks, -1
	}
	if awaited < 0 && private >= 0 {
		ranks = append(ranks, private)
	}
	return ranks, awaited
}

// moreRead returns whichever of two shared places has more readers. If first is -1, it returns second.
func (r *router) moreRead(first, second int) int {
	if first < 0 || r.readers[second] > r.readers[first] {
		return second
	}
	return first
}

// costOfLoading is the cost for a target that wants an item, and finds it at these ranks.
func costOfLoading(candidates []candidate, ranks []int) int {
	cost := ranks[0]
	if candidates[ranks[0]].lastResort {
		cost += costLastResort
	}
	for _, rank := range ranks[1:] {
		if candidates[rank].Clash == Twice {
			cost += costTwice
		} else {
			cost += costMerged
		}
	}
	return cost
}
