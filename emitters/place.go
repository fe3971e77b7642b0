package emitters

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"cinch/generations"
	"cinch/internal/value"
)

// Section holds the keys that every feature of a definition has.
type Section struct {
	// Verified is true if a test with the real client showed that it loads the feature. Otherwise the definition
	// follows the agent's documentation.
	Verified bool `toml:"verified"`
	// User lists the places that the agent reads for a user, best first.
	User []Place `toml:"user"`
	// Project lists the places that the agent reads in a project, best first.
	Project []Place `toml:"project"`
	// LeftOut says why cinch does not write a feature that the agent has. The note for a scope without places shows
	// it after the word "because", as in "its servers are in a YAML file".
	LeftOut string `toml:"left_out"`
	// IgnoresSymlinks is true if the agent ignores a file that is a symlink.
	IgnoresSymlinks bool `toml:"ignores_symlinks"`
	// Names says which names the agent takes for skills, servers, subagents or commands. cinch adapts any other
	// name in the agent's copy.
	Names NameLimits `toml:"names"`
	// AgentFields lists the fields that the agent itself adds to an item, such as a server. They never count as
	// drift.
	AgentFields []string `toml:"agent_fields"`
	// DefaultFields has an item's fields with their default values. Adding or removing such a field is not drift.
	DefaultFields value.Object `toml:"default_fields"`
	// DisabledBy lists the ways in which a user turns an item off inside the agent.
	DisabledBy []DisableRule `toml:"disabled_by"`
}

// Scope is where an agent looks, for a user or in a project.
type Scope struct {
	// Home is the agent's directory in a project.
	Home generations.Path
	// Places lists all that the agent reads for each feature, best first.
	Places map[Feature][]Place
}

// Place is a file or directory that an agent reads one feature from. A field with
// a "for" tag belongs to those features only.
type Place struct {
	// Path is the file or directory. Required.
	Path DefinedPath `toml:"path"`
	// Strategy is the name by which a source's `[strategies]` picks the place. `config` is a shared file, `directory`
	// is a directory that cinch writes whole files into, and `plugin` is inside the plugin that cinch generates.
	// Required for hooks. Default for skills: `directory`.
	Strategy Strategy `toml:"strategy" for:"skills hooks"`
	// Borrowed is true for another agent's place. This agent reads the place, but cinch writes there only for the
	// other agent.
	Borrowed bool `toml:"borrowed"`
	// ReadOnly is true for a place that cinch never writes for any agent. Only `init`, `capture`, `inventory` and
	// `doctor` look there.
	ReadOnly bool `toml:"read_only"`
	// Clash says what the agent does with an item that is both here and in an earlier place of the list. `twice` (the
	// default) loads both copies. `merges` loads one copy, from either place. `yields` ignores the copy here.
	Clash Clash `toml:"clash"`
	// CompatFlag is a setting of the user's that stops the agent from reading the place. It is ignored in a project.
	CompatFlag *CompatFlag `toml:"compat_flag"`

	// Personal names a file that the agent reads in a project along with this one, and that is not committed. cinch
	// writes the items of `agentic.local.toml` there.
	Personal DefinedPath `toml:"personal" for:"instructions settings"`

	// MaxCharacters is how many characters the agent reads of a file here. A note names a file that is longer.
	MaxCharacters int `toml:"max_characters" for:"instructions rules commands"`

	// Unless names a file that the agent reads instead of this one, if that file exists. If `import` is set too, each
	// earlier place in the list hides this one in the same way.
	Unless DefinedPath `toml:"unless" for:"instructions"`
	// Import is a line, such as `@AGENTS.md`, that makes the agent read this file when the line is in the first place
	// of the list.
	Import string `toml:"import" for:"instructions"`
	// FollowsImports is true if the agent follows an `@` import in this file even to a file that it has read already.
	FollowsImports bool `toml:"follows_imports" for:"instructions"`
	// HiddenBy names a file of the user's that replaces this one. In a home, cinch writes into that file if it has
	// text.
	HiddenBy DefinedPath `toml:"hidden_by" for:"instructions"`
	// FrontMatter makes cinch write the whole file, with this front matter. Without it, cinch writes a marked block
	// and keeps the user's text.
	FrontMatter value.Object `toml:"front_matter" for:"instructions"`

	// AsSkill is true for a skills directory that takes commands as skills which only the user can call.
	AsSkill bool `toml:"as_skill" for:"commands"`
	// Suffix is the end of each file's name here, if that differs from the feature's `suffix`.
	Suffix string `toml:"suffix" for:"subagents commands"`

	// Holds is the name of an always-on rule. It makes the place a single file whose whole text is that rule.
	Holds string `toml:"holds" for:"rules"`

	// Key is the table that holds the servers in a borrowed file, if it is not the feature's `key`.
	Key []string `toml:"key" for:"mcp_servers"`
	// Dialect is the form of servers in this file, if it differs from the agent's usual form. If several agents
	// share the file, cinch writes every agent's servers in this form.
	Dialect *ServerDialect `toml:"dialect" for:"mcp_servers"`

	// Events names the table of `borrowed_events` that translates a borrowed file's events. Without it, the file
	// uses the agent's own names.
	Events string `toml:"events" for:"hooks"`
	// Doubtful is true for a shared place that the agent does not always read, or that only some of its versions
	// read. The agent then always gets its own copy of a hook or skill.
	Doubtful bool `toml:"doubtful" for:"skills hooks"`
}

// writable reports whether cinch may write items here in order to serve the agent.
func (p Place) writable() bool { return !p.Borrowed && !p.ReadOnly }

// Clash says what an agent does with an item that it finds both in one place and in an earlier place of its list.
type Clash string

