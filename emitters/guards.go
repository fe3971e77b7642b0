package emitters

import (
	"slices"
	"strings"

	"cinch/emitters/hook"
	"cinch/emitters/hook/permission"
	"cinch/generations"
	"cinch/generations/content"
	"cinch/internal/value"
)

// guards collects what one target's hooks and rules need besides their entries.
type guards struct {
	// enforcedPermissions are the deny and ask rules that are enforced, by the agent itself or by the matcher. The
	// matcher is the hook with which cinch checks each tool call against the rules.
	enforcedPermissions []permission.Rule
	serverLimits        []permission.Server
	// gaps are the deny and ask rules that nothing enforces, and that fail the build.
	gaps []Gap
	// matcherOrigins has the source positions of the permission rules, and of the limits on servers' tools, that the
	// matcher enforces. If it is empty, the target gets no matcher.
	matcherOrigins []generations.Origin
	// hiddenSkills are the skills in other agents' directories that the bridge keeps from the model.
	hiddenSkills []hiddenSkill
	// scriptFiles maps each name in the installed directory of scripts to the file's path in the source.
	scriptFiles map[string]string
	// filesBeside lists the files from the directories of the hooks' scripts, which are installed with the scripts.
	filesBeside []File
}

// takesMatcher reports whether the target can run the matcher, the hook that enforces deny and ask rules.
func (t *Target) takesMatcher() bool {
	d := &t.Agent.Hooks
	return !d.NoAdapter && d.Events[hook.BeforeTool] != "" && slices.ContainsFunc(t.Places(Hooks), Place.writable)
}

// runsMatcher reports whether the target can run the matcher, and no setting of the source turns its hooks off.
func (o *output) runsMatcher() bool { return o.takesMatcher() && o.hooksOffBy() == "" }

// hooksOffBy names the setting of the source that turns off all hooks in the target, or returns "".
func (o *output) hooksOffBy() string {
	for _, rule := range o.Agent.Hooks.DisabledBy {
		if s := o.setup.SettingAt(rule.Key); s != nil && value.Equal(s.Value, value.JSON(rule.Equals)) {
			return s.Section().Item(o.Agent.ID + "." + s.Name)
		}
	}
	return ""
}

// limitServerTools limits a server's tools through the matcher or the agent's own deny rules. It denies the tools in
// exclude and, if only is not nil, every tool that is not in only. It reports false if cinch cannot enforce the limit.
func (o *output) limitServerTools(name string, origin generations.Origin, only, exclude []string) (enforced bool) {
	toolName, places := o.Agent.Hooks.Protocol.ServerTool, o.Places(Permissions)
	switch {
	case toolName == "":
		return false
	case o.runsMatcher():
		o.serverLimits = append(o.serverLimits, permission.Server{Name: name, Only: only, Exclude: exclude})
		o.matcherOrigins = append(o.matcherOrigins, origin)
		return true
	case only != nil || o.Agent.Permissions.Form != PermissionLists || !slices.ContainsFunc(places, Place.writable):
		return false
	}
	for _, tool := range exclude {
		names := strings.NewReplacer("{server}", nameInPermission(name), "{tool}", nameInPermission(tool))
		denied := names.Replace(toolName)
		o.add(o.listedPermission(places[0].Path, permission.Deny, value.Quote(denied)), origin)
	}
	return true
}

// nameInPermission spells a server's or tool's name as Claude Code does in a permission rule: "_" replaces punctuation
// other than "-" and "*", so "my-docs.v2" becomes "my-docs_v2".
func nameInPermission(name string) string {
	parts := strings.Split(name, "-")
	for i, part := range parts {
		parts[i] = permission.PlainName(part)
	}
	return strings.Join(parts, "-")
}

// adapterConfig returns what the adapter knows about the target.
func (o *output) adapterConfig() *hook.Config {
	d := &o.Agent.Hooks
	config := &hook.Config{
		Protocol: d.Protocol, RootVariable: d.ProjectVariable, Rules: o.enforcedPermissions,
		Servers: slices.Clone(o.serverLimits),
	}
	for _, server := range o.setup.Servers {
		isThisServer := func(limited permission.Server) bool { return limited.Name == server.Name }
		if !slices.ContainsFunc(o.serverLimits, isThisServer) {
			config.Servers = append(config.Servers, permission.Server{Name: server.Name})
		}
	}
	return config
}

// missingGuards names the before-tool hooks that the source gives the target, but that the target will not run before a
// tool: either bindings has none for that event, or a setting turns all hooks off.
func (o *output) missingGuards(bindings []*binding) (items []string) {
	for _, h := range o.setup.Hooks {
		runs := func(b *binding) bool { return b.Name == h.Name && b.portable == hook.BeforeTool }
		if slices.Contains(h.On, hook.BeforeTool) && (o.hooksOffBy() != "" || !slices.ContainsFunc(bindings, runs)) {
			items = append(items, Hooks.Item(h.Name))
		}
	}
	return items
}

