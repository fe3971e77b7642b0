package source

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"cinch/generations"
	"cinch/generations/content"
	"cinch/internal/disk"
)

var errOutside = errors.New("the link leads outside")

// directory is a volume on disk: the source's own files, or an input's.
type directory struct {
	root     string // real and absolute
	noun     string // what messages call the volume, such as "the input"
	cache    *content.Cache
	contents *content.Set // keeps the small files that are read; may be nil
	trust    *trust
	paths    *pathSet
	// filters caches, by directory, the .gitignore rules (a *content.Filter) that apply to the names in that directory.
	filters sync.Map
}

func (d *directory) isInput() bool { return d.trust == nil }

func (d *directory) top() string { return d.root }

// ignoreTop is the highest directory whose .gitignore counts.
func (d *directory) ignoreTop() string { return cmp.Or(d.trust.project, d.root) }

func (d *directory) filter(real string) (*content.Filter, error) { return d.filterIn(d, real) }

// filterIn returns the rules of the .gitignore files above the path real. It reads those files from v, which is d
// itself, or d with the unwritten changes of a draft.
func (d *directory) filterIn(v volume, real string) (*content.Filter, error) {
	if real == d.root && !d.isInput() {
		return filterAbove(v, d.ignoreTop(), real)
	}
	return d.filterInside(v, filepath.Dir(real))
}

func (d *directory) filterInside(v volume, dir string) (*content.Filter, error) {
	if d.isInput() { // an input has only committed files, so nothing is ignored
		return &content.Filter{}, nil
	}
	if known, ok := d.filters.Load(dir); ok {
		return known.(*content.Filter), nil
	}
	filter, err := filterInside(v, d.ignoreTop(), dir)
	if err == nil {
		d.filters.Store(dir, filter)
	}
	return filter, err
}

func (d *directory) topAs(shown string) pathInfo {
	return pathInfo{volume: d, shown: shown, real: d.root, kind: disk.Directory}
}

func (d *directory) stat(dir, name string) (string, disk.Info, error) {
	return d.statWith(disk.Lstat, filepath.EvalSymlinks, filepath.Join(dir, name))
}

func (d *directory) statWith(
	lstat func(string) (disk.Info, error), resolve func(string) (string, error), path string,
) (string, disk.Info, error) {
	info, err := lstat(path)
	if err != nil {
		return "", info, err
	}
	if info.Type != disk.Symlink {
		return path, info, d.trust.check(path, info)
	}
	real, err := resolve(path)
	if err != nil {
		return "", info, fmt.Errorf("the link leads nowhere: %w", err)
	}
	if err := d.follow(path, real); err != nil {
		return "", info, err
	}
	info, err = lstat(real)
	return real, info, err
}

// follow returns an error unless a link stays inside the volume, and only trusted users can write its target.
func (d *directory) follow(link, real string) error {
	if _, inside := generations.Below(d.root, real); !inside {
		return fmt.Errorf("%w %s, to %s", errOutside, d.noun, real)
	}
	for path := real; path != d.root; path = filepath.Dir(path) {
		if err := d.trust.checkPath(path); err != nil {
			return err
		}
	}
	d.paths.add(link, real)
	return nil
}

func (d *directory) list(dir string) ([]fs.DirEntry, error) { return os.ReadDir(dir) }

func (d *directory) read(file string, limit int64) ([]byte, error) { return disk.ReadFile(file, limit) }

func (d *directory) markUsed(real string) { d.paths.add(real) }

func (d *directory) markSearched(dir string) { d.paths.searched.Store(dir, true) }

func (d *directory) ahead(dir string) *content.Ahead {
	filter, err := d.filterInside(d, dir)
	if err != nil {
		return nil // the error comes up again when a skill is listed
	}
	return d.cache.AheadFiltered(dir, d.trust.check, filter)
}

func (d *directory) tree(dir string, o treeOptions) (content.Tree, error) {
	within := func(path string, err error) error {
		if err == nil {
			return nil
		}
		return fmt.Errorf("%s: %w", strings.TrimPrefix(filepath.Clean(path), dir+"/"), err)
	}
	f := content.Follower{
		Cache:   d.cache,
		Scan:    fileScan(d.contents),
		Allow:   func(link, real string) error { return within(link, d.follow(link, real)) },
		Inspect: func(path string, info disk.Info) error { return within(path, d.trust.check(path, info)) },
	}
	if o.filtered {
		f.Filter = d.filter
	}
	if d.isInput() {
		f.Broken = o.brokenLink
	}
	return f.List(dir)
}

// pathSet collects the paths that a source is made of.
type pathSet struct {
	// paths has the files and directories of which the source uses everything, such as one skill. searched has the
	// directories in which the source looks for items, such as a path in skills.dirs; it may use only some of them.
	paths, searched sync.Map
}

// Takes reports whether the source uses a file of the input, given by its absolute path without links. Unlike
// Source.Paths, it leaves out the items that the keys `only` and `exclude` drop. It works only on an Input that was
// passed to Options.Fetch, and only after Load has returned.
func (i Input) Takes(real string) bool { return i.used != nil && isAtOrBelow(&i.used.paths, real) }

func isAtOrBelow(paths *sync.Map, path string) bool {
	_, found := paths.Load(path)
	return found || path != filepath.Dir(path) && isAtOrBelow(paths, filepath.Dir(path))
}

func (s *pathSet) add(paths ...string) {
	for _, path := range paths {
		s.paths.Store(path, true)
	}
}

// outermost returns the set's paths, sorted, without those that are inside another path of the set.
func (s *pathSet) outermost() []string {
	var paths []string
	for _, set := range []*sync.Map{&s.paths, &s.searched} {
		for key := range set.Range {
			if above := filepath.Dir(key.(string)); !isAtOrBelow(&s.paths, above) && !isAtOrBelow(&s.searched, above) {
				paths = append(paths, key.(string))
			}
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// realPath makes path absolute and resolves every link in it.
func realPath(path string) (string, error) {
	abs, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	real, err := filepath.EvalSymlinks(abs)
	if errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("%s: %w", abs, fs.ErrNotExist)
	}
	return real, err
}
