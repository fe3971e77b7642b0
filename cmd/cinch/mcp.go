package main

import (
	"io"
	"os"
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"cinch/capture/edit"
	"cinch/cmd/internal/app"
	"cinch/cmd/internal/report"
	"cinch/emitters"
	"cinch/internal/secret"
	"cinch/internal/value"
	"cinch/internal/workspace"
)

type mcpCmd struct {
	Add mcpAddCmd `cmd:"" help:"Add an MCP server to the source."`
}

func (*mcpCmd) Help() string { return (*mcpAddCmd)(nil).Help() }

type mcpAddCmd struct {
	Name   string   `arg:"" help:"The server's name, or - to read a README's mcpServers JSON from standard input."`
	Target []string `arg:"" optional:"" name:"url|command" help:"The server's URL, or -- and its command."`
	Env    []string `placeholder:"NAME" sep:"none" help:"Pass a variable on to the command; NAME=VALUE sets one."`
	Header []string `placeholder:"'NAME: VALUE'" sep:"none" help:"Send a header to the URL."`
	secretFlag
	app.EditFlags
}

// secretFlag is the --secret flag, which `cinch mcp add` and `cinch profile add` share.
type secretFlag struct {
	Secret []string `placeholder:"'VARIABLE=COMMAND'" sep:"none" help:"Get a variable's value from a command."`
}

func (*mcpAddCmd) Help() string {
	return `If the server's settings contain a credential, cinch does not store it, and writes the name of a
variable instead. The command of a --secret is split into words and run without a shell.

Examples:
  cinch mcp add docs https://mcp.example.com/mcp
  cinch mcp add issues --env ISSUES_TOKEN --switch -- npx -y issues-mcp
  cinch mcp add db --secret 'DB_PASSWORD=pass show db' -- db-mcp
  cinch mcp add - < servers.json`
}

func (c *mcpAddCmd) Run(a *app.App, line *kong.Context) error {
	if len(c.Target) > 0 && !strings.Contains(c.Target[0], "://") && !slices.Contains(line.Args, "--") {
		return workspace.Usage("a URL starts with https://, and a command comes after --")
	}
	servers, err := c.servers()
	if err != nil {
		return err
	}
	e, err := edit.Open(a.Workspace, c.DryRun)
	if err != nil {
		return err
	}
	secrets, err := e.AddSecrets(c.Secret)
	if err != nil {
		return err
	}
	added, err := edit.AddServers(e, servers, secrets)
	if err != nil {
		return err
	}
	return a.FinishEdit(e, c.EditFlags, func() report.EditReport { return report.NewServers(added, secrets) })
}

// maxPasted is the most bytes of JSON that `cinch mcp add -` reads from standard input.
const maxPasted = 1 << 20

// servers returns the servers to add, by name, in the form of the "mcpServers" JSON that a server's README shows.
func (c *mcpAddCmd) servers() (value.Object, error) {
	if c.Name != "-" {
		server, err := c.server()
		return value.Object{{Name: c.Name, Value: server.Value()}}, err
	}
	if len(c.Target)+len(c.Env)+len(c.Header) > 0 {
		return nil, workspace.Usage("`mcp add -` reads only the JSON; give no URL, command, --env or --header")
	}
	text, err := io.ReadAll(io.LimitReader(os.Stdin, maxPasted+1))
	if err != nil {
		return nil, err
	} else if len(text) > maxPasted {
		return nil, workspace.Usage("the input is larger than 1 MiB; give only the mcpServers JSON")
	}
	return edit.ParseServers(text)
}

// server returns the server that the command line describes. Its errors never quote the value of a flag, because the
// value may be a credential.
func (c *mcpAddCmd) server() (server value.Object, err error) {
	var env, headers value.Object
	for _, pair := range c.Env {
		name, text, isSet := strings.Cut(pair, "=")
		if !isSet {
			text = "${" + name + "}"
		}
		if !emitters.IsVariable(name) || secret.HasKnownShape(name) {
			return nil, workspace.Usage("--env takes a variable's name, or NAME=VALUE")
		}
		env = env.Text(name, text)
	}
	for _, header := range c.Header {
		name, text, found := strings.Cut(header, ":")
		if !found {
			return nil, workspace.Usage("--header takes 'NAME: VALUE'")
		}
		headers = headers.Text(name, strings.TrimSpace(text))
	}
	switch isURL := len(c.Target) > 0 && strings.Contains(c.Target[0], "://"); {
	case len(c.Target) == 0 || isURL && len(c.Target) > 1:
		return nil, workspace.Usage("after the name, give one URL, or -- and a command")
	case isURL && env != nil:
		return nil, workspace.Usage("a URL gets no variables; use --header 'Authorization: Bearer {env:NAME}'")
	case isURL:
		return server.Text("url", c.Target[0]).With("headers", headers.Value()), nil
	case headers != nil:
		return nil, workspace.Usage("--header is only for a server with a URL")
	}
	return server.With("command", value.Strings(c.Target)).With("env", env.Value()), nil
}
