package value

import (
	"bytes"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
)

// Field is one name and value of an Object.
type Field struct {
	Name  string
	Value JSON
}

// Object is a JSON object that keeps its order. No method changes its receiver.
type Object []Field

// AsObject splits v into its fields, if it is an object.
func AsObject(v JSON) (o Object, ok bool) {
	const usualFields = 4
	named := false
	ok = children(v, '{', func(child JSON) {
		named = !named
		if named {
			o = append(slices.Grow(o, usualFields-min(len(o), usualFields)), Field{Name: Text(child)})
		} else {
			o[len(o)-1].Value = child
		}
	})
	return o, ok
}

// Fields lists the fields of v. A value that is no object has none.
func Fields(v JSON) Object {
	o, _ := AsObject(v)
	return o
}

// At returns the nested value that the keys lead to, or nil. At(v, "a", "b") is 1 for
// {"a":{"b":1}}.
func At(v JSON, keys ...string) JSON {
	for _, key := range keys {
		if !bytes.Contains(v, []byte(key)) && !bytes.Contains(v, []byte(`\`)) {
			return nil // the key cannot be in v, and this check is several times faster than parsing v
		}
		v = Fields(v).Get(key)
	}
	return v
}

// Index returns the position of a field, or -1.
func (o Object) Index(name string) int {
	return slices.IndexFunc(o, func(f Field) bool { return f.Name == name })
}

// Get returns the value of a field, or nil.
func (o Object) Get(name string) JSON {
	if i := o.Index(name); i >= 0 {
		return o[i].Value
	}
	return nil
}

// With returns a copy of o in which the field holds v. A new field goes last, and
// a nil v removes the field.
func (o Object) With(name string, v JSON) Object {
	o = append(make(Object, 0, len(o)+1), o...)
	switch i := o.Index(name); {
	case i < 0 && v != nil:
		return append(o, Field{name, v})
	case i >= 0 && v == nil:
		return slices.Delete(o, i, i+1)
	case i >= 0:
		o[i].Value = v
	}
	return o
}

// Text is like With, but sets the field to the JSON string for text.
func (o Object) Text(name, text string) Object { return o.With(name, Quote(text)) }

// Merge returns a copy of o with each of fields added or replaced. If o and fields both have an object under the same
// name, those two objects are merged in the same way.
func (o Object) Merge(fields Object) Object {
	for _, f := range fields {
		if old := o.Get(f.Name); old.Kind() == '{' && f.Value.Kind() == '{' {
			f.Value = Fields(old).Merge(Fields(f.Value)).Value()
		}
		o = o.With(f.Name, f.Value)
	}
	return o
}

// Value encodes o.
func (o Object) Value() JSON {
	v := append(make([]byte, 0, 128), '{')
	for i, f := range o {
		if i > 0 {
			v = append(v, ',')
		}
		v, _ = jsontext.AppendQuote(v, f.Name)
		v = append(append(v, ':'), f.Value...)
	}
	return append(v, '}')
}

// JSON is the text of a JSON file that holds the object.
func (o Object) JSON() []byte {
	text := o.Value()
	_ = text.Indent(jsontext.WithIndent("  ")) // it was just encoded, so it is valid
	return append(text, '\n')
}
