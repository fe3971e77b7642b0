package document

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

// tomlEditor turns a batch into splices of a TOML text. It works on statements: headers, and keys with their values.
type tomlEditor struct {
	editor
	gone      []bool         // by statement
	instead   map[int]string // text that replaces a run of removed statements, by the index of the first
	newKeys   map[int]bool   // the positions where keys are inserted
	newTable  map[int]bool   // the positions where tables are inserted
	lists     []*list        // the inline tables and arrays that are edited
	firstKeys string         // new top-level key lines, if the file starts with a header
}

func editTOML(b *batch) []splice {
	b.learnStyle()
	e := &tomlEditor{
		editor: editor{batch: b, unit: b.style.elementIndent, space: " "}, gone: make([]bool, len(b.statements)),
		instead: map[int]string{}, newKeys: map[int]bool{}, newTable: map[int]bool{},
	}
	if b.removes(b.root) {
		e.drop(b.root)
	} else if b.changes[b.root] != nil {
		e.editTable(b.root, nil)
	}
	e.removeStatements()
	return e.splices
}

// tomlStyle is the white space that new TOML text copies from the existing file.
type tomlStyle struct {
	equals        string // " = " or "=", as after the file's first key
	keyIndent     string // the indentation of the first key under a header
	elementIndent string // the indentation of elements in the first array that has several lines
}

// learnStyle sets d.style from the text, unless it is set already.
func (d *Doc) learnStyle() {
	if d.style.equals != "" {
		return
	}
	d.style = tomlStyle{equals: " = ", elementIndent: "  "}
	for i := range slices.Backward(d.statements) {
		if d.isHeader(i) {
			continue
		}
		s := d.statement(i)
		code := d.text[s.code.start:s.code.end]
		d.style.equals = " = "
		if key, _, _ := bytes.Cut(code, []byte("=")); !isBlank(key[len(key)-1]) {
			d.style.equals = "="
		}
		if s.header >= 0 {
			d.style.keyIndent = d.deeper(s.code.start, int(d.statements[s.header].Start))
		}
		first, _, multiline := bytes.Cut(code, []byte("\n"))
		if multiline && bytes.HasSuffix(bytes.TrimSpace(first), []byte("[")) {
			indent := d.deeper(d.forward(d.nextLine(s.start), isBlank), s.code.start)
			d.style.elementIndent = cmp.Or(indent, d.style.elementIndent)
		}
	}
}

func (e *tomlEditor) drop(n *node) {
	for _, index := range e.statementsOf(n) {
		e.gone[index] = true
	}
}

// editTable makes the changes inside n, a table or an array of tables that is not inline. keys is n's path.
func (e *tomlEditor) editTable(n *node, keys []string) {
	var added []*newValue
	for _, child := range e.children(n) {
		c := e.changes[child]
		if c == nil {
			continue
		}
		below := keys
		if n.kind == object {
			below = append(slices.Clip(keys), child.name)
		}
		switch {
		case c.remove:
			e.drop(child)
		case c.with != nil:
			if !e.replaceInPlace(n, child, c.with, below) {
				e.drop(child)
				added = append(added, c.with)
			}
		case child.form != literal:
			e.editTable(child, below)
		case child.kind != scalar:
			e.editLiteral(child, child.from)
		}
	}
	added = append(added, e.changes[n].added.children...)
	if len(added) > 0 {
		e.addTo(n, keys, added)
	}
	if e.headerIsUnneeded(n, added) {
		e.gone[e.keyAnchor(n)] = true
	}
}

// replaceInPlace writes v where child now stands, and reports true. It reports false if v needs another place, as when
// v is written as key = value but child is a table with a [header].
func (e *tomlEditor) replaceInPlace(parent, child *node, v *newValue, keys []string) bool {
	first := e.statementsOf(child)[0]
	var text string
	switch {
	case child.form == literal && (v.fragment == nil || v.hasFragment(literal)):
		e.overwrite(child, child.from, e.renderOver(child, v))
		return true
	case parent.form == repeated:
		text = e.renderElement(keys, v)
	case e.isHeader(first) && v.usesHeaders():
		text = e.renderTables(keys, v)
	case !e.isHeader(first) && v.hasFragment(dotted):
		text = v.fragment.text
	default:
		return false
	}
	e.drop(child)
	e.instead[first] = text
	return true
}

// headerIsUnneeded reports whether n's header should be removed along with the last key under it. Adding a key to the
// table a, in a file that has only [a.b], makes addTo write [a] below [a.b]. So a header that follows one of its own
// sub-tables is removed again once it has no keys.
func (e *tomlEditor) headerIsUnneeded(n *node, added []*newValue) bool {
	if n.form != headed || n == e.root || e.statementsOf(n)[0] == e.keyAnchor(n) {
		return false
	}
	header := e.keyAnchor(n)
	last := e.lastUnder(header)
	_, replaced := e.instead[header+1]
	isKeptDottedTable := func(child *node) bool { return child.form == dotted && !e.disappears(child) }
	return last > header && !slices.Contains(e.gone[header+1:last+1], false) && !replaced &&
		!slices.ContainsFunc(added, func(v *newValue) bool { return !v.usesHeaders() }) && e.keepsChildren(n) &&
		!slices.ContainsFunc(e.children(n), isKeptDottedTable)
}

