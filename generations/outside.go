package generations

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"cinch/internal/disk"
)

// ErrOutside means that a project's file is a link to something outside the project.
var ErrOutside = errors.New("a link leads it out of the project; put a copy in the link's place")

// IsProjectFile reports whether path lies below a project's root, and not in .git. Both root and path must have their
// symlinks resolved.
func IsProjectFile(root, path string) bool {
	rest, inside := Below(root, path)
	return inside && !slices.Contains(strings.Split(strings.ToLower(rest), "/"), ".git")
}

// LeadsOutside reports whether path is inside the project as written, but resolves through symlinks to somewhere
// outside the project or in .git. A repository is not trusted, so no command reads such a path.
func (s Site) LeadsOutside(path Path) bool {
	if s.Project == "" {
		return false
	}
	root, rootErr := filepath.EvalSymlinks(s.Project)
	real, err := filepath.EvalSymlinks(s.Abs(path))
	if rootErr != nil || err != nil {
		return false // a path that cannot be resolved cannot be read either
	}
	_, inProject := Below(s.Project, s.Abs(path))
	_, inRoot := Below(root, s.Abs(path))
	return (inProject || inRoot) && !IsProjectFile(root, real)
}

// ReadFile reads at most limit bytes at an entry's path, unless that path LeadsOutside.
func (s Site) ReadFile(path Path, limit int64) ([]byte, error) {
	if s.LeadsOutside(path) {
		return nil, ErrOutside
	}
	return disk.ReadFile(s.Abs(path), limit)
}