// The outcomes of a clash.
const (
	Twice  Clash = "twice"  // it is loaded twice
	Merges Clash = "merges" // it is loaded once, from either place
	Yields Clash = "yields" // only the better place counts, so the agent gets its own copy
)

// Choices lists the values that a definition may give for this type.
func (Clash) Choices() []string { return choices(Twice, Merges, Yields) }

// CompatFlag is a setting of an agent that stops it from reading another agent's files.
type CompatFlag struct {
	// Variables lists environment variables. The agent skips the place if any of them equals `value`.
	Variables []string `toml:"variables"`
	// Value is the value of such a variable that makes the agent skip the place. 1 counts as true, and 0 as false.
	Value bool `toml:"value"`
	// File is a TOML file. The agent skips the place if `key` is false there, unless a variable says otherwise.
	File DefinedPath `toml:"file"`
	// Key is the setting in that file.
	Key []string `toml:"key"`
}

// DisableRule is one way in which a user turns an item off inside the agent.
type DisableRule struct {
	// File is the shared file that has the setting. Without it, `key` is a field of the item itself.
	File DefinedPath `toml:"file"`
	// Key is the setting. Here and in `holds`, `{name}` is replaced by the item's name. Required.
	Key []string `toml:"key"`
	// Equals is the setting's value when the item is off.
	Equals Literal `toml:"equals"`
	// Holds is for a setting that is a list. The item is off if the list has this member. Give `holds` or `equals`.
	Holds Literal `toml:"holds"`
}

// For returns the rule for the item with this name.
func (r DisableRule) For(name string) DisableRule {
	const placeholder = "{name}"
	r.Key = slices.Clone(r.Key)
	for i, part := range r.Key {
		r.Key[i] = strings.ReplaceAll(part, placeholder, name)
	}
	if r.Holds != nil {
		r.Holds = generations.FillJSON(value.JSON(r.Holds), placeholder, name)
	}
	return r
}

// In returns the rule in the form that a manifest stores. file is r.File, resolved for one target.
func (r DisableRule) In(file generations.Path) generations.DisableRule {
	return generations.DisableRule{Path: file, Key: r.Key, Equals: value.JSON(r.Equals), Holds: value.JSON(r.Holds)}
}

func (r DisableRule) check(c *definitionCheck, key string) {
	c.require(key+".key", len(r.Key) > 0, "name the setting that turns an item off")
	if (r.Equals == nil) == (r.Holds == nil) {
		c.fail(key, "give exactly one of equals and holds")
	}
	if r.File != "" {
		c.document(r.File, key)
	}
}

// index fills in the defaults of a feature's places, and adds the feature to the
// agent's User, Project and Traits.
func (a *Agent) index(f Feature) {
	s := a.Section(f)
	add := func(scope *Scope, places []Place) {
		for i := range places {
			p := &places[i]
			p.Clash = cmp.Or(p.Clash, Twice)
			if f == Skills && p.writable() {
				p.Strategy = cmp.Or(p.Strategy, ByDirectory)
			}
		}
		if scope.Places != nil && len(places) > 0 {
			scope.Places[f] = places
		}
	}
	add(&a.User, s.User)
	add(&a.Project, s.Project)
	if len(s.AgentFields)+len(s.DefaultFields)+len(s.DisabledBy) == 0 {
		return
	}
	traits := generations.Traits{AgentFields: s.AgentFields, Defaults: map[string]value.JSON{}}
	for _, field := range s.DefaultFields {
		traits.Defaults[field.Name] = field.Value
	}
	a.Traits[f] = traits
}

// eachPlace visits the places for a user and for a project. key names the place in a message, as in "skills.user[1]".
func (s *Section) eachPlace(f Feature, visit func(key string, p *Place)) {
	for i := range s.User {
		visit(fmt.Sprintf("%s.user[%d]", f, i+1), &s.User[i])
	}
	for i := range s.Project {
		visit(fmt.Sprintf("%s.project[%d]", f, i+1), &s.Project[i])
	}
}

func (s *Section) hasPlaces() bool { return len(s.User)+len(s.Project) > 0 }

// fills reports whether cinch writes the feature in any scope.
func (s *Section) fills() bool {
	return slices.ContainsFunc(s.User, Place.writable) || slices.ContainsFunc(s.Project, Place.writable)
}

// fillsWherever reports whether cinch writes this feature for a user if other has a place for a user, and in a project
// if other has a place in a project.
func (s *Section) fillsWherever(other *Section) bool {
	return (len(other.User) == 0 || slices.ContainsFunc(s.User, Place.writable)) &&
		(len(other.Project) == 0 || slices.ContainsFunc(s.Project, Place.writable))
}

func (s *Section) check(c *definitionCheck, f Feature) {
	checkScope := func(scope, root string, places []Place) {
		key := string(f) + "." + scope
		for i, p := range places {
			if !isLocalPath(strings.TrimPrefix(string(p.Path), root)) {
				c.fail(fmt.Sprintf("%s[%d].path", key, i+1),
					`must be a path below the agent's home or start with %q, with no ".." and no "/" at its end`, root)
			}
		}
		if len(places) > 0 && places[0].Import != "" {
			c.fail(key+"[1].import", "an import line is written into the first place; list that file before this one")
		}
		if len(places) > 0 && places[0].Doubtful {
			c.fail(key+"[1].doubtful", "the agent needs a copy of its own; first list a place that it always reads")
		}
		if slices.IndexFunc(places, Place.writable) > 0 {
			c.fail(key, "the first place must be one that cinch writes; move borrowed and read_only places down")
		}
	}
	s.Names.check(c, string(f)+".names")
	checkScope("user", "~/", s.User)
	checkScope("project", "./", s.Project)
	for i, rule := range s.DisabledBy {
		rule.check(c, fmt.Sprintf("%s.disabled_by[%d]", f, i+1))
	}
}
