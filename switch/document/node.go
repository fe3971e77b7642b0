package document

import "cinch/internal/toml"

// kind is the type of a value. Edits treat all scalars alike.
type kind uint8

const (
	scalar kind = iota
	object
	array
)

// form is the syntax in which a value is written; see toml.Form. Every JSON value has the form literal.
type form = toml.Form

const (
	literal  = toml.Literal
	headed   = toml.Headed
	implicit = toml.Implicit
	dotted   = toml.Dotted
	repeated = toml.Repeated
)

// node is a value in a document. A value gets its node only when it is first looked up, which saves memory.
type node struct {
	span     // the value's text; set only if form is literal
	from int // where its key starts, or the value if it has none
	name string
	kind kind
	form form

	children []*node // nil until Doc.children is called

	// Only a node of a JSON file uses these fields.
	index     *jsonIndex
	duplicate *node // a later member of the same name

	// Only a node of a TOML file uses the remaining fields.
	id     toml.ID
	inline bool // the value is inside an inline table or array
	dots   int  // for a dotted table, its depth in the key: 2 for b in a.b.c = 1
}

// needsChildren reports whether n has no text of its own, and so vanishes with its last member or element. An example
// is the table a in TOML's a.b = 1.
func (n *node) needsChildren() bool { return n.form != literal && n.form != headed }

// children returns n's members or elements, which it finds on first use.
func (d *Doc) children(n *node) []*node {
	switch {
	case n.children != nil || n.kind == scalar:
	case d.isTOML():
		for id := range d.tree.Members(n.id) {
			n.children = append(n.children, d.tomlNode(n, id))
		}
	default:
		for position := range d.indexOf(n).items {
			n.children = append(n.children, d.jsonNode(n, position))
		}
	}
	return n.children
}

// size counts n's members or elements, and makes no node for them.
func (d *Doc) size(n *node) (count int) {
	if !d.isTOML() {
		return len(d.indexOf(n).items)
	}
	for range d.tree.Members(n.id) {
		count++
	}
	return count
}

// member returns the first member of an object that has this name, or nil.
func (d *Doc) member(n *node, name string) *node {
	if d.isTOML() {
		return d.tomlNode(n, d.tree.Member(n.id, []byte(name)))
	}
	return d.jsonMember(n, name)
}

// step returns the member or element of n that s names, or nil.
func (d *Doc) step(n *node, s Step) (*node, error) {
	if s.IsIndex {
		if n.kind != array {
			return nil, d.notA(array, n)
		}
		if children := d.children(n); s.Index >= 0 && s.Index < len(children) {
			return children[s.Index], nil
		}
		return nil, nil
	}
	if n.kind != object {
		return nil, d.notA(object, n)
	}
	child := d.member(n, s.Key)
	if child != nil && child.duplicate != nil {
		return nil, d.errorAt(child.duplicate.from, duplicateKey)
	}
	return child, nil
}

const duplicateKey = "a duplicate key: it is given twice, so it is unclear which value counts"

func (d *Doc) notA(want kind, n *node) error {
	switch {
	case want == array:
		return d.errorAt(n.from, "the value here is not an array")
	case d.isTOML():
		return d.errorAt(n.from, "the value here is not a table")
	}
	return d.errorAt(n.from, "the value here is not an object")
}

// find returns the node at p, or nil.
func (d *Doc) find(p Path) (*node, error) {
	n := d.root
	for _, s := range p {
		var err error
		if n, err = d.step(n, s); n == nil {
			return nil, err
		}
	}
	return n, nil
}

func (k kind) brackets() string {
	if k == object {
		return "{}"
	}
	return "[]"
}
