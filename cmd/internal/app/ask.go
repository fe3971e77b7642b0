package app

import (
	"bufio"
	"errors"
	"io"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"

	"cinch/cmd/internal/diff"
	"cinch/cmd/internal/report"
	"cinch/cmd/internal/term"
	"cinch/internal/workspace"
	"cinch/switch/plan"
	"cinch/switch/scope"
)

// canAsk reports whether a person sees all output, and can answer.
func (a *App) canAsk() bool {
	return !a.JSON && a.Err.Terminal && a.Out.Terminal && term.IsTerminal(os.Stdin)
}

// ask asks the user about each entry that needs a choice, and plans again after each answer. One choice can lead to
// another question: the file behind a followed link may have a conflict of its own.
func (a *App) ask(change *workspace.Change) error {
	t, in, asked := change.Transaction, bufio.NewReader(os.Stdin), map[string]bool{}
	if other := change.OtherSource; other != nil {
		a.Err.Prose(term.Yellow, "warning: ", other.Effect())
		answer, err := a.Err.Ask(a.Ctx, in, "Type yes to replace that source, or Enter to stop:")
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		} else if answer != "y" && answer != "yes" {
			return nil
		}
		change.OtherSource = nil
	}
	// Several agents can have an entry at the same address. Such entries get the same key here, so the user is asked
	// about them only once.
	question := func(e *plan.Entry) string { return plan.PlaceOf(e.Entry) + "\x00" + e.Detail }
	for {
		if slices.ContainsFunc(t.Conflicts(), func(e *plan.Entry) bool { return len(e.Choices) == 0 }) {
			return nil // the switch is refused whatever the user answers
		}
		i := slices.IndexFunc(t.Entries, func(e *plan.Entry) bool {
			return e.Action == plan.Keep && len(e.Choices) > 0 && !asked[question(e)]
		})
		if i < 0 {
			return nil
		}
		e := t.Entries[i]
		asked[question(e)] = true
		choice, err := a.askOne(in, t, e)
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		case choice == "" && e.Refuses():
			return nil
		case choice == "":
			continue
		}
		choices := plan.Choices{All: t.Request.Choices.All, ByID: maps.Clone(t.Request.Choices.ByID)}
		choices.ByID[e.ID()] = append(choices.ByID[e.ID()], choice)
		if err := t.Choose(choices); err != nil {
			return err
		}
	}
}

// askOne returns the choice for an entry, or "" if the person makes none.
func (a *App) askOne(in *bufio.Reader, t *scope.Transaction, e *plan.Entry) (plan.Choice, error) {
	offered := report.WriteQuestion(a.Err, t.Plan, e)
	otherwise := "leave it as it is"
	if e.Refuses() {
		otherwise = "stop"
	}
	for {
		answer, err := a.Err.Ask(a.Ctx, in, "Type a choice, d for the diff, or Enter to "+otherwise+":")
		if err != nil || answer == "" {
			return "", err
		}
		for i, choice := range offered {
			if answer == strconv.Itoa(i+1) || strings.HasPrefix(string(choice), answer) {
				return choice, nil
			}
		}
		if answer != "d" && answer != "diff" {
			a.Err.Line("Answer with a choice's number or name.")
			continue
		}
		d, err := diff.Live(t.Plan, e)
		if err != nil {
			return "", err
		}
		diff.Write(a.Err, d)
	}
}
