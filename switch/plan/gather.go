package plan

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"cinch/generations"
	"cinch/switch/ledger"
	"cinch/switch/live"
	"cinch/switch/shared"
)

// region is an outermost path that the plan is about, with all that lies at or
// below it. Regions do not affect one another, so they are judged concurrently.
type region struct {
	// picture is the in-memory model of the region's files, with the decisions so far applied.
	picture
	places []*place // of whole files and trees
	files  []*sharedFile
	// ofOthers lists the places at which other owners have entries, including places inside shared files.
	ofOthers []*place
	// restored lists the places at which this switch has put an original back.
	restored []*place
	// moved counts the places whose decision has changed the picture. judgeRegion uses it to detect progress.
	moved int
	// evicted lists the records of other owners whose entries this switch replaces, as with --force.
	evicted []otherRecord
	// lost is the error from reading content that the store should have. It stops a switch, but not a status.
	lost error
}

// orderedFile is an element of Plan.order. Exactly one of its fields is set.
type orderedFile struct {
	whole  *place
	shared *sharedFile
}

// gather makes a place for each address that the generation, the ledger or a project's receipt names, and groups the
// places into regions.
func (p *Plan) gather() error {
	m := &p.Generation.Manifest
	for i := range m.Entries {
		e := &m.Entries[i]
		pl := p.placeOf(e, p.Site, m.Documents[e.Path])
		if first := pl.wantedEntry(); first != nil && !same(first, e) && p.covers(first) == p.covers(e) {
			return fmt.Errorf("%s and %s are one place, %s, but the source gives them different content; "+
				"give both the same content, or remove the link that joins them",
				ID(p.Target(first.Target), first), ID(p.Target(e.Target), e), p.real.Short(pl.address.Path))
		}
		pl.wants = append(pl.wants, e)
	}
	going := map[*place]*place{}
	for i := range p.own.Records {
		r := &p.own.Records[i]
		pl := p.placeOf(&r.Entry, p.siteOf(r), p.own.Documents[r.Path])
		if want := pl.wantedEntry(); want != nil && want.Kind != r.Kind && isWhole(want) {
			// A file that becomes a tree, or the reverse, gets two places: one removes the old entry, one adds the new.
			if going[pl] == nil {
				going[pl] = p.addPlace(&r.Entry, p.Site)
			}
			pl = going[pl]
		}
		pl.records = append(pl.records, r)
	}
	for _, name := range slices.Sorted(maps.Keys(p.Ledger.Owners)) {
		o := p.Ledger.Owners[name]
		for i := 0; i < len(o.Records) && name != p.owner; i++ {
			r := &o.Records[i]
			pl := p.placeOf(&r.Entry, p.siteOf(r), o.Documents[r.Path])
			pl.others = append(pl.others, otherRecord{name, r})
		}
	}
	p.gatherClaims()
	for _, gather := range []func() error{p.gatherReceipt, p.gatherLegacySearches, p.gatherOriginals} {
		if err := gather(); err != nil {
			return err
		}
	}
	p.formRegions()
	for i := 0; p.BackTo != nil && i < len(p.regions); i++ {
		p.stepAside(p.regions[i])
	}
	return nil
}

// siteOf returns the home and project paths with which a record's entry was written. They differ from p.Site if the
// user's home has moved since.
func (p *Plan) siteOf(r *ledger.Record) generations.Site {
	if r.Home != "" {
		return generations.Site{Home: r.Home, Project: p.Site.Project}
	}
	return p.Site
}

// location is an entry's real path on disk, after links are resolved.
type location struct {
	path string   // the real path
	dir  live.Dir // the directory above the real path
	link string   // the link that the user chose to follow to the real path, or ""
}

// locate finds the real path of an entry. It resolves links in the directories above the entry. A link at the entry's
// own path is resolved only if the user chose to follow that link.
func (p *Plan) locate(entryPath generations.Path, whole bool) location {
	at, known := p.located[entryPath]
	if !known {
		at.path, at.dir = p.resolver.Path(p.Site.Abs(entryPath))
		p.located[entryPath] = at
	}
	if len(p.follow) == 0 {
		return at
	}
	chosen, ok := p.follow[p.real.Short(at.path)]
	if !ok {
		return at
	}
	target, dangles := live.Target(at.path)
	if dangles != nil && whole {
		target = p.resolver.LinkTarget(at.path) // cinch itself may have removed what the link leads to
	}
	if target == p.real.Abs(chosen) {
		at.link = at.path
		at.path, at.dir = p.resolver.Path(target)
	}
	return at
}

func isWhole(e *generations.Entry) bool {
	return e.Kind == generations.File || e.Kind == generations.Tree
}

