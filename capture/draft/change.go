package draft

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"cinch/build/source"
	"cinch/generations"
	"cinch/generations/content"
	"cinch/internal/disk"
	"cinch/switch/document"
	"cinch/switch/live"
)

// Write gives a file new content, or creates it. The file keeps its mode, and a
// link to it stays a link.
func (d *Draft) Write(name string, data []byte) error {
	old, err := d.Read(name)
	if err != nil {
		return err
	}
	return d.WriteFile(name, File{data, old != nil && old.Exec})
}

// WriteFile is like Write, but also sets whether the file is executable.
func (d *Draft) WriteFile(name string, f File) error {
	path, err := d.resolve(d.abs(name))
	if err != nil {
		return err
	}
	file := content.File{Hash: content.Sum(f.Data), Exec: f.Exec}
	return d.put(path, node{kind: disk.Regular, file: file, data: f.Data})
}

// KeepPrivate lets only its owner read a file that the draft creates. A file that exists keeps its mode.
func (d *Draft) KeepPrivate(name string) error {
	path, err := d.resolve(d.abs(name))
	if n := d.nodes[path]; err == nil && n.kind == disk.Regular {
		n.private = true
		d.nodes[path] = n
	}
	return err
}

// TOML parses a TOML file of the draft. A missing file gives an empty document.
func (d *Draft) TOML(name string) (*document.Doc, error) {
	f, err := d.Read(name)
	if err != nil {
		return nil, err
	}
	doc, err := document.Parse(generations.Document{Format: generations.TOML}, cmp.Or(f, new(File)).Data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", d.abs(name), err)
	}
	return doc, nil
}

// EditTOML edits a TOML file, and keeps its comments and layout. If an edit cannot be applied, the error is a
// source.Errors.
func (d *Draft) EditTOML(name string, edits ...document.Edit) error {
	doc, err := d.TOML(name)
	if err != nil || len(edits) == 0 {
		return err
	}
	data, err := doc.Apply(edits)
	if err != nil {
		return source.Errors{{Origin: generations.Origin{File: d.nameOf(d.abs(name))}, Message: err.Error()}}
	}
	return d.Write(name, data)
}

// CopyFiles copies the listed files of the directory from into the directory name. It does not read them yet, and
// Commit fails if a file no longer has the hash that files gives for it.
func (d *Draft) CopyFiles(name, from string, files content.Tree) error {
	for _, f := range files {
		path, err := d.resolve(filepath.Join(d.abs(name), f.Path))
		if err == nil {
			file := content.File{Hash: f.Hash, Exec: f.Exec}
			err = d.put(path, node{kind: disk.Regular, file: file, from: filepath.Join(from, f.Path)})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// CopyDir copies the whole directory from to name, with its links and its .git.
func (d *Draft) CopyDir(name, from string) error {
	return fs.WalkDir(os.DirFS(from), ".", func(rel string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		path, err := d.resolveParent(filepath.Join(d.abs(name), rel))
		if err != nil {
			return err
		} else if entry.IsDir() {
			return d.makeDir(path)
		}
		found, err := live.Look(nil, filepath.Join(from, rel))
		if err != nil {
			return err
		} else if found.Type == disk.Symlink {
			return d.put(path, node{kind: disk.Symlink, target: found.Target})
		} else if found.Type != disk.Regular {
			return fmt.Errorf("%s: %w", filepath.Join(from, rel), disk.ErrIrregular)
		}
		return d.put(path, node{kind: disk.Regular, file: found.Files[0], from: filepath.Join(from, rel)})
	})
}

// Remove removes a file, a link, or a directory with its contents. It never follows a link inside the source, and
// fails with ErrBehindLink if it would have to. It also removes the directories that it leaves empty, except those
// directly in the source's directory.
func (d *Draft) Remove(name string) error {
	path, err := d.resolveParent(d.abs(name))
	if err != nil {
		return err
	} else if _, inside := generations.Below(d.Dir, d.abs(name)); inside && path != d.abs(name) {
		return fmt.Errorf("%s %w, so other items may use it too", name, ErrBehindLink)
	}
	info, err := view{d}.Lstat(path)
	if err != nil || info.Type == disk.Absent {
		return err
	} else if info.Type == disk.Directory {
		d.removedDirs[path] = true
	}
	if err := d.removeAll(path); err != nil {
		return err
	}
	for dir := filepath.Dir(d.nameOf(path)); !filepath.IsAbs(dir) && filepath.Dir(dir) != "."; dir = filepath.Dir(dir) {
		if entries, err := (view{d}).ReadDir(d.abs(dir)); err != nil || len(entries) > 0 {
			return err
		} else if err := d.removeAll(d.abs(dir)); err != nil {
			return err
		}
	}
	return nil
}

// KeepInGit puts a file .gitkeep into a directory that is empty, since a clone would otherwise lack the directory.
func (d *Draft) KeepInGit(name string) error {
	if entries, err := (view{d}).ReadDir(d.abs(name)); err != nil || len(entries) > 0 {
		return err
	}
	return d.Write(filepath.Join(name, ".gitkeep"), nil)
}

func (d *Draft) removeAll(path string) error {
	info, err := view{d}.Lstat(path)
	var entries []fs.DirEntry
	if info.Type == disk.Directory {
		entries, err = view{d}.ReadDir(path)
	}
	for i := 0; i < len(entries) && err == nil; i++ {
		err = d.removeAll(filepath.Join(path, entries[i].Name()))
	}
	if err != nil {
		return err
	}
	return d.set(path, node{})
}

// put puts a file or link at a real path, and adds the directories above it that are missing.
func (d *Draft) put(path string, n node) error {
	info, err := view{d}.Lstat(path)
	if err != nil {
		return err
	} else if info.Type == disk.Directory || info.Type == disk.Special {
		return fmt.Errorf("%s is %s, which cinch does not replace with %s", d.nameOf(path), info.Type, n.kind)
	} else if err := d.makeDir(filepath.Dir(path)); err != nil {
		return err
	}
	return d.set(path, n)
}

func (d *Draft) makeDir(path string) error {
	info, err := view{d}.Lstat(path)
	if err != nil || info.Type == disk.Directory {
		return err
	} else if info.Type != disk.Absent {
		return fmt.Errorf("%s is %s, not a directory", d.nameOf(path), info.Type)
	} else if err := d.makeDir(filepath.Dir(path)); err != nil {
		return err
	}
	return d.set(path, node{kind: disk.Directory})
}

// set records a change of one real path, and marks the directories above it as changed.
func (d *Draft) set(path string, n node) error {
	found, err := d.look(path)
	if err != nil {
		return err
	}
	replaces := found.Type != disk.Absent && n.kind != disk.Absent
	if replaces && (found.Type == disk.Directory) != (n.kind == disk.Directory) {
		return fmt.Errorf("%s is %s, which cinch does not replace with %s", d.nameOf(path), found.Type, n.kind)
	}
	n.private = d.nodes[path].private
	d.nodes[path] = n
	for dir := filepath.Dir(path); dir != path; path, dir = dir, filepath.Dir(dir) {
		if d.changed[dir][filepath.Base(path)] {
			break // the directories above are marked too
		} else if d.changed[dir] == nil {
			d.changed[dir] = map[string]bool{}
		}
		d.changed[dir][filepath.Base(path)] = true
	}
	return nil
}
