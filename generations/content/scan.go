package content

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"time"

	"cinch/internal/disk"
)

// Listing is the content of a directory and its subdirectories. Symlinks are not followed.
type Listing struct {
	Files Tree
	// Other has the paths that are not in Files: symlinks, special and unreadable files, empty directories, and the
	// names for which LeftOut is true.
	Other []string
}

// LeftOut reports whether a file or directory of this name is left out of every Tree.
func LeftOut(name string) bool { return name == ".git" || name == ".DS_Store" }

// Inspect is called with the metadata of a regular file or directory that is being listed. An error stops the listing.
type Inspect func(path string, info disk.Info) error

func (i Inspect) check(name string, info disk.Info) error {
	if i == nil || info.Type != disk.Regular && info.Type != disk.Directory || LeftOut(path.Base(name)) {
		return nil
	}
	return i(name, info)
}

// File hashes one regular file, following links. The result has no Path.
func (c *Cache) File(path string) (File, error) {
	seen := time.Now()
	info, err := disk.Stat(path)
	if err != nil {
		return File{}, err
	}
	known, _ := c.use(path)
	for n := range known.all {
		if n.Path == "" && n.isUnchanged(info) {
			return n.File, nil
		}
	}
	h, err := Stream(io.Discard, path)
	if err != nil {
		return File{}, err
	}
	found := node{File{Hash: h, Exec: info.Exec()}, regular, stampAt(info, seen)}
	c.store(path, encode([]node{found}))
	return found.File, nil
}

// Unchanged returns the cached listing of dir, if dir is not a link and nothing in it has changed.
// That costs one stat for each file and directory in it.
func (c *Cache) Unchanged(dir string) (Listing, bool) {
	known, state := c.use(dir)
	if state != checkedAhead && !known.matchPath(dir, nil) {
		return Listing{}, false
	}
	return known.listing(), true
}

// Dir lists and hashes a directory; dir itself may be a link. It reads only the
// files that have changed.
func (c *Cache) Dir(dir string) (Listing, error) { return c.dir(dir, nil, nil, nil) }

func (c *Cache) dir(dir string, inspect Inspect, filter *Filter, scan *Scan) (Listing, error) {
	key := filter.key(dir)
	known, state := c.use(key)
	if state == inspectedAhead && inspect != nil || known.matchPath(dir, inspect) {
		return known.listing(), nil
	}
	w := walk{cache: c, dir: dir, inspect: inspect, scan: scan, seen: time.Now(), known: map[string]node{}}
	for n := range known.all {
		w.known[n.Path] = n
	}
	if err := w.visit(".", filter); err != nil {
		return Listing{}, err
	}
	found := encode(w.nodes)
	c.store(key, found)
	return found.listing(), nil
}

// Learn caches the hashes of a directory that cinch has just written, so that its files need not be read back. cinch
// must have filled the directory with exactly files, where no other process writes, and then renamed it to dir. moved
// is a time just before that rename.
func (c *Cache) Learn(dir string, files Tree, moved time.Time) {
	open, err := disk.OpenDir(dir)
	if err != nil {
		return
	}
	defer open.Close()
	list := []node{{File: File{Path: "."}, kind: directory}}
	dirs := map[string]bool{".": true}
	for _, f := range files {
		for above := path.Dir(f.Path); !dirs[above]; above = path.Dir(above) {
			dirs[above] = true
			list = append(list, node{File: File{Path: above}, kind: directory})
		}
		list = append(list, node{File: f, kind: regular})
	}
	for i := range list {
		info, err := open.Lstat(list[i].Path)
		last := info.Changed
		if i == 0 {
			last = info.Modified // the rename has updated the top directory's change time
		}
		if err == nil && info.Type != disk.Absent && olderThanTick(last, moved) {
			list[i].stamp, list[i].Exec = stampOf(info), list[i].kind == regular && info.Exec()
		}
	}
	c.store(dir, encode(list))
}

type walk struct {
	cache   *Cache
	dir     string
	inspect Inspect
	scan    *Scan
	seen    time.Time
	known   map[string]node
	nodes   []node
}

func (w *walk) visit(rel string, filter *Filter) error {
	full := w.dir + "/" + rel
	info, err := disk.Lstat(full)
	if err == nil {
		err = w.inspect.check(full, info)
	}
	if err != nil {
		return err
	}
	n := node{File{Path: rel}, other, stampAt(info, w.seen)}
	var children []fs.DirEntry
	switch known := w.known[rel]; {
	case LeftOut(path.Base(rel)):
	case info.Type == disk.Directory || rel == ".":
		children, err = os.ReadDir(full)
		if n.kind = directory; len(children) == 0 && rel != "." {
			n.kind = emptyDirectory
		}
	case info.Type == disk.Regular && known.kind == regular && known.isUnchanged(info):
		n = known
	case info.Type == disk.Regular:
		n.kind, n.Exec = regular, info.Exec()
		n.Hash, err = w.cache.hashAndScan(full, w.scan)
	}
	if errors.Is(err, fs.ErrPermission) && rel != "." {
		n, err = node{File: File{Path: rel}, kind: other}, nil
	}
	w.nodes = append(w.nodes, n)
	if err != nil || n.kind != directory {
		return err
	}
	return w.visitChildren(rel, children, filter)
}

func (w *walk) visitChildren(rel string, children []fs.DirEntry, filter *Filter) (err error) {
	dir := path.Join(w.dir, rel)
	var ignoreText []byte
	if filter != nil && filter.Gitignore && slices.ContainsFunc(children, IsIgnoreFile) {
		if ignoreText, err = w.readIgnoreFile(path.Join(rel, IgnoreFile)); err != nil {
			return err
		}
	}
	filter = filter.Enter(dir, rel == ".", ignoreText)
	for _, child := range children {
		if filter.Skips(dir+"/"+child.Name(), child.IsDir()) {
			continue
		}
		if err := w.visit(path.Join(rel, child.Name()), filter); err != nil {
			return err
		}
	}
	return nil
}

// readIgnoreFile reads a .gitignore file, and records a node for it so that the cache notices when it changes. The walk
// may record no other node for the file, since its rules can ignore the file itself.
func (w *walk) readIgnoreFile(rel string) ([]byte, error) {
	info, err := disk.Lstat(w.dir + "/" + rel)
	if err != nil {
		return nil, err
	}
	w.nodes = append(w.nodes, node{File{Path: rel}, ignoreFile, stampAt(info, w.seen)})
	return disk.ReadFile(w.dir+"/"+rel, MaxIgnoreFile)
}
