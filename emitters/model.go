package emitters

import (
	"slices"
	"time"

	"cinch/emitters/frontmatter"
	"cinch/emitters/hook"
	"cinch/emitters/hook/permission"
	"cinch/generations"
	"cinch/generations/content"
	"cinch/internal/value"
)

// Setup is what a source asks for one target, in a form that is the same for all agents. It has only the items that are
// meant for this target, with [[when]] blocks applied and only this agent's part of each per-agent table. Named items
// are sorted by name, except hooks, which keep the source's order.
//
// Wherever the source may say {home}, the text holds generations.Home instead or, in a hook's command, the placeholder
// that suits the quotes around it.
type Setup struct {
	Instructions []Instruction
	Skills       []Skill
	Subagents    []Subagent
	Commands     []Command
	ScopedRules  []ScopedRule
	Servers      []Server
	Secrets      []Secret
	Hooks        []Hook
	Permissions  []Permission
	Settings     []Setting
	Files        []File
	Plugins      []Plugin
	// ProfileEnv has the variables that `cinch run` sets for the profiles of the target's home.
	ProfileEnv []Pair
	// PreferAgentsFile is a project's instructions.prefer_agents_md. If it is set, cinch tries to write only AGENTS.md,
	// and no file such as CLAUDE.md for an agent that reads AGENTS.md when its own file is absent.
	PreferAgentsFile bool
	Strategies       Strategies
}

// Item is what every named part of a setup has.
type Item struct {
	Name   string
	Origin generations.Origin
}

// Instruction is one instructions file: UTF-8 with LF line ends, no BOM, and no
// newline at either end. It is never empty.
type Instruction struct {
	Origin generations.Origin
	Text   string
	// Original is the text as the file has it, if resolving its `@` imports changed Text.
	Original string
	// IsRule is set for the text of a ScopedRule, which follows all other instructions.
	IsRule bool
}

// Skill is a directory with a SKILL.md. Its Name is the directory's.
type Skill struct {
	Item
	Tree content.Hash
	// Declared is the name in the front matter of the SKILL.md, or "".
	Declared string
	Flaws    Flaw
	// Hidden is set for a manual skill, which only the user may call: its front matter sets disable-model-invocation.
	Hidden bool
	// Restrictions lists the keys of the front matter that limit the model, such as disallowed-tools.
	Restrictions []string
	// DescriptionLength is as frontmatter.Length counts it.
	DescriptionLength int
	// DescriptionHasLines is set for a description of more than one line.
	DescriptionHasLines bool
}

// Flaw is a set of defects in a SKILL.md. Some agents load a skill in spite of a defect, and others reject it.
type Flaw = frontmatter.Flaw

// The flaws of a SKILL.md.
const (
	BOM           = frontmatter.BOM
	LateFront     = frontmatter.LateFront
	LooseYAML     = frontmatter.LooseYAML
	Colon         = frontmatter.Colon
	NotYAML       = frontmatter.NotYAML
	NoName        = frontmatter.NoName
	OtherName     = frontmatter.OtherName
	NoDescription = frontmatter.NoDescription
)

// Prose is a Markdown file with front matter, as Claude Code writes them.
type Prose struct {
	// Text is the whole file, byte for byte. Flaws are the defects of its front matter.
	Text        []byte
	Flaws       Flaw
	Description string
	// Front is every key of the front matter, in order.
	Front value.Object
	Body  string
	// Native has the fields under native.AGENT, which are added to this agent's file unchanged.
	Native value.Object
}

// Subagent is NAME.md of a subagents directory.
type Subagent struct {
	Item
	Prose
	// Tools and DisallowedTools use Claude Code's names. Nil Tools is no limit.
	Tools, DisallowedTools []string
	Model                  string
}

// Command is NAME.md of a commands directory; a nested one is named "dir/name".
// In its body $ARGUMENTS is all arguments and, as in Claude Code, $0 the first.
type Command struct {
	Item
	Prose
}

// Hook runs a Command or a Script. It may have neither only when Native makes
// it another type of handler, such as a prompt.
type Hook struct {
	Item
	On           []hook.Event
	NativeEvents []string
	Tools        []hook.ToolClass // none means all
	Matcher      *string          // a pattern in the agent's own terms, used in place of Tools
	Command      string           // a shell line, in which {agent} is still to be replaced
	Script       *Script
	Timeout      time.Duration // zero if the source gives none
	Native       value.Object
}

// Script is a hook's program.
type Script struct {
	Path    string // in the source
	Content content.Hash
	// Beside lists the files of the script's directory, including the script, each named by its path there.
	Beside []File
}

// Permission is a rule that allows, denies or asks about the shell commands that start with Words, or the files that
// match a pattern. Its Name is the start of the command, or the pattern, as the source writes it.
type Permission struct {
	Item
	Kind     permission.Kind
	Decision permission.Decision
	Words    []string
	// Optional is set if permissions.unenforced names the agent. If the agent cannot enforce the rule, the build then
	// gives a note and does not fail.
	Optional bool
}

// Setting is one leaf of [settings] or [defaults]: a scalar, an array or an
// empty table. Its Name is Key joined by dots. Settings keep the source's order.
type Setting struct {
	Item
	Key     []string
	Value   value.JSON
	Default bool
	// Replaced has the members of the lists that this Value overrides, which earlier files or [[when]] blocks of the
	// source gave for the same key. cinch still writes them if the list holds deny or ask rules.
	Replaced []value.JSON
}

// SettingAt returns the setting or default with this key, or nil.
func (s *Setup) SettingAt(key []string) *Setting {
	if i := slices.IndexFunc(s.Settings, func(setting Setting) bool { return slices.Equal(setting.Key, key) }); i >= 0 {
		return &s.Settings[i]
	}
	return nil
}

// Defaults is the section of the settings that the user may change in the agent. It is not among Features, because an
// agent takes defaults wherever it takes Settings.
const Defaults Feature = "defaults"

// Section returns the section of the source that has the setting.
func (s Setting) Section() Feature {
	if s.Default {
		return Defaults
	}
	return Settings
}

// File is one file of [files]. Its Name is its path below the target's home.
type File struct {
	Item
	Content content.Hash
	Exec    bool
}

// Strategy is one of an agent's ways to take hooks or skills.
type Strategy string

// The strategies: the ways in which cinch can deliver skills or hooks to an agent.
const (
	ByConfig    Strategy = "config"
	ByDirectory Strategy = "directory"
	ByPlugin    Strategy = "plugin"
)

// Choices lists the values that a definition may give for this type.
func (Strategy) Choices() []string { return choices(ByConfig, ByDirectory, ByPlugin) }

// Strategies has the strategies that the source asks for; "" means the first one in the agent's definition.
type Strategies struct {
	Hooks, Skills Strategy
	Origin        generations.Origin
}
