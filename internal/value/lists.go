package value

import (
	"bytes"
	"regexp"
	"slices"
	"sync"
	"unicode/utf8"
)

const listItem = `(?:"(?:[^"\\\n]|\\.)*"|[\w.+-]+)`

// plainList matches a JSON list of scalars that starts a line or follows a key, from the indent of its first line to
// the end of its last. The groups are the indent, the key, the items and the comma after the list.
var plainList = sync.OnceValue(func() *regexp.Regexp {
	const items = listItem + `(?:,\s*` + listItem + `)*`
	return regexp.MustCompile(`(?m)^( +)(` + listItem + `: )?\[\s*(` + items + `)\s*\](,?)$`)
})

var plainItem = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(listItem) })

// FoldLists formats lists of scalars as Prettier does: on one line if that fits in 80 columns, and
// otherwise with a line for each item. The text is JSON that is indented by two spaces.
func FoldLists(text []byte) []byte {
	const width = 80
	return plainList().ReplaceAllFunc(text, func(list []byte) []byte {
		parts := plainList().FindSubmatch(list)
		indent, key, items, comma := parts[1], parts[2], plainItem().FindAll(parts[3], -1), parts[4]
		line := slices.Concat(indent, key, []byte("["), bytes.Join(items, []byte(", ")), []byte("]"), comma)
		if utf8.RuneCount(line) <= width {
			return line
		}
		outer, inner := "\n"+string(indent), "\n  "+string(indent)
		itemLines := bytes.Join(items, []byte(","+inner))
		return slices.Concat(indent, key, []byte("["+inner), itemLines, []byte(outer+"]"), comma)
	})
}
