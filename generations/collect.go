package generations

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"cinch/generations/content"
	"cinch/internal/disk"
)

// Roots lists the generations and contents that must stay in the store.
type Roots struct {
	Generations []content.Hash
	Contents    []content.Hash
}

// Freed counts what Collect removed.
type Freed struct {
	Generations int   `json:"generations"`
	Objects     int   `json:"objects"`
	Bytes       int64 `json:"bytes"`
}

// Collect removes everything that roots do not refer to. Its caller holds the exclusive lock.
// Generations are removed before their contents, so that an interrupted run leaves no incomplete
// generation.
func (s *Store) Collect(f disk.FS, roots Roots) (Freed, error) {
	var keep sync.Map
	for _, h := range roots.Contents {
		keep.Store(objectName(h), true)
	}
	err := disk.Each(len(roots.Generations), func(i int) error {
		id := roots.Generations[i]
		if _, done := keep.LoadOrStore(id.String(), true); done {
			return nil
		}
		return s.mark(id, func(name string) { keep.LoadOrStore(name, true) })
	})
	var freed Freed
	for _, dir := range []string{generationsDir, treesDir, filesDir, tempDir} {
		var names []fs.DirEntry
		if err == nil {
			names, err = os.ReadDir(s.Dir + "/" + dir)
		}
		counted := "" // the last name counted; NAME and NAME.zip or NAME.json sort together, and count once
		for i := 0; i < len(names) && err == nil; i++ {
			name := strings.TrimSuffix(strings.TrimSuffix(names[i].Name(), archiveSuffix), manifestSuffix)
			if _, kept := keep.Load(name); kept {
				continue
			}
			if name != counted && dir == generationsDir {
				freed.Generations++
			} else if name != counted && dir != tempDir {
				freed.Objects++
			}
			counted = name
			path := s.Dir + "/" + dir + "/" + names[i].Name()
			freed.Bytes += Size(path)
			err = disk.RemoveAll(f, path)
		}
	}
	return freed, err
}

// mark calls keep with the name of each stored file or tree that a generation needs. These are its entries' contents,
// and the rendered shared files that the symlinks in its directory (see Store.Path) point to.
func (s *Store) mark(id content.Hash, keep func(name string)) error {
	g, err := s.Get(id)
	if err != nil && !errors.Is(err, ErrDamaged) {
		return err
	}
	trees := map[string]bool{}
	if g != nil {
		for i := range g.Manifest.Entries {
			e := &g.Manifest.Entries[i]
			keep(objectName(e.Content))
			if e.Kind == Tree {
				trees[e.Path.Base()] = true
			}
		}
	}
	return filepath.WalkDir(s.Path(id), func(path string, d fs.DirEntry, err error) error {
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		// Skip a link that has the name of a tree entry, since the loop above has kept that tree. But read a link with
		// a dot in its name, such as settings.json: a shared file could have the same name as a tree.
		if err != nil || d.Type() != fs.ModeSymlink || trees[d.Name()] && !strings.Contains(d.Name(), ".") {
			return err
		}
		target, err := os.Readlink(path)
		keep(filepath.Base(target))
		return err
	})
}

// Size adds up the bytes that removing path would free.
func Size(path string) (bytes int64) {
	_ = filepath.WalkDir(path, func(path string, _ fs.DirEntry, _ error) error {
		if info, _ := disk.Lstat(path); info.Type == disk.Regular && info.Links == 1 {
			bytes += info.Size
		}
		return nil
	})
	return bytes
}
