package document

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"

	"cinch/internal/toml"
)

// Below these sizes, a text or a run of comments is too small to be worth leaving out of an excerpt.
const (
	largeText    = 16 << 10 // bytes
	manyComments = 1000
)

// Excerpt is a shortened copy of a large document, which is faster to edit. Short placeholders replace the stretches of
// text that the planned edits do not need. Editing the excerpt and then calling Expand gives the same text as editing
// the whole document. Expand need not parse its result, because Apply has checked that the edits changed no
// placeholder.
type Excerpt struct {
	*Doc
	whole     *Doc
	fragments []byte
	nonce     string   // makes the placeholders differ from all text of the document and of the edits
	omitted   []splice // the stretches of whole, in order, each with its placeholder
}

// Excerpt returns an excerpt for edits at or below the paths. The values at the paths are kept whole. An object on the
// way to them keeps at least one of its other members, so that it does not look empty. fragments is the Edit.Fragment
// of every planned edit, joined together.
func (d *Doc) Excerpt(paths [][]string, fragments []byte) (*Excerpt, error) {
	if len(d.text) < largeText {
		return &Excerpt{Doc: d, whole: d}, nil
	}
	return d.excerpt(paths, fragments)
}

func (d *Doc) excerpt(paths [][]string, fragments []byte) (x *Excerpt, err error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	x = &Excerpt{whole: d, fragments: fragments, nonce: rand.Text()}
	if d.isTOML() {
		d.learnStyle()
		x.omitStatements(paths)
	} else {
		x.omitMembers(d.root, paths)
	}
	x.Doc, err = d.withSplices(x.omitted)
	return x, err
}

// omit leaves out a stretch. The placeholder is a unique quoted string between before and after.
func (x *Excerpt) omit(stretch span, before, after string) {
	placeholder := fmt.Sprintf(`%s"%s%d"%s`, before, x.nonce, len(x.omitted), after)
	x.omitted = append(x.omitted, splice{span: stretch, text: placeholder})
}

// hasRestoredComment reports whether gap has a comment that also occurs in x.fragments. The excerpt must keep such a
// comment, because the editor may remove it so that restoring the fragment does not double it.
func (x *Excerpt) hasRestoredComment(gap span) bool {
	isRestored := func(c span) bool { return bytes.Contains(x.fragments, x.whole.text[c.start:c.end]) }
	return len(x.fragments) > 0 && slices.ContainsFunc(x.whole.commentsIn(gap), isRestored)
}

// byFirstKey maps the first key of each path to the rest of the path. The result is nil if n must be kept whole.
func byFirstKey(n *node, paths [][]string) map[string][][]string {
	rests := map[string][][]string{}
	for _, path := range paths {
		if len(path) == 0 || n.kind != object {
			return nil
		}
		rests[path[0]] = append(rests[path[0]], path[1:])
	}
	return rests
}

// omitMembers shortens a JSON object. Each run of members that no path names becomes one member, whose value is the
// placeholder. The first and the last member are never joined with others, since the editor copies their white space
// and trailing comma.
func (x *Excerpt) omitMembers(n *node, paths [][]string) {
	d, rests, needed := x.whole, byFirstKey(n, paths), map[int]bool{}
	if rests == nil {
		return
	}
	for name := range rests {
		for _, position := range d.positionsOf(n, name) {
			needed[position] = true
		}
	}
	items := d.indexOf(n).items
	for i := 0; i < len(items); i++ {
		if needed[i] {
			child := d.jsonNode(n, i)
			x.omitMembers(child, rests[child.name])
			continue
		}
		first := items[i]
		for i > 0 && i+2 < len(items) && !needed[i+1] &&
			d.startsLine(int(items[i+1].from)) == d.startsLine(int(first.from)) &&
			!x.hasRestoredComment(span{int(items[i].end), int(items[i+1].from)}) {
			i++
		}
		x.omit(span{int(first.start), int(items[i].end)}, "", "")
	}
}

