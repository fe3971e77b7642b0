package doctor

import (
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"strings"
	"sync"

	"cinch/capture/homes"
	"cinch/emitters"
	"cinch/internal/value"
	"cinch/switch/document"
)

func (c *checker) checkServers(h *homes.Home) {
	provided := sync.OnceValue(func() map[string]bool { return c.variablesSetByAgent(h) })
	for _, t := range h.Loaded(emitters.Servers) {
		if t.Place.Borrowed || h.TurnedOff(t) {
			continue
		}
		d := h.Agent.Servers.DialectAt(t.Place)
		server, _ := value.AsObject(t.Value)
		c.checkServerFields(h, &t, d, server)
		c.checkServerProgram(h, &t, d, server)
		for _, name := range d.NeededVariables(server) {
			// Report only a name that looks like a variable's. Any other text may be a secret, and must not be printed.
			if variableName().MatchString(name) && c.Scope.Env.Get(name) == "" && !provided()[name] {
				c.add(ServerVariable, Warn, h.ID(), "",
					fmt.Sprintf("the server %s needs the variable %s, which is empty or not set here", t.Name(), name),
					"export "+name+" where the agent is started")
			}
		}
	}
}

func (c *checker) checkServerFields(h *homes.Home, t *homes.Found, d *emitters.ServerDialect, server value.Object) {
	if name, limits := t.Name(), h.Agent.Servers.Names; !limits.Takes(name) {
		c.add(IgnoredFile, Warn, h.ID(), t.Path,
			fmt.Sprintf("the server %q in %s has a name that the agent refuses or reserves, and so is not loaded",
				name, t.Path),
			"rename it, for example to "+limits.Adapt([]string{name})[name])
	}
	if server.Get(d.HTTP.Field) == nil {
		return
	}
	if d.NeedsType && server.Get(d.FieldOfType()) == nil && server.Get(d.Stdio.Field) == nil {
		c.add(IgnoredFile, Warn, h.ID(), t.Path,
			fmt.Sprintf("the server %s in %s has a url but no type, so the agent ignores it without a warning",
				t.Name(), t.Path),
			fmt.Sprintf(`add %q: %q to it`, d.FieldOfType(), d.HTTP.Type))
	}
	for _, field := range d.StdioOnly {
		if server.Get(field) != nil {
			c.add(IgnoredFile, Error, h.ID(), t.Path,
				fmt.Sprintf("the server %s in %s has both a url and %s, so the agent does not start",
					t.Name(), t.Path, field),
				"remove one of the two")
		}
	}
}

func (c *checker) checkServerProgram(h *homes.Home, t *homes.Found, d *emitters.ServerDialect, server value.Object) {
	var argv []string
	for _, word := range d.Command(server) {
		argv = append(argv, value.Text(word))
	}
	program := c.programOf(d, argv)
	fault, remedy := fileProblem(program, true), "install it, or fix the server's command"
	if program != "" && !strings.Contains(program, "/") && value.At(server.Get(d.Env), "PATH") == nil &&
		!c.onPath(program) {
		fault, remedy = "is not on PATH", "install it, or give its full path"
	}
	if fault == "" {
		return
	}
	// Print only the first word. The rest may be arguments, which can contain a secret.
	if first, _, more := strings.Cut(program, " "); more {
		program = first + " ..."
	}
	c.add(ServerProgram, Warn, h.ID(), "",
		fmt.Sprintf("the server %s starts %s, which %s", t.Name(), c.site.Short(program), fault), remedy)
}

// programOf returns the program that a server's command starts, or "" if that depends on the environment.
func (c *checker) programOf(d *emitters.ServerDialect, argv []string) string {
	if len(argv) == 4 && argv[3] == emitters.ServerWrapper {
		if strings.Contains(argv[2], " PATH=") {
			return ""
		}
		for _, call := range callsOf(strings.ReplaceAll(argv[2], "$(printenv HOME)", "$HOME")) {
			words := knownWords(call, map[string]string{"HOME": c.site.Home})
			if len(words) > 1 && words[0] == "exec" {
				return words[1]
			}
		}
		return ""
	}
	if len(argv) == 0 {
		return ""
	}
	program, s := argv[0], d.InArgs
	if s.Open != "" {
		program = strings.ReplaceAll(program, s.Open+"HOME"+s.Close, c.site.Home)
	}
	if s.Expands(program) {
		return ""
	}
	return program
}

func (c *checker) onPath(program string) bool {
	found, known := c.programs[program]
	if !known {
		found = c.Scope.Env.Program(program) != ""
		c.programs[program] = found
	}
	return found
}

var (
	variableName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[A-Z_][A-Z0-9_]*$`) })
	assignment   = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?m)^\s*(?:export\s+)?(\w+)\s*=`)
	})
)

// variablesSetByAgent lists the variables that the agent sets for its servers, from its settings and env files.
func (c *checker) variablesSetByAgent(h *homes.Home) map[string]bool {
	names := map[string]bool{h.Agent.Hooks.ProjectVariable: true}
	for _, home := range []*homes.Home{h, c.userHome(h)} {
		if home == nil {
			continue
		}
		servers := &home.Agent.Servers
		for _, place := range home.Places(emitters.Settings) {
			for _, m := range value.Fields(homes.Value(home.Document(place.Path), servers.EnvSetting)) {
				names[m.Name] = true
			}
		}
		for _, file := range servers.EnvFiles {
			data, err := home.Site.ReadFile(home.Path(file), document.MaxSize)
			if err != nil && !errors.Is(err, fs.ErrNotExist) {
				c.add(ServerVariable, Warn, h.ID(), home.Path(file),
					fmt.Sprintf("cannot tell which variables %s sets: %v", home.Path(file), err),
					"make it a readable file")
			}
			for _, match := range assignment().FindAllSubmatch(data, -1) {
				names[string(match[1])] = true
			}
		}
	}
	return names
}
