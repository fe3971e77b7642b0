package activate

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"
	"syscall"
	"time"

	"cinch/internal/disk"
	"cinch/switch/ledger"
)

// Interrupted reports whether a switch of the scope has begun and not ended. It also reports true if the
// staging directory cannot be checked; Recover then returns the error.
func Interrupted(dir ledger.Dir) bool {
	staging, err := disk.Lstat(dir.Staging())
	return staging.Type != disk.Absent || err != nil && !errors.Is(err, syscall.ENOTDIR)
}

// Recover undoes an interrupted switch, entry by entry. It does not touch an entry that was edited since. If
// Recover is interrupted, it is safe to run it again.
func (a *Activator) Recover() (Recovery, error) {
	if staging, err := disk.Lstat(a.Dir.Staging()); staging.Type == disk.Absent {
		return Recovery{}, err
	}
	r := a.newRun(nil)
	elsewhere, err := r.readStaging()
	if err != nil {
		return Recovery{}, err
	}
	current, err := ledger.Read(a.Dir.Ledger())
	if err != nil {
		return Recovery{}, err
	}
	r.Interrupted, r.Committed = true, r.Revision > 0 && current.Revision >= r.Revision
	uncommitted := r.Revision > 0 && !r.Committed
	if elsewhere {
		r.journal, r.outside = &journal{}, nil // these name paths of the other home
	}
	r.touchAll()
	switch err = r.flush(); {
	case err != nil:
	case uncommitted && elsewhere:
		err = r.setAside()
	case uncommitted:
		err = r.undo()
	default:
		err = r.finish()
	}
	slices.Sort(r.Undone)
	return r.Recovery, err
}

// readStaging reads the journal and the other state files of an interrupted switch. It reports whether that
// switch ran in another home or on another machine.
func (r *run) readStaging() (elsewhere bool, err error) {
	if r.journal, r.JournalDamaged, err = readState[journal](r.Dir.Staging() + "/" + journalName); err != nil {
		return false, err
	} else if slices.ContainsFunc(r.Steps, (*step).malformed) {
		r.journal, r.JournalDamaged = &journal{}, true
	}
	others, _, err := readState[outside](r.Dir.Staging() + "/" + outsideName)
	if err != nil {
		return false, err
	}
	mark, err := disk.Lstat(r.Dir.Staging() + "/" + undoingName)
	if err != nil {
		return false, err
	}
	r.outside, r.undoing = others.Dirs, mark.Type != disk.Absent
	return r.ranElsewhere(cmp.Or(r.Site, others.Site))
}

// setAside renames the staging directory of a switch that cannot be undone here.
// It is not deleted, since its slots hold what that switch took out of its home.
func (r *run) setAside() error {
	r.SetAside = string(r.Dir) + "/interrupted-" + time.Now().UTC().Format("20060102-150405.000")
	return errors.Join(disk.Move(r.batch, r.Dir.Staging(), r.SetAside), r.flush())
}

// touchAll makes the next flush sync every directory that the interrupted process may have changed. Those
// changes may not be durable yet, and the recovery relies on them.
func (r *run) touchAll() {
	names := slices.Concat([]string{r.Dir.Ledger(), r.Dir.Staging() + "/" + journalName}, r.outside, r.Dirs, r.Prune)
	for _, s := range r.Steps {
		names = append(append(names, s.Path, s.Slot), s.Locks...)
	}
	for _, name := range names {
		r.batch.TouchName(name)
	}
}

func (r *run) undo() error {
	if err := r.eachStep(r.cleanUpStep); err != nil {
		return err
	}
	if err := r.eachStep(r.undoStep); err != nil {
		return err
	}
	if err := r.eachStep(r.rescue); err != nil {
		return err
	}
	slices.Reverse(r.Dirs)
	if err := errors.Join(r.removeEmpty(r.Dirs), r.flush()); err != nil {
		return err
	}
	// Remove the journal durably before the slots. A second recovery that found the journal without its slots would
	// conclude that those steps had flipped.
	if err := errors.Join(r.batch.Remove(r.Dir.Staging()+"/"+journalName), r.flush()); err != nil {
		return err
	}
	r.Prune, r.Respell = nil, nil
	return r.finish()
}

// eachStep calls visit for each step and its slots, from the last step to the first. It continues after a
// failure, and returns the first error.
func (r *run) eachStep(visit func(s *step, slots []string) error) error {
	slots, err := r.listSlots()
	if err != nil {
		return err
	}
	for _, s := range slices.Backward(r.Steps) {
		// ENOTDIR means that a file has replaced a parent directory, so the entry no longer exists.
		if failure := visit(s, slots[s.Slot]); !errors.Is(failure, syscall.ENOTDIR) {
			err = cmp.Or(err, failure)
		}
	}
	return err
}

// finish cleans up after a switch, in this order. It removes the outside staging directories, which may lie in a
// directory to prune. It removes the empty directories in Prune, and makes the renames in Respell. Last it removes the
// main staging directory, whose files let a recovery repeat this work after a crash.
func (r *run) finish() error {
	for _, dir := range r.outside {
		if err := disk.RemoveAll(r.batch, dir); err != nil {
			return err
		}
	}
	if len(r.outside)+len(r.Prune)+len(r.Respell) > 0 {
		if err := errors.Join(r.removeEmpty(r.Prune), r.respell(), r.flush()); err != nil {
			return err
		}
	}
	names, err := os.ReadDir(r.Dir.Staging())
	if err == nil {
		err = disk.Each(len(names), func(i int) error {
			return disk.RemoveAll(r.FS, r.Dir.Staging()+"/"+names[i].Name())
		})
	}
	if err == nil {
		err = r.FS.Remove(r.Dir.Staging())
	}
	return err
}

// respell changes how names are spelled on a file system that ignores case, such as "Review" to "review". It
// renames only if both names are the same file, so it never replaces another file.
func (r *run) respell() error {
	for _, names := range r.Respell {
		same, err := disk.SameFile(names[0], names[1])
		if same {
			err = r.batch.Rename(names[0], names[1], disk.Replace)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// removeEmpty removes those of dirs that are empty directories.
func (r *run) removeEmpty(dirs []string) error {
	for _, dir := range dirs {
		if info, err := disk.Lstat(dir); err != nil && !errors.Is(err, syscall.ENOTDIR) {
			return err
		} else if info.Type != disk.Directory {
			continue
		}
		if err := r.batch.Remove(dir); err != nil && !errors.Is(err, fs.ErrExist) && !errors.Is(err, syscall.EBUSY) {
			return err
		}
	}
	return nil
}

// listSlots lists the paths in the staging directories, grouped by the Slot of the step that they belong to.
func (r *run) listSlots() (map[string][]string, error) {
	slots := map[string][]string{}
	for _, dir := range append([]string{r.Dir.Staging()}, r.outside...) {
		names, err := os.ReadDir(dir)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		for _, name := range names {
			end := strings.IndexAny(name.Name()+"-", "-.")
			slot := dir + "/" + name.Name()[:end]
			slots[slot] = append(slots[slot], dir+"/"+name.Name())
		}
	}
	return slots, nil
}
