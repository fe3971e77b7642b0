package build_test

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"cinch/build"
	"cinch/build/host"
	"cinch/build/source"
	"cinch/emitters"
	"cinch/emitters/agents"
	"cinch/generations"
	"cinch/internal/tests/need"
	"cinch/internal/value"
)

func subagent(front string) []string {
	return []string{
		"agentic.toml", "subagents.dirs = ['s']", "s/critic.md",
		"---\nname: critic\ndescription: Finds faults.\n" + front + "\n---\nRead the whole diff.\n",
	}
}

func command(body string) []string {
	return []string{"agentic.toml", "commands.dirs = ['c']", "c/go.md", body}
}

func only(toml string) []string { return []string{"agentic.toml", toml} }

func TestRefusals(t *testing.T) {
	for _, c := range []struct {
		agent  string
		source []string
		want   string
	}{
		{
			"claude", only("hooks.h = { events.claude = ['PreTooluse'], command = 'x' }"),
			"claude has no event PreTooluse; did you mean PreToolUse?",
		},
		{"dim", only("hooks.h = { events.dim = ['SessionEnd'], command = 'x' }"), "dim has no event SessionEnd"},
		{"pi", only("strategies.pi.hooks = 'plugin'"), `pi cannot take hooks by "plugin"; it has "directory"`},
		{"claude", only("settings.claude.permissions.defaultMode = 'nope'"), "permissions.defaultMode must be one of"},
		{"claude", only("settings.claude.cleanupPeriodDays = '3'"), "cleanupPeriodDays must be a whole number above 0"},
		{"claude", only("defaults.claude.model.name = 'x'"), "model must be a string"},
		{"claude", only("settings.claude.statusLine.command = 'x'"), "needs statusLine.type beside it"},
		{"codex", only("settings.codex.approval_policy = 'untrusted'"), "approval_policy must be one of"},
		{
			"codex", only("mcp_servers.s = { url = 'https://example.com', native.codex.env.A = 'b' }"),
			"codex does not start if a server with a url has the field env",
		},
		{
			"codex", only("mcp_servers.s.command = ['s']\nsettings.codex.mcp_servers.s.enabled = false"),
			"with mcp_servers.s for codex (agentic.toml:3)",
		},
		{
			"claude", only("defaults.claude.permissions.deny = ['x']\npermissions.shell.deny = ['rm']"),
			"with defaults.permissions.deny",
		},
		{
			"claude",
			[]string{"agentic.toml", "files.claude = 'f'\nsettings.claude.model = 'x'", "f/settings.json", "{}"},
			"files.settings.json: for claude collides at ~/.claude/settings.json with settings.model",
		},
		{
			"claude",
			[]string{
				"agentic.toml", "files.claude = 'f'\nskills.dirs = ['s']", "f/skills/a/b/c", "", "s/a/SKILL.md",
				skill("a"),
			}, "with skills.a",
		},
		{
			"claude",
			[]string{
				"agentic.toml", "files.claude = 'f'\nskills.dirs = ['s']", "f/skills", "", "s/a/SKILL.md", skill("a"),
			}, "with skills.a",
		},
	} {
		_, err := try(t, files(c.source...), standard(false, c.agent))
		if faults, ok := errors.AsType[source.Errors](err); !ok || len(faults) != 1 ||
			!strings.Contains(err.Error(), c.want) {
			t.Errorf("%s, %q\ngot  %v\nwant %s", c.agent, c.source, err, c.want)
		}
	}
}

