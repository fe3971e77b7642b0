package capture

import (
	"cmp"

	"cinch/capture/draft"
	"cinch/internal/secret"
)

// Result is what a capture did, or would do.
type Result struct {
	Source string
	DryRun bool
	// Clean is false if some drift, or some edits that disagree, could not be captured.
	Clean    bool
	Captured []Outcome
	Left     []Outcome
	Notes    []string
	// Changes lists the files of the source that change.
	Changes []draft.Change
}

// Outcome is one edit or one item of a home.
type Outcome struct {
	ID      string
	Harness string
	Item    string
	// Place names the item's file and key, in a form for messages.
	Place  string
	Reason string
	// Earlier is set if the home had the item before the first switch, and neither --only nor --keep names it.
	Earlier bool
}

func (w *writer) result(dryRun bool) *Result {
	result := &Result{Source: w.src.File, DryRun: dryRun, Clean: true}
	for _, p := range w.proposals {
		o := Outcome{ID: p.ID, Harness: p.Target.Agent.ID, Item: secret.Mask(p.entry.Item), Place: p.Place()}
		o.Earlier = p.earlier
		if p.SkipReason == "" && (p.withheld == "" || w.changed[p]) {
			result.Captured = append(result.Captured, o)
		}
		o.Reason = cmp.Or(p.SkipReason, p.withheld)
		if o.Reason != "" {
			result.Left, result.Clean = append(result.Left, o), result.Clean && !p.required
		}
	}
	return result
}
