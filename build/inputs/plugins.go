package inputs

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"cinch/build/source"
)

// lookUpPlugin sets r.Was to the pin of a plugin's repository. The plugin's marketplace names the repository and the
// ref. If it now names others than the pin has, the pin moves without `cinch update`.
func (p *Pins) lookUpPlugin(r *Resolved, before []*Resolved) error {
	r.shared = filepath.Base(r.input.Origin.File) != source.LocalFileName
	if i := slices.IndexFunc(before, func(in *Resolved) bool { return in.Name == r.input.ListedBy }); i >= 0 {
		marketplace := before[i]
		r.shared = r.shared && marketplace.shared
		if onNetwork(marketplace.input.Git) && !onNetwork(r.input.Git) {
			return source.Errors{{Origin: r.input.Origin, Key: r.Name,
				Message: "a marketplace from the network may list only plugins with an https or ssh URL"}}
		}
	}
	var pinned bool
	if r.Was, pinned = p.shared.find(r.Spec); pinned {
		r.shared = true
		return nil
	} else if r.Was, pinned = p.local.find(r.Spec); pinned && (!r.shared || !p.Locked) {
		return nil
	} else if p.Locked {
		return fmt.Errorf("%w: %s has no pin for %s, and --locked does not allow adding one; run `cinch update %[2]s`",
			ErrOutdated, r.Name, r.Spec)
	}
	earlier := slices.Concat(p.local.pins, p.shared.pins)
	if i := slices.IndexFunc(earlier, func(pin Pin) bool { return pin.Name == r.Name }); i >= 0 {
		r.Was, r.mustMove = earlier[i], true
	}
	return nil
}

// onNetwork reports whether git reaches an address over one of the usual network protocols.
func onNetwork(address string) bool {
	scheme, _, isURL := strings.Cut(address, "://")
	return !isPath(address) && (!isURL || slices.Contains([]string{"https", "http", "ssh", "git"}, scheme))
}

// isUnusedPluginPin reports whether a pin in agentic.lock is for a plugin that agentic.toml names, but that this
// machine does not take from that lock, as when the plugin is disabled here. Another machine may need the pin.
func (p *Pins) isUnusedPluginPin(pin Pin) bool {
	return p.declared[Spec{Name: pin.Name}] &&
		!slices.ContainsFunc(p.Used, func(r *Resolved) bool { return r.shared && r.Name == pin.Name })
}
