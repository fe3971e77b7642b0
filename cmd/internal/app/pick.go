package app

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"

	"cinch/build/inputs"
	"cinch/capture/edit"
	"cinch/cmd/internal/report"
)

// HiddenTextFlag is the --accept-hidden flag of `cinch add` and `cinch update`, which fetch other people's files.
type HiddenTextFlag struct {
	AcceptHidden bool `help:"Accept files with invisible characters, which can hide text."`
}

// AcceptHidden returns the function that decides whether to accept files with invisible characters. That function
// accepts them if --accept-hidden is given, or if the user agrees at the terminal.
func (a *App) AcceptHidden(flags HiddenTextFlag) edit.AcceptHidden {
	return func(found *inputs.HiddenTextError) error {
		if flags.AcceptHidden {
			a.Note(found.Error())
			return nil
		} else if !a.canAsk() {
			return fmt.Errorf("%w\nNothing was written; to accept the files anyway, add --accept-hidden", found)
		}
		report.WriteNotes(a.Err, []string{found.Error()})
		answer, err := a.Err.Ask(a.Ctx, bufio.NewReader(os.Stdin), "Accept these files anyway? [y/N]")
		if answer == "y" || answer == "yes" || err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		return errors.New("the hidden text was not accepted, so nothing was written")
	}
}

// PickItems asks the user at the terminal which of the items to add. A nil result means all items but plugins. The
// result is nil without a question if there is no terminal, or only one item.
func (a *App) PickItems(items []inputs.Item) ([]inputs.Item, error) {
	if !a.canAsk() || len(items) < 2 {
		return nil, nil
	}
	const mostRows = 30
	if len(items) > mostRows {
		a.Err.Say("The repository has %s. Type ? to see the list.", report.CountItems(items))
	} else {
		report.WriteItems(a.Err, items, true)
	}
	for in := bufio.NewReader(os.Stdin); ; {
		answer, err := a.Err.Ask(a.Ctx, in, "Type numbers (1 3-5), names or patterns, or Enter for all but plugins:")
		if errors.Is(err, io.EOF) {
			return nil, errors.New("nothing was picked, so nothing was written")
		} else if err != nil || answer == "" {
			return nil, err
		} else if answer == "?" {
			a.Err.Page(func() { report.WriteItems(a.Err, items, true) })
			continue
		}
		picked, unknown := pick(items, answer)
		if unknown == "" && picked != nil {
			return picked, nil
		}
		a.Err.Line("Nothing in the list is called %q.", cmp.Or(unknown, answer))
	}
}

// pick returns the items that an answer selects by number, range, name or pattern. If a word of the answer selects
// nothing, pick returns no items, and returns that word as unknown.
func pick(items []inputs.Item, answer string) (picked []inputs.Item, unknown string) {
	named := make([]bool, len(items))
	for word := range strings.FieldsSeq(strings.ReplaceAll(answer, ",", " ")) {
		ends := strings.SplitN(word, "-", 2)
		first, firstErr := strconv.Atoi(ends[0])
		last, lastErr := strconv.Atoi(ends[len(ends)-1])
		matches := func(name string) bool {
			matched, _ := path.Match(word, strings.ToLower(name)) // a malformed pattern matches nothing
			return matched
		}
		found := false
		for i, item := range items {
			inRange := firstErr == nil && lastErr == nil && first <= i+1 && i+1 <= last
			if inRange || slices.ContainsFunc([]string{item.Name, item.ID()}, matches) {
				named[i], found = true, true
			}
		}
		if !found {
			return nil, word
		}
	}
	for i, item := range items {
		if named[i] {
			picked = append(picked, item)
		}
	}
	return picked, ""
}
