package emitters

import (
	"path"
	"slices"

	"cinch/internal/value"
)

// Part is a piece of a Text: literal text, or the value of a variable.
type Part struct {
	Literal  string
	Variable string
	// Default takes the place of a variable that is not set, if HasDefault is true.
	Default    string
	HasDefault bool
}

// Text is a string of the source that may contain {env:NAME}. Adjacent
// literals are joined, and the empty string has no parts.
type Text []Part

// Uses reports whether the text refers to a variable.
func (t Text) Uses(variable string) bool {
	return slices.ContainsFunc(t, func(part Part) bool { return part.Variable == variable })
}

func (t Text) hasDefault() bool {
	return slices.ContainsFunc(t, func(part Part) bool { return part.HasDefault })
}

// Pair is a named Text, such as a header.
type Pair struct {
	Name string
	Text Text
}

// Server is an MCP server; it has either Command or URL.
type Server struct {
	Item
	// Plugin names the plugin that the server comes from, or is "" for a server of the source.
	Plugin string
	// FromFragment is true if an included file sets any of the server's keys.
	FromFragment bool

	Command []Text // a leading "~" in the program's path is replaced by generations.Home
	Cwd     string // a leading "~" is replaced by generations.Home
	Env     []string
	SetEnv  []Pair

	URL            Text
	SSE            bool
	BearerTokenEnv string
	Headers        []Pair
	OAuth          OAuth

	Tools ToolLimit
	// LostRule describes a rule for the server's tools that Tools cannot express; see InheritLimits. If it is set, the
	// agent does not get the server.
	LostRule string
	// Native holds this agent's native fields, and AllNative those of every agent, by its id.
	Native, AllNative value.Object
}

// allHeaders returns the headers, with the one that carries the bearer token first.
func (s *Server) allHeaders() []Pair {
	if s.BearerTokenEnv == "" {
		return s.Headers
	}
	bearer := Pair{"Authorization", Text{{Literal: "Bearer "}, {Variable: s.BearerTokenEnv}}}
	return append([]Pair{bearer}, s.Headers...)
}

// OAuth is a client that is registered with a server. Any field may be empty.
type OAuth struct {
	ClientID     string
	CallbackPort int
	Scopes       []string
}

// ToolLimit says which of a server's tools an agent may use.
type ToolLimit struct {
	// Limited is true if the agent may use no tool but those in Only, which may be empty.
	Limited       bool
	Only, Exclude []string
}

// Restricts reports whether the limit keeps any tool from the agent.
func (l ToolLimit) Restricts() bool { return l.Limited || len(l.Exclude) > 0 }

// exclude adds to Exclude each of tools that it lacks. It does not change the old list, which other setups may share.
func (l *ToolLimit) exclude(tools ...string) {
	for _, tool := range tools {
		if !slices.Contains(l.Exclude, tool) {
			l.Exclude = append(slices.Clip(l.Exclude), tool)
		}
	}
}

// Secret is a variable whose value a command prints. Its Name is the variable's.
type Secret struct {
	Item
	Command []string
	// Items holds patterns for the names of the plugins, and of the servers from included files, that may get the
	// secret.
	Items []string
}

// Lists reports whether item, such as "mcp_servers.docs", matches a pattern in the secret's Items.
func (s Secret) Lists(item string) bool {
	return slices.ContainsFunc(s.Items, func(pattern string) bool {
		matched, _ := path.Match(pattern, item) // the loader has checked the pattern
		return matched
	})
}

// MayHave reports whether the server is allowed to get a secret. A server that comes from a plugin or an included file
// gets it only if the secret's `items` lists the server or its plugin.
func (s *Server) MayHave(secret Secret) bool {
	if s.Plugin != "" && secret.Lists(Plugins.Item(s.Plugin)) {
		return true
	}
	return s.Plugin == "" && !s.FromFragment || secret.Lists(Servers.Item(s.Name))
}

// SecretInCommand returns the name of a secret that the server may have and that its command refers to, or "".
func (s *Server) SecretInCommand(all []Secret) string {
	for _, secret := range secretsIn(all, s.Command...) {
		if s.MayHave(secret) {
			return secret.Name
		}
	}
	return ""
}
