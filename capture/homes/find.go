package homes

import (
	"maps"
	"slices"

	"cinch/build/host"
	"cinch/build/source"
	"cinch/emitters"
	"cinch/emitters/agents"
	"cinch/generations"
	"cinch/internal/disk"
	"cinch/switch/ledger"
	"cinch/switch/live"
)

// Switched lists the targets that a ledger's owners have entries for.
func Switched(l *ledger.Ledger) (targets []generations.Target) {
	for _, name := range slices.Sorted(maps.Keys(l.Owners)) {
		targets = slices.Concat(targets, l.Owners[name].Targets, l.Owners[name].OldTargets)
	}
	return targets
}

// WithStored returns set with the custom definitions that the targets were built with. A custom definition that
// set already has is not replaced.
func WithStored(set *agents.Set, targets []generations.Target) (*agents.Set, error) {
	for _, t := range targets {
		if t.Definition == "" || set.Has(t.Agent) && set.Find(t.Agent).Definition != "" {
			continue
		}
		agent, err := source.ParseDefinition("the stored definition of "+t.Agent, []byte(t.Definition))
		if err != nil {
			return nil, err
		}
		set = set.With(agent)
	}
	return set, nil
}

// Find opens the homes of the named agents, or of all agents if none is named. known lists the targets of earlier
// switches. Outside a project, the homes are the installed agents' default homes and the known targets. A project has a
// home for each agent that is a known target, is installed, or has a directory in the project.
func Find(m host.Machine, reader *live.Reader, agentIDs []string, known []generations.Target) ([]*Home, error) {
	var err error
	if m.Agents, err = WithStored(m.Agents, known); err != nil {
		return nil, err
	}
	if len(agentIDs) == 0 {
		agentIDs = m.Agents.IDs()
	}
	wanted := host.Wanted{Agents: agentIDs}
	for _, t := range known {
		if t.Custom {
			wanted.Profiles = append(wanted.Profiles, source.Profile{Name: t.ID, Agent: t.Agent, Home: t.Home})
		}
	}
	user, err := host.Gather(host.Machine{Site: generations.Site{Home: m.Site.Home}, Getenv: m.Getenv,
		Agents: m.Agents, OS: m.OS}, wanted)
	if err != nil || m.Site.Project == "" {
		return Open(m.Site, reader, user.Targets), err
	}
	wanted.Agents = slices.DeleteFunc(slices.Clone(agentIDs), func(id string) bool {
		// If Lstat fails, keep the agent, so that reading its home reports the error.
		dir, err := disk.Lstat(m.Site.Abs(m.Agents.Find(id).Project.Home))
		return err == nil && dir.Type == disk.Absent &&
			!slices.ContainsFunc(known, func(t generations.Target) bool { return t.Agent == id }) &&
			!slices.ContainsFunc(user.Targets, func(t emitters.Target) bool { return t.Agent.ID == id && !t.Skipped })
	})
	project, err := host.Gather(m, wanted)
	return Open(m.Site, reader, project.Targets), err
}
