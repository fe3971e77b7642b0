package workspace

import (
	"errors"
	"strings"

	"cinch/build/source"
	"cinch/capture/homes"
	"cinch/emitters"
	"cinch/emitters/agents"
)

// Agents returns the built-in agents with those that the source defines. A source
// that is absent or broken defines none; loading it reports the fault.
func (w *Workspace) Agents() *agents.Set {
	defined, _ := w.definitions()
	return agents.Builtin().With(defined...)
}

func (w *Workspace) definitions() ([]*emitters.Agent, error) {
	if w.Project {
		return nil, nil
	} else if w.Bundle != nil {
		return source.ReadDefinitionsFS(w.Bundle)
	}
	path, err := w.Locate()
	if err != nil {
		return nil, err
	}
	return source.ReadDefinitions(path)
}

// SwitchedAgents is like Agents, but adds the definitions that earlier switches stored, so it works without a source.
// A build must not use it, because a build depends only on the source.
func (w *Workspace) SwitchedAgents() (*agents.Set, error) {
	s, err := w.Scope()
	if err != nil {
		return nil, err
	}
	l, err := s.Ledger()
	if err != nil {
		return nil, err
	}
	return homes.WithStored(w.Agents(), homes.Switched(l))
}

// CheckAgents returns a usage error if one of ids is not the id of a known agent.
func (w *Workspace) CheckAgents(ids ...string) error {
	for _, id := range ids {
		if agents.Builtin().Has(id) {
			continue
		}
		known, err := w.SwitchedAgents()
		if err != nil { // the ledger is unreadable; a command that needs it reports that later
			known = w.Agents()
		}
		if known.Has(id) {
			continue
		}
		var hint string
		if _, err := w.definitions(); errors.As(err, new(source.Errors)) {
			hint = "\nthe source's definitions could not be read:\n" + err.Error()
		}
		return Usage("%s: no such agent; the agents are %s%s", id, strings.Join(known.IDs(), ", "), hint)
	}
	return nil
}
