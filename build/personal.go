package build

import (
	"maps"
	"slices"
	"strings"

	"cinch/build/host"
	"cinch/build/source"
	"cinch/emitters"
	"cinch/generations"
)

// addPersonal adds the entries that a project's agentic.local.toml adds to the shared source. They go only into the
// agents' personal files, so every other entry stays the same for the whole team.
func (r *rendering) addPersonal(src *source.Source, facts host.Facts) error {
	personal, err := render(src, facts)
	if err != nil {
		return err
	}
	var unreached []string
	var gaps []emitters.Gap
	for i := range facts.Targets {
		t := &facts.Targets[i]
		entries, unfit := personalValues(t, r.entriesOf(t), personal.entriesOf(t))
		hasRules := slices.ContainsFunc(entries, func(e generations.Entry) bool {
			return e.Item == string(emitters.Permissions)
		})
		sharedRules, personalRules := r.job.Setups[i].Permissions, personal.job.Setups[i].Permissions
		gaps = append(gaps, emitters.LostRestrictions(t, sharedRules, personalRules, hasRules)...)
		block, complete := r.personalText(t, alwaysLoaded(&r.job.Setups[i]), alwaysLoaded(&personal.job.Setups[i]))
		for _, rule := range personal.job.Setups[i].ScopedRules {
			if item := emitters.ScopedRules.Item(rule.Name); rule.Paths == nil && complete {
				unfit = slices.DeleteFunc(unfit, func(other string) bool { return other == item })
			}
		}
		if !complete {
			unfit = append(unfit, string(emitters.Instructions))
		}
		for _, e := range append(entries, block...) {
			rules := generations.Document{Format: generations.Markdown}
			if e.Kind != generations.Block {
				rules = personal.manifest.Documents[e.Path]
				e.Path = personalFile(t, e.Path)
			}
			r.origins[e.Target][emitters.PersonalPrefix+e.Item] = personal.origins[e.Target][e.Item]
			e.Item, e.Uncommitted, e.DisabledBy = emitters.PersonalPrefix+e.Item, true, nil
			r.manifest.Entries, r.manifest.Documents[e.Path] = append(r.manifest.Entries, e), rules
		}
		if len(unfit) > 0 {
			unreached = append(unreached, t.ID()+" ("+emitters.ShortList(unfit)+")")
		}
	}
	var faults source.Errors
	const moreAdvice = " in this file, or move the rules to the shared source or to your own"
	for _, p := range emitters.GapProblems(gaps, moreAdvice) {
		faults = append(faults, source.Error{Origin: p.Origin, Key: p.Item, Message: p.Message})
	}
	if faults != nil {
		return sortFaults(faults)
	}
	if unreached != nil {
		r.note(source.LocalFileName + " does not reach " + strings.Join(unreached, ", ") +
			": a project has no personal file for these changes")
	}
	return nil
}

// alwaysLoaded returns a setup's instructions, followed by its rules that are always on.
func alwaysLoaded(setup *emitters.Setup) []emitters.Instruction {
	texts := slices.Clip(setup.Instructions)
	for _, rule := range setup.ScopedRules {
		if rule.Paths == nil {
			texts = append(texts, rule.AsInstruction())
		}
	}
	return texts
}

// entriesOf returns a target's entries, apart from its instructions.
func (r *rendering) entriesOf(t *emitters.Target) []generations.Entry {
	return slices.DeleteFunc(slices.Clone(r.manifest.Entries), func(e generations.Entry) bool {
		return e.Target != t.ID() || e.Section() == string(emitters.Instructions)
	})
}

// personalFile returns the uncommitted file that the agent applies on top of a project's settings file, such as
// settings.local.json for settings.json. It returns "" if there is none.
func personalFile(t *emitters.Target, file generations.Path) generations.Path {
	for _, place := range t.Places(emitters.Settings) {
		if t.Path(place.Path) == file {
			return t.Path(place.Personal)
		}
	}
	return ""
}

// personalValues compares the entries of the shared build and the personal build. It returns the new and changed
// entries that fit into a personal settings file, and the names of the items whose changes do not fit. A personal file
// can add or override a value, but cannot remove one.
func personalValues(t *emitters.Target, shared, personal []generations.Entry) ([]generations.Entry, []string) {
	var taken []generations.Entry
	address := func(e generations.Entry) string {
		at := generations.Address{Path: string(e.Path), Key: e.Key}
		if e.Kind == generations.Element {
			at.Member = string(e.Value)
		}
		return at.MapKey()
	}
	removed, unfit := map[string]*generations.Entry{}, map[string]bool{}
	for i, e := range shared {
		removed[address(e)] = &shared[i]
	}
	for _, e := range personal {
		if was := removed[address(e)]; was == nil || !was.Same(&e) {
			taken = append(taken, e)
			if !e.Kind.Shared() || personalFile(t, e.Path) == "" {
				unfit[e.Item] = true
			}
		}
		delete(removed, address(e))
	}
	isUnfit := func(e generations.Entry) bool { return unfit[e.Item] }
	taken = slices.DeleteFunc(taken, isUnfit)
	for _, e := range removed {
		unfit[e.Item] = true
	}
	// A changed hook is left out, because the shared version and the personal version would both run.
	isChangedHook := func(e generations.Entry) bool { return isUnfit(e) && e.Section() == string(emitters.Hooks) }
	return slices.DeleteFunc(taken, isChangedHook), slices.Sorted(maps.Keys(unfit))
}

// personalText returns a block for the agent's personal file, with the instructions that only agentic.local.toml adds.
// It reports false if the agent will not get exactly the instructions in personal: either it has no personal file for
// the added texts, or agentic.local.toml removes a shared text.
func (r *rendering) personalText(
	t *emitters.Target, shared, personal []emitters.Instruction,
) ([]generations.Entry, bool) {
	textsNotIn := func(files, others []emitters.Instruction) (texts []string) {
		for _, file := range files {
			if !slices.ContainsFunc(others, func(other emitters.Instruction) bool { return other.Text == file.Text }) {
				texts = append(texts, file.Text)
			}
		}
		return texts
	}
	added, dropped, places := textsNotIn(personal, shared), textsNotIn(shared,
		personal), t.Places(emitters.Instructions)
	i := slices.IndexFunc(places, func(place emitters.Place) bool { return place.Personal != "" })
	if added == nil || i < 0 {
		return nil, added == nil && dropped == nil
	}
	// Like CLAUDE.md, a personal file such as CLAUDE.local.md stops the agent from reading AGENTS.md. So if there is no
	// CLAUDE.md to hold the line "@AGENTS.md", the personal file must start with that line.
	exists := func(file generations.Path) bool {
		_, written := r.manifest.Documents[file]
		return written || t.OwnText[file].Text != ""
	}
	for _, place := range places {
		if place.Import != "" && exists(t.Path(place.Path)) && !slices.ContainsFunc(t.Hiders(place), exists) {
			added = slices.Insert(added, 0, place.Import)
		}
	}
	return []generations.Entry{{
		Target: t.ID(), Item: string(emitters.Instructions), Kind: generations.Block, Path: t.Path(places[i].Personal),
		Key: []string{r.manifest.Owner}, Content: r.job.Contents.AddBytes([]byte(strings.Join(added, "\n\n") + "\n")),
	}}, dropped == nil
}
