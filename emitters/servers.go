package emitters

import (
	"cmp"
	"slices"
	"strings"

	"cinch/generations"
	"cinch/internal/value"
)

// ServerSection is how an agent takes MCP servers.
type ServerSection struct {
	Section
	// PerProject is the key of a table with servers for single projects, in the first place of `user`. The servers
	// are at PER_PROJECT.PATH.KEY, where PATH is a project's path and KEY is `key`. `init` names these servers but
	// does not import them.
	PerProject string `toml:"per_project"`
	ServerDialect
	// DashIsUnderscore is true if two names that differ only in `-` and `_` count as one server.
	DashIsUnderscore bool `toml:"dash_is_underscore"`
	// PunctuationIsUnderscore is true if the agent puts `_` for each character of a name other than ASCII letters,
	// digits and `-`, so that `my server` and `my_server` count as one server.
	PunctuationIsUnderscore bool `toml:"punctuation_is_underscore"`
	// EnvSetting names a table of the settings from which the agent takes variables, besides its environment.
	EnvSetting string `toml:"env_setting"`
	// EnvFiles lists the files from which the agent takes variables.
	EnvFiles []DefinedPath `toml:"env_files"`
}

// ServerDialect is the form of an agent's MCP servers. Many of its fields hold the name of a field in the agent's file,
// and are "" if the agent has no such field.
type ServerDialect struct {
	// Key is the table that holds the servers by name. Required.
	Key []string `toml:"key"`
	// NameField makes `key` a list of tables, each of which has its server's name in this field.
	NameField string `toml:"name_field"`
	// TypeField is the field that holds a transport's type. Default: `type`.
	TypeField string `toml:"type_field"`
	// Stdio describes a server that the agent starts. Required.
	Stdio Transport `toml:"stdio"`
	// HTTP describes an HTTP server, if the agent takes those.
	HTTP Transport `toml:"http"`
	// SSE describes an SSE server, if the agent takes those.
	SSE Transport `toml:"sse"`
	// OtherHTTP lists more spellings of an HTTP server, which cinch reads but does not write.
	OtherHTTP []Transport `toml:"other_http"`
	// NeedsType is true if the agent ignores a remote server that has no type.
	NeedsType bool `toml:"needs_type"`
	// Args is the field of the arguments. Without it, the program and its arguments are one list.
	Args string `toml:"args"`
	// Cwd is the field of the working directory. Without it, `sh` changes the directory.
	Cwd string `toml:"cwd"`
	// Env is the field of the variables. Required.
	Env string `toml:"env"`
	// Headers is the field of the HTTP headers. Required with `http` or `sse`.
	Headers string `toml:"headers"`
	// Forward is the field that lists variables to pass on by name.
	Forward string `toml:"forward"`
	// Bearer is the field that names the variable of a bearer token.
	Bearer string `toml:"bearer"`
	// HeaderVariables is the field that maps headers to the names of variables.
	HeaderVariables string `toml:"header_variables"`
	// Always holds fields that every server gets.
	Always value.Object `toml:"always"`
	// InArgs is the syntax of variables in the program, its arguments and its directory.
	InArgs Syntax `toml:"in_args"`
	// InEnv is the syntax of variables in the values of `env`.
	InEnv Syntax `toml:"in_env"`
	// InURL is the syntax of variables in the URL.
	InURL Syntax `toml:"in_url"`
	// InHeaders is the syntax of variables in the values of `headers`.
	InHeaders Syntax `toml:"in_headers"`
	// Inherits is true if a server always gets the agent's whole environment, and cinch must not use the agent's
	// syntax for variables. Set one of `inherits`, `forward`, `in_env` and `withholds_variables`.
	Inherits bool `toml:"inherits"`
	// WithholdsVariables is true if none of the agent's variables can reach a server. cinch leaves out a server that
	// needs one, unless a secret supplies it.
	WithholdsVariables bool `toml:"withholds_variables"`
	// PassesAll is true if a server always gets the agent's whole environment, and the agent can expand variables
	// too.
	PassesAll bool `toml:"passes_all"`
	// HeadersHelper is the field of a shell line that prints more headers as a JSON object.
	HeadersHelper string `toml:"headers_helper"`
	// HelperForward is the field that lists the variables to pass to `headers_helper`. An agent with this field takes
	// the path of a program there, so cinch writes the shell line into a file.
	HelperForward string `toml:"helper_forward"`
	// OAuth names the fields of a registered OAuth client.
	OAuth OAuthDialect `toml:"oauth"`
	// Tools names the fields that limit a server's tools. Without them, the agent's rules or a hook enforce a limit.
	Tools ToolFilter `toml:"tools"`
	// LoginFields lists the fields with which the agent logs in to a server. A server that has one under `native` is
	// left out of the agents that have no `native` table for it.
	LoginFields []string `toml:"login_fields"`
	// StdioOnly lists the fields that keep the agent from starting if a remote server has them.
	StdioOnly []string `toml:"stdio_only"`
}

