package content

import (
	"io"
	"io/fs"
	"iter"
	"maps"
	"path"

	"cinch/internal/disk"
)

// Writer fills a new directory, making the directories inside it on the way.
type Writer struct {
	FS   disk.FS
	Dir  string
	Perm fs.FileMode // the mode of directories and executables; other files get it without the execute bits
	made map[string]bool
}

// Mkdir creates the directory rel and its parents, up to and including w.Dir, whose rel is ".". It skips the
// directories that w has already made, and fails if any other one exists.
func (w *Writer) Mkdir(rel string) error {
	if w.made[rel] {
		return nil
	}
	if rel == "." {
		w.made = map[string]bool{}
	} else if err := w.Mkdir(path.Dir(rel)); err != nil {
		return err
	}
	w.made[rel] = true
	return w.FS.Mkdir(path.Join(w.Dir, rel), w.Perm)
}

// Made yields the directories made so far, as paths relative to w.Dir.
func (w *Writer) Made() iter.Seq[string] { return maps.Keys(w.made) }

// Place creates the directories above rel, and returns the full path of rel.
func (w *Writer) Place(rel string) (string, error) { return w.Dir + "/" + rel, w.Mkdir(path.Dir(rel)) }

// Write copies f, a file of tree, to f.Path below the directory.
func (w *Writer) Write(from Provider, tree Hash, f File) error {
	to, err := w.Place(f.Path)
	if err != nil {
		return err
	}
	return Write(w.FS, to, w.Perm, from, tree, f)
}

// Write copies f, a file of tree, to a new file at the path to, and checks its hash. The new file has the mode perm,
// without the execute bits unless f.Exec is set.
func Write(files disk.FS, to string, perm fs.FileMode, from Provider, tree Hash, f File) error {
	if !f.Exec {
		perm &^= 0o111
	}
	return files.Create(to, perm, func(w io.Writer) error { return from.Copy(w, tree, f) })
}
