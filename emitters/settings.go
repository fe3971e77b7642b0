package emitters

import (
	"bytes"
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"cinch/generations"
	"cinch/internal/value"
)

// SettingsDialect is what cinch knows of the keys of an agent's settings file.
// A key is written with dots, and "*" matches any one part of it.
type SettingsDialect struct {
	Section
	// Lists names the lists that the user and the agent also add to. cinch manages only its own members of such a
	// list.
	Lists []string `toml:"lists"`
	// Restrictions names the `lists` that deny a call or ask about it. If several files or blocks of a source set
	// such a list, cinch writes the members of them all.
	Restrictions []string `toml:"restrictions"`
	// Ordered names the tables in which the order of keys has meaning.
	Ordered []string `toml:"ordered"`
	// Checks lists the values that keys may have, for keys whose wrong value makes the agent ignore the file or fail
	// to start.
	Checks []Check `toml:"checks"`
	// Together lists sets of keys of which the agent needs all or none.
	Together [][]string `toml:"together"`
	// UserEditable names the keys that people change from inside the agent. `init` imports them as defaults.
	UserEditable []string `toml:"user_editable"`
	// State names the keys that belong to one machine or account, which `init` and `capture` skip. A part of a key
	// may be a pattern, such as `*Cache`.
	State []string `toml:"state"`
	// StateNames lists patterns for the last part of more `state` keys, at any depth.
	StateNames []string `toml:"state_names"`
}

func (d *SettingsDialect) check(c *definitionCheck) {
	d.eachPlace(Settings, func(key string, p *Place) {
		c.document(p.Path, key)
		if p.Borrowed {
			c.fail(key+".borrowed", "an agent's settings are its own; use read_only")
		}
	})
}

// IsState reports whether a key is the agent's record of one machine or account.
func (d *SettingsDialect) IsState(key []string) bool {
	fits := func(pattern, part string) bool {
		matched, _ := path.Match(pattern, part) // a malformed pattern matches nothing
		return matched
	}
	return slices.ContainsFunc(d.StateNames, func(pattern string) bool { return fits(pattern, key[len(key)-1]) }) ||
		slices.ContainsFunc(d.State, func(pattern string) bool {
			parts := strings.Split(pattern, ".")
			return len(parts) <= len(key) && slices.EqualFunc(parts, key[:len(parts)], fits)
		})
}

// Check says which values some keys may have.
type Check struct {
	// Keys names the keys.
	Keys []string `toml:"keys"`
	// Type is the type of their values. `retired` is for a key that the agent no longer accepts.
	Type Type `toml:"type"`
	// OneOf lists the only strings that they take.
	OneOf []string `toml:"one_of"`
}

// Type is a type of value.
type Type string

// The types that a definition can require of a setting's value.
const (
	Boolean    Type = "boolean"
	Number     Type = "number"
	Positive   Type = "positive-integer"
	Retired    Type = "retired"
	String     Type = "string"
	StringList Type = "string-list"
	Table      Type = "table"
)

// Choices lists the values that a definition may give for this type.
func (Type) Choices() []string {
	return choices(Boolean, Number, Positive, Retired, String, StringList, Table)
}

// describe completes the sentence "the key must be ...".
func (t Type) describe() string {
	return map[Type]string{
		Boolean: "true or false", Number: "a number", Positive: "a whole number above 0", String: "a string",
		StringList: "a list of strings", Table: "a table", Retired: "left out, since it is no longer supported",
	}[t]
}

func (t Type) accepts(v value.JSON) bool {
	switch v.Kind() {
	case 't', 'f':
		return t == Boolean
	case '0':
		return t == Number || t == Positive && v[0] > '0' && !bytes.ContainsAny(v, ".e")
	case '"':
		return t == String
	case '[':
		items, _ := value.AsArray(v)
		return t == StringList && !slices.ContainsFunc(items, func(item value.JSON) bool { return item.Kind() != '"' })
	}
	return t == Table
}

