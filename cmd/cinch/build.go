package main

import (
	"cinch/cmd/internal/app"
	"cinch/cmd/internal/report"
	"cinch/internal/plural"
	"cinch/internal/workspace"
)

type buildCmd struct {
	All bool `help:"Include the agents that are not installed."`
}

func (*buildCmd) Help() string {
	return `It changes no agent's files. It pins the inputs that are not pinned yet, and lists on stderr what a
switch would change.

Examples:
  cinch build
  ls -RL "$(cinch build --all)"`
}

func (c *buildCmd) Run(a *app.App) error {
	t, err := a.StoreBuild(c.All)
	if err != nil {
		return err
	}
	g, directory := t.Generation, t.Store.Path(t.Generation.ID())
	if a.JSON {
		notes := workspace.NoteTexts(g.Manifest.Notes)
		return report.WriteJSON(a.Out, &struct {
			report.Head
			ID        string                  `json:"id"`
			Directory string                  `json:"directory"`
			Changes   []workspace.EntryChange `json:"changes"`
			Notes     []string                `json:"notes"`
		}{ID: g.ID().String(), Directory: directory, Changes: workspace.EntryChanges(t.Plan), Notes: notes})
	}
	changed := report.WriteChanges(a.Err, t.Plan)
	report.WriteNotes(a.Err, workspace.ShortNoteTexts(g.Manifest.Notes))
	if conflicts := len(t.Conflicts()); conflicts > 0 {
		a.Err.Say("A switch would stop at %s; `cinch status` has the details.", plural.Count(conflicts, "conflict"))
	} else if !changed {
		a.Err.Say("A switch would change nothing.")
	}
	_ = a.Err.Flush() // so that a terminal shows the directory last
	a.Out.Line("%s", directory)
	return nil
}
