package frontmatter

import (
	"strings"
	"unicode"

	"cinch/internal/value"
)

// chunk is the text of one top-level key in front matter: the key's line, and the lines up to the next key. Whatever
// precedes the first key is a chunk with no name.
type chunk struct{ name, text string }

func split(front string) []chunk {
	var chunks []chunk
	name, start, at := "", 0, 0
	for line := range strings.Lines(front) {
		if key := keyOf(line); key != "" {
			if at > start {
				chunks = append(chunks, chunk{name, front[start:at]})
			}
			name, start = key, at
		}
		at += len(line)
	}
	if at > start {
		chunks = append(chunks, chunk{name, front[start:]})
	}
	return chunks
}

// keyOf returns the key that line starts with, or "". Unlike YAML it needs no space after the colon, as in "name:x",
// but it does not take the start of a URL such as "https://x" for a key.
func keyOf(line string) string {
	key, rest, found := strings.Cut(line, ":")
	key = strings.TrimRight(key, " \t")
	if !found || strings.HasPrefix(rest, "//") {
		return ""
	}
	if n := len(key); n > 2 && key[0] == key[n-1] && (key[0] == '"' || key[0] == '\'') {
		key = key[1 : n-1]
	}
	if !isWord(key) {
		return ""
	}
	return key
}

func isWord(text string) bool {
	for i, r := range text {
		if !unicode.IsLetter(r) && r != '_' && (i == 0 || !unicode.IsDigit(r) && r != '-' && r != '.') {
			return false
		}
	}
	return text != ""
}

// looseFields reads each key on its own, so that a mistake in one key does not affect the others. If a key appears
// twice, the last value counts.
func looseFields(front string) value.Object {
	var fields value.Object
	indexOf := map[string]int{}
	for _, c := range split(front) {
		if c.name == "" {
			continue
		}
		field, _ := c.field()
		if i, ok := indexOf[c.name]; ok {
			fields[i] = field
			continue
		}
		indexOf[c.name] = len(fields)
		fields = append(fields, field)
	}
	return fields
}

// field parses the chunk as YAML. If that fails, it tries again with a space after the colon and spaces for indenting
// tabs, and last takes the value as plain text. strict is true if the first try succeeded.
func (c chunk) field() (field value.Field, strict bool) {
	_, rest, _ := strings.Cut(c.text, ":")
	spaced := c.name + ": " + strings.ReplaceAll(rest, "\n\t", "\n  ")
	for i, text := range []string{c.text, spaced} {
		if fields, ok := strictFields(text); ok && len(fields) == 1 && fields[0].Name == c.name {
			return fields[0], i == 0
		}
	}
	return value.Field{Name: c.name, Value: value.Quote(fold(rest))}, false
}

// fold joins the lines of a value as YAML does for unquoted text: with spaces, and with a newline for a blank line. It
// drops a leading "|" or ">", and one pair of quotes around the whole value.
func fold(lines string) string {
	var out strings.Builder
	gap := ""
	for i, line := range strings.Split(lines, "\n") {
		switch line = strings.TrimSpace(line); {
		case i == 0 && len(line) <= 2 && strings.Trim(line, "|>+-") == "":
		case line != "":
			out.WriteString(gap + line)
			gap = " "
		case gap != "":
			gap = "\n"
		}
	}
	text := out.String()
	if n := len(text); n > 1 && text[0] == text[n-1] && (text[0] == '"' || text[0] == '\'') {
		return text[1 : n-1]
	}
	return text
}
