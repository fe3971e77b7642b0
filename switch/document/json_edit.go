package document

import (
	"bytes"
	"errors"

	"github.com/tailscale/hujson"

	"cinch/internal/value"
)

// jsonEditor makes a batch's changes in hujson's syntax tree. New values copy the indentation, spacing and trailing
// comma of the root object's members.
type jsonEditor struct {
	editor
	trailing bool                          // write a trailing comma in lists that have a line for each item
	lists    map[hujson.ValueTrimmed]*list // the objects and arrays that are edited
}

func editJSON(b *batch) ([]splice, error) {
	e := &jsonEditor{editor: editor{batch: b, unit: "  ", space: " "}, lists: map[hujson.ValueTrimmed]*list{}}
	if children := e.children(b.root); len(children) > 0 {
		if first := children[0]; b.startsLine(first.from) {
			e.unit = b.deeper(first.from, b.root.start)
		}
		if b.text[children[0].start-1] == ':' {
			e.space = ""
		}
		e.trailing = e.comma(children[len(children)-1]) >= 0
	}
	switch c := b.changes[b.root]; {
	case c == nil:
	case c.remove:
		e.removeRoot()
	case b.root.start == b.root.end:
		e.addRoot(&c.added)
	default:
		if err := e.editRoot(); err != nil {
			return nil, err
		}
	}
	return e.splices, nil
}

func (e *jsonEditor) editRoot() error {
	tree, err := e.syntaxTree()
	if err != nil {
		return err
	}
	e.edit(e.root, tree.Value, anchor{pos: e.root.start})
	drop := e.commentsToDrop()
	for v, l := range e.lists {
		l.dropComments(drop)
		l.storeJSON(v)
	}
	e.put(e.root.span, tree.String())
	return nil
}

// syntaxTree parses the root with hujson.
func (e *jsonEditor) syntaxTree() (tree hujson.Value, err error) {
	text := e.text[e.root.start:e.root.end]
	// hujson refuses comments that are not UTF-8, so give it a copy with every non-ASCII byte replaced by '~'. The tree
	// points into that copy, so overwriting the copy afterwards puts the real bytes into the tree.
	ascii := make([]byte, len(text))
	for i, c := range text {
		ascii[i] = min(c, '~')
	}
	if tree, err = hujson.Parse(ascii); err != nil {
		return tree, errors.New(notJSON) // hujson's message quotes the document, which may hold secrets
	}
	copy(ascii, text)
	return tree, nil
}

// addRoot writes the first value of a file that has none.
func (e *jsonEditor) addRoot(v *newValue) {
	text := string(e.render(nil, v, "", true))
	if end := len(e.text); end > 0 && e.text[end-1] != '\n' {
		e.insert(end, e.newline()+text)
	} else {
		e.insert(end, text+e.newline())
	}
}

// removeRoot is the inverse of addRoot.
func (e *jsonEditor) removeRoot() {
	at := e.root.span
	if at.start == at.end {
		return
	}
	comments := e.commentsToKeep(at)
	e.putAbove(at.start, comments)
	if at.end == len(e.text) && len(comments) == 0 {
		at.start = e.beforeLineEnd(at.start)
	} else if e.endsLine(at.end) {
		at.end = e.nextLine(at.end)
	}
	e.cut(at)
}

// edit makes the changes inside n, an object or an array. v is n in hujson's tree, and outer is n's anchor.
func (e *jsonEditor) edit(n *node, v hujson.ValueTrimmed, outer anchor) {
	l := &list{editor: &e.editor, node: n, anchor: outer, old: e.children(n), gone: e.removes}
	l.unfolds, l.trailing = outer.pos == n.from, e.trailing
	l.loadJSON(v)
	e.lists[v] = l
	for i, child := range e.children(n) {
		c, at := e.changes[child], outer
		if c == nil || c.remove {
			continue
		} else if e.startsLine(child.from) {
			at = anchor{child.from, l.gap(i)}
		}
		if c.with != nil {
			oneLine := e.size(child) > 0 && !bytes.Contains(e.text[child.start:child.end], []byte("\n"))
			e.putAboveAnchor(at, e.commentsToKeep(child.span))
			l.items[i].Value.Value = e.render(nil, c.with, e.indent(at.pos), at.pos == child.from && !oneLine)
		} else if child.kind != scalar {
			e.edit(child, l.items[i].Value.Value, at)
		}
	}
	added := e.changes[n].added.children
	l.change(len(added), func(i int, indent string, ownLine bool) hujson.ObjectMember {
		return hujson.ObjectMember{
			Name:  hujson.Value{Value: hujson.Literal(value.Quote(added[i].name))},
			Value: hujson.Value{BeforeExtra: []byte(e.space), Value: e.render(nil, added[i], indent, ownLine)},
		}
	})
}

func (l *list) loadJSON(v hujson.ValueTrimmed) {
	switch v := v.(type) {
	case *hujson.Object:
		l.items, l.lastGap = v.Members, v.AfterExtra
	case *hujson.Array:
		l.items, l.lastGap = make([]hujson.ObjectMember, len(v.Elements)), v.AfterExtra
		for i, element := range v.Elements {
			l.items[i].Name.BeforeExtra, element.BeforeExtra = element.BeforeExtra, nil
			l.items[i].Value = element
		}
	}
}

func (l *list) storeJSON(v hujson.ValueTrimmed) {
	switch v := v.(type) {
	case *hujson.Object:
		v.Members, v.AfterExtra = l.items, l.lastGap
	case *hujson.Array:
		v.Elements, v.AfterExtra = nil, l.lastGap
		for _, item := range l.items {
			item.Value.BeforeExtra = item.Name.BeforeExtra
			v.Elements = append(v.Elements, item.Value)
		}
	}
}

// render appends v to out: on one line or, if unfold is set, with a line for each item.
func (e *jsonEditor) render(out []byte, v *newValue, indent string, unfold bool) hujson.Literal {
	switch {
	case v.fragment != nil:
		return append(out, v.fragment.text...)
	case v.kind == scalar:
		return append(out, v.text...)
	}
	brackets, inner := v.kind.brackets(), indent+e.unit
	out = append(out, brackets[0])
	for i, child := range v.children {
		if unfold {
			out = append(append(out, e.newline()...), inner...)
		} else if i > 0 {
			out = append(out, e.space...)
		}
		if v.kind == object {
			out = append(append(append(out, value.Quote(child.name)...), ':'), e.space...)
		}
		out = e.render(out, child, inner, unfold)
		if i < len(v.children)-1 || unfold && e.trailing {
			out = append(out, ',')
		}
	}
	if unfold && len(v.children) > 0 {
		out = append(append(out, e.newline()...), indent...)
	}
	return append(out, brackets[1])
}
