package plan

import (
	"cmp"
	"slices"

	"cinch/generations"
	"cinch/generations/content"
	"cinch/internal/value"
	"cinch/switch/ledger"
	"cinch/switch/shared"
)

// This file has what a hand-over needs besides its rules in decide.go. A hand-over is an
// uninstall that leaves the entries in place as the user's own. The ledger remembers them,
// so that a rollback past the hand-over can make them cinch's again.

// handsOver reports whether this switch hands an entry over. A project's receipt is removed instead, since it
// would say that the entries are still cinch's.
func (p *Plan) handsOver(e *generations.Entry) bool {
	t, listed := p.Generation.Manifest.Target(e.Target)
	return p.HandOver && (!listed || t.Removed) && e.Item != generations.ReceiptItem && p.covers(e)
}

// handOverCase returns usersText for a block that this switch hands over, usersOwn for any other such entry, and 0 if
// the place is not handed over.
func (p *Plan) handOverCase(pl *place) wantCase {
	switch entries := pl.entries(); {
	case len(pl.wants) > 0 || len(entries) == 0 || !p.handsOver(entries[0]):
		return 0
	case entries[0].Kind == generations.Block:
		return usersText
	}
	return usersOwn
}

// takeBack adjusts p.own for the entries that an earlier `uninstall --keep` left to the user. A rollback to before that
// uninstall makes them records again. Any other switch claims the text of each former block, so that a new block
// replaces the text and does not repeat it.
func (p *Plan) takeBack() {
	if len(p.own.HandedOver) == 0 {
		return
	}
	own := *p.own
	own.HandedOver, own.Originals = nil, slices.Clone(own.Originals)
	takenTargets := map[string]bool{}
	for _, h := range p.own.HandedOver {
		if p.BackTo != nil && *p.BackTo < h.Number && p.covers(&h.Entry) {
			own.Records, takenTargets[h.Target] = append(slices.Clip(own.Records), h.Record), true
			continue
		}
		own.HandedOver = append(own.HandedOver, h)
		if h.Kind == generations.Passage {
			own.Claims = append(slices.Clip(own.Claims), ledger.Claim{Entry: h.Entry, Document: own.Documents[h.Path]})
		}
	}
	for i := range own.Originals {
		o := &own.Originals[i]
		o.Stranded = o.Stranded && !takenTargets[o.Entry.Target]
	}
	p.own = &own
}

// nextHandedOver fills owner.HandedOver: the entries handed over now or earlier, except those that have a
// record again.
func (p *Plan) nextHandedOver(owner *ledger.Owner) {
	owner.HandedOver = nil
	for _, h := range p.own.HandedOver {
		if pl := p.placeAt(p.addressOf(&h.Entry)); pl == nil || pl.recording != writeRecords {
			owner.HandedOver = append(owner.HandedOver, h)
		}
	}
	for pl := range p.places {
		for i := 0; pl.recording == handOver && i < len(pl.records); i++ {
			record := *pl.records[i]
			if record.Kind == generations.Block {
				// Ignore the error. Without the text, a later rollback finds no passage, as if the user had edited it.
				text, _ := shared.Wanted(&record.Entry, p.siteOf(&record), p.contents)
				record.Kind, record.Key, record.Content = generations.Passage, nil, content.Hash{}
				record.Value = value.Quote(string(text))
			}
			owner.HandedOver = append(owner.HandedOver, ledger.HandedOver{Record: record, Number: p.Number})
		}
	}
	for _, h := range owner.HandedOver {
		if rules, ok := p.own.Documents[h.Path]; ok {
			owner.Documents[h.Path] = rules
		}
	}
}

// removeMarkers turns the place's block into ordinary text, in the same lines of its file.
func (s *part) removeMarkers() error {
	pl := s.place
	text, err := s.file.BlockAsPassage(pl.spot)
	if err != nil {
		return err
	}
	return cmp.Or(pl.file.change(pl.address, shared.Change{Spot: pl.spot, From: s.found.Side}),
		pl.file.change(passageSpot.Address(pl.address.Path, text.Data), shared.Change{Spot: passageSpot, To: text}))
}

// removeFormerBlock takes out the text that removeMarkers left, with the blank line before it.
func (s *part) removeFormerBlock() error {
	pl := s.place
	return pl.file.change(pl.address, shared.Change{Spot: pl.spot, From: s.file.Spelled(pl.spot, s.found),
		WithBlankLine: true})
}
