package source

import (
	"os"
	"strings"
	"testing"
	"time"

	"cinch/emitters"
	"cinch/emitters/hook"
	"cinch/generations"
	"cinch/generations/content"
	"cinch/internal/value"
)

func literal(text string) emitters.Text { return emitters.Text{{Literal: text}} }

func TestServers(t *testing.T) {
	s := files{FileName: head + `[mcp_servers."my.server"]
url = "http://10.0.0.7:8080/{env:path}"
transport = "sse"
bearer_token_env = "docs_token"
headers = { Z = "a{env:B}{env:C}", A = "" }
[mcp_servers.Context7]
command = ["~/bin/x", "~/y", "{home}/z", "${home} ${env:X}"]
cwd = "~"
env = ["A", "KEY", "A"]
set_env = { MAX_TOKENS = "4096", KEY = "{env:K}", token-file = "/run/token" }
native.codex = { wait = 8.0, n = 0x10, in = { dir = "{home}" } }
`}.load(t)
	equal(t, setup(t, s, "codex").Servers, []emitters.Server{{
		Item: emitters.Item{Name: "Context7", Origin: at(FileName, 7)},
		Command: []emitters.Text{
			literal(generations.Home + "/bin/x"), literal("~/y"), literal(generations.Home + "/z"),
			literal("${home} ${env:X}"),
		},
		Cwd: generations.Home, Env: []string{"A"},
		SetEnv: []emitters.Pair{
			{Name: "MAX_TOKENS", Text: literal("4096")}, {Name: "KEY", Text: emitters.Text{{Variable: "K"}}},
			{Name: "token-file", Text: literal("/run/token")},
		},
		Native: []value.Field{
			{Name: "wait", Value: []byte("8.0")}, {Name: "n", Value: []byte("16")},
			{Name: "in", Value: []byte(`{"dir":"` + generations.Home + `"}`)},
		},
		AllNative: value.Object{
			{Name: "codex", Value: []byte(`{"wait":8.0,"n":16,"in":{"dir":"` + generations.Home + `"}}`)},
		},
	}, {
		Item: emitters.Item{Name: "my.server", Origin: at(FileName, 2)},
		URL:  emitters.Text{{Literal: "http://10.0.0.7:8080/"}, {Variable: "path"}}, SSE: true,
		BearerTokenEnv: "docs_token",
		Headers: []emitters.Pair{
			{Name: "Z", Text: emitters.Text{{Literal: "a"}, {Variable: "B"}, {Variable: "C"}}}, {Name: "A"},
		},
	}})
	equal(t, setup(t, s, "claude").Servers[0].Native, nil)
}

func TestHooks(t *testing.T) {
	s := files{"h/f.sh": bom + "#!/bin/sh\r\nexit 0\r\n", FileName: head + `[hooks.z]
on = ["after-tool"]
tools = ["edit"]
script = "h/f.sh"
timeout = "1m30s"
matcher.claude = ""
[hooks.a]
events.claude = ["Stop"]
timeout = 1.5
native.claude = { type = "prompt" }
`}.load(t)
	script := emitters.Hook{
		Item: emitters.Item{Name: "z", Origin: at(FileName, 2)}, On: []hook.Event{hook.AfterTool},
		Tools:   []hook.ToolClass{hook.Edit},
		Script:  &emitters.Script{Path: "h/f.sh", Content: content.Sum([]byte("#!/bin/sh\nexit 0\n"))},
		Timeout: 90 * time.Second,
	}
	equal(t, setup(t, s, "pi").Hooks, []emitters.Hook{script})
	script.Matcher = new("")
	equal(t, setup(t, s, "claude").Hooks, []emitters.Hook{script, {
		Item: emitters.Item{Name: "a", Origin: at(FileName, 8)}, NativeEvents: []string{"Stop"},
		Timeout: 1500 * time.Millisecond,
		Native:  []value.Field{{Name: "type", Value: []byte(`"prompt"`)}},
	}})
}

