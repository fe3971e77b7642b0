package report

import (
	"cinch/capture/edit"
	"cinch/cmd/internal/diff"
	"cinch/cmd/internal/term"
)

// EditReport is the report of a command that edits the source. It is a pointer to a
// struct that embeds Edit, and whose other fields are the command's own JSON.
type EditReport interface {
	// Write says, for people, what the command changed, or that it had nothing to change.
	Write(out *term.Stream)
	// Common returns the embedded Edit.
	Common() *Edit
}

// Edit is what every command that edits the source reports.
type Edit struct {
	Head
	Changed bool `json:"changed"`
	DryRun  bool `json:"dry_run"`
	// Diffs is set only for a dry run.
	Diffs []fileDiff `json:"diffs,omitzero"`
	Notes []string   `json:"notes"`
	Switched
}

// Switched is the outcome of --switch, in the report of a command that has changed the source.
type Switched struct {
	Switch *SwitchJSON `json:"switch,omitzero"`
	// Error says why the switch failed. The source was changed anyway.
	Error *Failure `json:"error,omitzero"`
}

// Common returns r. A report that embeds Edit inherits this method, which the EditReport interface requires.
func (r *Edit) Common() *Edit { return r }

// Describe sets Changed, DryRun and Diffs from a finished edit. It leaves Notes unchanged.
func (r *Edit) Describe(e *edit.Edit) {
	r.Changed, r.DryRun = len(e.Changes) > 0, e.DryRun
	if e.DryRun {
		r.Diffs = append([]fileDiff{}, diffsOf(e.Changes)...)
	}
}

// WriteDiffs prints the changes of a dry run.
func (r *Edit) WriteDiffs(out *term.Stream) {
	for _, d := range r.Diffs {
		diff.Write(out, diff.Diff{Text: d.Text})
	}
}

// Verb chooses the words for what was done, or for what a dry run would do.
func (r *Edit) Verb(did, wouldDo string) string {
	if r.DryRun {
		return wouldDo
	}
	return did
}
