package report

import (
	"fmt"
	"slices"
	"strings"

	"cinch/cmd/internal/term"
	"cinch/doctor/probe"
	"cinch/emitters"
	"cinch/internal/plural"
)

// WriteProbe prints, for each agent, how many items the agent loaded. It names the items that are missing, loaded
// twice, cut short or unchecked.
func WriteProbe(w *term.Stream, results []probe.Result) {
	asked, faulty := 0, 0
	for _, result := range results {
		heading := w.Paint(term.Bold, result.Harness) + w.Paint(term.Plain, strings.TrimSuffix(" "+result.Version, " "))
		if result.ConfigDir != "" {
			heading += " (" + w.Paint(term.Plain, string(result.ConfigDir)) + ")"
		}
		if result.Reason != "" {
			w.Line("%s: unchecked: %s", heading, w.Paint(term.Plain, result.Reason))
			continue
		}
		w.Line("%s: %s", heading, probeCounts(result))
		writeProbeItems(w, result.Items)
		if asked++; result.HasFault() {
			faulty++
		}
	}
	switch {
	case asked == 0:
		w.Say("No agent could be asked.")
	case faulty == 0:
		w.Say("Asked %s. Nothing is missing, loaded twice or cut short.", plural.Count(asked, "agent"))
	default:
		w.Say("Asked %s. Something is missing, loaded twice or cut short in %d.", plural.Count(asked, "agent"), faulty)
	}
}

func probeCounts(result probe.Result) string {
	counts := map[probe.State]int{}
	for _, item := range result.Items {
		counts[item.State]++
	}
	text := fmt.Sprintf("%d loaded", counts[probe.Loaded])
	for _, state := range []probe.State{probe.Missing, probe.Twice, probe.Cut, probe.Unchecked} {
		if counts[state] > 0 {
			text += fmt.Sprintf(", %d %s", counts[state], state)
		}
	}
	if result.Characters > 0 {
		text += fmt.Sprintf("; its request has %d characters", result.Characters)
	}
	return text
}

// writeProbeItems writes one line for the items that share a state and a reason.
func writeProbeItems(w *term.Stream, items []probe.Item) {
	var groups []probe.Item
	names := map[probe.Item][]string{}
	for _, item := range items {
		group := probe.Item{State: item.State, Reason: item.Reason}
		if names[group] == nil && group != (probe.Item{State: probe.Loaded}) {
			groups = append(groups, group)
		}
		names[group] = append(names[group], item.Item)
	}
	order := []probe.State{probe.Missing, probe.Twice, probe.Cut, probe.Loaded, probe.Unchecked}
	slices.SortStableFunc(groups, func(a, b probe.Item) int {
		return slices.Index(order, a.State) - slices.Index(order, b.State)
	})
	for _, group := range groups {
		text, style := emitters.ShortList(names[group]), term.Faint
		if group.Reason != "" {
			text += " (" + group.Reason + ")"
		}
		if group.State.IsFault() {
			style = term.Red
		}
		w.Prose(style, fmt.Sprintf("  %-10s", group.State), text)
	}
}
