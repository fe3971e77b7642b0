package capture

import (
	"bytes"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"cinch/build/source"
	"cinch/capture/homes"
	"cinch/emitters"
	"cinch/internal/disk"
)

// importedFiles handles the files that instructions import by a relative path, as in "@style.md". It copies them beside
// those instructions in the source, so that every agent with the instructions gets them too. A file that cannot move
// without changing what its agent loads is left for [files].
func (w *writer) importedFiles() {
	for _, file := range toWrite(w, w.contents.Instructions) {
		if !w.isNewSource || w.ws.Project || !w.stateOf(file.Item).mustReplace || !file.Target.Agent.FollowsImports() {
			continue
		}
		for _, name := range slices.Sorted(maps.Keys(w.itemsAt)) {
			if slices.Equal(w.itemsAt[name], []*homes.Item{file.Item}) && w.linkedSourcePath(file.Path) != name {
				w.moveImports(file, name)
			}
		}
	}
}

// moveImports copies into the source all files that file imports, directly or through other imports. name is the path
// of file's text in the source. If one imported file cannot move, moveImports copies none.
func (w *writer) moveImports(file *homes.Instructions, name string) {
	piece := versionIn(w.draft, name)
	w.fail(piece.err)
	group, texts := []*homes.Item{file.Item}, []string{piece.data}
	var imported []*homes.File
	for i := 0; i < len(group); i++ {
		for _, written := range source.RelativeImports(texts[i]) {
			at := group[i].Path.Dir().Join(written)
			j := slices.IndexFunc(w.contents.Files, func(f *homes.File) bool { return f.Path == at })
			if j < 0 && !isAbsent(w.site.Abs(at)) {
				return
			} else if j >= 0 && !slices.Contains(imported, w.contents.Files[j]) {
				f := w.contents.Files[j]
				imported, group, texts = append(imported, f), append(group, f.Item), append(texts, string(f.Data))
			}
		}
	}
	places := map[*homes.File]string{}
	for _, f := range imported {
		rel, _ := filepath.Rel(string(file.Path.Dir()), string(f.Path)) // both are in one home
		places[f] = path.Join(path.Dir(name), rel)
		kind, err := w.draft.Type(places[f])
		isFree := err == nil && kind == disk.Absent && filepath.IsLocal(rel)
		isPlainText := len(bytes.TrimSpace(f.Data)) > 0 && !bytes.Contains(f.Data, []byte{0})
		// The file must stay in the home if another item refers to it, or if a text refers to it by its full path.
		isNamed := slices.ContainsFunc(f.NamedBy, func(by *homes.Item) bool { return !slices.Contains(group, by) }) ||
			strings.Contains(strings.Join(texts, "\n"), f.Target.Home.Base()+"/"+f.Name)
		if !isFree || !isPlainText || isNamed || !f.Stray || f.SkipReason != "" || w.link(f.Path) != "" {
			return
		}
	}
	if !w.tries(moved, itemsOf(imported)...) {
		return
	}
	for _, f := range imported {
		w.writeFile(w.proposalOf[file.Item], places[f], text(string(f.Data)))
		w.keepPrivate(places[f], f.Path)
		w.itemsAt[places[f]] = []*homes.Item{f.Item}
		w.writtenAs(string(emitters.Instructions), f.Item)
		w.claimFile(f.Item, f)
		w.stateOf(f.Item).mustReplace = true
		w.counts[emitters.Instructions]++
	}
}

// withoutImports undoes what the build does with the files that moveImports copied: it removes their text from built
// instructions, and restores the "@path" imports. The result can be compared with the home's text.
func (w *writer) withoutImports(text string) string {
	text = source.RestoreImports(text)
	for _, f := range w.contents.Files {
		if written := w.written[f.Item]; written != nil && written.name == string(emitters.Instructions) {
			body := strings.Trim(withoutCR(strings.TrimPrefix(string(f.Data), "\ufeff")), "\n")
			text = strings.Replace(text+"\n", "\n\n"+body+"\n", "\n", 1)
		}
	}
	return text
}
