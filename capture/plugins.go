package capture

import (
	"context"
	"errors"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"cinch/build/inputs"
	"cinch/build/source"
	"cinch/capture/homes"
	"cinch/emitters"
	"cinch/generations/content"
	"cinch/internal/value"
	"cinch/switch/ledger"
)

// pluginFetchLimit bounds the fetches of all plugins together, so that a silent network does not hold up an import.
const pluginFetchLimit = time.Minute

// pinPlugins pins the repositories of the installed plugins, and leaves out each plugin for which that fails.
func (r *run) pinPlugins() {
	pending := itemsOf(r.pending())
	each := func(step func(*homes.InstalledPlugin) error) {
		for _, p := range r.contents.Plugins {
			if p.SkipReason != "" || !slices.Contains(pending, p.Item) {
				continue
			} else if err := step(p); errors.Is(err, context.DeadlineExceeded) {
				p.LeaveOut("its repository did not answer within a minute")
			} else if err != nil {
				p.LeaveOut(inputs.Redact(err.Error()))
			}
		}
	}
	each(r.pinClone)
	fetching, deadline := r.pins.Fetching, time.Now().Add(pluginFetchLimit)
	r.pins.Fetching = func(names []string) (context.Context, func()) {
		ctx, done := fetching(names)
		ctx, cancel := context.WithDeadline(ctx, deadline)
		// The context lasts until the deadline, and not only until done is called, since git may still be asking for a
		// password then.
		context.AfterFunc(ctx, cancel)
		return ctx, done
	}
	each(r.fetchPlugin)
	r.pins.Fetching = fetching
}

// pinClone makes an input of a plugin's marketplace, and pins it at the commit of the agent's clone if there is one.
func (r *run) pinClone(p *homes.InstalledPlugin) (err error) {
	switch {
	case r.separate:
		return errors.New("a separate source gets no inputs")
	case r.sources.defines(string(emitters.Plugins), p.Name):
		p.Skip("the source has a plugin by this name; give that one to this agent, and turn this one off")
		return nil
	case r.isNewSource && r.link(p.Path) != "":
		return errors.New("cinch would have to write through the link " + string(r.link(p.Path)))
	case inputs.Redact(p.Marketplace.Git) != p.Marketplace.Git:
		return errors.New("the URL of its marketplace contains a credential")
	}
	if p.Marketplace, err = r.inputFor(p.Marketplace); err == nil && p.Clone != "" {
		_, err = r.fetch(p.Marketplace, p.Clone)
	}
	return err
}

// fetchPlugin fetches a plugin's marketplace, and any other repository that the marketplace names for the plugin. It
// checks that the pinned files are those that the agent runs.
func (r *run) fetchPlugin(p *homes.InstalledPlugin) error {
	dir, err := r.fetch(p.Marketplace, "")
	if err != nil {
		return err
	}
	needed, below, err := source.FindPlugin(p.Marketplace, dir, p.Name)
	if err != nil {
		return err
	}
	resolved, err := r.pins.Resolve(needed...)
	if err != nil {
		return err
	}
	return r.compareCopies(filepath.Join(resolved[len(resolved)-1].Dir, below), p.Dir)
}

// compareCopies fails unless the installed copy of a plugin has the pinned copy's files. It may have
// more, since agents and package managers add some, but no more skills, subagents or commands.
func (r *run) compareCopies(pinnedDir, installedDir string) error {
	pinned, pinnedErr := r.scope.Store.Cache.Dir(pinnedDir)
	installed, err := r.scope.Store.Cache.Dir(installedDir)
	if err := errors.Join(pinnedErr, err); err != nil {
		return err
	}
	isChanged := func(f content.File) bool {
		other, _ := installed.Files.Find(f.Path)
		return other.Hash != f.Hash
	}
	isAdded := func(f content.File) bool {
		return path.Ext(f.Path) == ".md" && f.Path[0] != '.' && !strings.Contains(f.Path, "node_modules/") &&
			isAbsent(filepath.Join(pinnedDir, f.Path))
	}
	if slices.ContainsFunc(pinned.Files, isChanged) || slices.ContainsFunc(installed.Files, isAdded) {
		return errors.New("the installed copy differs from the one that its marketplace lists now")
	}
	return nil
}

// plugins writes each plugin, and claims the key that turns on the agent's own copy of it.
func (w *writer) plugins() {
	for _, copies := range copiesOf(w, nil, w.contents.Plugins) {
		first := copies[0]
		for _, p := range copies {
			if p.Marketplace != first.Marketplace {
				p.LeaveOut("another marketplace has a plugin of the same name")
				continue
			}
			w.writtenAs(emitters.Plugins.Item(p.Name), p.Item)
			w.claim(p.Item, ledger.Claim{Entry: *p.Found})
			w.stateOf(p.Item).mustReplace = true
			// The key that turns the plugin on was also read as an ordinary setting. [plugins] replaces that setting,
			// so remove it from the source and from the items to write.
			setting := w.sourceKey(string(emitters.Settings), p.Target, p.Key)
			w.homeTable(p.Target).set(nil, setting...)
			for _, s := range w.contents.Settings {
				if s.ID == p.ID {
					delete(w.proposalOf, s.Item)
				}
			}
		}
		t := w.table(string(emitters.Plugins), first.Name)
		w.declare(first.Marketplace)
		t.set(value.Quote("@"+first.Marketplace.Name), "marketplace")
		t.setAll(w.audience(emitters.Plugins, itemsOf(toWrite(w, copies))))
		w.counts[emitters.Plugins]++
	}
}
