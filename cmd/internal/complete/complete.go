// Package complete completes a cinch command line, using kong's model of the commands and flags. The completion script
// of each shell only passes the typed words to `cinch completion`, and shows the answer.
package complete

import (
	"embed"
	"slices"
	"strings"

	"github.com/alecthomas/kong"
)

//go:embed cinch.*
var scripts embed.FS

// Script returns the script for bash, zsh or fish.
func Script(shell string) ([]byte, error) { return scripts.ReadFile("cinch." + shell) }

// Candidate is a word that the shell may offer.
type Candidate struct {
	Word string `json:"word"`
	Help string `json:"help"`
}

// Answer is what the shell should offer at the cursor.
type Answer struct {
	// Paths is "files" or "dirs" if the shell itself should offer the names of files or directories, and otherwise "".
	Paths      string      `json:"paths"`
	Candidates []Candidate `json:"candidates"`
}

// Parameter is the flag or argument whose value is being completed.
type Parameter struct {
	Command string
	// Name is the flag's name with its dashes, such as "--agent", or the argument's name.
	Name string
	// Typed is the part of the value that is typed so far.
	Typed string
	// Given maps each flag before the cursor, such as "--owner", to its value.
	Given map[string]string
}

// FlagFilter reports whether a command takes a flag. Kong's model gives every common flag to every command, but most
// commands refuse some of them.
type FlagFilter func(command *kong.Node, flag *kong.Flag) bool

// line is the state of the parser after the words before the cursor.
type line struct {
	node       *kong.Node
	takesFlag  FlagFilter
	args       int // how many positional arguments were given
	given      map[string]string
	awaiting   *kong.Flag // the flag whose value is the next word
	flagsEnded bool       // set after "--"
}

// Complete returns the completions of the last of words. The words do not include the program's name. The argument
// values supplies what kong's model cannot know, such as the numbers of generations.
func Complete(root *kong.Node, words []string, takesFlag FlagFilter, values func(Parameter) []Candidate) Answer {
	l := line{node: root, takesFlag: takesFlag, given: map[string]string{}}
	if len(words) > 1 && words[0] == "help" {
		words = words[1:]
	}
	for _, word := range words[:len(words)-1] {
		l.parse(word)
	}
	typed := words[len(words)-1]
	name, _, attached := strings.Cut(typed, "=")
	var answer Answer
	switch flag, isFlag := l.flag(name), strings.HasPrefix(typed, "-") && !l.flagsEnded; {
	case l.awaiting != nil:
		answer = l.value(l.awaiting.Value, "", typed, values)
	case isFlag && attached && flag != nil:
		answer = l.value(flag.Value, name+"=", typed, values)
	case isFlag:
		answer.Candidates = l.flags()
	case len(l.node.Children) > 0:
		answer.Candidates = l.commands(typed)
	case l.argument() != nil:
		answer = l.value(l.argument(), "", typed, values)
	case typed == "":
		answer.Candidates = l.flags()
	}
	answer.Candidates = slices.DeleteFunc(answer.Candidates, func(c Candidate) bool {
		return !strings.HasPrefix(c.Word, typed) || strings.ContainsAny(c.Word, "\t\n")
	})
	return answer
}

func (l *line) parse(word string) {
	name, value, attached := strings.Cut(word, "=")
	switch flag := l.flag(name); {
	case l.awaiting != nil:
		l.given["--"+l.awaiting.Name], l.awaiting = word, nil
	case word == "--":
		l.flagsEnded = true
	case flag != nil && !attached && !flag.IsBool():
		l.awaiting = flag
	case flag != nil:
		l.given["--"+flag.Name] = value
	case strings.HasPrefix(word, "-") && !l.flagsEnded:
	default:
		isNamed := func(child *kong.Node) bool { return child.Name == word || slices.Contains(child.Aliases, word) }
		if i := slices.IndexFunc(l.node.Children, isNamed); i < 0 {
			l.args++
		} else {
			l.node = l.node.Children[i]
		}
	}
}

func (l *line) flag(name string) *kong.Flag {
	for _, flag := range slices.Concat(l.node.AllFlags(true)...) {
		if !l.flagsEnded && (name == "--"+flag.Name || flag.Short != 0 && name == "-"+string(flag.Short)) {
			return flag
		}
	}
	return nil
}

func (l *line) flags() (list []Candidate) {
	for _, group := range slices.Backward(l.node.AllFlags(true)) {
		for _, flag := range group {
			if l.takesFlag(l.node, flag) {
				list = append(list, Candidate{"--" + flag.Name, flag.Help})
			}
		}
	}
	return list
}

// commands offers the subcommands. It adds their aliases only after the user has typed something.
func (l *line) commands(typed string) (list []Candidate) {
	var aliases []Candidate
	for _, child := range l.node.Children {
		if !child.Hidden {
			list = append(list, Candidate{child.Name, child.Help})
		}
		for _, alias := range child.Aliases {
			aliases = append(aliases, Candidate{alias, child.Help})
		}
	}
	if typed == "" {
		return list
	}
	return append(list, aliases...)
}

func (l *line) argument() *kong.Value {
	list := l.node.Positional
	if l.args < len(list) {
		return list[l.args]
	} else if len(list) > 0 && list[len(list)-1].IsCumulative() {
		return list[len(list)-1]
	}
	return nil
}

// value completes the value of a flag or argument. prefix is the part of the typed word before the value, such as
// "--agent=" in "--agent=co".
func (l *line) value(v *kong.Value, prefix, typed string, values func(Parameter) []Candidate) (answer Answer) {
	name, placeholder := v.Name, strings.ToUpper(v.Name)
	if v.Flag != nil {
		name, placeholder = "--"+name, v.Flag.PlaceHolder
	}
	switch {
	case placeholder == "DIR":
		return Answer{Paths: "dirs"}
	case placeholder == "FILE" || placeholder == "PATH":
		return Answer{Paths: "files"}
	case v.Enum != "":
		for _, word := range v.EnumSlice() {
			answer.Candidates = append(answer.Candidates, Candidate{Word: word})
		}
	default:
		if v.Flag != nil && v.IsSlice() && v.Tag.Sep > 0 {
			prefix = typed[:max(len(prefix), strings.LastIndex(typed, string(v.Tag.Sep))+1)]
		}
		answer.Candidates = values(Parameter{l.node.Name, name, typed[len(prefix):], l.given})
	}
	startsAsTyped := func(c Candidate) bool { return typed != "" && strings.HasPrefix(c.Word, typed) }
	if placeholder == "PATH|ITEM" && !slices.ContainsFunc(answer.Candidates, startsAsTyped) {
		return Answer{Paths: "files"}
	}
	for i := range answer.Candidates {
		answer.Candidates[i].Word = prefix + answer.Candidates[i].Word
	}
	return answer
}

// String formats the answer for the completion scripts. The first line is ":" and Paths. Each further line is a
// candidate's word, a tab, and the candidate's help.
func (a Answer) String() string {
	var out strings.Builder
	out.WriteString(":" + a.Paths + "\n")
	for _, c := range a.Candidates {
		out.WriteString(c.Word + "\t" + strings.Join(strings.Fields(c.Help), " ") + "\n")
	}
	return out.String()
}
