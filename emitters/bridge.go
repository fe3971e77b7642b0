package emitters

import (
	"bytes"
	_ "embed"
	"slices"

	"github.com/go-json-experiment/json"

	"cinch/emitters/hook"
	"cinch/emitters/hook/permission"
	"cinch/generations"
)

//go:embed bridge.js
var bridgeCore string

//go:embed bridge_permissions.js
var bridgePermissions string

// The JavaScript that connects a bridge to one agent's plugin interface.
var (
	//go:embed bridge_pi.js
	piBridge string
	//go:embed bridge_opencode.js
	opencodeBridge string
)

// BridgeName names a built-in bridge, after the plugin interface that it is written for.
type BridgeName string

// Choices lists the values that a definition may give for this type.
func (BridgeName) Choices() []string { return []string{"pi", "opencode"} }

func (name BridgeName) program() string {
	return bridgeCore + "\n" + bridgePermissions + "\n" +
		map[BridgeName]string{"pi": piBridge, "opencode": opencodeBridge}[name]
}

// bridgeLine starts the one line of a bridge that holds its data.
const bridgeLine = "\nconst CINCH = "

// Bridge is the data of a bridge. A bridge is a generated JavaScript plugin that runs hooks and enforces rules in an
// agent that has no hooks of its own.
type Bridge struct {
	Hooks []BridgeHook `json:"hooks"`
	// Matcher is the shell command that starts cinch to enforce all permission rules. Rules has the rules for shell
	// commands, which the bridge applies itself on a machine without cinch.
	Matcher string             `json:"matcher,omitzero"`
	Rules   []BridgePermission `json:"rules,omitempty"`
	// Tools maps the agent's names for its usual tools to Claude Code's. ShellTools lists all of the agent's tools that
	// run a shell line.
	Tools      map[string]string `json:"tools,omitempty"`
	ShellTools []string          `json:"shell_tools,omitempty"`
	BridgeSkills
}

// BridgeSkills says which skills a bridge hides from the model. The skills lie in other agents' directories.
type BridgeSkills struct {
	// HiddenSkills names the skills that only the user may call.
	HiddenSkills []string `json:"hidden_skills,omitempty"`
	// UnwantedSkills names the skills that the source gives only to other agents. A bridge can hide a skill only by
	// name, so it does not hide one of these while a directory in SkillDirs has another skill of that name.
	UnwantedSkills []string `json:"unwanted_skills,omitempty"`
	SkillDirs      []string `json:"skill_dirs,omitempty"`
}

// BridgeHook is one hook at one of the agent's events.
type BridgeHook struct {
	Name  string `json:"name"`
	Event string `json:"event"`
	// On is cinch's name for Event, which is the same for all agents. It is "" if the source gives only the agent's
	// name for the event.
	On hook.Event `json:"on,omitzero"`
	// Matcher is a regular expression that must match a tool's whole name in the agent.
	Matcher string `json:"matcher,omitzero"`
	// Tools are the classes of tools, such as "shell", from which cinch made Matcher. It is set only if Adapter is, and
	// is empty if the source gives the matcher itself.
	Tools   []hook.ToolClass `json:"tools,omitempty"`
	Command string           `json:"command"`
	Seconds int64            `json:"timeout,omitzero"`
	// Adapter, if set, is run in place of Command, and then runs Command itself.
	Adapter string `json:"adapter,omitzero"`
}

// BridgePermission is a rule for shell commands.
type BridgePermission struct {
	Decision permission.Decision `json:"decision"`
	Words    []string            `json:"words"`
	// Pattern is the rule in the syntax of the agent's own permission rules. It is "" if the agent has no such rules.
	Pattern string `json:"pattern,omitzero"`
	origin  generations.Origin
}

// ReadBridge returns the data of a file that is a bridge.
func ReadBridge(file []byte) (b Bridge, ok bool) {
	_, rest, found := bytes.Cut(file, []byte(bridgeLine))
	line, _, _ := bytes.Cut(rest, []byte("\n"))
	return b, found && json.Unmarshal(bytes.TrimRight(line, ";\r"), &b) == nil
}

// bridge returns the text of the target's bridge, with its hooks, rules and hidden skills.
func (h *hookOutput) bridge() []byte {
	protocol := &h.Agent.Hooks.Protocol
	data := Bridge{
		Rules: h.bridged, Tools: map[string]string{}, ShellTools: protocol.ToolsOf(hook.Shell),
		BridgeSkills: h.bridgeSkills(),
	}
	for name, tool := range protocol.Tools {
		if !tool.Secondary {
			data.Tools[name] = tool.Name
		}
	}
	for _, b := range h.bindings {
		if b.isRulesHook() {
			data.Matcher = h.command(b)
			continue
		}
		hook := BridgeHook{Name: b.Name, Event: b.event, On: b.portable, Seconds: Seconds.Count(b.Timeout)}
		if hook.Command = h.command(b); b.adapted {
			hook.Adapter, hook.Command, hook.Tools = hook.Command, b.line, b.forAdapter().Tools
		}
		if b.matcher != nil && *b.matcher != "*" {
			hook.Matcher = *b.matcher
		}
		if len(b.Native) > 0 {
			h.note(b.itemName(), "runs hooks through a bridge, which has no native fields; they are left out")
		}
		data.Hooks = append(data.Hooks, hook)
	}
	file, err := data.File(h.Agent.Hooks.Bridge)
	if err != nil {
		h.fail(generations.Origin{}, string(Hooks), "needs a bridge for these hooks, which cinch cannot write: %v", err)
	}
	return file
}

// File returns the JavaScript of the named bridge, with b in it as a constant.
func (b Bridge) File(name BridgeName) ([]byte, error) {
	const head = "// Generated by cinch. Edit the source, not this file.\n" +
		`import { spawn } from "node:child_process";` + "\n\n// prettier-ignore"
	line, err := json.Marshal(b, json.Deterministic(true))
	return slices.Concat([]byte(head+bridgeLine), line, []byte(";\n\n"+name.program())), err
}