func TestHomeFollowsTheShellsQuoting(t *testing.T) {
	short := strings.NewReplacer(generations.HomeInWord, "W", generations.HomeInDouble, "D", generations.HomeInSingle,
		"S")
	for line, want := range map[string]string{
		`{home}/x "{home}/y" '{home}/z' ${home} {agent}`: `W/x "D/y" 'S/z' ${home} {agent}`,
		`é "it's {home}" \"{home} '"{home}'`:             `é "it's D" \"W '"S'`,
		`x "$(cat {home}/a '{home}') ${A:-{home}}"`:      `x "$(cat W/a 'S') ${A:-D}"`,
		`not ( parsed`: `not ( parsed`,
	} {
		got, err := withShellHome(line)
		must(t, err)
		equal(t, short.Replace(got), want)
	}
}

func TestRules(t *testing.T) {
	s := files{FileName: head + `[permissions]
harnesses = ["pi"]
shell.allow = ["git  push", '''x "a \"b\" \c" 'd e' f\ g $HOME ~/* $(id) ""''']
shell.deny = ["git push"]
`}.load(t)
	rules := setup(t, s, "pi").Permissions
	equal(t, each(rules, func(r emitters.Permission) []string {
		return append([]string{string(r.Decision)}, r.Words...)
	}), [][]string{
		{"deny", "git", "push"}, {"allow", "x", `a "b" \c`, "d e", "f g", "$HOME", "~/*", "$(id)", ""},
	})
	equal(t, setup(t, s, "claude").Permissions, nil)
}

func describe(s emitters.Setting) string {
	mark := map[bool]string{false: " = ", true: " ?= "}[s.Default]
	return s.Origin.String() + " " + strings.Join(s.Key, "|") + mark + string(s.Value)
}

func TestSettingsAreLeavesInOrder(t *testing.T) {
	s := files{FileName: head + `[settings.codex]
z = { b = 1e3, a = {} }
projects."{home}/a.b".list = [1, { x = -0.5 }, 1979-05-27]
[defaults.codex]
z.c = true
`}.load(t)
	equal(t, each(setup(t, s, "codex").Settings, describe), []string{
		"agentic.toml:3 z|b = 1000.0", "agentic.toml:3 z|a = {}",
		"agentic.toml:4 projects|" + generations.Home + `/a.b|list = [1,{"x":-0.5},"1979-05-27"]`,
		"agentic.toml:6 z|c ?= true",
	})
}

func TestLayersMergeInOrderAndSetupReadsNothing(t *testing.T) {
	dir := files{
		"a.md": "A", "w.md": "W", "l.md": "L", "c.md": "C", "work/deploy/SKILL.md": skill("deploy"),
		FileName: head + `profiles.work = { harness = "claude", config_dir = "~/w" }
instructions = { files = ["a.md"], harness.claude.files = ["c.md", "a.md"] }
settings.claude = { a = 0, b = 0, c = 0, list = [0] }
skills.overrides.deploy.harnesses = ["claude"]
permissions.shell.deny = ["a"]
[[when]]
profile = "work"
instructions.files = ["w.md"]
skills.dirs = ["work"]
settings.claude = { a = 1, b = 1 }
mcp_servers.jira.command = ["jira"]
[[when]]
os = ["darwin", "linux"]
host = "work-?"
harnesses = ["claude"]
settings.claude.list = [2]
[[when]]
os = "darwin"
instructions.files = ["only-on-a-mac.md"]
settings.claude.c = 3
`, LocalFileName: `instructions.files = ["l.md"]
settings.claude.b = 4
permissions.shell.deny = ["b"]
mcp_servers.jira.env = ["J"]
`}.write(t)
	s := load(t, dir, options())
	inDir := func(name string) string { return dir + "/" + name }
	equal(t, s.Paths, each([]string{"a.md", LocalFileName, FileName, "c.md", "l.md", "w.md", "work"}, inDir))
	must(t, os.RemoveAll(dir))
	equal(t, s.Agents, []string{"claude"})

	text := func(i emitters.Instruction) string { return i.Text }
	plain, work := setup(t, s, "claude"), setup(t, s, "claude", "work")
	equal(t, each(plain.Instructions, text), []string{"A", "L", "C"})
	equal(t, each(work.Instructions, text), []string{"A", "W", "L", "C"})
	equal(t, each(work.Settings, describe), []string{
		"agentic.toml:11 a = 1", "agentic.local.toml:2 b = 4", "agentic.toml:4 c = 0", "agentic.toml:17 list = [2]",
	})
	equal(t, each(plain.Permissions, func(r emitters.Permission) string { return r.Name }), []string{"a", "b"})
	equal(t, [][]string{skillNames(plain), skillNames(work)}, [][]string{nil, {"deploy"}})
	equal(t, plain.Servers, nil)
	equal(t, work.Servers, []emitters.Server{
		{
			Item: emitters.Item{Name: "jira", Origin: at(FileName, 12)}, Command: []emitters.Text{literal("jira")},
			Env: []string{"J"},
		},
	})
}

