package content

import (
	"fmt"
	"path"
	"path/filepath"
	"slices"

	"cinch/internal/disk"
)

// MaxLinks limits how many symlinks are followed in one tree. Even without a loop, links to directories that hold more
// links can make a tree grow exponentially.
const MaxLinks = 10_000

// Follow is Follower.List with no filter.
func (c *Cache) Follow(dir string, allow func(link, real string) error, inspect Inspect) (Tree, error) {
	return Follower{Cache: c, Allow: allow, Inspect: inspect}.List(dir)
}

// Follower lists a directory and follows its symlinks, so that a linked file or directory counts as part of the tree.
type Follower struct {
	Cache *Cache
	// Allow may refuse a link, given the real path that it leads to.
	Allow func(link, real string) error
	// Inspect, if it is set, is called for each file and directory, and may refuse it.
	Inspect Inspect
	// Filter, if it is set, returns the filter for the top directory, and for each directory that a
	// link leads to.
	Filter func(dir string) (*Filter, error)
	// Broken, if it is set, is called for each link that leads nowhere or that Allow refuses. Such a link is then left
	// out instead of causing an error.
	Broken func(link string)
	// Scan, if it is set, runs on the files that have to be read for their hashes.
	Scan *Scan

	links int
}

// List returns the files below dir. It fails on a link that leads nowhere or into a loop, on a special file such as a
// FIFO, and on an unreadable file.
func (f Follower) List(dir string) (Tree, error) { return f.follow(dir, nil) }

func (f *Follower) follow(dir string, above []string) (_ Tree, err error) {
	var filter *Filter
	if f.Filter != nil {
		if filter, err = f.Filter(dir); err != nil {
			return nil, err
		}
	}
	listing, err := f.Cache.dir(dir, f.Inspect, filter, f.Scan)
	if err != nil || len(listing.Other) == 0 {
		return listing.Files, err
	}
	files := listing.Files
	for _, rel := range listing.Other {
		if LeftOut(path.Base(rel)) {
			continue
		}
		found, err := f.followLink(dir+"/"+rel, above)
		if err != nil {
			return nil, err
		}
		for _, file := range found {
			file.Path = path.Join(rel, file.Path)
			files = append(files, file)
		}
	}
	return Sorted(files), nil
}

// followLink lists the file or directory that a link leads to. To detect a loop, it takes in above the real paths of
// the directories that earlier links led to on the way here.
func (f *Follower) followLink(link string, above []string) (Tree, error) {
	real, err := filepath.EvalSymlinks(link)
	if err != nil {
		err = fmt.Errorf("%s: the link leads nowhere: %w", link, err)
	} else {
		err = f.Allow(link, real)
	}
	if err != nil && f.Broken != nil {
		f.Broken(link)
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	if f.links++; f.links > MaxLinks {
		return nil, fmt.Errorf("%s: more than the limit of %d links in one directory tree", link, MaxLinks)
	}
	if slices.Contains(above, real) {
		return nil, fmt.Errorf("%s: the link leads back to a directory that holds it", link)
	}
	info, err := disk.Lstat(real)
	switch {
	case err != nil:
		return nil, err
	case info.Type == disk.Directory:
		return f.follow(real, append(above, real))
	case f.Filter != nil && IsEnvFile(real):
		return nil, nil
	}
	if err := f.Inspect.check(real, info); err != nil {
		return nil, err
	}
	file, err := f.Cache.File(real)
	return Tree{file}, err
}
