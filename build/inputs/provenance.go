package inputs

import (
	"context"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"cinch/generations"
	"cinch/internal/disk"
)

// describeLimit is how long a switch waits to learn its source's commit.
const describeLimit = 5 * time.Second

// Describe returns the HEAD commit of the git repository that holds dir, and whether dir has uncommitted changes. The
// result is empty if dir is in no repository, or if git fails. Describe writes nothing, and runs no program that the
// repository's config names.
func Describe(ctx context.Context, env []string, dir string) (p generations.Provenance) {
	root := dir
	for ; !hasGit(root); root = filepath.Dir(root) {
		if root == filepath.Dir(root) {
			return p
		}
	}
	ctx, cancel := context.WithTimeout(ctx, describeLimit)
	defer cancel()
	// Allow no protocol: in a partial clone, git would fetch missing objects, and the repository's config could make
	// that fetch run any command.
	g := git{env: append(slices.Clone(env), "GIT_ALLOW_PROTOCOL=none"), dir: root}
	args, ok := withoutFilters(ctx, g)
	if !ok {
		return p
	}
	rel, _ := filepath.Rel(root, dir)
	args = append(args, "--no-optional-locks", "--literal-pathspecs", "status", "--porcelain=v2", "--branch",
		"--no-ahead-behind", "--no-renames", "--untracked-files=normal", "--ignore-submodules=all", "--", rel)
	status, _ := g.run(ctx, args...)
	for line := range strings.Lines(status) {
		if commit, _ := strings.CutPrefix(strings.TrimSpace(line), "# branch.oid "); isCommit(commit) {
			p.Commit = commit
		}
		p.Dirty = p.Dirty || line[0] != '#'
	}
	return p
}

func hasGit(dir string) bool {
	info, err := disk.Lstat(filepath.Join(dir, ".git"))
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
