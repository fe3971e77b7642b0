package capture

import (
	"cmp"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"cinch/capture/homes"
	"cinch/emitters"
	"cinch/generations"
	"cinch/generations/content"
	"cinch/internal/value"
	"cinch/switch/ledger"
)

// claimFile lets the next switch replace or remove a file of the home on behalf of an item.
func (w *writer) claimFile(item *homes.Item, f *homes.File) {
	w.claim(item, ledger.Claim{Entry: generations.Entry{Kind: generations.File, Path: f.Path,
		Content: w.live.AddBytes(f.Data), Exec: f.Exec}})
}

// files writes the items of [files] and the edited scripts of hooks. A stray file, which is one that no agent loads by
// itself, is written only if another item needs it, as a hook needs its script.
func (w *writer) files() {
	needed := map[*homes.File]bool{}
	var need func(item *homes.Item)
	need = func(item *homes.Item) {
		for _, f := range item.Needs {
			if !needed[f] && f.SkipReason == "" {
				needed[f] = true
				need(f.Item)
			}
		}
	}
	for item := range w.written {
		if item.SkipReason == "" {
			need(item)
		}
	}
	for _, f := range toWrite(w, w.contents.Files) {
		// An empty Name means that the file is outside the home, where [files] cannot put it.
		if f.Name == "" && w.written[f.Item] == nil {
			f.Skip(notReproducedReason)
		}
	}
	all := filter(toWrite(w, w.contents.Files), func(f *homes.File) bool { return w.written[f.Item] == nil })
	for _, f := range all {
		if !f.Stray {
			needed[f] = true
			need(f.Item)
		}
	}
	all = filter(all, func(f *homes.File) bool { return needed[f] })
	paths := map[*homes.File]string{}
	for _, files := range grouped(all, func(f *homes.File) *emitters.Target { return f.Target }) {
		w.placeFiles(files, paths)
	}
	for _, f := range toWrite(w, w.edited.Files, all) {
		p := w.proposalOf[f.Item]
		if at := cmp.Or(p.origin.File, paths[f]); at != "" {
			w.mergeFile(p, path.Clean(at), w.stored(p.written, ""), fileVersion(string(f.Data), f.Exec))
		}
	}
	w.counts[emitters.Files] = len(all)
}

// placeFiles chooses a path in the source for each of files, which are all in one home, and lists new paths under
// [files]. A file that is a symlink into the source's directory needs no copy. For every other file, placeFiles stores
// the chosen path in copyTo.
func (w *writer) placeFiles(files []*homes.File, copyTo map[*homes.File]string) {
	t := files[0].Target
	section := w.homeTable(t, string(emitters.Files))
	listed := section.get(t.Agent.ID)
	mappings := value.Fields(listed) // by path in the home
	if listed.Kind() == '"' {
		mappings = mappings.With(".", listed)
	}
	known := len(mappings)
	for _, f := range files {
		at, linked := sourcePathOf(mappings, f.Name), w.linkedSourcePath(f.Path)
		if linked != "" && linked != at {
			mappings, at = mappings.Text(w.widestMapping(f, files, mappings.Get(".") == nil)), linked
		} else if at == "" {
			at = path.Join(w.dirForCopies(t), f.Name)
			mappings = mappings.Text(".", w.dirForCopies(t))
		}
		w.itemsAt[at] = []*homes.Item{f.Item}
		w.writtenAs(emitters.Files.Item(f.Name), f.Item)
		if linked == "" {
			copyTo[f] = at
		}
	}
	switch {
	case len(mappings) == known:
	case len(mappings) == 1 && mappings[0].Name == ".":
		section.set(mappings[0].Value, t.Agent.ID)
	case listed.Kind() == '"':
		section.set(mappings.Value(), t.Agent.ID)
	default:
		w.homeTable(t, string(emitters.Files), t.Agent.ID).setAll(mappings[known:])
	}
}

// sourcePathOf returns the path in the source of the home's file name, or "". mappings is an agent's table in [files].
// With the mapping "themes" = "home/themes", the name themes/dark.json gives home/themes/dark.json.
func sourcePathOf(mappings value.Object, name string) string {
	if mapping := mappings.Get(name); mapping != nil || name == "." {
		return value.Text(mapping)
	} else if dir := sourcePathOf(mappings, path.Dir(name)); dir != "" {
		return path.Join(dir, path.Base(name))
	}
	return ""
}

// dirForCopies returns an unused directory of the source for copies of a home's files, such as home/claude. If [files]
// already names a directory for some agent, the new directory has the same parent.
func (w *writer) dirForCopies(t *emitters.Target) string {
	parent := w.freeName("home")
	for _, other := range value.Fields(w.sources.layers[0].get(string(emitters.Files))) {
		if dir := sourcePathOf(value.Fields(other.Value), "."); other.Value.Kind() == '"' || dir != "" {
			parent = path.Dir(cmp.Or(dir, value.Text(other.Value)))
		}
	}
	return w.freeName(path.Join(strings.TrimPrefix(parent, "@"), w.label(t)))
}

// widestMapping returns a mapping for [files] that covers f, a file that is linked into the source: name is a path in
// the home, and at a path in the source. It maps the highest directory above f that holds nothing but members of files,
// or else f alone. mayBeHome allows the name ".", which maps the whole home.
func (w *writer) widestMapping(f *homes.File, files []*homes.File, mayBeHome bool) (name, at string) {
	// If the home itself is a link into the source, its directory is never mapped: the agent adds files there.
	home := w.linkedSourcePath(f.Target.Home)
	for name, at = f.Name, w.linkedSourcePath(f.Path); name != "."; name, at = path.Dir(name), path.Dir(at) {
		parent, dir := path.Dir(name), path.Dir(at)
		inside := filter(files, func(other *homes.File) bool {
			return parent == "." || strings.HasPrefix(other.Name, parent+"/")
		})
		liesElsewhere := func(other *homes.File) bool {
			return w.linkedSourcePath(other.Path) != path.Join(dir, strings.TrimPrefix(other.Name, parent+"/"))
		}
		if dir == "." || dir == home || parent == "." && !mayBeHome || slices.ContainsFunc(inside, liesElsewhere) {
			break
		}
		throughLinks := content.Follower{Allow: func(_, _ string) error { return nil }}
		held, err := throughLinks.List(filepath.Join(w.draft.Dir, dir))
		if err != nil || len(held) != len(inside) {
			break // the build would fail, or deliver more than these files
		}
	}
	return name, at
}
