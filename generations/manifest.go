// Package generations holds what a build makes and a switch consumes: the
// manifest, the store that keeps it with its contents, and the numbered history.
package generations

import (
	"fmt"
	"slices"
	"sync"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"cinch/generations/content"
	"cinch/internal/disk"
	"cinch/internal/value"
)

// ManifestVersion is the version of the format of manifest.json.
const ManifestVersion = 1

// DefaultOwner is the owner of a source that names none.
const DefaultOwner = "dotfiles"

// OwnerInWords returns the name to use for an owner in a message. DefaultOwner becomes "your setup", because users
// never chose the name "dotfiles" and would not recognise it.
func OwnerInWords(owner string) string {
	if owner == DefaultOwner {
		return "your setup"
	}
	return owner
}

// Manifest is all that a switch knows of a source and of the agents. It holds
// no time, line number or home path, so equal builds give equal manifests.
type Manifest struct {
	Version      int      `json:"version"`
	Owner        string   `json:"owner"`
	OwnerVersion string   `json:"owner_version,omitzero"`
	Project      bool     `json:"project,omitzero"`
	Targets      []Target `json:"targets"`
	// Documents describes, by path, every shared file that an entry, a DisableRule
	// or a LegacySearch names.
	Documents map[Path]Document `json:"documents"`
	Entries   []Entry           `json:"entries"`
	// LegacyMarkers are strings that identify the hooks and files that the owner, a tool, installed before it used
	// cinch. A switch looks for them in the places that each target's LegacySearches list.
	LegacyMarkers []string      `json:"legacy_markers,omitempty"`
	Notes         []Note        `json:"notes,omitempty"`
	DroppedHooks  []DroppedHook `json:"dropped_hooks,omitempty"`
}

// Target is one config home of one agent, or one agent in a project.
type Target struct {
	// ID is the agent's id, such as "claude". If Custom is set, it is "AGENT@HOME".
	ID    string `json:"id"`
	Agent string `json:"agent"`
	Home  Path   `json:"home"`
	// Custom is set if an environment variable or a profile chooses the home, instead of the agent's default.
	Custom   bool     `json:"custom,omitzero"`
	Profiles []string `json:"profiles,omitempty"`
	// Skipped is set for an agent that is not installed; it has no entries.
	Skipped bool `json:"skipped,omitzero"`
	// Removed is set for a target that is being uninstalled. The manifest lists it only so that the switch still runs
	// its LegacySearches.
	Removed        bool              `json:"removed,omitzero"`
	Traits         map[string]Traits `json:"traits,omitempty"` // by section of the source, such as "skills"
	LegacySearches []LegacySearch    `json:"sweeps,omitempty"`
	// Definition is the text of the agent's definition, unless that is built in. It
	// lets the commands that read a home work without the source.
	Definition string `json:"definition,omitzero"`
}

// Traits describes how an agent treats the entries from one section of the source, such as "mcp_servers".
type Traits struct {
	// AgentFields are fields that the agent itself saves into a value. They
	// are kept, and never count as an edit.
	AgentFields []string `json:"agent_fields,omitempty"`
	// Defaults has the values that the agent assumes for absent fields. A field with such a value counts as absent, so
	// adding or removing it is not an edit.
	Defaults   map[string]value.JSON `json:"defaults,omitempty"`
	DisabledBy []DisableRule         `json:"off,omitempty"`
}

// Format is the grammar that an agent reads a shared file with.
type Format string

// The formats of shared files.
const (
	JSON     Format = "json"
	JSONC    Format = "jsonc" // JSON with comments and trailing commas
	TOML     Format = "toml"
	Markdown Format = "markdown"
)

