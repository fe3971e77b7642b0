package frontmatter

import (
	"strings"
	"unicode"
	"unicode/utf16"

	"cinch/internal/value"
)

// Set returns text with these values in its front matter. Other lines keep their bytes, as with Repair.
func Set(text []byte, fields value.Object) []byte {
	if len(fields) == 0 {
		return text
	}
	p := cut(string(text))
	p.repairFront(Parse(text), fields, false, p.newline())
	return p.bytes()
}

// Length returns the length of text in UTF-16 code units, as the strictest agents count it. Most emoji count as two.
func Length(text string) (length int) {
	for _, r := range text {
		length += utf16.RuneLen(r)
	}
	return length
}

// Shorten cuts a description to a Length of at most limit, at the end of a word if one is near, and ends it with "…".
func Shorten(description string, limit int) string {
	if Length(description) <= limit {
		return description
	}
	length := 0
	end := strings.IndexFunc(description, func(r rune) bool {
		length += utf16.RuneLen(r)
		return length >= limit
	})
	if space := strings.LastIndexFunc(description[:end], unicode.IsSpace); space > end*9/10 {
		end = space
	}
	return description[:end] + "…"
}

// ParseYAML reads a whole file of YAML. It reports false unless the file is a valid map.
func ParseYAML(text []byte) (value.Object, bool) { return strictFields(string(text)) }

// RenderYAML writes fields as a whole file of YAML.
func RenderYAML(fields value.Object) []byte { return []byte(renderFields(fields, "\n")) }
