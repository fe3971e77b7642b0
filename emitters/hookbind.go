package emitters

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"cinch/emitters/hook"
	"cinch/internal/value"
)

// binding is one hook at one of an agent's events.
type binding struct {
	*Hook
	event    string
	portable hook.Event // cinch's name for event, or "" if the source gives only the agent's name
	matcher  *string
	// line is the hook's shell command, without the adapter or any other wrapper.
	line string
	// adapted is set if the agent starts cinch's adapter, which then runs line. An adapted binding with no line is the
	// matcher, the hook that enforces deny and ask rules.
	adapted bool
	// skippedIf lists the AgentVariables of the agents that read this binding's file but must not run the hook. The
	// command exits at once if any of these variables is set.
	skippedIf []string
	// alsoRunBy lists the other targets that run this binding, and so get no binding of their own for the hook.
	alsoRunBy []*output
}

func (b *binding) isRulesHook() bool { return b.adapted && b.line == "" }

func (b *binding) itemName() string {
	if b.isRulesHook() {
		return string(Permissions)
	}
	return Hooks.Item(b.Name)
}

// bind returns a binding for each event of each of the target's hooks, and for the matcher if the target needs it. It
// also adds the hooks' scripts to the target's entries.
func (o *output) bind() []*binding {
	d := &o.Agent.Hooks
	var bindings []*binding
	for i := range o.setup.Hooks {
		h := &o.setup.Hooks[i]
		found := slices.DeleteFunc(o.events(h), func(b *binding) bool { return !o.setToolMatcher(b) })
		if len(found) == 0 {
			continue
		}
		o.noteCaveat(Hooks.Item(h.Name), d.Caveat)
		if setting := o.hooksOffBy(); setting != "" {
			o.note(Hooks.Item(h.Name), "runs no hook, because %s turns them all off", setting)
		}
		var script string
		if h.Script != nil {
			script = string(o.installScript(h))
		}
		for _, b := range found {
			b.line = strings.ReplaceAll(h.Command, "{agent}", o.Agent.ID)
			b.adapted = b.portable != "" && !d.NoAdapter && (b.line != "" || script != "")
			if script != "" {
				b.line = o.scriptLine(script, b.adapted)
			}
		}
		bindings = append(bindings, found...)
	}
	o.addFilesBesideScripts()
	// The matcher runs before every tool, not just the tools that the rules name. So a new rule does not change the
	// matcher's entry, and an agent that asks the user to accept each changed hook does not ask again.
	if len(o.matcherOrigins) > 0 {
		o.noteCaveat(string(Permissions), d.Caveat)
		o.noteCaveat(string(Permissions), d.Caveats[hook.BeforeTool])
		matcher := &Hook{Item: Item{Origin: o.matcherOrigins[0]}}
		for _, event := range append([]string{d.Events[hook.BeforeTool]}, d.MoreEvents[hook.BeforeTool]...) {
			bindings = append(bindings, &binding{Hook: matcher, event: event, portable: hook.BeforeTool, adapted: true})
		}
	}
	return bindings
}

// noteCaveat tells the user about a limit of the agent's hooks, in the words of the definition, unless caveat is "".
// item is a hook's name, or "permissions" for the matcher.
func (o *output) noteCaveat(item, caveat string) {
	if caveat == "" {
		return
	}
	if item == string(Permissions) {
		caveat += "; this includes the hook with which cinch enforces rules and limits on tools"
	}
	o.note(item, "%s", caveat)
}

