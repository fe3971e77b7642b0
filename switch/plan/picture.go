package plan

import (
	"cmp"
	"io"
	"os"
	"path"
	"slices"
	"strings"

	"cinch/generations/content"
	"cinch/internal/disk"
	"cinch/switch/ledger"
	"cinch/switch/live"
)

// picture is an in-memory model of the files at and below one path. It starts as what is on disk, and each
// decision changes it. Its paths are relative to root, and "" is root itself.
type picture struct {
	root string
	dir  live.Dir // the directory above root

	found  live.Snapshot
	looked bool
	// nodes is sorted by path. It stays nil until a change or a lookup below the root needs it.
	nodes   []node
	changed bool
	// private is set if the root is a shared file that this switch first restores or creates, and then edits. The file
	// is then made accessible only to its owner.
	private bool
}

// node is one item of a picture: a file, an empty directory, or something opaque, such as a link or a .git directory.
type node struct {
	content.File
	kind nodeKind
	// These fields say where to read a file that is not on disk yet. It is the file called name in backup or, if backup
	// is nil, in the tree that from provides under the hash tree.
	from   content.Provider
	tree   content.Hash
	backup *ledger.Backup
	name   string
}

type nodeKind uint8

const (
	liveFile  nodeKind = iota
	liveOther          // a link, a .git directory and the like
	emptyDir
	newFile
	savedFile // savedFile and savedOther come from a backup
	savedOther
)

func (n *node) isFile() bool { return n.kind == liveFile || n.kind == newFile || n.kind == savedFile }

// look reads what is on disk, once.
func (t *picture) look(cache *content.Cache) (err error) {
	if t.looked || t.dir.Err != nil {
		return t.dir.Err
	}
	if t.dir.Existing == t.dir.Path {
		t.found, err = live.Look(cache, t.root)
	}
	if err == nil && len(t.found.Other) > 0 {
		err = t.list()
	}
	t.looked = err == nil
	return err
}

// list fills t.nodes with the files that look found on disk, unless that has been done.
func (t *picture) list() error {
	if t.nodes != nil {
		return nil
	}
	t.nodes = make([]node, 0, len(t.found.Files)+len(t.found.Other)+1)
	for _, f := range t.found.Files {
		t.nodes = append(t.nodes, node{File: f})
	}
	if t.found.Type == disk.Symlink || t.found.Type == disk.Special {
		t.nodes = append(t.nodes, node{kind: liveOther})
	}
	for _, rel := range t.found.Other {
		n := node{File: content.File{Path: rel}, kind: liveOther}
		info, err := disk.Lstat(t.root + "/" + rel)
		if err != nil {
			return err
		} else if info.Type == disk.Directory {
			// A directory that cannot be listed may hold anything.
			if names, err := os.ReadDir(t.root + "/" + rel); err == nil && len(names) == 0 {
				n.kind = emptyDir
			}
		}
		t.nodes = append(t.nodes, n)
	}
	t.sort()
	return nil
}

func (t *picture) sort() {
	slices.SortFunc(t.nodes, func(a, b node) int { return strings.Compare(a.Path, b.Path) })
}

func (t *picture) search(rel string) (int, bool) {
	return slices.BinarySearchFunc(t.nodes, rel, func(n node, rel string) int { return strings.Compare(n.Path, rel) })
}

// at returns the node at rel, or nil.
func (t *picture) at(rel string) *node {
	if i, ok := t.search(rel); ok {
		return &t.nodes[i]
	}
	return nil
}

// below returns the nodes inside the directory rel.
func (t *picture) below(rel string) []node {
	if rel == "" {
		return t.nodes
	}
	from, _ := t.search(rel + "/")
	to, _ := t.search(rel + "0") // "0" is the next byte after "/", so this ends the paths below rel
	return t.nodes[from:to]
}

// parent is path.Dir for the paths of a picture.
func parent(rel string) string { return rel[:max(0, strings.LastIndexByte(rel, '/'))] }

// inTheWay returns the file or link that is where a parent directory of rel should be, or nil.
func (t *picture) inTheWay(rel string) *node {
	for rel != "" {
		rel = parent(rel)
		if n := t.at(rel); n != nil && n.kind != emptyDir {
			return n
		}
	}
	return nil
}

// view returns a snapshot of rel. Empty directories are treated as absent.
func (t *picture) view(rel string) (s live.Snapshot, err error) {
	if rel == "" && t.nodes == nil && (t.found.Type != disk.Directory || len(t.found.Files) > 0) {
		return t.found, nil
	}
	if err := t.list(); err != nil {
		return s, err
	}
	switch n := t.at(rel); {
	case n == nil || n.kind == emptyDir:
	case n.isFile():
		s.Type, s.Files = disk.Regular, content.Tree{{Hash: n.Hash, Exec: n.Exec}}
		return s, nil
	case n.kind == liveOther:
		return live.Look(nil, path.Join(t.root, rel))
	default:
		return live.Snapshot{Type: disk.Special}, nil
	}
	for _, n := range t.below(rel) {
		if n.Path = strings.TrimPrefix(n.Path[len(rel):], "/"); n.isFile() {
			s.Type, s.Files = disk.Directory, append(s.Files, n.File)
		} else if n.kind != emptyDir {
			s.Type, s.Other = disk.Directory, append(s.Other, n.Path)
		}
	}
	return s, nil
}

// onDisk reports whether everything at and below rel is on disk now.
func (t *picture) onDisk(rel string) bool {
	away := func(n node) bool { return n.kind == newFile || n.backup != nil }
	n := t.at(rel)
	return (n == nil || !away(*n)) && !slices.ContainsFunc(t.below(rel), away)
}

