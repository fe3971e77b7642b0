// Package toml reads TOML text into a tree that knows the position of each value, and writes keys and values. It uses
// only the parser of the go-toml library, because that library's decoder loses the order and the positions of keys, and
// takes time that is quadratic in the number of tables.
package toml

import (
	"bytes"
	"hash/maphash"
	"iter"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/pelletier/go-toml/v2/unstable"
)

// Kind is the type of a value.
type Kind uint8

// The kinds of values. Time is any date, time of day, or both.
const (
	Table Kind = iota
	Array
	String
	Bool
	Integer
	Float
	Time
)

// Form is the syntax in which a value is written.
type Form uint8

// The forms of values.
const (
	Literal  Form = iota // one stretch of text: a scalar, {...} or [...]
	Headed               // the root, or a table under its own [header] or [[header]]
	Implicit             // a table without a header of its own, such as a in a file with only [a.b]
	Dotted               // a table made by dotted keys, such as a in a.b = 1
	Repeated             // an array of [[tables]]
)

// Span is the bytes from Start up to End.
type Span struct{ Start, End uint32 }

// Statement is a header, or a key with its value, without indentation and comment.
type Statement struct {
	Span
	// Header is the index in Tree.Statements of the nearest header at or above this statement, or
	// -1 if there is none.
	Header int32
}

// ID is the index of a node in Tree.Nodes. A node comes after its parent.
type ID uint32

// Root is the top-level table. It is never a member of another node, so a function that looks for a
// member returns Root for "not found".
const Root ID = 0

// Node is one value. It holds no pointer, so that a tree of millions is small
// and costs the garbage collector nothing.
type Node struct {
	Span          // the value's text; set only if Form is Literal
	From   uint32 // where its header or key starts, or the value if it has neither
	Parent ID
	Kind   Kind
	Form   Form
	Inline bool // the value is inside a Literal

	size uint8 // the number of its members, counted only until it passes fewMembers
	next ID    // the parent's next member
	name Span
	// content is the span of a scalar's text, or of the key lines of a table that IsUnread. For any other table or
	// array it is not a span: Start and End are the IDs of the first and last member.
	content Span
}

// Tree is a parsed TOML text. It points into the text, which must not change while the Tree is in use.
type Tree struct {
	Nodes      []Node
	Statements []Statement
	Comments   []Span // in order, without line ends

	text []byte
	// unescaped holds the text of the keys and strings that have escapes. A Span that starts at
	// len(text) or later points into unescaped.
	unescaped []byte
	// index finds a member by its table and name, for all but the first fewMembers members of each table. It is a hash
	// table with linear probing, and its length is a power of two. It takes a fifth of the memory of a Go map.
	index    []ID
	indexed  int
	seed     maphash.Seed
	lineEnds []uint32
	// keyReader is the parser that readKeys uses. It is kept here so that each call reuses its memory.
	keyReader unstable.Parser
}

// fewMembers is the number of members up to which a linear search is faster than the index.
const fewMembers = 8

func (t *Tree) bytes(s Span) []byte {
	if size := uint32(len(t.text)); s.End > size {
		return t.unescaped[s.Start-size : s.End-size]
	}
	return t.text[s.Start:s.End]
}

// Name returns the key of a table's member.
func (t *Tree) Name(id ID) []byte { return t.bytes(t.Nodes[id].name) }

// Text returns a string's text, and any other scalar as it is spelled.
func (t *Tree) Text(id ID) []byte { return t.bytes(t.Nodes[id].content) }

// Members yields the members of a table or the elements of an array, in order.
func (t *Tree) Members(id ID) iter.Seq[ID] {
	return func(yield func(ID) bool) {
		member := t.first(id)
		for member != Root && yield(member) {
			member = t.Nodes[member].next
		}
	}
}

