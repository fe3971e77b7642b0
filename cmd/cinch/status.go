package main

import (
	"cinch/cmd/internal/app"
	"cinch/cmd/internal/report"
	"cinch/internal/workspace"
	"cinch/internal/workspace/inventory"
)

type statusCmd struct {
	All       bool `short:"a" help:"List every entry, with its id."`
	Unmanaged bool `short:"u" help:"Also list what is in the homes but is not owned by cinch."`
}

func (*statusCmd) Help() string {
	return `It writes nothing, and exits with code 3 if anything is left to do. It compares the agents' files with
the source. If there is no source, or --owner names another owner, it compares them with the current generation.

Examples:
  cinch status
  cinch status --all --agent codex
  cinch status --unmanaged
  cinch status --project    # in CI: are the committed files up to date?
  cinch verify --owner my-tool --json`
}

func (c *statusCmd) Run(a *app.App) error {
	status, err := a.Status(c.Unmanaged) // with --unmanaged, a missing source is not an error
	if err != nil {
		return err
	}
	var unmanaged *[]inventory.Unmanaged
	if c.Unmanaged {
		list, notes, err := inventory.ListUnmanaged(a.Workspace, status.Plan, a.Agent)
		if err != nil {
			return err
		}
		unmanaged, status.Remarks = &list, append(status.Remarks, notes...)
	}
	if a.JSON {
		err = report.WriteJSON(a.Out, &struct {
			report.Head
			workspace.Summary
			Unmanaged *[]inventory.Unmanaged `json:"unmanaged,omitzero"`
		}{Summary: status.Summary(), Unmanaged: unmanaged})
	} else {
		report.WriteStatus(a.Out, status, c.All)
		if c.Unmanaged {
			report.WriteUnmanaged(a.Out, *unmanaged)
		}
	}
	if err == nil && !status.Clean() {
		return app.ErrNotClean
	}
	return err
}
