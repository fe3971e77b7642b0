package source

import (
	"cmp"
	"errors"
	"maps"
	"path"
	"slices"
	"strings"
)

// selectionKeys are the keys by which a section takes only some of the items in its dirs.
func selectionKeys() (only, exclude key) {
	pattern := text(notBlank)
	return key{"only", list(pattern), "Takes just the items with these names or paths, which may be patterns."},
		key{"exclude", additiveList(pattern), "Leaves out the items with these names or paths, which may be patterns."}
}

// leavingOutKey returns the key of a section that leaves an item out: "exclude", "only", or "" if neither does. from is
// the path in `dirs` below which the item was found. A fragment's keys apply only to the items of its own `dirs`.
func (d *decoder) leavingOutKey(section, name string, at pathInfo, from *node) string {
	matches := func(pattern *node) bool { return MatchesItem(pattern.text, name, at.shown) }
	var only *node
	for i, one := range d.source.layers {
		if !d.chosen.has(i) || i < d.source.fragments && one.root.origin.File != from.origin.File {
			continue
		} else if slices.ContainsFunc(one.root.get(section, "exclude").members(), matches) {
			return "exclude"
		}
		only = cmp.Or(one.root.get(section, "only"), only)
	}
	if only != nil && !slices.ContainsFunc(only.members(), matches) {
		return "only"
	}
	return ""
}

// MatchesItem reports whether a pattern from the list `only` or `exclude` matches an item, by the item's name or by its
// path in the source, file. A pattern that matches a directory matches every item below the directory.
func MatchesItem(pattern, name, file string) bool {
	// In a name, as in the command git/commit, * matches a slash too.
	if matchesText(strings.ReplaceAll(pattern, "/", "\x00"), strings.ReplaceAll(name, "/", "\x00")) {
		return true
	}
	if !isPathPattern(pattern) {
		return false
	}
	for pattern = path.Clean(pattern); file != "."; file = path.Dir(file) {
		if matchesText(pattern, file) {
			return true
		}
	}
	return false
}

// matchesText reports whether text matches a pattern or equals it, so a malformed pattern still matches itself.
func matchesText(pattern, text string) bool {
	matched, _ := path.Match(pattern, text)
	return matched || pattern == text
}

func isPathPattern(pattern string) bool {
	return strings.HasPrefix(pattern, "@") || strings.Contains(pattern, "/")
}

// isExactName reports whether a string from the list `only` is a plain name, and not a pattern or a path.
func isExactName(member string) bool {
	return !isPathPattern(member) && !strings.ContainsAny(member, "*?[")
}

// refuse reports an item that cannot be installed. For the source's own item, that fails the load. An input's item is
// only left out with a note, since the user cannot fix it. But an err of the type Error, as from checkTwins, fails the
// load for an input's item too.
func (d *decoder) refuse(from *node, at pathInfo, err error) {
	if _, isFault := errors.AsType[Error](err); isFault || at.input() == "" {
		d.failOn(from, err)
		return
	}
	if fileErr, ok := errors.AsType[*fileError](err); ok && fileErr.file == at.shown {
		err = fileErr.Unwrap() // the note already names the path
	}
	d.note("%s is not installed: %v", at.shown, err)
}

func (d *decoder) noteNameTaken(at, by pathInfo) {
	d.note("%s is not installed, since %s has the same name; exclude the one that you do not want", at.shown, by.shown)
}

// onePerName sorts items by name and keeps one of each name. An item of the source itself wins over an item of an
// input, and within one input the first item wins. Any other two items with one name are a fault.
func onePerName[T any](
	d *decoder, section string, items []T, describe func(T) (name string, at pathInfo, from *node),
) []T {
	slices.SortStableFunc(items, func(a, b T) int {
		first, _, _ := describe(a)
		second, _, _ := describe(b)
		return strings.Compare(first, second)
	})
	own := map[string]bool{}
	for _, item := range items {
		if name, at, _ := describe(item); at.input() == "" {
			own[name] = true
		}
	}
	kept := items[:0]
	var lastName string
	var last pathInfo
	for _, item := range items {
		switch name, at, from := describe(item); {
		case own[name] && at.input() != "":
		case name != lastName:
			kept, lastName, last = append(kept, item), name, at
		case at.real == last.real:
		case at.input() != "" && at.input() == last.input():
			d.noteNameTaken(at, last)
		default:
			d.fail(from, "two %s are named %s: %s and %s; add one of these paths to %[1]s.exclude",
				section, name, last.shown, at.shown)
		}
	}
	return kept
}

// checkNames reports each name in a section's `overrides` or `only` that matches no item. It reports nothing if a path
// in the section's `dirs` was not read, such as one for another machine, since the item might be there.
func (l *loader) checkNames(section string) {
	const maxHints = 50 // each "did you mean" hint costs a search through all names
	if l.library.partial[section] || slices.ContainsFunc(l.layers, func(one layer) bool {
		dirs := one.root.get(section, "dirs")
		return dirs != nil && (one.otherMachine || dirs.faulty)
	}) {
		return
	}
	found := l.library.found[section]
	check := func(n *node, name string) {
		if found[name] {
			return
		}
		near := ""
		if len(l.errors) < maxHints {
			near = hint(name, slices.Sorted(maps.Keys(found)))
		}
		l.fail(n, "%s.dirs has no item named %q%s", section, name, near)
	}
	for _, one := range l.layers {
		if one.otherMachine {
			continue
		}
		for _, n := range one.root.get(section, "overrides").members() {
			if n.name != OtherItems {
				check(n, n.name)
			}
		}
		for _, n := range one.root.get(section, "only").members() {
			if isExactName(n.text) {
				check(n, n.text)
			}
		}
	}
}
