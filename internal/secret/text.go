package secret

import (
	"iter"
	"slices"
	"strings"
)

// maxValue bounds how far one value or one command is read, which keeps a search linear.
const maxValue = 4 << 10

// runs yields the start and end of each unbroken run of bytes for which class is true.
func runs(text string, class func(byte) bool) iter.Seq2[int, int] {
	return func(yield func(start, end int) bool) {
		for at := 0; at < len(text); at++ {
			start := at
			if at = skip(text, at, class); at > start && !yield(start, at) {
				return
			}
		}
	}
}

// skip returns the offset of the first byte in text[at:] for which class is false, or len(text).
func skip(text string, at int, class func(byte) bool) int {
	for at < len(text) && class(text[at]) {
		at++
	}
	return at
}

// skipBack is like skip, but goes backwards: it returns the start of the run of class bytes that ends at offset at.
func skipBack(text string, at int, class func(byte) bool) int {
	for at > 0 && class(text[at-1]) {
		at--
	}
	return at
}

func isDigit(c byte) bool    { return '0' <= c && c <= '9' }
func isUpper(c byte) bool    { return 'A' <= c && c <= 'Z' }
func isLower(c byte) bool    { return 'a' <= c && c <= 'z' }
func isLetter(c byte) bool   { return isUpper(c) || isLower(c) }
func isAlnum(c byte) bool    { return isDigit(c) || isLetter(c) }
func isHex(c byte) bool      { return isDigit(c) || 'a' <= c|0x20 && c|0x20 <= 'f' }
func isWordByte(c byte) bool { return isAlnum(c) || c == '_' || c == '-' }
func isBlank(c byte) bool    { return c == ' ' || c == '\t' }
func isQuote(c byte) bool    { return c == '"' || c == '\'' }
func isVisible(c byte) bool  { return c > ' ' }

// isValueByte reports whether c continues a value that has no quotes.
func isValueByte(c byte) bool { return isVisible(c) && strings.IndexByte("\"'`\\;&|,)", c) < 0 }

func all(text string, class func(byte) bool) bool { return skip(text, 0, class) == len(text) }

func some(text string, class func(byte) bool) bool {
	return !all(text, func(c byte) bool { return !class(c) })
}

func containsAny(text string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}

func startsWithAny(text string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(text, prefix) })
}
