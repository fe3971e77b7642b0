// Package ledger keeps what is live on this machine: the ledger of each scope,
// its lock, and the backups of whatever cinch replaced.
package ledger

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"

	"cinch/generations"
	"cinch/generations/content"
	"cinch/internal/disk"
	"cinch/internal/value"
	"cinch/switch/shared"
)

// Version is the format of ledger.json.
const Version = 2

// Ledger is one scope's record. It holds each owner's history too, so that one
// rename commits a switch. Its paths are written as an entry's are.
type Ledger struct {
	Version int `json:"version"`
	// Revision counts the writes of the ledger.
	Revision int `json:"revision"`
	// Home is the user's home at the last write, and Project the project's root.
	Home    string            `json:"home,omitzero"`
	Project string            `json:"project,omitzero"`
	Owners  map[string]*Owner `json:"owners"`
	// Files has the marks of each shared file that cinch has edited, by real path.
	Files map[generations.Path]shared.Marks `json:"files,omitempty"`
	// Dirs lists the real paths of the directories that cinch created.
	Dirs []generations.Path `json:"dirs,omitempty"`
	// Follow maps each link that the user let cinch write through to the real
	// path that it led to then.
	Follow map[generations.Path]generations.Path `json:"follow,omitempty"`
}

// Owner is what one owner has in a scope.
type Owner struct {
	Version string              `json:"version,omitzero"`
	History generations.History `json:"history"`
	// Source is the agentic.toml that was last switched to, and Protected the
	// real paths that it was made of.
	Source    string   `json:"source,omitzero"`
	Protected []string `json:"protected,omitempty"`
	// Targets lists the current generation's targets. OldTargets lists other targets that leftover records or
	// originals still name. Documents has the rules of the shared files of both.
	Targets    []generations.Target                      `json:"targets,omitempty"`
	OldTargets []generations.Target                      `json:"former,omitempty"`
	Documents  map[generations.Path]generations.Document `json:"documents,omitempty"`
	Notes      []generations.Note                        `json:"notes,omitempty"` // those already shown
	Records    Records                                   `json:"records,omitempty"`
	Claims     []Claim                                   `json:"claims,omitempty"`
	// HandedOver lists the entries that an uninstall left in place as the user's own.
	HandedOver []HandedOver `json:"handed_over,omitempty"`
	// KeptHooks lists the hooks that are left alone although they carry a legacy marker, since each
	// may be the user's edit of a hook that cinch wrote.
	KeptHooks []content.Hash `json:"spared,omitempty"`
	// Originals lists the originals that the owner holds now, or held under one of its generations.
	Originals []Original `json:"originals,omitempty"`
}

// HandedOver is the record of an entry that `uninstall --keep` left to the user in generation
// Number. A rollback to an earlier generation makes it a record again. A block has lost its
// markers by then, so its record describes a passage.
type HandedOver struct {
	Record
	Number int `json:"number"`
}

// Claim lets a switch take over something that `init` imported, as long as it still matches Entry. If an
// entry is wanted at the same place, that entry replaces it. Otherwise it is removed once Target has an entry
// for Item (or, with no Item, any entry), since the agent would load the item twice.
type Claim struct {
	generations.Entry
	// Files is used instead of Content for a tree. Only these files are claimed; others stay.
	Files content.Tree `json:"files,omitempty"`
	// Link is the target of a symlink at the tree's path, through which Files were found. A switch replaces
	// or removes the link, and never the directory that it points to.
	Link string `json:"link,omitzero"`
	// Document describes the shared file that the entry is in.
	Document generations.Document `json:"document,omitzero"`
}

// PassageClaim claims whole lines of a Markdown file.
func PassageClaim(target string, path generations.Path, text string) Claim {
	return Claim{
		Entry:    generations.Entry{Target: target, Kind: generations.Passage, Path: path, Value: value.Quote(text)},
		Document: generations.Document{Format: generations.Markdown},
	}
}

