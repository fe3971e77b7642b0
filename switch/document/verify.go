package document

import (
	"bytes"
	"slices"
)

// tookEffect checks an edit. It reports whether after, a node of the edited document result, is the old node before
// with exactly the batch's changes. For speed it compares unchanged values as bytes, and decodes only new values.
func (b *batch) tookEffect(before *node, result *Doc, after *node) bool {
	c := b.changes[before]
	var added []*newValue
	switch {
	case c != nil && c.with != nil:
		return result.hasValue(after, c.with)
	case before.kind != after.kind:
		return false
	case c != nil && c.remove: // before is the root; other removed nodes are left out of kept below
		return len(result.children(after)) == 0
	case before.kind == scalar, c == nil && before.form == literal:
		return bytes.Equal(b.text[before.start:before.end], result.text[after.start:after.end])
	case c != nil:
		added = c.added.children
	}
	kept, children := slices.DeleteFunc(slices.Clone(b.children(before)), b.disappears), result.children(after)
	if len(children) != len(kept)+len(added) {
		return false
	}
	childAt := func(position int, name string) *node {
		if b.isTOML() && before.kind == object { // keys must precede tables, so the order may change
			return result.member(after, name)
		}
		return children[position]
	}
	for i, was := range kept {
		if now := childAt(i, was.name); now == nil || now.name != was.name || !b.tookEffect(was, result, now) {
			return false
		}
	}
	for i, v := range added {
		if now := childAt(len(kept)+i, v.name); now == nil || now.name != v.name || !result.hasValue(now, v) {
			return false
		}
	}
	return true
}

// disappears reports whether n will be gone after the batch: either n is removed, or n needsChildren and loses them
// all.
func (b *batch) disappears(n *node) bool {
	c := b.changes[n]
	if c == nil || c.with != nil {
		return false
	}
	return c.remove || n.needsChildren() && len(c.added.children) == 0 && !b.keepsChildren(n)
}

func (b *batch) keepsChildren(n *node) bool {
	return slices.ContainsFunc(b.children(n), func(child *node) bool { return !b.disappears(child) })
}
