package emitters

import (
	"slices"
	"strings"

	"cinch/emitters/hook"
	"cinch/generations"
	"cinch/generations/content"
	"cinch/internal/value"
)

// Target is one home of one agent, or one agent in a project, with the host
// facts that affect its build.
type Target struct {
	Agent *Agent
	// Home is the agent's config directory, such as "~/.claude", or ".claude" in a project.
	Home generations.Path
	// Custom is set for any home but the agent's standard one.
	Custom   bool
	Project  bool
	Profiles []string
	// Skipped is set for an agent that is not installed.
	Skipped bool

	// Instead maps a path to the one that the agent really uses on this machine. That is the file's
	// Document.Alternative if that exists, or another agent's place if the path is a symlink to that place.
	Instead map[generations.Path]generations.Path
	// OwnText holds what the agent's files of instructions have outside cinch's blocks, by path.
	OwnText map[generations.Path]OwnText
	// Imported is true for each file of instructions, such as AGENTS.md, that the user's own text already imports.
	Imported map[generations.Path]bool
	// NestedBytes is the size of the instructions in a project's subdirectories that the agent loads on top of those at
	// the root, in the working directory where that size is largest. It is set only for an agent that limits the size.
	NestedBytes int
	// OwnSettings has, by dotted key, the user's values of the agent's FileNamesSetting and ExcludesSetting.
	OwnSettings map[string]value.JSON
	// UserHome is the absolute path of "~", which is needed to match the patterns of ExcludesSetting. It is "" in a
	// project.
	UserHome string
	// Closed holds the places that a CompatFlag stops the agent from reading.
	Closed map[FeaturePath]bool
	// HookStrategy is the strategy for hooks on this machine, if the source chooses none. "" means the first one in the
	// agent's definition.
	HookStrategy Strategy
	// UsersPlugins lists, as NAME@MARKETPLACE, the plugins that the user installed and has turned on.
	UsersPlugins []string
	// PolicyRules lists the user's own shell rules, for an agent whose rules have the form PermissionPolicy.
	PolicyRules []hook.PolicyRule
	// PluginDenies lists the deny rules for the shell in the user's plugins, also only for PermissionPolicy.
	PluginDenies []PluginDeny
}

// OwnText is the user's part of a file of instructions.
type OwnText struct {
	// Text is the file without cinch's blocks, with LF line ends.
	Text string
	// Linked is set if the file is a symlink. The link may lead to a file of the source, so Text may be the source's.
	Linked bool
	// InLinkedDir is set if a directory on the way to the file is a symlink, as stow makes them.
	InLinkedDir bool
	// Empty is set if the file exists, and has neither text nor a block of cinch's.
	Empty bool
	// Blocks has the text of each owner's block in a project's file. A build looks only at those of other owners.
	Blocks map[string]string
}

// FeaturePath names one place of a definition.
type FeaturePath struct {
	Feature Feature
	Path    DefinedPath
}

// ID names the target in a manifest.
func (t *Target) ID() string {
	if t.Custom {
		return t.Agent.ID + "@" + string(t.Home)
	}
	return t.Agent.ID
}

// Scope returns the agent's places for a project if the target is a project, and its places for a user otherwise.
func (t *Target) Scope() *Scope {
	if t.Project {
		return &t.Agent.Project
	}
	return &t.Agent.User
}

// Path resolves a path of the agent's definition for this target: "skills" becomes "~/.claude/skills". It returns "" if
// the target does not read the path. It does not replace "*".
func (t *Target) Path(p DefinedPath) generations.Path {
	if moved, ok := t.Agent.Home.Moved[p]; ok && t.Custom {
		p = moved
	}
	resolved := generations.Path(strings.TrimPrefix(string(p), "./"))
	if p.InAgentsHome() {
		resolved = t.Home.Join(string(p))
	}
	if instead, ok := t.Instead[resolved]; ok {
		return instead
	}
	return resolved
}

// AllPlaces lists what the target reads for a feature, best first. The caller must not change the list.
func (t *Target) AllPlaces(f Feature) []Place {
	return without(t.Scope().Places[f], func(place *Place) bool {
		moved, isMoved := t.Agent.Home.Moved[place.Path]
		return t.Closed[FeaturePath{f, place.Path}] || t.Custom && isMoved && moved == ""
	})
}

// Places is like AllPlaces, but leaves out the ReadOnly places, which a build ignores.
func (t *Target) Places(f Feature) []Place {
	return without(t.AllPlaces(f), func(place *Place) bool { return place.ReadOnly })
}

// without returns a list without the members that match. It copies the list only if a member matches.
func without[T any](list []T, matches func(*T) bool) []T {
	for i := range list {
		if matches(&list[i]) {
			return slices.Concat(list[:i], without(list[i+1:], matches))
		}
	}
	return slices.Clip(list)
}

// MayCreate reports whether cinch may create the directory home while it writes this target's files. If so, the agent
// whose home that is counts as installed.
func (t *Target) MayCreate(home generations.Path) bool {
	return t.Home == home || slices.ContainsFunc(Features, func(f Feature) bool {
		return slices.ContainsFunc(t.Places(f), func(p Place) bool {
			return p.writable() && strings.HasPrefix(string(p.Path), string(home+"/"))
		})
	})
}

// InValue returns an entry's path in the form for a value in an agent's file: "~" becomes the placeholder
// for the user's home, and a relative path starts with "./".
func InValue(entryPath generations.Path) string {
	if entryPath.InHome() {
		return generations.Home + string(entryPath[1:])
	}
	if !entryPath.IsAbs() {
		return "./" + string(entryPath)
	}
	return string(entryPath)
}

// BundlePrefix is the start of every name that Bundle returns.
const BundlePrefix = "cinch-"

// Bundle returns the name of the files, directories and plugins that cinch generates for one owner alone, such as
// "cinch-dotfiles". If the owner's name had to be changed to suit a file name, a hash keeps the result unique.
func Bundle(owner string) string {
	safe := fileSafe(owner)
	if safe != owner {
		safe += "-" + content.Sum([]byte(owner)).Short()[:6]
	}
	return BundlePrefix + safe
}

func fileSafe(name string) string {
	return strings.Trim(strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || '0' <= r && r <= '9' {
			return r
		}
		return '-'
	}, strings.ToLower(name)), "-")
}
