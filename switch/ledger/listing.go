package ledger

import (
	"path"
	"slices"
	"strings"

	"cinch/generations/content"
)

// rel is the node's path inside the saved directory. It is "" for the root of the backup.
func (n Node) rel() string { return strings.TrimPrefix(strings.TrimPrefix(n.Path, contentName), "/") }

// Link is the target of a saved symlink, and "" for any other backup.
func (b *Backup) Link() string {
	if len(b.Nodes) == 0 {
		return ""
	}
	return b.Nodes[0].Target
}

// Listing describes a saved file or directory as a live one would be listed, but
// without its empty directories.
func (b *Backup) Listing() (listing content.Listing) {
	for _, n := range b.Nodes {
		rel := n.rel()
		switch dirs := strings.Split(path.Dir(rel), "/"); {
		case slices.ContainsFunc(dirs, content.LeftOut):
		case n.Target != "" || content.LeftOut(path.Base(rel)):
			listing.Other = append(listing.Other, rel)
		case !n.Hash.IsZero():
			listing.Files = append(listing.Files, content.File{Path: rel, Hash: n.Hash, Exec: n.Perm&0o100 != 0})
		}
	}
	listing.Files = content.Sorted(listing.Files)
	return listing
}

// NodeAt returns the node at rel, a path inside the saved directory or "" for the root. The node must exist.
func (b *Backup) NodeAt(rel string) *Node {
	return &b.Nodes[slices.IndexFunc(b.Nodes, func(n Node) bool { return n.rel() == rel })]
}

// Only returns a copy of a directory's backup that has only the given paths, their contents and their
// parents.
func (b *Backup) Only(paths []string) *Backup {
	chosen := map[string]bool{"": false} // false for a directory around a chosen path
	for _, rel := range paths {
		for dir := path.Dir(rel); dir != "."; dir = path.Dir(dir) {
			chosen[dir] = false
		}
		chosen[rel] = true
	}
	part := *b
	part.Nodes = slices.DeleteFunc(slices.Clone(b.Nodes), func(n Node) bool {
		_, keep := chosen[n.rel()]
		for dir := path.Dir(n.rel()); !keep && dir != "."; dir = path.Dir(dir) {
			keep = chosen[dir]
		}
		return !keep
	})
	return &part
}

// Files returns a provider of the files in a backup.
func (b Backups) Files(backup *Backup) content.Provider {
	var files content.Set
	for _, n := range backup.Nodes {
		if !n.Hash.IsZero() {
			files.AddFile(b.dir(backup.ID)+"/"+n.Path, n.Hash)
		}
	}
	return &files
}
