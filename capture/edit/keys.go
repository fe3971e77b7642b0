package edit

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"cinch/build/source"
	"cinch/internal/disk"
	"cinch/internal/value"
	"cinch/switch/document"
)

// keyEdits collects edits of the source's TOML files. The key paths refer to the files as src loaded them, before
// any of these edits.
type keyEdits struct {
	*Edit
	src    *source.Source
	layers []source.Layer
	// additions and deletions are by file.
	additions map[string][]document.Edit
	deletions map[string][]document.Path
}

func (e *Edit) editKeys(src *source.Source) *keyEdits {
	return &keyEdits{e, src, src.Layers(), map[string][]document.Edit{}, map[string][]document.Path{}}
}

// location is a key path in one of the source's TOML files. The key need not exist yet.
type location struct {
	file string
	path document.Path
}

func locationOf(w source.Written) location {
	at := location{file: w.Origin().File}
	for _, step := range w.Path() {
		at.path = append(at.path, document.Step(step))
	}
	return at
}

func (at location) below(keys ...string) location {
	return location{at.file, slices.Concat(at.path, document.Keys(keys...))}
}

// fileFor returns the file in which to change an item, given where the item is defined. That is agentic.local.toml
// if the item is defined there or the change is local, and otherwise agentic.toml.
func (k *keyEdits) fileFor(defined source.Written, local bool) string {
	if local || defined.Origin().File == source.LocalFileName {
		return source.LocalFileName
	}
	name := filepath.Base(k.Draft.Main)
	if slices.ContainsFunc(k.layers, func(layer source.Layer) bool { return layer.Origin().File == name }) {
		return name
	}
	return filepath.Base(k.src.File) // agentic.toml is a link to a file of another name
}

// layerFor returns the [[when]] block of file in which an item is defined. If the item is defined anywhere else, it
// returns the top level of file.
func (k *keyEdits) layerFor(defined source.Written, file string) location {
	for _, layer := range k.layers {
		if layer.Origin().File == file && layer.Holds(defined) {
			return locationOf(layer.Written)
		}
	}
	return location{file: file}
}

// set sets a key to a JSON value. If spelling is not "", that TOML text is written for the value.
func (k *keyEdits) set(at location, json, spelling string) {
	edit := document.Edit{Op: document.Set, Path: at.path, Value: value.JSON(json), Fragment: spelling}
	k.additions[at.file] = append(k.additions[at.file], edit)
}

// add appends text to a list, and creates the list if it is missing.
func (k *keyEdits) add(list location, text string) {
	edit := document.Edit{Op: document.Append, Path: list.path, Value: value.Quote(text)}
	k.additions[list.file] = append(k.additions[list.file], edit)
}

// delete takes a value out of its file, unless it is absent or the file is an input's.
func (k *keyEdits) delete(w source.Written) {
	if at := locationOf(w); w.Exists() && source.InputOf(at.file) == "" {
		k.deletions[at.file] = append(k.deletions[at.file], at.path)
	}
}

// deleteMembers deletes the members of a list that are one of these texts.
func (k *keyEdits) deleteMembers(list source.Written, texts ...string) {
	for _, member := range list.Members() {
		if slices.Contains(texts, member.Text()) {
			k.delete(member)
		}
	}
}

// write puts the edits into the draft.
func (k *keyEdits) write() error {
	for _, file := range slices.Sorted(maps.Keys(k.additions)) {
		name, err := k.draftName(file)
		if err == nil {
			err = k.Draft.EditTOML(name, k.additions[file]...)
		}
		if err != nil {
			return err
		}
	}
	for _, file := range slices.Sorted(maps.Keys(k.deletions)) {
		if err := k.writeDeletions(file); err != nil {
			return err
		}
	}
	return nil
}

// draftName returns the name under which the draft knows a file of the source. If agentic.toml is a link,
// agentic.local.toml may be beside the link, and so outside the draft's directory.
func (k *keyEdits) draftName(file string) (string, error) {
	found, err := k.Draft.Type(file)
	if file == source.LocalFileName && found == disk.Absent {
		file = filepath.Join(filepath.Dir(k.Draft.Main), file)
	}
	return file, err
}

