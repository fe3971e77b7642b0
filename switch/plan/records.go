package plan

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"cinch/generations"
	"cinch/switch/ledger"
	"cinch/switch/shared"
)

// NotRun is the Pending text of a registration's record until the agent's command has finished.
const NotRun = "its command has not run to the end yet"

// nextLedger sets w.Ledger to the ledger as it must be once w.Steps have run.
func (p *Plan) nextLedger(w *Work) {
	next, owner := p.Ledger.Next(p.owner)
	m := &p.Generation.Manifest
	w.Ledger, next.Project = next, p.Site.Project
	maps.Copy(next.Follow, p.follow)
	owner.Version, owner.Notes, owner.KeptHooks = m.OwnerVersion, m.Notes, p.keptHooks
	owner.Targets = slices.DeleteFunc(slices.Clone(m.Targets), func(t generations.Target) bool { return t.Removed })
	owner.Records = make([]ledger.Record, 0, len(m.Entries))
	owner.Documents = map[generations.Path]generations.Document{}
	for pl := range p.places {
		from := len(owner.Records)
		owner.Records = p.appendRecords(owner.Records, pl)
		for i := from; pl.file != nil && i < len(owner.Records); i++ {
			owner.Documents[owner.Records[i].Path] = pl.file.rules
		}
	}
	owner.Claims = p.nextClaims()
	p.nextOriginals(w, owner)
	p.nextHandedOver(owner)
	p.keepFormer(owner)
	p.evict(next)
	p.nextMarks(w)
	p.nextDirs(w)
}

// appendRecords adds the records that a place has after the switch. A registration keeps a
// pending record until its call has run, even if it is being removed.
func (p *Plan) appendRecords(records []ledger.Record, pl *place) []ledger.Record {
	from := len(records)
	switch {
	case pl.recording == writeRecords:
		since := p.Number
		if len(pl.records) > 0 && same(&pl.records[0].Entry, pl.wants[0]) {
			since = pl.records[0].Since
		}
		text, isPart := pl.live.(*part)
		for _, want := range pl.wants {
			records = append(records, ledger.Record{Entry: *want, Since: since, FillsFile: isPart && text.fillsFile})
		}
	case pl.recording == keepRecords || pl.needsCall():
		for _, r := range pl.records {
			records = append(records, *r)
		}
	}
	if pl.needsCall() {
		records[from].Pending = NotRun
	}
	return records
}

// nextOriginals adds the places' backups to w, and sets owner.Originals. It also passes originals on to the other
// owners that inherit them.
func (p *Plan) nextOriginals(w *Work, owner *ledger.Owner) {
	var all ledger.Originals
	for i := range p.originals {
		o := &p.originals[i]
		if all.List = append(all.List, o.Original); o.waits && p.BackTo != nil {
			w.Waiting = append(w.Waiting, o.ID)
		}
		if rules, ok := p.own.Documents[o.Entry.Path]; ok {
			owner.Documents[o.Entry.Path] = rules
		}
		if o.heir != "" {
			w.Ledger.Inherit(o.heir, o.Original, p.own.Documents)
		}
	}
	for pl := range p.places {
		for _, s := range pl.saves {
			if s.backup != nil {
				w.Backups = append(w.Backups, *s.backup)
			}
			if s.original == nil {
				continue
			}
			o := *s.original
			if s.backup != nil {
				o.Backup = s.backup.ID
			}
			if all.Add(o); pl.file != nil {
				owner.Documents[o.Entry.Path] = pl.file.rules
			}
		}
	}
	owner.Originals = all.List
}

// evict drops the records of other owners whose places were taken by force.
func (p *Plan) evict(next *ledger.Ledger) {
	evicted, owners := map[*ledger.Record]bool{}, map[string]bool{}
	for _, r := range p.regions {
		for _, h := range r.evicted {
			evicted[h.Record], owners[h.owner] = true, true
		}
	}
	for name := range owners {
		left, records := *next.Owners[name], p.Ledger.Owners[name].Records
		left.Records = nil
		for i := range records {
			if !evicted[&records[i]] {
				left.Records = append(left.Records, records[i])
			}
		}
		next.Owners[name] = &left
	}
}

// keepFormer fills owner.OldTargets with the targets that the generation lacks or skips, but that a record, a
// handed-over entry or a held original still names.
func (p *Plan) keepFormer(owner *ledger.Owner) {
	owner.OldTargets = nil
	known := map[string]bool{}
	for _, t := range owner.Targets {
		known[t.ID] = !t.Skipped
	}
	keep := func(target string) {
		if !known[target] {
			known[target], owner.OldTargets = true, append(owner.OldTargets, *p.Target(target))
		}
	}
	for i := range owner.Records {
		keep(owner.Records[i].Target)
	}
	for i := range owner.HandedOver {
		keep(owner.HandedOver[i].Target)
	}
	for i := range owner.Originals {
		if o := &owner.Originals[i]; o.Held && !o.Stranded {
			keep(o.Entry.Target)
		}
	}
}

// nextMarks updates the ledger's Files, which says what cinch has done to each shared file besides writing entries. A
// file stays listed for as long as any owner has an entry in it, or holds an original from it.
func (p *Plan) nextMarks(w *Work) {
	files, inUse := w.Ledger.Files, map[generations.Path]bool{}
	for _, f := range p.documents {
		if f.appliedEdit != nil {
			files[f.name()] = f.appliedEdit.Left
		}
		inUse[f.name()] = f.holdsEntries() || slices.ContainsFunc(f.places, (*place).needsCall)
	}
	for _, step := range w.Steps {
		if r := step.Rewrite; r != nil {
			files[r.Name] = r.Left
		}
	}
	for _, owner := range w.Ledger.Owners {
		for i := range owner.Originals {
			if o := &owner.Originals[i]; o.Held && !o.Stranded && len(files) > 0 {
				inUse[p.real.Short(p.addressOf(&o.Entry).Path)] = true
			}
		}
	}
	maps.DeleteFunc(files, func(name generations.Path, _ shared.Marks) bool { return !inUse[name] })
}

// nextDirs updates the ledger's list of directories that cinch created. Those that hold an entry stay in the list, and
// the others go into w.Prune.
func (p *Plan) nextDirs(w *Work) {
	made, inUse := map[string]bool{}, map[string]bool{}
	for _, dir := range p.Ledger.Dirs {
		path, _ := p.resolver.Path(p.real.Abs(dir))
		made[path] = true
	}
	for pl := range p.places {
		existing := pl.dir.Path
		if p.checkedOut && pl.slips != nil && p.forbids(pl.address.Path) == nil {
			existing = p.real.Project // git brought in the entry; count its directories as cinch's
		} else if pl.action.Writes() {
			existing = pl.dir.Existing
		}
		for dir := pl.dir.Path; len(dir) > len(existing) && !made[dir]; dir = filepath.Dir(dir) {
			made[dir] = true
		}
		if pl.file == nil && len(pl.records) > 0 && pl.situation.live == vacant && pl.want == nil {
			made[pl.address.Path] = true // a tree whose files the user has deleted
		}
		for dir := pl.dir.Path; !inUse[dir] && pl.occupied(); dir = filepath.Dir(dir) {
			inUse[dir] = true
		}
	}
	w.Ledger.Dirs = nil
	for _, dir := range slices.Sorted(maps.Keys(made)) {
		if inUse[dir] {
			w.Ledger.Dirs = append(w.Ledger.Dirs, p.real.Short(dir))
		} else {
			w.Prune = append(w.Prune, dir)
		}
	}
	slices.SortFunc(w.Prune, func(a, b string) int { return strings.Compare(b, a) })
}
