package edit

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/pattern"
	"mvdan.cc/sh/v3/syntax"

	"cinch/emitters"
	"cinch/internal/secret"
	"cinch/internal/value"
	"cinch/internal/workspace"
)

const secretsKey = "secrets"

// AddSecrets adds a [secrets.VARIABLE] table for each text of the form VARIABLE=COMMAND LINE, and
// returns the variables. No error quotes a command line, which may be a credential by mistake.
func (e *Edit) AddSecrets(definitions []string) (variables []string, err error) {
	for _, definition := range definitions {
		variable, line, _ := strings.Cut(definition, "=")
		if !emitters.IsVariable(variable) || secret.HasKnownShape(variable) || strings.TrimSpace(line) == "" {
			return nil, workspace.Usage("give a secret as 'VARIABLE=COMMAND', such as 'TOKEN=pass show token'")
		} else if slices.Contains(variables, variable) {
			return nil, workspace.Usage("the secret %s is given twice", variable)
		}
		words, err := splitCommand(line)
		if err != nil {
			return nil, workspace.Usage("the command of the secret %s %v", variable, err)
		}
		isPath := slices.ContainsFunc([]string{"/", "{home}/"}, func(start string) bool {
			return strings.HasPrefix(words[0], start)
		})
		if secret.HasKnownShape(line) || len(words) == 1 && !isPath && e.Workspace.Env.Program(words[0]) == "" {
			return nil, workspace.Usage("the secret %s needs a command that prints its value, such as "+
				"'%[1]s=pass show token'; the value itself is never stored", variable)
		}
		table := value.Object{}.With("command", value.Strings(words))
		if _, err := e.addTable(secretsKey, variable, table); err != nil {
			return nil, fmt.Errorf("cannot add the secret %s: %w", variable, err)
		}
		variables = append(variables, variable)
	}
	return variables, nil
}

// splitCommand splits a line into words as a shell would. It refuses a line that needs a shell for more than splitting
// and quotes, such as one with a pipe, a $VARIABLE or a *.
func splitCommand(line string) ([]string, error) {
	file, err := syntax.NewParser().Parse(strings.NewReader(line), "")
	if err != nil {
		return nil, errors.New("is not a whole command line; check its quotes")
	}
	errNeedsShell := errors.New(`needs a shell, but cinch runs it without one; ` +
		`quote the special characters, write {home} for ~, or start it with sh -c "..."`)
	if len(file.Stmts) != 1 {
		return nil, errNeedsShell
	}
	call, isCall := file.Stmts[0].Cmd.(*syntax.CallExpr)
	if !isCall || file.Stmts[0].Background || file.Stmts[0].Negated {
		return nil, errNeedsShell
	}
	for node := range syntax.Preorder(file.Stmts[0]) {
		switch node := node.(type) {
		case *syntax.Stmt, *syntax.CallExpr, *syntax.Lit, *syntax.SglQuoted, *syntax.DblQuoted:
		case *syntax.Word:
			if slices.ContainsFunc(node.Parts, isExpandedText) {
				return nil, errNeedsShell
			}
		default:
			return nil, errNeedsShell
		}
	}
	words, err := expand.Fields(&expand.Config{}, call.Args...)
	if err != nil || len(words) != len(call.Args) { // {a,b} makes two words of one
		return nil, errNeedsShell
	}
	return words, nil
}

// isExpandedText reports whether a part of a word is unquoted text that a shell would expand, such as ~/x or *.txt.
func isExpandedText(part syntax.WordPart) bool {
	text, isText := part.(*syntax.Lit)
	return isText && (strings.HasPrefix(text.Value, "~") || pattern.HasMeta(text.Value, 0))
}

// namesVariable reports whether the table of a server or a profile uses a variable: as {env:NAME}, in its `env` list,
// or as its `bearer_token_env`.
func namesVariable(table value.Object, variable string) bool {
	passed, _ := value.AsArray(table.Get("env"))
	text, reference := string(table.Value()), emitters.EnvOpen+variable
	return strings.Contains(text, reference+"}") || strings.Contains(text, reference+":-") ||
		slices.ContainsFunc(append(passed, table.Get("bearer_token_env")), func(name value.JSON) bool {
			return value.Text(name) == variable
		})
}
