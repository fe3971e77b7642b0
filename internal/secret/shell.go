package secret

import (
	"errors"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// maxNesting is how deep commands inside the arguments of commands are read, as in `ssh HOST "sh -c '...'"`. It keeps
// the search linear, since each level parses the same bytes again.
const maxNesting = 4

// findInCommands finds the passwords that commands are given in text[from:]. A command may be anywhere: in a script, in
// a permission rule such as Bash(...), in quotes or in a sentence.
func findInCommands(text string, from, nesting int) []Finding {
	var found []Finding
	parsed := from
	for start, end := range runs(text[from:], isWordByte) {
		start, end = from+start, from+end
		name := text[start:end]
		_, isProgram := programNamed(name)
		isPrinter := name == "echo" || name == "printf" || name == "yes"
		if start < parsed || !isProgram && !isPrinter && name != "sudo" {
			continue
		}
		var words []word
		if startsWithAny(text[end:], " ", "\t") {
			words = readWords(text, start)
		} else if isProgram && startsWithAny(text[end:], `",`, "',") {
			words = append([]word{{name, start, end}}, readListMembers(text, end+1)...)
		}
		if len(words) == 0 {
			continue
		}
		args, last := make([]string, len(words)), len(words)-1
		for i, w := range words {
			args[i] = w.text
		}
		passwords := passwordsIn(args)
		parsed = words[last].end
		rest := text[skip(text, parsed, isBlank):min(len(text), skip(text, parsed, isBlank)+256)]
		if isPrinter && last > 0 && strings.HasPrefix(rest, "|") && readsPassword(rest[1:]) && isLiteral(args[last]) {
			passwords[last] = args[last]
		} else if strings.HasPrefix(rest, "<<<") && readsPassword(text[start:parsed]) {
			if input := readWords(text, skip(text, parsed, isBlank)+len("<<<")); len(input) > 0 &&
				isLiteral(input[0].text) {
				found = append(found, input[0].finding(text, input[0].text))
			}
		}
		for i, w := range words {
			if passwords[i] != "" {
				found = append(found, w.finding(text, passwords[i]))
			} else if nesting < maxNesting && strings.Contains(text[w.start:w.end], " ") {
				found = append(found, findInCommands(text[:w.end], w.start, nesting+1)...)
			}
		}
	}
	return found
}

// findInLoginPairs finds the password in auth=("USER", "PASSWORD") and BasicAuth("USER", "PASSWORD").
func findInLoginPairs(text string) (found []Finding) {
	for start, end := range runs(text, isWordByte) {
		if name := text[start:end]; name != "auth" && !strings.HasSuffix(name, "BasicAuth") {
			continue
		}
		opened := skip(text, end, func(c byte) bool { return isBlank(c) || c == '=' })
		if !startsWithAny(text[opened:], `("`, "('") {
			continue
		}
		closed := skip(text, opened+2, func(c byte) bool { return isVisible(c) && !isQuote(c) })
		if rest := readListMembers(text, min(closed+1, len(text))); len(rest) == 1 && isLiteral(rest[0].text) {
			found = append(found, rest[0].finding(text, rest[0].text))
		}
	}
	return found
}

// readsPassword reports whether the first command of a line reads a password from standard input, as `sudo -S` does.
func readsPassword(line string) bool {
	command := line[:skip(line, 0, func(c byte) bool { return strings.IndexByte("|;&\n", c) < 0 })]
	return strings.Contains(command, "sudo ") && containsAny(command, " -S", " -kS", " --stdin") ||
		containsAny(command, "--password-stdin", "--with-token", "chpasswd", "passwd --stdin", "--passphrase-fd",
			"kinit")
}

// word is one argument of a command. text is the argument without its quotes; start and end are its offsets, with the
// quotes, in the text that is searched.
type word struct {
	text       string
	start, end int
}

// finding returns where a password is in the word. If quotes split the password, it returns the whole word.
func (w word) finding(text, password string) Finding {
	if at := strings.LastIndex(text[w.start:w.end], password); at >= 0 {
		return Finding{Kind: Password, start: w.start + at, end: w.start + at + len(password)}
	}
	return Finding{Kind: Password, start: w.start, end: w.end}
}

// readWords parses the shell words that start at an offset of text, up to the first operator.
func readWords(text string, start int) (words []word) {
	line, end := commandText(text, start), 0
	for parsed, err := range syntax.NewParser().WordsSeq(strings.NewReader(line)) {
		if err == nil {
			end = min(len(line), int(parsed.End().Offset()))
			argument := strings.TrimSuffix(unquote(parsed.Parts), ":*") // as in the permission rule Bash(COMMAND:*)
			if len(argument) == 1 && isDigit(argument[0]) && startsWithAny(line[end:], ">", "<") {
				break // the start of a redirection, such as 2>/dev/null
			}
			words = append(words, word{argument, start + min(end, int(parsed.Pos().Offset())), start + end})
			continue
		}
		end = skip(line, end, isBlank)
		if failure, ok := errors.AsType[syntax.ParseError](err); ok && int(failure.Pos.Offset()) == end &&
			!failure.Incomplete {
			break // an operator
		}
		// The rest of the line does not parse, as when a quote never closes. Its first word may still be an argument.
		argumentEnd := skip(line, skip(line, end, isQuote), func(c byte) bool { return isVisible(c) && !isQuote(c) })
		argument := strings.TrimLeft(line[end:argumentEnd], `"'`)
		return append(words, word{argument, start + end, start + len(line)})
	}
	return words
}

// readListMembers parses the quoted members of a list that follow an offset of text, as in `, "-p", "x"]`. Scripts and
// Codex's rules write commands as such lists. It stops at the first member that is not quoted.
func readListMembers(text string, at int) (words []word) {
	isSpace := func(c byte) bool { return !isVisible(c) }
	text = text[:min(len(text), at+maxValue)]
	for strings.HasPrefix(text[at:], ",") {
		start := skip(text, at+1, isSpace)
		if start == len(text) || !isQuote(text[start]) {
			break
		}
		member, _, closed := strings.Cut(text[start+1:], text[start:start+1])
		if !closed {
			break
		}
		at = start + len(member) + 2
		words = append(words, word{member, start, at})
	}
	return words
}

// commandText returns the line that starts at an offset of text, with the lines that a backslash joins to it. If a
// quote opens just before the offset, the result ends where that quote closes.
func commandText(text string, start int) string {
	line := text[start:min(len(text), start+maxValue)]
	closer := byte('\n')
	if start > 0 && (isQuote(text[start-1]) || text[start-1] == '`') {
		closer = text[start-1]
	}
	for at := 0; at < len(line); at++ {
		switch c := line[at]; {
		case strings.HasPrefix(line[at:], "\\\r\n"):
			at += 2
		case c == '\\':
			at++
		case c == closer || c == '\n' || c == '`':
			return line[:at]
		}
	}
	return line
}

// unquote returns the text of a word, with ${} for whatever the shell would expand.
func unquote(parts []syntax.WordPart) string {
	var text strings.Builder
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			text.WriteString(part.Value)
		case *syntax.SglQuoted:
			text.WriteString(part.Value)
		case *syntax.DblQuoted:
			text.WriteString(unquote(part.Parts))
		default:
			text.WriteString("${}")
		}
	}
	return text.String()
}
