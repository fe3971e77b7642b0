package emitters

import (
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/agnivade/levenshtein"

	"cinch/internal/toml"
	"cinch/internal/value"
)

// Enum is a string type for which a definition may give only the values that Choices lists.
type Enum interface{ Choices() []string }

func choices[T ~string](values ...T) []string {
	names := make([]string, len(values))
	for i, v := range values {
		names[i] = string(v)
	}
	return names
}

// Keys lists the fields of struct type t that have a toml key, including the fields of embedded structs.
func Keys(t reflect.Type) []reflect.StructField {
	var fields []reflect.StructField
	for field := range t.Fields() {
		if name := field.Tag.Get("toml"); field.Anonymous {
			for _, inner := range Keys(field.Type) {
				inner.Index = slices.Concat(field.Index, inner.Index)
				fields = append(fields, inner)
			}
		} else if name != "" && name != "-" {
			fields = append(fields, field)
		}
	}
	return fields
}

// keysByType caches, for each struct type, its Keys by name.
var keysByType sync.Map

func keysOf(t reflect.Type) map[string]reflect.StructField {
	if known, ok := keysByType.Load(t); ok {
		return known.(map[string]reflect.StructField)
	}
	keys := map[string]reflect.StructField{}
	for _, field := range Keys(t) {
		keys[field.Tag.Get("toml")] = field
	}
	keysByType.Store(t, keys)
	return keys
}

// decoder fills an Agent from a definition's parsed TOML, and reports each unknown key and each value of the wrong
// type. The decoder of the go-toml library is not used: it would ignore the case of a key, lose the order of a table,
// and name Go's types in its messages.
type decoder struct {
	*definitionCheck
	tree *toml.Tree
}

// decode stores the value of the TOML node id in the Go value to.
func (d decoder) decode(id toml.ID, to reflect.Value) {
	if to.Kind() == reflect.Pointer {
		to.Set(reflect.New(to.Type().Elem()))
		to = to.Elem()
	}
	switch t, kind := to.Type(), d.tree.Nodes[id].Kind; {
	case t == reflect.TypeFor[Literal]():
		to.SetBytes(d.tree.AppendJSON(nil, id))
	case t == reflect.TypeFor[value.Object]() && kind == toml.Table:
		to.Set(reflect.ValueOf(append(value.Object{}, value.Fields(d.tree.AppendJSON(nil, id))...)))
	case t.Kind() == reflect.Struct && kind == toml.Table:
		d.decodeStruct(id, to)
	case t.Kind() == reflect.Map && kind == toml.Table:
		to.Set(reflect.MakeMap(t))
		for member := range d.tree.Members(id) {
			name, item := reflect.New(t.Key()).Elem(), reflect.New(t.Elem()).Elem()
			d.setText(member, name, d.tree.Name(member))
			d.decode(member, item)
			to.SetMapIndex(name, item)
		}
	case t.Kind() == reflect.Slice && kind == toml.Array && t != reflect.TypeFor[value.Object]():
		d.decodeList(id, to)
	case t.Kind() == reflect.String && kind == toml.String:
		d.setText(id, to, d.tree.Text(id))
	case t.Kind() == reflect.Bool && kind == toml.Bool:
		to.SetBool(string(d.tree.Text(id)) == "true")
	case t.Kind() == reflect.Int && kind == toml.Integer:
		number, _ := d.tree.Integer(id) // the parser has checked it
		if to.SetInt(number); number < 0 || number > math.MaxInt32 {
			d.fail(d.key(id), "must be %s to %d", TypeName(t), math.MaxInt32)
		}
	default:
		d.fail(d.key(id), "must be %s", TypeName(t))
	}
}

func (d decoder) decodeStruct(id toml.ID, to reflect.Value) {
	keys := keysOf(to.Type())
	for member := range d.tree.Members(id) {
		field, known := keys[string(d.tree.Name(member))]
		if !known {
			similar := nearest(string(d.tree.Name(member)), slices.Sorted(maps.Keys(keys)))
			d.fail(d.key(member), "unknown key; did you mean %s?", similar)
			continue
		}
		if only := strings.Fields(field.Tag.Get("for")); len(only) > 0 {
			if feature, _, _ := strings.Cut(d.key(id), "."); !slices.Contains(only, feature) {
				d.fail(d.key(member), "only a place of %s has this key; remove it", strings.Join(only, " or "))
				continue
			}
		}
		d.decode(member, to.FieldByIndex(field.Index))
	}
}

func (d decoder) decodeList(id toml.ID, to reflect.Value) {
	items := slices.Collect(d.tree.Members(id))
	to.Set(reflect.MakeSlice(to.Type(), len(items), len(items)))
	for i, item := range items {
		if d.tree.Nodes[item].Kind == toml.String && len(d.tree.Text(item)) == 0 {
			d.fail(d.key(item), "is empty; remove it from the list")
		} else {
			d.decode(item, to.Index(i))
		}
	}
}

// setText stores text in the string to. If the type of to is an Enum, text must be one of its choices.
func (d decoder) setText(id toml.ID, to reflect.Value, text []byte) {
	to.SetString(string(text))
	if enum, ok := to.Addr().Interface().(Enum); ok && !slices.Contains(enum.Choices(), to.String()) {
		d.fail(d.key(id), "%q is unknown; use one of %s", text, strings.Join(enum.Choices(), ", "))
	}
}

// key names a node in a message, as in "skills.user[1].path".
func (d decoder) key(id toml.ID) string {
	switch parent := d.tree.Nodes[id].Parent; {
	case id == toml.Root:
		return ""
	case d.tree.Nodes[parent].Kind == toml.Array:
		return fmt.Sprintf("%s[%d]", d.key(parent), slices.Index(slices.Collect(d.tree.Members(parent)), id)+1)
	default:
		return strings.TrimPrefix(d.key(parent)+"."+value.TOMLKey(string(d.tree.Name(id))), ".")
	}
}

// TypeName says in plain words what a key of this Go type holds.
func TypeName(t reflect.Type) string {
	switch {
	case t == reflect.TypeFor[Literal]():
		return "any value"
	case t.Kind() == reflect.String:
		return "a string"
	case t.Kind() == reflect.Bool:
		return "true or false"
	case t.Kind() == reflect.Int:
		return "a whole number from 0"
	case t.Kind() != reflect.Slice || t == reflect.TypeFor[value.Object]():
		return "a table"
	case t.Elem().Kind() == reflect.String:
		return "a list of strings"
	case t.Elem().Kind() == reflect.Slice:
		return "a list of lists"
	}
	return "a list of tables"
}

// nearest returns the known name that name is most likely a typo of, or "" if none is known.
func nearest(name string, known []string) string {
	if len(known) == 0 {
		return ""
	}
	name = strings.ToLower(name[:min(len(name), 64)])
	distance := func(to string) int { return levenshtein.ComputeDistance(strings.ToLower(to), name) }
	return slices.MinFunc(known, func(a, b string) int { return distance(a) - distance(b) })
}
