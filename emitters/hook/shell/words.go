package shell

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// unknown replaces text that cannot be known without running the line, such as the output of $(date). It looks like an
// unknown variable, so the matcher treats it as one.
const unknown = "$_"

// environment gives package expand the variables that the line has set so far.
type environment struct{ *reader }

func (environment) Each(func(string, expand.Variable) bool) {}

func (e environment) Get(name string) expand.Variable {
	values, known := e.variables[name]
	switch position, err := strconv.Atoi(name); {
	case name == "PWD":
		values = e.dirs[:1]
	case err == nil && position >= 1 && position <= len(e.variables["@"]):
		values = e.variables["@"][position-1 : position]
	case !known && name == "IFS":
		return expand.Variable{}
	case !known:
		values = []string{"$" + name}
	}
	if len(values) == 1 && name != "@" {
		return expand.Variable{Set: true, Kind: expand.String, Str: values[0]}
	}
	return expand.Variable{Set: true, Kind: expand.Indexed, List: values}
}

// expander records the commands in a word's substitutions, and returns the config for expanding the word. It walks the
// word itself, because package expand would skip some substitutions, such as $(a) in ${X:-$(a)}.
func (r *reader) expander(word *syntax.Word) *expand.Config {
	outputs := map[*syntax.CmdSubst]string{}
	syntax.Walk(word, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.CmdSubst:
			outputs[node] = r.substitution(node.Stmts)
			return false
		case *syntax.ProcSubst:
			r.substitution(node.Stmts)
			return false
		case *syntax.ParamExp, *syntax.ArithmExp:
			r.addForm(Expansion)
		}
		return true
	})
	return &expand.Config{
		Env:       environment{r},
		ProcSubst: func(*syntax.ProcSubst) (string, error) { return unknown, nil },
		CmdSubst: func(w io.Writer, node *syntax.CmdSubst) error {
			output := outputs[node]
			if output == "" {
				output = unknown
			}
			_, err := io.WriteString(w, output)
			return err
		},
	}
}

// words expands words twice: with globs left as they are, and with globs replaced by files.
func (r *reader) words(words []*syntax.Word) (withGlobs, withFiles []string) {
	for _, word := range words {
		if text := word.Lit(); text != "" && !strings.ContainsAny(text, `\~*?[{`) {
			withGlobs, withFiles = append(withGlobs, text), append(withFiles, text)
			continue
		}
		if slices.ContainsFunc(word.Parts, hasPattern) {
			r.addForm(Expansion)
		}
		config := r.expander(word)
		fields := r.fields(config, word)
		withGlobs = append(withGlobs, fields...)
		if !strings.ContainsAny(strings.Join(fields, ""), "*?[") {
			withFiles = append(withFiles, fields...)
			continue
		}
		config.ReadDir2 = r.readDirectory
		dirs := r.dirs
		for i := range dirs {
			r.dirs = dirs[i:]
			withFiles = append(withFiles, r.fields(config, word)...)
		}
		r.dirs, withFiles = dirs, slices.Compact(withFiles)
	}
	return withGlobs, withFiles
}

func hasPattern(part syntax.WordPart) bool {
	literal, ok := part.(*syntax.Lit)
	return ok && strings.ContainsAny(literal.Value, "~*?[{")
}

func (r *reader) fields(config *expand.Config, word *syntax.Word) (fields []string) {
	for field, err := range expand.FieldsSeq(config, word) {
		if err != nil || !r.spend(1+len(field)/100) {
			r.Unparsed = append(r.Unparsed, r.source)
			return append(fields, unknown)
		}
		fields = append(fields, field)
	}
	return fields
}

func (r *reader) readDirectory(dir string) ([]fs.DirEntry, error) {
	if r.directoryReads++; r.directoryReads > maxDirectoryReads {
		return nil, nil
	}
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) {
		return nil, nil // a glob matches nothing there in the shell either
	}
	return entries, err
}

func areDirectories(dirs []string) bool {
	return !slices.ContainsFunc(dirs, func(dir string) bool {
		info, err := os.Stat(dir)
		return err != nil || !info.IsDir()
	})
}

// assign remembers the variables, and returns the assignments as words.
func (r *reader) assign(assignments []*syntax.Assign) (words []string) {
	for _, assignment := range assignments {
		var values []string
		if assignment.Index != nil {
			r.children(assignment.Index)
		}
		if assignment.Array != nil {
			for _, element := range assignment.Array.Elems {
				values = append(values, r.value(element.Value))
			}
		} else {
			values = []string{r.value(assignment.Value)}
		}
		switch {
		case assignment.Name == nil:
			words = append(words, values...)
		case assignment.Naked:
			words = append(words, assignment.Name.Value)
		default:
			name := assignment.Name.Value
			if assignment.Append && assignment.Array == nil {
				values[0] = strings.Join(r.variables[name], " ") + values[0]
			} else if assignment.Append {
				values = slices.Concat(r.variables[name], values)
			}
			if text := strings.Join(values, " "); r.spend(len(text) / 100) {
				r.variables[name], words = values, append(words, name+"="+text)
			}
		}
	}
	return words
}

// value expands a word into one string, as the shell does on the right of an assignment: spaces do not split it.
func (r *reader) value(word *syntax.Word) string {
	if word == nil {
		return ""
	}
	text, err := expand.Literal(r.expander(word), word)
	if err != nil {
		r.Unparsed = append(r.Unparsed, r.source)
	}
	return text
}

func (r *reader) hereDocument(redirect *syntax.Redirect) string {
	if redirect.Hdoc == nil {
		return ""
	}
	if delimiter := redirect.Word.Lit(); delimiter == "" || strings.Contains(delimiter, `\`) {
		return redirect.Hdoc.Lit() // a quoted delimiter turns expansion off
	}
	text, err := expand.Document(r.expander(redirect.Hdoc), redirect.Hdoc)
	if err != nil {
		r.Unparsed = append(r.Unparsed, r.source)
	}
	return text
}
