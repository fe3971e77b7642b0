package host

import (
	"bytes"
	"strings"

	"cinch/emitters"
	"cinch/internal/value"
)

// readUsersPlugins finds the plugins that the user installed from marketplaces and has turned on. It leaves out the
// plugins that cinch installed, whose marketplace has a directory named cinch-* in its path.
func (m Machine) readUsersPlugins(t *emitters.Target) {
	d, places := &t.Agent.Plugin, t.Places(emitters.Settings)
	if t.Project || d.EnabledKey == "" || len(places) == 0 {
		return
	}
	text := m.read(t.Path(places[0].Path))
	if !bytes.Contains(text, []byte(d.EnabledKey)) {
		return // most homes have no plugins, and need no parsing
	}
	settings := parseSettings(t, places[0], text, d.EnabledKey, d.MarketplacesKey)
	for _, plugin := range value.Fields(value.At(settings, d.EnabledKey)) {
		_, marketplace, _ := strings.Cut(plugin.Name, "@")
		isOff := string(plugin.Value) == "false" || string(value.At(plugin.Value, "enabled")) == "false"
		source := value.At(settings, d.MarketplacesKey, marketplace)
		if !isOff && !bytes.Contains(source, []byte("/"+emitters.BundlePrefix)) {
			t.UsersPlugins = append(t.UsersPlugins, plugin.Name)
		}
	}
}
