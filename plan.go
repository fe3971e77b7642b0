package cinch

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"

	"cinch/internal/workspace"
	"cinch/switch/plan"
)

// Bundle is a source: an agentic.toml with the files that it names. [Dir] and [FS] make one.
type Bundle struct {
	dir   string
	files fs.FS
}

// Dir is the bundle in a directory.
func Dir(path string) Bundle { return Bundle{dir: path} }

// FS is the bundle whose agentic.toml is at the root of files. A file that starts
// with #! is installed executable. Each input needs a pin in its agentic.lock.
func FS(files fs.FS) Bundle { return Bundle{files: files} }

// Plan is a switch that has not been made yet. It holds no lock, so a plan that is not applied needs no cleanup.
type Plan struct {
	// Report has the entries in their current states, and the changes that Apply makes.
	// While there are conflicts, it has no changes.
	Report

	options workspace.Options
	choices plan.Choices
	shown   workspace.Fingerprint
}

// Plan builds a bundle and works out the switch to it, as `cinch switch --dry-run`
// does. It changes no live file. A conflict is not an error here: the plan lists it.
func (c *Client) Plan(ctx context.Context, bundle Bundle, decisions ...Decision) (*Plan, error) {
	choices, err := choicesOf(decisions)
	if err != nil {
		return nil, err
	}
	p := &Plan{options: c.options, choices: choices}
	if p.options.Bundle = bundle.files; bundle.files == nil {
		if bundle.dir == "" { // the workspace would take the user's own source
			return nil, errors.New("the bundle is empty; make one with Dir or FS")
		} else if p.options.Source, err = filepath.Abs(bundle.dir); err != nil {
			return nil, err
		}
	}
	report, err := run(ctx, "switch", p.options, func(w *workspace.Workspace) (*Report, error) {
		change, err := w.PlanChange(workspace.Switch{}, choices, true)
		if err == nil {
			err = w.CarryOut(change)
		}
		if err != nil {
			return nil, err
		}
		p.shown = change.Fingerprint()
		return reportChange(change), nil
	})
	if err != nil {
		return nil, err
	}
	p.Report = *report
	return p, nil
}

// Apply takes the lock and makes the switch, all or nothing. If the bundle, cinch's
// state or one of the entries has changed since the plan was made, it fails with
// [ErrStale]: it never makes a change that the plan did not show.
func (p *Plan) Apply(ctx context.Context) (*Report, error) {
	if p.shown == (workspace.Fingerprint{}) {
		return nil, errors.New("the plan is empty; make one with Client.Plan")
	}
	return run(ctx, "switch", p.options, func(w *workspace.Workspace) (*Report, error) {
		change, err := w.SwitchAsPlanned(p.shown, p.choices)
		if err != nil {
			return nil, err
		}
		return reportChange(change), change.Err
	})
}

// Choice resolves a conflict or an edit. Whatever it replaces is saved as a backup.
type Choice string

// The choices that resolve a conflict. Each does what the flag of the same name does.
const (
	Backup Choice = "backup" // replace the existing content, and restore it when the entry is removed
	Adopt  Choice = "adopt"  // replace the existing content permanently
	Force  Choice = "force"  // overwrite or remove an entry that was edited, or is another owner's
	Follow Choice = "follow" // keep a symlink, and edit the file that it points to
)

// Decision is a choice together with the entries that it is made for.
type Decision struct {
	choice  Choice
	entryID string
	all     bool
}

// For makes the choice for the entry with this ID.
func (c Choice) For(entryID string) Decision { return Decision{choice: c, entryID: entryID} }

// ForAll makes the choice for every entry that it fits.
func (c Choice) ForAll() Decision { return Decision{choice: c, all: true} }

func choicesOf(decisions []Decision) (plan.Choices, error) {
	choices := plan.Choices{ByID: map[string][]plan.Choice{}}
	for _, d := range decisions {
		switch choice := plan.Choice(d.choice); {
		case !slices.Contains(plan.AllChoices, choice):
			return choices, fmt.Errorf("%q is not a choice; the choices are backup, adopt, force and follow", choice)
		case d.all:
			choices.All = append(choices.All, choice)
		default:
			choices.ByID[d.entryID] = append(choices.ByID[d.entryID], choice)
		}
	}
	return choices, nil
}
