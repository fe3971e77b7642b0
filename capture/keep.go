package capture

import (
	"errors"
	"slices"

	"cinch/build/inputs"
	"cinch/build/source"
	"cinch/capture/homes"
	"cinch/internal/value"
	"cinch/switch/document"
)

// loadKeeping loads the draft. The loader refuses a file with a credential unless the source's keep list has the file's
// path, but --keep gives an item's ID. So if a refused file belongs to an item that --keep names, loadKeeping adds the
// path to the keep list, and loads again.
func (w *writer) loadKeeping() (*source.Source, error) {
	src, err := w.load(w.draft)
	faults, ok := errors.AsType[*source.DraftErrors](err)
	if !ok {
		return src, err
	}
	var edits []document.Edit
	for _, file := range filter(faults.WithCredentials, w.isFromKeptItem) {
		edits = append(edits,
			document.Edit{Op: document.Append, Path: document.Keys(source.KeepKey), Value: value.Quote(file)})
	}
	if edits == nil {
		return nil, err
	} else if err := w.draft.EditTOML(w.sources.main, edits...); err != nil {
		return nil, err
	}
	return w.load(w.draft)
}

// isFromKeptItem reports whether a file of the draft was written for an item, or an edit, that --keep names.
func (w *writer) isFromKeptItem(file string) bool {
	isNamed := func(item *homes.Item) bool { return homes.Selection{Keep: w.contents.Keep}.AsksFor(item.ID, "") }
	for at, items := range w.itemsAt {
		if inputs.IsBelow(file, at) && slices.ContainsFunc(items, isNamed) {
			return true
		}
	}
	real, err := w.draft.RealName(file)
	w.fail(err)
	return slices.ContainsFunc(w.editors[real], func(p *proposal) bool { return isNamed(p.Item) })
}
