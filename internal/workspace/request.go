package workspace

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"

	"cinch/build"
	"cinch/build/source"
	"cinch/generations"
	"cinch/internal/disk"
	"cinch/switch/plan"
	"cinch/switch/scope"
)

// Build builds a source, and returns the request to switch to the result. With allAgents, it also builds for the
// agents that are not installed.
func (w *Workspace) Build(src *source.Source, allAgents bool) (scope.Request, error) {
	if w.Owner != "" && w.Owner != src.Owner {
		return scope.Request{}, fmt.Errorf("--owner %s: the source %s belongs to %s",
			w.Owner, w.site.Short(src.File), src.Owner)
	}
	facts, err := w.Facts(src, allAgents)
	if err != nil {
		return scope.Request{}, err
	}
	g, err := build.Build(src, facts)
	w.Log.Debug("built")
	r := scope.Request{Generation: g, Only: w.Only(), Source: src.File, Protected: src.Paths}
	if err == nil {
		g.Origins.MarkPrivate(cmp.Or(src.Personal, src).PrivateFiles)
		r.Claims, err = w.claimRepeated(src, facts.Targets, g)
	}
	return r, err
}

// Fresh loads and builds the source.
func (w *Workspace) Fresh(allAgents bool) (scope.Request, error) {
	src, err := w.loadSource()
	if err != nil {
		return scope.Request{}, err
	}
	return w.Build(src, allAgents)
}

// FreshLocked is like Fresh, but also locks the scope, for a command that writes. Locking creates the state directory.
// So if there is none yet, FreshLocked builds first, and a source that does not load leaves no trace in the home.
func (w *Workspace) FreshLocked() (scope.Request, error) {
	s, err := w.Scope()
	if err != nil {
		return scope.Request{}, err
	}
	state, err := disk.Lstat(string(s.Dir))
	if err == nil && state.Type != disk.Absent {
		_, err = w.Lock()
	}
	var r scope.Request
	if err == nil {
		r, err = w.Fresh(false)
	}
	if err != nil || w.locked {
		return r, err
	}
	if _, err = w.Lock(); err != nil {
		return r, err
	}
	// Another cinch may have made the first switch between the build and the lock. A build depends on the homes that
	// the ledger lists, so in that case build again.
	if l, err := s.Ledger(); err != nil || l.Revision == 0 {
		return r, err
	}
	return w.Fresh(false)
}

// refusePersonalText fails if a switch in a project would leave personal text in a file that git would commit.
func (w *Workspace) refusePersonalText(t *scope.Transaction) error {
	if w.site.Project == "" || t.Request.Source == "" {
		return nil
	}
	repository, err := w.Machine(w.site).Repository()
	if err != nil || !repository.InCheckout() {
		return err
	}
	// An entry that is in conflict counts, because the user may yet choose to write it.
	writes := slices.ContainsFunc(t.Entries, func(e *plan.Entry) bool { return e.Action.Writes() || NeedsPerson(e) })
	return build.CheckIgnoredFiles(t.Request.Generation, filepath.Dir(t.Request.Source), repository, writes)
}

// Numbered returns the request to switch to a stored generation. ref is its number, or a prefix of its id.
func (w *Workspace) Numbered(ref string) (scope.Request, error) {
	owner, _, err := w.FindOwner()
	if err != nil {
		return scope.Request{}, err
	}
	g, number, err := w.scope.Find(owner, ref)
	return scope.Request{Generation: g, From: number, Only: w.Only()}, err
}

// noteMissingAgents adds a note if none of a build's agents is installed, or if --agent names one that the source
// lacks.
func (w *Workspace) noteMissingAgents(r scope.Request) {
	targets := r.Generation.Manifest.Targets
	for _, id := range w.Agent {
		if !slices.ContainsFunc(targets, func(t generations.Target) bool { return t.Agent == id }) {
			w.Note(fmt.Sprintf("%s gets nothing, because the source's harnesses do not list it", id))
		}
	}
	if len(targets) > 0 && !slices.ContainsFunc(targets, func(t generations.Target) bool { return !t.Skipped }) {
		w.Note("none of the source's harnesses is installed: " +
			"cinch found neither their homes nor their programs on PATH")
	}
}
