package workspace

import (
	"cmp"
	"slices"

	"cinch/build/host"
	"cinch/build/source"
	"cinch/emitters"
	"cinch/generations"
	"cinch/internal/disk"
	"cinch/switch/ledger"
	"cinch/switch/live"
)

// placeToolHooks puts the hooks of a tool (any owner but the default one) into a plugin, if the agent's settings file
// is a link or is managed by chezmoi. A switch refuses to write such a file. Users can work around that in their own
// source, but they cannot edit a tool's source.
func (w *Workspace) placeToolHooks(src *source.Source, own *ledger.Owner, targets []emitters.Target) (err error) {
	if src.Owner == generations.DefaultOwner || w.Project {
		return nil
	}
	askChezmoi := w.scope.Managed(w.Ctx)
	isManagedElsewhere := func(path generations.Path) bool {
		// If this owner already has hooks in the file, they stay there. Moving them might make them run twice.
		if slices.ContainsFunc(own.Records, func(r ledger.Record) bool {
			return r.Path == path && r.Section() == string(emitters.Hooks)
		}) {
			return false
		}
		real, _ := new(live.Resolver).Path(w.site.Abs(path))
		if info, err := disk.Lstat(real); err != nil || info.Type == disk.Symlink {
			return err == nil // the switch reports a file that cannot be examined
		}
		chezmoi, askErr := askChezmoi()
		err = cmp.Or(err, askErr)
		return chezmoi.Overwrites(real)
	}
	for i := range targets {
		t := &targets[i]
		// An error from Setup is ignored here, because the build reports it.
		if setup, err := src.Setup(t.Agent.ID, t.Profiles); err == nil && !t.Skipped && len(setup.Hooks) > 0 {
			host.FallBackOnPlugin(t, isManagedElsewhere)
		}
	}
	return err
}
