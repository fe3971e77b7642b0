package emitters

import (
	"path"
	"slices"
	"strings"

	"cinch/generations"
	"cinch/generations/content"
	"cinch/internal/value"
)

// PluginDialect is how an agent takes plugins. There are two kinds: the plugins that the source names, and the
// owner's own plugin, which cinch generates from the skills and hooks with the strategy ByPlugin.
type PluginDialect struct {
	Section
	// Dir is the directory of the owner's own plugin, which cinch generates from the skills and hooks that have the
	// strategy `plugin`. Required if a place has that strategy.
	Dir DefinedPath `toml:"dir"`
	// Manifest is the file in a plugin that describes it. Required with `dir`, and with `presence`.
	Manifest string `toml:"manifest"`
	// Versionless is true if a manifest has no version.
	Versionless bool `toml:"versionless"`
	// ListedIn is a shared file that must list the directory of each plugin.
	ListedIn DefinedPath `toml:"listed_in"`
	// ListKey is the key of that list in `listed_in`.
	ListKey []string `toml:"list_key"`
	// ListFields makes each member of `list_key` an object, with these fields and the plugin's directory as `source`.
	ListFields value.Object `toml:"list_fields"`
	// DirDisabledBy is how a user turns off a plugin that loads from `dir`.
	DirDisabledBy *DisableRule `toml:"dir_disabled_by"`
	// RootVariables lists the variables that hold a plugin's directory in its hooks.
	RootVariables []string `toml:"root_variables"`

	// Registration names the built-in way to make the agent load the source's plugins, which cinch writes below
	// the feature's first place. `settings` writes a marketplace and two settings, as Claude Code takes them.
	// `command` writes a marketplace and runs the agent's `plugin add`, as Codex needs; the owner's plugin is then
	// in that marketplace too. `list` adds each plugin's directory to `list_key`. `presence` only writes the
	// directory, with a `manifest`. Required with places.
	Registration Registration `toml:"registration"`
	// LoadsAll is true if the agent loads every part of a plugin as Claude Code does, and so gets it unchanged.
	LoadsAll bool `toml:"loads_all"`
	// Loads lists what an agent without `loads_all` loads from a plugin: any of `skills`, `mcp_servers` and `hooks`.
	// The agent gets a plugin's other skills, subagents, commands and servers as if the source listed them.
	Loads []Feature `toml:"loads"`
	// NameSeparator is the text between a plugin's name and a skill's name, if the agent lists the skill by both.
	NameSeparator string `toml:"name_separator"`
	// Catalog is the file that lists a marketplace's plugins. Required for a marketplace.
	Catalog string `toml:"catalog"`
	// EnabledKey is the setting that lists plugins as NAME@MARKETPLACE. Required for a marketplace.
	EnabledKey string `toml:"enabled_key"`
	// MarketplacesKey is the setting that says where each marketplace is. Required for a marketplace.
	MarketplacesKey string `toml:"marketplaces_key"`
	// Cache is the directory of the agent's copies of plugins, as MARKETPLACE/NAME/VERSION. Required with `command`.
	Cache DefinedPath `toml:"cache"`
	// Clones is the directory of the agent's git clones of marketplaces. Without it, `init` pins no plugin.
	Clones DefinedPath `toml:"clones"`
	// Data is the directory in which each plugin saves its data, as NAME-MARKETPLACE. Required with `clones`.
	Data DefinedPath `toml:"data"`
	// MarketplacesFile is a JSON file that records where each marketplace came from. Give it if `marketplaces_key`
	// does not always list them all.
	MarketplacesFile DefinedPath `toml:"marketplaces_file"`
}

// Copied reports whether the agent does not load a plugin where cinch writes it, but from a copy that the agent's
// `plugin add` command makes.
func (d *PluginDialect) Copied() bool { return d.Registration == ByCommand }

