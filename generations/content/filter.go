package content

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// IgnoreFile is the name of the only ignore file that a Filter reads. MaxIgnoreFile is its largest allowed size.
const (
	IgnoreFile    = ".gitignore"
	MaxIgnoreFile = 8 << 20
)

// IsIgnoreFile reports whether a directory entry is a .gitignore file. A symlink of that name does not count, because
// git does not follow it.
func IsIgnoreFile(entry fs.DirEntry) bool {
	return entry.Name() == IgnoreFile && entry.Type().IsRegular()
}

// IsEnvFile reports whether the file at a path holds one machine's variables, as
// .env and .env.local do. A template, such as .env.example, does not.
func IsEnvFile(file string) bool {
	name := strings.ToLower(path.Base(file))
	return (name == ".env" || strings.HasPrefix(name, ".env.")) &&
		!slices.Contains([]string{".example", ".sample", ".template", ".dist"}, path.Ext(name))
}

// Filter leaves out of a tree what belongs to one machine: env files, and what
// git would ignore. The zero Filter leaves out env files only, and a nil Filter
// nothing. A Filter never changes, so it is safe for concurrent use.
type Filter struct {
	// Gitignore makes the filter obey the .gitignore files inside the tree.
	Gitignore bool
	// Needed is the path in the tree of a required file, such as SKILL.md. Rules that hide this file, such as "*", are
	// meant to keep the whole tree out of git, and not to select its files. So the filter does not apply them.
	Needed string

	rules  []ignoreRule // the later ones win
	digest string       // a hash of the ignore files that the rules come from
}

// ignoreRule is one line of an ignore file.
type ignoreRule struct {
	dir, glob         string // dir is empty or ends in a slash
	negated, onlyDirs bool
	// anyDepth is set if glob has no slash, as in "*.log", and so matches a name at any depth below dir. Otherwise glob
	// must match the whole path from dir.
	anyDepth bool
	// end is the text that every match ends in, such as ".log" for "*.log". Checking it first rules out most paths much
	// faster than matching glob.
	end string
}

// With returns a copy of the filter with the rules of one more ignore file. dir is the directory of that file, and text
// is its content.
func (f Filter) With(dir string, text []byte) *Filter {
	f.rules, f.digest = slices.Clone(f.rules), Sum([]byte(f.digest+dir+"\x00"+string(text))).Short()
	prefix := strings.TrimPrefix(strings.TrimSuffix(dir, "/")+"/", "./")
	escapeBraces := strings.NewReplacer(`\{`, `\{`, `\}`, `\}`, "{", `\{`, "}", `\}`) // git has no {a,b}
	for line := range strings.Lines(strings.TrimPrefix(string(text), "\ufeff")) {
		glob := strings.TrimRight(line, " \r\n")
		if glob == "" || glob[0] == '#' {
			continue
		}
		if strings.HasSuffix(glob, `\`) && strings.HasPrefix(line[len(glob):], " ") {
			glob += " "
		}
		rule := ignoreRule{dir: prefix}
		glob, rule.negated = strings.CutPrefix(glob, "!")
		glob, rule.onlyDirs = strings.CutSuffix(glob, "/")
		rule.anyDepth = !strings.Contains(glob, "/")
		if strings.HasSuffix(glob, "/**") { // in git, a/** matches what is inside a, but not a itself
			glob += "/*"
		}
		rule.glob = escapeBraces.Replace(strings.TrimPrefix(glob, "/"))
		rule.end = rule.glob[strings.LastIndexAny(rule.glob, `*?]\/`)+1:]
		f.rules = append(f.rules, rule)
	}
	return &f
}

// Skips reports whether the filter leaves out the file or directory at a clean path. It does not check the directories
// above the path; Ignores does.
func (f *Filter) Skips(file string, isDir bool) bool {
	if f == nil {
		return false
	}
	if !isDir && IsEnvFile(file) {
		return true
	}
	name := path.Base(file)
	for i := len(f.rules) - 1; i >= 0; i-- {
		rule := &f.rules[i]
		if !strings.HasSuffix(name, rule.end) || rule.onlyDirs && !isDir {
			continue
		}
		rel, inside := strings.CutPrefix(file, rule.dir)
		if rule.anyDepth {
			rel = name
		}
		if inside && doublestar.MatchUnvalidated(rule.glob, rel) {
			return !rule.negated
		}
	}
	return false
}

// Ignores reports whether the filter leaves out a path, or a directory above it.
func (f *Filter) Ignores(file string, isDir bool) bool {
	above := path.Dir(file)
	return above != file && (f.Skips(file, isDir) || f.Ignores(above, true))
}

// Enter returns the filter for the names in dir, a directory of a tree. text is the content of dir's ignore file, or
// nil. If dir is the top of the tree, Enter drops rules that would hide the whole tree or the Needed file.
func (f *Filter) Enter(dir string, isTop bool, text []byte) *Filter {
	if f == nil || !f.Gitignore {
		return f
	}
	hidesNeeded := func(f *Filter) bool { return isTop && f.Needed != "" && f.Skips(path.Join(dir, f.Needed), false) }
	if isTop && f.Ignores(dir, true) || hidesNeeded(f) {
		f = &Filter{Gitignore: true, Needed: f.Needed}
	}
	if text == nil {
		return f
	}
	if inner := f.With(dir, text); !hidesNeeded(inner) {
		return inner
	}
	return f
}

// key returns the cache key for the listing of dir under this filter.
func (f *Filter) key(dir string) string {
	switch {
	case f == nil:
		return dir
	case f.Gitignore:
		return dir + "\x00" + f.Needed + "\x00" + f.digest
	}
	return dir + "\x00" + f.digest
}
