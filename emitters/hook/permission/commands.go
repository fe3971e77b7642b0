package permission

import (
	"errors"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"cinch/emitters/hook/shell"
)

// TrimWildcard drops the final " *" or ":*" of a shell rule. "git push *" means the same as "git push".
func TrimWildcard(text string) string {
	return strings.TrimSpace(strings.TrimSuffix(strings.TrimSuffix(strings.TrimSpace(text), " *"), ":*"))
}

// SplitWords splits the text of a shell rule into words as a shell would, and drops a final wildcard. It expands
// nothing.
func SplitWords(text string) ([]string, error) {
	text = TrimWildcard(text)
	words := strings.Fields(text)
	isSpecial := func(c rune) bool { return c < ' ' || c > '~' || strings.ContainsRune("\"'`\\$#;&|<>()", c) }
	if strings.ContainsFunc(text, isSpecial) {
		words = parseWords(text)
	}
	if len(words) == 0 || words[0] == "" {
		return nil, errors.New(`must be the first words of one command, such as "git push", ` +
			"with its quotes closed and no operator, redirection or comment")
	}
	return words, nil
}

// parseWords splits text into shell words, without their quotes. It returns nil if text has anything besides words,
// such as an operator or a comment.
func parseWords(text string) (words []string) {
	end := uint(0)
	for word, err := range syntax.NewParser().WordsSeq(strings.NewReader(text)) {
		if err != nil || word.Pos().Offset() < end || strings.Trim(text[end:word.Pos().Offset()], " \t") != "" {
			return nil
		}
		if end = word.End().Offset(); int(end) > len(text) {
			return nil
		}
		words = append(words, unquote(text, word.Parts, ""))
	}
	if strings.TrimSpace(text[end:]) != "" {
		return nil
	}
	return words
}

// unquote joins the parts of a word, without their quotes. A backslash escapes only the bytes in escapable or, if
// escapable is empty, any byte.
func unquote(source string, parts []syntax.WordPart, escapable string) string {
	var word strings.Builder
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.SglQuoted:
			word.WriteString(part.Value)
		case *syntax.DblQuoted:
			word.WriteString(unquote(source, part.Parts, "$`\"\\"))
		case *syntax.Lit:
			for i, text := 0, part.Value; i < len(text); i++ {
				if text[i] == '\\' && i+1 < len(text) &&
					(escapable == "" || strings.IndexByte(escapable, text[i+1]) >= 0) {
					i++
				}
				word.WriteByte(text[i])
			}
		default:
			word.WriteString(source[part.Pos().Offset():part.End().Offset()])
		}
	}
	return word.String()
}

func matchCommands(rule Rule, words []string, effects shell.Effects, home string) (matches []Match) {
	expanded := slices.Clone(words)
	for i, word := range words {
		if first, _, _ := strings.Cut(word, "/"); first == "~" || first == "$HOME" || first == "${HOME}" {
			expanded[i] = home + word[len(first):]
		}
	}
	for _, command := range effects.Commands {
		if !startsWith(command.Words, expanded) && !startsWith(command.Words, words) {
			continue
		}
		forms := slices.Concat(effects.Forms, command.Forms)
		written := command.Text
		if program := command.Words[0]; program != words[0] && strings.Contains(program, "/") {
			forms, written = append(forms, shell.FullPath), strings.TrimPrefix(written, path.Dir(program)+"/")
		}
		plain := strings.Join(words, " ")
		if !slices.Contains(command.Forms, shell.Wrapper) &&
			!matchWildcards(plain+" *", written+" ") && !strings.HasPrefix(written+" ", rule.Text+" ") {
			forms = append(forms, shell.Respelling)
		}
		matches = append(matches, Match{Rule: rule, Forms: forms})
	}
	return matches
}

// startsWith reports whether a command starts with a rule's words. As in Claude
// Code, a * stands for any text, spaces included.
func startsWith(command, rule []string) bool {
	if slices.ContainsFunc(rule, func(word string) bool { return strings.Contains(word, "*") }) {
		pattern, text := strings.Join(rule, " ")+" *", strings.Join(command, " ")+" "
		dir, _ := path.Split(command[0])
		return matchWildcards(pattern, text) || matchWildcards(pattern, text[len(dir):])
	}
	for i, word := range command {
		switch {
		case word == rule[0], i == 0 && path.Base(word) == path.Base(rule[0]):
			if rule = rule[1:]; len(rule) == 0 {
				return true
			}
		case !strings.HasPrefix(word, "$") || strings.Contains(word, "/"): // skip $X, which may be empty
			return false
		}
	}
	return false
}

// matchWildcards reports whether the whole text matches a pattern in which only * is special.
func matchWildcards(pattern, text string) bool {
	pieces := strings.Split(pattern, "*")
	if len(pieces) == 1 {
		return pattern == text
	}
	text, found := strings.CutPrefix(text, pieces[0])
	for _, piece := range pieces[1 : len(pieces)-1] {
		if found {
			_, text, found = strings.Cut(text, piece)
		}
	}
	return found && strings.HasSuffix(text, pieces[len(pieces)-1])
}
