package plan

import (
	"slices"

	"cinch/switch/ledger"
)

// decision is what a switch does at one place.
type decision struct {
	state     State // "" leaves the place out of the report
	detail    string
	action    Action
	recording recording
	// replace is set if the write also discards what the user added to the entry, such as a field of a value.
	replace bool
	// backup, if set, is the reason for making a backup of the live content.
	backup string
	// original, if set, keeps the live content as an original, and says when it is restored.
	original ledger.Return
}

// recording says what becomes of the owner's records of a place.
type recording uint8

const (
	keepRecords  recording = iota
	writeRecords           // the wanted entries become the records
	dropRecords
	// abandon drops the records, and leaves the live content to the user.
	abandon
	// handOver is like abandon, but a rollback can bring the records back.
	handOver
)

// The reasons for a backup.
const (
	savedEdited   = "edited, then overwritten with --force"
	savedForeign  = "replaced"
	savedClaimed  = "taken over after init"
	savedLegacy   = "carried a legacy marker"
	savedFound    = "as it was when adopted"
	savedDefault  = "replaced by a new default"
	savedReceipt  = "came with a checkout or a merge"
	savedOriginal = "before cinch first edited it"
	savedRestore  = "replaced by a restored backup"
)

const (
	isEdited    = "edited since cinch wrote it"
	isOrphan    = "no longer wanted, but " + isEdited
	isOccupied  = "something that cinch did not write is in its place"
	isNearCopy  = "your own text there mostly repeats the source's, so the agent would load both"
	isOwnValue  = "the agent has a value of its own"
	hasMarker   = "carries a legacy marker"
	isImported  = "imported by init"
	isDelivered = isImported + ", and now delivered from the source"
	isOutdated  = "edited since it was imported"
	wasTakenOut = "is yours, and is set aside again, as it was under this generation"
	isUsersOwn  = "stays as your own"
	isBack      = "returns as it was found"
	// nameOtherOwner puts the other owner's name after staysFor, and before isRivalOf.
	staysFor  = "stays for "
	isRivalOf = " has something else here"
)

// rule gives the decision for some situations. A rule with a choice applies only
// if the user has made that choice.
type rule struct {
	when   situation
	choice Choice
	then   decision
}

const (
	onRemoval   = ledger.OnRemoval
	onUninstall = ledger.OnUninstall
	onRollback  = ledger.OnRollback
)

// Something was imported and then edited, at the address of its entry or at another.
var (
	editedInPlace   = situation{anEntry, outdated, different, 0}
	editedElsewhere = situation{nothing, outdated, different, alone}
)

