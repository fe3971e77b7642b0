package capture

import (
	"cmp"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"cinch/emitters"
	"cinch/generations"
	"cinch/internal/disk"
)

// real resolves every link in an entry's path. It ignores errors, since reading the path reports them.
func (r *run) real(path generations.Path) string {
	if r.realPaths[path] == "" {
		real, _ := r.resolver.Path(r.site.Abs(path))
		if r.resolver.LinkTarget(real) != "" {
			real = realPath(real)
		}
		r.realPaths[path] = real
	}
	return r.realPaths[path]
}

// link returns the first link on the way from the home or the project's root to an entry's path, or "".
func (r *run) link(path generations.Path) (link generations.Path) {
	for ; path != "~" && path != path.Dir(); path = path.Dir() {
		abs := r.site.Abs(path)
		if parent := r.resolver.Dir(filepath.Dir(abs)).Path; r.real(path) != filepath.Join(parent, filepath.Base(abs)) {
			link = path
		}
		isHome := slices.ContainsFunc(r.targets, func(t *emitters.Target) bool { return t.Home == path })
		if isHome && path.IsAbs() {
			break
		}
	}
	return link
}

// linkedSourcePath returns the path in the source that an entry's path leads to through a link. It returns "" if
// the entry is not linked into the source's directory.
func (r *run) linkedSourcePath(path generations.Path) string {
	rel, inside := generations.Below(r.sources.draft.Dir, r.real(path))
	if !inside || strings.HasPrefix(rel, "@") || r.link(path) == "" {
		return ""
	}
	return rel
}

// isAbsent reports whether nothing exists at path. A path that cannot be examined is not absent, so the caller
// goes on to read it and reports the error.
func isAbsent(path string) bool {
	info, err := disk.Lstat(path)
	return info.Type == disk.Absent && (err == nil || errors.Is(err, syscall.ENOTDIR))
}

func realPath(path string) string {
	real, _ := filepath.EvalSymlinks(path) // a path that cannot be resolved is returned as it is
	return cmp.Or(real, path)
}

// shortReal writes the user's home directory in dir as ~. That also works if the home is reached through a symlink and
// dir has the resolved path.
func shortReal(site generations.Site, dir string) generations.Path {
	return generations.Site{Home: realPath(site.Home)}.Short(string(site.Short(dir)))
}
