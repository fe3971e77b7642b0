package capture

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"cinch/build/inputs"
	"cinch/build/source"
	"cinch/capture/draft"
	"cinch/emitters/agents"
	"cinch/generations"
	"cinch/internal/disk"
	"cinch/internal/value"
	"cinch/internal/workspace"
	"cinch/switch/document"
	"cinch/switch/ledger"
	"cinch/switch/scope"
)

// newSourceDir returns the directory for a new source: the one that named or --source gives, or else the one where
// cinch looks for a source.
func newSourceDir(w *workspace.Workspace, named string) (string, error) {
	site, err := w.Site()
	if err != nil {
		return "", err
	}
	dir, err := w.SourcePlace(cmp.Or(named, w.Source))
	if errors.Is(err, source.ErrNoSource) {
		return filepath.Dir(source.ConfigPath(w.Env.Get, site.Home)), nil
	} else if filepath.Base(dir) == source.FileName {
		dir = filepath.Dir(dir)
	}
	return dir, err
}

// checkVacant returns an error if dir already has a source, or is a project's directory that links out of the
// project.
func checkVacant(w *workspace.Workspace, site generations.Site, dir string) error {
	if _, inside := generations.Below(realPath(site.Project), realPath(dir)); w.Project && w.Source == "" && !inside &&
		!isAbsent(dir) {
		return fmt.Errorf("%s is a link that leads out of the project; remove it, and run this again", dir)
	}
	file := filepath.Join(dir, source.FileName)
	if info, err := disk.Lstat(file); err != nil || info.Type == disk.Absent {
		return err
	}
	flag := ""
	if found, _ := w.Locate(); found != file || w.Source != "" {
		flag = " --source " + quotedPath(site.Short(dir))
	}
	return fmt.Errorf("%s already has a source; %s uses it, and %s brings it up to date",
		site.Short(dir), site.Command("switch"+flag), site.Command("capture"+flag))
}

// checkUnmanaged returns an error if the homes have entries of an earlier source. Init would not import those
// entries, so the first switch of the new source would remove them.
func checkUnmanaged(site generations.Site, own *ledger.Owner) error {
	if len(own.Records) > 0 {
		return fmt.Errorf("cinch already manages these agents, from %s; "+
			"`cinch capture --into DIR` makes a separate source from their files, "+
			"and `cinch uninstall` lets you start again",
			site.Short(own.Source))
	}
	return nil
}

// GuessAgent returns the agent that a home's name or files point to, or "".
func GuessAgent(known *agents.Set, abs string, short generations.Path) string {
	words := strings.FieldsFunc(strings.ToLower(string(short)), func(r rune) bool { return r < 'a' || r > 'z' })
	for _, word := range slices.Backward(words) {
		if known.Find(word) != nil {
			return word
		}
	}
	for _, agent := range known.All() {
		exists := func(name string) bool { return !isAbsent(filepath.Join(abs, name)) }
		if slices.ContainsFunc(agent.Home.Signs, exists) {
			return agent.ID
		}
	}
	return ""
}

// recordPlace writes dir into cinch's config.toml as the source's directory. It does nothing if later commands would
// look for the source in dir even without that.
func recordPlace(w *workspace.Workspace, d *draft.Draft, dir string) error {
	site, err := w.Site()
	if err != nil || w.Project {
		return err
	}
	config, key := source.ConfigPath(w.Env.Get, site.Home), document.Keys("dotfiles", "path")
	doc, err := d.TOML(config)
	if err != nil {
		return err
	}
	isDir := func(path string) bool {
		real, err := d.RealName(path)
		realDir, dirErr := d.RealName(dir)
		return err == nil && dirErr == nil && real == realDir
	}
	if other := w.Env.Get("CINCH_SOURCE"); other != "" {
		other = site.Abs(generations.Path(strings.TrimSuffix(other, "/"+source.FileName)))
		if abs, err := filepath.Abs(other); err != nil || !isDir(abs) {
			w.Note("CINCH_SOURCE names another source, which cinch uses for as long as that is set")
		}
	}
	if named, _ := doc.Get(key); named == nil && isDir(filepath.Dir(config)) {
		return nil
	}
	return d.EditTOML(config, document.Edit{Path: key, Value: value.Quote(string(shortReal(site, dir)))})
}

// fromGit makes dir a working copy of a source's repository, and records where it is.
func fromGit(w *workspace.Workspace, s *scope.Scope, url, dir string) (*Created, error) {
	empty, err := isEmpty(dir)
	if err == nil && !empty && dir == filepath.Dir(source.ConfigPath(w.Env.Get, s.Site.Home)) {
		dir = filepath.Join(dir, "source")
		empty, err = isEmpty(dir)
	}
	if err != nil {
		return nil, err
	} else if !empty {
		return nil, fmt.Errorf("cannot clone %s: %s is not empty; name another directory", inputs.Redact(url), dir)
	}
	clone, err := s.Store.TempDir()
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(clone)
	if err := inputs.Clone(w.Ctx, w.Env, url, clone, w.Attended); err != nil {
		return nil, err
	}
	if info, err := disk.Lstat(filepath.Join(clone, source.FileName)); err != nil {
		return nil, err
	} else if info.Type == disk.Absent {
		return nil, fmt.Errorf("%s has no %s at its top; clone it yourself, and name the source's directory "+
			"under [dotfiles] in config.toml", inputs.Redact(url), source.FileName)
	}
	result := &Created{Source: filepath.Join(dir, source.FileName), From: FromGit}
	d, err := draft.Open(result.Source)
	if err != nil {
		return nil, err
	} else if err := d.CopyDir(".", clone); err != nil {
		return nil, err
	} else if err := recordPlace(w, d, dir); err != nil {
		return nil, err
	}
	return result, commitNewSource(w, d, func() error { return w.Commit(d, nil) })
}
