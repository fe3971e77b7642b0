package document

import (
	"errors"
	"fmt"
	"slices"

	"cinch/internal/value"
)

// Op is what an Edit does.
type Op int

const (
	// Set replaces a value or adds it, with any missing parents. A new key goes last.
	Set Op = iota
	// Delete removes a key or an element, if it is there. An emptied parent stays, unless it has no text of its own,
	// like the table a in TOML's a.b = 1. Deleting the root leaves only the comments.
	Delete
	// Append adds an element to an array, which it creates if need be.
	Append
)

// Edit is one change to a document.
type Edit struct {
	Op    Op
	Path  Path
	Value value.JSON
	// Fragment, a result of Doc.Fragment, is written instead of Value if it has the same value and is valid
	// at Path.
	Fragment string
}

// Apply returns the document with all edits made, and leaves d as it is.
//
// Paths refer to the document before any of the edits, and no path may equal or be a prefix of another. There are two
// exceptions: a Delete and then a Set of the same key moves the key to the end of its object, and an Append to an array
// may be combined with edits of its elements. The comments in whatever is removed stay in the file.
func (d *Doc) Apply(edits []Edit) ([]byte, error) {
	result, err := d.Edited(edits)
	if err != nil {
		return nil, err
	}
	return result.Bytes(), nil
}

// Edited is like Apply, but returns the result as a Doc.
func (d *Doc) Edited(edits []Edit) (result *Doc, err error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	b := newBatch(d)
	for _, edit := range edits {
		if err := b.add(edit); err != nil {
			return nil, err
		}
	}
	var splices []splice
	if d.isTOML() {
		splices = editTOML(b)
	} else if splices, err = editJSON(b); err != nil {
		return nil, err
	}
	if result, err = d.withSplices(splices); err == nil && !b.tookEffect(d.root, result, result.root) {
		return nil, errWrongResult
	}
	return result, err
}

// withSplices applies the splices to d's text, and parses the result. The new Doc keeps d's line ends and TOML style.
func (d *Doc) withSplices(splices []splice) (*Doc, error) {
	text := d.spliced(splices)
	if d.addedLineEnd {
		text = text[:(&source{text: text}).beforeLineEnd(len(text))]
	}
	result, err := parse(d.rules, text, d.newline())
	if err == nil {
		result.style = d.style
	}
	return result, unreadableResult(err)
}

// unreadableResult turns an error from parsing an edited text into a plain error, and returns nil for nil. It does not
// wrap err, because callers would take a SyntaxError's line number for a line of the user's file.
func unreadableResult(err error) error {
	if err == nil {
		return nil
	}
	return errors.New("the edited document would be unreadable: " + err.Error())
}

// change is what a batch does to one node. Every ancestor of a changed node
// has a change too, if only an empty one.
type change struct {
	remove bool
	with   *newValue // the value that replaces the node, or nil
	added  newValue  // added.children are the members or elements to append to the node
}

// memberKey names a member that a batch creates.
type memberKey struct {
	parent *newValue
	name   string
}

// batch is a list of edits, grouped by the nodes that they change.
type batch struct {
	*Doc
	changes  map[*node]*change
	created  map[memberKey]*newValue
	restored map[string]int // by a comment's text, how many times the edits' fragments contain the comment
}

func newBatch(d *Doc) *batch {
	return &batch{Doc: d, changes: map[*node]*change{}, created: map[memberKey]*newValue{}, restored: map[string]int{}}
}

var (
	errWrongResult = errors.New("the edited document would not mean what was intended")
	errOverlap     = errors.New("two edits overlap")
	errNoElement   = errors.New("an edit names an array element that does not exist")
	errNull        = errors.New("TOML has no null")
)

func (b *batch) change(n *node) *change {
	c := b.changes[n]
	if c == nil {
		c = &change{added: newValue{kind: n.kind}}
		b.changes[n] = c
	}
	return c
}

func (b *batch) removes(n *node) bool { return b.changes[n] != nil && b.changes[n].remove }

func (b *batch) add(edit Edit) error {
	v, err := b.valueOf(edit)
	if err != nil {
		return err
	}
	if target, err := b.find(edit.Path); err != nil || edit.Op == Delete && (target == nil || b.removes(target)) {
		return err
	}
	var parent *node
	n := b.root
	for i, step := range edit.Path {
		c := b.change(n)
		if c.remove || c.with != nil {
			return errOverlap
		}
		child, _ := b.step(n, step) // find has checked this path already
		moved := edit.Op == Set && i == len(edit.Path)-1 && !step.IsIndex && b.removes(child)
		if child == nil || moved {
			b.attachFragment(v, edit, n, len(edit.Path)-i)
			return b.create(&c.added, edit.Path[i:], edit.Op, v)
		}
		parent, n = n, child
	}
	if edit.Op == Append {
		return b.appendTo(n, v, edit)
	}
	if b.changes[n] != nil {
		return errOverlap
	}
	if edit.Op == Delete {
		b.change(n).remove = true
		return nil
	}
	return b.replace(parent, n, v, edit)
}

