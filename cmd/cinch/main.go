// Command cinch renders one source of instructions, skills, servers, hooks and
// settings into every coding agent's home, all or nothing.
package main

import (
	"os"
	"slices"

	"github.com/alecthomas/kong"

	"cinch/cmd/internal/app"
	"cinch/emitters/hook"
	"cinch/emitters/secrets"
	"cinch/internal/disk"
)

// cli is the whole command line. Each command is a struct in a file of its own.
type cli struct {
	app.Flags `group:"common"`

	List     listCmd     `cmd:"" group:"daily" help:"List the items, their agents and their cost in tokens."`
	Switch   switchCmd   `cmd:"" group:"daily" aliases:"apply" help:"Build the source and apply it, all or nothing."`
	Status   statusCmd   `cmd:"" group:"daily" aliases:"verify" help:"List the entries that are not in sync."`
	Diff     diffCmd     `cmd:"" group:"daily" help:"Compare the live files or generations."`
	Rollback rollbackCmd `cmd:"" group:"daily" help:"Return to an earlier generation."`
	Run      runCmd      `cmd:"" group:"daily" help:"Start an agent with a profile's home, variables and secrets."`

	Init    initCmd    `cmd:"" group:"source" help:"Make a source from the agents' current files, or clone one."`
	Capture captureCmd `cmd:"" group:"source" help:"Copy edits made inside the agents back into the source."`
	Add     addCmd     `cmd:"" group:"source" help:"Add skills and other items from a git repository."`
	MCP     mcpCmd     `cmd:"" name:"mcp" group:"source" help:"Add MCP servers."`
	Profile profileCmd `cmd:"" group:"source" help:"Add another account of an agent."`
	Enable  enableCmd  `cmd:"" group:"source" help:"Turn items or groups on."`
	Disable disableCmd `cmd:"" group:"source" help:"Turn items or groups off, and keep them in the source."`
	Remove  removeCmd  `cmd:"" group:"source" help:"Take items or inputs out of the source."`
	Update  updateCmd  `cmd:"" group:"source" help:"Pin inputs to their latest commits, and show what changed."`
	Build   buildCmd   `cmd:"" group:"source" help:"Build the source, and print the generation's directory."`

	Generations generationsCmd `cmd:"" group:"look" help:"List the generations."`
	Inventory   inventoryCmd   `cmd:"" group:"look" help:"List every entry that cinch has put in place."`
	Explain     explainCmd     `cmd:"" group:"look" help:"Say where an item or a live path comes from."`
	Doctor      doctorCmd      `cmd:"" group:"look" help:"Check state, drift, hooks and servers."`
	Probe       probeCmd       `cmd:"" group:"look" help:"Ask the installed agents what they load."`
	Hook        hookCmd        `cmd:"" group:"look" help:"Test the hooks and permission rules on a tool call."`
	Agents      agentsCmd      `cmd:"" group:"look" help:"Show what each agent supports."`

	Uninstall uninstallCmd `cmd:"" group:"upkeep" help:"Remove cinch's entries, and restore what was there."`
	Backups   backupsCmd   `cmd:"" group:"upkeep" help:"List or restore what cinch replaced."`
	GC        gcCmd        `cmd:"" name:"gc" group:"upkeep" help:"Delete stored data that no generation needs."`
	Recover   recoverCmd   `cmd:"" group:"upkeep" help:"Undo an interrupted switch."`

	Schema     schemaCmd     `cmd:"" group:"other" help:"Print the source's JSON Schema."`
	Completion completionCmd `cmd:"" group:"other" help:"Print completion for bash, zsh or fish."`
	Version    versionCmd    `cmd:"" group:"other" help:"Print cinch's version."`
}

const everyCommandTakes = "help json verbose"

// commonFlags lists, for each command, the app.Flags that it takes besides those in everyCommandTakes. A command
// refuses any other common flag.
var commonFlags = map[string]string{
	"list":        "source project owner agent locked wait",
	"switch":      "source project owner agent locked wait",
	"status":      "source project owner agent locked wait",
	"diff":        "source project owner agent locked wait",
	"rollback":    "source project owner agent wait",
	"init":        "source project agent locked wait",
	"capture":     "source project owner agent locked wait",
	"add":         "source project owner locked wait",
	"mcp":         "source project owner locked wait",
	"profile":     "source owner locked wait",
	"run":         "source locked wait",
	"enable":      "source project owner locked wait",
	"disable":     "source project owner locked wait",
	"remove":      "source project owner locked wait",
	"update":      "source project owner locked wait",
	"build":       "source project owner agent locked wait",
	"generations": "source project owner",
	"inventory":   "project owner agent",
	"explain":     "source project owner agent locked wait",
	"doctor":      "source project owner agent locked wait",
	"probe":       "source project owner agent locked wait",
	"hook":        "source project agent locked wait",
	"agents":      "source project agent",
	"uninstall":   "source project owner agent wait",
	"backups":     "project wait",
	"gc":          "source project owner wait",
	"recover":     "project wait",
}

func main() {
	if len(os.Args) > 1 && os.Args[1] == hook.Command {
		os.Exit(hook.Main(os.Args[2:], os.Environ(), os.Stdin, os.Stdout, os.Stderr))
	}
	if len(os.Args) > 1 && os.Args[1] == secrets.Command {
		os.Exit(secrets.Main(os.Args[2:], os.Getenv, os.Stdin, os.Stdout, os.Stderr))
	}
	a := app.New(os.Environ(), os.Stdout, os.Stderr)
	err := run(a, os.Args[1:])
	a.Close()
	os.Exit(a.Exit(err))
}

func run(a *app.App, args []string) (err error) {
	defer disk.CatchPanic(&err)
	args = normalizeArgs(args)
	var line cli
	grammar, commands := line.grammarFor(args[0])
	parser, err := kong.New(grammar, commands,
		kong.Name("cinch"),
		kong.Description("Keep every coding agent's setup in one source, and switch all of them at once.\n\n"+
			"To begin, run `cinch init` and then `cinch switch`."),
		kong.ConfigureHelp(kong.HelpOptions{
			Compact: true, FlagsLast: true, NoExpandSubcommands: true, WrapUpperBound: 100,
		}),
		kong.Help(printHelp),
		kong.Groups{
			"daily": "Every day:", "source": "The source:", "look": "Inspect:", "upkeep": "Maintenance:",
			"other": "Other:", "common": "Common flags:",
		},
	)
	if err != nil {
		return err
	}
	ctx, err := parser.Parse(args)
	if err != nil {
		a.JSON = slices.Contains(args, "--json")
		return usageError(err)
	}
	a.Out.TakesFlag, a.Err.TakesFlag = takesCommonFlag, takesCommonFlag
	if err := a.Configure(commandName(ctx), line.Flags); err != nil {
		return err
	}
	return ctx.Run(a)
}
