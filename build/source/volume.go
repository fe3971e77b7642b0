package source

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"cinch/generations"
	"cinch/generations/content"
	"cinch/internal/disk"
)

// volume holds the files of a source or an input: a directory on disk, or files embedded in a program. It is safe for
// concurrent use, and returns no path outside itself.
type volume interface {
	// stat describes the file name in the directory dir. It follows a link, and returns the path that it ends at.
	stat(dir, name string) (real string, info disk.Info, err error)
	// list returns the names in a directory, sorted.
	list(dir string) ([]fs.DirEntry, error)
	read(file string, limit int64) ([]byte, error)
	// top is the directory that holds all of the volume.
	top() string
	// tree hashes the files below a directory.
	tree(dir string, o treeOptions) (content.Tree, error)
	// filter returns the rules of the .gitignore files in the directories above a path.
	filter(real string) (*content.Filter, error)
	// ahead starts checking, in the background, whether the skills in a directory have changed. It may return nil.
	ahead(dir string) *content.Ahead
	// markUsed records that this file or directory is part of the source, for Source.Paths.
	markUsed(real string)
	// markSearched records that the source takes some of the items in this directory.
	markSearched(dir string)
}

// pathInfo is a path in a volume, with the type, size and mode of what is there.
type pathInfo struct {
	volume volume
	shown  string // as messages and origins name it
	real   string // as the volume names it
	kind   disk.Type
	size   int64
	exec   bool
}

// volumeTop returns the top directory of the source or input that p is in.
func (p pathInfo) volumeTop() pathInfo {
	top := pathInfo{volume: p.volume, shown: ".", real: p.volume.top(), kind: disk.Directory}
	if p.input() != "" {
		top.shown = "@" + p.input()
	}
	return top
}

// input returns the name of the input that p is in, or "" for the source's own files.
func (p pathInfo) input() string {
	if d, ok := p.volume.(*directory); !ok || !d.isInput() {
		return ""
	}
	top, _, _ := strings.Cut(p.shown, "/")
	return strings.TrimPrefix(top, "@")
}

func (p pathInfo) origin() generations.Origin { return generations.Origin{File: p.shown} }

// fault returns err with p's path in front, or nil if err is nil.
func (p pathInfo) fault(err error) error {
	if err == nil {
		return nil
	}
	return &fileError{p.shown, fmt.Errorf("%s: %w", p.shown, withoutPath(err))}
}

// fileError is an error that is about one file or directory of the source.
type fileError struct {
	file string
	error
}

func (e *fileError) Unwrap() error { return errors.Unwrap(e.error) }

func withoutPath(err error) error {
	if pathErr, ok := err.(*fs.PathError); ok { //nolint:errorlint // A wrapped one says more than its path.
		return pathErr.Err
	}
	return err
}

// walk looks up a relative path that has no ".." in it, and follows links. If nothing is there, the result has the kind
// disk.Absent, and the error is nil.
func (p pathInfo) walk(rel string) (pathInfo, error) {
	for name := range strings.SplitSeq(rel, "/") {
		if name == "" || name == "." {
			continue
		}
		next := pathInfo{volume: p.volume, shown: path.Join(p.shown, name)}
		if p.kind == disk.Directory {
			real, info, err := p.volume.stat(p.real, name)
			if err != nil {
				return next, next.fault(err)
			}
			next.real, next.kind, next.size, next.exec = real, info.Type, info.Size, info.Exec()
		}
		p = next
	}
	return p, nil
}

// open is like walk, but fails unless the path exists and has one of the wanted types.
func (p pathInfo) open(rel string, want ...disk.Type) (pathInfo, error) {
	found, err := p.walk(rel)
	switch {
	case err != nil:
		return found, err
	case found.kind == disk.Absent:
		return found, found.fault(errors.New("does not exist"))
	case !slices.Contains(want, found.kind):
		return found, found.fault(fmt.Errorf("is %s, not %s", found.kind, want[0]))
	}
	return found, nil
}

// read returns a file's bytes. It fails with errPointer if the file is only a Git LFS pointer to its content.
func (p pathInfo) read(limit int64) ([]byte, error) {
	data, err := p.volume.read(p.real, limit)
	if isPointer(data) {
		err = p.pointerError()
	}
	return data, p.fault(err)
}

// readText returns a file's bytes, and its text as cleanText gives it.
func (p pathInfo) readText() ([]byte, string, error) {
	data, err := p.read(maxText)
	if err != nil {
		return nil, "", err
	}
	text, err := cleanText(data)
	if err == nil && isReserved(text) {
		err = errReserved
	} else if err == nil && p.input() == "" && hasConflictMarkers(text) {
		err = errConflict
	}
	return data, text, p.fault(err)
}

func isScript(data []byte) bool { return bytes.HasPrefix(data, []byte("#!")) }
