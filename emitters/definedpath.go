package emitters

import (
	"path"
	"strings"
)

// DefinedPath is a file or directory as an agent's definition writes it: "~/..." below the user's home, "./..." from a
// project's root, and otherwise relative to the agent's own directory. A "*" stands for the owner's Bundle, such as
// "cinch-dotfiles". Target.Path resolves a DefinedPath for one target.
type DefinedPath string

// Join returns the path of something below the directory p.
func (p DefinedPath) Join(names ...string) DefinedPath {
	return DefinedPath(path.Join(string(p), strings.Join(names, "/")))
}

// Base returns the last name in p.
func (p DefinedPath) Base() string { return path.Base(string(p)) }

// With returns p with text in the place of a placeholder, such as "*".
func (p DefinedPath) With(placeholder, text string) DefinedPath {
	return DefinedPath(strings.ReplaceAll(string(p), placeholder, text))
}

// InAgentsHome reports whether p is relative to the agent's own directory.
func (p DefinedPath) InAgentsHome() bool {
	return p != "" && !strings.HasPrefix(string(p), "~/") && !strings.HasPrefix(string(p), "./")
}

// PerOwner reports whether p has a "*", and so names another file for each owner.
func (p DefinedPath) PerOwner() bool { return strings.Contains(string(p), "*") }
