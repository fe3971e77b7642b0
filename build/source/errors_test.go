package source

import (
	"strings"
	"testing"
)

func TestAllFaultsComeAtOnceInFileOrder(t *testing.T) {
	_, err := Load(files{
		FileName: head + "instructions.files = ['gone.md']\n[mcp_servers.x]\ncomand = ['x']\n[Hooks.a]\n[hooks.b]\n" +
			"command = 'x'\non = [\n'stop',\n'stpo']\n",
		LocalFileName: "[mcp_servers.'my.server']\nurl = 7\n",
	}.write(t), options())
	equal(t, err.Error(), `agentic.toml:2: instructions.files[0]: gone.md: does not exist
agentic.toml:4: mcp_servers.x.comand: unknown key; did you mean command?
agentic.toml:5: Hooks: unknown key; did you mean hooks?
agentic.toml:10: hooks.b.on[1]: unknown event; did you mean stop?
agentic.local.toml:2: mcp_servers."my.server".url: must be a string, not a number`)
}

func TestEachFaultIsOneMessage(t *testing.T) {
	const hook, server = "[hooks.h]\non = ['stop']\n", "[mcp_servers.s]\n"
	for text, want := range map[string]string{
		"x = ":                       "agentic.toml:2: not valid TOML",
		"owner = 'a'\n\nowner = 'b'": "agentic.toml:4: owner: already defined on line 2; remove one of the two",
		"[skills]\n[skills]": "agentic.toml:3: skills: already defined on line 2; a table is written once, " +
			"so move these keys into that one",
		"owner = '../x'":               "owner: must be a name",
		"version = '1/2'":              "version: must be a version",
		"legacy_markers = [' ']":       "legacy_markers[0]: must not be empty",
		"hooks.a.on = ['PreToolUse']":  "unknown event; did you mean before-tool?",
		"harnesses = ['claud']":        "unknown agent; did you mean claude?",
		"settings.cluade.x = 1":        "settings.cluade: unknown agent; did you mean claude?",
		"settings.pi.x = nan":          "must be a finite number",
		"settings.pi.x = 1979-13-01":   "a number out of range, or an impossible date or time",
		"settings.pi.x = '⟦home⟧'":     "reserves",
		"settings.pi.'⟦home' = 1":      "reserves",
		`settings.pi.x = "\u0000"`:     "NUL",
		"skills.dirs = ['../x']":       "stays inside the source",
		"skills.dirs = ['/etc']":       "stays inside the source",
		"skills.dirs = ['@team/x']":    "there is no [inputs.team]",
		"skills.only = ['x']":          `skills.dirs has no item named "x"`,
		"commands.overrides.x = {}":    `commands.dirs has no item named "x"`,
		"skills.profiles = ['work']":   `no profile "work" is defined`,
		"files.pi = 'agentic.toml'":    "is a file, not a directory",
		"inputs.a.ref = 'x'":           "inputs.a: needs git",
		"inputs.a.git = '--upload=x'":  "must not be empty, start with -",
		"plugins.a = {}":               "needs marketplace",
		"strategies.pi.hooks = 'x'":    "expected one of config, plugin",
		"[when]\nos = 'linux'":         "write [[when]]",
		"[[when]]\nowner = 'x'":        "when[0]: needs a condition",
		"[[when]]\nos = 'macos'":       "unknown operating system",
		"[[when]]\nhost = '['":         "must be a host name or a pattern",
		"[[when]]\nos='darwin'\nx = 1": "when[0].x: unknown key",
		"profiles.a = {}":              "needs harness",

		"profiles.a = {harness='pi', config_dir='x'}":                        "must be absolute or start with ~/",
		"profiles.a = {command=['sh'], config_dir='/x'}":                     "set harness",
		"profiles.a = {harness='pi', config_dir='/x', sandbox={}}":           "a profile with a sandbox",
		"profiles.a = {harness='codex', config_dir='/x', env.CODEX_HOME=''}": "keep one of them",

		"harnesses = ['pi']\nprofiles.a.harness = 'codex'": "codex, is not among harnesses (agentic.toml:2)",

		"profiles.a.harness = 'pi'\n[[when]]\nprofile = 'a'\nowner = 'x'": "when[0].owner: applies to the whole " +
			"source",

		"settings.pi.a.b = 1\ndefaults.pi.a = 2": "3: defaults.pi.a: also set as settings.pi.a (agentic.toml:2)",

		"permissions.shell.allow = ['a && b']":             "must be the first words of one command",
		"permissions.shell.allow = ['echo #x']":            "must be the first words of one command",
		"permissions.shell.deny = [' ']":                   "must be the first words of one command",
		"settings.pi" + strings.Repeat(".a", 300) + " = 1": "nested deeper than the limit of 256",
		"settings.pi.a = " + strings.Repeat("[", 100_000):  "agentic.toml:2: not valid TOML",

		server:                                           "needs command or url",
		server + "command = 'x y'":                       `write ["program", "argument"]`,
		server + "command = []":                          "must start with a program",
		server + "command = ['x']\nargs = []":            "command is one list",
		server + "command = ['x']\nenv = {A = 'b'}":      "set_env gives values",
		server + "command = ['x']\nenv = ['A=b']":        "not its value",
		server + "command = ['{env:a b}']":               "a variable is written {env:NAME}",
		server + "command = ['x']\ncwd = '{env:A}'":      "{env:NAME} does not",
		server + "command = ['x']\nurl = 'http://a'":     "command or url, not both",
		server + "command = ['x']\nheaders.A = 'b'":      "headers: only for a server with url",
		server + "url = 'http://a'\ncwd = '/'":           "cwd: only for a server with command",
		server + "url = 'ftp://a'":                       "must start with https://",
		server + "url = 'http://a'\nheaders.A = \"\\n\"": "must be one line",

		server + "url = 'http://a'\nbearer_token_env = 'T'\nheaders.Authorization = '{env:U}'": "bearer_token_env " +
			"sets this header too",
		"mcp_servers.'../x'.command = ['x']":           "a name must not start with .",
		"hooks.'a/b' = {on = ['stop'], command = 'x'}": "no slash",

		hook:                                  "needs script or command",
		"hooks.h.command = 'x'":               "needs an event",
		hook + "command = 'x'\nscript = 'y'":  "script or command, not both",
		hook + "command = 'x'\ntools = []":    "names no tool",
		hook + "command = 'x'\ntimeout = 0":   "must be a positive duration",
		hook + "command = 'x'\ntimeout = 'a'": "must be a positive duration",
		hook + "command = \"'{home}\"":        "not a valid shell line",
		hook + "command = \"$'{home}'\"":      "write $HOME",

		hook + "harnesses = ['claude', 'pi']\nnative.claude.type = 'prompt'": "so pi has nothing to run",
	} {
		t.Run(want, func(t *testing.T) { refused(t, files{FileName: head + text}.write(t), options(), want) })
	}
}

