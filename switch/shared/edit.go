package shared

import (
	"bytes"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"

	"cinch/generations"
	"cinch/generations/content"
	"cinch/internal/value"
	"cinch/switch/document"
)

// ErrChanged means that an entry is no longer as the plan saw it.
var ErrChanged = errors.New("changed by another program")

// Change replaces the content at one Spot of a shared file. The file must have From there, and gets To instead.
type Change struct {
	Spot
	From Side `json:"from,omitzero"`
	To   Side `json:"to,omitzero"`
	// Move puts a key last in its object.
	Move bool `json:"move,omitzero"`
	// Round orders changes that overlap, such as one to a key and one to a key inside it. Lower rounds are applied
	// first, and From is the content after all lower rounds.
	Round int `json:"round,omitzero"`
	// Later is the old way to say that Round is 1. Only journals written by release 0.1.0 set it.
	Later bool `json:"later,omitzero"`
	// Copies makes the removal of an element also remove all elements that are equal to it.
	Copies bool `json:"copies,omitzero"`
	// WithBlankLine removes, along with a passage, the blank line before it.
	WithBlankLine bool `json:"with_blank_line,omitzero"`
}

func (c *Change) round() int {
	if c.Later {
		return 1
	}
	return c.Round
}

// Marks records what cinch has done to a shared file apart from writing entries, so that it can be undone.
type Marks struct {
	Created bool `json:"created,omitzero"`
	// Made lists the objects and arrays that cinch added to hold entries.
	Made [][]string `json:"made,omitempty"`
	// Gaps counts, for each array, the placeholders (generations.Document.Gap) that cinch put in place of removed
	// groups of hooks, so that the later groups keep their indexes.
	Gaps map[string]int `json:"gaps,omitempty"`
	// Original is the id of the backup that has the whole file as it was before cinch's first edit.
	Original string `json:"original,omitzero"`
	// Written is the hash of the file after cinch's last write. It is zero if another program has written
	// since the backup Original was made.
	Written content.Hash `json:"written,omitzero"`
}

// Bytes is a shared file's content. The zero Bytes is an absent file.
type Bytes struct {
	Data []byte
	Hash content.Hash
}

// BytesOf hashes data.
func BytesOf(data []byte) Bytes { return Bytes{data, content.Sum(data)} }

// Exists reports whether there is a file.
func (b Bytes) Exists() bool { return !b.Hash.IsZero() }

// Edit is all that one switch does to one shared file. It can be applied to any version of the file in which
// the changed entries are as expected.
type Edit struct {
	Rules   generations.Document `json:"rules"`
	Changes []Change             `json:"changes"`
	Marks   Marks                `json:"marks"`
	// Last is set if the edit leaves no entry of any owner in the file. The file may then be deleted, if cinch created
	// it, or get back its original bytes.
	Last bool `json:"last,omitzero"`
	// Original is the file as it was before cinch's first edit, read from the backup Marks.Original. It is needed only
	// if Last is set.
	Original Bytes `json:"-"`
	// Lenient skips a change whose entry is not as expected, instead of failing with ErrChanged.
	Lenient bool `json:"-"`
}

// Reverse returns the edit that undoes e. left is the Marks that e.On returned. The reverse edit skips every entry that
// has been edited since.
func (e *Edit) Reverse(left Marks) *Edit {
	back := &Edit{Rules: e.Rules, Marks: left, Last: left.Created && !e.Marks.Created, Lenient: true}
	for _, c := range e.Changes {
		c.From, c.To, c.Move, c.Round, c.Later = c.To, c.From, false, -c.round(), false
		if !c.Same(c.From.Data, c.To.Data) {
			back.Changes = append(back.Changes, c)
		}
	}
	return back
}

// Open parses a shared file. If the file does not exist, it parses rules.Seed, the content of a new file.
func Open(rules generations.Document, data []byte, exists bool) (*File, error) {
	if !exists {
		data = []byte(rules.Seed)
	}
	return Parse(rules, data)
}

