package source

import (
	"maps"
	"slices"

	"cinch/emitters"
	"cinch/internal/value"
)

// Setup returns what to install for one target: the home of agent that these profiles use. It reads no file. The caller
// may change the slices in the result, but not what their elements point to, which other setups share.
func (s *Source) Setup(agent string, profiles []string) (emitters.Setup, error) {
	var r report
	s.mu.Lock()
	v := s.view(profiles, &r)
	s.mu.Unlock()
	t := target{agent, profiles, uniqueStrings[string](v.root.get(InheritsKey, agent))}
	v.checkHandlers(t, &r)
	if err := r.err(); err != nil {
		return emitters.Setup{}, err
	}
	restricts := func(setting emitters.Setting) bool { return s.restricts(agent, setting) }
	var profileEnv []emitters.Pair
	for _, name := range profiles {
		profileEnv = append(profileEnv, s.Launches[name].Env...)
	}
	return v.groups.trim(emitters.Setup{
		Instructions: v.instructionsFor(t),
		Skills:       s.keepOwnVariants(pick(v.skills, t, nil), agent),
		Subagents: pick(v.subagents, t, func(a *emitters.Subagent, n *node) bool {
			a.Native = native(n, agent)
			return true
		}),
		Commands: pick(v.commands, t, func(c *emitters.Command, n *node) bool {
			c.Native = native(n, agent)
			return true
		}),
		ScopedRules: pick(v.scopedRules, t, func(rule *emitters.ScopedRule, n *node) bool {
			rule.Native = native(n, agent)
			return true
		}),
		Servers: pick(v.servers, t, func(server *emitters.Server, n *node) bool {
			server.Native = native(n, agent)
			s.inheritLimits(server, n.get("harnesses"), v, t)
			return true
		}),
		Secrets:     s.Secrets,
		ProfileEnv:  profileEnv,
		Hooks:       pick(v.hooks, t, func(h *emitters.Hook, n *node) bool { return hookForAgent(h, n, agent) }),
		Permissions: s.permissionsFor(v, t),
		Settings:    s.settingsFor(v.root, t),
		Files:       slices.Clone(v.files[agent]),
		Plugins:     pick(v.plugins, t, nil),
		Strategies:  strategiesFor(v.root, agent),
	}, restricts), nil
}

// view is the source as the homes of some profiles see it: its chosen layers, merged and decoded. It still has the
// items of every agent.
type view struct {
	root *node
	// instructions holds the common files under "", and each agent's own.
	instructions map[string][]emitters.Instruction
	files        map[string][]emitters.File
	skills       []narrowed[emitters.Skill]
	subagents    []narrowed[emitters.Subagent]
	commands     []narrowed[emitters.Command]
	scopedRules  []narrowed[emitters.ScopedRule]
	servers      []narrowed[emitters.Server]
	hooks        []narrowed[emitters.Hook]
	permissions  []narrowed[emitters.Permission]
	plugins      []narrowed[emitters.Plugin]
	groups       groups
	offers       []offer
	errors       Errors
}

// decoder holds the state while one view is decoded.
type decoder struct {
	report
	*library
	source *Source
	chosen layerSet
	groups groups
	// offers lists every item that was found below a section's `dirs`, whether or not it is installed.
	offers []offer
}

// view returns the source as a home with these profiles sees it, and adds
// its faults to r.
func (s *Source) view(profiles []string, r *report) *view {
	chosen := s.chosen(profiles)
	v := s.views[chosen]
	if v == nil {
		d := decoder{library: s.library, source: s, chosen: chosen}
		v = d.decode(s.merged(chosen))
		s.views[chosen], r.notes = v, append(r.notes, d.notes...)
		r.withCredentials = append(r.withCredentials, d.withCredentials...)
		if r.faultyFiles == nil {
			r.faultyFiles = map[Error]string{}
		}
		maps.Copy(r.faultyFiles, d.faultyFiles)
	}
	r.errors = append(r.errors, v.errors...)
	return v
}

