package workspace

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"go.uber.org/zap"

	"cinch/build/inputs"
	"cinch/capture/draft"
	"cinch/generations"
	"cinch/switch/ledger"
	"cinch/switch/scope"
)

// Pins returns the pins of the source's inputs: the commit at which each input is used. Later calls for the same source
// return the same value.
func (w *Workspace) Pins() (*inputs.Pins, error) {
	path, err := w.Locate()
	if err == nil && (w.pins == nil || w.pins.Path != path) {
		w.pins, err = w.OpenPins(path)
	}
	return w.pins, err
}

// OpenPins returns new pins for the source whose file is, or will be, at path.
func (w *Workspace) OpenPins(path string) (*inputs.Pins, error) {
	s, err := w.Scope()
	if err != nil {
		return nil, err
	}
	return inputs.Open(path, inputs.Options{
		Cache: inputs.Cache{Store: s.Store}, Env: w.Env, Project: s.Site.Project, Locked: w.Locked,
		Attended: w.Attended, LocalDirs: filepath.SplitList(w.Env.Get(inputs.LocalVariable)),
		Fetching: func(names []string) (context.Context, func()) {
			w.Log.Debug("fetching", zap.Strings("inputs", names))
			w.CatchSignals() // git may run detached from the terminal, so cinch must stop it on Ctrl-C
			return w.Ctx, w.Progress("Fetching " + strings.Join(names, ", "))
		},
	}), nil
}

func (w *Workspace) noteSubmodules(pins *inputs.Pins) {
	for _, r := range pins.Used {
		if len(r.Submodules) > 0 {
			w.Note(fmt.Sprintf("the submodules of the input %s are not fetched: %s; "+
				"if you need one, add it as a separate input", r.Name, strings.Join(r.Submodules, ", ")))
		}
		r.Submodules = nil
	}
}

// SavePins writes agentic.lock for the source that was loaded, if the pins have changed. It shows a note for each input
// that got its first pin.
func (w *Workspace) SavePins() error {
	changed, err := w.CommitPins(w.pins)
	for _, r := range w.pins.Used {
		if changed && r.Was.Commit == "" {
			w.Note(fmt.Sprintf("the input %s is now pinned at %s", r.Name, inputs.Short(r.Commit)))
		}
	}
	return err
}

// CommitPins writes the lock files for the inputs that were last fetched through pins. It reports whether
// agentic.lock changed.
func (w *Workspace) CommitPins(pins *inputs.Pins) (changed bool, err error) {
	d, err := draft.Open(pins.Path)
	if err == nil {
		changed, err = pins.Save(d)
	}
	if err == nil && d.Changed() {
		err = w.Commit(d, nil)
	}
	// If no pin is new or changed, the write only removes unused pins. A failure to do that, as in a read-only source,
	// does no harm and is ignored.
	if !slices.ContainsFunc(pins.Used, (*inputs.Resolved).Moved) {
		return changed && err == nil, nil
	}
	return changed && err == nil, err
}

// Provenance returns a function that describes the git state of the source file src, together with message. src is ""
// if the request has no source.
func (w *Workspace) Provenance(src, message string) func() generations.Provenance {
	return func() (p generations.Provenance) {
		if src != "" {
			p = inputs.Describe(w.Ctx, w.Env, filepath.Dir(src))
		}
		p.Message = message
		return p
	}
}

// CollectInputs deletes the fetched inputs that no known source pins. The known sources are this run's source and, in
// every scope, the source that each owner last switched to. Call it after scope.Collect, whose exclusive lock blocks
// fetches and builds.
func (w *Workspace) CollectInputs(s *scope.Scope) (count int, bytes int64, err error) {
	dirs, err := ledger.Dirs(s.State)
	if err != nil {
		return 0, 0, err
	}
	var sources []string
	if path, err := w.Locate(); err == nil {
		sources = append(sources, path)
	}
	for _, dir := range dirs {
		l, err := ledger.Read(dir.Ledger())
		if err != nil {
			return 0, 0, err
		}
		for _, own := range l.Owners {
			if own.Source != "" {
				sources = append(sources, own.Source)
			}
		}
	}
	return inputs.Cache{Store: s.Store}.Collect(sources)
}
