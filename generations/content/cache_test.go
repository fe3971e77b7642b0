package content_test

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"cinch/generations/content"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// skill writes a small tree, and waits until the cache may trust its stamps.
func skill(t *testing.T) string {
	dir := filepath.Join(t.TempDir(), "skill")
	must(t, os.MkdirAll(dir+"/bin", 0o755))
	must(t, os.WriteFile(dir+"/SKILL.md", []byte("first"), 0o644))
	must(t, os.WriteFile(dir+"/bin/run", []byte("second"), 0o755))
	time.Sleep(30 * time.Millisecond)
	return dir
}

// saved returns the path of a cache that knows dir.
func saved(t *testing.T, dir string) string {
	path := filepath.Join(t.TempDir(), "cache")
	cache := content.OpenCache(path)
	_, err := cache.Dir(dir)
	must(t, errors.Join(err, cache.Save()))
	return path
}

func checkAhead(cache *content.Cache, dir string) {
	ahead := cache.Ahead(filepath.Dir(dir), nil)
	defer ahead.Close()
	ahead.Check(filepath.Base(dir), "")
}

func sameAsUncached(t *testing.T, cache *content.Cache, dir string) {
	t.Helper()
	got, err := cache.Dir(dir)
	must(t, err)
	want, err := (*content.Cache)(nil).Dir(dir)
	must(t, err)
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Fatal(diff)
	}
}

func TestEveryChangeIsSeen(t *testing.T) {
	// keepingTime makes a change, and sets the modification time of path back.
	keepingTime := func(path string, change func() error) error {
		info, err := os.Stat(path)
		if err != nil {
			return err
		}
		return errors.Join(change(), os.Chtimes(path, time.Time{}, info.ModTime()))
	}
	for name, change := range map[string]func(dir string) error{
		"same size and time": func(dir string) error {
			file := dir + "/SKILL.md"
			return keepingTime(file, func() error { return os.WriteFile(file, []byte("frist"), 0) })
		},
		"added, same time": func(dir string) error {
			return keepingTime(dir+"/bin", func() error { return os.WriteFile(dir+"/bin/new", nil, 0o644) })
		},
		"mode":    func(dir string) error { return os.Chmod(dir+"/bin/run", 0o644) },
		"removed": func(dir string) error { return os.Remove(dir + "/bin/run") },
		"renamed": func(dir string) error { return os.Rename(dir+"/bin", dir+"/lib") },
		"now a link": func(dir string) error {
			return errors.Join(os.Rename(dir+"/bin", dir+"/../bin"), os.Symlink("../bin", dir+"/bin"))
		},
	} {
		t.Run(name, func(t *testing.T) {
			dir := skill(t)
			path := saved(t, dir)
			if _, known := content.OpenCache(path).Unchanged(dir); !known {
				t.Skip("this file system's times are too coarse for the cache to trust yet")
			}
			must(t, change(dir))
			cache := content.OpenCache(path)
			checkAhead(cache, dir)
			if _, known := cache.Unchanged(dir); known {
				t.Fatal("the change was missed")
			}
			sameAsUncached(t, cache, dir)
		})
	}
}

func TestCheckAheadAnswersOnce(t *testing.T) {
	dir := skill(t)
	cache := content.OpenCache(saved(t, dir))
	checkAhead(cache, dir)
	cache.Unchanged(dir)
	must(t, os.WriteFile(dir+"/SKILL.md", []byte("frist"), 0))
	if _, known := cache.Unchanged(dir); known {
		t.Fatal("an old check was used twice")
	}
}

func TestLearningTrustsNothingWrittenSinceTheMove(t *testing.T) {
	dir := skill(t)
	before, err := (*content.Cache)(nil).Dir(dir)
	must(t, err)
	moved := time.Now()
	must(t, os.WriteFile(dir+"/SKILL.md", []byte("frist"), 0))
	cache := content.OpenCache(t.TempDir() + "/cache")
	cache.Learn(dir, before.Files, moved)
	sameAsUncached(t, cache, dir)
}

func TestADamagedCacheIsEmpty(t *testing.T) {
	dir := skill(t)
	path := saved(t, dir)
	whole, err := os.ReadFile(path)
	must(t, err)
	for i := range whole {
		flipped := bytes.Clone(whole)
		flipped[i] ^= 0x40
		for _, damaged := range [][]byte{flipped, whole[:i]} {
			must(t, os.WriteFile(path, damaged, 0o600))
			if _, known := content.OpenCache(path).Unchanged(dir); known {
				t.Fatalf("a cache damaged at byte %d was believed", i)
			}
		}
	}
}

func TestSetServesOnlyCheckedBytes(t *testing.T) {
	dir := skill(t)
	large := bytes.Repeat([]byte("x"), 3<<20)
	must(t, os.WriteFile(dir+"/large", large, 0o644))
	listing, err := (*content.Cache)(nil).Dir(dir)
	must(t, err)
	var set content.Set
	tree := set.AddTree(dir, listing.Files)
	must(t, os.WriteFile(dir+"/bin/run", []byte("edited"), 0))
	for range 2 {
		for path, want := range map[string][]byte{"SKILL.md": []byte("first"), "large": large} {
			file, _ := listing.Files.Find(path)
			if got, err := content.Read(&set, tree, file); err != nil || !bytes.Equal(got, want) {
				t.Fatalf("%s: %d bytes, %v", path, len(got), err)
			}
		}
		edited, _ := listing.Files.Find("bin/run")
		if err := set.Copy(io.Discard, tree, edited); !errors.Is(err, content.ErrMismatch) {
			t.Fatalf("an edited file gave %v", err)
		}
	}
}

func TestAppendedRecordsAreReadUpToDamage(t *testing.T) {
	path := filepath.Join(t.TempDir(), "cache")
	// remember stores a text under each name that the cache lacks, and returns the names that it had.
	remember := func(names ...string) (known []string) {
		cache := content.OpenCache(path)
		for _, name := range names {
			known = append(known, name)
			text, err := cache.Memo(name, content.Hash{}, func() ([]byte, error) {
				known = known[:len(known)-1]
				return []byte("text of " + name), nil
			})
			if err != nil || string(text) != "text of "+name {
				t.Fatalf("%s: got %q, %v", name, text, err)
			}
		}
		must(t, cache.Save())
		return known
	}
	remember(strings.Split("abcdefghijkl", "")...)
	before, err := os.ReadFile(path)
	must(t, err)
	remember("x")
	remember("y")
	after, err := os.ReadFile(path)
	must(t, err)
	if !bytes.HasPrefix(after, before) {
		t.Error("two new records made the cache write its whole file")
	}
	must(t, os.WriteFile(path, after[:len(after)-1], 0o600))
	if diff := cmp.Diff([]string{"a", "x"}, remember("a", "x", "y")); diff != "" {
		t.Error(diff)
	}
	if diff := cmp.Diff([]string{"a", "x", "y"}, remember("a", "x", "y")); diff != "" {
		t.Error(diff)
	}
}
