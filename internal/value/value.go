// Package value builds, takes apart and compares the values of JSON and TOML
// files. A value is always held as JSON text, in which objects keep their order.
package value

import (
	"bytes"
	"strconv"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
)

// JSON is one value as compact JSON text, also when it is meant for a TOML file.
// Nil stands for no value.
type JSON = jsontext.Value

// Quote returns text as a JSON string. Bytes that are not UTF-8 become U+FFFD.
func Quote(text string) JSON {
	quoted, _ := jsontext.AppendQuote(make([]byte, 0, len(text)+2), text)
	return quoted
}

// Number returns n as a JSON number.
func Number(n int64) JSON { return strconv.AppendInt(nil, n, 10) }

// Strings returns texts as a JSON array.
func Strings(texts []string) JSON {
	items := make([]JSON, len(texts))
	for i, text := range texts {
		items[i] = Quote(text)
	}
	return Array(items...)
}

// Array returns items as a JSON array.
func Array(items ...JSON) JSON {
	array := append(make([]byte, 0, 64), '[')
	for i, item := range items {
		if i > 0 {
			array = append(array, ',')
		}
		array = append(array, item...)
	}
	return append(array, ']')
}

// Text returns the text of a string, and the JSON of any other value.
func Text(v JSON) string {
	if v.Kind() != '"' {
		return string(v)
	}
	text, _ := jsontext.AppendUnquote(make([]byte, 0, 64), v)
	return string(text)
}

// Empty reports whether v is an object or array with nothing in it.
func Empty(v JSON) bool { return string(v) == "{}" || string(v) == "[]" }

// AsArray splits v into its items, if it is an array.
func AsArray(v JSON) (items []JSON, ok bool) {
	ok = children(v, '[', func(child JSON) { items = append(items, child) })
	return items, ok
}

var decoders = sync.Pool{New: func() any { return new(jsontext.Decoder) }}

// children calls each with every direct child of v, as a slice of v: the items of an array, or the names and values of
// an object in turn. It reports whether v is a well-formed value of this kind.
func children(v JSON, kind jsontext.Kind, each func(JSON)) bool {
	if v.Kind() != kind {
		return false
	}
	d := decoders.Get().(*jsontext.Decoder)
	defer decoders.Put(d)
	d.Reset(bytes.NewBuffer(v), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	_, _ = d.ReadToken() // Kind has seen the opening bracket
	for next := d.PeekKind(); next != '}' && next != ']'; next = d.PeekKind() {
		child, err := d.ReadValue()
		if err != nil {
			return false
		}
		end := int(d.InputOffset())
		each(v[end-len(child) : end : end])
	}
	return true
}
