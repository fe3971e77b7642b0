package capture

import (
	"fmt"

	"cinch/capture/homes"
	"cinch/emitters"
	"cinch/generations"
	"cinch/internal/value"
)

// settingKey is one key of one home's settings, with all its new elements if it is a list.
type settingKey struct {
	*homes.Setting
	value value.JSON
}

// settings writes the new and the edited settings. A new value that all of an agent's homes have is written once, for
// the agent. Any other new value is written for its home alone. An edited setting is changed where the source has it.
func (w *writer) settings() {
	all := filter(toWrite(w, w.edited.Settings, w.contents.Settings), func(s *homes.Setting) bool {
		if s.Value == nil && w.stateOf(s.Item).name == "" {
			s.Skip("it could only go into [permissions], which is set up for other agents")
		}
		// A setting has a name at this point only if w.permissions has written it into [permissions].
		return s.Value != nil && w.stateOf(s.Item).name == ""
	})
	var keys []settingKey
	targetAndKey := func(s *homes.Setting) string { return s.Target.ID() + " " + dotted(s.Key...) }
	for _, group := range grouped(all, targetAndKey) {
		key, values := settingKey{group[0], group[0].Value}, []value.JSON(nil)
		for _, s := range group {
			values = append(values, s.Value)
			if !w.proposalOf[s.Item].isEdit() {
				w.writtenAs(s.Found.Item, s.Item)
			}
			w.stateOf(s.Item).reproducedBy = func(built *generations.Entry) bool {
				return equal(w.valueIn(built), s.Live)
			}
		}
		if key.Element {
			key.value = value.Array(values...)
		}
		keys = append(keys, key)
	}
	keyAndValue := func(k settingKey) string {
		return fmt.Sprint(w.proposalOf[k.Item].isEdit(), k.Target.Agent.ID, dotted(k.Key...), string(k.value))
	}
	for _, alike := range grouped(keys, keyAndValue) {
		w.counts[emitters.Settings]++
		forAll := len(alike) > 1 && len(alike) == len(w.homesOf(alike[0].Target.Agent))
		for i, k := range alike {
			p, full := w.proposalOf[k.Item], w.sourceKey(k.Section(), k.Target, k.Key)
			t := w.tableOf(p, full[:2]...)
			if !p.isEdit() && !forAll {
				t = w.homeTable(k.Target, full[:2]...)
			}
			switch {
			case !p.isEdit() && forAll && i > 0:
			case k.Element:
				t.add(k.value, full[2:]...)
			default:
				t.set(k.value, full[2:]...)
			}
		}
	}
}

// sourceKey returns the source's full key for a key of an agent's settings. For example, model becomes
// settings.claude.model.
func (r *run) sourceKey(section string, t *emitters.Target, key []string) []string {
	full := []string{section, t.Agent.ID}
	for _, name := range key {
		full = append(full, homes.WithHome(r.site, name))
	}
	return full
}
