package source

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"cinch/emitters"
	"cinch/emitters/agents"
	"cinch/generations"
)

// AgentDir returns the directory in a path that shows which agent an item is meant for, such as ".claude" in
// .claude/skills/x. That is the first directory whose name starts with a dot or is an agent's id, or "" if none is.
func AgentDir(file string) string {
	for name := range strings.SplitSeq(path.Dir(file), "/") {
		if len(name) > 1 && name[0] == '.' || agents.Builtin().Has(name) {
			return name
		}
	}
	return ""
}

// keepOwnVariants keeps, of the skills that share a name, the one that suits an agent best.
// The skills are sorted by name.
func (s *Source) keepOwnVariants(skills []emitters.Skill, agent string) []emitters.Skill {
	sameName := func(a, b emitters.Skill) bool { return a.Name == b.Name }
	var preferred []string
	for i := len(skills) - 1; i > 0; i-- { // backwards, so that the best ends up first
		if !sameName(skills[i-1], skills[i]) {
			continue
		}
		if preferred == nil {
			preferred = s.preferredDirs(agent)
		}
		rank := func(skill emitters.Skill) uint { return uint(slices.Index(preferred, AgentDir(skill.Origin.File))) }
		if cmp.Less(rank(skills[i]), rank(skills[i-1])) { // as a uint, "not found" ranks last
			skills[i-1], skills[i] = skills[i], skills[i-1]
		}
	}
	return slices.CompactFunc(skills, sameName)
}

// preferredDirs lists the results of AgentDir that suit an agent, best first. First come the agent's own directories,
// such as ".codex", and the common ones that it reads in a project, such as ".agents". Then comes "", for a skill that
// is for no particular agent, and last the directories of other agents that it reads.
func (s *Source) preferredDirs(id string) []string {
	agent := agents.Builtin().With(s.Definitions...).Find(id)
	if agent == nil {
		return []string{""}
	}
	own, borrowed := []string{string(cmp.Or(agent.Home.Project, generations.Path(id))), "." + id, id}, []string{""}
	for _, skillsPlace := range agent.Project.Places[emitters.Skills] {
		if dir := AgentDir(string(skillsPlace.Path)); dir != "" && skillsPlace.Borrowed {
			borrowed = append(borrowed, dir)
		} else if dir != "" {
			own = append(own, dir)
		}
	}
	return append(own, borrowed...)
}
