package report

import (
	"slices"

	"cinch/build/source"
	"cinch/capture/edit"
	"cinch/cmd/internal/term"
	"cinch/emitters"
)

// Toggle is the report of `cinch enable` and `cinch disable`.
type Toggle struct {
	Edit
	// Items lists the items and groups that the user named, and the items of those groups.
	Items []itemState `json:"items"`
	// Reached is false if an item or group that the user named did not get the wanted state.
	Reached bool `json:"-"`

	on bool
}

// itemState is the on/off state of an item or a group after an edit.
type itemState struct {
	Item    string `json:"item"`
	Enabled bool   `json:"enabled"`
	Changed bool   `json:"changed"`
	// Reason says why the item did not get the wanted state, or did not get it in every home.
	Reason string `json:"reason,omitzero"`
}

func itemsByName(src *source.Source) map[string]source.Item {
	byName := map[string]source.Item{}
	for _, item := range src.Items() {
		byName[item.FullName()] = item
	}
	return byName
}

// NewToggle describes a finished edit that turned things on or off.
func NewToggle(e *edit.Edit, toggled *edit.Toggled, on bool) *Toggle {
	r := &Toggle{Reached: true, on: on}
	for _, group := range e.After.Groups() {
		if !slices.Contains(toggled.Groups, group.Name) {
			continue
		}
		state := itemState{Item: source.GroupsKey + "." + group.Name, Enabled: group.Enabled}
		state.Changed = !slices.ContainsFunc(e.Before.Groups(), func(was source.Group) bool {
			return was.Name == group.Name && was.Enabled == group.Enabled
		})
		if group.Enabled != on {
			state.Reason, r.Reached = source.LocalFileName+" overrides it; add --local to change it", false
		}
		r.Items = append(r.Items, state)
	}
	before, after := itemsByName(e.Before), itemsByName(e.After)
	names := slices.Concat(toggled.Items, toggled.GroupItems)
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		item, asked := after[name], slices.Contains(toggled.Items, name)
		isOn, wasOn := item.OffReason == "", before[name].OffReason == ""
		state := itemState{Item: name, Enabled: isOn, Changed: isOn != wasOn}
		switch {
		case state.Enabled != on:
			state.Reason, r.Reached = whyUnchanged(item, asked), r.Reached && !asked
		case on && item.OffReasonInSomeHomes != "":
			state.Reason = item.OffReasonInSomeHomes
		}
		r.Items = append(r.Items, state)
	}
	return r
}

// whyUnchanged says why an item was not turned on or off. asked is true if the user named the item itself, and false
// if the user named only its group.
func whyUnchanged(item source.Item, asked bool) string {
	reason := item.OffReason
	switch {
	case reason != "":
	case item.DecidedAt.File != "":
		reason = "enabled at " + item.DecidedAt.String()
	case !asked:
		return "another of its groups is on"
	case item.Section == string(emitters.Permissions):
		return "no command turns a permission rule off; edit " + item.Origin.String()
	default:
		return "it has no enabled key of its own; --group NAME turns it off with a group"
	}
	if asked && item.DecidedAt.File == source.LocalFileName {
		reason += "; --local changes that"
	}
	return reason
}

// Write prints the report for people.
func (r *Toggle) Write(out *term.Stream) {
	wanted, opposite := onOrOff(r.on), onOrOff(!r.on)
	// obstacle says why items did not get the wanted state, and whether that is so only for some profiles.
	type obstacle struct{ where, why string }
	var changed, already []string
	var reasons []obstacle
	byReason := map[obstacle][]string{}
	for _, item := range r.Items {
		if item.Changed {
			changed = append(changed, item.Item)
		} else if item.Enabled == r.on {
			already = append(already, item.Item)
		}
		if item.Reason == "" {
			continue
		}
		reason := obstacle{why: item.Reason}
		if item.Enabled == r.on {
			reason.where = " for some profiles"
		}
		if byReason[reason] == nil {
			reasons = append(reasons, reason)
		}
		byReason[reason] = append(byReason[reason], item.Item)
	}
	if len(changed) > 0 {
		out.Say("%s %s: %s.", r.Verb("Turned", "Would turn"), wanted, emitters.ShortList(changed))
	}
	if len(already) > 0 {
		out.Say("Already %s: %s.", wanted, emitters.ShortList(already))
	}
	for _, reason := range reasons[:min(len(reasons), 2*maxListed)] {
		out.Say("Still %s%s: %s (%s).", opposite, reason.where, emitters.ShortList(byReason[reason]), reason.why)
	}
	if len(reasons) > 2*maxListed {
		out.Say("More items are still %s; `cinch list` or --json shows them all.", opposite)
	} else if len(r.Items) == 0 {
		out.Say("Nothing to turn %s: the source leaves out all of these items. "+
			"To bring one back, give its full name.", wanted)
	}
}

func onOrOff(on bool) string {
	if on {
		return "on"
	}
	return "off"
}
