package workspace

import (
	"cmp"
	"iter"
	"slices"
	"strings"

	"cinch/build/source"
	"cinch/emitters"
	"cinch/generations"
)

// Listing is the source's items and groups, and how many tokens of context they cost the agents.
type Listing struct {
	Items  []ListedItem
	Groups []ListedGroup
	Homes  []HomeCost
	// Overflow describes the agents whose skill list is longer than the agent allows. It is nil if there are none.
	Overflow *emitters.SkillOverflow
}

// ListedItem is an item with the agents that get it.
type ListedItem struct {
	source.Item
	Agents []string
	// Tokens estimates how many tokens the item adds to every request. If agents differ, it is the highest estimate.
	Tokens int
}

// ListedGroup is a group with its items.
type ListedGroup struct {
	source.Group
	Items []string
	// Unmatched lists those of the group's Members that match no item on this machine.
	Unmatched []string
}

// HomeCost estimates, in tokens, what the source adds to every request from one agent's home.
type HomeCost struct {
	*emitters.Target
	// Tokens is the total. It includes SkillTokens only up to SkillBudget, since the agent cuts off the rest.
	Tokens      int
	SkillTokens int
	// SkillBudget is the most tokens that the agent spends on listing its skills, or 0 if it has no limit.
	SkillBudget int
}

// List describes the items that the arguments name, or all items if there are no arguments. The costs in Homes always
// cover all items. If w.Agent is set, only the agents in it count.
func (w *Workspace) List(arguments []string) (*Listing, error) {
	src, err := w.Load()
	if err != nil {
		return nil, err
	}
	request, err := w.Build(src, false)
	if err != nil {
		return nil, err
	}
	w.noteMissingAgents(request)
	targets, setups, err := w.Setups(src)
	if err != nil {
		return nil, err
	}
	l := &Listing{Overflow: emitters.FindSkillOverflow(targets, setups)}
	items := src.Items()
	if src.Personal != nil {
		if items, err = addPersonal(items, src.Personal, targets, setups, request.Generation.Origins); err != nil {
			return nil, err
		}
	}
	for _, item := range items {
		l.Items = append(l.Items, ListedItem{Item: item})
	}
	l.addHomes(targets, setups, request.Generation.Origins)
	for _, group := range src.Groups() {
		l.Groups = append(l.Groups, listGroup(group, items))
	}
	if len(arguments) == 0 {
		return l, nil
	}
	return l, l.keepOnly(src, items, arguments)
}

// Setups returns the homes of the installed agents, and what the source gives each home. If w.Agent is set, it leaves
// out the other agents.
func (w *Workspace) Setups(src *source.Source) (targets []emitters.Target, setups []emitters.Setup, err error) {
	facts, err := w.Facts(src, false)
	if err != nil {
		return nil, nil, err
	}
	for _, t := range facts.Targets {
		if t.Skipped || len(w.Agent) > 0 && !slices.Contains(w.Agent, t.Agent.ID) {
			continue
		}
		setup, err := src.Setup(t.Agent.ID, t.Profiles)
		if err != nil {
			return nil, nil, err
		}
		targets, setups = append(targets, t), append(setups, setup)
	}
	return targets, setups, nil
}

// addPersonal returns items plus the items that only a project's personal layer (agentic.local.toml) has. It also adds
// the personal instructions to the setup of each target that gets them.
func addPersonal(items []source.Item, personal *source.Source, targets []emitters.Target, setups []emitters.Setup,
	origins generations.Origins) ([]source.Item, error) {
	// An item that is off for the team is listed as the personal layer has it, if some agent gets it from there.
	items = slices.DeleteFunc(items, func(item source.Item) bool {
		return item.OffReason != "" && slices.ContainsFunc(targets, func(t emitters.Target) bool {
			_, gets := origins[t.ID()][emitters.PersonalPrefix+item.FullName()]
			return gets
		})
	})
	for i, t := range targets {
		setup, err := personal.Setup(t.Agent.ID, t.Profiles)
		if err != nil {
			return nil, err
		} else if _, gets := origins[t.ID()][emitters.PersonalPrefix+string(emitters.Instructions)]; !gets {
			continue
		}
		shared := setups[i].Instructions
		setups[i].Instructions = slices.Concat(shared, slices.DeleteFunc(slices.Clone(setup.Instructions),
			func(file emitters.Instruction) bool { return slices.Contains(shared, file) }))
	}
	byName := func(a, b source.Item) int { return cmp.Compare(a.FullName(), b.FullName()) }
	items = append(items, personal.Items()...)
	slices.SortStableFunc(items, byName)
	return slices.CompactFunc(items, func(a, b source.Item) bool { return byName(a, b) == 0 }), nil
}

