package plan

import (
	"errors"
	"io/fs"
	"path"
	"slices"

	"cinch/generations"
	"cinch/generations/content"
	"cinch/internal/disk"
	"cinch/switch/document"
	"cinch/switch/live"
	"cinch/switch/shared"
)

// gatherReceipt adds a place for each entry that the project's committed receipt lists, and for the receipt's own
// files. A damaged receipt counts as empty.
func (p *Plan) gatherReceipt() error {
	if p.Site.Project == "" || p.BackTo != nil && *p.BackTo == 0 && p.own.History.Current == 0 {
		return nil // a rollback from 0 to 0 must leave the committed entries alone
	}
	slips, err := readReceipt(p.Site, p.Store.Cache, p.owner)
	for i := range slips {
		e, rules := &slips[i].Entry, slips[i].Document
		if f := p.documents[p.addressOf(e).Path]; !isWhole(e) && f != nil && f.rules.Format != rules.Format {
			continue
		}
		pl := p.placeOf(e, p.Site, rules)
		if pl.slips = append(pl.slips, &slips[i]); e.Item == generations.ReceiptItem {
			p.hasReceipt = true
			p.checkedOut = p.checkedOut || len(pl.records) == 0 || pl.records[0].Content != e.Content
		}
	}
	return err
}

// readReceipt returns the slips of an owner's receipt; a slip describes one entry that cinch wrote. It appends slips
// for the receipt's own JSON file and directory.
func readReceipt(site generations.Site, cache *content.Cache, owner string) ([]generations.Slip, error) {
	file := generations.Entry{Kind: generations.File, Path: generations.ReceiptPath(owner)}
	data, err := disk.ReadFile(site.Abs(file.Path), document.MaxSize)
	// The JSON file may be absent, since a repository may ignore all JSON files. The slips in the directory still
	// count.
	if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, disk.ErrIrregular) {
		return nil, err
	}
	slips, damaged := generations.ParseReceipt(string(file.Path), data)
	if damaged == nil {
		file.Content = content.Sum(data)
	}
	dir := generations.Entry{Kind: generations.Tree, Path: generations.ReceiptDir(owner)}
	found, err := live.Look(cache, site.Abs(dir.Path))
	if err != nil {
		return nil, err
	} else if found.Type == disk.Directory {
		dir.Content = found.Files.Hash()
	}
	for i := 0; i < len(found.Files) && found.Type == disk.Directory; i++ {
		text, err := disk.ReadFile(site.Abs(dir.Path.Join(found.Files[i].Path)), document.MaxSize)
		if err != nil {
			return nil, err
		} else if slip, ok := generations.ParseSlip(text); ok {
			slips = append(slips, slip)
		}
	}
	for _, own := range []generations.Entry{file, dir} {
		if len(slips) > 0 && !own.Content.IsZero() {
			own.Target, own.Item = slips[0].Entry.Target, generations.ReceiptItem
			slips = append(slips, generations.Slip{Entry: own})
		}
	}
	return slips, nil
}

// FromReceipt returns a generation of the entries that an owner's receipt lists. The generation has no
// contents, so it can be used for a status but not for a switch.
func FromReceipt(site generations.Site, cache *content.Cache, owner string) (*generations.Generation, error) {
	slips, err := readReceipt(site, cache, owner)
	m := generations.Manifest{Owner: owner, Project: true, Documents: map[generations.Path]generations.Document{}}
	listed := map[string]bool{}
	for _, slip := range slips {
		if at := shared.AddressOf(&slip.Entry, site, string(slip.Entry.Path)).MapKey(); !listed[at] {
			m.Entries, m.Documents[slip.Entry.Path], listed[at] = append(m.Entries, slip.Entry), slip.Document, true
		}
	}
	return &generations.Generation{Manifest: m, Contents: &content.Set{}}, err
}

// receiptBase returns the base that the project's receipt gives a place, or noBase. own is the version in the owner's
// record, or nil. The receipt takes precedence over own if git or a formatter, and not cinch, wrote the live content.
func (p *Plan) receiptBase(pl *place, own *version) (baseCase, *version) {
	unedited := committed
	if p.own.History.Current == 0 {
		unedited = cloned
	}
	for _, slip := range pl.slips {
		if theirs := (&version{entry: &slip.Entry, site: p.Site}); pl.live.compare(nil, theirs) != asWanted {
			continue
		} else if own == nil || !same(own.entry, theirs.entry) {
			return unedited, theirs
		}
		return noBase, nil
	}
	want := pl.wantedEntry()
	if pl.slips == nil || own != nil && pl.live.compare(nil, own) == asWanted {
		return noBase, nil
	}
	// Where two branches changed an entry, git has made content that no slip describes.
	merged := len(pl.slips) > 1 && want != nil && !want.Default
	if merged && pl.live.compare(nil, pl.want) != asWanted && p.wasEditedSinceMerge(pl) {
		return recorded, pl.want
	}
	if found := p.asFound(pl); found != nil && (merged || pl.slipOfFound() != nil) {
		return unedited, found
	}
	if own != nil || want == nil || want.Default {
		return noBase, nil
	}
	// The content matches no slip, so someone has edited the entry.
	if slip := pl.slips[0]; !p.describes(slip, want) {
		return recorded, &version{entry: &slip.Entry, site: p.Site}
	}
	return recorded, &version{entry: want, site: p.Site}
}

