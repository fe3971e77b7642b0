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
	// Home is written as an entry's path is.
	Home generations.Path
	// Custom is set for any home but the agent's standard one.
	Custom   bool
	Project  bool
	Profiles []string
	// Skipped is set for an agent that is not installed.
	Skipped bool

	// Instead maps a path to the path that the agent really uses: the file's Alternative if that exists, or the place
	// of another agent if the path is a link to that place.
	Instead map[generations.Path]generations.Path
	// OwnText holds what the agent's files of instructions have outside cinch's blocks, by path.
	OwnText map[generations.Path]OwnText
	// Imported has the files of instructions that OwnText imports.
	Imported map[generations.Path]bool
	// NestedBytes is the most bytes that the instructions in a project's subdirectories add to those at its root, in
	// any one directory. It is set only for an agent that limits their size.
	NestedBytes int
	// OwnSettings has, by dotted key, the user's values of the agent's FileNamesSetting and ExcludesSetting.
	OwnSettings map[string]value.JSON
	// UserHome is the absolute path of "~", which the user's patterns may contain. It is "" in a project.
	UserHome string
	// Closed holds the places that a CompatFlag stops the agent from reading.
	Closed map[FeaturePath]bool
	// HookStrategy is how the target takes hooks on this machine unless the source says; "" is its first way.
	HookStrategy Strategy
	// UsersPlugins lists, as NAME@MARKETPLACE, the plugins that the user installed and has turned on.
	UsersPlugins []string
	// PolicyRules lists the user's own shell rules, for an agent that decides by priority.
	PolicyRules []hook.PolicyRule
	// PluginDenies lists the deny rules for the shell that the user's plugins have, for such an agent.
	PluginDenies []PluginDeny
}

// OwnText is the user's part of a file of instructions.
type OwnText struct {
	// Text has LF line ends.
	Text string
	// Linked is set if the file is a symlink. It may then be the source's own file.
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

// Scope is where the agent looks in this target.
func (t *Target) Scope() *Scope {
	if t.Project {
		return &t.Agent.Project
	}
	return &t.Agent.User
}

// Path resolves a path of the agent's definition to an entry's path, or to "" if
// this target does not read it. A "*" stays.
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

// Places is AllPlaces without those that are ReadOnly: the places that matter to a build.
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

// MayCreate reports whether serving the target may create another agent's home, which then counts as installed.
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

// BundlePrefix starts every Bundle.
const BundlePrefix = "cinch-"

// Bundle is the name of the files, directories and plugins that are wholly an
// owner's. No two owners have the same.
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
