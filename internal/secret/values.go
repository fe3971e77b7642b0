package secret

import (
	"path"
	"strings"
	"time"
)

// isCredential reports whether value is a real credential. name says what the value's name suggests, such as a token.
func (c Context) isCredential(name meaning, value string) bool {
	if name < ambiguous || !isLiteral(value) {
		return false
	}
	oneWord := !strings.Contains(value, " ")
	switch {
	case c == Server:
		return name == password || !isQuantity(value) && (name == token || !isWords(value))
	case name == password:
		return len(value) >= 4
	case name == token:
		number := all(value, func(c byte) bool { return isDigit(c) || c == '.' }) && len(value) < 12
		shortWord := all(value, isLower) && len(value) < 8
		return len(value) >= 6 && oneWord && !number && !shortWord
	default:
		return len(value) >= 16 && oneWord && hasLongRun(value)
	}
}

// isLiteral reports whether value could be a credential itself, and is not a reference, a path or a placeholder.
func isLiteral(value string) bool {
	return some(value, isAlnum) && !isReference(value) && !isPath(value) && !isPlaceholder(value)
}

// hasLongRun reports whether text is a UUID, or has an unbroken run of 10 mixed letters and digits, or of any 20.
// Ordinary words joined by dashes have no such run.
func hasLongRun(text string) bool {
	for start, end := range runs(text, isAlnum) {
		if run := text[start:end]; len(run) >= 10 && some(run, isDigit) && !all(run, isDigit) || len(run) >= 20 {
			return true
		}
	}
	return isUUID(text)
}

func isUUID(text string) bool {
	return len(text) == 36 && strings.Count(text, "-") == 4 && all(strings.ReplaceAll(text, "-", ""), isHex)
}

// isWords reports whether value is ordinary words, such as oauth-personal or ctrl+p.
func isWords(value string) bool {
	return len(value) >= 3 && !hasLongRun(value) &&
		all(value, func(c byte) bool { return isLower(c) || strings.IndexByte("-_+.", c) >= 0 })
}

// isQuantity reports whether value is a duration, a version, or a number too small to be a PIN.
func isQuantity(value string) bool {
	if all(value, isDigit) {
		return len(value) < 4
	}
	_, err := time.ParseDuration(strings.Replace(value, "d", "h", 1))
	return err == nil || all(value, func(c byte) bool { return isDigit(c) || c == '.' })
}

// isReference reports whether value says where a credential is: in a variable, a
// file, a password manager or a command's output.
func isReference(value string) bool {
	if value == "" || strings.IndexByte("$!%`@-{[(=", value[0]) >= 0 && !hasLongRun(value) {
		return true
	}
	capitals := all(value, func(c byte) bool { return isUpper(c) || isDigit(c) || c == '_' })
	if capitals && strings.Contains(value, "_") && !hasLongRun(value) || value[0] == '$' && all(value[1:], isWordByte) {
		return true
	}
	return containsAny(value, "${", "$(", "{env:", "{file:", "{{", "{home}", "⟦", "://", "process.env", "os.environ") ||
		startsWithAny(value, "env:", "file:")
}

func isPath(value string) bool {
	switch path.Ext(value) {
	case ".json", ".pem", ".key", ".txt", ".env", ".yaml", ".yml", ".toml", ".p12", ".sh":
		return true
	}
	// Base64 may start with a slash too.
	return startsWithAny(value, "~/", "./", "../") || strings.HasPrefix(value, "/") && !hasLongRun(value)
}

// isPlaceholder reports whether value only shows where a credential would go, or
// is a default that everybody knows.
func isPlaceholder(value string) bool {
	lower := strings.ToLower(value)
	switch strings.TrimPrefix(lower, "sk-") {
	case "true", "false", "yes", "no", "on", "off", "none", "null", "nil", "unset", "empty", "undefined", "n/a", "na",
		"required", "optional", "disabled", "enabled", "prompt", "string", "stdin", "keychain", "oauth", "oauth2",
		"password", "passwd", "secret", "token", "pass", "pwd", "key", "apikey", "api-key", "api_key", "bearer",
		"anything", "any", "local", "default", "test", "testing", "foo", "bar", "x", "xxx", "xxxx", "1234",
		"lmstudio", "lm-studio", "ollama", "vllm", "litellm", "x-oauth-basic",
		"postgres", "mysql", "root", "admin", "guest", "minioadmin", "neo4j", "mysecretpassword", "password123":
		return true
	}
	inBrackets := strings.HasPrefix(value, "<") && (strings.HasSuffix(value, ">") || !some(value, isDigit))
	if inBrackets || strings.Contains(value, "EXAMPLE") || containsAny(lower, "xxxxx", "00000000", "***", "...", "…") {
		return true
	}
	return !hasLongRun(value) && (containsAny(lower,
		"your", "example", "placeholder", "changeme", "change-me", "change_me", "replace", "redacted", "dummy", "fake",
		"sample", "-here", "_here", "needed", "required", "no-key", "not-a-", "not-used", "unused", "todo") ||
		!some(value, isDigit) && startsWithAny(strings.TrimPrefix(lower, "sk-"), "test", "mock", "my-", "my_",
			"mypass"))
}
