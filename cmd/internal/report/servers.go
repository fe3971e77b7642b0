package report

import (
	"fmt"
	"slices"
	"strings"

	"cinch/capture/edit"
	"cinch/cmd/internal/term"
)

// Servers is the report of `cinch mcp add`.
type Servers struct {
	Edit
	Servers []edit.AddedServer `json:"servers"`
	Secrets []string           `json:"secrets"`
}

// NewServers describes the servers and the secrets that a finished edit added.
func NewServers(added []edit.AddedServer, secrets []string) *Servers {
	r := &Servers{Servers: added, Secrets: secrets}
	for _, server := range added {
		for _, name := range server.Variables {
			if slices.Contains(secrets, name) {
				continue
			}
			note := fmt.Sprintf("%s: the variable %s replaces a value that was not stored; export it",
				server.Item, name)
			if !strings.Contains(server.Command, "{env:"+name+"}") { // a server's arguments cannot use a --secret
				note += ", or add the server again with `--secret '" + name + "=COMMAND'`"
			}
			r.Notes = append(r.Notes, note)
		}
		if len(server.Ignored) > 0 {
			r.Notes = append(r.Notes, fmt.Sprintf("%s: a source has no key for %s; left out",
				server.Item, strings.Join(server.Ignored, ", ")))
		}
	}
	return r
}

// Write names each server.
func (r *Servers) Write(out *term.Stream) {
	for _, server := range r.Servers {
		if server.Added {
			out.Line("%s %s.", r.Verb("Added", "Would add"), server.Item)
		} else {
			out.Line("The source has %s already.", server.Item)
		}
	}
	writeSecrets(out, &r.Edit, r.Secrets)
}

func writeSecrets(out *term.Stream, r *Edit, variables []string) {
	for _, variable := range variables {
		out.Say("The value of %s %s from the command in secrets.%[1]s.", variable, r.Verb("comes", "would come"))
	}
}
