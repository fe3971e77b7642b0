package shell

import (
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"cinch/emitters/hook/patch"
)

// call records the effects of a simple command, such as `X=1 ls *.go`, and returns as much of its output as is known.
func (r *reader) call(call *syntax.CallExpr, input string) string {
	withGlobs, withFiles := r.words(call.Args)
	command := Command{Text: r.text(call), Forms: r.within}
	if len(call.Assigns) > 0 {
		r.addForm(Assignment)
		command.Words = append(r.assign(call.Assigns), withGlobs...)
		r.Commands = append(r.Commands, command)
		if len(call.Args) > 0 {
			command.Text = command.Text[min(len(command.Text), int(call.Args[0].Pos().Offset()-call.Pos().Offset())):]
		}
	}
	if !slices.Equal(withGlobs, withFiles) {
		before := r.dirs
		command.Words = withGlobs
		r.command(command, input)
		r.dirs = before
	}
	command.Words = withFiles
	return r.command(command, input)
}

// command records a command, the files that it uses and the commands that it starts. It returns as much of the output
// as is known.
func (r *reader) command(command Command, input string) string {
	if len(command.Words) == 0 || !r.spend(1+len(command.Words)/10) {
		return ""
	}
	r.Commands = append(r.Commands, command)
	program, args := filepath.Base(command.Words[0]), command.Words[1:]
	if body := r.functions[program]; body != nil {
		delete(r.functions, program) // so that a recursive function is read only once
		r.withArguments(args, func() { r.statement(body, input) })
		r.functions[program] = body
	}
	r.files(program, args)
	switch program {
	case "cd", "pushd":
		r.changeDirectory(args)
	case "popd":
		r.mayStillBeIn(r.variables["DIRSTACK"])
	case "echo", "printf", "which":
		_, operands := leadingOptions(args, "")
		if program == "printf" && len(operands) > 1 && strings.HasPrefix(operands[0], "%") {
			operands = operands[1:]
		}
		return strings.ReplaceAll(strings.Join(operands, " "), `\n`, "\n") + "\n"
	case "pwd":
		return r.dirs[0] + "\n"
	case "cat", "tee":
		return input
	case "eval":
		r.nestedShell(strings.Join(args, " "))
	case "trap":
		if _, operands := leadingOptions(args, ""); len(operands) > 0 {
			r.nestedShell(operands[0])
		}
	case "sh", "bash", "dash", "zsh", "ksh", "ash", "fish", "su":
		r.shell(program, args, input)
	case "apply_patch", "applypatch":
		r.patch(strings.Join(append(slices.Clip(args), input), "\n"))
	case "find":
		return r.find(command)
	case "git":
		r.git(command)
	default:
		return r.wrapper(command, input)
	}
	return ""
}

// wrapped reads the command that a wrapper runs, such as `rm x` in `sudo rm x`.
func (r *reader) wrapped(outer Command, words []string, input string) string {
	outer.Words = words
	return r.command(outer.with(Wrapper), input)
}

// with returns the command with one more form.
func (c Command) with(form Form) Command {
	if !slices.Contains(c.Forms, form) {
		c.Forms = append(slices.Clip(c.Forms), form)
	}
	return c
}

func (r *reader) nestedShell(script string) {
	outer := r.within
	r.within = []Form{NestedShell}
	r.script(script)
	r.within = outer
}

func (r *reader) withArguments(args []string, read func()) {
	outer := r.variables["@"]
	r.variables["@"], r.variables["*"] = args, args
	read()
	r.variables["@"], r.variables["*"] = outer, outer
}

// shell reads the script that a shell gets with -c or as its input.
func (r *reader) shell(program string, args []string, input string) {
	before := r.dirs
	defer func() { r.dirs = before }()
	if program == "su" {
		options, _ := allOptions(args, "-c --command")
		r.nestedShell(options.value("-c", "--command"))
		return
	}
	args = slices.Clone(args)
	for i, arg := range args {
		if len(arg) == 2 && arg[0] == '+' { // +e turns -e off; parse it as an option too, and not as a script
			args[i] = "-" + arg[1:]
		}
	}
	options, operands := leadingOptions(args, "-o -O --rcfile --init-file")
	switch {
	case options.has("-c") && len(operands) > 0:
		r.withArguments(operands[min(2, len(operands)):], func() { r.nestedShell(operands[0]) })
	case len(operands) == 0 || options.has("-s") || operands[0] == "-" || operands[0] == "/dev/stdin":
		r.nestedShell(input)
	default:
		r.use(operands[0], reads)
	}
}

func (r *reader) changeDirectory(args []string) {
	_, operands := leadingOptions(args, "")
	before := r.dirs
	switch {
	case len(operands) == 0:
		r.enter(strings.Join(r.variables["HOME"], ""))
	case operands[0] != "-":
		r.enter(operands[0])
	case len(r.variables["OLDPWD"]) > 0:
		r.dirs = r.variables["OLDPWD"]
	}
	r.variables["OLDPWD"] = before
	r.variables["DIRSTACK"] = append(slices.Clip(before), r.variables["DIRSTACK"]...)
	r.spend(len(r.variables["DIRSTACK"]))
}

func (r *reader) enter(dir string) {
	dirs := make([]string, len(r.dirs))
	for i, from := range r.dirs {
		dirs[i] = filepath.Clean(Absolute(from, dir))
	}
	r.dirs = slices.Compact(dirs)
}

func (r *reader) patch(text string) {
	files, err := patch.Files(text)
	if err != nil {
		r.Unparsed = append(r.Unparsed, r.source)
	}
	for _, file := range files {
		r.use(file.Path, writes)
		for _, dir := range r.dirs {
			r.Patches = append(r.Patches, file)
			r.Patches[len(r.Patches)-1].Path = Absolute(dir, file.Path)
		}
	}
}
