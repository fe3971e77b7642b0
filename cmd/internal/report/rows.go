package report

import (
	"fmt"
	"slices"
	"strings"

	"cinch/cmd/internal/term"
	"cinch/generations"
	"cinch/internal/plural"
	"cinch/switch/plan"
)

// maxListed is how many items of one kind are listed one by one. More than that are summed up in one line.
const maxListed = 5

// row is one line of a report. It describes one item, or sums up many items of one section, as in "12 skills".
type row struct {
	label string
	first *plan.Entry
	items int
	// where is the file of the row's items, or a directory that holds them all.
	where generations.Path
	// names lists the files that are removed from the directory where. It is set only if the row sums up many removals.
	names string
}

func (r *row) what() string {
	if r.items == 1 {
		return r.first.Item
	} else if noun, ok := nouns[r.first.Section()]; ok {
		return plural.Count(r.items, noun)
	}
	return fmt.Sprintf("%d %s", r.items, r.first.Section())
}

var nouns = map[string]string{"mcp_servers": "server", "legacy": "legacy item"}

// rows makes one row for each label and item among one target's entries. If a section, such as skills, has more than
// maxListed rows with the same label, they are folded into one. Removals are folded only within one directory, and the
// folded row names each removed file.
func rows(entries []*plan.Entry, label func(*plan.Entry) string, removed func(*plan.Entry) bool) (all []*row) {
	type key struct {
		label, name string
		removedPath generations.Path
	}
	var sections []key
	items, bySection := map[key]*row{}, map[key][]*row{}
	for _, e := range entries {
		item, section := key{label: label(e), name: e.Item}, key{label: label(e), name: e.Section()}
		if removed(e) {
			item.removedPath, section.removedPath = e.Path, e.Path.Dir()
		}
		if items[item] == nil {
			items[item] = &row{label: item.label, first: e, items: 1}
			if bySection[section] == nil {
				sections = append(sections, section)
			}
			bySection[section] = append(bySection[section], items[item])
		}
		items[item].where = e.Path // of an item's entries, the last is the file that the agent loads
	}
	for _, section := range sections {
		some := bySection[section]
		if len(some) <= maxListed {
			all = append(all, some...)
			continue
		}
		folded := *some[0]
		distinct := map[string]bool{}
		for _, r := range some {
			folded.where, distinct[r.first.Item] = commonPath(folded.where, r.where), true
		}
		folded.items = len(distinct)
		if folded.where == section.removedPath {
			var names []string
			for _, r := range some {
				names = append(names, r.where.Base())
			}
			folded.names = strings.Join(slices.Compact(slices.Sorted(slices.Values(names))), ", ")
		}
		all = append(all, &folded)
	}
	return all
}

// commonPath returns the longest path that equals or contains both a and b.
func commonPath(a, b generations.Path) generations.Path {
	for dir := a; dir != "." && dir != "/"; dir = dir.Dir() {
		if b.Within(dir) {
			return dir
		}
	}
	inProject := func(name generations.Path) bool {
		return !name.IsAbs() && !name.InHome()
	}
	if inProject(a) && inProject(b) {
		return "."
	}
	return "/"
}

// writeRows prints the rows of a group. A group of several targets shows no paths, because each target has its own.
func writeRows(w *term.Stream, g group, all []*row, labelWidth int, style func(*row) term.Style) {
	width := 0
	for _, r := range all {
		width = max(width, min(len(r.what()), 32))
	}
	for _, r := range all {
		label := w.Paint(style(r), fmt.Sprintf("%-*s", labelWidth, r.label))
		if g.hasManyTargets {
			w.Line("  %s %s", label, w.Paint(term.Plain, r.what()))
			continue
		}
		w.Line("  %s %-*s  %s", label, width, w.Paint(term.Plain, r.what()), w.Paint(term.Faint, string(r.where)))
		if r.names != "" {
			w.Prose(term.Plain, "      ", r.names)
		}
	}
}
