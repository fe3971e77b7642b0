package source

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"cinch/generations"
	"cinch/internal/toml"
)

// parseTOML returns the root table of a file, or nil if it is not TOML.
func parseTOML(name string, data []byte, r *report) *node {
	text, err := cleanText(data)
	if err != nil {
		r.failIn(generations.Origin{File: name}, err)
		return nil
	}
	tree, faults := toml.Parse([]byte(text), maxNesting)
	nodes := make([]node, len(tree.Nodes))
	for i, parsed := range tree.Nodes {
		n, id := &nodes[i], toml.ID(i)
		n.origin = generations.Origin{File: name, Line: tree.Line(parsed.From)}
		n.kind, n.text = kindAndText(tree, id)
		if id == toml.Root {
			continue
		}
		if n.parent, n.name = &nodes[parsed.Parent], string(tree.Name(id)); n.parent.kind == listKind {
			n.name = strconv.Itoa(len(n.parent.children))
		}
		n.parent.add(n)
	}
	for _, fault := range faults {
		switch at := (generations.Origin{File: name, Line: tree.Line(fault.Offset)}); fault.Problem {
		case toml.Duplicate:
			first := &nodes[fault.Node]
			remedy := "remove one of the two"
			if first.kind == tableKind {
				remedy = "a table is written once, so move these keys into that one"
			}
			message := fmt.Sprintf("already defined on line %d; %s", first.origin.Line, remedy)
			r.errors = append(r.errors, Error{at, first.key(), message})
		case toml.TooDeep, toml.TooLarge:
			r.failIn(at, errors.New(fault.Message))
		case toml.BadValue:
			r.fail(&nodes[fault.Node], "%s", fault.Message)
		case toml.BadSyntax:
			r.failIn(at, errors.New("not valid TOML: "+explainSyntax(fault.Message, text[fault.Offset:])))
		}
	}
	if len(faults) > 0 {
		return nil
	}
	return &nodes[toml.Root]
}

// explainSyntax returns the message for a syntax error at the start of rest. It names characters that come with pasted
// text and are hard to see, such as a no-break space. The library's message would show only their first byte.
func explainSyntax(message, rest string) string {
	switch c, size := utf8.DecodeRuneInString(rest); {
	case size < 2:
		return message
	case c == '\u00a0' || c == '\u202f':
		return fmt.Sprintf("a no-break space (%U); type a plain space", c)
	case unicode.IsSpace(c):
		return fmt.Sprintf("a special space (%U); type a plain space", c)
	case unicode.Is(unicode.Quotation_Mark, c):
		return fmt.Sprintf("a typographic quote (%#U); type a straight one", c)
	case !unicode.IsGraphic(c):
		return fmt.Sprintf("an invisible character (%U); delete it", c)
	default:
		return fmt.Sprintf("unexpected character %#U", c)
	}
}

// kindAndText returns the kind of a TOML value and, for a scalar, its text. A number is written as in JSON, and a float
// keeps a point or an exponent, so 1.0 stays "1.0". The text of inf and nan is "".
func kindAndText(tree *toml.Tree, id toml.ID) (kind, string) {
	switch tree.Nodes[id].Kind {
	case toml.Table:
		return tableKind, ""
	case toml.Array:
		return listKind, ""
	case toml.String:
		return stringKind, string(tree.Text(id))
	case toml.Bool:
		return boolKind, string(tree.Text(id))
	case toml.Time:
		return timeKind, string(tree.Text(id))
	case toml.Integer:
		number, _ := tree.Integer(id) // toml.Parse has reported an integer that is out of range
		return numberKind, strconv.FormatInt(number, 10)
	}
	digits, finite := tree.Float(id)
	number, err := strconv.ParseFloat(digits, 64)
	if !finite || err != nil {
		return numberKind, ""
	}
	format := byte('f')
	if size := math.Abs(number); size != 0 && (size < 1e-6 || size >= 1e21) {
		format = 'e'
	}
	text := strconv.FormatFloat(number, format, -1, 64)
	if !strings.ContainsAny(text, ".e") {
		text += ".0"
	}
	return numberKind, text
}
