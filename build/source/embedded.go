package source

import (
	"errors"
	"io/fs"
	"path"

	"cinch/generations/content"
	"cinch/internal/disk"
)

// embedded is a volume that is compiled into a program. Its files are kept in memory. embed.FS has no file modes, so a
// file counts as executable if it starts with #!.
type embedded struct {
	fsys     fs.FS
	contents *content.Set
}

func (e embedded) stat(dir, name string) (string, disk.Info, error) {
	real := path.Join(dir, name)
	info, err := fs.Lstat(e.fsys, real)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return real, disk.Info{}, nil
	case err != nil:
		return real, disk.Info{}, err
	case info.IsDir():
		return real, disk.Info{Type: disk.Directory}, nil
	case info.Mode().IsRegular():
		return real, disk.Info{Type: disk.Regular, Size: info.Size()}, nil
	}
	return real, disk.Info{}, disk.ErrIrregular
}

func (e embedded) list(dir string) ([]fs.DirEntry, error) { return fs.ReadDir(e.fsys, dir) }

func (e embedded) read(file string, limit int64) ([]byte, error) {
	if info, err := fs.Stat(e.fsys, file); err == nil && info.Size() > limit {
		return nil, disk.TooLarge(limit)
	}
	return fs.ReadFile(e.fsys, file)
}

func (embedded) top() string { return "." }

func (embedded) markUsed(string) {}

func (embedded) markSearched(string) {}

func (e embedded) filter(real string) (*content.Filter, error) { return filterAbove(e, ".", real) }

func (embedded) ahead(string) *content.Ahead { return nil }

func (e embedded) tree(dir string, o treeOptions) (content.Tree, error) {
	w := treeWalk{treeOptions: o, volume: e, hash: func(real string) (content.File, error) {
		data, err := fs.ReadFile(e.fsys, real)
		return content.File{Hash: e.contents.AddBytes(data), Exec: isScript(data)}, err
	}}
	return w.list(dir, nil)
}
