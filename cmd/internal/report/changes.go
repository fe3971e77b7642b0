package report

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"cinch/cmd/internal/term"
	"cinch/generations"
	"cinch/internal/workspace"
	"cinch/switch/plan"
)

// signs has the sign that marks each action in a list of changes. Readers know +, ~ and - from diffs. Each other sign
// has a meaning, which is printed as a legend below the list.
var signs = map[plan.Action]struct {
	sign    string
	style   term.Style
	meaning string
}{
	plan.Add:     {"+", term.Green, ""},
	plan.Update:  {"~", term.Yellow, ""},
	plan.Remove:  {"-", term.Red, ""},
	plan.Restore: {"<", term.Cyan, "the earlier content is restored"},
	plan.Release: {"=", term.Faint, "it stays, but this source no longer manages it"},
}

// WriteChanges prints the changes of a plan, by agent, and reports whether there are any.
func WriteChanges(w *term.Stream, p *plan.Plan) bool {
	changed := workspace.Changing(p)
	writeChanges(w, p, changed)
	return len(changed) > 0
}

// withDroppedFiles returns changed, with an extra removal entry for each file that an updated directory loses.
func withDroppedFiles(w *term.Stream, p *plan.Plan, changed []*plan.Entry) (all []*plan.Entry) {
	for _, e := range changed {
		all = append(all, e)
		names, err := workspace.DroppedFiles(p, e)
		if err != nil {
			WriteNotes(w, []string{fmt.Sprintf("cinch cannot tell which files are removed from %s: %v", e.Path, err)})
		}
		for _, name := range names {
			file := &generations.Entry{Target: e.Target, Item: e.Item, Kind: generations.File,
				Path: e.Path.Join(name)}
			all = append(all, &plan.Entry{Entry: file, In: e.In, Action: plan.Remove})
		}
	}
	return all
}

func writeChanges(w *term.Stream, p *plan.Plan, changed []*plan.Entry) {
	changed = withDroppedFiles(w, p, changed)
	// If an item gains one entry and loses another in the same file, it is shown as updated.
	actions := map[[3]string]plan.Action{}
	at := func(e *plan.Entry) [3]string { return [3]string{e.Target, e.Item, string(e.Path)} }
	for _, e := range changed {
		if earlier := actions[at(e)]; earlier != plan.Keep && earlier != e.Action {
			actions[at(e)] = plan.Update
		} else {
			actions[at(e)] = e.Action
		}
	}
	sign := func(e *plan.Entry) string { return signs[actions[at(e)]].sign }
	isRemoved := func(e *plan.Entry) bool { return actions[at(e)] == plan.Remove }
	signUnlessRemoved := func(e *plan.Entry) string {
		if isRemoved(e) {
			return "" // groupEntries then lists the removal under its own target, where its path is shown
		}
		return sign(e)
	}
	lines := func(entries []*plan.Entry) int { return len(rows(entries, sign, isRemoved)) }
	listedFor := map[string]generations.Path{} // for each list of file names printed so far, its directory
	for _, g := range groupEntries(w, changed, signUnlessRemoved, lines) {
		w.Line("%s", g.heading)
		all := rows(g.entries, sign, isRemoved)
		for _, r := range all {
			if dir, listed := listedFor[r.names]; listed {
				r.names = "the same names as in " + string(dir)
			} else if r.names != "" {
				listedFor[r.names] = r.where
			}
		}
		writeRows(w, g, all, 1, func(r *row) term.Style { return signs[actions[at(r.first)]].style })
	}
	var legend []string
	for _, action := range slices.Compact(slices.Sorted(maps.Values(actions))) {
		if s := signs[action]; s.meaning != "" {
			legend = append(legend, s.sign+" "+s.meaning)
		}
	}
	if legend != nil {
		w.Line("%s", w.Paint(term.Faint, "("+strings.Join(legend, "; ")+")"))
	}
}
