// Package plan compares a generation with the ledger and the live files, and
// says what a switch would do. It never writes.
//
// Every entry has an address, and each address that the plan is about is a place.
// Places that are nested in one another form a region. A region is planned on a
// picture, an in-memory model of its files. First the old entries are removed from the
// picture, which leaves the user's content, and then the new entries are added. So an
// entry that changes its shape, such as from a file to a tree, is a removal and an addition.
//
// To read the package, start with situation.go and decide.go, which have the rules for one
// place. Go on to judge.go, which takes the places of a region in order. whole.go and part.go
// compare content, and originals.go picks what is given back to the user. The other files each
// add one feature, such as receipts or registrations.
package plan

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"cinch/generations"
	"cinch/generations/content"
	"cinch/internal/disk"
	"cinch/switch/ledger"
	"cinch/switch/live"
)

// Request is everything that a plan depends on, besides the live files.
type Request struct {
	Site       generations.Site
	Env        live.Environment
	Ledger     *ledger.Ledger
	Backups    ledger.Backups
	Store      *generations.Store
	Generation *generations.Generation
	// Reader may be nil. Plans that share one must not be used concurrently.
	Reader *live.Reader

	// BackTo, if set, is the number of the generation that the switch returns to. The switch then gives back or takes
	// again the user's originals, until the owner holds the same ones as under that generation.
	BackTo *int
	// Uninstall marks an uninstall. In the targets that Generation does not have, the switch then also restores the
	// originals that are marked ledger.OnUninstall.
	Uninstall bool
	// HandOver makes an uninstall leave the entries in place, as the user's own (`uninstall --keep`).
	HandOver bool
	// Only, if set, picks the targets to look at; the others keep what they have.
	Only    func(generations.Target) bool
	Choices Choices
	// Claims are added to the owner's claims for this switch only. They are not saved in the ledger.
	Claims []ledger.Claim

	// Source is the path of agentic.toml, if it is known, and Protected lists the
	// real paths that the source is made of. Nothing is written there.
	Source    string
	Protected []string
	// Managed returns the files that chezmoi manages. It is called for each write, so it must cache its result. If it
	// is nil, as for `cinch status`, chezmoi is not asked.
	Managed func() (*live.Chezmoi, error)
	// HasUnstagedEdit reports whether a file at or below a path of a project was changed after git wrote or staged it.
	// It may be nil.
	HasUnstagedEdit func(path string) bool
}

// Plan is the state of every entry, and what a switch does about it.
type Plan struct {
	Entries []*Entry
	// Notes says what is left alone, and why.
	Notes []string
	// Number is the number that the generation has, or is about to get. The caller sets it before it calls Work.
	Number int

	Request
	retry
	owner    string
	own      *ledger.Owner
	contents content.Provider
	targets  map[string]*generations.Target
	resolver live.Resolver
	real     generations.Site // Site with its links resolved

	located   map[generations.Path]location // by entry path
	byAddress map[string]*place
	documents map[string]*sharedFile // by real path
	regions   []*region
	// order lists the whole files, trees and shared files in the order in which gather met them, so that the report and
	// the steps follow the manifest.
	order []orderedFile
	// originals is a copy of the owner's originals, which the plan changes as it decides.
	originals []original

	source    func() (sourcePlace, error)
	mu        sync.Mutex // guards keptHooks while regions are judged
	keptHooks []content.Hash
	// checkedOut is set when version control has replaced the project's receipt
	// since the last switch, as a change of branch does.
	checkedOut bool
	// hasReceipt is set when the project has a receipt that can be read.
	hasReceipt bool
}

// Make computes the plan for a request. A conflict is not an error here; it is listed in the plan.
func Make(r Request) (*Plan, error) {
	learned := retry{
		follow: map[generations.Path]generations.Path{}, late: map[int]bool{}, staying: map[int]bool{},
		unsplit: map[string]bool{}, needed: map[string]decision{},
	}
	maps.Copy(learned.follow, r.Ledger.Follow)
	for {
		p := newPlan(r, learned)
		if err := p.gather(); err != nil {
			return nil, err
		}
		if err := disk.Each(len(p.regions), func(i int) error { return p.judgeRegion(p.regions[i]) }); err != nil {
			return nil, err
		}
		if !learned.learn(p) {
			p.report()
			return p, p.Choices.check(p.Entries)
		}
	}
}

