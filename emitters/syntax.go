package emitters

import (
	"slices"
	"strings"

	"cinch/generations"
)

// Syntax is how an agent refers to variables in the strings of one field.
type Syntax struct {
	// Open is the text before a variable's name, such as `${`. Without it, the agent expands no variables.
	Open string `toml:"open"`
	// Close is the text after a variable's name, such as `}`.
	Close string `toml:"close"`
	// Bare is true if the agent also expands `$NAME`, without `open` and `close`.
	Bare bool `toml:"bare"`
	// Defaults is true if `:-` and a default may follow the name.
	Defaults bool `toml:"defaults"`
	// Command is a prefix, such as `!`. The agent runs the rest of a string with this prefix as a shell line, and
	// uses the output as the value.
	Command string `toml:"command"`
	// Special lists other text that the agent would expand.
	Special []string `toml:"special"`
	// Doubled is true if `$$` is a dollar sign, and `$!` a leading `!` that would otherwise run a command.
	Doubled bool `toml:"doubled"`
	// Shell says how a shell reads the string, if the agent gives it to one. A `word` is pasted into a command
	// line, so cinch quotes it and leaves variables to `sh`. In a `here-document`, cinch puts a backslash before
	// each dollar sign, backquote and backslash.
	Shell ShellInput `toml:"shell"`
}

func (s Syntax) check(c *definitionCheck, key string) {
	if (s.Open == "") != (s.Close == "") {
		c.fail(key, `give both open and close, such as "${" and "}"`)
	}
}

// Dollars returns the syntax in which both ${NAME} and $NAME refer to a variable.
func Dollars() Syntax { return Syntax{Open: "${", Close: "}", Bare: true} }

// Expands reports whether the agent would treat some part of text as a variable or other special syntax, and not
// literally.
func (s Syntax) Expands(text string) bool {
	if s.Open != "" && strings.Contains(text, s.Open) || s.Shell == shellWord && needsQuotes(text) {
		return true
	}
	for i := 1; s.Bare && i < len(text); i++ {
		if text[i-1] == '$' && isWordByte(text[i]) {
			return true
		}
	}
	return slices.ContainsFunc(s.Special, func(special string) bool { return strings.Contains(text, special) })
}

// write returns text in the agent's syntax, or false if the syntax cannot express it. If the agent expands $NAME, the
// user's home is written as the variable HOME, because the agent would expand a "$" in the home's path.
func (s Syntax) write(text Text) (string, bool) {
	if s.Bare {
		text = homeAsVariable(text)
	}
	if len(text) == 0 {
		return s.Shell.escape(""), true
	}
	var out string
	for _, part := range text {
		switch {
		case part.Variable == "" && s.Shell != "":
			out += s.Shell.escape(part.Literal)
		case part.Variable != "" && (s.Open == "" || s.Shell == shellWord), !s.Doubled && s.Expands(part.Literal):
			return "", false
		case part.HasDefault:
			if !s.Defaults || !isPlainDefault(part.Default) || s.Shell.escape(part.Default) != part.Default ||
				s.Bare && hasHomePlaceholder(part.Default) {
				return "", false
			}
			out += s.Open + part.Variable + ":-" + part.Default + s.Close
		case part.Variable != "":
			out += s.Open + part.Variable + s.Close
		case s.Doubled:
			out += strings.ReplaceAll(part.Literal, "$", "$$")
		default:
			out += part.Literal
		}
	}
	if s.Doubled && strings.HasPrefix(out, "!") {
		out = "$" + out
	}
	return out, true
}

// isPlainDefault reports whether a variable's default needs no escaping in an agent's file or in a source. It has no
// "$", "{" or "}", apart from "{home}".
func isPlainDefault(text string) bool {
	return !strings.ContainsAny(strings.ReplaceAll(text, "{home}", ""), "${}")
}