// addHomes adds each home's cost, and gives each item its agents and its cost.
func (l *Listing) addHomes(targets []emitters.Target, setups []emitters.Setup, origins generations.Origins) {
	byName := map[string]*ListedItem{}
	for i := range l.Items {
		byName[l.Items[i].FullName()] = &l.Items[i]
	}
	for i := range targets {
		agent, id := targets[i].Agent, targets[i].ID()
		received := map[*ListedItem]int{} // the characters of each item that the home gets
		for item := range origins[id] {
			name := strings.TrimPrefix(item, emitters.PersonalPrefix)
			received[cmp.Or(byName[name], byName[string(emitters.FeatureOf(item))])] = 0
		}
		delete(received, nil) // entries that belong to no item of the source
		count := func(costs iter.Seq[emitters.Cost]) (total int) {
			for cost := range costs {
				item := cmp.Or(byName[cost.Feature.Item(cost.Name)], byName[string(cost.Feature)])
				if _, gets := received[item]; gets {
					received[item] += cost.Characters
					total += cost.Characters
				}
			}
			return total
		}
		skills, others := count(agent.SkillListCosts(&setups[i])), count(slices.Values(agent.OtherCosts(&setups[i])))
		budget := agent.Skills.List.Budget
		l.Homes = append(l.Homes, HomeCost{
			Target: &targets[i], Tokens: emitters.Tokens(others + min(skills, cmp.Or(budget, skills))),
			SkillTokens: emitters.Tokens(skills), SkillBudget: emitters.Tokens(budget),
		})
		for item, characters := range received {
			item.Tokens = max(item.Tokens, emitters.Tokens(characters))
			if !slices.Contains(item.Agents, agent.ID) {
				item.Agents = append(item.Agents, agent.ID)
			}
		}
	}
}

func listGroup(group source.Group, items []source.Item) ListedGroup {
	listed := ListedGroup{Group: group}
	for _, item := range items {
		if slices.Contains(item.Groups, group.Name) {
			listed.Items = append(listed.Items, item.FullName())
		}
	}
	for _, member := range group.Members {
		if !slices.ContainsFunc(listed.Items, source.Group{Members: []string{member}}.Holds) {
			listed.Unmatched = append(listed.Unmatched, member)
		}
	}
	return listed
}

// keepOnly drops the items that the arguments do not name. A group stays if it is named, or has an item that stays.
func (l *Listing) keepOnly(src *source.Source, items []source.Item, arguments []string) error {
	kept := map[string]bool{}
	for _, argument := range arguments {
		named, err := MatchInSource(src, items, argument)
		if err != nil {
			return err
		}
		for _, item := range named.AllItems(items) {
			kept[item.FullName()] = true
		}
		for _, group := range named.Groups {
			kept[source.GroupsKey+"."+group] = true
		}
	}
	l.Items = slices.DeleteFunc(l.Items, func(item ListedItem) bool { return !kept[item.FullName()] })
	l.Groups = slices.DeleteFunc(l.Groups, func(group ListedGroup) bool {
		return !kept[source.GroupsKey+"."+group.Name] &&
			!slices.ContainsFunc(group.Items, func(item string) bool { return kept[item] })
	})
	return nil
}
