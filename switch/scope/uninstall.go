package scope

import (
	"fmt"
	"slices"

	"cinch/generations"
)

// Uninstall returns the request that removes an owner from the targets that chosen accepts, or from all targets if
// chosen is nil. The request is a switch to the current generation without those targets, so a rollback undoes it.
//
// It also removes hooks that the owner installed before it used cinch, which are found by their legacy markers.
// markerSearch gives those markers and the targets to search; if it is nil, the current generation does.
func (s *Scope) Uninstall(owner string, chosen func(generations.Target) bool,
	markerSearch *generations.Generation) (Request, error) {
	own, err := s.Owner(owner)
	if err != nil {
		return Request{}, err
	}
	current, err := s.currentWithOrigins(owner, own)
	if err != nil {
		return Request{}, err
	}
	if markerSearch == nil {
		markerSearch = current
	}
	m := generations.Manifest{Owner: owner, Project: s.Site.Project != ""}
	if len(markerSearch.Manifest.LegacyMarkers) > 0 {
		m.LegacyMarkers, m.Documents = markerSearch.Manifest.LegacyMarkers, markerSearch.Manifest.Documents
		for _, t := range markerSearch.Manifest.Targets {
			t.Removed = true
			m.Targets = append(m.Targets, t)
		}
	}
	g, err := generations.New(m, s.Store, nil)
	if err == nil && chosen != nil && slices.ContainsFunc(current.Manifest.Targets,
		func(t generations.Target) bool { return !chosen(t) }) {
		g, err = g.Splice(current, chosen)
	}
	return Request{Generation: g, Uninstall: true, Only: chosen}, err
}

// repeatHandOver sets r.HandOver if r returns to a generation that `uninstall --keep` made and a rollback has undone.
// That generation does not list the entries to keep, so they must be live. For example, if the uninstall went from
// generation 3 to 4, a return to 4 works only from 3.
func repeatHandOver(r *Request, history *generations.History) error {
	if r.From == nil {
		return nil
	}
	n := history.Get(*r.From)
	if n == nil || !n.HandOver || !n.RolledBack {
		return nil
	} else if history.Current != n.Replaced {
		return fmt.Errorf("generation %d left the entries of generation %d in place; "+
			"roll back to %[2]d first, and then to %[1]d",
			n.Number, n.Replaced)
	}
	r.HandOver = true
	return nil
}
