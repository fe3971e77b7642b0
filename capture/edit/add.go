// Package edit implements the commands that change a source, such as add, remove and enable. Each command makes
// one draft, which must build before it is written.
package edit

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"cinch/build/inputs"
	"cinch/build/source"
	"cinch/capture/draft"
	"cinch/emitters"
	"cinch/internal/value"
	"cinch/switch/document"
)

// Added is what Add did to the draft.
type Added struct {
	*Offer
	// Items lists the items that the source now uses. If all items were asked for, Skipped lists those that
	// were skipped.
	Items, Skipped []inputs.Item
	Review         inputs.Review
	// Unreached names the added items that no agent gets from this input, for example because the source has an item of
	// its own with the same name.
	Unreached []string

	wantsAll bool // no item was named
}

// Add adds the chosen items of an offer to the draft or, if none is chosen, all of its skills, subagents and
// commands. It then reviews the files that the source did not use before.
func (e *Edit) Add(offer *Offer, chosen []inputs.Item, accept AcceptHidden) (*Added, error) {
	added := &Added{Offer: offer, Items: slices.Clone(chosen), wantsAll: chosen == nil}
	if added.wantsAll {
		added.chooseAll(origins(e.Before))
	}
	slices.SortStableFunc(added.Items, func(a, b inputs.Item) int { return strings.Compare(a.ID(), b.ID()) })
	added.Items = slices.CompactFunc(added.Items, func(a, b inputs.Item) bool { return a.ID() == b.ID() })
	err := e.tryAdding(added)
	if _, invalid := errors.AsType[source.Errors](err); invalid && e.Draft.Changed() {
		return added, nil // Finish will report the same errors, and write nothing
	} else if err != nil {
		return nil, err
	} else if e.Workspace.Locked && e.Draft.Changed() {
		return nil, fmt.Errorf("%w: --locked keeps the source as it is", inputs.ErrOutdated)
	}
	reached := origins(e.After)
	for _, item := range added.Items {
		if item.Feature != emitters.Plugins && !inputs.IsBelow(reached[item.ID()], added.sourcePath(".")) {
			added.Unreached = append(added.Unreached, item.ID())
		}
	}
	for _, note := range e.After.Notes {
		if !slices.Contains(e.Before.Notes, note) {
			added.Notes = append(added.Notes, note)
		}
	}
	added.Review, err = review(e.Pins, offer.takenBefore, accept)
	return added, err
}

// tryAdding edits the draft and builds it. If all items were asked for, it skips each item that keeps the source
// from building, and tries again.
func (e *Edit) tryAdding(a *Added) error {
	for unedited := e.Draft; ; {
		edited := unedited.Copy()
		if err := a.editDraft(edited); err != nil {
			e.Draft = unedited
			return err
		}
		e.Draft = edited
		err := e.Check()
		faults, _ := errors.AsType[source.Errors](err)
		if !a.wantsAll || !a.skipFaulty(faults) {
			return err
		}
	}
}

// skipFaulty moves the items that the errors are about to Skipped, and reports whether there were any.
func (a *Added) skipFaulty(faults source.Errors) bool {
	count := len(a.Items)
	a.Items = slices.DeleteFunc(a.Items, func(item inputs.Item) bool {
		i := slices.IndexFunc(faults, func(fault source.Error) bool {
			return slices.ContainsFunc(item.Paths, func(at string) bool {
				return inputs.IsBelow(fault.Origin.File, a.sourcePath(at))
			})
		})
		if i >= 0 {
			item.SkipReason = faults[i].Message
			a.Skipped = append(a.Skipped, item)
		}
		return i >= 0
	})
	return len(a.Items) < count
}

// chooseAll chooses every offered item except plugins, items with a SkipReason, and items whose name another input
// already uses. origins maps each item that the source has now to its path, such as @team/skills/pdf.
func (a *Added) chooseAll(origins map[string]string) {
	plugins := 0
	for _, item := range a.Offered {
		if from := origins[item.ID()]; strings.HasPrefix(from, "@") && !inputs.IsBelow(from, a.sourcePath(".")) {
			item.SkipReason = "another input has an item of the same name"
		}
		switch {
		case item.Feature == emitters.Plugins:
			plugins++
		case item.SkipReason != "":
			a.Skipped = append(a.Skipped, item)
		default:
			a.Items = append(a.Items, item)
		}
	}
	if plugins > 0 {
		a.Notes = append(a.Notes, "the repository also offers plugins; --list shows them, and --plugin NAME takes one")
	} else if len(a.Offered) == 0 {
		a.Notes = append(a.Notes, "the repository offers no skill, subagent or command; "+
			"name its files in agentic.toml as "+a.sourcePath("PATH"))
	}
}

func (a *Added) editDraft(d *draft.Draft) error {
	doc, err := d.TOML(d.Main)
	if err != nil {
		return err
	}
	edits := slices.Concat(a.declaring,
		a.listItems(doc, emitters.Skills), a.listItems(doc, emitters.Subagents), a.listItems(doc, emitters.Commands))
	for _, item := range filter(a.Items, func(item inputs.Item) bool { return item.Feature == emitters.Plugins }) {
		key, marketplace := document.Keys("plugins", item.Name, "marketplace"), a.sourcePath(item.Dir)
		if written, _ := doc.Get(key); written == nil { // Get cannot fail, since the source has loaded
			edits = append(edits, document.Edit{Op: document.Set, Path: key, Value: value.Quote(marketplace)})
		} else if path.Clean(value.Text(written)) != marketplace {
			return fmt.Errorf("the source already has a plugin named %s, from %s; remove that one first",
				item.Name, written)
		}
	}
	return d.EditTOML(d.Main, edits...)
}

// origins maps each skill, subagent and command that some home gets to its path in the source.
func origins(src *source.Source) map[string]string {
	files := map[string]string{}
	for _, setup := range src.Setups() {
		for _, skill := range setup.Skills {
			files[emitters.Skills.Item(skill.Name)] = skill.Origin.File
		}
		for _, subagent := range setup.Subagents {
			files[emitters.Subagents.Item(subagent.Name)] = subagent.Origin.File
		}
		for _, command := range setup.Commands {
			files[emitters.Commands.Item(command.Name)] = command.Origin.File
		}
	}
	return files
}