// addressOf returns an entry's address, with its real path.
func (p *Plan) addressOf(e *generations.Entry) generations.Address {
	return shared.AddressOf(e, p.Site, p.locate(e.Path, isWhole(e)).path)
}

// placeOf returns the place of an entry, and adds the place if it is new. site fills in the entry's placeholders, such
// as the home. rules is used only for an entry in a shared file.
func (p *Plan) placeOf(e *generations.Entry, site generations.Site, rules generations.Document) *place {
	if !isWhole(e) {
		return p.sharedFileAt(e.Path, rules).placeOf(e, site)
	}
	at := p.locate(e.Path, true)
	pl := p.byAddress[at.path]
	if pl == nil {
		pl = p.addWhole(at)
		p.byAddress[at.path] = pl
	}
	return pl
}

// addPlace adds a new place at an entry's address, even if the address has one already. placeAt does not find the new
// place. Of two places with one address, the one whose entry is removed is judged first.
func (p *Plan) addPlace(e *generations.Entry, site generations.Site) *place {
	if isWhole(e) {
		return p.addWhole(p.locate(e.Path, true))
	}
	file := p.sharedFileAt(e.Path, p.own.Documents[e.Path])
	return file.addPlace(e, shared.AddressOf(e, site, p.locate(e.Path, false).path))
}

func (p *Plan) addWhole(at location) *place {
	pl := &place{address: generations.Address{Path: at.path}, dir: at.dir, link: at.link}
	p.order = append(p.order, orderedFile{whole: pl})
	return pl
}

// placeAt returns the place that has an address, or nil.
func (p *Plan) placeAt(at generations.Address) *place {
	if at.Whole() {
		return p.byAddress[at.Path]
	} else if f := p.documents[at.Path]; f != nil {
		return f.byAddress[at.MapKey()]
	}
	return nil
}

func (p *Plan) sharedFileAt(entryPath generations.Path, rules generations.Document) *sharedFile {
	at := p.locate(entryPath, false)
	f := p.documents[at.path]
	if f == nil {
		f = &sharedFile{plan: p, location: at, rules: rules, byAddress: map[string]*place{}}
		p.documents[at.path], p.order = f, append(p.order, orderedFile{shared: f})
	}
	if rules.Lock && !slices.Contains(f.lockedNames, entryPath) {
		beside, _ := p.resolver.Path(p.Site.Abs(entryPath) + ".lock")
		f.lockedNames = append(f.lockedNames, entryPath)
		if !slices.Contains(f.locks, beside) {
			f.locks = append(f.locks, beside)
		}
	}
	return f
}

// places yields every place, in the manifest's order of files.
func (p *Plan) places(yield func(*place) bool) {
	for _, f := range p.order {
		if f.whole != nil && !yield(f.whole) {
			return
		}
		for i := 0; f.shared != nil && i < len(f.shared.places); i++ {
			if !yield(f.shared.places[i]) {
				return
			}
		}
	}
}

// formRegions assigns each place to the region of the outermost whole file or tree that contains it. A user's
// file at a path where a directory is needed is the root of a region too.
func (p *Plan) formRegions() {
	starts := make(map[string]bool, len(p.order))
	for _, f := range p.order {
		if f.whole != nil {
			starts[f.whole.address.Path] = true
		}
	}
	outermost := map[string]string{} // by directory; "" if no whole place is at or above it
	var outermostOf func(dir string) string
	outermostOf = func(dir string) string {
		root, known := outermost[dir]
		if !known && dir != filepath.Dir(dir) {
			if root = outermostOf(filepath.Dir(dir)); root == "" && starts[dir] {
				root = dir
			}
			outermost[dir] = root
		}
		return root
	}
	byRoot := make(map[string]*region, len(p.order))
	regionOf := func(path string, dir live.Dir) *region {
		if root := outermostOf(dir.Path); root != "" {
			path, dir = p.resolver.Path(root)
		}
		if dir.File != "" {
			path, dir = p.resolver.Path(dir.File)
		}
		if byRoot[path] == nil {
			byRoot[path] = &region{picture: picture{root: path, dir: dir}}
			p.regions = append(p.regions, byRoot[path])
		}
		return byRoot[path]
	}
	// Shared files take longest to judge, so their regions come first.
	for _, f := range p.order {
		if f := f.shared; f != nil {
			f.region = regionOf(f.path, f.dir)
			f.region.files = append(f.region.files, f)
		}
	}
	for pl := range p.places {
		if pl.file != nil {
			pl.region = pl.file.region
		} else {
			pl.region = regionOf(pl.address.Path, pl.dir)
			pl.region.places = append(pl.region.places, pl)
		}
		if len(pl.others) > 0 {
			pl.region.ofOthers = append(pl.region.ofOthers, pl)
		}
	}
}
