package emitters

import (
	"cmp"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"cinch/emitters/frontmatter"
	"cinch/generations"
)

// SkillList describes the list of skills that an agent puts into every request to its model.
type SkillList struct {
	// PerSkill is how many characters the list spends on each skill, besides its name and description.
	PerSkill int `toml:"per_skill"`
	// Budget is how many characters the list has for the user's skills, with the agent's default model. If the skills
	// need more, the agent shortens or drops descriptions. Default: no limit.
	Budget int `toml:"budget"`
	// HasCommands is true if the agent's commands are in the same list.
	HasCommands bool `toml:"has_commands"`
	// Drops is for an agent that leaves out whole skills, the last in alphabetical order, when the names and paths
	// alone exceed `budget`.
	Drops *SkillDrops `toml:"drops"`
}

// Characters estimates what one skill adds to the list.
func (l SkillList) Characters(name string, descriptionLength int) int {
	return l.PerSkill + len(name) + descriptionLength
}

// Fits reports whether a list of so many characters is within the budget.
func (l SkillList) Fits(characters int) bool { return l.Budget == 0 || characters <= l.Budget }

// Tokens estimates how many tokens a text of so many characters is.
func Tokens(characters int) int {
	const charactersPerToken = 4
	return (characters + charactersPerToken - 1) / charactersPerToken
}

// Cost is an estimate of the text that an item adds to every request, whether or not the item is used.
type Cost struct {
	Feature Feature
	// Item.Name is "" if the cost is that of a file of instructions.
	Item
	Characters int
}

// SkillListCosts yields the cost of each item in the agent's list of skills.
func (a *Agent) SkillListCosts(s *Setup) iter.Seq[Cost] {
	return func(yield func(Cost) bool) {
		list := a.Skills.List
		for i := range s.Skills {
			skill := &s.Skills[i]
			listed := !skill.Hidden || a.Skills.ShowsHidden
			if listed && !yield(Cost{Skills, skill.Item, list.Characters(skill.Name, skill.DescriptionLength)}) {
				return
			}
		}
		for i := range s.Commands {
			c := &s.Commands[i]
			listed := list.HasCommands && !frontmatter.Document{Fields: c.Front}.IsManual()
			size := list.Characters(c.Name, utf8.RuneCountInString(c.Description))
			if listed && !yield(Cost{Commands, c.Item, size}) {
				return
			}
		}
		for _, p := range s.Plugins {
			parts := Setup{Commands: p.Commands}
			for _, skill := range p.Skills {
				parts.Skills = append(parts.Skills, skill.Skill)
			}
			for part := range a.SkillListCosts(&parts) {
				if !yield(Cost{Plugins, p.Item, len(p.Name) + part.Characters}) {
					return
				}
			}
		}
	}
}

// OtherCosts lists the costs of the items outside the list of skills. It has none for the tools
// of a server, which only the running agent knows.
func (a *Agent) OtherCosts(s *Setup) (costs []Cost) {
	for _, file := range s.Instructions {
		costs = append(costs, Cost{Instructions, Item{Origin: file.Origin}, utf8.RuneCountInString(file.Text)})
	}
	for _, rule := range s.ScopedRules {
		if rule.Paths == nil {
			costs = append(costs, Cost{ScopedRules, rule.Item, utf8.RuneCountInString(rule.Body)})
		}
	}
	size := func(subagent Subagent) int { return utf8.RuneCountInString(subagent.Name + subagent.Description) }
	for _, subagent := range s.Subagents {
		costs = append(costs, Cost{Subagents, subagent.Item, size(subagent)})
	}
	for _, p := range s.Plugins {
		for _, subagent := range p.Subagents {
			costs = append(costs, Cost{Plugins, p.Item, size(subagent)})
		}
	}
	return costs
}

// SkillShares counts the characters of an agent's list of skills by where the skills come from. A key is "@NAME" for an
// input, ownSkills, skillsOfPlugins, or the path of a directory outside the source.
type SkillShares map[string]int

