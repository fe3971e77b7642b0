package document

import (
	"slices"
	"strings"

	"cinch/internal/toml"
	"cinch/internal/value"
)

const spelling = toml.Readable

// lineWidth is the length past which an array gets a line for each element.
const lineWidth = 100

// usesHeaders reports whether v is written with [table] or [[table]] headers, and not as key = value. Inside an inline
// table or array, the caller writes v inline regardless.
func (v *newValue) usesHeaders() bool {
	if v.fragment != nil {
		return v.hasFragment(headed)
	}
	isLiteral := func(child *newValue) bool { return child.hasFragment(literal) }
	return v.kind == object || v.allObjects() && !slices.ContainsFunc(v.children, isLiteral)
}

// renderMembers renders members of the table whose path is keys. It returns the key = value lines, and the text of each
// sub-table. dots is how many of the last keys each line repeats: with keys x, a, b and dots 2, a line is a.b.name = 1.
func (e *tomlEditor) renderMembers(keys []string, dots int, indent string, members []*newValue) (string, []string) {
	var lines strings.Builder
	var tables []string
	for _, v := range members {
		below := append(slices.Clip(keys), v.name)
		switch {
		case v.usesHeaders():
			tables = append(tables, e.renderTables(below, v))
		case v.hasFragment(dotted):
			lines.WriteString(v.fragment.text)
		default:
			start := indent + spelling.Key(below[len(keys)-dots:]...) + e.style.equals
			lines.WriteString(start + e.renderAfter(len(start), indent, v) + e.newline())
		}
	}
	return lines.String(), tables
}

// renderTables writes an object or an array of objects under headers. A table
// that holds only tables needs no header.
func (e *tomlEditor) renderTables(keys []string, v *newValue) string {
	if v.fragment != nil {
		return v.fragment.text
	}
	var tables []string
	if v.kind == array {
		for _, child := range v.children {
			tables = append(tables, e.renderElement(keys, child))
		}
	} else {
		var lines string
		lines, tables = e.renderMembers(keys, 0, e.style.keyIndent, v.children)
		if lines != "" || len(tables) == 0 {
			tables = slices.Insert(tables, 0, "["+spelling.Key(keys...)+"]"+e.newline()+lines)
		}
	}
	return strings.Join(tables, e.newline())
}

func (e *tomlEditor) renderElement(keys []string, v *newValue) string {
	if v.hasFragment(headed) {
		return v.fragment.text
	}
	lines, tables := e.renderMembers(keys, 0, e.style.keyIndent, v.children)
	return strings.Join(slices.Insert(tables, 0, "[["+spelling.Key(keys...)+"]]"+e.newline()+lines), e.newline())
}

// renderOver renders v as the replacement for the value old. If old is an array with a line for each element,
// so is the result.
func (e *tomlEditor) renderOver(old *node, v *newValue) string {
	used := old.start - old.from
	if old.kind == array && len(e.children(old)) > 0 && e.startsLine(old.children[0].from) {
		used = lineWidth
	}
	return e.renderAfter(used, e.indent(old.from), v)
}

// renderAfter renders a statement's value. used is the number of columns before the value on its line.
func (e *tomlEditor) renderAfter(used int, indent string, v *newValue) string {
	text := e.renderInline(v)
	switch {
	case v.fragment != nil:
	case v.kind == array && len(v.children) > 0 && used+len(text) > lineWidth:
		var lines strings.Builder
		for _, child := range v.children {
			lines.WriteString(indent + e.unit + e.renderInline(child) + "," + e.newline())
		}
		return "[" + e.newline() + lines.String() + indent + "]"
	// A string with line breaks goes between triple quotes only in a file with LF line ends. In a CRLF file, that would
	// add carriage returns to the string.
	case v.text.Kind() == '"' && e.newline() == "\n":
		if s := value.Text(v.text); strings.Contains(s, "\n") {
			return spelling.Lines(s)
		}
	}
	return text
}

func (e *tomlEditor) renderInline(v *newValue) string {
	switch {
	case v.hasFragment(literal):
		return v.fragment.text
	case v.kind == scalar:
		return spelling.Scalar(v.text)
	}
	items := make([]string, len(v.children))
	for i, child := range v.children {
		items[i] = e.renderInline(child)
		if v.kind == object {
			items[i] = spelling.Key(child.name) + e.style.equals + items[i]
		}
	}
	if v.kind == object {
		return spelling.Table(items)
	}
	return spelling.Array(items)
}