// events returns a binding for each of the agent's events at which h runs. It notes each event of h that the agent
// lacks.
func (o *output) events(h *Hook) []*binding {
	d, item := &o.Agent.Hooks, Hooks.Item(h.Name)
	var found []*binding
	add := func(event string, portable hook.Event) {
		if !slices.ContainsFunc(found, func(b *binding) bool { return b.event == event }) {
			found = append(found, &binding{Hook: h, event: event, portable: portable})
		}
	}
	for _, event := range h.On {
		if native, ok := d.Events[event]; ok {
			add(native, event)
			for _, more := range d.MoreEvents[event] {
				add(more, event)
			}
		} else {
			o.note(item, "has no %s event, so the hook does not run then", event)
		}
		o.noteCaveat(item, d.Caveats[event])
	}
	for _, event := range h.NativeEvents {
		if !slices.Contains(d.Known(), event) {
			o.fail(h.Origin, item+".events."+o.Agent.ID, "has no event %s; did you mean %s?", event, d.Nearest(event))
		}
		if slices.Contains(d.DecidingEvents, event) {
			o.note(item, "takes the output of a %s hook as its decision, so the command must print one; "+
				"a hook with on = [%q] need not", event, hook.BeforeTool)
		}
		add(event, "")
	}
	if h.Command == "" && h.Script == nil && d.Layout == Bridged {
		o.note(item, "runs only hooks that have a command or a script; left out")
		return nil
	}
	return found
}

// Nearest returns the known event that name most likely stands for: the agent's own name for one of Claude Code's
// events, or else the event with the most similar name.
func (d *HookDialect) Nearest(name string) string {
	return cmp.Or(d.Events[hook.EventCalled(name)], nearest(name, d.Known()))
}

// setToolMatcher sets the pattern of the tools for which a binding runs. It reports false if no tool could match.
func (o *output) setToolMatcher(b *binding) bool {
	d := &o.Agent.Hooks
	aboutTools := func(event hook.Event) bool { return d.Events[event] != "" && d.AboutTools(d.Events[event]) }
	switch {
	case b.Matcher != nil:
		// If a hook runs both at a tool event and at another, such as stop, the source's matcher names tools. It would
		// never match at the other event, so it is left out there.
		if b.portable == "" || aboutTools(b.portable) || !slices.ContainsFunc(b.On, aboutTools) {
			b.matcher = b.Matcher
		}
	case len(b.Tools) > 0 && d.AboutTools(b.event):
		for _, class := range b.Tools {
			if d.ToolsOf(class) == nil {
				o.note(b.itemName(), "has no %s tools that cinch can match, so the hook does not run for them", class)
			}
		}
		if d.ToolsAssumed {
			o.note(b.itemName(), "does not document its tools, so the matcher assumes Claude Code's names; "+
				"matcher.%s can give others", o.Agent.ID)
		}
		classes := b.Tools
		if d.Protocol.ShellPatches && b.portable != "" && slices.Contains(classes, hook.Edit) {
			classes = append(slices.Clip(classes), hook.Shell)
		}
		b.matcher = new(d.Matcher(classes))
		return *b.matcher != ""
	}
	return true
}

// timeout returns how long the agent lets the hook run, or zero to leave that to the agent.
func (o *output) timeout(b *binding) time.Duration {
	limits, timeout := o.Agent.Hooks.Timeout, b.Timeout
	switch {
	case b.isRulesHook():
		timeout = hook.RulesTimeout
	case b.adapted:
		timeout = hook.Hook{Timeout: timeout}.AgentTimeout()
	case timeout == 0 && b.line != "" && !slices.ContainsFunc(b.Native, limits.isField):
		timeout = limits.defaultAt(b.event)
	}
	if allowed := limits.limit(b.portable, b.Timeout); allowed < b.Timeout {
		o.note(b.itemName(), "gives a hook %s at most", allowed)
	}
	return limits.limit(b.portable, timeout)
}

// isField reports whether a hook's field sets the timeout: its name starts with t.Field, as "timeoutSec" starts with
// "timeout".
func (t Timeout) isField(field value.Field) bool { return strings.HasPrefix(field.Name, t.Field) }

// defaultAt returns the timeout of a command that has none in the source, or zero if the definition gives no default.
func (t Timeout) defaultAt(event string) time.Duration {
	return time.Duration(cmp.Or(t.DefaultSecondsAt[event], t.DefaultSeconds)) * time.Second
}

// limit shortens a timeout to the most that the agent accepts at an event.
func (t Timeout) limit(event hook.Event, timeout time.Duration) time.Duration {
	if most := cmp.Or(t.MaxSecondsAt[event], t.MaxSeconds); most > 0 {
		return min(timeout, time.Duration(most)*time.Second)
	}
	return timeout
}
