package workspace

import (
	"fmt"
	"maps"
	"slices"

	"golang.org/x/sync/errgroup"

	"cinch/build/host"
	"cinch/capture/homes"
	"cinch/doctor"
	"cinch/emitters"
	"cinch/emitters/hook"
	"cinch/generations"
	"cinch/internal/disk"
	"cinch/switch/live"
	"cinch/switch/plan"
)

// turnedOffNotes returns a note for each target whose own settings turn off something that c writes: a new item, or a
// changed hook or rule.
func turnedOffNotes(c *Change) (notes []string) {
	items := map[string][]string{} // by target
	for _, e := range Changing(c.Plan) {
		if e.Off && (e.IsGuard() || e.Action == plan.Add) {
			items[e.Target] = append(items[e.Target], e.Item)
		}
	}
	for _, target := range slices.Sorted(maps.Keys(items)) {
		notes = append(notes, fmt.Sprintf("%s: turned off in the settings of %s, so not in force there",
			emitters.ShortList(slices.Compact(slices.Sorted(slices.Values(items[target])))), target))
	}
	return notes
}

// newGuardsAwaitingTrust returns a note if the next switch installs or changes some of guards, and the target's agent
// will then skip them until the user accepts them. checkTrust covers the guards that are installed already.
func newGuardsAwaitingTrust(next *plan.Plan, target *emitters.Target, guards []string) []string {
	waiting := slices.DeleteFunc(slices.Clone(guards), func(item string) bool {
		return !slices.ContainsFunc(next.Entries, func(e *plan.Entry) bool {
			holdsItem := e.Item == item || e.IsGuard() && e.Kind == generations.File // one file has all hooks
			return e.Target == target.ID() && e.Trust != nil && holdsItem &&
				(e.Action == plan.Add || e.Action == plan.Update)
		})
	})
	if len(waiting) == 0 {
		return nil
	}
	return []string{fmt.Sprintf("%s: not in force in %s until you switch, and then trust the hook that runs it. %s",
		emitters.ShortList(waiting), target.ID(), target.Agent.Hooks.Trust.Message)}
}

// checkTrust looks, in the background, for agents that will not run an installed hook or rule until the user accepts it
// in the agent, as Codex requires. The returned function waits for the result: one note for each such agent.
func (w *Workspace) checkTrust(g *generations.Generation) (notes func() []string) {
	asksForTrust := map[string]bool{} // by target
	for i := range g.Manifest.Entries {
		if e := &g.Manifest.Entries[i]; e.Trust != nil {
			asksForTrust[e.Target] = true
		}
	}
	var agents []string
	for _, target := range g.Manifest.Targets {
		if asksForTrust[target.ID] && (len(w.Agent) == 0 || slices.Contains(w.Agent, target.Agent)) {
			agents = append(agents, target.Agent)
		}
	}
	if agents == nil {
		return func() []string { return nil }
	}
	var answer []string
	var checking errgroup.Group
	machine, reader := w.Machine(w.site), w.scope.Reader()
	checking.Go(func() (err error) {
		defer disk.CatchPanic(&err)
		answer, err = guardsAwaitingTrust(machine, reader, agents, g.Manifest.Targets)
		return err
	})
	return func() []string {
		if err := checking.Wait(); err != nil {
			return []string{"cinch cannot tell whether an agent is waiting for you to trust a guard: " + err.Error()}
		}
		return answer
	}
}

func guardsAwaitingTrust(
	machine host.Machine, reader *live.Reader, agents []string, targets []generations.Target,
) ([]string, error) {
	site := machine.Site
	var userHomes []*homes.Home
	found, err := homes.Find(machine, reader, agents, targets)
	if err == nil && site.Project != "" {
		machine.Site.Project = ""
		userHomes, err = homes.Find(machine, reader, agents, nil)
	}
	if err != nil {
		return nil, err
	}
	return doctor.GuardsAwaitingTrust(site, found, userHomes), nil
}

// weakerGuardNotes returns a note if a switch to a stored generation leaves an agent its hooks or rules, but removes
// the script that runs them through cinch. That happens with a generation from cinch 0.1.0, which had no such script.
func weakerGuardNotes(c *Change) []string {
	var targets []string
	for _, gone := range c.Entries {
		if c.Request.From == nil || gone.Action != plan.Remove || !hook.IsLauncher(string(gone.Path)) {
			continue
		}
		if slices.ContainsFunc(c.Generation.Manifest.Entries, func(e generations.Entry) bool {
			return e.Target == gone.Target && e.IsGuard()
		}) {
			targets = append(targets, gone.Target)
		}
	}
	if targets == nil {
		return nil
	}
	return []string{fmt.Sprintf("this generation's guards are weaker in %s: as with cinch 0.1.0, its hooks and rules "+
		"run without the adapter and the matcher; a new switch brings those back", emitters.ShortList(targets))}
}
