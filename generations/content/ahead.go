package content

import "cinch/internal/disk"

// Ahead compares the subdirectories of one parent with the cache before they are listed, so that this work can run
// beside other work. The next listing of a directory that matched trusts the result, and misses any change since. Ahead
// is safe for concurrent use, and a nil Ahead checks nothing.
type Ahead struct {
	cache   *Cache
	parent  string
	open    disk.Dir
	inspect Inspect
	filter  *Filter
}

// Ahead returns an Ahead for the subdirectories of parent, and keeps parent open until Close. If inspect is set, Check
// calls it on each file and directory, and the next Follow of a checked directory skips its own Inspect.
func (c *Cache) Ahead(parent string, inspect Inspect) *Ahead {
	return c.AheadFiltered(parent, inspect, nil)
}

// AheadFiltered is Ahead for directories that will be listed with a filter.
func (c *Cache) AheadFiltered(parent string, inspect Inspect, filter *Filter) *Ahead {
	if c == nil {
		return nil
	}
	open, err := disk.OpenDir(parent)
	if err != nil {
		return nil // the later listing of the directories reports the error
	}
	return &Ahead{c, parent, open, inspect, filter}
}

// Check reports whether the subdirectory name still matches the cache. If needed is not empty, the subdirectory must
// also have a regular file at that path, such as SKILL.md. Check returns false for a directory that this run has
// checked or listed already.
func (a *Ahead) Check(name, needed string) bool {
	if a == nil {
		return false
	}
	r := a.cache.record(a.filter.key(a.parent + "/" + name))
	if r == nil || r.state.Load() != unused {
		return false
	}
	if needed != "" && !r.data.hasFile(needed) || !r.data.match(a.open, name, a.inspect) {
		return false
	}
	if a.inspect != nil {
		return r.state.CompareAndSwap(unused, inspectedAhead)
	}
	return r.state.CompareAndSwap(unused, checkedAhead)
}

// Close closes the parent directory.
func (a *Ahead) Close() {
	if a != nil {
		a.open.Close()
	}
}
