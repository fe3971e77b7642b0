package source

import (
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"cinch/generations"
	"cinch/internal/value"
)

// kind is the type of a TOML value, or a set of types.
type kind uint8

const (
	tableKind kind = 1 << iota
	listKind
	stringKind
	boolKind
	numberKind
	timeKind
)

func (k kind) String() string {
	var names []string
	for i, name := range []string{"a table", "a list", "a string", "true or false", "a number", "a date or time"} {
		if k&(1<<i) != 0 {
			names = append(names, name)
		}
	}
	return strings.Join(names, " or ")
}

// node is a TOML value that knows where it was written. A nil node is an absent
// value, and reads as an empty one.
type node struct {
	kind kind
	// faulty is set if the checker removed an invalid value from inside the node. Later code then does not report that
	// value as missing.
	faulty   bool
	name     string // its key, or its index in a list
	text     string // a scalar's text; a number is written as in JSON
	origin   generations.Origin
	parent   *node // the parent in the node's own file, also after a merge
	children []*node
	index    map[string]*node // only for a large table
}

// smallTable is the number of keys up to which a linear search of a table is faster than a map.
const smallTable = 12

// get returns the value below a table at a path of keys.
func (n *node) get(path ...string) *node {
	for _, name := range path {
		if n == nil || n.kind != tableKind {
			return nil
		}
		if n.index != nil {
			n = n.index[name]
		} else if i := slices.IndexFunc(n.children, func(child *node) bool { return child.name == name }); i >= 0 {
			n = n.children[i]
		} else {
			return nil
		}
	}
	return n
}

func (n *node) add(child *node) {
	n.children = append(n.children, child)
	if n.index != nil {
		n.index[child.name] = child
	} else if n.kind == tableKind && len(n.children) > smallTable {
		n.index = make(map[string]*node, 2*smallTable)
		for _, child := range n.children {
			n.index[child.name] = child
		}
	}
}

// keep removes the members for which ok returns false. It calls ok once for each member, in order.
func (n *node) keep(ok func(*node) bool) {
	n.children = slices.DeleteFunc(n.children, func(child *node) bool {
		refused := !ok(child)
		if refused {
			delete(n.index, child.name)
		}
		n.faulty = n.faulty || refused || child.faulty
		return refused
	})
}

// members lists the values in a table or list. For a scalar it returns the scalar itself.
func (n *node) members() []*node {
	switch {
	case n == nil:
		return nil
	case n.kind&(tableKind|listKind) == 0:
		return []*node{n}
	}
	return n.children
}

func (n *node) sortedMembers() []*node {
	byName := func(a, b *node) int { return strings.Compare(a.name, b.name) }
	return slices.SortedFunc(slices.Values(n.members()), byName)
}

func (n *node) string() string {
	if n == nil {
		return ""
	}
	return n.text
}

// uniqueStrings returns the strings of a list, each once, in order.
func uniqueStrings[T ~string](n *node) []T {
	var texts []T
	seen := map[string]bool{}
	for _, member := range n.members() {
		if !seen[member.text] {
			seen[member.text] = true
			texts = append(texts, T(member.text))
		}
	}
	return texts
}

func (n *node) contains(text string) bool {
	return slices.ContainsFunc(n.members(), func(member *node) bool { return member.text == text })
}

// key is the dotted key that leads to n in its file.
func (n *node) key() string {
	if n.parent == nil {
		return ""
	}
	above, name := n.parent.key(), n.name
	if n.parent.kind == listKind {
		return above + "[" + name + "]"
	}
	if !consistsOf(name, "_-") {
		name = strconv.Quote(name)
	}
	if above == "" {
		return name
	}
	return above + "." + name
}

// value returns n as JSON. Each {home} in a string becomes a placeholder, which a switch replaces with the user's home.
func (n *node) value() value.JSON { return n.appendJSON(nil) }

func (n *node) appendJSON(out []byte) []byte {
	brackets := "[]"
	switch n.kind {
	case stringKind, timeKind:
		return appendString(out, n.text)
	case boolKind, numberKind:
		return append(out, n.text...)
	case tableKind:
		brackets = "{}"
	}
	out = append(out, brackets[0])
	for i, child := range n.children {
		if i > 0 {
			out = append(out, ',')
		}
		if n.kind == tableKind {
			out = append(appendString(out, child.name), ':')
		}
		out = child.appendJSON(out)
	}
	return append(out, brackets[1])
}

func appendString(out []byte, text string) []byte {
	out, _ = jsontext.AppendQuote(out, withHome(text)) // it fails only for invalid UTF-8, which the parser refuses
	return out
}
