package hook

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"cinch/emitters/hook/permission"
	"cinch/internal/value"
)

// answer is what a hook, or the rules, want from the agent.
type answer struct {
	// decision is empty if no hook or rule objects. It is Allow only when a hook grants a permission request.
	decision permission.Decision
	reason   string
	// rewrite is the tool's new input.
	rewrite value.JSON
	// context is text to add to the model's context, and message is text to show to the user.
	context, message string
	halt             bool
	haltReason       string
	// stderrOnSuccess is what a hook that exited with 0 wrote to stderr. Only `cinch hook test` shows the text.
	stderrOnSuccess string
}

func denial(format string, args ...any) answer {
	return answer{decision: permission.Deny, reason: fmt.Sprintf(format, args...)}
}

// fault is the answer when the adapter cannot do its work.
func fault(event Event, cause any) answer {
	if event.Guards() {
		return denial("cinch blocked this because it could not check it: %v", cause)
	}
	return answer{message: fmt.Sprintf("cinch could not run a %s hook: %v", event, cause)}
}

// with combines two answers. The stricter decision counts.
func (a answer) with(b answer) answer {
	order := []permission.Decision{permission.Allow, "", permission.Ask, permission.Deny}
	if slices.Index(order, b.decision) > slices.Index(order, a.decision) {
		a.decision, a.reason = b.decision, b.reason
	} else if b.decision == a.decision {
		a.reason = joinLines(a.reason, b.reason)
	}
	if b.rewrite != nil {
		a.rewrite = b.rewrite
	}
	a.context, a.message = joinLines(a.context, b.context), joinLines(a.message, b.message)
	a.stderrOnSuccess = joinLines(a.stderrOnSuccess, b.stderrOnSuccess)
	a.halt, a.haltReason = a.halt || b.halt, cmp.Or(a.haltReason, b.haltReason)
	return a
}

// joinLines joins two texts with a newline. It leaves out the second if that is empty or is already a line of the
// first.
func joinLines(first, second string) string {
	if strings.Contains("\n"+first+"\n", "\n"+second+"\n") || first == "" || second == "" {
		return cmp.Or(first, second)
	}
	return first + "\n" + second
}

// readAnswer interprets a hook's exit status and output as Claude Code does. It also accepts a denial in the format of
// Gemini CLI, Copilot CLI or Cursor.
func readAnswer(event Event, name string, result result) (a answer) {
	stdout := bytes.TrimSpace(bytes.TrimPrefix(result.stdout, []byte(byteOrderMark)))
	stderr := strings.TrimSpace(string(result.stderr))
	object := value.JSON(bytes.Clone(stdout))
	isJSON := object.Kind() == '{' && object.Compact(jsontext.AllowInvalidUTF8(true)) == nil
	switch {
	case isJSON:
		a = readJSONAnswer(event, value.Fields(object))
	case result.status == 0 && (event == SessionStart || event == Prompt):
		a.context = string(stdout)
	case bytes.HasPrefix(stdout, []byte("{")):
		a.message = fmt.Sprintf("The hook %s printed JSON that is not valid, so its answer is ignored.", name)
	}
	switch {
	case result.status == 2:
		a.decision, a.reason = permission.Deny, cmp.Or(stderr, a.reason)
	case result.status != 0:
		failure := fmt.Sprintf("The hook %s failed with exit status %d.", name, result.status)
		a = a.with(answer{message: joinLines(failure, stderr)})
	default:
		a.stderrOnSuccess = stderr
	}
	if strings.TrimSpace(a.reason) == "" {
		a.reason = map[permission.Decision]string{
			permission.Deny: "Blocked by the hook " + name + ".",
			permission.Ask:  "The hook " + name + " asks for approval.",
		}[a.decision]
	}
	return a
}

func readJSONAnswer(event Event, top value.Object) answer {
	specific := value.Fields(top.Get("hookSpecificOutput"))
	request := value.Fields(specific.Get("decision"))
	a := answer{
		reason: cmp.Or(stringField(specific, "permissionDecisionReason"), stringField(request, "message"),
			stringField(top, "reason"), stringField(top, "permissionDecisionReason"),
			stringField(top, "agent_message")),
		context:    cmp.Or(stringField(specific, "additionalContext"), stringField(top, "additionalContext")),
		message:    stringField(top, "systemMessage"),
		halt:       top.Get("continue").Kind() == 'f',
		haltReason: stringField(top, "stopReason"),
	}
	decisions := []string{
		stringField(specific, "permissionDecision"), stringField(request, "behavior"),
		stringField(top, "decision"), stringField(top, "permissionDecision"), stringField(top, "permission"),
	}
	switch {
	case slices.Contains(decisions, "deny") || slices.Contains(decisions, "block"):
		a.decision = permission.Deny
	case event == BeforeTool && (slices.Contains(decisions, "ask") || slices.Contains(decisions, "defer")):
		a.decision = permission.Ask
	case event == PermissionRequest && stringField(request, "behavior") == "allow" &&
		request.Get("updatedInput") == nil:
		a.decision = permission.Allow
	}
	if rewrite := specific.Get("updatedInput"); event == BeforeTool && rewrite.Kind() == '{' {
		a.rewrite = rewrite
	}
	return a
}

// limitTo adapts an answer to what the agent can carry out at this event, which forms lists. An unsupported part
// becomes a stricter answer if possible (an ask becomes a denial), and otherwise a message to the user.
func (a answer) limitTo(event Event, forms Answers) answer {
	if a.halt && (event.Guards() || event == PermissionRequest) {
		a = a.with(denial("%s", cmp.Or(a.haltReason, "A hook ended the turn.")))
	} else if a.halt && (event == Stop || event == SubagentStop) {
		a.decision = "" // in Claude Code, a halt wins over a stop hook's request to continue
	} else if a.halt && forms.Halt == "" {
		a = a.with(denial("Stop now and wait for the user. %s", a.haltReason))
	}
	if a.decision == permission.Ask && forms.Ask == "" {
		a.decision = permission.Deny
		a.reason += "\nThis agent cannot ask the user for approval here, so the call is blocked. Leave it to the user."
	}
	if a.decision == permission.Deny {
		a.rewrite = nil
	}
	if a.decision == permission.Deny && forms.Block == "" {
		if event == AfterTool {
			a.context = joinLines(a.reason, a.context)
		} else {
			a.message = joinLines(a.message,
				fmt.Sprintf("A %s hook cannot block in this agent. It said: %s", event, a.reason))
		}
		a.decision = ""
	}
	if a.context != "" && forms.Context == "" {
		if a.decision == permission.Deny {
			a.reason = joinLines(a.reason, a.context)
		} else {
			a.message = joinLines(a.message,
				fmt.Sprintf("A %s hook cannot give text to the model in this agent. It said: %s", event, a.context))
		}
		a.context = ""
	}
	return a
}
