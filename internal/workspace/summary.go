package workspace

import (
	"cmp"
	"fmt"
	"slices"

	"cinch/generations"
	"cinch/switch/plan"
	"cinch/switch/scope"
)

// Summary is a status as plain data, for programs.
type Summary struct {
	Source       *string       `json:"source"`
	Owner        string        `json:"owner"`
	Generation   int           `json:"generation"` // the number of the current generation
	ID           string        `json:"id"`         // the generation that the live files were compared with
	Clean        bool          `json:"clean"`
	Problems     []string      `json:"problems"`
	Notes        []string      `json:"notes"`
	Steps        []string      `json:"steps"`
	Entries      []EntryStatus `json:"entries"`
	TrustPrompts []TrustPrompt `json:"trust_prompts"`
	DroppedHooks []DroppedHook `json:"dropped_hooks"`
}

// ChangeSummary is a Summary plus what a change did. Entries has the states after the change. After a dry run or a
// refusal, those are the same as before it.
type ChangeSummary struct {
	Summary
	DryRun  bool          `json:"dry_run"`
	Changed bool          `json:"changed"`
	Changes []EntryChange `json:"changes"`
}

// Summary describes the status for programs.
func (s *Status) Summary() Summary {
	out := summarize(s.Transaction, s.Entries, s.Remarks)
	out.Clean = s.Clean()
	return out
}

// Summary describes the outcome for programs.
func (c *Change) Summary() ChangeSummary {
	entries, done := c.Entries, !c.DryRun && !c.Refused()
	if done {
		entries = c.EntriesAfter()
	}
	out := ChangeSummary{Summary: summarize(c.Transaction, entries, c.Warnings()), DryRun: c.DryRun}
	if done {
		out.Generation, out.Changed = c.Number, !c.NoEffect()
	}
	for _, e := range c.Conflicts() {
		out.Problems = append(out.Problems, e.ID()+": "+e.Detail)
	}
	if c.OtherSource != nil {
		out.Problems = append(out.Problems, c.OtherSource.Error())
	}
	if !c.Refused() {
		out.Changes = changesOf(c.Site, c.Made())
		if c.Err != nil {
			out.Problems = append(out.Problems, c.Err.Error())
		}
	}
	return out
}

// Warnings lists what the change does that the user may not expect.
func (c *Change) Warnings() []string {
	if c.Revived == 0 || c.Request.From != nil {
		return nil
	}
	const revived = "this brings back generation %d, which a rollback undid; the source still describes it"
	return []string{fmt.Sprintf(revived, c.Revived)}
}

func summarize(t *scope.Transaction, entries []*plan.Entry, remarks []string) Summary {
	m := &t.Generation.Manifest
	out := Summary{
		Owner: m.Owner, Generation: currentNumber(t.Plan), ID: t.Generation.ID().String(), Clean: allClean(entries),
		Notes: slices.Concat(remarks, NoteTexts(m.Notes), t.Notes), TrustPrompts: TrustPrompts(t.Plan),
		Entries: make([]EntryStatus, len(entries)),
	}
	if t.Request.Source != "" {
		out.Source = &t.Request.Source
	}
	for i, e := range entries {
		out.Entries[i] = EntryStatus{WhereOf(t.Site, e.In, e.Entry), e.State, e.Detail, e.Owners(t.Plan), nil}
		if !e.State.Clean() {
			out.Entries[i].Choices = e.Choices
		}
	}
	for _, call := range t.Calls() {
		target := t.Target(call.Entry.Target)
		home := "default"
		if target.Custom {
			home = t.Site.Abs(target.Home)
		}
		for _, args := range call.Args {
			line := scope.CommandLine(call.Program, args)
			out.Steps = append(out.Steps, fmt.Sprintf("%s (%s): %s: %s", target.Agent, home, call.Entry.Item, line))
		}
	}
	for _, h := range m.DroppedHooks {
		dropped := DroppedHook{t.Target(h.Target).Agent, h.Hook, h.Event, t.Target(h.FiredBy).Agent}
		out.DroppedHooks = append(out.DroppedHooks, dropped)
	}
	return out
}

