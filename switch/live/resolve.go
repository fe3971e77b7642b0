package live

import (
	"fmt"
	"os"
	"path/filepath"

	"cinch/internal/disk"
)

// Resolver resolves symlinks and differences of case, so that all paths of one file give the same real path.
// It caches directories, and is not safe for concurrent use.
type Resolver struct {
	dirs map[string]Dir
	// spellings has, by disk.FoldName, the first path seen among those that differ only in case or Unicode form.
	spellings map[string]string
}

// Dir is a directory's real path, which need not exist.
type Dir struct {
	Path string
	// Existing is Path, or the nearest directory above it that exists.
	Existing string
	// Err says why no file can be created in the directory.
	Err error
	// File is set if Err is caused by a regular file at Path or at a parent of Path. It is that file's real path.
	File string
}

// Dir resolves every link in an absolute, clean path.
func (r *Resolver) Dir(path string) Dir {
	if known, ok := r.dirs[path]; ok {
		return known
	}
	if path == filepath.Dir(path) {
		return Dir{Path: path, Existing: path}
	}
	dir := r.Dir(filepath.Dir(path))
	exists := dir.Err == nil && dir.Existing == dir.Path
	dir.Path = filepath.Join(dir.Path, filepath.Base(path))
	if exists {
		dir.Path = r.firstSpelling(dir.Path)
		dir = checkLastPart(dir)
	}
	if r.dirs == nil {
		r.dirs = map[string]Dir{}
	}
	r.dirs[path] = dir
	return dir
}

// checkLastPart checks the last part of dir.Path, and resolves it if it is a symlink. The parents are resolved
// already.
func checkLastPart(dir Dir) Dir {
	info, err := disk.Lstat(dir.Path)
	if info.Type == disk.Regular {
		dir.File = dir.Path
	}
	if info.Type == disk.Symlink {
		var real string
		if real, err = Target(dir.Path); err == nil {
			dir.Path = real
			info, err = disk.Lstat(real)
		}
	}
	switch {
	case err != nil:
		dir.Err = err
	case info.Type == disk.Directory:
		dir.Existing = dir.Path
	case info.Type != disk.Absent:
		dir.Err = fmt.Errorf("%s is %s, not a directory", dir.Path, info.Type)
	}
	return dir
}

// Path resolves the symlinks in the directories above path, but does not follow path itself if it is a symlink. It also
// returns the resolved parent directory.
func (r *Resolver) Path(path string) (string, Dir) {
	parent := filepath.Dir(path)
	dir := r.Dir(parent)
	if dir.Path != parent {
		path = filepath.Join(dir.Path, filepath.Base(path))
	}
	if dir.Existing == dir.Path {
		path = r.firstSpelling(path)
	}
	return path, dir
}

// firstSpelling returns a path that was resolved earlier, if it differs from path only in case or Unicode form and is
// the same file. Otherwise it returns path. On macOS, "review" thus resolves to "Review" if that came first.
func (r *Resolver) firstSpelling(path string) string {
	folded := disk.FoldName(path)
	first, known := r.spellings[folded]
	if !known {
		if r.spellings == nil {
			r.spellings = map[string]string{}
		}
		r.spellings[folded] = path
	} else if first != path {
		// An error can be ignored here, since the code that later reads path gets the same error.
		if same, err := disk.SameFile(first, path); same && err == nil {
			return first
		}
	}
	return path
}

// LinkTarget returns the real path that a symlink points to, without following a second symlink there. That path
// need not exist. LinkTarget returns "" if link cannot be read as a symlink.
func (r *Resolver) LinkTarget(link string) string {
	target, err := os.Readlink(link)
	if err != nil {
		return ""
	} else if !filepath.IsAbs(target) {
		target = filepath.Join(filepath.Dir(link), target)
	}
	target, _ = r.Path(filepath.Clean(target))
	return target
}

// Target returns the real path at the end of a chain of symlinks. It fails if that path does not exist.
func Target(link string) (string, error) {
	real, err := filepath.EvalSymlinks(link)
	if err != nil {
		target, _ := os.Readlink(link)
		return "", fmt.Errorf("%s is a symlink to %s, which leads nowhere; fix or remove the link", link, target)
	}
	return real, nil
}
