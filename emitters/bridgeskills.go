package emitters

import (
	"slices"
	"strings"

	"cinch/generations"
)

// hiddenSkill is a skill that a target's bridge hides from the model.
type hiddenSkill struct {
	*Skill
	// dir is the other agent's directory of skills in which the target finds the skill.
	dir generations.Path
}

// bridgeHides reports whether the target's bridge can hide a skill that lies in another agent's directory. A bridge
// hides by name, so it leaves an unwanted skill visible if the target wants another skill of the same name. A manual
// skill is hidden in any case.
func (o *output) bridgeHides(skill *Skill) bool {
	hasSameName := func(own Skill) bool { return own.listedName() == skill.listedName() }
	return o.Agent.Skills.BridgeHides && slices.ContainsFunc(o.Places(Hooks), Place.writable) &&
		(skill.Hidden || !slices.ContainsFunc(o.setup.Skills, hasSameName))
}

// hideByBridge hides a skill in dir from the targets that read dir but do not want the skill, if their bridges can.
func (r *run) hideByBridge(skill *Skill, dir generations.Path, leaks []reader, candidates [][]candidate) {
	for _, by := range leaks {
		if o := r.outputs[by.target]; rankOf(candidates[by.target], dir) >= 0 && o.bridgeHides(skill) {
			o.hiddenSkills = append(o.hiddenSkills, hiddenSkill{skill, dir})
		}
	}
}

// bridgeSkills returns the target's hidden skills as the data of a bridge.
func (o *output) bridgeSkills() (data BridgeSkills) {
	holdsHidden := map[generations.Path]bool{}
	for _, skill := range o.hiddenSkills {
		holdsHidden[skill.dir] = true
		if skill.Hidden {
			data.HiddenSkills = append(data.HiddenSkills, skill.listedName())
		} else {
			data.UnwantedSkills = append(data.UnwantedSkills, skill.listedName())
		}
	}
	// A skill that lies in several directories was listed once for each.
	data.HiddenSkills, data.UnwantedSkills = slices.Compact(data.HiddenSkills), slices.Compact(data.UnwantedSkills)
	if data.UnwantedSkills == nil {
		return data
	}
	otherScope := &Target{Agent: o.Agent, Home: o.Agent.Project.Home, Project: true}
	if o.Project {
		otherScope = &Target{Agent: o.Agent, Home: o.Agent.Home.Standard}
	}
	for _, t := range []*Target{o.Target, otherScope} {
		for _, place := range t.AllPlaces(Skills) {
			if dir := t.Path(place.Path); !holdsHidden[dir] && !strings.Contains(string(dir), "*") {
				data.SkillDirs = append(data.SkillDirs, string(dir))
			}
		}
	}
	return data
}
