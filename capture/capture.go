// Package capture brings what the agents' homes hold into the source. Run captures
// the edits since the last switch, and Init captures everything into a new source.
//
// Each edit and each new item becomes a proposal. Each feature has one writer, in the file named after the feature,
// which merges the difference between what cinch wrote and what the home has now into a draft of the source. For a
// new item, cinch wrote nothing. A check then builds the draft and compares the result with the homes. An item that
// fails the check is written in a simpler form, or skipped with a reason. Last, the ledger records what the homes
// contain, so that the next switch needs no flag.
package capture

import (
	"fmt"
	"slices"

	"cinch/build/host"
	"cinch/build/inputs"
	"cinch/build/source"
	"cinch/capture/draft"
	"cinch/capture/edit"
	"cinch/capture/homes"
	"cinch/emitters"
	"cinch/emitters/agents"
	"cinch/generations"
	"cinch/generations/content"
	"cinch/internal/workspace"
	"cinch/switch/ledger"
	"cinch/switch/live"
	"cinch/switch/plan"
	"cinch/switch/scope"
)

// Options says what to capture.
type Options struct {
	// Only lists the IDs or the items to capture. If it is empty, everything is captured.
	Only []string
	// Keep lists the IDs of items to capture although they seem to hold a credential.
	Keep   []string
	DryRun bool
}

// proposal is one edit in a home, or one new item there.
type proposal struct {
	*homes.Item
	// entry is the entry that the source builds or, for a new item, what the home has.
	entry *generations.Entry
	// written is the entry that cinch last wrote. live is the same entry with the content that the home has now,
	// without any secret. Both are nil for a new item.
	written, live *generations.Entry
	// origin is where the source has an edited item.
	origin generations.Origin

	// drifted is set for an edit that a switch would refuse to overwrite.
	drifted bool
	// required is set if skipping the proposal makes the capture fail, as it does for drift and for edits that
	// disagree.
	required bool
	// withheld says why a part of the edit is not captured.
	withheld string
	// alreadyInSource is set if the edit needs no change, since the source has the same meaning.
	alreadyInSource bool
	// earlier is set if the home had the item before the first switch, so that it is not an edit.
	earlier bool
}

// isEdit reports whether p is an edit of an entry that cinch wrote, and not a new item. p may be nil.
func (p *proposal) isEdit() bool { return p != nil && p.written != nil }

// refuse skips the proposal, and makes the capture fail.
func (p *proposal) refuse(reason string) {
	p.required = true
	p.Skip(reason)
}

func (p *proposal) skip(format string, args ...any) { p.Skip(fmt.Sprintf(format, args...)) }

// run is the state of one run of `capture` or `init`.
type run struct {
	ws *workspace.Workspace
	// isNewSource is set for init and --into. separate is set for --into, whose source will not manage the homes.
	// share is set for init --share.
	isNewSource, separate, share bool

	scope *scope.Scope
	site  generations.Site
	pins  *inputs.Pins
	known *agents.Set
	// src, facts and sources describe the source before the capture. plan is the plan of a switch to that source, and
	// is nil for a new source.
	src     *source.Source
	facts   host.Facts
	sources *sourceFiles
	plan    *plan.Plan
	// agents lists the source's agents, and targets their homes on this machine.
	agents  []string
	targets []*emitters.Target

	// contents has the homes' items that are new to the source. edited has the items that cinch wrote and that have
	// been edited since.
	contents *homes.Reader
	edited   homes.Contents
	before   map[string]*homes.Before // by target
	upstream map[string]*upstream     // by skill
	// newInputs lists the inputs that inputFor has made for repositories that the source lacks. The final draft may use
	// only some of them.
	newInputs []source.Input
	resolver  live.Resolver
	realPaths map[generations.Path]string
	// live has the content of the edited files in the homes.
	live      content.Set
	proposals []*proposal
	// failed holds the forms in which each item has failed the check. rejections counts those failures and the items
	// that the check has skipped. If a check raises rejections, the draft must be written again.
	failed     map[*homes.Item]form
	rejections int
}

func newRun(w *workspace.Workspace, o Options, share bool) *run {
	reader := &homes.Reader{Selection: homes.Selection{Only: o.Only, Keep: o.Keep}}
	return &run{
		ws: w, contents: reader, share: share, failed: map[*homes.Item]form{}, realPaths: map[generations.Path]string{},
	}
}

// Run brings the homes' edits and new items into the source. It writes nothing in a dry run, or if it fails.
func Run(ws *workspace.Workspace, o Options) (*Result, error) {
	r := newRun(ws, o, false)
	if err := r.open(o.DryRun); err != nil {
		return nil, err
	} else if err := r.propose(); err != nil {
		return nil, err
	}
	w, err := r.finish()
	if err != nil {
		return nil, err
	}
	result := w.result(o.DryRun)
	if result.Changes, err = w.draft.Changes(); err != nil {
		return nil, err
	}
	if len(result.Captured)+len(result.Left) == 0 {
		if err := r.noteOtherAgents(result); err != nil {
			return nil, err
		}
	}
	if !o.DryRun && len(r.pending()) > 0 {
		if err := w.commit(); err != nil {
			return nil, fmt.Errorf("nothing was captured: %w", err)
		}
		result.Notes = w.nextConflicts()
		w.describeReach(result)
	}
	return result, nil
}

// finish turns the proposals into a draft that has passed the check.
func (r *run) finish() (*writer, error) {
	if err := r.choose(); err != nil {
		return nil, err
	}
	r.findUpstream()
	r.pinPlugins()
	w, err := r.draftUntilValid()
	if err != nil {
		return nil, err
	}
	w.skipUnwritten()
	if w.inputs != nil || w.counts[emitters.Plugins] > 0 {
		// Pin the commits that were checked, so that the next switch uses the same ones.
		_, err = r.pins.Save(w.draft)
	}
	return w, err
}

