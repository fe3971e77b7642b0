// Package shell works out, without running anything, which commands a shell line
// would run and which files it would read or write. It does not look into scripts.
package shell

import (
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"cinch/emitters/hook/patch"
)

// Form is a way of writing a command, or of using a file, that an agent's own rules may fail to match.
type Form string

// If one of these forms occurs anywhere in a line, it applies to every command of that line.
const (
	Chain        Form = "chain"        // a && b, a; b, a | b
	Redirection  Form = "redirection"  // a > file
	Expansion    Form = "expansion"    // $HOME, ~, *.go
	Assignment   Form = "assignment"   // X=1 a
	Declaration  Form = "declaration"  // export X=1
	Subshell     Form = "subshell"     // (a)
	Substitution Form = "substitution" // $(a)
	Compound     Form = "compound"     // a loop, an if, a function
)

// These forms belong to one command.
const (
	Respelling  Form = "respelling"   // quotes, escapes, variables or extra spaces in the words that a rule names
	FullPath    Form = "full-path"    // /usr/bin/a
	Wrapper     Form = "wrapper"      // env a, sudo a
	RareWrapper Form = "rare-wrapper" // find -exec a, busybox a, npx a, uv run a; these count as Wrapper too
	GitOptions  Form = "git-options"  // git -C dir push, for a rule on git push; this counts as Wrapper too
	NestedShell Form = "nested-shell" // sh -c a, eval a
)

// These forms belong to one use of a file.
const (
	FileInShell Form = "file-in-shell" // cat file, a > file; not the agent's own tool for files
	SourcedFile Form = "sourced-file"  // source file
	UnnamedFile Form = "unnamed-file"  // cat fi*, rm -r dir
	LinkedFile  Form = "linked-file"   // a symlink that leads to the file
)

// Forms lists all forms.
func Forms() []Form {
	return []Form{
		Chain, Redirection, Expansion, Assignment, Declaration, Subshell, Substitution, Compound,
		Respelling, FullPath, Wrapper, RareWrapper, GitOptions, NestedShell,
		FileInShell, SourcedFile, UnnamedFile, LinkedFile,
	}
}

// Effects is what a line would do.
type Effects struct {
	// Commands lists every command that would run. `sudo rm x` gives two: `sudo rm x` and `rm x`.
	Commands []Command
	Files    []File
	// Patches has the files of patches that are given to apply_patch, with absolute paths.
	Patches []patch.File
	// Forms lists the forms that apply to every command of the line, such as Chain.
	Forms []Form
	// Unparsed holds the parts of the line whose effects are not known.
	Unparsed []string
}

// Command is one program with its arguments.
type Command struct {
	// Words are the program and its arguments after shell expansion. A variable whose value is not known stays as
	// $NAME.
	Words []string
	// Text is the command as it was written.
	Text  string
	Forms []Form
}

// File is a use of a file.
type File struct {
	// Path is absolute. It keeps "..", because dir/.. is not the parent of dir if dir is a symlink.
	Path  string
	Write bool
	// Tree is set if the use extends to everything below a directory.
	Tree bool
	// Forms lists the ways in which the use differs from a call of the agent's own tool for files.
	Forms []Form
}

// Limits on the work for one line. What exceeds them is reported as unparsed.
const (
	maxLength         = 1 << 20
	maxBrackets       = 20_000 // the parser recurses at each bracket, and could overflow the stack
	maxSteps          = 50_000 // statements, words and scripts
	maxNestedShells   = 16
	maxDirectories    = 16
	maxDirectoryReads = 500
)

// Read returns the effects of a line that starts in dir. It reads directories to expand globs.
func Read(line, dir, home string) Effects {
	r := &reader{dirs: []string{dir}, variables: map[string][]string{"HOME": {home}}}
	r.script(line)
	if r.steps > maxSteps || r.directoryReads > maxDirectoryReads {
		r.Unparsed = append(r.Unparsed, line)
	}
	return r.Effects
}

type reader struct {
	Effects
	// dirs lists every directory that the shell may be in at this point of the line. There can be several, because a cd
	// may fail or may not run.
	dirs      []string
	variables map[string][]string
	functions map[string]*syntax.Stmt
	// source is the script that is being read. within has the forms that apply to all of that script, such as
	// NestedShell.
	source string
	within []Form

	steps, nestedShells, directoryReads int
}

// spend adds steps to the work done so far, and reports whether the total is still within maxSteps.
func (r *reader) spend(steps int) bool {
	r.steps += steps
	return r.steps <= maxSteps
}

func (r *reader) addForm(form Form) {
	if !slices.Contains(r.Forms, form) {
		r.Forms = append(r.Forms, form)
	}
}

func (r *reader) text(node syntax.Node) string {
	end := min(int(node.End().Offset()), len(r.source))
	return r.source[min(int(node.Pos().Offset()), end):end]
}

func (r *reader) script(source string) {
	brackets := strings.Count(source, "(") + strings.Count(source, "{") + strings.Count(source, "[")
	if len(source) > maxLength || brackets > maxBrackets || r.nestedShells > maxNestedShells {
		r.Unparsed = append(r.Unparsed, source)
		return
	}
	if !r.spend(len(source) / 100) {
		return
	}
	outer := r.source
	r.source = source
	r.nestedShells++
	defer func() {
		r.source = outer
		r.nestedShells--
		// mvdan.cc/sh panics on some rare expansions.
		if recover() != nil {
			r.Unparsed = append(r.Unparsed, source)
		}
	}()
	// A shell runs the statements that come before a syntax error.
	var statements []*syntax.Stmt
	for statement, err := range syntax.NewParser().StmtsSeq(strings.NewReader(source)) {
		if err != nil {
			r.Unparsed = append(r.Unparsed, source)
		} else {
			statements = append(statements, statement)
		}
	}
	r.statements(statements)
}

