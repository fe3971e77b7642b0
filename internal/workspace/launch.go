package workspace

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"cinch/build/source"
	"cinch/emitters"
	"cinch/generations"
	"cinch/switch/live"
)

// Launch is how to start an agent.
type Launch struct {
	// Program is the path of Command's first word.
	Program string
	Command []string
	Env     live.Environment
}

// Launch works out how to start a profile or, if none has this name, an agent. It calls
// fetch once for each secret that is needed and that the environment lacks.
func (w *Workspace) Launch(name string, fetch func(emitters.Secret) (string, error)) (*Launch, error) {
	src, err := w.Load()
	if err != nil {
		return nil, err
	}
	target, env, err := w.launchTarget(src, name)
	if err != nil {
		return nil, err
	}
	profile := src.Launches[name]
	l := &Launch{Command: w.site.ExpandAll(profile.Command), Env: env}
	if l.Program, err = w.findProgram(target.Agent, l.Command); err != nil {
		return nil, err
	} else if len(l.Command) == 0 {
		l.Command = []string{filepath.Base(l.Program)}
	}
	setup, err := src.Setup(target.Agent.ID, target.Profiles)
	if err != nil {
		return nil, err
	}
	// known is the environment plus the secrets fetched so far, so that no secret is fetched twice. The agent gets
	// l.Env instead, which has only the secrets that the agent needs.
	known := w.Env
	lookUp := func(variable string) (text string, err error) {
		i := slices.IndexFunc(src.Secrets, func(secret emitters.Secret) bool { return secret.Name == variable })
		if text = known.Get(variable); text == "" && i >= 0 {
			secret := src.Secrets[i]
			secret.Command = w.site.ExpandAll(secret.Command)
			text, err = fetch(secret)
			known = known.With(variable, text)
		}
		return text, err
	}
	for _, pair := range profile.Env {
		text, err := w.fill(pair.Text, lookUp)
		if err != nil {
			return nil, fmt.Errorf("the profile %s cannot set %s: %w", name, pair.Name, err)
		}
		l.Env = append(l.Env.With(pair.Name, ""), pair.Name+"="+text) // With alone would drop an empty value
	}
	for _, secret := range target.Agent.SecretsFromRun(&setup) {
		if l.Env.Get(secret.Name) != "" {
			continue
		}
		text, err := lookUp(secret.Name)
		if err != nil {
			return nil, err
		}
		l.Env = l.Env.With(secret.Name, text)
	}
	return l, nil
}

// launchTarget returns the home of a profile or agent, and the environment in which the agent uses that home.
func (w *Workspace) launchTarget(src *source.Source, name string) (*emitters.Target, live.Environment, error) {
	if _, isProfile := src.Launches[name]; !isProfile {
		agent := w.Agents().Find(name)
		if agent == nil {
			return nil, nil, Usage("%q is neither an agent nor a profile with a home on this machine; use one of %s, "+
				"or add a profile with `cinch profile add NAME AGENT`",
				name, strings.Join(slices.Concat(slices.Sorted(maps.Keys(src.Launches)), src.Agents), ", "))
		}
		target := &emitters.Target{Agent: agent}
		for _, p := range src.Profiles {
			if p.Agent == name && p.Home == "" {
				target.Profiles = append(target.Profiles, p.Name)
			}
		}
		return target, w.Env, nil
	}
	facts, err := w.Facts(src, true)
	if err != nil {
		return nil, nil, err
	}
	i := slices.IndexFunc(facts.Targets, func(t emitters.Target) bool { return slices.Contains(t.Profiles, name) })
	target := &facts.Targets[i] // every profile in src.Launches has a target
	own, err := w.scope.Owner(src.Owner)
	if err != nil {
		return nil, nil, err
	} else if !slices.ContainsFunc(own.Targets, func(t generations.Target) bool { return t.ID == target.ID() }) {
		w.Note(fmt.Sprintf("%s has none of your skills, servers or permissions yet; %s puts them there",
			target.Home, w.site.Command("switch")))
	}
	rule, dir := target.Agent.Home, w.site.Abs(target.Home)
	switch {
	case !target.Custom:
		dir = "" // unsets the variable, which this shell may have set to another profile's home
	case rule.Variable == "":
		return nil, nil, fmt.Errorf("%s has no variable that moves its home, so it cannot start in %s",
			target.Agent.Name, target.Home)
	case rule.Below != "" && filepath.Base(dir) != rule.Below:
		return nil, nil, fmt.Errorf("%s can only start in a home whose last part is %s; change config_dir of the "+
			"profile %s to %s/%[2]s", target.Agent.Name, rule.Below, name, target.Home)
	case rule.Below != "":
		dir = filepath.Dir(dir)
	}
	return target, w.Env.With(rule.Variable, dir), nil
}

// findProgram returns the path of a command's program or, if the command is empty, of the agent's.
func (w *Workspace) findProgram(agent *emitters.Agent, command []string) (string, error) {
	names := agent.Programs
	if len(command) > 0 {
		names = command[:1]
	}
	for _, name := range names {
		if strings.Contains(name, "/") {
			return name, nil
		} else if path := w.Env.Program(name); path != "" {
			return path, nil
		}
	}
	if len(names) == 0 {
		return "", fmt.Errorf("%s has no program that cinch can start", agent.Name)
	}
	return "", fmt.Errorf("%s is not on PATH; install it, or give its path in a profile's command", names[0])
}

// fill returns text with each variable replaced by its value or, if that is empty, by its default.
func (w *Workspace) fill(text emitters.Text, lookUp func(variable string) (string, error)) (string, error) {
	var out strings.Builder
	for _, part := range text {
		if part.Variable == "" {
			out.WriteString(w.site.Expand(part.Literal))
			continue
		}
		found, err := lookUp(part.Variable)
		switch {
		case err != nil:
			return "", err
		case found != "":
			out.WriteString(found)
		case part.HasDefault:
			out.WriteString(w.site.Expand(part.Default))
		default:
			return "", fmt.Errorf("the variable %s is not set; export it, or define it under [secrets]", part.Variable)
		}
	}
	return out.String(), nil
}
