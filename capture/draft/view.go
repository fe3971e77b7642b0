package draft

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"cinch/generations/content"
	"cinch/internal/disk"
)

// view is the file system as a draft would leave it. It is a source.Draft.
type view struct{ *Draft }

// resolve resolves every link in an absolute path. The path need not exist, but a
// link that leads nowhere is an error.
func (d *Draft) resolve(path string) (string, error) {
	links := 0
	return d.walk("/", path, &links)
}

// resolveParent is like resolve, but does not follow a link in the last part of the path.
func (d *Draft) resolveParent(path string) (string, error) {
	dir, err := d.resolve(filepath.Dir(path))
	return filepath.Join(dir, filepath.Base(path)), err
}

// walk resolves the links in path, starting from the real directory at. It counts them in *links, to detect a loop.
func (d *Draft) walk(at, path string, links *int) (string, error) {
	const maxLinks = 255
	if filepath.IsAbs(path) {
		at = "/"
	}
	for name := range strings.SplitSeq(path, "/") {
		at = filepath.Join(at, name)
		info, err := view{d}.Lstat(at)
		if err != nil {
			return "", err
		} else if info.Type != disk.Symlink {
			continue
		} else if *links++; *links > maxLinks {
			return "", &fs.PathError{Op: "resolve", Path: at, Err: syscall.ELOOP}
		}
		link, target := at, d.nodes[at].target
		if target == "" {
			if target, err = os.Readlink(link); err != nil {
				return "", err
			}
		}
		if at, err = d.walk(filepath.Dir(link), target, links); err != nil {
			return "", err
		}
		if info, err := (view{d}).Lstat(at); err != nil {
			return "", err
		} else if info.Type == disk.Absent {
			return "", fmt.Errorf("%s is a link to %s: %w", link, target, fs.ErrNotExist)
		}
	}
	return at, nil
}

func notExist(path string) error { return &fs.PathError{Op: "open", Path: path, Err: syscall.ENOENT} }

func (v view) RealPath(path string) (string, error) {
	if path == "" {
		return "", notExist(path)
	}
	real, err := v.resolve(path)
	if err != nil {
		return "", err
	}
	info, err := v.Lstat(real)
	if err == nil && info.Type == disk.Absent {
		err = notExist(path)
	}
	return real, err
}

func (v view) Lstat(path string) (disk.Info, error) {
	n, changed := v.nodes[path]
	if !changed {
		return disk.Lstat(path)
	}
	info := disk.Info{Type: n.kind, Perm: 0o644, UID: os.Geteuid(), Size: int64(len(n.data))}
	if n.file.Exec || n.kind == disk.Directory {
		info.Perm = 0o755
	}
	if n.from == "" {
		return info, nil
	}
	original, err := disk.Stat(n.from)
	info.Size = original.Size
	return info, err
}

func (v view) ReadDir(path string) ([]fs.DirEntry, error) {
	entries, err := os.ReadDir(path)
	if err != nil && (!errors.Is(err, fs.ErrNotExist) || v.nodes[path].kind != disk.Directory) {
		return nil, err
	}
	entries = slices.DeleteFunc(entries, func(entry fs.DirEntry) bool {
		_, changed := v.nodes[filepath.Join(path, entry.Name())]
		return changed
	})
	for name := range v.changed[path] {
		if kind := v.nodes[filepath.Join(path, name)].kind; kind != disk.Absent {
			entries = append(entries, dirEntry{name, kind})
		}
	}
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	return entries, nil
}

func (v view) ReadFile(path string, limit int64) ([]byte, error) {
	switch n, changed := v.nodes[path]; {
	case !changed:
		return disk.ReadFile(path, limit)
	case n.kind == disk.Absent:
		return nil, notExist(path)
	case n.kind != disk.Regular:
		return nil, &fs.PathError{Op: "open", Path: path, Err: disk.ErrIrregular}
	case n.from != "":
		return disk.ReadFile(n.from, limit)
	case int64(len(n.data)) > limit:
		return nil, &fs.PathError{Op: "read", Path: path, Err: fmt.Errorf("larger than the limit of %d MiB", limit>>20)}
	default:
		return n.data, nil
	}
}

func (v view) Touches(path string) bool {
	_, changed := v.nodes[path]
	return changed || v.changed[path] != nil
}

func (v view) AddContent(set *content.Set, path string) content.File {
	n := v.nodes[path]
	if n.from != "" {
		set.AddFile(n.from, n.file.Hash)
	} else {
		set.AddBytes(n.data)
	}
	return n.file
}

// dirEntry is a name that a draft adds to a directory.
type dirEntry struct {
	name string
	kind disk.Type
}

func (e dirEntry) Name() string { return e.name }

func (e dirEntry) IsDir() bool { return e.kind == disk.Directory }

func (e dirEntry) Info() (fs.FileInfo, error) { return nil, errors.ErrUnsupported }

func (e dirEntry) Type() fs.FileMode {
	return [...]fs.FileMode{disk.Directory: fs.ModeDir, disk.Symlink: fs.ModeSymlink}[e.kind]
}
