package capture

import (
	"fmt"
	"slices"
	"strings"

	"cinch/capture/homes"
	"cinch/emitters"
	"cinch/generations"
	"cinch/internal/value"
	"cinch/switch/plan"
)

const repositoryReason = "the first switch would rewrite or remove it; cinch leaves it to the repository"

// adoptsProject reports whether the run makes a new source for a project, without --share. The first switch of such a
// source must leave the project's existing files as they are.
func (r *run) adoptsProject() bool { return r.isNewSource && r.ws.Project && !r.share }

// rewritesProject reports whether the first switch of a project would replace or remove what the repository
// holds at an entry's place. Instructions are exempt, since their text moves into a block.
func (r *run) rewritesProject(e *plan.Entry) bool {
	return r.adoptsProject() && (e.Action == plan.Update || e.Action == plan.Remove) &&
		e.Section() != string(emitters.Instructions)
}

// keepLayout sets the keys of [instructions] that let a project's agents find an instructions file as they do now.
func (w *writer) keepLayout(file *homes.Instructions) {
	section := w.table(string(emitters.Instructions))
	if w.hidesNested(file) && !w.share {
		section.set(value.JSON("false"), "import_nested")
	}
	for _, t := range w.readers[file] {
		for _, place := range t.Places(emitters.Instructions) {
			exists := func(hider generations.Path) bool { return !isAbsent(w.site.Abs(hider)) }
			if w.ws.Project && place.Import != "" && place.Unless != "" && t.Path(place.Path) == file.Path &&
				!slices.ContainsFunc(t.Hiders(place), exists) {
				section.set(value.JSON("true"), "prefer_agents_md")
			}
		}
	}
}

// hidesNested reports whether file keeps its agent from reading instructions in a subdirectory of the project. For
// example, Claude Code ignores pkg/AGENTS.md if the root has a CLAUDE.md. Without import_nested = false, the build
// would add an import, and the agent would start to read pkg/AGENTS.md.
func (w *writer) hidesNested(file *homes.Instructions) bool {
	for _, place := range file.Target.Places(emitters.Instructions) {
		hiders := file.Target.Hiders(place)
		if place.Import == "" || !w.ws.Project || !slices.Contains(hiders, file.Path) {
			continue
		}
		nested, err := w.facts.Repository.FindNested(place.Path.Base())
		w.fail(err)
		for _, at := range nested {
			exists := func(hider generations.Path) bool {
				return !isAbsent(w.site.Abs(at.Dir().Join(string(hider))))
			}
			if !slices.ContainsFunc(hiders, exists) {
				return true
			}
		}
	}
	return false
}

// linksThatStay returns the paths of those copies of a project's skill that are symlinks to a path in built. built
// lists where the build puts the skill, so these links still work after the switch.
func (w *writer) linksThatStay(copies []*homes.Skill, built []generations.Path) (links []generations.Path) {
	for _, s := range copies {
		isItsTarget := func(at generations.Path) bool { return w.real(at) == w.real(s.Path) }
		if w.ws.Project && s.Link != "" && slices.ContainsFunc(built, isItsTarget) {
			links = append(links, s.Path)
		}
	}
	return links
}

// describeProject adds notes about which agents get a project's rules, and which load more text after the first
// switch.
func (w *writer) describeProject(c *Created) error {
	if !w.ws.Project {
		return nil
	}
	var reached, lacking []string
	for _, t := range w.targets {
		if note := w.sizeLimitNote(t); note != "" {
			c.Notes = append(c.Notes, note)
		}
		lacks := func(rule *homes.PromptFile) bool {
			_, gets := w.built.Origins[t.ID()][w.stateOf(rule.Item).name]
			return !gets && (!w.share || !w.importsNeighbour(rule))
		}
		if !slices.ContainsFunc(toWrite(w, w.contents.Rules), lacks) {
			reached = append(reached, t.ID())
		} else if !t.Agent.Skills.Common {
			lacking = append(lacking, t.ID())
		}
	}
	if staying := filter(toWrite(w, w.contents.Rules), w.importsNeighbour); w.share && len(staying) > 0 {
		c.Notes = append(c.Notes, "these rules stay with the agents that load them now, since each imports a file "+
			"by a relative path: "+emitters.ShortList(pathsOf(staying)))
	}
	switch {
	case w.counts[emitters.ScopedRules] == 0:
	case w.share && reached != nil:
		c.Notes = append(c.Notes,
			"the rules go to "+emitters.ShortList(reached)+", and to each agent that you add to harnesses")
	case !w.share && lacking != nil:
		c.Notes = append(c.Notes, "each rule stays with the agents that load it now. To give the rules to "+
			emitters.ShortList(lacking)+" too, delete .cinch now and run `cinch init --share`")
	}
	w.reportUnread(c)
	return w.reportNestedRules(c)
}

// reportUnread adds to LeftOut the rules and instructions of agents that are not in the source. Init has not read
// those files, since nothing else shows that the project uses their agent.
func (w *writer) reportUnread(c *Created) {
	found := slices.Concat(w.contents.Items, itemsOf(w.contents.Instructions)) // Items lacks files without text
	known := mapped(found, func(item *homes.Item) generations.Path { return item.Path })
	for _, t := range w.facts.Targets {
		for _, place := range slices.Concat(t.AllPlaces(emitters.ScopedRules), t.AllPlaces(emitters.Instructions)) {
			at := t.Path(place.Path)
			if hider := t.Path(place.HiddenBy); hider != "" && !isAbsent(w.site.Abs(hider)) &&
				!slices.Contains(known, hider) {
				reason := fmt.Sprintf("it is a personal file, and %s reads it instead of %s", t.ID(), at)
				c.LeftOut = append(c.LeftOut, Outcome{Harness: t.ID(), Place: string(hider), Reason: reason})
				known = append(known, hider)
			}
			isThere := func(other generations.Path) bool { return other.Within(at) }
			isRead := slices.Contains(w.agents, t.Agent.ID) || slices.ContainsFunc(known, isThere)
			if !isRead && !isAbsent(w.site.Abs(at)) {
				const reason = "no agent of this source reads it; to give its text to them, copy it into .cinch/rules"
				c.LeftOut = append(c.LeftOut, Outcome{Harness: t.ID(), Place: string(at), Reason: reason})
				known = append(known, at)
			}
		}
	}
}

// reportNestedRules adds to LeftOut the directories of rules in a project's subdirectories, such as
// pkg/.cursor/rules.
func (w *writer) reportNestedRules(c *Created) error {
	var places []Outcome
	var names []string
	for _, t := range w.facts.Targets {
		for _, place := range t.AllPlaces(emitters.ScopedRules) {
			if name, _, _ := strings.Cut(string(t.Path(place.Path)), "/"); !place.Borrowed {
				places = append(places, Outcome{Harness: t.ID(), Place: string(t.Path(place.Path))})
				names = append(names, name)
			}
		}
	}
	nested, err := w.facts.Repository.FindNested(names...)
	for _, at := range nested {
		for i, left := range places {
			left.Place = string(at.Dir().Join(left.Place))
			isNamed := slices.ContainsFunc(c.LeftOut, func(other Outcome) bool { return other.Place == left.Place })
			if names[i] == at.Base() && !isNamed && !isAbsent(w.site.Abs(generations.Path(left.Place))) {
				left.Reason = "cinch manages only the rules at the project's root; those of a subdirectory stay yours"
				c.LeftOut = append(c.LeftOut, left)
			}
		}
	}
	return err
}
