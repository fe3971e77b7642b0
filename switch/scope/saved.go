package scope

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"cinch/generations"
	"cinch/generations/content"
	"cinch/switch/ledger"
	"cinch/switch/plan"
)

// savedVersion is the format of a saved plan.
const savedVersion = 1

// ErrStale means that a saved plan no longer fits the machine.
var ErrStale = errors.New("the plan is stale")

// saved is the content of a plan file. It names a stored generation, and has one hash of the live entries that the
// plan saw. It contains no live content, except any passages in Claims, which repeat instructions of the source.
type saved struct {
	Version    int                    `json:"version"`
	Home       string                 `json:"home"`
	Project    string                 `json:"project,omitzero"`
	Generation content.Hash           `json:"generation"`
	Revision   int                    `json:"revision"`
	Seen       content.Hash           `json:"seen"`
	From       *int                   `json:"from,omitzero"`
	Only       []string               `json:"only,omitzero"` // target IDs
	Choices    plan.Choices           `json:"choices"`
	Claims     []ledger.Claim         `json:"claims,omitempty"`
	Source     string                 `json:"source,omitzero"`
	Protected  []string               `json:"protected,omitempty"`
	Provenance generations.Provenance `json:"provenance"`
	Origins    generations.Origins    `json:"origins,omitempty"`
}

// Save stores the generation, and returns the content of a plan file that Load can read. The store must be locked.
func (t *Transaction) Save() ([]byte, error) {
	r := t.Request
	file := saved{
		Version: savedVersion, Home: t.Site.Home, Project: t.Site.Project, Generation: r.Generation.ID(),
		Revision: t.Ledger.Revision, Seen: t.Seen(), From: r.From, Choices: r.Choices, Source: r.Source,
		Protected: r.Protected, Origins: r.Generation.Origins, Claims: r.Claims,
	}
	if r.Provenance != nil {
		file.Provenance = r.Provenance()
	}
	if r.Only != nil {
		file.Only = []string{}
		for _, target := range slices.Concat(r.Generation.Manifest.Targets, t.own.Targets, t.own.OldTargets) {
			if r.Only(target) {
				file.Only = append(file.Only, target.ID)
			}
		}
	}
	if err := t.scope.Put(r.Generation); err != nil {
		return nil, err
	}
	return generations.Encode(&file)
}

// SavedProject returns the root of the project that a saved plan is for, or "".
func SavedProject(path string, data []byte) (string, error) {
	var file saved
	err := generations.Decode(path, data, savedVersion, &file)
	return file.Project, err
}

// Load makes the plan again from data, a file that Save returned. It fails with ErrStale if the ledger or a live entry
// has changed since Save. Applying a plan changes the ledger, so a saved plan can be applied only once.
func (s *Scope) Load(ctx context.Context, path string, data []byte) (*Transaction, error) {
	var file saved
	if err := generations.Decode(path, data, savedVersion, &file); err != nil {
		return nil, err
	}
	stale := func(why string) (*Transaction, error) {
		return nil, fmt.Errorf("%w: %s; nothing was changed. Make a new one with `cinch switch --dry-run --out %s`",
			ErrStale, why, path)
	}
	current, err := s.Ledger()
	if err != nil {
		return nil, err
	}
	if file.Home != s.Site.Home || file.Project != s.Site.Project {
		return stale("it was made for another home or project")
	}
	if file.Revision != current.Revision {
		return stale("it has been applied already, or the ledger has changed since")
	}
	g, err := s.Store.Get(file.Generation)
	if errors.Is(err, generations.ErrDamaged) {
		return stale("its generation is no longer in the store")
	} else if err != nil {
		return nil, err
	}
	g.Origins = file.Origins
	r := Request{
		Generation: g, From: file.From, Choices: file.Choices, Source: file.Source, Protected: file.Protected,
		Claims: file.Claims, Provenance: func() generations.Provenance { return file.Provenance },
	}
	if file.Only != nil {
		r.Only = func(t generations.Target) bool { return slices.Contains(file.Only, t.ID) }
	}
	t, err := s.Plan(ctx, r)
	if err != nil {
		return nil, err
	}
	t.Pin()
	if t.Seen() != file.Seen {
		return stale("an entry that it saw has changed since")
	}
	return t, nil
}
