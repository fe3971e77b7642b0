package homes

import (
	"bytes"
	"cmp"
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"

	"cinch/build/source"
	"cinch/emitters"
	"cinch/generations"
	"cinch/internal/disk"
	"cinch/internal/value"
)

// InstalledPlugin is a plugin that the user installed and has turned on.
type InstalledPlugin struct {
	*Item
	Name string
	// Marketplace is the repository that lists the plugin. Its Name is the agent's name for the marketplace.
	Marketplace source.Input
	// Dir is the agent's copy of the plugin, and Clone its git clone of the marketplace or "". Both are absolute.
	Dir, Clone string
}

// LeaveOut keeps the plugin out of the source, and says why and what the user can do.
func (p *InstalledPlugin) LeaveOut(reason string) {
	p.Skip("the plugin's files are not imported: " + reason + ". Install it on each machine, or pin it with " +
		"`cinch add MARKETPLACE-URL --plugin NAME` and turn this one off. If the reason goes away, " +
		"`cinch capture --only ID` imports it")
}

func (r *Reader) readPlugins(h *Home) {
	for _, found := range h.Plugins() {
		// If an earlier import left a plugin's files out, the source owns only the setting that turns the plugin on.
		// Such a plugin is still listed, so that it can be imported later.
		isSetting := found.Kind != generations.Tree && !strings.Contains(found.ID, emitters.BundlePrefix)
		owner := r.Owned.PluginOwner(h, &found)
		isSkill := found.Kind == generations.Tree && h.Type(found.Dir.Join(emitters.SkillFile)) == disk.Regular &&
			LoadedBy(h.Target, r.Own, found.Dir, 0)
		if owner != "" && (owner != r.Owner || !isSetting) || isBundle(found.Dir) || isSkill {
			continue
		}
		name, marketplace, _ := strings.Cut(found.ID, "@")
		p := &InstalledPlugin{Item: r.item(h, found.Found), Name: name, Dir: h.Site.Abs(found.Dir)}
		if found.Kind == generations.Key && !h.Project && h.Agent.Plugin.Clones != "" {
			p.Marketplace, p.Clone = h.marketplace(marketplace)
		}
		// cinch would install the plugin under another ID. Saved data, options and dependencies are tied to the present
		// ID, so a plugin that has any of them is left out.
		switch {
		case p.Marketplace.Git == "":
			p.LeaveOut("the agent records no git repository for it")
		case found.Dir == "":
			p.LeaveOut("the agent has not installed it")
		case h.hasSavedData(found):
			p.LeaveOut("its saved data would stay behind")
		case h.hasOptions(found):
			p.LeaveOut("its options would stay behind")
		case h.hasDependencies(found, name):
			p.LeaveOut("it needs another plugin, or another plugin needs it")
		}
		r.Plugins = append(r.Plugins, p)
	}
}

// marketplace returns the git repository that the agent has recorded for a marketplace, and the path of the agent's
// clone of it, or "".
func (h *Home) marketplace(name string) (input source.Input, clone string) {
	d := &h.Agent.Plugin
	record := Value(h.Document(h.Places(emitters.Settings)[0].Path), d.MarketplacesKey, name)
	if d.MarketplacesFile != "" {
		record = Value(h.document(h.Path(d.MarketplacesFile), generations.Document{}), name)
	}
	fields := value.Fields(record)
	if nested := value.Fields(fields.Get("source")); nested != nil {
		fields = nested
	}
	input = source.Input{Name: name, Ref: text(fields, "ref")}
	switch cmp.Or(text(fields, "source_type"), text(fields, "source")) {
	case "github":
		input.Git = "https://github.com/" + strings.TrimSuffix(text(fields, "repo"), ".git") + ".git"
	case "git":
		input.Git = cmp.Or(text(fields, "url"), text(fields, "source"))
	}
	if dir := h.Path(d.Clones.Join(name)); h.Type(dir+"/.git") != disk.Absent {
		clone = h.Site.Abs(dir)
	}
	return input, clone
}

// hasSavedData reports whether the plugin's data directory holds anything, or cannot be read.
func (h *Home) hasSavedData(p Plugin) bool {
	name := strings.NewReplacer("@", "-", ".", "-").Replace(p.ID)
	entries, err := os.ReadDir(h.Site.Abs(h.Path(h.Agent.Plugin.Data.Join(name))))
	return len(entries) > 0 || err != nil && !errors.Is(err, fs.ErrNotExist)
}

// hasOptions reports whether the settings say more about a plugin than that it is on. It also reports true if the
// plugin's manifest declares options, since their values may be in the system's keychain.
func (h *Home) hasOptions(p Plugin) bool {
	settings := h.Document(p.Place.Path)
	return len(value.Fields(p.Value)) > 1 || len(value.Fields(h.inManifest(p, "userConfig"))) > 0 ||
		slices.ContainsFunc(settings.Names(), func(key string) bool {
			return key != h.Agent.Plugin.EnabledKey && bytes.Contains(Value(settings, key), []byte(`"`+p.ID))
		})
}

// hasDependencies reports whether a plugin needs others, or whether another needs it.
func (h *Home) hasDependencies(p Plugin, name string) bool {
	return slices.ContainsFunc(h.Plugins(), func(other Plugin) bool {
		return slices.ContainsFunc(array(h.inManifest(other, "dependencies")), func(needed value.JSON) bool {
			neededName, _, _ := strings.Cut(cmp.Or(text(value.Fields(needed), "name"), value.Text(needed)), "@")
			return other.ID == p.ID || neededName == name
		})
	})
}

func (h *Home) inManifest(p Plugin, key string) value.JSON {
	if p.Dir == "" {
		return nil
	}
	return Value(h.document(p.Dir.Join(h.Agent.Plugin.Manifest), generations.Document{}), key)
}
