package term

import (
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"
)

// words splits text at the spaces outside backticks. Wrapping then never breaks a command such as `cinch switch`, so
// the user can copy it.
func words(text string) (all []string) {
	open := false
	for word := range strings.SplitSeq(text, " ") {
		if open {
			all[len(all)-1] += " " + word
		} else {
			all = append(all, word)
		}
		open = open != (strings.Count(word, "`")%2 == 1)
	}
	return all
}

// addScopeFlags adds this run's --project and --source flags to each `cinch ...` command that text suggests, so that
// the suggested command acts on the same project and source.
func (s *Stream) addScopeFlags(text string) string {
	if !s.InProject && s.Source == "" {
		return text
	}
	parts := strings.Split(text, "`")
	for i := 1; i < len(parts)-1; i += 2 {
		own, rest, hasRest := strings.Cut(parts[i], " -- ")
		words := strings.Fields(own)
		if len(words) < 2 || words[0] != "cinch" {
			continue
		}
		if s.InProject && s.TakesFlag(words[1], "project") && !slices.Contains(words, "--project") {
			own += " --project"
		}
		namesSource := slices.Contains(words, "--source") || slices.Contains(words, "--owner")
		// For init, --source names a source to create.
		if s.Source != "" && s.TakesFlag(words[1], "source") && words[1] != "init" && !namesSource {
			own += " --source " + s.Source
		}
		if parts[i] = own; hasRest {
			parts[i] += " -- " + rest
		}
	}
	return strings.Join(parts, "`")
}

// Prose writes text after a styled prefix. On a terminal the text wraps between words, and further lines are indented
// by the prefix's width. Elsewhere the text stays on one line, so that grep finds it.
func (s *Stream) Prose(style Style, prefix, text string) {
	indent, used := utf8.RuneCountInString(prefix), 0
	_, _ = s.WriteString(s.Paint(style, prefix))
	for _, word := range words(s.Paint(Plain, s.addScopeFlags(text))) {
		size := utf8.RuneCountInString(word)
		if used > 0 && s.width > 0 && indent+used+1+size > s.width {
			_, _ = s.WriteString("\n" + strings.Repeat(" ", indent))
			used = 0
		} else if used > 0 {
			_ = s.WriteByte(' ')
			used++
		}
		_, _ = s.WriteString(word)
		used += max(size, 1)
	}
	_ = s.WriteByte('\n')
}

// Say writes a formatted sentence as Prose does.
func (s *Stream) Say(format string, args ...any) { s.Prose(Plain, "", fmt.Sprintf(format, args...)) }

// Remark writes a label, a text and a faint remark on one line. If the line is too long for the terminal, the remark
// goes below the text. columns is the label's width without its colour codes.
func (s *Stream) Remark(label string, columns int, text, remark string) {
	gap := "  "
	if s.width > 0 && columns+utf8.RuneCountInString(text+gap+remark) > s.width {
		gap = "\n" + strings.Repeat(" ", columns)
	}
	s.Line("%s%s%s%s", label, s.Paint(Plain, text), gap, s.Paint(Faint, remark))
}

// Time formats a time for people: in the local zone, and to the minute.
func Time(t time.Time) string { return t.Local().Format("2006-01-02 15:04") }
