package activate

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"cinch/internal/disk"
)

const (
	// lockPerm is the mode of a lock directory that cinch created. No agent creates a read-only directory, so
	// a recovery can tell cinch's locks from an agent's.
	lockPerm = 0o500
	// lockStale is the age at which the agents treat a lock as abandoned, and take it.
	lockStale = 10 * time.Second
	lockWait  = lockStale + 5*time.Second
)

// withLocks calls work while holding an agent's locks, which are directories.
func (r *run) withLocks(ctx context.Context, locks []string, work func() error) error {
	if len(locks) == 0 {
		return work()
	}
	if err := r.lock(ctx, locks[0]); errors.Is(err, fs.ErrNotExist) {
		return r.withLocks(ctx, locks[1:], work) // the lock's parent is absent, so there is no file to protect
	} else if err != nil {
		return err
	}
	taken := time.Now()
	err := r.withLocks(ctx, locks[1:], work)
	// No agent has taken over a lock this young, so it is still cinch's. Remove it directly: unlock knows cinch's locks
	// by their mode, which some file systems do not keep.
	if time.Since(taken) < lockStale {
		return errors.Join(err, r.batch.Remove(locks[0]))
	}
	return errors.Join(err, r.unlock(locks[0]))
}

func (r *run) lock(ctx context.Context, path string) error {
	for deadline := time.Now().Add(lockWait); ctx.Err() == nil; time.Sleep(time.Millisecond / 2) {
		if err := r.batch.Mkdir(path, lockPerm); !errors.Is(err, fs.ErrExist) {
			return err
		}
		if held, _ := disk.Lstat(path); held.Type == disk.Directory && time.Since(held.Modified) > lockStale {
			_ = r.batch.Remove(path) // another program may remove it first; the next Mkdir decides
		}
		if time.Now().After(deadline) {
			return fmt.Errorf("another program has kept the lock %s for %s; close the agent and try again",
				path, lockWait)
		}
	}
	return ctx.Err()
}

// unlock removes a lock if cinch made it.
func (r *run) unlock(path string) error {
	if held, err := disk.Lstat(path); err != nil || held.Type != disk.Directory || held.Perm != lockPerm {
		return err
	}
	return r.batch.Remove(path)
}
