package generations

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"strings"
	"unicode"
)

// codeToken matches a name, an operator of several characters, or any other character but white space.
var codeToken = pattern(`[\w$]+|=>|[=!]==?|&&|\|\||\?\?|\?\.|\.\.\.|\S`)

// strength says how tightly each operator of JavaScript binds. "<" and ">" are left out, since they are brackets in
// TypeScript and JSX.
var strength = map[string]int{
	"?": 1, "??": 2, "||": 2, "&&": 3, "|": 4, "&": 5, "==": 6, "===": 6, "!=": 6, "!==": 6,
	"+": 7, "-": 7, "*": 8, "/": 8, "%": 8, "!": 9, ".": 10,
}

// noCallAfter lists the words after which a parenthesis does not start a call.
var noCallAfter = strings.Fields("return throw yield await async typeof void delete case default else do in of " +
	"instanceof new extends as satisfies keyof readonly is")

// neededParentheses describes the parentheses of JavaScript or TypeScript that no formatter adds or drops, since they
// decide what the code means: those of a call, and those that override the strength of an operator, as in !(a && b).
// It gives the first and the last name inside each pair.
func neededParentheses(code string) string {
	type pair struct {
		start   int // the index of the opening bracket
		weakest int // the strength of the weakest operator directly inside, or 0
	}
	tokens := slices.Concat([]string{";", ";"}, codeToken().FindAllString(code, -1), []string{";"})
	var open []pair
	var described strings.Builder
	for i, token := range tokens {
		last := len(open) - 1
		switch token {
		case "(", "[", "{":
			open = append(open, pair{start: i})
		case ")", "]", "}":
			if last < 0 {
				continue
			}
			p := open[last]
			open = open[:last]
			before, inside := tokens[p.start-1], tokens[p.start+1:i]
			if token != ")" || len(inside) == 0 && tokens[p.start-2] == "new" {
				continue // a formatter turns "new X" into "new X()"
			}
			isCall := isName(before) && !slices.Contains(noCallAfter, before)
			overrides := p.weakest > 0 && inside[0] != "<" && p.weakest < max(strength[before], strength[tokens[i+1]])
			if isCall || overrides {
				fmt.Fprintf(&described, "(%s %s)", firstName(slices.All(inside)), firstName(slices.Backward(inside)))
			}
		default:
			if s := strength[token]; s > 0 && s < strength["!"] && last >= 0 {
				open[last].weakest = min(s, cmp.Or(open[last].weakest, s))
			}
		}
	}
	return described.String()
}

func isName(token string) bool {
	return unicode.IsLetter(rune(token[0])) || token[0] == '_' || token[0] == '$'
}

func firstName(tokens iter.Seq2[int, string]) string {
	for _, token := range tokens {
		if isName(token) {
			return token
		}
	}
	return ""
}