func TestTranslations(t *testing.T) {
	for _, c := range []struct {
		agent  string
		source []string
		want   string // in an entry or a note
	}{
		{"pi", command("$0 $1 $ARGUMENTS[2] costs $7, $@"), "$1 $2 $3 costs ${8:-$7}, ${999:-$}@"},
		{"opencode", command("$0 and $ARGUMENTS"), "$1$999 and $ARGUMENTS"},
		{"opencode", command("$0 and $ARGUMENTS[1]."), "$1 and $2."},
		{"copilot", command("$0 and $ARGUMENTS cost $5"), "$0 and $ARGUMENTS cost $5"},
		{"copilot", command("It costs $5"), "takes a price such as $5 in a command for an argument"},
		{"qwen", command("$ARGUMENTS !{id} {{args}}"), "{{args}} ! {id} { {args}}"},
		{
			"codex",
			append(command("x"), "agentic.toml", "commands.dirs = ['c']\nskills.dirs = ['s']", "s/go/SKILL.md",
				skill("go")), "commands.go: tree ~/.codex/skills/go-c0e199",
		},
		{
			"claude", []string{"agentic.toml", "subagents.dirs = ['s']", "s/a.md", "---\ndescription: x\n---\ny"},
			"name: ",
		},
		{
			"gemini", subagent("tools: Read, Bash(git *), mcp__docs__find, Edit\ndisallowedTools: Edit"),
			"tools:\n  - \"read_file\"\n  - \"mcp_docs_find\"\n---",
		},
		{"gemini", subagent("tools: Read, Bash(git *)"), "no tool that matches Bash(git *)"},
		{"qwen", subagent("disallowedTools: Bash(rm *)"), "disallowedTools:\n  - \"run_shell_command\""},
		{"opencode", subagent("disallowedTools: Write"), "permission:\n  edit: \"deny\"\n---"},
		{
			"qwen", []string{"agentic.toml", "subagents.dirs = ['s']", "s/main.md", "Long enough for it."},
			`name: "main-e72631"`,
		},
		{"qwen", []string{"agentic.toml", "subagents.dirs = ['s']", "s/short.md", "Go."}, "Your task: short\n\nGo."},
		{"codex", subagent("tools: Read"), "subagents.critic: codex cannot enforce"},
		{
			"cursor", subagent("tools: Read"),
			"left out. To accept a looser limit on tools, give the subagent native.cursor",
		},
		{"gemini", subagent("disallowedTools: Bash"), "gemini cannot enforce"},
		{"qwen", subagent("tools: []"), "qwen cannot enforce"},
		{"qwen", subagent("tools: Bash(git *)"), "qwen cannot enforce"},
		{"opencode", subagent("disallowedTools: Unheard"), "opencode cannot enforce"},
		{"copilot", subagent("permissionMode: dontAsk"), "copilot cannot enforce"},
		{"qwen", subagent("hooks: {PreToolUse: [{hooks: [{type: command, command: guard}]}]}"), "qwen cannot enforce"},
		{"copilot", subagent("permissionMode: plan\ntools: Read, Bash"), "tools:\n  - \"view\"\n---"},
		{"qwen", subagent("disallowedTools: Bash"), "- \"run_shell_command\"\n  - \"monitor\""},
		{
			"gemini", []string{"agentic.toml", "subagents.dirs = ['s']", "s/a.md", "Read ${HOME}, ${a.b} and $B."},
			"Read $ {HOME}, ${a.b} and $B.",
		},
		{
			"qwen", []string{"agentic.toml", "subagents.dirs = ['s']", "s/ab.md", "Read ${HOME} and so on."},
			"would fail on ${NAME}",
		},
		{
			"gemini", only("hooks.h = { on = ['before-compact'], command = 'x' }"),
			"runs a before-compact hook only for /compress",
		},
		{"opencode", only("mcp_servers.s = { command = ['s'], env = ['A'] }"), `{"type":"local","command":["s"]}`},
		{
			"opencode",
			only("mcp_servers.s = { command = ['s'], set_env.A = '{env:B}', native.opencode.environment.A = " +
				"'{env:B}' }"), `"command":["s"],"environment":{"A":"{env:B}"}`,
		},
		{"qwen", only("hooks.h = { on = ['stop'], command = 'x', timeout = '20m' }"), `"timeout":1205000`},
		{"claude", only("hooks.h = { on = ['stop'], command = 'x', timeout = '1.5s' }"), `"timeout":2`},
		{"kimi", only("hooks.h = { on = ['stop'], command = 'x', timeout = '20m' }"), `"timeout":600`},
		{
			"gemini", only("hooks.h = { events.gemini = ['BeforeTool'], matcher.gemini = '', command = '$DIR/x' }"),
			`{"matcher":"","hooks":[{"type":"command","command":"$DIR/x","timeout":60000}]}`,
		},
		{
			"claude", only("hooks.h = { on = ['stop', 'after-tool'], matcher.claude = 'Edit', command = 'x' }"),
			"Stop\n" + `{"hooks":`,
		},
		{
			"claude",
			only("hooks.h = { events.claude = ['Stop'], native.claude = { type = 'prompt', prompt = 'Done?' } }"),
			`{"hooks":[{"type":"prompt","prompt":"Done?"}]}`,
		},
		{
			"codex", only("hooks.h = { on = ['before-tool'], tools = ['read'], command = 'x' }"),
			"codex has no read tools",
		},
		{"cursor", only("hooks.h = { events.cursor = ['beforeReadFile'], command = 'x' }"), "as its decision"},
		{
			"codex", only("hooks.h = { on = ['stop'], command = '{home}/x' }\nstrategies.codex.hooks = 'plugin'"),
			`stop h all 600s '\"$''HOME\"/x'`,
		},
		{"claude", only("permissions.shell.allow = ['ls *.go']"), "wildcard, and allow more; left out"},
		{"cursor", only("permissions.shell = { allow = ['git status'], deny = ['rm'] }"), `"Shell(rm)"`},
		{
			"gemini", only("permissions.shell.ask = ['git push']"),
			"commandPrefix = \"git push\"\ndecision = \"ask_user\"",
		},
		{
			"codex", only("mcp_servers.s = { url = 'https://example.com', headers.A = 'a {env:B}' }"),
			"cannot put a variable inside the header A; left out",
		},
		{
			"claude", only("mcp_servers.s = { url = 'https://example.com', headers.A = '${B}' }"),
			"would take literal text in the header A for a variable",
		},
		{"pi", only("mcp_servers.s = { url = 'https://example.com', headers.A = '!a $B' }"), `"A":"$!a $$B"`},
		{
			"claude", only("mcp_servers.s = { command = ['s'], env = ['A'], native.claude.env.B = '${B:-c}' }"),
			`"env":{"A":"${A}","B":"${B:-c}"}`,
		},
	} {
		got := show(t, built(t, files(c.source...), standard(false, c.agent)), false)
		if !strings.Contains(got, c.want) {
			t.Errorf("%s, %q\ngot %s\nwant %s", c.agent, c.source, got, c.want)
		}
	}
}