func TestSchemaKey(t *testing.T) {
	refused(t, files{FileName: ""}.write(t), options(), "agentic.toml:1: schema: missing")
	refused(t, files{FileName: "schema = 'cinch/2'\nnew = 1"}.write(t), options(), "unknown schema")
	refused(t, files{FileName: "\xff\xfes\x00"}.write(t), options(), "agentic.toml: not UTF-8")
}

func TestCredentialsAreRefusedUnseen(t *testing.T) {
	const secret = "q7Zp2LmX9vB4nR8tK3wY6cD1"
	for _, text := range []string{
		"mcp_servers.s = {command = ['x'], set_env.API_KEY = '%'}",
		"mcp_servers.s.command = ['x', '--token', '%']",
		"mcp_servers.s.command = ['x', '--api-key=%']",
		"mcp_servers.s.command = ['x', 'postgres://me:%@db/x']",
		"mcp_servers.s = {url = 'https://a', headers.X-Thing = 'Bearer %'}",
		"mcp_servers.s = {url = 'https://a', bearer_token_env = 'ghp_%'}",
		"mcp_servers.s.url = 'https://a/?apiKey=%'",
		"hooks.h = {on = ['stop'], command = 'SLACK_TOKEN=% notify'}",
		"settings.claude.env.ANTHROPIC_AUTH_TOKEN = '%'",
		"settings.claude.'sk-%' = true",
		"inputs.a.git = 'https://%@example.com/a.git'",
		"[[when]]\nos = 'darwin'\ndefaults.pi.password = '%'",
	} {
		dir := files{FileName: head + strings.ReplaceAll(text, "%", secret)}.write(t)
		refused(t, dir, options(), "looks like a credential")
		if _, err := Load(dir, options()); strings.Contains(err.Error(), secret) {
			t.Errorf("the secret is shown: %v", err)
		}
	}
}

