package generations

import (
	"fmt"
	"path"
	"slices"
)

// Origin is a file of the source, and perhaps a line in it.
type Origin struct {
	File string `json:"file"` // relative to the source, or "@input/..."
	Line int    `json:"line,omitzero"`
	// Private is set if other users may not read the file, or some file inside it. A switch then keeps them from
	// reading the item's new files too.
	Private bool `json:"private,omitzero"`
}

func (o Origin) String() string {
	if o.Line == 0 {
		return o.File
	}
	return fmt.Sprintf("%s:%d", o.File, o.Line)
}

// Origins says where in the source each item is defined. Its keys are a target's ID, and then an item.
type Origins map[string]map[string][]Origin

// MarkPrivate sets Private in each origin that is, or contains, one of files. If some file belongs to no origin, as
// with the target of a link, it may be a part of any item, and so all origins are marked.
func (o Origins) MarkPrivate(files []string) {
	if len(files) == 0 {
		return
	}
	isPrivate, marksAll := map[string]bool{}, false // isPrivate has a key for each origin's file
	for origin := range o.all {
		isPrivate[origin.File] = false
	}
	for _, file := range files {
		hasOrigin := false
		for ; file != path.Dir(file); file = path.Dir(file) {
			if _, isOrigin := isPrivate[file]; isOrigin {
				isPrivate[file], hasOrigin = true, true
			}
		}
		marksAll = marksAll || !hasOrigin
	}
	for origin := range o.all {
		origin.Private = marksAll || isPrivate[origin.File]
	}
}

// IsPrivate reports whether an entry comes from a private origin.
func (o Origins) IsPrivate(e *Entry) bool {
	return slices.ContainsFunc(o[e.Target][e.Item], func(origin Origin) bool { return origin.Private })
}

// HasPrivate reports whether any origin is private.
func (o Origins) HasPrivate() bool {
	for origin := range o.all {
		if origin.Private {
			return true
		}
	}
	return false
}

func (o Origins) all(yield func(*Origin) bool) {
	for _, items := range o {
		for _, list := range items {
			for i := range list {
				if !yield(&list[i]) {
					return
				}
			}
		}
	}
}
