package emitters

import (
	"slices"
	"strconv"
	"strings"

	"cinch/internal/value"
)

// ServerWrapper is the last argument of a server that cinch starts through `sh -c SCRIPT`. cinch does that if the
// agent's dialect cannot express the server's directory, a variable, a secret or some text. SCRIPT has the names of
// variables, including HOME, and never their values.
const ServerWrapper = "cinch-server"

// stdio adds the fields of a server that the agent starts.
func (d *ServerDialect) stdio(val value.Object, s *Server, secrets []Secret) value.Object {
	launch, ok := d.direct(s)
	if !ok || len(secrets) > 0 {
		launch = d.wrapped(s, secrets)
		for i, word := range launch.argv {
			launch.argv[i] = d.InArgs.Shell.escape(word)
		}
	}
	if d.Args == "" {
		val = val.With(d.Stdio.Field, value.Strings(launch.argv))
	} else {
		val = val.Text(d.Stdio.Field, launch.argv[0])
		if len(launch.argv) > 1 {
			val = val.With(d.Args, value.Strings(launch.argv[1:]))
		}
	}
	if launch.cwd != "" {
		val = val.Text(d.Cwd, launch.cwd)
	}
	if launch.forward != nil {
		val = val.With(d.Forward, value.Strings(launch.forward))
	}
	return withNonEmpty(val, d.Env, launch.env)
}

// launch is how an agent starts a server, in the agent's own syntax.
type launch struct {
	argv, forward []string
	cwd           string
	env           value.Object
}

// pass makes the agent pass a variable from its own environment to the server.
func (l *launch) pass(d *ServerDialect, name string) {
	switch {
	case d.Inherits, d.WithholdsVariables:
	case d.Forward == "":
		l.env = l.env.Text(name, d.InEnv.Open+name+d.InEnv.Close)
	case !slices.Contains(l.forward, name):
		l.forward = append(l.forward, name)
	}
}

// passIfSet is like pass, for a variable that may be unset. An agent may then give the server the reference itself,
// such as "${NAME}". passIfSet returns that text so that the wrapper can detect it, or "" if that cannot happen.
func (l *launch) passIfSet(d *ServerDialect, name string) (unexpanded string) {
	switch {
	case d.PassesAll:
	case d.InEnv.Defaults:
		l.env = l.env.Text(name, d.InEnv.Open+name+":-"+d.InEnv.Close)
	default:
		l.pass(d, name)
		return value.Text(l.env.Get(name))
	}
	return ""
}

// direct returns the launch of a server without a wrapper. It reports false if the dialect cannot express the server.
func (d *ServerDialect) direct(s *Server) (l launch, ok bool) {
	write := func(syntax Syntax, text Text) (string, bool) {
		written, ok := syntax.write(text)
		hasVariable := slices.ContainsFunc(text, func(part Part) bool { return part.Variable != "" })
		return written, ok && (!d.Inherits || !hasVariable)
	}
	l.argv = make([]string, len(s.Command))
	for i, word := range s.Command {
		if l.argv[i], ok = write(d.InArgs, word); !ok {
			return l, false
		}
	}
	if s.Cwd != "" {
		if l.cwd, ok = d.InArgs.write(Text{{Literal: s.Cwd}}); !ok || d.Cwd == "" {
			return l, false
		}
	}
	for _, name := range s.Env {
		l.pass(d, name)
	}
	for _, pair := range s.SetEnv {
		if slices.Equal(pair.Text, Text{{Variable: pair.Name}}) {
			l.pass(d, pair.Name)
			continue
		}
		written, ok := write(d.InEnv, pair.Text)
		if !ok {
			return l, false
		}
		l.env = l.env.Text(pair.Name, written)
	}
	return l, true
}

// wrapped returns the launch of a server through sh; see ServerWrapper.
func (d *ServerDialect) wrapped(s *Server, secrets []Secret) (l launch) {
	line := script{usePrintenv: d.InArgs.Bare}
	line.fetch(secrets)
	for _, name := range s.Env {
		line.need(name, false)
	}
	if s.Cwd != "" {
		line.step("cd", line.literal(s.Cwd))
	}
	// Export the variables instead of passing them to env(1), since any user can list a process's arguments. The shell
	// cannot export a name such as "a.b", so that value goes into CINCH_VALUE_N, which env -S expands.
	var unexportable []string
	if len(s.SetEnv) > 0 {
		words := []string{"export"}
		for _, pair := range s.SetEnv {
			name := pair.Name
			if !IsVariable(name) {
				name = "CINCH_VALUE_" + strconv.Itoa(len(unexportable))
				unexportable = append(unexportable, pair.Name+"=${"+name+"}")
			}
			words = append(words, name+"="+line.word(pair.Text))
		}
		line.step(words...)
	}
	words := []string{"exec"}
	if unexportable != nil {
		words = append(words, "env", "-S", quoteUnexpanded(strings.Join(unexportable, " ")))
	}
	for _, text := range s.Command {
		words = append(words, line.word(text))
	}
	line.step(words...)
	var start string
	for _, part := range line.variables {
		if name := part.Variable; !part.HasDefault {
			l.pass(d, name)
		} else if unexpanded := l.passIfSet(d, name); unexpanded != "" {
			start += `test "$(printenv ` + name + `)" != ` + quoteUnexpanded(unexpanded) + " || unset " + name + "; "
		}
	}
	l.argv = []string{"sh", "-c", start + line.String(), ServerWrapper}
	return l
}
