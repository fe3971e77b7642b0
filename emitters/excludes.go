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

// Excludes reports whether the user has told the agent not to load the file at path, in the setting that
// ExcludesSetting names.
func (t *Target) Excludes(path generations.Path) bool {
	return t.matchesAny(t.OwnSettings[t.Agent.Instructions.ExcludesSetting], path)
}

// excludes is like Excludes, but uses the value that the setting will have after the switch, which may come from the
// source.
func (o *output) excludes(path generations.Path) bool {
	key := o.Agent.Instructions.ExcludesSetting
	return key != "" && o.matchesAny(o.settingAfterSwitch(key), path)
}

func (t *Target) matchesAny(patterns value.JSON, path generations.Path) bool {
	// A project's build does not know where the project is on disk, so it makes up a root. A pattern such as
	// "**/CLAUDE.md" then matches, and a pattern with the project's real path does not.
	site := generations.Site{Home: cmp.Or(t.UserHome, "/home"), Project: "/unknown-root"}
	items, _ := value.AsArray(patterns)
	return slices.ContainsFunc(items, func(pattern value.JSON) bool {
		return doublestar.MatchUnvalidated(site.Expand(value.Text(pattern)), site.Abs(path))
	})
}

// withoutExcluded drops the files of instructions that the user has told the agent to skip. If the first candidate is
// among them, the file that the definition names in IfExcluded is added as the last.
func (o *output) withoutExcluded(candidates []candidate) []candidate {
	isExcluded := func(c candidate) bool { return o.excludes(c.path) }
	if len(candidates) == 0 || !isExcluded(candidates[0]) {
		return slices.DeleteFunc(candidates, isExcluded)
	}
	var loaded []candidate
	for _, c := range candidates[1:] {
		// The agent skips the first file, and so any import in it, such as "@AGENTS.md". A later file is therefore
		// loaded only if the user has written no file that the agent reads instead.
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
