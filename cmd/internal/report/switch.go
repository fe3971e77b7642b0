package report

import (
	"fmt"
	"slices"
	"strings"

	"cinch/cmd/internal/diff"
	"cinch/cmd/internal/term"
	"cinch/emitters"
	"cinch/generations"
	"cinch/internal/plural"
	"cinch/internal/workspace"
	"cinch/switch/plan"
	"cinch/switch/scope"
)

// Switch is the outcome of a switch, a rollback or an uninstall.
type Switch struct {
	*workspace.Change
	// Diffs are shown for a dry run.
	Diffs []diff.Diff
}

// SwitchJSON is what switch, rollback and uninstall print for programs.
type SwitchJSON struct {
	Head
	workspace.ChangeSummary
	Diffs []diff.Diff `json:"diffs,omitzero"`
	Error *Failure    `json:"error,omitzero"`
}

// JSON describes the outcome for programs.
func (s *Switch) JSON(failure *Failure) *SwitchJSON {
	return &SwitchJSON{ChangeSummary: s.Summary(), Diffs: s.Diffs, Error: failure}
}

// Write prints the outcome for people. A refusal goes to errs.
func (s *Switch) Write(out, errs *term.Stream) {
	for _, d := range s.Diffs {
		diff.Write(out, d)
	}
	if s.Refused() {
		s.writeRefusal(errs)
		return
	}
	writeChanges(out, s.Plan, s.Made())
	s.writeCalls(out)
	left := slices.DeleteFunc(s.EntriesAfter(), func(e *plan.Entry) bool {
		return !workspace.NeedsPerson(e) && (e.State != plan.Skipped || s.Idle())
	})
	writeStates(out, left, s.advice(), false)
	WriteNotes(out, workspace.ShortNoteTexts(s.NewNotes()), s.Notes)
	for _, text := range s.Warnings() {
		out.Prose(term.Yellow, "warning: ", text)
	}
	for _, t := range workspace.TrustPrompts(s.Plan) {
		if slices.ContainsFunc(s.Notes, func(note string) bool { return strings.HasSuffix(note, t.Message) }) {
			continue // already printed, as the end of the note about a guard that the user has yet to trust
		}
		items := strings.Join(t.Items, ", ")
		if len(t.Items) > maxListed {
			items = plural.Count(len(t.Items), "item")
		}
		out.Prose(term.Cyan, "trust: ", fmt.Sprintf("%s (%s)", t.Message, items))
	}
	out.Say("%s", s.conclusion())
	if s.IsRollback && !s.DryRun && s.Number != s.Replaced {
		out.Say("To get back to where you were, run %s.", commandWithOwner(s.Plan, fmt.Sprint("rollback ", s.Replaced)))
	}
	if s.Err != nil {
		WriteError(errs, s.Err.Error())
	}
}

// writeCalls prints the agents' own commands that the switch ran, or that a dry run would run, such as the command that
// registers a plugin.
func (s *Switch) writeCalls(w *term.Stream) {
	verb := "ran"
	if s.DryRun {
		verb = "would run"
	}
	for _, call := range s.Calls() {
		if _, failed := s.Unregistered[call.Entry]; failed {
			continue
		}
		for _, args := range call.Args {
			w.Line("%s %s", verb, scope.CommandLine(call.Program, args))
		}
	}
}

func (s *Switch) advice() advice {
	if s.IsRollback && !s.DryRun && !s.Refused() { // name the number: a bare rollback would go further back
		return advice{s.Plan, "run " + commandWithOwner(s.Plan, fmt.Sprint("rollback ", s.Number))}
	}
	return advice{s.Plan, "run it again"}
}

func (s *Switch) conclusion() string {
	generation := fmt.Sprintf("generation %d (%s)", s.Number, s.Generation.ID().Short())
	if s.Number == 0 {
		generation = "generation 0, as things were before cinch"
	}
	did, would := "Switched to", "Would switch to"
	switch {
	case s.Idle() && s.Clean():
		return "Nothing to change."
	case s.NoEffect():
		return "Nothing was changed."
	case s.Request.HandOver && s.Request.Uninstall:
		did = "The entries stay in place as your own; " + commandWithOwner(s.Plan, "rollback") + " undoes that. This is"
		would = "Would leave the entries in place as your own, as"
	case s.Request.Uninstall:
		did = "Uninstalled " + s.uninstalled() + "; " + commandWithOwner(s.Plan, "rollback") + " undoes it. This is"
		would = "Would uninstall " + s.uninstalled() + ", as"
	case s.IsRollback:
		did, would = "Rolled back to", "Would roll back to"
	case !s.Adds:
		did, would = "Repaired", "Would repair"
	}
	if s.DryRun {
		return would + " " + generation + ". Nothing was changed."
	}
	return did + " " + generation + "."
}

// uninstalled names the owner that is uninstalled. If the owner keeps entries in other homes, it also names the homes
// from which the owner is removed.
func (s *Switch) uninstalled() string {
	owner := generations.OwnerInWords(s.Generation.Manifest.Owner)
	var homes []string
	for _, e := range s.Made() {
		homes = append(homes, string(e.In.Home))
	}
	if len(s.Generation.Manifest.Entries) == 0 || homes == nil {
		return owner
	}
	return owner + " from " + emitters.ShortList(slices.Compact(homes))
}

func (s *Switch) writeRefusal(w *term.Stream) {
	if s.OtherSource != nil {
		WriteError(w, s.OtherSource.Error())
		return
	}
	conflicts := s.Conflicts()
	WriteError(w, plural.Count(len(conflicts), "conflict")+"; nothing was changed")
	writeStates(w, conflicts, s.advice(), false)
	offered := false
	for _, choice := range plan.AllChoices {
		if slices.ContainsFunc(conflicts, func(e *plan.Entry) bool { return slices.Contains(e.Choices, choice) }) {
			w.Line("--%-7s %s", choice, Effect(choice))
			offered = true
		}
	}
	if offered {
		w.Say("Choose for one entry with --resolve ID=CHOICE; --dry-run shows what differs.")
	}
}
