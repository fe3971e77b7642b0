package document

import (
	"bytes"
	"encoding/binary"
	"math/bits"

	"cinch/generations"
)

// jsonScanner validates JSON with comments in one pass, and builds no tree. It must be fast, because every run of cinch
// reads files in which agents keep megabytes of state. hujson is too slow, and jsontext needs a second pass for
// comments and depth; BenchmarkJSONReaders compares the three.
type jsonScanner struct {
	*Doc
	// input is Doc.text during Parse. In later scans it is Doc.plain, which has no comments or trailing commas.
	input []byte
	pos   int
	err   error
}

const notJSON = "not valid JSON: look for a missing or extra comma, quote, backslash or bracket"

// fail records the first error, and ends the scan.
func (s *jsonScanner) fail(err error) {
	if s.err == nil {
		s.err = err
	}
	s.pos = len(s.input)
}

// unexpected fails at the current position.
func (s *jsonScanner) unexpected() {
	switch {
	case s.err != nil:
	case s.pos >= len(s.input):
		s.fail(s.errorAt(s.back(len(s.input), isSpace), "not valid JSON: the file ends before all is closed"))
	default:
		s.fail(s.errorAt(s.pos, notJSON))
	}
}

// next skips white space and comments. It returns the byte after them, or 0 at the end.
func (s *jsonScanner) next() byte {
	for {
		input, pos := s.input, s.pos
		for pos < len(input) && input[pos] <= ' ' && isSpace(input[pos]) {
			pos++
			for pos+4 <= len(input) && string(input[pos:pos+4]) == "    " { // for speed: much of a file is indentation
				pos += 4
			}
		}
		if s.pos = pos; pos == len(input) {
			return 0
		} else if input[pos] != '/' {
			return input[pos]
		}
		if comment, err := s.jsonComment(pos); err != nil {
			s.fail(err)
		} else {
			s.comments, s.pos = append(s.comments, comment), comment.end
			s.blank(comment)
		}
	}
}

// value skips one value. depth is the number of objects and arrays around the value.
func (s *jsonScanner) value(depth int) {
	switch s.next() {
	case '"':
		s.quoted()
	case '{', '[':
		s.list(depth+1, nil)
	case 't':
		s.word("true")
	case 'f':
		s.word("false")
	case 'n':
		s.word("null")
	default:
		s.number()
	}
}

// list skips an object or an array. If index is set, list adds each item to it.
func (s *jsonScanner) list(depth int, index *jsonIndex) {
	if depth > MaxDepth {
		s.fail(s.tooDeep(s.pos))
		return
	}
	kind := kindOf(s.input[s.pos])
	closing := kind.brackets()[1]
	s.pos++
	for more := s.next() != closing; more; {
		from := s.pos
		if kind == object {
			if s.quoted(); !s.skip(':') {
				s.expect(':')
			}
			s.next()
		}
		start := s.pos
		s.value(depth)
		if index != nil {
			index.items = append(index.items, jsonItem{uint32(from), uint32(start), uint32(s.pos)})
		}
		more = s.next() == ',' && s.commaBeforeItem(closing)
	}
	s.expect(closing)
}

// commaBeforeItem skips a comma, and reports whether an item follows it.
func (s *jsonScanner) commaBeforeItem(closing byte) bool {
	comma := s.pos
	s.pos++
	switch {
	case s.next() != closing:
		return true
	case s.rules.Format == generations.JSON || s.rules.NoTrailingCommas:
		s.fail(s.errorAt(comma, "a trailing comma, which the agent cannot read"))
	default:
		s.blank(span{comma, comma + 1})
	}
	return false
}

// skip skips the next byte, if that is c.
func (s *jsonScanner) skip(c byte) bool {
	found := s.pos < len(s.input) && s.input[s.pos] == c
	if found {
		s.pos++
	}
	return found
}

func (s *jsonScanner) expect(c byte) {
	if s.next() == c {
		s.pos++
	} else {
		s.unexpected()
	}
}

func (s *jsonScanner) word(word string) {
	for i := range len(word) {
		if !s.skip(word[i]) {
			s.unexpected()
		}
	}
}

func (s *jsonScanner) number() {
	s.skip('-')
	if !s.skip('0') {
		s.digits()
	}
	if s.skip('.') {
		s.digits()
	}
	if s.skip('e') || s.skip('E') {
		_ = s.skip('+') || s.skip('-')
		s.digits()
	}
}

func (s *jsonScanner) digits() {
	start := s.pos
	for s.pos < len(s.input) && '0' <= s.input[s.pos] && s.input[s.pos] <= '9' {
		s.pos++
	}
	if s.pos == start {
		s.unexpected()
	}
}

const hexDigits = "0123456789abcdefABCDEF"

// quoted skips a string. It accepts invalid Unicode, as JavaScript does.
func (s *jsonScanner) quoted() {
	if s.pos == len(s.input) || s.input[s.pos] != '"' {
		s.unexpected()
		return
	}
	for input, pos := s.input, s.pos+1; s.err == nil; {
		if pos+8 <= len(input) {
			special := specialBytes(binary.LittleEndian.Uint64(input[pos:]))
			if special == 0 {
				pos += 8
				continue
			}
			pos += bits.TrailingZeros64(special) / 8
		}
		switch {
		case pos < len(input) && input[pos] == '"':
			s.pos = pos + 1
			return
		case pos+1 < len(input) && input[pos] == '\\' && isEscaped(input[pos+1]):
			pos += 2
		case pos < len(input) && input[pos] != '\\' && input[pos] >= ' ':
			pos++
		default:
			s.pos = pos
			s.word(`\u`)
			if digits := input[s.pos:min(s.pos+4, len(input))]; len(bytes.Trim(digits, hexDigits)) > 0 {
				s.unexpected()
			}
			pos = min(s.pos+4, len(input))
		}
	}
}

// isEscaped reports whether a backslash followed by c is a complete JSON escape, such as \n. \u is not: it needs
// digits.
func isEscaped(c byte) bool {
	return c == '"' || c == '\\' || c == 'n' || c == 't' || c == 'r' || c == '/' || c == 'b' || c == 'f'
}

// specialBytes looks for a quote, a backslash or a control character in eight bytes at once, and returns 0 if there is
// none. Otherwise the result's lowest set bit lies in the first such byte. The XORs turn quotes and backslashes into
// zero, and each subtraction sets the top bit of a byte that is less than the amount subtracted.
func specialBytes(word uint64) uint64 {
	const everyByte = 0x0101010101010101
	quotes, backslashes := word^everyByte*'"', word^everyByte*'\\'
	tooSmall := (quotes - everyByte) | (backslashes - everyByte) | (word - everyByte*' ')
	return tooSmall &^ word & (everyByte * 0x80)
}

// blank overwrites a comment or a trailing comma with spaces in d.plain. The first call copies d.plain, which
// shares its memory with d.text until then.
func (d *Doc) blank(at span) {
	if &d.plain[0] == &d.text[0] {
		d.plain = bytes.Clone(d.text)
	}
	for i := at.start; i < at.end; i++ {
		d.plain[i] = ' '
	}
}
