package homes

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"

	"cinch/emitters"
	"cinch/generations"
	"cinch/internal/disk"
	"cinch/internal/secret"
	"cinch/switch/plan"
	"cinch/switch/scope"
)

// Item is something that was found at one address in a home, and that may go into a source.
type Item struct {
	Target *emitters.Target
	// ID names the item on the command line, as an entry's ID does.
	ID string
	// Path and Key are the item's address, in the form that an entry has.
	Path generations.Path
	Key  []string
	// Found describes the item as the entry that cinch would write at its address.
	Found *generations.Entry
	// From is the place in the agent's definition where the item was found.
	From emitters.Place
	// Needs lists the files of the home that the item refers to, such as a hook's script, and the other files in their
	// directories.
	Needs []*File
	// SkipReason says why the item cannot go into a source, or is "".
	SkipReason string
	// State is set for data that the agent keeps about this machine or account, and that is not configuration.
	State bool
	// Stray is set if the item goes into a source only when another item needs it.
	Stray bool
	// Keep says whether the user asked with --keep to import the item even if it seems to hold a credential.
	Keep Keep
}

// Self returns t. It lets generic code reach the Item that a Skill, a Server or a similar type embeds.
func (t *Item) Self() *Item { return t }

// Skip gives the item a reason to stay out of the source, unless it has one.
func (t *Item) Skip(reason string) { t.SkipReason = cmp.Or(t.SkipReason, reason) }

// Place returns the item's file and key, for use in a message. Credentials in them are masked.
func (t *Item) Place() string {
	return secret.Mask(strings.TrimSpace(string(t.Path) + " " + strings.Join(t.Key, ".")))
}

// Contents is what some homes hold, in the order of their targets.
type Contents struct {
	Instructions []*Instructions
	Skills       []*Skill
	Prompts      []*PromptFile
	Rules        []*PromptFile
	Files        []*File
	Servers      []*Server
	Hooks        []*Handler
	Settings     []*Setting
	Plugins      []*InstalledPlugin
	// Items lists all of the above, and what fits none of them.
	Items []*Item
}

// Reader reads homes, and converts what they contain to the form that a source has. It is not safe for concurrent use.
type Reader struct {
	Contents
	Scope *scope.Scope
	// Owned tells which entries belong to an owner. The Reader skips those entries, unless their owner is Own.
	Owned *Owned
	Own   string
	// Owner is the owner of the source that the items are for, if it exists yet.
	Owner string
	Selection
	// Project is nil for the user's homes.
	Project *Project

	site  generations.Site
	files map[generations.Path]*File
	// mentions lists the paths that the items read so far name.
	mentions []mention
	// harmless holds the hashes of the skill files that contain no credential and name no path. Another copy of such a
	// file is not scanned.
	harmless sync.Map
}

// Read fills in the Contents.
func (r *Reader) Read(ctx context.Context, all []*Home) (err error) {
	r.site, r.files = r.Scope.Site, map[generations.Path]*File{}
	if r.Project, err = OpenProject(ctx, r.Scope.Env, r.site); err != nil {
		return err
	}
	for i := 0; i < len(all) && r.Own != ""; i++ {
		all[i].Bundle = emitters.Bundle(r.Own)
	}
	r.readInstructions(all)
	r.readSkills(all)
	faulty := map[generations.Path]bool{}
	for _, h := range all {
		r.readServers(h)
		r.readHooks(h)
		r.readSettings(h)
		r.readOwnPermissions(h)
		r.readPrompts(h, emitters.Subagents)
		r.readPrompts(h, emitters.Commands)
		r.readRuleFiles(h)
		r.readFiles(h)
		r.readPlugins(h)
		r.reportLeftovers(h)
		for _, fault := range h.Faults {
			if !faulty[fault.Path] {
				faulty[fault.Path] = true
				r.item(h, Found{Entry: generations.Entry{Path: fault.Path}, SkipReason: Unreadable(fault.Err)})
			}
		}
	}
	r.readMentioned(all)
	return nil
}

// reportLeftovers adds a skipped item for each file that cinch generated for an earlier source, as after `cinch
// uninstall --keep`. The agent still loads such a file, but the listings omit it because of its name.
func (r *Reader) reportLeftovers(h *Home) {
	for _, f := range emitters.Features {
		for _, place := range h.AllPlaces(f) {
			at := PathOf(h.Target, place, generations.DefaultOwner)
			isOwnersFile := isBundled(place) && !place.Borrowed
			if r.Owner == "" && isOwnersFile && r.files[at] == nil && h.Type(at) == disk.Regular {
				r.files[at] = &File{Item: r.item(h, h.found(place, string(f), generations.File, at))}
				r.files[at].Skip("cinch wrote it for an earlier source; `cinch capture " + h.Agent.ID +
					" --into DIR` makes a source from its contents")
			}
		}
	}
}

// item adds what a listing found to the Contents.
func (r *Reader) item(h *Home, found Found) *Item {
	found.Target = h.ID()
	id := secret.Mask(plan.ID(&generations.Target{ID: h.ID(), Home: h.Home}, &found.Entry))
	if found.Stray && r.AsksFor(id, found.Item) {
		found.Stray, found.SkipReason = false, ""
	}
	item := &Item{
		Target: h.Target, ID: id, Path: found.Path, Key: found.Key, Found: &found.Entry, From: found.Place,
		SkipReason: cmp.Or(r.Project.WhyPrivate(r.site.Abs(found.Path)), found.SkipReason),
		State:      found.State, Stray: found.Stray, Keep: r.KeepOf(id),
	}
	r.Items = append(r.Items, item)
	return item
}

// list returns the user's entries of a feature in a home.
func (r *Reader) list(h *Home, f emitters.Feature) []Found {
	return slices.DeleteFunc(h.All(f), func(t Found) bool { return !r.isUsers(h, &t) })
}

// isUsers reports whether an entry is in one of the agent's own places, and has no owner or the owner r.Own. At a place
// where cinch writes one file for each owner, only the file of r.Own counts; readFiles reads the other files there.
func (r *Reader) isUsers(h *Home, t *Found) bool {
	owner := r.Owned.Owner(t)
	return !t.Place.Borrowed && (owner == "" || owner == r.Own) &&
		(!isBundled(t.Place) || t.Path == PathOf(h.Target, t.Place, r.Own))
}

// isBundled reports whether each owner has its own file or directory at a place.
func isBundled(p emitters.Place) bool { return p.Path.PerOwner() }

// PathOf returns the path of a place in a target. A "*" in the place becomes cinch-OWNER, such as cinch-dotfiles.
func PathOf(t *emitters.Target, p emitters.Place, owner string) generations.Path {
	return t.Path(p.Path.With("*", emitters.Bundle(owner)))
}

// AddressOf returns a map key that is equal for the entries, claims and records at one address.
func AddressOf(e *generations.Entry) string { return string(e.Path) + "\x00" + plan.KeyOf(e) }