// omitStatements shortens a TOML document. Each run of unneeded tables becomes one placeholder header. Under a header
// that stays, each run of unneeded keys becomes one placeholder key.
func (x *Excerpt) omitStatements(paths [][]string) {
	d, needed := x.whole, map[int]bool{}
	x.markStatements(d.root, paths, needed)
	for i := 0; i < len(d.statements); i++ {
		if x.omitComments(d.gapBefore(i)); needed[i] {
			continue
		}
		start, ofSections := int(d.statements[i].Start), d.isHeader(i)
		for ; i+1 < len(d.statements) && !needed[i+1]; i++ {
			isHeader := d.isHeader(i + 1)
			if isHeader && !ofSections || isHeader == ofSections && x.hasRestoredComment(d.gapBefore(i+1)) {
				break
			}
		}
		if stretch := (span{start, int(d.statements[i].End)}); ofSections {
			x.omit(stretch, "[", "]")
		} else {
			x.omit(stretch, "", "=0")
		}
	}
	x.omitComments(d.gapBefore(len(d.statements)))
	slices.SortFunc(x.omitted, func(a, b splice) int { return a.start - b.start })
}

// omitComments leaves out the middle of a very long run of TOML comments.
func (x *Excerpt) omitComments(gap span) {
	if all := x.whole.commentsIn(gap); len(all) > manyComments && !x.hasRestoredComment(gap) {
		x.omit(span{all[1].start, all[len(all)-2].end}, "#", "")
	}
}

// markStatements adds to needed the indexes of the statements in n that the excerpt must keep: those of the values at
// the paths and, among n's other members, the last key and the first and last header. The editor needs these three to
// see how n is written, and where to add keys and sub-tables.
func (x *Excerpt) markStatements(n *node, paths [][]string, needed map[int]bool) {
	d, rests := x.whole, byFirstKey(n, paths)
	if rests == nil || n.form == literal {
		for _, index := range d.statementsOf(n) {
			needed[index] = true
		}
		return
	} else if n.form == headed {
		needed[d.keyAnchor(n)] = true
	}
	var lastKey toml.Node
	firstHeader, lastHeader := len(d.text), -1 // offsets
	var visit func(id toml.ID, underHeader bool)
	visit = func(id toml.ID, underHeader bool) {
		at := d.tree.Nodes[id]
		if at.Form == literal && !underHeader && at.From >= lastKey.From {
			lastKey = at
		} else if at.Form == headed {
			firstHeader, lastHeader = min(firstHeader, int(at.From)), max(lastHeader, int(at.From))
		}
		if at.Form != literal && !d.tree.IsUnread(id) {
			for member := range d.tree.Members(id) {
				visit(member, underHeader || at.Form == headed)
			}
		}
	}
	for id := range d.tree.Members(n.id) {
		if rest, named := rests[string(d.tree.Name(id))]; named {
			x.markStatements(d.tomlNode(n, id), rest, needed)
		} else {
			visit(id, false)
		}
	}
	if lastKey.End > 0 {
		needed[d.statementAt(lastKey.From)] = true
		x.omit(spanOf(lastKey.Span), "", "")
	}
	if lastHeader >= 0 {
		needed[d.statementAt(uint32(firstHeader))], needed[d.statementAt(uint32(lastHeader))] = true, true
	}
}

// Expand returns edited, the text of the excerpt after its edits, with the omitted stretches put back.
func (x *Excerpt) Expand(edited []byte) ([]byte, error) {
	out, complete := x.expand(edited, x.omitted)
	if !complete {
		return nil, errWrongResult
	}
	_, err := newSource(out)
	if err == nil && x.isTOML() {
		if faults := toml.CheckLimits(out, MaxDepth); len(faults) > 0 {
			err = errors.New(faults[0].Message)
		}
	}
	return out, unreadableResult(err)
}

// expand replaces the placeholders of the given stretches with the omitted text. It reports whether it found them all.
func (x *Excerpt) expand(edited []byte, stretches []splice) (out []byte, complete bool) {
	var parts [][]byte
	for _, stretch := range stretches {
		before, after, found := bytes.Cut(edited, []byte(stretch.text))
		if !found {
			return nil, false
		}
		parts, edited = append(parts, before, x.whole.text[stretch.start:stretch.end]), after
	}
	return slices.Concat(append(parts, edited)...), true
}

// ExpandDifferences makes it cheap to compare edited, the excerpt after its edits, with other, another version of the
// whole document. It returns edited expanded, and other, except that both have a placeholder for each large omitted
// stretch that other contains too.
func (x *Excerpt) ExpandDifferences(edited, other []byte) (ours, theirs []byte) {
	var differing []splice
	for _, stretch := range x.omitted {
		text := x.whole.text[stretch.start:stretch.end]
		if len(text) >= largeText {
			if before, after, found := bytes.Cut(other, text); found {
				theirs, other = append(append(theirs, before...), stretch.text...), after
				continue
			}
		}
		differing = append(differing, stretch)
	}
	ours, _ = x.expand(edited, differing)
	return ours, append(theirs, other...)
}
