// Package secret finds credentials in text, so that none enters a source, a generation or a message. It tells a
// credential from a reference to one, such as $TOKEN, and from a placeholder.
//
// Every search takes time in proportion to its text.
package secret

import (
	"slices"
	"strings"
)

// Masked is the text that Mask writes in place of a credential.
const Masked = "***"

// Context says what sort of text is searched. Each context is stricter than the one before it: more values count as
// credentials. One exception is that Source does not search sentences, such as "the password is VALUE".
type Context int

const (
	// Prose is a file of instructions or code, which often talks about credentials.
	Prose Context = iota
	// Source is a value that a person wrote in a source, or a message about one.
	Source
	// Setting is a value in an agent's config, such as a hook or a command that the user once approved. The agent may
	// have saved it unseen, so long random text counts even without a name such as "token".
	Setting
	// Server is a variable, header, address or argument that a server is given.
	// Credentials are common there, so short values count too.
	Server
)

// Kind says what was found, in words that fit into a message.
type Kind string

// The kinds of finding.
const (
	Token      Kind = "a token"
	Password   Kind = "a password"
	PrivateKey Kind = "a private key"
	Cookie     Kind = "a cookie"
	Webhook    Kind = "a webhook's key"
	RandomText Kind = "random text that may be a key"
)

// Finding says where a credential is. It does not hold the credential.
type Finding struct {
	Line int // counted from 1
	Kind Kind
	// start and end are offsets in the text that was searched.
	start, end int
}

// Find returns the credentials in text, in order. If text is the value of a variable, header, key or flag, name is
// its name. Otherwise name is "".
func (c Context) Find(name, text string) []Finding {
	found := slices.Concat(c.findWholeValue(name, text), findShapes(text), findInCommands(text, 0, 1),
		c.findAssigned(text), findInLoginPairs(text))
	if c != Source {
		found = slices.Concat(found, findInSentences(text), findInOtherLanguages(text))
	}
	if c >= Setting {
		found = append(found, c.findRandom(name, text)...)
	}
	slices.SortStableFunc(found, func(a, b Finding) int { return a.start - b.start })
	var merged []Finding
	line, counted := 1, 0
	for _, f := range found {
		if last := len(merged) - 1; last >= 0 && f.start <= merged[last].end {
			merged[last].end = max(merged[last].end, f.end)
			continue
		}
		line, counted = line+strings.Count(text[counted:f.start], "\n"), f.start
		f.Line = line
		merged = append(merged, f)
	}
	return merged
}

// Holds reports whether Find finds anything.
func (c Context) Holds(name, text string) bool { return len(c.Find(name, text)) > 0 }

// Mask returns text with Masked in place of each credential that Find finds.
func (c Context) Mask(name, text string) string {
	found := c.Find(name, text)
	if len(found) == 0 {
		return text
	}
	var out strings.Builder
	done := 0
	for _, f := range found {
		out.WriteString(text[done:f.start] + Masked)
		done = f.end
	}
	return out.String() + text[done:]
}

// Holds reports whether a line of a source or of a message holds a credential.
func Holds(line string) bool { return Source.Holds("", line) }

// Mask takes the credentials out of a line of a source or of a message.
func Mask(line string) string { return Source.Mask("", line) }

// HasKnownShape reports whether text contains a credential that can be recognised without a name: a well-known kind of
// token, a URL with a password, a bearer value or a private key.
func HasKnownShape(text string) bool { return len(findShapes(text)) > 0 }

// Named reports whether a value of a source is a credential because of its name, such as API_TOKEN.
func Named(name, value string) bool { return len(Source.findWholeValue(name, value)) > 0 }
