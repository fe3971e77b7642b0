// Package inventory describes the contents of a scope: the ledger's records with their origins, and what else is in
// the homes. It reports names and paths, but never a value.
package inventory

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"cinch/generations"
	"cinch/internal/workspace"
	"cinch/switch/ledger"
	"cinch/switch/shared"
)

// Owner is one owner's part of the ledger.
type Owner struct {
	Owner   string `json:"owner"`
	Version string `json:"version"`
	// Generation is the number of the owner's current generation; 0 is the state before cinch.
	Generation int    `json:"generation"`
	Source     string `json:"source"`
	Entries    int    `json:"entries"`
}

// Entry describes one record of the ledger: an entry as cinch last wrote it.
type Entry struct {
	workspace.Where
	Owner string `json:"owner"`
	// Owners lists every owner that has an entry at the same address.
	Owners []string `json:"owners"`
	// Generation is the number of the generation that gave the entry its present content, and Since is that
	// generation's time. Since is nil once gc has dropped the generation.
	Generation int        `json:"generation"`
	Since      *time.Time `json:"since"`
	// PreImage is set if the entry replaced an original, which cinch can restore.
	PreImage bool `json:"pre_image"`
	// Pending says why a registration (a plugin that the agent's own command installs) is not made or removed yet.
	Pending string `json:"pending,omitzero"`

	Record *ledger.Record      `json:"-"`
	Target *generations.Target `json:"-"`
}

// Inventory is what a ledger records.
type Inventory struct {
	Owners  []Owner `json:"owners"`
	Entries []Entry `json:"entries"`
}

// filter picks records. Its zero value picks all.
type filter struct {
	Owner string
	Only  func(generations.Target) bool
	// Entry picks records by their entry. It must pick all records at one address or none of them, or the Owners of a
	// listed entry would be incomplete.
	Entry func(*generations.Entry) bool
}

// List lists the records of a run's owner and agents, by owner and then by target.
func List(w *workspace.Workspace) (Inventory, error) {
	s, err := w.Scope()
	if err != nil {
		return Inventory{}, err
	}
	l, err := s.Ledger()
	if err != nil {
		return Inventory{}, err
	}
	return listRecords(s.Site, l, filter{Owner: w.Owner, Only: w.Only()}), nil
}

func listRecords(site generations.Site, l *ledger.Ledger, f filter) (inv Inventory) {
	holders := map[[2]string][]string{}
	placeOf := func(e *Entry) [2]string { return [2]string{e.Path, *cmp.Or(e.Key, new(string))} }
	for _, name := range slices.Sorted(maps.Keys(l.Owners)) {
		own := l.Owners[name]
		entries := entriesOf(site, name, own, f.Entry)
		for i := range entries {
			if place := placeOf(&entries[i]); !slices.Contains(holders[place], name) {
				holders[place] = append(holders[place], name)
			}
		}
		if f.Owner == "" || f.Owner == name {
			entries = slices.DeleteFunc(entries, func(e Entry) bool { return f.Only != nil && !f.Only(*e.Target) })
			inv.Owners = append(inv.Owners, Owner{name, own.Version, own.History.Current, own.Source, len(entries)})
			inv.Entries = append(inv.Entries, entries...)
		}
	}
	for i := range inv.Entries {
		inv.Entries[i].Owners = holders[placeOf(&inv.Entries[i])]
	}
	return inv
}

func entriesOf(
	site generations.Site, owner string, own *ledger.Owner, picked func(*generations.Entry) bool,
) (entries []Entry) {
	targets, byTarget := slices.Concat(own.Targets, own.OldTargets), map[string][]*ledger.Record{}
	for i := range own.Records {
		if r := &own.Records[i]; picked == nil || picked(&r.Entry) {
			if byTarget[r.Target] == nil {
				agent, _, _ := strings.Cut(r.Target, "@")
				// This stand-in is used only if neither own.Targets nor own.OldTargets has the record's target.
				targets = append(targets, generations.Target{ID: r.Target, Agent: agent})
			}
			byTarget[r.Target] = append(byTarget[r.Target], r)
		}
	}
	held := map[string]bool{}
	for i := range own.Originals {
		if o := &own.Originals[i]; o.Held {
			held[shared.AddressOf(&o.Entry, site, string(o.Entry.Path)).MapKey()] = true
		}
	}
	for i := range targets {
		t := &targets[i]
		for _, r := range byTarget[t.ID] {
			e := Entry{
				Where: workspace.WhereOf(site, t, &r.Entry), Owner: owner, Generation: r.Since,
				PreImage: held[shared.AddressOf(&r.Entry, site, string(r.Path)).MapKey()],
				Pending:  r.Pending, Record: r, Target: t,
			}
			if n := own.History.Get(r.Since); n != nil {
				e.Since = &n.Time
			}
			entries = append(entries, e)
		}
		delete(byTarget, t.ID)
	}
	return entries
}
