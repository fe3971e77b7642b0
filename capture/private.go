package capture

import (
	"io/fs"
	"os"
	"path/filepath"

	"cinch/capture/draft"
	"cinch/generations"
	"cinch/internal/disk"
	"cinch/internal/workspace"
)

// keepPrivate makes the source's new file rel private if the group or others cannot read the original in a home.
func (w *writer) keepPrivate(rel string, original generations.Path) {
	path := realPath(w.site.Abs(original))
	closed := func(path string, needed fs.FileMode) bool {
		info, err := disk.Stat(path)
		return err == nil && info.Type != disk.Absent && info.Perm&needed != needed
	}
	private := closed(path, 0o044)
	for dir := filepath.Dir(path); !private && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, hasSource := generations.Below(dir, w.draft.Dir); hasSource {
			break // this directory, and those above it, guard the copy too
		}
		private = closed(dir, 0o011)
	}
	if private {
		w.fail(w.draft.KeepPrivate(rel))
	}
}

// keepMainPrivate makes a new agentic.toml private if it has a value from a private file.
func (w *writer) keepMainPrivate() {
	seen := map[generations.Path]bool{}
	for item := range w.written {
		if item.Key != nil && !seen[item.Path] {
			seen[item.Path] = true
			w.keepPrivate(w.sources.main, item.Path)
		}
	}
}

// commitNewSource calls commit, which writes the draft of a new source. If that creates the source's directory, only
// the user may enter it afterwards. A project's source is for everybody who can read the project.
func commitNewSource(ws *workspace.Workspace, d *draft.Draft, commit func() error) error {
	isNew := isAbsent(d.Dir)
	if err := commit(); err != nil || !isNew || ws.Project {
		return err
	}
	return os.Chmod(d.Dir, 0o700)
}
