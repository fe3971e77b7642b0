package report

import (
	"cmp"

	"cinch/capture"
	"cinch/capture/draft"
	"cinch/cmd/internal/diff"
	"cinch/cmd/internal/term"
	"cinch/internal/plural"
)

// Capture is the report of `cinch capture`.
type Capture struct {
	Head
	Source   string     `json:"source"`
	DryRun   bool       `json:"dry_run"`
	Clean    bool       `json:"clean"`
	Changed  bool       `json:"changed"`
	Captured []homeEdit `json:"captured"`
	Left     []homeEdit `json:"left"`
	Diffs    []fileDiff `json:"diffs"`
	Notes    []string   `json:"notes"`
	Switched

	updatesOthers bool
}

type homeEdit struct {
	ID      string `json:"id"`
	Harness string `json:"harness"`
	Item    string `json:"item"`
	Place   string `json:"-"`
	Reason  string `json:"reason,omitzero"`
	Earlier bool   `json:"-"`
}

// fileDiff is the change to one file of the source.
type fileDiff struct {
	Path string `json:"path"`
	Text string `json:"diff"`
}

// NewCapture describes the result of a capture.
func NewCapture(r *capture.Result) *Capture {
	c := &Capture{Source: r.Source, DryRun: r.DryRun, Clean: r.Clean, Changed: len(r.Changes) > 0, Notes: r.Notes}
	for _, one := range r.Captured {
		c.Captured = append(c.Captured, homeEdit(one))
	}
	for _, one := range r.Left {
		c.Left = append(c.Left, homeEdit(one))
	}
	c.Diffs, c.updatesOthers = diffsOf(r.Changes), r.UpdatesOthers
	return c
}

func diffsOf(changes []draft.Change) (diffs []fileDiff) {
	data := func(f *draft.File) []byte {
		if f == nil {
			return nil
		}
		return append([]byte{}, f.Data...) // never nil, because diff.Unified takes nil for an absent file
	}
	for _, c := range changes {
		text := diff.Unified(c.Name, data(c.Before), data(c.After))
		if c.Before != nil && c.After != nil && c.Before.Exec != c.After.Exec {
			text = cmp.Or(text, "--- "+c.Name+"\n+++ "+c.Name+"\n") + "its execute bit changes\n"
		}
		diffs = append(diffs, fileDiff{c.Name, text})
	}
	return diffs
}

// Write prints the result for people. It suggests `cinch switch` unless switchFollows is set.
func (r *Capture) Write(w *term.Stream, switchFollows bool) {
	for _, d := range r.Diffs {
		diff.Write(w, diff.Diff{Text: d.Text})
	}
	verb := "captured"
	if r.DryRun {
		verb = "would capture"
	}
	for _, o := range r.Captured {
		w.Line("%s %s", w.Paint(term.Green, verb), w.Paint(term.Plain, o.ID))
	}
	earlier := 0
	for _, o := range r.Left {
		if o.Earlier {
			if earlier++; r.DryRun {
				w.Line("%s %s", w.Paint(term.Faint, "would skip"), w.Paint(term.Plain, o.ID))
			}
			continue
		}
		w.Line("%s %s", w.Paint(term.Yellow, "left"), w.Paint(term.Plain, o.ID))
		w.Prose(term.Plain, "  ", o.Reason)
	}
	if earlier > 0 {
		w.Prose(term.Yellow, "note: ", "did not capture "+plural.Count(earlier, "item")+
			" that the agents already had when you set up cinch, and that the source lacks; "+
			"--dry-run lists the IDs, and --only ID captures one")
	}
	switch WriteNotes(w, r.Notes); {
	case len(r.Captured)+len(r.Left) == 0:
		w.Line("Nothing to capture.")
	case len(r.Captured) == 0 && len(r.Left) == earlier:
		w.Line("Nothing new to capture.")
	case len(r.Captured) == 0:
		w.Line("Nothing was captured.")
	case r.DryRun:
		w.Line("Dry run: nothing was written.")
	case switchFollows:
		w.Say("Captured %s.", plural.Count(len(r.Captured), "edit"))
	case !r.updatesOthers:
		w.Say("Captured %s. Next, run `cinch switch`.", plural.Count(len(r.Captured), "edit"))
	default:
		w.Say("Captured %s. Next, `cinch switch` updates the other agents.", plural.Count(len(r.Captured), "edit"))
	}
}