// addTo writes new members or elements of n.
func (e *tomlEditor) addTo(n *node, keys []string, added []*newValue) {
	var lines string
	var tables []string
	switch n.form {
	case repeated:
		for _, v := range added {
			tables = append(tables, e.renderElement(keys, v))
		}
	case implicit:
		tables = []string{e.renderTables(keys, &newValue{kind: object, children: added})}
	default:
		last := e.keyAnchor(n)
		if n.form == headed {
			last = e.lastUnder(last)
		}
		indent := ""
		if last >= 0 {
			indent = e.indent(e.statement(last).code.start)
			if e.isHeader(last) {
				indent += e.style.keyIndent
			}
		}
		lines, tables = e.renderMembers(keys, n.dots, indent, added)
		if lines != "" {
			e.addKeys(last, lines)
		}
	}
	if len(tables) == 0 {
		return
	}
	pos := e.endOfContent()
	if n != e.root {
		pos = e.endOfSection(slices.Max(e.statementsOf(n)))
	}
	e.newTable[pos] = true
	e.splices = append(e.splices, splice{span{pos, pos}, strings.Join(tables, e.newline()), true})
}

// addKeys inserts lines of keys after the statement with the index after. If after is -1, the lines become the file's
// first top-level keys.
func (e *tomlEditor) addKeys(after int, lines string) {
	switch {
	case after >= 0:
		pos := e.statement(after).end
		e.newKeys[pos] = true
		e.insert(pos, lines)
	case len(e.statements) == 0:
		pos := e.endOfContent()
		e.splices = append(e.splices, splice{span{pos, pos}, lines, true})
	default:
		e.firstKeys = lines
	}
}

// editLiteral makes the changes inside an inline table or an array. Comments of removed items that cannot stay in place
// are moved above the item that starts at the position above.
func (e *tomlEditor) editLiteral(n *node, above int) {
	gone := map[*node]bool{}
	additions := e.editItems(n, nil, above, gone)
	l := &list{editor: &e.editor, node: n, anchor: anchor{pos: above}, old: e.children(n), trailing: n.kind == array}
	if l.gone = func(item *node) bool { return gone[item] }; n.kind == object {
		l.old, l.padding = e.inlineItems(n), " "
	}
	l.loadTOML()
	l.change(len(additions), func(i int, _ string, _ bool) hujson.ObjectMember {
		return hujson.ObjectMember{Value: hujson.Value{Value: hujson.Literal(additions[i])}}
	})
	e.lists = append(e.lists, l)
}

// loadTOML fills l.items with the white space and comments around each item. It does not copy the items' own text,
// which storeTOML leaves untouched.
func (l *list) loadTOML() {
	pos := l.node.start + 1
	l.items = make([]hujson.ObjectMember, len(l.old))
	for i, item := range l.old {
		l.items[i].Name.BeforeExtra, pos = l.text[pos:item.from], item.end
		if comma := l.comma(item); comma >= 0 {
			l.items[i].Value.AfterExtra, pos = l.text[pos:comma], comma+1
		}
	}
	l.lastGap = l.text[pos : l.node.end-1]
}

// storeTOML adds the splices that write the edited list. They replace all text between the brackets, except the text of
// the items that stay.
func (l *list) storeTOML() {
	kept := slices.DeleteFunc(slices.Clone(l.old), l.gone)
	pos, text := l.node.start+1, []byte{}
	for i, item := range l.items {
		if text = append(text, item.Name.BeforeExtra...); i < len(kept) {
			l.put(span{pos, kept[i].from}, string(text))
			pos, text = kept[i].end, text[:0]
		} else {
			text = append(text, item.Value.Value.(hujson.Literal)...)
		}
		if after := item.Value.AfterExtra; after != nil || i < len(l.items)-1 {
			text = append(append(text, after...), ',')
		}
	}
	l.put(span{pos, l.node.end - 1}, string(append(text, l.lastGap...)))
}

// editItems edits the children of n, which is an inline table, an array, or a dotted table such as a in { a.b = 1 }.
// prefix is the key of such a dotted table. editItems marks the items to remove in gone, and returns the text of each
// item to add to the enclosing {...} or [...].
func (e *tomlEditor) editItems(n *node, prefix []string, anchor int, gone map[*node]bool) []string {
	var additions []string
	var added []*newValue
	for _, child := range e.children(n) {
		switch c := e.changes[child]; {
		case c == nil:
		case c.remove:
			e.markLiterals(child, gone)
		case c.with != nil && child.form == literal:
			e.overwrite(child, e.anchorOf(child, anchor), e.renderInline(c.with))
		case c.with != nil:
			e.markLiterals(child, gone)
			added = append(added, c.with)
		case child.form == dotted:
			additions = append(additions, e.editItems(child, append(slices.Clip(prefix), child.name), anchor, gone)...)
		case child.kind != scalar:
			e.editLiteral(child, e.anchorOf(child, anchor))
		}
	}
	for _, v := range append(added, e.changes[n].added.children...) {
		text := e.renderInline(v)
		if n.kind == object {
			text = spelling.Key(append(slices.Clip(prefix), v.name)...) + e.style.equals + text
		}
		additions = append(additions, text)
	}
	return additions
}

func (e *tomlEditor) markLiterals(n *node, marks map[*node]bool) {
	marks[n] = true
	if n.form == dotted {
		for _, child := range e.children(n) {
			e.markLiterals(child, marks)
		}
	}
}
