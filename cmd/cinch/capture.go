package main

import (
	"path/filepath"
	"strings"

	"cinch/capture"
	"cinch/cmd/internal/app"
	"cinch/cmd/internal/report"
	"cinch/generations"
	"cinch/internal/workspace"
)

type captureCmd struct {
	From  string   `arg:"" optional:"" name:"agent" help:"Only this agent's homes."`
	Only  []string `sep:"none" placeholder:"ID" help:"Only this entry, or this item, such as skills.review."`
	Keep  []string `sep:"none" placeholder:"ID" help:"Capture this although it seems to contain a credential."`
	Into  string   `placeholder:"DIR" help:"Write a new source in DIR, and leave your own unchanged."`
	Force bool     `help:"With --into, replace the source that is there."`
	app.EditFlags
}

func (*captureCmd) Help() string {
	return `It changes no agent's files unless you add --switch. If two agents have different edits of one item, it
captures neither.

Examples:
  cinch capture --dry-run
  cinch capture --switch
  cinch capture --only claude:skills/review
  cinch capture codex --into ~/codex-setup`
}

func (c *captureCmd) Run(a *app.App) error {
	agentsToSwitch := a.Agent // the AGENT argument limits the capture, but not the switch after it
	switch {
	case c.Into == "" && c.Force:
		return workspace.Usage("--force works only with --into")
	case c.Into != "" && (c.DryRun || c.Switch || len(c.Only) > 0):
		return workspace.Usage("--into writes a whole source; give it without --dry-run, --switch and --only")
	case c.From != "":
		if err := a.CheckAgents(c.From); err != nil {
			return err
		}
		a.Agent = append(a.Agent, c.From)
	}
	if c.Into != "" {
		return c.captureInto(a)
	}
	result, err := capture.Run(a.Workspace, capture.Options{Only: c.Only, Keep: c.Keep, DryRun: c.DryRun})
	if err != nil {
		return err
	}
	a.Agent = agentsToSwitch
	switch captured := report.NewCapture(result); {
	case a.JSON && c.Switch:
		err = a.SwitchAsJSON(captured, &captured.Switched)
	case a.JSON:
		err = report.WriteJSON(a.Out, captured)
	case c.Switch:
		captured.Write(a.Out, true)
		err = a.SwitchAfterEdit(captured.Changed)
	default:
		a.Out.Page(func() { captured.Write(a.Out, false) })
	}
	if err == nil && !result.Clean {
		return app.ErrNotClean
	}
	return err
}

func (c *captureCmd) captureInto(a *app.App) error {
	site, err := a.Site()
	if err != nil {
		return err
	}
	dir := c.Into
	if strings.HasPrefix(dir, "~") {
		dir = site.Abs(generations.Path(dir))
	}
	if dir, err = filepath.Abs(dir); err != nil {
		return err
	}
	result, err := capture.Into(a.Workspace, dir, c.Keep, c.Force)
	if err != nil {
		return err
	} else if a.JSON {
		return report.WriteJSON(a.Out, report.NewCreated(result))
	}
	report.NewCreated(result).Write(a.Out, site)
	return nil
}
