package report

import (
	"cmp"
	"fmt"
	"strings"

	"cinch/build/inputs"
	"cinch/capture/edit"
	"cinch/cmd/internal/term"
	"cinch/emitters"
	"cinch/internal/plural"
)

// Add is the report of `cinch add`.
type Add struct {
	Edit
	Input     pinJSON  `json:"input"`
	Skills    []string `json:"skills"`
	Subagents []string `json:"subagents"`
	Commands  []string `json:"commands"`
	Plugins   []string `json:"plugins"`
	inputs.Review

	items []inputs.Item
}

// NewAdd describes what was added.
func NewAdd(added *edit.Added) *Add {
	names := map[emitters.Feature][]string{}
	for _, item := range added.Items {
		names[item.Feature] = append(names[item.Feature], item.Name)
	}
	return &Add{
		Edit: Edit{Notes: addNotes(added)}, Input: pinOf(added.Resolved), Review: added.Review, items: added.Items,
		Skills: names[emitters.Skills], Subagents: names[emitters.Subagents],
		Commands: names[emitters.Commands], Plugins: names[emitters.Plugins],
	}
}

// Write prints the report for people.
func (a *Add) Write(out *term.Stream) {
	if !a.Changed {
		out.Line("Nothing to add: the source already has these items from %s.", a.Input.Name)
		return
	}
	nouns := []string{"skill", "subagent", "command", "plugin"}
	lists := [][]string{a.Skills, a.Subagents, a.Commands, a.Plugins}
	out.Line("%s %s from %s, pinned at %s.", a.Verb("Added", "Would add"),
		CountItems(a.items), a.Input.Name, inputs.Short(a.Input.Commit))
	for i, names := range lists {
		if len(names) > 0 {
			out.Prose(term.Plain, "  "+nouns[i]+"s: ", emitters.ShortList(names))
		}
	}
	if len(a.Scripts)+len(a.Hooks)+len(a.Servers) > 0 {
		out.Line("These are added too, and run with your permissions:")
		writeRunnable(out, "scripts", byDirectory(a.Scripts))
		writeRunnable(out, "hooks", a.Hooks)
		writeRunnable(out, "servers", a.Servers)
	}
}

// CountItems says how many items there are of each kind, as in "3 skills, 1 command".
func CountItems(items []inputs.Item) string {
	numbers := map[emitters.Feature]int{}
	for _, item := range items {
		numbers[item.Feature]++
	}
	var counts []string
	for _, kind := range []emitters.Feature{emitters.Skills, emitters.Subagents, emitters.Commands, emitters.Plugins} {
		if numbers[kind] > 0 {
			counts = append(counts, plural.Count(numbers[kind], strings.TrimSuffix(string(kind), "s")))
		}
	}
	return cmp.Or(strings.Join(counts, ", "), "no item")
}

func writeRunnable(out *term.Stream, kind string, names []string) {
	if len(names) > 0 {
		out.Line("  %s:", out.Paint(term.Yellow, kind))
	}
	for _, name := range names {
		out.Prose(term.Plain, "    ", name)
	}
}

// byDirectory joins the paths that share a directory into one line: "bin/a.sh" and "bin/b.sh" become "bin/a.sh, b.sh".
func byDirectory(files []string) (lines []string) {
	lineOf := map[string]int{}
	for _, file := range files {
		dir := file[:strings.LastIndex(file, "/")+1]
		if i, known := lineOf[dir]; known {
			lines[i] += ", " + file[len(dir):]
		} else {
			lineOf[dir], lines = len(lines), append(lines, file)
		}
	}
	return lines
}

func addNotes(added *edit.Added) []string {
	notes := added.Notes
	var reasons []string
	paths := map[string][]string{}
	for _, item := range added.Skipped {
		if paths[item.SkipReason] == nil {
			reasons = append(reasons, item.SkipReason)
		}
		paths[item.SkipReason] = append(paths[item.SkipReason], item.Paths[0])
	}
	for _, reason := range reasons {
		some := paths[reason]
		if len(some) > maxListed {
			some = []string{plural.Count(len(some), "item") + "; --list shows them"}
		}
		notes = append(notes, fmt.Sprintf("skipped (%s): %s", reason, strings.Join(some, ", ")))
	}
	if len(added.Unreached) > 0 {
		notes = append(notes, "no agent on this machine gets "+emitters.ShortList(added.Unreached)+
			" from this input; the source has its own, or leaves it out")
	}
	return notes
}

// Offer is the report of `cinch add --list`.
type Offer struct {
	Head
	Input pinJSON       `json:"input"`
	Items []offeredItem `json:"items"`
	Notes []string      `json:"notes"`

	offered []inputs.Item
}

type offeredItem struct {
	Item        string   `json:"item"`
	Description string   `json:"description"`
	Paths       []string `json:"paths"`
	PassedOver  string   `json:"passed_over"`
}

// NewOffer describes the items that a repository has.
func NewOffer(offer *edit.Offer) *Offer {
	o := &Offer{Input: pinOf(offer.Resolved), Notes: offer.Notes, offered: offer.Offered}
	for _, item := range offer.Offered {
		o.Items = append(o.Items, offeredItem{item.ID(), item.Description, item.Paths, item.SkipReason})
	}
	return o
}

// Write prints the report for people.
func (o *Offer) Write(out *term.Stream) {
	out.Line("%s at %s has %s.", o.Input.Name, inputs.Short(o.Input.Commit), plural.Count(len(o.Items), "item"))
	WriteItems(out, o.offered, false)
	WriteNotes(out, o.Notes)
}

// WriteItems prints a line for each item, with the start of its description.
func WriteItems(out *term.Stream, items []inputs.Item, numbered bool) {
	const lineWidth, longestName = 78, 36
	width := 0
	for _, item := range items {
		width = min(max(width, len(item.ID())), longestName)
	}
	for i, item := range items {
		name := fmt.Sprintf("  %-*s", width, item.ID())
		if numbered {
			name = fmt.Sprintf("%3d%s", i+1, name)
		}
		about := []rune(strings.Join(strings.Fields(item.Description), " "))
		if room := max(lineWidth-len(name), 10); len(about) > room {
			about = append(about[:room-3], []rune("...")...)
		}
		if item.SkipReason != "" {
			about = []rune(fmt.Sprintf("%s (skipped: %s)", item.Paths[0], item.SkipReason))
		}
		out.Line("%s  %s", out.Paint(term.Plain, name), out.Paint(term.Faint, string(about)))
	}
}