const (
	ownSkills       = "the source's own files"
	skillsOfPlugins = "plugins"
)

// Add adds a skill's characters to the share of the input that origin is in, or else to the source's own share.
func (shares SkillShares) Add(origin generations.Origin, characters int) {
	from, _, _ := strings.Cut(origin.File, "/")
	if !strings.HasPrefix(from, "@") {
		from = ownSkills
	}
	shares[from] += characters
}

// Advice returns two parts of a message: where most of the list's text comes from, and how to shorten the list. Neither
// has numbers, so that the message stays the same when a skill is added or removed.
func (shares SkillShares) Advice(inProject bool) (cause, remedy string) {
	const mostShares = 3
	largest := slices.SortedFunc(maps.Keys(shares), func(a, b string) int {
		return cmp.Or(shares[b]-shares[a], strings.Compare(a, b))
	})
	largest = slices.DeleteFunc(largest[:min(len(largest), mostShares)], func(from string) bool {
		return shares[from] < shares[largest[0]]/4
	})
	cause, list := "most of that text comes from "+strings.Join(largest, " and "), "list skills"
	isInSource := func(from string) bool { return from == ownSkills || from == skillsOfPlugins || from[0] == '@' }
	switch i := slices.IndexFunc(largest, isInSource); {
	case i < 0:
		return cause, "delete the skills there that you do not use"
	case largest[i] != ownSkills:
		list = "list " + largest[i]
	}
	flags := ""
	if inProject {
		flags = " --project"
	}
	remedy = "see each skill's cost with `cinch " + list + flags + "`, "
	return cause, remedy + "and trim with `cinch disable NAME-OR-PATTERN" + flags + "`"
}

// SkillOverflow describes the homes whose lists of skills exceed their agents' budgets.
type SkillOverflow struct {
	// Characters holds the size of each such list, by agent.
	Characters map[string]int

	budgets   map[string]int
	shares    SkillShares
	inProject bool
}

// FindSkillOverflow compares the size of each target's list of skills with the agent's budget for that list. It returns
// nil if every list fits.
func FindSkillOverflow(targets []Target, setups []Setup) (overflow *SkillOverflow) {
	for i := range targets {
		agent, size := targets[i].Agent, 0
		if agent.Skills.List.Budget == 0 {
			continue
		}
		for cost := range agent.SkillListCosts(&setups[i]) {
			size += cost.Characters
		}
		if agent.Skills.List.Fits(size) {
			continue
		} else if overflow == nil {
			overflow = &SkillOverflow{map[string]int{}, map[string]int{}, SkillShares{}, targets[i].Project}
		}
		overflow.Characters[agent.ID] = max(overflow.Characters[agent.ID], size)
		overflow.budgets[agent.ID] = agent.Skills.List.Budget
		for cost := range agent.SkillListCosts(&setups[i]) {
			if cost.Feature == Plugins {
				overflow.shares[skillsOfPlugins] += cost.Characters
			} else {
				overflow.shares.Add(cost.Origin, cost.Characters)
			}
		}
	}
	return overflow
}

// Note names the agents whose list of skills is too long, and says what to do. If withSizes is false, the text has no
// token counts, so it stays the same from one build to the next and a switch shows it only once.
func (o *SkillOverflow) Note(withSizes bool) string {
	var agents []string
	for _, id := range slices.Sorted(maps.Keys(o.budgets)) {
		if withSizes {
			id += fmt.Sprintf(" (about %d tokens; its limit is %d)", Tokens(o.Characters[id]), Tokens(o.budgets[id]))
		}
		agents = append(agents, id)
	}
	cause, remedy := o.shares.Advice(o.inProject)
	return fmt.Sprintf("the list of skills is over the budget of %s, so descriptions are cut or dropped there; %s; %s",
		strings.Join(agents, ", "), cause, remedy)
}
