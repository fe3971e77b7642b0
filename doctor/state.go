package doctor

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"cinch/build/source"
	"cinch/capture/homes"
	"cinch/generations"
	"cinch/generations/content"
	"cinch/internal/disk"
	"cinch/switch/activate"
	"cinch/switch/ledger"
	"cinch/switch/plan"
	"cinch/switch/scope"
)

func (c *checker) checkSource() {
	remedy := "fix the source; until then " + c.site.Command("rollback") + " and " +
		c.site.Command("uninstall") + " still work"
	switch faults, listed := errors.AsType[source.Errors](c.SourceErr); {
	case errors.Is(c.SourceErr, source.ErrNoSource):
		c.okMessages[Source] = "there is no source, and the other checks need none"
	case listed:
		for _, fault := range faults {
			c.add(Source, Error, "", "", c.errorText(source.Errors{fault}), remedy)
		}
	case c.SourceErr != nil:
		c.add(Source, Error, "", "", c.errorText(c.SourceErr), remedy)
	case c.Fresh == nil:
		c.okMessages[Source] = "the source loads; it was not built"
	}
}

// checkState checks cinch's own state: the lock, the ledger, the store, and the entries of each owner.
func (c *checker) checkState() {
	dir := c.Scope.Dir
	if holder, err := dir.Holder(); err != nil {
		c.add(Lock, Error, "", "", c.errorText(err), "make the state directory readable")
	} else if holder != "" {
		c.add(Lock, Warn, "", "", "the lock is held by "+holder,
			"wait for it to finish, or end that process, which frees the lock")
		c.okMessages[Pending] = "whoever holds the lock may be switching right now"
	} else if activate.Interrupted(dir) {
		c.add(Pending, Warn, "", "", "a switch was interrupted", "run "+c.site.Command("recover"))
	}
	l, err := c.Scope.Ledger()
	if err != nil {
		c.owned = homes.OwnedIn(c.site, &ledger.Ledger{})
		c.reportUnusableLedger(err)
		return
	}
	c.owned = homes.OwnedIn(c.site, l)
	if l.Revision == 0 {
		c.okMessages[Ledger] = "nothing has been switched here yet"
	}
	owners := slices.Sorted(maps.Keys(l.Owners))
	if c.Fresh != nil && l.Owners[c.Fresh.Generation.Manifest.Owner] == nil {
		owners = append(owners, c.Fresh.Generation.Manifest.Owner)
	}
	for _, t := range homes.Switched(l) {
		c.served[t.ID] = true
	}
	for _, owner := range owners {
		for _, record := range l.Owner(owner).Records {
			c.written[record.Path] = true
		}
		if c.Owner == "" || c.Owner == owner {
			c.checkStore(owner, l.Owner(owner))
			c.checkDrift(owner, l.Owner(owner))
		}
	}
}

func (c *checker) reportUnusableLedger(err error) {
	remedy := "put back a copy of the ledger, or move it away and run " + c.site.Command("switch")
	if errors.Is(err, generations.ErrVersion) {
		remedy = "use the newer cinch that wrote it"
	}
	c.add(Ledger, Error, "", c.site.Short(c.Scope.Dir.Ledger()), c.errorText(err), remedy)
	for _, name := range []Name{Store, Drift} {
		c.add(name, Warn, "", "", "not checked, since the ledger is unusable", "fix the ledger first")
	}
}

// checkStore checks every generation of an owner, and the backups of its originals. Content that generations share
// is checked once.
func (c *checker) checkStore(owner string, own *ledger.Owner) {
	var results sync.Map
	list := own.History.List
	faults := make([]error, len(list))
	err := disk.Each(len(list), func(i int) error {
		faults[i] = checkGeneration(c.Scope.Store, list[i].ID, &results)
		return nil
	})
	if err != nil {
		c.add(Store, Error, "", "", c.errorText(err), "run "+c.site.Command("doctor")+" again")
	}
	for i, n := range slices.Backward(list) {
		if faults[i] == nil {
			continue
		}
		level := Warn
		remedy := "build the same source again, or drop old generations with " + c.site.Command("gc --keep N")
		if n.Number == own.History.Current {
			level, remedy = Error, "run "+c.site.Command("build")+" with the source that it was built from"
		}
		c.add(Store, level, "", c.site.Short(c.Scope.Store.Path(n.ID)),
			fmt.Sprintf("generation %d of %s: %s", n.Number, generations.OwnerInWords(owner), c.errorText(faults[i])),
			remedy)
	}
	for i := range own.Originals {
		if r := &own.Originals[i]; r.Held && r.Backup != "" {
			if _, err := c.Scope.Backups.Get(r.Backup); err != nil {
				c.add(Store, Error, "", r.Entry.Path,
					fmt.Sprintf("backup %s, which has what was at %s before cinch, is missing or unreadable",
						r.Backup, plan.PlaceOf(&r.Entry)),
					"put back a copy of "+string(c.site.Short(string(c.Scope.Backups))))
			}
		}
	}
}

