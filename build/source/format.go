package source

import (
	"slices"

	"cinch/emitters"
	"cinch/emitters/hook"
)

// KeepKey is the key of agentic.toml that lists what cinch accepts although it seems to contain a credential. The list
// has paths in the source, and IDs that the user gave to --keep, such as claude:skills/compose.
const KeepKey = "keep"

// InheritsKey is the table that gives an agent the items of other agents.
const InheritsKey = "inherits"

// OtherItems is the name in a table such as [skills.overrides."*"]. That table applies to every item whose own override
// sets neither harnesses nor profiles.
const OtherItems = "*"

// format describes every key that a source may have, and the values that each key takes.
type format struct {
	// agent, profile and path are the shapes of a string that names an agent, a profile and a source path.
	agent, profile, path *shape
	flag                 *shape
	// free is the shape of a table with any keys and values, which cinch passes to an agent unchanged.
	free *shape
	// narrowing lists the keys that limit an item to some agents or profiles. Every item takes them.
	narrowing []key
	// globalKeys apply to all targets alike. sections are the keys whose values may differ between targets.
	globalKeys, sections []key
	// block is the shape of a [[when]] block, and file is the shape of a whole agentic.toml.
	block, file *shape
}

func newFormat(agents []string) *format {
	anything := &shape{kinds: ^kind(0), names: &shape{kinds: stringKind, verbatim: true}, verbatim: true}
	anything.each = anything
	f := &format{
		agent:   choice("agent", agents...),
		profile: &shape{kinds: stringKind, profile: true},
		path:    &shape{kinds: stringKind, rule: pathRule, path: true},
		flag:    &shape{kinds: boolKind},
		free:    tableOf(anything.names, anything),
	}
	f.narrowing = []key{
		{"enabled", f.flag, "false leaves this out everywhere."},
		{"harnesses", list(f.agent), "Only these agents get this."},
		{"profiles", list(f.profile), "Only the homes of these profiles get this."},
	}
	f.globalKeys, f.sections = f.newGlobalKeys(), f.newSections()
	systems := choice("operating system",
		"darwin", "linux", "freebsd", "netbsd", "openbsd", "illumos", "solaris", "plan9", "windows")
	f.block = table(slices.Concat([]key{
		{"profile", oneOrMore(f.profile), "Applies to the homes of these profiles."},
		{"os", oneOrMore(systems), "Applies on these operating systems."},
		{"host", oneOrMore(text(patternRule)), "Applies on hosts whose name matches one of these patterns."},
	}, f.globalKeys, f.sections)...)
	f.file = table(slices.Concat(
		[]key{
			{"schema", choice("schema", SchemaCinch, SchemaTongs), "The format of this file."},
			{
				KeepKey, additiveList(text(notBlank)),
				"What is taken although it seems to hold a credential: paths in the source, and IDs for capture.",
			},
			{includeKey, additiveList(f.path), "Fragments of a source, which are merged beneath this file in order."},
			{
				definitionsKey, list(text(definitionRule)),
				"Files that each define one more agent, or replace a built-in one.",
			},
		},
		f.globalKeys, f.sections,
		[]key{
			{
				"when", list(f.block).withRemedy("; write [[when]]"),
				"Parts of the source for some profiles, systems or hosts only.",
			},
		},
	)...)
	return f
}

func (f *format) newGlobalKeys() []key {
	return []key{
		{"harnesses", list(f.agent), "The agents to set up. Default: claude, codex, pi and those of the profiles."},
		{InheritsKey, f.byAgent(list(f.agent)), "Sets up an agent, and gives it all that is narrowed to these agents."},
		{"owner", text(ownerRule), "The name of this source. Default: dotfiles."},
		{"version", text(versionRule), "The version of the application that ships this source."},
		{
			"legacy_markers", list(text(notBlank)),
			"Text that identifies what this owner installed before it used cinch.",
		},
		{"profiles", f.profiles(), "More config homes, by name."},
		{"secrets", secretsShape(), "Variables whose values come from a command, such as a password manager's."},
		{"inputs", tableOf(text(plainNameRule), table(
			key{"git", text(gitRule), "The repository's URL."},
			key{"ref", text(gitRule), "A branch, tag or commit. Default: the repository's HEAD."},
		)), "Git repositories, pinned in agentic.lock, whose files are named @NAME/path."},
		{"layouts", tableOf(text(nameRule), table(
			key{"profiles", list(f.profile), launchOnly},
			key{"session", text(nil), launchOnly},
			key{"tongs", f.flag, launchOnly},
		)), launchOnly},
	}
}

