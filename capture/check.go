package capture

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sort"
	"strings"

	"cinch/build"
	"cinch/build/source"
	"cinch/capture/homes"
	"cinch/generations"
	"cinch/internal/workspace"
	"cinch/switch/ledger"
	"cinch/switch/plan"
	"cinch/switch/scope"
)

const notReproducedReason = "the source would not reproduce it exactly; write it there by hand"

// draftUntilValid writes the pending proposals into a draft, and checks that the draft's build reproduces what the
// homes contain. It rejects the items that fail, and starts again until all remaining items pass.
func (r *run) draftUntilValid() (*writer, error) {
	defer r.ws.Progress("Trying the source")()
	for {
		if err := r.ws.Ctx.Err(); err != nil {
			return nil, err
		}
		pending := r.pending()
		w := r.write(pending)
		if w.dropFailed(pending) {
			continue // the draft may have a part of a dropped proposal
		} else if len(pending) == 0 && !r.isNewSource {
			return w, w.err
		}
		before := r.rejections
		err := w.build()
		if faults, ok := errors.AsType[source.Errors](err); ok {
			w.rejectFaulty(err, faults, pending)
		} else if err == nil {
			err = w.check()
		}
		if r.rejections == before {
			return w, err
		}
	}
}

// dropFailed drops the edits that change nothing in the source, and skips the edits that change one file or key in
// different ways. It reports whether any proposal in written is no longer pending.
func (w *writer) dropFailed(written []*proposal) bool {
	w.proposals = filter(w.proposals, func(p *proposal) bool {
		changesNothing := p.isEdit() && p.SkipReason == "" && p.withheld == "" && !w.changed[p]
		if changesNothing && p.drifted && !p.alreadyInSource {
			p.Skip(generatedReason) // the source did not get the edit, so it must not count as captured
		}
		return !changesNothing || p.drifted
	})
	// A clash may involve an edit that was just dropped or skipped, so clashes count only if no edit was.
	if len(w.pending()) == len(written) {
		for _, address := range w.clashes {
			disagree(w.editors[address])
		}
	}
	return len(w.pending()) < len(written)
}

// disagree skips proposals that change one thing in different ways.
func disagree(proposals []*proposal) {
	ids := mapped(proposals, func(p *proposal) string { return p.ID })
	for _, p := range proposals {
		p.refuse(strings.Join(ids, " and ") + " disagree; choose one with --only ID")
	}
}

// reject handles items that have failed the check. It takes the first form, in the order of the constants, that any of
// the items was written in, and forbids those items that form in the next draft. If no item was written in any form,
// reject skips them all with the reason.
func (w *writer) reject(items []*homes.Item, reason string) {
	var forms form
	for _, item := range items {
		forms |= cmp.Or(w.written[item], new(written)).forms
	}
	first := forms & -forms // the lowest bit
	for _, item := range items {
		switch {
		case first == 0 && item.SkipReason == "":
			item.Skip(reason)
		case first != 0 && w.stateOf(item).forms&first != 0:
			w.failed[item] |= first
		default:
			continue
		}
		w.rejections++
	}
}

// build loads and builds the draft, and sets w.built and w.request.
func (w *writer) build() error {
	if w.err != nil {
		return w.err
	}
	src, err := w.loadKeeping()
	if err != nil {
		return err
	}
	facts, err := w.gather(src, w.claims())
	if err != nil {
		return err
	}
	w.built, err = build.Build(src, facts)
	w.request = scope.Request{Generation: w.built, Source: src.File, Protected: src.Paths}
	return err
}

// claims lists the claims of all written items, in the order of the items.
func (w *writer) claims() (claims []ledger.Claim) {
	for _, item := range w.contents.Items {
		if written := w.written[item]; written != nil {
			claims = append(claims, written.claims...)
		}
	}
	return claims
}

// rejectFaulty rejects the items that cause the errors of a draft that does not load or build.
func (w *writer) rejectFaulty(err error, faults source.Errors, pending []*proposal) {
	reason := func(fault source.Error) string { return "the source cannot contain it: " + fault.Message }
	loadErr, _ := errors.AsType[*source.DraftErrors](err)
	before := w.rejections
	for _, fault := range faults {
		file := cmp.Or(cmp.Or(loadErr, new(source.DraftErrors)).Files[fault], fault.Origin.File)
		for w.itemsAt[file] == nil && strings.Contains(file, "/") {
			file = file[:strings.LastIndexByte(file, '/')]
		}
		w.reject(w.itemsAt[file], reason(fault))
	}
	if w.rejections > before {
		return
	}
	// No error could be traced to an item by its file. So write drafts of only the first proposals, and find by binary
	// search the proposal with which an error first appears at the key of faults[0].
	culprit := faults[0]
	count := sort.Search(len(pending)+1, func(count int) bool {
		some, _ := errors.AsType[source.Errors](w.write(pending[:count]).build()) // other errors are not this fault
		i := slices.IndexFunc(some, func(fault source.Error) bool { return fault.Key == faults[0].Key })
		if i >= 0 {
			culprit = some[i]
		}
		return i >= 0
	})
	if count > 0 && count <= len(pending) {
		w.reject([]*homes.Item{pending[count-1].Item}, reason(culprit))
	}
}

