package document

import (
	"bytes"
	"slices"
	"sort"
	"strings"
)

// directive starts a comment such as "#:schema", which must stay at the top.
const directive = "#:"

// lastUnder returns the index of the last key under the header with this index, or header itself if it has no keys. For
// header -1 it returns the last top-level key, or -1 if there is none.
func (d *Doc) lastUnder(header int) int {
	return sort.Search(len(d.statements), func(i int) bool { return int(d.statements[i].Header) > header }) - 1
}

// endOfContent returns the position after the last line that is not blank.
func (d *Doc) endOfContent() int {
	if end := d.back(len(d.text), isSpace); end > 0 {
		return d.nextLine(end)
	}
	return 0
}

// endOfSection returns the position after the last key of the section (a header and its keys) that holds statement
// index. Comment lines directly below that key count as part of the section, unless the next header follows them with
// no blank line between.
func (d *Doc) endOfSection(index int) int {
	end := d.statement(d.lastUnder(d.statement(index).header)).end
	pos := end
	for d.lineStartsWith(pos, "#") {
		pos = d.nextLine(pos)
	}
	if d.endsLine(pos) {
		return pos
	}
	return end
}

func (d *Doc) lineStartsWith(line int, prefix string) bool {
	return bytes.HasPrefix(d.text[d.forward(line, isBlank):], []byte(prefix))
}

// followsDirective reports whether pos is the start of the file, or of the line below a comment such as "#:schema".
func (d *Doc) followsDirective(pos int) bool {
	return pos == 0 || d.lineStartsWith(d.lineStart(pos-1), directive)
}

// placeFirstKeys inserts e.firstKeys above the first header, and above any comment lines directly before that header.
func (e *tomlEditor) placeFirstKeys() {
	pos := e.statement(0).start
	for !e.followsDirective(pos) && e.lineStartsWith(e.lineStart(pos-1), "#") {
		pos = e.lineStart(pos - 1)
	}
	if _, replaced := e.instead[0]; pos == e.statement(0).start && e.gone[0] && !replaced {
		e.instead[0] = e.firstKeys
	} else {
		e.insert(pos, e.firstKeys+e.newline())
	}
}

// removeStatements cuts out the statements marked in e.gone. It also cuts out each comment that a restored fragment
// would double, and writes e.firstKeys and the edited e.lists.
func (e *tomlEditor) removeStatements() {
	if e.firstKeys != "" {
		e.placeFirstKeys()
	}
	pos := 0
	for i := 0; i < len(e.statements); i++ {
		first := i
		for e.gone[i] && i+1 < len(e.statements) && e.continuesRun(i+1) {
			i++
		}
		run := span{e.statement(first).start, e.statement(i).end}
		e.noteLoose(span{pos, run.start})
		pos = run.end
		if e.gone[first] {
			e.removeRun(first, run)
		}
	}
	e.noteLoose(span{pos, len(e.text)})

	drop := e.commentsToDrop()
	for _, l := range e.lists {
		l.dropComments(drop)
		l.storeTOML() // this rewrites the list's gaps, so the cuts below have no effect inside them
	}
	comments := slices.DeleteFunc(e.loose, func(c span) bool { return !drop[string(e.text[c.start:c.end])] })
	slices.SortFunc(comments, func(a, b span) int { return a.start - b.start })
	for i := 0; i < len(comments); i++ {
		run := span{e.lineStart(comments[i].start), e.nextLine(comments[i].end)}
		for i+1 < len(comments) && e.lineStart(comments[i+1].start) == run.end {
			i++
			run.end = e.nextLine(comments[i].end)
		}
		e.cut(e.withSeparator(run, false))
	}
}

// continuesRun reports whether statement i is removed in the same cut as the statement before it.
func (e *tomlEditor) continuesRun(i int) bool {
	s, gap := e.statement(i), span{e.statement(i - 1).end, e.statement(i).start}
	if _, replaced := e.instead[i]; replaced || !e.gone[i] || e.newKeys[gap.start] || e.newTable[gap.start] {
		return false
	}
	insideTable := !e.isHeader(i) && s.header >= 0 && e.gone[s.header]
	return insideTable || len(e.commentsIn(gap)) == 0
}

func (e *tomlEditor) removeRun(first int, run span) {
	var text strings.Builder
	for _, comment := range e.commentsToKeep(run) {
		text.WriteString(e.indent(e.statement(first).code.start) + comment + e.newline())
	}
	text.WriteString(e.instead[first])
	if text.Len() == 0 {
		run = e.withSeparator(run, e.isHeader(first))
	}
	e.put(run, text.String())
}

// withSeparator extends a run of removed lines by one neighbouring blank line, so that blank lines do not pile up. A
// table takes the blank line above it. Other lines take one only if they lie between two blank lines, or between the
// top of the file and a blank line.
func (e *tomlEditor) withSeparator(run span, isTable bool) span {
	if e.newKeys[run.end] {
		return run
	}
	blankBelow := e.endsLine(run.end)
	if above, ok := e.blankLineBefore(run.start); ok && (isTable || blankBelow) {
		run.start = above
	} else if blankBelow && e.followsDirective(run.start) && run.end < e.endOfContent() && !e.newTable[run.end] {
		run.end = e.nextLine(run.end)
	}
	return run
}
