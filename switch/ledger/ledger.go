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
	"strings"

	"cinch/generations"
	"cinch/generations/content"
	"cinch/internal/disk"
	"cinch/internal/value"
	"cinch/switch/shared"
)

// Version is the format of ledger.json.
const Version = 2

// Ledger lists what cinch has written in one scope. It holds each owner's history too, so that one rename commits a
// switch. Its paths are "~/..." below the home, relative in a project, and otherwise absolute.
type Ledger struct {
	Version int `json:"version"`
	// Revision counts the writes of the ledger.
	Revision int `json:"revision"`
	// Home is the user's home at the last write, and Project the project's root.
	Home    string            `json:"home,omitzero"`
	Project string            `json:"project,omitzero"`
	Owners  map[string]*Owner `json:"owners"`
	// Files says, by real path, what cinch has done to each shared file besides writing entries, such as creating the
	// file or adding a table to it.
	Files map[generations.Path]shared.Marks `json:"files,omitempty"`
	// Dirs lists the real paths of the directories that cinch created.
	Dirs []generations.Path `json:"dirs,omitempty"`
	// Follow maps each link that the user let cinch write through to the real
	// path that it led to then.
	Follow map[generations.Path]generations.Path `json:"follow,omitempty"`
}

// Owner is the part of a ledger that belongs to one owner: the user's source, or a tool that uses cinch.
type Owner struct {
	Version string              `json:"version,omitzero"`
	History generations.History `json:"history"`
	// Source is the path of the agentic.toml of the last switch. Protected lists the real paths of that source's files
	// and directories, which a switch must not write to.
	Source    string   `json:"source,omitzero"`
	Protected []string `json:"protected,omitempty"`
	// Targets lists the current generation's targets. OldTargets lists other targets that leftover records or originals
	// still name. Documents has the format and editing rules of the shared files of all these targets.
	Targets    []generations.Target                      `json:"targets,omitempty"`
	OldTargets []generations.Target                      `json:"former,omitempty"`
	Documents  map[generations.Path]generations.Document `json:"documents,omitempty"`
	Notes      []generations.Note                        `json:"notes,omitempty"` // already shown to the user
	Records    Records                                   `json:"records,omitempty"`
	Claims     []Claim                                   `json:"claims,omitempty"`
	// HandedOver lists the entries that an uninstall left in place as the user's own.
	HandedOver []HandedOver `json:"handed_over,omitempty"`
	// KeptHooks identifies hooks that contain a legacy marker (text that the owner put into its hooks before it used
	// cinch). A switch would remove such hooks, but leaves these: each may be the user's edit of one that cinch wrote.
	KeptHooks []content.Hash `json:"spared,omitempty"`
	// Originals lists the originals that the owner holds now, or held under one of its generations.
	Originals []Original `json:"originals,omitempty"`
}

// HandedOver is the record of an entry that `uninstall --keep` left to the user in generation Number. A rollback to an
// earlier generation makes the entry cinch's again. The uninstall removes a block's markers, so the record of a block
// has the kind Passage.
type HandedOver struct {
	Record
	Number int `json:"number"`
}

// Claim lets a switch replace, without asking, something that `init` or `capture` copied into the source, as long as it
// still matches Entry. If no entry is wanted at the same address, the switch removes the claimed content once Target
// has an entry for Item (or, with no Item, any entry). Otherwise the agent would load the item twice.
type Claim struct {
	generations.Entry
	// Files is used instead of Content for a tree. Only these files are claimed; others stay.
	Files content.Tree `json:"files,omitempty"`
	// Link is the target of a symlink at the tree's path, through which Files were found. A switch replaces
	// or removes the link, and never the directory that it points to.
	Link string `json:"link,omitzero"`
	// Document describes the shared file that the entry is in.
	Document generations.Document `json:"document,omitzero"`
	// Fresh is set until a switch has dealt with the claim's address. Until then, other content at that address is an
	// edit that the source lacks, and the store has the claimed content, so that `capture` can merge the edit.
	Fresh bool `json:"fresh,omitzero"`
	// Around has, for a fresh claim on a passage, the LineHash of each other line of the user's text in the file. An
	// edited passage is found between those lines.
	Around []string `json:"around,omitempty"`
}

// LineHash identifies a line of the user's text without showing it.
func LineHash(line string) string { return content.Sum([]byte(strings.TrimSpace(line))).Short() }

// PassageClaim returns a claim on text, which is whole lines of the Markdown file at path.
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

// Encode returns the ledger as the content of ledger.json.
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

// Owner returns the named owner's part of the ledger, which is empty for an unknown name. The caller must not change
// it.
func (l *Ledger) Owner(name string) *Owner {
	if o := l.Owners[name]; o != nil {
		return o
	}
	return &Owner{}
}

// Next returns a copy of l with the next revision number, and the named owner's part of that copy. The caller may
// change the copy's maps and assign to the owner's fields without changing l. Slices are still shared with l.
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

// AddRoots adds to roots the stored generations and contents that the ledger refers to, so that gc keeps them.
func (l *Ledger) AddRoots(roots *generations.Roots) {
	for _, o := range l.Owners {
		for _, n := range o.History.List {
			roots.Generations = append(roots.Generations, n.ID)
			roots.Contents = append(roots.Contents, n.Origins)
		}
		for i := range o.Records {
			roots.Contents = append(roots.Contents, o.Records[i].Content)
		}
		for i := range o.Claims {
			if o.Claims[i].Fresh {
				roots.Contents = append(roots.Contents, o.Claims[i].Content)
			}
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
