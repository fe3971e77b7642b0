package report

import (
	"fmt"
	"slices"
	"strings"

	"cinch/cmd/internal/term"
	"cinch/generations"
	"cinch/internal/plural"
	"cinch/internal/workspace"
	"cinch/switch/plan"
)

var states = []plan.State{
	plan.InSync, plan.Adopted, plan.Disabled,
	plan.Pending, plan.Missing, plan.Drifted, plan.Foreign, plan.Orphaned, plan.Skipped,
}

// WriteStatus prints the entries that are not in sync, and then a count of the entries in each state. If all is set, it
// prints every entry.
func WriteStatus(w *term.Stream, s *workspace.Status, all bool) {
	listed := withoutConvertedText(s.Entries)
	shown := slices.DeleteFunc(slices.Clone(listed), func(e *plan.Entry) bool { return !all && e.State == plan.InSync })
	diff, apply := s.Site.Command("diff"), s.Site.Command("switch")
	if !s.Fresh {
		current := s.Ledger.Owner(s.Generation.Manifest.Owner).History.Current
		diff, apply = commandWithOwner(s.Plan, "diff"), commandWithOwner(s.Plan, fmt.Sprint("switch ", current))
	}
	writeStates(w, shown, advice{s.Plan, "run " + apply}, all)
	var general []generations.Note // only the notes for all agents; the rest are too many to show each time
	for _, note := range s.Generation.Manifest.Notes {
		if note.Target == "" {
			general = append(general, note)
		}
	}
	WriteNotes(w, s.Remarks, workspace.ShortNoteTexts(general), s.Notes)
	if s.Revived != 0 {
		note := fmt.Sprintf("the source still describes generation %d, which a rollback undid", s.Revived)
		WriteNotes(w, []string{note})
	}
	w.Say("%s", countByState(listed))
	if s.LacksAdapter {
		w.Say("Some hooks or servers will not work until you run %s.", apply)
	}
	if slices.ContainsFunc(listed, func(e *plan.Entry) bool { return e.Action != plan.Keep && !e.State.Clean() }) {
		w.Say("Run %s to see the changes, and %s to make them.", diff, apply)
	}
}

// withoutConvertedText returns entries without each removal of a passage (the user's unmarked text) from a file to
// which the switch adds cinch's marked block. The block replaces the passage, so the user should see one change, and
// not an orphaned entry as well.
func withoutConvertedText(entries []*plan.Entry) []*plan.Entry {
	blocks := map[generations.Path]bool{}
	for _, e := range entries {
		if e.Kind == generations.Block && e.Action == plan.Add {
			blocks[e.Path] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(entries), func(e *plan.Entry) bool {
		return e.Kind == generations.Passage && e.Action == plan.Remove && blocks[e.Path]
	})
}

// countByState counts entries by state.
func countByState(entries []*plan.Entry) string {
	if len(entries) == 0 {
		return "No entries."
	}
	counts := map[plan.State]int{}
	for _, e := range entries {
		counts[e.State]++
	}
	var parts []string
	for _, state := range states {
		if counts[state] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", counts[state], state))
		}
	}
	return plural.Count(len(entries), "entry") + ": " + strings.Join(parts, ", ") + "."
}
