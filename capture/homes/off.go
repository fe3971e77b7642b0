package homes

import (
	"slices"

	"cinch/emitters"
	"cinch/internal/value"
	"cinch/switch/plan"
)

// TurnedOff reports whether the user has turned an entry off inside the agent.
func (h *Home) TurnedOff(t Found) bool {
	rules := h.Agent.Section(emitters.Feature(t.Section())).DisabledBy
	return slices.ContainsFunc(rules, func(r emitters.DisableRule) bool {
		return h.IsOff(r.For(t.Name()), t)
	})
}

// IsOff reports whether the user has turned an entry off with the one setting that rule describes.
func (h *Home) IsOff(rule emitters.DisableRule, t Found) bool {
	off := rule.In(h.Path(rule.File))
	if rule.File == "" {
		return plan.TurnsOff(off, "", value.At(t.Value, rule.Key...), nil)
	}
	return plan.TurnsOff(off, t.Name(), Value(h.Document(rule.File), rule.Key...), nil)
}
