package hook

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"cinch/emitters/hook/permission"
	"cinch/emitters/hook/shell"
)

// Event is a moment at which hooks run. It has the name that the source uses, which is the same for all agents.
type Event string

// The portable events: the moments at which a hook can run, named as in a source.
const (
	SessionStart      Event = "session-start"
	SessionEnd        Event = "session-end"
	Prompt            Event = "prompt"
	BeforeTool        Event = "before-tool"
	AfterTool         Event = "after-tool"
	PermissionRequest Event = "permission-request"
	Notification      Event = "notification"
	BeforeCompact     Event = "before-compact"
	SubagentStop      Event = "subagent-stop"
	Stop              Event = "stop"
)

// Events lists the portable events.
var Events = []Event{
	SessionStart, SessionEnd, Prompt, BeforeTool, AfterTool, PermissionRequest, Notification, BeforeCompact,
	SubagentStop, Stop,
}

// Choices lists the values that a definition may give for this type.
func (Event) Choices() []string { return texts(Events) }

func texts[T ~string](values []T) []string {
	names := make([]string, len(values))
	for i, name := range values {
		names[i] = string(name)
	}
	return names
}

// claudeName returns Claude Code's name for the event, or "" if there is no such event.
func (e Event) claudeName() string {
	return map[Event]string{
		SessionStart: "SessionStart", SessionEnd: "SessionEnd", Prompt: "UserPromptSubmit", BeforeTool: "PreToolUse",
		AfterTool: "PostToolUse", PermissionRequest: "PermissionRequest", Notification: "Notification",
		BeforeCompact: "PreCompact", SubagentStop: "SubagentStop", Stop: "Stop",
	}[e]
}

// EventCalled returns the event that has this name in Claude Code, or "". It ignores case.
func EventCalled(claudeName string) Event {
	for _, event := range Events {
		if strings.EqualFold(event.claudeName(), claudeName) {
			return event
		}
	}
	return ""
}

// Guards reports whether a hook at this event can stop what the agent is about to do. If such a hook cannot run, cinch
// blocks the action.
func (e Event) Guards() bool { return e == BeforeTool || e == Prompt }

// Protocol says how an agent's hook input and answers differ from Claude Code's. It is
// the table [hooks.protocol] of a definition. A field's path has dots between its names.
type Protocol struct {
	// Fields maps the paths of the agent's fields to Claude Code's names for them.
	// The extra name project_dir gives CLAUDE_PROJECT_DIR.
	Fields map[string]string `toml:"fields" json:"fields,omitempty"`
	// Tools describes the agent's built-in tools, by the names that its hooks see.
	Tools map[string]Tool `toml:"tools" json:"tools,omitempty"`
	// ServerTool is how the agent names a server's tool, such as `mcp_{server}_{tool}`.
	// Without it, limits on a server's tools cannot be enforced.
	ServerTool string `toml:"server_tool" json:"server_tool,omitempty"`
	// IgnoresMatchers is true if the agent runs a hook for every tool. The adapter then picks the tools.
	IgnoresMatchers bool `toml:"ignores_matchers" json:"ignores_matchers,omitzero"`
	// ShellPatches is true if the agent's shell has an apply_patch program. A hook for
	// edit tools is then bound to shell tools too; it runs only for their patches.
	ShellPatches bool `toml:"shell_patches" json:"shell_patches,omitzero"`
	// Failures are the signs of a failed call, for which after-tool hooks do not run.
	Failures []Failure `toml:"failures" json:"failures,omitempty"`
	// FalseEvents gives the sign by which to ignore an event that fires without having happened.
	FalseEvents map[Event]Sign `toml:"false_events" json:"false_events,omitempty"`
	// Answers has the answers that the agent obeys at each event. Default: exit 2 blocks a call or a prompt.
	Answers map[Event]Answers `toml:"answers" json:"answers,omitempty"`
	// Message is the form of text for the user. Without one, the text goes to standard error.
	Message Form `toml:"message" json:"message,omitempty"`
	// Bridge is true if a bridge stands in for the agent's hooks.
	Bridge bool `toml:"bridge" json:"bridge,omitzero"`
	// RulesCatch lists the forms of a command that the agent's own rules see through.
	RulesCatch []shell.Form `toml:"rules_catch" json:"rules_catch,omitempty"`
	// OwnAskHolds is how the input shows a mode in which the agent's own ask rules lead to a question. It is for an
	// agent whose hooks can ask: the matcher then asks only in other modes, such as one that approves everything.
	OwnAskHolds *Sign `toml:"own_ask_holds" json:"own_ask_holds,omitempty"`
	// RankedLists are the lists in the settings that the agent weighs against the rules of a `policy`.
	RankedLists []RankedList `toml:"ranked_lists" json:"ranked_lists,omitempty"`
	// ShellAliases are the other tool names that cover the shell in a `policy` or a ranked list.
	ShellAliases []string `toml:"shell_aliases" json:"shell_aliases,omitempty"`
	// OtherSettings names the JSON files outside the user's home that may have `ranked_lists`. A relative path starts
	// at the project. The matcher reads the files before it leaves an ask rule to the agent.
	OtherSettings []string `toml:"other_settings" json:"other_settings,omitempty"`
}

