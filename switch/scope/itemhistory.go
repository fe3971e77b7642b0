package scope

import (
	"slices"

	"cinch/generations"
	"cinch/internal/disk"
	"cinch/switch/ledger"
)

// Past holds the entries of each generation that an owner's history keeps, by number.
type Past map[int][]generations.Entry

// Past reads the entries of every generation in a history from the store.
func (s *Scope) Past(history *generations.History) (Past, error) {
	entries := make([][]generations.Entry, len(history.List))
	err := disk.Each(len(entries), func(i int) error {
		g, err := s.Store.Get(history.List[i].ID)
		if err == nil {
			entries[i] = g.Manifest.Entries
		}
		return err
	})
	past := Past{0: nil}
	for i, n := range history.List {
		past[n.Number] = entries[i]
	}
	return past, err
}

// Items lists the items that any of the generations has, each once.
func (p Past) Items() (items []string) {
	seen := map[string]bool{}
	for _, entries := range p {
		for i := range entries {
			if item := entries[i].Item; !seen[item] {
				seen[item], items = true, append(items, item)
			}
		}
	}
	return items
}

// Changing lists the generations that changed any of items, which must be sorted. The Changes field of each result
// names only those items. A generation is compared with the one that it replaced or, if gc has dropped the replaced
// one, with the nearest earlier one.
func (p Past) Changing(history *generations.History, items []string) (list []generations.Numbered) {
	entriesOf := func(number int) (entries []generations.Entry) {
		for _, e := range p[number] {
			if _, found := slices.BinarySearch(items, e.Item); found {
				entries = append(entries, e)
			}
		}
		return entries
	}
	previous := 0
	for _, n := range history.List {
		if _, isKept := p[n.Replaced]; isKept {
			previous = n.Replaced
		}
		var before []ledger.Record
		for _, e := range entriesOf(previous) {
			before = append(before, ledger.Record{Entry: e})
		}
		if n.Changes = summarize(before, entriesOf(n.Number)); n.Changes != "" {
			if previous == 0 && n.Replaced != 0 {
				n.Changes += " (here, or in a generation that gc has dropped)"
			}
			list = append(list, n)
		}
		previous = n.Number
	}
	return list
}
