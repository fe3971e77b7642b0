package generations

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"cinch/generations/content"
	"cinch/internal/disk"
)

// The store's directories.
const (
	generationsDir = "generations"
	treesDir       = "trees"
	filesDir       = "files"
	tempDir        = "tmp"
	manifestName   = "manifest.json"
	manifestSuffix = ".json"
)

// MaxStateFile bounds the size of a manifest, ledger or journal.
const MaxStateFile = 1 << 30

// ErrDamaged means that something in the store is missing or does not match its hash.
var ErrDamaged = errors.New("the store is damaged")

var errMissing = errors.New("is missing")

// Store keeps generations and their contents, each once, under their hashes. It is a content.Provider, and checks the
// hash of everything that it reads.
type Store struct {
	Dir   string
	Cache *content.Cache // may be nil
}

// objectName returns the name of a stored file or tree: the first half of its hash. A symlink to such a short name fits
// in its inode, and needs no disk block of its own.
func objectName(h content.Hash) string { return h.String()[:32] }

func (s *Store) treePath(h content.Hash) string { return s.Dir + "/" + treesDir + "/" + objectName(h) }
func (s *Store) filePath(h content.Hash) string { return s.Dir + "/" + filesDir + "/" + objectName(h) }

func (s *Store) archivePath(h content.Hash) string   { return s.treePath(h) + archiveSuffix }
func (s *Store) manifestPath(id content.Hash) string { return s.Path(id) + manifestSuffix }

// Path returns the directory in which a person can browse the generation. The directory exists only if the generation
// was stored with Put.RenderShared set.
func (s *Store) Path(id content.Hash) string { return s.Dir + "/" + generationsDir + "/" + id.String() }

// Dirs lists the store's directories, which the caller must create before it calls Lock.
func (s *Store) Dirs() (dirs []string) {
	for _, dir := range []string{generationsDir, treesDir, filesDir, tempDir} {
		dirs = append(dirs, s.Dir+"/"+dir)
	}
	return dirs
}

// Lock locks the store. Collect needs the exclusive lock, and all other work needs only the shared one.
func (s *Store) Lock(ctx context.Context, exclusive bool, wait time.Duration) (unlock func(), err error) {
	unlock, err = disk.Lock(ctx, s.Dir+"/store.lock", exclusive, wait)
	if errors.Is(err, disk.ErrLocked) {
		err = fmt.Errorf("the store is %w by another cinch command; gave up after %s (--wait)", err, wait)
	}
	return unlock, err
}

// TempDir makes a directory on the store's file system, for Put. Collect removes it if the caller
// does not.
func (s *Store) TempDir() (string, error) { return os.MkdirTemp(s.Dir+"/"+tempDir, "") }

// damaged turns the error for a missing or altered object into ErrDamaged, and returns other errors as they are.
func damaged(path string, cause error) error {
	const advice = "run `cinch build` with the same source to repair it"
	if errors.Is(cause, fs.ErrNotExist) {
		return fmt.Errorf("%w: %s %w; %s", ErrDamaged, path, errMissing, advice)
	}
	if errors.Is(cause, content.ErrMismatch) || errors.Is(cause, disk.ErrIrregular) {
		return fmt.Errorf("%w: %s does not match its hash; %s", ErrDamaged, path, advice)
	}
	return cause
}

// errorOfEitherForm picks the error to report for an object that can be stored in two forms, such
// as an archive and a directory. It returns nil if either form was read, and prefers any other
// error to "is missing".
func errorOfEitherForm(first, second error) error {
	if second == nil || errors.Is(first, errMissing) && !errors.Is(second, errMissing) {
		return second
	}
	return first
}

// Tree implements content.Provider.
func (s *Store) Tree(tree content.Hash) (content.Tree, error) {
	files, archiveErr := s.archivedTree(tree)
	if archiveErr == nil {
		return files, nil
	}
	files, err := s.unpackedTree(tree)
	return files, errorOfEitherForm(archiveErr, err)
}

// unpackedTree lists a tree's directory, and checks the hash of the whole tree.
func (s *Store) unpackedTree(tree content.Hash) (content.Tree, error) {
	path := s.treePath(tree)
	listing, err := s.Cache.Dir(path)
	if err == nil && listing.Files.Hash() != tree {
		err = content.ErrMismatch
	}
	if err != nil {
		return nil, damaged(path, err)
	}
	return listing.Files, nil
}

// Copy implements content.Provider.
func (s *Store) Copy(w io.Writer, tree content.Hash, f content.File) error {
	if tree.IsZero() {
		path := s.filePath(f.Hash)
		return damaged(path, content.CopyFile(w, path, f.Hash))
	}
	data, archiveErr := s.archivedFile(tree, f)
	if archiveErr == nil {
		_, err := w.Write(data)
		return err
	}
	path := s.treePath(tree) + "/" + f.Path
	err := content.CopyFile(w, path, f.Hash)
	if damage := damaged(path, err); errors.Is(damage, ErrDamaged) {
		return errorOfEitherForm(archiveErr, damage)
	}
	return err
}

// Check returns an error unless the store has e's content, undamaged.
func (s *Store) Check(e *Entry) error {
	if e.Content.IsZero() {
		return nil
	}
	if e.holdsTree() {
		_, err := s.Tree(e.Content)
		return err
	}
	path := s.filePath(e.Content)
	file, err := s.Cache.File(path)
	if err == nil && file.Hash != e.Content {
		err = content.ErrMismatch
	}
	return damaged(path, err)
}

func (e *Entry) holdsTree() bool { return e.Kind == Tree || e.Kind == Registration }

// Get reads a stored generation. It looks for the manifest in ID.json, and then in ID/manifest.json, which is the only
// copy that release 0.1.0 wrote.
func (s *Store) Get(id content.Hash) (*Generation, error) {
	g, fileErr := s.readManifest(s.manifestPath(id), id)
	if fileErr == nil {
		return g, nil
	}
	g, err := s.readManifest(s.Path(id)+"/"+manifestName, id)
	return g, errorOfEitherForm(fileErr, err)
}

func (s *Store) readManifest(path string, id content.Hash) (*Generation, error) {
	encoded, err := disk.ReadFile(path, MaxStateFile)
	if err == nil && content.Sum(encoded) != id {
		err = content.ErrMismatch
	}
	if err != nil {
		return nil, damaged(path, err)
	}
	g := &Generation{Contents: s, encoded: func() encodedManifest { return encodedManifest{encoded, id} }}
	if err := Decode(path, encoded, ManifestVersion, &g.Manifest); err != nil {
		return nil, err
	}
	return g, nil
}

// Origins reads a generation's Origins from the store. h is the hash that Put returned.
func (s *Store) Origins(h content.Hash) (origins Origins, err error) {
	data, err := content.Read(s, content.Hash{}, content.File{Hash: h})
	if err == nil {
		err = json.Unmarshal(data, &origins)
	}
	return origins, err
}

// Find returns the ids of the stored generations that start with prefix.
func (s *Store) Find(prefix string) ([]content.Hash, error) {
	dirs, err := os.ReadDir(filepath.Join(s.Dir, generationsDir))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var ids []content.Hash
	for _, dir := range dirs {
		var id content.Hash
		name := strings.TrimSuffix(dir.Name(), manifestSuffix)
		if strings.HasPrefix(name, prefix) && id.UnmarshalText([]byte(name)) == nil {
			ids = append(ids, id)
		}
	}
	return slices.Compact(ids), err
}