// Where says where an entry is. The JSON types that describe an entry embed it.
type Where struct {
	ID        string           `json:"id"`
	Harness   string           `json:"harness"`
	ConfigDir *string          `json:"config_dir"`
	Profiles  []string         `json:"profiles"`
	Path      string           `json:"path"`
	Key       *string          `json:"key"`
	Kind      generations.Kind `json:"kind"`
	Item      string           `json:"item"`
}

// WhereOf describes an entry of a target.
func WhereOf(site generations.Site, t *generations.Target, e *generations.Entry) Where {
	w := Where{ID: t.ID, Harness: t.Agent, Profiles: t.Profiles, Path: site.Abs(e.Path), Kind: e.Kind, Item: e.Item}
	if e.Kind != "" {
		w.ID = plan.ID(t, e)
	}
	if t.Custom {
		w.ConfigDir = new(site.Abs(t.Home))
	}
	if key := plan.KeyOf(e); key != "" {
		w.Key = &key
	}
	return w
}

// EntryStatus is one entry of a status.
type EntryStatus struct {
	Where
	State   plan.State    `json:"state"`
	Detail  string        `json:"detail"`
	Owners  []string      `json:"owners"`
	Choices []plan.Choice `json:"choices"`
}

// EntryChange is one thing that a switch does, or would do.
type EntryChange struct {
	Where
	Action plan.Action `json:"action"`
	Was    plan.State  `json:"was"`
}

// TrustPrompt is a question that an agent will ask because of a switch.
type TrustPrompt struct {
	Harness string   `json:"harness"`
	Kind    string   `json:"kind"`
	Message string   `json:"message"`
	Items   []string `json:"items"`
}

// DroppedHook is a hook that cinch does not write for the agent Harness, because that agent already runs the copy in
// the config of another agent, FiredBy.
type DroppedHook struct {
	Harness string `json:"harness"`
	Hook    string `json:"hook"`
	Event   string `json:"event"`
	FiredBy string `json:"fired_by"`
}

// EntryChanges lists what a plan does.
func EntryChanges(p *plan.Plan) []EntryChange { return changesOf(p.Site, Changing(p)) }

func changesOf(site generations.Site, changed []*plan.Entry) (changes []EntryChange) {
	for _, e := range changed {
		changes = append(changes, EntryChange{WhereOf(site, e.In, e.Entry), e.Action, e.State})
	}
	return changes
}

// NoteTexts returns the full text of each note, without duplicates.
func NoteTexts(notes []generations.Note) []string {
	return uniqueTexts(notes, func(note generations.Note) string { return cmp.Or(note.Full, note.Text) })
}

// ShortNoteTexts is like NoteTexts, but a note with many items names only some of them. A last note then says how to
// see them all.
func ShortNoteTexts(notes []generations.Note) []string {
	texts := uniqueTexts(notes, func(note generations.Note) string { return note.Text })
	if slices.ContainsFunc(notes, func(note generations.Note) bool { return note.Full != "" }) {
		texts = append(texts, "with --json, these notes name all their items")
	}
	return texts
}

func uniqueTexts(notes []generations.Note, textOf func(generations.Note) string) (texts []string) {
	seen := map[string]bool{}
	for _, note := range notes {
		if text := textOf(note); !seen[text] {
			seen[text], texts = true, append(texts, text)
		}
	}
	return texts
}

// TrustPrompts lists the questions that each agent will ask because of the entries that a plan adds or updates.
func TrustPrompts(p *plan.Plan) (prompts []TrustPrompt) {
	for _, e := range p.Entries {
		if e.Trust == nil || e.Action != plan.Add && e.Action != plan.Update {
			continue
		}
		i := slices.IndexFunc(prompts, func(t TrustPrompt) bool {
			return t.Harness == e.In.Agent && t.Message == e.Trust.Message
		})
		if i < 0 {
			i = len(prompts)
			prompts = append(prompts, TrustPrompt{Harness: e.In.Agent, Kind: e.Trust.Kind, Message: e.Trust.Message})
		}
		prompts[i].Items = append(prompts[i].Items, e.Item)
	}
	for i := range prompts {
		prompts[i].Items = slices.Compact(slices.Sorted(slices.Values(prompts[i].Items)))
	}
	return prompts
}
