package emitters

import (
	"fmt"
	"slices"
	"strings"

	"cinch/generations"
	"cinch/generations/content"
)

// Job is the input of Emit.
type Job struct {
	Owner         string
	LegacyMarkers []string
	Project       bool
	Targets       []Target
	// Setups holds one setup for each target; a skipped target's is empty.
	Setups []Setup
	// Contents has the files and trees that the setups name by hash. Emit adds the files that it renders.
	Contents *content.Set
}

// Problem is a reason why a setup cannot be emitted.
type Problem struct {
	Origin        generations.Origin
	Item, Message string
}

// Emit returns the manifest with the entries of all of a job's targets, and where in the source each item was written.
// The manifest is valid only if there are no problems.
func Emit(job Job) (generations.Manifest, generations.Origins, []Problem) {
	r := newRun(job)
	for _, o := range r.outputs {
		o.refuseUnlistedSecrets()
	}
	r.expandPlugins()
	r.instructions()
	r.skills()
	r.servers()
	r.subagents()
	r.commands()
	for _, o := range r.outputs {
		o.noteSharedNames()
		o.raiseSkillBudget()
		o.settings()
	}
	r.permissions()
	r.hooks()
	for _, o := range r.outputs {
		o.files()
		o.plugins()
		o.addToManifest()
	}
	origins := r.collectOutputs()
	r.check(origins)
	return r.manifest, origins, r.problems
}

// run is the state of one call of Emit.
type run struct {
	Job
	bundle   string
	outputs  []*output
	manifest generations.Manifest
	problems []Problem
}

// output collects what one target gets.
type output struct {
	*Target
	run   *run
	setup *Setup
	id    string

	entries []generations.Entry
	origins map[string][]generations.Origin
	// noteTexts lists the texts of the target's notes in order. notedItems has, by text, the items that a note is
	// about.
	noteTexts  []string
	notedItems map[string][]string
	// bridged holds the permission rules that go into the target's bridge; see Bridge.
	bridged []BridgePermission
	guards
}

func newRun(job Job) *run {
	r := &run{Job: job, bundle: Bundle(job.Owner)}
	r.manifest = generations.Manifest{
		Owner: job.Owner, Project: job.Project, LegacyMarkers: job.LegacyMarkers,
		Documents: map[generations.Path]generations.Document{},
	}
	for i := range job.Targets {
		t, s := &job.Targets[i], &job.Setups[i]
		const otherEntries = 8 // an estimate, for instructions, rules and the adapter's files
		size := len(s.Skills) + len(s.Servers) + len(s.Hooks) + len(s.Subagents) + len(s.Commands) +
			len(s.Settings) + len(s.Files) + otherEntries
		r.outputs = append(r.outputs, &output{
			Target: t, run: r, setup: s, id: t.ID(),
			entries:    make([]generations.Entry, 0, size),
			origins:    make(map[string][]generations.Origin, size),
			notedItems: map[string][]string{},
		})
	}
	return r
}

// path resolves a path of the agent's definition for this target, with the owner's Bundle in place of "*".
func (o *output) path(p DefinedPath) generations.Path {
	return o.Path(p.With("*", o.run.bundle))
}

// document resolves the path of a shared file, and adds the file's format and other rules to the manifest.
func (o *output) document(p DefinedPath) generations.Path {
	resolved := o.path(p)
	if _, described := o.Agent.Documents[p]; described { // another agent's file is in that agent's definition
		o.run.manifest.Documents[resolved] = o.Agent.Document(p)
	}
	return resolved
}

// add gives the target an entry, and records where in the source the entry's item was written.
func (o *output) add(e generations.Entry, origins ...generations.Origin) {
	e.Target = o.id
	o.entries = append(o.entries, e)
	o.recordOrigins(e.Item, origins...)
}

// recordOrigins records that the target gets an item, which need not have an entry of its own.
func (o *output) recordOrigins(item string, origins ...generations.Origin) {
	known := o.origins[item]
	for _, origin := range origins {
		if !slices.Contains(known, origin) {
			known = append(known, origin)
		}
	}
	o.origins[item] = known
}

// file makes the entry for a rendered file.
func (r *run) file(item string, path generations.Path, data []byte) generations.Entry {
	return generations.Entry{
		Item: item, Kind: generations.File, Path: path, Content: r.Contents.AddBytes(data),
		Template: hasHomePlaceholder(string(data)),
	}
}

// hasHomePlaceholder reports whether text has one of the placeholders that a switch replaces with the user's home.
func hasHomePlaceholder(text string) bool { return strings.Contains(text, generations.Mark+"home") }

