package workspace

import (
	"errors"
	"fmt"
	"slices"

	"cinch/build/source"
	"cinch/doctor"
	"cinch/generations"
	"cinch/switch/activate"
	"cinch/switch/plan"
	"cinch/switch/scope"
)

// Status is the result of comparing the live files with a generation.
type Status struct {
	*scope.Transaction
	// Fresh is set if the generation was just built from a source, and is not a stored one.
	Fresh bool
	// Interrupted is set while a switch is half done.
	Interrupted bool
	// LacksAdapter is set if the copy of cinch that hooks and secrets run is missing or cannot be run.
	LacksAdapter bool
	// Remarks lists the notes that concern the whole scope and not one entry, such as "a switch was interrupted".
	Remarks []string
}

// Clean reports whether nothing is left to do.
func (s *Status) Clean() bool { return !s.Interrupted && !s.LacksAdapter && allClean(s.Entries) }

func allClean(entries []*plan.Entry) bool {
	return !slices.ContainsFunc(entries, func(e *plan.Entry) bool { return !e.State.Clean() })
}

// Status compares the live files with the generation that Wanted returns. With allowNoSource, a machine that has
// neither a source nor a generation is compared with the empty generation.
func (w *Workspace) Status(allowNoSource bool) (*Status, error) {
	r, fresh, err := w.Wanted()
	if allowNoSource && w.Source == "" && errors.Is(err, source.ErrNoSource) {
		r.Generation, err = generations.Empty(generations.DefaultOwner, w.Project)
	}
	if err != nil {
		return nil, err
	}
	if fresh {
		w.noteMissingAgents(r)
	} else if r.Generation, err = w.orReceipt(r.Generation); err != nil {
		return nil, err
	}
	trustNotes := w.checkTrust(r.Generation)
	t, err := w.scope.Status(r)
	if err != nil {
		return nil, err
	}
	status := &Status{Transaction: t, Fresh: fresh, Interrupted: activate.Interrupted(w.scope.Dir)}
	if status.Interrupted {
		remark := "a switch was interrupted; " + w.site.Command("recover") + " undoes it"
		if holder, err := w.scope.Dir.Holder(); err != nil {
			return nil, err
		} else if holder != "" {
			remark = holder + " is switching right now"
		}
		status.Remarks = []string{remark}
	}
	if fault := doctor.AdapterFault(w.scope, t.Plan); fault != "" && w.canInstallAdapter() {
		status.LacksAdapter = true
		status.Remarks = append(status.Remarks, fault)
	}
	status.Remarks = append(status.Remarks, trustNotes()...)
	return status, nil
}

// orReceipt returns g, unless g's owner has never switched in this checkout of a project, as in a fresh clone. It then
// returns a generation made from the project's receipt, the committed list of the entries that cinch wrote.
func (w *Workspace) orReceipt(g *generations.Generation) (*generations.Generation, error) {
	own, err := w.scope.Owner(g.Manifest.Owner)
	if err != nil || !w.Project || own.History.Last != 0 {
		return g, err
	}
	return plan.FromReceipt(w.site, w.scope.Store.Cache, g.Manifest.Owner)
}

// Wanted returns the generation that the live files are compared with. That is a fresh build of the source or, if there
// is no source or w.Owner is not the source's owner, the current generation.
func (w *Workspace) Wanted() (r scope.Request, fresh bool, err error) {
	s, err := w.Scope()
	if err != nil {
		return r, false, err
	}
	src, loadErr := w.loadSource()
	if loadErr == nil && (w.Owner == "" || w.Owner == src.Owner) {
		r, err = w.Build(src, false)
		return r, true, err
	}
	owner, own, err := w.FindOwner()
	if err != nil {
		return r, false, err
	}
	path, _ := w.Locate() // loadErr has the same error
	broken := loadErr != nil && !errors.Is(loadErr, source.ErrNoSource)
	otherOwnersSource := w.Owner != "" && w.Source == "" && !sameFile(own.Source, path)
	neverSwitched := w.Owner == "" && own.History.Last == 0
	if broken && !otherOwnersSource || neverSwitched {
		return r, false, loadErr
	}
	if w.Owner == "" {
		w.Note(fmt.Sprintf("no source was found, so this compares with generation %d; --source names one",
			own.History.Current))
	}
	g, err := s.Current(owner)
	return scope.Request{Generation: g, Only: w.Only()}, false, err
}

// StoreBuild builds the source, pins its inputs and stores the generation. It
// returns the plan of a switch to that generation.
func (w *Workspace) StoreBuild(allAgents bool) (*scope.Transaction, error) {
	r, err := w.Fresh(allAgents)
	if err == nil {
		err = w.saveSourcePins()
	}
	if err != nil {
		return nil, err
	}
	s, err := w.LockStore()
	if err != nil {
		return nil, err
	}
	t, err := s.Status(r)
	if err != nil {
		return nil, err
	}
	defer w.Progress("Storing")()
	return t, s.Put(t.Generation)
}
