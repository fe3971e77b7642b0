package shell

import (
	"path/filepath"
	"slices"
	"strings"
)

// wrapperSyntax describes a wrapper, a program such as sudo that runs another command. It returns the wrapper's options
// that take a value, and the number of operands before the command, such as 1 for `timeout 5 make`.
func wrapperSyntax(program string) (valueOptions string, operands int, isWrapper bool) {
	switch program {
	case "command", "builtin", "nohup", "setsid", "busybox", "unbuffer", "noglob":
		return "", 0, true
	case "env":
		return "-u --unset -C --chdir -S --split-string -a --argv0 -P", 0, true
	case "sudo", "doas":
		return "-u --user -g --group -h --host -p --prompt -C --close-from -D --chdir -R --chroot " +
			"-r --role -t --type -T --command-timeout -U --other-user", 0, true
	case "exec":
		return "-a", 0, true
	case "time":
		return "-f --format -o --output", 0, true
	case "nice", "ionice":
		return "-n --adjustment -c --class --classdata", 0, true
	case "stdbuf":
		return "-i --input -o --output -e --error", 0, true
	case "watch":
		return "-n --interval", 0, true
	case "timeout":
		return "-k --kill-after -s --signal", 1, true
	case "flock":
		return "-w --timeout -E --conflict-exit-code", 1, true
	case "npx", "bunx", "uvx":
		return "-p --package --from --with --python", 0, true
	case "xargs":
		return "-a --arg-file -d --delimiter -E -I -J -L -n --max-args -P --max-procs -s --max-chars", 0, true
	}
	return "", 0, false
}

// runsInEnvironment reports whether a package manager's subcommand runs the command that follows it, as `uv run` does.
func runsInEnvironment(program, subcommand string) bool {
	return subcommand == "run" && slices.Contains([]string{"uv", "poetry", "pipenv", "pdm"}, program) ||
		subcommand == "exec" && slices.Contains([]string{"npm", "pnpm", "yarn", "bundle"}, program) ||
		subcommand == "dlx" && slices.Contains([]string{"pnpm", "yarn"}, program)
}

// wrapper reads the command that env, sudo and the like run.
func (r *reader) wrapper(command Command, input string) string {
	program := filepath.Base(command.Words[0])
	if len(command.Words) > 2 && runsInEnvironment(program, command.Words[1]) {
		_, words := leadingOptions(command.Words[2:], "-p --python --with --package --project --group --extra")
		return r.wrapped(command.with(RareWrapper), words, input)
	}
	valueOptions, skipped, isWrapper := wrapperSyntax(program)
	if !isWrapper {
		return ""
	}
	options, words := leadingOptions(command.Words[1:], valueOptions)
	words = words[min(skipped, len(words)):]
	switch program {
	case "busybox", "unbuffer", "npx", "bunx", "uvx":
		command = command.with(RareWrapper)
	case "command":
		if options.has("-v", "-V") {
			return strings.Join(words, "\n")
		}
	case "env", "sudo":
		if dir := options.value("--chdir", map[string]string{"env": "-C", "sudo": "-D"}[program]); dir != "" {
			defer func(before []string) { r.dirs = before }(r.dirs)
			r.enter(dir)
		}
		for len(words) > 0 && (words[0] == "-" || strings.Contains(words[0], "=")) {
			words = words[1:]
		}
		if script := options.value("-S", "--split-string"); script != "" {
			r.nestedShell("env " + script + " " + strings.Join(words, " "))
		}
	case "watch":
		r.nestedShell(strings.Join(words, " "))
	case "flock":
		if len(words) > 1 && words[0] == "-c" {
			r.nestedShell(words[1])
		}
	case "xargs":
		if file := options.value("-a", "--arg-file"); file != "" {
			r.use(file, reads)
		}
		if placeholder := options.value("-I", "-J"); placeholder != "" && input != "" {
			r.forEach(command, words, placeholder, strings.Split(strings.TrimSpace(input), "\n"))
			return ""
		}
		words, input = slices.Concat(words, strings.Fields(input)), ""
	}
	return r.wrapped(command, words, input)
}

// forEach records the command in words once for each of values, with placeholder replaced by the value. The placeholder
// is, for example, the {} of `find -exec rm {} +`.
func (r *reader) forEach(outer Command, words []string, placeholder string, values []string) {
	for _, value := range values {
		filled := make([]string, len(words))
		for i, word := range words {
			if !r.spend(strings.Count(word, placeholder) * (1 + len(value)/100)) {
				return
			}
			filled[i] = strings.ReplaceAll(word, placeholder, value)
		}
		r.wrapped(outer, filled, "")
	}
}

// find records the effects of a find command without searching the disk. It assumes that `find a b -name x` finds a/x
// and b/x, and returns those paths as the output.
func (r *reader) find(command Command) string {
	args := command.Words[1:]
	var starts, found []string
	for len(args) > 0 && !strings.HasPrefix(args[0], "-") && args[0] != "!" && args[0] != "(" {
		starts, args = append(starts, args[0]), args[1:]
	}
	if starts == nil {
		starts = []string{"."}
	}
	for i, arg := range args {
		negated := i > 0 && (args[i-1] == "!" || args[i-1] == "-not")
		if (arg == "-name" || arg == "-iname") && i+1 < len(args) && !negated && r.spend(len(starts)) {
			for _, start := range starts {
				found = append(found, start+"/"+args[i+1])
			}
		}
	}
	if found == nil {
		found = starts
	}
	for i, arg := range args {
		switch arg {
		case "-delete":
			for _, path := range found {
				r.use(path, writes)
			}
		case "-exec", "-execdir", "-ok", "-okdir":
			words := args[i+1:]
			if end := slices.IndexFunc(words, func(word string) bool { return word == ";" || word == "+" }); end >= 0 {
				words = words[:end]
			}
			r.forEach(command.with(RareWrapper), words, "{}", found)
		}
	}
	return strings.Join(found, "\n")
}

// git reads `git -C dir push` as `git push` too, and finds the files of a few subcommands.
func (r *reader) git(command Command) {
	options, words := leadingOptions(command.Words[1:], "-C -c --git-dir --work-tree --namespace")
	defer func(before []string) { r.dirs = before }(r.dirs)
	r.enter(options.value("-C"))
	switch {
	case len(words) < len(command.Words)-1:
		r.wrapped(command.with(GitOptions), append([]string{"git"}, words...), "")
	case len(words) > 0 && !slices.Contains(words, "--cached"):
		r.gitFiles(words[0], words[1:])
	}
}