func newPlan(r Request, learned retry) *Plan {
	m := &r.Generation.Manifest
	p := &Plan{
		Request: r, owner: m.Owner, own: r.Ledger.Owner(m.Owner), retry: learned,
		contents:  generations.Or(r.Generation.Contents, r.Store),
		targets:   map[string]*generations.Target{},
		located:   make(map[generations.Path]location, len(m.Entries)),
		byAddress: make(map[string]*place, len(m.Entries)),
		documents: map[string]*sharedFile{},
	}
	for _, targets := range [][]generations.Target{p.own.OldTargets, p.own.Targets, m.Targets} {
		for i := range targets {
			if !targets[i].Skipped || p.targets[targets[i].ID] == nil {
				p.targets[targets[i].ID] = &targets[i]
			}
		}
	}
	p.real = generations.Site{Home: p.resolver.Dir(r.Site.Home).Path}
	if r.Site.Project != "" {
		p.real.Project = p.resolver.Dir(r.Site.Project).Path
	}
	p.takeBack()
	p.keptHooks = slices.Clone(p.own.KeptHooks)
	p.source = sync.OnceValues(p.findSource)
	return p
}

// ErrRefused means that a plan has conflicts for which no choice was made.
var ErrRefused = errors.New("refused")

// Conflicts lists the entries that stop the whole switch.
func (p *Plan) Conflicts() (conflicts []*Entry) {
	for _, e := range p.Entries {
		if e.Refuses() {
			conflicts = append(conflicts, e)
		}
	}
	return conflicts
}

// Refusal is an ErrRefused that lists the conflicts, or nil if there are none.
func (p *Plan) Refusal() error {
	var ids []string
	for _, e := range p.Conflicts() {
		ids = append(ids, e.ID())
	}
	if ids == nil {
		return nil
	}
	return fmt.Errorf("%w, and nothing was changed; in conflict: %s", ErrRefused, strings.Join(ids, ", "))
}

// Settled reports whether the live files and the ledger are already as the switch
// would leave them.
func (p *Plan) Settled() bool {
	for pl := range p.places {
		if !pl.settled() {
			return false
		}
	}
	return len(p.keptHooks) == len(p.own.KeptHooks) &&
		slices.EqualFunc(p.originals, p.own.Originals, func(now original, was ledger.Original) bool {
			return now.Held == was.Held && now.Stranded == was.Stranded
		})
}

// Seen is a digest of every entry's live content as the plan saw it. Writes
// elsewhere in a shared file do not change it.
func (p *Plan) Seen() content.Hash {
	var all []byte
	for pl := range p.places {
		if pl.live != nil {
			digest := pl.live.digest()
			all = append(append(all, pl.address.MapKey()...), digest[:]...)
		}
	}
	return content.Sum(all)
}

// Target returns the target with this ID, from the generation or the ledger. If neither has it, only ID and Agent are
// set in the result.
func (p *Plan) Target(id string) *generations.Target {
	if t := p.targets[id]; t != nil {
		return t
	}
	agent, _, _ := strings.Cut(id, "@")
	return &generations.Target{ID: id, Agent: agent}
}

func (p *Plan) traits(e *generations.Entry) generations.Traits {
	return p.Target(e.Target).Traits[e.Section()]
}

// covers reports whether the plan includes an entry. A receipt describes all targets, so a plan for only some
// targets does not include it.
func (p *Plan) covers(e *generations.Entry) bool {
	return p.Only == nil || e.Item != generations.ReceiptItem && p.chosen(e.Target)
}

func (p *Plan) chosen(target string) bool { return p.Only == nil || p.Only(*p.Target(target)) }
