package workspace

import (
	"fmt"
	"slices"

	"cinch/emitters"
	"cinch/emitters/agents"
	"cinch/emitters/hook/permission"
	"cinch/generations"
	"cinch/internal/value"
)

// notesForNewAgents returns notes for each agent that is switched for the first time. The notes list what the other
// agents get and the new one does not. Missing deny rules come first, because the new agent would run what they forbid.
func notesForNewAgents(c *Change, known func() *agents.Set) (notes []string) {
	m := &c.Generation.Manifest
	earlier := c.Ledger.Owner(m.Owner).Targets
	for i, t := range m.Targets {
		isEarlier := func(old generations.Target) bool { return old.Agent == t.Agent && !old.Skipped }
		if t.Skipped || len(earlier) == 0 || slices.ContainsFunc(earlier, isEarlier) || !known().Has(t.Agent) ||
			known().Find(t.Agent).Skills.Common || slices.ContainsFunc(m.Targets[:i], isEarlier) {
			continue
		}
		gets := map[string]bool{}
		for _, e := range m.Entries {
			gets[e.Item] = gets[e.Item] || e.Target == t.ID || c.Generation.Origins[t.ID][e.Item] != nil
		}
		var denials, items []string
		for _, e := range m.Entries {
			feature := emitters.Feature(e.Section())
			switch {
			case e.Kind == generations.Element && e.Key[len(e.Key)-1] == string(permission.Deny):
				if feature == emitters.Settings || !gets[e.Item] {
					denials = append(denials, c.Site.Expand(value.Text(e.Value)))
				}
			case !gets[e.Item] && !e.Default && feature != emitters.Settings && feature != emitters.Files &&
				(e.Name() != "" || feature == emitters.Instructions):
				items = append(items, e.Item)
			}
		}
		if denials != nil {
			notes = append(notes, fmt.Sprintf("%s does not get these deny rules: %s. "+
				"A rule reaches an agent only if it is under [permissions], "+
				"permissions.harnesses includes the agent, and the agent takes rules",
				t.Agent, emitters.ShortList(slices.Compact(slices.Sorted(slices.Values(denials))))))
		}
		if items != nil {
			notes = append(notes, fmt.Sprintf("%s does not get %s; `cinch list` shows who gets each item. "+
				"To give %[1]s all that another agent gets, add inherits.%[1]s = [\"AGENT\"] to the source",
				t.Agent, emitters.ShortList(slices.Compact(slices.Sorted(slices.Values(items))))))
		}
	}
	return notes
}