// note adds a message for the user that does not fail the build. It reads "ITEM: AGENT TEXT". Items with the same text
// share one note.
func (o *output) note(item, format string, args ...any) {
	text := o.Agent.ID + " " + fmt.Sprintf(format, args...)
	items := o.notedItems[text]
	if len(items) == 0 {
		o.noteTexts = append(o.noteTexts, text)
	}
	if len(items) == 0 || items[len(items)-1] != item {
		o.notedItems[text] = append(items, item)
	}
}

// unsupported notes that the agent has no place for a feature.
func (o *output) unsupported(f Feature, item string) {
	if places := o.Places(f); f == Instructions && len(places) > 0 && o.excludes(o.path(places[0].Path)) {
		o.note(item, "loads no file that cinch could write them to, because its setting %s matches each; "+
			"left out, until you narrow that setting", o.Agent.Instructions.ExcludesSetting)
	} else if reason := o.Agent.Section(f).LeftOut; reason != "" {
		o.note(item, "takes no %s from cinch%s, because %s; left out", f, o.inProject(), reason)
	} else if !o.Agent.Skills.Common {
		o.note(item, "takes no %s from cinch%s; left out", f, o.inProject())
	}
}

func (o *output) inProject() string {
	if o.Project {
		return " in a project"
	}
	return ""
}

// fail adds a problem, which fails the build. As in a note, the text follows the agent's id.
func (o *output) fail(origin generations.Origin, item, format string, args ...any) {
	o.run.problems = append(o.run.problems, Problem{origin, item, o.Agent.ID + " " + fmt.Sprintf(format, args...)})
}

// addToManifest adds the target, without its entries, to the manifest.
func (o *output) addToManifest() {
	t := generations.Target{
		ID: o.id, Agent: o.Agent.ID, Home: o.Home, Custom: o.Custom, Profiles: o.Profiles, Skipped: o.Skipped,
		Definition: o.Agent.Definition,
	}
	if !o.Skipped && o.Scope().Places != nil {
		t.Traits = make(map[string]generations.Traits, len(o.Agent.Traits))
		for f, traits := range o.Agent.Traits {
			for _, rule := range o.Agent.Section(f).DisabledBy {
				traits.DisabledBy = append(traits.DisabledBy, o.resolveDisableRules(rule.For(generations.ItemName))...)
			}
			t.Traits[string(f)] = traits
		}
		if len(o.run.LegacyMarkers) > 0 {
			t.LegacySearches = o.legacySearches()
		}
	}
	o.run.manifest.Targets = append(o.run.manifest.Targets, t)
}

// resolveDisableRules returns rules in the form of a manifest, with their files resolved for this target.
func (o *output) resolveDisableRules(rules ...DisableRule) (resolved []generations.DisableRule) {
	for _, rule := range rules {
		resolved = append(resolved, rule.In(o.document(rule.File)))
	}
	return resolved
}

// legacySearches lists where a switch searches this target for hooks that the owner installed before it used cinch.
// Such a hook has one of the job's LegacyMarkers.
func (o *output) legacySearches() (searches []generations.LegacySearch) {
	d := &o.Agent.Hooks
	for _, place := range o.Places(Hooks) {
		if place.Strategy == ByConfig {
			searches = append(searches, d.Search(o.document(place.Path)))
		}
	}
	more := d.LegacyUser
	if o.Project {
		more = d.LegacyProject
	}
	for _, place := range more {
		search := generations.LegacySearch{Key: place.Key, Nest: place.Nest, Match: place.Match}
		if place.Key != nil {
			search.Path = o.document(place.Path)
		} else {
			search.Path = o.Path(place.Path.With("{owner}", fileSafe(o.run.Owner)))
		}
		searches = append(searches, search)
	}
	return searches
}

// collectOutputs moves the targets' entries and notes into the manifest.
func (r *run) collectOutputs() generations.Origins {
	origins := generations.Origins{}
	lists := make([][]generations.Entry, len(r.outputs))
	for i, o := range r.outputs {
		lists[i], origins[o.id] = o.entries, o.origins
		for _, text := range o.noteTexts {
			note := generations.Note{Target: o.id, Text: ShortList(o.notedItems[text]) + ": " + text}
			if full := strings.Join(o.notedItems[text], ", ") + ": " + text; full != note.Text {
				note.Full = full
			}
			r.manifest.Notes = append(r.manifest.Notes, note)
		}
	}
	r.manifest.Entries = slices.Concat(lists...)
	return origins
}

// ShortList joins names with commas. After ten names it only counts the rest, as in "and 990 more".
func ShortList[Name ~string](names []Name) string {
	const most = 10
	var shown []string
	for _, name := range names[:min(len(names), most)] {
		shown = append(shown, string(name))
	}
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(shown, ", "), len(names)-most)
	}
	return strings.Join(shown, ", ")
}
