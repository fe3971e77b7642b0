package source

import (
	"maps"
	"path"
	"slices"
	"strings"

	"cinch/emitters"
	"cinch/generations"
)

// target is an agent, and the profiles that live in one of its homes.
type target struct {
	agent    string
	profiles []string
	// inherits lists the agents whose items this one gets too.
	inherits []string
}

// DefaultAgents returns the agents of a source that names none. They are also the only agents that tongs-agents,
// another tool whose sources cinch reads, supports.
func DefaultAgents() []string { return []string{"claude", "codex", "pi"} }

// decodeProfiles sets the source's agents and profiles, and returns all their targets.
func (l *loader) decodeProfiles(root *node, tongs bool) []target {
	defined := map[string]*node{}
	local := l.localProfiles()
	for _, n := range slices.Concat(root.get("profiles").members(), local.members()) {
		defined[n.name] = n
	}
	names := slices.Sorted(maps.Keys(defined))
	l.checkProfileNames(names)

	l.Launches = map[string]Launch{}
	listed := root.get("harnesses")
	l.Agents = uniqueStrings[string](listed)
	if listed == nil {
		l.Agents = DefaultAgents()
	}
	for _, agent := range root.get(InheritsKey).members() {
		if !slices.Contains(l.Agents, agent.name) {
			l.Agents = append(l.Agents, agent.name)
		}
	}
	for _, name := range names {
		n := defined[name]
		profile, ok := l.decodeProfile(n, tongs)
		switch {
		case !ok:
			continue
		case slices.Contains(l.Agents, profile.Agent):
		case listed == nil:
			l.Agents = append(l.Agents, profile.Agent)
		case n == local.get(name):
			continue // config.toml is for every source on the machine, so it may name an agent that this one lacks
		case !listed.faulty:
			l.fail(n, "its agent, %s, is not among harnesses (%s)", profile.Agent, listed.origin)
		}
		l.Profiles, l.Launches[name] = append(l.Profiles, profile), l.decodeLaunch(n, tongs)
	}
	return l.targets(names)
}

// Launch is how `cinch run` starts a profile.
type Launch struct {
	// Command is empty if the profile leaves the program to its agent's definition.
	Command []string
	Env     []emitters.Pair
}

func (l *loader) decodeLaunch(profile *node, tongs bool) Launch {
	if !tongs { // a source in the format of tongs-agents has other rules for these values
		l.checkUnexpanded(profile.get("env").members(), profile.get("command"))
	}
	return Launch{Command: commandWords(profile.get("command")), Env: pairs(profile.get("env"))}
}

func (l *loader) localProfiles() *node {
	if l.opts.Project || l.opts.Config == "" {
		return nil
	}
	profiles := readConfig(l.opts.Config, l.trust, &l.report).get("profiles")
	c := checker{report: &l.report, private: true}
	if profiles == nil || !c.check(profiles, l.format.file.member("profiles")) {
		return nil
	}
	return profiles
}

func (l *loader) checkProfileNames(sorted []string) {
	for _, one := range l.layers {
		for _, n := range one.names {
			switch _, known := slices.BinarySearch(sorted, n.text); {
			case l.opts.Project:
				l.fail(n, "a project has no profiles")
			case !known && !one.otherMachine:
				l.fail(n, "no profile %q is defined, in the source or in config.toml%s", n.text, hint(n.text, sorted))
			}
		}
	}
}

// decodeProfile decodes a profile's table. It reports false if the profile is invalid or has no home on this machine.
func (l *loader) decodeProfile(n *node, tongs bool) (Profile, bool) {
	p := Profile{Name: n.name, Agent: l.agentOf(n, tongs)}
	dir := n.get("config_dir")
	variable := n.get("env", l.homeVariable(p.Agent))
	switch {
	case n.faulty:
	case p.Agent == "":
		l.fail(n, "needs harness, or a command whose program is the agent")
	case dir != nil && p.Agent == emitters.NoAgent:
		l.fail(dir, "the profile's command is no agent that cinch knows; set harness")
	case dir != nil && n.get("sandbox") != nil:
		l.fail(dir, "a profile with a sandbox has no home on this machine")
	case dir != nil && variable != nil:
		l.fail(dir, "env.%s names the home too; keep one of them", variable.name)
	case p.Agent == emitters.NoAgent || n.get("sandbox") != nil:
	case dir != nil:
		p.Home = cleanHome(dir.text)
		return p, true
	case variable == nil:
		return p, true
	case path.IsAbs(variable.text):
		p.Home = generations.Path(path.Clean(variable.text))
		return p, true
	default:
		l.note("the profile %s has no home, since its %s is not an absolute path; config_dir takes ~/",
			n.name, variable.name)
	}
	return p, false
}

func (l *loader) agentOf(profile *node, tongs bool) string {
	command := profile.get("command").members()
	if harness := profile.get("harness"); harness != nil || len(command) == 0 || command[0].text == "" {
		return harness.string()
	}
	known := l.opts.Agents
	if tongs {
		known = DefaultAgents()
	}
	if program := path.Base(command[0].text); slices.Contains(known, program) {
		return program
	}
	return emitters.NoAgent
}

// cleanHome cleans a path that has passed homeRule. A path in the user's home, written with ~ or {home}, comes back
// with a leading "~".
func cleanHome(dir string) generations.Path {
	rest, below := strings.CutPrefix(tildeToHome(dir), homeWord)
	if !below {
		return generations.Path(path.Clean(dir))
	}
	rest = path.Clean("." + rest)
	if rest == "." {
		return "~"
	}
	return generations.Path("~/" + rest)
}

// targets lists each agent's default home, each profile on its own, and each set of profiles that share a home. The
// target of a profile that has no home on this machine has no agent.
func (l *loader) targets(names []string) []target {
	var targets []target
	for _, agent := range l.Agents {
		targets = append(targets, target{agent: agent})
	}
	agents, shared := map[string]string{}, map[Profile][]string{}
	for _, p := range l.Profiles {
		home := Profile{Agent: p.Agent, Home: p.Home}
		agents[p.Name], shared[home] = p.Agent, append(shared[home], p.Name)
	}
	for _, name := range names {
		targets = append(targets, target{agent: agents[name], profiles: []string{name}})
	}
	for _, p := range l.Profiles {
		if together := shared[Profile{Agent: p.Agent, Home: p.Home}]; len(together) > 1 && together[0] == p.Name {
			targets = append(targets, target{agent: p.Agent, profiles: together})
		}
	}
	return targets
}
