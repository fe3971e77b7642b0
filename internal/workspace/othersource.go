package workspace

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"syscall"

	"cinch/generations"
	"cinch/internal/disk"
	"cinch/switch/plan"
)

// OtherSource describes a switch that would remove entries that another source installed under the same owner. For
// example, a tool's source that sets no `owner` has the default owner, and would replace the user's whole setup.
type OtherSource struct {
	// File is the other source's agentic.toml, with ~ for the home.
	File generations.Path
	// Items lists the items that would lose entries.
	Items []string
}

// Error says what the switch would do, and how to go on.
func (o *OtherSource) Error() string {
	return fmt.Sprintf("%s; nothing was changed. To keep both sources, give this one its own `owner`; "+
		"to replace the other, force the switch (--force)", o.Effect())
}

// Unwrap makes the refusal count as a conflict.
func (o *OtherSource) Unwrap() error { return plan.ErrRefused }

// Effect says what the switch would do.
func (o *OtherSource) Effect() string {
	const named = 3
	items := strings.Join(o.Items[:min(len(o.Items), named)], ", ")
	if len(o.Items) > named {
		items += fmt.Sprintf(" and %d more", len(o.Items)-named)
	}
	return fmt.Sprintf("this switch would remove what another source, %s, has installed (%s)", o.File, items)
}

// findOtherSource returns an OtherSource if p removes items that the owner installed from a source other than file, and
// that other source still exists. Otherwise it returns nil. file is "" when the source is Options.Bundle.
func findOtherSource(p *plan.Plan, file string) (*OtherSource, error) {
	recorded := p.Ledger.Owner(p.Generation.Manifest.Owner).Source
	if recorded == "" || recorded == file || sameFile(recorded, file) || slices.Contains(p.Choices.All, plan.Force) {
		return nil, nil
	}
	wanted := map[[2]string]bool{}
	for _, e := range p.Generation.Manifest.Entries {
		wanted[[2]string{e.Target, e.Item}] = true
	}
	var items []string
	for _, e := range p.Entries {
		goes := e.Action == plan.Remove || e.Action == plan.Restore
		if goes && e.Sides().Written != nil && !wanted[[2]string{e.Target, e.Item}] {
			items = append(items, e.Item)
		}
	}
	info, err := disk.Stat(recorded)
	if items == nil || errors.Is(err, syscall.ENOTDIR) || err == nil && info.Type == disk.Absent {
		return nil, nil
	}
	slices.Sort(items)
	return &OtherSource{File: p.Site.Short(recorded), Items: slices.Compact(items)}, err
}
