package doctor

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"cinch/capture/homes"
	"cinch/emitters"
	"cinch/emitters/agents"
	"cinch/emitters/hook"
	"cinch/generations"
	"cinch/internal/disk"
)

func (c *checker) checkHooks(h *homes.Home) {
	hooks, known := h.Hooks(), h.Agent.Hooks.Known()
	for i := range hooks {
		hook := &hooks[i]
		owner := c.owned.HookOwner(h, hook)
		switch {
		case hook.Handler == nil && hook.Event == "": // a plugin program that cinch did not write, and cannot check
		case hook.Place.Borrowed:
			if h.Agent.Hooks.EventAt(hook.Place, hook.Event) != "" {
				c.checkHookPaths(h, hook, owner)
			}
		case !slices.Contains(known, hook.Event):
			c.reportUnknownEvent(h, hook.Path, hook.Event, owner)
			fallthrough
		default:
			c.checkTimeout(h, hook, owner)
			c.checkHookPaths(h, hook, owner)
		}
	}
	// The loop above misses an event whose list has no hooks, or only the placeholders that cinch leaves for removed
	// hooks. The name of such an event is checked here.
	for _, event := range h.EventKeys() {
		listed := func(hook homes.Hook) bool { return hook.Path == event.Path && hook.Event == event.Name }
		if !slices.Contains(known, event.Name) && !slices.ContainsFunc(hooks, listed) {
			c.reportUnknownEvent(h, event.Path, event.Name, "")
		}
	}
	c.checkDuplicates(h, hooks)
	c.checkTrust(h, hooks)
}

func (c *checker) reportUnknownEvent(h *homes.Home, file generations.Path, event, owner string) {
	c.add(UnknownEvent, Warn, h.ID(), file,
		fmt.Sprintf("%s has a hook at %q, which is not an event of this agent, so it never runs", file, event),
		c.remedyFor(owner, "rename the event, perhaps to "+nearestEvent(&h.Agent.Hooks, event)+", or remove the hook"))
}

// nearestEvent suggests a replacement for an event name that the agent does not know. If another agent has an event of
// that name, it returns this agent's name for the same event. Otherwise it returns the most similar name.
func nearestEvent(d *emitters.HookDialect, name string) string {
	for _, agent := range agents.Builtin().All() {
		for _, event := range hook.Events {
			if own := d.Events[event]; own != "" && name != "" && agent.Hooks.Events[event] == name {
				return own
			}
		}
	}
	return d.Nearest(name)
}

// checkTimeout reports a timeout below 1000 in an agent that counts milliseconds, since the user probably meant
// seconds. It skips the hooks that cinch wrote, because cinch converts their timeouts to the agent's unit.
func (c *checker) checkTimeout(h *homes.Home, hook *homes.Hook, owner string) {
	t := h.Agent.Hooks.Timeout
	field := t.Field
	count, err := strconv.ParseFloat(string(hook.Handler.Get(field)), 64)
	if err == nil && t.Unit == emitters.Milliseconds && 0 < count && count < 1000 && owner == "" {
		c.add(TimeoutUnit, Warn, h.ID(), hook.Path,
			fmt.Sprintf("%s gives a %s hook a %s of %g, which is in milliseconds here",
				hook.Path, hook.Event, field, count),
			fmt.Sprintf("write %.0f if you meant seconds", count*1000))
	}
}

// variables returns the environment variables whose values are known while a hook runs.
func (c *checker) variables(h *homes.Home, hook *homes.Hook) map[string]string {
	variables := map[string]string{"HOME": c.site.Home}
	if root := h.Agent.Hooks.ProjectVariable; root != "" && h.Project {
		variables[root] = c.site.Project
	}
	if hook.Plugin != nil {
		for _, name := range h.Agent.Plugin.RootVariables {
			variables[name] = c.site.Abs(hook.Plugin.Dir)
		}
	}
	return variables
}

// interpreters lists programs that take the path of a script as their first argument.
var interpreters = []string{"sh", "bash", "zsh", "node", "bun", "python", "python3", "ruby", "perl"}

func (c *checker) checkHookPaths(h *homes.Home, hook *homes.Hook, owner string) {
	line, _ := emitters.Unwrap(hook.Command)
	words := firstWords(line, c.variables(h, hook))
	if hook.Handler.Get("args") != nil && !strings.ContainsAny(line, "$~") { // with "args", no shell splits line
		words = []string{line}
	}
	for i, word := range words[:min(len(words), 2)] {
		if i == 1 && !slices.Contains(interpreters, words[0][strings.LastIndexByte(words[0], '/')+1:]) {
			return
		}
		if fault := fileProblem(word, i == 0); fault != "" {
			c.add(StalePath, Warn, h.ID(), hook.Path,
				fmt.Sprintf("a hook in %s runs %s, which %s", hook.Path, c.site.Short(word), fault),
				c.remedyFor(owner, "fix the file or the path, or remove the hook"))
			return
		}
	}
}

// fileProblem says what is wrong with the file at path, such as "is missing". If run is set, the file must also be
// executable. It returns "" if nothing is wrong, or if the path is relative.
func fileProblem(path string, run bool) string {
	if !strings.HasPrefix(path, "/") {
		return ""
	}
	switch info, err := disk.Stat(path); {
	case err != nil && !errors.Is(err, syscall.ENOTDIR):
		return "cannot be examined: " + cause(err).Error()
	case info.Type == disk.Absent:
		return "is missing"
	case run && (info.Type != disk.Regular || info.Perm&0o111 == 0):
		return "is not executable"
	}
	return ""
}
