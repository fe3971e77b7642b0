// Package document edits JSON, JSONC, TOML and Markdown that other people and
// programs also write. Only the bytes of what is edited change, comments are
// never lost, and every result is parsed again and checked before it is
// returned. The package touches no file.
package document

import (
	"fmt"
	"hash/maphash"
	"slices"
	"sync"

	"cinch/generations"
	"cinch/internal/toml"
	"cinch/internal/value"
)

// The limits on a document's size in bytes, and on how deep its objects and arrays nest. JSON's outermost braces count
// as one level. TOML's root table has no braces, and does not count.
const (
	MaxSize  = 64 << 20
	MaxDepth = 200
)

// SyntaxError says where and why a document cannot be read. It never quotes
// the document, whose values may be secrets.
type SyntaxError struct {
	Line   int
	Reason string
}

func (e *SyntaxError) Error() string { return fmt.Sprintf("line %d: %s", e.Line, e.Reason) }

// Step is a key of an object or an index of an array.
type Step struct {
	Key     string
	Index   int
	IsIndex bool
}

// Path leads from the root to a value. The empty path is the root.
type Path []Step

// Keys returns the path through these keys.
func Keys(keys ...string) Path {
	p := make(Path, len(keys))
	for i, k := range keys {
		p[i].Key = k
	}
	return p
}

// Key returns a copy of p with the key k appended.
func (p Path) Key(k string) Path { return append(slices.Clip(p), Step{Key: k}) }

// Index returns a copy of p with the array index i appended.
func (p Path) Index(i int) Path { return append(slices.Clip(p), Step{Index: i, IsIndex: true}) }

// keys returns p without its array indexes, as a TOML header names a table: a[0].b becomes a.b.
func (p Path) keys() []string {
	var keys []string
	for _, step := range p {
		if !step.IsIndex {
			keys = append(keys, step.Key)
		}
	}
	return keys
}

// Doc is a parsed JSON, JSONC or TOML document. It is safe for concurrent use.
type Doc struct {
	mu sync.Mutex // guards the nodes, which are created on first use
	source
	data  []byte // what Parse was given
	rules generations.Document
	root  *node

	plain []byte       // JSON: the text with comments and trailing commas blanked
	seed  maphash.Seed // JSON: for hashing the names of members in jsonIndex.byName

	tree         *toml.Tree
	nodes        map[toml.ID]*node // the nodes created so far
	statements   []toml.Statement
	style        tomlStyle // zero until learnStyle is called
	addedLineEnd bool      // TOML: the file has no final line end, so Parse added one to the text
}

// Parse parses data in the format that rules names. It refuses what rules says the agent cannot read, such as a
// trailing comma. Data with only white space and comments is an empty object. The Doc refers to data, which it never
// modifies.
func Parse(rules generations.Document, data []byte) (*Doc, error) { return parse(rules, data, "") }

// parse is like Parse, but later edits end their new lines with lineEnd. If lineEnd is "", they use the line end (LF or
// CRLF) that most of data's lines have.
func parse(rules generations.Document, data []byte, lineEnd string) (*Doc, error) {
	src, err := newSource(data)
	if err != nil {
		return nil, err
	}
	src.lineEnd = lineEnd
	if src.bom && rules.NoBOM {
		return nil, src.errorAt(0, "starts with a byte order mark (BOM), which the agent cannot read")
	}
	d := &Doc{source: src, data: data, rules: rules}
	switch rules.Format {
	case generations.JSON, generations.JSONC:
		err = d.parseJSON()
	case generations.TOML:
		err = d.parseTOML()
	default:
		err = fmt.Errorf("a document of format %q has no keys", rules.Format)
	}
	if err != nil {
		return nil, err
	}
	return d, nil
}

// Bytes returns the document's text.
func (d *Doc) Bytes() []byte { return d.data }

func (d *Doc) isTOML() bool { return d.rules.Format == generations.TOML }

// Get returns the value at p, or nil if there is none. It fails if p runs
// through a value of another type, or if a key on p or inside the value is
// given twice. TOML's dates, inf and nan come as strings.
func (d *Doc) Get(p Path) (value.JSON, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	n, err := d.find(p)
	if n == nil {
		return nil, err
	}
	return d.compact(n)
}

// Names returns the keys of the object at p in order, each once, or nil if
// there is no such object.
func (d *Doc) Names(p Path) []string {
	d.mu.Lock()
	defer d.mu.Unlock()
	n, _ := d.find(p)
	if n == nil || n.kind != object {
		return nil
	}
	var names []string
	if d.isTOML() {
		for id := range d.tree.Members(n.id) {
			names = append(names, string(d.tree.Name(id)))
		}
		return names
	}
	for position, item := range d.indexOf(n).items {
		if name := string(d.appendName(nil, item)); d.positionsOf(n, name)[0] == position {
			names = append(names, name)
		}
	}
	return names
}

// Size counts the members or elements of the value at p, without reading them. It
// reports false if there is no such value.
func (d *Doc) Size(p Path) (count int, found bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	n, _ := d.find(p)
	if n == nil {
		return 0, false
	}
	return d.size(n), true
}

// Fragment returns the value at p exactly as the file has it, with the comments inside it, or "" if there is no such
// value. Passing the result as Edit.Fragment restores that text later.
func (d *Doc) Fragment(p Path) string {
	d.mu.Lock()
	defer d.mu.Unlock()
	n, _ := d.find(p)
	if n == nil {
		return ""
	}
	var text []byte
	for _, part := range d.extent(n) {
		if len(text) > 0 && d.text[d.nextToken(part.start)] == '[' {
			text = append(text, d.newline()...)
		}
		text = append(text, d.text[part.start:part.end]...)
	}
	return string(text)
}

func (d *Doc) compact(n *node) (value.JSON, error) {
	if d.isTOML() {
		return d.tree.AppendJSON(nil, n.id), nil
	}
	return d.compactJSON(n)
}

// hasValue reports whether the node n has the same value as v.
func (d *Doc) hasValue(n *node, v *newValue) bool {
	current, err := d.compact(n)
	return err == nil && value.Equal(current, v.json())
}
