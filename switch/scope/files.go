package scope

import (
	"context"

	"cinch/internal/disk"
	"cinch/switch/ledger"
	"cinch/switch/plan"
)

// changingFilesFlag is the name of a file in the staging directory. The file exists while ChangeFiles runs, from
// before its first rename, so that a reader can tell a change of the source from a switch.
const changingFilesFlag = "/changes-source"

// LedgerEdit is a change to one owner's part of the ledger. Apply must replace
// slices rather than edit them.
type LedgerEdit struct {
	Owner string
	Apply func(*ledger.Owner)
}

// ChangeFiles changes the files of a source. It makes the backups and runs the steps of work, and applies edit to the
// ledger unless edit is nil; all of that happens or none. The scope must be locked. The next Lock undoes a change that
// was interrupted.
func (s *Scope) ChangeFiles(ctx context.Context, work plan.Work, edit *LedgerEdit) error {
	current, err := s.Ledger()
	if err != nil {
		return err
	} else if !s.locked() {
		return ErrNotLocked
	}
	// Writing the ledger's next revision commits the change, so a revision is written even without an edit.
	if edit == nil {
		work.Ledger = new(*current)
		work.Ledger.Revision++
		if current.Owners == nil {
			work.Ledger.Owners = map[string]*ledger.Owner{}
		}
	} else {
		var own *ledger.Owner
		work.Ledger, own = current.Next(edit.Owner)
		edit.Apply(own)
	}
	work.Ledger.Project = s.Site.Project
	_, err = s.activator().Apply(ctx, &work, func(batch *disk.Batch, staging string) error {
		return disk.WriteFile(batch, staging+changingFilesFlag, 0o600, nil)
	})
	if err == nil && edit == nil {
		*current = *work.Ledger // update in place, so that an earlier plan can still be applied
	} else {
		s.reread()
	}
	return err
}

// ChangingFiles reports whether a ChangeFiles has begun and not ended.
func (s *Scope) ChangingFiles() (bool, error) {
	info, err := disk.Lstat(s.Dir.Staging() + changingFilesFlag)
	return info.Type != disk.Absent, err
}
