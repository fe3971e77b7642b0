// Package live looks at the files that agents read, and never changes them.
package live

import (
	"errors"
	"io/fs"
	"os"
	"strings"
	"time"

	"cinch/generations"
	"cinch/generations/content"
	"cinch/internal/disk"
	"cinch/switch/document"
	"cinch/switch/shared"
)

// Snapshot is the content of one path at one moment. Symlinks are not followed.
type Snapshot struct {
	Type disk.Type
	// Listing has the files of a directory. For a regular file it has one file, with an empty Path.
	content.Listing
	Target string // the target of a symlink
}

// Look takes a snapshot of path. With a nil cache it reads and hashes every file.
func Look(cache *content.Cache, path string) (s Snapshot, err error) {
	if listing, ok := cache.Unchanged(path); ok {
		return Snapshot{Type: disk.Directory, Listing: listing}, nil
	}
	info, err := disk.Lstat(path)
	switch s.Type = info.Type; info.Type {
	case disk.Regular:
		s.Files = content.Tree{{}}
		s.Files[0], err = cache.File(path)
	case disk.Directory:
		s.Listing, err = cache.Dir(path)
	case disk.Symlink:
		s.Target, err = os.Readlink(path)
	case disk.Absent, disk.Special:
	}
	return s, err
}

// Digest returns a hash of the snapshot, or zero if the path is absent.
func (s Snapshot) Digest() content.Hash {
	switch {
	case s.Type == disk.Absent:
		return content.Hash{}
	case s.Type == disk.Symlink || s.Type == disk.Special:
		return content.Sum([]byte("other\x00" + s.Target))
	case len(s.Other) > 0:
		return content.Sum([]byte(s.Files.Hash().String() + strings.Join(s.Other, "\x00")))
	}
	return s.Files.Hash()
}

// Shared is one version of a shared file.
type Shared struct {
	Data []byte
	Info disk.Info
	*shared.File
}

// Bytes returns the file's content with its hash, or the zero Bytes if the file is absent.
func (s *Shared) Bytes() shared.Bytes {
	if s.Info.Type == disk.Absent {
		return shared.Bytes{}
	}
	return shared.BytesOf(s.Data)
}

// settleTime is how long a file must stay empty or unparseable before cinch accepts that as its content. Some
// agents truncate a file and then write it in place.
const settleTime = 100 * time.Millisecond

// ReadShared reads and parses the shared file at path, which may be a symlink. If the file cannot be parsed, it returns
// the bytes along with the error.
func ReadShared(path string, rules generations.Document) (*Shared, error) {
	for deadline := time.Now().Add(10 * settleTime); ; time.Sleep(settleTime / 20) {
		s := &Shared{}
		var err error
		s.Data, s.Info, err = disk.ReadInfo(path, document.MaxSize)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return s, err
		}
		s.File, err = shared.Open(rules, s.Data, err == nil)
		suspect := err != nil || s.Info.Type == disk.Regular && len(s.Data) == 0
		longUnchanged := time.Since(s.Info.Modified).Abs() > settleTime
		if !suspect || time.Now().After(deadline) || longUnchanged && !disk.OpenForWriting(path) {
			return s, err
		}
	}
}
