package source

import (
	"errors"
	"fmt"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"cinch/generations"
)

// withShellHome replaces each {home} in a shell line with a placeholder for the user's home. There is one placeholder
// for each kind of quoting: none, double or single. A line without {home} is not parsed, so it may use the syntax of
// any shell.
func withShellHome(line string) (string, error) {
	plain := replaceHome(line, func(int) string { return "/home/" }) // the same length keeps the offsets valid
	if plain == line {
		return line, nil
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(plain), "")
	if err != nil {
		return "", fmt.Errorf("contains {home}, but is not a valid shell line: %w", err)
	}
	quoting := quotingOf(file, len(line))
	line = replaceHome(line, func(offset int) string {
		placeholder := placeholders()[quoting[offset]]
		if placeholder == "" || offset > 0 && line[offset-1] == '\\' && quoting[offset] != inSingle {
			err = errors.New("{home} cannot follow a backslash, or be in a here-document or in $'...'; write $HOME")
		}
		return placeholder
	})
	return line, err
}

type quoting uint8

const (
	inWord quoting = iota
	inDouble
	inSingle
	inOther
)

func placeholders() [4]string {
	return [4]string{
		inWord: generations.HomeInWord, inDouble: generations.HomeInDouble, inSingle: generations.HomeInSingle,
	}
}

// quotingOf returns the quoting of each byte of a parsed shell line. Where quotes and $(...) are nested, the innermost
// counts, because syntax.Walk visits it last.
func quotingOf(file *syntax.File, size int) []quoting {
	bytes := make([]quoting, size)
	mark := func(n syntax.Node, q quoting) {
		for i := int(n.Pos().Offset()); i < min(int(n.End().Offset()), size); i++ {
			bytes[i] = q
		}
	}
	syntax.Walk(file, func(n syntax.Node) bool {
		switch n := n.(type) {
		case *syntax.DblQuoted:
			mark(n, inDouble)
		case *syntax.CmdSubst:
			mark(n, inWord)
		case *syntax.SglQuoted:
			mark(n, inSingle)
			if n.Dollar {
				mark(n, inOther)
			}
		case *syntax.Redirect:
			if n.Hdoc != nil {
				mark(n.Hdoc, inOther)
			}
		}
		return true
	})
	return bytes
}
