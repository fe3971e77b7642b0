package diff

import (
	"cmp"
	"slices"

	"cinch/generations"
	"cinch/generations/content"
	"cinch/switch/plan"
	"cinch/switch/shared"
)

// pair is one entry's versions in two generations; either may be nil.
type pair struct {
	target   generations.Target
	from, to *generations.Entry
}

// Generations compares generation a with generation b. If the function only is not nil, just the targets that it
// accepts are compared.
func Generations(
	site generations.Site, a, b *generations.Generation, only func(generations.Target) bool, items Items,
) ([]Diff, error) {
	pairs := slices.DeleteFunc(pairUp(&a.Manifest, &b.Manifest), func(p *pair) bool {
		return only != nil && !only(p.target) || !items.covers(cmp.Or(p.to, p.from)) ||
			p.from != nil && p.to != nil && p.from.Same(p.to)
	})
	contents := generations.Or(b.Contents, a.Contents)
	return collect(len(pairs), func(i int) (Diff, error) {
		p := pairs[i]
		e := cmp.Or(p.to, p.from)
		if items.shortens(e) && (p.from == nil || p.to == nil) {
			return inOneLine(newDiff(site, &p.target, e, ""), p.from == nil), nil
		}
		text, err := p.compare(site, contents)
		return newDiff(site, &p.target, e, text), err
	})
}

// pairUp matches the entries of two manifests by id and kind. The pairs are in the order of the manifest to, and those
// of removed entries come last.
func pairUp(from, to *generations.Manifest) (pairs []*pair) {
	byID := map[string]*pair{}
	pairOf := func(m *generations.Manifest, e *generations.Entry) *pair {
		t, _ := m.Target(e.Target)
		id := plan.ID(&t, e) + string(e.Kind)
		if byID[id] == nil {
			byID[id] = &pair{target: t}
			pairs = append(pairs, byID[id])
		}
		return byID[id]
	}
	for i := range to.Entries {
		pairOf(to, &to.Entries[i]).to = &to.Entries[i]
	}
	for i := range from.Entries {
		pairOf(from, &from.Entries[i]).from = &from.Entries[i]
	}
	return pairs
}

func (p *pair) compare(site generations.Site, contents content.Provider) (string, error) {
	e := cmp.Or(p.to, p.from)
	switch {
	case e.Kind == generations.Registration:
		return Unified(string(e.Path)+" "+plan.KeyOf(e), registered(p.from), registered(p.to)), nil
	case e.Kind.Shared():
		before, beforeErr := storedPart(site, contents, p.from)
		after, afterErr := storedPart(site, contents, p.to)
		if err := cmp.Or(beforeErr, afterErr); err != nil {
			return "", err
		}
		return diffPart(e, before, after, before, after), nil
	}
	before, beforeErr := storedSide(site, contents, p.from)
	after, afterErr := storedSide(site, contents, p.to)
	if err := cmp.Or(beforeErr, afterErr); err != nil {
		return "", err
	}
	return diffFiles(e.Path, before, after)
}

// registered returns the text that represents a registration in a diff, or nil for a nil entry.
func registered(e *generations.Entry) []byte {
	if e == nil {
		return nil
	}
	return []byte("registered: " + e.Content.Short() + "\n")
}

// storedPart returns what an entry puts into a shared file, or nil for a nil entry.
func storedPart(site generations.Site, from content.Provider, e *generations.Entry) ([]byte, error) {
	if e == nil {
		return nil, nil
	}
	return shared.Wanted(e, site, from)
}
