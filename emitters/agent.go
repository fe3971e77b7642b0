// Package emitters turns the items of a source into the entries that each agent loads.
//
// An Agent is a decoded definition. It says which places the agent reads, and its dialect for each feature, which is
// the form that the feature has in the agent's files. The code here writes every dialect and reads it back, and is
// the same for all agents. Emit runs over all targets at once, because agents read each other's files and each agent
// must still load an item exactly once.
//
// The comment of every field with a toml tag is that key's entry in docs/reference/definitions.md.
package emitters

import (
	"strings"

	"cinch/generations"
	"cinch/internal/value"
)

// Feature is a section of the source, such as "skills". It is also the first part of an item's full name.
type Feature string

// The features: each is a kind of item that an agent may take, and a section of its definition.
const (
	Instructions Feature = "instructions"
	Skills       Feature = "skills"
	Servers      Feature = "mcp_servers"
	Hooks        Feature = "hooks"
	Subagents    Feature = "subagents"
	Commands     Feature = "commands"
	ScopedRules  Feature = "rules"
	Permissions  Feature = "permissions"
	Settings     Feature = "settings"
	Files        Feature = "files"
	Plugins      Feature = "plugins"
)

// Features lists the features.
var Features = []Feature{
	Instructions, Skills, Servers, Hooks, Subagents, Commands, ScopedRules, Permissions, Settings, Files, Plugins,
}

// Item returns the full name of one of the feature's items, such as "skills.review".
func (f Feature) Item(name string) string { return string(f) + "." + name }

// Agent is all that cinch knows of one coding agent. Parse makes an Agent, which must not be changed afterwards.
//
// A path in a definition is relative to the agent's home, unless it starts with "~/" (the user's home) or "./" (the
// project's root). A "*" in a path is replaced by the owner's Bundle, so the path is also a pattern that matches the
// files of every owner. Target.Path resolves such a path.
type Agent struct {
	// ID names the agent in a source and on the command line. Required.
	ID string `toml:"id"`
	// Name is the agent's name as people write it, such as `Claude Code`. Required.
	Name string `toml:"name"`
	// Programs lists the names that the agent's program may have on PATH.
	Programs []string `toml:"programs"`
	// Sources lists the maker's docs, code or client, with version or commit, against which the definition was checked.
	Sources []string `toml:"sources"`
	// Editor is true if the agent starts from a desktop and not from a shell, so that it may lack the shell's
	// variables. A note then names each server that needs such a variable.
	Editor bool `toml:"editor"`
	// Home says where the agent's config directory is.
	Home Home `toml:"home"`
	// Documents describes, by path, each JSON or TOML file that cinch shares with the user and the agent.
	Documents map[DefinedPath]Document `toml:"documents"`

	// Instructions describes the text that the agent reads when it starts, such as AGENTS.md.
	Instructions InstructionSection `toml:"instructions"`
	// Skills describes skills, which are directories with a SKILL.md.
	Skills SkillSection `toml:"skills"`
	// Servers describes MCP servers.
	Servers ServerSection `toml:"mcp_servers"`
	// Hooks describes commands that run at the agent's events.
	Hooks HookDialect `toml:"hooks"`
	// Subagents describes the files that define subagents.
	Subagents SubagentDialect `toml:"subagents"`
	// Commands describes slash commands.
	Commands CommandDialect `toml:"commands"`
	// ScopedRules describes rule files: instructions in separate files, which may apply to some paths only.
	ScopedRules ScopedRuleDialect `toml:"rules"`
	// Permissions describes rules for shell commands and files.
	Permissions PermissionDialect `toml:"permissions"`
	// Settings describes the agent's own settings file.
	Settings SettingsDialect `toml:"settings"`
	// Files describes the other files of the home.
	Files FileSection `toml:"files"`
	// Plugin describes the owner's own plugin, and the plugins that a source names.
	Plugin PluginDialect `toml:"plugins"`
	// Probe says how `cinch probe` asks the agent what it loads. In `arguments`, `env` and `files`, {url} is the
	// address of the mock model, {model} the value of `model`, and {dir} the directory to which `files` are written.
	Probe Probe `toml:"probe"`

	// Definition is the TOML text that the agent was parsed from. It is "" for a built-in agent.
	Definition string `toml:"-"`
	// User and Project hold the places that the agent reads for each feature, in a home and in a project. An agent that
	// reads nothing in a project has a zero Project.
	User, Project Scope `toml:"-"`
	// Traits says, by feature, which changes the agent itself makes to cinch's entries, and how a user turns one off.
	Traits map[Feature]generations.Traits `toml:"-"`
}

// Section returns the part of a feature's definition that all features have in common, such as its places. The Section
// of Files has no places.
func (a *Agent) Section(f Feature) *Section {
	switch f {
	case Instructions:
		return &a.Instructions.Section
	case Skills:
		return &a.Skills.Section
	case Servers:
		return &a.Servers.Section
	case Hooks:
		return &a.Hooks.Section
	case Subagents:
		return &a.Subagents.Section
	case Commands:
		return &a.Commands.Section
	case ScopedRules:
		return &a.ScopedRules.Section
	case Permissions:
		return &a.Permissions.Section
	case Settings:
		return &a.Settings.Section
	case Plugins:
		return &a.Plugin.Section
	}
	return &Section{Verified: a.Files.Verified}
}

