package capture

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"cinch/build/source"
	"cinch/emitters"
	"cinch/internal/disk"
	"cinch/internal/value"
)

// listedItem is a skill, subagent, command or rule that is new in a directory of the source.
type listedItem struct {
	name, path string
	narrowing  value.Object
}

// listDirs adds the directories that contain items to the feature's dirs key. Other items that a newly listed directory
// already holds go into the exclude key. Each item's path is DIRECTORY/NAME followed by suffix.
func (w *writer) listDirs(f emitters.Feature, items []listedItem, suffix string) {
	var dirs, exclude []string
	listed := w.listedDirs(f)
	for _, item := range items {
		dir := path.Clean(strings.TrimSuffix(item.path, item.name+suffix))
		if strings.HasPrefix(item.path, "@") {
			dir = item.path // in an input, list only this item, since the user did not install the others
		}
		if !slices.Contains(listed, dir) {
			dirs, listed = append(dirs, dir), append(listed, dir)
			exclude = append(exclude, w.itemsOnDisk(f, dir)...)
		}
	}
	exclude = filter(exclude, func(at string) bool { return w.itemsAt[at] == nil })
	w.table(string(f)).add(value.Strings(dirs), "dirs")
	w.table(string(f)).add(value.Strings(exclude), "exclude")
	w.counts[f] = len(items)
}

// narrowItems writes the keys that say which agents get each new item of a feature. If the source has no section for
// the feature yet, the most common keys may go under overrides."*". Only items that differ from overrides."*" get an
// override of their own.
func (w *writer) narrowItems(f emitters.Feature, items []listedItem) {
	overrides := w.table(string(f)).below("overrides")
	usual := value.Fields(overrides.get(source.OtherItems))
	if len(items) > 0 && !w.sources.defines(string(f)) {
		groups := grouped(items, func(item listedItem) string { return string(item.narrowing.Value()) })
		largest := slices.MaxFunc(groups, func(a, b []listedItem) int { return len(a) - len(b) })
		if len(largest) > 2 {
			usual = largest[0].narrowing
			overrides.below(source.OtherItems).setAll(usual)
		}
	}
	for _, item := range items {
		if item.narrowing == nil && len(usual) > 0 {
			item.narrowing = value.Object{{Name: "harnesses", Value: value.Strings(w.agents)}}
		}
		if !value.Equal(item.narrowing.Value(), usual.Value()) {
			overrides.below(item.name).setAll(item.narrowing)
		}
	}
}

// itemsOnDisk lists the skills or the Markdown files that a directory of the source already holds.
func (w *writer) itemsOnDisk(f emitters.Feature, dir string) (paths []string) {
	files := os.DirFS(w.draft.Dir)
	err := fs.WalkDir(files, dir, func(at string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || at == dir:
		case f != emitters.Skills && path.Ext(at) == ".md":
			paths = append(paths, at)
		case f == emitters.Skills:
			if !isAbsent(filepath.Join(w.draft.Dir, at, emitters.SkillFile)) {
				paths = append(paths, at)
			}
			if entry.IsDir() {
				return fs.SkipDir
			}
		}
		return err
	})
	if !errors.Is(err, fs.ErrNotExist) {
		w.fail(err)
	}
	return paths
}

func (r *run) listedDirs(f emitters.Feature) []string {
	return words(r.sources.layers[0].get(string(f), "dirs"))
}

// ownDir returns the source's directory for copies of a feature's items.
func (w *writer) ownDir(f emitters.Feature) string {
	for _, dir := range w.listedDirs(f) {
		if !strings.HasPrefix(dir, "@") && !w.sources.read(path.Join(dir, emitters.SkillFile)).exists {
			return dir
		}
	}
	return w.freeName(string(f))
}

// freeName returns usual if the source had nothing at that path before this capture. Otherwise it adds prefixes until
// the path is free: skills becomes agent-skills, and then cinch-agent-skills.
func (w *writer) freeName(usual string) string {
	for prefix, name := "agent-", usual; ; prefix = "cinch-" {
		kind, err := w.sources.draft.Type(name)
		if w.fail(err); kind == disk.Absent {
			return name
		}
		name = path.Join(path.Dir(name), prefix+path.Base(name))
	}
}
