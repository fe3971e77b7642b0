package main

import (
	"cmp"

	"cinch/cmd/internal/app"
	"cinch/internal/workspace"
)

type uninstallCmd struct {
	Name   string   `arg:"" optional:"" name:"owner" help:"Whose entries to remove; by default your source's."`
	Target []string `sep:"none" placeholder:"DIR" help:"Only the agent home at this path."`
	Marker []string `sep:"none" placeholder:"TEXT" help:"Also remove hooks that contain this text, whoever wrote them."`
	Keep   bool     `help:"Keep all files as they are, and only stop managing them."`
	app.ChoiceFlags
}

func (*uninstallCmd) Help() string {
	return `It needs no source, and "cinch rollback" undoes it. Your files return to how they were before cinch, so
what you added or captured since then is only in the source; --keep leaves it in the agents' homes.
Entries that you edited and did not capture are kept and listed. To remove only one item or input, use
"cinch remove".

Examples:
  cinch uninstall
  cinch uninstall --keep
  cinch uninstall my-tool --agent codex
  cinch uninstall --target ~/.claude-work
  cinch uninstall my-tool --marker my-tool-hook`
}

func (c *uninstallCmd) Run(a *app.App) error {
	if c.Name != "" && c.Marker == nil {
		if err := a.CheckOwnerName(c.Name); err != nil {
			return err
		}
	}
	a.Owner = cmp.Or(c.Name, a.Owner)
	return a.PlanAndApply(workspace.Uninstall{Homes: c.Target, Markers: c.Marker, Keep: c.Keep}, &c.ChoiceFlags)
}