// writeDeletions deletes the values that were collected for a file, and the tables and lists that this leaves empty. If
// agentic.local.toml ends up blank, it deletes that file too.
func (k *keyEdits) writeDeletions(file string) error {
	name, err := k.draftName(file)
	if err != nil {
		return err
	}
	doc, err := k.Draft.TOML(name)
	if err != nil {
		return err
	}
	paths := k.deletions[file]
	for i := 0; i < len(paths); i++ {
		if parent := paths[i][:len(paths[i])-1]; !hasPath(paths, parent) && isLeftEmpty(doc, parent, paths) {
			paths = append(paths, parent)
		}
	}
	var edits []document.Edit
	for _, path := range paths {
		inDeleted := slices.ContainsFunc(paths, func(other document.Path) bool {
			return len(other) < len(path) && slices.Equal(other, path[:len(other)])
		})
		if !inDeleted {
			edits = append(edits, document.Edit{Op: document.Delete, Path: path})
		}
	}
	if err := k.Draft.EditTOML(name, edits...); err != nil || file != source.LocalFileName {
		return err
	}
	overlay, readErr := k.Draft.Read(name)
	found, typeErr := k.Draft.Type(name)
	if err := cmp.Or(readErr, typeErr); err != nil || found != disk.Regular || len(bytes.TrimSpace(overlay.Data)) > 0 {
		return err
	}
	return k.Draft.Remove(name)
}

func hasPath(paths []document.Path, path document.Path) bool {
	return slices.ContainsFunc(paths, func(other document.Path) bool { return slices.Equal(other, path) })
}

// isLeftEmpty reports whether a table or a list has no effect once these paths are deleted. An empty `only` list
// does have one: it excludes every item.
func isLeftEmpty(doc *document.Doc, path document.Path, deleted []document.Path) bool {
	if len(path) == 0 || path[len(path)-1].Key == "only" {
		return false
	}
	isBlock := len(path) == 2 && path[0].Key == "when"
	if names := doc.Names(path); names != nil {
		return !slices.ContainsFunc(names, func(name string) bool {
			isCondition := isBlock && slices.Contains([]string{"profile", "os", "host"}, name)
			return !isCondition && !hasPath(deleted, path.Key(name))
		})
	}
	for i := 0; ; i++ {
		if member, err := doc.Get(path.Index(i)); member == nil || !hasPath(deleted, path.Index(i)) {
			return member == nil && err == nil
		}
	}
}

// hasComment reports whether a value's line may hold a comment.
func (k *keyEdits) hasComment(w source.Written) (bool, error) {
	name, err := k.draftName(w.Origin().File)
	if err != nil {
		return false, err
	}
	file, err := k.Draft.Read(name)
	if err != nil {
		return false, err
	}
	return strings.Contains(strings.Split(string(file.Data), "\n")[w.Origin().Line-1], "#"), nil
}

// defines reports whether any file or [[when]] block of the source, as it is on disk, has the table [section.name].
func (e *Edit) defines(section, name string) bool {
	return slices.ContainsFunc(e.Before.Layers(), func(l source.Layer) bool { return l.Get(section, name).Exists() })
}

// addTable adds a table to agentic.toml, and never replaces one. It reports false if an equal table is there
// already.
func (e *Edit) addTable(section, name string, table value.Object) (bool, error) {
	doc, err := e.Draft.TOML(e.Draft.Main)
	if err != nil {
		return false, err
	}
	path := document.Keys(section, name)
	if existing, err := doc.Get(path); err != nil || value.Equal(existing, table.Value()) {
		return false, err
	} else if e.defines(section, name) {
		return false, fmt.Errorf("the source has another %s with this name; choose a new name, or first run "+
			"`cinch remove %s.%s`", strings.TrimSuffix(strings.TrimPrefix(section, "mcp_"), "s"), section, name)
	}
	return true, e.Draft.EditTOML(e.Draft.Main, document.Edit{Path: path, Value: table.Value()})
}
