package shared

import (
	"bytes"
	"maps"
	"slices"

	"cinch/generations"
	"cinch/generations/content"
	"cinch/internal/value"
)

// Blank reports whether data, ignoring white space, is empty, "{}", or seed, the text that a new file starts from.
func Blank(data []byte, seed string) bool {
	if len(data) > len(seed)+1024 {
		return false
	}
	squeezed := string(bytes.Join(bytes.Fields(data), nil))
	return squeezed == "" || squeezed == "{}" || squeezed == string(bytes.Join(bytes.Fields([]byte(seed)), nil))
}

// Alike reports whether two versions of a file have the same content. In JSON and TOML it ignores order and grouping,
// because an entry that cinch removed and restored may have moved. So it would miss a user's reordering, and suits only
// versions between which cinch alone has written.
func Alike(rules generations.Document, a, b []byte) bool {
	if bytes.Equal(a, b) {
		return true
	}
	if rules.Format == generations.Markdown {
		words := func(text []byte) [][]byte { return bytes.Fields(bytes.TrimPrefix(text, []byte("\ufeff"))) }
		return slices.EqualFunc(words(a), words(b), bytes.Equal)
	}
	ours, readable := leavesOf(rules, a)
	theirs, alsoReadable := leavesOf(rules, b)
	return readable && alsoReadable && maps.Equal(ours, theirs)
}

// leavesOf returns the set of a JSON or TOML file's scalars. Each is hashed together with the keys that lead to it.
func leavesOf(rules generations.Document, data []byte) (leaves map[content.Hash]bool, readable bool) {
	f, err := Parse(rules, data)
	if err != nil {
		return nil, false
	}
	leaves = map[content.Hash]bool{}
	var add func(keys string, v value.JSON)
	add = func(keys string, v value.JSON) {
		object, isObject := value.AsObject(v)
		items, isArray := value.AsArray(v)
		for _, m := range object {
			add(keys+"\x00"+m.Name, m.Value)
		}
		for _, item := range items {
			if rules.Filler == nil || !value.Equal(item, rules.Filler) {
				add(keys, item)
			}
		}
		if !isObject && !isArray {
			leaves[content.Sum([]byte(keys+"\x01"+canonical(v)))] = true
		}
	}
	root, err := f.Get()
	add("", root)
	return leaves, err == nil
}
