package workspace

import (
	"errors"
	"fmt"
	"path/filepath"

	"github.com/google/renameio/v2"

	"cinch/generations"
	"cinch/generations/content"
	"cinch/internal/disk"
	"cinch/switch/plan"
	"cinch/switch/scope"
	"cinch/switch/shared"
)

// SaveChange writes a planned switch to a file, for LoadChange.
func (w *Workspace) SaveChange(c *Change, path string) error {
	if _, err := w.LockStore(); err != nil {
		return err
	}
	data, err := c.Save()
	if err != nil {
		return err
	}
	return renameio.WriteFile(path, data, 0o600, renameio.WithTempDir(filepath.Dir(path)))
}

// LoadChange reads a saved switch, and selects the project that it is for. It
// fails with scope.ErrStale if the plan no longer fits the machine.
func (w *Workspace) LoadChange(path string, dryRun bool) (*Change, error) {
	data, err := disk.ReadFile(path, generations.MaxStateFile)
	if err != nil {
		return nil, err
	}
	root, err := scope.SavedProject(path, data)
	if err == nil && root != "" && !w.Project {
		err = w.UseProject(root)
	}
	if err != nil {
		return nil, err
	}
	s, err := w.OpenScope(dryRun)
	if err != nil {
		return nil, err
	}
	t, err := s.Load(w.Ctx, path, data)
	return &Change{Transaction: t, DryRun: dryRun}, err
}

// Fingerprint identifies what a plan was made from: the generation, the live entries and the ledger. It leaves out the
// plan.Choices, such as --force.
type Fingerprint struct {
	generation, liveEntries content.Hash
	ledgerRevision          int
}

// Fingerprint returns the change's fingerprint. Two plans with equal fingerprints and choices make the same changes.
func (c *Change) Fingerprint() Fingerprint {
	return Fingerprint{c.Generation.ID(), c.Seen(), c.Ledger.Revision}
}

// SwitchAsPlanned builds the source and switches to it, provided that the plan is still the one that an earlier dry run
// showed. Otherwise it fails with scope.ErrStale.
func (w *Workspace) SwitchAsPlanned(shown Fingerprint, choices plan.Choices) (*Change, error) {
	stale := fmt.Errorf("%w: the source, the ledger or an entry has changed since; nothing was changed", scope.ErrStale)
	_, err := w.Lock()
	if err != nil {
		return nil, err
	}
	c, err := w.PlanChange(Switch{}, choices, true)
	if err != nil {
		return nil, err
	} else if c.Fingerprint() != shown {
		return nil, stale
	} else if err := w.saveSourcePins(); err != nil {
		return nil, err
	}
	if !c.Idle() {
		c.Pin()
	}
	c.DryRun = false
	if err = w.CarryOut(c); errors.Is(err, shared.ErrChanged) {
		err = stale
	}
	return c, err
}
