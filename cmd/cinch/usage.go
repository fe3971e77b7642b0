package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"cinch/internal/workspace"
)

// normalizeArgs rewrites other usual spellings into those that kong knows: `cinch` and `cinch help` become
// `cinch --help`, and `cinch --version` and `cinch -V` become `cinch version`.
func normalizeArgs(args []string) []string {
	switch {
	case len(args) == 0:
		return []string{"--help"}
	case args[0] == "help":
		return slices.Concat(args[1:], []string{"--help"})
	case args[0] == "--version" || args[0] == "-V":
		return slices.Concat([]string{"version"}, args[1:])
	}
	return args
}

// usageError rewords an error from parsing the command line, and adds a line such as "see `cinch add --help`".
func usageError(err error) error {
	message, help := err.Error(), "cinch"
	parse, ok := errors.AsType[*kong.ParseError](err)
	if ok && parse.Context != nil && parse.Context.Selected() != nil {
		help += " " + commandName(parse.Context)
	}
	mistake, _, _ := strings.Cut(message, ", did you mean")
	word, unexpected := strings.CutPrefix(mistake, "unexpected argument ")
	switch {
	case unexpected && help == "cinch":
		suggestion := message[len(mistake):]
		if meant := commandFor(word); meant != "" {
			suggestion = fmt.Sprintf(", did you mean %q?", meant)
		}
		message = "unknown command " + word + suggestion
	case unexpected && help == "cinch mcp" && (word == "list" || word == "remove"):
		message = fmt.Sprintf("there is no `mcp %s`; `cinch %[1]s` works for servers as for all other items", word)
	case strings.HasPrefix(mistake, "unknown flag -") && !strings.Contains(mistake, "--"):
		message = mistake // a suggestion for a one-letter flag would be arbitrary
	}
	if strings.HasPrefix(mistake, "unknown flag -") && help == "cinch mcp" {
		message += "\nif that flag is the server's, put -- before the server's command"
	}
	message = strings.Replace(message, "a valid 64 bit int", "a whole number", 1)
	return workspace.Usage("%s\nsee `%s --help`", message, help)
}

// commandFor returns cinch's command for a word that similar programs use, or "". A suggestion by spelling alone
// would answer "install" with "uninstall".
func commandFor(word string) string {
	switch word {
	case "sync", "install", "deploy", "push":
		return "switch"
	case "undo", "revert":
		return "rollback"
	case "ls":
		return "list"
	case "log", "history":
		return "generations"
	case "rm", "delete":
		return "remove"
	case "import", "clone":
		return "init"
	case "upgrade":
		return "update"
	}
	return ""
}
