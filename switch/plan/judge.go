package plan

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"cinch/generations"
	"cinch/internal/disk"
	"cinch/switch/document"
)

// judgeRegion decides about each place of a region, on the picture that the earlier decisions leave. Removals
// go from inner places to outer ones, and additions from outer places to inner ones. So a file's keys are
// removed before the file is replaced, and added after the file is restored.
func (p *Plan) judgeRegion(r *region) (err error) {
	judge := func(places []*place, picked func(*place) bool) {
		for i := 0; i < len(places) && err == nil; i++ {
			if pl := places[i]; picked(pl) && p.concerns(pl) {
				err = p.judge(pl)
			}
		}
	}
	wholes := slices.DeleteFunc(slices.Clone(r.places), func(pl *place) bool { return !p.concerns(pl) })
	draw := func() {
		if err == nil && len(wholes) > 0 {
			err = r.applyFilesToPicture()
		}
	}

	// Remove the entries that are no longer wanted. Only the user's content remains.
	for _, f := range r.files {
		f.findLegacyMarkers()
		judge(innerFirst(f.places), isOrphaned)
	}
	draw()
	judge(innerFirst(wholes), isOrphaned)

	// Give originals back and, in a rollback, take originals again. One may have to be taken before another can return
	// to the same path, so repeat until nothing changes.
	for before := -1; before != r.moved && err == nil; {
		before = r.moved
		judge(wholes, p.canReturn)
		for _, f := range r.files {
			judge(f.places, p.canReturn)
			judge(innerFirst(f.places), p.canBeTaken)
		}
		draw()
		judge(innerFirst(wholes), p.canBeTaken)
	}
	// Remove the user's content that an entry at another address takes over from, such as a skill that init imported.
	for _, f := range r.files {
		judge(innerFirst(f.places), isDisplaced)
		judge(f.places, func(pl *place) bool { return isReturning(pl) && !p.isBlocked(pl) })
	}
	draw()
	judge(innerFirst(wholes), isDisplaced)

	// Add the wanted entries. Then retry the originals that did not fit before.
	judge(wholes, isWanted)
	judge(wholes, isReturning)
	for _, f := range r.files {
		judge(f.places, isWanted)
		if judge(f.places, isReturning); err == nil {
			err = errors.Join(p.keepOrder(f), f.restoreSpelling())
		}
	}
	if err == nil && r.changed {
		err = r.applyFilesToPicture()
	}
	return err
}

// These four functions sort places into groups. In order: the owner's entry is no longer wanted; content without a
// record may have to be removed; an original is to be restored; the generation has an entry.
func isOrphaned(pl *place) bool { return len(pl.wants) == 0 && len(pl.records) > 0 }
func isDisplaced(pl *place) bool {
	return len(pl.wants) == 0 && len(pl.records) == 0 && pl.toRestore == nil && pl.live == nil
}
func isReturning(pl *place) bool {
	return len(pl.records) == 0 && pl.toRestore != nil && !pl.toRestore.tried
}
func isWanted(pl *place) bool { return len(pl.wants) > 0 }

// stays reports whether the owner has an entry at a place both before and after the switch.
func stays(pl *place) bool { return len(pl.wants) > 0 && len(pl.records) > 0 }

// innerFirst returns the places without a wanted entry, sorted so that inner places come before outer ones.
func innerFirst(places []*place) (going []*place) {
	for _, pl := range places {
		if len(pl.wants) == 0 {
			going = append(going, pl)
		}
	}
	depth := func(pl *place) int {
		return strings.Count(pl.address.Path, "/") + 2*len(pl.address.Key) + min(len(pl.address.Member), 1)
	}
	slices.SortStableFunc(going, func(a, b *place) int { return depth(b) - depth(a) })
	return going
}

// concerns reports whether the plan has to look at a place.
func (p *Plan) concerns(pl *place) bool {
	return pl.toRestore != nil || slices.ContainsFunc(pl.entries(), p.covers)
}

