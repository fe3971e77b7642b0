package content

import (
	"bytes"
	"os"
	"testing"
)

type copyingScanner struct{ bytes.Buffer }

func (s *copyingScanner) Result() []byte { return s.Bytes() }

func TestScannedReadsNoFileThatWasScannedForItsHash(t *testing.T) {
	dir, cacheFile := t.TempDir(), t.TempDir()+"/cache"
	if err := os.WriteFile(dir+"/file", []byte("text"), 0o600); err != nil {
		t.Fatal(err)
	}
	cache, scan := OpenCache(cacheFile), &Scan{Topic: "copy", New: func() Scanner { return &copyingScanner{} }}
	files, err := Follower{Cache: cache, Scan: scan}.List(dir)
	if err == nil {
		err = cache.Save()
	}
	if err != nil {
		t.Fatal(err)
	}
	// An empty Set fails every read.
	if result, err := OpenCache(cacheFile).Scanned(scan, &Set{}, Hash{}, files[0]); string(result) != "text" {
		t.Errorf("the result is %q, %v", result, err)
	}
}
