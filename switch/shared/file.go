// Package shared finds and changes entries in files that people and agents
// write too. It works on bytes, through package document, and touches no disk.
package shared

import (
	"bytes"
	"strings"

	"cinch/generations"
	"cinch/internal/value"
	"cinch/switch/document"
)

// Spot says where in a shared file an entry is; its fields are those of generations.Entry. A Spot alone does not
// identify an array element or a passage, which are found by their content.
type Spot struct {
	Kind  generations.Kind `json:"kind"`
	Key   []string         `json:"key,omitempty"`
	Match []string         `json:"match,omitempty"`
	Nest  string           `json:"nest,omitzero"`
}

// SpotOf returns the spot of an entry, with the site's paths filled into its key.
func SpotOf(e *generations.Entry, site generations.Site) Spot {
	return Spot{Kind: e.Kind, Key: site.ExpandAll(e.Key), Match: e.Match, Nest: e.Nest}
}

// Address returns the spot's address in the file at path. data is needed to tell an element or a passage from
// the others in the same array or file.
func (s Spot) Address(path string, data []byte) generations.Address {
	at := generations.Address{Path: path, Key: s.Key}
	switch s.Kind {
	case generations.Element:
		at.Member = "element " + s.Identity(data)
	case generations.Passage:
		at.Member = "passage " + string(data)
	case generations.Block, generations.Registration:
		at.Member = string(s.Kind)
	}
	return at
}

// AddressOf returns the address of an entry whose file or directory is at path.
func AddressOf(e *generations.Entry, site generations.Site, path string) generations.Address {
	var data []byte
	if e.Kind == generations.Element || e.Kind == generations.Passage {
		data = DataOf(e, site)
	}
	return SpotOf(e, site).Address(path, data)
}

// DataOf returns the content of a key, element or passage, with the site's paths filled in. The result has
// the same form as the Data that Find returns.
func DataOf(e *generations.Entry, site generations.Site) []byte {
	val := value.JSON(site.ExpandJSON(e.Value))
	if e.Kind == generations.Passage {
		return []byte(value.Text(val))
	}
	if e.Nest == "" {
		return val
	}
	group, _ := value.AsObject(val)
	if members, _ := value.AsArray(group.Get(e.Nest)); len(members) == 1 {
		return group.With(e.Nest, members[0]).Value()
	}
	return val
}

// Side is the content of a spot before or after a change.
type Side struct {
	// Data is JSON for a key or element, text for a block or passage, and nil if the entry is absent. For a nested
	// element (see generations.Entry.Nest), Data is its group, with the element in place of the group's list:
	// {"matcher": "Bash", "hooks": {"command": "x"}}.
	Data []byte `json:"data,omitzero"`
	// Fragment is the entry's text as the user wrote it, so that it can be restored byte for byte.
	Fragment []byte `json:"fragment,omitzero"`
	Line     int    `json:"line,omitzero"` // the line of the file at which a passage starts
}

// Found is the content that File.Find found. For an element, Index is its position in the array. For a nested element,
// Group is the position of its group, and Index its position inside that group.
type Found struct {
	Side
	Group, Index int
	groupSize    int
}

// File is a parsed shared file. Get, Names and Size are safe for concurrent use; the other methods are not.
type File struct {
	rules    generations.Document
	data     []byte
	doc      *document.Doc
	markdown *document.Markdown
	arrays   map[string]*array
}

// Parse parses data, and refuses syntax that the rules say the agent cannot read.
func Parse(rules generations.Document, data []byte) (f *File, err error) {
	f = &File{rules: rules, data: data, arrays: map[string]*array{}}
	if rules.Format == generations.Markdown {
		f.markdown, err = document.ParseMarkdown(data)
	} else {
		f.doc, err = document.Parse(rules, data)
	}
	if err != nil {
		return nil, err
	}
	return f, nil
}

// withDoc returns the File for a parsed JSON or TOML document that follows the same rules as f.
func (f *File) withDoc(doc *document.Doc) *File {
	return &File{rules: f.rules, data: doc.Bytes(), doc: doc, arrays: map[string]*array{}}
}

// Get returns the value at key in a JSON or TOML file, or nil.
func (f *File) Get(key ...string) (value.JSON, error) { return f.doc.Get(document.Keys(key...)) }

// Names lists the keys of the object at key in a JSON or TOML file.
func (f *File) Names(key ...string) []string { return f.doc.Names(document.Keys(key...)) }

// Size counts the members or elements of the value at key in a JSON or TOML file. It
// reports false if there is no such value.
func (f *File) Size(key ...string) (count int, found bool) { return f.doc.Size(document.Keys(key...)) }

// Find returns the content at a spot. For an element, it looks for one with the same identity as like. For a
// passage, it looks for the text like.
func (f *File) Find(s Spot, like []byte) (found Found, err error) {
	switch s.Kind {
	case generations.Block:
		text, ok, err := f.markdown.Block(s.Key[0])
		if ok {
			found.Data = append([]byte{}, text...)
		}
		return found, err
	case generations.Passage:
		if f.HasPassage(like) {
			found.Data = like
		}
	case generations.Element:
		return f.element(s, like)
	default:
		found.Data, err = f.Get(s.Key...)
	}
	return found, err
}

// BlockAsPassage returns a block's text without its marker lines, as a passage that starts where the block does.
func (f *File) BlockAsPassage(block Spot) (Side, error) {
	raw, line, err := f.markdown.BlockAsPassage(block.Key[0])
	return Side{Data: []byte(raw), Fragment: []byte(raw), Line: line}, err
}

// Unmarked returns the Markdown text outside all blocks. Like the text of a block, the result ends in exactly one
// newline, so the two can be compared.
func (f *File) Unmarked() []byte { return []byte(strings.Trim(f.markdown.Outside(), "\n") + "\n") }

// HasPassage reports whether the file has text as whole lines outside all blocks.
func (f *File) HasPassage(text []byte) bool { return f.markdown.HasPassage(string(text)) }

// Passages returns the runs of text outside all blocks, cut at each line for which separates is true.
func (f *File) Passages(separates func(line string) bool) []string {
	return f.markdown.Passages(separates)
}

// RepeatsPassage reports whether the file has text as a passage more than once.
func (f *File) RepeatsPassage(text []byte) bool { return f.markdown.RepeatsPassage(string(text)) }

// Spelled returns found together with its exact text in the file, for a backup.
func (f *File) Spelled(s Spot, found Found) Side {
	switch s.Kind {
	case generations.Key:
		found.Fragment = []byte(f.doc.Fragment(document.Keys(s.Key...)))
	case generations.Passage:
		if scratch, err := document.ParseMarkdown(f.data); err == nil {
			raw, line, _ := scratch.CutPassage(string(found.Data))
			found.Fragment, found.Line = []byte(raw), line
		}
	}
	return found.Side
}

// Same reports whether a and b, two values of Side.Data for this spot, have the same meaning.
func (s Spot) Same(a, b []byte) bool {
	if a == nil || b == nil || s.Kind == generations.Block || s.Kind == generations.Passage {
		return (a == nil) == (b == nil) && bytes.Equal(a, b)
	}
	return value.Equal(a, b)
}

// Joined makes a key one string, for use in a map.
func Joined(key []string) string { return strings.Join(key, "\x00") }
