package hook

import (
	"cinch/emitters/hook/permission"
	"cinch/internal/value"
)

// Form names a format in which an agent takes a hook's answer: an exit status, plain text, or certain JSON fields.
type Form string

// The forms. [Form.render] shows the JSON of each.
const (
	exit2                    Form = "exit-2"     // with the text on standard error
	plainText                Form = "plain-text" // on standard output
	permissionDeny           Form = "permission-deny"
	permissionAsk            Form = "permission-ask"
	decisionBlock            Form = "decision-block"
	decisionDeny             Form = "decision-deny"
	decisionAsk              Form = "decision-ask"
	decisionForceAsk         Form = "decision-force-ask"
	decisionContinue         Form = "decision-continue"
	behaviorDeny             Form = "behavior-deny"
	behaviorAllow            Form = "behavior-allow"
	userAndAgentDeny         Form = "user-and-agent-deny"
	continueFalse            Form = "continue-false"
	continueFalseUserMessage Form = "continue-false-user-message"
	followupMessage          Form = "followup-message"
	updatedInput             Form = "updated-input"
	allowUpdatedInput        Form = "allow-updated-input"
	toolInput                Form = "tool-input"
	additionalContext        Form = "additional-context"
	topLevelContext          Form = "top-level-context"
	snakeCaseContext         Form = "snake-case-context"
	systemMessage            Form = "system-message"
)

// render returns the JSON fields of an answer in this form. content is the answer's text, or a tool's new input. The
// result is nil for a form that is not JSON, such as exit2.
func (f Form) render(event Event, content value.JSON) value.Object {
	var none value.Object
	specific := func(fields value.Object) value.Object {
		return none.With("hookSpecificOutput", none.Text("hookEventName", event.claudeName()).Merge(fields).Value())
	}
	switch f {
	case permissionDeny:
		return specific(none.Text("permissionDecision", "deny").With("permissionDecisionReason", content))
	case permissionAsk:
		return specific(none.Text("permissionDecision", "ask").With("permissionDecisionReason", content))
	case decisionBlock:
		return none.Text("decision", "block").With("reason", content)
	case decisionDeny:
		return none.Text("decision", "deny").With("reason", content)
	case decisionAsk:
		return none.Text("decision", "ask")
	case decisionForceAsk:
		return none.Text("decision", "force_ask").With("reason", content)
	case decisionContinue:
		return none.Text("decision", "continue").With("reason", content)
	case behaviorDeny:
		return specific(none.With("decision", none.Text("behavior", "deny").With("message", content).Value()))
	case behaviorAllow:
		return specific(none.With("decision", none.Text("behavior", "allow").Value()))
	case userAndAgentDeny:
		return none.Text("permission", "deny").With("user_message", content).With("agent_message", content)
	case continueFalse:
		return none.With("continue", value.JSON("false")).With("stopReason", content)
	case continueFalseUserMessage:
		return none.With("continue", value.JSON("false")).With("user_message", content)
	case followupMessage:
		return none.With("followup_message", content)
	case updatedInput:
		return specific(none.With("updatedInput", content))
	case allowUpdatedInput:
		return specific(none.Text("permissionDecision", "allow").With("updatedInput", content))
	case toolInput:
		return specific(none.With("tool_input", content))
	case additionalContext:
		return specific(none.With("additionalContext", content))
	case topLevelContext:
		return none.With("additionalContext", content)
	case snakeCaseContext:
		return none.With("additional_context", content)
	case systemMessage:
		return none.With("systemMessage", content)
	}
	return nil
}

// result is the exit status and output of a process: either a hook or the adapter.
type result struct {
	status         int
	stdout, stderr []byte
}

// reply returns the exit status and output with which the adapter gives an answer to this agent.
func (p *Protocol) reply(event Event, a answer) result {
	forms := p.Answers[event]
	a = a.limitTo(event, forms)
	var fields value.Object
	add := func(form Form, content value.JSON) { fields = fields.Merge(form.render(event, content)) }
	if a.rewrite != nil {
		add(forms.Rewrite, a.rewrite)
	}
	switch a.decision {
	case permission.Deny:
		if forms.Block.render(event, value.Quote("")) == nil {
			return result{status: 2, stderr: []byte(joinLines(joinLines(a.reason, a.context), a.message) + "\n")}
		}
		add(forms.Block, value.Quote(a.reason))
	case permission.Ask:
		add(forms.Ask, value.Quote(a.reason))
	case permission.Allow:
		add(forms.Approve, nil)
	default:
		add(forms.Neutral, nil)
	}
	if a.context != "" {
		add(forms.Context, value.Quote(a.context))
	}
	if a.halt {
		add(forms.Halt, value.Quote(a.haltReason))
	}
	var reply result
	if a.message != "" {
		add(p.Message, value.Quote(a.message))
		reply.stderr = []byte(a.message + "\n")
	}
	reply.stdout = append(fields.Value(), '\n')
	if forms.Context == plainText && a.decision == "" {
		reply.stdout = []byte(a.context)
	}
	return reply
}