// RankedList is a list of tools in an agent's settings that acts like rules of a policy, with a fixed priority.
type RankedList struct {
	// Key is the list's dotted key. A member is `TOOL`, or `TOOL(START OF A COMMAND)`.
	Key string `toml:"key" json:"key"`
	// Decision is the decision for the list's members.
	Decision permission.Decision `toml:"decision" json:"decision"`
	// Priority is the priority of that decision.
	Priority int `toml:"priority" json:"priority"`
	// DeniesOthersAt is for a list that denies every command which it does not name. It is the priority of that
	// denial.
	DeniesOthersAt int `toml:"denies_others_at" json:"denies_others_at"`
}

// Failure says how to recognize a failed tool call: a field of the agent's input matches a regular expression.
type Failure struct {
	// Tool limits this to the tool that Claude Code calls so.
	Tool string `toml:"tool" json:"tool,omitempty"`
	// InTranscript is true if the field is not in the agent's input, but in the last line of the agent's
	// transcript that has the tool call's id.
	InTranscript bool `toml:"in_transcript" json:"in_transcript,omitzero"`
	// Field is the path of the field.
	Field string `toml:"field" json:"field"`
	// Matches is the regular expression.
	Matches string `toml:"matches" json:"matches"`
}

// Sign is a condition on the JSON that an agent sends to a hook: the field at the path Field equals the string Value.
type Sign struct {
	// Field is the path of the field.
	Field string `toml:"field" json:"field"`
	// Value is the string.
	Value string `toml:"value" json:"value"`
}

// Answers says in which Form the agent takes each kind of answer at one event. An empty field means that the agent
// cannot carry out that kind of answer.
type Answers struct {
	// Block denies a call, drops a prompt, objects to a result, or makes the agent go on at a stop.
	Block Form `toml:"block" json:"block,omitempty"`
	// Ask has the user approve a call.
	Ask Form `toml:"ask" json:"ask,omitempty"`
	// Rewrite replaces a tool's input.
	Rewrite Form `toml:"rewrite" json:"rewrite,omitempty"`
	// Context gives the model text.
	Context Form `toml:"context" json:"context,omitempty"`
	// Approve grants a permission request.
	Approve Form `toml:"approve" json:"approve,omitempty"`
	// Halt ends the agent's turn.
	Halt Form `toml:"halt" json:"halt,omitempty"`
	// Neutral is for an agent that needs a decision even if the hook has none.
	Neutral Form `toml:"neutral" json:"neutral,omitempty"`
}

// DefaultAnswers returns the answers that most agents obey.
func DefaultAnswers() map[Event]Answers {
	return map[Event]Answers{BeforeTool: {Block: exit2}, Prompt: {Block: exit2}}
}

