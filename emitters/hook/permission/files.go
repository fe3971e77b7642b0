package permission

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"cinch/emitters/hook/shell"
)

// CheckPattern says what is wrong with the pattern of a read or edit rule, if anything.
//
// A pattern is a line of a .gitignore, and case does not matter. As in Claude Code, //x starts at the root of the file
// system, ~/x in the user's home directory, and /x in the project. A pattern that matches at any depth, such as .env,
// also matches outside the project.
func CheckPattern(text string) error {
	switch {
	case strings.TrimSpace(text) == "":
		return errors.New("must not be empty")
	case strings.HasPrefix(text, "!"):
		return errors.New("must not start with !, because a rule cannot make an exception to another")
	case !doublestar.ValidatePattern(escapeBraces(text)):
		return errors.New("has a [ that is not closed, or ends in a backslash")
	}
	return nil
}

// escapeBraces makes braces match themselves, as in a .gitignore. doublestar would read {a,b} as alternatives.
func escapeBraces(text string) string {
	return strings.ReplaceAll(strings.ReplaceAll(text, "{", `\{`), "}", `\}`)
}

// MatchFile returns the rules that match a tool's read or edit of the file at path. As in Claude Code, a rule that
// denies reading a file also denies editing it with a tool.
func MatchFile(rules []Rule, kind Kind, path string, place Place) []Match {
	file := shell.File{Path: shell.Absolute(place.Dir, path), Write: kind == Edit}
	matches := matchFiles(rules, []shell.File{file}, place)
	if kind == Edit {
		file.Write = false
		readMatches := matchFiles(rules, []shell.File{file}, place)
		readMatches = slices.DeleteFunc(readMatches, func(m Match) bool { return m.Rule.Decision != Deny })
		matches = append(matches, readMatches...)
	}
	return matches
}

// MatchGlob returns the read rules that match any of the files that glob, an absolute pattern, finds on disk.
func MatchGlob(rules []Rule, glob string, place Place) []Match {
	if !slices.ContainsFunc(rules, func(rule Rule) bool { return rule.Kind == Read }) {
		return nil
	}
	paths, _ := doublestar.FilepathGlob(glob, doublestar.WithNoFollow()) // a malformed pattern finds no file
	files := make([]shell.File, len(paths))
	for i, path := range paths {
		files[i] = shell.File{Path: path, Forms: []shell.Form{shell.UnnamedFile}}
	}
	return matchFiles(rules, files, place)
}

func matchFiles(rules []Rule, files []shell.File, place Place) (matches []Match) {
	links := resolver{}
	names := make([][]string, len(files))
	for _, rule := range rules {
		var rulePattern *pattern
		for i, file := range files {
			if rule.Kind == Shell || file.Write != (rule.Kind == Edit) {
				continue
			}
			if rulePattern == nil {
				rulePattern = newPattern(rule.Text, place, links)
			}
			if names[i] == nil {
				names[i] = links.names(file.Path)
			}
			at := slices.IndexFunc(names[i], func(name string) bool {
				return rulePattern.matches(name) || file.Tree && rulePattern.startsBelow(name)
			})
			if at < 0 {
				continue
			}
			match := Match{Rule: rule, Path: names[i][at], Forms: slices.Clip(file.Forms)}
			if at > 0 {
				match.Forms = append(match.Forms, shell.LinkedFile)
			}
			if !rulePattern.matches(match.Path) {
				match.Forms = append(match.Forms, shell.UnnamedFile)
			}
			matches = append(matches, match)
			break
		}
	}
	return matches
}

// pattern is a parsed file rule. It matches a path below one of the directories in bases, if the rest of the path
// matches glob. With anywhere, glob also applies to paths outside bases.
type pattern struct {
	bases    []string
	glob     string
	anywhere bool
}

