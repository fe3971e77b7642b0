package emitters

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"mvdan.cc/sh/v3/syntax"

	"cinch/emitters/hook"
	"cinch/internal/value"
)

// WrittenHook is one hook at one event, read back from an agent's file.
type WrittenHook struct {
	// Event is the agent's name for the event. On is cinch's name for it, and is set only if cinch wrapped the command.
	Event   string
	On      hook.Event
	Matcher value.JSON
	// Command is the hook's own line, without cinch's wrapper.
	Command string
	Timeout time.Duration
	// Native holds the handler's other fields.
	Native value.Object
	// Name and Tools are the hook's name and classes of tools in the source. They are set only if the adapter runs the
	// hook. If Tools is set, cinch made Matcher from it.
	Name  string
	Tools []hook.ToolClass
}

// HasGroupsAt reports whether cinch writes the handlers of an event inside groups, as in {"hooks": [...]}.
func (d *HookDialect) HasGroupsAt(event string) bool {
	return d.Layout == Grouped || d.Layout == Named && d.AboutTools(event)
}

// ReadHook reads one member of an event's list of hooks. If the layout has groups, the caller must split each group so
// that "hooks" holds one handler and not a list, as in {"matcher": "Bash", "hooks": {"command": "x"}}.
func (d *HookDialect) ReadHook(event string, member value.JSON) WrittenHook {
	outer := value.Fields(member)
	handler := outer
	if d.HasGroupsAt(event) {
		handler = value.Fields(outer.Get("hooks"))
	}
	h := WrittenHook{Event: event, Matcher: outer.Get("matcher")}
	if d.Layout == Named && value.Text(h.Matcher) == "*" { // cinch writes "*" if the source gives no matcher
		h.Matcher = nil
	}
	for _, field := range handler {
		count, err := strconv.ParseInt(string(field.Value), 10, 64)
		timeout := d.Timeout.Unit.Duration(float64(count))
		switch text := value.Text(field.Value); {
		case field.Name == "matcher" && d.Layout != Grouped:
		case field.Name == "type" && text == "command" && (d.Layout == Grouped || d.Layout == Named):
		case field.Name == "event" && d.Layout == Tables:
			h.Event = text
		case field.Name == "command" && field.Value.Kind() == '"':
			h.Command = text
		case field.Name == d.Timeout.Field && err == nil && count > 0 && d.Timeout.Unit.Count(timeout) == count:
			h.Timeout = timeout
		default:
			h.Native = append(h.Native, field)
		}
	}
	if adapted, ok := hook.ParseCommand(h.Command); ok {
		h.On, h.Command, h.Name, h.Tools = adapted.Event, adapted.Line, adapted.Name, adapted.Tools
		// cinch gives the agent a longer timeout than the hook's own, which is in the adapter's command. Report the
		// hook's own, unless somebody has edited the timeout in the agent's file.
		written := d.Timeout.limit(adapted.Event, adapted.AgentTimeout())
		if d.Timeout.Unit.Count(h.Timeout) == d.Timeout.Unit.Count(written) {
			if h.Timeout = adapted.Timeout; h.Timeout == hook.DefaultTimeout {
				h.Timeout = 0
			}
		}
		return h
	}
	if h.Command != "" && h.Timeout == d.Timeout.defaultAt(h.Event) {
		h.Timeout = 0
	}
	if line, wrapped := Unwrap(h.Command); wrapped {
		for _, portable := range hook.Events {
			if d.Events[portable] == h.Event {
				h.On, h.Command = portable, line
			}
		}
	}
	return h
}

// defaultFieldsAt returns a handler's fields with the default values that they have at an event.
func (d *HookDialect) defaultFieldsAt(event string) value.Object {
	if d.Timeout.DefaultSecondsAt[event] == 0 {
		return d.DefaultFields
	}
	return d.DefaultFields.With(d.Timeout.Field, value.Number(d.Timeout.Unit.Count(d.Timeout.defaultAt(event))))
}

// WithoutDefaults removes the fields of a hook's handler that have their default values at the event. member is as for
// ReadHook.
func (d *HookDialect) WithoutDefaults(event string, member value.JSON) value.JSON {
	defaults := d.defaultFieldsAt(event)
	without := func(handler value.JSON) value.JSON {
		return slices.DeleteFunc(value.Fields(handler), func(field value.Field) bool {
			usual := defaults.Get(field.Name)
			return usual != nil && value.Equal(usual, field.Value)
		}).Value()
	}
	if nest := d.Search("").Nest; nest != "" {
		return value.Fields(member).With(nest, without(value.At(member, nest))).Value()
	}
	return without(member)
}

// CommandOf returns the command of a handler, or "" if it runs none.
func (d *HookDialect) CommandOf(handler value.Object) string {
	command := stringField(handler, "command")
	for _, field := range d.OtherCommandFields {
		command = cmp.Or(command, stringField(handler, field))
	}
	return command
}

// IsRulesHook reports whether a command starts the matcher, the hook that cinch adds to enforce deny and ask rules.
func IsRulesHook(command string) bool {
	adapted, ok := hook.ParseCommand(command)
	return ok && adapted.Line == ""
}

// StepsAsideFor reports whether a command that cinch wrapped exits at once when it is started by the agent that sets
// agentVariable. The command must be from another agent's file of hooks.
func StepsAsideFor(command, agentVariable string) bool {
	_, adapted := hook.ParseCommand(command)
	return adapted || strings.Contains(strings.ReplaceAll(command, "''", ""), "$"+agentVariable)
}

// Unwrap returns the hook's own shell line from a command that cinch wrapped. The line is "" for the matcher, which
// runs no command of the user's. Unwrap returns any other command as it is, with false.
func Unwrap(command string) (line string, wrapped bool) {
	if adapted, ok := hook.ParseCommand(command); ok {
		return adapted.Line, true
	}
	if !strings.HasPrefix(command, "sh -c '") || !strings.Contains(command, HookWrapper) {
		return command, false
	}
	var words []*syntax.Word
	for word, err := range syntax.NewParser().WordsSeq(strings.NewReader(command)) {
		if err != nil {
			return command, false
		}
		words = append(words, word)
	}
	if len(words) != 5 || words[3].Lit() != HookWrapper {
		return command, false
	}
	// cinch writes the line as single-quoted pieces, with \' between them for a quote.
	for _, part := range words[4].Parts {
		switch part := part.(type) {
		case *syntax.SglQuoted:
			line += command[part.Pos().Offset()+1 : part.End().Offset()-1] // Value would lack any carriage return
		case *syntax.Lit:
			line += strings.ReplaceAll(part.Value, `\'`, "'")
		default:
			return command, false
		}
	}
	return line, true
}