// check rejects the items that the build does not reproduce, and those that the next switch could not apply. It
// stops after the first step that rejects an item, since that item could make later steps reject others wrongly.
func (w *writer) check() (err error) {
	before := w.rejections
	built := map[string][]*generations.Entry{}
	for i := range w.built.Manifest.Entries {
		e := &w.built.Manifest.Entries[i]
		built[w.site.Expand(e.Item)] = append(built[w.site.Expand(e.Item)], e)
	}
	w.checkReproduced(built)
	if w.separate {
		return nil
	}
	w.checkSkills(built)
	if w.rejections > before {
		return nil
	}
	w.claimRulesForInstructions(built)
	claims := w.claims()
	for i := range claims {
		claims[i].Document = w.built.Manifest.Documents[claims[i].Path]
		if claims[i].Kind == generations.Passage {
			claims[i].Document = generations.Document{Format: generations.Markdown}
		}
	}
	// The plan below sees edited values as already recorded in the ledger. It cannot see edited files in that way,
	// since their content is not in the store until the commit.
	values := filter(w.pending(), func(p *proposal) bool { return p.isEdit() && p.live.Content.IsZero() })
	if w.next, w.neededClaims, err = planWith(w.ws, w.request, claims, w.record(values, claims)); err != nil {
		return err
	}
	w.checkPlan()
	if w.rejections > before || !w.isNewSource {
		return nil
	}
	return w.checkInstructions()
}

// checkReproduced rejects each item for which the build has no entry with the same meaning.
func (w *writer) checkReproduced(built map[string][]*generations.Entry) {
	for _, p := range w.pending() {
		state := w.written[p.Item]
		if state == nil || state.reproducedBy == nil {
			// Instructions and skills have checks of their own. A rule in [permissions] has no check, since the build
			// words it differently for each agent.
			continue
		}
		reproduces := func(e *generations.Entry) bool {
			atSameAddress := e.Path == p.Path && slices.Equal(w.site.ExpandAll(e.Key), w.site.ExpandAll(p.Key))
			mayMove := state.mustReplace && p.Key == nil
			return e.Target == p.Target.ID() && (atSameAddress || mayMove) && state.reproducedBy(e)
		}
		if !slices.ContainsFunc(built[cmp.Or(state.name, w.site.Expand(p.entry.Item))], reproduces) {
			w.reject([]*homes.Item{p.Item}, notReproducedReason)
		}
	}
}

// planWith plans a switch as it would be after a change to the ledger. It also returns the claims that the switch
// uses.
func planWith(
	w *workspace.Workspace, r scope.Request, claims []ledger.Claim, change func(*ledger.Owner),
) (*plan.Plan, []ledger.Claim, error) {
	s, err := w.Scope()
	if err != nil {
		return nil, nil, err
	}
	current, err := s.Ledger()
	if err != nil {
		return nil, nil, err
	}
	next, own := current.Next(r.Generation.Manifest.Owner)
	change(own)
	p, err := plan.Make(plan.Request{
		Site: s.Site, Env: s.Env, Ledger: next, Backups: s.Backups, Store: s.Store, Generation: r.Generation,
		Protected: r.Protected, Managed: s.Managed(w.Ctx),
	})
	if err != nil {
		return nil, nil, err
	}
	writes := map[string]bool{}
	for _, e := range p.Entries {
		writes[homes.AddressOf(e.Entry)] = writes[homes.AddressOf(e.Entry)] || e.Action.Writes()
	}
	return p, filter(claims, func(c ledger.Claim) bool { return writes[homes.AddressOf(&c.Entry)] }), nil
}

// checkPlan rejects each new item for which the next switch would refuse to write, or could not remove the item's old
// copy. For a new source it also rejects an item that the switch would have to write through a symlink, and one for
// which the switch would change a project's existing file.
func (w *writer) checkPlan() {
	named, replaced, cleared := map[string][]*homes.Item{}, map[generations.Path]bool{}, map[string]bool{}
	for item, written := range w.written {
		named[written.name] = append(named[written.name], item)
	}
	delete(named, "")
	for _, c := range w.neededClaims {
		replaced[c.Path], cleared[homes.AddressOf(&c.Entry)] = c.Link != "", true
	}
	before := w.rejections
	for _, e := range w.next.Entries {
		items := named[w.site.Expand(e.Item)]
		if here := filter(items, func(item *homes.Item) bool { return item.Path == e.Path }); len(here) > 0 {
			items = here
		}
		switch {
		case e.Sides().Wanted != nil && e.Action == plan.Keep && (e.State.Clean() || e.State == plan.Drifted):
			cleared[homes.AddressOf(e.Entry)] = true
		case e.Kind == "" || len(items) == 0 || e.Action == plan.Keep && e.State.Clean():
		case e.Action == plan.Keep:
			w.reject(items, fmt.Sprintf("%sthe next switch would have to change %s, and may not: %s. If the reason "+
				"goes away, `cinch capture --only ID` imports it", w.whyChanged(items[0]), e.Path, e.Detail))
		case w.rewritesProject(e) && !replaced[e.Path]:
			w.reject(items, w.whyChanged(items[0])+repositoryReason)
		case w.isNewSource && w.link(e.Path) != "" && !replaced[e.Path]:
			w.reject(items, fmt.Sprintf("%scinch would have to write %s through the link %s; "+
				"remove the link, or leave it to your dotfiles", w.whyChanged(items[0]), e.Path, w.link(e.Path)))
		}
	}
	for item, written := range w.written {
		stays := func(c ledger.Claim) bool { return !cleared[homes.AddressOf(&c.Entry)] }
		if w.rejections == before && written.mustReplace && slices.ContainsFunc(written.claims, stays) {
			// reject raises w.rejections, which the condition above tests. Deferring it lets the loop find all such
			// items.
			defer w.reject([]*homes.Item{item}, "cinch would move it, but may not remove it from here")
		}
	}
}

// whyChanged returns a prefix for the reason why an item is skipped, such as "the build has to add agents/openai.yaml.
// So ". It returns "" if the build is not known to change the item.
func (w *writer) whyChanged(item *homes.Item) string {
	if adaptation := w.stateOf(item).adaptation; adaptation != "" {
		return "the build has to " + adaptation + ". So "
	}
	return ""
}
