package workspace

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"cinch/build"
	"cinch/build/host"
	"cinch/generations"
	"cinch/switch/live"
	"cinch/switch/scope"
)

// Switch is the goal of making a fresh build live, or a stored generation.
type Switch struct {
	// Generation is a generation's number or a prefix of its id. If it is "", the source is built afresh.
	Generation string
	// Message is kept with the generation.
	Message string
}

func (goal Switch) request(w *Workspace, dryRun bool) (r scope.Request, err error) {
	switch {
	case goal.Generation != "":
		if _, err = w.OpenScope(dryRun); err == nil {
			r, err = w.Numbered(goal.Generation)
		}
	case dryRun:
		r, err = w.Fresh(false)
	default:
		if r, err = w.FreshLocked(); err == nil {
			err = w.saveSourcePins()
		}
	}
	if err == nil && goal.Generation == "" {
		w.noteMissingAgents(r)
	}
	r.Provenance = w.Provenance(r.Source, goal.Message)
	return r, err
}

// Rollback is the goal of returning to a generation that was live before.
type Rollback struct {
	// Generation is a generation's number or a prefix of its id. If it is "", the rollback returns to the generation
	// that the current one replaced.
	Generation string
}

func (goal Rollback) request(w *Workspace, dryRun bool) (r scope.Request, err error) {
	if _, err := w.OpenScope(dryRun); err != nil {
		return r, err
	}
	if goal.Generation == "" {
		_, own, err := w.FindOwner()
		if err != nil {
			return r, err
		}
		previous, err := own.History.Previous()
		if err != nil {
			return r, err
		}
		goal.Generation = strconv.Itoa(previous)
	}
	if r, err = w.Numbered(goal.Generation); err == nil && r.From == nil {
		err = fmt.Errorf("%w: %s was built but never live; use `cinch switch %[2]s`",
			generations.ErrNoGeneration, goal.Generation)
	}
	r.Rollback = true
	return r, err
}

// Uninstall is the goal of removing an owner's entries from the agents' homes.
type Uninstall struct {
	// Homes limits the uninstall to the agent homes in these directories. Nil means all homes.
	Homes []string
	// Markers lists strings to search hooks for. A hook that contains one is removed too, whoever wrote the hook.
	Markers []string
	// Keep leaves the entries in place, as the user's own.
	Keep bool
}

func (goal Uninstall) request(w *Workspace, dryRun bool) (r scope.Request, err error) {
	if err := CheckMarkers(goal.Markers); err != nil {
		return r, err
	}
	if goal.Keep && goal.Markers != nil {
		return r, Usage("--keep removes nothing, and --marker removes hooks; give only one of them")
	}
	s, err := w.OpenScope(dryRun)
	if err != nil {
		return r, err
	}
	owner, own, err := w.FindOwner()
	if err != nil {
		return r, err
	}
	known := slices.Concat(own.Targets, own.OldTargets)
	var search *generations.Generation
	if len(goal.Markers) > 0 { // search the hooks of every installed agent, not only of the owner's targets
		facts, err := w.Gather(host.Wanted{Agents: w.Agents().IDs(), Remembered: own.Targets})
		if err != nil {
			return r, err
		}
		if search, err = build.Bare(owner, goal.Markers, facts); err != nil {
			return r, err
		}
		known = append(known, search.Manifest.Targets...)
	} else if own.History.Last == 0 && w.Agents().Find(w.Owner) != nil {
		w.Note(fmt.Sprintf("%s is an agent, and no owner has that name; %s removes cinch's entries from that agent",
			owner, s.Site.Command("uninstall --agent "+owner)))
	}
	chosen, err := w.targetsAt(goal.Homes, known)
	if err != nil {
		return r, err
	}
	r, err = s.Uninstall(owner, chosen, search)
	r.HandOver = goal.Keep
	return r, err
}

// CheckOwnerName catches `cinch uninstall NAME` where the user means `cinch remove NAME`. It returns an error if name
// is not an owner, but is an item, a group or an input of the source.
func (w *Workspace) CheckOwnerName(name string) error {
	s, err := w.Scope()
	if err != nil {
		return err
	}
	l, err := s.Ledger()
	if err != nil || l.Owners[name] != nil || w.Agents().Has(name) {
		return err
	}
	what := ""
	for _, record := range w.GuessOwner(l).Records {
		if generations.ItemMatches(name, record.Item) {
			what = "an item"
		}
	}
	if file, err := w.Locate(); err == nil { // an uninstall needs no source
		read, err := live.ReadShared(file, generations.Document{Format: generations.TOML})
		if err == nil && slices.Contains(read.Names("inputs"), strings.TrimPrefix(name, "@")) {
			what = "an input"
		} else if err == nil && slices.Contains(read.Names("groups"), strings.TrimPrefix(name, "groups.")) {
			return fmt.Errorf("%s is a group, and `uninstall` takes an owner; %s turns its items off, and %s takes "+
				"the group out of the source", name, s.Site.Command("disable "+generations.ShellWord(name)),
				s.Site.Command("remove "+generations.ShellWord(name)))
		}
	}
	if what == "" {
		return nil
	}
	return fmt.Errorf("%s is %s, and `uninstall` takes an owner; %s takes it out of the source",
		name, what, s.Site.Command("remove "+generations.ShellWord(name)))
}

// targetsAt returns a filter that accepts a target if w.Only accepts it and its home is one of dirs. With no dirs it
// returns w.Only(). It fails if a directory is not the home of a known target.
func (w *Workspace) targetsAt(dirs []string, known []generations.Target) (func(generations.Target) bool, error) {
	only := w.Only()
	if len(dirs) == 0 {
		return only, nil
	}
	resolve := func(path string) string {
		path, _ = filepath.Abs(path)
		resolved, _ := filepath.EvalSymlinks(path) // a deleted home is compared by its path
		return cmp.Or(resolved, path)
	}
	ids := map[string]bool{}
	for _, dir := range dirs {
		found := false
		for _, t := range known {
			if resolve(w.site.Abs(t.Home)) == resolve(generations.Site{Home: w.site.Home}.Abs(generations.Path(dir))) {
				ids[t.ID], found = true, true
			}
		}
		if !found {
			return nil, fmt.Errorf("--target %s: cinch manages no agent there; `cinch inventory` lists the homes", dir)
		}
	}
	return func(t generations.Target) bool { return ids[t.ID] && (only == nil || only(t)) }, nil
}

// CheckMarkers refuses a marker that is blank.
func CheckMarkers(markers []string) error {
	if slices.ContainsFunc(markers, func(marker string) bool { return strings.TrimSpace(marker) == "" }) {
		return Usage("--marker needs some text: a blank one would match every hook")
	}
	return nil
}
