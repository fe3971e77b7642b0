package source

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"cinch/emitters"
	"cinch/generations/content"
	"cinch/internal/disk"
)

// treeOptions says what the listing of a directory leaves out.
type treeOptions struct {
	// filtered leaves out files such as .env, and what the source's .gitignore files ignore.
	filtered bool
	// brokenLink, if it is set, is called with the path of each link in an input whose target is missing or is outside
	// the input. The link is then left out, and is no error.
	brokenLink func(link string)
}

// tree hashes every file below p.
func (p pathInfo) tree() (content.Tree, error) { return p.treeWith(treeOptions{}) }

func (p pathInfo) treeWith(o treeOptions) (content.Tree, error) {
	files, err := p.volume.tree(p.real, o)
	if err != nil {
		return nil, &fileError{p.shown, fmt.Errorf("%s: %w", p.shown, err)}
	}
	return files, nil
}

// readIgnoreFile returns the text of a directory's .gitignore, or nil.
func readIgnoreFile(v volume, dir string) ([]byte, error) {
	entries, err := v.list(dir)
	if err != nil || !slices.ContainsFunc(entries, content.IsIgnoreFile) {
		return nil, err
	}
	return v.read(path.Join(dir, content.IgnoreFile), content.MaxIgnoreFile)
}

// filterInside returns the filter with the rules of every .gitignore from top down to dir.
func filterInside(v volume, top, dir string) (*content.Filter, error) {
	filter := &content.Filter{Gitignore: true, Needed: emitters.SkillFile}
	if dir != top && dir != path.Dir(dir) {
		var err error
		if filter, err = filterInside(v, top, path.Dir(dir)); err != nil {
			return nil, err
		}
	}
	text, err := readIgnoreFile(v, dir)
	if text != nil {
		filter = filter.With(dir, text)
	}
	if errors.Is(err, fs.ErrNotExist) { // a draft may be of a source that is not there yet
		err = nil
	}
	return filter, err
}

// filterAbove returns the filter with the rules of every .gitignore from top down
// to the directory that holds real.
func filterAbove(v volume, top, real string) (*content.Filter, error) {
	if real == top {
		return &content.Filter{Gitignore: true, Needed: emitters.SkillFile}, nil
	}
	return filterInside(v, top, path.Dir(real))
}

// SkillIgnores reports whether cinch would leave a file out of a skill, as it does for files that .gitignore ignores.
// dir is the skill's path in the source, and rel is the file's path in the skill. The file need not exist.
func (s *Source) SkillIgnores(dir, rel string) (bool, error) {
	at, err := s.library.own.open(dir, disk.Directory)
	if err != nil {
		return false, err
	}
	filter, err := at.volume.filter(at.real)
	if err != nil {
		return false, err
	}
	names, real := strings.Split(rel, "/"), at.real
	for i, name := range names {
		text, err := readIgnoreFile(at.volume, real)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return false, err
		}
		filter, real = filter.Enter(real, i == 0, text), path.Join(real, name)
		if filter.Skips(real, i < len(names)-1) {
			return true, nil
		}
	}
	return false, nil
}

// treeWalk lists a tree of a volume that the cache cannot read: embedded files, or a draft.
type treeWalk struct {
	treeOptions
	volume volume
	// hash describes a regular file, and adds it to the source's contents.
	hash  func(real string) (content.File, error)
	links int
}

// list lists the files below a real directory. above has the directories that led to it, to detect a loop of links.
func (w *treeWalk) list(dir string, above []string) (_ content.Tree, err error) {
	var filter *content.Filter
	if w.filtered {
		if filter, err = w.volume.filter(dir); err != nil {
			return nil, err
		}
	}
	return w.listFiltered(dir, above, filter, true)
}

func (w *treeWalk) listFiltered(dir string, above []string, filter *content.Filter, isTop bool) (content.Tree, error) {
	if slices.Contains(above, dir) {
		return nil, fmt.Errorf("the link leads back to a directory that holds it, %s", dir)
	}
	entries, err := w.volume.list(dir)
	var ignoreText []byte
	if err == nil && filter != nil {
		ignoreText, err = readIgnoreFile(w.volume, dir)
	}
	if err != nil {
		return nil, err
	}
	filter = filter.Enter(dir, isTop, ignoreText)
	var files []content.File
	for _, entry := range entries {
		if content.LeftOut(entry.Name()) || filter.Skips(path.Join(dir, entry.Name()), entry.IsDir()) {
			continue
		}
		found, err := w.listEntry(dir, entry, append(above, dir), filter)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", entry.Name(), err)
		}
		for _, f := range found {
			f.Path = path.Join(entry.Name(), f.Path)
			files = append(files, f)
		}
	}
	return content.Sorted(files), nil
}

func (w *treeWalk) listEntry(dir string, entry fs.DirEntry, above []string, f *content.Filter) (content.Tree, error) {
	isLink := entry.Type() == fs.ModeSymlink
	if isLink {
		if w.links++; w.links > content.MaxLinks {
			return nil, fmt.Errorf("more than the limit of %d links in one directory tree", content.MaxLinks)
		}
	}
	real, info, err := w.volume.stat(dir, entry.Name())
	switch {
	case err != nil:
		return nil, err
	case info.Type == disk.Directory && isLink:
		return w.list(real, above)
	case info.Type == disk.Directory:
		return w.listFiltered(real, above, f, false)
	case w.filtered && content.IsEnvFile(real):
		return nil, nil
	}
	file, err := w.hash(real)
	return content.Tree{file}, err
}
