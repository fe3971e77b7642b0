package main

import (
	"cinch/capture/edit"
	"cinch/cmd/internal/app"
	"cinch/cmd/internal/report"
)

// toggleFlags holds the arguments and flags of `cinch enable` and `cinch disable`.
type toggleFlags struct {
	Items []string `arg:"" name:"item|group" help:"Items, patterns or groups; @INPUT means all items of an input."`
	Local bool     `help:"On this machine only, in agentic.local.toml."`
	Group string   `placeholder:"NAME" help:"Put the items into this group, and turn the group on or off."`
	app.EditFlags
}

type (
	enableCmd  struct{ toggleFlags }
	disableCmd struct{ toggleFlags }
)

func (*enableCmd) Help() string {
	return `An item's own "enabled" key overrides its groups. If another setting keeps a named item off, the command
names that setting and exits with code 3.

Examples:
  cinch enable pdf --switch
  cinch enable web
  cinch enable mcp_servers.browser --local`
}

func (*disableCmd) Help() string {
	return `The items stay in the source, and "cinch enable" turns them on again. If another setting keeps a named
item on, the command names that setting and exits with code 3.

Examples:
  cinch disable pdf --switch
  cinch disable 'frontend-*' mcp_servers.browser --group web
  cinch disable web --local
  cinch disable @team --dry-run`
}

func (c *enableCmd) Run(a *app.App) error  { return c.toggle(a, true) }
func (c *disableCmd) Run(a *app.App) error { return c.toggle(a, false) }

func (f *toggleFlags) toggle(a *app.App, on bool) error {
	e, err := edit.Open(a.Workspace, f.DryRun)
	if err != nil {
		return err
	}
	toggled, err := e.Toggle(edit.Toggle{Arguments: f.Items, On: on, Local: f.Local, Group: f.Group})
	if err != nil {
		return err
	}
	var outcome *report.Toggle
	err = a.FinishEdit(e, f.EditFlags, func() report.EditReport {
		outcome = report.NewToggle(e, toggled, on)
		return outcome
	})
	if err == nil && !outcome.Reached {
		return app.ErrNotClean
	}
	return err
}