// rules is the table of every decision that a switch makes. The first rule that applies wins. A situation reads {want,
// base, live, others}, and 0 matches any case; situation.go explains the cases. If an original is wanted, decide turns
// a removal into restoring that original.
var rules = []rule{
	// If the live content is already as wanted, nothing is written and the entry is only recorded.
	{situation{wanted, overridden, asWanted, 0}, "", accept(InSync, "").keep(onRemoval)},
	{situation{wanted, ours | committed | unmarked, asWanted, 0}, "", accept(InSync, "")},
	{situation{wanted, partner, asWanted, 0}, "", accept(Adopted, "")},
	{situation{wanted, cloned | legacy, asWanted, 0}, "", accept(Adopted, "").keep(onRollback)},
	{situation{wanted, 0, asWanted, 0}, "", accept(Adopted, "").keep(onUninstall)},

	// Another owner's entry is replaced only with --force.
	{situation{wanted, 0, 0, disputed}, Force, write(Foreign, isRivalOf).discard(savedForeign)},
	{situation{wanted, 0, 0, disputed}, "", leave(Foreign, isRivalOf)},

	// A switch rewrites a project's receipt if git has merged it, or if it is older than the entries that it lists. The
	// state is still InSync, so that `cinch status` does not fail for the receipt alone.
	{situation{newReceipt, 0, vacant, 0}, "", write(InSync, "")},
	{situation{newReceipt, ours, asBase, 0}, "", write(InSync, "")},
	{situation{newReceipt, committed, asBase, 0}, "", write(InSync, "").save(savedReceipt)},
	{situation{newReceipt, cloned, asBase, 0}, "", write(InSync, "").save(savedReceipt).keep(onRollback)},

	// An empty place is filled, and an unedited one is updated.
	{situation{wanted, ours, vacant, 0}, "", write(Missing, "")},
	{situation{wanted, 0, vacant, 0}, "", write(Pending, "")},
	{situation{wanted, ours | partner, asBase, 0}, "", write(Pending, "")},
	{situation{wanted, committed, asBase, 0}, "", write(Pending, "").save(savedReceipt)},
	{situation{wanted, cloned, asBase, 0}, "", write(Pending, "").save(savedReceipt).keep(onRollback)},
	{situation{wanted, returned, asBase, 0}, "", write(Pending, "").save(savedForeign).keep(onRemoval)},
	{situation{wanted, imported, asBase, 0}, "", write(Pending, isImported).save(savedClaimed).keep(onUninstall)},
	{situation{anEntry, unmarked, asBase, 0}, "", write(Pending, "").save(savedForeign).keep(onUninstall)},
	{situation{anEntry, legacy, asBase, 0}, "", write(Pending, hasMarker).save(savedLegacy).keep(onRollback)},

	// The user's value takes precedence over a default, until the source changes that default.
	{situation{sameDefault, 0, different, 0}, "", accept(InSync, isOwnValue)},
	{situation{newDefault, known, different, 0}, "", write(Pending, "").discard(savedDefault).keep(onRemoval)},
	{situation{newDefault, 0, asBase | different, 0}, "", accept(Adopted, isOwnValue)},

	// An edit that was made between an import and the next switch stops that switch. Otherwise the agent would load the
	// source's older copy in place of the edited one, or beside it.
	{editedInPlace, Backup, write(Foreign, isOutdated).discard(savedEdited).keep(onRemoval)},
	{editedInPlace, Adopt, write(Foreign, isOutdated).discard(savedEdited)},
	{editedInPlace, Force, write(Foreign, isOutdated).discard(savedEdited).keep(onRemoval)},
	{editedInPlace, "", leave(Foreign, isOutdated)},
	{editedElsewhere, Backup, remove(isOutdated).discard(savedEdited).keep(onUninstall)},
	{editedElsewhere, Adopt, remove(isOutdated).discard(savedEdited)},
	{editedElsewhere, Force, remove(isOutdated).discard(savedEdited).keep(onUninstall)},
	{editedElsewhere, "", leave(Foreign, isOutdated)},

	// An edited entry stays unless --force overwrites it. Content that cinch did not write stops the switch, unless the
	// user chooses --backup or --adopt.
	{situation{wanted, overridden, different, 0}, Force, write(Drifted, isEdited).discard(savedEdited).keep(onRemoval)},
	{situation{wanted, unmarked, different, 0}, Force, write(Drifted, isEdited).discard(savedEdited).keep(onUninstall)},
	{situation{wanted, known, different, 0}, Force, write(Drifted, isEdited).discard(savedEdited)},
	{situation{wanted, known, different, 0}, "", leave(Drifted, isEdited)},
	{situation{wanted, 0, 0, 0}, Backup, write(Foreign, isOccupied).discard(savedForeign).keep(onRemoval)},
	{situation{wanted, 0, 0, 0}, Adopt, write(Foreign, isOccupied).discard(savedForeign)},
	{situation{wanted, 0, 0, 0}, "", leave(Foreign, isOccupied)},

	// `uninstall --keep` leaves an entry to the user, edited or not. If another owner has the entry too, it stays that
	// owner's.
	{situation{handedOver, written, 0, agreed}, "", release(staysFor)},
	{situation{handedOver, 0, vacant | blocked, 0}, "", decision{recording: dropRecords}},
	{situation{usersOwn, written, 0, 0}, "", release(isUsersOwn).handOver()},
	{situation{usersText, written, 0, 0}, "", write(Orphaned, isUsersOwn).handOver()},

	// An entry that is no longer wanted is removed, unless another owner still has it.
	{situation{leaving, written, 0, agreed}, "", release(staysFor)},
	{situation{leaving, 0, 0, agreed}, "", decision{}},
	{situation{anOriginal, written, asWanted, 0}, "", release("stays as it was found")},
	{situation{nothing, 0, vacant | blocked, 0}, "", decision{recording: dropRecords}},
	{situation{leaving, ours, vacant | asBase, 0}, "", remove("")},
	{situation{leaving, committed, asBase, 0}, "", remove("").save(savedReceipt)},
	{situation{leaving, cloned, asBase, 0}, "", remove("").save(savedReceipt).keep(onRollback)},
	{situation{leaving, overridden | superseded, different, 0}, "", decision{recording: abandon}},
	{situation{leaving, written, different, 0}, Force, remove("").discard(savedEdited)},
	{situation{leaving, written, different, 0}, "", leave(Orphaned, isOrphan)},
	{situation{anOriginal, written, blocked, 0}, "", decision{recording: dropRecords}},

	// The user's own content is removed if the agent would load it twice, beside the entry that has taken over from it.
	// A rollback also removes content that cinch had removed under the generation that it returns to.
	{situation{nothing, imported, asBase, 0}, "", remove(isDelivered).save(savedClaimed).keep(onUninstall)},
	{situation{nothing, legacy, asBase, 0}, "", remove(hasMarker).save(savedLegacy).keep(onRollback)},
	{situation{nothing, returned, asBase, 0}, "", remove(wasTakenOut).save(savedForeign).keep(onRemoval)},

	// An original returns to an empty place. In all other cases nothing happens.
	{situation{anOriginal, noBase, vacant, 0}, "", decision{state: Pending, detail: isBack, action: Restore}},
	{situation{}, "", decision{}},
}

