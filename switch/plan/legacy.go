package plan

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"slices"
	"syscall"

	"cinch/generations"
	"cinch/generations/content"
	"cinch/switch/shared"
)

// markerSearch is one target's search for legacy markers in a shared file.
type markerSearch struct {
	generations.LegacySearch
	target string
}

const legacyItem = "legacy"

// gatherLegacySearches adds the files to search for legacy markers. A legacy marker is text by which cinch
// recognises the hooks and files that an owner installed before it used cinch.
func (p *Plan) gatherLegacySearches() error {
	m := &p.Generation.Manifest
	for _, t := range m.Targets {
		if len(m.LegacyMarkers) == 0 || t.Skipped || !p.chosen(t.ID) {
			continue
		}
		for _, s := range t.LegacySearches {
			if s.Key != nil {
				f := p.sharedFileAt(s.Path, m.Documents[s.Path])
				f.markerSearches = append(f.markerSearches, markerSearch{s, t.ID})
				continue
			}
			dir, pattern := path.Split(string(s.Path))
			names, err := os.ReadDir(p.Site.Abs(generations.Path(dir)))
			if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ENOTDIR) {
				return err
			}
			for _, name := range names {
				if matches, _ := path.Match(pattern, name.Name()); matches && name.Type().IsRegular() {
					file := dir + name.Name()
					e := &generations.Entry{
						Target: t.ID, Item: legacyItem, Kind: generations.File, Path: generations.Path(file),
					}
					p.placeOf(e, p.Site, generations.Document{}).legacy = e
				}
			}
		}
	}
	return nil
}

// findLegacyMarkers adds a place for each element of the file that has a legacy marker.
func (f *sharedFile) findLegacyMarkers() {
	p := f.plan
	if len(f.markerSearches) > 0 && f.open() != nil {
		f.note = string(f.name()) + " was not searched for legacy markers: " + p.whyUnreadable(f.path, f.err)
		return
	}
	for _, s := range f.markerSearches {
		for _, key := range expand(f.read.File, nil, s.Key) {
			spot := shared.Spot{Kind: generations.Element, Key: key, Match: s.Match, Nest: s.Nest}
			elements, _ := f.read.Elements(spot) // a value that is not a list has no hooks
			for _, found := range elements {
				if mentions(found.Data, p.Generation.Manifest.LegacyMarkers) {
					e := &generations.Entry{
						Target: s.target, Item: legacyItem, Kind: spot.Kind, Path: s.Path, Key: key,
						Match: s.Match, Nest: s.Nest, Value: spot.Grouped(found.Data),
					}
					if p.hasTwinWithPlace(f, spot, found.Data) {
						e.Match = nil // identify the element by its whole value instead
					}
					f.placeOf(e, p.Site).legacy = e
				}
			}
		}
	}
}

// hasTwinWithPlace reports whether another element with the same identity has a place already, such as
// a hook with the same command and a different timeout.
func (p *Plan) hasTwinWithPlace(f *sharedFile, spot shared.Spot, data []byte) bool {
	pl := f.byAddress[spot.Address(f.path, data).MapKey()]
	if pl == nil || pl.entries() == nil {
		return false
	}
	first, _ := f.read.Find(spot, pl.like(p))
	return !spot.Same(first.Data, data)
}

// expand lists the keys below prefix that match pattern. A "*" in pattern matches any one name.
func expand(f *shared.File, prefix, pattern []string) (keys [][]string) {
	if len(pattern) == 0 {
		return [][]string{prefix}
	}
	for _, name := range f.Names(prefix...) {
		if pattern[0] == "*" || pattern[0] == name {
			keys = append(keys, expand(f, append(slices.Clip(prefix), name), pattern[1:])...)
		}
	}
	return keys
}

// isLegacy reports whether content without a record is still the owner's: a block between the owner's markers, or
// something that carries a legacy marker. There is one exception. If a recorded hook has vanished from a list, a hook
// with a marker in that list may be the user's edit of it, and is left alone from then on.
func (p *Plan) isLegacy(pl *place, state liveCase) bool {
	if found, ok := pl.live.(*part); ok && pl.spot.Kind == generations.Block {
		return len(pl.wants) > 0 && found.found.Data != nil
	}
	markers := p.Generation.Manifest.LegacyMarkers
	if len(markers) == 0 || len(pl.wants) == 0 && pl.legacy == nil || !pl.live.containsMarker(markers) {
		return false
	} else if state == asWanted || pl.spot.Kind != generations.Element {
		return true
	}
	identity := pl.spot.Identity(pl.like(p))
	id := content.Sum([]byte(string(pl.file.name()) + "\x00element\x00" + shared.Joined(pl.spot.Key) + "\x01" +
		identity))
	vanished := slices.ContainsFunc(pl.file.places, func(other *place) bool {
		if len(other.records) == 0 || !slices.Equal(other.spot.Key, pl.spot.Key) {
			return false
		}
		found, _ := pl.file.read.Find(other.spot, other.like(p)) // the list has been read already
		return found.Data == nil
	})
	p.mu.Lock()
	defer p.mu.Unlock()
	if slices.Contains(p.keptHooks, id) {
		return false
	}
	if vanished {
		p.keptHooks = append(p.keptHooks, id)
	}
	return !vanished
}