// Read opens the ledger at path; an absent one is empty.
func Read(path string) (*Ledger, error) {
	data, err := disk.ReadFile(path, generations.MaxStateFile)
	if errors.Is(err, fs.ErrNotExist) {
		return &Ledger{Version: Version}, nil
	} else if err != nil {
		return nil, err
	}
	var l Ledger
	if generations.VersionOf(data) == 1 {
		err = decodeVersion1(path, data, &l)
	} else {
		err = generations.Decode(path, data, Version, &l)
	}
	if err == nil && !l.isComplete() {
		err = fmt.Errorf("%s is %w: fields are missing", path, generations.ErrUnreadable)
	}
	if errors.Is(err, generations.ErrUnreadable) {
		err = fmt.Errorf("%w; cinch will not write over it. Put back a copy, or move it away: "+
			"the next switch then adopts the entries that match", err)
	}
	if err != nil {
		return nil, err
	}
	return &l, nil
}

// Encode writes the ledger as Read takes it.
func (l *Ledger) Encode() ([]byte, error) {
	records := 0
	for _, o := range l.Owners {
		records += len(o.Records)
	}
	return generations.EncodeEntries(l, records)
}

func (l *Ledger) isComplete() bool {
	for _, o := range l.Owners {
		if o == nil || o.History.Current != 0 && o.History.Get(o.History.Current) == nil {
			return false
		}
		incomplete := func(e *generations.Entry) bool {
			return e.Path == "" || e.Kind == "" || e.Kind.Shared() && o.Documents[e.Path].Format == ""
		}
		if slices.ContainsFunc(o.Records, func(r Record) bool { return incomplete(&r.Entry) }) ||
			slices.ContainsFunc(o.Originals, func(original Original) bool { return incomplete(&original.Entry) }) {
			return false
		}
	}
	return l.Revision > 0 && l.Owners != nil
}

// Owner returns what an owner has, which may be nothing. It must not be changed.
func (l *Ledger) Owner(name string) *Owner {
	if o := l.Owners[name]; o != nil {
		return o
	}
	return &Owner{}
}

// Next starts the revision after l. Its maps, and the fields of the owner that
// is returned with it, may be changed without changing l.
func (l *Ledger) Next(owner string) (*Ledger, *Owner) {
	next := *l
	next.Revision++
	next.Owners, next.Files, next.Follow = copyOf(l.Owners), copyOf(l.Files), copyOf(l.Follow)
	next.Owners[owner] = new(*l.Owner(owner))
	return &next, next.Owners[owner]
}

func copyOf[K comparable, V any](m map[K]V) map[K]V {
	clone := make(map[K]V, len(m))
	maps.Copy(clone, m)
	return clone
}

// AddRoots adds what the ledger needs from the store.
func (l *Ledger) AddRoots(roots *generations.Roots) {
	for _, o := range l.Owners {
		for _, n := range o.History.List {
			roots.Generations = append(roots.Generations, n.ID)
			roots.Contents = append(roots.Contents, n.Origins)
		}
		for i := range o.Records {
			roots.Contents = append(roots.Contents, o.Records[i].Content)
		}
		for i := range o.HandedOver {
			roots.Contents = append(roots.Contents, o.HandedOver[i].Content)
		}
		for i := range o.Originals {
			if o.Originals[i].AsFound {
				roots.Contents = append(roots.Contents, o.Originals[i].Entry.Content)
			}
		}
	}
}

// MoveHome adapts a ledger that was just read to the user's current home. Source paths inside the old home
// move to the new one. Each record whose live text contains the old home's path gets that path as its Home.
func (l *Ledger) MoveHome(home string) {
	old := l.Home
	if l.Home = home; old == "" || old == home {
		return
	}
	moved := func(path string) string {
		if rest, inside := generations.Below(old, path); inside {
			return filepath.Join(home, rest)
		}
		return path
	}
	for _, o := range l.Owners {
		o.Source = moved(o.Source)
		for i, path := range o.Protected {
			o.Protected[i] = moved(path)
		}
		for i := range o.Records {
			if r := &o.Records[i]; r.Home == "" && r.NamesHome() {
				r.Home = old
			}
		}
	}
}
