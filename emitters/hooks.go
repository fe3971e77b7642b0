package emitters

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"cinch/emitters/hook"
	"cinch/generations"
	"cinch/internal/value"
)

// HookDialect is the form of an agent's hooks.
type HookDialect struct {
	Section
	// Layout is how hooks are arranged in a file. `grouped` (the default) is `{EVENT: [{matcher, hooks: [HANDLER]}]}`.
	// `flat` is `{EVENT: [HANDLER]}`. `tables` is one list of handlers, each with its event. `named` is `grouped`
	// under the owner's name, with groups for tool events only. `bridge` is a generated plugin that runs the hooks.
	Layout Layout `toml:"layout"`
	// Bridge names the built-in program that the layout `bridge` writes.
	Bridge BridgeName `toml:"bridge"`
	// Key is the key that holds the hooks in a file. Default: `hooks`.
	Key string `toml:"key"`
	// KeylessFile names a file in which the events are top-level keys, and not under `key`.
	KeylessFile string `toml:"keyless_file"`
	// FileHead has the keys that cinch writes first in a file of hooks that is not shared, such as a version.
	FileHead value.Object `toml:"file_head"`
	// FileKeys lists the only top-level keys that the file of the first place may have, if the agent refuses others.
	FileKeys []string `toml:"file_keys"`
	// OtherCommandFields lists the fields besides `command` that may hold a handler's command.
	OtherCommandFields []string `toml:"other_command_fields"`

	// Events maps each portable event to the agent's name for it, as in `stop = "Stop"`.
	Events map[hook.Event]string `toml:"events"`
	// MoreEvents lists more of the agent's events for one portable event, if the agent has an event for each kind of
	// tool.
	MoreEvents map[hook.Event][]string `toml:"more_events"`
	// NativeEvents lists the agent's events that have no portable name.
	NativeEvents []string `toml:"native_events"`
	// ToolEvents lists the `native_events` at which a matcher selects tools.
	ToolEvents []string `toml:"tool_events"`
	// DecidingEvents lists the events at which the agent treats a hook's output as a decision, even empty output.
	DecidingEvents []string `toml:"deciding_events"`
	// BorrowedEvents has named tables, each of which maps another agent's events to this agent's. A borrowed place
	// picks one with its `events` key.
	BorrowedEvents map[string]map[string]string `toml:"borrowed_events"`

	// Protocol says how the input and the answers of the agent's hooks differ from Claude Code's.
	Protocol hook.Protocol `toml:"protocol"`
	// NoAdapter is true if the agent runs hooks just as Claude Code does. It gets neither the adapter nor the matcher.
	NoAdapter bool `toml:"no_adapter"`
	// ServerMatcher is a regular expression for the names of all servers' tools.
	ServerMatcher string `toml:"server_matcher"`
	// ToolsAssumed is true if the agent does not document the names of its tools.
	ToolsAssumed bool `toml:"tools_assumed"`
	// UnanchoredMatcher is true if a plain name in a matcher also matches longer names.
	UnanchoredMatcher bool `toml:"unanchored_matcher"`

	// Timeout is how the agent is told how long a hook may take.
	Timeout Timeout `toml:"timeout"`
	// Caveat is a limit of all the agent's hooks. A note shows it, after the agent's id, to a user who has a hook or
	// a rule that the matcher enforces.
	Caveat string `toml:"caveat"`
	// Caveats says, for a portable event, how the agent's event differs. A note shows the text, after the agent's id,
	// to a user who has a hook at that event. The text for `before-tool` is also shown for the matcher.
	Caveats map[hook.Event]string `toml:"caveats"`
	// ExpandsVariables is true if the agent expands `$NAME` in a command before a shell sees it.
	ExpandsVariables bool `toml:"expands_variables"`
	// ProjectVariable names the variable that holds the project's directory while a hook runs.
	ProjectVariable string `toml:"project_variable"`
	// AgentVariable names a variable that is set only for hooks that this agent runs. By it, a hook in a file that
	// several agents read can tell which agent started it. Without it, cinch's hooks in a borrowed file run only if
	// the `agent_variable` of that file's own agent is set.
	AgentVariable string `toml:"agent_variable"`
	// Trust is for an agent that asks before it runs a new or changed hook.
	Trust *HookTrust `toml:"trust"`

	// LegacyUser lists more of a user's places to search for `legacy_markers`, besides the shared hook files.
	LegacyUser []LegacyPlace `toml:"legacy_user"`
	// LegacyProject lists such places in a project.
	LegacyProject []LegacyPlace `toml:"legacy_project"`
}

