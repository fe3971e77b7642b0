package emitters

import (
	"cmp"

	"cinch/generations"
	"cinch/internal/value"
)

// Registration names a built-in way to make an agent load plugins.
type Registration string

// The registrations, which PluginDialect.Registration describes.
const (
	BySettings Registration = "settings"
	ByCommand  Registration = "command"
	ByList     Registration = "list"
	ByPresence Registration = "presence"
)

// Choices lists the values that a definition may give for this type.
func (Registration) Choices() []string { return choices(BySettings, ByCommand, ByList, ByPresence) }

func (d *PluginDialect) usesMarketplace() bool {
	return d.Registration == BySettings || d.Registration == ByCommand
}

// marketplace is a directory that cinch writes for an agent to install plugins from. Each plugin is at plugins/NAME.
type marketplace struct {
	Name    string
	Dir     string // as InValue returns it
	Plugins []Plugin
}

// marketplace writes the catalog of a marketplace at dir, and adds the entries that make the agent load its plugins.
func (o *output) marketplace(dir generations.Path, plugins []Plugin) {
	d := &o.Agent.Plugin
	m := marketplace{Name: dir.Base(), Dir: InValue(dir), Plugins: plugins}
	o.add(o.run.file(string(Plugins), dir.Join(d.Catalog), d.catalog(m).JSON()), plugins[0].Origin)
	for i, e := range o.register(m) {
		about := plugins[max(i-1, 0)]
		e.Item, e.Path = string(Plugins), o.document(o.Places(Settings)[0].Path)
		if i > 0 {
			e.Item, e.Trust = Plugins.Item(about.Name), o.trustPrompt(about)
		}
		o.add(e, about.Origin)
	}
}

// catalog returns the content of the file that lists a marketplace's plugins.
func (d *PluginDialect) catalog(m marketplace) value.Object {
	var plugins []value.JSON
	for _, p := range m.Plugins {
		source := value.Quote("./plugins/" + p.Name)
		if d.Registration == ByCommand {
			source = value.Object{}.Text("source", "local").With("path", source).Value()
		}
		plugins = append(plugins, value.Object{}.Text("name", p.Name).With("source", source).Value())
	}
	catalog := value.Object{}.Text("name", m.Name)
	if d.Registration == BySettings {
		catalog = catalog.With("owner", catalog.Value())
	}
	return catalog.With("plugins", value.Array(plugins...))
}

// register returns the entries that make the agent load a marketplace: one for the
// marketplace, then one for each plugin. Their Path is still to be set.
func (o *output) register(m marketplace) []generations.Entry {
	d := &o.Agent.Plugin
	if d.Registration == ByCommand {
		return o.registerByCommand(m)
	}
	source := value.Object{}.Text("source", "directory").Text("path", m.Dir)
	entries := []generations.Entry{{
		Kind: generations.Key, Key: []string{d.MarketplacesKey, m.Name},
		Value: value.Object{}.With("source", source.Value()).Value(),
	}}
	for _, p := range m.Plugins {
		key := []string{d.EnabledKey, p.Name + "@" + m.Name}
		entries = append(entries, generations.Entry{
			Kind: generations.Key, Key: key, Value: value.JSON("true"), DisabledBy: o.offWhenFalse(key...),
		})
	}
	return entries
}

func (o *output) offWhenFalse(setting ...string) []generations.DisableRule {
	return o.resolveDisableRules(DisableRule{File: o.Places(Settings)[0].Path, Key: setting, Equals: Literal("false")})
}

func (o *output) registerByCommand(m marketplace) []generations.Entry {
	d, env := &o.Agent.Plugin, map[string]string{}
	if variable := o.Agent.Home.DirectVariable(); variable != "" && o.Custom {
		env[variable] = InValue(o.Home)
	} else if variable != "" {
		env[variable] = ""
	}
	commands := func(add, remove []string) *generations.Commands {
		return &generations.Commands{
			Program: o.Agent.Programs[0], Env: env, Probe: []string{"plugin", "add", "--help"},
			Add: [][]string{add}, Remove: [][]string{remove},
		}
	}
	entries := []generations.Entry{{
		Kind: generations.Registration, Key: []string{d.MarketplacesKey, m.Name},
		Value: value.Object{}.Text("source", m.Dir).Value(),
		Commands: commands(
			[]string{"plugin", "marketplace", "add", m.Dir}, []string{"plugin", "marketplace", "remove", m.Name}),
	}}
	for _, p := range m.Plugins {
		id := p.Name + "@" + m.Name
		e := generations.Entry{
			Kind: generations.Registration, Key: []string{d.EnabledKey, id}, Content: p.Tree,
			Commands:   commands([]string{"plugin", "add", id}, []string{"plugin", "remove", id}),
			DisabledBy: o.offWhenFalse(d.EnabledKey, id, "enabled"),
		}
		e.Commands.Copy = o.Path(d.Cache.Join(m.Name, p.Name).Join(cmp.Or(p.Version, "local")))
		entries = append(entries, e)
	}
	return entries
}
