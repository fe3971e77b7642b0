package ledger

import (
	"slices"

	"cinch/generations"
	"cinch/generations/content"
)

// In version 1 of the ledger, each record had a chain of pre-images: the content that the entry had replaced.
// These types read the fields that version 2 no longer has.
type (
	ledgerV1 struct {
		Owners map[string]struct {
			Records  []recordV1 `json:"records"`
			Returned []recordV1 `json:"returned"`
		} `json:"owners"`
	}
	recordV1 struct {
		Record
		Before *preImageV1 `json:"before"`
		// Gone marks a record whose entry was removed, and which was kept only for its pre-image.
		Gone bool `json:"gone"`
		// Until is the highest generation number that existed when the pre-image was given back.
		Until int `json:"until"`
	}
	preImageV1 struct {
		Backup string             `json:"backup"`
		Entry  *generations.Entry `json:"entry"`
		// Since is the number of the generation whose entry replaced or adopted this content.
		Since   int         `json:"since"`
		Back    Return      `json:"back"`
		Earlier *preImageV1 `json:"earlier"`
		// Saved lists the user's files of an adopted tree that a later generation replaced.
		Saved []struct {
			File   content.File `json:"file"`
			Backup string       `json:"backup"`
		} `json:"saved"`
	}
)

// decodeVersion1 reads a ledger of version 1 as one of the present version.
func decodeVersion1(path string, data []byte, l *Ledger) error {
	var old ledgerV1
	if err := generations.Decode(path, data, 1, l); err != nil {
		return err
	}
	if err := generations.Decode(path, data, 1, &old); err != nil {
		return err
	}
	l.Version = Version
	for name, was := range old.Owners {
		if own := l.Owners[name]; own != nil {
			own.migrate(was.Records, was.Returned)
		}
	}
	return nil
}

// migrate turns pre-images into originals. It also notes in the history which originals were held under each
// generation, so that a rollback gives back the same content as it did in version 1.
func (o *Owner) migrate(records, returned []recordV1) {
	type span struct {
		original     Original
		since, until int
	}
	var spans []span
	o.Records = nil
	for _, r := range records {
		if !r.Gone {
			o.Records = append(o.Records, r.Record)
		}
		for before := r.Before; before != nil; before = before.Earlier {
			for _, original := range before.originals(r.Entry, true) {
				spans = append(spans, span{original, before.Since, o.History.Last})
			}
		}
	}
	for _, r := range returned {
		for _, original := range r.Before.originals(r.Entry, false) {
			spans = append(spans, span{original, r.Before.Since, r.Until})
		}
	}
	slices.SortStableFunc(spans, func(a, b span) int { return a.since - b.since })
	var all Originals
	held := map[int][]int{} // by generation number
	for _, s := range spans {
		id := all.Add(s.original).ID
		for _, n := range o.History.List {
			uninstalled := n.Uninstall && !s.original.Held && s.original.Returns != OnRollback
			if s.since <= n.Number && n.Number <= s.until && !uninstalled {
				held[n.Number] = append(held[n.Number], id)
			}
		}
	}
	o.Originals = all.List
	for i := range o.History.List {
		n := &o.History.List[i]
		for _, id := range slices.Compact(slices.Sorted(slices.Values(held[n.Number]))) {
			n.Held = n.Held.Append(id)
		}
	}
}

// originals converts a pre-image into originals: one for the address of the entry at, and one for each file in Saved.
func (p *preImageV1) originals(at generations.Entry, held bool) []Original {
	if p == nil {
		return nil
	}
	list := []Original{{Entry: at, Backup: p.Backup, Returns: p.Back, Held: held}}
	if p.Entry != nil {
		list[0].Entry, list[0].AsFound = *p.Entry, true
	}
	for _, saved := range p.Saved {
		file := generations.Entry{
			Target: at.Target, Item: at.Item, Kind: generations.File, Path: at.Path.Join(saved.File.Path),
			Content: saved.File.Hash, Exec: saved.File.Exec,
		}
		list = append(list, Original{
			Entry: file, AsFound: true, Backup: saved.Backup, Inside: saved.File.Path, Returns: p.Back, Held: held,
		})
	}
	return list
}