func TestASkillIsRepairedOnlyWhereItWouldNotLoad(t *testing.T) {
	const loose = "---\nname: a\ndescription: Use when: x\n---\n"
	g := built(t, files("agentic.toml", "skills.dirs = ['s']", "s/a/SKILL.md", loose), standard(false, "claude", "pi"))
	for _, e := range g.Manifest.Entries {
		if got := text(t, g, e, emitters.SkillFile); (got == loose) != (e.Target == "claude") {
			t.Errorf("%s gets %q", e.Target, got)
		}
	}
}

func TestAHookInClaudeCodesFileYieldsToOtherRunners(t *testing.T) {
	g := built(t, files("agentic.toml", "hooks.h = { on = ['stop'], command = 'echo {agent}' }"),
		standard(true, "claude", "copilot", "grok"))
	m := newMachine(t, true)
	line := hookCommands(t, g, find(t, g, "hooks.h", generations.Element), m.site)["Stop"][0]
	for variable, want := range map[string]string{
		"COPILOT_CLI": "claude\n", "COPILOT_PROJECT_DIR": "{}\n", "GROK_HOOK_EVENT": "{}\n",
	} {
		got, _, _ := m.run(map[string]string{"PATH": m.env["PATH"], variable: "x"}, "~", "", "sh", "-c", line)
		if got != want {
			t.Errorf("with %s: %q", variable, got)
		}
	}
}

func TestUnwrapUndoesTheWrapper(t *testing.T) {
	for _, agent := range []string{"codex", "gemini", "copilot"} {
		for _, line := range []string{"x", hostile, `'\'`, `\''`, "a' cinch-hook 'b"} {
			g := built(t, files("agentic.toml", "hooks.h = { on = ['before-tool'], command = "+
				string(value.Quote(line))+" }"), standard(false, agent))
			for _, commands := range hookCommands(t, g, g.Manifest.Entries[0], generations.Site{}) {
				if got, wrapped := emitters.Unwrap(commands[0]); got != line || !wrapped {
					t.Errorf("%s: got %q from %s", agent, got, commands[0])
				}
			}
		}
	}
}

