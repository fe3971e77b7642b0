package source

import (
	"cmp"
	"slices"
	"strings"

	"cinch/internal/secret"
)

// shape describes what one value of agentic.toml may be. The loader's checks, the merging of layers and the JSON Schema
// all use it.
type shape struct {
	kinds kind
	keys  []key  // the keys of a table whose keys are fixed
	each  *shape // the members of a list, or of a table whose keys are free
	names *shape // the keys of a table whose keys are free
	// A string must be a member of oneOf, if that is set, and must pass rule. noun says in a message what the members
	// are, such as "agent".
	oneOf []string
	noun  string
	rule  rule
	// meant, if set, translates a name from another program, such as Claude Code's PreToolUse, into the member of oneOf
	// that the error should suggest. It returns "" for any other name.
	meant func(name string) string
	// adds marks a list that a later layer adds to instead of replacing.
	adds bool
	// forms lists groups of a table's keys that exclude one another, such as a server's keys for a command and its keys
	// for a URL. The first key of a group selects the group: a later layer that sets url drops an earlier layer's
	// command, cwd and set_env.
	forms [][]string
	// profile marks a string that names a profile.
	profile bool
	// path marks a string that is a path in the source.
	path bool
	// verbatim marks text that an agent gets unchanged. A project may not use {home} in such text, because cinch cannot
	// write a variable there, and one user's path would be wrong on other machines.
	verbatim bool
	// remedy is added to the message about a value of the wrong kind.
	remedy string
}

type key struct {
	name  string
	shape *shape
	doc   string
}

func text(r rule) *shape                        { return &shape{kinds: stringKind, rule: r} }
func list(each *shape) *shape                   { return &shape{kinds: listKind, each: each} }
func table(keys ...key) *shape                  { return &shape{kinds: tableKind, keys: keys} }
func tableOf(names, each *shape) *shape         { return &shape{kinds: tableKind, names: names, each: each} }
func additiveList(each *shape) *shape           { return &shape{kinds: listKind, each: each, adds: true} }
func (s shape) withRemedy(remedy string) *shape { s.remedy = remedy; return &s }

func oneOrMore(each *shape) *shape {
	s := *each
	s.kinds, s.each = s.kinds|listKind, each
	return &s
}

func choice[T ~string](noun string, values ...T) *shape {
	s := &shape{kinds: stringKind, noun: noun, oneOf: make([]string, len(values))}
	for i, value := range values {
		s.oneOf[i] = string(value)
	}
	return s
}

// member returns the shape of the member with this name, or nil.
func (s *shape) member(name string) *shape {
	if i := slices.IndexFunc(s.keys, func(k key) bool { return k.name == name }); i >= 0 {
		return s.keys[i].shape
	}
	return s.each
}

func (s *shape) problem(text string) string {
	switch {
	case s.oneOf != nil && !slices.Contains(s.oneOf, text):
		if s.meant != nil {
			text = cmp.Or(s.meant(text), text)
		}
		return "unknown " + s.noun + hint(text, s.oneOf)
	case s.rule != nil:
		return s.rule(text)
	}
	return ""
}

// checker compares a file with its shape, and removes each value that it reports. All later code therefore sees only
// values of the right kind.
type checker struct {
	*report
	project bool
	// private allows credentials. It is set for config.toml, which stays on this machine and is not copied to any
	// agent.
	private bool
	// profiles collects the strings that name a profile.
	profiles []*node
}

func (c *checker) check(n *node, s *shape) bool {
	switch {
	case s.kinds&n.kind == 0:
		c.fail(n, "must be %s, not %s%s", s.kinds, n.kind, s.remedy)
		return false
	case n.kind == stringKind:
		return c.checkString(n, s)
	case n.kind == numberKind && n.text == "":
		c.fail(n, "must be a finite number")
		return false
	case n.kind == tableKind:
		n.keep(func(child *node) bool { return c.checkKey(child, s) && c.check(child, s.member(child.name)) })
	case n.kind == listKind:
		args := make([]string, len(n.children))
		for i, child := range n.children {
			args[i] = child.text
		}
		names := secret.ArgumentNames(args)
		n.keep(func(child *node) bool {
			name := names[0]
			names = names[1:]
			return c.checkSecret(child, secret.Named(name, child.text)) && c.check(child, s.each)
		})
	}
	return true
}

