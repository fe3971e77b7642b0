package content

import "io"

// Scanner derives something from the bytes of one file, which are written to it in order.
type Scanner interface {
	io.Writer
	// Result is called once, after the last write.
	Result() []byte
}

// Scan says what to derive from each file. A Follower runs it on the bytes that it reads for hashing, so that Scanned
// need not read the file again.
type Scan struct {
	// Topic names the result in the cache, and must change whenever the Scanner's logic does.
	Topic string
	New   func() Scanner
	// Keep, if set, is given the bytes of the small files, so that it need not read them again either.
	Keep *Set
}

// Scanned returns the result of a scan for f, a file of tree. It reads the file only if the cache has no result.
func (c *Cache) Scanned(scan *Scan, from Provider, tree Hash, f File) ([]byte, error) {
	return c.Memo(scan.Topic, f.Hash, func() ([]byte, error) {
		scanner := scan.New()
		err := from.Copy(scanner, tree, f)
		return scanner.Result(), err
	})
}

// hashAndScan hashes the file at path. If scan is not nil, it also caches the scan's result.
func (c *Cache) hashAndScan(path string, scan *Scan) (Hash, error) {
	if c == nil || scan == nil {
		return Stream(io.Discard, path)
	}
	scanner := scan.New()
	h, err := scan.Keep.streamAndKeep(scanner, path)
	if err == nil {
		c.store(memoKey(scan.Topic, h), nodes(scanner.Result()))
	}
	return h, err
}
