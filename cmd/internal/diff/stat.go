package diff

import (
	"fmt"
	"slices"
	"strings"

	"cinch/cmd/internal/term"
	"cinch/generations"
)

// Stat sums up the diffs of one item. Its counts are those of the agent whose copy changes most.
type Stat struct {
	Item      string   `json:"item"`
	Harnesses []string `json:"harnesses"`
	Added     int      `json:"added"`
	Removed   int      `json:"removed"`
	// Whole is "added" if each of the item's diffs adds a whole entry, "removed" if each removes one, and otherwise "".
	Whole string `json:"whole"`
}

// inOneLine sets the text of d to one line, which says that the whole entry is added or removed.
func inOneLine(d Diff, isAdded bool) Diff {
	d.Whole = "removed"
	if isAdded {
		d.Whole = "added"
	}
	d.Text = string(d.shortPath) + ": " + d.Whole + " whole\n"
	return d
}

// Stats returns one Stat for each item that has diffs, sorted by the item's name.
func Stats(diffs []Diff) (stats []Stat) {
	byItem := slices.Clone(diffs)
	slices.SortStableFunc(byItem, func(a, b Diff) int { return strings.Compare(a.Item, b.Item) })
	var added, removed int // lines counted so far for the current item in the current target
	for i, d := range byItem {
		isNewItem := i == 0 || d.Item != byItem[i-1].Item
		if isNewItem {
			stats = append(stats, Stat{Item: d.Item, Whole: d.Whole})
		}
		stat := &stats[len(stats)-1]
		if isNewItem || d.target != byItem[i-1].target {
			added, removed = 0, 0
		}
		if !slices.Contains(stat.Harnesses, d.Harness) {
			stat.Harnesses = append(stat.Harnesses, d.Harness)
		}
		if d.Whole != stat.Whole {
			stat.Whole = ""
		}
		plus, minus := countLines(d.Text)
		if added, removed = added+plus, removed+minus; added+removed > stat.Added+stat.Removed {
			stat.Added, stat.Removed = added, removed
		}
	}
	return stats
}

// countLines counts the lines that a unified diff adds and removes.
func countLines(text string) (added, removed int) {
	previous := ""
	for line := range strings.Lines(text) {
		switch {
		case strings.HasPrefix(line, "+++ ") && strings.HasPrefix(previous, "--- "):
			removed-- // "--- " and "+++ " are a file's header, so undo the count of the "--- " line
		case line[0] == '+':
			added++
		case line[0] == '-':
			removed++
		}
		previous = line
	}
	return added, removed
}

// WriteStats prints a line for each item.
func WriteStats(w *term.Stream, stats []Stat) {
	width := 0
	for _, s := range stats {
		width = max(width, min(len(s.Item), 40))
	}
	for _, s := range stats {
		change, style := fmt.Sprintf("+%d -%d", s.Added, s.Removed), term.Yellow
		switch {
		case s.Whole == "added":
			change, style = "added whole", term.Green
		case s.Whole == "removed":
			change, style = "removed whole", term.Red
		case s.Added+s.Removed == 0:
			change = "changed"
		}
		w.Line("%-*s  %s  %s", width, w.Paint(term.Plain, s.Item), w.Paint(style, fmt.Sprintf("%-13s", change)),
			w.Paint(term.Faint, strings.Join(s.Harnesses, ", ")))
	}
}

// WriteAll prints diffs, and then one line for each item that is added or removed as a whole. On a terminal, a change
// that several agents get is printed once.
func WriteAll(w *term.Stream, diffs []Diff) {
	var wholes []Stat
	for _, whole := range []string{"added", "removed"} {
		wholes = append(wholes, Stats(slices.DeleteFunc(slices.Clone(diffs),
			func(d Diff) bool { return d.Whole != whole }))...)
	}
	type change struct{ item, text string }
	shownAt := map[change]generations.Path{}
	for _, d := range diffs {
		c := change{d.Item, strings.ReplaceAll(d.Text, string(d.shortPath), "")}
		switch first, isShown := shownAt[c]; {
		case d.Whole != "":
		case isShown && w.Terminal && first != d.shortPath:
			w.Line("%s: the same change as in %s", w.Paint(term.Bold, string(d.shortPath)),
				w.Paint(term.Plain, string(first)))
		case !isShown || !w.Terminal:
			shownAt[c] = d.shortPath
			Write(w, d)
		}
	}
	WriteStats(w, wholes)
}
