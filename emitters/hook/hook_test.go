package hook

import (
	"cmp"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"cinch/emitters/hook/permission"
	"cinch/internal/value"
)

const twoFiles = `"*** Begin Patch\n*** Add File: a\n+x\n*** Update File: b\n-y\n+z\n*** End Patch"`

func toolCall(name, input, more string) string {
	return `{"cwd":"/p","tool_name":"` + name + `","tool_input":` + input + more + `}`
}

func TestInput(t *testing.T) {
	const (
		bash  = "0.tool_name=Bash;0.tool_input.command=ls;0.hook_event_name=PreToolUse;0.native.cwd=/p"
		read  = "0.tool_name=Read;0.tool_input.file_path=/p/a"
		write = "0.tool_name=Write;0.tool_input.file_path=/p/a;0.tool_input.content=~x"
		edit  = "0.tool_name=Edit;0.tool_input.file_path=/p/a;0.tool_input.old_string=y;0.tool_input.new_string=z"
		both  = write + ";1.tool_name=Edit;1.tool_input.file_path=/p/b;1.tool_input.new_string=z\n;2="
		ran   = "0.tool_response.stdout=out;0.hook_event_name=PostToolUse"
		ls    = `{"command":"ls"}`
	)
	all := protocols(t)
	for _, test := range []struct{ agent, tool, input, more, want string }{
		{"codex", "Bash", ls, "", bash},
		{"codex", "apply_patch", `{"command":` + twoFiles + `}`, "", both},
		{"codex", "Bash", `{"command":"cd s && apply_patch '` + twoFiles[1:len(twoFiles)-1] + `'"}`, "",
			"0.tool_name=Bash;1.tool_input.file_path=/p/s/a;2.tool_input.file_path=/p/s/b"},
		{"codex", "Bash", ls, `,"tool_response":"out"`, ran},
		{"pi", "bash", ls, "", bash},
		{"pi", "read", `{"path":"@a","file_path":"other"}`, "", read},
		{"pi", "write", `{"path":"a","content":"x"}`, "", write},
		{"pi", "edit", `{"path":"a","edits":[{"oldText":"y","newText":"z"}]}`, "", edit},
		{"pi", "bash", ls, `,"tool_response":[{"type":"text","text":"out"}],"is_error":false`, ran},
		{"pi", "bash", ls, `,"tool_response":[],"is_error":true`, "0="},
		{"gemini", "run_shell_command", `{"command":"ls","dir_path":"s"}`, "", bash + ";0.cwd=/p/s"},
		{"gemini", "read_file", `{"file_path":"s/../a"}`, "", read},
		{"gemini", "write_file", `{"file_path":"a","content":"x"}`, "", write},
		{"gemini", "replace", `{"file_path":"a","old_string":"y","new_string":"z"}`, "", edit},
		{"gemini", "mcp_s_t", `{}`, "", "0.tool_name=mcp__s__t"},
		{"gemini", "run_shell_command", ls, `,"tool_response":{"llmContent":"out"}`, ran},
		{"gemini", "run_shell_command", ls,
			`,"tool_response":{"llmContent":"x\nExit Code: 1\nProcess Group PGID: 9"}`, "0="},
		{"gemini", "read_file", `{"file_path":"a"}`, `,"tool_response":{"error":{"type":"file_not_found"}}`, "0="},
		{"opencode", "bash", ls, "", bash},
		{"opencode", "read", `{"filePath":"a"}`, "", read},
		{"opencode", "write", `{"filePath":"a","content":"x"}`, "", write},
		{"opencode", "edit", `{"filePath":"a","oldString":"y","newString":"z"}`, "", edit},
		{"opencode", "apply_patch", `{"patchText":` + twoFiles + `}`, "", both},
		{"opencode", "bash", ls, `,"tool_response":"out"`, ran},
		{"copilot", "Bash", ls, "", bash},
		{"copilot", "Read", `{"path":"a"}`, "", read},
		{"copilot", "Write", `{"path":"a","file_text":"x"}`, "", write},
		{"copilot", "Edit", `{"path":"a","old_str":"y","new_str":"z"}`, "", edit},
		{"copilot", "Edit", twoFiles, "", both},
		{"copilot", "Bash", ls, `,"tool_result":{"text_result_for_llm":"out"}`, ran},
		{"copilot", "Bash", ls, `,"tool_result":{"text_result_for_llm":"<shellId: 0 completed with exit code 1>"}`,
			"0="},
		{"qwen", "run_shell_command", ls, "", bash},
		{"qwen", "monitor", ls, "", bash},
		{"qwen", "read_file", `{"file_path":"/p/a"}`, "", read},
		{"qwen", "write_file", `{"file_path":"/p/a","content":"x"}`, "", write},
		{"qwen", "edit", `{"file_path":"/p/a","old_string":"y","new_string":"z"}`, "", edit},
		{"qwen", "run_shell_command", ls, `,"tool_response":{"llmContent":"out"}`, ran},
	} {
		hook := Hook{Name: "h", Event: BeforeTool, Line: `cat >> "$CLAUDE_PROJECT_DIR/runs"`}
		if test.more != "" {
			hook.Event = AfterTool
		}
		_, home := adapt(t, Config{Protocol: all[test.agent]}, hook, toolCall(test.tool, test.input, test.more))
		runs, err := os.ReadFile(home + "/runs")
		if !os.IsNotExist(err) {
			must(t, err)
		}
		var numbered value.Object
		for i, run := range slices.Collect(strings.Lines(string(runs))) {
			numbered = numbered.With(string(value.Number(int64(i))), value.JSON(run))
		}
		if !holds(numbered.Value(), test.want) {
			t.Errorf("%s %s: want %s, got %s", test.agent, test.tool, test.want, runs)
		}
	}
}