// The project's own files decide how its instructions reach Claude Code, and
// writing them must not change the next build.
func TestProjectInstructions(t *testing.T) {
	for _, c := range []struct {
		agents, existing []string
		want             map[string]string
	}{
		{[]string{"claude"}, nil, map[string]string{"CLAUDE.md": "Be brief.\n"}},
		{[]string{"claude", "codex"}, nil, map[string]string{"CLAUDE.md": "Be brief.\n", "AGENTS.md": "Be brief.\n"}},
		{
			[]string{"claude"}, []string{"AGENTS.md", "Ours.\n"},
			map[string]string{"CLAUDE.md": "@AGENTS.md\n\nBe brief.\n"},
		},
		{
			[]string{"claude", "codex"}, []string{"AGENTS.md", "Ours.\n"},
			map[string]string{"CLAUDE.md": "@AGENTS.md\n", "AGENTS.md": "Be brief.\n"},
		},
		{
			[]string{"claude", "codex"}, []string{"CLAUDE.md", "See @AGENTS.md\n"},
			map[string]string{"AGENTS.md": "Be brief.\n"},
		},
		{
			[]string{"claude", "codex"}, []string{"CLAUDE.md", "->AGENTS.md"},
			map[string]string{"AGENTS.md": "Be brief.\n"},
		},
		{
			[]string{"claude", "codex", "copilot"}, []string{"CLAUDE.md", "Ours.\n", "AGENTS.md", "Ours.\n"},
			map[string]string{".claude/CLAUDE.md": "Be brief.\n", "AGENTS.md": "Be brief.\n"},
		},
		{
			[]string{"codex", "gemini", "copilot"}, nil,
			map[string]string{"GEMINI.md": "@AGENTS.md\n", "AGENTS.md": "Be brief.\n"},
		},
	} {
		m, before := newMachine(t, true), map[string]string{}
		for pair := range slices.Chunk(c.existing, 2) {
			if to, isLink := strings.CutPrefix(pair[1], "->"); !isLink {
				before[pair[0]] = pair[1]
				m.write(pair[0], pair[1])
			} else if err := os.Symlink(to, m.site.Abs(generations.Path(pair[0]))); err != nil {
				t.Fatal(err)
			}
		}
		render := func() *generations.Generation {
			facts, err := host.Gather(host.Machine{Agents: agents.Builtin(), Site: m.site},
				host.Wanted{Agents: c.agents})
			return built(t, files("agentic.toml", "instructions.files = ['i.md']", "i.md", "Be brief."),
				must(t, facts, err))
		}
		g, got := render(), map[generations.Path]string{}
		for _, e := range g.Manifest.Entries {
			if e.Kind == generations.Block {
				got[e.Path] = text(t, g, e, "")
				m.write(string(e.Path), before[string(e.Path)]+"\n<!-- cinch:begin dotfiles -->\n"+got[e.Path]+
					"<!-- cinch:end dotfiles -->\n")
			}
		}
		if fmt.Sprint(got) != fmt.Sprint(c.want) || render().ID() != g.ID() {
			t.Errorf("%v with %q: got %q; the same id afterwards: %t",
				c.agents, c.existing, got, render().ID() == g.ID())
		}
	}
}

func TestPublicSettingsAreNotRefused(t *testing.T) {
	paths := need.Corpus(t, "claude-settings/*.json")
	claude := agents.Builtin().Find("claude")
	var walk func(file string, key []string, val value.JSON)
	walk = func(file string, key []string, val value.JSON) {
		var table map[string]value.JSON
		if json.Unmarshal(val, &table) == nil && len(table) > 0 {
			for name, inner := range table {
				walk(file, append(slices.Clip(key), name), inner)
			}
		} else if reason := claude.Settings.Refuses(key, val); reason != "" && val.Kind() != 'n' { // TOML has no null
			t.Errorf("%s: %s", file, reason)
		}
	}
	for _, path := range paths {
		data, err := os.ReadFile(path)
		walk(path, nil, must(t, data, err))
	}
}

func BenchmarkBuild(b *testing.B) {
	two, all := []string{"claude", "codex"}, agents.Builtin().IDs()
	for _, size := range []struct {
		skills   int
		agentIDs []string
	}{{1000, two}, {10000, two}, {1000, all}, {10000, all}} {
		b.Run(fmt.Sprintf("%d skills, %d agents", size.skills, len(size.agentIDs)), func(b *testing.B) {
			var toml strings.Builder
			toml.WriteString(everyAgent() + "skills.dirs = ['s']\ninstructions.files = ['i.md']\n")
			for i := range size.skills / 5 {
				fmt.Fprintf(&toml, "mcp_servers.s%d = { command = ['srv', '--port', '%[1]d'], env = ['TOKEN'] }\n", i)
			}
			for i := range size.skills / 20 {
				fmt.Fprintf(&toml,
					"hooks.h%d = { on = ['before-tool'], tools = ['shell'], command = 'guard %[1]d' }\n", i)
			}
			pairs := []string{"agentic.toml", toml.String(), "i.md", "Be brief."}
			for i := range size.skills {
				pairs = append(pairs, fmt.Sprintf("s/s%d/SKILL.md", i), skill(fmt.Sprint("s", i)))
			}
			dir := b.TempDir()
			if err := os.CopyFS(dir, files(pairs...)); err != nil {
				b.Fatal(err)
			}
			src, facts := load(b, os.DirFS(dir), false), standard(false, size.agentIDs...)
			b.ReportAllocs()
			for b.Loop() {
				if _, err := build.Build(src, facts); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