// leave is the decision to report a state and change nothing.
func leave(state State, detail string) decision { return decision{state: state, detail: detail} }

// accept is the decision to record the wanted entry in the ledger, without writing the live path.
func accept(state State, detail string) decision {
	return decision{state: state, detail: detail, recording: writeRecords}
}

func write(state State, detail string) decision {
	return decision{state: state, detail: detail, action: Update, recording: writeRecords}
}

func remove(detail string) decision {
	return decision{state: Orphaned, detail: detail, action: Remove, recording: dropRecords}
}

func release(detail string) decision {
	return decision{state: Orphaned, detail: detail, action: Release, recording: dropRecords}
}

func (d decision) handOver() decision {
	d.recording = handOver
	return d
}

// save makes a backup of the place's live content.
func (d decision) save(reason string) decision {
	d.backup = reason
	return d
}

// discard is like save, and also replaces what the user added to the entry.
func (d decision) discard(reason string) decision {
	d.backup, d.replace = reason, true
	return d
}

// keep saves the place's live content as an original. returns says when the original is restored.
func (d decision) keep(returns ledger.Return) decision {
	d.original = returns
	return d
}

// choicesFor lists the choices that would change the decision in a situation.
func choicesFor(s situation) (choices []Choice) {
	for i := range rules {
		switch r := &rules[i]; {
		case !r.when.covers(s):
		case r.choice == "":
			return choices
		case !slices.Contains(choices, r.choice):
			choices = append(choices, r.choice)
		}
	}
	return choices
}

// decide looks up the decision for a situation and the user's choice, which may be "".
func decide(s situation, choice Choice) decision {
	i := 0
	for !rules[i].when.covers(s) || rules[i].choice != "" && rules[i].choice != choice {
		i++ // the last rule covers everything
	}
	d := rules[i].then
	if d.action == Remove && s.want == anOriginal {
		d.action = Restore
	} else if d.action == Update && s.live == vacant && s.others != disputed {
		d.action = Add
	}
	return d
}
