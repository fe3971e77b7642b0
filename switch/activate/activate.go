// Package activate writes a plan's changes to the live files: all of them, or
// none. It is the only code that writes a live path.
//
// A switch has three phases. It prepares the new content and a journal in a staging
// directory, flips each path (swaps it with the prepared content), and writes the
// ledger. Each phase ends in a barrier, which makes all earlier writes durable.
// If the switch stops before the ledger is written, Recover undoes it.
package activate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strconv"
	"sync"
	"time"

	"go.uber.org/zap"
	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"

	"cinch/generations"
	"cinch/generations/content"
	"cinch/internal/disk"
	"cinch/switch/ledger"
	"cinch/switch/plan"
	"cinch/switch/shared"
)

// Activator writes the live files and the ledger of one scope. The caller must hold that scope's lock.
type Activator struct {
	FS      disk.FS
	Dir     ledger.Dir
	Backups ledger.Backups
	Home    string
	Cache   *content.Cache // may be nil
	Log     *zap.Logger
	// Prepare, if set, is other work that must succeed before any live path changes. Apply runs it while it stages.
	Prepare func() error
}

// ErrNotUndone means that a switch failed, and that undoing it failed too.
var ErrNotUndone = errors.New("the switch could be neither finished nor undone yet; run `cinch recover`")

// run is the state of one switch or one recovery.
type run struct {
	*Activator
	*journal
	batch   *disk.Batch
	outside []string // staging directories outside the state directory; see assignSlots
	undoing bool     // the marker directory undoingName exists and is durable
	encoded []byte   // the encoded new ledger; nil if a flip has changed the ledger since
	Recovery
}

func (a *Activator) newRun(j *journal) *run {
	return &run{Activator: a, journal: j, batch: disk.NewBatch(a.FS)}
}

// flush makes all writes of the run durable, on every file system that has a staging directory.
func (r *run) flush() error {
	roots := []string{string(r.Dir)}
	for _, dir := range r.outside {
		for found := (disk.Info{}); found.Type == disk.Absent; {
			var err error
			dir = filepath.Dir(dir)
			if found, err = disk.Lstat(dir); err != nil && !errors.Is(err, unix.ENOTDIR) {
				return err
			}
		}
		roots = append(roots, dir)
	}
	return r.batch.Flush(roots...)
}

// begin creates the staging directory. If an old one is left, begin runs a recovery first. If that recovery
// undoes anything, the caller's plan is out of date, and begin returns shared.ErrChanged.
func (r *run) begin() error {
	if r.Revision == 1 {
		r.touchState()
	}
	err := r.batch.Mkdir(r.Dir.Staging(), 0o700)
	if !errors.Is(err, fs.ErrExist) {
		return err
	}
	if recovery, err := r.Recover(); err != nil {
		return err
	} else if len(recovery.Undone) > 0 {
		return fmt.Errorf("the home was %w", shared.ErrChanged)
	}
	return r.batch.Mkdir(r.Dir.Staging(), 0o700)
}

// Apply stages the work, flips the paths and commits the ledger. While staging it calls store, whose writes become
// durable before the first flip. If anything fails, or ctx ends, Apply undoes its changes. It returns the ids of the
// backups in which it saved other programs' writes.
//
// The error shared.ErrChanged means that another program changed an entry, and that a new plan may succeed.
func (a *Activator) Apply(
	ctx context.Context, work *plan.Work, store func(batch *disk.Batch, temp string) error,
) ([]string, error) {
	r := a.newRun(&journal{
		Version: journalVersion, Revision: work.Ledger.Revision, Prune: work.Prune, Respell: work.Respell,
	})
	if err := r.begin(); err != nil {
		return nil, fmt.Errorf("%w; nothing was changed", err)
	}
	work = narrowToFiles(work)
	var preparing errgroup.Group
	if a.Prepare != nil {
		preparing.Go(func() (err error) {
			defer disk.CatchPanic(&err)
			return a.Prepare()
		})
	}
	err := cmp.Or(r.stage(ctx, work, store), preparing.Wait())
	if err == nil {
		err = r.flip(ctx, work)
	}
	if err == nil {
		if err := r.finish(); err != nil {
			a.Log.Warn("the switch is committed; the next command clears its staging", zap.Error(err))
		}
		return r.Rescued, nil
	}
	a.Log.Debug("undoing", zap.Error(err))
	recovery, undoErr := a.Recover()
	if recovery.Rescued = append(recovery.Rescued, r.Rescued...); undoErr != nil {
		// err is not wrapped, because a caller that saw shared.ErrChanged would plan again.
		return recovery.Rescued, fmt.Errorf("%s\n%w (%w)", err.Error(), ErrNotUndone, undoErr)
	} else if recovery.Committed {
		return recovery.Rescued, nil
	}
	return recovery.Rescued, fmt.Errorf("%w; nothing was changed", err)
}