func TestAnswers(t *testing.T) {
	say := func(json string) string { return "echo; echo '" + json + "'" }
	specific := func(fields string) string { return say(`{"hookSpecificOutput":{` + fields + `}}`) }
	type wants = map[string]string // by agent, with "" for all others
	denied := func(reason string) wants {
		return wants{
			"":       "HS.permissionDecision=deny;HS.permissionDecisionReason=~" + reason,
			"gemini": "decision=deny;reason=~" + reason,
		}
	}
	except := func(w wants, want string, agents ...string) wants {
		for _, agent := range agents {
			w[agent] = want
		}
		return w
	}
	runs, rewrite := wants{"": "HS.permissionDecision=;decision="}, `"updatedInput":{"command":"echo new"}`
	rewritten := wants{
		"": "HS.updatedInput.command=echo new;HS.permissionDecision=", "gemini": "HS.tool_input.command=echo new",
		"codex": "HS.updatedInput.command=echo new;HS.permissionDecision=allow",
		"qwen":  denied("instead: echo new")[""],
	}
	told := wants{"": "HS.additionalContext=why", "copilot": "additionalContext=why"}
	dropped, goesOn := wants{"": "decision=block;reason=~",
		"gemini": "decision=deny"}, wants{"": "decision=block;reason=why"}
	const fail, block = "echo why >&2; exit 2", `{"decision":"block","reason":"why"}`
	all := protocols(t)
	for _, test := range []struct {
		event Event
		line  string
		want  wants
	}{
		{BeforeTool, fail, denied("why")},
		{BeforeTool, "exit 2", denied("the hook h")},
		{BeforeTool, "exit 1", runs},
		{BeforeTool, specific(`"permissionDecision":"allow"`), runs},
		{BeforeTool, specific(`"permissionDecision":"deny","permissionDecisionReason":"why"`), denied("why")},
		{BeforeTool, say(block), denied("why")},
		{BeforeTool, say(`{"decision":"deny","reason":"why"}`), denied("why")},
		{BeforeTool, specific(`"permissionDecision":"ask"`),
			except(denied("cannot ask"), "HS.permissionDecision=ask", "copilot", "qwen", "pi")},
		{BeforeTool, specific(rewrite), rewritten},
		{BeforeTool, specific(`"permissionDecision":"allow",` + rewrite), rewritten},
		{BeforeTool, specific(`"updatedInput":{"command":"touch no"}`), denied("touch no")},
		{BeforeTool, specific(`"additionalContext":"why"`),
			except(wants{"": told[""]}, "systemMessage=~why", "gemini", "qwen")},
		{BeforeTool, say(`{"continue":false,"stopReason":"why"}`), denied("why")},
		{AfterTool, fail, told},
		{AfterTool, say(block), told},
		{AfterTool, specific(`"additionalContext":"why"`), told},
		{SessionStart, "echo why", told},
		{SessionStart, specific(`"additionalContext":"why"`), told},
		{Prompt, "echo why", told},
		{Prompt, specific(`"additionalContext":"why"`), told},
		{Prompt, "exit 2", dropped},
		{Prompt, say(block), dropped},
		{Stop, fail, goesOn},
		{Stop, say(block), goesOn},
		{Stop, say(`{"decision":"block","continue":false}`), runs},
	} {
		for _, agent := range []string{"codex", "pi", "gemini", "opencode", "copilot", "qwen"} {
			config := Config{Protocol: all[agent],
				Rules: []permission.Rule{{Kind: permission.Shell, Decision: permission.Deny, Text: "touch no"}}}
			stdin := toolCall(config.Protocol.toolCalled("Bash"), `{"command":"ls"}`, "")
			reply, _ := adapt(t, config, Hook{Name: "h", Event: test.event, Line: test.line}, stdin)
			if want := cmp.Or(test.want[agent], test.want[""]); reply.status != 0 || !holds(reply.stdout, want) {
				t.Errorf("%s, %s, %s: want %s, got %s", agent, test.event, test.line, want, reply.stdout)
			}
		}
	}
}

