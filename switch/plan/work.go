package plan

import (
	"fmt"
	"path/filepath"
	"slices"

	"cinch/generations"
	"cinch/generations/content"
	"cinch/internal/disk"
	"cinch/switch/ledger"
	"cinch/switch/live"
	"cinch/switch/shared"
)

// Work is all the writes that are needed to apply a plan.
type Work struct {
	// Waiting has the IDs of the originals that a rollback cannot put back until an edited entry is removed.
	Waiting []int
	Backups []ledger.Saving
	// Steps are in an order that keeps the agents working at every moment. For example, a
	// hook's script is written before the hook that runs it, and is removed after that hook.
	Steps []*Step
	// Prune lists, deepest first, the directories that cinch created and that no longer hold an entry. They are removed
	// if they are empty.
	Prune []string
	// Respell lists renames, as old and new path, that change only case or Unicode form, on a file system
	// that treats both names as the same file.
	Respell [][2]string
	// Ledger is the ledger to commit. The caller must still update its history.
	Ledger *ledger.Ledger
	// Calls run after Ledger is committed. Ledger marks their registrations as pending.
	Calls []*Call
	// EmptyFiles lists shared files that were created only for cinch's entries. Each is deleted if Calls leave it
	// empty.
	EmptyFiles []string
}

// Step changes one live path with one rename. It has a Swap or a Rewrite.
type Step struct {
	Path string
	// Existing is the nearest directory above Path that exists. Home is the real path of the agent's home or, if that
	// does not exist yet, of the nearest directory above it that does.
	Existing, Home string
	Swap           *Swap
	Rewrite        *Rewrite
	target         string
	rank           int
}

// Swap replaces a whole file or tree.
type Swap struct {
	Found live.Snapshot
	// The new content is Files, read from Contents, plus what Restore and Keep add. Tree, if not zero, is the hash of
	// the stored tree that has exactly Files. For a single file, Files has one element with an empty Path.
	Files    content.Tree
	Tree     content.Hash
	Contents content.Provider
	// Restore maps paths inside the tree to the backups that are put there. The path
	// "" is the file or tree itself.
	Restore map[string][]*ledger.Backup
	// Keep lists the paths of the live tree that are carried over into the new tree.
	Keep []string
	// Private makes a new file or tree accessible only to its owner.
	Private bool
}

// Rewrite edits a shared file.
type Rewrite struct {
	shared.Edit
	// Name is the file's key in the ledger's Files.
	Name  generations.Path
	Locks []string
	// Before and After are the file's content before and after the edit. Info describes the file before the edit. Left
	// is what the ledger's Files has for the file afterwards.
	Before, After shared.Bytes
	Info          disk.Info
	Left          shared.Marks
}

// The ranks of steps, lowest first. "documents" are shared files, and the ranks that end in "Going" are removals.
const (
	scripts = iota
	trees
	files
	documents
	filesGoing
	treesGoing
	scriptsGoing
)

// Work turns the plan into steps, and computes the next ledger. It makes every edit of a shared file in memory, so that
// an impossible edit fails before anything is written.
func (p *Plan) Work() (*Work, error) {
	if err := p.Refusal(); err != nil {
		return nil, err
	}
	parts := make([]Work, len(p.regions))
	if err := disk.Each(len(p.regions), func(i int) error { return p.workOn(p.regions[i], &parts[i]) }); err != nil {
		return nil, err
	}
	w := &Work{Calls: p.Calls(), Respell: p.respellings()}
	for _, part := range parts {
		w.Backups, w.Steps = append(w.Backups, part.Backups...), append(w.Steps, part.Steps...)
	}
	for _, step := range w.Steps {
		step.Home = p.resolver.Dir(p.Site.Abs(p.Target(step.target).Home)).Existing
	}
	slices.SortStableFunc(w.Steps, func(a, b *Step) int { return a.rank - b.rank })
	p.nextLedger(w)
	p.noteEmptyFiles(w)
	return w, nil
}

// respellings lists the renames for paths that the generation changes only in case or Unicode form, such as skills/PDF
// to skills/pdf, on a file system that treats both names as the same file.
func (p *Plan) respellings() (renames [][2]string) {
	seen := map[string]bool{}
	for pl := range p.places {
		if pl.file != nil || pl.link != "" || len(pl.records) == 0 || pl.recording != writeRecords {
			continue
		}
		old, next := p.Site.Abs(pl.records[0].Path), p.Site.Abs(pl.wants[0].Path)
		for old != next && disk.FoldName(old) == disk.FoldName(next) {
			if from := filepath.Join(filepath.Dir(next), filepath.Base(old)); from != next && !seen[next] {
				seen[next], renames = true, append(renames, [2]string{from, next})
			}
			old, next = filepath.Dir(old), filepath.Dir(next)
		}
	}
	return renames
}

// workOn adds a region's steps to w: one swap of the region's root if a whole file or tree in the region changes, and
// otherwise one rewrite for each shared file that changes.
func (p *Plan) workOn(r *region, w *Work) error {
	var first *place // the first place that writes
	for pl := range r.all {
		for _, s := range pl.saves {
			if s.backup != nil {
				s.backup.Name() // Name hashes the files; do that here, where regions run in parallel
			}
		}
		if first == nil && pl.action.Writes() {
			first = pl
		}
		if reg, ok := pl.live.(*registration); ok && reg.removesDirectly() && reg.copy.Type != disk.Absent {
			step := &Step{Path: reg.copyPath, Existing: filepath.Dir(reg.copyPath), Swap: &Swap{Found: reg.copy}}
			step.target, step.rank, w.Steps = pl.entries()[0].Target, treesGoing, append(w.Steps, step)
		}
	}
	if first == nil {
		return nil
	} else if r.lost != nil {
		return fmt.Errorf("%s: %w", p.real.Short(r.root), r.lost)
	}
	e := first.entries()[0]
	if r.changed {
		step := &Step{Path: r.root, Existing: r.dir.Existing, Swap: r.swap(), target: e.Target, rank: r.rank(e)}
		for pl := range r.all {
			step.Swap.Private = step.Swap.Private || slices.ContainsFunc(pl.wants, p.Generation.Origins.IsPrivate)
		}
		w.Steps = append(w.Steps, step)
	}
	for _, f := range r.files {
		rewrite, err := f.rewrite()
		if err != nil {
			return err
		} else if rewrite != nil {
			step := &Step{Path: f.path, Existing: f.dir.Existing, Rewrite: rewrite, target: e.Target, rank: documents}
			w.Steps = append(w.Steps, step)
		}
		w.Backups = append(w.Backups, f.saves...)
	}
	return nil
}

// rank returns the position of a region's step in the order of steps. e is the first entry that the region
// changes.
func (r *region) rank(e *generations.Entry) int {
	rank := files
	if e.Kind == generations.Tree {
		rank = trees
	} else if e.Exec {
		rank = scripts
	}
	for pl := range r.all {
		if len(pl.wants) > 0 {
			return rank
		}
	}
	return 2*documents - rank // removals come after the shared files, in reverse order
}
