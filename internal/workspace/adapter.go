package workspace

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"cinch/emitters"
	"cinch/emitters/hook"
	"cinch/generations"
	"cinch/internal/disk"
	"cinch/switch/ledger"
	"cinch/switch/scope"
)

// adapterPath returns the path, in the state directory, of the adapter: the copy of cinch that hooks run.
func (w *Workspace) adapterPath() string { return filepath.Join(w.scope.State, hook.AdapterPath) }

// installAdapter copies cinch into the state directory, if a generation's hooks or secrets run cinch
// and no copy is there yet.
func (w *Workspace) installAdapter(g *generations.Generation) error {
	if !slices.ContainsFunc(g.Manifest.Entries, emitters.StartsCinch) {
		return nil
	}
	return w.copyAdapterIfMissing()
}

// restoreAdapter copies cinch into the state directory if the copy is gone, but a live hook or server still runs it.
// A failure is only noted, because the caller's own work does not need the copy.
func (w *Workspace) restoreAdapter() {
	l, err := w.scope.Ledger()
	if err != nil {
		return // the caller reports a ledger that it needs
	}
	for _, owner := range l.Owners {
		if slices.ContainsFunc(owner.Records, func(r ledger.Record) bool { return emitters.StartsCinch(r.Entry) }) {
			if err := w.copyAdapterIfMissing(); err != nil {
				w.Note(err.Error())
			}
			return
		}
	}
}

func (w *Workspace) copyAdapterIfMissing() error {
	installed, err := disk.Stat(w.adapterPath())
	if err == nil && installed.Type == disk.Absent {
		err = w.copyAdapter(installed)
	}
	if err != nil {
		return fmt.Errorf("cannot install the copy of cinch that hooks run: %w", err)
	}
	return nil
}

// linkAdapter links the copy of cinch into the default state directory, if XDG_STATE_HOME has moved the state. An
// agent that was started without that variable, as from the desktop, can then still run hooks. An existing copy in
// the default directory is kept.
func (w *Workspace) linkAdapter() error {
	link := filepath.Join(scope.StateDir(nil, w.site.Home), hook.AdapterPath)
	if link == w.adapterPath() {
		return nil
	}
	if installed, err := disk.Stat(w.adapterPath()); err != nil || installed.Type == disk.Absent {
		return err
	}
	if found, err := disk.Stat(link); err != nil || found.Type != disk.Absent {
		return err
	}
	files := w.scope.FS
	// A link that leads nowhere may be there, from a state directory that has moved.
	if err := cmp.Or(disk.MkdirAll(files, filepath.Dir(link), 0o700), disk.RemoveAll(files, link)); err != nil {
		return err
	}
	return files.Symlink(w.adapterPath(), link)
}

// renewAdapter updates the copy of cinch in the state directory, if there is one. An older copy still works, so a
// failure does not stop the command.
func (w *Workspace) renewAdapter() {
	installed, err := disk.Stat(w.adapterPath())
	if err == nil && installed.Type != disk.Absent {
		err = w.copyAdapter(installed)
	}
	if err != nil {
		w.Note("the copy of cinch that hooks run was not renewed: " + err.Error())
	}
}

// copyAdapter replaces the installed copy of cinch, unless it is up to date. The copy's mtime is set to the ctime of
// the program that it was copied from, so a later call can tell that the two are equal without reading either.
func (w *Workspace) copyAdapter(installed disk.Info) error {
	program, err := w.cinchProgram()
	if program == "" {
		return err
	}
	original, err := disk.Stat(program)
	if err != nil ||
		installed.Exec() && installed.Size == original.Size && installed.Modified.Unix() == original.Changed.Unix() {
		return err
	}
	files, unfinished := w.scope.FS, filepath.Join(string(w.scope.Dir), "adapter.new")
	if err := disk.RemoveAll(files, unfinished); err != nil {
		return err
	}
	defer files.Remove(unfinished) //nolint:errcheck // After the rename there is nothing to remove.
	reader, err := disk.Open(program)
	if err != nil {
		return err
	}
	defer reader.Close()
	err = disk.CopyLarge(files, unfinished, 0o700, reader)
	if err != nil || !w.OwnsProcess && !w.isAdapter(unfinished) {
		return err
	}
	err = cmp.Or(os.Chtimes(unfinished, time.Time{}, original.Changed), files.Sync(unfinished),
		disk.MkdirAll(files, filepath.Dir(w.adapterPath()), 0o700))
	if err != nil {
		return err
	}
	return files.Rename(unfinished, w.adapterPath(), disk.Replace)
}

// cinchProgram returns the path of the cinch to copy: the running program or, if that only uses cinch as a library, the
// cinch on PATH. It returns "" if there is none.
func (w *Workspace) cinchProgram() (string, error) {
	if w.OwnsProcess {
		return os.Executable()
	}
	return w.Env.Program("cinch"), nil
}

// canInstallAdapter reports whether a switch by this program would find a cinch to copy.
func (w *Workspace) canInstallAdapter() bool {
	if w.OwnsProcess {
		return true
	}
	program := w.Env.Program("cinch")
	return program != "" && w.isAdapter(program)
}

// isAdapter reports whether a program found on PATH can run hooks. An older cinch cannot.
func (w *Workspace) isAdapter(program string) bool {
	answer, err := w.Env.Run(w.Ctx, 10*time.Second, "/", program, hook.Command, hook.Identify)
	return err == nil && string(answer) == hook.Command+"\n"
}
