package report

import (
	"fmt"
	"slices"
	"strings"

	"cinch/cmd/internal/term"
	"cinch/generations"
	"cinch/switch/plan"
)

// advice builds the commands that a report suggests to the user. A suggested command acts on the same scope, owner and
// generation as the command that printed the report.
type advice struct {
	*plan.Plan
	// run is the start of a suggestion, such as "run `cinch switch`". remedy appends flags, as in "with --force".
	run string
}

// commandWithOwner is like Site.Command, but adds --owner unless the owner is the default one. It is for commands
// such as rollback, which may have no source to read the owner from.
func commandWithOwner(p *plan.Plan, words string) string {
	if owner := p.Generation.Manifest.Owner; owner != generations.DefaultOwner {
		words += " --owner " + generations.ShellWord(owner)
	}
	return p.Site.Command(words)
}

// remedy says which flags get a switch past an entry's conflict or drift. It returns "" if no flag does; the entry's
// Detail then says what to do.
func (a advice) remedy(e *plan.Entry) string {
	var flags []string
	for _, choice := range e.Choices {
		flags = append(flags, "--"+string(choice))
	}
	switch {
	case flags == nil:
		return ""
	case e.EditedSinceImport() && e.Choices[0] == plan.Follow:
		return fmt.Sprintf("keep the edit with %s, or %s with --follow and --backup", a.Site.Command("capture"), a.run)
	case e.EditedSinceImport():
		return fmt.Sprintf("keep the edit with %s, or %s with --backup to use the source's older copy",
			a.Site.Command("capture"), a.run)
	case capturable(e):
		return fmt.Sprintf("keep the edit with %s, or %s with --force", a.Site.Command("capture"), a.run)
	case e.Kind.Shared() && e.Choices[0] == plan.Follow && len(flags) > 1:
		return fmt.Sprintf("%s with --follow, and with %s", a.run, strings.Join(flags[1:], " or "))
	}
	return fmt.Sprintf("%s with %s", a.run, strings.Join(flags, " or "))
}

// Effect says what a choice does.
func Effect(c plan.Choice) string {
	return map[plan.Choice]string{
		plan.Follow: "keep the link, and edit the file that it points to",
		plan.Backup: "replace it, and restore it when the entry is removed",
		plan.Adopt:  "replace it permanently (a backup is kept)",
		plan.Force:  "overwrite or remove it (a backup is kept)",
	}[c]
}

// capturable reports whether an entry was edited after cinch wrote it, so that `cinch capture` could copy the edit into
// the source.
func capturable(e *plan.Entry) bool { return e.State == plan.Drifted && e.Choices[0] == plan.Force }

// WriteQuestion prints an entry that needs a choice, with a numbered list of choices, and returns that list. A choice
// that applies only after another one, such as backup after follow, is left for the next question.
func WriteQuestion(w *term.Stream, p *plan.Plan, e *plan.Entry) []plan.Choice {
	w.Line("%s %s", w.Paint(stateStyle(e.State), string(e.State)), w.Paint(term.Bold, plan.PlaceOf(e.Entry)))
	detail := e.Detail
	if capturable(e) || e.EditedSinceImport() {
		detail += "; to keep the edit, leave it and run " + p.Site.Command("capture")
	}
	w.Prose(term.Plain, "  ", detail)
	offered := e.Choices
	if !slices.Contains(offered, plan.Backup) || e.Kind.Shared() && offered[0] == plan.Follow {
		offered = offered[:1]
	}
	for i, choice := range offered {
		w.Line("  %d  %-7s %s", i+1, choice, Effect(choice))
	}
	return offered
}
