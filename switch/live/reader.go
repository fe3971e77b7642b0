package live

import (
	"sync"

	"cinch/generations"
	"cinch/internal/disk"
)

// Reader caches parsed shared files, so that several plans read each version of a file only once, and reading can start
// before the first plan. The zero value is ready to use. Reader is safe for concurrent use, but most methods of the
// files that it returns are not; see shared.File.
type Reader struct {
	files sync.Map // readKey to func() (*Shared, error)
}

// readKey identifies a version of a file, together with the rules that affect how it is parsed.
type readKey struct {
	path            string
	inode           uint64
	size, changed   int64
	format          generations.Format
	noBOM, noCommas bool
	gap, filler     string
}

// Read is like ReadShared, but returns the cached result if the file has not changed. A nil Reader caches
// nothing.
func (r *Reader) Read(path string, rules generations.Document) (*Shared, error) {
	info, _ := disk.Stat(path) // if this fails, ReadShared returns the error
	if r == nil || info.Type != disk.Regular {
		return ReadShared(path, rules)
	}
	key := readKey{
		path, info.Inode, info.Size, info.Changed.UnixNano(),
		rules.Format, rules.NoBOM, rules.NoTrailingCommas, string(rules.Gap), string(rules.Filler),
	}
	read, _ := r.files.LoadOrStore(key, sync.OnceValues(func() (*Shared, error) { return ReadShared(path, rules) }))
	return read.(func() (*Shared, error))()
}