func TestTimeout(t *testing.T) {
	config := Config{Protocol: protocols(t)["codex"]}
	hook := Hook{Name: "h", Event: BeforeTool, Line: "sleep 60; exit 2", Timeout: time.Millisecond}
	for stdin, want := range map[string]string{
		toolCall("Bash", `{"command":"ls"}`, ""): "HS.permissionDecision=;systemMessage=~was stopped",
		toolCall("apply_patch", twoFiles, ""):    "HS.permissionDecision=deny",
	} {
		if reply, _ := adapt(t, config, hook, stdin); !holds(reply.stdout, want) {
			t.Errorf("want %s, got %s", want, reply.stdout)
		}
	}
}

func TestFaultsDeny(t *testing.T) {
	config := Config{Protocol: protocols(t)["codex"]}
	for _, stdin := range []string{
		"", "{", "[]", "{}", toolCall("Bash", `{}`, ""), toolCall("Bash", `{"command":"a","command":"b"}`, ""),
		toolCall("apply_patch", `{"command":"no patch"}`, ""),
	} {
		if reply, _ := adapt(t, config, Hook{Event: BeforeTool}, stdin); !holds(reply.stdout,
			"HS.permissionDecision=deny") {
			t.Errorf("%q: got %s", stdin, reply.stdout)
		}
	}
	path := install(t, t.TempDir(), Location{Dir: "~/hooks"}, config)
	for _, args := range [][]string{nil, {path + ".missing", "", "before-tool"}} {
		if reply := respond(args, nil, strings.NewReader("{}")); reply.status != 2 || len(reply.stderr) == 0 {
			t.Errorf("%q: got %+v", args, reply)
		}
	}
	if reply := respond([]string{path, "", "before-tool"}, nil, nil); !holds(reply.stdout,
		"HS.permissionDecision=deny") {
		t.Errorf("after a panic: got %s", reply.stdout)
	}
}

func TestServerTools(t *testing.T) {
	all := protocols(t)
	servers := []permission.Server{{Name: "my-db", Exclude: []string{"drop_*"}}, {Name: "my", Only: []string{"get"}}}
	for call, wantDenied := range map[string]bool{
		"codex mcp__my_db__drop_all": true, "codex mcp__my_db__list": false, "copilot my-db-list": false,
		"copilot my-put":            true,
		"gemini mcp_my-db_drop_all": true, "opencode my_get": false, "opencode my_put": true,
		"opencode other_put": false,
	} {
		agent, tool, _ := strings.Cut(call, " ")
		reply, _ := adapt(t, Config{Protocol: all[agent], Servers: servers}, Hook{Event: BeforeTool},
			toolCall(tool, "{}", ""))
		if strings.Contains(string(reply.stdout), "turned off") != wantDenied {
			t.Errorf("%s: got %s", call, reply.stdout)
		}
	}
}

func TestTry(t *testing.T) {
	home := t.TempDir()
	guard := Hook{Name: "g", Event: BeforeTool, Tools: []ToolClass{"edit"},
		Line: `! grep -q '"file_path":"/[^"]*/b.key"' || exit 2`}
	for agent, protocol := range protocols(t) {
		config := Config{Protocol: protocol, Rules: []permission.Rule{
			{Kind: permission.Shell, Decision: permission.Deny, Text: "touch no"},
			{Kind: permission.Read, Decision: permission.Deny,
				Text: ".env"},
			{Kind: permission.Shell, Decision: permission.Ask, Text: "touch maybe", Native: true},
		}}
		disguised := permission.Deny
		if protocol.Answers[BeforeTool].Ask != "" {
			disguised = permission.Ask
		}
		for call, want := range map[string]permission.Decision{
			"shell X=1 touch no": permission.Deny, "shell touch yes": permission.Allow,
			`shell touch maybe "a b"`: permission.Ask,
			"shell env touch maybe":   disguised, "read .env": permission.Deny, "read b.key": permission.Allow,
			"edit .env":  permission.Deny,
			"edit b.key": permission.Deny, "edit a": permission.Allow,
		} {
			kind, text, _ := strings.Cut(call, " ")
			place := permission.Place{Dir: home, Project: home, Home: home}
			got := config.Try(Trial{
				Kind: permission.Kind(kind), Text: text, Place: place, Hooks: []TrialHook{{Hook: guard}},
				Env: []string{"PATH=/usr/bin:/bin"},
			})
			if got.Decision != want || strings.Contains(got.Reason, "could not") {
				t.Errorf("%s, %s: got %+v", agent, call, got)
			}
		}
	}
}

