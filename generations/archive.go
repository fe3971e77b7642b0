package generations

import (
	"archive/zip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"sync"

	"cinch/generations/content"
	"cinch/internal/disk"
)

// A small tree is stored as one zip archive, because creating many files takes far longer than writing their bytes. A
// larger tree is stored as a directory, so that its next version can hard-link the files that did not change.
const (
	archiveSuffix   = ".zip"
	maxArchiveSize  = 256 << 10
	maxArchiveFiles = 100
)

var errTooLargeForArchive = errors.New("the tree is too large for an archive")

// archiveBuffer holds an archive while it is written, and refuses to grow past the limit.
type archiveBuffer struct{ data []byte }

var archiveBuffers = sync.Pool{New: func() any { return new(archiveBuffer) }}

func (b *archiveBuffer) Write(p []byte) (int, error) {
	if len(b.data)+len(p) > maxArchiveSize {
		return 0, errTooLargeForArchive
	}
	b.data = append(b.data, p...)
	return len(p), nil
}

// writeArchive creates an archive of a tree at path. If the tree is too large, it
// creates nothing and returns errTooLargeForArchive.
func writeArchive(to disk.FS, path string, from content.Provider, tree content.Hash) error {
	files, err := from.Tree(tree)
	if err != nil {
		return err
	} else if len(files) > maxArchiveFiles {
		return errTooLargeForArchive
	}
	buffer := archiveBuffers.Get().(*archiveBuffer)
	defer archiveBuffers.Put(buffer)
	buffer.data = buffer.data[:0]
	archive := zip.NewWriter(buffer)
	for _, f := range files {
		header := &zip.FileHeader{Name: f.Path, Method: zip.Store}
		header.SetMode(0o600)
		if f.Exec {
			header.SetMode(0o700)
		}
		member, err := archive.CreateHeader(header)
		if err == nil {
			err = from.Copy(member, tree, f)
		}
		if err != nil {
			return err
		}
	}
	if err := archive.Close(); err != nil {
		return err
	}
	return disk.WriteFile(to, path, 0o600, buffer.data)
}

// readArchive calls use with each file of the archive at path for which wanted is true.
func readArchive(path string, wanted func(name string) bool, use func(content.File, []byte)) error {
	file, err := disk.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	archive, err := zip.NewReader(file, file.Info.Size)
	for i := 0; err == nil && i < len(archive.File); i++ {
		if member := archive.File[i]; wanted(member.Name) {
			var data []byte
			if data, err = readMember(member); err == nil {
				use(content.File{Path: member.Name, Hash: content.Sum(data), Exec: member.Mode()&0o100 != 0}, data)
			}
		}
	}
	if _, unreadable := errors.AsType[*fs.PathError](err); err != nil && !unreadable {
		return fmt.Errorf("%w: %w", content.ErrMismatch, err)
	}
	return err
}

func readMember(member *zip.File) ([]byte, error) {
	reader, err := member.OpenRaw()
	if err != nil {
		return nil, err
	}
	data := make([]byte, min(member.UncompressedSize64, maxArchiveSize))
	_, err = io.ReadFull(reader, data)
	return data, err
}

// archivedTree lists a tree's archive, and checks the hash of the whole tree.
func (s *Store) archivedTree(tree content.Hash) (files content.Tree, err error) {
	path := s.archivePath(tree)
	all := func(string) bool { return true }
	err = readArchive(path, all, func(f content.File, _ []byte) { files = append(files, f) })
	if err == nil && files.Hash() != tree {
		err = content.ErrMismatch
	}
	return files, damaged(path, err)
}

// archivedFile returns the bytes of one file in a tree's archive, after checking their hash.
func (s *Store) archivedFile(tree content.Hash, wanted content.File) (data []byte, err error) {
	path, found := s.archivePath(tree), content.Hash{}
	err = readArchive(path, func(name string) bool { return name == wanted.Path }, func(f content.File, bytes []byte) {
		found, data = f.Hash, bytes
	})
	if err == nil && found != wanted.Hash {
		err = content.ErrMismatch
	}
	return data, damaged(path, err)
}