// wasEditedSinceMerge reports whether a place that has several slips holds more than git's merge of them. The slips of
// a block list its lines. For a file or tree cinch asks git, and so misses only an edit that git has a copy of.
func (p *Plan) wasEditedSinceMerge(pl *place) bool {
	if text, isPart := pl.live.(*part); isPart {
		return pl.spot.Kind == generations.Block && text.found.Data != nil &&
			!generations.CouldBeMerged(text.found.Data, pl.slips)
	}
	return p.HasUnstagedEdit != nil && pl.slipOfFound() == nil && p.HasUnstagedEdit(pl.address.Path)
}

// asFound returns a copy of the entry in the place's first slip, with the live content in place of the slip's. It
// returns nil if the live content is absent or of another kind, such as a file where the slip has a tree.
func (p *Plan) asFound(pl *place) *version {
	e := pl.slips[0].Entry
	switch found := pl.live.(type) {
	case *whole:
		if e.Kind == generations.Tree && found.seen.Type == disk.Directory {
			e.Content = found.hash
		} else if e.Kind == generations.File && found.seen.Type == disk.Regular {
			e.Content, e.Exec = found.seen.Files[0].Hash, found.seen.Files[0].Exec
		} else {
			return nil
		}
	case *part:
		if found.found.Data == nil {
			return nil
		} else if found.isValue() {
			e.Value = pl.spot.Grouped(found.found.Data)
		} else {
			e.Content = content.Sum(found.found.Data)
		}
	}
	return &version{entry: &e, site: p.Site}
}

// fingerprintOfFound returns the fingerprint of the place's live content, with which it can be compared regardless of
// formatting. The result is zero, and matches nothing, for a JSON or TOML value and for files that have changed since
// they were listed.
func (pl *place) fingerprintOfFound() (fingerprint generations.Fingerprint) {
	switch found := pl.live.(type) {
	case *whole:
		fingerprint, _ = generations.TakeFingerprint(pl.slips[0].Entry.Path, found.seen.Files,
			func(f content.File) ([]byte, error) {
				return disk.ReadFile(path.Join(pl.address.Path, f.Path), document.MaxSize)
			})
	case *part:
		if !found.isValue() {
			fingerprint, _ = generations.TakeFingerprint(pl.slips[0].Entry.Path, content.Tree{{}},
				func(content.File) ([]byte, error) { return found.found.Data, nil })
		}
	}
	return fingerprint
}

// slipOfFound returns the slip that matches the place's live content if formatting is ignored, or nil.
func (pl *place) slipOfFound() *generations.Slip {
	words := pl.fingerprintOfFound().Words
	i := slices.IndexFunc(pl.slips, func(s *generations.Slip) bool { return words != "" && s.Words == words })
	if i < 0 {
		return nil
	}
	return pl.slips[i]
}

// describes reports whether a slip has the same content as e, apart from line endings.
func (p *Plan) describes(slip *generations.Slip, e *generations.Entry) bool {
	if same(&slip.Entry, e) {
		return true
	}
	fingerprint, err := generations.FingerprintOf(e, p.contents) // an error is reported later, if e is written
	sameWords := slip.Words != "" && slip.Words == fingerprint.Words
	return err == nil && sameWords && slip.Entry.Content == fingerprint.Content
}

// isReformatted reports whether the place has the wanted content, changed only in its formatting.
func (p *Plan) isReformatted(pl *place) bool {
	want := pl.wantedEntry()
	if want != nil && want.Item == generations.ReceiptItem {
		wanted, err := generations.FingerprintOf(want, p.contents)
		return err == nil && pl.fingerprintOfFound().Words == wanted.Words
	}
	slip := pl.slipOfFound()
	return want != nil && slip != nil && p.describes(slip, want)
}

// hasConflictMarkers reports whether git has left conflict markers in a project's file.
func (p *Plan) hasConflictMarkers(path string) bool {
	data, err := disk.ReadFile(path, document.MaxSize)
	_, conflicted := document.OurSide(data)
	return err == nil && conflicted && p.Site.Project != ""
}

// receiptMarks guesses what cinch did to a shared file in another checkout. If the receipt lists entries in the file,
// it assumes that cinch created the file and the tables around them, so that these are removed once empty.
func (f *sharedFile) receiptMarks() (marks shared.Marks) {
	made := map[string]bool{}
	for _, pl := range f.places {
		if pl.slips == nil {
			continue
		}
		key := pl.spot.Key
		if marks.Created = true; pl.spot.Kind != generations.Element {
			key = key[:len(key)-1]
		}
		for ; len(key) > 0 && !made[shared.Joined(key)]; key = key[:len(key)-1] {
			made[shared.Joined(key)], marks.Made = true, append(marks.Made, key)
		}
	}
	return marks
}
