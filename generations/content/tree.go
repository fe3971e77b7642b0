package content

import (
	"slices"
	"strings"

	"cinch/internal/disk"
)

// File is one regular file of a Tree.
type File struct {
	Path string // relative to the tree, with slashes
	Hash Hash
	Exec bool
}

// Tree lists a directory's regular files, sorted by path. Times, owners, empty
// directories and every mode bit but execute are no part of it.
type Tree []File

// Hash returns the hash of the tree, which covers its files' paths, bytes and execute bits.
func (t Tree) Hash() Hash {
	listing := append(make([]byte, 0, 512), "tree\x00"...)
	for _, f := range t {
		mode := byte('-')
		if f.Exec {
			mode = 'x'
		}
		listing = append(append(append(listing, f.Path...), 0, mode), f.Hash[:]...)
	}
	return Sum(listing)
}

// Find returns the file at path.
func (t Tree) Find(path string) (File, bool) {
	i, ok := slices.BinarySearchFunc(t, path, func(f File, path string) int { return strings.Compare(f.Path, path) })
	if !ok {
		return File{}, false
	}
	return t[i], true
}

// Has reports whether t holds exactly f.
func (t Tree) Has(f File) bool {
	found, ok := t.Find(f.Path)
	return ok && found == f
}

// Twins returns the first two paths that differ only in case or Unicode form. They may be paths of files, or of the
// directories above them.
func (t Tree) Twins() (first, second string, found bool) {
	spellings := make(map[string]string, len(t))
	for _, f := range t {
		for name := f.Path; name != ""; name = name[:max(strings.LastIndexByte(name, '/'), 0)] {
			folded := disk.FoldName(name)
			if spelling, known := spellings[folded]; known && spelling != name {
				return spelling, name, true
			} else if known {
				break
			}
			spellings[folded] = name
		}
	}
	return "", "", false
}

// Sorted puts files in the order that a Tree needs, in place.
func Sorted(files []File) Tree {
	slices.SortFunc(files, func(a, b File) int { return strings.Compare(a.Path, b.Path) })
	return files
}
