package source

import (
	"errors"
	"io/fs"
	"path/filepath"
	"slices"

	"cinch/generations/content"
	"cinch/internal/disk"
)

// Draft is the file system as it would be after some changes that are not written
// yet. Its paths are absolute. It must be safe for concurrent reading.
type Draft interface {
	// RealPath resolves every link in a path, and fails if nothing is there.
	RealPath(path string) (string, error)
	// Lstat, ReadDir and ReadFile take a path in which only the last element may be a link.
	Lstat(path string) (disk.Info, error)
	ReadDir(path string) ([]fs.DirEntry, error)
	ReadFile(path string, limit int64) ([]byte, error)
	// Touches reports whether there is a change at or below a real path.
	Touches(path string) bool
	// AddContent adds to set the content that the draft gives the file at path, and returns the file's hash and mode.
	AddContent(set *content.Set, path string) content.File
}

// DraftErrors is the error of LoadDraft: the source's Errors, and the files that they are about.
type DraftErrors struct {
	Errors
	// Files maps an error to the file or directory of the source that caused it, where that is known.
	Files map[Error]string
	// WithCredentials lists the files that are refused because they contain a credential. The user can allow such a
	// file by listing it under `keep` in agentic.toml.
	WithCredentials []string
}

func (e *DraftErrors) Unwrap() error { return e.Errors }

// LoadDraft is like Load, but reads the source as it would be after the draft's changes. file is the path of the
// source's agentic.toml.
func LoadDraft(file string, draft Draft, opts Options) (*Source, error) {
	l := newLoader(opts)
	l.trust.draft = draft
	src, err := l.loadFile(file, draft.RealPath)
	if faults, ok := err.(Errors); ok { //nolint:errorlint // Only the loader's own faults have files.
		err = &DraftErrors{faults, l.faultyFiles, slices.Compact(slices.Sorted(slices.Values(l.withCredentials)))}
	}
	return src, err
}

// draftDirectory is a source's directory with a draft's changes.
type draftDirectory struct {
	*directory
	draft    Draft
	contents *content.Set
}

func (d draftDirectory) stat(dir, name string) (string, disk.Info, error) {
	return d.statWith(d.draft.Lstat, d.draft.RealPath, filepath.Join(dir, name))
}

func (d draftDirectory) list(dir string) ([]fs.DirEntry, error) { return d.draft.ReadDir(dir) }

func (d draftDirectory) read(file string, limit int64) ([]byte, error) {
	return d.draft.ReadFile(file, limit)
}

func (draftDirectory) ahead(string) *content.Ahead { return nil }

func (d draftDirectory) filter(real string) (*content.Filter, error) { return d.filterIn(d, real) }

func (d draftDirectory) tree(dir string, o treeOptions) (content.Tree, error) {
	// The stat cache knows only what is on disk, so it can list a skill only if the draft changes nothing in the skill.
	// A skill with a link is listed the slow way too, since the link may lead to a changed file.
	if o.filtered && !d.draft.Touches(dir) {
		refuseLink := func(_, _ string) error { return errors.ErrUnsupported }
		cached := content.Follower{Cache: d.cache, Allow: refuseLink, Inspect: d.trust.check, Filter: d.filter}
		if files, err := cached.List(dir); err == nil {
			return files, nil
		}
	}
	w := treeWalk{treeOptions: o, volume: d, hash: d.hash}
	return w.list(dir, nil)
}

// hash describes a file, and adds it to the source's contents. A file that the draft changes may not be on disk yet.
func (d draftDirectory) hash(real string) (content.File, error) {
	if d.draft.Touches(real) {
		return d.draft.AddContent(d.contents, real), nil
	}
	file, err := d.cache.File(real)
	if err == nil {
		d.contents.AddFile(real, file.Hash)
	}
	return file, err
}
