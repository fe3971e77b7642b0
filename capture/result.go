package capture

import (
	"cmp"

	"cinch/capture/draft"
	"cinch/capture/homes"
	"cinch/emitters"
	"cinch/generations"
	"cinch/generations/content"
	"cinch/internal/secret"
	"cinch/switch/plan"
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
	// UpdatesOthers is set if the next switch gives a captured edit to another home.
	UpdatesOthers bool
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

// describeReach says in result whether the next switch gives the captured edits to other homes. It adds a note about
// instructions that no other home reads.
func (w *writer) describeReach(result *Result) {
	for _, p := range w.pending() {
		item, isShared := cmp.Or(w.stateOf(p.Item).name, w.site.Expand(p.entry.Item)), false
		for _, e := range w.next.Entries {
			if e.Target != p.Target.ID() && w.site.Expand(e.Item) == item {
				changes := e.Content.IsZero() || e.Content != w.contentBefore(e)
				isShared = isShared || changes && e.Kind != generations.Passage
				result.UpdatesOthers = result.UpdatesOthers || changes && e.Action.Writes() && e.Action != plan.Remove
			}
		}
		if item == string(emitters.Instructions) && !isShared && w.changed[p] && len(w.instructionReceivers()) > 1 {
			result.Notes = append(result.Notes, "cinch writes the text of "+string(p.Path)+
				" for no other agent. To share it, "+mergeAdvice)
		}
	}
}

// contentBefore returns the content that the source built at an entry's address before the capture.
func (w *writer) contentBefore(e *plan.Entry) content.Hash {
	for _, old := range w.plan.Entries {
		if old.Target == e.Target && old.Path == e.Path && homes.AddressOf(old.Entry) == homes.AddressOf(e.Entry) {
			return old.Content
		}
	}
	return content.Hash{}
}
