package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"cinch/cmd/internal/app"
	"cinch/cmd/internal/report"
	"cinch/cmd/internal/term"
	"cinch/generations"
	"cinch/internal/workspace"
)

type generationsCmd struct {
	Item []string `arg:"" optional:"" help:"Only the generations that changed these items."`
}

func (*generationsCmd) Help() string {
	return `A * marks the current generation. In the list of changes, + means added, ~ changed and - removed.

Examples:
  cinch generations
  cinch generations skills.review
  cinch generations --owner my-tool --json`
}

type generationJSON struct {
	Number    int       `json:"number"`
	ID        string    `json:"id"`
	Time      time.Time `json:"time"`
	Current   bool      `json:"current"`
	Directory string    `json:"directory"`
	Changes   string    `json:"changes"`
	Commit    string    `json:"commit"`
	Dirty     bool      `json:"dirty"`
	Message   string    `json:"message"`
}

func (c *generationsCmd) Run(a *app.App) error {
	s, err := a.Scope()
	if err != nil {
		return err
	}
	owner, own, err := a.FindOwner()
	if err != nil {
		return err
	}
	history := own.History
	if c.Item != nil {
		past, err := s.Past(&history)
		if err != nil {
			return err
		}
		items, err := workspace.MatchItems(past.Items(), c.Item...)
		if errors.Is(err, workspace.ErrNoItem) {
			return fmt.Errorf("in the generations that were switched, %w", err)
		} else if err != nil {
			return err
		}
		history.List = past.Changing(&history, items)
	}
	if !a.JSON {
		a.Out.Page(func() { writeHistory(a.Out, &history) })
		return nil
	}
	a.MakeDirectories(history.List)
	var list []generationJSON
	for _, n := range history.List {
		list = append(list, generationJSON{
			n.Number, n.ID.String(), n.Time, n.Number == own.History.Current, s.Store.Path(n.ID),
			n.Changes, n.Commit, n.Dirty, n.Message,
		})
	}
	return report.WriteJSON(a.Out, &struct {
		report.Head
		Owner       string           `json:"owner"`
		Generations []generationJSON `json:"generations"`
	}{Owner: owner, Generations: list})
}

func writeHistory(w *term.Stream, h *generations.History) {
	if len(h.List) == 0 {
		w.Say("No generations yet; `cinch switch` makes the first.")
		return
	}
	digits := len(fmt.Sprint(h.Last))
	for _, n := range slices.Backward(h.List) {
		mark, style := " ", term.Plain
		if n.Number == h.Current {
			mark, style = "*", term.Green
		}
		var about []string
		if commit := n.Commit[:min(len(n.Commit), 7)]; n.Dirty {
			about = append(about, "["+strings.TrimSpace(commit+" dirty")+"]")
		} else if commit != "" {
			about = append(about, "["+commit+"]")
		}
		if n.Message != "" {
			about = append(about, fmt.Sprintf("%q", n.Message))
		}
		if n.HandOver {
			about = append(about, "uninstall --keep:")
		} else if n.Uninstall {
			about = append(about, "uninstall:")
		}
		head := fmt.Sprintf("%s %*d  %s  %s  ", mark, digits, n.Number, n.ID.Short(), term.Time(n.Time))
		w.Prose(style, head, strings.Join(append(about, n.Changes), " "))
	}
	if h.Current == 0 {
		w.Prose(term.Green, fmt.Sprintf("* %*d  ", digits, 0), "as things were before cinch")
	}
}