// Under reports whether key matches the dotted pattern or is below it, and returns the rest of key. For the pattern
// "a.*" and the key [a b c], rest is [c].
func Under(pattern string, key []string) (rest []string, ok bool) {
	for part := range strings.SplitSeq(pattern, ".") {
		if len(key) == 0 || part != "*" && part != key[0] {
			return nil, false
		}
		key = key[1:]
	}
	return key, true
}

// UnderAny reports whether a key is one of patterns, or is below one.
func UnderAny(patterns, key []string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		_, under := Under(pattern, key)
		return under
	})
}

// IsList reports whether cinch manages only its own members of the array at key.
func (d *SettingsDialect) IsList(key []string) bool {
	return slices.ContainsFunc(d.Lists, func(pattern string) bool {
		rest, ok := Under(pattern, key)
		return ok && len(rest) == 0
	})
}

// Refuses says what is wrong with a setting's value, or returns "" if the value passes all Checks.
func (d *SettingsDialect) Refuses(key []string, val value.JSON) string {
	for _, check := range d.Checks {
		for _, pattern := range check.Keys {
			rest, ok := Under(pattern, key)
			if !ok {
				continue
			}
			name := strings.Join(key[:len(key)-len(rest)], ".")
			switch {
			case len(rest) > 0 && (check.Type == Table || check.Type == ""):
			case check.Type != "" && (len(rest) > 0 || !check.Type.accepts(val)):
				return fmt.Sprintf("%s must be %s", name, check.Type.describe())
			case check.OneOf != nil && val.Kind() != '{' && !slices.Contains(check.OneOf, value.Text(val)):
				return fmt.Sprintf("%s must be one of %s", name, strings.Join(check.OneOf, ", "))
			}
		}
	}
	return ""
}

// missingPartner returns a message if Together pairs the setting name with a key that is not in all, or else "".
func (d *SettingsDialect) missingPartner(name string, all []Setting) string {
	for _, keys := range d.Together {
		for _, key := range keys {
			if slices.Contains(keys, name) && !slices.ContainsFunc(all, func(s Setting) bool { return s.Name == key }) {
				return name + " needs " + key + " beside it"
			}
		}
	}
	return ""
}

func (o *output) settings() {
	d, places := &o.Agent.Settings, o.Places(Settings)
	for _, s := range o.setup.Settings {
		item := s.Section().Item(s.Name)
		if len(places) == 0 {
			o.unsupported(Settings, item)
			continue
		}
		if reason := cmp.Or(d.Refuses(s.Key, s.Value), d.missingPartner(s.Name, o.setup.Settings)); reason != "" {
			o.fail(s.Origin, item, "would ignore its settings or fail to start: %s", reason)
		}
		e := generations.Entry{
			Item: item, Kind: generations.Key, Path: o.document(places[0].Path), Key: s.Key, Value: s.Value,
			Default: s.Default,
		}
		if !s.Default && s.Value.Kind() == '[' && d.IsList(s.Key) {
			e.Kind = generations.Element
			items, _ := value.AsArray(s.Value)
			if UnderAny(d.Restrictions, s.Key) {
				items = slices.Concat(s.Replaced, items)
			}
			for _, item := range items {
				e.Value = item
				o.add(e, s.Origin)
			}
			continue
		}
		e.Ordered = slices.ContainsFunc(d.Ordered, func(pattern string) bool {
			rest, _ := Under(pattern, s.Key)
			return len(rest) > 0
		})
		o.add(e, s.Origin)
	}
}

func (o *output) files() {
	for _, f := range o.setup.Files {
		if o.Scope().Places == nil {
			o.unsupported(Files, Files.Item(f.Name))
			continue
		}
		o.add(generations.Entry{
			Item: Files.Item(f.Name), Kind: generations.File, Path: o.Home.Join(f.Name), Content: f.Content,
			Exec: f.Exec,
		}, f.Origin)
	}
}
