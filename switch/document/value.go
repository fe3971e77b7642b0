package document

import (
	"bytes"
	"errors"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"cinch/internal/value"
)

// newValue is a value that a batch writes. It is parsed into a tree, so that later edits can add to it and
// each part can have its own fragment.
type newValue struct {
	kind     kind
	name     string     // its key, if it is a member
	text     value.JSON // nil for an object or array that the batch creates as the parent of other new values
	children []*newValue

	fragment *fragment // the exact text to write, or nil
}

var errBadValue = errors.New("the value is not JSON with unique keys and within the limit on nesting")

func parseValue(text value.JSON) (*newValue, error) {
	v := &newValue{text: bytes.TrimSpace(text)}
	if !text.IsValid(jsontext.AllowInvalidUTF8(true)) || !v.split(MaxDepth+1) {
		return nil, errBadValue
	}
	return v, nil
}

// split parses v.text into v's kind and children. It reports false if the text is nested deeper than levels.
func (v *newValue) split(levels int) bool {
	if v.kind = kindOf(v.text[0]); v.kind == scalar {
		return true
	}
	for _, f := range value.Fields(v.text) {
		v.children = append(v.children, &newValue{name: f.Name, text: f.Value})
	}
	items, _ := value.AsArray(v.text)
	for _, item := range items {
		v.children = append(v.children, &newValue{text: item})
	}
	tooDeep := func(child *newValue) bool { return !child.split(levels - 1) }
	return levels > 0 && !slices.ContainsFunc(v.children, tooDeep)
}

func (v *newValue) json() value.JSON {
	if v.text != nil {
		return v.text
	}
	fields, items := make(value.Object, len(v.children)), make([]value.JSON, len(v.children))
	for i, child := range v.children {
		items[i] = child.json()
		fields[i] = value.Field{Name: child.name, Value: items[i]}
	}
	if v.kind == array {
		return value.Array(items...)
	}
	return fields.Value()
}

func (v *newValue) hasNull() bool {
	return string(v.text) == "null" || slices.ContainsFunc(v.children, (*newValue).hasNull)
}

// allObjects reports whether v has children and all of them are objects.
func (v *newValue) allObjects() bool {
	notObject := func(child *newValue) bool { return child.kind != object }
	return len(v.children) > 0 && !slices.ContainsFunc(v.children, notObject)
}
