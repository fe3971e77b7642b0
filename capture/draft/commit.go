package draft

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"cinch/generations"
	"cinch/generations/content"
	"cinch/internal/disk"
	"cinch/switch/document"
	"cinch/switch/ledger"
	"cinch/switch/live"
	"cinch/switch/plan"
	"cinch/switch/scope"
	"cinch/switch/shared"
)

// ErrChanged means that a file changed on disk after the draft had read it.
var ErrChanged = errors.New("changed while cinch was running, so nothing was written; run the command again")

// Change is what a draft does to one file or link.
type Change struct {
	Name string
	// Before and After are nil where there is nothing. A link is given as a file
	// with one line, which names its target.
	Before, After *File
}

func (n node) snapshot() live.Snapshot {
	s := live.Snapshot{Type: n.kind, Target: n.target}
	if n.kind == disk.Regular {
		s.Files = content.Tree{n.file}
	}
	return s
}

// changedPaths lists, sorted, the real paths at which the draft differs from the disk.
func (d *Draft) changedPaths() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(d.nodes)), func(path string) bool {
		return d.nodes[path].snapshot().Digest() == d.found[path].Digest()
	})
}

// Changed reports whether Commit has anything to write.
func (d *Draft) Changed() bool { return len(d.changedPaths()) > 0 }

// Changes lists the files and links that Commit would change, by path.
func (d *Draft) Changes() (changes []Change, err error) {
	read := func(v view, path string, s live.Snapshot) (*File, error) {
		switch s.Type {
		case disk.Symlink:
			return &File{Data: []byte("a link to " + s.Target + "\n")}, nil
		case disk.Regular:
			data, err := v.ReadFile(path, document.MaxSize)
			return &File{data, s.Files[0].Exec}, err
		default:
			return nil, nil
		}
	}
	for _, path := range d.changedPaths() {
		before, beforeErr := read(view{new(Draft)}, path, d.found[path])
		after, afterErr := read(view{d}, path, d.nodes[path].snapshot())
		if err := errors.Join(beforeErr, afterErr); err != nil {
			return nil, err
		} else if before != nil || after != nil {
			changes = append(changes, Change{d.nameOf(path), before, after})
		}
	}
	return changes, nil
}

// checkInside returns an error if the source is in a project, and a link would lead one of the changes out of that
// project.
func (d *Draft) checkInside(project string) error {
	if _, inside := generations.Below(project, d.Main); project == "" || !inside {
		return nil
	}
	root, err := d.resolve(project)
	for _, path := range d.changedPaths() {
		if err == nil && !generations.IsProjectFile(root, path) {
			err = fmt.Errorf("cannot write %s: %w", path, generations.ErrOutside)
		}
	}
	return err
}

// Commit writes the changes, and the edit of the ledger if there is one, all or nothing. It saves a backup of whatever
// it replaces or removes, labelled with reason. The scope must be locked. The draft must not be used afterwards.
func (d *Draft) Commit(ctx context.Context, s *scope.Scope, reason string, edit *scope.LedgerEdit) error {
	if !d.Changed() && edit == nil {
		return nil
	}
	if err := d.checkInside(s.Site.Project); err != nil {
		return err
	}
	for _, path := range slices.Sorted(maps.Keys(d.found)) {
		if now, err := lookNow(path); err != nil {
			return err
		} else if now.Digest() != d.found[path].Digest() {
			return fmt.Errorf("%s %w", path, ErrChanged)
		}
	}
	work, err := d.work()
	if err != nil {
		return err
	}
	if work.Backups, err = d.backups(s.Site.Home, reason); err != nil {
		return err
	}
	if err = s.ChangeFiles(ctx, work, edit); errors.Is(err, shared.ErrChanged) {
		return fmt.Errorf("a file of %s %w", d.Dir, ErrChanged)
	}
	return err
}