// judge reads a place, decides about it, and applies the result to the region's picture.
func (p *Plan) judge(pl *place) (err error) {
	pl.restoredBefore = pl.region.restored
	if p.chooseWant(pl); pl.want == nil && pl.toRestore != nil {
		return nil // the original cannot be restored here
	}
	if pl.live, err = p.look(pl); err != nil {
		p.unreadable(pl, err)
		return nil
	}
	if slices.ContainsFunc(pl.wants, func(e *generations.Entry) bool { return !same(e, pl.wants[0]) }) {
		p.refusePartialChange(pl)
		return nil
	}
	if err := p.assess(pl); err != nil {
		return err
	}
	if r, ok := pl.live.(*registration); ok {
		p.decideRegistration(pl, r)
	} else if stay, isNeeded := p.needed[pl.address.Path]; isNeeded && pl.want == nil {
		pl.decision = stay
	} else {
		pl.decision = decide(pl.situation, p.pick(pl, choicesFor(pl.situation)...))
	}
	if text, ok := pl.live.(*part); ok && text.nearCopy && pl.detail == isOccupied {
		pl.detail = isNearCopy
	}
	if pl.wasCleared && pl.action == Add {
		pl.action = Update
	}
	if err := p.guard(pl); err != nil {
		return err
	}
	p.keepOriginals(pl)
	if pl.action.Writes() {
		pl.region.moved++
	}
	pl.nameOtherOwner()
	if !pl.action.Writes() {
		return nil
	} else if pl.replace && pl.base == nil || pl.situation.others == disputed {
		pl.dropCovered()
	}
	if pl.reportedAt != nil {
		pl.reportedAt.wasCleared = true
	}
	if old, ok := pl.live.(*part); ok && old.off && pl.action == Remove {
		pl.file.turnedOff = append(pl.file.turnedOff, old)
	}
	if text, ok := pl.live.(*part); ok && pl.recording == handOver {
		return text.removeMarkers()
	} else if ok && pl.spot.Kind == generations.Passage && len(pl.records) > 0 {
		return text.removeFormerBlock()
	}
	return pl.live.write()
}

func (p *Plan) look(pl *place) (liveContent, error) {
	if pl.file == nil {
		return p.lookAtWhole(pl)
	}
	found, err := p.lookAtPart(pl)
	if err != nil {
		return nil, err
	} else if pl.spot.Kind == generations.Registration {
		return p.lookAtRegistration(found)
	}
	return found, nil
}

// assess works out a place's situation.
func (p *Plan) assess(pl *place) (err error) {
	s, want := &pl.situation, pl.wantedEntry()
	if s.base, s.live, err = p.chooseBase(pl); err != nil {
		return err
	}
	switch {
	case pl.want == nil:
		s.want = cmp.Or(p.handOverCase(pl), nothing)
	case want == nil:
		s.want = anOriginal
	case want.Item == generations.ReceiptItem && p.hasReceipt:
		s.want = newReceipt
	case !want.Default:
		s.want = anEntry
	case s.base&(known) != 0 && pl.base != nil && same(pl.base.entry, want):
		s.want = sameDefault
	case s.base == overridden && p.BackTo != nil && len(pl.givenBack) == 0:
		s.want = sameDefault // the user's value stays, unless cinch had replaced it before
	default:
		s.want = newDefault
	}
	pl.rivals = pl.findRivals()
	switch {
	case len(pl.rivals) > 0:
		s.others = disputed
	case len(pl.others) > 0,
		want == nil && pl.takesAgain != nil && slices.ContainsFunc(pl.region.ofOthers, pl.wouldRemove):
		s.others = agreed
	default:
		s.others = alone
	}
	return nil
}

// wouldRemove reports whether removing the place's content would remove another owner's entry at other.
func (pl *place) wouldRemove(other *place) bool {
	if tree, ok := pl.live.(*whole); ok && pl.base != nil {
		return len(other.others) > 0 && tree.needs(pl.base, other.address)
	}
	return len(other.others) > 0 && pl.address.Contains(other.address)
}

