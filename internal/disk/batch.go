package disk

import (
	"errors"
	"io"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"sync"
	"syscall"
)

const (
	// maxSingleSyncs is the most paths that Flush syncs one by one. For more paths, syncing whole
	// file systems is faster, although that flushes other programs' data too.
	maxSingleSyncs = 64
	// syncsAtOnce is how many syncs Flush runs in parallel. The file system can serve parallel syncs
	// with one commit of its journal.
	syncsAtOnce = 16
)

// Batch is an FS that remembers what it changed, so that one Flush makes all
// of it durable. It is safe for concurrent use.
type Batch struct {
	FS
	mu    sync.Mutex
	files []string
	dirs  map[string]struct{}
	moved map[string]string
}

// NewBatch returns an empty batch of writes to f.
func NewBatch(f FS) *Batch {
	return &Batch{FS: f, dirs: map[string]struct{}{}, moved: map[string]string{}}
}

// Touch makes the next Flush sync a file or directory, and the directory that lists it.
func (b *Batch) Touch(path string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.files = append(b.files, path)
	b.dirs[filepath.Dir(path)] = struct{}{}
}

// TouchName makes the next Flush sync the directory that lists path, but not the file's bytes.
func (b *Batch) TouchName(path string) { _ = b.noteName(path, nil) }

// noteName makes the next Flush sync the parent of path, after a call that created or removed path.
// If that call failed with err, noteName only returns err.
func (b *Batch) noteName(path string, err error) error {
	if err == nil {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.dirs[filepath.Dir(path)] = struct{}{}
	}
	return err
}

// Create implements FS.
func (b *Batch) Create(path string, perm fs.FileMode, fill func(io.Writer) error) error {
	b.Touch(path)
	return b.FS.Create(path, perm, fill)
}

// Mkdir implements FS.
func (b *Batch) Mkdir(path string, perm fs.FileMode) error {
	return b.noteName(path, b.FS.Mkdir(path, perm))
}

// Own implements FS. It makes the next Flush sync a directory. A file needs no such step, because Own is called only on
// files that the batch has just created, and Flush syncs those already.
func (b *Batch) Own(path string, like Info) error {
	if like.Type == Directory {
		b.TouchName(path + "/.")
	}
	return b.FS.Own(path, like)
}

// Symlink implements FS.
func (b *Batch) Symlink(target, path string) error {
	return b.noteName(path, b.FS.Symlink(target, path))
}

// Link implements FS.
func (b *Batch) Link(existing, path string) error { return b.noteName(path, b.FS.Link(existing, path)) }

// Remove implements FS.
func (b *Batch) Remove(path string) error { return b.noteName(path, b.FS.Remove(path)) }

// Rename implements FS.
func (b *Batch) Rename(from, to string, mode RenameMode) error {
	err := b.noteName(from, b.noteName(to, b.FS.Rename(from, to, mode)))
	if err == nil && mode != Exchange {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.moved[from] = to
	}
	return err
}

// Flush makes every change so far durable. The roots are directories, at least
// one on each file system that the batch has written to.
func (b *Batch) Flush(roots ...string) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	err := errors.ErrUnsupported
	if len(b.files)+len(b.dirs) > maxSingleSyncs {
		err = each(syncsAtOnce, len(roots), func(i int) error { return b.SyncAll(roots[i]) })
	}
	if errors.Is(err, errors.ErrUnsupported) {
		paths := slices.AppendSeq(slices.Clone(b.files), maps.Keys(b.dirs))
		slices.Sort(paths)
		paths = slices.Compact(paths)
		err = each(syncsAtOnce, len(paths), func(i int) error {
			err := b.Sync(b.currentPath(paths[i]))
			if !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ENOTDIR) {
				return err
			}
			return nil
		})
		for i := 0; i < len(roots) && len(paths) > 0 && err == nil; i++ {
			err = b.FlushDrive(roots[i])
		}
	}
	if err == nil {
		b.files = nil
		clear(b.dirs)
		clear(b.moved)
	}
	return err
}

// currentPath returns where path is now. That is path itself, unless the batch has renamed it or a directory above it.
func (b *Batch) currentPath(path string) string {
	for dir := path; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if to, ok := b.moved[dir]; ok {
			if info, err := Lstat(path); info.Type == Absent && (err == nil || errors.Is(err, syscall.ENOTDIR)) {
				return to + path[len(dir):]
			}
		}
	}
	return path
}