// On applies the edit to f, the parsed form of before. It returns the new content and the new marks.
func (e *Edit) On(f *File, before Bytes) (Bytes, Marks, error) {
	marks := e.Marks
	marks.Made, marks.Gaps = slices.Clone(marks.Made), map[string]int{}
	maps.Copy(marks.Gaps, e.Marks.Gaps)
	excerpt, err := e.excerptOf(f)
	if err != nil {
		return before, e.Marks, err
	} else if excerpt != nil {
		f = f.withDoc(excerpt.Doc)
	}
	edited, err := e.applyRounds(f, &marks)
	if err != nil || edited == nil {
		return before, e.Marks, err
	}
	data := edited.data
	if excerpt != nil {
		if data, err = excerpt.Expand(data); err != nil {
			return before, e.Marks, err
		}
	}
	isLike := func(other []byte) bool {
		ours := edited.data
		if excerpt != nil {
			ours, other = excerpt.ExpandDifferences(ours, other)
		}
		return Alike(e.Rules, ours, other)
	}
	if e.Rules.FoldLists && isFolded(before.Data) {
		data = value.FoldLists(data)
	}
	marks.Created = marks.Created || !before.Exists()
	untouched := marks.Original != "" && marks.Written == before.Hash
	after := BytesOf(data)
	switch {
	case e.Last && marks.Created && Blank(data, e.Rules.Seed):
		after = Bytes{}
	case e.Last && untouched && e.Original.Exists() && isLike(e.Original.Data) && !e.originalHasRemovedKey(edited):
		after = e.Original
	}
	marks.Written = (content.Hash{})
	if untouched {
		marks.Written = after.Hash
	}
	return after, marks, nil
}

// originalHasRemovedKey reports whether e.Original has a key that the edit has removed from the file. Alike does not
// notice such a key if its value is empty.
func (e *Edit) originalHasRemovedKey(edited *File) bool {
	original := sync.OnceValues(func() (*File, error) { return Parse(e.Rules, e.Original.Data) })
	return slices.ContainsFunc(e.Changes, func(c Change) bool {
		if c.Kind != generations.Key || edited.has(c.Key) {
			return false
		}
		file, err := original()
		return err != nil || file.has(c.Key)
	})
}

func (f *File) has(key []string) bool {
	v, err := f.Get(key...)
	return err == nil && v != nil
}

// excerptOf returns the part of a JSON or TOML file that the edit reads or changes. It returns nil for Markdown.
func (e *Edit) excerptOf(f *File) (*document.Excerpt, error) {
	if f.doc == nil {
		return nil, nil
	}
	var paths [][]string
	var fragments []byte
	for _, c := range e.Changes {
		paths, fragments = append(paths, c.Key), append(fragments, c.To.Fragment...)
	}
	for name := range e.Marks.Gaps {
		paths = append(paths, strings.Split(name, "\x00"))
	}
	for _, key := range e.Marks.Made {
		// pass.prune later removes this object or array if it is empty, so the shortened copy must show whether it is.
		// Asking for a member, even the made-up member "", makes the copy keep at least one real member.
		paths = append(paths, append(slices.Clip(key), ""))
	}
	return f.doc.Excerpt(paths, fragments)
}

// isFolded reports whether a JSON file is empty, or is formatted as value.FoldLists would format it.
func isFolded(data []byte) bool {
	return len(data) == 0 || bytes.HasPrefix(data, []byte("{\n  \"")) && bytes.Equal(data, value.FoldLists(data))
}

// applyRounds applies the changes, each round to the result of the previous round. It returns nil if every change is
// skipped.
func (e *Edit) applyRounds(f *File, marks *Marks) (edited *File, err error) {
	rounds := map[int][]Change{}
	for _, c := range e.Changes {
		rounds[c.round()] = append(rounds[c.round()], c)
	}
	for _, round := range slices.Sorted(maps.Keys(rounds)) {
		removals, writes, err := e.splitChanges(f, rounds[round])
		switch {
		case err != nil:
		case len(removals)+len(writes) == 0:
			continue
		case f.markdown != nil:
			f, err = editMarkdown(f, e.Rules.Notice, removals, writes)
		default:
			f, err = editValues(f, marks, removals, writes)
		}
		if err != nil {
			return nil, err
		}
		edited = f
	}
	return edited, nil
}

