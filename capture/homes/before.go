package homes

import (
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/go-json-experiment/json"

	"cinch/build/host"
	"cinch/emitters"
	"cinch/generations"
	"cinch/generations/content"
	"cinch/internal/disk"
	"cinch/internal/value"
	"cinch/switch/document"
	"cinch/switch/plan"
	"cinch/switch/scope"
	"cinch/switch/shared"
)

// Before describes a home just before an owner's first switch into it, or as init
// found it. With it, capture can tell what the user already had then from what was added later.
type Before struct {
	hashes map[string]bool // nil if nothing is known
	time   time.Time
}

const beforeVersion = 1

// beforeFile is the stored form of a Before. Each item has two short hashes, one of its address and one of its
// address with its value, so the file contains no secret.
type beforeFile struct {
	Version int      `json:"version"`
	Hashes  []string `json:"marks"`
}

func beforePath(s *scope.Scope, owner, target string) string {
	return string(s.Dir) + "/before-" + content.Sum([]byte(owner+"\x00"+target)).Short() + ".json"
}

// hashOf returns the hash of an entry's address with a value. The value may be nil.
func hashOf(e *generations.Entry, value value.JSON) string {
	value = value.Clone()
	if value != nil {
		_ = value.Canonicalize() // invalid JSON is hashed as it is written
	}
	return content.Sum([]byte(strings.Join([]string{string(e.Path), plan.KeyOf(e), string(value)}, "\x00"))).Short()
}

// SaveBefore stores a Before for each home that the plan's owner is about to switch into for the first time. The scope
// must be locked. The files are not synced to disk, since ReadBefore treats a damaged one as absent.
func SaveBefore(s *scope.Scope, machine host.Machine, p *plan.Plan) error {
	m := &p.Generation.Manifest
	var agents []string
	first := slices.DeleteFunc(slices.Clone(m.Targets), func(t generations.Target) bool {
		noted, err := disk.Lstat(beforePath(s, m.Owner, t.ID)) // if Lstat fails, ReadBefore reports it later
		isFromInit := noted.Type != disk.Absent && p.Ledger.Owner(m.Owner).History.Last == 0
		return t.Skipped || isFromInit || (err != nil || noted.Type != disk.Absent) &&
			slices.ContainsFunc(p.Ledger.Owner(m.Owner).Targets, func(known generations.Target) bool {
				return known.ID == t.ID && !known.Skipped
			})
	})
	for _, t := range first {
		agents = append(agents, t.Agent)
	}
	if agents == nil {
		return nil
	}
	all, err := Find(machine, p.Reader, slices.Compact(agents), first)
	for _, h := range all {
		if slices.ContainsFunc(first, func(t generations.Target) bool { return t.ID == h.ID() }) {
			data, _ := json.Marshal(beforeFile{beforeVersion, h.hashes()}) // Marshal cannot fail on these strings
			err = errors.Join(err, os.WriteFile(beforePath(s, m.Owner, h.ID()), data, 0o600))
		}
	}
	return err
}

// unknownAt returns the hash that says that a file or a table was not read, and so may have contained anything.
func unknownAt(path generations.Path, key []string) string {
	return hashOf(&generations.Entry{Path: path, Key: key}, value.JSON("null"))
}

// hashes returns the hashes of all that the home contains now.
func (h *Home) hashes() (hashes []string) {
	for _, f := range emitters.Features {
		for _, t := range h.All(f) {
			hashes = append(hashes, hashOf(&t.Entry, nil))
			if t.State {
				hashes = append(hashes, unknownAt(t.Path, t.Key))
			} else if f == emitters.Instructions {
				hashes = append(hashes, h.lineHashes(&t.Entry)...)
			} else if t.Value != nil {
				hashes = append(hashes, hashOf(&t.Entry, shared.DataOf(&t.Entry, h.Site)))
			} else if t.SkipReason != "" && len(t.Key) > 0 && f != emitters.Files {
				h.fault(t.Path, errors.New(t.SkipReason))
			}
		}
	}
	for _, fault := range h.Faults {
		hashes = append(hashes, unknownAt(fault.Path, nil))
	}
	return hashes
}

// lineHashes returns a hash for each line of an instructions file. It always includes the empty line, whose hash
// shows that the file's lines were recorded.
func (h *Home) lineHashes(e *generations.Entry) (hashes []string) {
	data, err := disk.ReadFile(h.Site.Abs(e.Path), document.MaxSize)
	if err != nil {
		h.fault(e.Path, err)
	}
	for line := range strings.Lines("\n" + strings.TrimPrefix(string(data), "\ufeff")) {
		hashes = append(hashes, hashOf(e, value.Quote(strings.TrimSpace(line))))
	}
	return hashes
}

// NewText returns the lines that were added since the first switch to the start or the end of passage, which is the
// user's text in the file e. It reports false if old and new lines alternate, or if the old lines were not recorded.
func (b *Before) NewText(e *generations.Entry, passage string) (text string, ok bool) {
	if !b.Had(e, nil) {
		return passage, true
	}
	hasWords := func(line string) bool { return strings.ContainsFunc(line, unicode.IsLetter) }
	had := func(line string) bool { return b.Had(e, value.Quote(strings.TrimSpace(line))) }
	lines := strings.Split(passage, "\n")
	start, end := 0, len(lines)
	for start < end && had(lines[start]) {
		start++
	}
	for i := end - 1; i >= start && had(lines[i]); i-- {
		if hasWords(lines[i]) {
			end = i
		}
	}
	mixed := slices.ContainsFunc(lines[start:end], func(line string) bool { return hasWords(line) && had(line) })
	// A line without words, such as a code fence, may belong to the new text below it.
	for start > 0 && start < end && !hasWords(lines[start-1]) && !slices.ContainsFunc(lines[:start], hasWords) {
		start--
	}
	return strings.Trim(strings.Join(lines[start:end], "\n"), "\n"), had("") && !mixed
}

// ReadBefore returns what SaveBefore stored for a target. If nothing is stored, the result
// says that the home already had everything.
func ReadBefore(s *scope.Scope, owner, target string) (*Before, error) {
	var file beforeFile
	path := beforePath(s, owner, target)
	data, info, err := disk.ReadInfo(path, generations.MaxStateFile)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	} else if err != nil || generations.Decode(path, data, beforeVersion, &file) != nil {
		return &Before{}, nil
	}
	b := &Before{hashes: map[string]bool{}, time: info.Modified}
	for _, hash := range file.Hashes {
		b.hashes[hash] = true
	}
	return b, nil
}

// Had reports whether the home may have had val at an entry's address before the first switch. A nil val matches
// any value.
func (b *Before) Had(e *generations.Entry, val value.JSON) bool {
	for n := range len(e.Key) + 1 {
		if b.hashes[unknownAt(e.Path, e.Key[:n])] {
			return true
		}
	}
	return b.hashes == nil || b.hashes[hashOf(e, val)]
}

// HadFile reports whether the file at an absolute path is unchanged since before the first switch. It also reports true
// if nothing was recorded about the home.
func (b *Before) HadFile(path string) bool {
	info, err := disk.Stat(path)
	return b.hashes == nil || err == nil && !info.Changed.After(b.time)
}
