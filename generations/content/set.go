package content

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/zeebo/blake3"

	"cinch/internal/disk"
)

// ErrUnknown means that a Provider holds nothing under a hash.
var ErrUnknown = errors.New("no such content")

// ErrMismatch means that content does not have the expected hash, because it has changed or is damaged.
var ErrMismatch = errors.New("content does not match its hash")

// Provider returns content by its hash. A Set is the Provider for a fresh build, and generations.Store for a stored
// generation.
type Provider interface {
	// Tree lists the tree with this hash.
	Tree(tree Hash) (Tree, error)
	// Copy writes the bytes of f, a file of tree, to w and checks their hash.
	// For a file outside any tree, tree is zero and only f.Hash counts.
	Copy(w io.Writer, tree Hash, f File) error
}

// Read returns the bytes of f, a file of tree, after checking their hash.
func Read(p Provider, tree Hash, f File) ([]byte, error) {
	var data bytes.Buffer
	err := p.Copy(&data, tree, f)
	return data.Bytes(), err
}

// Set is the content of a fresh build. Rendered text is held in memory; files
// of the source are only pointed to, and read when somebody needs them. It is
// safe for concurrent use, and its zero value is ready.
type Set struct {
	// Cache remembers what is derived from the content. It may be nil.
	Cache *Cache

	data  sync.Map // Hash to []byte
	paths sync.Map // Hash to the path of a file outside any tree
	trees sync.Map // Hash to treeSource
	// keptBytes is the size of the source's files that have been read into data.
	keptBytes atomic.Int64
}

type treeSource struct {
	dir   string
	files Tree
}

// AddBytes keeps data, which the caller must not change afterwards.
func (s *Set) AddBytes(data []byte) Hash {
	h := Sum(data)
	s.data.Store(h, data)
	return h
}

// AddFile notes that the file at path has hash h.
func (s *Set) AddFile(path string, h Hash) { s.paths.Store(h, path) }

// AddTree adds a tree to the set, and returns its hash. Each of its files must have been given to AddBytes or AddFile,
// or be on disk at its path below dir.
func (s *Set) AddTree(dir string, files Tree) Hash {
	h := files.Hash()
	s.trees.Store(h, treeSource{dir, files})
	return h
}

// With adds a copy of tree in which the file at path holds data.
func (s *Set) With(tree Hash, path string, data []byte) (Hash, error) {
	base, err := s.locate(tree)
	if err != nil {
		return Hash{}, err
	}
	old, _ := base.files.Find(path)
	files := slices.DeleteFunc(slices.Clone(base.files), func(f File) bool { return f.Path == path })
	return s.AddTree(base.dir, Sorted(append(files, File{Path: path, Hash: s.AddBytes(data), Exec: old.Exec}))), nil
}

// Join adds a tree that is made of other trees, and returns its hash. parts maps a relative directory to the tree that
// goes there; the directory "" is the top.
func (s *Set) Join(parts map[string]Hash) (Hash, error) {
	var files []File
	for prefix, tree := range parts {
		part, err := s.locate(tree)
		if err != nil {
			return Hash{}, err
		}
		for _, f := range part.files {
			if part.dir != "" {
				s.paths.LoadOrStore(f.Hash, part.dir+"/"+f.Path)
			}
			if prefix != "" {
				f.Path = prefix + "/" + f.Path
			}
			files = append(files, f)
		}
	}
	return s.AddTree("", Sorted(files)), nil
}

func (s *Set) locate(tree Hash) (treeSource, error) {
	found, ok := s.trees.Load(tree)
	if !ok {
		return treeSource{}, fmt.Errorf("tree %s: %w", tree.Short(), ErrUnknown)
	}
	return found.(treeSource), nil
}

// Without adds a copy of tree that lacks the files for whose paths drop is true.
func (s *Set) Without(tree Hash, drop func(path string) bool) (Hash, error) {
	base, err := s.locate(tree)
	if err != nil {
		return Hash{}, err
	}
	files := slices.DeleteFunc(slices.Clone(base.files), func(f File) bool { return drop(f.Path) })
	return s.AddTree(base.dir, files), nil
}

// Tree implements Provider.
func (s *Set) Tree(tree Hash) (Tree, error) {
	found, err := s.locate(tree)
	return found.files, err
}

// Copy implements Provider.
func (s *Set) Copy(w io.Writer, tree Hash, f File) error {
	if data, ok := s.data.Load(f.Hash); ok {
		_, err := w.Write(data.([]byte))
		return err
	}
	if path, ok := s.paths.Load(f.Hash); ok {
		return s.copyAndKeep(w, path.(string), f.Hash)
	}
	found, err := s.locate(tree)
	if err != nil {
		return err
	}
	return s.copyAndKeep(w, found.dir+"/"+f.Path, f.Hash)
}

// A new file of the source is read several times: to load the source, to store the file, and to write it to each home.
// So a Set keeps small files in memory once it has read them, up to these sizes for one file and in total.
const (
	maxKeptFile  = 64 << 10
	maxKeptBytes = 4 << 20
)

// streamAndKeep is Stream, but also keeps the file's bytes if there is room for them. A nil Set keeps nothing.
func (s *Set) streamAndKeep(w io.Writer, path string) (Hash, error) {
	if s == nil || s.keptBytes.Load() >= maxKeptBytes {
		return Stream(w, path)
	}
	var small smallFile
	h, err := Stream(io.MultiWriter(w, &small), path)
	if err == nil && small.size <= maxKeptFile {
		s.data.Store(h, small.data)
		s.keptBytes.Add(int64(small.size))
	}
	return h, err
}

// smallFile collects what is written to it, until that passes maxKeptFile.
type smallFile struct {
	data []byte
	size int
}

func (f *smallFile) Write(p []byte) (int, error) {
	if f.size += len(p); f.size <= maxKeptFile {
		f.data = append(f.data, p...)
	}
	return len(p), nil
}

// CopyFile writes the file at path to w, and fails if its hash was not want.
func CopyFile(w io.Writer, path string, want Hash) error {
	return (*Set)(nil).copyAndKeep(w, path, want)
}

func (s *Set) copyAndKeep(w io.Writer, path string, want Hash) error {
	got, err := s.streamAndKeep(w, path)
	if err == nil && got != want {
		return fmt.Errorf("%s: %w", path, ErrMismatch)
	}
	return err
}

type streamer struct {
	hasher *blake3.Hasher
	buffer [64 << 10]byte
}

var streamers = sync.Pool{New: func() any { return &streamer{hasher: blake3.New()} }}

// Stream writes the file at path to w and returns its hash.
func Stream(w io.Writer, path string) (h Hash, err error) {
	file, err := disk.Open(path)
	if err != nil {
		return h, err
	}
	defer file.Close()
	s := streamers.Get().(*streamer)
	defer streamers.Put(s)
	s.hasher.Reset()
	_, err = io.CopyBuffer(io.MultiWriter(s.hasher, w), file, s.buffer[:])
	s.hasher.Sum(h[:0])
	return h, err
}
