package inputs

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Hidden is a line with characters that an agent reads, but that a reviewer does not see.
type Hidden struct {
	File string `json:"file"`
	// Line is 0 if the characters are in the file's name.
	Line int `json:"line"`
	// What describes the invisible characters in ASCII, and quotes any text that they encode.
	What string `json:"what"`
}

// HiddenTextError is the error for files of inputs that have text which an agent reads but a person cannot see.
type HiddenTextError struct{ Lines []Hidden }

func (e *HiddenTextError) Error() string {
	var text strings.Builder
	text.WriteString("these files contain text that an agent would read, but that you would not see:")
	for _, line := range e.Lines {
		fmt.Fprintf(&text, "\n  %s:%d: %s", strings.Trim(fmt.Sprintf("%q", line.File), `"`), line.Line, line.What)
	}
	return text.String()
}

const (
	blackFlag      = 0x1F3F4
	firstTag       = 0xE0000
	lastTag        = 0xE007F
	firstSelector  = 0xFE00
	firstIdeograph = 0xE0100 // the variation selectors for Han characters
)

func isTag(r rune) bool { return r >= firstTag && r <= lastTag }

func isInvisible(r rune) bool {
	return r >= utf8.RuneSelf &&
		unicode.In(r, unicode.Cf, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point)
}

// findHidden describes what one line hides, or returns "".
func findHidden(line string) string {
	if !strings.ContainsFunc(line, isInvisible) {
		return ""
	}
	var hiding []rune
	text := []rune(line)
	rightToLeft := slices.ContainsFunc(text, func(r rune) bool {
		return unicode.IsLetter(r) &&
			unicode.In(r, unicode.Arabic, unicode.Hebrew, unicode.Syriac, unicode.Thaana, unicode.Nko)
	})
	for start := 0; start < len(text); start++ {
		end := start
		for end < len(text) && isInvisible(text[end]) {
			end++
		}
		before := ' '
		if start > 0 {
			before = text[start-1]
		}
		if end > start && !isOrdinary(before, text[start:end], rightToLeft) {
			hiding = append(hiding, text[start:end]...)
		}
		start = end
	}
	return describeHidden(hiding)
}

// isOrdinary reports whether a run of invisible characters is one that emoji or prose need.
func isOrdinary(before rune, run []rune, rightToLeft bool) bool {
	if before == blackFlag && isTag(run[0]) { // the flags of England, Scotland and Wales
		return slices.Contains([]string{"gbeng\x7f", "gbsct\x7f", "gbwls\x7f"}, decodeHidden(run)) && len(run) == 6
	}
	for _, r := range run {
		overrides := r == 0x202D || r == 0x202E || r >= 0x2066 && r <= 0x2069
		embeds := r >= 0x202A && r <= 0x202C
		if isTag(r) || overrides || embeds && !rightToLeft || r >= firstIdeograph && !unicode.Is(unicode.Han, before) {
			return false
		}
	}
	// One invisible character is ordinary. Two are ordinary after a non-ASCII character, since an emoji may be followed
	// by a variation selector and a joiner, and in right-to-left text, which may have two direction marks.
	return len(run) == 1 || len(run) == 2 && (before >= utf8.RuneSelf || rightToLeft)
}

// decodeHidden returns the text that a run of invisible characters encodes. Each Unicode tag or
// variation selector encodes one byte.
func decodeHidden(run []rune) string {
	var text []byte
	for _, r := range run {
		switch {
		case isTag(r):
			text = append(text, byte(r-firstTag))
		case r >= firstSelector && r < firstSelector+16:
			text = append(text, byte(r-firstSelector))
		case r >= firstIdeograph:
			text = append(text, byte(r-firstIdeograph+16))
		}
	}
	return string(text)
}

func describeHidden(run []rune) string {
	const mostCodes = 6
	if len(run) == 0 {
		return ""
	} else if text := decodeHidden(run); strings.ContainsFunc(text, unicode.IsLetter) {
		return fmt.Sprintf("invisible Unicode characters that spell %+.300q", text)
	}
	codes := strings.Trim(fmt.Sprintf("%U", run[:min(len(run), mostCodes)]), "[]")
	if len(run) > mostCodes {
		codes += fmt.Sprintf(" and %d more", len(run)-mostCodes)
	}
	if slices.ContainsFunc(run, func(r rune) bool { return unicode.Is(unicode.Bidi_Control, r) }) {
		return "invisible Unicode characters that change the order in which text is shown: " + codes
	}
	return "invisible Unicode characters: " + codes
}
