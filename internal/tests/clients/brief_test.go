//go:build clients

package clients

import (
	"cinch/doctor/probe"
	"cinch/doctor/probe/mock"
	"cinch/emitters"
	"cinch/emitters/agents"
	"cinch/emitters/hook"
	"cinch/internal/tests/need"
	"cmp"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
)

// briefClient is a client that is tested in few runs: one that shows all features in a home, the same in a
// project, and one for guards. Its unchecked events are those that such a run does not fire once.
type briefClient struct {
	client
	// command is the arguments that run "greet", if a prompt does not.
	command []string
	// startServers is the arguments that start the servers, for a client that takes no mock model.
	startServers []string
	// servers and projectServers list those of the setup that the client can take.
	servers, projectServers []string
	// approveServer is the arguments that let a project's server start, if the client asks for that.
	approveServer []string
	// userOnly is set if the pinned version reads too little of a project.
	userOnly bool
}

var localServers = []string{"direct", "renamed", "wrapped"}

// withInput adds fields that a tool requires to the input of its calls.
func withInput(tool func(string) mock.Call, fields object) func(string) mock.Call {
	return func(text string) mock.Call {
		call := tool(text)
		maps.Copy(call.Input, fields)
		return call
	}
}

var briefClients = []*briefClient{
	{
		client: client{
			id: "kilo", approve: []string{"--auto"}, shell: describedShell("bash"), delegate: task("task"),
			write: writeTool("write", "filePath", "content"), unchecked: []hook.Event{hook.SessionEnd},
			otherShell: withInput(shellTool("background_process", "command"), object{"action": "start"}),
		},
		command: []string{"--command=greet", "alpha", "beta"}, servers: serverNames, projectServers: localServers,
	},
	{
		client: client{
			id: "cline", delegate: []mock.Call{{Tool: "subagent_critic", Input: object{"prompt": "Review."}}},
		},
		servers: localServers,
	},
	{
		client: client{id: "amp"}, startServers: []string{"mcp", "doctor"}, servers: serverNames,
		projectServers: []string{"direct"}, approveServer: []string{"mcp", "approve", "direct"},
	},
	{
		client: client{
			id: "droid", write: writeTool("Create", "file_path", "content"), unchecked: []hook.Event{hook.Prompt},
			shell: withInput(shellTool("Execute", "command"),
				object{"summary": "Run it", "riskLevel": "low", "riskLevelReason": "It is harmless."}),
		},
		servers: serverNames, projectServers: serverNames,
	},
	{
		client: client{
			id: "augment", write: writeTool("save-file", "path", "file_content"),
			shell: withInput(shellTool("launch-process", "command"),
				object{"wait": true, "max_wait_seconds": 60, "cwd": "."}),
			delegate: []mock.Call{
				{Tool: "sub-agent-critic", Input: object{"action": "run", "name": "review", "instruction": "Review."}},
			},
		},
		servers: localServers, projectServers: localServers,
	},
	{
		client: client{
			id: "codebuddy", approve: []string{"--permission-mode=bypassPermissions"},
			shell: shellTool("Bash", "command"), write: writeTool("Write", "file_path", "content"),
			unchecked: []hook.Event{hook.SessionEnd},
		},
		servers: serverNames,
	},
	{client: client{id: "neovate"}},
	{client: client{id: "nanocoder"}, servers: serverNames},
	{client: client{id: "continue"}},
	// This version of Crush does not undo the backslashes in a wrapper's line.
	{client: client{id: "crush"}, servers: []string{"direct"}, userOnly: true},
	{client: client{id: "openclaw"}, startServers: []string{"mcp", "probe"}, servers: serverNames, userOnly: true},
}

// newBriefWorld skips the test of Crush if .ci/clients had no way to install it. In CI the test fails instead.
func newBriefWorld(t *testing.T, c *briefClient) *world {
	if _, err := os.Stat(os.Getenv("CINCH_TOOLS") + "/clients/conda"); c.id == "crush" && os.IsNotExist(err) {
		need.Missing(t, "crush", "Crush is not installed, because .ci/clients found no micromamba")
	}
	return newWorld(t, awkwardHome)
}

