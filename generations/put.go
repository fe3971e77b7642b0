package generations

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"sync/atomic"

	"github.com/go-json-experiment/json"

	"cinch/generations/content"
	"cinch/internal/disk"
)

// Put is a request to store a generation. Its caller holds the store's lock.
type Put struct {
	Generation *Generation
	// Batch takes the writes; the generation is durable once it is flushed.
	Batch *disk.Batch
	// Temp is a directory for temporary files, on the store's file system. The caller creates and removes it.
	Temp string
	// RenderShared, if set, makes Put also write the directory in which a person can browse the generation. It returns
	// the text of a shared file that has only the given entries, which all belong to one target.
	RenderShared func(entries []*Entry) ([]byte, error)
	// Live lists, by item, the hashes of the content that is live now, and so is already stored durably. Put does not
	// check that content again. It checks anything else that it finds in the store, and replaces what is damaged. A new
	// version of an item's tree hard-links the unchanged files of the live version.
	Live map[string][]content.Hash
}

type putter struct {
	Put
	store *Store
	temps atomic.Int64
}

// Put stores a generation, and returns the hash to give to Store.Origins. Each file or tree enters the store by one
// rename, so other processes never see it half written.
func (s *Store) Put(request Put) (origins content.Hash, err error) {
	p := &putter{Put: request, store: s}
	// Creating and renaming files is faster in a small directory, so each Put makes its own directory inside Temp.
	p.Temp += "/objects-" + p.Generation.ID().Short()
	if err := p.Batch.Mkdir(p.Temp, 0o700); err != nil {
		return origins, err
	}
	p.Batch.TouchName(s.Dir + "/" + treesDir) // the store's directories may be new, and not yet synced
	seen := map[content.Hash]bool{{}: true}
	for _, hashes := range p.Live {
		for _, h := range hashes {
			seen[h] = true
		}
	}
	var wanted []*Entry
	for i := range p.Generation.Manifest.Entries {
		if e := &p.Generation.Manifest.Entries[i]; !seen[e.Content] {
			seen[e.Content] = true
			wanted = append(wanted, e)
		}
	}
	err = disk.Each(1+len(wanted), func(i int) (err error) {
		if i > 0 {
			return p.content(wanted[i-1], p.Generation.Contents)
		}
		if origins, err = p.origins(); err == nil {
			err = p.manifest()
		}
		return err
	})
	if err == nil && p.RenderShared != nil {
		err = p.directory()
	}
	return origins, err
}

func (p *putter) temp() string { return fmt.Sprintf("%s/%d", p.Temp, p.temps.Add(1)) }

func (p *putter) origins() (content.Hash, error) {
	if p.Generation.Origins == nil {
		return content.Hash{}, nil
	}
	data, err := json.Marshal(p.Generation.Origins, json.Deterministic(true))
	if err != nil {
		return content.Hash{}, err
	}
	return p.bytes(data)
}

func (p *putter) bytes(data []byte) (content.Hash, error) {
	var set content.Set
	h := set.AddBytes(data)
	return h, p.content(&Entry{Kind: File, Content: h}, &set)
}

// object is one file or directory of the store.
type object struct {
	path string
	// check fails if the object at path is damaged. For a directory, it lists the files inside.
	check func() (content.Tree, error)
	write func(temp string) error
}

func (p *putter) manifest() error {
	path := p.store.manifestPath(p.Generation.ID())
	return p.object(object{
		path:  path,
		check: func() (content.Tree, error) { return nil, content.CopyFile(io.Discard, path, p.Generation.ID()) },
		write: func(temp string) error { return disk.WriteFile(p.Batch, temp, 0o600, p.Generation.encoded().text) },
	})
}

// content stores e's content. A tree becomes an archive, unless it is too large, it is stored as a
// directory already, or the generation is to be browsed.
func (p *putter) content(e *Entry, from content.Provider) error {
	if !e.holdsTree() {
		return p.object(object{
			path:  p.store.filePath(e.Content),
			check: func() (content.Tree, error) { return nil, p.store.Check(e) },
			write: func(temp string) error {
				file := content.File{Hash: e.Content, Exec: e.Exec}
				return content.Write(p.Batch, temp, 0o700, from, content.Hash{}, file)
			},
		})
	}
	directory := object{
		path:  p.store.treePath(e.Content),
		check: func() (content.Tree, error) { return p.store.unpackedTree(e.Content) },
		write: func(temp string) error { return p.tree(temp, e, from) },
	}
	if found, err := disk.Lstat(directory.path); err != nil {
		return err
	} else if found.Type != disk.Absent || p.RenderShared != nil {
		return p.object(directory)
	}
	err := p.object(object{
		path: p.store.archivePath(e.Content),
		check: func() (content.Tree, error) {
			_, err := p.store.archivedTree(e.Content)
			return nil, err
		},
		write: func(temp string) error { return writeArchive(p.Batch, temp, from, e.Content) },
	})
	if errors.Is(err, errTooLargeForArchive) {
		return p.object(directory)
	}
	return err
}

// object stores o, unless the store has an undamaged copy.
func (p *putter) object(o object) error {
	found, err := disk.Lstat(o.path)
	if err != nil || found.Type != disk.Absent && p.reuse(o) == nil {
		return err
	}
	temp := p.temp()
	if err := o.write(temp); err != nil {
		return err
	}
	if won, err := p.publish(temp, o.path, found); won || err != nil {
		return err
	}
	return p.reuse(o)
}

// reuse checks that an object in the store still matches its hash. It also has the batch sync the object, since the
// process that wrote it may have died before it was safe on disk.
func (p *putter) reuse(o object) error {
	files, err := o.check()
	if err != nil {
		return err
	}
	p.Batch.Touch(o.path)
	for _, f := range files {
		for rel := f.Path; rel != "."; rel = path.Dir(rel) {
			p.Batch.Touch(o.path + "/" + rel)
		}
	}
	return nil
}

func (p *putter) tree(dir string, e *Entry, from content.Provider) error {
	files, err := from.Tree(e.Content)
	if err != nil {
		return err
	}
	var earlier content.Tree
	var earlierDir string
	if live := p.Live[e.Item]; len(live) > 0 {
		earlier, _ = p.store.unpackedTree(live[0]) // an archived or damaged tree has no files to link to
		earlierDir = p.store.treePath(live[0])
	}
	w := content.Writer{FS: p.Batch, Dir: dir, Perm: 0o700}
	err = w.Mkdir(".")
	for i := 0; i < len(files) && err == nil; i++ {
		var to string
		if to, err = w.Place(files[i].Path); err != nil {
			break
		}
		if !earlier.Has(files[i]) || p.Batch.Link(earlierDir+"/"+files[i].Path, to) != nil {
			err = w.Write(from, e.Content, files[i])
		}
	}
	return err
}

// publish renames temp to final. If found describes a damaged object at final, that object is moved
// away first. It reports false if another process has stored the same content meanwhile.
func (p *putter) publish(temp, final string, found disk.Info) (bool, error) {
	if found.Type != disk.Absent {
		if err := disk.Move(p.Batch, final, p.temp()); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return false, err
		}
	}
	if err := disk.Move(p.Batch, temp, final); !errors.Is(err, fs.ErrExist) {
		return true, err
	}
	return false, nil
}
