package edit

import (
	"fmt"
	"slices"
	"strings"

	"cinch/emitters"
	"cinch/generations"
	"cinch/internal/secret"
	"cinch/internal/value"
	"cinch/internal/workspace"
	"cinch/switch/document"
)

const profilesKey = "profiles"

// Profile asks for a new profile.
type Profile struct {
	Name, Agent string
	// Dir is the profile's home, absolute or starting with ~/. If it is "", AddProfile chooses one.
	Dir generations.Path
	// Env holds texts of the form NAME=VALUE.
	Env []string
	// Secrets names variables from [secrets]. Each is passed to the agent under its own name, unless a value in Env
	// already refers to it, as in API_KEY={env:TOKEN}.
	Secrets []string
}

// AddedProfile is what AddProfile did.
type AddedProfile struct {
	Name  string `json:"profile"`
	Agent string `json:"harness"`
	// Home is "" if the profile uses the agent's usual home.
	Home string `json:"config_dir"`
	// Added is false if the source already had an equal profile.
	Added bool `json:"added"`
	// AgentAdded is set if the agent is new to the source.
	AgentAdded bool `json:"harness_added"`
}

// AddProfile adds a profile to the draft, and its agent to harnesses if that list lacks it.
func (e *Edit) AddProfile(p Profile) (added AddedProfile, err error) {
	agent := e.Workspace.Agents().Find(p.Agent)
	if agent == nil {
		return added, workspace.Usage("%q is not an agent; use one of %s", p.Agent,
			strings.Join(e.Workspace.Agents().IDs(), ", "))
	}
	added = AddedProfile{Name: p.Name, Agent: agent.ID, AgentAdded: !slices.Contains(e.Before.Agents, agent.ID)}
	table := value.Object{}.Text("harness", agent.ID)
	if added.Home, err = p.home(agent); err != nil {
		return added, err
	} else if added.Home != "" {
		table = table.Text("config_dir", added.Home)
	}
	if env, err := p.variables(); err != nil {
		return added, err
	} else if env != nil {
		table = table.With("env", env.Value())
	}
	if added.Added, err = e.addTable(profilesKey, p.Name, table); err != nil {
		return added, fmt.Errorf("cannot add the profile %s: %w", p.Name, err)
	}
	doc, err := e.Draft.TOML(e.Draft.Main)
	if err != nil {
		return added, err
	}
	harnesses := document.Keys("harnesses")
	// A source with no `harnesses` list already serves every agent that one of its profiles names.
	if list, err := doc.Get(harnesses); err != nil || list == nil || !added.AgentAdded {
		return added, err
	}
	appending := document.Edit{Op: document.Append, Path: harnesses, Value: value.Quote(agent.ID)}
	return added, e.Draft.EditTOML(e.Draft.Main, appending)
}

// home returns the profile's home directory, in a form that `cinch run` can point the agent to. It returns "" if the
// agent has no variable that moves its home.
func (p Profile) home(agent *emitters.Agent) (string, error) {
	rule, dir := agent.Home, p.Dir
	switch {
	case rule.Variable == "" && (dir != "" || len(p.Env)+len(p.Secrets) == 0):
		return "", workspace.Usage("%s has no variable that moves its home, so its profiles can differ only in "+
			"their variables; give --env or --secret, and no --dir", agent.Name)
	case rule.Variable == "":
		return "", nil
	case dir == "":
		dir = rule.Standard + generations.Path("-"+p.Name)
	}
	if rule.Below != "" && dir.Base() != rule.Below {
		dir = dir.Join(rule.Below)
	}
	return string(dir), nil
}

// variables returns the profile's env table. No error quotes a value, which may be a credential.
func (p Profile) variables() (env value.Object, err error) {
	for _, pair := range p.Env {
		name, text, found := strings.Cut(pair, "=")
		if !found || !emitters.IsVariable(name) || secret.HasKnownShape(name) {
			return nil, workspace.Usage("give a variable as NAME=VALUE")
		} else if secret.HasKnownShape(text) || secret.Named(name, text) {
			return nil, workspace.Usage("the value of %s looks like a credential, which a source must not contain; "+
				"give the command that prints it, as in --secret '%[1]s=pass show token'", name)
		}
		env = env.Text(name, text)
	}
	for _, variable := range p.Secrets {
		if !namesVariable(env, variable) {
			env = env.Text(variable, emitters.EnvOpen+variable+"}")
		}
	}
	return env, nil
}
