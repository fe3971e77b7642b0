// Package permission is the matcher: it finds the deny and ask rules that a tool call falls under.
package permission

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"cinch/emitters/hook/shell"
)

// Decision is what happens to a call.
type Decision string

// The decisions. Allow means that nothing objects; the agent's own settings still apply.
const (
	Allow Decision = "allow"
	Ask   Decision = "ask"
	Deny  Decision = "deny"
)

// Decisions lists the decisions, from the most to the least permissive.
var Decisions = []Decision{Allow, Ask, Deny}

// Choices lists the values that a definition may give for this type.
func (Decision) Choices() []string { return []string{string(Allow), string(Ask), string(Deny)} }

// Kind is what a rule is about.
type Kind string

// The kinds, as the source names them.
const (
	Shell Kind = "shell"
	Read  Kind = "read"
	Edit  Kind = "edit"
)

// Rule is a deny or an ask rule.
type Rule struct {
	Kind     Kind     `json:"kind"`
	Decision Decision `json:"decision"`
	// Text is the rule as the source has it: the start of a command, or a file pattern.
	Text string `json:"text"`
	// Native is set if the agent was also given the rule in its own settings.
	Native bool `json:"native,omitzero"`
	// Priority is the priority that an ask rule has in the agent's own settings. It is set only for an agent in which
	// the matching rule with the highest priority wins.
	Priority int `json:"priority,omitzero"`
	// Name replaces the usual "permissions.KIND.DECISION" label in messages. It is set for a rule from the source's
	// [settings], which only `cinch hook test` applies.
	Name string `json:"-"`
}

func (r Rule) String() string {
	return cmp.Or(r.Name, fmt.Sprintf("permissions.%s.%s %q", r.Kind, r.Decision, r.Text))
}

// Place is where a call happens. All its paths are absolute.
type Place struct{ Dir, Project, Home string }

// Match is a rule that a call falls under.
type Match struct {
	Rule Rule
	// Path is the file that a read or edit rule matched.
	Path string
	// Forms lists the ways of writing the call that an agent's own rules may fail to match, such as shell.Wrapper.
	Forms []shell.Form
	// Unparsed is set if the line could not be parsed, and the rule might match it.
	Unparsed bool
}

// MatchLine returns the rules that match a command that a shell line would run, or a file that it would use.
func MatchLine(rules []Rule, line string, place Place) ([]Match, error) {
	if len(rules) == 0 {
		return nil, nil
	}
	effects := shell.Read(line, place.Dir, place.Home)
	matches := matchFiles(rules, effects.Files, place)
	for i, match := range matches {
		if !slices.Contains(match.Forms, shell.LinkedFile) && !strings.Contains(line, filepath.Base(match.Path)) {
			matches[i].Forms = append(slices.Clip(match.Forms), shell.UnnamedFile)
		}
	}
	unparsed := strings.Join(slices.Compact(effects.Unparsed), "\n")
	unparsed = strings.NewReplacer("\\\n", "", `\`, "", `"`, "", `'`, "").Replace(strings.ToLower(unparsed))
	for _, rule := range rules {
		pieces := fixedPieces(rule.Text)
		if rule.Kind == Shell {
			words, err := SplitWords(rule.Text)
			if err != nil {
				return nil, fmt.Errorf("%s %w", rule, err)
			}
			matches = append(matches, matchCommands(rule, words, effects, place.Home)...)
			pieces = fixedPieces(strings.Join(words, " "))
		}
		isMissing := func(piece string) bool { return !strings.Contains(unparsed, piece) }
		if unparsed != "" && !slices.ContainsFunc(pieces, isMissing) {
			matches = append(matches, Match{Rule: rule, Unparsed: true})
		}
	}
	return matches, nil
}

// fixedPieces returns the lower-case strings that an unparsed line must all contain for the rule with this text to
// possibly match. A path gives only its last part without wildcards, since the line may use a relative path:
// "~/.ssh/**" gives ".ssh".
func fixedPieces(text string) (pieces []string) {
	for word := range strings.FieldsSeq(strings.ToLower(text)) {
		word, _, _ = strings.Cut(word, "[")
		parts := strings.FieldsFunc(word, func(c rune) bool { return strings.ContainsRune(`/*?~\"'`, c) })
		if len(parts) > 0 {
			pieces = append(pieces, parts[len(parts)-1])
		}
	}
	return pieces
}

// Server is an MCP server, with the limits on its tools. A * in a tool's name is a wildcard.
type Server struct {
	Name string `json:"name"`
	// Only is nil if all tools are allowed, and empty if none is.
	Only    []string `json:"only,omitzero"`
	Exclude []string `json:"exclude,omitzero"`
}

// Allows reports whether the server's limits allow a tool.
func (s Server) Allows(tool string) bool {
	matches := func(name string) bool { return matchWildcards(PlainName(name), PlainName(tool)) }
	return !slices.ContainsFunc(s.Exclude, matches) && (s.Only == nil || slices.ContainsFunc(s.Only, matches))
}

// PlainName replaces the punctuation in a server's or tool's name by underscores,
// as some agents do. The length stays the same.
func PlainName(name string) string {
	plain := []byte(name)
	for i, c := range plain {
		if c != '*' && (c < '0' || c > '9') && (c|0x20 < 'a' || c|0x20 > 'z') {
			plain[i] = '_'
		}
	}
	return string(plain)
}