// statements records the effects of a list of statements, and returns as much of their output as is known.
func (r *reader) statements(list []*syntax.Stmt) (output string) {
	if len(list) > 1 {
		r.addForm(Chain)
	}
	for _, statement := range list {
		before := r.dirs
		output += r.statement(statement, "")
		_, unconditional := statement.Cmd.(*syntax.CallExpr)
		if !slices.Equal(before, r.dirs) && (!unconditional || statement.Background || !areDirectories(r.dirs)) {
			r.mayStillBeIn(before)
		}
	}
	return output
}

// mayStillBeIn adds dirs to the directories that the shell may be in, because a cd may fail or may not run.
func (r *reader) mayStillBeIn(dirs []string) {
	for _, dir := range dirs {
		if !slices.Contains(r.dirs, dir) {
			r.dirs = append(slices.Clip(r.dirs), dir)
		}
	}
	if len(r.dirs) > maxDirectories {
		r.dirs, r.Unparsed = r.dirs[:maxDirectories], append(r.Unparsed, r.source)
	}
}

// statement records the effects of a statement whose stdin is input, and returns as much of its output as is known.
func (r *reader) statement(statement *syntax.Stmt, input string) (output string) {
	if !r.spend(1) {
		return ""
	}
	if statement.Background || statement.Negated {
		r.addForm(Compound)
	}
	for _, redirect := range statement.Redirs {
		input = r.redirect(redirect, input)
	}
	before := r.dirs
	switch command := statement.Cmd.(type) {
	case nil:
	case *syntax.CallExpr:
		return r.call(command, input)
	case *syntax.BinaryCmd:
		r.addForm(Chain)
		output = r.statement(command.X, input)
		switch command.Op {
		case syntax.Pipe, syntax.PipeAll:
			r.dirs, input, output = before, output, ""
		case syntax.OrStmt:
			r.mayStillBeIn(before)
		}
		afterFirst := r.dirs
		output += r.statement(command.Y, input)
		if command.Op != syntax.AndStmt {
			r.mayStillBeIn(afterFirst)
		}
	case *syntax.Subshell:
		r.addForm(Subshell)
		output = r.statements(command.Stmts)
		r.dirs = before
	case *syntax.DeclClause:
		r.addForm(Declaration)
		words := append([]string{command.Variant.Value}, r.assign(command.Args)...)
		r.Commands = append(r.Commands, Command{Words: words, Text: r.text(command), Forms: r.within})
	case *syntax.TimeClause:
		r.addForm(Wrapper)
		r.Commands = append(r.Commands, Command{Words: []string{"time"}, Text: r.text(command), Forms: r.within})
		r.children(command)
	case *syntax.ForClause:
		r.addForm(Compound)
		r.loop(command)
	case *syntax.FuncDecl:
		r.addForm(Compound)
		r.children(command)
		r.dirs = before
		if r.functions == nil {
			r.functions = map[string]*syntax.Stmt{}
		}
		r.functions[command.Name.Value] = command.Body
	default:
		r.addForm(Compound)
		r.children(command)
	}
	return output
}

// children reads the statements and the substitutions inside a node.
func (r *reader) children(node syntax.Node) {
	syntax.Walk(node, func(child syntax.Node) bool {
		switch child := child.(type) {
		case *syntax.Stmt:
			r.statements([]*syntax.Stmt{child})
		case *syntax.CmdSubst:
			r.substitution(child.Stmts)
		case *syntax.ProcSubst:
			r.substitution(child.Stmts)
		default:
			return true
		}
		return false
	})
}

func (r *reader) substitution(list []*syntax.Stmt) (output string) {
	r.addForm(Substitution)
	before := r.dirs
	output = r.statements(list)
	r.dirs = before
	return output
}

// loop reads the body of a for loop once for each value of its variable.
func (r *reader) loop(loop *syntax.ForClause) {
	list, ok := loop.Loop.(*syntax.WordIter)
	if !ok {
		r.children(loop)
		return
	}
	_, values := r.words(list.Items)
	if len(values) == 0 {
		values = []string{unknown}
	}
	for _, value := range values {
		r.variables[list.Name.Value] = []string{value}
		r.statements(loop.Do)
	}
}

// redirect records the file that a redirection reads or writes. It returns the statement's stdin: the text of a
// here-document or here-string, or else input unchanged.
func (r *reader) redirect(redirect *syntax.Redirect, input string) string {
	r.addForm(Redirection)
	switch redirect.Op {
	case syntax.Hdoc, syntax.DashHdoc:
		return r.hereDocument(redirect)
	case syntax.WordHdoc:
		words, _ := r.words([]*syntax.Word{redirect.Word})
		return strings.Join(words, " ")
	}
	_, paths := r.words([]*syntax.Word{redirect.Word})
	for _, path := range paths {
		isDescriptor := strings.Trim(path, "0123456789-") == ""
		switch {
		case isDescriptor && (redirect.Op == syntax.DplIn || redirect.Op == syntax.DplOut):
		case redirect.Op == syntax.RdrIn:
			r.use(path, reads)
		case redirect.Op == syntax.RdrInOut:
			r.use(path, reads|writes)
		default:
			r.use(path, writes)
		}
	}
	return input
}

// Absolute joins a relative path to dir, and returns an absolute path unchanged. Unlike filepath.Join it keeps "..".
func Absolute(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return dir + "/" + path
}
