package inputs

import (
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"cinch/generations"
	"cinch/internal/secret"
)

var (
	webUser = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)(https?://)[^/\s]*@`) })
	helper  = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(?i)([a-z0-9+.-]*::|(ext|fd)://)`) })
)

// Redact removes credentials from text. It also removes the user name of a web URL, since many
// hosts accept a token as the user name.
func Redact(text string) string {
	if strings.Contains(text, "@") {
		text = webUser().ReplaceAllString(text, "$1")
	}
	return secret.Mask(text)
}

// CheckURL refuses a URL that holds a credential, or that git would take for an
// option or a command. Its error never quotes the URL.
func CheckURL(address string) error {
	switch {
	case address == "" || address[0] == '-' || strings.ContainsFunc(address, unicode.IsControl):
		return errors.New("a git URL must not be empty, start with - or contain a control character")
	case helper().MatchString(address):
		return errors.New("a git URL of the form TRANSPORT::ADDRESS runs a program; use an https, ssh or file URL")
	case secret.Holds(address):
		return errors.New("the git URL contains a credential; remove it, and let a git credential helper " +
			"or ssh supply it")
	}
	return nil
}

// CheckRef refuses a ref that git would take for an option, a refspec or an
// expression. The empty ref is the repository's HEAD.
func CheckRef(ref string) error {
	if strings.IndexAny(ref, "-+") == 0 || strings.ContainsAny(ref, ` ~^:?*[\`) ||
		strings.ContainsFunc(ref, unicode.IsControl) {
		return errors.New("a ref must be the name of a branch or tag, or a commit")
	}
	return nil
}

// Anchor makes a URL that is a relative path absolute, as seen from dir.
func Anchor(address, dir string) string {
	if isPath(address) && !filepath.IsAbs(address) && !strings.HasPrefix(address, "~") {
		return filepath.Join(dir, address)
	}
	return address
}

// isPath reports whether git reads an address as a local path. An address with a colon before any slash, such as
// host:repo, names a host.
func isPath(address string) bool {
	first, _, _ := strings.Cut(address, "/")
	return !strings.Contains(first, ":")
}

// LocalVariable names the environment variable that lists the local directories from which a project may take inputs.
// Its value has the form of PATH.
const LocalVariable = "CINCH_LOCAL_INPUTS"

// projectInputAddress returns the address to fetch for an input of a project, which is not trusted.
// It refuses an unknown scheme, since git would run a program of that name. It refuses a repository
// inside the project, since git would read that repository's configuration. Any other local
// repository may be private, so it must lie in one of the allowed directories.
func projectInputAddress(address, root string, allowed []string) (string, error) {
	path := address
	scheme, _, isURL := strings.Cut(address, "://")
	if parsed, err := url.Parse(address); err == nil && isURL && scheme == "file" {
		path = parsed.Path
	} else if onNetwork(address) {
		return address, nil
	}
	refusal := errors.New("a project's input must have an https or ssh URL, or an absolute path outside the project")
	if !filepath.IsAbs(path) {
		return "", refusal
	}
	real, err := filepath.EvalSymlinks(path)
	if _, inside := generations.Below(root, real); err == nil && inside {
		return "", refusal
	}
	isAllowed := func(dir string) bool {
		dir, err := filepath.EvalSymlinks(dir)
		_, inside := generations.Below(dir, real)
		return err == nil && filepath.IsAbs(dir) && inside
	}
	if err == nil && !slices.ContainsFunc(allowed, isAllowed) {
		return "", fmt.Errorf("a project may not read a repository on this machine unless you allow it; "+
			"if you trust the project with this one, run `export %s=%s`", LocalVariable, generations.ShellWord(real))
	}
	return real, err
}

// SameRepository reports whether two URLs differ at most in a file:// before
// them, or a .git or slash after.
func SameRepository(a, b string) bool { return stem(a) == stem(b) }

func stem(address string) string {
	address = strings.TrimRight(strings.TrimPrefix(address, "file://"), "/")
	return strings.TrimRight(strings.TrimSuffix(address, ".git"), "/")
}

// Names suggests names for the input at a URL, best first. For https://github.com/acme/skills.git they are "skills" and
// "acme-skills".
func Names(address string) []string {
	parts := strings.FieldsFunc(stem(Redact(address)), func(r rune) bool { return r == '/' || r == ':' })
	var names []string
	for n := 1; n <= min(2, len(parts)); n++ {
		name := strings.Map(func(r rune) rune {
			if r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_' {
				return '-'
			}
			return r
		}, strings.Join(parts[len(parts)-n:], "-"))
		name = strings.Trim(name, "-")
		if name != "" {
			names = append(names, name)
		}
	}
	return names
}