// Transport is how a dialect marks one kind of server.
type Transport struct {
	// Type is the value of the field that `type_field` names, if that is written.
	Type string `toml:"type"`
	// Field names the server's field that holds its program or URL. Required.
	Field string `toml:"field"`
}

func (s *ServerSection) check(c *definitionCheck) {
	if s.hasPlaces() {
		s.ServerDialect.check(c, string(Servers))
	}
	s.eachPlace(Servers, func(key string, p *Place) {
		if p.writable() {
			c.document(p.Path, key)
		}
		if p.Dialect != nil {
			p.Dialect.check(c, key+".dialect")
		}
	})
}

func (d *ServerDialect) check(c *definitionCheck, key string) {
	c.require(key+".key", len(d.Key) > 0, `name the table that holds the servers, such as ["mcpServers"]`)
	c.require(key+".stdio.field", d.Stdio.Field != "", `name the field of a server's program, such as "command"`)
	c.require(key+".env", d.Env != "", `name the field of a server's variables, such as "env"`)
	c.require(key+".headers", d.Headers != "" || d.HTTP.Field+d.SSE.Field == "",
		`name the field of a server's headers, such as "headers"`)
	c.require(key+".in_env", d.InEnv.Open != "" || d.Forward != "" || d.Inherits || d.WithholdsVariables,
		"say how a variable reaches a server, with in_env, forward or inherits")
	d.Tools.check(c, key+".tools")
	d.InArgs.check(c, key+".in_args")
	d.InEnv.check(c, key+".in_env")
	d.InURL.check(c, key+".in_url")
	d.InHeaders.check(c, key+".in_headers")
}

// FieldOfType returns the field that holds a transport's type.
func (d *ServerDialect) FieldOfType() string { return cmp.Or(d.TypeField, "type") }

// DialectAt returns the form of the servers in one of the agent's places.
func (s *ServerSection) DialectAt(p Place) *ServerDialect { return cmp.Or(p.Dialect, &s.ServerDialect) }

func (r *run) servers() {
	candidates := r.allCandidates(Servers)
	names := r.serverNames(candidates)
	wanted := func(o *output) []Server {
		target := slices.Index(r.outputs, o)
		best := slices.IndexFunc(candidates[target], isFillable)
		if best < 0 {
			return o.setup.Servers // deliver notes that the agent has no place for them
		}
		d := o.Agent.Servers.DialectAt(*candidates[target][best].Place)
		return slices.DeleteFunc(slices.Clone(o.setup.Servers), func(s Server) bool {
			return o.lacksNativeField(&s) || !o.enforcesToolLimit(d, &s, names[target][s.Name])
		})
	}
	deliver(r, Servers, candidates, wanted, func(item string, at destination, of []*Server) {
		// Agents that share a file must all get the same value for the server. So use one dialect, and merge the native
		// fields and the excluded tools of all those agents.
		d, native := &r.outputs[at[0].target].Agent.Servers.ServerDialect, value.Object(nil)
		var limit ToolLimit
		for _, by := range at {
			d, native = cmp.Or(by.Dialect, d), native.Merge(of[by.target].Native)
			limit.exclude(of[by.target].Tools.Exclude...)
		}
		for _, by := range at {
			s := *of[by.target]
			s.Tools.Exclude = limit.Exclude
			r.outputs[by.target].server(item, names[by.target][s.Name], by.candidate, d, &s, native)
		}
	})
}

// lacksNativeField reports whether a server needs a field that the source gives only under another agent's native
// table, such as a login, and adds a note if so. A native table for this agent, even an empty one, says that the server
// works without that field.
func (o *output) lacksNativeField(s *Server) bool {
	if len(s.AllNative) == 0 || s.AllNative.Get(o.Agent.ID) != nil {
		return false
	}
	for _, other := range o.run.outputs {
		id := other.Agent.ID
		if field := other.Agent.Servers.EssentialField(value.Fields(s.AllNative.Get(id))); field != "" {
			o.note(Servers.Item(s.Name), "would get the server without native.%s.%s; left out, unless you add "+
				"native.%s = {}", id, field, o.Agent.ID)
			return true
		}
	}
	return false
}

