package emitters

import (
	"cmp"
	"slices"

	"github.com/bmatcuk/doublestar/v4"

	"cinch/generations"
	"cinch/internal/value"
)

// This file serves an agent whose user has told it to skip some files of instructions and rules, as with Claude Code's
// claudeMdExcludes. cinch then writes into a file that the agent still loads.

// Excludes reports whether the user's value of the agent's ExcludesSetting matches a path.
func (t *Target) Excludes(path generations.Path) bool {
	return t.matchesAny(t.OwnSettings[t.Agent.Instructions.ExcludesSetting], path)
}

// excludes is Excludes for the value that the setting has once the switch is done.
func (o *output) excludes(path generations.Path) bool {
	key := o.Agent.Instructions.ExcludesSetting
	return key != "" && o.matchesAny(o.settingAfterSwitch(key), path)
}

func (t *Target) matchesAny(patterns value.JSON, path generations.Path) bool {
	// A project's build does not know where the project is, so only a pattern that fits any root can match.
	site := generations.Site{Home: cmp.Or(t.UserHome, "/home"), Project: "/project"}
	items, _ := value.AsArray(patterns)
	return slices.ContainsFunc(items, func(pattern value.JSON) bool {
		return doublestar.MatchUnvalidated(value.Text(pattern), site.Abs(path))
	})
}

// withoutExcluded drops the candidates for instructions that the agent skips. If it skips the first, the definition's
// IfExcluded takes the last rank.
func (o *output) withoutExcluded(candidates []candidate) []candidate {
	isExcluded := func(c candidate) bool { return o.excludes(c.path) }
	if len(candidates) == 0 || !isExcluded(candidates[0]) {
		return slices.DeleteFunc(candidates, isExcluded)
	}
	var loaded []candidate
	for _, c := range candidates[1:] {
		// No import is loaded any more. The agent reads such a file only if nothing hides it.
		if !isExcluded(c) && !o.isHidden(c) {
			loaded = append(loaded, candidate{Place: &Place{Path: c.Path}, path: c.path, fillable: c.fillable})
		}
	}
	if instead := o.Agent.Instructions.IfExcluded; instead != "" && !o.excludes(o.path(instead)) {
		loaded = append(loaded, candidate{Place: &Place{Path: instead}, path: o.path(instead), fillable: true})
	}
	return loaded
}

// excludesRule reports whether the agent would skip a rule's file in a directory of rules.
func (o *output) excludesRule(dir generations.Path, rule *ScopedRule) bool {
	return rule != nil && o.excludes(dir.Join(rule.Name+o.Agent.ScopedRules.Suffix))
}