func checkGeneration(store *generations.Store, id content.Hash, results *sync.Map) error {
	g, err := store.Get(id)
	for i := 0; err == nil && i < len(g.Manifest.Entries); i++ {
		e := &g.Manifest.Entries[i]
		if result, known := results.Load(e.Content); known {
			err, _ = result.(error)
		} else {
			err = store.Check(e)
			results.Store(e.Content, err)
		}
	}
	return err
}

// checkDrift compares an owner's live files with a fresh build of the source or, if the source is not that owner's,
// with the owner's current generation. Changes in the source that are not switched yet give a note, not a finding.
func (c *checker) checkDrift(owner string, own *ledger.Owner) {
	t, err := c.status(owner)
	if err != nil {
		c.add(Drift, Error, "", "",
			"the entries of "+generations.OwnerInWords(owner)+" could not be compared: "+c.errorText(err),
			"fix that, and run "+c.site.Command("doctor")+" again")
		return
	}
	c.owned.AddPlan(t.Plan)
	m := &t.Generation.Manifest
	for _, target := range m.Targets {
		c.served[target.ID] = true
	}
	notes := m.Notes
	if !c.AllNotes {
		notes = t.NewNotes()
	}
	for _, note := range notes {
		if (note.Target == "" || c.isChosenAgent(t.Target(note.Target).Agent)) && !slices.Contains(c.notes, note.Text) {
			c.notes = append(c.notes, note.Text)
		}
	}
	for i := range m.Entries {
		c.written[m.Entries[i].Path] = true
	}
	switchTo, waiting := c.site.Command("switch"), 0
	if t.Request.Source == "" || c.Fresh == nil || t.Generation != c.Fresh.Generation {
		words := fmt.Sprint("switch ", own.History.Current)
		if owner != generations.DefaultOwner || c.Fresh != nil {
			words += " --owner " + generations.ShellWord(owner)
		}
		switchTo = c.site.Command(words)
	}
	if fault := AdapterFault(c.Scope, t.Plan); fault != "" {
		c.add(StalePath, Error, "", "", fault, "run "+switchTo)
	}
	for _, e := range t.Entries {
		switch {
		case e.State.Clean() || !c.isChosenAgent(e.In.Agent):
		case t.Adds && e.Action != plan.Keep && e.State != plan.Missing:
			waiting++
		default:
			c.reportEntry(e, switchTo)
		}
	}
	if waiting > 0 {
		entries := fmt.Sprintf("%d entries", waiting)
		if waiting == 1 {
			entries = "1 entry"
		}
		c.notes = append(c.notes, fmt.Sprintf("the source has changes that are not switched yet (%s); %s shows them",
			entries, c.site.Command("diff")))
	}
}

func (c *checker) status(owner string) (*scope.Transaction, error) {
	if c.Fresh != nil && c.Fresh.Generation.Manifest.Owner == owner {
		whole := *c.Fresh
		whole.Only = nil
		return c.Scope.Status(whole)
	}
	g, err := c.Scope.Current(owner)
	if err != nil {
		return nil, err
	}
	return c.Scope.Status(scope.Request{Generation: g})
}

func (c *checker) isChosenAgent(agent string) bool {
	return len(c.Agents) == 0 || slices.Contains(c.Agents, agent)
}

func (c *checker) reportEntry(e *plan.Entry, switchTo string) {
	name, level, remedy := Drift, Warn, "run "+switchTo
	switch {
	case e.Kind == generations.Registration && e.Action != plan.Keep:
		name = Pending
	case e.State == plan.Foreign && len(e.Choices) == 0:
		level, remedy = Error, "fix the file, then run "+switchTo
	case e.State == plan.Drifted:
		remedy = "keep the edit with " + c.site.Command("capture") + ", or overwrite it: run " + switchTo +
			" with --force"
	case len(e.Choices) > 0 && e.Action == plan.Keep:
		remedy += " with --" + string(e.Choices[0])
	}
	message := fmt.Sprintf("%s is %s", plan.PlaceOf(e.Entry), e.State)
	if e.Detail != "" {
		message += ": " + e.Detail
	}
	c.add(name, level, e.In.ID, e.Path, message, remedy)
}
