package app

import (
	"slices"

	"cinch/cmd/internal/diff"
	"cinch/cmd/internal/report"
	"cinch/internal/workspace"
)

// Plan plans a switch, rollback or uninstall, and resolves conflicts as the flags say. On a terminal it asks the user
// about the conflicts that remain, unless this is a dry run.
func (a *App) Plan(goal workspace.Goal, c *ChoiceFlags) (*workspace.Change, error) {
	change, err := a.PlanChange(goal, c.Choices(), c.DryRun)
	if err == nil && !c.DryRun && a.canAsk() {
		err = a.ask(change)
	}
	return change, err
}

// PlanAndApply plans a switch, rollback or uninstall, carries the plan out, and reports the outcome.
func (a *App) PlanAndApply(goal workspace.Goal, c *ChoiceFlags) error {
	change, err := a.Plan(goal, c)
	if err != nil {
		return err
	}
	return a.Finish(change)
}

// Finish carries a plan out, or for a dry run shows its diffs, and reports the outcome.
func (a *App) Finish(change *workspace.Change) error {
	outcome := &report.Switch{Change: change}
	err := a.CarryOut(change)
	if err == nil && change.DryRun {
		// The list of changes already names the entries that are added or removed as a whole.
		outcome.Diffs, err = diff.Plan(change.Plan, nil)
		outcome.Diffs = slices.DeleteFunc(outcome.Diffs, func(d diff.Diff) bool { return d.Whole != "" })
	}
	if err != nil {
		return err
	}
	if !a.JSON {
		outcome.Write(a.Out, a.Err)
	} else if err := report.WriteJSON(a.Out, outcome.JSON(failureOf(outcome.Err))); err != nil {
		return err
	}
	switch {
	case outcome.Err != nil:
		return reportedError{outcome.Err}
	case !outcome.Clean():
		return ErrNotClean
	}
	return nil
}
