package activate

import (
	"fmt"
	"slices"

	"cinch/generations"
)

// Recovery is what Recover found and did.
type Recovery struct {
	// Interrupted is set if a switch had been left unfinished. Committed is set if that switch had already written the
	// ledger, so that only its staging directory was left to clear.
	Interrupted bool `json:"interrupted"`
	Committed   bool `json:"committed"`
	// Undone lists the paths in which the recovery undid changes.
	Undone []generations.Path `json:"undone"`
	// Left lists the paths in which the recovery could not undo every change.
	Left []LeftPath `json:"left"`
	// JournalDamaged is set if nothing was undone because the journal is unreadable.
	JournalDamaged bool `json:"journal_damaged"`
	// SetAside is set if nothing was undone because the switch ran in another home
	// or on another machine. It is the new path of that switch's staging directory.
	SetAside string `json:"set_aside,omitzero"`
	// Rescued lists the ids of the backups that hold what other programs wrote to a path during the switch.
	Rescued []string `json:"rescued"`
}

// LeftPath is a path that the switch changed and the recovery did not put back.
type LeftPath struct {
	Path   generations.Path `json:"path"`
	Reason LeftReason       `json:"reason"`
}

// LeftReason says why a recovery did not undo the change of a path.
type LeftReason string

// The reasons for leaving a path.
const (
	Edited      LeftReason = "edited"
	Unparseable LeftReason = "unparseable"
)

func (r *run) shortPath(s *step) generations.Path {
	return generations.Site{Home: r.Home}.Short(s.Path)
}

func (r *run) noteUndone(s *step) {
	if path := r.shortPath(s); !slices.Contains(r.Undone, path) {
		r.Undone = append(r.Undone, path)
	}
}

func (r *run) noteLeft(s *step, reason LeftReason) {
	r.Left = append(r.Left, LeftPath{r.shortPath(s), reason})
}

// Summary says in one line what the recovery did.
func (r Recovery) Summary() string {
	const seeStatus = "; `cinch status` shows what is live."
	switch {
	case !r.Interrupted:
		return "Nothing to recover."
	case r.Committed:
		return "The interrupted switch was already complete; cleared what it left behind."
	case r.SetAside != "":
		return fmt.Sprintf("The interrupted switch ran in another home or on another machine, so nothing was undone. "+
			"Its files are now in %s%s", r.SetAside, seeStatus)
	case r.JournalDamaged:
		return "The journal of an interrupted switch is damaged or unfinished, so nothing was undone" + seeStatus
	case len(r.Left) > 0 && len(r.Undone) > 0:
		return "Undid part of an interrupted switch" + seeStatus
	case len(r.Left) > 0:
		return "Could not undo any part of an interrupted switch" + seeStatus
	case len(r.Undone) > 0:
		return "Undid an interrupted switch."
	}
	return "An interrupted switch had left nothing to undo; cleared its temporary files."
}
