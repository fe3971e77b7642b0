package activate

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strconv"

	"golang.org/x/sys/unix"

	"cinch/generations"
	"cinch/generations/content"
	"cinch/internal/disk"
	"cinch/switch/plan"
	"cinch/switch/shared"
)

const (
	journalVersion = 1
	journalName    = "journal.json"
	outsideName    = "outside.json"
	// undoingName is a marker directory that is created in the staging directory before the first flip is
	// undone.
	undoingName = "undoing"
)

// journal lists what a switch is about to do, so that a recovery can undo it. It is written once, before the first
// flip, and does not track progress: a recovery tells whether a step has flipped from the contents of the step's path
// and slot.
type journal struct {
	Version int `json:"version"`
	// Revision is the revision that the ledger has once the switch is committed.
	Revision int      `json:"revision"`
	Steps    []*step  `json:"steps"`
	Dirs     []string `json:"dirs,omitempty"`  // directories to create, parents first
	Prune    []string `json:"prune,omitempty"` // directories to remove after the commit, if empty
	// Respell lists renames, as old and new path, that change only case or Unicode form, such as "Review" to "review".
	// They are made after the commit.
	Respell [][2]string `json:"respell,omitempty"`
	Site    *site       `json:"site,omitzero"`
}

// step describes the flip of one live path: its swap with the content that was prepared in Slot.
type step struct {
	Path string `json:"path"`
	// Slot is a path in a staging directory. It holds the new content until the flip, and the old content afterwards.
	// For a shared file, Slot is only a prefix: each attempt at the edit has a slot of its own.
	Slot string `json:"slot"`

	// Before and After are the digests of the file or tree at Path. Zero means that it is absent.
	Before content.Hash `json:"before,omitzero"`
	After  content.Hash `json:"after,omitzero"`
	// Old and New are the fingerprints of a tree's files before and after the flip. They leave out the files that the
	// user added to the tree.
	Old fingerprints `json:"old,omitempty"`
	New fingerprints `json:"new,omitempty"`

	Edit *shared.Edit `json:"edit,omitzero"`
	Left shared.Marks `json:"left,omitzero"`
	// Creating is the slot of the first attempt at the edit. It is set only if the shared file did not exist.
	Creating string   `json:"creating,omitzero"`
	Locks    []string `json:"locks,omitempty"`

	first *attempt
}

// malformed reports whether a step that was read from a journal cannot be used.
func (s *step) malformed() bool {
	return s == nil || !filepath.IsAbs(s.Path) || !filepath.IsAbs(s.Slot) || len(s.Old)%8 != 0 || len(s.New)%8 != 0
}

// outside lists the staging directories that are not in the state directory. The list is durable before any
// of them is created, so a recovery can always find them.
type outside struct {
	Version int      `json:"version"`
	Dirs    []string `json:"dirs"`
	Site    *site    `json:"site,omitzero"`
}

// assignSlots gives each step a slot in the same disk.Zone as its path, so that the slot can be renamed to
// the path, and a new file gets the group and ACL that its directory passes on. The slot is in the state
// directory if possible, and otherwise in a hidden directory in the target's home or beside the path.
func (r *run) assignSlots(steps []*plan.Step) error {
	state, err := disk.ZoneOf(r.Dir.Staging())
	if err != nil {
		return err
	}
	staging := map[disk.Zone]string{state: r.Dir.Staging()}
	byExisting, dirs := map[string]string{}, map[string]bool{}
	for i, s := range steps {
		if byExisting[s.Existing] == "" {
			if byExisting[s.Existing], err = r.stagingFor(s, staging); err != nil {
				return err
			}
		}
		r.Steps = append(r.Steps, &step{Path: s.Path, Slot: byExisting[s.Existing] + "/" + strconv.Itoa(i)})
		for dir := filepath.Dir(s.Path); len(dir) > len(s.Existing) && !dirs[dir]; dir = filepath.Dir(dir) {
			dirs[dir] = true
		}
	}
	if r.Dirs = slices.Sorted(maps.Keys(dirs)); len(r.outside) == 0 {
		return nil
	}
	err = writeState(r.batch, r.Dir.Staging()+"/"+outsideName, &outside{journalVersion, r.outside, r.Site})
	if err == nil {
		err = r.batch.Flush(string(r.Dir))
	}
	for i := 0; i < len(r.outside) && err == nil; i++ {
		err = r.batch.Mkdir(r.outside[i], 0o700)
	}
	return err
}

// stagingFor returns the staging directory for a step. staging has the directories chosen so far, by zone.
func (r *run) stagingFor(s *plan.Step, staging map[disk.Zone]string) (string, error) {
	if err := unix.Access(s.Existing, unix.W_OK|unix.X_OK); err != nil {
		return "", fmt.Errorf("cannot write %s: %s: %w", s.Path, s.Existing, err)
	}
	zone, err := disk.ZoneOf(s.Existing)
	if err != nil || staging[zone] != "" {
		return staging[zone], err
	}
	parent := s.Existing
	if home, err := disk.ZoneOf(s.Home); err == nil && home == zone && unix.Access(s.Home, unix.W_OK) == nil {
		parent = s.Home
	}
	staging[zone] = parent + r.outsideSuffix()
	r.outside = append(r.outside, staging[zone])
	// Remove any leftover from a crash. No recovery has done so if the user deleted the state directory.
	return staging[zone], disk.RemoveAll(r.batch, staging[zone])
}

// readState reads the journal or the list of outside directories. If the file is absent or damaged, the result is
// empty: the switch most likely stopped before it synced the file, and so before any flip.
func readState[T any](path string) (state *T, damaged bool, err error) {
	state = new(T)
	data, err := disk.ReadFile(path, generations.MaxStateFile)
	if err == nil {
		err = generations.Decode(path, data, journalVersion, state)
	}
	if damaged = errors.Is(err, generations.ErrUnreadable); damaged || errors.Is(err, fs.ErrNotExist) {
		return new(T), damaged, nil
	}
	return state, false, err
}