func (d *decoder) decode(root *node) *view {
	d.groups = decodeGroups(root)
	root = d.groups.disableTables(root, d.source.format.file)
	v := &view{
		root:         root,
		instructions: d.decodeInstructions(root.get("instructions")),
		files:        d.decodeFiles(root.get("files")),
		skills:       d.decodeSkills(root.get("skills")),
		subagents:    decodeMarkdownItems(d, root.get("subagents"), readSubagent),
		commands:     decodeMarkdownItems(d, root.get("commands"), readCommand),
		scopedRules:  decodeMarkdownItems(d, root.get("rules"), readScopedRule),
		servers:      decodeEach(root.get("mcp_servers").sortedMembers(), d.decodeServer),
		hooks:        decodeEach(root.get("hooks").members(), d.decodeHook),
		permissions:  d.decodePermissions(),
		plugins:      decodeEach(root.get("plugins").sortedMembers(), d.decodePlugin),
	}
	for _, settings := range root.get("settings").members() {
		d.checkOverlap(settings, root.get("defaults", settings.name))
	}
	d.checkFragmentDecisions()
	v.groups, v.offers, v.errors = d.groups, d.offers, d.errors
	return v
}

// reportMissing reports that an item's table n lacks a required key. It reports nothing if the item is defined in a
// [[when]] block that does not apply here: n then only adds keys to an item that this home does not have.
func (d *decoder) reportMissing(n *node, what string) {
	if !n.faulty && d.chosen.has(d.source.firstLayerWith(n.parent.name, n.name)) {
		d.fail(n, "needs %s", what)
	}
}

// itemOf returns the name and origin of the item with the table n. n may be merged from several files, so the origin is
// the table that set the item's main key, such as a server's command. The main key is the first in defining that n has.
func itemOf(n *node, defining ...string) emitters.Item {
	for _, name := range defining {
		if key := n.get(name); key != nil {
			return emitters.Item{Name: n.name, Origin: key.parent.origin}
		}
	}
	return emitters.Item{Name: n.name, Origin: n.origin}
}

// narrowed is an item with the two tables whose enabled, harnesses and profiles keys decide which targets get it: the
// item's own table, and its section's.
type narrowed[T any] struct {
	item           T
	table, section *node
}

func decodeEach[T any](tables []*node, decode func(*node) (T, bool)) []narrowed[T] {
	items := make([]narrowed[T], 0, len(tables))
	for _, n := range tables {
		if item, ok := decode(n); ok {
			items = append(items, narrowed[T]{item: item, table: n})
		}
	}
	return items
}

func enabled(table *node) bool { return table.get("enabled").string() != "false" }

func (t target) isIn(table *node) bool {
	agents, profiles := table.get("harnesses"), table.get("profiles")
	isListed := agents == nil || agents.contains(t.agent) || slices.ContainsFunc(t.inherits, agents.contains)
	return enabled(table) && isListed && (profiles == nil || slices.ContainsFunc(t.profiles, profiles.contains))
}

// pick returns the items that a target gets. forAgent, which may be nil, fills in an item from the keys of its table
// that are for the target's agent, and returns false to drop the item.
func pick[T any](items []narrowed[T], t target, forAgent func(*T, *node) bool) []T {
	picked := make([]T, 0, len(items))
	for i := range items {
		n := &items[i]
		isNarrowed := n.table.get("harnesses") != nil || n.table.get("profiles") != nil
		if t.isIn(n.section) && t.isIn(n.table) && (isNarrowed || t.isIn(n.section.get("overrides", OtherItems))) {
			picked = append(picked, n.item)
			if forAgent != nil && !forAgent(&picked[len(picked)-1], n.table) {
				picked = picked[:len(picked)-1]
			}
		}
	}
	if len(picked) == 0 {
		return nil
	}
	return picked
}

func native(table *node, agent string) []value.Field {
	var fields []value.Field
	for _, n := range table.get("native", agent).members() {
		fields = append(fields, value.Field{Name: withHome(n.name), Value: n.value()})
	}
	return fields
}

func strategiesFor(root *node, agent string) emitters.Strategies {
	n := root.get("strategies", agent)
	if n == nil {
		return emitters.Strategies{}
	}
	return emitters.Strategies{
		Hooks:  emitters.Strategy(n.get("hooks").string()),
		Skills: emitters.Strategy(n.get("skills").string()),
		Origin: itemOf(n, "hooks", "skills").Origin,
	}
}