func (b *batch) valueOf(edit Edit) (*newValue, error) {
	switch {
	case edit.Op == Delete:
		return nil, nil
	case edit.Op != Set && edit.Op != Append:
		return nil, fmt.Errorf("unknown operation %d", edit.Op)
	case len(edit.Path) > MaxDepth+1:
		return nil, b.tooDeep(0)
	}
	v, err := parseValue(edit.Value)
	if err == nil && b.isTOML() && v.hasNull() {
		return nil, errNull
	}
	return v, err
}

// create adds v to parent at path, which does not exist in the document, and creates the objects on the way. With the
// op Append, path names a new array, and v becomes an element of that array.
func (b *batch) create(parent *newValue, path Path, op Op, v *newValue) error {
	for i, step := range path {
		if step.IsIndex {
			return errNoElement
		}
		next := &newValue{kind: object}
		if isLast := i == len(path)-1; isLast && op == Set {
			next = v
		} else if isLast {
			next.kind = array
		}
		at := memberKey{parent, step.Key}
		if made := b.created[at]; made == nil {
			next.name, b.created[at] = step.Key, next
			parent.children = append(parent.children, next)
		} else if made.text != nil || next.text != nil || made.kind != next.kind {
			return errOverlap
		}
		parent = b.created[at]
	}
	if op == Append {
		parent.children = append(parent.children, v)
	}
	return nil
}

func (b *batch) appendTo(n *node, v *newValue, edit Edit) error {
	if n.kind != array {
		return b.notA(array, n)
	}
	c := b.change(n)
	if c.remove || c.with != nil {
		return errOverlap
	}
	b.attachFragment(v, edit, n, 0)
	c.added.children = append(c.added.children, v)
	return b.checkChild(n, v)
}

// checkChild fails if v cannot be written as a child of parent.
func (b *batch) checkChild(parent *node, v *newValue) error {
	if parent.form == repeated && v.kind != object {
		return b.errorAt(parent.from, "an array of [[tables]] can hold only tables")
	}
	return nil
}

func (b *batch) replace(parent, n *node, v *newValue, edit Edit) error {
	if parent == nil {
		if v.kind != object {
			return errors.New("the root of a document must be an object")
		}
		b.merge(n, v)
		return nil
	}
	b.attachFragment(v, edit, parent, 1)
	b.set(n, v)
	return b.checkChild(parent, v)
}

// set gives n the value v. It normally rewrites the whole value, so that equal values get equal text whatever was there
// before. If a rewrite would lose comments or other hand-written syntax, set edits only the parts that differ.
func (b *batch) set(n *node, v *newValue) {
	v.name = n.name
	c := b.change(n)
	switch {
	case v.fragment != nil:
		c.with = v
	case b.equalsInOrder(n, v):
	case n.kind == v.kind && len(v.children) > 0 && (n.form != repeated || v.allObjects()) && b.hasHandWrittenSyntax(n):
		b.merge(n, v)
	default:
		c.with = v
	}
}

// equalsInOrder reports whether n already has the value v, with its keys in v's order.
func (b *batch) equalsInOrder(n *node, v *newValue) bool {
	if n.kind != v.kind {
		return false
	}
	if n.kind == scalar {
		return b.hasValue(n, v)
	}
	return slices.EqualFunc(b.children(n), v.children, func(child *node, w *newValue) bool {
		return child.name == w.name && b.equalsInOrder(child, w)
	})
}

// hasHandWrittenSyntax reports whether n's text has syntax that JSON cannot express: comments, dotted keys or dates.
func (b *batch) hasHandWrittenSyntax(n *node) bool {
	commented := slices.ContainsFunc(b.extent(n), func(s span) bool { return len(b.commentsIn(s)) > 0 })
	return commented || n.form == dotted || b.isTOML() && b.hasNonJSONScalar(n.id)
}

// merge turns n into v by editing its children, so that the unchanged ones stay in place.
func (b *batch) merge(n *node, v *newValue) {
	c, rest := b.change(n), v.children
	if n.kind == object && b.isTOML() { // the order of keys does not matter in TOML
		members := map[string]*newValue{}
		for _, member := range v.children {
			members[member.name] = member
		}
		for _, child := range b.children(n) {
			if w := members[child.name]; w != nil {
				b.set(child, w)
			} else {
				b.change(child).remove = true
			}
		}
		exists := func(w *newValue) bool { return b.member(n, w.name) != nil }
		c.added.children = slices.DeleteFunc(slices.Clone(rest), exists)
		return
	}
	children := b.children(n)
	for i, child := range children {
		// While the array is longer than v, an element that differs is removed instead of rewritten.
		if len(rest) > 0 && child.name == rest[0].name &&
			(n.kind == object || len(children)-i <= len(rest) || b.equalsInOrder(child, rest[0])) {
			b.set(child, rest[0])
			rest = rest[1:]
		} else {
			b.change(child).remove = true
		}
	}
	c.added.children = rest
}
