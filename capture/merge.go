package capture

import (
	"cmp"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"cinch/emitters/frontmatter"
)

// version is a file's content. The zero version is no file.
type version struct {
	data         string
	exec, exists bool
	// err says why the file cannot be read. If it is set, the other fields mean nothing.
	err error
}

func text(data string) version { return version{data: data, exists: true} }

func fileVersion(data string, exec bool) version {
	return version{data: data, exec: exec, exists: true}
}

// merge is a three-way merge by lines. It reports false if ours and theirs change the same or neighbouring lines
// differently.
func merge(base, ours, theirs version) (version, bool) {
	switch {
	case theirs == base || theirs == ours:
		return ours, true
	case ours == base:
		return theirs, true
	case !base.exists || !ours.exists || !theirs.exists:
		return version{}, false
	}
	merged := ours
	if theirs.exec != base.exec {
		merged.exec = theirs.exec
	}
	if ours.data != base.data && theirs.data != base.data && strings.Contains(base.data, "\x00") {
		return version{}, false
	}
	ourEdits, theirEdits := udiff.Lines(base.data, ours.data), udiff.Lines(base.data, theirs.data)
	edits := slices.Concat(mergeAdjacent(ourEdits), mergeAdjacent(theirEdits))
	slices.SortFunc(edits, func(a, b udiff.Edit) int {
		return cmp.Or(a.Start-b.Start, a.End-b.End, strings.Compare(a.New, b.New))
	})
	edits = slices.Compact(edits)
	for i := 1; i < len(edits); i++ {
		if edits[i].Start <= edits[i-1].End {
			return version{}, false
		}
	}
	var err error
	merged.data, err = udiff.Apply(base.data, edits)
	return merged, err == nil
}

// mergeAdjacent combines each run of adjacent edits into one edit.
func mergeAdjacent(edits []udiff.Edit) (all []udiff.Edit) {
	for _, e := range edits {
		if last := len(all) - 1; last >= 0 && all[last].End == e.Start {
			all[last].End, all[last].New = e.End, all[last].New+e.New
		} else {
			all = append(all, e)
		}
	}
	return all
}

// distribute returns each piece as it is after an edit. Before the edit, the text was the pieces joined by blank lines;
// after is the edited text. Lines inserted between two pieces go to the piece that no blank line parts them from, and
// otherwise to the upper piece.
func distribute(pieces []string, after string) []string {
	before := strings.Join(pieces, "\n\n") + "\n"
	edits := mergeAdjacent(udiff.Lines(before, after))
	next, start := make([]string, len(pieces)), 0
	for i, piece := range pieces {
		end := min(start+len(piece)+2, len(before))
		var own []udiff.Edit
		for _, e := range edits {
			if e.Start < start {
				e.Start, e.New = start, ""
			}
			// An insertion between two pieces that ends in a blank line belongs to the upper piece.
			isBetweenPieces := e.Start == e.End && e.Start > 0 && (e.Start == start || e.Start == end)
			if isBetweenPieces && strings.HasSuffix(e.New, "\n\n") {
				if e.Start == end {
					own = append(own, udiff.Edit{Start: end - start, End: end - start, New: e.New})
				}
			} else if e.Start <= e.End && (e.Start < end || i == len(pieces)-1) {
				own = append(own, udiff.Edit{Start: e.Start - start, End: min(e.End, end) - start, New: e.New})
			}
		}
		edited, _ := udiff.Apply(before[start:end], own) // the edits are in order and in range
		next[i], start = strings.Trim(edited, "\n"), end
	}
	return next
}

// replaceText returns file with next as its text. It keeps the file's byte order mark, its line ends, and the
// blank lines at its start and end.
func replaceText(file, next string) string {
	body := strings.TrimPrefix(file, "\ufeff")
	start := len(file) - len(strings.TrimLeft(body, "\r\n"))
	end := max(len(strings.TrimRight(file, "\r\n")), start)
	return file[:start] + withLineEndsOf(file, next) + file[end:]
}

// withLineEndsOf converts text to CRLF if file uses CRLF.
func withLineEndsOf(file, text string) string {
	if strings.Contains(file, "\r\n") {
		return strings.ReplaceAll(text, "\n", "\r\n")
	}
	return text
}

// addedLines returns the lines that after has and before lacks.
func addedLines(before, after string) string {
	var added strings.Builder
	for _, e := range udiff.Lines(before, after) {
		added.WriteString(e.New)
	}
	return added.String()
}

func withoutCR(text string) string { return strings.ReplaceAll(text, "\r\n", "\n") }

// withLines returns file with more lines at its end, which get the line ends that the file has.
func withLines(file, lines string) string {
	if file != "" && !strings.HasSuffix(file, "\n") {
		lines = "\n" + lines
	}
	return file + withLineEndsOf(file, lines)
}

// frontMatterOf returns the part of a text above its body.
func frontMatterOf(text string) string {
	return strings.TrimSuffix(text, frontmatter.Parse([]byte(text)).Body)
}
