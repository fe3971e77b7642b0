package ledger

import (
	"slices"

	"cinch/generations"
)

// Original is something of the user's that cinch has taken over, and can give back.
type Original struct {
	// ID numbers the originals of one owner. The history lists, for each generation, the IDs that were Held then.
	ID int `json:"id"`
	// Entry gives the original's address. If AsFound is set, Entry describes the content too: cinch found the user's
	// content equal to an entry, or copied it into the source.
	Entry   generations.Entry `json:"entry"`
	AsFound bool              `json:"as_found,omitzero"`
	// Backup is the id of the backup that has the content. An original with AsFound needs none, but a value may have
	// one too, to keep its exact text and any fields that Entry lacks.
	Backup string `json:"backup,omitzero"`
	// Inside is set if the original is one file of a directory's backup. It is the file's path in that directory.
	Inside  string `json:"inside,omitzero"`
	Returns Return `json:"returns"`
	// Held is set while cinch has the original, and unset once it is given back.
	Held bool `json:"held,omitzero"`
	// Stranded marks a held original that could not be restored, because something else was at its place.
	// Only a rollback tries again.
	Stranded bool `json:"stranded,omitzero"`
}

// Return says when an original comes back.
type Return string

// The occasions on which an original comes back. OnRemoval also covers an uninstall and a rollback, and OnUninstall
// also covers a rollback.
const (
	OnRemoval   Return = "removal"   // when no entry needs its place
	OnUninstall Return = "uninstall" // when its agent is uninstalled
	OnRollback  Return = "rollback"  // at a rollback to a generation under which it was not Held
)

// Originals is the list of one owner's originals, in the order of their IDs.
type Originals struct {
	List []Original
	// index finds, by fingerprint, an original in List.
	index map[string]int
}

func (o *Original) fingerprint() string {
	at := generations.Address{
		Path: string(o.Entry.Path), Key: o.Entry.Key, Member: string(o.Entry.Kind) + string(o.Returns),
	}
	if !o.AsFound {
		return at.MapKey() + o.Backup
	}
	if o.Entry.Exec {
		at.Member += " exec"
	}
	return at.MapKey() + o.Backup + string(o.Entry.Content[:]) + string(o.Entry.Value)
}

// Add appends o with a new ID, unless the same original is in the list already, and returns the list's copy. If o is
// Held, that copy is Held afterwards too.
func (l *Originals) Add(o Original) *Original {
	if l.index == nil {
		l.index = make(map[string]int, len(l.List))
		for i := range l.List {
			l.index[l.List[i].fingerprint()] = i
		}
	}
	fingerprint := o.fingerprint()
	i, known := l.index[fingerprint]
	if !known {
		i, o.ID = len(l.List), 1
		if i > 0 {
			o.ID = l.List[i-1].ID + 1
		}
		l.index[fingerprint], l.List = i, append(l.List, o)
	} else if o.Held {
		l.List[i].Held, l.List[i].Stranded = true, false
	}
	return &l.List[i]
}

// Held lists the IDs of the originals that the owner holds now.
func (o *Owner) Held() (ids generations.IDs) {
	for i := range o.Originals {
		if o.Originals[i].Held {
			ids = ids.Append(o.Originals[i].ID)
		}
	}
	return ids
}

// NoteHeld writes into the history which originals are held under the current generation. It does not add one that
// should have been restored but could not be, so that repeating the rollback tries again. Such an original is Stranded,
// or has its ID in waiting.
func (o *Owner) NoteHeld(waiting ...int) {
	o.History.List = slices.Clone(o.History.List)
	current := o.History.Get(o.History.Current)
	if current == nil {
		return // generation 0 is the state before cinch, and has no originals
	}
	var ids generations.IDs
	for i := range o.Originals {
		original := &o.Originals[i]
		isDue := original.Stranded || slices.Contains(waiting, original.ID)
		if original.Held && (!isDue || current.Held.Has(original.ID)) {
			ids = ids.Append(original.ID)
		}
	}
	current.Held = ids
}

// Inherit adds an original that another owner has given up to those that the owner named heir holds. l must be a result
// of Next. documents has the editing rules of the shared file that the original is from, if any.
func (l *Ledger) Inherit(heir string, o Original, documents map[generations.Path]generations.Document) {
	next := *l.Owners[heir]
	all := Originals{List: slices.Clone(next.Originals)}
	o.Held = true
	all.Add(o)
	next.Originals, next.Documents = all.List, copyOf(next.Documents)
	if rules, ok := documents[o.Entry.Path]; ok {
		next.Documents[o.Entry.Path] = rules
	}
	next.NoteHeld()
	l.Owners[heir] = &next
}

// DropUnusedOriginals forgets the originals that are not held now, and were not held under any generation that is still
// in the history. Their backups stay.
func (o *Owner) DropUnusedOriginals() {
	o.Originals = slices.DeleteFunc(slices.Clone(o.Originals), func(original Original) bool {
		holdsIt := func(n generations.Numbered) bool { return n.Held.Has(original.ID) }
		return !original.Held && !slices.ContainsFunc(o.History.List, holdsIt)
	})
}
