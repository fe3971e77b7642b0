package app

import (
	"bytes"
	"fmt"
	"slices"

	"cinch/switch/plan"
)

// ChoiceFlags is the flags of every command that changes the live files.
type ChoiceFlags struct {
	DryRun  bool         `short:"n" help:"Show what would change, and change nothing."`
	Backup  bool         `help:"Replace existing content; restore it when the entry is removed."`
	Adopt   bool         `help:"Replace existing content permanently (a backup is kept)."`
	Force   bool         `help:"Overwrite or remove edited entries, after a backup."`
	Follow  bool         `help:"Keep a symlink, and edit the file that it points to."`
	Resolve []resolution `sep:"none" placeholder:"ID=CHOICE" help:"For one entry: backup, adopt, force or follow."`
}

// resolution is the parsed value of one --resolve ID=CHOICE flag.
type resolution struct {
	id     string
	choice plan.Choice
}

func (r *resolution) UnmarshalText(text []byte) error {
	cut := bytes.LastIndexByte(text, '=') // an id may contain "=" too
	choice := plan.Choice(text[cut+1:])
	if cut < 1 || !slices.Contains(plan.AllChoices, choice) {
		return fmt.Errorf("write ID=CHOICE instead of %q, where CHOICE is backup, adopt, force or follow", text)
	}
	*r = resolution{string(text[:cut]), choice}
	return nil
}

// Choices returns how the flags resolve conflicts: for all entries, as with --force, and for single entries, with
// --resolve.
func (c *ChoiceFlags) Choices() plan.Choices {
	choices := plan.Choices{ByID: map[string][]plan.Choice{}}
	given := map[plan.Choice]bool{
		plan.Follow: c.Follow, plan.Backup: c.Backup, plan.Adopt: c.Adopt, plan.Force: c.Force,
	}
	for _, choice := range plan.AllChoices {
		if given[choice] {
			choices.All = append(choices.All, choice)
		}
	}
	for _, r := range c.Resolve {
		choices.ByID[r.id] = append(choices.ByID[r.id], r.choice)
	}
	return choices
}
