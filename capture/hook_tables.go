package capture

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"cinch/capture/homes"
	"cinch/emitters"
	"cinch/emitters/hook"
	"cinch/internal/value"
)

// hookTables groups hooks so that each group can be one table of the source.
func hookTables(all []*homes.Handler) (tables [][]*homes.Handler) {
	type key struct {
		command, script, tools string
		timeout                time.Duration
		on                     hook.Event
		apart                  *emitters.Target
	}
	for _, hooks := range grouped(all, func(h *homes.Handler) key {
		k := key{h.Command, h.Script, fmt.Sprint(h.Tools), h.Timeout, h.On, nil}
		// An agent that also runs another agent's hook file gets tables of its own. With one table for both agents, the
		// build would write the hook only into the other agent's file, and this agent's copy would be lost.
		if slices.ContainsFunc(h.Target.Places(emitters.Hooks), func(p emitters.Place) bool { return p.Borrowed }) ||
			h.Command == "" {
			k.apart = h.Target
		}
		return k
	}) {
		for len(hooks) > 0 {
			var table []*homes.Handler
			table, hooks = takeTable(hooks)
			tables = append(tables, table)
		}
	}
	return tables
}

// takeTable splits hooks that have the same command into those that one [hooks.NAME] table can describe, and the rest.
// A table has only one matcher, one set of native fields and one list of events for each agent, so all the homes of an
// agent must agree on those.
func takeTable(hooks []*homes.Handler) (table, rest []*homes.Handler) {
	first := map[*emitters.Agent]*homes.Handler{}
	events := map[*emitters.Target][]string{}
	for _, h := range hooks {
		lead := cmp.Or(first[h.Target.Agent], h)
		first[h.Target.Agent] = lead
		alike := string(lead.Matcher) == string(h.Matcher) && value.Equal(lead.Native.Value(), h.Native.Value())
		switch {
		case alike && slices.Contains(events[h.Target], h.Event):
			h.Skip("it is a second copy of a hook; delete it")
		case alike:
			table, events[h.Target] = append(table, h), append(events[h.Target], h.Event)
		default:
			rest = append(rest, h)
		}
	}
	return slices.DeleteFunc(table, func(h *homes.Handler) bool {
		differs := !slices.Equal(events[h.Target], events[first[h.Target.Agent].Target])
		if differs {
			rest = append(rest, h)
		}
		return differs
	}), rest
}

// eventsOf lists the events of the hooks that are in the same home as hooks[0].
func eventsOf(hooks []*homes.Handler) (events []string) {
	for _, h := range hooks {
		if h.Target == hooks[0].Target {
			events = append(events, h.Event)
		}
	}
	return events
}

// needsTrust reports whether the agent would ask the user to accept a hook again if the hook's command changed.
func needsTrust(h *homes.Handler) bool { return h.Target.Agent.Hooks.Trust != nil }

// portableTerms translates the events and the matcher of one table's hooks into the source's keys on and tools, which
// work for every agent. For example, PreToolUse with the matcher Bash becomes before-tool and shell. It returns nil for
// both if the hooks must keep their agent's own event names.
func portableTerms(hooks []*homes.Handler) (on []string, tools []hook.ToolClass) {
	first := hooks[0]
	d := &first.Target.Agent.Hooks
	for _, event := range hook.Events {
		if native := d.Events[event]; native != "" && slices.Contains(eventsOf(hooks), native) {
			on = append(on, string(event))
		}
	}
	matcher := value.Text(first.Matcher)
	if len(on) != len(eventsOf(hooks)) || first.Command == "" || first.On != "" ||
		slices.ContainsFunc(hooks, needsTrust) {
		return nil, nil
	} else if slices.Contains([]string{"", "*", ".*"}, matcher) {
		return on, nil
	}
	named := strings.Split(strings.Trim(matcher, "^$()"), "|")
	for _, class := range hook.ToolClasses {
		if slices.ContainsFunc(d.ToolsOf(class), func(tool string) bool { return slices.Contains(named, tool) }) {
			tools = append(tools, class)
		}
	}
	if tools == nil || !d.AboutTools(first.Event) {
		return nil, nil // tools cannot express the matcher, so other agents would run the hook too often
	}
	return on, tools
}
