package content

import (
	"encoding/binary"
	"math/bits"
	"slices"
	"strings"
	"time"

	"cinch/internal/disk"
)

type nodeKind byte

const (
	other nodeKind = iota
	regular
	directory
	emptyDirectory
	ignoreFile // a .gitignore, recorded only so that a change to it is detected
)

// node is what the cache knows of one file, directory or link in a listed directory.
type node struct {
	File
	kind  nodeKind
	stamp stamp
}

// stamp is a digest of what any write to a file changes: its size, inode, and
// modification and change times. The zero stamp matches no file.
type stamp uint64

func stampOf(info disk.Info) stamp {
	var s uint64
	modified, changed := uint64(info.Modified.UnixNano()), uint64(info.Changed.UnixNano())
	for _, word := range [...]uint64{uint64(info.Size), info.Inode, modified, changed} {
		s = bits.RotateLeft64((s^word)*0x9e3779b97f4a7c15, 31) // reversible, so a change of any one word changes s
	}
	return stamp(s)
}

// stampAt returns the stamp to cache for a file. seen is a time just before the file's bytes are read. A file that
// changed just before seen could change again and keep the same timestamps, so it gets the zero stamp and is read again
// next time.
func stampAt(info disk.Info, seen time.Time) stamp {
	if !olderThanTick(info.Changed, seen) {
		return 0
	}
	return stampOf(info)
}

// olderThanTick reports whether last lies more than one tick of the file system's clock before
// seen. Only then is a write after seen sure to get a later time than last.
func olderThanTick(last, seen time.Time) bool {
	tick := 11 * time.Millisecond // the slowest kernel timer, 100 Hz
	if last.Nanosecond() == 0 {
		tick = 2 * time.Second // some file systems round times to one or two seconds
	}
	return seen.Sub(last) > tick
}

func (n node) isUnchanged(info disk.Info) bool { return n.stamp != 0 && n.stamp == stampOf(info) }

// nodes is an encoded list of nodes, as the cache stores it: the top directory first, and the
// others sorted by path. It is decoded on each use, since most lists are only compared with the
// disk.
type nodes string

func encode(list []node) nodes {
	slices.SortFunc(list[1:], func(a, b node) int { return strings.Compare(a.Path, b.Path) })
	data := make([]byte, 0, 64*len(list))
	for _, n := range list {
		flags := byte(n.kind) << 1
		if n.Exec {
			flags |= 1
		}
		data = binary.LittleEndian.AppendUint64(append(appendField(data, n.Path), flags), uint64(n.stamp))
		if n.kind == regular {
			data = append(data, n.Hash[:]...)
		}
	}
	return nodes(data)
}

func (list nodes) all(yield func(node) bool) {
	for data := string(list); data != ""; {
		var n node
		n.Path, data = cutField(data)
		n.Exec, n.kind = data[0]&1 != 0, nodeKind(data[0]>>1)
		n.stamp, data = stamp(binary.LittleEndian.Uint64([]byte(data[1:9]))), data[9:]
		if n.kind == regular {
			data = data[copy(n.Hash[:], data):]
		}
		if !yield(n) {
			return
		}
	}
}

// match reports whether the directory name, inside the open directory at, is unchanged since the nodes were cached, and
// inspect accepts everything in it. An added or removed file is detected too, since it changes the stamp of its
// directory.
func (list nodes) match(at disk.Dir, name string, inspect Inspect) bool {
	for n := range list.all {
		rel := name
		if n.Path != "." {
			rel = name + "/" + n.Path
		}
		if info, err := at.Lstat(rel); err != nil || !n.isUnchanged(info) || inspect.check(rel, info) != nil {
			return false
		}
	}
	return list.isDirectory()
}

// isDirectory reports whether the nodes describe a directory, and not a single file. The first node of a directory has
// the path ".", which is encoded after its length, 1.
func (list nodes) isDirectory() bool { return strings.HasPrefix(string(list), "\x01.") }

// matchPath is match for the directory at a path. It returns false if dir is a link.
func (list nodes) matchPath(dir string, inspect Inspect) bool {
	if !list.isDirectory() {
		return false
	}
	open, err := disk.OpenDir(dir)
	if err != nil {
		return false
	}
	defer open.Close()
	return list.match(open, ".", inspect)
}

func (list nodes) hasFile(file string) bool {
	for n := range list.all {
		if n.Path == file {
			return n.kind == regular
		}
	}
	return false
}

func (list nodes) listing() Listing {
	listing := Listing{Files: make(Tree, 0, len(list)/56)}
	for n := range list.all {
		switch n.kind {
		case regular:
			listing.Files = append(listing.Files, n.File)
		case other, emptyDirectory:
			listing.Other = append(listing.Other, n.Path)
		case directory, ignoreFile:
		}
	}
	return listing
}