func (d *PluginDialect) check(c *definitionCheck) {
	a := c.agent
	for _, f := range []Feature{Skills, Hooks} {
		a.Section(f).eachPlace(f, func(key string, p *Place) {
			if p.Strategy == ByPlugin && (d.Dir == "" || !strings.HasPrefix(string(p.Path), string(d.Dir+"/"))) {
				c.fail(key+".path", `with the strategy "plugin" it must be inside plugins.dir; set or correct that`)
			}
		})
	}
	c.require("plugins.manifest", d.Dir == "" && d.Registration != ByPresence || isLocalPath(d.Manifest),
		`name a plugin's file, such as "plugin.json"`)
	c.require("plugins.data", d.Clones == "" || d.Data != "", "plugins.clones needs this key")
	if d.ListedIn != "" {
		c.document(d.ListedIn, "plugins.listed_in")
		c.require("plugins.list_key", len(d.ListKey) > 0, "plugins.listed_in needs this key")
	}
	if d.DirDisabledBy != nil {
		d.DirDisabledBy.check(c, "plugins.dir_disabled_by")
	}
	if !d.hasPlaces() && d.Registration == "" {
		return
	}
	c.require("plugins.user", d.fills(), "a registration needs a place for the plugins")
	c.require("plugins.registration", d.Registration != "", "give one of "+strings.Join(d.Registration.Choices(), ", "))
	c.require("plugins.listed_in", d.ListedIn != "" || d.Registration != ByList, `registration = "list" needs it`)
	c.require("plugins.loads", d.LoadsAll || len(d.Loads) > 0,
		"say what the agent loads from a plugin, or set loads_all")
	if slices.ContainsFunc(d.Loads, func(f Feature) bool { return f != Skills && f != Servers && f != Hooks }) {
		c.fail("plugins.loads", "may list only skills, mcp_servers and hooks")
	}
	if !d.usesMarketplace() {
		return
	}
	const why = "a marketplace needs it"
	c.require("plugins.catalog", isLocalPath(d.Catalog), why)
	c.require("plugins.enabled_key", d.EnabledKey != "", why)
	c.require("plugins.marketplaces_key", d.MarketplacesKey != "", why)
	c.require("settings", a.Settings.fillsWherever(&d.Section),
		"a marketplace needs a settings file in the same scopes")
	c.require("plugins.cache", d.Cache != "" || !d.Copied(), `registration = "command" needs it`)
	c.require("programs", len(a.Programs) > 0 || !d.Copied(), `registration = "command" runs the first of them`)
}

// bundleVersion is the version of the plugin that cinch generates. It never changes, since agents put it into paths,
// and into the hashes of the hooks that the user has accepted.
const bundleVersion = "1.0.0"

func (d *PluginDialect) manifest(name, version string) value.Object {
	manifest := value.Object{}.Text("name", name)
	if !d.Versionless {
		manifest = manifest.Text("version", version)
	}
	return manifest
}

func (o *output) takesPlugins() bool {
	return slices.ContainsFunc(o.Places(Plugins), Place.writable) &&
		(!o.Agent.Plugin.usesMarketplace() || len(o.Places(Settings)) > 0)
}

// borrowedPlugins returns, by name, the plugins that a target loads whole from another
// target's place, with the path of that place.
func (o *output) borrowedPlugins() map[string]generations.Path {
	borrowed := map[string]generations.Path{}
	for _, place := range o.candidates(Plugins, "") {
		for _, other := range o.run.outputs {
			if place.Borrowed && other.takesPlugins() && other.path(other.Places(Plugins)[0].Path) == place.path {
				for _, p := range other.setup.Plugins {
					borrowed[p.Name] = place.path
				}
			}
		}
	}
	return borrowed
}