// noteMissingGuards adds one note that names the targets which lack a before-tool hook of the source. The note is
// about no single target, so that `cinch status` shows it too.
func (r *run) noteMissingGuards(all []*hookOutput) {
	var targets []string
	for _, h := range all {
		if items := h.missingGuards(h.bindings); items != nil && !h.Agent.Skills.Common {
			targets = append(targets, h.id+" ("+ShortList(items)+")")
		}
	}
	if targets != nil {
		text := "these agents cannot run a before-tool hook, so it blocks nothing there: " + ShortList(targets)
		r.manifest.Notes = append(r.manifest.Notes, generations.Note{Text: text})
	}
}

// Guards has the hooks and rules that can refuse a tool call in one target. `cinch hook test` tries a call on them.
type Guards struct {
	Config *hook.Config
	// Trial holds the target's before-tool hooks. The caller adds the tool call to try.
	Trial hook.Trial
	// Items names all that the target runs before a tool: its hooks, tried or not, and "permissions" for the matcher.
	Items []string
	// Scripts are the files and trees that the trial's hooks need. Their paths are below the directory given to
	// GuardsOf. A tree without content is an empty directory.
	Scripts []generations.Entry
	// Untried names the hooks that cinch cannot try, or their plugins. They are no plain command, or expect their input
	// in the agent's own format, which only the agent can produce.
	Untried []string
	// Missing names the before-tool hooks that the source has for the target, and that the target cannot run.
	Missing []string
	// UntriedSettings names the agent's own rules under [settings] that cinch cannot try, because it does not
	// understand their syntax. It also names the plugins that are turned on there, whose files are not in the build.
	UntriedSettings []string
	// MatcherOffBy names the setting that keeps the matcher from enforcing the target's rules, or is "".
	MatcherOffBy string
}

// GuardsOf returns a target's guards, with the paths of its scripts below dir. The setup must build without problems.
func GuardsOf(target Target, setup Setup, contents content.Provider, dir generations.Path) (Guards, error) {
	o := newRun(Job{Owner: generations.DefaultOwner, Targets: []Target{target}, Setups: []Setup{setup}}).outputs[0]
	d := &o.Agent.Hooks
	o.choosePermissions()
	trial := hook.Trial{NoMatcher: !o.runsMatcher(), NoAdapter: d.NoAdapter}
	guards := Guards{Config: o.adapterConfig(), Trial: trial}
	isRestriction := func(rule Permission) bool { return rule.Decision != permission.Allow }
	if o.takesMatcher() && slices.ContainsFunc(o.setup.Permissions, isRestriction) {
		guards.MatcherOffBy = o.hooksOffBy()
	}
	for _, setting := range o.setup.Settings {
		guards.addSetting(o.Agent, setting)
	}
	guards.UntriedSettings = slices.Compact(slices.Sorted(slices.Values(guards.UntriedSettings)))
	var bindings []*binding
	if slices.ContainsFunc(o.Places(Hooks), Place.writable) && o.hooksOffBy() == "" {
		o.Home, o.Project = dir, false
		bindings = o.bind()
	}
	guards.Missing = o.missingGuards(bindings)
	for _, b := range bindings {
		if b.event != d.Events[hook.BeforeTool] && !slices.Contains(d.DecidingEvents, b.event) {
			continue
		}
		guards.Items = append(guards.Items, b.itemName())
		switch {
		case b.isRulesHook():
		case b.line == "" || !b.adapted && !d.NoAdapter:
			guards.Untried = append(guards.Untried, b.itemName())
		default:
			b.portable = hook.BeforeTool
			tried := hook.TrialHook{Hook: b.forAdapter(), Item: b.itemName()}
			if b.Matcher != nil {
				tried.Matcher = *b.Matcher
			}
			guards.Trial.Hooks = append(guards.Trial.Hooks, tried)
		}
	}
	guards.Scripts = o.entries
	for _, p := range o.setup.Plugins {
		if err := guards.addPlugin(o, p, contents, dir); err != nil {
			return guards, err
		}
	}
	return guards, nil
}

// addSetting adds to the trial the deny and ask rules that a setting holds in the agent's own syntax, such as "Bash(rm
// *)". A rule that cinch cannot read goes into UntriedSettings, and so does a setting that turns on a plugin.
func (g *Guards) addSetting(agent *Agent, setting Setting) {
	name := Settings.Item(agent.ID + "." + setting.Name)
	if setting.Key[0] == agent.Plugin.EnabledKey && string(setting.Value) == "true" {
		g.UntriedSettings = append(g.UntriedSettings, name)
	}
	if !UnderAny(agent.Permissions.InSettings, setting.Key) {
		return
	}
	patterns, isList := value.AsArray(setting.Value)
	if !isList {
		g.UntriedSettings = append(g.UntriedSettings, name)
	}
	for _, pattern := range slices.Concat(setting.Replaced, patterns) {
		rule, ok := agent.Permissions.ReadPermission(setting.Key, value.Text(pattern))
		if rule.Name, rule.Native = name+" "+string(pattern), true; ok {
			g.Trial.SettingsRules = append(g.Trial.SettingsRules, rule)
		} else {
			g.UntriedSettings = append(g.UntriedSettings, rule.Name)
		}
	}
}
