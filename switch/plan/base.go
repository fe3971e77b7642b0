package plan

import (
	"slices"

	"cinch/generations"
	"cinch/switch/shared"
)

// chooseBase sets pl.base, the content that cinch may replace without asking. It returns where that base comes from,
// and how the live content compares with it. If the base is nil and the result is asBase, all of the live content may
// be replaced.
func (p *Plan) chooseBase(pl *place) (baseCase, liveCase, error) {
	grounds, base := p.recordedBase(pl)
	state := pl.live.compare(base, pl.want)
	if state == asBase && grounds&(committed|cloned) != 0 && p.isReformatted(pl) {
		state = asWanted
	}
	if text, ok := pl.live.(*part); ok && text.unmarked && len(pl.wants) > 0 && (base != nil || state == asWanted) {
		grounds = unmarked
	}
	if state == blocked && pl.wantedEntry() != nil {
		grounds, base = noBase, nil // what cinch wrote is gone
	}
	if pl.base = base; grounds != noBase || state == vacant || len(pl.wants) == 0 && pl.toRestore != nil {
		return grounds, state, nil
	}
	// The content is the user's. In the cases below, cinch may replace it without asking for a choice.
	if base := pl.claimedLink(p.Site); base != nil {
		pl.base = base
		return imported, asBase, nil
	}
	if given, err := p.returnedBase(pl, state); err != nil {
		return noBase, state, err
	} else if given {
		if pl.givenBack[0] == pl.takesAgain {
			state = pl.compareTakenAgain(state)
		}
		return returned, unlessWanted(state), nil
	} else if len(pl.wants) > 0 && state != asWanted && pl.isSafeToReplace() {
		return returned, asBase, nil
	}
	if base := pl.claimed(p.Site); base != nil && state != asWanted {
		if now := pl.live.compare(base, pl.want); now == asBase {
			pl.base = base
			return imported, asBase, nil
		} else if now == different && pl.hasFreshClaim() {
			return outdated, different, nil
		}
	}
	if text, ok := pl.live.(*part); state != blocked && (!ok || !text.nearCopy) && p.isLegacy(pl, state) {
		return legacy, unlessWanted(state), nil
	}
	return noBase, state, nil
}

// compareTakenAgain corrects state for an original that a rollback takes again. The original may have more files or
// fields than the wanted entry. They go with the original, and do not count as the user's additions to the entry.
func (pl *place) compareTakenAgain(state liveCase) liveCase {
	if pl.base != nil {
		return pl.live.compare(pl.base, pl.want)
	} else if found, ok := pl.live.(*part); ok && state == asWanted && !found.exactly(pl.want) {
		return asBase
	}
	return state
}

// unlessWanted returns asBase, unless state is asWanted. It is for live content that cinch may replace as a whole.
func unlessWanted(state liveCase) liveCase {
	if state == asWanted {
		return asWanted
	}
	return asBase
}

// recordedBase returns what cinch wrote at a place according to the ledger or a project's receipt, and the case that
// says how this is known.
func (p *Plan) recordedBase(pl *place) (baseCase, *version) {
	var own *version
	if len(pl.records) > 0 {
		own = &version{entry: &pl.records[0].Entry, site: p.siteOf(pl.records[0])}
	}
	if grounds, theirs := p.receiptBase(pl, own); grounds != noBase {
		return grounds, theirs
	}
	switch want := pl.wantedEntry(); {
	case own != nil && own.entry.Default && pl.live.compare(nil, own) == different:
		return overridden, own
	case own != nil && p.checkedOut && pl.slips == nil:
		return superseded, own
	case own != nil:
		return recorded, own
	case len(pl.others) > 0 && want != nil:
		differs := func(r otherRecord) bool { return !same(&r.Entry, want) }
		other := pl.others[max(0, slices.IndexFunc(pl.others, differs))]
		return partner, &version{entry: &other.Entry, site: p.siteOf(other.Record)}
	case want != nil && want.Item == generations.ReceiptItem:
		return recorded, nil // a receipt that cannot be read is still cinch's file
	}
	return noBase, nil
}

// returnedBase reports whether the live content is an original that cinch has given back, and so may take again without
// asking. If so, it leaves only that original in pl.givenBack. It sets pl.base if the original is described by an
// entry, or is a directory that has gained other files.
func (p *Plan) returnedBase(pl *place, state liveCase) (bool, error) {
	for i, o := range slices.Backward(pl.givenBack) {
		was, err := p.versionOf(o)
		switch {
		case err != nil:
			return false, err
		case was == nil || state == blocked:
			continue
		case was.entry != nil && pl.live.compare(was, pl.want)&(asBase|asWanted) != 0:
			pl.base = was
		case was.backup != nil && was.backup.IsDir() && !pl.live.within(was) && pl.live.compare(was, pl.want) == asBase:
			pl.base = was // the directory holds other files too, which stay
		case !pl.live.within(was):
			continue
		}
		pl.givenBack = pl.givenBack[i : i+1]
		return true, nil
	}
	pl.givenBack = nil
	return false, nil
}

// isSafeToReplace reports whether content that cinch did not write may be replaced without asking, because the user
// would lose nothing. An example is a table that is empty once cinch's old entries are taken out.
func (pl *place) isSafeToReplace() bool {
	if found, ok := pl.live.(*whole); ok {
		// Either the disk already has the wanted content, and only the picture differs because old entries were taken
		// out of it. Or the place is a shared file that held nothing but those entries.
		next, _ := found.list(pl.want)
		f := found.edited()
		return found.rel == "" && pl.region.changed && pl.region.found.Digest() == next.Digest() ||
			f != nil && shared.Alike(f.rules, f.appliedEdit.After.Data, []byte(f.rules.Seed))
	}
	found, ok := pl.live.(*part)
	// An empty table that cinch added is not a value of the user's, so even a default replaces it.
	isThisKey := func(key []string) bool { return slices.Equal(key, pl.spot.Key) }
	isOurs := slices.ContainsFunc(pl.file.marks.Made, isThisKey)
	if ok && (found.blocker != nil || isOurs) && found.holdsOnlyEmptyValues() {
		return true
	}
	// The value is empty, or is part of an original that this same switch has restored.
	around := func(at generations.Address) bool { return at.Contains(pl.live.obstacle()) }
	return !pl.wants[0].Default && (ok && found.holdsOnlyEmptyValues() || slices.ContainsFunc(pl.file.restored, around))
}
