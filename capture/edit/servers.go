package edit

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"cinch/capture/homes"
	"cinch/emitters"
	"cinch/emitters/agents"
	"cinch/internal/secret"
	"cinch/internal/value"
	"cinch/internal/workspace"
)

// AddedServer is what AddServers did with one server.
type AddedServer struct {
	Item string `json:"item"`
	// Added is false if the source already had an equal server.
	Added bool `json:"added"`
	// Variables lists the variables that took the place of credentials, or of placeholders for them.
	Variables []string `json:"variables"`
	// Command is the command as the source has it, in JSON.
	Command string `json:"-"`
	// Ignored lists the fields of the given JSON that were dropped, since a source has no key for them.
	Ignored []string `json:"ignored"`
}

// AddServers adds servers to the draft. servers maps each name to JSON in the form that READMEs show. It fails unless
// some server uses each variable in secrets. If there is only one server and it runs a command, all those variables are
// added to its environment.
func AddServers(e *Edit, servers value.Object, secrets []string) (added []AddedServer, err error) {
	site, err := e.Workspace.Site()
	if err != nil {
		return nil, err
	}
	// READMEs use Claude Code's form, with a few more fields.
	agent := *agents.Builtin().Find("claude")
	agent.Servers.Cwd, agent.Servers.Tools = "cwd", emitters.ToolFilter{Only: "includeTools", Exclude: "excludeTools"}
	unused := slices.Clone(secrets)
	for _, pasted := range servers {
		item := &homes.Item{Target: &emitters.Target{Agent: &agent}, Key: []string{pasted.Name}}
		fields, variables := fillPlaceholders(pasted.Name, usualForm(pasted.Value))
		for _, variable := range secrets {
			env := value.Fields(fields.Get("env"))
			if fields.Get("url") == nil && (len(servers) == 1 || env.Get(variable) != nil) {
				fields = fields.With("env", env.Text(variable, "${"+variable+"}").Value())
			}
		}
		table, result, err := tableOf(homes.ServerOf(site, item, fields.Value()), fields)
		if err == nil {
			result.Added, err = e.addTable(string(emitters.Servers), pasted.Name, table)
		}
		if err != nil {
			return nil, fmt.Errorf("cannot add the server %q: %w", secret.Mask(pasted.Name), err)
		}
		result.Variables = append(result.Variables, variables...)
		added = append(added, result)
		unused = slices.DeleteFunc(unused, func(variable string) bool { return namesVariable(table, variable) })
	}
	if len(unused) > 0 {
		return nil, workspace.Usage("no server names the variable %s, so none would get that secret; a server with "+
			"a URL takes it in a header, such as 'Authorization: Bearer {env:%[1]s}'", unused[0])
	}
	return added, nil
}

// tableOf returns the source's table for a server that was read from fields.
func tableOf(s *homes.Server, fields value.Object) (table value.Object, result AddedServer, err error) {
	if s.SkipReason != "" {
		return nil, result, errors.New("it needs a url, or a command with a list of args")
	}
	if strings.Contains(string(fields.Value()), "${workspace") {
		return nil, result, errors.New("only an editor knows ${workspaceFolder}; write a path in its place")
	}
	for _, part := range s.Parts {
		table = append(table, part.Keys...)
	}
	if value.Text(fields.Get("disabled")) == "true" || value.Text(fields.Get("enabled")) == "false" {
		table = table.With("enabled", value.JSON("false"))
	}
	result = AddedServer{
		Item: emitters.Servers.Item(s.Name), Variables: s.Exports, Command: string(table.Get("command")),
	}
	known := []string{"type", "command", "args", "cwd", "env", "url", "headers", "disabled", "enabled"}
	for _, field := range fields {
		isInTable := field.Name == "oauth" && table.Get("oauth") != nil ||
			field.Name == "includeTools" && value.At(table.Get("tools"), "only") != nil ||
			field.Name == "excludeTools" && table.Get("tools") != nil
		switch {
		case isInTable, value.Empty(field.Value):
		case s.Dialect.EssentialField(value.Object{field}) != "":
			return nil, result, fmt.Errorf("its field %s has a value that not every agent accepts, "+
				"such as a pattern or a ${...} that is not a variable; "+
				"change that, or write the server into the source with `native`", field.Name)
		case !slices.Contains(known, field.Name):
			result.Ignored = append(result.Ignored, secret.Mask(field.Name))
		}
	}
	return table, result, nil
}