// Check reports the mistakes in a protocol, each with its key.
func (p *Protocol) Check() error {
	var mistakes []error
	require := func(ok bool, format string, args ...any) {
		if !ok {
			mistakes = append(mistakes, fmt.Errorf(format, args...))
		}
	}
	checkForm := func(key string, form Form, known ...Form) {
		require(form == "" || slices.Contains(known, form), "%s is %q, but must be one of %q", key, form, known)
	}
	for _, event := range slices.Sorted(maps.Keys(p.Answers)) {
		key, answers := "answers."+string(event), p.Answers[event]
		require(event.claudeName() != "", "%s is not a portable event", key)
		checkForm(key+".block", answers.Block,
			exit2, permissionDeny, decisionBlock, decisionDeny, decisionContinue, behaviorDeny, userAndAgentDeny,
			continueFalse, continueFalseUserMessage, followupMessage)
		checkForm(key+".ask", answers.Ask, permissionAsk, decisionForceAsk)
		checkForm(key+".rewrite", answers.Rewrite, updatedInput, allowUpdatedInput, toolInput)
		checkForm(key+".context", answers.Context, additionalContext, topLevelContext, snakeCaseContext, plainText)
		checkForm(key+".approve", answers.Approve, behaviorAllow)
		checkForm(key+".halt", answers.Halt, continueFalse)
		checkForm(key+".neutral", answers.Neutral, decisionAsk)
	}
	require(p.Answers[BeforeTool].Block != "", "answers.before-tool.block is missing")
	checkForm("message", p.Message, systemMessage)
	for _, event := range slices.Sorted(maps.Keys(p.FalseEvents)) {
		require(event.claudeName() != "", "false_events.%s is not a portable event", event)
	}
	for _, name := range slices.Sorted(maps.Keys(p.Tools)) {
		require(p.Tools[name].Name != "", "tools.%s.name is missing", name)
	}
	for _, failure := range p.Failures {
		_, err := regexp.Compile(failure.Matches)
		require(err == nil, "failures: %v", err)
	}
	for _, form := range p.RulesCatch {
		require(slices.Contains(shell.Forms(), form), "rules_catch has %q, but takes only %q", form, shell.Forms())
	}
	_, separator := p.serverToolParts()
	require(p.ServerTool == "" || separator != "" && strings.HasSuffix(p.ServerTool, "{tool}"),
		"server_tool must hold {server}, then a separator, and end in {tool}")
	return errors.Join(mistakes...)
}

func (p *Protocol) serverToolParts() (prefix, separator string) {
	prefix, rest, _ := strings.Cut(p.ServerTool, "{server}")
	return prefix, strings.TrimSuffix(rest, "{tool}")
}

// Config is all that the adapter knows about one agent. A generation delivers it as JSON.
type Config struct {
	Protocol Protocol `json:"protocol"`
	// RootVariable is the agent's variable for the project's directory, if it has one.
	RootVariable string            `json:"root_variable,omitempty"`
	Rules        []permission.Rule `json:"rules,omitempty"`
	// Servers lists every MCP server, even one whose tools are not limited. The names are needed to split a name such
	// as mcp_my_server_search into the server and the tool.
	Servers []permission.Server `json:"servers,omitempty"`
	Guests  []Guest             `json:"guests,omitempty"`
}

// Guest is an agent that also runs the hooks in the file of the agent that the Config is for. It has its own
// copy of those hooks, so the launcher exits at once when a guest starts it.
type Guest struct {
	// Variable names an environment variable that is set only when the guest runs a hook.
	Variable string `json:"variable"`
	// Unset reverses the test: the file's own agent sets Variable, so the guest is running if Variable is not set.
	Unset bool `json:"unset,omitzero"`
}

// splitServerTool splits the agent's name for an MCP tool, such as mcp_docs_search, into the server and the tool. If
// the names of several known servers fit, the longest wins. found is false for any other kind of tool.
func (c *Config) splitServerTool(name string) (server permission.Server, tool string, found bool) {
	prefix, separator := c.Protocol.serverToolParts()
	rest, hasPrefix := strings.CutPrefix(name, prefix)
	if _, isBuiltIn := c.Protocol.Tools[name]; isBuiltIn || !hasPrefix || separator == "" {
		return server, "", false
	}
	for _, known := range c.Servers {
		length := len(known.Name)
		if length > len(server.Name) &&
			strings.HasPrefix(permission.PlainName(rest), permission.PlainName(known.Name)) &&
			strings.HasPrefix(rest[length:], separator) {
			server, tool, found = known, rest[length+len(separator):], true
		}
	}
	if !found {
		server.Name, tool, found = strings.Cut(rest, separator)
	}
	return server, tool, found
}