// stage does everything that can be done without changing a live path.
func (r *run) stage(ctx context.Context, work *plan.Work, store func(*disk.Batch, string) error) (err error) {
	defer disk.CatchPanic(&err)
	if r.Site, err = r.site(); err != nil {
		return err
	}
	if err := r.assignSlots(work.Steps); err != nil {
		return err
	}
	var group errgroup.Group
	if store != nil {
		group.Go(func() (err error) {
			defer disk.CatchPanic(&err)
			return store(r.batch, r.Dir.Staging())
		})
	}
	backups := distinct(work.Backups)
	group.Go(func() error {
		return disk.Each(len(backups)+len(work.Steps), func(i int) error {
			if err := ctx.Err(); err != nil {
				return err
			}
			if i < len(backups) {
				return r.Backups.Save(r.batch, r.Dir.Staging()+"/backup-"+strconv.Itoa(i), backups[i])
			}
			return r.stageStep(r.Steps[i-len(backups)], work.Steps[i-len(backups)])
		})
	})
	stop := r.syncInBackground(len(work.Steps))
	if err := errors.Join(group.Wait(), stop()); err != nil {
		return err
	}
	if err := writeState(r.batch, r.Dir.Staging()+"/"+journalName, r.journal); err != nil {
		return err
	}
	r.Log.Debug("staged", zap.Int("steps", len(r.Steps)), zap.Int("backups", len(backups)))
	// The flush mostly waits for the disk, so the ledger is encoded meanwhile.
	return disk.Each(2, func(i int) (err error) {
		if i == 0 {
			return r.flush()
		}
		r.encoded, err = work.Ledger.Encode()
		return err
	})
}

// syncInBackground syncs the file system repeatedly while a large switch is staged, so that the later flush has less to
// write. Durability does not depend on these syncs. But the kernel reports a write error only to the first sync after
// it, so stop returns any error that they get.
func (r *run) syncInBackground(steps int) (stop func() error) {
	const large, pause = 500, 20 * time.Millisecond
	done := make(chan struct{})
	var writing errgroup.Group
	writing.Go(func() (err error) {
		for steps >= large && err == nil {
			select {
			case <-done:
				return nil
			case <-time.After(pause):
				err = r.FS.SyncAll(string(r.Dir))
			}
		}
		if errors.Is(err, errors.ErrUnsupported) {
			return nil
		}
		return err
	})
	return func() error {
		close(done)
		return writing.Wait()
	}
}

// touchState makes the next flush sync the scope's state directory and those above it, which may be new. A crash that
// lost one of them would lose the journal.
func (r *run) touchState() {
	for dir := string(r.Dir); dir != r.Home && dir != "/"; dir = filepath.Dir(dir) {
		if unix.Access(filepath.Dir(dir), unix.R_OK|unix.W_OK) != nil {
			return
		}
		r.batch.Touch(dir)
	}
}

func distinct(backups []ledger.Saving) (each []ledger.Saving) {
	seen := map[string]bool{}
	for _, b := range backups {
		if id := b.Name(); !seen[id] {
			seen[id], each = true, append(each, b)
		}
	}
	return each
}

// flip swaps the staged content into each live path, and then commits the ledger.
func (r *run) flip(ctx context.Context, work *plan.Work) (err error) {
	defer disk.CatchPanic(&err)
	began := time.Now()
	for _, dir := range r.Dirs {
		if err := r.batch.Mkdir(dir, 0o755); err != nil && !errors.Is(err, fs.ErrExist) {
			return err
		}
	}
	for i, s := range r.Steps {
		err := ctx.Err()
		if rewrite := work.Steps[i].Rewrite; err == nil && rewrite != nil {
			err = r.flipRewrite(ctx, s, rewrite, work.Ledger.Files)
		} else if err == nil {
			err = r.flipSwap(s)
		}
		if errors.Is(err, shared.ErrChanged) {
			return fmt.Errorf("%s was %w during the switch", s.Path, err)
		} else if err != nil {
			return err
		}
	}
	r.Log.Debug("flipped")
	// The commit mostly waits for the disk, so the stat cache is updated meanwhile.
	var caching sync.WaitGroup
	defer caching.Wait()
	caching.Go(func() { r.updateCache(work.Steps, began) })
	if err := ctx.Err(); err != nil {
		return err
	}
	return r.commit(work.Ledger)
}

// updateCache records in the stat cache the trees that the steps wrote, so that the next run need not hash them.
// began is the time just before the first flip.
func (r *run) updateCache(steps []*plan.Step, began time.Time) {
	_ = disk.Each(len(steps), func(i int) error { // the function below returns no error
		if s := steps[i].Swap; s != nil && !s.Tree.IsZero() && len(s.Keep) == 0 {
			r.Cache.Learn(steps[i].Path, s.Files, began)
		}
		return nil
	})
	_ = r.Cache.Save() // without the cache, the next run is only slower
}

// commit makes the flips durable, and then durably replaces the ledger with next.
func (r *run) commit(next *ledger.Ledger) (err error) {
	staged := r.Dir.Staging() + "/ledger.json"
	if r.encoded == nil {
		r.encoded, err = next.Encode()
	}
	if err == nil {
		err = disk.WriteFile(r.batch, staged, 0o600, r.encoded)
	}
	if err == nil {
		err = r.flush()
	}
	if err == nil {
		err = r.batch.Rename(staged, r.Dir.Ledger(), disk.Replace)
	}
	if err == nil {
		err = r.flush()
	}
	r.Log.Debug("committed", zap.Int("revision", next.Revision), zap.Error(err))
	return err
}

// Commit writes a new ledger and changes no live path.
func (a *Activator) Commit(next *ledger.Ledger) error {
	r := a.newRun(&journal{Revision: next.Revision})
	if err := r.begin(); err != nil {
		return err
	}
	return errors.Join(r.commit(next), r.finish())
}

func writeState[T any](f disk.FS, path string, state *T) error {
	data, err := generations.Encode(state)
	if err != nil {
		return fmt.Errorf("encode %s: %w", path, err)
	}
	return disk.WriteFile(f, path, 0o600, data)
}
