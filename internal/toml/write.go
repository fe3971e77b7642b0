package toml

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json/jsontext"
)

// Style is a way to spell keys and values. Both styles write only what TOML 1.0 allows.
type Style uint8

const (
	// Generated is for the files that cinch writes whole. Strings have the escapes of JSON. The output must not change
	// between releases, because a generation's id is a hash that covers these files.
	Generated Style = iota
	// Readable is for edits of the user's files: strings have few escapes, and
	// inline tables have a space inside each brace.
	Readable
)

// Key writes a dotted key, with quotes around the parts that need them.
func (s Style) Key(names ...string) string {
	const bare = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"
	parts := make([]string, len(names))
	for i, name := range names {
		if parts[i] = name; name == "" || strings.Trim(name, bare) != "" {
			parts[i] = s.quote(name)
		}
	}
	return strings.Join(parts, ".")
}

// Scalar converts a JSON string, number or boolean to TOML, on one line.
func (s Style) Scalar(json jsontext.Value) string {
	text := string(json)
	switch kind := json.Kind(); {
	case kind == '"' && s == Generated:
		return strings.ReplaceAll(text, "\x7f", `\u007f`) // JSON allows a raw DEL, and TOML does not
	case kind == '"':
		unquoted, _ := jsontext.AppendUnquote(nil, json) // what is not Unicode becomes U+FFFD
		return s.quote(string(unquoted))
	case kind == '0' && !strings.ContainsAny(text, ".eE"):
		if _, err := strconv.ParseInt(text, 10, 64); err != nil {
			return text + ".0" // too large for one of TOML's integers
		}
	}
	return text
}

// Lines writes a string between triple quotes, with its line ends as they are.
func (s Style) Lines(text string) string { return `"""` + "\n" + s.escape(text, true) + `"""` }

// Table writes an inline table of members that are each written as "key = value".
func (s Style) Table(members []string) string {
	if s == Readable && len(members) > 0 {
		return "{ " + strings.Join(members, ", ") + " }"
	}
	return "{" + strings.Join(members, ", ") + "}"
}

// Array writes an array on one line.
func (Style) Array(elements []string) string { return "[" + strings.Join(elements, ", ") + "]" }

func (s Style) quote(text string) string {
	needsEscape := func(r rune) bool { return r == '\'' || unicode.IsControl(r) }
	if s == Readable && strings.ContainsAny(text, `"\`) && !strings.ContainsFunc(text, needsEscape) {
		return "'" + text + "'"
	}
	return `"` + s.escape(text, false) + `"`
}

func (s Style) escape(text string, multiline bool) string {
	const escaped, letters = "\"\\\n\r\t\b\f", `"\nrtbf`
	var out strings.Builder
	out.Grow(len(text) + len(text)/16)
	for i, r := range text {
		if r >= ' ' && r <= '~' && r != '"' && r != '\\' { // a fast path for plain ASCII, since prompts can be long
			out.WriteByte(byte(r))
			continue
		}
		// Between triple quotes, a quote needs an escape only if another quote or the closing quotes follow it.
		loneQuote := r == '"' && i+1 < len(text) && text[i+1] != '"'
		switch short := strings.IndexRune(escaped, r); {
		case multiline && (r == '\n' || loneQuote && s == Readable):
			out.WriteRune(r)
		case short >= 0:
			out.WriteString(`\` + letters[short:short+1])
		case s == Readable && unicode.IsControl(r):
			fmt.Fprintf(&out, `\u%04X`, r)
		case r < ' ' || r == '\x7f':
			fmt.Fprintf(&out, `\u%04x`, r)
		default:
			out.WriteRune(r)
		}
	}
	return out.String()
}
