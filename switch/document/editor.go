package document

import (
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

// editor collects the splices for a batch. It has the code that the JSON and TOML editors share.
type editor struct {
	*batch
	splices []splice
	unit    string // one level of indentation
	space   string // what to write after a comma within a line, and after JSON's colon: " " or ""
	// loose lists the comments that are alone on their lines. Removing a value leaves its comments behind like that,
	// and restoring the value from a fragment must not double them. loose is filled only if the batch's fragments have
	// comments.
	loose []span
}

func (e *editor) put(at span, text string) {
	e.splices = append(e.splices, splice{span: at, text: text})
}

func (e *editor) insert(pos int, text string) { e.put(span{pos, pos}, text) }
func (e *editor) cut(at span)                 { e.put(at, "") }

// commentsToKeep returns the comments in a span that is being removed, which the caller must write back. It leaves out
// any comment that one of the batch's fragments will write anyway.
func (e *editor) commentsToKeep(from span) []string {
	var kept []string
	for _, c := range e.commentsIn(from) {
		if text := string(e.text[c.start:c.end]); e.restored[text] > 0 {
			e.restored[text]--
		} else {
			kept = append(kept, text)
		}
	}
	return kept
}

// putAbove inserts comments, one to a line, above the item that starts at the position anchor.
func (e *editor) putAbove(anchor int, comments []string) {
	if len(comments) > 0 {
		lineBreak := e.newline() + e.indent(anchor)
		e.insert(anchor, strings.Join(comments, lineBreak)+lineBreak)
	}
}

// anchor is where the comments of a removed or replaced value are moved to: above the value if it starts its line, or
// else above the nearest enclosing member or element that does.
type anchor struct {
	pos int
	gap *hujson.Extra // the white space and comments before pos; nil for the root, and in TOML
}

func (e *editor) putAboveAnchor(a anchor, comments []string) {
	if a.gap == nil {
		e.putAbove(a.pos, comments)
	} else if len(comments) > 0 {
		lineBreak := e.newline() + e.indent(a.pos)
		*a.gap = slices.Concat(*a.gap, []byte(strings.Join(comments, lineBreak)+lineBreak))
	}
}

// anchorOf returns the position above which comments for n can be written: the start of n if n starts its
// line, and otherwise parent, which is the anchor of n's parent.
func (e *editor) anchorOf(n *node, parent int) int {
	if e.startsLine(n.from) {
		return n.from
	}
	return parent
}

// overwrite replaces the value n with text, and moves the comments inside n above the position anchor.
func (e *editor) overwrite(n *node, anchor int, text string) {
	e.putAbove(anchor, e.commentsToKeep(n.span))
	e.put(n.span, text)
}

// noteLoose adds to e.loose the comments in gap that are alone on their lines.
func (e *editor) noteLoose(gap span) {
	if len(e.restored) == 0 {
		return
	}
	for _, c := range e.commentsIn(gap) {
		if e.startsLine(c.start) && e.endsLine(c.end) {
			e.loose = append(e.loose, c)
		}
	}
}

// noteLooseAmong calls noteLoose for the text before, between and after the items of one {...} or [...].
func (e *editor) noteLooseAmong(literal span, items []*node) {
	pos := literal.start
	for _, item := range items {
		e.noteLoose(span{pos, item.from})
		pos = item.end
	}
	e.noteLoose(span{pos, literal.end})
}

// comma returns the position of the comma after a member or element, or -1 if there is no comma.
func (e *editor) comma(item *node) int {
	if pos := e.nextToken(item.end); e.text[pos] == ',' {
		return pos
	}
	return -1
}

func (e *editor) blanksAt(pos int) string { return string(e.text[pos:e.forward(pos, isBlank)]) }

// itemIndent returns the indentation for adding a member or element on a new line after items. It also reports whether
// any of items starts a line. If none does, the indentation is one level deeper than the position anchor.
func (e *editor) itemIndent(items []*node, anchor int) (string, bool) {
	for _, item := range slices.Backward(items) {
		if e.startsLine(item.from) {
			return e.indent(item.from), true
		}
	}
	return e.indent(anchor) + e.unit, false
}

// commentsToDrop marks, by their text, the comments in e.loose that must be removed because a fragment writes them
// again. If e.loose has more copies of a comment than the fragments do, all copies stay, since it is unknown which ones
// belonged to the restored value.
func (e *editor) commentsToDrop() map[string]bool {
	count := map[string]int{}
	for _, c := range e.loose {
		count[string(e.text[c.start:c.end])]++
	}
	drop := map[string]bool{}
	for text, times := range count {
		drop[text] = times <= e.restored[text]
	}
	return drop
}
