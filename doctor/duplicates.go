package doctor

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"cinch/capture/homes"
	"cinch/emitters"
	"cinch/generations"
)

// activeHook is a hook as one agent runs it.
type activeHook struct {
	*homes.Hook
	owner string
	// event is this agent's name for the event. line is the key by which duplicates are found: the command with $HOME
	// and ~ expanded, then the hook's "args" and "if" fields. If the command uses a plugin's directory, line has that
	// too.
	event, line string
	// tools lists the tools that the hook is for: the pattern "Edit|Write" gives Edit and Write. It is nil if the hook
	// is for every tool.
	tools []string
	// isUsers is set if a project is being examined, and the hook comes from the user's home and not from the project.
	isUsers bool
}

// activeHooks returns the hooks that h's agent really runs, out of those that it finds.
func (c *checker) activeHooks(h *homes.Home, hooks []homes.Hook) (list []activeHook) {
	home := c.site.Home
	expandHome := strings.NewReplacer(`"$HOME"`, home, "${HOME}", home, "$HOME", home, " ~/", " "+home+"/")
	for i := range hooks {
		hook := &hooks[i]
		owner := generations.OwnerInWords(c.owned.HookOwner(h, hook))
		f := activeHook{Hook: hook, owner: owner, event: hook.Event, isUsers: c.site.Project != "" && !h.Project}
		line, wrapped := emitters.Unwrap(hook.Command)
		if hook.Place.Borrowed {
			f.event = h.Agent.Hooks.EventAt(hook.Place, hook.Event)
		}
		// Some agents also read another agent's hook file. cinch wraps the hooks that it writes there, so that they do
		// nothing in an agent that has its own copy.
		isSkipped := wrapped && hook.Place.Borrowed && emitters.StepsAsideFor(hook.Command, h.Agent.Hooks.AgentVariable)
		if f.event == "" || line == "" || isSkipped {
			continue
		}
		isUsed := func(variable string) bool { return strings.Contains(line, variable) }
		if hook.Plugin != nil && slices.ContainsFunc(h.Agent.Plugin.RootVariables, isUsed) {
			line += "\x00" + string(hook.Plugin.Dir)
		}
		fields := string(hook.Handler.Get("args")) + string(hook.Handler.Get("if"))
		f.line = strings.TrimSpace(expandHome.Replace(" "+line)) + "\x00" + fields
		if matcher := strings.Trim(hook.Matcher, "^$()"); matcher != "" && matcher != "*" && matcher != ".*" {
			f.tools = strings.Split(matcher, "|")
		}
		list = append(list, f)
	}
	return list
}

// overlaps reports whether one tool call can start both hooks. If just one of the hooks is borrowed (read from another
// agent's file), they are taken to overlap, because two agents' names for tools cannot be compared.
func (f *activeHook) overlaps(other *activeHook) bool {
	switch {
	case f.isUsers && other.isUsers, f.Path == other.Path && f.Event != other.Event:
		return false
	case f.tools == nil || other.tools == nil || f.Place.Borrowed != other.Place.Borrowed:
		return true
	}
	return slices.ContainsFunc(f.tools, func(tool string) bool { return slices.Contains(other.tools, tool) })
}

func (c *checker) checkDuplicates(h *homes.Home, hooks []homes.Hook) {
	var list []activeHook
	if user := c.userHome(h); user != nil && user != h {
		list = c.activeHooks(user, user.Hooks())
	}
	list = append(list, c.activeHooks(h, hooks)...)
	same, marked := map[[2]string][]*activeHook{}, map[string][]*activeHook{}
	for i := range list {
		f := &list[i]
		key := [2]string{f.event, f.line}
		twice := c.reportIfDuplicate(h, f, same[key], "the same command")
		same[key] = append(same[key], f)
		if c.hasMarker(f.line) {
			if !twice {
				c.reportIfDuplicate(h, f, marked[f.event], "a command with the marker")
			}
			marked[f.event] = append(marked[f.event], f)
		}
	}
	c.checkMarkedPrograms(h, hooks, list)
}

