package main

import (
	"path/filepath"
	"strings"

	"cinch/build/source"
	"cinch/capture"
	"cinch/cmd/internal/app"
	"cinch/cmd/internal/report"
	"cinch/emitters/agents"
	"cinch/generations"
	"cinch/internal/workspace"
)

type initCmd struct {
	Dir     string   `arg:"" optional:"" help:"Where to make the source; by default ~/.config/cinch."`
	From    string   `placeholder:"GIT-URL" help:"Clone a source, instead of importing the agents' files."`
	Profile []string `sep:"none" placeholder:"NAME=DIR" help:"Import one more home, such as a second account's."`
	Share   bool     `help:"Give every item to every agent that has a home or is on PATH."`
	Keep    []string `sep:"none" placeholder:"ID" help:"Import this although it seems to contain a credential."`
}

func (*initCmd) Help() string {
	return `It changes no agent's files, and lists what it does not import. If you name your dotfiles directory, the
files that are linked from there stay where they are, and the source uses them.

Examples:
  cinch init
  cinch init --share
  cinch init ~/dotfiles --profile work=~/.claude-work
  cinch init --from https://example.com/me/agents.git
  cinch init --project`
}

func (c *initCmd) Run(a *app.App) error {
	if a.Project && (c.Dir != "" || c.From != "" || len(c.Profile) > 0) {
		return workspace.Usage("a project's source is %s at its root, and has no profiles; give --project alone",
			workspace.ProjectSource)
	} else if c.From != "" && (len(c.Profile)+len(a.Agent)+len(c.Keep) > 0 || c.Share) {
		return workspace.Usage("--from imports nothing; give it without --agent, --profile, --share and --keep")
	}
	site, err := a.Site()
	if err != nil {
		return err
	}
	options := capture.InitOptions{Dir: c.Dir, From: c.From, Share: c.Share, Keep: c.Keep}
	for _, text := range c.Profile {
		profile, err := parseProfile(a.Agents(), site, text)
		if err != nil {
			return err
		}
		options.Profiles = append(options.Profiles, profile)
	}
	result, err := capture.Init(a.Workspace, options)
	if err != nil {
		return err
	} else if a.JSON {
		return report.WriteJSON(a.Out, report.NewCreated(result))
	}
	report.NewCreated(result).Write(a.Out, site)
	a.Out.Line("")
	a.Out.Say("Next: look through %s, then run %s.", site.Short(result.Source), site.Command("switch"))
	return nil
}

// parseProfile reads NAME=DIR or NAME=AGENT:DIR. If no agent is given, it guesses the agent from the directory's name
// and files.
func parseProfile(known *agents.Set, site generations.Site, text string) (source.Profile, error) {
	name, dir, _ := strings.Cut(text, "=")
	p := source.Profile{Name: name}
	if id, rest, ok := strings.Cut(dir, ":"); ok && known.Find(id) != nil {
		p.Agent, dir = id, rest
	}
	if name == "" || dir == "" {
		return p, workspace.Usage("--profile %s: write NAME=DIR, as in work=~/.claude-work", text)
	}
	abs, err := filepath.Abs(site.Abs(generations.Path(dir)))
	p.Home = site.Short(abs)
	if p.Agent == "" {
		p.Agent = capture.GuessAgent(known, abs, p.Home)
	}
	if p.Agent == "" {
		return p, workspace.Usage("--profile %s: cannot tell which agent it is for; write %s=AGENT:%s", text, name, dir)
	}
	return p, err
}
