package emitters

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"cinch/generations"
	"cinch/internal/toml"
	"cinch/internal/value"
)

// Parse checks and decodes an agent's definition. It returns either an agent or
// problems, each of which names file, the key and the remedy.
func Parse(file string, text []byte) (*Agent, []Problem) {
	text = bytes.TrimPrefix(text, []byte("\ufeff"))
	c := &definitionCheck{origin: generations.Origin{File: file}}
	if c.decodeAgent(text); c.problems == nil {
		c.checkAgent()
	}
	if c.problems != nil {
		slices.SortStableFunc(c.problems, func(a, b Problem) int { return cmp.Compare(a.Item, b.Item) })
		return nil, c.problems
	}
	c.agent.Definition = strings.ReplaceAll(string(text), "\r\n", "\n")
	return c.agent, nil
}

// Decode decodes a built-in definition. It skips the checks of checkAgent, because a test runs those on every built-in
// definition.
func Decode(text []byte) (*Agent, error) {
	var c definitionCheck
	if c.decodeAgent(text); c.problems != nil {
		return nil, fmt.Errorf("%s: %s", c.problems[0].Item, c.problems[0].Message)
	}
	return c.agent, nil
}

// decodeAgent sets c.agent, and fills in its defaults.
func (c *definitionCheck) decodeAgent(text []byte) {
	const maxDepth = 32
	tree, faults := toml.Parse(text, maxDepth)
	if len(faults) > 0 {
		c.origin.Line = tree.Line(faults[0].Offset)
		c.fail("", "%s", faults[0].Message)
		return
	}
	for id, n := range tree.Nodes {
		if n.Kind != toml.Float {
			continue
		} else if _, finite := tree.Float(toml.ID(id)); !finite {
			c.fail(decoder{c, tree}.key(toml.ID(id)), "JSON has no number %s; use a finite one", tree.Text(toml.ID(id)))
		}
	}
	a := &Agent{Traits: map[Feature]generations.Traits{}}
	decoder{c, tree}.decode(toml.Root, reflect.ValueOf(a).Elem())
	a.User.Places = map[Feature][]Place{}
	if a.Home.Project != "" {
		a.Project = Scope{Home: a.Home.Project, Places: map[Feature][]Place{}}
	}
	for _, f := range Features {
		a.index(f)
	}
	a.Hooks.fillDefaults()
	c.agent = a
}

// Literal is any value of a definition that goes into an agent's file as it is.
type Literal value.JSON

// definitionCheck collects the problems of one definition.
type definitionCheck struct {
	origin   generations.Origin
	agent    *Agent
	problems []Problem
}

func (c *definitionCheck) fail(key, format string, args ...any) {
	c.problems = append(c.problems, Problem{c.origin, key, fmt.Sprintf(format, args...)})
}

// require reports key as missing, with remedy as advice, if given is false.
func (c *definitionCheck) require(key string, given bool, remedy string) {
	if !given {
		c.fail(key, "missing; %s", remedy)
	}
}

// document reports a problem at key if file is not listed in the definition's [documents] table.
func (c *definitionCheck) document(file DefinedPath, key string) {
	if _, described := c.agent.Documents[file]; !described {
		c.fail(key, `%q is a shared file; add %q = { format = "json" } to [documents], with its format`, file, file)
	}
}

// variable reports a problem at key if name is neither empty nor a valid name of an environment variable.
func (c *definitionCheck) variable(key, name string) {
	if name != "" && !IsVariable(name) {
		c.fail(key, "must be the name of an environment variable, without a $")
	}
}

func (c *definitionCheck) hasProjectPlaces() bool {
	return slices.ContainsFunc(Features, func(f Feature) bool { return len(c.agent.Section(f).Project) > 0 })
}

// checkAgent checks the rules that the keys' Go types cannot express, such as which keys are required.
func (c *definitionCheck) checkAgent() {
	a := c.agent
	if a.ID == "" || fileSafe(a.ID) != a.ID || a.ID == NoAgent {
		c.fail("id", `must be lower-case letters, digits and "-", such as "myagent", and not %q`, NoAgent)
	}
	c.require("name", a.Name != "", `give the agent's name as people write it, such as "My Agent"`)
	a.Home.check(c)
	for _, file := range slices.Sorted(maps.Keys(a.Documents)) {
		c.require("documents."+value.TOMLKey(string(file))+".format", a.Documents[file].Format != "",
			"give one of "+strings.Join(DocumentFormat("").Choices(), ", "))
	}
	for _, f := range Features {
		a.Section(f).check(c, f)
	}
	a.Instructions.check(c)
	a.Skills.check(c)
	a.Servers.check(c)
	a.Hooks.check(c)
	a.Subagents.check(c)
	a.Commands.check(c)
	a.ScopedRules.check(c)
	a.Permissions.check(c)
	a.Settings.check(c)
	a.Plugin.check(c)
}

// NoAgent is an id that no agent may have. A profile in a source gives it as its harness to say that the profile starts
// a program which is not an agent that cinch knows.
const NoAgent = "other"

// isLocalPath reports whether p is a clean relative path to something below a directory. So "a/b" is local, and ".",
// "../a", "a/", "/a" and "~/a" are not.
func isLocalPath(p string) bool {
	return filepath.IsLocal(p) && path.Clean(p) == p && p != "." && !strings.HasPrefix(p, "~")
}
