package report

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"

	"cinch/cmd/internal/term"
	"cinch/generations"
	"cinch/internal/plural"
	"cinch/internal/workspace/inventory"
	"cinch/switch/plan"
)

// WriteInventory prints each owner, and under it each target with a line for each entry.
func WriteInventory(w *term.Stream, inv inventory.Inventory) {
	if len(inv.Owners) == 0 {
		w.Line("No entries: cinch manages nothing here.")
	}
	rest := inv.Entries
	for _, o := range inv.Owners {
		name := w.Paint(term.Bold, strings.TrimSpace(generations.OwnerInWords(o.Owner)+" "+o.Version))
		w.Line("%s: generation %d, %s", name, o.Generation, plural.Count(o.Entries, "entry"))
		var target *generations.Target
		for _, e := range rest[:o.Entries] {
			if e.Target != target {
				target = e.Target
				w.Line("  %s %s", w.Paint(term.Bold, target.Agent), w.Paint(term.Faint, string(target.Home)))
			}
			within := e.Record.Entry
			within.Path = target.Within(within.Path)
			kind := e.Kind
			if kind == generations.Registration {
				kind = "plugin"
			}
			label := fmt.Sprintf("    %-7s ", kind)
			w.Remark(label, len(label), plan.PlaceOf(&within), recordRemarks(&e))
		}
		rest = rest[o.Entries:]
	}
}

func recordRemarks(e *inventory.Entry) string {
	text := fmt.Sprintf("since %d", e.Generation)
	if len(e.Owners) > 1 {
		text += ", shared"
	}
	if e.PreImage {
		text += ", was there before"
	}
	if e.Pending != "" {
		text += ", pending"
	}
	return "(" + text + ")"
}

// WriteExplained prints the report of `cinch explain`: the entries under their paths, and then the directory of each
// owner's source.
func WriteExplained(w *term.Stream, site generations.Site, list []inventory.Explained) {
	var file string
	var owners []*inventory.Explained
	for i := range list {
		e := &list[i]
		if e.Path != file {
			file = e.Path
			w.Line("%s", w.Paint(term.Bold, string(e.Record.Path)))
		}
		var origins []string
		for _, origin := range e.Origins {
			origins = append(origins, origin.String())
		}
		what := e.Item
		key := strings.TrimSpace(strings.TrimPrefix(plan.PlaceOf(&e.Record.Entry), string(e.Record.Path)))
		if key != "" {
			what = key + ": " + what
		}
		w.Prose(term.Plain, "  ", fmt.Sprintf("%s, for %s", what, e.Target.ID))
		if origins != nil {
			w.Prose(term.Faint, "    from ", strings.Join(origins, ", "))
		}
		since := fmt.Sprintf("since generation %d", e.Generation)
		if e.Since != nil {
			since += " (" + term.Time(*e.Since) + ")"
		} else if e.Generation == 0 {
			since = "by its source, which was never switched here"
		}
		w.Prose(term.Faint, "    part of ", generations.OwnerInWords(e.Owner)+", "+since)
		if detail := cmp.Or(e.Detail, e.Pending); detail != "" {
			w.Prose(term.Yellow, "    note: ", detail)
		}
		if e.Source != "" && (len(owners) == 0 || owners[len(owners)-1].Owner != e.Owner) {
			owners = append(owners, e)
		}
	}
	for _, e := range owners {
		w.Prose(term.Plain, "", fmt.Sprintf("The source of %s is in %s.",
			generations.OwnerInWords(e.Owner), site.Short(filepath.Dir(e.Source))))
	}
}

// WriteUnmanaged prints what the homes contain that cinch does not own. Under each target it lists the files and
// directories that have such things, each with the names of those things.
func WriteUnmanaged(w *term.Stream, list []inventory.Unmanaged) {
	if len(list) == 0 {
		w.Line("The homes contain nothing that cinch does not own.")
		return
	}
	w.Line("Not owned by cinch (%s):", plural.Count(len(list), "thing"))
	for i, target := 0, ""; i < len(list); {
		first := &list[i]
		if first.Target != target {
			target = first.Target
			w.Line("%s", w.Paint(term.Bold, target))
		}
		var names []string
		counts := map[string]int{}
		inSamePlace := func(u *inventory.Unmanaged) bool {
			return u.Target == target && u.Feature == first.Feature && u.Place() == first.Place()
		}
		for ; i < len(list) && inSamePlace(&list[i]); i++ {
			if counts[list[i].Name]++; counts[list[i].Name] == 1 {
				names = append(names, list[i].Name)
			}
		}
		for j, name := range names {
			if counts[name] > 1 {
				names[j] += fmt.Sprintf(" (%d)", counts[name])
			}
		}
		w.Line("  %-12s %s", first.Feature, w.Paint(term.Faint, string(first.Place())))
		if text := strings.Join(names, ", "); text != "" {
			w.Prose(term.Plain, strings.Repeat(" ", 15), text)
		}
	}
}
