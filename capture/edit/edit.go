package edit

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"cinch/build/inputs"
	"cinch/build/source"
	"cinch/capture/draft"
	"cinch/emitters"
	"cinch/generations"
	"cinch/internal/workspace"
)

// Edit is one command's change to the source. The command calls Open, changes the
// Draft, and calls Finish.
type Edit struct {
	Workspace *workspace.Workspace
	Draft     *draft.Draft
	Pins      *inputs.Pins
	DryRun    bool
	// Before is the source as it is on disk.
	Before *source.Source
	// lacksInputs is set if Before lacks the items of inputs that could not be fetched.
	lacksInputs bool

	// After is the source as the draft leaves it, and Built is its build. Check sets both.
	After *source.Source
	Built *generations.Generation
	// Changes lists the files that change, agentic.lock among them. Finish sets it.
	Changes []draft.Change
}

// Open reads the source and starts a draft of it. Unless this is a dry run, it first
// takes the lock that keeps other runs of cinch away.
func Open(w *workspace.Workspace, dryRun bool) (*Edit, error) { return open(w, dryRun, nil) }

// open implements Open. If an input cannot be fetched, it loads the source without the inputs named in dispensable.
func open(w *workspace.Workspace, dryRun bool, dispensable []string) (*Edit, error) {
	file, pins, err := locate(w, dryRun)
	if err != nil {
		return nil, err
	}
	e := &Edit{Workspace: w, DryRun: dryRun, Pins: pins}
	e.Before, err = w.LoadFile(file, e.Pins)
	if errors.Is(err, inputs.ErrFetch) && dispensable != nil {
		e.lacksInputs = true
		e.Before, err = w.LoadWithoutInputs(file, e.Pins, dispensable)
	}
	if errors.Is(err, inputs.ErrFetch) {
		return nil, fmt.Errorf("%w\nThe source cannot build without the input; if it is gone for good, "+
			"`cinch remove @NAME` takes it out", err)
	} else if err != nil {
		return nil, err
	}
	e.Draft, err = draft.Open(file)
	return e, err
}

// locate returns the source's agentic.toml and its pins. Unless this is a dry run, it takes the lock first.
func locate(w *workspace.Workspace, dryRun bool) (file string, pins *inputs.Pins, err error) {
	find := w.LockSource
	if dryRun {
		find = w.Locate
	}
	if file, err = find(); err == nil {
		pins, err = w.OpenPins(file)
	}
	return file, pins, err
}

// Check loads and builds the source as the draft would leave it. If that source is invalid, the error is a
// source.Errors.
func (e *Edit) Check() error {
	file, err := e.Draft.Read(e.Draft.Main)
	if err != nil {
		return err
	}
	// Forget the pins of the previous load. LoadDraft would leave them in place if the draft has no inputs.
	e.Pins.Used = nil
	if e.After, err = e.Workspace.LoadDraft(e.Draft, e.Pins); err != nil {
		return err
	} else if err := e.Pins.Declare(file.Data); err != nil {
		return err
	}
	request, err := e.Workspace.Build(e.After, false)
	e.Built = request.Generation
	return err
}

// Finish checks that the draft builds, adds the pins of the inputs to it, and writes
// it unless this is a dry run. If it fails, nothing was written.
func (e *Edit) Finish() (err error) {
	if err := e.Check(); err != nil {
		return e.explainFaults(err)
	} else if _, err := e.Pins.Save(e.Draft); err != nil {
		return err
	}
	if e.Changes, err = e.Draft.Changes(); err != nil || e.DryRun {
		return err
	}
	return e.Workspace.Commit(e.Draft, nil)
}

// explainFaults rewrites an error of Check for the user. It removes line numbers of the draft, which the user has
// not seen.
func (e *Edit) explainFaults(err error) error {
	faults, invalid := errors.AsType[source.Errors](err)
	if !invalid {
		return err
	}
	changes, err := e.Draft.Changes()
	if err != nil {
		return err
	}
	for i, fault := range faults {
		if slices.ContainsFunc(changes, func(c draft.Change) bool { return c.Name == fault.Origin.File }) {
			faults[i].Origin.Line = 0
		}
	}
	return fmt.Errorf("%w\nThe source would not build after this change, so nothing was written", faults)
}

// BudgetNotes returns a note if the edit changes an agent's list of skills, and the list is then over the agent's
// budget. With switching set, it omits a note that the coming switch will print.
func (e *Edit) BudgetNotes(switching bool) ([]string, error) {
	beforeTargets, beforeSetups, beforeErr := e.Workspace.Setups(e.Before)
	targets, setups, afterErr := e.Workspace.Setups(e.After)
	if err := cmp.Or(beforeErr, afterErr); err != nil {
		return nil, err
	}
	before := emitters.FindSkillOverflow(beforeTargets, beforeSetups)
	after := emitters.FindSkillOverflow(targets, setups)
	switch {
	case after == nil, before != nil && maps.Equal(before.Characters, after.Characters):
		return nil, nil
	case switching && (before == nil || before.Note(false) != after.Note(false)):
		return nil, nil
	}
	return []string{after.Note(true)}, nil
}
