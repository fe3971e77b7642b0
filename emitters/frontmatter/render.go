package frontmatter

import (
	"bytes"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"cinch/internal/value"
)

// Render writes fields as strict YAML between two "---" lines, and then body as it is. Every string is quoted, on one
// line, so that no parser can take it for a number, a boolean or YAML syntax. Each value must be valid JSON.
func Render(fields value.Object, body string) []byte {
	return []byte("---\n" + renderFields(fields, "\n") + "---\n" + body)
}

func renderFields(fields value.Object, newline string) string {
	var out strings.Builder
	for _, f := range fields {
		out.WriteString(renderKey(f.Name))
		renderValue(&out, jsontext.NewDecoder(bytes.NewBuffer(f.Value)), newline+"  ")
		out.WriteString(newline)
	}
	return out.String()
}

// renderValue reads one JSON value from in and writes it as YAML, after the key or dash that out ends with. indent is
// the line end and indentation to put before each member of a list or map.
func renderValue(out *strings.Builder, in *jsontext.Decoder, indent string) {
	token, err := in.ReadToken()
	switch kind := token.Kind(); {
	case err != nil:
		out.WriteString(" null")
	case kind == '"':
		// Each of Go's escapes means the same in YAML.
		out.WriteString(" " + strconv.QuoteToGraphic(token.String()))
	case kind == '[' || kind == '{':
		renderMembers(out, in, kind, indent)
	default:
		out.WriteString(" " + token.String())
	}
}

func renderMembers(out *strings.Builder, in *jsontext.Decoder, kind jsontext.Kind, indent string) {
	count := 0
	for next := in.PeekKind(); next != ']' && next != '}' && next != 0; next = in.PeekKind() {
		count++
		if kind == '[' {
			out.WriteString(indent + "-")
		} else if key, err := in.ReadToken(); err == nil {
			out.WriteString(indent + renderKey(key.String()))
		} else {
			return
		}
		renderValue(out, in, indent+"  ")
	}
	if end, err := in.ReadToken(); err == nil && count == 0 {
		out.WriteString(" " + kind.String() + end.String())
	}
}

func renderKey(name string) string {
	reserved := []string{"true", "false", "null", "yes", "no", "on", "off", "y", "n"}
	if isWord(name) && !slices.Contains(reserved, strings.ToLower(name)) {
		return name + ":"
	}
	return strconv.QuoteToGraphic(name) + ":"
}
