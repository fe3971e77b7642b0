package document

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"sort"
	"strings"
)

const (
	byteOrderMark = "\ufeff"
	loneCR        = "a line ends in a carriage return alone; save the file with LF or CRLF line ends"
)

// span is the bytes from start up to end.
type span struct{ start, end int }

// source is a file's text. All positions count from after the byte order mark.
type source struct {
	text     []byte
	bom      bool
	comments []span // in order, without line ends
	lineEnd  string // the cached result of newline
}

func newSource(data []byte) (source, error) {
	var s source
	s.text, s.bom = bytes.CutPrefix(data, []byte(byteOrderMark))
	switch {
	case len(data) > MaxSize:
		return s, s.errorAt(0, fmt.Sprintf("larger than the limit of %d MiB", MaxSize>>20))
	case bytes.HasPrefix(data, []byte("\xff\xfe")), bytes.HasPrefix(data, []byte("\xfe\xff")):
		return s, s.errorAt(0, "saved as UTF-16; save it as UTF-8")
	}
	if i := bytes.IndexByte(s.text, 0); i >= 0 {
		return s, s.errorAt(i, "contains a NUL byte, so it is damaged or saved as UTF-16 instead of UTF-8")
	}
	return s, nil
}

func (s *source) lineAt(pos int) int {
	return 1 + bytes.Count(s.text[:min(pos, len(s.text))], []byte("\n"))
}

func (s *source) errorAt(pos int, reason string) error {
	return &SyntaxError{Line: s.lineAt(pos), Reason: reason}
}

func (s *source) tooDeep(pos int) error {
	return s.errorAt(pos, fmt.Sprintf("nested more than %d levels deep", MaxDepth))
}

// newline is the line end that most lines have.
func (s *source) newline() string {
	if s.lineEnd == "" {
		s.lineEnd = "\n"
		if 2*bytes.Count(s.text, []byte("\r\n")) > bytes.Count(s.text, []byte("\n")) {
			s.lineEnd = "\r\n"
		}
	}
	return s.lineEnd
}

// withLineEnds gives text the file's line ends.
func (s *source) withLineEnds(text string) string {
	return strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\n", s.newline())
}

func isBlank(c byte) bool { return c == ' ' || c == '\t' }
func isSpace(c byte) bool { return isBlank(c) || c == '\n' || c == '\r' }

// forward moves pos past all bytes for which class is true, and returns the new position.
func (s *source) forward(pos int, class func(byte) bool) int {
	for pos < len(s.text) && class(s.text[pos]) {
		pos++
	}
	return pos
}

// back moves pos backwards over all bytes for which class is true, and returns the new position.
func (s *source) back(pos int, class func(byte) bool) int {
	for pos > 0 && class(s.text[pos-1]) {
		pos--
	}
	return pos
}

// nextToken returns the first position from pos on that is not white space or a comment.
func (s *source) nextToken(pos int) int {
	for {
		pos = s.forward(pos, isSpace)
		if pos == len(s.text) || s.text[pos] != '#' && s.text[pos] != '/' {
			return pos
		}
		here := s.commentsIn(span{pos, pos + 1})
		if len(here) == 0 {
			return pos
		}
		pos = here[0].end
	}
}

// commentsIn returns the comments that start within a span.
func (s *source) commentsIn(within span) []span {
	from := func(pos int) int {
		return sort.Search(len(s.comments), func(i int) bool { return s.comments[i].start >= pos })
	}
	return s.comments[from(within.start):from(within.end)]
}

// startsLine reports whether only indentation comes before pos on its line.
func (s *source) startsLine(pos int) bool {
	pos = s.back(pos, isBlank)
	return pos == 0 || s.text[pos-1] == '\n'
}

// endsLine reports whether only blanks come after pos on its line.
func (s *source) endsLine(pos int) bool {
	rest := s.text[s.forward(pos, isBlank):]
	return len(rest) == 0 || rest[0] == '\n' || bytes.HasPrefix(rest, []byte("\r\n"))
}

// indent returns the blanks before pos.
func (s *source) indent(pos int) string { return string(s.text[s.back(pos, isBlank):pos]) }

// deeper returns how much further the text at position inner is indented than the text at position outer.
func (s *source) deeper(inner, outer int) string {
	return strings.TrimPrefix(s.indent(inner), s.indent(outer))
}

// lineStart returns the start of the line that contains pos.
func (s *source) lineStart(pos int) int { return bytes.LastIndexByte(s.text[:pos], '\n') + 1 }

// nextLine returns the start of the line after the one that contains pos.
func (s *source) nextLine(pos int) int {
	if i := bytes.IndexByte(s.text[pos:], '\n'); i >= 0 {
		return pos + i + 1
	}
	return len(s.text)
}

// beforeLineEnd steps back over the line end before pos, if there is one.
func (s *source) beforeLineEnd(pos int) int {
	switch {
	case bytes.HasSuffix(s.text[:pos], []byte("\r\n")):
		return pos - 2
	case bytes.HasSuffix(s.text[:pos], []byte("\n")):
		return pos - 1
	}
	return pos
}

// blankLineBefore reports whether the line above pos is blank, and returns that line's start. pos starts a line.
func (s *source) blankLineBefore(pos int) (start int, ok bool) {
	end := s.beforeLineEnd(pos)
	return s.back(end, isBlank), end < pos && s.startsLine(end)
}

// splice is one edit of a file: text replaces the span. With an empty span it is an insertion.
type splice struct {
	span
	text string
	// apart puts a blank line before text, unless text comes first in the file.
	apart bool
}

// spliced returns the whole file with all splices applied. Spans may overlap. Splices at the same position
// are applied in this order: plain insertions, insertions with apart set, replacements. Otherwise they keep
// their order.
func (s *source) spliced(splices []splice) []byte {
	rank := func(sp splice) int {
		switch {
		case sp.end > sp.start:
			return 2
		case sp.apart:
			return 1
		}
		return 0
	}
	slices.SortStableFunc(splices, func(a, b splice) int { return cmp.Or(a.start-b.start, rank(a)-rank(b)) })
	var parts [][]byte
	if s.bom {
		parts = append(parts, []byte(byteOrderMark))
	}
	isEmpty, pos := true, 0
	for _, sp := range splices {
		kept := s.text[pos:max(pos, sp.start)]
		parts, isEmpty = append(parts, kept), isEmpty && len(kept) == 0
		if sp.apart && !isEmpty {
			parts = append(parts, []byte(s.newline()))
		}
		parts, isEmpty = append(parts, []byte(sp.text)), isEmpty && sp.text == ""
		pos = max(pos, sp.end)
	}
	return slices.Concat(append(parts, s.text[pos:])...)
}