// splitChanges checks each change against the file, and splits the changes into removals and writes. A change that
// moves its entry is in both lists.
func (e *Edit) splitChanges(f *File, changes []Change) (removals, writes []Change, err error) {
	for _, c := range changes {
		like := c.From.Data
		if like == nil {
			like = c.To.Data
		}
		found, err := f.Find(c.Spot, like)
		switch {
		case err != nil || !c.Same(found.Data, c.From.Data):
			if err := e.unexpected(c, found, err); err != nil {
				return nil, nil, err
			}
		case c.To.Data == nil:
			removals = append(removals, c)
		case c.From.Data != nil && (c.Move || c.regroups(found)):
			removals = append(removals, c)
			c.From = Side{}
			writes = append(writes, c)
		default:
			writes = append(writes, c)
		}
	}
	return removals, writes, nil
}

// unexpected handles an entry that does not have the content c.From. It returns ErrChanged, or nil if the change can be
// skipped: the entry already has the content c.To, or the edit is Lenient.
func (e *Edit) unexpected(c Change, found Found, err error) error {
	if e.Lenient || err == nil && c.Same(found.Data, c.To.Data) {
		return nil
	}
	return ErrChanged
}

func editMarkdown(f *File, notice string, removals, writes []Change) (*File, error) {
	m, err := document.ParseMarkdown(f.data)
	for i := 0; i < len(removals) && err == nil; i++ {
		c := removals[i]
		if c.WithBlankLine {
			m.RemoveBlankLineBefore(string(c.From.Data))
		}
		if c.Kind == generations.Block {
			err = m.RemoveBlock(c.Key[0])
		} else if _, _, cut := m.CutPassage(string(c.From.Data)); !cut {
			err = errors.New("the imported text cannot be taken out without breaking a code fence; remove it by hand")
		}
	}
	// Passages are inserted in the reverse order of their removal, so that their line numbers are right.
	for i := len(writes) - 1; i >= 0 && err == nil; i-- {
		if c := writes[i]; c.Kind == generations.Passage {
			m.InsertPassage(string(c.To.Fragment), c.To.Line)
		}
	}
	for i := 0; i < len(writes) && err == nil; i++ {
		if c := writes[i]; c.Kind == generations.Block {
			m.Notice = notice
			err = m.SetBlock(c.Key[0], string(c.To.Data))
		}
	}
	if err != nil {
		return nil, err
	}
	return Parse(f.rules, m.Bytes())
}

func editValues(f *File, marks *Marks, removals, writes []Change) (*File, error) {
	passes := []func(*pass) error{func(p *pass) error { return p.write(writes) }}
	if len(removals) > 0 {
		passes = []func(*pass) error{
			func(p *pass) error { return p.remove(removals) },
			passes[0],
			func(p *pass) error { p.closeGaps(); return nil },
			func(p *pass) error { p.prune(); return nil },
		}
	}
	for _, fill := range passes {
		var err error
		if f, err = f.run(marks, fill); err != nil {
			return nil, err
		}
	}
	return f, nil
}

// Render writes entries of one shared file into a new one, to show what the
// agent will get.
func Render(g *generations.Generation, site generations.Site, entries []*generations.Entry) ([]byte, error) {
	edit := Edit{Rules: g.Manifest.Documents[entries[0].Path], Lenient: true}
	for _, e := range entries {
		data, err := Wanted(e, site, g.Contents)
		if err != nil {
			return nil, err
		}
		edit.Changes = append(edit.Changes, Change{Spot: SpotOf(e, site), To: Side{Data: data}})
	}
	f, err := Open(edit.Rules, nil, false)
	if err != nil {
		return nil, err
	}
	after, _, err := edit.On(f, Bytes{})
	return after.Data, err
}

// Wanted returns the content that an entry should have in its shared file. It reads a block's text from the provider,
// and uses DataOf for the other kinds.
func Wanted(e *generations.Entry, site generations.Site, from content.Provider) ([]byte, error) {
	if e.Kind == generations.Block {
		return content.Read(from, content.Hash{}, content.File{Hash: e.Content})
	}
	return DataOf(e, site), nil
}