// An ask is left to the agent exactly where the real client's own rule was seen to match.
func TestAskIsLeftToTheAgent(t *testing.T) {
	all := protocols(t)
	for line, missedBy := range map[string]string{
		"touch no": "", "true && touch no": "", "X=1 touch no": "codex gemini opencode", "touch no 2>&1": "codex",
		"touch no $HOME": "codex", "touch no ~": "codex", "touch no *.x": "codex", "export A=1 && touch no": "codex",
		"(touch no)": "codex qwen", "echo $(touch no)": "codex qwen", "for i in 1; do touch no; done": "codex qwen",
		`touch "no"`: "gemini opencode", "touch  no": "gemini opencode", "env touch no": "codex gemini opencode qwen",
		"time touch no": "codex gemini opencode qwen", "/usr/bin/touch no": "gemini opencode qwen",
		`bash -c "touch no"`: "codex opencode qwen",
	} {
		for _, agent := range []string{"codex", "gemini", "opencode", "qwen"} {
			rule := permission.Rule{Kind: permission.Shell, Decision: permission.Ask, Text: "touch no", Native: true}
			config := Config{Protocol: all[agent], Rules: []permission.Rule{rule}}
			stdin := toolCall(config.Protocol.toolCalled("Bash"),
				string(value.Object{}.Text("command", line).Value()), `,"permission_mode":"default"`)
			reply, _ := adapt(t, config, Hook{Event: BeforeTool}, stdin)
			if answered := string(reply.stdout) != "{}\n"; answered != strings.Contains(missedBy, agent) {
				t.Errorf("%s, %s: got %s", agent, line, reply.stdout)
			}
		}
	}
}

func TestTheMatcherAsksWhereTheAgentApprovesEverything(t *testing.T) {
	rule := permission.Rule{Kind: permission.Shell, Decision: permission.Ask, Text: "touch no", Native: true}
	config := Config{Protocol: protocols(t)["qwen"], Rules: []permission.Rule{rule}}
	stdin := toolCall("run_shell_command", `{"command":"touch no"}`, `,"permission_mode":"yolo"`)
	if reply, _ := adapt(t, config, Hook{Event: BeforeTool}, stdin); !strings.Contains(string(reply.stdout), `"ask"`) {
		t.Errorf("got %s", reply.stdout)
	}
}

func FuzzInput(f *testing.F) {
	f.Add(toolCall("Edit", twoFiles, ""))
	f.Add(toolCall("edit", `{"path":"a","edits":[{"oldText":"y"}]}`, `,"tool_response":[{"text":"x"}]`))
	all := protocols(f)
	f.Fuzz(func(t *testing.T, text string) {
		for agent, protocol := range all {
			config := Config{Protocol: protocol}
			in, err := config.readInput(AfterTool, []byte(text), permission.Place{Dir: "/p"})
			if err != nil {
				continue
			}
			for _, call := range in.callsFor(nil) {
				if sent := in.forHook(call); !holds(sent, "hook_event_name=PostToolUse;native=~{") {
					t.Errorf("%s: the hook gets %s", agent, sent)
				}
			}
		}
	})
}

// Whatever a hook prints, exit 2 denies and the reply is JSON.
func FuzzAnswer(f *testing.F) {
	f.Add(`{"continue":false,"hookSpecificOutput":{"permissionDecision":"allow","updatedInput":{}}}`, "why")
	protocol := protocols(f)["codex"]
	f.Fuzz(func(t *testing.T, stdout, stderr string) {
		reply := protocol.reply(BeforeTool, readAnswer(BeforeTool, "h", result{2, []byte(stdout), []byte(stderr)}))
		if !value.JSON(reply.stdout).IsValid() || !holds(reply.stdout, "HS.permissionDecision=deny") {
			t.Errorf("got %s", reply.stdout)
		}
	})
}