// open builds the source as it is on disk, and compares it with all homes.
func (r *run) open(dryRun bool) error {
	e, err := edit.Open(r.ws, dryRun)
	if err != nil {
		return err
	}
	r.src, r.pins, r.known, r.agents = e.Before, e.Pins, r.ws.Agents(), e.Before.Agents
	request, err := r.ws.Build(r.src, false)
	if err != nil {
		return err
	} else if r.scope, err = r.ws.Scope(); err != nil {
		return err
	} else if r.facts, err = r.ws.Facts(r.src, false); err != nil {
		return err
	}
	request.Only = nil
	status, err := r.scope.Status(request)
	if err != nil {
		return err
	}
	r.site, r.plan, r.before = r.scope.Site, status.Plan, map[string]*homes.Before{}
	for _, t := range r.facts.Targets {
		if r.before[t.ID()], err = homes.ReadBefore(r.scope, r.src.Owner, t.ID()); err != nil {
			return err
		}
	}
	r.sources, err = openSources(e.Draft, r.src)
	return err
}

// load loads a draft as a source. For --into, it reads no profiles from config.toml and no inputs.
func (r *run) load(d *draft.Draft) (*source.Source, error) {
	if !r.separate {
		return r.ws.LoadDraft(d, r.pins)
	}
	options, err := r.ws.SourceOptions()
	if err != nil {
		return nil, err
	}
	options.Config = ""
	return d.Load(options)
}

// gather returns the facts of this machine that a build of src needs. The facts are as they will be after a switch has
// replaced what the claims name.
func (r *run) gather(src *source.Source, claims []ledger.Claim) (host.Facts, error) {
	wanted := host.Wanted{Agents: src.Agents, Profiles: src.Profiles}
	if !r.isNewSource {
		own := r.plan.Ledger.Owner(src.Owner)
		wanted.Remembered, claims = own.Targets, slices.Concat(own.Claims, claims)
	}
	facts, err := r.ws.Gather(wanted)
	if r.isNewSource {
		facts.Unread = nil // a file that cannot be read is no error here, since init lists it as left out
	}
	homes.AsClaimed(r.site, facts.Targets, claims)
	return facts, err
}

// commit writes the draft together with the ledger.
func (w *writer) commit() error {
	edits := filter(w.pending(), (*proposal).isEdit)
	claims := w.freshClaims()
	if err := w.storeContents(edits, claims); err != nil {
		return err
	}
	return w.ws.Commit(w.draft, &scope.LedgerEdit{Owner: w.src.Owner, Apply: w.record(edits, claims)})
}

// nextConflicts returns a note for each conflict that the next switch will have.
func (w *writer) nextConflicts() (notes []string) {
	// w.next was planned before the ledger recorded the edited files, so its conflicts at those files are out of date.
	recorded := map[string]bool{}
	for _, p := range w.pending() {
		if p.isEdit() {
			recorded[homes.AddressOf(p.written)] = !p.live.Content.IsZero()
		}
	}
	for _, e := range w.next.Conflicts() {
		if !recorded[homes.AddressOf(e.Entry)] {
			notes = append(notes, "the next switch will ask about "+e.ID()+": "+e.Detail)
		}
	}
	return notes
}

// storeContents puts the edited and the claimed files into the store, since the ledger is about to refer to them.
func (w *writer) storeContents(edits []*proposal, claims []ledger.Claim) error {
	entries := mapped(edits, func(p *proposal) generations.Entry { return *p.live })
	entries = append(entries, mapped(claims, func(c ledger.Claim) generations.Entry { return c.Entry })...)
	entries = filter(entries, func(e generations.Entry) bool { return !e.Content.IsZero() })
	if len(entries) == 0 {
		return nil
	}
	built := &w.built.Manifest
	m := generations.Manifest{Owner: built.Owner, Targets: built.Targets, Documents: built.Documents, Entries: entries}
	g, err := generations.New(m, generations.Or(&w.live, w.built.Contents), nil)
	if err != nil {
		return err
	}
	return w.scope.Put(g)
}

// record returns a change to the ledger that records the edits as if cinch had written them, and adds the claims.
func (r *run) record(edits []*proposal, claims []ledger.Claim) func(*ledger.Owner) {
	return func(own *ledger.Owner) {
		edited, claimed := map[string]*generations.Entry{}, map[string]bool{}
		for _, p := range edits {
			edited[homes.AddressOf(p.written)] = p.live
		}
		for _, c := range claims {
			claimed[homes.AddressOf(&c.Entry)] = true
		}
		stays := func(c ledger.Claim) bool { return !r.isNewSource && !claimed[homes.AddressOf(&c.Entry)] }
		own.Claims, own.Records = append(filter(own.Claims, stays), claims...), slices.Clone(own.Records)
		for i := range own.Claims {
			if c := &own.Claims[i]; c.Fresh && edited[homes.AddressOf(&c.Entry)] != nil {
				c.Entry, c.Files = *edited[homes.AddressOf(&c.Entry)], nil
				if c.Kind == generations.Tree {
					c.Files, _ = r.live.Tree(c.Content) // cannot fail, since readEdit has added the tree
				}
			}
		}
		for i := range own.Records {
			if record := &own.Records[i]; edited[homes.AddressOf(&record.Entry)] != nil {
				e := edited[homes.AddressOf(&record.Entry)]
				record.Value, record.Content, record.Exec = e.Value, e.Content, e.Exec
			}
		}
	}
}
