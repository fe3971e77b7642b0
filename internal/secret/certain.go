package secret

import (
	"bytes"
	"strings"
)

// A Scanner finds the first certain credential in the bytes that are written to it: a private key, or a random token
// with a well-known prefix. A finding stops a build, so it ignores the samples that manuals show, and binary files. It
// skips most bytes unread, so that it can run while a file is hashed. The zero Scanner is ready to use.
type Scanner struct {
	// text holds the bytes that are not yet searched. Except at the start of the file, text[0] was searched already,
	// and is kept to tell whether text[1] starts a word.
	text    []byte
	from    int // the offset in text at which the search goes on
	lines   int // the number of line ends before text
	stopped bool
	found   Finding
}

const (
	// lookahead is the most bytes that are read from the start of a possible credential to decide whether it is one.
	lookahead = 512
	// shortestCertain is the least length of a token that a Scanner reports.
	shortestCertain = 20
)

// Write implements io.Writer, and never fails.
func (s *Scanner) Write(p []byte) (int, error) {
	const piece = 64 << 10
	for rest := p; len(rest) > 0 && !s.stopped; rest = rest[min(len(rest), piece):] {
		if s.text = append(s.text, rest[:min(len(rest), piece)]...); len(s.text) >= piece {
			end := len(s.text) - lookahead
			s.search(end)
			s.lines += bytes.Count(s.text[:end-1], []byte("\n"))
			s.text, s.from = append(s.text[:0], s.text[end-1:]...), 1
		}
	}
	return len(p), nil
}

// First returns the first credential, if there is one. Call it after the last Write.
func (s *Scanner) First() (Finding, bool) {
	if !s.stopped {
		s.search(len(s.text))
	}
	return s.found, s.found.Kind != ""
}

// search looks for a credential that starts before the offset end of s.text.
func (s *Scanner) search(end int) {
	if s.stopped = bytes.IndexByte(s.text, 0) >= 0; s.stopped {
		return
	}
	start, kind := firstToken(s.text, s.from, end), Token
	if key := firstPrivateKey(s.text, s.from, start); key < start {
		start, kind = key, PrivateKey
	}
	if s.stopped = start < end; s.stopped {
		s.found = Finding{Line: 1 + s.lines + bytes.Count(s.text[:start], []byte("\n")), Kind: kind}
	}
}

// tokenBytes has a 1 for each byte that a token may contain.
const tokenBytes = "" +
	"0000000000000000" + "0000000000000000" + "0000000000000110" + "1111111111000000" + // - . and digits
	"0111111111111111" + "1111111111100001" + "0111111111111111" + "1111111111100000" //   capitals, _ and small letters

func isTokenByte(c byte) bool { return int(c) < len(tokenBytes) && tokenBytes[c] == '1' }

// firstToken returns the offset of the first certain token that starts in text[from:end], or end.
func firstToken(text []byte, from, end int) int {
	for start := from; start < end && start+shortestCertain <= len(text); {
		// Check the next shortestCertain bytes from the last one backwards. If one cannot be in a token, no token that
		// is long enough starts at or before it, so the search jumps past it.
		last := start + shortestCertain - 1
		for last >= start && isTokenByte(text[last]) {
			last--
		}
		if last >= start {
			start = last + 1
			continue
		}
		for ; start < end && isTokenByte(text[start]); start++ {
			if (start == 0 || !isWordByte(text[start-1])) && isCertainToken(text[start:]) {
				return start
			}
		}
	}
	return end
}

// isCertainToken reports whether text starts with a token that is neither a sample nor meant to be public.
func isCertainToken(text []byte) bool {
	length := 0
	for length < min(len(text), lookahead) && isTokenByte(text[length]) {
		length++
	}
	word := string(text[:length])
	// These prefixes are not certain: web pages publish Google's API keys (AIza) and JWTs (eyJ), manuals show Stripe's
	// test keys (sk_test_), and "dapi" occurs by chance in base64.
	if _, ok := findKnownToken(word, 0); !ok || startsWithAny(word, "AIza", "eyJ", "sk_test_", "dapi") {
		return false
	}
	return isRandom(word) && !countsUp(word) &&
		!containsAny(strings.ToLower(word), "example", "sample", "dummy", "fake", "your", "abc123")
}

// countsUp reports whether text has six letters or digits in their order, such as abcdef or 123456.
func countsUp(text string) bool {
	text = strings.ToLower(text)
	for i, length := 1, 1; i < len(text); i++ {
		if length++; text[i] != text[i-1]+1 {
			length = 1
		} else if length == 6 {
			return true
		}
	}
	return false
}

// firstPrivateKey returns the offset in text of the first "PRIVATE KEY" header in text[from:end] that is followed by
// real key data, and not by a shortened sample. It returns end if there is none.
func firstPrivateKey(text []byte, from, end int) int {
	const keyLine = 64 // the length of a full line of base64 in a key
	for {
		i := bytes.Index(text[from:], []byte("PRIVATE KEY"))
		if from += i; i < 0 || from >= end {
			return end
		}
		body, _, _ := strings.Cut(string(text[from:min(len(text), from+lookahead)]), "-----END")
		isHeader := startsWithAny(body, "PRIVATE KEY-----", "PRIVATE KEY BLOCK-----") &&
			!strings.Contains(body, "-----BEGIN")
		for start, stop := range runs(body, isKeyByte) {
			if isHeader && stop-start >= keyLine && isRandom(body[start:stop]) && !containsAny(body, "...", "…") {
				return from
			}
		}
		from++
	}
}