func TestFaultOfOneProfileFailsTheLoad(t *testing.T) {
	const profiles = "profiles = { a.harness = 'pi', b.harness = 'pi' }\n"
	refused(t, files{
		FileName: head + profiles + "[[when]]\nprofile = 'a'\nfiles.pi = 'gone'",
	}.write(t), options(), "when[0].files.pi: gone: does not exist")
	refused(t, files{
		FileName: head + profiles +
			"[[when]]\nprofile = 'a'\nsettings.pi.x = 1\n[[when]]\nprofile = 'b'\ndefaults.pi.x = 1",
	}.write(t),
		options(), "when[1].defaults.pi.x: also set as when[0].settings.pi.x")
}

func TestNarrowing(t *testing.T) {
	f := files{FileName: head + `profiles = { p.harness = "claude", q.harness = "claude" }
[skills]
dirs = ["s"]
harnesses = ["claude", "codex"]
overrides.both = { harnesses = ["claude", "pi"], profiles = ["p"] }
overrides.none.harnesses = []
overrides.off.enabled = false
`}
	for _, name := range []string{"all", "both", "none", "off"} {
		f["s/"+name+"/SKILL.md"] = skill(name)
	}
	s := f.load(t)
	equal(t, skillNames(setup(t, s, "claude", "q", "p")), []string{"all", "both"})
	equal(t, skillNames(setup(t, s, "claude", "q")), []string{"all"})
	equal(t, skillNames(setup(t, s, "codex", "p")), []string{"all"})
	equal(t, skillNames(setup(t, s, "pi", "p")), nil)
}

func TestProfiles(t *testing.T) {
	opts := options()
	opts.Config = files{
		"config.toml": bom + "[ui]\r\nx = 1\r\n[profiles.a]\r\ncommand = ['codex']\r\nenv.API_KEY = 'q7Zp2LmX9vB4nR8t'",
	}.write(t) + "/config.toml"
	const profiles = `[profiles]
a = { harness = "claude", config_dir = "~/replaced" }
b = { command = ["/opt/claude", "-c"], config_dir = "~//x/../b/" }
c = { harness = "codex", env.CODEX_HOME = "/srv/c/" }
d = { harness = "codex", env.CODEX_HOME = "~/d" }
e = { command = ["claude"], sandbox = { image = "i", upload = false, driver_config.a = 1 } }
f = { command = ["gemini"], model_args = [], effort_args = [], cwd = "~", mcp_control = true }
[layouts.l]
profiles = ["e"]
`
	s := load(t, files{FileName: head + profiles}.write(t), opts)
	want := []Profile{{"a", "codex", ""}, {"b", "claude", "~/b"}, {"c", "codex", "/srv/c"}, {"f", "gemini", ""}}
	equal(t, s.Profiles, want)
	equal(t, s.Agents, []string{"claude", "codex", "pi", "gemini"})
	equal(t, s.Notes, []string{
		"the profile d has no home, since its CODEX_HOME is not an absolute path; config_dir takes ~/",
	})

	equal(t, load(t, files{FileName: "schema = '" + SchemaTongs + "'\n" + profiles}.write(t), opts).Profiles, want[:3])
	equal(t, load(t, files{FileName: head + "harnesses = ['pi']"}.write(t), opts).Profiles, nil)
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	clean := files{
		"a.md": "\nOne\n\nTwo\n", "b.md": " \n",
		FileName: head + "instructions.files = ['a.md', 'b.md']\nsettings.pi.x = '''\na\nb'''\n",
	}
	saved := files{}
	for name, text := range clean {
		saved[name] = bom + strings.ReplaceAll(strings.TrimSuffix(text, "\n"), "\n", "\r\n")
	}
	want := setup(t, clean.load(t), "pi")
	equal(t, want.Instructions, []emitters.Instruction{{Origin: at("a.md", 0), Text: "One\n\nTwo"}})
	equal(t, setup(t, saved.load(t), "pi"), want)
}
