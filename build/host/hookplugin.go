package host

import (
	"slices"

	"cinch/emitters"
	"cinch/generations"
)

// FallBackOnPlugin makes a target get its hooks through a plugin, if the config file that would hold them is managed by
// another tool, such as chezmoi. It does nothing if registering the plugin would edit such a file too.
// isManagedElsewhere gets paths in the form that entries have, such as ~/.claude/settings.json.
func FallBackOnPlugin(t *emitters.Target, isManagedElsewhere func(path generations.Path) bool) {
	places := t.Places(emitters.Hooks)
	isPlugin := func(p emitters.Place) bool { return p.Strategy == emitters.ByPlugin && !p.Borrowed && !p.ReadOnly }
	if !slices.ContainsFunc(places, isPlugin) || places[0].Strategy != emitters.ByConfig ||
		!isManagedElsewhere(t.Path(places[0].Path)) {
		return
	}
	registeredIn := t.Agent.Plugin.ListedIn
	if settings := t.Places(emitters.Settings); t.Agent.Plugin.Copied() && len(settings) > 0 {
		registeredIn = settings[0].Path
	}
	if registeredIn == "" || !isManagedElsewhere(t.Path(registeredIn)) {
		t.HookStrategy = emitters.ByPlugin
	}
}