// work returns a step for each changed file and link. A new directory that contains only files, all private
// or none, is a single step, since it needs one rename however many files it has.
func (d *Draft) work() (work plan.Work, err error) {
	var resolver live.Resolver
	contents, inStep := new(content.Set), map[string]bool{}
	for _, path := range d.changedPaths() {
		n, swap := d.nodes[path], &plan.Swap{Found: d.found[path], Contents: contents}
		switch {
		case inStep[filepath.Dir(path)]:
			inStep[path] = true
			continue
		case swap.Found.Type == disk.Directory:
			work.Prune = slices.Insert(work.Prune, 0, path)
			continue
		case n.kind == disk.Regular:
			swap.Files, swap.Private = content.Tree{view{d}.AddContent(contents, path)}, n.private
		case n.kind == disk.Symlink:
			swap.Restore = map[string][]*ledger.Backup{"": {backupOf(ledger.Node{Target: n.target})}}
		case n.kind == disk.Directory && d.changed[path] == nil:
			swap.Restore = map[string][]*ledger.Backup{"": {backupOf(ledger.Node{Perm: 0o755})}}
		case n.kind == disk.Directory:
			files, ok := d.filesBelow(path, contents)
			isPrivate := func(f content.File) bool { return d.nodes[filepath.Join(path, f.Path)].private }
			swap.Files, swap.Private = files, slices.ContainsFunc(files, isPrivate)
			differs := func(f content.File) bool { return isPrivate(f) != swap.Private }
			if inStep[path] = ok && !slices.ContainsFunc(files, differs); !inStep[path] {
				continue // the steps for its contents create the directory
			}
		}
		dir := resolver.Dir(filepath.Dir(path))
		if dir.Err != nil {
			return work, dir.Err
		} else if dir.Path != filepath.Dir(path) {
			return work, fmt.Errorf("%s %w", filepath.Dir(path), ErrChanged) // the directory has become a link
		}
		work.Steps = append(work.Steps, &plan.Step{Path: path, Existing: dir.Existing, Home: d.Dir, Swap: swap})
	}
	return work, nil
}

// backupOf describes one link or empty directory as a backup, since a step can create these only by restoring one.
func backupOf(n ledger.Node) *ledger.Backup { return &ledger.Backup{Nodes: []ledger.Node{n}} }

// filesBelow lists the files of a new directory. It reports false if the directory
// also holds a link, or if it or a directory in it is empty.
func (d *Draft) filesBelow(dir string, contents *content.Set) (files content.Tree, ok bool) {
	for name := range d.changed[dir] {
		switch path := filepath.Join(dir, name); d.nodes[path].kind {
		case disk.Absent:
		case disk.Regular:
			f := view{d}.AddContent(contents, path)
			f.Path = name
			files = append(files, f)
		default:
			below, ok := d.filesBelow(path, contents)
			if !ok {
				return nil, false
			}
			for _, f := range below {
				f.Path = name + "/" + f.Path
				files = append(files, f)
			}
		}
	}
	return content.Sorted(files), len(files) > 0
}

// backups describes a backup of each file and link that is replaced or removed. A removed directory gets one backup for
// all its contents, so that one restore brings it back.
func (d *Draft) backups(home, reason string) (backups []ledger.Saving, err error) {
	realHome, err := d.resolve(home)
	if err != nil {
		return nil, err
	}
	saved := map[string]bool{}
	for _, path := range d.changedPaths() {
		if kind := d.found[path].Type; kind == disk.Absent || kind == disk.Directory {
			continue
		}
		for dir := path; dir != "/"; dir = filepath.Dir(dir) {
			if d.removedDirs[dir] {
				path = dir
			}
		}
		if saved[path] {
			continue
		}
		found, err := live.Look(nil, path)
		if err != nil {
			return nil, err
		}
		short := generations.Site{Home: realHome}.Short(path)
		about := ledger.Backup{Reason: reason, Path: short, Digest: found.Digest()}
		saved[path], backups = true, append(backups, ledger.Saving{Backup: about, From: path})
	}
	return backups, nil
}