// LegacyPlace is a place to search for what an owner installed before it used cinch. The source's legacy_markers
// identify such content.
type LegacyPlace struct {
	// Path is a shared file, or a pattern for whole files in which `{owner}` is the owner's name. Required.
	Path DefinedPath `toml:"path"`
	// Key is the list to search in a shared file. `*` stands for any one part.
	Key []string `toml:"key"`
	// Nest is the field that holds the real members, if the list holds groups.
	Nest string `toml:"nest"`
	// Match lists the fields that identify a member.
	Match []string `toml:"match"`
}

// Layout is how hooks are arranged in a file.
type Layout string

// The layouts, which HookDialect.Layout describes.
const (
	Grouped Layout = "grouped"
	Flat    Layout = "flat"
	Tables  Layout = "tables"
	Named   Layout = "named"
	Bridged Layout = "bridge"
)

// Choices lists the values that a definition may give for this type.
func (Layout) Choices() []string { return choices(Grouped, Flat, Tables, Named, Bridged) }

// Timeout is how an agent is told how long a hook may take.
type Timeout struct {
	// Field is the handler's field. Default: `timeout`.
	Field string `toml:"field"`
	// Unit is the field's unit. `by-size` is seconds below 1000, and milliseconds from there. `none` is for an
	// agent that takes no timeout. Default: `seconds`.
	Unit Unit `toml:"unit"`
	// DefaultSeconds is the timeout that cinch writes if the source gives none and the adapter does not run the hook.
	// If this is the agent's own default, list it under `default_fields` too. A hook that lacks the field then does
	// not count as edited.
	DefaultSeconds int `toml:"default_seconds"`
	// DefaultSecondsAt replaces `default_seconds` at some events, which go by the agent's names.
	DefaultSecondsAt map[string]int `toml:"default_seconds_at"`
	// MaxSeconds is the longest timeout that the agent accepts.
	MaxSeconds int `toml:"max_seconds"`
	// MaxSecondsAt gives a lower limit for some events.
	MaxSecondsAt map[hook.Event]int `toml:"max_seconds_at"`
}

// Unit is the unit of a timeout.
type Unit string

// The units in which an agent may count a hook's timeout.
const (
	Seconds      Unit = "seconds"
	Milliseconds Unit = "milliseconds"
	BySize       Unit = "by-size"
	NoTimeout    Unit = "none"
)

// Choices lists the values that a definition may give for this type.
func (Unit) Choices() []string { return choices(Seconds, Milliseconds, BySize, NoTimeout) }

func (d *HookDialect) fillDefaults() {
	d.Layout, d.Key = cmp.Or(d.Layout, Grouped), cmp.Or(d.Key, "hooks")
	d.Timeout.Field, d.Timeout.Unit = cmp.Or(d.Timeout.Field, "timeout"), cmp.Or(d.Timeout.Unit, Seconds)
	if d.Protocol.Answers == nil {
		d.Protocol.Answers = hook.DefaultAnswers()
	}
}