func (f *format) newSections() []key {
	files := key{"files", additiveList(f.path), "Markdown files, joined in order."}
	only, exclude := selectionKeys()
	return []key{
		{"instructions", table(files,
			key{"harness", f.byAgent(table(files)), "More files for one agent, after the common ones."},
			key{
				"prefer_agents_md", f.flag,
				"In a project, true writes no CLAUDE.md while AGENTS.md can serve all agents.",
			},
			key{
				"import_nested", f.flag, "In a project, false puts no CLAUDE.md beside an AGENTS.md in a subdirectory.",
			},
		), "What every agent is told at its start."},
		{"skills", f.item(
			key{"dirs", additiveList(f.path), "Directories that hold skills at any depth, or are a skill themselves."},
			only, exclude,
			key{
				"overrides", tableOf(text(nil), f.item()),
				`Narrows single skills, by name; "*" narrows all the others.`,
			},
		), "Skills."},
		{
			"subagents", f.markdownSection("Directories of NAME.md files, with front matter as Claude Code's."),
			"Subagents.",
		},
		{
			"commands",
			f.markdownSection("Directories of NAME.md files, in which $ARGUMENTS stands for the arguments."),
			"Slash commands.",
		},
		{
			"rules",
			f.markdownSection("Directories of NAME.md files, with paths in the front matter unless " +
				"they are always on."),
			"Instructions that may be tied to some paths.",
		},
		{"mcp_servers", tableOf(text(nestedNameRule), f.server()), "MCP servers, by name."},
		{"hooks", tableOf(text(nameRule), f.hook()), "Hooks, by name."},
		f.groups(),
		{"permissions", f.permissions(), "Permission rules."},
		{"settings", f.byAgent(f.free), "Keys of each agent's own settings file."},
		{"defaults", f.byAgent(f.free), "Like settings, but the user may change these in the agent."},
		{
			"files", f.byAgent(f.files()),
			"For each agent, a directory whose files go into its home, or a table of paths.",
		},
		{"strategies", f.byAgent(table(
			key{"hooks", choice("strategy", emitters.ByConfig, emitters.ByPlugin), "How the agent gets hooks."},
			key{"skills", choice("strategy", emitters.ByDirectory, emitters.ByPlugin), "How the agent gets skills."},
		)), "For each agent, other ways to install than cinch's first choice."},
		{"plugins", tableOf(text(nameRule), f.item(
			key{
				"marketplace", f.path,
				"A directory with .claude-plugin/marketplace.json or .agents/plugins/marketplace.json.",
			},
		)), "Plugins, by their name in a marketplace."},
	}
}

func (f *format) item(keys ...key) *shape    { return table(append(keys, f.narrowing...)...) }
func (f *format) byAgent(each *shape) *shape { return tableOf(f.agent, each) }

func (f *format) native() key {
	return key{"native", f.byAgent(f.free), "For each agent, keys that it gets as they are."}
}

func (f *format) markdownSection(dirs string) *shape {
	only, exclude := selectionKeys()
	return f.item(
		key{"dirs", additiveList(f.path), dirs},
		only, exclude,
		key{
			"overrides", tableOf(text(nil), f.item(f.native())),
			`Narrows or adds to single files, by name; "*" narrows all the others.`,
		},
	)
}

func (f *format) hook() *shape {
	return f.item(
		key{"on", list(portableEvent()), "Portable events."},
		key{"tools", list(choice("class of tools", hook.ToolClasses...)), "Classes of tools. Default: all."},
		key{"script", f.path, "A program in the source, installed at a path that never changes."},
		key{"command", text(notBlank), "A shell line, in which {agent} is the agent's id."},
		key{"timeout", &shape{kinds: stringKind | numberKind}, `A duration such as "30s", or a number of seconds.`},
		key{"events", f.byAgent(list(text(notBlank))), "For each agent, native events."},
		key{"matcher", f.byAgent(text(nil)), "For each agent, a native matcher in place of tools."},
		f.native(),
	)
}

const launchOnly = "Read by tongs-agents; it changes no file that cinch writes."

func (f *format) profiles() *shape {
	word, words := text(nil), list(text(nil))
	sandbox := table(
		key{"providers", words, launchOnly}, key{"driver_config", f.free, launchOnly},
		key{"upload", f.flag, launchOnly}, key{"policy_advisor", f.flag, launchOnly},
	)
	for _, name := range []string{"name", "image", "gateway", "policy", "workdir", "mode", "cpu", "memory"} {
		sandbox.keys = append(sandbox.keys, key{name, word, launchOnly})
	}
	return tableOf(text(nameRule), table(
		key{
			"harness", choice("agent", append(slices.Clone(f.agent.oneOf), emitters.NoAgent)...),
			"The profile's agent.",
		},
		key{"command", words, "A command line whose program names the agent, in place of harness."},
		key{"config_dir", text(homeRule), "The config home. Default: the agent's own."},
		key{"env", tableOf(text(variableRule), text(textRule)),
			"Variables that `cinch run` sets. The agent's home variable works in place of config_dir."},
		key{"model_args", words, launchOnly},
		key{"effort_args", words, launchOnly},
		key{"cwd", word, launchOnly},
		key{"mcp_control", f.flag, launchOnly},
		key{"sandbox", sandbox, "A profile that runs in a sandbox has no home on this machine."},
	))
}
