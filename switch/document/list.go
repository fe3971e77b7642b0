package document

import (
	"bytes"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

// list is one {...} or [...] of JSON or TOML that is being edited. Its items are its members or elements, all stored as
// hujson.ObjectMember; an element has no name. A gap is the white space and comments next to an item. The gap before an
// item is stored in the item's Name.BeforeExtra.
//
// Adding an item and removing it again must restore the text exactly. So a list that gets its first item keeps the
// white space and comments that were between its brackets.
type list struct {
	*editor
	node    *node
	anchor  anchor
	old     []*node // the items before the edit
	gone    func(item *node) bool
	items   []hujson.ObjectMember
	lastGap hujson.Extra // before the closing bracket

	// These fields say how to fill a list that was empty. With unfolds, each new item gets its own line, and with
	// trailing the last item also gets a comma. Without unfolds, padding goes inside each bracket, as in { a = 1 }.
	unfolds, trailing bool
	padding           string
}

// itemWriter returns the i-th item to add to a list. ownLine says that the item starts a line, after indent.
type itemWriter func(i int, indent string, ownLine bool) hujson.ObjectMember

// gap returns the gap before item i or, for i == len(l.items), the gap before the closing bracket.
func (l *list) gap(i int) *hujson.Extra {
	if i == len(l.items) {
		return &l.lastGap
	}
	return &l.items[i].Name.BeforeExtra
}

// change removes the items for which l.gone is true, and appends count new items, which it gets from write.
func (l *list) change(count int, write itemWriter) {
	children, trailing := l.old, l.trailing
	if len(children) > 0 {
		trailing = l.comma(children[len(children)-1]) >= 0
	}
	l.noteLooseAmong(l.node.span, children)
	l.removeItems()
	commented := len(l.commentsIn(l.node.span)) > 0
	switch {
	case count > 0:
		ownLines := l.addItems(count, write, len(children) == 0 && !commented)
		trailing = trailing && (ownLines || len(children) > 0)
	case len(l.items) > 0 || len(children) == 0 || commented:
	// In the next two cases the last item was removed, so undo the padding or line break that addItems added.
	case !endsInIndent(l.lastGap):
		l.lastGap = bytes.TrimSuffix(l.lastGap, []byte(l.padding))
	case l.unfolds && l.startsLine(children[0].from):
		l.lastGap = withoutLastLine(l.lastGap)
	}
	// hujson writes a comma after the last item if its AfterExtra is not nil.
	if len(l.items) > 0 {
		if after := &l.items[len(l.items)-1].Value.AfterExtra; trailing {
			*after = append(hujson.Extra{}, *after...)
		} else {
			l.lastGap, *after = slices.Concat(*after, l.lastGap), nil
		}
	}
}

// removeItems removes the items for which l.gone is true. Neighbours with no comment between them are removed together.
func (l *list) removeItems() {
	children := l.old
	var kept []hujson.ObjectMember
	lastKept := len(children) - 1
	for lastKept >= 0 && l.gone(children[lastKept]) {
		lastKept--
	}
	for i := 0; i < len(children); i++ {
		if !l.gone(children[i]) {
			kept = append(kept, l.items[i])
			continue
		}
		first := i
		for i+1 < len(children) && l.gone(children[i+1]) &&
			len(l.commentsIn(span{children[i].end, children[i+1].from})) == 0 {
			i++
		}
		comments := l.commentsToKeep(span{children[first].from, max(children[i].end, l.comma(children[i]))})
		*l.gap(i + 1) = l.joinGaps(*l.gap(first), *l.gap(i + 1), comments, i > lastKept, i+1 == len(children))
	}
	l.items = kept
}

// joinGaps joins the gaps before and after a run of removed items, and keeps the comments from that run.
// isTail means that no later item stays, and isLast that the run ends the list.
func (l *list) joinGaps(before, after []byte, comments []string, isTail, isLast bool) []byte {
	ownLine, rest := endsInIndent(before), bytes.TrimLeft(after, blanks)
	endsLine := startsWithLineEnd(rest)
	if ownLine && len(comments) > 0 {
		lineBreak := l.newline() + string(before[len(bytes.TrimRight(before, blanks)):])
		text := strings.Join(comments, lineBreak)
		if !endsLine {
			text += lineBreak
		}
		return slices.Concat(before, []byte(text), rest)
	}
	l.putAboveAnchor(l.anchor, comments)
	switch {
	case ownLine && endsLine:
		return slices.Concat(withoutLastLine(before), rest)
	case ownLine && isLast && len(rest) == 0 && !endsInLineComment(before):
		return slices.Concat(withoutLastLine(before), after)
	case !ownLine && (isTail || endsLine):
		return slices.Concat(bytes.TrimRight(before, blanks), after)
	}
	return slices.Concat(before, rest)
}

// addItems appends count items, and reports whether each got a line of its own. wasBare means that the list had neither
// items nor comments before the edit.
func (l *list) addItems(count int, write itemWriter, wasBare bool) (ownLines bool) {
	children, outer := l.old, l.indent(l.anchor.pos)
	indent, ownLines := l.itemIndent(children, l.anchor.pos)
	between := l.newline() + indent
	first, split := between, len(bytes.TrimRight(l.lastGap, blanks+"\r\n"))
	switch {
	case wasBare && l.unfolds:
		ownLines, split = true, len(l.lastGap)
		l.lastGap = slices.Concat(l.lastGap, []byte(l.newline()+outer))
	case ownLines || endsInLineComment(l.lastGap) || len(children) == 0 && endsInIndent(l.lastGap):
		ownLines = true
		if end := bytes.IndexByte(l.lastGap[split:], '\n'); end >= 0 {
			split = len(withoutLastLine(l.lastGap[:split+end+1]))
		}
	case wasBare && l.padding != "":
		first, between, l.lastGap = l.padding, l.space, slices.Concat([]byte(l.padding), l.lastGap)
	default:
		indent, between = outer, l.space
		if len(children) > 1 {
			between = l.blanksAt(l.comma(children[0]) + 1)
		}
		if first = between; len(l.items) == 0 {
			first = l.blanksAt(l.node.start + 1)
		}
	}
	gap := slices.Concat(l.lastGap[:split], []byte(first))
	for i := range count {
		item := write(i, indent, ownLines)
		item.Name.BeforeExtra = gap
		l.items, gap = append(l.items, item), []byte(between)
	}
	l.lastGap = l.lastGap[split:]
	return ownLines
}

const blanks = " \t"

func startsWithLineEnd(gap []byte) bool {
	return bytes.HasPrefix(gap, []byte("\n")) || bytes.HasPrefix(gap, []byte("\r\n"))
}

// endsInIndent reports whether gap ends in a line end and optional indentation, so that the next token starts a line.
func endsInIndent(gap []byte) bool {
	return bytes.HasSuffix(bytes.TrimRight(gap, blanks), []byte("\n"))
}

// withoutLastLine cuts the line end and the indentation off a gap that endsInIndent.
func withoutLastLine(gap []byte) []byte {
	return bytes.TrimSuffix(bytes.TrimSuffix(bytes.TrimRight(gap, blanks), []byte("\n")), []byte("\r"))
}

// gapComments lists the comments of a gap, without their line ends.
func gapComments(gap []byte) (comments []span) {
	text := source{text: gap}
	for pos := text.forward(0, isSpace); pos < len(gap); {
		end := text.beforeLineEnd(text.nextLine(pos))
		if bytes.HasPrefix(gap[pos:], []byte("/*")) {
			end = pos + bytes.Index(gap[pos+2:], []byte("*/")) + len("/**/")
		}
		comments, pos = append(comments, span{pos, end}), text.forward(end, isSpace)
	}
	return comments
}

func endsInLineComment(gap []byte) bool {
	comments := gapComments(gap)
	return len(comments) > 0 && !bytes.HasPrefix(gap[comments[len(comments)-1].start:], []byte("/*"))
}

// dropComments removes from the list's gaps each comment that is alone on its line and whose text is in texts.
func (l *list) dropComments(texts map[string]bool) {
	for i := range len(l.items) + 1 {
		gap := l.gap(i)
		for _, c := range slices.Backward(gapComments(*gap)) {
			before, after := (*gap)[:c.start], (*gap)[c.end:]
			alone := endsInIndent(before) && startsWithLineEnd(bytes.TrimLeft(after, blanks))
			if alone && texts[string((*gap)[c.start:c.end])] {
				*gap = slices.Concat(withoutLastLine(before), after)
			}
		}
	}
}
