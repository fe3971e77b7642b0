package document

import (
	"bytes"
	"slices"
	"sort"
	"strings"

	"cinch/internal/toml"
)

func (d *Doc) parseTOML() error {
	if bytes.HasSuffix(d.text, []byte("\r")) {
		return d.errorAt(len(d.text), loneCR)
	}
	if len(d.text) > 0 && d.text[len(d.text)-1] != '\n' {
		d.text, d.addedLineEnd = slices.Concat(d.text, []byte(d.newline())), true
	}
	tree, faults := toml.ParseLazily(d.text, MaxDepth)
	if len(faults) > 0 {
		return d.tomlError(faults[0])
	}
	d.tree, d.statements, d.nodes = tree, tree.Statements, map[toml.ID]*node{}
	d.comments = make([]span, len(tree.Comments))
	for i, comment := range tree.Comments {
		d.comments[i] = spanOf(comment)
	}
	tree.Comments = nil // free the memory, since a file may have millions of comments
	d.root = &node{kind: object, form: headed}
	return nil
}

func (d *Doc) tomlError(fault toml.Fault) error {
	pos := int(fault.Offset)
	switch fault.Problem {
	case toml.Duplicate:
		return d.errorAt(pos, duplicateKey)
	case toml.TooDeep:
		return d.tooDeep(pos)
	case toml.TooLarge, toml.BadValue:
		return d.errorAt(pos, fault.Message)
	}
	// Cut the library's message before it quotes a character of the document, which may be part of a secret.
	message, _, _ := strings.Cut(fault.Message, " U+")
	return d.errorAt(pos, "not valid TOML: "+strings.TrimSuffix(strings.TrimSuffix(message, " but got"), ":"))
}

func spanOf(s toml.Span) span { return span{int(s.Start), int(s.End)} }

// tomlNode returns the node for a member of parent, and makes it on first use.
func (d *Doc) tomlNode(parent *node, id toml.ID) *node {
	if n := d.nodes[id]; n != nil || id == toml.Root {
		return n
	}
	member := &d.tree.Nodes[id]
	n := &node{
		id: id, span: spanOf(member.Span), from: int(member.From), name: string(d.tree.Name(id)),
		form: member.Form, inline: member.Inline,
	}
	switch member.Kind {
	case toml.Table:
		n.kind = object
	case toml.Array:
		n.kind = array
	}
	if n.form == dotted {
		n.dots = parent.dots + 1
	}
	d.nodes[id] = n
	return n
}

// statement is a header or a key with its value.
type statement struct {
	span        // its whole lines, with the last line end
	code   span // without indentation and the comment beside it
	header int  // the index of its section's header; -1 above the first header
}

func (d *Doc) statement(i int) statement {
	code := spanOf(d.statements[i].Span)
	return statement{span{d.back(code.start, isBlank), d.nextLine(code.end)}, code, int(d.statements[i].Header)}
}

func (d *Doc) isHeader(i int) bool { return int(d.statements[i].Header) == i }

// gapBefore returns the white space and comments before statement i, or after the last statement if there is no
// statement i.
func (d *Doc) gapBefore(i int) span {
	gap := span{0, len(d.text)}
	if i > 0 {
		gap.start = int(d.statements[i-1].End)
	}
	if i < len(d.statements) {
		gap.end = int(d.statements[i].Start)
	}
	return gap
}

// statementAt returns the index of the statement that starts at an offset.
func (d *Doc) statementAt(offset uint32) int {
	return sort.Search(len(d.statements), func(i int) bool { return d.statements[i].Start >= offset })
}

// statementsOf lists the statements that define n or something in it, in order.
func (d *Doc) statementsOf(n *node) (indexes []int) {
	var visit func(id toml.ID)
	visit = func(id toml.ID) {
		at := &d.tree.Nodes[id]
		if at.Form == literal || at.Form == headed && id != toml.Root {
			indexes = append(indexes, d.statementAt(at.From))
		}
		if at.Form != literal {
			for member := range d.tree.Members(id) {
				visit(member)
			}
		}
	}
	if !n.inline {
		visit(n.id)
	}
	slices.Sort(indexes)
	return indexes
}

// keyAnchor returns the statement after which a table's new keys may go: a headed
// table's header (-1 for the root), or a dotted table's last key.
func (d *Doc) keyAnchor(n *node) int {
	switch {
	case n == d.root:
		return -1
	case n.form != dotted:
		return d.statementAt(uint32(n.from))
	}
	last := -1
	for _, child := range d.children(n) {
		if child.form == literal || child.form == dotted {
			last = max(last, d.keyAnchor(child))
		}
	}
	return last
}

// inlineItems returns the values of an inline table in the order of the text, one for each key = value. For { a.b = 1,
// c = 2 } these are the nodes b and c.
func (d *Doc) inlineItems(n *node) (items []*node) {
	for _, child := range d.children(n) {
		if child.form == dotted {
			items = append(items, d.inlineItems(child)...)
		} else {
			items = append(items, child)
		}
	}
	slices.SortFunc(items, func(a, b *node) int { return a.from - b.from })
	return items
}

// hasNonJSONScalar reports whether a value is or contains a scalar that JSON has only
// as a string: a date, inf or nan.
func (d *Doc) hasNonJSONScalar(id toml.ID) bool {
	switch d.tree.Nodes[id].Kind {
	case toml.Time:
		return true
	case toml.Float:
		_, finite := d.tree.Float(id)
		return !finite
	}
	for member := range d.tree.Members(id) {
		if d.hasNonJSONScalar(member) {
			return true
		}
	}
	return false
}

// extent returns the spans of text that define n. If n is not a literal, each span is a run of statements
// with their comments.
func (d *Doc) extent(n *node) []span {
	if n.form == literal {
		return []span{n.span}
	}
	var spans []span
	indexes := d.statementsOf(n)
	for i, index := range indexes {
		if s := d.statement(index); i > 0 && indexes[i-1] == index-1 {
			spans[len(spans)-1].end = s.end
		} else {
			spans = append(spans, s.span)
		}
	}
	return spans
}
