package workspace

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"go.uber.org/zap"

	"cinch/build/host"
	"cinch/build/inputs"
	"cinch/build/source"
	"cinch/capture/draft"
	"cinch/capture/homes"
	"cinch/generations"
	"cinch/internal/disk"
	"cinch/internal/value"
	"cinch/switch/ledger"
	"cinch/switch/scope"
)

// Locate returns the path of the source's agentic.toml. It fails with source.ErrNoSource if --source was not given and
// the default place has no such file.
func (w *Workspace) Locate() (string, error) {
	path, err := w.SourcePlace(w.Source)
	if err == nil {
		if info, err := os.Stat(path); err != nil || info.IsDir() {
			path = filepath.Join(path, source.FileName)
		}
		// If the path cannot be examined, loading it says why.
		if info, err := disk.Lstat(path); w.Source != "" || err != nil || info.Type != disk.Absent {
			return path, nil
		}
		err = fmt.Errorf("%w: there is no %s; run %s to make one, or pass --source",
			source.ErrNoSource, w.site.Short(path), w.site.Command("init"))
	}
	if errors.Is(err, source.ErrNoSource) {
		err = fmt.Errorf("%w%s", err, w.nearbySource())
	}
	return "", err
}

// SourcePlace returns where the source belongs, even if nothing is there yet. That is named if it is not "", else the
// project's .cinch directory with --project, else the place that source.Locate picks.
func (w *Workspace) SourcePlace(named string) (string, error) {
	site, err := w.Site()
	if err != nil {
		return "", err
	}
	if w.Project && named == "" {
		return filepath.Join(site.Project, ProjectSource), nil
	}
	return source.Locate(named, w.Env.Get, site.Home)
}

// nearbySource returns a hint, on a new line, if the working directory has a source. cinch never uses such a source
// unless asked, because it may be a stranger's. A file that cannot be examined only means that there is no hint.
func (w *Workspace) nearbySource() string {
	has := func(dir string) bool {
		_, err := os.Lstat(filepath.Join(dir, source.FileName))
		return err == nil
	}
	switch {
	case has("."):
		return "\nto use the source in this directory, pass `--source .`"
	case !w.Project && has(ProjectSource):
		return "\nto use this project's source, pass --project"
	}
	return ""
}

// SourceOptions says how to load a source on this machine.
func (w *Workspace) SourceOptions() (source.Options, error) {
	s, err := w.Scope()
	if err != nil {
		return source.Options{}, err
	}
	name, _ := os.Hostname() // a machine without a name matches no [[when]] host
	known := w.Agents()
	return source.Options{
		Agents: known.IDs(), Find: known.Find, OS: runtime.GOOS, Host: name,
		Project: w.Project, Config: source.ConfigPath(w.Env.Get, s.Site.Home), Cache: s.Store.Cache,
	}, nil
}

// Load reads the source, fetching the inputs that are not cached. It does not write agentic.lock.
func (w *Workspace) Load() (*source.Source, error) {
	pins, err := w.Pins()
	if err != nil {
		return nil, err
	}
	return w.LoadFile(pins.Path, pins)
}

// Facts gathers the host facts for a source. With allAgents, agents that are not installed count as installed.
func (w *Workspace) Facts(src *source.Source, allAgents bool) (host.Facts, error) {
	own, err := w.scope.Owner(src.Owner)
	if err != nil {
		return host.Facts{}, err
	}
	wanted := host.Wanted{Agents: src.Agents, Profiles: src.Profiles, Remembered: own.Targets, All: allAgents}
	wanted.Wrote = func(file generations.Path, key []string, v value.JSON) bool {
		return slices.ContainsFunc(own.Records, func(r ledger.Record) bool {
			return r.Path == file && slices.Equal(r.Key, key) && value.Equal(w.site.ExpandJSON(r.Value), v)
		})
	}
	facts, err := w.Gather(wanted)
	homes.AsClaimed(w.site, facts.Targets, own.Claims)
	if err == nil {
		err = w.placeToolHooks(src, own, facts.Targets)
	}
	return facts, err
}

// Gather gathers host facts at this run's site.
func (w *Workspace) Gather(wanted host.Wanted) (host.Facts, error) {
	site, err := w.Site()
	if err != nil {
		return host.Facts{}, err
	}
	return host.Gather(w.Machine(site), wanted)
}

// LockSource finds the source's file and locks the scope, as a command that edits
// the source must before it reads it.
func (w *Workspace) LockSource() (string, error) {
	path, err := w.Locate()
	if err == nil {
		_, err = w.Lock()
	}
	return path, err
}

