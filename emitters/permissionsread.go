package emitters

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"cinch/emitters/hook/permission"
	"cinch/internal/value"
)

var (
	plainPrefix = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[\w./=@+,-]+( [\w./=@+,-]+)*$`) })
	jsonString  = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`"(?:[^"\\]|\\.)*"`) })
)

// ReadPermission translates a pattern from the agent's list at key into a rule of the source. For example, "Bash(rm *)"
// at permissions.deny denies the shell command "rm". ok is false if no rule of a source means the same.
func (d *PermissionDialect) ReadPermission(key []string, pattern string) (_ permission.Rule, ok bool) {
	decision := permission.Decision(key[len(key)-1])
	if d.Form != PermissionLists || !slices.Equal(d.Key, key[:len(key)-1]) ||
		!slices.Contains(permission.Decisions, decision) {
		return permission.Rule{}, false
	}
	between := func(before, after string) (string, bool) {
		rest, starts := strings.CutPrefix(pattern, before)
		text, ends := strings.CutSuffix(rest, after)
		return text, starts && ends
	}
	for _, after := range []string{d.After, strings.Replace(d.After, " *", ":*", 1)} {
		prefix, found := between(d.Before, after)
		if found && plainPrefix().MatchString(prefix) && (!d.OneWord || !strings.Contains(prefix, " ")) {
			return permission.Rule{Kind: permission.Shell, Decision: decision, Text: prefix}, true
		}
	}
	for kind, word := range d.Files {
		// The agent resolves a pattern such as "/x" relative to the file that holds the rule, which a source cannot
		// say.
		text, found := between(word+"(", ")")
		isRelativeToFile := strings.HasPrefix(text, "/") && !strings.HasPrefix(text, "//")
		if found && decision != permission.Allow && !isRelativeToFile && permission.CheckPattern(text) == nil {
			return permission.Rule{Kind: kind, Decision: decision, Text: text}, true
		}
	}
	return permission.Rule{}, false
}

// ReadPermissionFile returns the rules that cinch wrote into a bridge or a file of rules.
func (a *Agent) ReadPermissionFile(data []byte) (found []BridgePermission) {
	if !a.Permissions.Form.IsFile() {
		bridge, _ := ReadBridge(data) // any other file has no rules
		return bridge.Rules
	}
	file := string(data)
	seen := map[string]bool{}
	for line := range strings.Lines(file) {
		// A policy has a rule's words in one string: commandPrefix = "git push". Starlark has a string for each word,
		// and a last one for the decision. Other lines give words too, but the loop below finds no rule for them.
		var words []string
		for _, text := range jsonString().FindAllString(line, -1) {
			words = append(words, value.Text(value.JSON(text)))
		}
		if len(words) == 1 {
			words = strings.Fields(words[0])
		} else {
			words = words[:max(len(words)-1, 0)]
		}
		for _, decision := range permission.Decisions {
			// Look for the rule's text only up to its priority. The priority depends on the user's rules, and the modes
			// after it differ in files that cinch's first release wrote.
			rendered := a.renderPermission(Permission{Decision: decision, Words: words}, askRank{})
			start, _, _ := strings.Cut(rendered, "\npriority = ")
			if len(words) > 0 && strings.Contains(file, start) && !seen[start] {
				seen[start] = true
				found = append(found, BridgePermission{Decision: decision, Words: words})
			}
		}
	}
	return found
}
