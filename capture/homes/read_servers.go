package homes

import (
	"slices"
	"strings"

	"cinch/emitters"
	"cinch/generations"
	"cinch/internal/secret"
	"cinch/internal/value"
)

// The parts of a server. Each is compared between agents, and written to the source, as a unit.
const (
	Transport = iota
	directory
	variables
	headers
	Login
	Tools
	partCount
)

// Part is one aspect of a server, such as its transport or its headers. Keys is the part as a source writes it, and
// Fields is the part as the agent's file has it.
type Part struct {
	Keys, Fields value.Object
	// Inexact is set if Keys lose some of the meaning of Fields.
	Inexact bool
}

// Equal reports whether two parts, of any agents, mean the same.
func (p Part) Equal(other Part) bool {
	return p.Inexact == other.Inexact && value.Equal(p.Keys.Value(), other.Keys.Value()) &&
		(!p.Inexact || value.Equal(p.Fields.Value(), other.Fields.Value()))
}

// Server is an MCP server as one agent has it.
type Server struct {
	*Item
	Name     string
	Dialect  *emitters.ServerDialect
	Document generations.Document
	// Value is the server as the agent's file has it, and may contain credentials. No other field does.
	Value value.JSON
	Parts [partCount]Part
	// Extra holds the agent's fields that no key of a source's server stands for.
	Extra value.Object
	// Exports lists the variables that replace literal credentials.
	Exports []string
	// Secret is set if the agent's file has a credential in this server, and Off if the server is turned off there.
	Secret, Off bool
	// ForOneProject is set if the agent uses the server in one project only. cinch copies such a server, but does not
	// take over its entry in the agent's file.
	ForOneProject bool
}

func (r *Reader) readServers(h *Home) {
	for _, found := range r.list(h, emitters.Servers) {
		if item := r.item(h, found); item.SkipReason == "" {
			s := ServerOf(r.site, item, found.Value)
			s.ForOneProject, r.Servers = found.Stray, append(r.Servers, s)
			if s.SkipReason == "" && !s.Secret {
				r.noteMentions(item, found.Value)
			}
		}
	}
}

// ServerOf parses val as the server at item's address.
func ServerOf(site generations.Site, item *Item, val value.JSON) *Server {
	t := item.Target
	s := &Server{Item: item, Name: item.Key[len(item.Key)-1], Dialect: &t.Agent.Servers.ServerDialect, Value: val}
	for _, place := range t.Places(emitters.Servers) {
		if t.Path(place.Path) == item.Path {
			s.Dialect, s.Document = t.Agent.Servers.DialectAt(place), t.Agent.Document(place.Path)
		}
	}
	in := serverReader{Server: s, site: site}
	in.rest, _ = value.AsObject(val)
	if field := s.Dialect.NameField; field != "" {
		s.Name, in.rest = value.Text(in.rest.Get(field)), in.rest.With(field, nil)
	}
	if !in.readTransport() {
		s.Skip("cinch cannot tell how the agent starts or reaches it; check its type, and its command or URL")
		return s
	}
	table, fields := s.Dialect.Tools.Read(in.rest)
	in.takeTable(Tools, "tools", table, fields)
	in.extra(t.Agent.Traits[emitters.Servers])
	return s
}

// SameMeaning reports whether val describes the same server to the agent.
func (s *Server) SameMeaning(site generations.Site, val value.JSON) bool {
	other := ServerOf(site, &Item{Target: s.Target, Path: s.Path, Key: s.Key, Keep: s.Keep}, val)
	return other.SkipReason == "" && other.Secret == s.Secret &&
		slices.EqualFunc(s.Parts[:], other.Parts[:], Part.Equal) &&
		value.Equal(s.Extra.Value(), other.Extra.Value())
}

// serverReader sorts a server's fields into parts. rest has the fields that are not sorted yet.
type serverReader struct {
	*Server
	site generations.Site
	rest value.Object
}

// take moves a field from in.rest to the Fields of a part, and returns the field's value or nil.
func (in *serverReader) take(part int, field string) value.JSON {
	v := in.rest.Get(field)
	if v == nil || field == "" {
		return nil
	}
	in.rest = in.rest.With(field, nil)
	if !value.Empty(v) {
		taken := value.Field{Name: field, Value: ValueWithHome(in.site, v)}
		in.Parts[part].Fields = append(in.Parts[part].Fields, taken)
	}
	return v
}

func (in *serverReader) set(part int, key string, v value.JSON) {
	if !value.Empty(v) {
		in.Parts[part].Keys = append(in.Parts[part].Keys, value.Field{Name: key, Value: v})
	}
}

// takeTable stores table in a part under the source's key, such as "oauth". fields are the agent's fields that table
// was read from; they move from in.rest to the part.
func (in *serverReader) takeTable(part int, key string, table, fields value.Object) {
	in.set(part, key, table.Value())
	in.Parts[part].Fields = fields
	for _, field := range fields {
		in.rest = in.rest.With(field.Name, nil)
	}
}

