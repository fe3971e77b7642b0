package emitters

import (
	"strings"

	"cinch/generations"
)

// ShellInput is the way in which a shell reads one of an agent's strings.
type ShellInput string

// The ways in which an agent's shell may read a value. Syntax.Shell describes each.
const (
	shellWord    ShellInput = "word"
	hereDocument ShellInput = "here-document"
)

// Choices lists the values that a definition may give for this type.
func (ShellInput) Choices() []string { return choices(shellWord, hereDocument) }

// escape quotes or escapes text so that a shell which reads it in this way gets text unchanged.
func (in ShellInput) escape(text string) string {
	switch {
	case in == hereDocument:
		return strings.NewReplacer(`\`, `\\`, "$", `\$`, "`", "\\`").Replace(text)
	case in == shellWord && needsQuotes(text):
		return strings.ReplaceAll(quoteUnexpanded(text), generations.Home, generations.HomeInSingle)
	}
	return text
}

func needsQuotes(word string) bool {
	return word == "" || hasHomePlaceholder(word) || strings.ContainsAny(word, " \t\n'\"\\$`|&;<>()*?[]{}~#!")
}

// unquoted is the inverse of quoteUnexpanded. It reports false for a word that quoteUnexpanded never returns.
func unquoted(word string) (text string, ok bool) {
	inner := strings.TrimSuffix(strings.TrimPrefix(word, "'"), "'")
	text = strings.NewReplacer(`'\''`, "'", "''", "").Replace(inner)
	return text, quoteUnexpanded(text) == word
}
