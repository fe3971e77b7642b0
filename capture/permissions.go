package capture

import (
	"slices"

	"cinch/capture/homes"
	"cinch/emitters"
	"cinch/internal/value"
	"cinch/switch/ledger"
)

// permissions writes [permissions]. That section has one list of agents, so it gets only the rules that are the same in
// every home that has rules. If no rule is, it gets the first home's rules, and with --share it gets all rules. The
// remaining rules are written later, as settings of their own agents.
func (w *writer) permissions() {
	rules := filter(toWrite(w, w.contents.Settings), func(s *homes.Setting) bool {
		failed := w.failed[s.Item]
		return s.Permission.Text != "" && failed&portable == 0 && (!s.Reworded || failed&moved == 0)
	})
	// A pattern with two decisions, such as allow in one agent and deny in another, stays in the agents' settings.
	// [permissions] would keep only the stricter decision.
	subject := func(s *homes.Setting) [2]string { return [2]string{s.Permission.Kind, s.Permission.Text} }
	groups := filter(grouped(rules, subject), func(group []*homes.Setting) bool {
		return !slices.ContainsFunc(group, func(s *homes.Setting) bool { return s.Permission != group[0].Permission })
	})
	if len(groups) == 0 {
		return
	}
	const section = string(emitters.Permissions)
	holders := targetsOf(itemsOf(rules))
	heldByAll := func(group []*homes.Setting) bool {
		return !slices.ContainsFunc(holders, func(t *emitters.Target) bool {
			return !slices.Contains(targetsOf(itemsOf(group)), t)
		})
	}
	var narrowing value.Object
	if !w.shares(emitters.Permissions, itemsOf(slices.Concat(groups...))) {
		if !slices.ContainsFunc(groups, heldByAll) {
			holders = []*emitters.Target{groups[0][0].Target}
		}
		groups, narrowing = filter(groups, heldByAll), w.narrowing(emitters.Permissions, holders)
		for i, group := range groups {
			groups[i] = filter(group, func(s *homes.Setting) bool { return slices.Contains(holders, s.Target) })
		}
	}
	// Add nothing to an existing [permissions] that is for other agents than these rules, or that sets enabled.
	differs := func(key string) bool {
		return !equal(w.homeTable(holders[0], section).get(key), narrowing.Get(key))
	}
	if w.sources.defines(section) && slices.ContainsFunc([]string{"harnesses", "profiles", "enabled"}, differs) {
		return
	}
	for _, s := range slices.Concat(groups...) {
		w.writtenAs(section, s.Item)
		w.tries(portable, s.Item)
		if s.Reworded && w.tries(moved, s.Item) {
			w.claim(s.Item, ledger.Claim{Entry: *s.Found})
		}
	}
	for _, list := range grouped(groups, func(group []*homes.Setting) homes.Permission {
		return homes.Permission{Kind: group[0].Permission.Kind, Decision: group[0].Permission.Decision}
	}) {
		patterns := mapped(list, func(group []*homes.Setting) string { return group[0].Permission.Text })
		first := list[0][0].Permission
		w.table(section).add(value.Strings(patterns), first.Kind, string(first.Decision))
	}
	w.table(section).setAll(narrowing)
	w.counts[emitters.Permissions] = len(groups)
}