// plugins writes the plugin that cinch generates for the owner, and the source's plugins without the parts that
// expandPlugins took out of them.
func (o *output) plugins() {
	d, plugins := &o.Agent.Plugin, append(o.finishOwnPlugin(), o.setup.Plugins...)
	if len(plugins) == 0 {
		return
	}
	dir := o.path(o.Places(Plugins)[0].Path)
	if d.usesMarketplace() {
		// Name the marketplace after the owner, not after the marketplace that a plugin came from. An agent reserves
		// some marketplaces' names, and reusing any other's name would hide the user's own copy of that marketplace.
		o.marketplace(dir.Join(o.run.bundle), plugins)
		dir = dir.Join(o.run.bundle, "plugins")
	}
	for _, p := range o.setup.Plugins {
		item, path := Plugins.Item(p.Name), dir.Join(p.Name)
		o.add(generations.Entry{Item: item, Kind: generations.Tree, Path: path, Content: p.Tree}, p.Origin)
		if d.Registration == ByList {
			o.listPlugin(item, path, p.Origin)
		}
		for _, id := range o.UsersPlugins {
			if strings.HasPrefix(id, p.Name+"@") {
				o.note(item, "also has your own %s turned on, and may load both; turn that one off in the agent", id)
			}
		}
	}
}

// listPlugin adds a plugin's directory to the agent's list of them.
func (o *output) listPlugin(item string, dir generations.Path, origin generations.Origin) {
	d := &o.Agent.Plugin
	e := generations.Entry{
		Item: item, Kind: generations.Element, Path: o.document(d.ListedIn), Key: d.ListKey,
		Value: value.Quote(InValue(dir)),
	}
	if d.ListFields != nil {
		e.Value, e.Match = value.Object{}.With("source", e.Value).Merge(d.ListFields).Value(), []string{"source"}
	}
	o.add(e, origin)
}

// trustPrompt returns what the agent asks before it runs a plugin's hooks, or nil if the plugin has no hooks. The
// agent asks again when any file of the plugin changes.
func (o *output) trustPrompt(p Plugin) *generations.Prompt {
	files, err := o.run.Contents.Tree(p.Tree)
	if err != nil {
		o.fail(p.Origin, Plugins.Item(p.Name), "needs this plugin, which cinch cannot read: %v", err)
	}
	if !slices.ContainsFunc(files, func(f content.File) bool {
		return strings.HasPrefix(f.Path, "hooks/") || path.Base(f.Path) == "hooks.json"
	}) {
		return nil
	}
	return o.Agent.Hooks.Trust.Prompt()
}

// finishOwnPlugin adds the manifest of the owner's own plugin, if any entry is inside that plugin's directory. It
// returns the plugin if the agent can load it only from a marketplace.
func (o *output) finishOwnPlugin() []Plugin {
	d, name := &o.Agent.Plugin, o.run.bundle
	if d.Dir == "" {
		return nil
	}
	dir := o.path(d.Dir)
	inside := func(e generations.Entry) bool { return e.Path != dir && e.Path.Within(dir) }
	first := slices.IndexFunc(o.entries, inside)
	if first < 0 {
		return nil
	}
	item, origin := Plugins.Item(name), o.origins[o.entries[first].Item][0]
	o.add(o.run.file(item, dir.Join(d.Manifest), d.manifest(name, bundleVersion).JSON()), origin)
	off := o.ownPluginDisableRules()
	parts, loose := map[string]content.Hash{}, []content.File(nil)
	for i, e := range o.entries {
		if !inside(e) {
			continue
		}
		o.entries[i].DisabledBy = off
		if e.Kind == generations.Tree {
			parts[e.Path.RelativeTo(dir)] = e.Content
		} else {
			loose = append(loose, content.File{Path: e.Path.RelativeTo(dir), Hash: e.Content})
		}
	}
	if d.ListedIn != "" {
		o.listPlugin(item, o.path(d.Dir), origin)
	}
	if !d.Copied() || !o.takesPlugins() {
		return nil
	}
	parts[""] = o.run.Contents.AddTree("", content.Sorted(loose))
	tree, err := o.run.Contents.Join(parts)
	if err != nil {
		o.fail(origin, item, "needs this plugin, which cinch cannot put together: %v", err)
	}
	return []Plugin{{Item: Item{name, origin}, Version: bundleVersion, Tree: tree}}
}

func (o *output) ownPluginDisableRules() []generations.DisableRule {
	if rule := o.Agent.Plugin.DirDisabledBy; rule != nil {
		return o.resolveDisableRules(rule.For(o.run.bundle))
	}
	return nil
}
