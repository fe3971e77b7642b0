package content

import (
	"sync"
	"sync/atomic"
)

// Cache remembers the hashes of files by their size, inode, and modification
// and change times. Losing it costs only time. It is safe for concurrent use,
// and a nil Cache remembers nothing.
type Cache struct {
	path    string
	mu      sync.RWMutex
	records map[string]*record
	// changed lists the keys of the records that are new or changed, and not yet saved to the file.
	changed []string
	// roomToAppend is how many more records may be appended to the file before it is written anew.
	roomToAppend int
}

type record struct {
	data  nodes // a listing, or the bytes that Memo has cached
	state atomic.Uint32
}

// The states of a record in one run. checkedAhead means that Ahead.Check has found the record up to date, and
// inspectedAhead that an Inspect function has accepted its files too.
const (
	unused = iota
	checkedAhead
	inspectedAhead
	used
)

// OpenCache starts reading the cache file at path in the background. A file that is absent, damaged
// or of another version gives an empty cache.
func OpenCache(path string) *Cache {
	c := &Cache{path: path}
	c.mu.Lock()
	go func() {
		defer c.mu.Unlock()
		c.read()
	}()
	return c
}

// Memo returns the cached result of derive for the content h, or else calls derive and caches the
// result. The topic names what derive computes, and must change whenever its logic does.
func (c *Cache) Memo(topic string, h Hash, derive func() ([]byte, error)) ([]byte, error) {
	key := memoKey(topic, h)
	if r := c.record(key); r != nil {
		r.state.Store(used)
		return []byte(r.data), nil
	}
	data, err := derive()
	if err == nil {
		c.store(key, nodes(data))
	}
	return data, err
}

func memoKey(topic string, h Hash) string { return topic + "\x00" + string(h[:]) }

func (c *Cache) record(key string) *record {
	if c == nil {
		return nil
	}
	c.mu.RLock()
	defer c.mu.RUnlock()
	return c.records[key]
}

// use marks the record of a path as used. It returns the record's cached listing, and the state that it had before.
func (c *Cache) use(path string) (known nodes, state uint32) {
	if r := c.record(path); r != nil {
		return r.data, r.state.Swap(used)
	}
	return "", unused
}

func (c *Cache) store(key string, data nodes) {
	if c == nil {
		return
	}
	r := &record{data: data}
	r.state.Store(used)
	c.mu.Lock()
	defer c.mu.Unlock()
	if old := c.records[key]; old == nil || old.data != data {
		c.changed = append(c.changed, key)
	}
	c.records[key] = r
}