func (d *HookDialect) check(c *definitionCheck) {
	c.require("hooks.events", !d.hasPlaces() || len(d.Known()) > 0, `map the portable events, as in stop = "Stop"`)
	if (d.Layout == Bridged) != (d.Bridge != "") {
		c.fail("hooks.bridge", `layout = "bridge" and the key bridge need each other; give both or neither`)
	}
	c.variable("hooks.project_variable", d.ProjectVariable)
	c.variable("hooks.agent_variable", d.AgentVariable)
	d.eachPlace(Hooks, func(key string, p *Place) {
		switch {
		case p.Events != "" && d.BorrowedEvents[p.Events] == nil:
			c.fail(key+".events", "names no table; add [hooks.borrowed_events.%s]", p.Events)
		case p.Borrowed, p.ReadOnly:
		case p.Strategy == "":
			c.require(key+".strategy", false, "give one of "+strings.Join(p.Strategy.Choices(), ", "))
		case p.Strategy == ByConfig && (d.Layout == Named || d.Layout == Bridged),
			p.Strategy != ByConfig && d.Layout == Tables:
			c.fail(key+".strategy", "%q does not go with the layout %q; change one of them", p.Strategy, d.Layout)
		case p.Strategy == ByConfig:
			c.document(p.Path, key)
		}
	})
	for _, search := range slices.Concat(d.LegacyUser, d.LegacyProject) {
		c.require("hooks.legacy_user or legacy_project", search.Path != "", "give each of them a path")
		if search.Path != "" && search.Key != nil {
			c.document(search.Path, "hooks.legacy_user or legacy_project")
		}
	}
	if d.Trust != nil {
		d.Trust.check(c)
	}
	if err := d.Protocol.Check(); err != nil {
		for mistake := range strings.Lines(err.Error()) {
			c.fail("hooks.protocol", "%s", strings.TrimSpace(mistake))
		}
	}
}

// KeyIn returns the key under which the hooks are in a file.
func (d *HookDialect) KeyIn(file generations.Path) []string {
	if file.Base() == d.KeylessFile {
		return nil
	}
	return []string{d.Key}
}

// EventAt translates an event's name in the hook file at p, which may be another agent's file, to this agent's name for
// the event. It returns "" if this agent does not run that event's hooks from p.
func (d *HookDialect) EventAt(p Place, event string) string {
	if p.Events != "" {
		return d.BorrowedEvents[p.Events][event]
	} else if !slices.Contains(d.Known(), event) {
		return ""
	}
	return event
}

// Count returns d as a number of this unit, rounded up. It returns 0 for NoTimeout.
func (u Unit) Count(d time.Duration) int64 {
	if u == NoTimeout {
		return 0
	}
	if seconds := int64((d + time.Second - 1) / time.Second); u == Seconds || u == BySize && seconds < 1000 {
		return seconds
	}
	return int64((d + time.Millisecond - 1) / time.Millisecond)
}

// Duration is the inverse of Count.
func (u Unit) Duration(count float64) time.Duration {
	if u == Seconds || u == BySize && count < 1000 {
		return time.Duration(count * float64(time.Second))
	}
	return time.Duration(count * float64(time.Millisecond))
}

// Known lists all of the agent's events.
func (d *HookDialect) Known() []string {
	var known []string
	for _, event := range hook.Events {
		if native, ok := d.Events[event]; ok {
			known = append(append(known, native), d.MoreEvents[event]...)
		}
	}
	return append(known, d.NativeEvents...)
}

// AboutTools reports whether one of the agent's events concerns a tool call, so that a hook's matcher there selects
// tools.
func (d *HookDialect) AboutTools(event string) bool {
	is := func(portable hook.Event) bool {
		return event == d.Events[portable] || slices.Contains(d.MoreEvents[portable], event)
	}
	return slices.ContainsFunc([]hook.Event{hook.BeforeTool, hook.AfterTool, hook.PermissionRequest}, is) ||
		slices.Contains(d.ToolEvents, event)
}

// ToolsOf lists the agent's tools of a class, as names or regular expressions.
func (d *HookDialect) ToolsOf(class hook.ToolClass) []string {
	if class == hook.MCP && d.ServerMatcher != "" {
		return []string{d.ServerMatcher}
	}
	return d.Protocol.ToolsOf(class)
}

// Matcher returns a pattern that matches the agent's tools of these classes, such as "Edit|Write". It returns "" if the
// agent has no such tool.
func (d *HookDialect) Matcher(classes []hook.ToolClass) string {
	var tools []string
	for _, class := range hook.ToolClasses {
		if slices.Contains(classes, class) {
			tools = append(tools, d.ToolsOf(class)...)
		}
	}
	matcher := strings.Join(tools, "|")
	switch {
	case len(tools) == 1 && d.UnanchoredMatcher:
		return "^" + matcher + "$"
	case len(tools) > 1 && (d.UnanchoredMatcher || strings.ContainsAny(matcher, "*+")):
		return "^(" + matcher + ")$"
	}
	return matcher
}
