package source

import (
	"slices"
	"strconv"

	"cinch/generations"
)

// Written is a value as one file of the source has it, for commands that edit that
// file. The zero Written is an absent value, and reads as an empty one.
type Written struct{ n *node }

// Exists reports whether the file has the value.
func (w Written) Exists() bool { return w.n != nil }

// Get returns the value below a table at a path of keys.
func (w Written) Get(keys ...string) Written { return Written{w.n.get(keys...)} }

// Text is the text of a string, or "true" or "false".
func (w Written) Text() string { return w.n.string() }

// Origin is the value's file and line.
func (w Written) Origin() generations.Origin {
	if w.n == nil {
		return generations.Origin{}
	}
	return w.n.origin
}

// Members lists what a table or list holds.
func (w Written) Members() (members []Written) {
	for _, n := range w.n.members() {
		members = append(members, Written{n})
	}
	return members
}

// Step is a key of a table, or an index of a list.
type Step struct {
	Key     string
	Index   int
	IsIndex bool
}

// Path leads from the top of the value's file to the value.
func (w Written) Path() (steps []Step) {
	for n := w.n; n != nil && n.parent != nil; n = n.parent {
		step := Step{Key: n.name}
		if n.parent.kind == listKind {
			index, _ := strconv.Atoi(n.name) // the parser names a list's members by their index
			step = Step{Index: index, IsIndex: true}
		}
		steps = append(steps, step)
	}
	slices.Reverse(steps)
	return steps
}

// Layer is a file of the source without its [[when]] blocks, or one such block.
type Layer struct {
	Written
	IsBlock bool
	// Everywhere is set if the layer applies to every home on this machine.
	Everywhere bool
}

// Layers lists the layers in the order of merging: a later one wins.
func (s *Source) Layers() (layers []Layer) {
	for _, one := range s.layers {
		layers = append(layers, Layer{
			Written{one.root}, one.root.parent != nil, !one.otherMachine && one.profile == nil,
		})
	}
	return layers
}

// Holds reports whether a value is written in this layer.
func (l Layer) Holds(w Written) bool {
	for n := w.n; n != nil; n = n.parent {
		if n == l.n || n == l.n.get("when") {
			return n == l.n
		}
	}
	return false
}

// UsesOfInput lists the values to delete from the source's files when an input is removed: each path that starts with
// @INPUT. For a hook's script or a plugin's marketplace it lists the whole table, which is invalid without the path.
func (s *Source) UsesOfInput(input string) (uses []Written) {
	var visit func(n *node, of *shape)
	visit = func(n *node, of *shape) {
		if of == nil || of == s.format.free {
			return
		}
		for _, child := range n.children {
			visit(child, of.member(child.name))
		}
		switch {
		case n.kind != stringKind || InputOf(n.text) != input:
		case of.path && n.parent.kind == tableKind && slices.Contains(tableSections, n.parent.parent.name):
			uses = append(uses, Written{n.parent})
		case of.path || slices.Contains([]string{"only", "exclude", "include"}, n.parent.name):
			uses = append(uses, Written{n})
		}
	}
	for _, one := range s.layers {
		if one.root.parent == nil {
			visit(one.root, s.format.file)
		}
	}
	return uses
}
