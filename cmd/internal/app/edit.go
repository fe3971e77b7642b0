package app

import (
	"cmp"

	"cinch/capture/edit"
	"cinch/cmd/internal/report"
	"cinch/internal/workspace"
)

// EditFlags is the flags of every command that edits the source.
type EditFlags struct {
	DryRun bool `short:"n" xor:"editing" help:"Show the change to the source, and write nothing."`
	Switch bool `xor:"editing" help:"Switch afterwards, so that the change is live."`
}

// FinishEdit ends a command that has called edit.Open and changed the draft. It checks
// and writes the draft, prints the report, and switches if the flags ask for that.
// It calls newReport once the edit is finished, so newReport may read e.After and e.Built.
func (a *App) FinishEdit(e *edit.Edit, flags EditFlags, newReport func() report.EditReport) error {
	if err := e.Finish(); err != nil {
		return err
	}
	r := newReport()
	common := r.Common()
	common.Describe(e)
	site, siteErr := a.Site()
	budgetNotes, err := e.BudgetNotes(flags.Switch)
	if err := cmp.Or(siteErr, err); err != nil {
		return err
	}
	common.Notes = append(common.Notes, budgetNotes...)
	if a.JSON && flags.Switch {
		return a.SwitchAsJSON(r, &common.Switched)
	} else if a.JSON {
		return report.WriteJSON(a.Out, &r)
	}
	common.WriteDiffs(a.Out)
	r.Write(a.Out)
	if err := a.Out.Flush(); err != nil { // notes come after the report
		return err
	}
	report.WriteNotes(a.Err, common.Notes)
	if err := a.Err.Flush(); err != nil {
		return err
	}
	switch {
	case flags.Switch:
		return a.SwitchAfterEdit(common.Changed)
	case flags.DryRun:
		a.Out.Line("Dry run: nothing was written.")
	case common.Changed:
		a.Out.Say("Run %s to make the change live.", site.Command("switch"))
	}
	return nil
}

// SwitchAfterEdit runs the switch that --switch asks for, after the command has printed its report as text. If the
// source was changed but the switch is refused or cannot be planned, it tells the user how to try again.
func (a *App) SwitchAfterEdit(sourceChanged bool) error {
	site, err := a.Site()
	if err := cmp.Or(err, a.Out.Flush()); err != nil { // a switch's questions come after the report
		return err
	}
	change, err := a.Plan(workspace.Switch{}, &ChoiceFlags{})
	if err == nil {
		err = a.Finish(change)
	}
	if err != nil && sourceChanged && (change == nil || change.Refused()) {
		a.Err.Say("The source has the change, but the agents do not. To try again, run %s.", site.Command("switch"))
	}
	return err
}

// SwitchAsJSON carries out --switch, stores the result in outcome, and prints the command's report as JSON. outcome
// must point to a field of commandReport.
func (a *App) SwitchAsJSON(commandReport any, outcome *report.Switched) error {
	change, switchErr := a.Plan(workspace.Switch{}, &ChoiceFlags{})
	if switchErr == nil {
		switchErr = a.CarryOut(change)
	}
	if switchErr == nil {
		switchErr = change.Err
		outcome.Switch = (&report.Switch{Change: change}).JSON(failureOf(switchErr))
	}
	outcome.Error = failureOf(switchErr)
	switch err := report.WriteJSON(a.Out, &commandReport); {
	case err != nil:
		return err
	case switchErr != nil:
		return reportedError{switchErr}
	case !change.Clean():
		return ErrNotClean
	}
	return nil
}