// Commit writes a draft, and an edit of the ledger if there is one, all or nothing.
func (w *Workspace) Commit(d *draft.Draft, edit *scope.LedgerEdit) error {
	s, err := w.Lock()
	if err != nil {
		return err
	}
	w.restoreAdapter()
	return d.Commit(w.Ctx, s, "changed by cinch "+w.Command, edit)
}

// LoadDraft is like LoadFile, but reads the source as it would be once the draft's changes are written.
func (w *Workspace) LoadDraft(d *draft.Draft, pins *inputs.Pins) (*source.Source, error) {
	return w.load(pins, func(options source.Options) (*source.Source, error) {
		fetch := options.Fetch
		options.Fetch = func(dir string, wanted []source.Input) (map[string]string, error) {
			file, err := d.Read(d.Main)
			if err == nil {
				err = pins.Declare(file.Data)
			}
			if err != nil {
				return nil, err
			}
			return fetch(dir, wanted)
		}
		return d.Load(options)
	})
}

// ErrHalfWritten means that the source may hold only a part of a change.
var ErrHalfWritten = errors.New("cinch has not finished a change to the source; " +
	"wait for the command that makes it or, if that was interrupted, run `cinch recover`")

// LoadFile reads the source at path, with the inputs that pins give it. It reads the ledger in the background, and
// does not write agentic.lock.
func (w *Workspace) LoadFile(path string, pins *inputs.Pins) (*source.Source, error) {
	src, err := w.load(pins, func(options source.Options) (*source.Source, error) { return source.Load(path, options) })
	w.Log.Debug("loaded the source", zap.String("path", path))
	// A run that holds the scope's lock needs no check: taking the lock undid any unfinished change to the source, and
	// no other cinch can start one.
	if w.scope != nil && !w.locked {
		if changing, err := w.scope.ChangingFiles(); err != nil {
			return nil, err
		} else if changing {
			return nil, ErrHalfWritten
		}
	}
	return src, err
}

// loader reads a source with these options.
type loader func(source.Options) (*source.Source, error)

func (w *Workspace) load(pins *inputs.Pins, load loader) (*source.Source, error) {
	options, err := w.SourceOptions()
	if err != nil {
		return nil, err
	}
	loaded := w.scope.Prefetch()
	defer loaded()
	const reading = "Reading the source"
	done := w.Progress(reading)
	defer func() { done() }()
	var fetched map[string]string
	options.Fetch = func(dir string, wanted []source.Input) (map[string]string, error) {
		done()
		defer func() { done = w.Progress(reading) }()
		if _, err := w.LockStore(); err != nil {
			return nil, err
		}
		dirs, err := pins.Fetch(dir, wanted)
		w.noteSubmodules(pins)
		fetched = dirs
		return dirs, err
	}
	src, err := load(options)
	if err == nil {
		// Decode the agents' definitions now, before the deferred loaded() lets the prefetch continue. Both use every
		// core, and would slow each other down.
		err = cmp.Or(pins.CheckTwins(src.Paths), w.Agents().Decode(src.Agents))
	}
	if err != nil || !w.Project {
		return src, err
	}
	overlay, err := disk.Lstat(filepath.Join(src.Dir, source.LocalFileName))
	if err != nil || overlay.Type == disk.Absent {
		return src, err
	}
	// agentic.lock is committed, so the personal layer can use only the inputs of the shared source.
	options.Personal = true
	options.Fetch = func(string, []source.Input) (map[string]string, error) { return fetched, nil }
	src.Personal, err = load(options)
	return src, err
}

// LoadCached is Load for a command that must not wait for the network. It fails if an input is not in the cache.
func (w *Workspace) LoadCached() (*source.Source, error) {
	path, err := w.Locate()
	if err != nil {
		return nil, err
	}
	pins, err := w.OpenPins(path)
	if err != nil {
		return nil, err
	}
	pins.Offline = true
	return w.LoadFile(path, pins)
}

// LoadWithoutInputs is LoadFile, but it leaves the named inputs unread, so the source lacks their items.
func (w *Workspace) LoadWithoutInputs(path string, pins *inputs.Pins, names []string) (*source.Source, error) {
	return w.load(pins, func(options source.Options) (*source.Source, error) {
		fetch := options.Fetch
		options.Fetch = func(dir string, wanted []source.Input) (map[string]string, error) {
			isNamed := func(input source.Input) bool { return slices.Contains(names, input.Name) }
			return fetch(dir, slices.DeleteFunc(slices.Clone(wanted), isNamed))
		}
		return source.Load(path, options)
	})
}
