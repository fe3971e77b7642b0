package emitters

import (
	"slices"
	"strings"

	"cinch/emitters/hook"
	"cinch/emitters/secrets"
	"cinch/generations"
)

// script builds a line for sh that does what an agent cannot do for a server, such as changing the directory or
// fetching a secret. The line holds the names of variables, and never their values.
type script struct {
	// usePrintenv makes the line read a variable with printenv and not as "$NAME". It is set if the agent would replace
	// "$NAME" before sh starts, so that sh would run the value as code.
	usePrintenv bool
	steps       []string
	// variables lists what the line reads from its environment. An optional variable has HasDefault set.
	variables []Part
}

func (s *script) step(words ...string) { s.steps = append(s.steps, strings.Join(words, " ")) }

// String returns the line, in which a step runs only if those before it succeeded.
func (s *script) String() string { return strings.Join(s.steps, " && ") }

// need records that the line reads a variable. If any use is optional, the variable counts as optional, so that the
// agent starts the line even if the variable is not set. HOME is always set, and is not recorded.
func (s *script) need(name string, optional bool) {
	if i := slices.IndexFunc(s.variables, func(part Part) bool { return part.Variable == name }); i >= 0 {
		s.variables[i].HasDefault = s.variables[i].HasDefault || optional
	} else if name != "HOME" {
		s.variables = append(s.variables, Part{Variable: name, HasDefault: optional})
	}
}

// word returns text as one word of the line.
func (s *script) word(text Text) string {
	var out string
	for _, part := range homeAsVariable(text) {
		if part.Variable == "" {
			out += quoteUnexpanded(part.Literal)
			continue
		}
		s.need(part.Variable, part.HasDefault)
		switch read := "printenv " + part.Variable; {
		case part.HasDefault:
			// Not ${NAME:-default}, which most agents would expand inside the line.
			out += `"$(test -n "$(` + read + `)" && ` + read + ` || printf %s ` + s.literal(part.Default) + `)"`
		case s.usePrintenv:
			out += `"$(` + read + `)"`
		default:
			out += `"$` + part.Variable + `"`
		}
	}
	if out == "" {
		return "''"
	}
	return out
}

func (s *script) literal(text string) string { return s.word(Text{{Literal: text}}) }

// cinch returns the shell words that run a subcommand for secrets, such as secrets.Print, with the copy of cinch in the
// user's state directory.
func (s *script) cinch(job string) string {
	state := Part{Variable: "XDG_STATE_HOME", HasDefault: true, Default: generations.Home + "/.local/state"}
	return s.word(Text{state, {Literal: "/cinch/" + hook.AdapterPath}}) + " " + secrets.Command + " " + job
}

// fetch adds the steps that export each secret. They come before any other use of a secret's variable.
func (s *script) fetch(all []Secret) {
	for _, secret := range all {
		s.need(secret.Name, true)
		words := []string{s.cinch(secrets.Print), secret.Name}
		for _, word := range secret.Command {
			words = append(words, s.literal(word))
		}
		s.step(secret.Name + `="$(` + strings.Join(words, " ") + `)"`) // `export NAME=...` would hide a failure
		s.step("export", secret.Name)
	}
}

// supplies reports whether a line that script built can do without the variable name, because it fetches the value as a
// secret or has a default.
func supplies(line, name string) bool {
	return strings.Contains(line, " "+secrets.Print+" "+name+" ") || strings.Contains(line, "printenv "+name+" || ")
}

// StartsCinch reports whether an entry runs the copy of cinch in the user's state directory. That is so for the script
// that starts the hook adapter, for a server that fetches a secret, and for a script that prints a server's headers.
func StartsCinch(e generations.Entry) bool {
	return hook.IsLauncher(string(e.Path)) || e.Section() == string(Servers) &&
		(e.Kind == generations.File || strings.Contains(string(e.Value), hook.AdapterPath+" "+secrets.Command))
}

// secretsIn returns the secrets that any of texts refers to.
func secretsIn(all []Secret, texts ...Text) []Secret {
	return slices.DeleteFunc(slices.Clone(all), func(secret Secret) bool {
		return !slices.Concat(texts...).Uses(secret.Name)
	})
}

// valueTexts returns the texts that may hold a secret: the server's URL, headers and variables.
func (s *Server) valueTexts() []Text {
	texts := []Text{s.URL}
	for _, pair := range slices.Concat(s.SetEnv, s.allHeaders()) {
		texts = append(texts, pair.Text)
	}
	for _, name := range s.Env {
		texts = append(texts, Text{{Variable: name}})
	}
	return texts
}

// secretsFor returns the secrets that the server refers to, and that MayHave allows it to receive.
func (s *Server) secretsFor(all []Secret) []Secret {
	return slices.DeleteFunc(secretsIn(all, s.valueTexts()...), func(secret Secret) bool { return !s.MayHave(secret) })
}

// SecretsFromRun returns the secrets that reach an agent's servers only if they are in the agent's environment, where
// `cinch run` puts them.
func (a *Agent) SecretsFromRun(setup *Setup) (needed []Secret) {
	for i := range setup.Servers {
		s := &setup.Servers[i]
		needed = append(needed, a.Servers.secretsFromRun(s, s.secretsFor(setup.Secrets))...)
	}
	// cinch cannot wrap the servers of a plugin that the agent loads itself, so they get secrets only from the agent's
	// environment.
	for _, secret := range setup.Secrets {
		if slices.ContainsFunc(setup.Plugins, func(p Plugin) bool { return secret.Lists(Plugins.Item(p.Name)) }) {
			needed = append(needed, secret)
		}
	}
	return needed
}

// secretsFromRun returns the secrets among own that only `cinch run` can supply: those in a server's URL, and those in
// its headers if the agent cannot run a command for a header.
func (d *ServerDialect) secretsFromRun(s *Server, own []Secret) []Secret {
	if s.URL == nil {
		return nil
	}
	texts := []Text{s.URL}
	for _, header := range s.allHeaders() {
		if d.HeadersHelper == "" && d.InHeaders.Command == "" {
			texts = append(texts, header.Text)
		}
	}
	return secretsIn(own, texts...)
}

// quoteUnexpanded quotes text as one shell word in which no agent finds a variable to expand. It closes and reopens the
// quotes wherever a reference could start, so "$HOME" becomes:
//
//	'$''HOME'
func quoteUnexpanded(text string) string {
	word := generations.ShellWord(text)
	var out strings.Builder
	for i := range len(word) {
		out.WriteByte(word[i])
		rest := word[i+1:]
		if word[i] == '$' && (rest[0] == '{' || isWordByte(rest[0])) ||
			word[i] == '{' && (strings.HasPrefix(rest, "env:") || strings.HasPrefix(rest, "file:")) {
			out.WriteString("''")
		}
	}
	return out.String()
}
