package emitters

import (
	"slices"
	"strings"

	"cinch/emitters/hook/permission"
)

// PersonalPrefix starts the item name of an entry that comes from a project's agentic.local.toml.
const PersonalPrefix = "personal."

// FeatureOf returns the feature that an item belongs to: Skills for both "skills.review" and "personal.skills.review".
func FeatureOf(item string) Feature {
	section, _, _ := strings.Cut(strings.TrimPrefix(item, PersonalPrefix), ".")
	return Feature(section)
}

// LostRestrictions returns a gap for each deny or ask rule that only a project's agentic.local.toml has, and that the
// target does not get. Such a rule can go only into an uncommitted file of the agent's; inPersonalFile says whether the
// target's rules go into one. The matcher cannot enforce the rule, since the matcher's files are committed.
func LostRestrictions(t *Target, shared, personal []Permission, inPersonalFile bool) (gaps []Gap) {
	for _, rule := range personal {
		isShared := slices.ContainsFunc(shared, func(other Permission) bool {
			return other.Kind == rule.Kind && other.Decision == rule.Decision && other.Name == rule.Name
		})
		if rule.Decision == permission.Allow || rule.Optional || isShared || t.Agent.takesOnlySkillsOrServers() ||
			inPersonalFile && (&output{Target: t}).whyNotNative(&rule) == "" {
			continue
		}
		gaps = append(gaps, Gap{rule, t.Agent.ID, "has no personal file in a project that can hold this rule"})
	}
	return gaps
}
