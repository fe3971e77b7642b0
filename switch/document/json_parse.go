package document

import (
	"bytes"
	"errors"
	"hash/maphash"

	"github.com/go-json-experiment/json/jsontext"

	"cinch/generations"
	"cinch/internal/value"
)

func (d *Doc) parseJSON() error {
	d.plain, d.seed = d.text, maphash.MakeSeed()
	s := jsonScanner{Doc: d, input: d.text}
	first := s.next()
	d.root = &node{span: span{s.pos, s.pos}, from: s.pos, kind: object, index: &jsonIndex{}}
	if first == 0 {
		return s.err
	} else if first != '{' {
		return d.errorAt(s.pos, "the document is not a JSON object")
	}
	s.list(1, d.root.index)
	d.root.end = s.pos
	if s.next() != 0 {
		return d.errorAt(s.pos, "text follows the brace that closes the document")
	}
	return s.err
}

func (d *Doc) jsonComment(start int) (span, error) {
	rest := d.text[start:]
	isLine := bytes.HasPrefix(rest, []byte("//"))
	switch {
	case !isLine && !bytes.HasPrefix(rest, []byte("/*")):
		return span{}, d.errorAt(start, "not valid JSON: a slash outside a string")
	case d.rules.Format == generations.JSON:
		return span{}, d.errorAt(start, "a comment, which the agent cannot read in this file")
	case isLine:
		end := d.beforeLineEnd(d.nextLine(start))
		// Some parsers end the comment at a lone CR and others do not, so the file has no sure meaning.
		if bytes.ContainsRune(bytes.TrimSpace(d.text[start:end]), '\r') {
			return span{}, d.errorAt(start, loneCR)
		}
		return span{start, end}, nil
	}
	length := bytes.Index(rest[2:], []byte("*/"))
	if length < 0 {
		return span{}, d.errorAt(start, "a comment that is never closed")
	}
	return span{start, start + length + len("/**/")}, nil
}

func kindOf(first byte) kind {
	switch first {
	case '{':
		return object
	case '[':
		return array
	}
	return scalar
}

func (d *Doc) compactJSON(n *node) (value.JSON, error) {
	if n.start == n.end {
		return value.JSON("{}"), nil
	}
	text, err := jsontext.AppendFormat(nil, d.plain[n.start:n.end],
		jsontext.AllowInvalidUTF8(true), jsontext.PreserveRawStrings(true))
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		// Parse has reported every syntax error except duplicate keys.
		return nil, d.errorAt(n.start+int(syntax.ByteOffset), duplicateKey)
	}
	return text, err
}
