// Package draft is the one way to change a source. A Draft collects changes in
// memory. Load reads the source as they would leave it, and Commit makes them,
// all or nothing, after saving whatever they replace.
//
// A name is relative to the source's directory, or absolute for a file that
// belongs with the source but is elsewhere, such as config.toml.
package draft

import (
	"errors"
	"maps"
	"path/filepath"

	"cinch/build/source"
	"cinch/generations"
	"cinch/generations/content"
	"cinch/internal/disk"
	"cinch/switch/document"
	"cinch/switch/live"
)

// ErrBehindLink means that a path to remove is in a linked directory, whose files
// may be in use under other names.
var ErrBehindLink = errors.New("is behind a link")

// Draft is a source with changes that are not written yet. It is not safe for
// concurrent use. After a method has failed, the draft may hold a part of that
// change, so try a change that may fail on a Copy.
type Draft struct {
	// Dir is the real path of the source's directory, which need not exist.
	Dir string
	// Main is the absolute path of the source's agentic.toml, as it was named.
	Main string

	// nodes holds what the draft puts at each real path. changed holds, for each real directory, the names in it
	// that are in nodes or have a descendant there.
	nodes   map[string]node
	changed map[string]map[string]bool
	// found holds what was on disk when a real path was first read or changed.
	found map[string]live.Snapshot
	// removedDirs holds the directories that Remove was given.
	removedDirs map[string]bool
}

// node is a file, a link, a directory or, as the zero node, nothing.
type node struct {
	kind disk.Type
	// A regular file's content is in data or, if from is set, in the file on disk at the path from.
	file   content.File
	data   []byte
	from   string
	target string // of a link
	// private is set for a new file that only its owner may read.
	private bool
}

// File is the content of a regular file.
type File struct {
	Data []byte
	Exec bool
}

// Open starts a draft of the source whose agentic.toml is, or will be, at file.
func Open(file string) (*Draft, error) {
	file, err := filepath.Abs(file)
	if err != nil {
		return nil, err
	}
	d := &Draft{
		Main: file, nodes: map[string]node{}, changed: map[string]map[string]bool{},
		found: map[string]live.Snapshot{}, removedDirs: map[string]bool{},
	}
	at, err := source.Resolve(file, d.resolve)
	d.Dir = at.Dir
	return d, err
}

// Copy returns a draft with the same changes, which can be changed on its own.
func (d *Draft) Copy() *Draft {
	c := *d
	c.nodes, c.removedDirs, c.changed = maps.Clone(d.nodes), maps.Clone(d.removedDirs), maps.Clone(d.changed)
	for dir, names := range c.changed {
		c.changed[dir] = maps.Clone(names)
	}
	return &c
}

// Load reads the source as the draft would leave it.
func (d *Draft) Load(options source.Options) (*source.Source, error) {
	return source.LoadDraft(d.Main, view{d}, options)
}

func (d *Draft) abs(name string) string {
	if filepath.IsAbs(name) {
		return filepath.Clean(name)
	}
	return filepath.Join(d.Dir, name)
}

// nameOf returns a real path as messages and Change.Name show it: relative to Dir if it is inside, else absolute.
func (d *Draft) nameOf(path string) string {
	if rel, inside := generations.Below(d.Dir, path); inside && path != d.Dir {
		return rel
	}
	return path
}

// RealName returns name with every link resolved.
func (d *Draft) RealName(name string) (string, error) {
	path, err := d.resolve(d.abs(name))
	return d.nameOf(path), err
}

// Type returns the type of the file at name in the draft. If that is a link, it is not followed.
func (d *Draft) Type(name string) (disk.Type, error) {
	path, err := d.resolveParent(d.abs(name))
	if err != nil {
		return disk.Absent, err
	}
	info, err := view{d}.Lstat(path)
	return info.Type, err
}

// Read returns a file's content, following links, or nil if there is no such file. Commit fails with ErrChanged if the
// file changes on disk afterwards.
func (d *Draft) Read(name string) (*File, error) {
	path, err := d.resolve(d.abs(name))
	if err != nil {
		return nil, err
	}
	info, err := view{d}.Lstat(path)
	if err == nil && (info.Type == disk.Absent || info.Type == disk.Regular) {
		_, err = d.look(path)
	}
	if err != nil || info.Type == disk.Absent {
		return nil, err
	}
	data, err := view{d}.ReadFile(path, document.MaxSize)
	if err != nil {
		return nil, err
	}
	return &File{data, info.Exec()}, nil
}

// look returns what was on disk at a real path when the draft first examined the path.
func (d *Draft) look(path string) (found live.Snapshot, err error) {
	found, known := d.found[path]
	if !known {
		if found, err = lookNow(path); err == nil {
			d.found[path] = found
		}
	}
	return found, err
}

// lookNow describes what is on disk at path, but does not list a directory.
func lookNow(path string) (live.Snapshot, error) {
	info, err := disk.Lstat(path)
	if err != nil || info.Type == disk.Absent || info.Type == disk.Directory {
		return live.Snapshot{Type: info.Type}, err
	}
	return live.Look(nil, path)
}
