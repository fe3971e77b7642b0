package host

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"cinch/generations"
	"cinch/generations/content"
	"cinch/internal/disk"
)

// This file tells what git ignores in this checkout. The answers differ between machines, since they include the user's
// own exclude files.

// InCheckout reports whether the project is in a git checkout, from which its files can be committed.
func (r *Repository) InCheckout() bool { return r.top != "" }

// ExcludeRules returns a function that reports whether .git/info/exclude matches a file. It returns nil if there are
// no such rules. It does not run git.
func (r *Repository) ExcludeRules() (matches func(file generations.Path) bool, err error) {
	// In a worktree or a submodule, .git is a file that names the real directory. A worktree's directory in turn has
	// the file commondir, which names the directory that all worktrees share.
	dir := followPointer(filepath.Join(r.top, ".git"), r.top, "gitdir: ", filepath.Join(r.top, ".git"))
	dir = followPointer(filepath.Join(dir, "commondir"), dir, "", dir)
	text, err := disk.ReadFile(filepath.Join(dir, "info/exclude"), content.MaxIgnoreFile)
	if !errors.Is(err, fs.ErrNotExist) && unlessUnreachable(err) != nil {
		return nil, err
	}
	isRule := func(line []byte) bool { return len(line) > 0 && line[0] != '#' }
	if !slices.ContainsFunc(bytes.Split(text, []byte("\n")), isRule) {
		return nil, nil
	}
	filter := content.Filter{}.With(r.top, text)
	return func(file generations.Path) bool { return filter.Ignores(r.root+"/"+string(file), false) }, nil
}

// followPointer returns the path that one of git's files holds after prefix. A relative path starts at dir. If there
// is no such file, it returns otherwise.
func followPointer(file, dir, prefix, otherwise string) string {
	const maxPointer = 8 << 10
	text, err := disk.ReadFile(file, maxPointer)
	target, found := strings.CutPrefix(strings.TrimSpace(string(text)), prefix)
	if err != nil || !found {
		return otherwise
	} else if filepath.IsAbs(target) {
		return target
	}
	return filepath.Join(dir, target)
}

// IgnoredBelow asks git which untracked files in dir it ignores. It returns a function that reports whether a path is
// such a file or directory, or leads to one. It returns nil if git ignores nothing there.
func (r *Repository) IgnoredBelow(dir generations.Path) (ignores func(file generations.Path) bool, err error) {
	list, err := r.machine.Git(r.top, "-c", "core.fsmonitor=false", "--literal-pathspecs", "ls-files", "-z",
		"--others", "--ignored", "--exclude-standard", "--directory", "--", r.fromTop(dir))
	if err != nil {
		return nil, fmt.Errorf("cannot ask git which files it ignores: %w", err)
	} else if len(list) == 0 {
		return nil, nil
	}
	ignored := map[string]bool{}
	for name := range strings.SplitSeq(strings.TrimSuffix(string(list), "\x00"), "\x00") {
		ignored[filepath.Join(r.top, name)] = true
	}
	return func(file generations.Path) bool {
		end, _ := r.Follow(file)
		for _, at := range []string{filepath.Join(r.root, string(file)), end} {
			for ; len(at) > len(r.top); at = filepath.Dir(at) {
				if ignored[at] {
					return true
				}
			}
		}
		return false
	}, nil
}

// Committable returns those of files that `git add -A` would stage, were they written: the files that git tracks or
// does not ignore. A file about which git gives no answer counts as committable.
func (r *Repository) Committable(files []generations.Path) []generations.Path {
	const filesPerRun = 500 // keeps the command line below the system's limit
	ignored := map[string]bool{}
	for some := range slices.Chunk(files, filesPerRun) {
		arguments := []string{"-c", "core.fsmonitor=false", "-c", "core.quotePath=false", "check-ignore", "--"}
		for _, file := range some {
			arguments = append(arguments, r.endFromTop(file))
		}
		list, _ := r.machine.Git(r.top, arguments...) // it also fails if git ignores none of the files
		for name := range strings.SplitSeq(string(list), "\n") {
			ignored[name] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(files), func(file generations.Path) bool {
		return ignored[r.endFromTop(file)]
	})
}

// fromTop returns a path as seen from the checkout's top directory. git must run there: inside a git hook GIT_DIR may
// be set, and git then treats its working directory as the top.
func (r *Repository) fromTop(file generations.Path) string {
	return strings.TrimPrefix(r.root+"/"+string(file), r.top+"/")
}

// endFromTop is like fromTop for the path that file leads to, since git refuses a path with a link in it.
func (r *Repository) endFromTop(file generations.Path) string {
	end, _ := r.Follow(file)
	return strings.TrimPrefix(end, r.top+"/")
}
