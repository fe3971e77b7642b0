package inputs

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"cinch/generations"
	"cinch/internal/disk"
)

// statusLimit is how long a switch waits for `git status`.
const statusLimit = 5 * time.Second

// Describe returns the HEAD commit of the git repository that holds dir, and whether dir has uncommitted changes. The
// result is empty if dir is in no repository, or if git fails.
func Describe(ctx context.Context, env []string, dir string) (p generations.Provenance) {
	for line := range strings.Lines(gitStatus(ctx, env, dir)) {
		if commit, _ := strings.CutPrefix(strings.TrimSpace(line), "# branch.oid "); isCommit(commit) {
			p.Commit = commit
		}
		p.Dirty = p.Dirty || line[0] != '#'
	}
	return p
}

// HasUnstagedEdit reports whether git finds a file at or below path that was changed after git wrote or staged it. A
// file with an unresolved merge conflict does not count.
func HasUnstagedEdit(ctx context.Context, env []string, path string) bool {
	for line := range strings.Lines(gitStatus(ctx, env, path)) {
		// The line of an ordinary file starts with "1 XY", where Y is "." if the file is as it was staged.
		if strings.HasPrefix(line, "1 ") && line[3] != '.' {
			return true
		}
	}
	return false
}

// gitStatus returns the output of `git status --porcelain=v2 --branch` for path, or "" if path is in no repository or
// git fails. It writes nothing, and runs no program that the repository's config names.
func gitStatus(ctx context.Context, env []string, path string) string {
	root := path
	for ; !hasGit(root); root = filepath.Dir(root) {
		if root == filepath.Dir(root) {
			return ""
		}
	}
	ctx, cancel := context.WithTimeout(ctx, statusLimit)
	defer cancel()
	// Allow no protocol: in a partial clone, git would fetch missing objects, and the repository's config could make
	// that fetch run any command.
	g := git{env: append(slices.Clone(env), "GIT_ALLOW_PROTOCOL=none"), dir: root}
	args, ok := withoutFilters(ctx, g)
	if !ok {
		return ""
	}
	rel, _ := filepath.Rel(root, path)
	args = append(args, "--no-optional-locks", "--literal-pathspecs", "status", "--porcelain=v2", "--branch",
		"--no-ahead-behind", "--no-renames", "--untracked-files=normal", "--ignore-submodules=all", "--", rel)
	status, _ := g.run(ctx, args...)
	return status
}

func hasGit(dir string) bool {
	info, err := disk.Lstat(filepath.Join(dir, ".git"))
	if errors.Is(err, syscall.ENOTDIR) { // dir is a file
		return false
	}
	return err != nil || info.Type != disk.Absent // after an error, do not describe a repository further up
}

// withoutFilters returns the options that turn off every configured filter, since `git status`
// would run a filter on a modified file. It reports false if the config cannot be read, or if a
// filter's name contains "=", which -c cannot express.
func withoutFilters(ctx context.Context, g git) (args []string, ok bool) {
	keys, err := g.run(ctx, "config", "--list", "--name-only", "-z")
	for key := range strings.SplitSeq(keys, "\x00") {
		if !strings.HasPrefix(key, "filter.") {
			continue
		} else if strings.Contains(key, "=") {
			return nil, false
		}
		args = append(args, "-c", key+"=") // an empty filter.NAME.required means false
	}
	return args, err == nil
}
