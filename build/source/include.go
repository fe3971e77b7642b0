package source

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"cinch/internal/disk"
)

const includeKey = "include"

// addFragments reads the fragments that the key `include` lists, and puts their layers first, so that the source's own
// files override them. If a fragment is in an input, it first fetches all inputs, and returns their number.
func (l *loader) addFragments(include *node) (fetched int, err error) {
	if slices.ContainsFunc(include.members(), func(n *node) bool { return strings.HasPrefix(n.text, "@") }) {
		if fetched = len(l.Inputs); len(l.errors) > 0 {
			return 0, l.err()
		} else if fetched > 0 {
			if err := l.fetch(); err != nil {
				return 0, err
			}
		}
	}
	own, faults := l.layers, len(l.errors)
	l.layers = nil
	for _, n := range include.members() {
		file, err := l.library.open(n.text, disk.Regular)
		switch isFile := func(one layer) bool { return one.root.origin.File == file.shown }; {
		case err != nil:
			l.failOn(n, err)
		case slices.ContainsFunc(own, isFile):
			l.fail(n, "%s is a file of the source itself, not a fragment", file.shown)
		case !slices.ContainsFunc(l.layers, isFile):
			l.addFragment(file)
		}
	}
	l.fragments, l.layers = len(l.layers), append(l.layers, own...)
	if len(l.errors) > faults { // going on would also report every key that the broken fragment sets
		return 0, l.err()
	}
	return fetched, nil
}

func (l *loader) addFragment(file pathInfo) {
	root := l.parse(file, nil)
	if root == nil {
		return
	}
	first := len(l.layers)
	l.addLayers(root)
	allowed := []string{"schema", "harnesses", "when", "profile", "os", "host"}
	for _, one := range l.layers[first:] {
		for _, n := range one.root.members() {
			isSection := slices.ContainsFunc(l.format.sections, func(k key) bool { return k.name == n.name })
			if !isSection && !slices.Contains(allowed, n.name) {
				l.fail(n, "a fragment cannot set this; only the source that includes it can")
			}
		}
	}
	l.rebasePaths(root, l.format.file, file)
}

// rebasePaths rewrites the paths below n. A fragment writes them relative to its own directory, and the loader needs
// them relative to the source.
func (l *loader) rebasePaths(n *node, s *shape, fragment pathInfo) {
	dir := path.Dir(fragment.shown)
	switch {
	case isPath(n, s) && !strings.HasPrefix(n.text, "@"):
		n.text = dir + "/" + n.text
	case isPath(n, s) && fragment.input() != "":
		l.fail(n, "a fragment of an input names only its own files, by paths that start at its directory")
	case n.kind == listKind && (n.name == "only" || n.name == "exclude") && s.each.kinds == stringKind &&
		n.parent.name != "tools":
		// A pattern with a slash may be a path, or the name of a nested item such as the command git/commit. So the
		// list keeps the pattern as it is, and also gets a copy that is rewritten as a path.
		for _, member := range n.children {
			if asPath := *member; isPathPattern(member.text) && !strings.HasPrefix(member.text, "@") {
				asPath.text = path.Join(dir, member.text)
				n.children = append(n.children, &asPath)
			}
		}
	default:
		for _, child := range n.children {
			l.rebasePaths(child, s.member(child.name), fragment)
		}
	}
}

func isPath(n *node, s *shape) bool { return n.kind == stringKind && s != nil && s.path }

// isFragment reports whether the source includes a file as a fragment. file has the form of Origin.File.
func (s *Source) isFragment(file string) bool {
	return slices.ContainsFunc(s.layers[:s.fragments], func(one layer) bool { return one.root.origin.File == file })
}

// FragmentValue is one value that a fragment sets.
type FragmentValue struct {
	File string `json:"file"`
	// Key is dotted, and Value is written as in TOML.
	Key   string `json:"key"`
	Value string `json:"value"`
}

// FragmentValues lists all that the source's fragments set, in their order. Each permission rule is a value of its own.
func (s *Source) FragmentValues() (values []FragmentValue) {
	var add func(n *node)
	add = func(n *node) {
		key := n.key()
		hasTables := slices.ContainsFunc(n.children, func(child *node) bool { return child.kind == tableKind })
		switch {
		case n.kind == tableKind || hasTables:
			for _, child := range n.children {
				add(child)
			}
		case n.kind == listKind && strings.Contains("."+key, ".permissions."):
			for _, child := range n.children {
				values = append(values, FragmentValue{n.origin.File, key, child.written()})
			}
		default:
			values = append(values, FragmentValue{n.origin.File, key, n.written()})
		}
	}
	for _, one := range s.layers[:s.fragments] {
		if one.root.parent == nil { // a whole file; its [[when]] blocks are among its members
			add(one.root)
		}
	}
	return values
}

// written returns a scalar or a list in TOML syntax.
func (n *node) written() string {
	switch n.kind {
	case stringKind:
		return strconv.Quote(n.text)
	case listKind:
		members := make([]string, len(n.children))
		for i, child := range n.children {
			members[i] = child.written()
		}
		return "[" + strings.Join(members, ", ") + "]"
	}
	return n.text
}
