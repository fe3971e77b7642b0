package plan

import (
	"errors"
	"fmt"
	"maps"
	"slices"
)

// Choice resolves a conflict.
type Choice string

// The choices, each of which is a flag of `cinch switch`.
const (
	Follow Choice = "follow" // edit the file that a link points to
	Backup Choice = "backup" // replace the user's content, and restore it when the entry is removed
	Adopt  Choice = "adopt"  // replace the user's content for good
	Force  Choice = "force"  // replace or remove an edited entry, or another owner's
)

// AllChoices lists the choices, the most careful first.
var AllChoices = []Choice{Follow, Backup, Adopt, Force}

// ErrChoice means that a choice was made for an entry that it does not fit.
var ErrChoice = errors.New("--resolve")

// Choices is what the user has chosen.
type Choices struct {
	// All applies to every conflict that one of its choices fits.
	All []Choice `json:"all,omitempty"`
	// ByID has choices for single entries, by entry ID. They take precedence over All.
	ByID map[string][]Choice `json:"by_id,omitempty"`
}

// pick returns the choice among fitting that the user has made for a place, or "". It also stores fitting in the place,
// so that the report can offer those choices.
func (p *Plan) pick(pl *place, fitting ...Choice) Choice {
	pl.choices = fitting
	pl.offered = append(pl.offered, fitting...)
	if len(fitting) == 0 {
		return ""
	}
	var made []Choice
	if len(p.Choices.ByID) > 0 {
		for _, e := range pl.entries() {
			made = append(made, p.Choices.ByID[ID(p.Target(e.Target), e)]...)
		}
	}
	for _, choices := range [][]Choice{made, p.Choices.All} {
		if i := slices.IndexFunc(fitting, func(c Choice) bool { return slices.Contains(choices, c) }); i >= 0 {
			return fitting[i]
		}
	}
	return ""
}

// check returns an ErrChoice if ByID names an entry that does not exist, or if an entry stays unresolved because the
// choice for it does not fit.
func (c Choices) check(entries []*Entry) error {
	if len(c.ByID) == 0 {
		return nil
	}
	left := maps.Clone(c.ByID)
	for _, e := range entries {
		id := e.ID()
		for _, choice := range left[id] {
			if e.Action == Keep && len(e.Choices) > 0 && choice != Follow && !slices.Contains(e.place.offered, choice) {
				const format = "%w %s=%s: that choice does not fit this entry; use one of %s"
				return fmt.Errorf(format, ErrChoice, id, choice, e.Choices)
			}
		}
		delete(left, id)
	}
	if len(left) > 0 {
		id := slices.Sorted(maps.Keys(left))[0]
		return fmt.Errorf("%w %s: no entry has that id; `cinch status --all` lists them", ErrChoice, id)
	}
	return nil
}
