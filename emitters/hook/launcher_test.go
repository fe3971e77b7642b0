package hook

import (
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"cinch/emitters/hook/permission"
)

func installAdapter(t testing.TB, home string) {
	path := filepath.Join(home, ".local/state/cinch", AdapterPath)
	if output, err := exec.Command("go", "build", "-o", path, "cinch/cmd/cinch").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
}

func runAsAgent(t testing.TB, command, dir, stdin string, env ...string) (status int, stdout []byte) {
	cmd := exec.Command("/bin/sh", "-c", command)
	cmd.Dir, cmd.Env, cmd.Stdin = dir, append(env, "PATH=/usr/bin:/bin"), strings.NewReader(stdin)
	stdout, err := cmd.Output()
	if cmd.ProcessState == nil {
		t.Fatal(err)
	}
	return cmd.ProcessState.ExitCode(), stdout
}

// Codex's trust in a hook ends if this text changes.
func TestCommandNeverChanges(t *testing.T) {
	const rest = `; [ -r "$''f" ] || { echo "$''f is missing; run cinch switch" >&2; exit 2; }; ` +
		`. "$''f"' cinch-hook-v1 before-tool`
	for got, want := range map[string]string{
		Location{Dir: "~/h"}.HookCommand(Hook{Name: "g", Event: BeforeTool, Line: "a $B"}): `sh -c 'd=; ` +
			`f=$''HOME/h/cinch-adapter.sh` + rest + ` g all 600s 'a $''B'`,
		Location{Dir: "h", Project: true}.RulesCommand(): `sh -c 'd=$''{CLAUDE_PROJECT_DIR:-$''PWD}; ` +
			`until f=$''d/h/cinch-project-adapter.sh; [ -e "$''f" ] || [ "$''d" = "$''{d%/*}" ]; do d=$''{d%/*}; done` +
			rest,
	} {
		if got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

func TestParseCommand(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		line := rapid.StringMatching(`[ -~\né]{1,20}`).Draw(t, "line")
		want := Hook{Name: "my hook", Event: Stop, Tools: []ToolClass{"edit", "shell"},
			Timeout: 1500 * time.Millisecond, Line: line}
		if got, ok := ParseCommand(Location{Dir: "~/it's"}.HookCommand(want)); !ok || !reflect.DeepEqual(got, want) {
			t.Fatalf("got %+v", got)
		}
	})
}

func TestLauncher(t *testing.T) {
	withCinch, withoutCinch, project := t.TempDir(), t.TempDir(), filepath.Join(t.TempDir(), "my project")
	installAdapter(t, withCinch)
	must(t, os.MkdirAll(project+"/sub", 0o755))
	all, location := protocols(t), Location{Dir: ".agent/hooks", Project: true}
	install(t, project, location, Config{
		Protocol: all["codex"],
		Guests:   []Guest{{Variable: "HAS_COPY"}},
		Rules:    []permission.Rule{{Kind: permission.Shell, Decision: permission.Deny, Text: "touch no"}},
	})
	guard := func(line string) string { return location.HookCommand(Hook{Name: "g", Event: BeforeTool, Line: line}) }
	blocks, denied := guard(`echo "\"$CLAUDE_PROJECT_DIR\"" >&2; exit 2`), `HS.permissionDecisionReason=~"`+project+`"`
	for _, test := range []struct{ home, variable, command, want string }{
		{withCinch, "A", blocks, denied},
		{withCinch, "A", location.RulesCommand(), "HS.permissionDecision=deny"},
		{withCinch, "HAS_COPY", blocks, "hookSpecificOutput="},
		{withoutCinch, "A", blocks, denied},
		{withoutCinch, "A", guard(`echo; echo '{"decision":"block"}'`), "decision=block"},
		{withoutCinch, "A", guard("true"), "hookSpecificOutput=;systemMessage=~not installed"},
		{withoutCinch, "A", location.RulesCommand(), "systemMessage=~deny and ask rules"},
	} {
		stdin := toolCall("Bash", `{"command":"touch no"}`, "")
		status, stdout := runAsAgent(t, test.command, project+"/sub", stdin, "HOME="+test.home, test.variable+"=1")
		if status != 0 || !holds(stdout, test.want) {
			t.Errorf("%+v: got %d, %s", test, status, stdout)
		}
	}
	notUTF8 := guard(`printf '\377 é\n\t"b"\n' >&2; exit 2`)
	_, stdout := runAsAgent(t, notUTF8, project, "{}", "HOME="+withoutCinch, "LANG=C.UTF-8")
	if !strings.Contains(string(stdout), "\"\xff é "+`\"b\""`) {
		t.Errorf("a reason that is not UTF-8 gives %q", stdout)
	}
	if status, _ := runAsAgent(t, blocks, withCinch, "{}", "HOME="+withCinch); status != 2 {
		t.Errorf("without a launcher the status is %d", status)
	}
	must(t, os.WriteFile(withCinch+"/.local/state/cinch/"+AdapterPath, []byte("#!/bin/sh\nexit 139\n"), 0o755))
	if status, _ := runAsAgent(t, guard("true"), project, "{}", "HOME="+withCinch); status != 2 {
		t.Errorf("with a broken adapter the status is %d", status)
	}
}

// BenchmarkToolCall runs whole command lines. "bare" is the hook without the adapter.
func BenchmarkToolCall(b *testing.B) {
	home, location := b.TempDir(), Location{Dir: "~/hooks"}
	installAdapter(b, home)
	config := Config{Protocol: protocols(b)["gemini"]}
	for _, name := range strings.Fields("a b c d e f g h i j") {
		config.Rules = append(config.Rules,
			permission.Rule{Kind: permission.Shell, Decision: permission.Deny, Text: "touch " + name},
			permission.Rule{Kind: permission.Read, Decision: permission.Deny, Text: "**/*." + name})
	}
	install(b, home, location, config)
	stdin := toolCall("run_shell_command", `{"command":"cd src && grep -n x main.go | head -5 > out.txt"}`, "")
	hook := Hook{Name: "h", Event: BeforeTool, Line: "echo {}"}
	commands := map[string]string{
		"bare": hook.Line, "hook": location.HookCommand(hook), "rules": location.RulesCommand(),
	}
	for name, command := range commands {
		b.Run(name, func(b *testing.B) {
			fastest := time.Hour // on a busy machine, this says more than the mean
			for b.Loop() {
				start := time.Now()
				status, stdout := runAsAgent(b, command, home, stdin, "HOME="+home)
				if status != 0 || string(stdout) != "{}\n" {
					b.Fatalf("got %d, %s", status, stdout)
				}
				fastest = min(fastest, time.Since(start))
			}
			b.ReportMetric(fastest.Seconds()*1000, "fastest-ms")
		})
	}
}