// Document is how an agent treats one shared file.
type Document struct {
	Format Format `json:"format"`
	// Lock is set if the agent locks the file while it writes, by creating a directory named like the file plus
	// ".lock".
	Lock bool `json:"lock,omitzero"`
	// NoBOM and NoTrailingCommas are set if the agent cannot read a file with a byte order mark, or with trailing
	// commas.
	NoBOM            bool `json:"no_bom,omitzero"`
	NoTrailingCommas bool `json:"no_trailing_commas,omitzero"`
	// Seed is the text that a new file starts from.
	Seed string `json:"seed,omitzero"`
	// Notice is a comment for the top of a block, which says where to edit its text.
	Notice string `json:"notice,omitzero"`
	// FoldLists makes cinch write a JSON file's short lists on one line, as Prettier does. It applies only to a new
	// file, or one that is already formatted that way.
	FoldLists bool `json:"fold_lists,omitzero"`
	// Gap is set if the agent identifies nested elements (see Entry.Nest) by their position, as Codex does with hooks.
	// A removed group that is not the last is replaced by Gap, so that the later groups keep their positions.
	Gap value.JSON `json:"gap,omitzero"`
	// Filler replaces a removed element that is not the last of its group, so that the later elements keep their
	// positions.
	Filler value.JSON `json:"filler,omitzero"`
}

// LegacySearch is a place in which to look for Manifest.LegacyMarkers.
type LegacySearch struct {
	// Path is a shared file, or a pattern of path.Match for whole files.
	Path Path `json:"path"`
	// Key is the list to search in a shared file; "*" stands for any one part. Nest and Match are as in an Entry.
	Key   []string `json:"key,omitempty"`
	Nest  string   `json:"nest,omitzero"`
	Match []string `json:"match,omitempty"`
}

// Note says what an agent does not support. Its text names the item and the agent.
type Note struct {
	Target string `json:"target"`
	Text   string `json:"text"`
	// Full is the text with all the items that the note is about, if Text names only some.
	Full string `json:"full,omitzero"`
}

// DroppedHook is a hook that an agent does not get, because it already runs
// another agent's copy.
type DroppedHook struct {
	Target  string `json:"target"`
	Hook    string `json:"hook"`
	Event   string `json:"event"`
	FiredBy string `json:"fired_by"` // the other target's ID
}

// Generation is a manifest with its contents.
type Generation struct {
	Manifest Manifest
	Contents content.Provider
	Origins  Origins // not part of the id; nil in a generation that Store.Get returns
	encoded  func() encodedManifest
}

// encodedManifest is the text of manifest.json, with its hash.
type encodedManifest struct {
	text []byte
	id   content.Hash
}

// ID is the hash of the generation's encoded manifest. It is zero unless the generation comes from New or a Store.
func (g *Generation) ID() content.Hash {
	if g.encoded == nil {
		return content.Hash{}
	}
	return g.encoded().id
}

// New makes a generation of m. It starts to encode m in the background, because a plan needs the id only at its end.
// The caller must not change m afterwards.
func New(m Manifest, contents content.Provider, origins Origins) (*Generation, error) {
	m.Version = ManifestVersion
	for i := range m.Entries {
		if e := &m.Entries[i]; !utf8.ValidString(string(e.Path)) {
			return nil, fmt.Errorf("%q: cinch cannot record a path that is not UTF-8; rename it", e.Path)
		}
	}
	if m.Project {
		receipt, err := m.addReceipt(contents)
		if err != nil {
			return nil, err
		}
		contents = Or(receipt, contents)
	}
	encoded := sync.OnceValue(func() encodedManifest {
		text, err := EncodeEntries(&m, len(m.Entries), jsontext.AllowInvalidUTF8(true))
		if err != nil {
			panic(fmt.Errorf("a manifest has a value that is not JSON: %w", err))
		}
		return encodedManifest{text, content.Sum(text)}
	})
	go func() {
		defer disk.CatchPanic(new(error)) // the next call of encoded panics again
		encoded()
	}()
	return &Generation{Manifest: m, Contents: contents, Origins: origins, encoded: encoded}, nil
}

// Target returns the target with this ID.
func (m *Manifest) Target(id string) (Target, bool) {
	i := slices.IndexFunc(m.Targets, func(t Target) bool { return t.ID == id })
	if i < 0 {
		return Target{}, false
	}
	return m.Targets[i], true
}
