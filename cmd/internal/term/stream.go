// Package term writes for people: colour, progress, paging and questions, all of them
// only on a terminal.
package term

import (
	"bufio"
	"fmt"
	"os"
	"strings"
	"unicode"

	"golang.org/x/term"
)

// Style is a terminal colour or weight.
type Style string

// The colours and weights in which text can be printed.
const (
	Plain  Style = ""
	Bold   Style = "1"
	Faint  Style = "2"
	Red    Style = "31"
	Green  Style = "32"
	Yellow Style = "33"
	Cyan   Style = "36"
)

// Stream is buffered output. Flush returns the error of any earlier write.
type Stream struct {
	*bufio.Writer
	// Terminal is set if the output goes to a terminal.
	Terminal bool
	// InProject is set if the command works on a project. Suggested commands then get --project.
	InProject bool
	// Source is the value of --source, quoted for a shell, or "". If it is set, suggested commands get that flag too.
	Source string
	// TakesFlag reports whether a command takes a flag. It must be set if InProject or Source is.
	TakesFlag     func(command, flag string) bool
	colour        bool
	width, height int // 0 if they are not known
	file          *os.File
}

// IsTerminal reports whether a stream is a terminal.
func IsTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }

// NewStream wraps a file; getenv gives NO_COLOR and TERM.
func NewStream(file *os.File, getenv func(string) string) *Stream {
	s := &Stream{Writer: bufio.NewWriterSize(file, 32<<10), Terminal: IsTerminal(file), file: file}
	if s.Terminal {
		s.colour = getenv("NO_COLOR") == "" && getenv("TERM") != "dumb"
		s.width, s.height, _ = term.GetSize(int(file.Fd()))
	}
	return s
}

// Paint styles text. On a terminal it also replaces control characters, because the text may come from any file and
// must not be able to control the terminal.
func (s *Stream) Paint(style Style, text string) string {
	if s.Terminal {
		text = strings.Map(func(r rune) rune {
			if unicode.IsControl(r) && r != '\n' && r != '\t' {
				return unicode.ReplacementChar
			}
			return r
		}, strings.ReplaceAll(text, "\r\n", "\n"))
	}
	if !s.colour || style == Plain {
		return text
	}
	return "\x1b[" + string(style) + "m" + text + "\x1b[0m"
}

// Line writes one formatted line.
func (s *Stream) Line(format string, args ...any) { fmt.Fprintf(s, format+"\n", args...) }
