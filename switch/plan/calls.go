package plan

import (
	"cmp"
	"path/filepath"
	"slices"

	"cinch/generations"
	"cinch/internal/disk"
	"cinch/switch/document"
	"cinch/switch/ledger"
	"cinch/switch/live"
	"cinch/switch/shared"
)

// Call has the runs of an agent's program that add, update or remove one registration. Args has the arguments of each
// run, and Probe those of a first run that fails if the program is too old.
type Call struct {
	// Entry is the registration that the call adds or, if Remove is set, removes.
	Entry   *generations.Entry
	Remove  bool
	Program string
	Env     live.Environment
	Probe   []string
	Args    [][]string
}

// needsCall reports whether the agent's program has to run for a place.
func (pl *place) needsCall() bool {
	r, ok := pl.live.(*registration)
	return ok && pl.action.Writes() && !r.removesDirectly()
}

// Calls lists the runs of agents' programs that the switch needs. Removals come first, in the reverse of the order in
// which the registrations were added.
func (p *Plan) Calls() []*Call {
	var unmaking, making []*Call
	for pl := range p.places {
		switch {
		case !pl.needsCall():
		case pl.action == Remove:
			unmaking = append(unmaking, p.call(pl))
		default:
			making = append(making, p.call(pl))
		}
	}
	slices.Reverse(unmaking)
	return append(unmaking, making...)
}

func (p *Plan) call(pl *place) *Call {
	e, r := pl.entries()[0], pl.live.(*registration)
	c := &Call{Entry: e, Remove: pl.action == Remove, Program: r.program, Probe: e.Commands.Probe, Env: p.Env}
	for name, value := range e.Commands.Env {
		c.Env = c.Env.With(name, p.Site.Expand(value))
	}
	var runs [][]string
	if pl.action != Add {
		runs = cmp.Or(pl.base, pl.want).entry.Commands.Remove
	}
	if !c.Remove {
		runs = slices.Concat(runs, e.Commands.Add)
	}
	for _, args := range runs {
		c.Args = append(c.Args, p.Site.ExpandAll(args))
	}
	return c
}

// noteEmptyFiles fills w.EmptyFiles with the shared files that the calls may leave empty. It also marks a file that a
// call is about to create as created by cinch, so that a later switch may delete it.
func (p *Plan) noteEmptyFiles(w *Work) {
	for pl := range p.places {
		if _, ok := pl.live.(*registration); !ok || !pl.action.Writes() {
			continue
		}
		f, name := pl.file, pl.file.name()
		switch {
		case pl.action != Remove && f.read != nil && f.read.Info.Type == disk.Absent:
			marks := w.Ledger.Files[name]
			marks.Created = true
			w.Ledger.Files[name] = marks
		case pl.action != Remove || slices.Contains(w.EmptyFiles, f.path):
		case p.Ledger.Files[name].Created && !f.holdsEntries():
			w.EmptyFiles = append(w.EmptyFiles, f.path)
		}
	}
}

// RemoveEmptyFiles returns the work that deletes those of EmptyFiles which the calls have left
// empty, or nil if there are none. current is the ledger after the calls.
func (w *Work) RemoveEmptyFiles(current *ledger.Ledger) *Work {
	next := &Work{Prune: w.Prune, Ledger: new(*current)}
	next.Ledger.Revision++
	for _, path := range w.EmptyFiles {
		found, err := live.Look(nil, path) // before the read, so that the deletion notices any later write
		if err != nil {
			continue // a file that cannot be read stays
		}
		data, err := disk.ReadFile(path, document.MaxSize)
		if dir := filepath.Dir(path); err == nil && found.Type == disk.Regular && shared.Blank(data, "") {
			next.Steps = append(next.Steps, &Step{Path: path, Existing: dir, Home: dir, Swap: &Swap{Found: found}})
		}
	}
	if next.Steps == nil {
		return nil
	}
	return next
}