// IsUnread reports whether id is a table whose keys ParseLazily has checked, but has not made nodes for yet. Such a
// table has no sub-table with a header.
func (t *Tree) IsUnread(id ID) bool {
	n := &t.Nodes[id]
	return n.Kind == Table && n.size == 0 && n.content.End > 0
}

func (t *Tree) first(id ID) ID {
	if t.IsUnread(id) {
		t.readKeys(id)
	}
	if t.Nodes[id].size == 0 {
		return Root
	}
	return ID(t.Nodes[id].content.Start)
}

func (t *Tree) last(id ID) ID { return ID(t.Nodes[id].content.End) }

// Member returns the member of a table that has this name, or Root.
func (t *Tree) Member(table ID, name []byte) ID {
	id := t.first(table)
	for range fewMembers {
		if id == Root || bytes.Equal(t.Name(id), name) {
			return id
		}
		id = t.Nodes[id].next
	}
	return *t.slot(table, name)
}

// slot returns the element of t.index that holds the table's member with this name or, if there is none, the free
// element where that member would go.
func (t *Tree) slot(table ID, name []byte) *ID {
	const spread = 0x9e3779b1
	for key := uint32(maphash.Bytes(t.seed, name)) + uint32(table)*spread; ; key++ {
		slot := &t.index[key&uint32(len(t.index)-1)]
		if id := *slot; id == Root || t.Nodes[id].Parent == table && bytes.Equal(t.Name(id), name) {
			return slot
		}
	}
}

func (t *Tree) addToIndex(id ID) {
	members := []ID{id}
	if t.indexed++; 3*t.indexed > 2*len(t.index) {
		members, t.index = t.index, make([]ID, 2*len(t.index))
		*t.slot(t.Nodes[id].Parent, t.Name(id)) = id
	}
	for _, member := range members {
		if member != Root {
			*t.slot(t.Nodes[member].Parent, t.Name(member)) = member
		}
	}
}

// add makes n the last member of its parent.
func (t *Tree) add(n Node) ID {
	id := ID(len(t.Nodes))
	t.Nodes = append(t.Nodes, n)
	parent := &t.Nodes[n.Parent]
	if parent.size == 0 {
		parent.content.Start = uint32(id)
	} else {
		t.Nodes[parent.content.End].next = id
	}
	parent.content.End, parent.size = uint32(id), min(parent.size, fewMembers)+1
	if parent.size > fewMembers && parent.Kind == Table {
		t.addToIndex(id)
	}
	return id
}

// Line returns the number of the line that contains an offset.
func (t *Tree) Line(offset uint32) int {
	if t.lineEnds == nil {
		t.lineEnds = []uint32{}
		for i, c := range t.text {
			if c == '\n' {
				t.lineEnds = append(t.lineEnds, uint32(i))
			}
		}
	}
	before, _ := slices.BinarySearch(t.lineEnds, offset)
	return before + 1
}

// AppendJSON appends a value as compact JSON. A date, a time, inf and nan become strings, and bytes that are not
// UTF-8 become U+FFFD.
func (t *Tree) AppendJSON(out []byte, id ID) []byte {
	brackets := "[]"
	switch t.Nodes[id].Kind {
	case Bool:
		return append(out, t.Text(id)...)
	case Integer:
		number, _ := t.Integer(id) // Parse has checked it
		return strconv.AppendInt(out, number, 10)
	case Float:
		if digits, finite := t.Float(id); finite {
			return append(out, digits...)
		}
		fallthrough
	case String, Time:
		out, _ = jsontext.AppendQuote(out, t.Text(id))
		return out
	case Table:
		brackets = "{}"
	}
	out = append(out, brackets[0])
	empty := len(out)
	for member := range t.Members(id) {
		if len(out) > empty {
			out = append(out, ',')
		}
		if brackets == "{}" {
			out, _ = jsontext.AppendQuote(out, t.Name(member))
			out = append(out, ':')
		}
		out = t.AppendJSON(out, member)
	}
	return append(out, brackets[1])
}
