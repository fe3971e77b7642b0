package scope

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"cinch/generations"
	"cinch/switch/ledger"
)

// maxNamed is the most items that a summary names for one kind of change in one section. Beyond it, the summary gives a
// count, such as "+3 skills".
const maxNamed = 2

// versions is one item's entries, as recorded and as wanted.
type versions struct{ old, next []*generations.Entry }

// change is one kind of change to some items of a section. targets is set if the items are only added to or removed
// from those targets, and are unchanged in the others.
type change struct{ sign, section, targets string }

// summarize says in one line how a generation's items differ from the recorded
// ones: "+" for new, "~" for changed and "-" for gone.
func summarize(records []ledger.Record, entries []generations.Entry) string {
	items := map[string]*versions{}
	item := func(name string) *versions {
		if items[name] == nil {
			items[name] = &versions{}
		}
		return items[name]
	}
	for i := range records {
		v := item(records[i].Item)
		v.old = append(v.old, &records[i].Entry)
	}
	for i := range entries {
		v := item(entries[i].Item)
		v.next = append(v.next, &entries[i])
	}
	delete(items, generations.ReceiptItem)
	groups := map[change][]string{}
	for item, v := range items {
		if sign, targets := v.compare(); sign != "" {
			section, name, _ := strings.Cut(item, ".")
			c := change{sign, section, targets}
			groups[c] = append(groups[c], name)
		}
	}
	return describe(groups)
}

// describe writes the changes on one line, such as "+skills.pdf; codex: -hooks.guard". A change that concerns only
// some targets follows their names.
func describe(groups map[change][]string) string {
	parts := map[string][]string{} // by targets
	for _, c := range slices.SortedFunc(maps.Keys(groups), change.compare) {
		parts[c.targets] = append(parts[c.targets], c.list(groups[c])...)
	}
	var clauses []string
	for _, targets := range slices.Sorted(maps.Keys(parts)) {
		clauses = append(clauses, strings.TrimPrefix(targets+": ", ": ")+strings.Join(parts[targets], ", "))
	}
	return strings.Join(clauses, "; ")
}

// compare returns "+", "-" or "~" for an item that was added, removed or changed, and "" for no change. If the item was
// only added to or removed from some targets, targets names them.
func (v *versions) compare() (sign, targets string) {
	switch {
	case v.old == nil:
		return "+", ""
	case v.next == nil:
		return "-", ""
	case slices.EqualFunc(v.old, v.next, unchanged):
		return "", ""
	}
	old, next := byTarget(v.old), byTarget(v.next)
	for target, entries := range old {
		if slices.EqualFunc(entries, next[target], unchanged) {
			delete(old, target)
			delete(next, target)
		}
	}
	switch {
	case len(old) == 0 && len(next) == 0:
		return "", ""
	case len(old) == 0:
		return "+", listTargets(next)
	case len(next) == 0:
		return "-", listTargets(old)
	}
	return "~", ""
}

func unchanged(a, b *generations.Entry) bool {
	return a.Target == b.Target && a.Content == b.Content && a.Exec == b.Exec &&
		slices.Equal(a.Key, b.Key) && bytes.Equal(a.Value, b.Value)
}

// byTarget groups entries by target. It sorts them first, so that recorded and wanted entries can be compared.
func byTarget(entries []*generations.Entry) map[string][]*generations.Entry {
	slices.SortFunc(entries, func(a, b *generations.Entry) int {
		return cmp.Or(cmp.Compare(a.Path, b.Path), slices.Compare(a.Key, b.Key), bytes.Compare(a.Value, b.Value))
	})
	sorted := map[string][]*generations.Entry{}
	for _, e := range entries {
		sorted[e.Target] = append(sorted[e.Target], e)
	}
	return sorted
}

func listTargets(entries map[string][]*generations.Entry) string {
	return strings.Join(slices.Sorted(maps.Keys(entries)), ", ")
}

func (c change) compare(other change) int {
	return cmp.Or(cmp.Compare(c.sign, other.sign), cmp.Compare(c.section, other.section))
}

// list names the items of a change, or counts them.
func (c change) list(names []string) (parts []string) {
	if len(names) > maxNamed {
		return []string{fmt.Sprintf("%s%d %s", c.sign, len(names), c.section)}
	}
	slices.Sort(names)
	for _, name := range names {
		parts = append(parts, c.sign+strings.TrimSuffix(c.section+"."+name, "."))
	}
	return parts
}
