package generations

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"cinch/generations/content"
)

// ErrNoGeneration means that a number or id names no generation, or several.
var ErrNoGeneration = errors.New("no such generation")

// History is one owner's list of generations. Number 0 is the home before cinch.
type History struct {
	Current int        `json:"current"`
	Last    int        `json:"last"` // the highest number given out so far; none is used twice
	List    []Numbered `json:"list"`
}

// Numbered is one item of a History: a generation, with the number that it got when a switch made it live.
type Numbered struct {
	Number int          `json:"number"`
	ID     content.Hash `json:"id"`
	Time   time.Time    `json:"time"`
	// Replaced is the number that was current before this one was added.
	Replaced int `json:"replaced"`
	// RolledBack is set when a rollback goes from this generation to an earlier one, and cleared
	// when this generation is current again.
	RolledBack bool `json:"rolled_back,omitzero"`
	// Uninstall marks a generation that `uninstall` made.
	Uninstall bool `json:"uninstall,omitzero"`
	// HandOver is set if `uninstall --keep` made the generation. That leaves the entries in place, as the user's own.
	HandOver bool `json:"hand_over,omitzero"`
	// Private is set if one of the origins is private, so that a rollback must read them.
	Private bool         `json:"private,omitzero"`
	Changes string       `json:"changes,omitzero"`
	Origins content.Hash `json:"origins,omitzero"` // the hash to give to Store.Origins
	// Held lists the ids of the originals, the user's own content that cinch replaced or took over, that cinch holds
	// while this generation is live. A rollback to the generation needs only this list and the manifest.
	Held IDs `json:"held,omitempty"`
	Provenance
}

// IDs is a set of numbers, written as ascending ranges: [[1,3],[7,7]] is 1, 2, 3 and 7.
type IDs [][2]int

// Append adds id, which must be greater than every number in the set. Like append, it may overwrite the receiver's
// array.
func (ids IDs) Append(id int) IDs {
	if last := len(ids) - 1; last >= 0 && ids[last][1] == id-1 {
		ids[last][1] = id
		return ids
	}
	return append(ids, [2]int{id, id})
}

// Has reports whether the set holds a number.
func (ids IDs) Has(id int) bool {
	i, _ := slices.BinarySearchFunc(ids, id, func(span [2]int, id int) int { return span[1] - id })
	return i < len(ids) && ids[i][0] <= id
}

// Provenance is the git commit of the source that a generation was built from, and the user's message about the
// generation. It does not affect the generation's id.
type Provenance struct {
	Commit  string `json:"commit,omitzero"`
	Dirty   bool   `json:"dirty,omitzero"`
	Message string `json:"message,omitzero"`
}

// Get returns the generation with this number, or nil.
func (h *History) Get(number int) *Numbered {
	i, ok := slices.BinarySearchFunc(h.List, number, func(n Numbered, number int) int { return n.Number - number })
	if !ok {
		return nil
	}
	return &h.List[i]
}

// Latest returns the last generation with this id, or nil.
func (h *History) Latest(id content.Hash) *Numbered {
	for i, n := range slices.Backward(h.List) {
		if n.ID == id {
			return &h.List[i]
		}
	}
	return nil
}

// Add gives n the next number, appends it to the list, and makes it current. Copies of h that were made earlier do not
// change.
func (h *History) Add(n Numbered) {
	h.Last++
	n.Number, n.Replaced = h.Last, h.Current
	h.List = append(slices.Clip(h.List), n)
	h.Current = n.Number
}

// MoveTo makes an existing number current.
func (h *History) MoveTo(number int) {
	h.List = slices.Clone(h.List)
	if left := h.Get(h.Current); left != nil && number < h.Current {
		left.RolledBack = true
	}
	if reached := h.Get(number); reached != nil {
		reached.RolledBack = false
	}
	h.Current = number
}

// MinPrefix is the length of the shortest prefix of an id that Resolve accepts.
const MinPrefix = 4

// Resolve returns the generation number that ref names. ref is a number or the start of an id, and counts as a number
// if it could be both. If several numbers have the same id, Resolve prefers the current one, then the highest.
func (h *History) Resolve(ref string) (int, error) {
	number, err := strconv.Atoi(ref)
	if err == nil && strconv.Itoa(number) == ref && (number == 0 || h.Get(number) != nil) {
		return number, nil
	}
	var found *Numbered
	for i, n := range h.List {
		if len(ref) < MinPrefix || !strings.HasPrefix(n.ID.String(), ref) {
			continue
		}
		if found != nil && found.ID != n.ID {
			return 0, fmt.Errorf("%w: several ids start with %s; give more digits", ErrNoGeneration, ref)
		}
		if found == nil || found.Number != h.Current {
			found = &h.List[i]
		}
	}
	if found == nil {
		return 0, fmt.Errorf("%w: %s; `cinch generations` lists them", ErrNoGeneration, ref)
	}
	return found.Number, nil
}

// Previous is the number that the current generation replaced.
func (h *History) Previous() (int, error) {
	current := h.Get(h.Current)
	if current == nil {
		return 0, fmt.Errorf("%w before the current one: the home is as it was before cinch",
			ErrNoGeneration)
	}
	if current.Replaced != 0 && h.Get(current.Replaced) == nil {
		return 0, fmt.Errorf("%w: gc removed generation %d, which came before the current one; "+
			"give a number that `cinch generations` lists", ErrNoGeneration, current.Replaced)
	}
	return current.Replaced, nil
}

// Trim removes old generations from the list, and returns their numbers. It keeps the current generation, the last keep
// generations, and all that were made at or after since.
func (h *History) Trim(keep int, since time.Time) (dropped []int) {
	var kept []Numbered
	for i, n := range h.List {
		if n.Number == h.Current || i >= len(h.List)-keep || !n.Time.Before(since) {
			kept = append(kept, n)
		} else {
			dropped = append(dropped, n.Number)
		}
	}
	h.List = kept
	return dropped
}
