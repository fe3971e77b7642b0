package emitters

import (
	"maps"
	"slices"
	"strings"

	"cinch/generations"
	"cinch/internal/value"
)

// SkillDrops describes the setting that raises the budget of an agent's list of skills.
type SkillDrops struct {
	// Setting is the dotted key of a setting that raises the budget. cinch writes it as a default if the agent would
	// otherwise leave skills out.
	Setting string `toml:"setting"`
	// Value is what cinch writes for `setting`: the highest value that has an effect.
	Value int `toml:"value"`
	// Budget is how many characters the list has with that value. A note names the skills that may still not fit.
	Budget int `toml:"budget"`
}

// raiseSkillBudget adds a default setting that gives the agent's list of skills more room, if the agent would otherwise
// leave skills out. It notes each skill that may still not fit.
func (o *output) raiseSkillBudget() {
	list := o.Agent.Skills.List
	if list.Drops == nil {
		return
	}
	type listedSkill struct {
		item   string
		origin generations.Origin
	}
	byName := map[string]listedSkill{}
	for _, skill := range o.setup.Skills {
		if !skill.Hidden {
			byName[skill.listedName()] = listedSkill{Skills.Item(skill.Name), skill.Origin}
		}
	}
	for _, p := range o.setup.Plugins {
		for _, skill := range p.Skills {
			name := p.Name + o.Agent.Plugin.NameSeparator + skill.listedName()
			byName[name] = listedSkill{Plugins.Item(p.Name) + "." + Skills.Item(skill.Name), p.Origin}
		}
	}
	size := 0
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		size += list.PerSkill + 2*len(name) // the list has the name twice: alone, and in the skill's path
		if setting := list.Drops.Setting; !list.Fits(size) && setting != "" && o.setting(setting) == nil {
			o.setup.Settings = append(o.setup.Settings, Setting{
				Item: Item{Name: setting, Origin: byName[name].origin}, Key: strings.Split(setting, "."),
				Value: value.Number(int64(list.Drops.Value)), Default: true,
			})
		}
		if !list.Fits(size) && size > list.Drops.Budget {
			o.note(byName[name].item,
				"may leave this out, since its list of skills is too long; turn some off with `cinch disable NAME`")
		}
	}
}

// noteSharedNames notes each skill that has the same name as a command, if the agent keeps skills and commands in one
// list and so loads only one of the two.
func (o *output) noteSharedNames() {
	if !o.Agent.Skills.List.HasCommands {
		return
	}
	note := func(prefix string, skill *Skill, commands []Command) {
		if slices.ContainsFunc(commands, func(c Command) bool { return c.Name == skill.Name }) {
			o.note(prefix+Skills.Item(skill.Name)+" and "+prefix+Commands.Item(skill.Name),
				"loads only one of a skill and a command that have the same name")
		}
	}
	for i := range o.setup.Skills {
		note("", &o.setup.Skills[i], o.setup.Commands)
	}
	for _, p := range o.setup.Plugins {
		for i := range p.Skills {
			note(Plugins.Item(p.Name)+".", &p.Skills[i].Skill, p.Commands)
		}
	}
}
