package emitters

import (
	"slices"

	"cinch/generations"
)

// This file serves the agents that look for several files of instructions in a project, and read only the first one
// that exists. An earlier file in such an agent's list "hides" all later ones.

// standardInstructions is the file that most agents read in a project.
const standardInstructions = "AGENTS.md"

// ReadsFirstOnly reports whether the target reads only the first of its files of instructions that exists.
func (t *Target) ReadsFirstOnly() bool { return t.Project && t.Agent.Instructions.FirstOnly }

// chooseFirstFiles picks the file of instructions for each target that ReadsFirstOnly, and returns a router for those
// choices. The first file in the target's list always works, since no other file can hide it. A later file is picked if
// the routing then costs no more, and cinch creates no file that the target would read instead.
func (r *run) chooseFirstFiles(all [][]candidate, indirect []indirectRead, wants [][]byte) *router {
	chosen := slices.Clone(all)
	var choosers []int
	for i, o := range r.outputs {
		if !o.ReadsFirstOnly() || len(all[i]) == 0 {
			continue
		} else if o.hasInstructions() {
			choosers, chosen[i] = append(choosers, i), all[i][:1]
		} else if read := o.fileRead(all[i]); read >= 0 {
			// cinch writes nothing for this target, so it goes on reading the file at rank read, unless cinch creates
			// an earlier file of its list for another agent.
			chosen[i] = all[i][:read+1]
		}
	}
	if choosers == nil {
		return bestIndirectReads(chosen, indirect, wants)
	}
	try := func() (routes *router, cost int) {
		routes = bestIndirectReads(chosen, indirect, wants)
		for _, one := range wants {
			routed := routes.route(one)
			cost += routed.cost
			for _, i := range choosers {
				isFilled := func(c candidate) bool { return routed.find(c.path) >= 0 }
				if slices.ContainsFunc(all[i][:rankOf(all[i], chosen[i][0].path)], isFilled) {
					cost += costUnserved
				}
			}
		}
		return routes, cost
	}
	best, least := try()
	for _, i := range choosers {
		o := r.outputs[i]
		read := o.fileRead(all[i])
		for _, rank := range r.laterChoices(all[i], read) {
			// Skip this choice if an earlier file in the list exists and is empty, since the agent would read only that
			// one. Nor can cinch write into the empty file: the next build would take it for a file that cinch created.
			if slices.ContainsFunc(all[i][1:rank], func(c candidate) bool { return o.OwnText[c.path].Empty }) {
				continue
			}
			chosen[i] = []candidate{all[i][rank]}
			chosen[i][0].fillable, chosen[i][0].lastResort = true, false
			if routes, cost := try(); cost <= least {
				best, least = routes, cost
				break
			}
			chosen[i] = all[i][:1]
		}
		if now, first := chosen[i][0].path, all[i][0].path; now != first && o.OwnText[first].Empty {
			o.note(string(Instructions), "reads the empty %s instead of %s; delete the empty file", first, now)
		} else if read >= 0 {
			if before := all[i][read].path; before != now && !r.writesRuleTo(before) {
				o.noteHiddenFile(before, now)
			}
		}
	}
	return best
}

// noteHiddenFile notes that a file which cinch creates makes the agent ignore a file of the user's.
func (o *output) noteHiddenFile(hidden, created generations.Path) {
	o.note(string(Instructions), "stops reading %s once %s exists; move its text into the source", hidden, created)
}

// fileRead returns the rank of the file that the target reads if cinch writes no instructions, or -1.
func (o *output) fileRead(candidates []candidate) int {
	return slices.IndexFunc(candidates, func(c candidate) bool {
		return o.hasOwnText(c.path) || o.run.writesRuleTo(c.path)
	})
}

// rankOf returns the index of the candidate with this path, or -1.
func rankOf(candidates []candidate, path generations.Path) int {
	return slices.IndexFunc(candidates, func(c candidate) bool { return c.path == path })
}

// laterChoices lists the ranks of the files to try instead of the first candidate. read is the rank of the file that
// the agent reads now, or -1. That file is tried first, and then AGENTS.md if no existing file comes before it.
func (r *run) laterChoices(candidates []candidate, read int) (ranks []int) {
	if read > 0 && r.ruleInFile(candidates[read].path) == "" {
		ranks = append(ranks, read)
	}
	if standard := rankOf(candidates, standardInstructions); standard > 0 && (read < 0 || standard < read) {
		ranks = append(ranks, standard)
	}
	return ranks
}

// ruleInFile returns the name of the rule that makes up the whole file at path, or "" if no definition gives one. For
// example, Cursor's .cursorrules holds the rule "cursorrules"; see Place.Holds.
func (r *run) ruleInFile(path generations.Path) string {
	for _, o := range r.outputs {
		for _, place := range o.Places(ScopedRules) {
			if place.Holds != "" && o.path(place.Path) == path {
				return place.Holds
			}
		}
	}
	return ""
}

// writesRuleTo reports whether cinch writes a rule of the source as the whole file at path; see ruleInFile.
func (r *run) writesRuleTo(path generations.Path) bool {
	name := r.ruleInFile(path)
	return slices.ContainsFunc(r.outputs, func(o *output) bool {
		return slices.ContainsFunc(o.setup.ScopedRules, func(rule ScopedRule) bool { return rule.Name == name })
	})
}