// findRivals returns the places of other owners' entries that writing the wanted entry would replace.
func (pl *place) findRivals() []*place {
	want := pl.wantedEntry()
	switch {
	case want == nil:
		return nil
	case slices.ContainsFunc(pl.others, func(r otherRecord) bool { return !same(&r.Entry, want) }):
		return []*place{pl}
	case pl.situation.live&(different|blocked) == 0 && (pl.base != nil || pl.situation.live != asBase):
		return nil
	}
	isReplaced := pl.live.obstacle().Contains
	if tree, ok := pl.live.(*whole); ok && pl.base != nil {
		isReplaced = func(at generations.Address) bool { return tree.needs(pl.want, at) }
	}
	return slices.DeleteFunc(slices.Clone(pl.region.ofOthers), func(other *place) bool {
		return len(other.others) == 0 || other == pl && pl.base != nil || !isReplaced(other.address)
	})
}

// nameOtherOwner adds the other owner's name to a detail that is staysFor or isRivalOf.
func (pl *place) nameOtherOwner() {
	switch {
	case pl.situation.others == disputed && pl.situation.live != asWanted && pl.detail == isRivalOf:
		pl.detail = generations.OwnerInWords(pl.rivals[0].others[0].owner) + pl.detail
	case pl.situation.others == agreed && pl.action == Release:
		pl.detail += generations.OwnerInWords(pl.others[0].owner)
	}
}

// dropCovered drops the records of other entries that the write at this place destroys: edited entries inside the place
// that are no longer wanted, and the entries of other owners that --force overrides.
func (pl *place) dropCovered() {
	obstacle := pl.live.obstacle()
	for other := range pl.region.all {
		staying := isOrphaned(other) && other.recording == keepRecords && other.state != ""
		if staying && obstacle.Contains(other.address) {
			other.decision, other.choices = decision{recording: dropRecords}, nil
		}
	}
	for _, rival := range pl.rivals {
		pl.region.evicted, rival.others = append(pl.region.evicted, rival.others...), nil
	}
}

// all yields the region's places, those in shared files too.
func (r *region) all(yield func(*place) bool) {
	lists := [][]*place{r.places}
	for _, f := range r.files {
		lists = append(lists, f.places)
	}
	for _, list := range lists {
		for _, pl := range list {
			if !yield(pl) {
				return
			}
		}
	}
}

// refusePartialChange handles a place that is to change for only some of the agents that read it.
func (p *Plan) refusePartialChange(pl *place) {
	other := pl.wants[slices.IndexFunc(pl.wants, func(e *generations.Entry) bool { return !p.covers(e) })]
	pl.state = Foreign
	agent := p.Target(other.Target).Agent
	pl.detail = fmt.Sprintf("%s reads it too, but is not selected; add --agent %[1]s", agent)
}

// unreadable reports a place that cannot be read or parsed. It offers no choice, since only the user can fix the file.
func (p *Plan) unreadable(pl *place, err error) {
	pl.live = nil
	switch why := p.whyUnreadable(pl.address.Path, err); {
	case len(pl.wants)+len(pl.records) > 0:
		pl.state, pl.detail = Foreign, why
	case pl.toRestore != nil:
		pl.note = pl.describe() + " is not put back, since " + why + "; once that is fixed, run the command again"
	}
}

func (p *Plan) whyUnreadable(path string, err error) string {
	var syntax *document.SyntaxError
	var pathErr *fs.PathError
	switch {
	case errors.As(err, &syntax) && p.hasConflictMarkers(path):
		return "git has left conflict markers in the file; " + p.Site.Command("switch --force") + " clears them"
	case errors.As(err, &syntax):
		return "the file cannot be parsed: " + err.Error() + "; fix the file"
	case errors.Is(err, disk.ErrIrregular):
		return "it is not a regular file; move it away"
	case errors.As(err, &pathErr) && pathErr.Path == path:
		return "it cannot be read: " + pathErr.Err.Error()
	}
	return strings.ReplaceAll(err.Error(), p.real.Home+"/", "~/")
}
