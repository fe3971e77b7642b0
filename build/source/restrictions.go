package source

import (
	"path"
	"slices"
	"strings"

	"cinch/emitters"
	"cinch/emitters/hook/permission"
	"cinch/internal/value"
)

// This file protects the restrictions that a source writes as an agent's own settings, such as a "deny" in OpenCode's
// `permission` table. Neither turning a group off nor a file that is merged later may lift them.

// strictness ranks a setting's decision about a tool call: 0 for "allow", 1 for "ask" and 2 for "deny". It returns -1
// for any other text.
func strictness(text string) int {
	decisions := []permission.Decision{permission.Allow, permission.Ask, permission.Deny}
	return slices.Index(decisions, permission.Decision(text))
}

// restricts reports whether a setting denies a tool call, or makes the agent ask the user first.
func (s *Source) restricts(agentID string, setting emitters.Setting) bool {
	agent := s.agent(agentID)
	return strictness(value.Text(setting.Value)) > 0 ||
		agent != nil && emitters.UnderAny(agent.Settings.Restrictions, setting.Key)
}

// inheritLimits adds to a server the limits of each agent from which the target inherits it. agents is the server's
// `harnesses`. A target that gets the server in its own right gets no such limit.
func (s *Source) inheritLimits(server *emitters.Server, agents *node, v *view, t target) {
	for _, id := range t.inherits {
		if !agents.contains(id) || agents.contains(t.agent) {
			continue
		} else if from := s.agent(id); from != nil {
			server.InheritLimits(from, s.settingsFor(v.root, target{agent: id, profiles: t.profiles}))
		}
	}
}

// checkFragmentDecisions reports each setting that would overrule a "deny" or "ask" of an earlier fragment. In a
// table such as OpenCode's `permission` the last matching key wins, so `"*" = "allow"` lifts `"curl *" = "deny"`.
func (d *decoder) checkFragmentDecisions() {
	for i, fragment := range d.source.layers[:d.source.fragments] {
		for j := i + 1; j < len(d.source.layers) && d.chosen.has(i); j++ {
			if later := d.source.layers[j].root; d.chosen.has(j) && later.origin.File != fragment.root.origin.File {
				d.checkDecisions(fragment.root.get("settings"), later.get("settings"))
			}
		}
	}
}

// checkDecisions reports each decision in later that is less strict than one in earlier for the same tool call, such as
// "allow" after "deny". It descends into the keys that may match the same call. Either node may be nil.
func (d *decoder) checkDecisions(earlier, later *node) {
	switch {
	case earlier == nil || later == nil:
	case isBranch(earlier) && isBranch(later):
		for _, rule := range earlier.children {
			for _, other := range later.children {
				if matchesKey(rule.name, other.name) || matchesKey(other.name, rule.name) {
					d.checkDecisions(rule, other)
				}
			}
		}
	case isBranch(earlier):
		for _, rule := range earlier.children {
			d.checkDecisions(rule, later)
		}
	case isBranch(later):
		for _, rule := range later.children {
			d.checkDecisions(earlier, rule)
		}
	case 0 <= strictness(later.text) && strictness(later.text) < strictness(earlier.text):
		d.fail(later, "would overrule %s = %q (%s), and a fragment's restriction cannot be lifted; "+
			"leave it out", earlier.key(), earlier.text, earlier.origin)
	}
}

// matchesKey reports whether a key, read as a pattern in which * also matches a slash, matches another key.
func matchesKey(pattern, key string) bool {
	withoutSlashes := func(text string) string { return strings.ReplaceAll(text, "/", "\x00") }
	matched, _ := path.Match(withoutSlashes(pattern), withoutSlashes(key)) // malformed: no match
	return matched || pattern == key
}

// onlyTools returns a server's tools.only. If a fragment sets that list too, only the tools in the fragment's list
// stay, so that a later file can shorten the list but not add to it.
func (d *decoder) onlyTools(server *node) []string {
	tools := uniqueStrings[string](server.get("tools", "only"))
	for i, fragment := range d.source.layers[:d.source.fragments] {
		if only := fragment.root.get("mcp_servers", server.name, "tools", "only"); only != nil && d.chosen.has(i) {
			tools = slices.DeleteFunc(tools, func(tool string) bool { return !only.contains(tool) })
		}
	}
	return tools
}