// readTransport reads the server's command or URL. It reports false if the agent would use neither.
func (in *serverReader) readTransport() bool {
	d := in.Dialect
	transport, typed := d.Transport(in.rest, value.Text(in.Target.Agent.Servers.DefaultFields.Get(d.FieldOfType())))
	if typed {
		in.rest = in.rest.With(d.FieldOfType(), nil)
	}
	if transport == nil {
		return false
	} else if transport == &d.Stdio {
		return in.stdio()
	}
	url := in.take(Transport, transport.Field)
	in.set(Transport, "url", value.Quote(in.text(Transport, d.InURL, "", url)))
	if transport == &d.SSE {
		in.set(Transport, "transport", value.Quote("sse"))
	}
	in.headers()
	if table, fields := d.OAuth.Read(in.rest); WhyNotImportable(nil, table.Value()) == "" {
		in.takeTable(Login, "oauth", table, fields)
	}
	return url.Kind() == '"'
}

func (in *serverReader) stdio() bool {
	d := in.Dialect
	words := d.Command(in.rest)
	in.take(Transport, d.Stdio.Field)
	in.take(Transport, d.Args)
	if words == nil {
		return false
	}
	command, names := make([]string, len(words)), argumentNames(words)
	for i, word := range words {
		command[i] = in.text(Transport, d.InArgs, names[i], word)
	}
	in.set(Transport, "command", value.Strings(command))
	in.inexactIf(Transport, strings.HasPrefix(command[0], "~"))
	if cwd := in.take(directory, d.Cwd); cwd != nil {
		text := in.text(directory, d.InArgs, "", cwd)
		in.set(directory, "cwd", value.Quote(text))
		in.inexactIf(directory, text == "" || text[0] == '~' || strings.Contains(text, emitters.EnvOpen))
	}
	in.variables()
	// This agent passes its whole environment to servers, and cinch does not use its syntax for variables. So the build
	// would start a server that uses variables through a wrapper, and would not reproduce these fields.
	if d.Inherits {
		inCommand := Referenced(in.Parts[Transport].Fields.Value()) != nil
		in.inexactIf(Transport, inCommand)
		in.inexactIf(variables, in.Parts[variables].Fields != nil &&
			(inCommand || Referenced(in.Parts[variables].Fields.Value()) != nil))
	}
	return true
}

func (in *serverReader) inexactIf(part int, inexact bool) {
	in.Parts[part].Inexact = in.Parts[part].Inexact || inexact
}

func (in *serverReader) variables() {
	var names []string
	var values value.Object
	forwarded, _ := value.AsArray(in.take(variables, in.Dialect.Forward))
	for _, name := range forwarded {
		names = append(names, value.Text(name))
		in.inexactIf(variables, !emitters.IsVariable(value.Text(name)))
	}
	env, _ := value.AsObject(in.take(variables, in.Dialect.Env))
	for _, m := range env {
		in.inexactIf(variables, !emitters.IsVariable(m.Name))
		if text := in.text(variables, in.Dialect.InEnv, m.Name, m.Value); text == reference(m.Name) {
			names = append(names, m.Name)
		} else {
			values = append(values, value.Field{Name: m.Name, Value: value.Quote(text)})
		}
	}
	in.set(variables, "env", value.Strings(names))
	in.set(variables, "set_env", values.Value())
}

func (in *serverReader) headers() {
	var table value.Object
	d := in.Dialect
	bearer := value.Text(in.take(headers, d.Bearer))
	literal, _ := value.AsObject(in.take(headers, d.Headers))
	for _, m := range literal {
		text := in.text(headers, d.InHeaders, m.Name, m.Value)
		name := strings.TrimSuffix(strings.TrimPrefix(text, "Bearer "+emitters.EnvOpen), "}")
		if m.Name == "Authorization" && bearer == "" && text == "Bearer "+reference(name) && emitters.IsVariable(name) {
			bearer = name
		} else {
			table = table.With(m.Name, value.Quote(text))
		}
	}
	named, _ := value.AsObject(in.take(headers, d.HeaderVariables))
	for _, m := range named {
		table = table.With(m.Name, value.Quote(reference(in.variable(m.Name, value.Text(m.Value)))))
	}
	if bearer != "" {
		in.set(headers, "bearer_token_env", value.Quote(in.variable("token", bearer)))
	}
	in.set(headers, "headers", table.Value())
}

func (in *serverReader) extra(traits generations.Traits) {
	for _, m := range in.rest {
		val := ValueWithHome(in.site, m.Value)
		switch reason := whyNotImportable(m.Name, val, secret.Server); {
		case value.Empty(val) || traits.Defaults[m.Name] != nil && value.Equal(traits.Defaults[m.Name], val):
		case slices.ContainsFunc(traits.DisabledBy, func(off generations.DisableRule) bool {
			return off.Path == "" && slices.Equal(off.Key, []string{m.Name}) && value.Equal(off.Equals, val)
		}):
			in.Off = true
		case reason == HoldsSecret && !in.Keep.Allows(string(val)):
			in.Secret = true
		case reason == "" || reason == HoldsSecret:
			in.Extra = append(in.Extra, value.Field{Name: m.Name, Value: val})
		}
	}
	for _, part := range in.Parts {
		fields := part.Fields.Value()
		in.Secret = in.Secret || part.Inexact && WhyNotImportable(nil, fields) == HoldsSecret &&
			!in.Keep.Allows(string(fields))
	}
	for i := 0; in.Secret && i < Login; i++ { // Login and Tools hold no credential
		in.Parts[i].Fields, in.Parts[i].Inexact = nil, false
	}
}
