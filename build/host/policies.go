package host

import (
	"os"
	"strings"

	"cinch/emitters"
	"cinch/generations"
	"cinch/internal/value"
)

// readPolicyRules reads the rules for shell commands that the user and the user's plugins have set. It does so only for
// an agent such as Gemini CLI, in which the matching rule with the highest priority wins.
func (m Machine) readPolicyRules(t *emitters.Target) {
	places := t.Places(emitters.Permissions)
	if t.Project || t.Agent.Permissions.Form != emitters.PermissionPolicy || len(places) == 0 {
		return
	}
	for _, file := range m.pathsIn(t.Path(places[0].Path).Dir()) {
		if t.IsUsersPolicy(file) {
			t.PolicyRules = append(t.PolicyRules, t.Agent.RulesInPolicy(file, m.read(file))...)
		}
	}
	if places = t.Places(emitters.Settings); len(places) > 0 {
		settings := parseSettings(t, places[0], m.read(t.Path(places[0].Path)))
		t.PolicyRules = append(t.PolicyRules, t.Agent.Hooks.Protocol.RulesInSettings(settings)...)
	}
	if t.Agent.Permissions.PluginPolicies != "" {
		m.readPluginDenies(t)
	}
}

// readPluginDenies finds the deny rules in the policies of the plugins that cinch did not write.
func (m Machine) readPluginDenies(t *emitters.Target) {
	d := &t.Agent.Permissions
	for _, plugin := range m.pathsIn(t.Path(t.Agent.Plugin.Dir).Dir()) {
		if strings.HasPrefix(plugin.Base(), emitters.BundlePrefix) {
			continue
		}
		if link := m.read(plugin.Join(d.PluginLinkFile)); value.Text(value.At(link, "type")) == "link" {
			plugin = m.Site.Short(value.Text(value.At(link, "source")))
		}
		for _, file := range m.pathsIn(plugin.Join(d.PluginPolicies)) {
			if file.Ext() == ".toml" {
				t.PluginDenies = append(t.PluginDenies, t.Agent.DeniesInPluginPolicy(file, m.read(file))...)
			}
		}
	}
}

// pathsIn returns the path of each entry of a directory.
func (m Machine) pathsIn(dir generations.Path) (paths []generations.Path) {
	entries, err := os.ReadDir(m.Site.Abs(dir))
	m.recordError(dir, err)
	for _, entry := range entries {
		paths = append(paths, dir.Join(entry.Name()))
	}
	return paths
}