// Home says how an agent finds its config directory.
type Home struct {
	// Standard is the usual home, starting with `~/`. Required.
	Standard generations.Path `toml:"standard"`
	// MacOS is the usual home on macOS, if that is not `standard`. An XDG `variable` then has no effect on macOS.
	MacOS generations.Path `toml:"macos"`
	// Project is the agent's directory in a project. Required if any feature has places in a project.
	Project generations.Path `toml:"project"`
	// Variable names the environment variable that moves the home.
	Variable string `toml:"variable"`
	// Below is a path that is appended to the value of `variable` to give the home. For example, it is `opencode` if
	// the home is `$XDG_CONFIG_HOME/opencode`.
	Below string `toml:"below"`
	// BelowOnce is true if `below` is not appended to a value that already ends with `below`.
	BelowOnce bool `toml:"below_once"`
	// OtherVariables maps a path outside the home to the environment variable that moves its parent directory.
	OtherVariables map[DefinedPath]string `toml:"other_variables"`
	// Moved maps a path to the path that the agent uses instead when its home is not `standard`. An empty string
	// means that the agent then reads no such file.
	Moved map[DefinedPath]DefinedPath `toml:"moved"`
	// VariableAlwaysMoves is true if `moved` also applies when the variable names the standard home.
	VariableAlwaysMoves bool `toml:"variable_always_moves"`
	// Signs lists file names that only a home of this agent has. `init` uses them to tell whose home a directory is.
	Signs []string `toml:"signs"`
}

// On returns how the agent finds its home on an operating system, which is named as in runtime.GOOS.
func (h Home) On(system string) Home {
	if system == "darwin" && h.MacOS != "" {
		h.Standard = h.MacOS
		if strings.HasPrefix(h.Variable, "XDG_") {
			h.Variable, h.Below = "", ""
		}
	}
	return h
}

// DirectVariable returns the environment variable whose value is the home's whole path, such as CODEX_HOME. It returns
// "" if there is no variable, or if the home is a directory below the variable's value.
func (h Home) DirectVariable() string {
	if h.Below != "" {
		return ""
	}
	return h.Variable
}

func (h Home) check(c *definitionCheck) {
	for key, dir := range map[string]generations.Path{"home.standard": h.Standard, "home.macos": h.MacOS} {
		below, inHome := strings.CutPrefix(string(dir), "~/")
		if (dir != "" || key == "home.standard") && (!inHome || !isLocalPath(below)) {
			c.fail(key, `must be a directory below the user's home, such as "~/.myagent"`)
		}
	}
	if (h.Project != "" || c.hasProjectPlaces()) && !isLocalPath(string(h.Project)) {
		c.fail("home.project", `must be the agent's directory inside a project, such as ".myagent"`)
	}
	c.variable("home.variable", h.Variable)
}

// Document is how an agent treats one shared file.
type Document struct {
	// Format is the file's syntax. Required.
	Format DocumentFormat `toml:"format"`
	// Alternative is another file that the agent reads instead of this one, if that file exists.
	Alternative DefinedPath `toml:"alternative"`
	// Lock is true if the agent locks the file while it writes, by creating the directory PATH.lock.
	Lock bool `toml:"lock"`
	// NoBOM is true if the agent cannot read a byte order mark.
	NoBOM bool `toml:"no_bom"`
	// NoTrailingCommas is true if the agent cannot read a comma before a closing bracket.
	NoTrailingCommas bool `toml:"no_trailing_commas"`
	// Seed has the keys that cinch writes first when it creates the file.
	Seed value.Object `toml:"seed"`
	// Gap is a placeholder that cinch leaves where it removes a group of hooks, so that the later groups keep their
	// positions. Give it if the agent identifies a hook by its position.
	Gap Literal `toml:"gap"`
	// Filler is like `gap`, but for one hook that is removed from a group.
	Filler Literal `toml:"filler"`
}

// DocumentFormat is the grammar of a shared file.
type DocumentFormat generations.Format

// Choices lists the values that a definition may give for this type.
func (DocumentFormat) Choices() []string {
	return choices(generations.JSON, generations.JSONC, generations.TOML)
}

// Document returns the format and other rules of the shared file at path, in the form that a manifest stores.
func (a *Agent) Document(path DefinedPath) generations.Document {
	d := a.Documents[path]
	described := generations.Document{
		Format: generations.Format(d.Format), Lock: d.Lock, NoBOM: d.NoBOM, NoTrailingCommas: d.NoTrailingCommas,
		Gap: value.JSON(d.Gap), Filler: value.JSON(d.Filler),
	}
	if len(d.Seed) > 0 && described.Format == generations.TOML {
		described.Seed = string(d.Seed.TOML())
	} else if len(d.Seed) > 0 {
		described.Seed = string(d.Seed.JSON())
	}
	return described
}

// FileSection is what cinch knows of the files of a home that belong to no other feature.
type FileSection struct {
	// Verified is true if the real client was seen to load files that cinch put into its home.
	Verified bool `toml:"verified"`
	// UserWritten lists the files and directories that people write, which `init` imports.
	UserWritten []DefinedPath `toml:"user_written"`
	// State lists the files that belong to one machine or account, such as logins and sessions. `init` skips them.
	State []string `toml:"state"`
}