// enforcesToolLimit reports whether the agent can enforce a server's limit on tools, and notes it if not.
func (o *output) enforcesToolLimit(d *ServerDialect, s *Server, name string) bool {
	limit, item := s.Tools, Servers.Item(s.Name)
	if s.LostRule != "" {
		o.note(item, "would inherit the server without %s; left out, unless you add %s to the server's harnesses",
			s.LostRule, o.Agent.ID)
		return false
	} else if !limit.Restricts() {
		return true
	}
	if d.Tools.limitOf(s.Native).Restricts() {
		o.fail(s.Origin, item, "has one limit on tools under native and another under tools; keep one of them")
	}
	if limit.Limited && limit.Only == nil {
		limit.Only = []string{} // nil would mean no limit
	}
	if d.Tools.expresses(limit) || o.limitServerTools(name, s.Origin, limit.Only, limit.Exclude) {
		return true
	}
	o.note(item, "cannot enforce this limit on a server's tools%s; left out", o.inProject())
	return false
}

func (o *output) server(item, name string, at candidate, d *ServerDialect, s *Server, native value.Object) {
	s = d.withoutNativeEnv(native, s)
	secrets := s.secretsFor(o.setup.Secrets)
	fields, transport, reason := d.render(s, secrets)
	if reason == "" && o.Project && fields.Get(d.HeadersHelper) != nil {
		reason = "cannot give a variable its default inside a project's headers" // that needs cinch on every machine
	}
	if secret := s.SecretInCommand(o.setup.Secrets); secret != "" { // the loader refuses this, except in a plugin
		reason = "would put the secret " + secret + " on a command line"
	}
	fromShell := strings.Join(s.shellVariables(secrets), ", ")
	if reason == "" && fromShell != "" && d.WithholdsVariables {
		reason = "cannot pass " + fromShell + " on to a server" + o.secretRemedy(s, ", unless [secrets] supplies it")
	}
	if reason != "" {
		o.note(item, "%s; left out", reason)
		return
	}
	for _, field := range d.StdioOnly {
		if s.URL != nil && native.Get(field) != nil {
			o.fail(s.Origin, item, "does not start if a server with a url has the field %s", field)
		}
	}
	if name != s.Name {
		o.note(item, "cannot use this name, and knows the server as %s", name)
	}
	for _, secret := range d.secretsFromRun(s, secrets) {
		o.note(item, "gets the secret %s only when it is started with `cinch run`", secret.Name)
	}
	if fromShell != "" && o.Agent.Editor {
		o.note(item, "may lack your shell's %s when the desktop starts it; start it from a shell%s", fromShell,
			o.secretRemedy(s, ", or give a command under [secrets]"))
	}
	fields = o.placeHelper(item, d, s, fields).Merge(d.Always).Merge(native)
	fields = fields.Merge(d.Tools.write(s.Tools, fields))
	e := generations.Entry{
		Item: item, Kind: generations.Key, Path: o.document(at.Path), Key: append(slices.Clip(d.Key), name),
		Match: []string{transport.Field},
	}
	if d.NameField != "" {
		e.Kind, e.Key, e.Match = generations.Element, d.Key, []string{d.NameField}
		fields = value.Object{}.Text(d.NameField, name).Merge(fields.With(d.NameField, nil))
	}
	e.Value = fields.Value()
	o.add(e, s.Origin)
}

// withoutNativeEnv returns the server without the variables that its native fields also set. If cinch starts the server
// through sh, the shell line would otherwise overwrite the native values.
func (d *ServerDialect) withoutNativeEnv(native value.Object, s *Server) *Server {
	set, rest := value.Fields(native.Get(d.Env)), *s
	rest.SetEnv = slices.DeleteFunc(slices.Clone(s.SetEnv), func(pair Pair) bool { return set.Get(pair.Name) != nil })
	return &rest
}

// render returns a server's fields, or else the reason why the agent cannot take the server.
func (d *ServerDialect) render(s *Server, secrets []Secret) (val value.Object, transport Transport, reason string) {
	switch {
	case s.URL == nil:
		transport = d.Stdio
	case !s.SSE && d.HTTP.Field == "":
		return nil, transport, "takes no HTTP servers"
	case !s.SSE:
		transport = d.HTTP
	case d.SSE.Field == "":
		return nil, transport, "takes no SSE servers"
	default:
		transport = d.SSE
	}
	val = make(value.Object, 0, 5)
	if transport.Type != "" {
		val = val.Text(d.FieldOfType(), transport.Type)
	}
	if s.URL == nil {
		return d.stdio(val, s, secrets), transport, ""
	}
	val, reason = d.remote(val, transport, s, secrets)
	return val, transport, reason
}

// withNonEmpty sets a field to an object, unless that is empty.
func withNonEmpty(o value.Object, name string, inner value.Object) value.Object {
	if len(inner) == 0 {
		return o
	}
	return o.With(name, inner.Value())
}
