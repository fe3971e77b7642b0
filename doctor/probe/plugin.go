package probe

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"cinch/emitters"
	"cinch/generations"
	"cinch/internal/value"
)

// partItem names a part of a plugin, as in "plugins.reviewer.skills.audit".
func partItem(plugin string, feature emitters.Feature, name string) string {
	return plugin + "." + feature.Item(name)
}

// plugin returns an expectation for each part in the agent's copy of a plugin.
func (r entryReader) plugin(e *generations.Entry) (parts []expectation, err error) {
	if e.Path.Dir() == r.pluginFilesDir {
		return nil, nil // no agent loads this copy; it only holds files that other items use
	}
	files, err := r.contents.Tree(e.Content)
	if err != nil {
		return nil, err
	}
	layout, err := emitters.ReadPluginLayout(r.contents, e.Content)
	if err != nil {
		return nil, err
	}
	separator, prefix := r.plugins.NameSeparator, ""
	if separator != "" {
		prefix = cmp.Or(value.Text(layout.Manifest.Get("name")), e.Name()) + separator
	}
	for _, found := range layout.Parts {
		item := partItem(e.Item, found.Feature, found.Name)
		part := expectation{item: item, whyNotShown: r.whyNotShown(found.Feature)}
		if err := r.describe(&part, e.Content, files, found.File); err != nil {
			return nil, err
		}
		// An agent may name a subagent or command after its subdirectories too: commands/git/push.md can be git:push.
		if _, dirs, isNested := strings.Cut(path.Dir(found.File), "/"); isNested && found.Feature != emitters.Skills {
			names := append(part.names, path.Base(found.Name))
			part.names = append(names, prefixed(strings.ReplaceAll(dirs+"/", "/", separator), names)...)
		}
		part.fallbackNames = append(part.names, path.Base(found.Name))
		part.names = prefixed(prefix, part.fallbackNames)
		parts = append(parts, part)
	}
	for _, server := range layout.Servers {
		item := partItem(e.Item, emitters.Servers, server.Name)
		part := expectation{item: item, mark: serverMark(item), whyNotShown: r.whyNotShown(emitters.Servers)}
		parts = append(parts, part)
	}
	if layout.HasHooks && (r.plugins.LoadsAll || slices.Contains(r.plugins.Loads, emitters.Hooks)) {
		parts = append(parts, expectation{item: e.Item + "." + string(emitters.Hooks), whyNotShown: noRequestShows})
	}
	if parts == nil {
		parts = []expectation{{item: e.Item, whyNotShown: noRequestShows}}
	}
	return parts, nil
}
