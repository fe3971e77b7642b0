package generations

import (
	"path"
	"strings"
)

// Path is a file or directory, written as manifests, ledgers and messages write it: "~/..." below the user's home,
// relative to the root in a project, and absolute elsewhere. The operating system cannot open a Path. Site.Abs turns a
// Path into an absolute path, and Site.Short does the reverse.
type Path string

// Join returns the path of something below the directory p.
func (p Path) Join(names ...string) Path { return Path(path.Join(string(p), strings.Join(names, "/"))) }

// Dir returns the directory that holds p.
func (p Path) Dir() Path { return Path(path.Dir(string(p))) }

// Base returns the last name in p.
func (p Path) Base() string { return path.Base(string(p)) }

// Ext returns the extension of the last name in p, with its dot.
func (p Path) Ext() string { return path.Ext(string(p)) }

// Below returns what follows dir in p, if p is dir or lies inside it.
func (p Path) Below(dir Path) (rest string, ok bool) { return Below(string(dir), string(p)) }

// Within reports whether p is dir or lies inside it.
func (p Path) Within(dir Path) bool {
	_, inside := p.Below(dir)
	return inside
}

// RelativeTo returns what follows dir in p, or all of p if it does not lie inside dir.
func (p Path) RelativeTo(dir Path) string { return strings.TrimPrefix(string(p), string(dir)+"/") }

// Matches reports whether p fits a pattern of path.Match. A malformed pattern fits nothing.
func (p Path) Matches(pattern Path) bool {
	fits, _ := path.Match(string(pattern), string(p))
	return fits
}

// InHome reports whether p is the user's home or lies inside it.
func (p Path) InHome() bool { return p.Within("~") }

// IsAbs reports whether p is absolute, and so the same for every Site.
func (p Path) IsAbs() bool { return path.IsAbs(string(p)) }

// Below returns what follows dir in path, if path is dir or lies inside it.
// Both must be clean.
func Below(dir, path string) (rest string, ok bool) {
	rest, ok = strings.CutPrefix(path, strings.TrimSuffix(dir, "/"))
	if !ok || rest != "" && rest[0] != '/' {
		return "", false
	}
	return strings.TrimPrefix(rest, "/"), true
}
