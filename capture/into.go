package capture

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"cinch/build/source"
	"cinch/capture/draft"
	"cinch/capture/homes"
	"cinch/generations"
	"cinch/internal/disk"
	"cinch/internal/workspace"
)

// Into makes a separate source in dir from the contents of some agents' homes, including cinch's entries. It
// changes no home and no other source. With force, dir need not be empty: a source there is replaced, and other
// files stay.
func Into(w *workspace.Workspace, dir string, keep []string, force bool) (*Created, error) {
	if _, err := w.Lock(); err != nil {
		return nil, err
	}
	if empty, err := isEmpty(dir); err != nil {
		return nil, err
	} else if !empty && !force {
		return nil, fmt.Errorf("%s is not empty; name another directory, "+
			"or pass --force to replace the source in it", dir)
	}
	owner, _, err := w.FindOwner()
	if err != nil {
		return nil, err
	}
	base, err := draft.Open(filepath.Join(dir, source.FileName))
	if err != nil {
		return nil, err
	}
	r := newRun(w, Options{Keep: keep}, false)
	r.separate, r.contents.Own, r.contents.Owner = true, owner, owner
	if err := r.removeEarlier(base, dir); err != nil {
		return nil, err
	}
	last, err := r.importAll(base, nil)
	if err != nil {
		return nil, err
	} else if err := errors.Join(r.checkNotReadByAgents(base.Dir), last.completeStarter()); err != nil {
		return nil, err
	}
	created := last.created()
	created.Source = filepath.Join(dir, source.FileName)
	return created, commitNewSource(w, last.draft, func() error { return w.Commit(last.draft, nil) })
}

// isEmpty reports whether a directory is absent or holds nothing.
func isEmpty(dir string) (bool, error) {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return true, nil
	}
	return len(entries) == 0, err
}

// removeEarlier prepares to replace the source that is already in dir. It removes each usual directory, such as skills,
// that contains only items of the old source. If the old source does not load, its items are unknown, so their files
// stay.
func (r *run) removeEarlier(base *draft.Draft, dir string) error {
	if kind, err := base.Type(base.Main); err != nil || kind == disk.Absent {
		return err
	}
	if real, err := base.RealName(dir); err != nil {
		return err
	} else if real != base.Dir {
		return fmt.Errorf("%s is a link to the source in %s; name that directory, or another one", base.Main, base.Dir)
	}
	var items map[string]bool
	if src, err := r.load(base); err == nil {
		if items, err = itemPaths(src); err != nil {
			return err
		}
	}
	for _, name := range []string{"instructions", "skills", "subagents", "commands", "rules", "hooks", "home"} {
		if err := removeIfOnly(base, name, items); err != nil {
			return err
		}
	}
	return base.Remove(schemaName)
}

// removeIfOnly removes a directory of the source if it holds nothing but these items.
func removeIfOnly(base *draft.Draft, dir string, items map[string]bool) error {
	if kind, err := base.Type(dir); err != nil || kind != disk.Directory {
		return err
	}
	only := true
	err := fs.WalkDir(os.DirFS(base.Dir), dir, func(rel string, entry fs.DirEntry, err error) error {
		if err == nil && items[rel] && entry.IsDir() {
			return fs.SkipDir
		}
		only = only && err == nil && (items[rel] || entry.IsDir())
		return err
	})
	if err != nil || !only {
		return err
	}
	return base.Remove(dir)
}

// itemPaths returns the names of the files and skills that a source gives its agents.
func itemPaths(src *source.Source) (map[string]bool, error) {
	names := map[string]bool{}
	for _, item := range src.Items() {
		names[path.Clean(item.Origin.File)] = item.OffReason == ""
	}
	// Add the single files that the source names, such as instructions and scripts. A directory that it names is not
	// added, since the directory may hold other files besides items.
	for _, used := range src.Paths {
		info, err := disk.Lstat(used)
		if err != nil {
			return nil, err
		} else if rel, inside := generations.Below(src.Dir, used); inside && info.Type == disk.Regular {
			names[rel] = true
		}
	}
	return names, nil
}

// checkNotReadByAgents returns an error if dir contains a file that an agent reads.
func (r *run) checkNotReadByAgents(dir string) error {
	current, err := r.scope.Ledger()
	if err != nil {
		return err
	}
	read := mapped(r.contents.Items, func(item *homes.Item) *generations.Entry { return item.Found })
	for _, own := range current.Owners {
		for i := range own.Records {
			read = append(read, &own.Records[i].Entry)
		}
	}
	for _, e := range read {
		if _, inside := generations.Below(dir, r.real(e.Path)); inside {
			return fmt.Errorf("%s is in %s, so writing there would change what %s reads; name another directory",
				e.Path, dir, e.Target)
		}
	}
	return nil
}