// drop removes the nodes for which goes returns true. The caller must have called look.
func (t *picture) drop(goes func(*node) bool) {
	_ = t.list() // list fails only on found.Other, and look has already listed that
	t.changed, t.nodes = true, slices.DeleteFunc(t.nodes, func(n node) bool { return goes(&n) })
}

// clear removes everything at and below rel.
func (t *picture) clear(rel string) {
	t.drop(func(n *node) bool { return rel == "" || n.Path == rel || strings.HasPrefix(n.Path, rel+"/") })
}

// remove takes the files of an entry out of the directory rel, with the entry's own empty directories.
func (t *picture) remove(rel string, files content.Tree) {
	paths := occupy(rel, files, nil)
	t.drop(func(n *node) bool {
		isFile, ofEntry := paths[n.Path]
		return isFile && n.isFile() || ofEntry && !isFile && n.kind == emptyDir
	})
}

// put adds the files of s at rel, and removes whatever conflicts with them. Their content comes from backup if that is
// set, and otherwise from the tree with the given hash.
func (t *picture) put(rel string, s live.Snapshot, from content.Provider, tree content.Hash, backup *ledger.Backup) {
	_ = t.list() // cannot fail once look has succeeded
	// Keep a live link or .git directory instead of the backup's copy, since the live one is newer.
	others := slices.DeleteFunc(slices.Clone(s.Other), func(other string) bool {
		n := t.at(path.Join(rel, other))
		return other != "" && n != nil && n.kind == liveOther
	})
	if t.changed = true; len(t.nodes) > 0 {
		paths := occupy(rel, s.Files, others)
		t.drop(func(n *node) bool { return paths.clashes(n.Path) })
	}
	kind := newFile
	if backup != nil {
		kind = savedFile
	}
	t.nodes = slices.Grow(t.nodes, len(s.Files))
	for _, f := range s.Files {
		name := f.Path
		f.Path = join(rel, name)
		t.nodes = append(t.nodes, node{f, kind, from, tree, backup, name})
	}
	for _, other := range others {
		f := content.File{Path: join(rel, other)}
		t.nodes = append(t.nodes, node{File: f, kind: savedOther, backup: backup, name: other})
	}
	t.sort()
}

func join(dir, rel string) string {
	if dir == "" || rel == "" {
		return dir + rel
	}
	return dir + "/" + rel
}

// Tree implements content.Provider. It always fails, since a picture provides only single files.
func (t *picture) Tree(content.Hash) (content.Tree, error) { return nil, content.ErrUnknown }

// Copy implements content.Provider for the files that are not on disk yet.
func (t *picture) Copy(w io.Writer, _ content.Hash, f content.File) error {
	n := t.at(f.Path)
	return n.from.Copy(w, n.tree, content.File{Path: n.name, Hash: n.Hash, Exec: n.Exec})
}

// swap says how to make the disk match the picture.
func (t *picture) swap() *Swap {
	s := &Swap{Found: t.found, Contents: t, Restore: t.backups(), Private: t.private}
	var first *node
	oneTree := s.Restore == nil
	for i := range t.nodes {
		switch n := &t.nodes[i]; n.kind {
		case newFile:
			first = cmp.Or(first, n)
			s.Files, oneTree = append(s.Files, n.File), oneTree && n.tree == first.tree && n.name == n.Path
		case liveFile, liveOther, emptyDir:
			s.Keep = append(s.Keep, n.Path)
		case savedFile, savedOther:
		}
	}
	// If the new files are exactly one stored tree, pass on its hash. Package activate can then read the tree once for
	// all agents that get it, and fill the stat cache.
	if oneTree && first != nil && !first.tree.IsZero() && s.Files.Hash() == first.tree {
		s.Tree, s.Contents = first.tree, first.from
	}
	return s
}

// backups lists, by path, the backups to restore, without the files that later decisions removed from the
// picture.
func (t *picture) backups() (byPath map[string][]*ledger.Backup) {
	var firsts []*node
	names := map[*ledger.Backup][]string{}
	for i := range t.nodes {
		if n := &t.nodes[i]; n.backup != nil {
			if names[n.backup] == nil {
				firsts = append(firsts, n)
			}
			names[n.backup] = append(names[n.backup], n.name)
		}
	}
	for _, n := range firsts {
		backup, all := n.backup, n.backup.Listing()
		if len(names[backup]) < len(all.Files)+len(all.Other) {
			backup = backup.Only(names[backup])
		}
		if byPath == nil {
			byPath = map[string][]*ledger.Backup{}
		}
		rel := strings.TrimSuffix(strings.TrimSuffix(n.Path, n.name), "/")
		byPath[rel] = append(byPath[rel], backup)
	}
	return byPath
}

// occupied is the paths that some files take up: true for a file, false for a
// directory above one.
type occupied map[string]bool

// occupy returns the paths that files and others take up when they are put in the directory rel.
func occupy(rel string, files content.Tree, others []string) occupied {
	paths := make(occupied, len(files))
	add := func(name string) {
		name = join(rel, name)
		for paths[name] = true; name != ""; paths[name] = false {
			name = parent(name)
		}
	}
	for _, f := range files {
		add(f.Path)
	}
	for _, other := range others {
		add(other)
	}
	return paths
}

// clashes reports whether a file at rel would conflict with the occupied paths.
func (o occupied) clashes(rel string) bool {
	_, taken := o[rel]
	for !taken && rel != "" {
		rel = parent(rel)
		taken = o[rel]
	}
	return taken
}
