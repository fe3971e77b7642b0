package host

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"cinch/emitters"
	"cinch/generations"
	"cinch/generations/content"
	"cinch/internal/disk"
)

// Repository gives facts about the files around a project's outputs. Most builds need few of them, and a large
// repository is slow to search, so each fact is read only when the build asks for it. Paths are relative to the
// project's root.
type Repository struct {
	machine Machine
	// root is the project's directory, with links resolved. top is the top directory of the git checkout that holds the
	// project, or "" if there is none.
	root, top string
	// filters holds, by absolute path, the ignore rules for the names in a directory.
	filters map[string]*content.Filter
	links   linkEnds
	// nested holds the results of FindNested, by the names that it was given.
	nested map[string][]generations.Path
}

// Repository opens the machine's project.
func (m Machine) Repository() (r *Repository, err error) {
	if m.unread == nil {
		m.unread = map[generations.Path]error{}
	}
	r = &Repository{
		machine: m, filters: map[string]*content.Filter{}, links: linkEnds{}, nested: map[string][]generations.Path{},
	}
	if r.root, err = filepath.EvalSymlinks(m.Site.Project); err != nil {
		return nil, err
	}
	r.top = GitTop(r.root)
	outer := &content.Filter{}
	if r.top != "" && r.top != r.root {
		r.filters[filepath.Dir(r.top)] = outer
		if outer, err = r.filterIn(filepath.Dir(r.root)); err != nil {
			return nil, err
		}
	}
	// A checkout may ignore the whole project, as a dotfiles repository in the home directory often does. The project
	// is not committed there, so it counts as being in no checkout.
	if outer.Ignores(r.root, true) {
		r.top, outer = "", &content.Filter{}
	}
	r.filters[filepath.Dir(r.root)] = outer
	return r, nil
}

// GitTop returns the top directory of the git checkout that holds a directory, or "".
func GitTop(dir string) string {
	// Any error but "does not exist" counts as a checkout. ENOTDIR means that .git is a file, as in a worktree. Any
	// other error is left for git to report when it runs.
	if _, err := os.Stat(filepath.Join(dir, ".git/HEAD")); !errors.Is(err, fs.ErrNotExist) {
		return dir
	} else if dir == filepath.Dir(dir) {
		return ""
	}
	return GitTop(filepath.Dir(dir))
}

// filterIn returns the rules of the ignore files in and above the directory at an absolute path.
func (r *Repository) filterIn(dir string) (filter *content.Filter, err error) {
	if filter = r.filters[dir]; filter != nil {
		return filter, nil
	} else if filter, err = r.filterIn(filepath.Dir(dir)); err != nil {
		return nil, err
	}
	file := filepath.Join(dir, content.IgnoreFile)
	info, err := disk.Lstat(file)
	if err == nil && info.Type == disk.Regular && !r.machine.Site.LeadsOutside(generations.Path(file)) {
		var text []byte
		text, err = disk.ReadFile(file, content.MaxIgnoreFile)
		filter = filter.With(dir, text)
	}
	r.filters[dir] = filter
	return filter, unlessUnreachable(err)
}

// unlessUnreachable returns err, or nil if err says that the user may not read a path or that a part of the path is not
// a directory. A search skips such a path, and does not fail.
func unlessUnreachable(err error) error {
	if errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.ENOTDIR) {
		return nil
	}
	return err
}

// IgnoreRules returns a function that reports whether a path below dir is ignored. The function uses the .gitignore
// files in dir and above it.
func (r *Repository) IgnoreRules(
	dir generations.Path,
) (matches func(file generations.Path, isDir bool) bool, err error) {
	filter, err := r.filterIn(filepath.Join(r.root, string(dir)))
	return func(file generations.Path, isDir bool) bool {
		for ; file != "."; file, isDir = file.Dir(), true {
			if filter.Skips(r.root+"/"+string(file), isDir) {
				return true
			}
		}
		return false
	}, err
}

