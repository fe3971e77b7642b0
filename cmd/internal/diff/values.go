package diff

import (
	"bytes"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"cinch/generations"
	"cinch/internal/secret"
	"cinch/internal/value"
	"cinch/switch/plan"
	"cinch/switch/shared"
)

const hiddenValue = `"(hidden)"`

func hide(string) string { return "(hidden, since a line that cinch did not write may be secret)" }

// diffPart compares two versions of an entry in a shared file. It shows a value or line only if one of the versions
// in fromCinch has it too, because anything else may be private.
func diffPart(e *generations.Entry, before, after []byte, fromCinch ...[]byte) string {
	spot := shared.Spot{Kind: e.Kind, Nest: e.Nest}
	show := func(data []byte) []byte {
		if data != nil && e.Kind == generations.Passage {
			data = append(slices.Clip(data), '\n') // a passage is stored without its last line end
		}
		if data == nil || e.Kind == generations.Block || e.Kind == generations.Passage {
			return rewriteUnknownLines(data, hide, fromCinch...)
		}
		known := map[string]bool{}
		for _, v := range fromCinch {
			if v == nil {
				continue
			}
			mapLeaves(v, func(leaf value.JSON) value.JSON {
				known[value.Text(leaf)] = true
				return leaf
			})
		}
		v := mapLeaves(spot.Grouped(data), func(leaf value.JSON) value.JSON {
			if known[value.Text(leaf)] {
				return leaf
			}
			return value.JSON(hiddenValue)
		})
		_ = v.Indent(jsontext.WithIndent("  ")) // after an error, the value is shown on one line
		return append(v, '\n')
	}
	name := strings.TrimSpace(string(e.Path) + " " + plan.KeyOf(e))
	return unified(name, textOf(show(before)), textOf(show(after)), !spot.Same(before, after))
}

// mapLeaves returns a copy of v in which each scalar has been passed through replace. It sorts the keys of each object,
// so that a change of their order alone shows no difference.
func mapLeaves(v value.JSON, replace func(value.JSON) value.JSON) value.JSON {
	if object, ok := value.AsObject(v); ok {
		for i, m := range object {
			object[i] = value.Field{Name: secret.Mask(m.Name), Value: mapLeaves(m.Value, replace)}
		}
		slices.SortStableFunc(object, func(a, b value.Field) int { return strings.Compare(a.Name, b.Name) })
		return object.Value()
	}
	items, ok := value.AsArray(v)
	if !ok {
		return replace(v).Clone()
	}
	replaced := make([][]byte, len(items))
	for i, item := range items {
		replaced[i] = mapLeaves(item, replace)
	}
	return slices.Concat([]byte("["), bytes.Join(replaced, []byte(",")), []byte("]"))
}
