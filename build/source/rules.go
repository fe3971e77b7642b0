package source

import (
	"path"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"cinch/emitters"
	"cinch/generations"
	"cinch/internal/secret"
)

// The limits of a source.
const (
	maxTOML    = 8 << 20
	maxText    = 64 << 20 // a file that is read whole: instructions, Markdown, a script
	maxNesting = 256
	maxName    = 200
)

// A rule returns what is wrong with a string, or "". It never quotes the string,
// which may be a secret in the wrong place.
type rule func(text string) string

// unless returns "" if ok is true, and otherwise problem.
func unless(ok bool, problem string) string {
	if ok {
		return ""
	}
	return problem
}

// consistsOf reports whether text is not empty, and has only ASCII letters, digits and the characters in extra.
func consistsOf(text, extra string) bool {
	return text != "" && !strings.ContainsFunc(text, func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && !strings.ContainsRune(extra, r)
	})
}

func variableRule(name string) string {
	return unless(emitters.IsVariable(name), "must be the name of a variable (letters, digits and _), not its value")
}

func notBlank(text string) string { return unless(strings.TrimSpace(text) != "", "must not be empty") }

// nameRule accepts a name that is safe as the name of a visible file, and as an argument of a command.
func nameRule(name string) string {
	switch {
	case name == "" || len(name) > maxName:
		return "a name must be 1 to 200 bytes long"
	case name[0] == '.' || name[0] == '-' || strings.TrimSpace(name) != name:
		return "a name must not start with . or -, nor start or end with a space"
	case !utf8.ValidString(name) || strings.ContainsAny(name, `/\`+generations.Mark) ||
		strings.ContainsFunc(name, unicode.IsControl):
		return "a name must be UTF-8 with no slash, backslash or control character"
	}
	return ""
}

// nestedNameRule accepts names joined by slashes, as in "@scope/server".
func nestedNameRule(name string) string {
	for part := range strings.SplitSeq(name, "/") {
		if problem := nameRule(part); problem != "" {
			return problem
		}
	}
	return ""
}

func isPlainName(name string) bool { return consistsOf(name, "._-") && nameRule(name) == "" }

func plainNameRule(name string) string {
	return unless(isPlainName(name), "a name here is letters, digits, _, . and -, and does not start with . or -")
}

func ownerRule(owner string) string {
	scope, name, scoped := strings.Cut(owner, "/")
	ok := isPlainName(owner) || scoped && strings.HasPrefix(scope, "@") && isPlainName(scope[1:]) && isPlainName(name)
	return unless(ok, "must be a name such as my-tool or @scope/my-tool")
}

func versionRule(version string) string {
	return unless(consistsOf(version, "._+-") && nameRule(version) == "", "must be a version such as 1.4.0")
}

func headerRule(name string) string {
	return unless(consistsOf(name, "!#$%&'*+-.^_`|~"), "not a valid name for an HTTP header")
}

// gitRule refuses a URL or ref that git could take for a command-line option.
func gitRule(text string) string {
	return unless(text != "" && text[0] != '-' && !strings.ContainsFunc(text, unicode.IsControl),
		"must not be empty, start with - or contain a control character")
}

func pathRule(text string) string {
	switch {
	case text == "":
		return `must not be empty; the source's own directory is "."`
	case strings.Contains(text, `\`):
		return "a path is written with /, not with a backslash"
	case text[0] == '/' || text[0] == '~' || strings.HasPrefix(text, homeWord) ||
		slices.Contains(strings.Split(text, "/"), ".."):
		return "must be a relative path that stays inside the source, with no .. in it"
	}
	return ""
}

func homeRule(dir string) string {
	dir = tildeToHome(dir)
	return unless(path.IsAbs(dir) || dir == homeWord || strings.HasPrefix(dir, homeWord+"/"),
		"must be absolute or start with ~/")
}

func patternRule(pattern string) string {
	_, err := path.Match(pattern, "")
	return unless(pattern != "" && err == nil, "must be a host name or a pattern such as work-*")
}

func textRule(text string) string {
	parts, ok := parseText(text)
	if slices.ContainsFunc(parts, func(part emitters.Part) bool { return secret.Named(part.Variable, part.Default) }) {
		return "the default looks like a credential, which a source must not contain; define the variable under " +
			"[secrets]"
	}
	return unless(ok, "a variable is written {env:NAME}, with letters, digits and _ in NAME, or {env:NAME:-default}")
}

func headerValueRule(text string) string {
	if strings.ContainsAny(text, "\r\n") {
		return "a header's value must be one line"
	}
	return textRule(text)
}

// toolRule accepts only a tool's exact name. Most agents read a pattern such as delete_* as a literal name, so the
// server's filter would miss the tools that the user meant.
func toolRule(name string) string {
	return unless(emitters.IsToolName(name), "must be a tool's exact name: letters, digits, _, -, ., / and :")
}

func clientIDRule(id string) string {
	return unless(id != "" && !strings.ContainsAny(id, "${}"), "must be the id itself; a variable does not work here")
}

func scopeRule(scope string) string {
	return unless(scope != "" && !strings.ContainsAny(scope, "${} \t\r\n"),
		"must be one scope, with no space or variable")
}

func cwdRule(dir string) string {
	return unless(dir != "" && findWord(dir, envOpen, 0) < 0,
		"must be a directory; {home} works here, but {env:NAME} does not")
}

func urlRule(url string) string {
	scheme, rest, _ := strings.Cut(url, "://")
	web := slices.Contains([]string{"http", "https"}, strings.ToLower(scheme)) && rest != "" &&
		!strings.ContainsAny(rest[:1], "/:?#")
	switch {
	case strings.ContainsFunc(url, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }):
		return "a URL must contain no space or control character"
	case !web && !strings.HasPrefix(url, envOpen) && !strings.HasPrefix(url, "$"):
		return "must start with https:// or http:// and a host, or with {env:NAME}"
	}
	return textRule(url)
}
