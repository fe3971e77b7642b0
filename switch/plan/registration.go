package plan

import (
	"path/filepath"
	"slices"

	"cinch/generations/content"
	"cinch/internal/disk"
	"cinch/internal/value"
	"cinch/switch/live"
	"cinch/switch/shared"
)

// registration is the live content of an entry that cinch adds by running the agent's own program. It is a key in the
// agent's config file and, for a plugin, the copy of the plugin's files that the program makes.
type registration struct {
	*part
	copyPath string
	copy     live.Snapshot
	// link is a symlink at, above or inside the copy, or "".
	link string
	// program is the path of the agent's program, or "" if it is not on PATH.
	program string
}

func (p *Plan) lookAtRegistration(key *part) (_ liveContent, err error) {
	e := key.place.entries()[0]
	r := &registration{part: key, program: p.Env.Program(e.Commands.Program)}
	if e.Commands.Copy == "" {
		return r, nil
	}
	r.copyPath = p.Site.Abs(e.Commands.Copy)
	if r.copy, err = live.Look(p.Store.Cache, r.copyPath); err != nil {
		return nil, err
	}
	var paths []string
	for _, rel := range r.copy.Other {
		paths = append(paths, r.copyPath+"/"+rel)
	}
	home := p.Site.Abs(p.Target(e.Target).Home)
	for path := r.copyPath; len(path) > len(home); path = filepath.Dir(path) {
		paths = append(paths, path)
	}
	for _, path := range paths {
		if info, err := disk.Lstat(path); err != nil || info.Type == disk.Symlink {
			r.link = path
			return r, err
		}
	}
	return r, nil
}

// compare treats a registration that cinch made as unedited, since only the agent's program writes it.
func (r *registration) compare(base, want *version) liveCase {
	switch {
	case r.blocker != nil:
		return blocked
	case want != nil && (len(r.place.wants) == 0 || r.registered(want)):
		return asWanted // an original stays registered as it is
	case r.found.Data == nil && (want != nil || r.copy.Type == disk.Absent):
		return vacant
	case base != nil:
		return asBase
	}
	return different
}

// registered reports whether the live key has all the fields of v's entry, and the live copy has the entry's files.
// Paths are compared with links resolved, since the program may have written a directory's real path.
func (r *registration) registered(v *version) bool {
	var resolver live.Resolver
	differs := func(f value.Field) bool {
		is := value.At(r.found.Data, f.Name)
		if a, b := value.Text(is), value.Text(f.Value); filepath.IsAbs(a) && filepath.IsAbs(b) {
			return resolver.Dir(filepath.Clean(a)).Path != resolver.Dir(filepath.Clean(b)).Path
		}
		return is == nil || !value.Equal(is, f.Value)
	}
	return r.found.Data != nil && !slices.ContainsFunc(value.Fields(r.data(v)), differs) &&
		(r.copyPath == "" || r.copy.Files.Hash() == v.entry.Content)
}

func (r *registration) digest() content.Hash {
	return content.Sum([]byte(r.part.digest().String() + r.copy.Digest().String()))
}

// removesDirectly reports whether cinch removes a registration's key and copy itself. It does so if the agent's
// program is not installed, or if the key that the program needs is already gone.
func (r *registration) removesDirectly() bool {
	return r.place.action == Remove && (r.program == "" || r.found.Data == nil)
}

// write plans an edit of the agent's config file, but only where running the agent's program cannot add or remove the
// registration. Plan.Calls lists the runs of the program for all other registrations.
func (r *registration) write() error {
	spot, found := r.obstacleValue()
	if found.Data == nil || !r.removesDirectly() && r.blocker == nil {
		return nil
	}
	return r.place.file.change(r.obstacle(), shared.Change{Spot: spot, From: found.Side})
}

// decideRegistration is decide for a registration. A registration needs the agent's program. It cannot be
// replaced with --backup, since the program could not restore the old registration.
func (p *Plan) decideRegistration(pl *place, r *registration) {
	s, want := pl.situation, pl.wantedEntry()
	needsProgram := want != nil && s.live != asWanted
	switch {
	case needsProgram && len(pl.records) > 0 && (&disabledIndex{plan: p, only: r.file}).isOff(pl, want):
		// Registering it again would turn it back on.
		pl.decision = accept(Disabled, "turned off in the agent; it is updated once it is on again")
		return
	case needsProgram && r.program == "":
		pl.decision = leave(Skipped, want.Commands.Program+" is not on PATH")
		return
	}
	choices := slices.DeleteFunc(choicesFor(s), func(c Choice) bool { return c == Backup })
	pl.decision = decide(s, p.pick(pl, choices...))
	if slices.Contains(choices, Adopt) {
		pl.detail = "something else is registered under this name"
	}
	if len(pl.records) > 0 && pl.records[0].Pending != "" && pl.action.Writes() {
		pl.detail = pl.records[0].Pending
		if pl.state == Missing {
			pl.state = Pending // not missing: the command never succeeded
		}
	}
}
