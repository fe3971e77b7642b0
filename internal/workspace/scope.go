package workspace

import (
	"go.uber.org/zap"

	"cinch/build/inputs"
	"cinch/generations"
	"cinch/switch/ledger"
	"cinch/switch/scope"
)

// Scope opens the scope for reading.
func (w *Workspace) Scope() (*scope.Scope, error) {
	site, err := w.Site()
	if err == nil && w.scope == nil {
		if w.OwnsProcess {
			tuneCollector(ledger.DirOf(scope.StateDir(w.Env, site.Home), site.Project))
		}
		w.scope = scope.Open(scope.Options{
			Site: site, Env: w.Env, Log: w.Log,
			HasUnstagedEdit: func(path string) bool { return inputs.HasUnstagedEdit(w.Ctx, w.Env, path) },
		})
	}
	return w.scope, err
}

// OpenScope opens the scope: for writing, unless this is a dry run.
func (w *Workspace) OpenScope(dryRun bool) (*scope.Scope, error) {
	if dryRun {
		return w.Scope()
	}
	return w.Lock()
}

// Lock opens the scope for writing. Taking the lock undoes any interrupted switch, and Lock then shows a note.
func (w *Workspace) Lock() (*scope.Scope, error) {
	if w.locked {
		return w.scope, nil
	}
	s, err := w.Recover()
	if err == nil && s.Recovery.Interrupted && !s.Recovery.Committed {
		w.Note(s.Recovery.Summary())
	}
	return s, err
}

// Recover is like Lock, but shows no note about an interrupted switch. The caller reports Scope.Recovery itself.
func (w *Workspace) Recover() (*scope.Scope, error) {
	s, err := w.Scope()
	if err != nil || w.locked {
		return s, err
	}
	w.CatchSignals()
	done := w.Progress("Waiting for the lock")
	err = s.Lock(w.Ctx, "cinch "+w.Command, w.Wait)
	done()
	w.Log.Debug("locked", zap.Error(err))
	if w.locked = err == nil; w.locked {
		w.renewAdapter()
	}
	w.NoteRescued(s.Recovery.Rescued)
	return s, err
}

// Collect drops the generations that keep does not retain, and frees what nothing
// needs any more. It also returns how many fetched inputs it freed.
func (w *Workspace) Collect(keep scope.Retention) (collected *scope.Collected, inputs int, err error) {
	s, err := w.Scope()
	if err != nil {
		return nil, 0, err
	}
	done := w.Progress("Collecting")
	collected, err = s.Collect(w.Ctx, keep, w.Wait)
	done()
	if err != nil {
		return nil, 0, err
	}
	inputs, bytes, err := w.CollectInputs(s)
	collected.Bytes += bytes
	if err != nil {
		w.Note("unused inputs were not freed: " + err.Error())
	}
	return collected, inputs, nil
}

// LockStore takes a shared lock on the store, without locking the scope. gc cannot run while the lock is held.
func (w *Workspace) LockStore() (*scope.Scope, error) {
	s, err := w.Scope()
	if err == nil && !w.locked && !w.storeLocked {
		err = s.LockStore(w.Ctx, false, w.Wait)
		w.storeLocked = err == nil
	}
	return s, err
}

// MakeDirectories gives each of these generations a directory in the store, in which a person can browse its files. A
// switch does not make these directories, so a command that shows their paths calls this first.
func (w *Workspace) MakeDirectories(list []generations.Numbered) {
	ids, err := w.scope.WithoutDirectory(list)
	if err == nil && len(ids) > 0 {
		if _, err = w.LockStore(); err == nil {
			err = w.scope.MakeDirectories(ids)
		}
	}
	if err != nil {
		w.Note("the directories for browsing some generations could not be made: " + err.Error())
	}
}

// NoteRescued adds a note for each backup that was made because another program wrote a file during a switch.
func (w *Workspace) NoteRescued(ids []string) {
	for _, id := range ids {
		w.Note("another program wrote a file while cinch was switching it; that version is kept as backup " + id)
	}
}
