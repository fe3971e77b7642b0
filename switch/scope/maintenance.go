package scope

import (
	"context"
	"fmt"
	"time"

	"cinch/generations"
	"cinch/switch/ledger"
	"cinch/switch/plan"
)

// Retention says which generations gc keeps in the history: the current one, the newest Keep, and any that is younger
// than OlderThan. If both limits are nil, all stay.
type Retention struct {
	Keep      *int
	OlderThan *time.Duration
	// Owner, if set, limits gc to that owner's history.
	Owner string
}

// Collected is what Collect did.
type Collected struct {
	// Dropped lists, by owner, the numbers that left the history.
	Dropped map[string][]int `json:"dropped"`
	generations.Freed
	// Roots is the stored content that some scope still needs.
	Roots generations.Roots `json:"-"`
}

// Collect drops old generations from this scope's history, and deletes stored content that no scope needs. It locks the
// scope, and the store exclusively; both stay locked until Close.
func (s *Scope) Collect(ctx context.Context, keep Retention, wait time.Duration) (*Collected, error) {
	if err := s.lockScope(ctx, "cinch gc", wait); err != nil {
		return nil, err
	}
	if err := s.LockStore(ctx, true, wait); err != nil {
		return nil, err
	}
	c := &Collected{Dropped: map[string][]int{}}
	if err := s.trim(keep, c.Dropped); err != nil {
		return nil, err
	}
	dirs, err := ledger.Dirs(s.State)
	if err != nil {
		return nil, err
	}
	// The journal of an unfinished switch keeps nothing in the store. Undoing a switch needs only its staging
	// directory, and the ledger already names all that a committed switch needs.
	for _, dir := range dirs {
		l, err := ledger.Read(dir.Ledger())
		if err != nil {
			return nil, fmt.Errorf("gc cannot tell what is still needed, and freed nothing: %w", err)
		}
		l.AddRoots(&c.Roots)
	}
	c.Freed, err = s.Store.Collect(s.FS, c.Roots)
	return c, err
}

func (s *Scope) trim(keep Retention, dropped map[string][]int) error {
	current, err := s.Ledger()
	if err != nil || keep.Keep == nil && keep.OlderThan == nil {
		return err
	}
	last, since := 0, time.Now().AddDate(1000, 0, 0)
	if keep.Keep != nil {
		last = *keep.Keep
	}
	if keep.OlderThan != nil {
		since = time.Now().Add(-*keep.OlderThan)
	}
	for name, own := range current.Owners {
		history := own.History
		if numbers := history.Trim(last, since); len(numbers) > 0 && (keep.Owner == "" || keep.Owner == name) {
			if err := s.Update(name, func(own *ledger.Owner) {
				own.History = history
				own.DropUnusedOriginals()
			}); err != nil {
				return err
			}
			dropped[name] = numbers
		}
	}
	return nil
}

// Restore puts a backup back where it came from, after making a new backup of what is there now. It returns the
// restored backup, and the id of the new one or "". The scope must be locked.
func (s *Scope) Restore(ctx context.Context, id string) (restored *ledger.Backup, saved string, err error) {
	current, err := s.Ledger()
	if err == nil {
		restored, err = s.Backups.Get(id)
	}
	if err != nil {
		return nil, "", err
	}
	request := plan.Request{Site: s.Site, Ledger: current, Backups: s.Backups, Store: s.Store, Managed: s.Managed(ctx)}
	for _, own := range current.Owners {
		request.Protected = append(request.Protected, own.Protected...)
	}
	if request.Generation, err = generations.Empty(generations.DefaultOwner, false); err != nil {
		return nil, "", err
	}
	work, err := plan.RestoreBackup(request, restored)
	if err != nil {
		return nil, "", err
	}
	if len(work.Backups) > 0 {
		saved = work.Backups[0].Name()
	}
	defer s.reread()
	_, err = s.activator().Apply(ctx, work, nil)
	return restored, saved, err
}
