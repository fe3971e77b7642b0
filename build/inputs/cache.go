package inputs

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"cinch/generations"
	"cinch/generations/content"
	"cinch/internal/disk"
)

// ErrMismatch means that a pinned commit's files do not have the pinned hash.
var ErrMismatch = errors.New("the content does not match the lock")

// Cache keeps the files of each fetched commit in a directory of the store that is named after the
// commit. A directory is added whole, by one rename, and is checked against its pin at every use.
// Callers must hold the store's lock.
type Cache struct{ Store *generations.Store }

func (c Cache) dir() string { return c.Store.Dir + "/inputs" }

// localLock returns the path of this machine's own lock file for the source whose agentic.toml is at file. That lock
// pins the inputs that only agentic.local.toml names.
func (c Cache) localLock(file string) string {
	return c.Store.Dir + "/pins/" + content.Sum([]byte(file)).Short() + ".lock"
}

// Snapshot is an input's files at one commit.
type Snapshot struct {
	Commit string
	Dir    string
	// Files lists the files and the symbolic links. A link's Path ends in linkMark, and its Hash is the hash of the
	// path that the link points to.
	Files content.Tree
	Hash  content.Hash // of Files
	// Submodules lists the submodules that were left out. It is set only by a fresh fetch.
	Submodules []string
	// unstored lists the files that Dir lacks because the file system ignores case or Unicode form: of README and
	// Readme, it can store only one (see twins.go).
	unstored []string
}

// linkMark is appended to the path of a link. No file's path ends in a slash.
const linkMark = "/"

// scan lists the files and links in dir, in the form of Snapshot.Files. A file or directory that is already in the
// cache hashes costs one stat, and is not read.
func scan(hashes *content.Cache, dir string) (content.Tree, error) {
	listing, err := hashes.Dir(dir)
	files := listing.Files
	for _, rel := range listing.Other {
		if target, err := os.Readlink(dir + "/" + rel); err == nil {
			files = append(files, content.File{Path: rel + linkMark, Hash: content.Sum([]byte(target))})
		}
	}
	return content.Sorted(files), err
}

// find returns the cached files of a commit. It reports false if they are missing, or do not have the given hash.
func (c Cache) find(commit string, hash content.Hash) (Snapshot, bool) {
	dir := c.dir() + "/" + commit
	files, err := scan(c.Store.Cache, dir)
	s := Snapshot{Commit: commit, Dir: dir, Files: files, Hash: hash}
	if err == nil && files.Hash() != hash {
		return s.withTwins(files)
	}
	return s, err == nil
}

// has reports whether the cache has a directory for a commit, even a damaged one.
func (c Cache) has(commit string) (bool, error) {
	info, err := disk.Lstat(c.dir() + "/" + commit)
	return info.Type != disk.Absent, err
}

// fill fetches want, a ref or a commit, from address into the cache. If hash is set and the files
// have another hash, it fails and caches nothing.
func (c Cache) fill(ctx context.Context, g git, address, want string, hash content.Hash) (s Snapshot, err error) {
	ctx, cancel, err := withFetchTimeout(ctx, g.env)
	if err != nil {
		return s, err
	}
	defer cancel()
	if g.dir, err = c.Store.TempDir(); err != nil {
		return s, err
	}
	defer os.RemoveAll(g.dir) // if this fails, gc removes the directory
	r, commit, err := fetch(ctx, g, address, want)
	if err != nil {
		return s, err
	}
	blobs, submodules, err := r.list(ctx, commit)
	if err != nil {
		return s, err
	}
	batch, staged := disk.NewBatch(disk.OS{}), g.dir+"/files"
	s = Snapshot{Commit: commit, Dir: c.dir() + "/" + commit, Submodules: submodules}
	if s.Files, err = r.extract(ctx, blobs, batch, staged); err != nil {
		return s, err
	}
	s.Hash = s.Files.Hash()
	if !hash.IsZero() && s.Hash != hash {
		return s, fmt.Errorf("%w: the files of commit %s hash to %s, not %s",
			ErrMismatch, Short(commit), s.Hash.Short(), hash.Short())
	}
	if hasTwins(s.Files) {
		return c.installWithTwins(s, batch, staged)
	}
	return s, c.install(s, batch, staged)
}

// install moves staged files into place, unless they are there already: another
// cinch may be reading the installed files.
func (c Cache) install(s Snapshot, batch *disk.Batch, staged string) error {
	isInstalled := func() bool {
		_, ok := c.find(s.Commit, s.Hash)
		return ok
	}
	exists, err := c.has(s.Commit)
	if err != nil || exists && isInstalled() {
		return err
	}
	err = os.MkdirAll(c.dir(), 0o700)
	if err == nil {
		err = batch.Flush(c.Store.Dir)
	}
	if err != nil {
		return err
	}
	if exists {
		_ = os.Rename(s.Dir, filepath.Dir(staged)+"/damaged") // if this fails, so does the next rename
	}
	moved := time.Now()
	if err := os.Rename(staged, s.Dir); err != nil && !isInstalled() {
		return err
	} else if err == nil && !s.hasLinks() && !hasTwins(s.Files) {
		c.Store.Cache.Learn(s.Dir, s.Files, moved)
	}
	return nil
}

func (s Snapshot) hasLinks() bool {
	return slices.ContainsFunc(s.Files, func(f content.File) bool { return strings.HasSuffix(f.Path, linkMark) })
}

// Short is the prefix of a commit that is shown to people.
func Short(commit string) string { return commit[:min(len(commit), 7)] }

// Collect removes the commits that no source pins, and returns their number and size. Each of
// sources is the path of an agentic.toml. The caller holds the store's lock exclusively. If a lock
// file cannot be read, Collect removes nothing.
func (c Cache) Collect(sources []string) (count int, bytes int64, err error) {
	cached, err := os.ReadDir(c.dir())
	if errors.Is(err, fs.ErrNotExist) || err == nil && len(cached) == 0 {
		return 0, 0, nil
	} else if err != nil {
		return 0, 0, err
	}
	pinned := map[string]bool{}
	for _, file := range sources {
		shared, local, err := c.readLocks(realFile(file), false)
		if err != nil {
			return 0, 0, err
		}
		for _, pin := range append(shared.pins, local.pins...) {
			pinned[pin.Commit] = true
		}
	}
	for _, entry := range cached {
		if path := c.dir() + "/" + entry.Name(); !pinned[entry.Name()] {
			count, bytes = count+1, bytes+generations.Size(path)
			if err := disk.RemoveAll(disk.OS{}, path); err != nil {
				return count, bytes, err
			}
		}
	}
	return count, bytes, nil
}

// realFile returns path with its links resolved, or unchanged if they cannot be resolved.
func realFile(path string) string {
	if real, err := filepath.EvalSymlinks(path); err == nil {
		return real
	}
	return path
}
