package capture

import (
	"fmt"
	"slices"

	"cinch/build/source"
	"cinch/capture/homes"
	"cinch/emitters"
	"cinch/generations"
	"cinch/internal/value"
)

// homesOf lists an agent's targets.
func (r *run) homesOf(agent *emitters.Agent) []*emitters.Target {
	return filter(r.targets, func(t *emitters.Target) bool { return t.Agent == agent })
}

// profileOf returns the name of a target's profile. If the target has none, it adds one to the draft.
func (w *writer) profileOf(t *emitters.Target) string {
	if len(t.Profiles) > 0 {
		return t.Profiles[0]
	}
	p := source.Profile{Name: t.Agent.ID, Agent: t.Agent.ID}
	for slices.ContainsFunc(w.src.Profiles, func(other source.Profile) bool { return other.Name == p.Name }) {
		p.Name += "-default"
	}
	if !slices.Contains(w.newProfiles, p) {
		w.newProfiles = append(w.newProfiles, p)
		const comment = "A name for the usual home, to tell it from the others."
		profile := w.newTable("["+dotted("profiles", p.Name)+"]", comment)
		profile.lines = []string{keyLine([]string{"harness"}, value.Quote(p.Agent))}
	}
	return p.Name
}

// label returns a name for a target that can be part of a file name.
func (w *writer) label(t *emitters.Target) string {
	if len(w.homesOf(t.Agent)) > 1 {
		return w.profileOf(t)
	}
	return t.Agent.ID
}

// shares reports whether some new items go to every agent, and not only to the agents that have them now. Init shares
// items only with --share. A capture shares all but hooks, permissions and plugins, since those would take effect in
// another agent without the user calling on them.
func (w *writer) shares(f emitters.Feature, items []*homes.Item) bool {
	return (w.share || !w.isNewSource && f != emitters.Hooks && f != emitters.Permissions &&
		f != emitters.Plugins) && w.tries(forAllAgents, items...)
}

// narrowing returns the key, harnesses or profiles, that gives an item of a feature only to the targets in holders. It
// returns nil if no key is needed, since the source has no other agent to leave out.
func (w *writer) narrowing(f emitters.Feature, holders []*emitters.Target) value.Object {
	var agents []string
	byProfile := false
	for _, t := range w.targets {
		if slices.Contains(holders, t) {
			agents = append(agents, t.Agent.ID)
			byProfile = byProfile || slices.ContainsFunc(w.homesOf(t.Agent), func(other *emitters.Target) bool {
				return !slices.Contains(holders, other)
			})
		}
	}
	if byProfile {
		return value.Object{{Name: "profiles", Value: value.Strings(mapped(holders, w.profileOf))}}
	}
	for _, id := range w.agents {
		if !slices.Contains(agents, id) && (f == emitters.Skills || !w.known.Find(id).Skills.Common) {
			return value.Object{{Name: "harnesses", Value: value.Strings(slices.Compact(agents))}}
		}
	}
	return nil
}

// audience returns the keys that narrow some items to the targets that have them now, or nil if the items are
// shared.
func (w *writer) audience(f emitters.Feature, items []*homes.Item) value.Object {
	if w.shares(f, items) {
		return nil
	}
	return w.narrowing(f, targetsOf(items))
}

// homeItem is a type that embeds a homes.Item, such as a skill or a server.
type homeItem interface{ Self() *homes.Item }

// toWrite returns the items in lists that have a proposal in w's draft, and that are not skipped.
func toWrite[T homeItem](w *writer, lists ...[]T) []T {
	return filter(slices.Concat(lists...), func(one T) bool {
		return w.proposalOf[one.Self()] != nil && one.Self().SkipReason == ""
	})
}

// copiesOf groups the items to write, with one group for each item of the source. New items with the same name, such as
// the skill review in two homes, are one group. Each edited item is a group of its own.
func copiesOf[T homeItem](w *writer, edited, added []T) [][]T {
	byName := func(one T) string { return one.Self().Found.Item }
	return slices.Concat(slices.Collect(slices.Chunk(toWrite(w, edited), 1)), grouped(toWrite(w, added), byName))
}

// skipDiffering skips the new items that share a name but are not all the same, since the user must choose which
// version every agent gets. For a new source it does nothing, since there each agent keeps its own version.
func skipDiffering[T homeItem](w *writer, added []T, same func(a, b T) bool) {
	for _, copies := range copiesOf(w, nil, added) {
		if !w.isNewSource && slices.ContainsFunc(copies, func(one T) bool { return !same(one, copies[0]) }) {
			disagree(mapped(copies, func(one T) *proposal { return w.proposalOf[one.Self()] }))
		}
	}
}

func itemsOf[T homeItem](all []T) []*homes.Item { return mapped(all, T.Self) }

func pathsOf[T homeItem](all []T) []generations.Path {
	return mapped(all, func(item T) generations.Path { return item.Self().Path })
}

func targetsOf(items []*homes.Item) (targets []*emitters.Target) {
	for _, item := range items {
		if !slices.Contains(targets, item.Target) {
			targets = append(targets, item.Target)
		}
	}
	return targets
}

// mapped returns the result of convert for each member.
func mapped[T, U any](all []T, convert func(T) U) (results []U) {
	for _, one := range all {
		results = append(results, convert(one))
	}
	return results
}

// filter returns a new list of the members that pass a test.
func filter[T any](all []T, test func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(all), func(one T) bool { return !test(one) })
}

// without returns a new list that lacks one member.
func without[T comparable](all []T, member T) []T {
	return filter(all, func(one T) bool { return one != member })
}

// grouped splits a list by a key, in order of first appearance.
func grouped[T any, K comparable](all []T, key func(T) K) (groups [][]T) {
	index := map[K]int{}
	for _, one := range all {
		i, known := index[key(one)]
		if !known {
			i, index[key(one)], groups = len(groups), len(groups), append(groups, nil)
		}
		groups[i] = append(groups[i], one)
	}
	return groups
}

// unique returns name or, if that is in used, name with a number. It adds the result to used.
func unique(used map[string]int, name string) string {
	for base := name; used[name] > 0; {
		used[base]++
		name = fmt.Sprintf("%s-%d", base, used[base])
	}
	used[name] = 1
	return name
}
