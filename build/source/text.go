package source

import (
	"errors"
	"strings"
	"unicode/utf8"

	"cinch/emitters/frontmatter"
	"cinch/generations"
	"cinch/internal/blocks"
)

const (
	homeWord = "{home}"
	envOpen  = "{env:"
	bom      = "\ufeff"
)

var (
	errEncoding = errors.New("not UTF-8 text; save it as UTF-8")
	errLineEnds = errors.New("a line ends in a carriage return alone; save the file with LF or CRLF line ends")
	errFileName = errors.New("its name is not UTF-8, or contains " + generations.Mark + "home")
	errConflict = errors.New("git has left conflict markers in it; resolve the conflict first")
	errReserved = errors.New("contains " + generations.Mark + "home, which cinch reserves for its placeholders")
)

// cleanText returns a file's text with no BOM and with LF line ends.
func cleanText(data []byte) (string, error) {
	text := strings.TrimPrefix(string(data), bom)
	if !utf8.ValidString(text) || strings.Contains(text, "\x00") {
		return "", errEncoding
	} else if frontmatter.LoneCR(text) {
		return "", errLineEnds
	}
	return strings.ReplaceAll(text, "\r\n", "\n"), nil
}

// hasConflictMarkers reports whether a text has the start and the end of a git conflict outside fenced code.
func hasConflictMarkers(text string) bool {
	if !strings.Contains(text, "<<<<<<< ") {
		return false // nearly every text, which then need not be split
	}
	prose, _ := blocks.SplitCode(text)
	_, rest, starts := strings.Cut("\n"+prose, "\n<<<<<<< ")
	return starts && strings.Contains(rest, "\n>>>>>>> ")
}

func isReserved(text string) bool { return strings.Contains(text, generations.Mark+"home") }

// findWord returns the offset of the first occurrence of word at or after from, or -1. An occurrence after a dollar
// sign, as in ${home}, belongs to the shell or the agent, and is skipped.
func findWord(text, word string, from int) int {
	for {
		i := strings.Index(text[from:], word)
		if i < 0 {
			return -1
		}
		from += i
		if from == 0 || text[from-1] != '$' {
			return from
		}
		from += len(word)
	}
}

// replaceHome replaces each {home}. The function with gets the offset of a {home}, and returns its replacement.
func replaceHome(text string, with func(offset int) string) string {
	var out strings.Builder
	done := 0
	for at := findWord(text, homeWord, 0); at >= 0; at = findWord(text, homeWord, done) {
		out.WriteString(text[done:at] + with(at))
		done = at + len(homeWord)
	}
	if done == 0 {
		return text
	}
	return out.String() + text[done:]
}

func withHome(text string) string {
	return replaceHome(text, func(int) string { return generations.Home })
}

// tildeToHome spells a path's leading "~" as {home}.
func tildeToHome(path string) string {
	if path == "~" || strings.HasPrefix(path, "~/") {
		return homeWord + path[1:]
	}
	return path
}