// Reading is a string of an agent's file, translated back into the syntax of a source.
type Reading struct {
	// Source is the string as a source writes it, with {env:NAME}.
	Source string
	// Exact is false if Source is only close, because the string holds something
	// that a source cannot say, such as a file to read.
	Exact bool
	// Variables lists the variable of each reference. Needed leaves out those with a
	// default, and a $NAME inside a word, which is more likely part of a password.
	Variables, Needed []string
	// Defaults lists the references in Source that have a default.
	Defaults []Part
}

// EnvOpen starts a reference to a variable in a source.
const EnvOpen = "{env:"

// Read is the inverse of write.
func (s Syntax) Read(raw string) Reading {
	isCode := s.Shell == shellWord && needsQuotes(raw)
	if text, isQuoted := unquoted(raw); isCode && isQuoted {
		return Syntax{}.Read(text)
	}
	var out strings.Builder
	r := Reading{Exact: !isCode && (!s.Doubled || !strings.HasPrefix(raw, "!"))}
	refer := func(name string, needed bool) {
		out.WriteString(EnvOpen + name + "}")
		if r.Variables = append(r.Variables, name); needed {
			r.Needed = append(r.Needed, name)
		}
	}
	for rest := raw; rest != ""; {
		opened, inner, closed := s.Open != "" && strings.HasPrefix(rest, s.Open), "", false
		if opened {
			// The brace of a {home} in a default does not close the reference.
			end := strings.Index(strings.ReplaceAll(rest[len(s.Open):], "{home}", "(home)"), s.Close)
			inner, closed = rest[len(s.Open):][:max(end, 0)], end >= 0
		}
		bare := ""
		if s.Bare && rest[0] == '$' {
			bare = rest[1 : 1+wordEnd(rest[1:])]
		}
		special := slices.ContainsFunc(s.Special, func(text string) bool { return strings.HasPrefix(rest, text) })
		switch name := inner[:wordEnd(inner)]; {
		case s.Doubled && (strings.HasPrefix(rest, "$$") || rest == raw && strings.HasPrefix(rest, "$!")),
			s.Shell == hereDocument && len(rest) > 1 && s.Shell.escape(rest[1:2]) == rest[:2]:
			out.WriteByte(rest[1])
			rest = rest[2:]
		case closed && IsVariable(name) && s.Defaults && strings.HasPrefix(inner, name+":-") && isPlainDefault(inner):
			out.WriteString(EnvOpen + inner + "}")
			r.Variables = append(r.Variables, name)
			r.Defaults = append(r.Defaults, Part{Variable: name, Default: inner[len(name)+2:], HasDefault: true})
			rest = rest[len(s.Open)+len(inner)+len(s.Close):]
		case closed && IsVariable(name):
			refer(name, name == inner)
			r.Exact, rest = r.Exact && name == inner, rest[len(s.Open)+len(inner)+len(s.Close):]
		case IsVariable(bare):
			before := raw[:len(raw)-len(rest)]
			rest = rest[1+len(bare):]
			startsWord := before == "" || strings.HasSuffix(before, " ") || strings.HasSuffix(before, "=")
			refer(bare, startsWord && (rest == "" || rest[0] == ' ' || rest[0] == '/'))
		case opened, special, bare != "", strings.HasPrefix(rest, EnvOpen):
			r.Exact, rest = false, rest[1:]
		default:
			out.WriteByte(rest[0])
			rest = rest[1:]
		}
	}
	r.Source = out.String()
	return r
}

// homeAsVariable replaces each placeholder for the user's home in text with the variable HOME.
func homeAsVariable(text Text) Text {
	var named Text
	for _, part := range text {
		for {
			before, after, found := strings.Cut(part.Literal, generations.Home)
			if !found {
				break
			}
			named, part.Literal = append(named, Part{Literal: before}, Part{Variable: "HOME"}), after
		}
		named = append(named, part)
	}
	return slices.DeleteFunc(named, func(part Part) bool { return part == Part{} })
}