// Untracked returns each of paths for which git tracks neither the path itself nor a file below it.
func (r *Repository) Untracked(paths []generations.Path) ([]generations.Path, error) {
	if r.top == "" || len(paths) == 0 {
		return paths, nil
	}
	arguments := []string{"-c", "core.fsmonitor=false", "--literal-pathspecs", "ls-files", "-z", "--"}
	for _, file := range paths {
		arguments = append(arguments, r.fromTop(file))
	}
	list, err := r.machine.Git(r.top, arguments...)
	if err != nil {
		return nil, fmt.Errorf("cannot ask git which files it tracks: %w", err)
	}
	tracked := map[string]bool{}
	for file := range strings.SplitSeq(string(list), "\x00") {
		for ; file != "" && file != "."; file = path.Dir(file) {
			tracked[file] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(paths), func(file generations.Path) bool {
		return tracked[r.fromTop(file)]
	}), nil
}

// Relative turns an absolute path without links into a path relative to the project's root. It reports whether the path
// is inside the project.
func (r *Repository) Relative(real string) (generations.Path, bool) {
	rel, inside := generations.Below(r.root, real)
	return generations.Path(path.Clean(rel)), inside
}

// Follow returns the absolute path that a path leads to, and the number of links on the way.
func (r *Repository) Follow(file generations.Path) (end string, links int) {
	found := r.links.follow(r.root+"/"+string(file), 0)
	return found.path, found.links
}

// OwnText returns the user's own text in a file of instructions: all that is outside cinch's blocks. If the path has a
// link in it, OwnText reads nothing, and only sets Linked.
func (r *Repository) OwnText(file generations.Path) emitters.OwnText {
	if _, links := r.Follow(file); links > 0 {
		return emitters.OwnText{Linked: true}
	}
	return r.machine.ownText(file)
}

// IsDir reports whether a path is a directory as git sees it, so a link to a directory is none.
func (r *Repository) IsDir(file generations.Path) bool {
	info, err := os.Lstat(r.machine.Site.Abs(file))
	r.machine.recordError(file, err)
	return err == nil && info.IsDir()
}

// Size returns the length of a file's text, or 0 if the project has no such file.
func (r *Repository) Size(file generations.Path) int { return len(r.machine.read(file)) }

// NestedBytes returns the most bytes of instructions that the agent can load from a project's subdirectories. Started
// in a/b, it loads both a/AGENTS.md and a/b/AGENTS.md, so their sizes add up. The result is 0 for an agent that has no
// limit on the size.
func (r *Repository) NestedBytes(t *emitters.Target) (most int, err error) {
	if r == nil || t.Agent.Instructions.ProjectMaxBytes == 0 || len(t.Places(emitters.Instructions)) == 0 {
		return 0, nil
	}
	nested, err := r.FindNested(t.Places(emitters.Instructions)[0].Path.Base())
	sizes := map[generations.Path]int{}
	for _, file := range nested {
		sizes[file.Dir()] = r.Size(file)
	}
	for dir := range sizes {
		total := 0
		for ; dir != "."; dir = dir.Dir() {
			total += sizes[dir]
		}
		most = max(most, total)
	}
	return most, err
}

// FindNested returns the files and directories in the project's subdirectories that have one of the names. It
// enters no link, no other repository, nothing that an ignore file matches, and no hidden directory.
func (r *Repository) FindNested(names ...string) (found []generations.Path, err error) {
	key := strings.Join(names, "/")
	if found, known := r.nested[key]; known {
		return found, nil
	}
	isGitDir := func(e fs.DirEntry) bool { return e.Name() == ".git" }
	var search func(dir string, filter *content.Filter) error
	search = func(dir string, filter *content.Filter) error {
		entries, err := os.ReadDir(dir)
		if err != nil {
			return unlessUnreachable(err)
		} else if dir != r.root && slices.ContainsFunc(entries, isGitDir) {
			return nil
		} else if slices.ContainsFunc(entries, content.IsIgnoreFile) {
			filter, err = r.filterIn(dir)
		}
		for i := 0; i < len(entries) && err == nil; i++ {
			name, isDir := entries[i].Name(), entries[i].IsDir()
			isWanted := dir != r.root && slices.Contains(names, name)
			if !isWanted && (!isDir || name[0] == '.') || filter.Skips(dir+"/"+name, isDir) {
				continue
			} else if isWanted {
				found = append(found, generations.Path(path.Join(dir, name)[len(r.root)+1:]))
			} else {
				err = search(dir+"/"+name, filter)
			}
		}
		return err
	}
	if err = search(r.root, r.filters[filepath.Dir(r.root)]); err == nil {
		found, err = r.withoutExcluded(found)
	}
	if err == nil {
		r.nested[key] = found
	}
	return found, err
}

// withoutExcluded drops the untracked files that this checkout's own .git/info/exclude ignores. They are personal.
func (r *Repository) withoutExcluded(files []generations.Path) ([]generations.Path, error) {
	if r.top == "" || len(files) == 0 {
		return files, nil
	}
	excludes, err := r.ExcludeRules()
	if excludes == nil {
		return files, err
	}
	excluded, err := r.Untracked(slices.DeleteFunc(slices.Clone(files), func(file generations.Path) bool {
		return !excludes(file)
	}))
	return slices.DeleteFunc(files, func(file generations.Path) bool { return slices.Contains(excluded, file) }), err
}