func newPattern(text string, place Place, links resolver) *pattern {
	text = strings.TrimSpace(text)
	bases, anywhere := []string{place.Project, place.Dir}, false
	switch {
	case strings.HasPrefix(text, "//"):
		bases = []string{"/"}
	case text == "~" || strings.HasPrefix(text, "~/"):
		bases, text = []string{place.Home}, text[1:]
	case strings.HasPrefix(text, "/"):
		bases = bases[:1]
	case strings.HasPrefix(text, "**/") ||
		!strings.Contains(strings.TrimRight(strings.TrimSuffix(text, "/**"), "/"), "/"):
		bases, text, anywhere = bases[:1], "**/"+strings.TrimPrefix(text, "**/"), true
	}
	// The path's leading names without wildcards are moved into the bases, so that symlinks among them are resolved.
	names := strings.Split(strings.Trim(text, "/"), "/")
	fixed := slices.IndexFunc(names, func(name string) bool { return strings.ContainsAny(name, `*?[\`) })
	if fixed < 0 {
		fixed = len(names)
	}
	p := &pattern{glob: strings.ToLower(escapeBraces(strings.Join(names[fixed:], "/"))), anywhere: anywhere}
	for _, base := range slices.Compact(bases) {
		p.bases = append(p.bases, links.names(filepath.Join(base, filepath.Join(names[:fixed]...)))...)
	}
	return p
}

// matches reports whether the pattern matches a path or a directory above it.
func (p *pattern) matches(path string) bool {
	return slices.ContainsFunc(p.bases, func(base string) bool {
		relative, inside := below(base, path)
		if !inside && !p.anywhere {
			return false
		}
		if !inside && slices.ContainsFunc(p.bases, func(other string) bool { _, ok := below(other, path); return ok }) {
			// The bases are the project's path with and without its symlinks resolved, and the other base will decide.
			return false
		}
		if p.glob == "" {
			return true
		}
		for ; relative != "."; relative = filepath.Dir(relative) {
			if doublestar.MatchUnvalidated(p.glob, relative) {
				return true
			}
		}
		return p.glob == "**"
	})
}

// startsBelow reports whether the pattern's leading path without wildcards exists and lies inside dir. That is how `rm
// -r ~` matches a rule on ~/.ssh/**.
func (p *pattern) startsBelow(dir string) bool {
	return !strings.HasPrefix(p.glob, "**/") && slices.ContainsFunc(p.bases, func(base string) bool {
		if _, inside := below(dir, base); !inside {
			return false
		}
		_, err := os.Lstat(base)
		return !errors.Is(err, os.ErrNotExist)
	})
}

// below reports whether path is inside dir, whatever their case. relative is the rest of path after the directories
// that the two share, in lower case.
func below(dir, path string) (relative string, inside bool) {
	relative, err := filepath.Rel(strings.ToLower(dir), strings.ToLower(path))
	if err != nil {
		return ".", false
	}
	inside = true
	for relative == ".." || strings.HasPrefix(relative, "../") {
		relative, inside = filepath.Clean("./"+relative[2:]), false
	}
	return relative, inside
}

// resolver resolves symlinks. It is a cache from a directory's path to that path with all symlinks resolved.
type resolver map[string]string

const maxLinks = 40

// names returns every path by which a rule could name the file: first path itself, cleaned, and then each path that
// results from following its symlinks.
func (r resolver) names(path string) []string {
	names := []string{filepath.Clean(path)}
	for range maxLinks {
		dir, name := filepath.Split(strings.TrimRight(path, "/"))
		path = filepath.Join(r.realDirectory(dir), name)
		names = append(names, path)
		target, err := os.Readlink(path)
		if err != nil {
			break // path is not a symlink, or is one that the agent could not follow either
		}
		path = shell.Absolute(filepath.Dir(path), target)
	}
	return slices.Compact(names)
}

// realDirectory resolves the links in the part of a directory's path that exists.
func (r resolver) realDirectory(dir string) string {
	if dir = strings.TrimRight(dir, "/"); !filepath.IsAbs(dir) {
		return "/"
	}
	if r[dir] == "" {
		resolved, err := filepath.EvalSymlinks(dir)
		if err != nil {
			parent, name := filepath.Split(dir)
			resolved = filepath.Join(r.realDirectory(parent), name)
		}
		r[dir] = resolved
	}
	return r[dir]
}
