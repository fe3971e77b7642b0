package doctor

import (
	"fmt"
	"slices"
	"strings"

	"cinch/capture/homes"
	"cinch/emitters"
	"cinch/emitters/hook"
	"cinch/generations"
	"cinch/internal/disk"
	"cinch/internal/plural"
	"cinch/internal/value"
	"cinch/switch/live"
)

// trustState says whether the user has accepted a hook, in an agent that asks before it runs one.
type trustState string

const (
	trusted   trustState = "trusted"
	untrusted trustState = "not accepted yet"
	modified  trustState = "changed since you accepted it"
)

// checkTrust reports the hooks that the agent skips until the user accepts them. The agent records the answer in
// the user's home, even for a project's hook.
func (c *checker) checkTrust(h *homes.Home, hooks []homes.Hook) {
	d, user := &h.Agent.Hooks, c.userHome(h)
	if d.Trust == nil || user == nil {
		return
	}
	// If the file of the user's answers cannot be read, report that file once, and not each hook as untrusted.
	answers := user.Path(d.Trust.File)
	if user.Document(d.Trust.File) == nil && user.Type(answers) != disk.Absent {
		c.reportFaults(user, func(fault homes.Fault) bool { return fault.Path == answers })
		return
	}
	type group struct {
		path generations.Path
		trustState
	}
	var order []group
	events, known := map[group][]string{}, d.Known()
	for i := range hooks {
		hook := &hooks[i]
		if !slices.Contains(known, hook.Event) {
			continue
		}
		if g := (group{hook.Path, c.trustOf(user, hook)}); g.trustState != trusted {
			events[g] = append(events[g], hook.Event)
			if len(events[g]) == 1 {
				order = append(order, g)
			}
		}
	}
	for _, g := range order {
		number, names := plural.Count(len(events[g]), "hook"), strings.Join(slices.Compact(events[g]), ", ")
		c.add(HookTrust, Warn, h.ID(), g.path,
			fmt.Sprintf("%s in %s will not run (%s): %s", number, g.path, g.trustState, names),
			d.Trust.Message)
	}
}

// GuardsAwaitingTrust returns a note for each home whose agent skips one of cinch's guards until the user accepts it. A
// guard is a hook that can block an action, including the hook that enforces deny and ask rules. In a project, the
// agents' records of what the user accepted are read from userHomes.
func GuardsAwaitingTrust(site generations.Site, all, userHomes []*homes.Home) (notes []string) {
	c := &checker{Input: Input{Homes: all, User: userHomes}, site: site}
	for _, h := range all {
		user := c.userHome(h)
		if h.Agent.Hooks.Trust == nil || user == nil {
			continue
		}
		var items []string
		for _, found := range h.Hooks() {
			guard, isAdapted := hook.ParseCommand(found.Command)
			if !isAdapted || !guard.Event.Guards() || c.trustOf(user, &found) == trusted {
				continue
			}
			if guard.Line == "" {
				items = append(items, string(emitters.Permissions))
			} else {
				items = append(items, emitters.Hooks.Item(guard.Name))
			}
		}
		if items != nil {
			slices.Sort(items)
			notes = append(notes, fmt.Sprintf("%s: not in force in %s until you trust the hook that runs it. %s",
				emitters.ShortList(slices.Compact(items)), h.ID(), h.Agent.Hooks.Trust.Message))
		}
	}
	return notes
}

// trustOf returns whether the user has accepted a hook. A hook that is turned off, or that runs no command, counts as
// trusted, since the user has nothing to accept.
func (c *checker) trustOf(user *homes.Home, hook *homes.Hook) trustState {
	spelled := c.site.Abs(hook.Path)
	real, _ := new(live.Resolver).Path(spelled)
	files := []string{spelled, real}
	if hook.Plugin != nil {
		files = []string{hook.Plugin.ID + ":" + hook.Path.RelativeTo(hook.Plugin.Dir)}
	}
	result := untrusted
	for _, file := range files {
		trust, position := user.Agent.Hooks.Trust, fmt.Sprintf("%d:%d", hook.Group, hook.Index)
		off := trust.DisableRule(file, hook.Event, position)
		key, want := trust.Answer(emitters.Handler{
			File: file, Event: hook.Event, Position: position,
			Matcher: value.At(hook.Data, "matcher"), Fields: hook.Handler,
		})
		if key == nil || user.IsOff(off, hook.Found) {
			return trusted
		}
		answer := homes.Value(user.Document(off.File), key...)
		if answer != nil && (want == "" || value.Text(answer) == want) {
			return trusted
		} else if answer != nil {
			result = modified
		}
	}
	return result
}
