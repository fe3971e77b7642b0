package main

import (
	"slices"

	"cinch/cmd/internal/app"
	"cinch/cmd/internal/diff"
	"cinch/cmd/internal/report"
	"cinch/generations"
	"cinch/internal/workspace"
	"cinch/switch/plan"
	"cinch/switch/scope"
)

type diffCmd struct {
	A    string   `arg:"" optional:"" help:"A generation's number or id."`
	B    string   `arg:"" optional:"" help:"Another generation."`
	Stat bool     `help:"Print one line for each item."`
	Only []string `sep:"none" placeholder:"ITEM" help:"Only these items, and in full."`
}

func (*diffCmd) Help() string {
	return `Credentials are hidden, and so are the values in a shared file that cinch did not write or import. A skill,
subagent or command that is added or removed as a whole gets one line; use --only to see its content. On a terminal,
long output goes through $PAGER.

Examples:
  cinch diff        # from the live files to a fresh build
  cinch diff 3      # from the live files to generation 3
  cinch diff 3 5    # from generation 3 to generation 5
  cinch diff 3 5 --stat
  cinch diff 3 5 --only skills.review`
}

func (c *diffCmd) Run(a *app.App) error {
	diffs, err := c.diffs(a)
	if err != nil {
		return err
	}
	switch {
	case a.JSON && c.Stat:
		return report.WriteJSON(a.Out, &struct {
			report.Head
			Items []diff.Stat `json:"items"`
		}{Items: diff.Stats(diffs)})
	case a.JSON:
		return report.WriteJSON(a.Out, &struct {
			report.Head
			Diffs []diff.Diff `json:"diffs"`
		}{Diffs: diffs})
	case c.Stat:
		a.Out.Page(func() { diff.WriteStats(a.Out, diff.Stats(diffs)) })
	default:
		a.Out.Page(func() { diff.WriteAll(a.Out, diffs) })
	}
	return nil
}

// items returns the items that --only selects among the entries' items. It returns nil if --only is not given.
func (c *diffCmd) items(entries ...[]generations.Entry) (diff.Items, error) {
	if c.Only == nil {
		return nil, nil
	}
	var known []string
	for _, e := range slices.Concat(entries...) {
		known = append(known, e.Item)
	}
	return workspace.MatchItems(known, c.Only...)
}

func (c *diffCmd) diffs(a *app.App) ([]diff.Diff, error) {
	s, err := a.Scope()
	if err != nil {
		return nil, err
	}
	var first scope.Request
	if c.A == "" {
		first, _, err = a.Wanted()
	} else {
		first, err = a.Numbered(c.A)
	}
	if err != nil {
		return nil, err
	}
	if c.B != "" {
		second, err := a.Numbered(c.B)
		if err != nil {
			return nil, err
		}
		items, err := c.items(first.Generation.Manifest.Entries, second.Generation.Manifest.Entries)
		if err != nil {
			return nil, err
		}
		return diff.Generations(s.Site, first.Generation, second.Generation, a.Only(), items)
	}
	t, err := s.Status(first)
	if err != nil {
		return nil, err
	}
	var leaving []generations.Entry
	for _, e := range t.Entries {
		if e.State == plan.Orphaned {
			leaving = append(leaving, *e.Entry)
		}
	}
	items, err := c.items(first.Generation.Manifest.Entries, leaving)
	if err != nil {
		return nil, err
	}
	for _, e := range t.Conflicts() {
		if !e.Sides().Seen {
			a.Note(plan.PlaceOf(e.Entry) + " is not compared: " + e.Detail)
		}
	}
	return diff.Plan(t.Plan, items)
}
