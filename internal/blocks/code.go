package blocks

import "strings"

// ReplaceInProse returns Markdown text with replace applied to each stretch that is not fenced code, a code span
// or an HTML comment. No stretch is longer than a line.
func ReplaceInProse(text string, replace func(stretch string) string) string {
	var out strings.Builder
	var open *fence
	for done := 0; done < len(text); {
		rest := text[done:]
		line := rest[:strings.IndexByte(rest, '\n')+1]
		if line == "" {
			line = rest
		}
		if open != nil {
			if open.closedBy([]byte(line)) {
				open = nil
			}
		} else if f, isFence := parseFence([]byte(line)); isFence {
			open = &f
		} else {
			done += replaceInLine(&out, rest, replace)
			continue
		}
		out.WriteString(line)
		done += len(line)
	}
	return out.String()
}

// Code is one stretch of fenced code.
type Code struct {
	// Language is the first word after the opening fence.
	Language string
	// Text is the lines between the fences, with the opening fence's indentation removed from each.
	Text string
}

// SplitCode separates the fenced code of a Markdown text from its other lines. Each stretch of code leaves a line of
// three backquotes in its place.
func SplitCode(text string) (prose string, code []Code) {
	var outside, inside strings.Builder
	var open *fence
	for line := range strings.Lines(text) {
		unindented := strings.TrimLeft(line, " ") // a fence in a list may be indented by any amount
		f, isFence := parseFence([]byte(unindented))
		switch f.column += len(line) - len(unindented); {
		case open != nil && open.closedBy([]byte(line)):
			open = nil
		case open != nil:
			inside.WriteString(line[min(open.column, indentOf([]byte(line))):])
			code[len(code)-1].Text = inside.String()
		case isFence:
			language, _, _ := strings.Cut(strings.TrimSpace(line[f.column+len(f.run):]), " ")
			open, code = &f, append(code, Code{Language: language})
			inside.Reset()
			outside.WriteString(line[:f.column] + "```\n")
		default:
			outside.WriteString(line)
		}
	}
	return outside.String(), code
}

// replaceInLine writes the first line of text to out, with replace applied outside code spans and HTML comments. If a
// span or comment continues on later lines, those lines are written too. It returns how many bytes of text it consumed.
func replaceInLine(out *strings.Builder, text string, replace func(string) string) int {
	start, at := 0, 0
	for at < len(text) && text[at] != '\n' {
		length := codeOrCommentLength(text[at:])
		if length == 0 {
			at++
			continue
		}
		out.WriteString(replace(text[start:at]) + text[at:at+length])
		at += length
		start = at
	}
	at = min(at+1, len(text))
	out.WriteString(replace(text[start:at]))
	return at
}

// codeOrCommentLength returns the length of the code span or HTML comment that text starts with, or 0. For backquotes
// that are not closed within their paragraph, it returns just their number. An unclosed comment runs to the end of
// text.
func codeOrCommentLength(text string) int {
	if strings.HasPrefix(text, "<!--") {
		_, after, _ := strings.Cut(text, "-->")
		return len(text) - len(after)
	}
	backquotes := func(at int) int { return len(text) - at - len(strings.TrimLeft(text[at:], "`")) }
	opening := backquotes(0)
	for at := opening; opening > 0 && at < len(text) && !strings.HasPrefix(text[at:], "\n\n"); {
		run := backquotes(at)
		if at += max(run, 1); run == opening {
			return at
		}
	}
	return opening
}

// HasLines reports whether text contains lines as whole lines that do not start inside fenced code. Both texts must
// have LF line ends.
func HasLines(text, lines string) bool {
	before, _, found := strings.Cut("\n"+text+"\n", "\n"+lines+"\n")
	return found && Scan([]byte(before)).OpenFence < 0
}
