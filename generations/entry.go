package generations

import (
	"bytes"
	"slices"
	"strings"

	"cinch/generations/content"
	"cinch/internal/value"
)

// Kind says what an entry is: a whole file or directory, or some part of a file.
type Kind string

// The kinds of entry, with the fields that each uses besides Path.
const (
	File         Kind = "file"         // Content, Exec, Template
	Tree         Kind = "tree"         // Content
	Key          Kind = "key"          // Key, Value, Match, Default, Ordered
	Element      Kind = "element"      // Key (of the array), Value, Match, Nest
	Block        Kind = "block"        // Key (one part, the owner's name), Content
	Registration Kind = "registration" // Key, Content, Commands
	// Passage is some whole lines of the user's own text in a Markdown file, given as a string in Value. cinch takes a
	// passage out when a block replaces it. No build makes one, so a manifest never has this kind.
	Passage Kind = "passage"
)

// Entry is one thing that cinch owns at one address.
type Entry struct {
	Target string `json:"target"` // a Target's ID
	// Item is the part of the source that the entry comes from: a section,
	// then a dot and a name if it has one, as in "skills.review".
	Item string `json:"item"`
	Kind Kind   `json:"kind"`
	// Path is the file or directory that the entry is, or is a part of.
	Path    Path         `json:"path"`
	Key     []string     `json:"key,omitempty"`
	Content content.Hash `json:"content,omitzero"`
	Value   value.JSON   `json:"value,omitzero"`
	Exec    bool         `json:"exec,omitzero"`
	// Template marks a file whose JSON strings contain placeholders, such as Home, for the path of the user's home. A
	// switch fills them in.
	Template bool `json:"template,omitzero"`
	// Uncommitted marks a project's entry that belongs to one person, and so is not in the receipt.
	Uncommitted bool `json:"uncommitted,omitzero"`
	// Default marks a value that the user may change in the agent, such as the model. That change is not drift.
	Default bool `json:"default,omitzero"`
	// Ordered marks keys of one object that must be written in the manifest's order.
	Ordered bool `json:"ordered,omitzero"`
	// Match lists the fields that identify an element which is an object. Without Match, the whole value identifies the
	// element. If there are several fields, an element that differs only in the last may be the same element, edited.
	// With ["command", "matcher"], cinch still finds its hook after the user has changed the matcher.
	//
	// For a key, Match lists the fields that give the value its type, such as a server's command or URL. If a new value
	// drops one of them or names another host, the fields that the user added are not carried over without
	// asking.
	Match []string `json:"match,omitempty"`
	// Nest is set if the array holds groups of elements, and names the field in which a group lists them. It is "hooks"
	// for [{"matcher": "Bash", "hooks": [{"command": "x"}]}]. Value is then a group with one element, though in the
	// live file that element may share its group with others.
	Nest string `json:"nest,omitzero"`
	// FieldDefaults, if set, is used for this entry instead of Traits.Defaults.
	FieldDefaults map[string]value.JSON `json:"field_defaults,omitempty"`
	// DisabledBy lists ways in which the user can turn this entry off in the agent, besides Traits.DisabledBy.
	DisabledBy []DisableRule `json:"off,omitempty"`
	// Trust is the question that the agent will ask the user before it trusts the entry.
	Trust    *Prompt   `json:"trust,omitzero"`
	Commands *Commands `json:"commands,omitzero"`
}

// Section is the source table that the entry comes from, such as "skills".
func (e *Entry) Section() string {
	section, _, _ := strings.Cut(e.Item, ".")
	return section
}

// IsGuard reports whether the entry comes from the source's hooks or permissions.
func (e *Entry) IsGuard() bool { return e.Section() == "hooks" || e.Section() == "permissions" }

// Name is the item's name within its section.
func (e *Entry) Name() string {
	_, name, _ := strings.Cut(e.Item, ".")
	return name
}

// Same reports whether two entries at one address have the same kind, execute bit and content.
func (e *Entry) Same(other *Entry) bool {
	return e.Kind == other.Kind && e.Content == other.Content && e.Exec == other.Exec &&
		bytes.Equal(e.Value, other.Value)
}

// NamesHome reports whether the path of the user's home is a part of what the entry writes.
func (e *Entry) NamesHome() bool {
	inKey := slices.ContainsFunc(e.Key, func(name string) bool { return strings.Contains(name, Mark) })
	return e.Template || inKey || bytes.Contains(e.Value, []byte(Mark))
}

// Shared reports whether the entry is a part of a file that others write too.
func (k Kind) Shared() bool { return k == Key || k == Element || k == Block || k == Passage }

// Prompt is a question that an agent asks its user before it trusts an entry.
type Prompt struct {
	Kind    string `json:"kind"` // hook-review, plugin-consent or folder-trust
	Message string `json:"message"`
}

// DisableRule is one way in which a user turns an entry off inside the agent. Its Key
// and values may hold the placeholders ItemName and Position.
type DisableRule struct {
	// Path is the file in which the agent records that the entry is off, and is listed in Manifest.Documents. If Path
	// is empty, Key is looked up inside the entry's own value.
	Path Path     `json:"path,omitzero"`
	Key  []string `json:"key"`
	// The entry is off if the value at Key equals Equals, or is an array with a member that matches
	// Holds. An object matches if it has all the fields of Holds.
	Equals value.JSON `json:"equals,omitzero"`
	Holds  value.JSON `json:"holds,omitzero"`
}

// Commands are the calls of an agent's own program that add and remove a registration, such as that of a plugin. The
// entry's Path and Key say where the program records the registration. The entry's Content is the tree that the program
// should copy to the path Copy.
type Commands struct {
	Program string            `json:"program"`
	Env     map[string]string `json:"env,omitempty"` // a value of "" unsets the variable
	// Probe has the arguments of a call that changes nothing, and fails if the program is too old.
	Probe  []string   `json:"probe,omitempty"`
	Add    [][]string `json:"add"`
	Remove [][]string `json:"remove"`
	Copy   Path       `json:"copy,omitzero"` // where the program keeps its copy of the tree
}
