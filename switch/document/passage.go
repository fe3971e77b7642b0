package document

import (
	"slices"
	"strings"

	"cinch/internal/blocks"
)

// HasPassage reports whether text is a passage of the file: a run of whole lines outside all blocks. The style of line
// ends, a byte order mark, and empty lines at the start or end of text are ignored.
func (m *Markdown) HasPassage(text string) bool {
	_, ok := m.findPassage(text)
	return ok
}

// RepeatsPassage reports whether the file has text as a passage more than once.
func (m *Markdown) RepeatsPassage(text string) bool {
	rest := *m
	_, _, cut := rest.CutPassage(text)
	return cut && rest.HasPassage(text)
}

func (m *Markdown) findPassage(text string) (span, bool) {
	text = strings.Trim(withLF(strings.TrimPrefix(text, byteOrderMark)), "\n")
	if text == "" {
		return span{}, false
	}
	for _, gap := range m.gaps() {
		lines := "\n" + withLF(string(m.text[gap.start:gap.end]))
		if before, _, found := strings.Cut(lines, "\n"+text+"\n"); found {
			start := m.skipLines(gap.start, strings.Count(before, "\n"))
			return span{start, m.skipLines(start, strings.Count(text, "\n")+1)}, true
		}
	}
	return span{}, false
}

func (m *Markdown) skipLines(pos, count int) int {
	for ; count > 0 && pos < len(m.text); count-- {
		pos = m.nextLine(pos)
	}
	return pos
}

// CutPassage removes the first passage that HasPassage finds, and returns its exact bytes and the number of its first
// line. It removes nothing, and ok is false, if the cut would change which blocks the file has. That can happen if the
// passage has only one of the two ``` lines around some code.
func (m *Markdown) CutPassage(text string) (raw string, line int, ok bool) {
	at, ok := m.findPassage(text)
	if !ok {
		return "", 0, false
	}
	next, err := m.edited(splice{span: at})
	if err != nil {
		return "", 0, false
	}
	raw, line = string(m.text[at.start:at.end]), m.lineAt(at.start)
	*m = *next
	return raw, line, true
}

// InsertPassage inserts the text that CutPassage returned at the given line, or at the nearest line outside a
// block. If the text has an unclosed code fence that would hide a block, it is appended to the file instead.
func (m *Markdown) InsertPassage(raw string, line int) {
	pos := m.skipLines(0, line-1)
	for _, b := range m.layout.Blocks {
		if pos <= b.Start || pos >= b.End {
			continue
		}
		if line-m.lineAt(b.Start) <= m.lineAt(b.End)-line {
			pos = b.Start
		} else {
			pos = b.End
		}
	}
	next, err := m.edited(m.asLines(raw, pos))
	if err != nil {
		text := append(slices.Clip(m.text), m.asLines(raw, len(m.text)).text...)
		next = &Markdown{source: source{text: text, bom: m.bom}, layout: blocks.Scan(text)}
	}
	*m = *next
}

// asLines returns a splice that inserts raw at pos, with a line end added if raw would run into a neighbouring line.
func (m *Markdown) asLines(raw string, pos int) splice {
	switch {
	case raw == "":
	case pos < len(m.text) && !strings.HasSuffix(raw, "\n"):
		raw += m.newline()
	case pos > 0 && m.text[pos-1] != '\n':
		raw = m.newline() + raw
	}
	return splice{span: span{pos, pos}, text: raw}
}

// BlockAsPassage helps to turn the owner's block into ordinary text. Calling RemoveBlock and then InsertPassage(raw,
// line) leaves the block's text in place, without its markers. raw is "" if there is no such block.
func (m *Markdown) BlockAsPassage(owner string) (raw string, line int, err error) {
	b, err := m.block(owner)
	if b == nil {
		return "", 0, err
	}
	text, line := withLF(string(m.text[b.BodyStart:b.BodyEnd])), m.lineAt(b.Start)
	// RemoveBlock also removes one blank line, which the passage must restore.
	if _, separated := m.blankLineBefore(b.Start); separated {
		text, line = "\n"+text, line-1
	} else if b.Start == 0 && b.End < len(m.text) && m.endsLine(b.End) {
		text += "\n"
	}
	return m.withLineEnds(text), line, nil
}

// RemoveBlankLineBefore removes the blank line above a passage. It does nothing if either is missing.
func (m *Markdown) RemoveBlankLineBefore(passage string) {
	at, found := m.findPassage(passage)
	if !found {
		return
	}
	if above, separated := m.blankLineBefore(at.start); separated {
		if next, err := m.edited(splice{span: span{above, at.start}}); err == nil {
			*m = *next
		}
	}
}

// Passages returns the runs of lines outside all blocks, cut at each line for which separates is true. It leaves out
// those lines, and the empty lines around each run.
func (m *Markdown) Passages(separates func(line string) bool) (passages []string) {
	for _, gap := range m.gaps() {
		lines := strings.Split(withLF(string(m.text[gap.start:gap.end])), "\n")
		for len(lines) > 0 {
			end := slices.IndexFunc(lines, separates)
			if end < 0 {
				end = len(lines)
			}
			if text := strings.Trim(strings.Join(lines[:end], "\n"), "\n"); strings.TrimSpace(text) != "" {
				passages = append(passages, text)
			}
			lines = lines[min(end+1, len(lines)):]
		}
	}
	return passages
}
