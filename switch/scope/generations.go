package scope

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"cinch/generations"
	"cinch/generations/content"
	"cinch/internal/disk"
	"cinch/switch/ledger"
	"cinch/switch/shared"
)

// Owner returns what the ledger has for an owner. For an unknown owner the result is empty.
func (s *Scope) Owner(name string) (*ledger.Owner, error) {
	l, err := s.Ledger()
	if err != nil {
		return nil, err
	}
	return l.Owner(name), nil
}

// Generation opens an owner's generation by number. Number 0 is the empty one.
func (s *Scope) Generation(owner string, number int) (*generations.Generation, error) {
	own, err := s.Owner(owner)
	if err != nil {
		return nil, err
	}
	if n := own.History.Get(number); n != nil {
		return s.Store.Get(n.ID)
	} else if number != 0 {
		return nil, fmt.Errorf("%w: %d", generations.ErrNoGeneration, number)
	}
	return generations.Empty(owner, s.Site.Project != "")
}

// Current opens an owner's current generation.
func (s *Scope) Current(owner string) (*generations.Generation, error) {
	own, err := s.Owner(owner)
	if err != nil {
		return nil, err
	}
	return s.Generation(owner, own.History.Current)
}

// Find opens the generation that ref names, by number or by a prefix of its id. number is nil for a generation that was
// built but never switched to.
func (s *Scope) Find(owner, ref string) (g *generations.Generation, number *int, err error) {
	own, err := s.Owner(owner)
	if err != nil {
		return nil, nil, err
	}
	n, err := own.History.Resolve(ref)
	if err == nil {
		g, err = s.Generation(owner, n)
		return g, &n, err
	}
	ids, findErr := s.Store.Find(ref)
	if findErr != nil {
		return nil, nil, findErr
	}
	if len(ids) == 1 && len(ref) >= generations.MinPrefix {
		if g, err = s.Store.Get(ids[0]); err == nil && g.Manifest.Project != (s.Site.Project != "") {
			err = fmt.Errorf("%w: %s was built for another scope", generations.ErrNoGeneration, ref)
		}
	}
	return g, nil, err
}

// Put stores a generation durably, without switching to it. It also makes the directory in which a person can browse
// the generation, and repairs any stored part that is damaged. The store must be locked.
func (s *Scope) Put(g *generations.Generation) error {
	s.writing = true
	return s.storeDurably(func(batch *disk.Batch, temp string) error {
		_, err := s.Store.Put(s.browsable(g, batch, temp))
		return err
	})
}

// WithoutDirectory returns the ids of the generations in list for which MakeDirectories has yet to make a directory.
func (s *Scope) WithoutDirectory(list []generations.Numbered) (ids []content.Hash, err error) {
	for _, n := range list {
		if found, err := disk.Lstat(s.Store.Path(n.ID)); err != nil {
			return nil, err
		} else if found.Type == disk.Absent && !slices.Contains(ids, n.ID) {
			ids = append(ids, n.ID)
		}
	}
	return ids, nil
}

// MakeDirectories gives stored generations the directories in which a person can browse
// them. It continues after a failure, and returns the first error. The store must be locked.
func (s *Scope) MakeDirectories(ids []content.Hash) error {
	var firstFailure error
	unpacked := map[string][]content.Hash{}
	err := s.storeDurably(func(batch *disk.Batch, temp string) error {
		for _, id := range ids {
			g, err := s.Store.Get(id)
			if err == nil {
				request := s.browsable(g, batch, temp)
				request.Live = unpacked
				_, err = s.Store.Put(request)
			}
			for i := 0; err == nil && i < len(g.Manifest.Entries); i++ {
				addContent(unpacked, &g.Manifest.Entries[i])
			}
			firstFailure = cmp.Or(firstFailure, err)
		}
		return nil
	})
	return cmp.Or(firstFailure, err)
}

func (s *Scope) storeDurably(write func(batch *disk.Batch, temp string) error) error {
	temp, err := s.Store.TempDir()
	if err != nil {
		return err
	}
	batch := disk.NewBatch(s.FS)
	if err = write(batch, temp); err == nil {
		err = batch.Flush(s.State)
	}
	return errors.Join(err, disk.RemoveAll(s.FS, temp))
}

func (s *Scope) browsable(g *generations.Generation, batch *disk.Batch, temp string) generations.Put {
	return generations.Put{
		Generation: g, Batch: batch, Temp: temp,
		RenderShared: func(entries []*generations.Entry) ([]byte, error) { return shared.Render(g, s.Site, entries) },
	}
}

// put stores g for a switch, and returns the hash under which g.Origins is stored. It skips the content that records
// refer to, because an earlier switch has stored that content.
func (s *Scope) put(
	g *generations.Generation, batch *disk.Batch, temp string, records []ledger.Record,
) (origins content.Hash, err error) {
	stored := make(map[string][]content.Hash, len(records))
	for i := range records {
		addContent(stored, &records[i].Entry)
	}
	return s.Store.Put(generations.Put{Generation: g, Batch: batch, Temp: temp, Live: stored})
}

func addContent(byItem map[string][]content.Hash, e *generations.Entry) {
	if !e.Content.IsZero() && !slices.Contains(byItem[e.Item], e.Content) {
		byItem[e.Item] = append(byItem[e.Item], e.Content)
	}
}