// briefProofs check one feature each, in the run that showAll makes.
var briefProofs = map[emitters.Feature]func(w *world, c *briefClient, r *run){
	emitters.Instructions: func(w *world, _ *briefClient, r *run) {
		r.sees(w.t, 1, "mark-instructions", "mark-instructions\n"+awkward)
	},
	emitters.Skills: func(w *world, c *briefClient, r *run) {
		marks := []string{"mark-tidy", "mark-brew"}
		if agents.Builtin().Find(c.id).Probe.NeverDescribes {
			marks = []string{" tidy", " brew"}
		}
		r.sees(w.t, 1, marks...)
	},
	emitters.Servers: func(w *world, c *briefClient, r *run) {
		if w.isProject() {
			proveServersStart(w, r, c.projectServers)
		} else {
			proveServersStart(w, r, c.servers)
		}
	},
	emitters.Hooks: func(w *world, c *briefClient, r *run) {
		for _, event := range plainEvents {
			if !slices.Contains(c.unchecked, event) {
				r.fired(w.t, 1, string(event))
			}
		}
		r.fired(w.t, 0, "edit", "mcp")
	},
	emitters.Subagents: func(w *world, c *briefClient, r *run) {
		if !strings.Contains(r.turns[0].Text(), "mark-critic") {
			w.t.Error("the subagent is not offered")
		}
		if c.delegate == nil { // Droid starts a subagent only with a login
			return
		}
		if len(r.delegated) == 0 || strings.Count(r.delegated[0].Text(), subagentPrompt+"\n"+awkward) != 1 {
			w.t.Fatalf("the subagent does not get its prompt as text, once:\n%s", r.output)
		}
		// Cline lets every subagent load skills.
		tools := slices.DeleteFunc(r.delegated[0].Tools(), func(tool string) bool { return tool == "skills" })
		if len(tools) != 1 {
			w.t.Errorf("the subagent may only read, but has the tools %q", tools)
		}
	},
	emitters.Commands: func(w *world, c *briefClient, r *run) {
		r.sees(w.t, 1, "mark-greet <"+cmp.Or(map[string]string{"cline": "$ARGUMENTS"}[c.id], "alpha beta")+">\n")
	},
}

// showAll has a client run the command, a harmless line, and the subagent, as far as it has these.
func (w *world) showAll(c *briefClient) *run {
	if c.startServers != nil {
		var servers *run
		list := w.watch(&c.client, &mock.Model{}, func(launch []string) string {
			variables := launch[:slices.Index(launch, c.id)]
			if w.isProject() {
				w.exec(slices.Concat(variables, []string{c.id}, c.approveServer)...)
			}
			stdout, stderr := w.exec(slices.Concat(variables, []string{c.id}, c.startServers)...)
			servers = &run{output: stdout + stderr, records: w.takeRecords()}
			stdout, _ = w.exec(launch...)
			return stdout
		})
		servers.turns = []mock.Request{{"list": list.output}}
		return servers
	}
	m := &mock.Model{Calls: c.delegate}
	if c.shell != nil {
		m.Calls = append([]mock.Call{c.shell("touch harmless")}, m.Calls...)
	}
	if c.command != nil {
		return w.drive(&c.client, m, c.command...)
	}
	return w.drive(&c.client, m, slashCommand)
}

func (w *world) proveBriefly(c *briefClient) {
	w.cinch("switch")
	r := w.showAll(c)
	if len(r.turns) == 0 {
		w.t.Fatalf("the model was asked nothing:\n%s", r.output)
	}
	for _, cell := range w.support()[c.id] {
		if cell.Seen && cell.Feature != emitters.Permissions && w.takes(c.id, cell.Feature) {
			w.t.Run(string(cell.Feature), func(t *testing.T) { briefProofs[cell.Feature](w.in(t), c, r) })
		}
	}
	w.cinch("status")
}

// TestBriefly gives each client the whole setup. Claude Code and OpenCode get it too, since many read their places.
func TestBriefly(t *testing.T) {
	t.Parallel()
	for _, c := range briefClients {
		neighbors := []*client{claude, opencode}
		t.Run(c.id+"-home", func(t *testing.T) {
			w := newBriefWorld(t, c)
			w.setUp(append(neighbors, &c.client)...)
			w.proveBriefly(c)
			w.probe("--agent="+c.id).has(t, probe.Loaded, c.id, c.probed(w)...)
		})
		if !c.userOnly {
			t.Run(c.id+"-project", func(t *testing.T) {
				w := newBriefWorld(t, c)
				w.source = w.work + "/.cinch"
				w.setUp(append(neighbors, &c.client)...)
				w.proveBriefly(c)
			})
		}
	}
}

// probed lists an item for each feature that the probe shows, and that is marked as seen.
func (c *briefClient) probed(w *world) (items []string) {
	for _, cell := range w.support()[c.id] {
		if cell.Seen && cell.User != "" && slices.Contains(agents.Builtin().Find(c.id).Probe.Shows, cell.Feature) {
			items = append(items, map[emitters.Feature]string{
				emitters.Instructions: "instructions", emitters.Skills: "skills.tidy",
				emitters.Servers: "mcp_servers.direct", emitters.Subagents: "subagents.critic",
			}[cell.Feature])
		}
	}
	return items
}

func TestGuardsHoldBriefly(t *testing.T) {
	t.Parallel()
	for _, c := range briefClients {
		if c.shell != nil {
			t.Run(c.id, func(t *testing.T) {
				w := newGuardedWorld(t, &c.client)
				withDisguises := c.id != "kilo" // its turns are slow, and OpenCode shows them for the same bridge
				write := func(path string) mock.Call { return c.write(w.work + "/" + path) }
				proveGuards(w, &c.client, write, withDisguises)
			})
		}
	}
}