func TestProjectKnowsNoMachine(t *testing.T) {
	opts := options()
	opts.Project, opts.Config = true, files{"c.toml": "broken"}.write(t)+"/c.toml"
	load(t, files{FileName: head, LocalFileName: "broken"}.write(t), opts)
	refused(t, files{
		FileName: head +
			"profiles.a.harness = 'pi'\nsettings.pi.a = '{home}'\n[[when]]\nos = 'linux'\nhost = 'a'\nprofile = 'a'",
	}.write(t), opts,
		"profiles: not allowed in a project", "{home} is not allowed here", "os: not allowed", "host: not "+
			"allowed", "a project has no profiles")

	root := files{
		"repo/.cinch/agentic.toml": "-> ../../other/agentic.toml", "repo2/.cinch": "-> ../other",
		"other/agentic.toml": head,
	}.write(t)
	refused(t, root+"/repo/.cinch", opts, "the link leads outside the source")
	if _, err := Load(root+"/repo2/.cinch", opts); err == nil || !strings.Contains(err.Error(), "outside the project") {
		t.Errorf("got %v", err)
	}
}

func TestPastedCharactersAreNamed(t *testing.T) {
	const noBreak = "a no-break space (U+00A0)"
	for line, want := range map[string]string{
		"\u00a0owner = 'a'":                noBreak,
		"owner\u00a0= 'a'":                 noBreak,
		"owner =\u00a0'a'":                 noBreak,
		"owner = 'a'\u00a0":                noBreak,
		"[skills\u00a0]":                   noBreak,
		"harnesses = ['pi',\u00a0'codex']": noBreak,
		"harnesses = ['pi'\u00a0]":         noBreak,
		"skills = {\u00a0enabled = true }": noBreak,
		"skills = { enabled = true\u00a0}": noBreak,
		"settings.pi.x = 1\u00a0":          noBreak,
		"owner\u3000= 'a'":                 "a special space (U+3000)",
		"owner = “a”":                      "a typographic quote (U+201C '“')",
		"owner\u200b = 'a'":                "an invisible character (U+200B)",
		"café = 1":                         "unexpected character U+00E9 'é'",
	} {
		t.Run(line, func(t *testing.T) {
			refused(t, files{FileName: head + line + "\n"}.write(t), options(), "agentic.toml:2: not valid TOML: "+want)
		})
	}
}

func TestLoneCarriageReturnsAreNamed(t *testing.T) {
	for _, c := range []struct{ file, keys, text string }{
		{"s/a/SKILL.md", "skills.dirs = ['s']", skill("a")},
		{"d/a.md", "subagents.dirs = ['d']", skill("a")},
		{"d/a.md", "commands.dirs = ['d']", skill("a")},
		{"d/a.md", "commands.dirs = ['d']", "One\nTwo\n"},
		{"a.md", "instructions.files = ['a.md']", "One\nTwo\n"},
		{"a.sh", "hooks.a = {on = ['stop'], script = 'a.sh'}", "#!/bin/sh\ntrue\n"},
		{LocalFileName, "", "# Mine.\nowner = 'a'\n"},
	} {
		with := func(text string) files { return files{FileName: head + c.keys, c.file: text} }
		with(strings.ReplaceAll(c.text, "\n", "\r\n")).load(t)
		refused(t, with(strings.ReplaceAll(c.text, "\n", "\r")).write(t), options(),
			c.file+": a line ends in a carriage return alone")
	}
}
