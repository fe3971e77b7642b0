package generations

import (
	"cmp"
	"errors"
	"io"
	"slices"

	"cinch/generations/content"
)

// Empty returns a generation with no entries.
func Empty(owner string, project bool) (*Generation, error) {
	return New(Manifest{Owner: owner, Project: project}, &content.Set{}, nil)
}

// Splice returns a generation that takes the targets for which chosen is true from g, and all other targets from rest.
// If the result has the same content as g or rest, Splice returns g or rest itself, so that no new id appears.
func (g *Generation) Splice(rest *Generation, chosen func(Target) bool) (*Generation, error) {
	mixed, err := g.splice(rest, chosen)
	if err != nil {
		return nil, err
	}
	for _, whole := range []*Generation{rest, g} {
		if alone, err := whole.splice(whole, chosen); err != nil || alone.ID() == mixed.ID() {
			return whole, err
		}
	}
	return mixed, nil
}

// splice does the work of Splice. It sorts targets by ID and keeps only the documents in use, so
// that the result's id does not depend on which generation a target came from.
func (g *Generation) splice(rest *Generation, chosen func(Target) bool) (*Generation, error) {
	m := g.Manifest
	m.Targets, m.Entries, m.Notes, m.DroppedHooks, m.Documents = nil, nil, nil, nil, map[Path]Document{}
	from := map[string]*Generation{}
	for _, t := range slices.Concat(g.Manifest.Targets, rest.Manifest.Targets) {
		side := rest
		if chosen(t) {
			side = g
		}
		if t, ok := side.Manifest.Target(t.ID); ok && from[t.ID] == nil {
			from[t.ID] = side
			m.Targets = append(m.Targets, t)
		}
	}
	slices.SortFunc(m.Targets, func(a, b Target) int { return cmp.Compare(a.ID, b.ID) })
	m.Notes = appendForTarget(m.Notes, g.Manifest.Notes, "", func(n Note) string { return n.Target })
	origins := Origins{}
	for _, t := range m.Targets {
		side := from[t.ID]
		m.Entries = appendForTarget(m.Entries, side.Manifest.Entries, t.ID, func(e Entry) string { return e.Target })
		m.Notes = appendForTarget(m.Notes, side.Manifest.Notes, t.ID, func(n Note) string { return n.Target })
		m.DroppedHooks = appendForTarget(m.DroppedHooks, side.Manifest.DroppedHooks, t.ID,
			func(h DroppedHook) string { return h.Target })
		origins[t.ID] = side.Origins[t.ID]
		if side == rest {
			m.OwnerVersion = cmp.Or(m.OwnerVersion, rest.Manifest.OwnerVersion)
		}
	}
	for _, path := range m.namedPaths() {
		if rules, ok := g.Manifest.Documents[path]; ok {
			m.Documents[path] = rules
		} else if rules, ok := rest.Manifest.Documents[path]; ok {
			m.Documents[path] = rules
		}
	}
	return New(m, either{g.Contents, rest.Contents}, origins)
}

// namedPaths lists the paths in the manifest's entries, disable rules and legacy searches.
func (m *Manifest) namedPaths() (paths []Path) {
	var offRules []DisableRule
	for i := range m.Entries {
		paths, offRules = append(paths, m.Entries[i].Path), append(offRules, m.Entries[i].DisabledBy...)
	}
	for _, t := range m.Targets {
		for _, traits := range t.Traits {
			offRules = append(offRules, traits.DisabledBy...)
		}
		for _, search := range t.LegacySearches {
			paths = append(paths, search.Path)
		}
	}
	for _, off := range offRules {
		paths = append(paths, off.Path)
	}
	return paths
}

func appendForTarget[T any](to, from []T, target string, targetOf func(T) string) []T {
	for _, item := range from {
		if targetOf(item) == target {
			to = append(to, item)
		}
	}
	return to
}

// Or returns a provider that asks second for the content that first does not have.
func Or(first, second content.Provider) content.Provider { return either{first, second} }

type either [2]content.Provider

func (e either) Tree(tree content.Hash) (content.Tree, error) {
	files, err := e[0].Tree(tree)
	if errors.Is(err, content.ErrUnknown) {
		return e[1].Tree(tree)
	}
	return files, err
}

func (e either) Copy(w io.Writer, tree content.Hash, f content.File) error {
	err := e[0].Copy(w, tree, f)
	if errors.Is(err, content.ErrUnknown) {
		return e[1].Copy(w, tree, f)
	}
	return err
}
