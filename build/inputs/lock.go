package inputs

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"cinch/build/source"
	"cinch/emitters"
	"cinch/generations"
	"cinch/generations/content"
	"cinch/internal/disk"
)

const (
	lockVersion = 1
	lockHeader  = "# Written by cinch. Commit this file; `cinch update` moves its pins.\n"
	maxLock     = 16 << 20
)

// Spec is an input as a source declares it, without any credential. One name can have several specs, because [[when]]
// blocks can give an input another URL or ref on some machines.
type Spec struct {
	Name string `toml:"name"`
	Git  string `toml:"git"`
	Ref  string `toml:"ref,omitempty"`
}

func specOf(input source.Input) Spec { return Spec{input.Name, Redact(input.Git), input.Ref} }

// Pin is the commit that a Spec stands for, and the hash of its files.
type Pin struct {
	Spec
	Commit string       `toml:"commit"`
	Hash   content.Hash `toml:"hash"`
}

type lockFile struct {
	Version int   `toml:"version"`
	Inputs  []Pin `toml:"inputs"`
}

// lock is a file of pins as it was read. An absent one has none.
type lock struct {
	path string
	pins []Pin
}

// readLocks reads the lock file beside a source's file, and this machine's own lock file. A
// project's lock must not be a link, since a link could redirect a write to any file.
func (c Cache) readLocks(file string, project bool) (shared, local lock, err error) {
	path := strings.TrimSuffix(file, ".toml") + ".lock"
	if info, err := disk.Lstat(path); err != nil {
		return shared, local, err
	} else if project && info.Type == disk.Symlink {
		return shared, local, fmt.Errorf("%s is a symlink; a project's lock must be a file", path)
	}
	if shared, err = readLock(realFile(path)); err == nil {
		local, err = readLock(c.localLock(file))
	}
	return shared, local, err
}

func decodeTOML[T any](data []byte, into *T) error {
	return toml.Unmarshal(bytes.TrimPrefix(data, []byte("\ufeff")), into)
}

func readLock(path string) (lock, error) {
	l := lock{path: path}
	data, err := disk.ReadFile(path, maxLock)
	if errors.Is(err, fs.ErrNotExist) {
		return l, nil
	} else if err != nil {
		return l, err
	}
	damaged := func(why string) (lock, error) {
		return l, fmt.Errorf("%s is %w: %s; restore it, or delete it to pin every input again",
			path, generations.ErrUnreadable, why)
	}
	var head struct{ Version int }
	var file lockFile
	isIncomplete := func(p Pin) bool { return !isCommit(p.Commit) || p.Hash.IsZero() }
	switch err := decodeTOML(data, &head); {
	case err != nil && bytes.Contains(data, []byte("<<<<<<<")):
		return damaged("it has a merge conflict")
	case err != nil || head.Version == 0:
		return damaged("it is not TOML with a format version")
	case head.Version != lockVersion:
		return l, fmt.Errorf("%s has the %w %d, and this cinch knows version %d; "+
			"use the release that wrote it, or a later one", path, generations.ErrVersion, head.Version, lockVersion)
	case decodeTOML(data, &file) != nil || slices.ContainsFunc(file.Inputs, isIncomplete):
		return damaged("each input needs a whole commit and hash")
	}
	l.pins = sorted(file.Inputs)
	for i := 1; i < len(l.pins); i++ {
		if l.pins[i].Spec == l.pins[i-1].Spec {
			return damaged(fmt.Sprintf("it pins %q twice", l.pins[i].Name))
		}
	}
	return l, nil
}

// sorted puts pins in the file's order, each once.
func sorted(pins []Pin) []Pin {
	slices.SortStableFunc(pins, func(a, b Pin) int { return compare(a.Spec, b.Spec) })
	return slices.Compact(pins)
}

func compare(a, b Spec) int {
	return cmp.Or(strings.Compare(a.Name, b.Name), strings.Compare(a.Git, b.Git), strings.Compare(a.Ref, b.Ref))
}

func (l lock) find(spec Spec) (Pin, bool) {
	i, ok := slices.BinarySearchFunc(l.pins, spec, func(p Pin, spec Spec) int { return compare(p.Spec, spec) })
	if !ok {
		return Pin{}, false
	}
	return l.pins[i], true
}

// Writer writes and removes lock files, which it gets by their absolute paths.
type Writer interface {
	Write(path string, data []byte) error
	Remove(path string) error
}

// write makes the file hold these pins, and removes it if there are none. It reports whether that
// changed anything. It fails if another process has written other pins since the file was read.
func (l *lock) write(files Writer, pins []Pin) (bool, error) {
	pins = sorted(pins)
	if slices.Equal(pins, l.pins) {
		return false, nil
	}
	switch now, err := readLock(l.path); {
	case err != nil || slices.Equal(now.pins, pins):
		return false, err
	case !slices.Equal(now.pins, l.pins):
		return false, fmt.Errorf("%s changed while cinch was running; run the command again", l.path)
	}
	l.pins = pins
	if len(pins) == 0 {
		return true, files.Remove(l.path)
	}
	data, err := toml.Marshal(lockFile{lockVersion, pins})
	if err != nil {
		return false, err
	}
	return true, files.Write(l.path, append([]byte(lockHeader), data...))
}

// declared is the set of every Spec that agentic.toml can produce on any machine, whichever [[when]] blocks apply. A
// plugin's Spec has only a name here, since the plugin's marketplace gives the URL and the ref.
type declared map[Spec]bool

// declaredSpecs reads the specs from the text of a source's file. [[when]] blocks merge key by key,
// so each URL of an input is paired with each of its refs.
func declaredSpecs(text []byte) (declared, error) {
	type layer struct {
		Inputs  map[string]struct{ Git, Ref string }
		Plugins map[string]struct{}
	}
	var file struct {
		layer
		When []layer
	}
	if err := decodeTOML(text, &file); err != nil {
		return nil, err
	}
	urls, refs := map[string][]string{}, map[string][]string{}
	specs := declared{}
	for _, one := range append(file.When, file.layer) {
		for name := range one.Plugins {
			specs[Spec{Name: emitters.Plugins.Item(name)}] = true
		}
		for name, input := range one.Inputs {
			urls[name] = append(urls[name], input.Git)
			refs[name] = append(refs[name], cmp.Or(input.Ref, file.Inputs[name].Ref))
		}
	}
	for name := range urls {
		for _, url := range slices.Compact(slices.Sorted(slices.Values(urls[name]))) {
			for _, ref := range refs[name] {
				specs[specOf(source.Input{Name: name, Git: url, Ref: ref})] = true
			}
		}
	}
	return specs, nil
}
