// Package source reads agentic.toml and the files that it names, and checks all of it. It gives each target a setup,
// which says what to install in a form that is the same for every agent.
package source

import (
	"sync"

	"cinch/emitters"
	"cinch/generations"
	"cinch/generations/content"
)

// The files of a source, and the schemas that agentic.toml may name.
const (
	FileName      = "agentic.toml"
	LocalFileName = "agentic.local.toml"
	SchemaCinch   = "cinch/1"
	SchemaTongs   = "tongs-agents-dotfiles/1"
)

// Options is what a load needs to know besides the source itself.
type Options struct {
	// Agents lists the known agents' ids. The source's definitions add to them.
	Agents []string
	// Find returns the definition of one of Agents, or nil. Find itself may be nil.
	Find func(agent string) *emitters.Agent
	// OS and Host choose among [[when]] blocks.
	OS, Host string
	// Project loads a project's source. The load then skips agentic.local.toml and Config, and refuses the keys that
	// depend on the machine: profiles, when.os and when.host.
	Project bool
	// Personal makes a project's load read agentic.local.toml too; see Source.Personal.
	Personal bool
	// Config is the path of this machine's config.toml, which may be absent. A profile in that file replaces the
	// source's profile of the same name.
	Config string
	// Cache spares the loader from reading files that have not changed. It may be nil.
	Cache *content.Cache
	// Fetch returns, by name, the directory that holds each input's files. It is called only if there are inputs and
	// the load has found no fault so far. If a marketplace lists plugins in other repositories, Fetch is called again
	// with those repositories added to inputs.
	Fetch func(dir string, inputs []Input) (map[string]string, error)

	// definitionsOnly ends a load once Source.Definitions is set.
	definitionsOnly bool
}

// Input is a git repository whose files the source uses as @NAME/path.
type Input struct {
	Name, Git, Ref string
	Origin         generations.Origin
	// Plugin is true for a repository that a marketplace names for a plugin. ListedBy
	// then names the input that holds the marketplace, if one does.
	Plugin   bool
	ListedBy string

	used *pathSet // the paths that the source uses, for Takes
}

// Profile names one config home of an agent. Its Home is clean, and is "" for
// the default home, else "~/..." or absolute.
type Profile struct {
	Name, Agent string
	Home        generations.Path
}

// Source is a loaded and checked source. It is safe for concurrent use.
type Source struct {
	// Dir is the source's real, absolute directory and File its agentic.toml. Both are empty for a source from LoadFS.
	Dir, File             string
	Owner, Version        string
	LegacyMarkers, Agents []string
	// ImportNested is instructions.import_nested, and PreferAgentsFile is instructions.prefer_agents_md.
	ImportNested, PreferAgentsFile bool
	// Profiles lists the profiles that have a home on this machine, sorted by name.
	Profiles []Profile
	// Launches holds, by a profile's name, how `cinch run` starts it.
	Launches map[string]Launch
	Secrets  []emitters.Secret // by name
	Inputs   []Input           // by name
	// Definitions are the agents that the source adds or replaces. host.Gather must be given these definitions too, or
	// the build fails.
	Definitions []*emitters.Agent
	// Contents holds the files and trees that a Setup refers to by hash.
	Contents *content.Set
	// Paths lists the real, absolute paths of the files and directories that the
	// source is made of, sorted. cinch never writes to one or below one.
	Paths []string
	// PrivateFiles lists, in no order, the source's files that other users may not read. A path is relative to Dir if
	// the file lies below it. The list does not change a generation's id.
	PrivateFiles []string
	// Notes has the messages for the user, sorted. Most say why a file of the source is not installed.
	Notes []string
	// Personal is the same project's source, loaded again with agentic.local.toml. It is nil if there is no such file.
	// Load does not set it; the caller does, from a second load with Options.Personal.
	Personal *Source

	find   func(agent string) *emitters.Agent // Options.Find
	format *format
	layers []layer
	// fragments counts the layers of included files, which come first.
	fragments int

	mu      sync.Mutex
	library *library
	views   map[layerSet]*view
}
