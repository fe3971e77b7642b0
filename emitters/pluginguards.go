package emitters

import (
	"path"
	"slices"
	"strings"

	"cinch/emitters/hook"
	"cinch/generations"
	"cinch/generations/content"
	"cinch/internal/value"
)

// pluginData is the variable that names the directory in which a plugin's hooks may save data.
const pluginData = "CLAUDE_PLUGIN_DATA"

// addPlugin adds a plugin's before-tool hooks to the guards, with the plugin's files below dir. A plugin's hooks never
// run through the adapter, so cinch can try them only for an agent that sends Claude Code's input itself.
func (g *Guards) addPlugin(o *output, p Plugin, contents content.Provider, dir generations.Path) error {
	d, item := &o.Agent.Plugin, Plugins.Item(p.Name)
	hooks, err := o.beforeToolHooksOf(p, contents)
	if err != nil || len(hooks) == 0 {
		return err
	}
	if len(o.Places(Plugins)) == 0 || !d.LoadsAll && !slices.Contains(d.Loads, Hooks) || o.hooksOffBy() != "" {
		g.Missing = append(g.Missing, item)
		return nil
	}
	g.Items = append(g.Items, item)
	canTry := func(h WrittenHook) bool {
		changesRun := func(f value.Field) bool { return f.Name != "statusMessage" } // as "if" and "async" do
		return o.Agent.Hooks.NoAdapter && h.Command != "" && !slices.ContainsFunc(h.Native, changesRun)
	}
	tried := slices.DeleteFunc(slices.Clone(hooks), func(h WrittenHook) bool { return !canTry(h) })
	if len(tried) < len(hooks) {
		g.Untried = append(g.Untried, item)
	}
	if len(tried) == 0 {
		return nil
	}
	root, data := dir.Join("plugins", p.Name), dir.Join("plugin-data", p.Name)
	g.Scripts = append(g.Scripts,
		generations.Entry{Kind: generations.Tree, Path: root, Content: p.Tree},
		generations.Entry{Kind: generations.Tree, Path: data})
	fill := strings.NewReplacer("${"+PluginRoot+"}", string(root), "${"+pluginData+"}", string(data))
	for _, h := range tried {
		g.Trial.Hooks = append(g.Trial.Hooks, hook.TrialHook{
			Hook: hook.Hook{Name: p.Name, Event: hook.BeforeTool, Timeout: h.Timeout, Line: fill.Replace(h.Command)},
			Item: item, Matcher: value.Text(h.Matcher),
			Env: []string{PluginRoot + "=" + string(root), pluginData + "=" + string(data)},
		})
	}
	return nil
}

// beforeToolHooksOf returns the before-tool hooks in a plugin's hooks/hooks.json, and those that its manifest holds or
// names. A manifest for the target's agent counts too.
func (o *output) beforeToolHooksOf(p Plugin, contents content.Provider) (hooks []WrittenHook, err error) {
	ownManifest, _, err := readObject(contents, p.Tree, o.Agent.Plugin.Manifest)
	if err != nil {
		return nil, err
	}
	seen, form := map[string]bool{}, HookDialect{Layout: Grouped, Timeout: Timeout{Field: "timeout", Unit: Seconds}}
	for _, listed := range slices.Concat([]value.JSON{value.Quote(pluginHooksFile)},
		ListOf(p.Layout.Manifest.Get("hooks")), ListOf(ownManifest.Get("hooks"))) {
		name := path.Clean(value.Text(listed))
		if seen[name] {
			continue
		}
		seen[name] = true
		events, isInline := value.AsObject(listed)
		if !isInline {
			if events, _, err = readObject(contents, p.Tree, name); err != nil {
				return nil, err
			}
		}
		if inner := events.Get("hooks"); inner != nil {
			events = value.Fields(inner)
		}
		for _, group := range ListOf(events.Get("PreToolUse")) {
			for _, handler := range ListOf(value.At(group, "hooks")) {
				hooks = append(hooks, form.ReadHook("PreToolUse", value.Fields(group).With("hooks", handler).Value()))
			}
		}
	}
	return hooks, nil
}
