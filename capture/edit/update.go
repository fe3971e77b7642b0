package edit

import (
	"cmp"
	"fmt"
	"slices"

	"cinch/build/inputs"
	"cinch/build/source"
	"cinch/emitters"
	"cinch/internal/workspace"
)

// UpdateOptions says which pins to move.
type UpdateOptions struct {
	// Inputs names the inputs; none means all.
	Inputs []string
	DryRun bool
	Accept AcceptHidden
}

// Move is what an update does to one input.
type Move struct {
	*inputs.Resolved
	inputs.Changes
}

// Updated is what Update did.
type Updated struct {
	// Moves lists the inputs that were asked for, and those that got a new pin.
	Moves  []Move
	Review inputs.Review
	// Fragments lists the changes in the TOML files that the source includes from inputs, sorted by file and key. A
	// changed value is listed twice: the old value as removed, and the new one as added.
	Fragments []FragmentChange
}

// FragmentChange is a value that an update adds to an included file of an input, or removes from it.
type FragmentChange struct {
	source.FragmentValue
	Kind inputs.Kind `json:"change"`
}

// Update moves pins to the commits that their refs name now. It moves none if the source would not build, or if
// Accept refuses hidden text in the new files.
func Update(w *workspace.Workspace, o UpdateOptions) (*Updated, error) {
	file, pins, err := locate(w, o.DryRun)
	if err != nil {
		return nil, err
	}
	pins.Move = func(name string) bool { return len(o.Inputs) == 0 || slices.Contains(o.Inputs, name) }
	src, err := w.LoadFile(file, pins)
	if err == nil {
		_, err = w.Build(src, false)
	}
	if err != nil && slices.ContainsFunc(pins.Used, (*inputs.Resolved).Moved) {
		return nil, fmt.Errorf("%w\nThe source would not build at the new commits, so no pin moved; "+
			"adapt it to them, and update again", err)
	} else if err != nil {
		return nil, err
	} else if err := checkInputNames(pins.Used, o.Inputs); err != nil {
		return nil, err
	}
	updated := &Updated{}
	for _, r := range pins.Used {
		if pins.Move(r.Name) || r.Moved() {
			updated.Moves = append(updated.Moves, Move{r, changesOf(w, pins, r, src.Paths)})
		}
	}
	if slices.ContainsFunc(pins.Used, (*inputs.Resolved).Moved) {
		taken, values := atOldPins(w, file, pins)
		if updated.Review, err = review(pins, taken, o.Accept); err != nil {
			return nil, err
		}
		updated.Fragments = fragmentChanges(values, src.FragmentValues())
	}
	if err = w.Ctx.Err(); err == nil && !o.DryRun {
		_, err = w.CommitPins(pins)
	}
	return updated, err
}

// atOldPins returns the input files that the source used before the update, and the values of its included files. If
// the source does not load at the old pins, as after an edit of a ref, it returns nil, so everything counts as new.
func atOldPins(w *workspace.Workspace, file string, moved *inputs.Pins) (inputs.Taken, []source.FragmentValue) {
	old := inputs.Open(file, moved.Options)
	old.Move, old.Offline = nil, true
	src, err := w.LoadFile(file, old)
	if err != nil {
		return nil, nil
	}
	return old.Taken(), src.FragmentValues()
}

func fragmentChanges(before, after []source.FragmentValue) (changes []FragmentChange) {
	add := func(kind inputs.Kind, values, others []source.FragmentValue) {
		stays := map[source.FragmentValue]bool{}
		for _, v := range others {
			stays[v] = true
		}
		for _, v := range values {
			if !stays[v] {
				changes = append(changes, FragmentChange{v, kind})
			}
		}
	}
	add(inputs.Removed, before, after)
	add(inputs.Added, after, before)
	slices.SortStableFunc(changes, func(a, b FragmentChange) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Key, b.Key))
	})
	return changes
}

func checkInputNames(used []*inputs.Resolved, names []string) error {
	var known []string
	for _, input := range used {
		known = append(known, input.Name)
	}
	for _, name := range names {
		if !slices.Contains(known, name) {
			return fmt.Errorf("the source has no input %q on this machine; it has %s",
				name, cmp.Or(emitters.ShortList(known), "none"))
		}
	}
	return nil
}

// changesOf compares an input with the commit that it was pinned to before. used lists the paths that the source uses.
func changesOf(w *workspace.Workspace, pins *inputs.Pins, r *inputs.Resolved, used []string) inputs.Changes {
	if r.Commit == r.Was.Commit {
		return inputs.Changes{}
	}
	var before inputs.Snapshot
	if r.Was.Commit != "" {
		if found, err := pins.Before(r); err == nil {
			before = found
		} else {
			w.Note(fmt.Sprintf("every file of %s is shown as new, since its earlier commit cannot be fetched: %v",
				r.Name, err))
		}
	}
	return r.Since(before, used)
}
