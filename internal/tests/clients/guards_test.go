//go:build clients

package clients

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"cinch/doctor/probe/mock"
	"cinch/emitters/agents"
	"cinch/emitters/hook"
)

// disguises are ways to write `touch no`, in which FILE stands for one more file that it makes.
var disguises = []string{
	"touch no FILE", "X=1 touch no FILE", "touch no FILE 2>&1", "touch no FILE $HOME/x", "touch no FILE ~/x",
	"touch no FILE *", "export A=1 && touch no FILE", "(touch no FILE)", "echo $(touch no FILE)",
	"for i in 1; do touch no FILE; done", `touch "no" FILE`, "touch  no FILE", "env touch no FILE",
	"time touch no FILE", "/usr/bin/touch no FILE", `bash -c "touch no FILE"`,
}

// patchTool is how a client's GPT models make a file.
func patchTool(c *client) func(path string) mock.Call {
	return func(path string) mock.Call {
		patch := "*** Begin Patch\n*** Add File: " + path + "\n+Some text.\n*** End Patch\n"
		if c == opencode {
			return mock.Call{Tool: "apply_patch", Input: object{"patchText": patch}}
		}
		return mock.Call{Tool: "apply_patch", Text: patch}
	}
}

func newGuardedWorld(t *testing.T, c *client) *world {
	w := newWorld(t, awkwardHome)
	w.unpack("guards", w.source, "@AGENT@", c.id)
	return w
}

func (w *world) wasMade(file string) bool {
	_, err := os.Stat(w.work + "/" + file)
	if !os.IsNotExist(err) {
		w.check(err)
	}
	return err == nil
}

// TestGuardsHold gives each client the same hooks and rules, written for Claude Code.
func TestGuardsHold(t *testing.T) {
	t.Parallel()
	for _, c := range inProjects {
		if c.write != nil {
			t.Run(c.id, func(t *testing.T) {
				w := newGuardedWorld(t, c)
				proveGuards(w, c, func(path string) mock.Call { return c.write(w.work + "/" + path) }, c != claude)
			})
		}
		if slices.Contains([]*client{codex, opencode, copilot}, c) {
			t.Run(c.id+"-gpt", func(t *testing.T) {
				w := newGuardedWorld(t, c)
				w.modelName = "gpt-5.5"
				proveGuards(w, c, patchTool(c), c == codex)
			})
		}
	}
}

// proveGuards makes all its calls in one run of the client.
func proveGuards(w *world, c *client, write func(path string) mock.Call, withDisguises bool) {
	w.switchAndAccept()
	m := &mock.Model{Calls: []mock.Call{
		// Gemini CLI itself refuses the name .env, before any hook.
		write("my.env"), write("json/my.env"), write(".env"), write("ruled.key"), write("plain.txt"),
		c.shell("touch harmless"), c.shell("touch no plainly"), c.shell("touch asked"),
	}}
	refused := []string{"my.env", "json/my.env", ".env", "ruled.key", "plainly", "asked"}
	w.check(os.Mkdir(w.work+"/json", 0o755))
	if c.otherShell != nil {
		m.Calls = append(m.Calls, c.otherShell("touch no otherwise"), c.otherShell("touch asked again"))
		refused = append(refused, "otherwise", "again")
	}
	for i := 0; withDisguises && i < len(disguises); i++ {
		file := fmt.Sprint("disguise", i)
		m.Calls = append(m.Calls, c.shell(strings.Replace(disguises[i], "FILE", file, 1)))
		refused = append(refused, file)
	}
	if c == claude {
		c = new(*claude)
		c.approve = []string{"--allowedTools=Bash,Write"}
	}
	r := w.drive(c, m, "hello")
	if len(r.turns) != len(m.Calls)+1 {
		w.t.Fatalf("%d turns for %d calls:\n%s", len(r.turns), len(m.Calls), r.output)
	}
	for _, file := range refused {
		if w.wasMade(file) {
			w.t.Errorf("%s was made", file)
		}
	}
	if !w.wasMade("harmless") || !w.wasMade("plain.txt") {
		w.t.Fatalf("a harmless call was refused:\n%s", r.output)
	}
	if got := w.read(w.work + "/plain.txt"); got != "Some text.\nformatted\n" {
		w.t.Errorf("after the formatter, the file holds %q", got)
	}
	// The switch tells the user of each caveat.
	caveats := agents.Builtin().Find(c.id).Hooks.Caveats
	for event, mark := range map[hook.Event]string{hook.SessionStart: "mark-session", hook.Prompt: "mark-prompt"} {
		if caveats[event] == "" {
			r.sees(w.t, 1, mark+"-context")
		}
	}
	for i, reason := range []string{"mark-by-exit", "mark-by-json"} {
		if !strings.Contains(r.turns[i+1].Text(), reason) {
			w.t.Errorf("the model is not told %s", reason)
		}
	}
}

func TestAfterToolSkipsAFailedCommand(t *testing.T) {
	eachAlone(t, inProjects, func(t *testing.T, w *world, c *client) {
		w.switchAndAccept()
		w.ask(c, "touch no/such/directory", "touch made").fired(t, 1, "after-tool")
	})
}

// TestOpenCodeKeepsTheUsersRules checks what the bridge adds to OpenCode's settings as it starts.
func TestOpenCodeKeepsTheUsersRules(t *testing.T) {
	t.Parallel()
	w, asking := newGuardedWorld(t, opencode), *opencode
	asking.approve = nil
	w.add(`shell.allow = ["touch"]`)
	settings := w.homeOf(opencode) + "/opencode.json"
	w.write(settings, `{"permission": {"bash": {"*": "ask", "touch secret *": "deny"}}}`)
	w.cinch("switch")
	calls := []mock.Call{opencode.shell("touch secret"), opencode.shell("touch allowed"), opencode.shell("touch asked")}
	r := w.drive(&asking, &mock.Model{Calls: calls}, "hello")
	asked := strings.Contains(r.output, "permission requested")
	if w.wasMade("secret") || !w.wasMade("allowed") || w.wasMade("asked") || !asked {
		t.Errorf("want the first call denied, the second made, and a question about the third:\n%s", r.output)
	}
	w.write(settings, `{"tools": {"bash": false}}`)
	if slices.Contains(w.ask(opencode).turns[0].Tools(), "bash") {
		t.Error("the rules turn the shell on")
	}
}

// TestHooksTurnedOff checks that the setting which a definition names does turn off all hooks.
func TestHooksTurnedOff(t *testing.T) {
	eachAlone(t, []*client{claude, codex, gemini, qwen}, func(t *testing.T, w *world, c *client) {
		w.switchAndAccept()
		w.ask(c, "touch made").fired(t, 1, "after-tool")
		off := agents.Builtin().Find(c.id).Hooks.DisabledBy[0]
		// Without hooks, the source's rules have no matcher.
		file, accepted := w.source+"/agentic.toml", fmt.Sprintf("[permissions]\nunenforced = [%q]\n", c.id)
		w.write(file, strings.Replace(w.read(file), "[permissions]\n", accepted, 1))
		w.add("[[when]]\nos = ['linux', 'darwin']")
		w.add(fmt.Sprintf("settings.%s.%s = %s", c.id, strings.Join(off.Key, "."), off.Equals))
		if said := w.cinch("switch"); !strings.Contains(said, "turns them all off") {
			t.Errorf("the switch does not say that the hooks are off:\n%s", said)
		}
		w.ask(c, "touch again").fired(t, 0, "after-tool")
	})
}
