package shell

import (
	"path/filepath"
	"slices"
	"strings"
)

// access is what a program does with a file.
type access uint8

const (
	reads access = 1 << iota
	writes
	wholeTree
)

func (r *reader) use(path string, how access, forms ...Form) {
	if path == "" || path == "-" || !r.spend(1) {
		return
	}
	forms = slices.Concat(forms, r.within, []Form{FileInShell})
	for _, dir := range r.dirs {
		file := File{Path: Absolute(dir, path), Tree: how&wholeTree != 0, Forms: forms}
		if how&reads != 0 {
			r.Files = append(r.Files, file)
		}
		if file.Write = true; how&writes != 0 {
			r.Files = append(r.Files, file)
		}
	}
}

func (r *reader) useAll(paths []string, how access, forms ...Form) {
	for _, path := range paths {
		r.use(path, how, forms...)
	}
}

// files records the files that a command reads and writes, if its program is a well-known one such as cat or rm.
func (r *reader) files(program string, args []string) {
	operands := func(valueOptions string) []string {
		_, operands := allOptions(args, valueOptions)
		return operands
	}
	switch program {
	case "cat", "tac", "head", "tail", "less", "more", "bat", "nl", "od", "xxd", "hexdump", "strings", "base64",
		"wc", "cut", "paste", "join", "comm", "cmp", "uniq", "rev", "fold", "column", "zcat", "md5sum", "sha256sum":
		r.useAll(operands(""), reads)
	case "diff":
		r.useAll(operands("-x --exclude -I"), reads)
	case "source", ".":
		r.useAll(args[:min(1, len(args))], reads, SourcedFile)
	case "sort":
		options, files := allOptions(args, "-o --output -k -t")
		r.useAll(files, reads)
		r.useAll(options.values("-o", "--output"), writes)
	case "grep", "egrep", "fgrep", "rg", "ag":
		options, files := r.afterExpression(args,
			"-m -A -B -C -g --glob -t --type --include --exclude --exclude-dir --max-count --context")
		r.useAll(append(files, options.values("--include", "-g", "--glob")...), reads)
	case "sed", "perl", "awk", "gawk":
		options, files := r.afterExpression(args, map[string]string{"awk": "-F -v -i", "gawk": "-F -v -i"}[program])
		r.useAll(files, reads)
		if options.has("-i", "--in-place") {
			r.useAll(files, writes)
		}
	case "jq", "yq":
		options, words := allOptions(args, "--indent")
		files := words[min(1, len(words)):]
		r.useAll(files, reads)
		if options.has("-i", "--inplace") {
			r.useAll(files, writes)
		}
	case "tee", "touch", "truncate", "shred", "unlink", "mkdir", "rmdir", "chmod", "chown", "sponge":
		r.useAll(operands("--reference"), writes)
	case "vi", "vim", "nano", "ed", "ex":
		r.useAll(operands(""), reads|writes)
	case "rm":
		r.useAll(operands(""), writes|wholeTree)
	case "cp", "install", "rsync", "scp":
		r.copy(program, args, reads|wholeTree)
	case "mv":
		r.copy(program, args, reads|writes|wholeTree)
	case "ln":
		r.copy(program, args, reads)
	case "tar", "zip":
		r.useAll(operands("-x --exclude"), reads|wholeTree)
		if options, _ := allOptions(args, "-C --directory"); program == "tar" && extracts(args) {
			r.useAll(options.values("-C", "--directory"), writes)
		}
	case "unzip":
		options, _ := allOptions(args, "-d")
		r.useAll(options.values("-d"), writes)
	case "patch":
		files := operands("-i --input -p --strip -d --directory")
		r.useAll(files[:min(1, len(files))], writes)
	case "dd":
		for _, arg := range args {
			name, path, _ := strings.Cut(arg, "=")
			r.use(path, map[string]access{"if": reads, "of": writes}[name])
		}
	case "curl":
		options, _ := allOptions(args, "-o --output -T --upload-file -d --data --data-binary -F --form")
		r.useAll(options.values("-o", "--output"), writes)
		r.useAll(options.values("-T", "--upload-file"), reads)
		for _, data := range options.values("-d", "--data", "--data-binary", "-F", "--form") {
			_, path, _ := strings.Cut(data, "@")
			r.use(path, reads)
		}
	case "wget":
		options, _ := allOptions(args, "-O --output-document")
		r.useAll(options.values("-O", "--output-document"), writes)
	}
}

// extracts reports whether the arguments of tar make it write the files of an archive.
func extracts(args []string) bool {
	for i, arg := range args {
		isLetters := !strings.HasPrefix(arg, "--") && (i == 0 || strings.HasPrefix(arg, "-")) // as in `tar xf`
		if arg == "--extract" || arg == "--get" || isLetters && strings.Contains(arg, "x") {
			return true
		}
	}
	return false
}

// gitFiles records the files that a subcommand of git shows or overwrites.
func (r *reader) gitFiles(subcommand string, args []string) {
	options, operands := allOptions(args, "-s --source -L -e --exclude")
	var afterDashes []string // an argument before "--" may be a revision; those after it are always paths
	if i := slices.Index(args, "--"); i >= 0 {
		afterDashes = args[i+1:]
	}
	switch subcommand {
	case "rm", "mv", "diff", "grep":
		r.files(subcommand, args)
	case "restore":
		if !options.has("--staged", "-S") || options.has("--worktree", "-W") {
			r.useAll(operands, writes)
		}
	case "clean":
		if !options.has("-n", "--dry-run") {
			r.useAll(operands, writes)
		}
	case "checkout":
		r.useAll(afterDashes, writes)
	case "blame":
		r.useAll(operands, reads)
	case "log":
		if options.has("-p", "--patch") {
			r.useAll(afterDashes, reads)
		}
	case "show":
		r.useAll(afterDashes, reads)
		for _, object := range operands {
			_, path, _ := strings.Cut(object, ":")
			r.use(path, reads)
		}
	}
}

// afterExpression returns the options and the files of a program such as grep or sed. The first operand is the pattern
// or script, and not a file, unless -e or -f gives the pattern or script.
func (r *reader) afterExpression(args []string, valueOptions string) (options, []string) {
	options, operands := allOptions(args, "-e --regexp --expression -f --file "+valueOptions)
	r.useAll(options.values("-f", "--file"), reads)
	if !options.has("-e", "--regexp", "--expression", "-f", "--file") {
		operands = operands[min(1, len(operands)):]
	}
	return options, operands
}

// copy records the sources and the destination of a program such as cp.
func (r *reader) copy(program string, args []string, sourceAccess access) {
	valueOptions := "-t --target-directory"
	if program == "rsync" || program == "scp" {
		valueOptions = "--exclude --include -e -i"
	}
	options, sources := allOptions(args, valueOptions)
	destination := options.value("-t", "--target-directory")
	if destination == "" && len(sources) > 1 {
		sources, destination = sources[:len(sources)-1], sources[len(sources)-1]
	}
	r.useAll(sources, sourceAccess)
	r.use(destination, writes)
	isDirectory := func(dir string) bool { return areDirectories([]string{Absolute(dir, destination)}) }
	if len(sources) == 1 && !strings.HasSuffix(destination, "/") && !slices.ContainsFunc(r.dirs, isDirectory) {
		return
	}
	for _, source := range sources {
		r.use(filepath.Join(destination, filepath.Base(source)), writes)
	}
}
