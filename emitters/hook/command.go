package hook

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// commandName is the $0 in the commands that this package writes: sh -c SCRIPT cinch-hook-v1 EVENT ... ParseCommand
// recognizes them by this word.
const commandName = "cinch-" + Command

// Location is the directory that holds one agent's launcher and config.
type Location struct {
	// Dir starts with "~/" or "/" in a home, and is relative in a project.
	Dir     string
	Project bool
}

// fileStem is the path of the launcher and the config, without the extension. A project's command looks for its
// launcher in each parent directory, which may reach the user's home. The two names differ so that it never finds the
// home's launcher.
func (l Location) fileStem() string {
	if l.Project {
		return l.Dir + "/cinch-project-adapter"
	}
	return l.Dir + "/cinch-adapter"
}

// IsLauncher reports whether a path is that of some location's launcher.
func IsLauncher(path string) bool {
	return strings.HasSuffix(path, "/cinch-adapter.sh") || strings.HasSuffix(path, "/cinch-project-adapter.sh")
}

// HookCommand returns the command that an agent runs for a hook.
func (l Location) HookCommand(hook Hook) string { return l.command(hook.Event, hook.arguments()) }

// RulesCommand returns the command that an agent runs before a tool to apply the rules.
func (l Location) RulesCommand() string { return l.command(BeforeTool, nil) }

func (h Hook) arguments() []string {
	tools := strings.Join(slices.Sorted(slices.Values(texts(h.Tools))), ",")
	timeout := strconv.FormatFloat(h.timeout().Seconds(), 'f', -1, 64) + "s"
	return []string{h.Name, cmp.Or(tools, "all"), timeout, h.Line}
}

// command returns the shell line that finds and runs the launcher. The text must never change between releases, because
// Codex stores its trust in a hook as a hash of that text.
func (l Location) command(event Event, arguments []string) string {
	launcher := l.fileStem() + ".sh"
	script := "d=; f=" + quote(launcher)
	if inHome, ok := strings.CutPrefix(launcher, "~/"); l.Project {
		script = `d=${CLAUDE_PROJECT_DIR:-$PWD}; until f=$d` + quote("/"+launcher) +
			`; [ -e "$f" ] || [ "$d" = "${d%/*}" ]; do d=${d%/*}; done`
	} else if ok {
		script = "d=; f=$HOME" + quote("/"+inHome)
	}
	status := "1"
	if event.Guards() {
		status = "2"
	}
	script += `; [ -r "$f" ] || { echo "$f is missing; run cinch switch" >&2; exit ` + status + `; }; . "$f"`
	command := "sh -c " + quoteForAgent(script) + " " + commandName + " " + string(event)
	for _, argument := range arguments {
		command += " " + quoteForAgent(argument)
	}
	return command
}

// ParseCommand returns the hook in a command that this package wrote. For
// [Location.RulesCommand] the hook has no Line.
func ParseCommand(command string) (hook Hook, ok bool) {
	if !strings.HasPrefix(command, "sh -c '") || !strings.Contains(command, "' "+commandName+" ") {
		return Hook{}, false
	}
	var words []string
	for word, err := range syntax.NewParser().WordsSeq(strings.NewReader(command)) {
		if err != nil {
			return Hook{}, false
		}
		fields, err := expand.Fields(&expand.Config{ProcSubst: refuseSubstitution}, word)
		if err != nil {
			return Hook{}, false
		}
		words = append(words, fields...)
	}
	if len(words) < 5 || words[3] != commandName {
		return Hook{}, false
	}
	hook, err := parseHook(words[2:]) // words[2:4] stand in for CONFIG and PROJECT, which parseHook ignores
	return hook, err == nil
}

func refuseSubstitution(*syntax.ProcSubst) (string, error) { return "", errors.ErrUnsupported }

// quote makes text one shell word.
func quote(text string) string {
	needsQuotes := func(c rune) bool {
		return (c < 'a' || c > 'z') && (c < 'A' || c > 'Z') && (c < '0' || c > '9') && !strings.ContainsRune("_-./,", c)
	}
	if text != "" && !strings.ContainsFunc(text, needsQuotes) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

// quoteForAgent is like quote, but also breaks up "$", "{env:" and "{file:" with empty quotes, which the shell drops.
// Some agents would otherwise substitute them before the shell runs, even inside quotes.
func quoteForAgent(text string) string { return variableSplitter.Replace(quote(text)) }

var variableSplitter = strings.NewReplacer("$", "$''", "{env:", "{''env:", "{file:", "{''file:")
