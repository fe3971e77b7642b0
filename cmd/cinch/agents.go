package main

import (
	"fmt"
	"slices"
	"strings"

	"cinch/build/host"
	"cinch/cmd/internal/app"
	"cinch/cmd/internal/report"
	"cinch/cmd/internal/term"
	"cinch/emitters"
	"cinch/emitters/agents"
	"cinch/generations"
	"cinch/internal/workspace"
)

type agentsCmd struct {
	ID         string `arg:"" optional:"" name:"agent" help:"Show where each feature goes for this agent."`
	Definition bool   `help:"Print the agent's definition, to copy and change."`
}

func (*agentsCmd) Help() string {
	return `Installed agents are listed first. To add an agent or correct a built-in one, use the key "definitions"
in the source.

Examples:
  cinch agents
  cinch agents codex
  cinch agents codex --definition`
}

type agentJSON struct {
	ID        string           `json:"id"`
	Name      string           `json:"name"`
	Home      generations.Path `json:"home"`
	Features  []featureJSON    `json:"features"`
	Installed bool             `json:"installed"`
	Sources   []string         `json:"sources,omitempty"`
}

type featureJSON struct {
	Feature    emitters.Feature    `json:"feature"`
	Supported  bool                `json:"supported"`
	Seen       bool                `json:"seen"`
	User       string              `json:"user"`
	Project    string              `json:"project"`
	Strategies []emitters.Strategy `json:"strategies"`
	LeftOut    string              `json:"left_out,omitempty"`
}

func (c *agentsCmd) Run(a *app.App) error {
	chosen := slices.Clone(a.Agent)
	if c.ID != "" {
		chosen = append(chosen, c.ID)
	}
	if err := a.CheckAgents(chosen...); err != nil {
		return err
	}
	known, err := a.SwitchedAgents()
	if err != nil { // agents can still be listed without a home directory or a readable ledger
		known = a.Agents()
	}
	if c.Definition {
		if len(chosen) != 1 || a.JSON {
			return workspace.Usage("--definition prints the TOML of one agent, as in `cinch agents codex --definition`")
		}
		_, err := a.Out.Write(known.Definition(chosen[0]))
		return err
	}
	notChosen := func(id string) bool { return len(chosen) > 0 && !slices.Contains(chosen, id) }
	ids := slices.DeleteFunc(known.IDs(), notChosen)
	installed, err := installedAgents(a, known, ids)
	if err != nil {
		a.Err.Line("warning: cannot tell which agents are installed: %v", err)
	}
	var listed []agentJSON
	for _, id := range ids {
		agent := known.Find(id)
		described := agentJSON{
			ID: id, Name: agent.Name, Home: agent.Home.On(workspace.OS).Standard, Installed: installed[id],
			Sources: agent.Sources,
		}
		for _, c := range agent.Support(workspace.OS) {
			described.Features = append(described.Features, featureJSON{
				c.Feature, c.Supported(), c.Verified, c.User, c.Project, c.Strategies, agent.Section(c.Feature).LeftOut,
			})
		}
		listed = append(listed, described)
	}
	switch {
	case a.JSON:
		return report.WriteJSON(a.Out, &struct {
			report.Head
			Agents []agentJSON `json:"agents"`
		}{Agents: listed})
	case len(chosen) > 0:
		writePlaces(a.Out, listed)
	default:
		writeSupport(a.Out, listed)
	}
	a.Out.Line("\nseen: loaded by the real client in tests.  docs: follows its documentation.")
	if len(chosen) == 0 {
		a.Out.Line("`cinch agents ID` shows where one agent's files go.")
	}
	return nil
}

// installedAgents reports which of these agents have a home or a program on this machine.
func installedAgents(a *app.App, known *agents.Set, ids []string) (map[string]bool, error) {
	site, err := a.Site()
	if err != nil {
		return nil, err
	}
	machine := a.Machine(generations.Site{Home: site.Home})
	machine.Agents = known
	facts, err := host.Gather(machine, host.Wanted{Agents: ids})
	installed := map[string]bool{}
	for _, target := range facts.Targets {
		installed[target.Agent.ID] = !target.Skipped && !target.Agent.Skills.Common
	}
	return installed, err
}

func (f featureJSON) mark() string {
	switch {
	case f.Seen:
		return "seen"
	case f.Supported:
		return "docs"
	}
	return "-"
}

// writeSupport prints a table with a row for each agent and a column for each feature. To fit 80 characters, the column
// headings take turns on three lines.
func writeSupport(w *term.Stream, listed []agentJSON) {
	const first, column = 18, 5
	pad := func(line string, cell int) string {
		return line + strings.Repeat(" ", max(first+cell*column-len(line), 1))
	}
	var headings [3]string
	for i, f := range emitters.Features {
		line := &headings[i%len(headings)]
		*line = pad(*line, i) + string(f)
	}
	for _, line := range headings {
		w.Line("%s", w.Paint(term.Bold, line))
	}
	writeGroup := func(title string, group []agentJSON) {
		if len(group) > 0 {
			w.Line("%s", w.Paint(term.Bold, title))
		}
		for _, agent := range group {
			line := "  " + agent.ID
			for i, f := range agent.Features {
				line = pad(line, i) + f.mark()
			}
			w.Line("%s", line)
		}
	}
	var installed, others []agentJSON
	for _, agent := range listed {
		if agent.Installed {
			installed = append(installed, agent)
		} else {
			others = append(others, agent)
		}
	}
	slices.SortFunc(others, func(a, b agentJSON) int { return strings.Compare(a.ID, b.ID) })
	writeGroup("Installed", installed)
	writeGroup("Others", others)
}

func writePlaces(w *term.Stream, listed []agentJSON) {
	const indent = 22
	for _, agent := range listed {
		state := ""
		if agent.Installed {
			state = ", installed"
		}
		w.Line("%s (%s)%s", w.Paint(term.Bold, agent.ID), agent.Name, state)
		for _, f := range agent.Features {
			w.Line("%s", strings.TrimRight(fmt.Sprintf("  %-14s%s  %s", f.Feature, f.mark(), f.User), " "))
			if f.Project != "" {
				w.Line("%*s%s", indent, "", w.Paint(term.Faint, "project: "+f.Project))
			}
			if f.LeftOut != "" {
				w.Line("%*s%s", indent, "", w.Paint(term.Faint, f.whereLeftOut()+", because "+f.LeftOut))
			}
		}
		for _, source := range agent.Sources {
			w.Line("  checked against %s", source)
		}
	}
}

func (f featureJSON) whereLeftOut() string {
	switch {
	case f.User != "":
		return "left out in a project"
	case f.Project != "":
		return "left out for a user"
	}
	return "left out"
}
