package emitters

import (
	"maps"
	"slices"
	"strings"
)

// serverNames returns, for each target, the name by which it knows each server. Agents that read the same file
// use the same names, or one of them would load a server twice.
func (r *run) serverNames(candidates [][]candidate) []map[string]string {
	var all []string
	for _, o := range r.outputs {
		for i := range o.setup.Servers {
			all = append(all, o.setup.Servers[i].Name)
		}
	}
	all = slices.Compact(slices.Sorted(slices.Values(all)))
	names := make([]map[string]string, len(r.outputs))
	for target := range r.outputs {
		var limits NameLimits
		var readers []*ServerSection
		for other, o := range r.outputs {
			if slices.ContainsFunc(candidates[other], func(theirs candidate) bool {
				return rankOf(candidates[target], theirs.path) >= 0
			}) {
				limits = limits.And(o.Agent.Servers.Names)
				readers = append(readers, &o.Agent.Servers)
			}
		}
		names[target] = limits.Adapt(all)
		for clash := clashingName(names[target], readers); clash != ""; clash = clashingName(names[target], readers) {
			limits.Reserved = append(limits.Reserved, clash)
			names[target] = limits.Adapt(all)
		}
	}
	return names
}

// clashingName returns one of names that some reader cannot tell from another, such as "a-b" beside "a_b", or "".
func clashingName(names map[string]string, readers []*ServerSection) string {
	for _, d := range readers {
		if !d.DashIsUnderscore && !d.PunctuationIsUnderscore {
			continue
		}
		seen := map[string]bool{}
		for _, name := range slices.Backward(slices.Sorted(maps.Values(names))) {
			same := name
			if d.PunctuationIsUnderscore {
				same = nameInPermission(same)
			}
			if d.DashIsUnderscore {
				same = strings.ReplaceAll(same, "-", "_")
			}
			if seen[same] {
				return name
			}
			seen[same] = true
		}
	}
	return ""
}
