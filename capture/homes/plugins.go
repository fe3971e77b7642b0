package homes

import (
	"cmp"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"cinch/emitters"
	"cinch/generations"
	"cinch/internal/disk"
	"cinch/internal/value"
)

// Plugin is a plugin that the agent loads. Its Found is what makes the agent load
// it: its directory, or a part of the settings.
type Plugin struct {
	Found
	// ID is the agent's name for it.
	ID string
	// Dir is the directory that the agent loads the plugin from, or "" if none was found.
	Dir generations.Path
}

// Plugins lists the plugins that are turned on.
func (h *Home) Plugins() []Plugin {
	if h.plugins == nil {
		h.plugins = new(slices.Concat(h.pluginsInDirectory(), h.pluginsInSettings(), h.pluginsOfMarketplaces()))
	}
	return *h.plugins
}

// pluginsInDirectory lists the plugins that load because they are in the agent's directory of plugins.
func (h *Home) pluginsInDirectory() (plugins []Plugin) {
	d := &h.Agent.Plugin
	if d.Dir == "" || d.Copied() || d.ListedIn != "" || h.Project {
		return nil
	}
	for _, dir := range h.matches(h.Path(d.Dir), disk.Directory) {
		if name := dir.Base(); h.Type(dir.Join(d.Manifest)) == disk.Regular && !h.pluginOff(name) {
			plugins = append(plugins, Plugin{h.found(emitters.Place{Path: d.Dir}, emitters.Plugins.Item(name),
				generations.Tree, dir), name, dir})
		}
	}
	return plugins
}

func (h *Home) pluginOff(name string) bool {
	rule := h.Agent.Plugin.DirDisabledBy
	return rule != nil && h.IsOff(rule.For(name), Found{})
}

// pluginsInSettings lists the plugins whose directories a setting names.
func (h *Home) pluginsInSettings() (plugins []Plugin) {
	d := &h.Agent.Plugin
	if d.ListedIn == "" {
		return nil
	}
	for _, v := range array(Value(h.Document(d.ListedIn), d.ListKey...)) {
		// A member may also be an object with a source, or the name of a package in a registry.
		id, dir := cmp.Or(text(value.Fields(v), "source"), value.Text(v)), generations.Path("")
		if named := generations.Path(id); named.IsAbs() || named.InHome() {
			dir = h.Site.Short(h.Site.Abs(named))
			id = string(dir)
		}
		place, item := emitters.Place{Path: d.ListedIn}, emitters.Plugins.Item(path.Base(id))
		p := Plugin{h.found(place, item, generations.Element, h.Path(d.ListedIn), d.ListKey...), id, dir}
		p.Value = v
		plugins = append(plugins, p)
	}
	return plugins
}

// pluginsOfMarketplaces lists the enabled plugins that come from marketplaces.
func (h *Home) pluginsOfMarketplaces() (plugins []Plugin) {
	d, places := &h.Agent.Plugin, h.Places(emitters.Settings)
	if d.EnabledKey == "" || len(places) == 0 {
		return nil
	}
	place := places[0]
	settings := h.Document(place.Path)
	for _, m := range value.Fields(Value(settings, d.EnabledKey)) {
		name, marketplace, ok := strings.Cut(m.Name, "@")
		if !ok || string(m.Value) == "false" || string(value.At(m.Value, "enabled")) == "false" {
			continue
		}
		p := Plugin{Found: h.key(place, emitters.Plugins.Item(name), []string{d.EnabledKey}, m), ID: m.Name}
		if dir := Value(settings, d.MarketplacesKey, marketplace, "source", "path"); dir != nil {
			p.Dir = h.inMarketplace(generations.Path(value.Text(dir)), name)
		} else if d.Cache != "" {
			p.Dir = h.newest(h.matches(h.Path(d.Cache.Join(marketplace, name, "*")), disk.Directory))
		}
		plugins = append(plugins, p)
	}
	return plugins
}

// inMarketplace returns the directory of the named plugin inside the local marketplace at dir, or "" if the marketplace
// lists no such directory.
func (h *Home) inMarketplace(dir generations.Path, name string) generations.Path {
	dir = h.Site.Short(h.Site.Abs(dir))
	for _, listed := range array(Value(h.document(dir.Join(h.Agent.Plugin.Catalog), generations.Document{}),
		"plugins")) {
		if o := value.Fields(listed); text(o, "name") == name && filepath.IsLocal(text(o, "source")) {
			return dir.Join(text(o, "source"))
		}
	}
	return ""
}

// newest returns the directory that was modified last, or "" if there is none.
func (h *Home) newest(dirs []generations.Path) (newest generations.Path) {
	var latest time.Time
	for _, dir := range dirs {
		if info, err := disk.Stat(h.Site.Abs(dir)); err != nil {
			h.fault(dir, err)
		} else if newest == "" || info.Modified.After(latest) {
			newest, latest = dir, info.Modified
		}
	}
	return newest
}
