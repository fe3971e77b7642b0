package emitters

import (
	"slices"
	"strings"

	"cinch/emitters/hook/permission"
	"cinch/internal/value"
)

// InheritLimits gives a server the limits that another agent's own settings put on its tools, such as Claude Code's
// deny rule mcp__db__drop. It is for a server that a target gets only because it inherits from that agent. A rule that
// denies one tool goes into Tools.Exclude. Any other rule, which asks or has a pattern, goes into LostRule.
func (s *Server) InheritLimits(from *Agent, settings []Setting) {
	form, _, hasForm := strings.Cut(from.Hooks.Protocol.ServerTool, "{tool}")
	if !hasForm {
		form = "mcp__{server}__"
	}
	for _, setting := range settings {
		rules, decision := from.rulesIn(setting)
		for _, rule := range rules {
			// Agents differ in whether they replace the punctuation in a server's name.
			for _, name := range slices.Compact([]string{s.Name, nameInPermission(s.Name)}) {
				prefix := strings.Replace(form, "{server}", name, 1)
				tool, isBelow := strings.CutPrefix(rule, prefix)
				start, _, isPattern := strings.Cut(rule, "*")
				switch {
				case isBelow && decision == permission.Deny && IsToolName(tool):
					s.Tools.exclude(tool)
				case isBelow, rule == strings.TrimRight(prefix, "_-"), isPattern && strings.HasPrefix(prefix, start):
					s.LostRule = from.ID + "'s " + string(decision) + " rule " + rule
				}
			}
		}
	}
}

// rulesIn returns the names of tools, or patterns for them, that a setting denies or asks about. The setting is a list
// such as permissions.deny, or a key such as OpenCode's permission.db_drop = "deny".
func (a *Agent) rulesIn(setting Setting) (rules []string, decision permission.Decision) {
	last := setting.Key[len(setting.Key)-1]
	if decision = permission.Decision(value.Text(setting.Value)); decision == permission.Deny ||
		decision == permission.Ask {
		if len(setting.Key) == 2 { // a deeper key is a pattern for one tool's input
			rules = []string{last}
		}
		return rules, decision
	}
	if UnderAny(a.Settings.Restrictions, setting.Key) {
		members, _ := value.AsArray(setting.Value)
		for _, member := range slices.Concat(setting.Replaced, members) {
			rules = append(rules, value.Text(member))
		}
	}
	if last == string(permission.Ask) {
		return rules, permission.Ask
	}
	return rules, permission.Deny
}