func (c *checker) checkKey(child *node, s *shape) bool {
	if s.each == nil && s.member(child.name) == nil {
		names := make([]string, len(s.keys))
		for i, k := range s.keys {
			names[i] = k.name
		}
		c.fail(child, "unknown key%s", keyHint(child.name, names))
		return false
	}
	return s.names == nil ||
		c.checkSecret(child, secret.HasKnownShape(child.name)) && c.checkText(child, child.name, s.names)
}

func (c *checker) checkString(n *node, s *shape) bool {
	name := n.name
	if s.path {
		name = "" // the key may be a file's name such as get-token, which would make the path look like a secret
	}
	if !c.checkSecret(n, secret.Source.Holds(name, n.text)) || !c.checkText(n, n.text, s) {
		return false
	}
	if s.profile {
		c.profiles = append(c.profiles, n)
	}
	return true
}

// checkText checks n's text or its key.
func (c *checker) checkText(n *node, text string, s *shape) bool {
	problem := s.problem(text)
	switch {
	case strings.Contains(text, "\x00"):
		problem = "must not contain a NUL character"
	case isReserved(text):
		problem = errReserved.Error()
	case c.project && s.verbatim && findWord(text, homeWord, 0) >= 0:
		problem = "{home} is not allowed here, because a project's files must work on every machine"
	}
	if problem != "" {
		c.fail(n, "%s", problem)
	}
	return problem == ""
}

func (c *checker) checkSecret(n *node, secret bool) bool {
	if !secret || c.private {
		return true
	}
	remedy := "keep it in an environment variable, and refer to that"
	switch key := n.key(); {
	case strings.Contains(key, "mcp_servers.") && !strings.Contains(key, ".native."):
		remedy = "export it as a variable, and name that with {env:NAME}, env or bearer_token_env"
	case strings.Contains(key, "inputs."):
		remedy = "leave it to git's credential helper or to ssh"
	}
	c.fail(n, "looks like a credential, which a source must not contain; %s", remedy)
	return false
}

// keyHint is like hint, but also recognizes keys that people copy from the agents' own files.
func keyHint(name string, known []string) string {
	switch {
	case name == "args" && slices.Contains(known, "set_env"):
		return "; command is one list: the program, then its arguments"
	case name == "disabled" && slices.Contains(known, "enabled"):
		return "; did you mean enabled?"
	case name == "agents" && slices.Contains(known, "harnesses"):
		return "; did you mean harnesses?"
	}
	return hint(name, known)
}

// changesForm reports whether the table over selects one group in s.forms while key belongs to another, as when over
// sets a server's url and key is "cwd".
func (s *shape) changesForm(over *node, key string) bool {
	own := slices.IndexFunc(s.forms, func(form []string) bool { return slices.Contains(form, key) })
	selected := slices.IndexFunc(s.forms, func(form []string) bool { return over.get(form[0]) != nil })
	return own >= 0 && selected >= 0 && own != selected
}

// merge returns base with over applied to it, and changes neither. Tables are merged key by key, and lists whose shape
// has adds are joined. For any other value, and for a value with no shape, over wins.
func merge(base, over *node, s *shape) *node {
	if base == nil || s == nil || base.kind != over.kind || base.kind != tableKind && !s.adds {
		return over
	}
	merged := *base
	merged.faulty = base.faulty || over.faulty
	if s.adds {
		merged.children = slices.Concat(base.children, over.children)
		return &merged
	}
	merged.children, merged.index = make([]*node, 0, len(base.children)+len(over.children)), nil
	for _, child := range base.children {
		if later := over.get(child.name); later != nil {
			merged.add(merge(child, later, s.member(child.name)))
		} else if !s.changesForm(over, child.name) {
			merged.add(child)
		}
	}
	for _, child := range over.children {
		if base.get(child.name) == nil {
			merged.add(child)
		}
	}
	return &merged
}
