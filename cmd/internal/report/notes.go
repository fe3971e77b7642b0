package report

import (
	"slices"
	"strings"

	"cinch/cmd/internal/term"
)

// WriteNotes prints each note after the label "note:".
func WriteNotes(w *term.Stream, notes ...[]string) {
	for _, text := range slices.Concat(notes...) {
		w.Prose(term.Yellow, "note: ", text)
	}
}

// WriteError prints a failure's message, with cinch's name before each line.
func WriteError(w *term.Stream, message string) {
	for line := range strings.Lines(message) {
		w.Prose(term.Red, "cinch: ", strings.TrimSuffix(line, "\n"))
	}
}
