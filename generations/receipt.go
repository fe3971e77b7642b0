package generations

import (
	"bytes"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json"

	"cinch/generations/content"
)

// The files that cinch writes in a project are committed, but the ledger is not. So a committed receipt tells a fresh
// clone, or another branch, which entries cinch wrote.
//
// A single file that listed all entries would cause merge conflicts when two branches add entries at the same line, or
// change the same entry. So the receipt is a directory with one file, a slip, for each entry. A slip is named after its
// content, so it is only ever added or removed, which git merges without a conflict. The JSON file beside the directory
// holds only the format version.

// ReceiptItem is the Item of the receipt's own entries: its file and its directory.
const ReceiptItem = "receipt"

const (
	receiptVersion = 2
	receiptText    = "{\n  \"version\": 2\n}\n"
)

// ReceiptDir is the directory, at a project's root, that holds an owner's slips.
func ReceiptDir(owner string) Path {
	if owner == DefaultOwner {
		return ".cinch-receipt"
	}
	return Path(".cinch-receipt." + strings.NewReplacer("/", "-", "@", "").Replace(owner))
}

// ReceiptPath is the file that gives the version of an owner's receipt.
func ReceiptPath(owner string) Path { return ReceiptDir(owner) + ".json" }

// Slip is the receipt's description of one entry.
type Slip struct {
	// Entry is the entry, with its Content replaced by Fingerprint.Content. That hash ignores line ends, so a checkout
	// with CRLF writes the same slip as one with LF.
	Entry    Entry    `json:"entry"`
	Document Document `json:"document,omitzero"`
	// Words is the entry's Fingerprint.Words, a hash that ignores formatting. A receipt of version 1 has none.
	Words string `json:"words,omitzero"`
	// Lines is set for a block. It has a short hash of each line of the block's text, separated by spaces.
	// CouldBeMerged uses them to recognise a block that git has merged.
	Lines string `json:"lines,omitzero"`
}

// CouldBeMerged reports whether git could have made a block's text by merging the versions that slips describe. Such
// a text has each line that all versions have, and no line that none has.
func CouldBeMerged(text []byte, slips []*Slip) bool {
	versionsWith, marks := map[string]int{}, lineMarks(text)
	for _, s := range slips {
		for mark := range strings.FieldsSeq(s.Lines) {
			versionsWith[mark]++
		}
	}
	for mark, count := range versionsWith {
		if _, kept := slices.BinarySearch(marks, mark); !kept && count == len(slips) {
			return false
		}
	}
	return !slices.ContainsFunc(marks, func(mark string) bool { return versionsWith[mark] == 0 })
}

// addReceipt gives a project's manifest the entries for its receipt, and returns their content.
func (m *Manifest) addReceipt(from content.Provider) (content.Provider, error) {
	m.Entries = slices.DeleteFunc(slices.Clone(m.Entries), func(e Entry) bool { return e.Item == ReceiptItem })
	var files []content.File
	set, seen := &content.Set{}, map[string]bool{}
	for _, e := range m.Entries {
		identity := string(e.Path) + "\x00" + strings.Join(e.Key, "\x00") + "\x00" + string(e.Value)
		if e.Uncommitted || seen[identity] {
			continue
		}
		seen[identity] = true
		fingerprint, err := rememberedFingerprint(&e, from)
		if err != nil {
			return nil, fmt.Errorf("read %s for the receipt: %w", e.Item, err)
		}
		e.Content = fingerprint.Content
		name, text, err := Slip{e, m.Documents[e.Path], fingerprint.Words, fingerprint.Lines}.encode()
		if err != nil {
			return nil, err
		}
		files = append(files, content.File{Path: name, Hash: set.AddBytes(text)})
	}
	if len(files) > 0 {
		file := Entry{Target: m.Entries[0].Target, Item: ReceiptItem, Kind: File, Path: ReceiptPath(m.Owner)}
		tree := Entry{Target: file.Target, Item: ReceiptItem, Kind: Tree, Path: ReceiptDir(m.Owner)}
		file.Content, tree.Content = set.AddBytes([]byte(receiptText)), set.AddTree("", content.Sorted(files))
		m.Entries = append(m.Entries, file, tree)
	}
	return set, nil
}

// encode returns the name and text of a slip's file. The text is JSON, cut into short lines that each end in the slip's
// id. Git detects renames by looking for equal lines, or equal pieces of 64 bytes. Because of the ids, two slips share
// none, so git never takes one for a rename of another, which could cause a merge conflict.
func (s Slip) encode() (name string, text []byte, err error) {
	const width = 48
	data, err := json.Marshal(s, json.Deterministic(true))
	id := content.Sum(data).Short()
	for len(data) > 0 {
		end := min(width, len(data))
		for end < len(data) && !utf8.RuneStart(data[end]) {
			end--
		}
		text, data = fmt.Appendf(text, "%s %s\n", data[:end], id), data[end:]
	}
	return s.Entry.Section() + "-" + id, text, err
}

// ParseSlip reads a file of the receipt's directory. It reports false for a damaged one,
// and for an entry that no project's build could have made.
func ParseSlip(text []byte) (s Slip, ok bool) {
	var data []byte
	for line := range bytes.Lines(text) {
		data = append(data, line[:max(0, bytes.LastIndexByte(line, ' '))]...)
	}
	return s, json.Unmarshal(data, &s) == nil && s.isValid()
}

// ParseReceipt parses the file at ReceiptPath. A file of version 1 lists the entries itself, and ParseReceipt returns
// them as slips. For the current version it only checks the version, and returns no slips.
func ParseReceipt(path string, data []byte) (slips []Slip, err error) {
	var old struct {
		Documents map[Path]Document `json:"documents"`
		Entries   []Entry           `json:"entries"`
	}
	if data = bytes.TrimPrefix(data, []byte("\ufeff")); VersionOf(data) != 1 {
		return nil, Decode(path, data, receiptVersion, &struct{}{})
	} else if err := Decode(path, data, 1, &old); err != nil {
		return nil, err
	}
	for _, e := range old.Entries {
		if s := (Slip{Entry: e, Document: old.Documents[e.Path]}); s.isValid() {
			slips = append(slips, s)
		}
	}
	return slips, nil
}

// isValid reports whether a project's build could have made the slip. Slips come with a repository,
// so they are not trusted.
func (s *Slip) isValid() bool {
	e, format := &s.Entry, s.Document.Format
	path := string(e.Path)
	if !filepath.IsLocal(path) || filepath.Clean(path) == "." || path[0] == '~' || e.Item == ReceiptItem {
		return false
	}
	switch e.Kind {
	case Block:
		return len(e.Key) == 1 && format == Markdown
	case Key, Element:
		return len(e.Key) > 0 && len(e.Value) > 0 && slices.Contains([]Format{JSON, JSONC, TOML}, format)
	}
	return e.Kind == File || e.Kind == Tree
}
