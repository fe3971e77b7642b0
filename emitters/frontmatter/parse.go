// Package frontmatter reads the YAML at the top of a Markdown file as leniently
// as the most lenient agent, and writes it so that the strictest one loads it.
package frontmatter

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"cinch/internal/value"
)

// Flaw is a set of mistakes in a file's front matter that some agents accept and others reject.
type Flaw uint8

// The flaws of a file with front matter.
const (
	BOM           Flaw = 1 << iota
	LateFront          // blank lines or a comment come before the front matter
	LooseYAML          // the front matter is not strict YAML, and Colon is not the only reason
	NoName             // also set when there is no front matter at all
	OtherName          // the name differs from the directory's
	NoDescription      // also set when there is no front matter at all
	Colon              // the front matter starts the file, and its only mistake is a colon in the description
)

// NotYAML combines the two flaws which mean that the front matter is not strict YAML.
const NotYAML = LooseYAML | Colon

// Describe returns a phrase for a message, such as "has no name", for one of the flaws in f. It returns "" for no flaw.
func (f Flaw) Describe() string {
	switch {
	case f&BOM != 0:
		return "starts with a byte order mark"
	case f&LateFront != 0:
		return "has something above its front matter"
	case f&NotYAML != 0:
		return "has front matter that is not strict YAML"
	case f&NoName != 0:
		return "has no name"
	case f&NoDescription != 0:
		return "has no description"
	case f&OtherName != 0:
		return "has a name that differs from its directory's"
	}
	return ""
}

const bom = "\ufeff"

// Document is a parsed file.
type Document struct {
	Fields value.Object // in order, each name once
	// Body is every byte after the closing line. Without front matter it is
	// the whole file but for a BOM.
	Body string
	// Flaws never includes OtherName, because that depends on the file's name. FlawsAs adds it.
	Flaws Flaw
}

// Parse splits text into front matter and body. It never fails: text without front matter is all body.
func Parse(text []byte) Document {
	p := cut(string(text))
	fields, strict := strictFields(p.front)
	d := Document{Fields: fields, Body: p.body}
	if !strict {
		d.Fields = looseFields(p.front)
		d.Flaws |= p.yamlFlaw()
	}
	if p.bom != "" {
		d.Flaws |= BOM
	}
	if p.above != "" {
		d.Flaws |= LateFront
	}
	if d.Text("name") == "" {
		d.Flaws |= NoName
	}
	if d.Text("description") == "" {
		d.Flaws |= NoDescription
	}
	return d
}

// yamlFlaw classifies front matter that is not strict YAML. It returns Colon if the only mistake is a line such as
// "description: Use when: x", which more agents accept than other mistakes. Otherwise it returns LooseYAML.
// An agent that accepts the colon may look for it only in front matter that starts the file, as OpenCode does.
func (p parts) yamlFlaw() Flaw {
	if p.bom+p.above != "" {
		return LooseYAML
	}
	var rest strings.Builder
	for _, c := range split(p.front) {
		if c.name == "description" && hasOnlyColonFlaw(c.text) {
			c.text = "description: strict\n"
		}
		rest.WriteString(c.text)
	}
	if _, strict := strictFields(rest.String()); strict {
		return Colon
	}
	return LooseYAML
}

// hasOnlyColonFlaw reports whether a description is one line that would be valid YAML without the colon inside it.
func hasOnlyColonFlaw(text string) bool {
	value, spaced := strings.CutPrefix(strings.TrimSpace(text), "description: ")
	first, _ := utf8.DecodeRuneInString(value)
	return spaced && unicode.IsLetter(first) && strings.Contains(value, ": ") && !strings.HasSuffix(value, ":") &&
		utf8.ValidString(value) &&
		!strings.ContainsFunc(value, func(r rune) bool { return r == '#' || !unicode.IsPrint(r) })
}

// LoneCR reports whether the first line of text, or a line of its front matter, ends in a carriage return without a
// line feed. Parse and the agents would misread such a file. A lone carriage return later in the body does no harm.
func LoneCR(text string) bool {
	if strings.Count(text, "\r") == strings.Count(text, "\r\n") {
		return false
	}
	first, _, _ := strings.Cut(text, "\n")
	body := cut(strings.ReplaceAll(text, "\r", "\n")).body
	for line := range strings.Lines(text[:max(len(first), min(len(text)-len(body)+1, len(text)))]) {
		if strings.Contains(strings.TrimRight(line, "\r\n"), "\r") {
			return true
		}
	}
	return false
}

// Get returns the value of a field, or nil.
func (d Document) Get(name string) value.JSON { return d.Fields.Get(name) }

// Text returns a string, number or boolean field as text with no space around
// it, and "" for any other.
func (d Document) Text(name string) string {
	switch field := d.Get(name); field.Kind() {
	case '"':
		return strings.TrimSpace(value.Text(field))
	case '0', 't', 'f':
		return string(field)
	default:
		return ""
	}
}

// IsManual reports whether the front matter forbids the model to start the skill, so that only the user can.
func (d Document) IsManual() bool {
	return strings.EqualFold(d.Text("disable-model-invocation"), "true")
}

// Restrictions returns the keys with which a skill's front matter limits the model while the skill is in use.
func (d Document) Restrictions() []string {
	return slices.DeleteFunc([]string{"hooks", "disallowed-tools"}, func(key string) bool {
		field := d.Get(key)
		return field == nil || field.Kind() == 'n' || value.Empty(field)
	})
}

// FlawsAs returns d.Flaws, plus OtherName if the front matter has a name that differs from name, under which the file
// is installed.
func (d Document) FlawsAs(name string) Flaw {
	if d.Flaws&NoName == 0 && d.Text("name") != name {
		return d.Flaws | OtherName
	}
	return d.Flaws
}

// parts are the pieces of a file, in order: the byte order mark, the text above the front matter, the opening "---"
// line, the YAML, the closing "---" line and the body. Without front matter, only bom and body are set.
type parts struct{ bom, above, open, front, close, body string }

func (p parts) bytes() []byte { return []byte(p.bom + p.above + p.open + p.front + p.close + p.body) }

func cut(text string) parts {
	rest := strings.TrimPrefix(text, bom)
	bare := parts{bom: text[:len(text)-len(rest)], body: rest}
	p := parts{bom: bare.bom, above: rest[:len(rest)-len(skipComments(rest))]}
	rest = rest[len(p.above):]
	at := 0
	for line := range strings.Lines(rest) {
		switch fence := strings.TrimRight(line, " \t\r\n") == "---"; {
		case at == 0 && !fence:
			return bare
		case at == 0:
			p.open = line
		case fence:
			p.front, p.close, p.body = rest[len(p.open):at], line, rest[at+len(line):]
			if p.isParagraph() {
				return bare
			}
			return p
		}
		at += len(line)
	}
	return bare
}

// isParagraph reports whether the two "---" lines are horizontal rules around ordinary text, and not front matter.
func (p parts) isParagraph() bool {
	if slices.ContainsFunc(split(p.front), func(c chunk) bool { return c.name != "" }) {
		return false
	}
	_, strict := strictFields(p.front)
	return !strict
}

// skipComments drops the white space and HTML comments that text starts with.
func skipComments(text string) string {
	for {
		text = strings.TrimLeft(text, " \t\r\n")
		if !strings.HasPrefix(text, "<!--") {
			return text
		}
		_, after, closed := strings.Cut(text, "-->")
		if !closed {
			return text
		}
		text = after
	}
}
