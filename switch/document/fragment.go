package document

import "strings"

// fragment is the original text of a value, with its comments, taken from Edit.Fragment. The text has been checked:
// it parses to Edit.Value, and is valid at the edit's path.
type fragment struct {
	text string
	form form // literal for one value, dotted for lines such as a.b = 1, or headed for tables with [headers]
}

// attachFragment sets v.fragment, if edit.Fragment has the value v and is valid at the edit's path. holder is the
// deepest existing node that will contain v, and missing counts the steps of the path below holder.
func (b *batch) attachFragment(v *newValue, edit Edit, holder *node, missing int) {
	if edit.Fragment == "" {
		return
	}
	text := b.withLineEnds(edit.Fragment)
	parsed, shape := b.asLiteral(text, v), literal
	if holder.form == repeated {
		parsed = nil
	}
	if parsed == nil && b.isTOML() && holder.form != literal && !holder.inline {
		parsed, shape = b.asStatements(text, v, edit, holder, missing)
	}
	if parsed == nil {
		return
	}
	v.fragment = &fragment{text, shape}
	for _, c := range parsed.comments {
		b.restored[string(parsed.text[c.start:c.end])]++
	}
}

// asLiteral parses text as one value, such as 1, [...] or {...}. It returns nil unless that value equals v.
func (d *Doc) asLiteral(text string, v *newValue) *Doc {
	before, after := `{"v":`, "}"
	if d.isTOML() {
		before, after = "v=", "\n"
	}
	parsed, err := Parse(d.rules, []byte(before+text+after))
	if err != nil {
		return nil
	}
	n := parsed.children(parsed.root)[0]
	if n.span != (span{len(before), len(before) + len(text)}) || !parsed.hasValue(n, v) {
		return nil
	}
	return parsed
}

// asStatements parses text. It returns nil unless text is TOML statements that define v at the edit's path,
// and nothing else.
func (d *Doc) asStatements(text string, v *newValue, edit Edit, holder *node, missing int) (*Doc, form) {
	parsed, err := Parse(d.rules, []byte(text))
	if err != nil || len(parsed.statements) == 0 || !strings.HasSuffix(text, "\n") || parsed.bom {
		return nil, literal
	}
	keys, shape := edit.Path.keys(), headed
	isElement := edit.Op == Append || holder.form == repeated
	if !parsed.isHeader(0) {
		hasHeaders := parsed.statements[len(parsed.statements)-1].Header >= 0
		if hasHeaders || isElement || missing != 1 {
			return nil, literal
		}
		keys, shape = keys[len(keys)-1-holder.dots:], dotted
	}
	n := parsed.root
	for _, key := range keys {
		if len(parsed.children(n)) != 1 || n.children[0].name != key ||
			n != parsed.root && n.form != implicit && n.form != dotted {
			return nil, literal
		}
		n = n.children[0]
	}
	if isElement {
		if n.form != repeated || len(parsed.children(n)) != 1 {
			return nil, literal
		}
		n = n.children[0]
	}
	if n.form == literal || !parsed.hasValue(n, v) {
		return nil, literal
	}
	return parsed, shape
}

// hasFragment reports whether v has a fragment of this form.
func (v *newValue) hasFragment(as form) bool { return v.fragment != nil && v.fragment.form == as }
