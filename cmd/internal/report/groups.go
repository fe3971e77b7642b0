package report

import (
	"slices"
	"strings"

	"cinch/cmd/internal/term"
	"cinch/switch/plan"
)

// group is the entries that are printed under one heading. If the heading names several targets, the entries are
// those of the first target, and the other targets have the same items.
type group struct {
	heading        string
	entries        []*plan.Entry
	hasManyTargets bool
}

// groupByTarget makes a group of each target's entries.
func groupByTarget(w *term.Stream, entries []*plan.Entry) (groups []group) {
	for i, e := range entries {
		if i == 0 || e.Target != entries[i-1].Target {
			heading := w.Paint(term.Bold, e.In.Agent)
			if t := e.In; t.Custom || len(t.Profiles) > 0 {
				heading += " (" + strings.Join(append([]string{string(t.Home)}, t.Profiles...), ", ") + ")"
			}
			groups = append(groups, group{heading: heading})
		}
		last := &groups[len(groups)-1]
		last.entries = append(last.entries, e)
	}
	return groups
}

// groupEntries groups entries under headings. label gives the mark that is printed before an entry, such as "+", and
// lines counts the lines that a group's entries take. An item with the same label in several targets is listed once,
// under a heading such as "claude, codex", unless the label is "". If such merging saves no lines overall, each target
// gets its own group.
func groupEntries(
	w *term.Stream, entries []*plan.Entry, label func(*plan.Entry) string, lines func([]*plan.Entry) int,
) []group {
	type labelledItem struct{ item, label string }
	separate := groupByTarget(w, entries)
	labels := make([]map[string]string, len(separate)) // for each target, each item's label; "" if it has several
	headings := map[labelledItem][]string{}
	for i, g := range separate {
		labels[i] = map[string]string{}
		for _, e := range g.entries {
			if earlier, seen := labels[i][e.Item]; seen && earlier != label(e) {
				labels[i][e.Item] = ""
			} else {
				labels[i][e.Item] = label(e)
			}
		}
		for item, label := range labels[i] {
			if key := (labelledItem{item, label}); label != "" {
				headings[key] = append(headings[key], g.heading)
			}
		}
	}
	var shared, rest []group
	for i, g := range separate {
		own := group{heading: g.heading}
		for _, e := range g.entries {
			if names := headings[labelledItem{e.Item, labels[i][e.Item]}]; len(names) < 2 {
				own.entries = append(own.entries, e)
			} else if names[0] == g.heading {
				heading := strings.Join(names, ", ")
				at := slices.IndexFunc(shared, func(g group) bool { return g.heading == heading })
				if at < 0 {
					at, shared = len(shared), append(shared, group{heading: heading, hasManyTargets: true})
				}
				shared[at].entries = append(shared[at].entries, e)
			}
		}
		if own.entries != nil {
			rest = append(rest, own)
		}
	}
	height := func(groups []group) (n int) {
		for _, g := range groups {
			n += 1 + lines(g.entries)
		}
		return n
	}
	if merged := append(shared, rest...); len(shared) > 0 && height(merged) < height(separate) {
		return merged
	}
	return separate
}
