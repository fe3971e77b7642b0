package workspace

import (
	"cmp"
	"maps"
	"os"
	"slices"
	"strings"

	"cinch/generations"
	"cinch/switch/ledger"
)

// FindOwner returns the owner that a command works on, and that owner's part of the ledger. It is for commands that
// build nothing, such as rollback, and works even if the source is broken or gone.
func (w *Workspace) FindOwner() (string, *ledger.Owner, error) {
	s, err := w.Scope()
	if err != nil {
		return "", nil, err
	}
	l, err := s.Ledger()
	if err != nil {
		return "", nil, err
	}
	name, err := w.ownerIn(l)
	return name, l.Owner(name), err
}

// ownerIn returns --owner if it is given, else the source's owner, else the ledger's only owner, else the default
// owner.
func (w *Workspace) ownerIn(l *ledger.Ledger) (string, error) {
	if w.Owner != "" {
		return w.Owner, nil
	}
	names := slices.Sorted(maps.Keys(l.Owners))
	path, _ := w.Locate() // without a source, no owner matches it
	hasOtherSource := func(name string) bool { return !sameFile(l.Owners[name].Source, path) }
	switched := slices.DeleteFunc(slices.Clone(names), hasOtherSource)
	if len(switched) == 1 {
		return switched[0], nil
	}
	// Loading the source takes time. It is done only if the source may have an owner other than the default one:
	// --source was given, or the ledger has such an owner.
	others := slices.ContainsFunc(names, func(name string) bool { return name != generations.DefaultOwner })
	if w.Source != "" || path != "" && others {
		if src, err := w.LoadCached(); err == nil {
			return src.Owner, nil
		}
	}
	switch {
	case len(names) == 1:
		return names[0], nil
	case others && l.Owners[generations.DefaultOwner] == nil:
		return "", Usage("several owners have entries here (%s); name one with --owner", strings.Join(names, ", "))
	}
	return generations.DefaultOwner, nil
}

// GuessOwner is a quicker FindOwner that never loads the source, and may be wrong.
func (w *Workspace) GuessOwner(l *ledger.Ledger) *ledger.Owner {
	path, _ := w.Locate() // without a source, no owner matches it
	for _, own := range l.Owners {
		if w.Owner == "" && (len(l.Owners) == 1 || sameFile(own.Source, path)) {
			return own
		}
	}
	return l.Owner(cmp.Or(w.Owner, generations.DefaultOwner))
}

func sameFile(a, b string) bool {
	first, err := os.Stat(a)
	second, _ := os.Stat(b)
	return err == nil && os.SameFile(first, second)
}
