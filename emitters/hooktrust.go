package emitters

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"cinch/generations"
	"cinch/internal/value"
)

// HookTrust is how an agent records that the user accepted a hook, or turned it off.
type HookTrust struct {
	// Scheme names the built-in way in which the user's answers are recorded. `codex` stores a hash of each hook
	// under the hook's file, event and position. Required.
	Scheme TrustScheme `toml:"scheme"`
	// File is the shared file in the user's home where the agent records the answers. Required.
	File DefinedPath `toml:"file"`
	// Message tells the user how to accept a hook. Required.
	Message string `toml:"message"`
}

// TrustScheme names a built-in way to record trust.
type TrustScheme string

// Choices lists the values that a definition may give for this type.
func (TrustScheme) Choices() []string { return []string{"codex"} }

func (t *HookTrust) check(c *definitionCheck) {
	c.require("hooks.trust.scheme", t.Scheme != "", "give one of "+strings.Join(t.Scheme.Choices(), ", "))
	c.require("hooks.trust.message", t.Message != "", "tell the user how to accept a hook")
	c.document(t.File, "hooks.trust.file")
}

// Prompt returns the notice that the agent will ask the user to accept a hook. It returns nil if t is nil.
func (t *HookTrust) Prompt() *generations.Prompt {
	if t == nil {
		return nil
	}
	return &generations.Prompt{Kind: "hook-review", Message: t.Message}
}

func trustKey(file, event, position, field string) []string {
	return []string{"hooks", "state", file + ":" + snakeCase(event) + ":" + position, field}
}

// DisableRule returns the setting that turns off the hook at a position of a file's event.
func (t *HookTrust) DisableRule(file, event, position string) DisableRule {
	return DisableRule{File: t.File, Key: trustKey(file, event, position, "enabled"), Equals: Literal("false")}
}

// Handler is a hook as it is written in one of an agent's files, with its position there.
type Handler struct {
	// File is the path of the hook's file, spelled as the agent spells it when it records trust.
	File, Event string
	// Position is GROUP:INDEX. GROUP is the index of the hook's group in the event's list, and INDEX is that of the
	// hook in the group.
	Position string
	// Matcher is nil if there is none.
	Matcher value.JSON
	Fields  value.Object
}

// Answer returns the key in t.File that records whether the user has accepted a hook, and the hash that the key holds
// if so. The hash is "" if cinch cannot compute it. The key is nil for a handler that runs nothing. For a plugin's
// hook, Codex also keeps a hash of all the plugin's files, which Answer ignores.
func (t *HookTrust) Answer(h Handler) (key []string, hash string) {
	key = trustKey(h.File, h.Event, h.Position, "trusted_hash")
	switch kind, command := stringField(h.Fields, "type"), stringField(h.Fields, "command"); {
	case kind == "mcp_tool":
		return key, ""
	case kind == "command" && strings.TrimSpace(command) != "":
		return key, trustHash(snakeCase(h.Event), command, h)
	}
	return nil, ""
}

// stringField returns a field's text, or "" if the field holds no string.
func stringField(o value.Object, field string) string {
	if v := o.Get(field); v.Kind() == '"' {
		return value.Text(v)
	}
	return ""
}

func snakeCase(event string) string {
	var out strings.Builder
	for i, r := range event {
		if i > 0 && unicode.IsUpper(r) {
			out.WriteByte('_')
		}
		out.WriteRune(unicode.ToLower(r))
	}
	return out.String()
}

// trustHash returns the hash that Codex records for an accepted hook: SHA-256 of the hook's fields, with defaults
// filled in, as JSON with sorted keys. event is in snake case, as in "pre_tool_use".
func trustHash(event, command string, h Handler) string {
	timeout, err := strconv.ParseInt(string(h.Fields.Get("timeout")), 10, 64)
	if event == "session_end" || event == "interrupt" {
		timeout = min(timeout, 3)
	} else if err != nil {
		timeout = 600
	}
	handler := value.Object{}.Text("type", "command").Text("command", command).
		With("timeout", strconv.AppendInt(nil, max(timeout, 1), 10)).With("async", value.JSON("false"))
	for _, field := range []string{"async", "statusMessage", "additionalContextLimit"} {
		v := h.Fields.Get(field)
		if v != nil && v.Kind() != 'n' && (field != "additionalContextLimit" || hashesLimit(event, v)) {
			handler = handler.With(field, v)
		}
	}
	definition := value.Object{}.Text("event_name", event).With("hooks", value.Array(handler.Value()))
	matchless := []string{"user_prompt_submit", "stop", "interrupt", "pre_model_request", "post_model_request"}
	if h.Matcher.Kind() == '"' && !slices.Contains(matchless, event) {
		definition = definition.With("matcher", h.Matcher)
	}
	canonical := definition.Value()
	_ = canonical.Canonicalize() // fails only for JSON that Codex does not load either
	return fmt.Sprintf("sha256:%x", sha256.Sum256(canonical))
}

// hashesLimit reports whether a hook's additionalContextLimit is part of its hash. That is so if the event's output
// reaches the model, and the limit is not the default.
func hashesLimit(event string, limit value.JSON) bool {
	events := []string{"pre_tool_use", "post_tool_use", "session_start", "user_prompt_submit", "subagent_start"}
	return string(limit) != "2500" && slices.Contains(events, event)
}