func (c *checker) hasMarker(text string) bool {
	return slices.ContainsFunc(c.Markers, func(marker string) bool { return strings.Contains(text, marker) })
}

// reportIfDuplicate reports f as a duplicate if it overlaps one of the earlier hooks, and returns whether it did.
func (c *checker) reportIfDuplicate(h *homes.Home, f *activeHook, earlier []*activeHook, what string) bool {
	i := slices.IndexFunc(earlier, f.overlaps)
	if i < 0 {
		return false
	}
	other := earlier[i]
	where := fmt.Sprintf("in %s (hook %s) and in %s (hook %s)",
		other.Path, position(other.Hook), f.Path, position(f.Hook))
	if other.Path == f.Path {
		where = fmt.Sprintf("in %s (hooks %s and %s)", f.Path, position(other.Hook), position(f.Hook))
	}
	remedy := "remove one of them"
	switch {
	case f.owner != "" && f.owner == other.owner && f.Path != other.Path && !c.served[h.ID()]:
		c.notes = append(c.notes, fmt.Sprintf(
			"%s runs a %s hook of %s twice, from other agents' files; add it to the source's harnesses",
			h.ID(), f.event, f.owner))
		return true
	case other.isUsers:
		remedy = "the project has this hook, so take it out of your own setup, or the other way round"
	case f.owner != "" && other.owner != "":
		remedy = "take one of them out of its source, and switch"
	case f.owner != "":
		remedy = fmt.Sprintf("remove hook %s of %s; the other belongs to %s", position(other.Hook), other.Path, f.owner)
	case other.owner != "":
		remedy = fmt.Sprintf("remove hook %s of %s; the other belongs to %s", position(f.Hook), f.Path, other.owner)
	}
	c.add(DuplicateHook, Warn, h.ID(), f.Path, fmt.Sprintf("%s has %s twice, %s", f.event, what, where), remedy)
	return true
}

// position returns a hook's number in its event's list, counting from 1. If the list has groups of hooks, "2" is the
// first hook of the second group, and "2.3" is the third hook of that group.
func position(hook *homes.Hook) string {
	if hook.Index == 0 {
		return fmt.Sprint(hook.Group + 1)
	}
	return fmt.Sprintf("%d.%d", hook.Group+1, hook.Index+1)
}

// checkMarkedPrograms reports a plugin program, such as a JavaScript plugin that cinch did not write, if both it and
// another hook contain a --marker text. cinch cannot tell at which events such a program runs, so the events are not
// compared.
func (c *checker) checkMarkedPrograms(h *homes.Home, hooks []homes.Hook, list []activeHook) {
	var first generations.Path
	if i := slices.IndexFunc(list, func(f activeHook) bool { return c.hasMarker(f.line) }); i >= 0 {
		first = list[i].Path
	}
	for _, hook := range hooks {
		if hook.Handler != nil || hook.Event != "" || len(c.Markers) == 0 {
			continue
		}
		data := c.read(h, hook.Path)
		switch {
		case !slices.ContainsFunc(c.Markers, func(marker string) bool { return bytes.Contains(data, []byte(marker)) }):
		case first == "":
			first = hook.Path
		default:
			c.add(DuplicateHook, Warn, h.ID(), hook.Path,
				fmt.Sprintf("both %s and %s have the marker", first, hook.Path),
				"remove "+string(hook.Path)+" if it is left over")
		}
	}
}

// userHome returns the agent's config directory in the user's home. That is h itself, unless h is in a project. It
// returns nil if the user has none for the agent.
func (c *checker) userHome(h *homes.Home) *homes.Home {
	if !h.Project {
		return h
	}
	if i := slices.IndexFunc(c.User, func(user *homes.Home) bool { return user.Agent.ID == h.Agent.ID }); i >= 0 {
		return c.User[i]
	}
	return nil
}
