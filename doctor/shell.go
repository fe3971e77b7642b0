package doctor

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// firstWords returns the words of a shell line's first command, without a leading exec or env. It expands the given
// variables, and stops before the first word that it cannot work out: `node $HOME/a.js $OTHER` gives two words.
func firstWords(line string, variables map[string]string) []string {
	calls := callsOf(line)
	if len(calls) == 0 {
		return nil
	}
	words := knownWords(calls[0], variables)
	for len(words) > 0 && (words[0] == "exec" || words[0] == "env" || words[0] == "/usr/bin/env") {
		words = words[1:]
	}
	return words
}

// callsOf returns the commands of a shell line's first statement: for `a && b | c; d`, those are a, b and c.
func callsOf(line string) []*syntax.CallExpr {
	file, err := syntax.NewParser().Parse(strings.NewReader(line), "")
	if err != nil || len(file.Stmts) == 0 {
		return nil
	}
	return chained(file.Stmts[0])
}

// chained lists the commands that a statement joins with &&, || or |. A compound command is listed as nil.
func chained(s *syntax.Stmt) []*syntax.CallExpr {
	if both, ok := s.Cmd.(*syntax.BinaryCmd); ok {
		return append(chained(both.X), chained(both.Y)...)
	}
	call, _ := s.Cmd.(*syntax.CallExpr)
	return []*syntax.CallExpr{call}
}

func knownWords(call *syntax.CallExpr, variables map[string]string) (words []string) {
	if call == nil {
		return nil
	}
	for _, word := range call.Args {
		text, ok := knownText(word.Parts, variables, false)
		if !ok {
			break
		}
		if first, bare := word.Parts[0].(*syntax.Lit); bare && strings.HasPrefix(first.Value, "~/") {
			text = variables["HOME"] + text[1:]
		}
		words = append(words, text)
	}
	return words
}

// knownText returns the text of a word. It reports false if the word has a pattern, an escape, a substitution or
// an unknown variable.
func knownText(parts []syntax.WordPart, variables map[string]string, quoted bool) (text string, ok bool) {
	for _, part := range parts {
		var piece string
		switch part := part.(type) {
		case *syntax.Lit:
			isPattern := !quoted && strings.ContainsAny(part.Value, "*?[{")
			piece, ok = part.Value, !isPattern && !strings.Contains(part.Value, `\`)
		case *syntax.SglQuoted:
			piece, ok = part.Value, !part.Dollar
		case *syntax.DblQuoted:
			piece, ok = knownText(part.Parts, variables, true)
		case *syntax.ParamExp:
			// Accept only $NAME and ${NAME}. A form with an operator, such as ${NAME:-x}, is recognized by being longer
			// than ${NAME}.
			length := int(part.End().Offset() - part.Pos().Offset())
			ok = part.Param != nil && (part.Short || length == len("${}"+part.Param.Value))
			if ok {
				piece, ok = variables[part.Param.Value]
			}
		default:
			ok = false
		}
		if !ok {
			return "", false
		}
		text += piece
	}
	return text, true
}
