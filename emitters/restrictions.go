package emitters

import (
	"slices"
	"strings"

	"cinch/emitters/frontmatter"
	"cinch/emitters/hook/permission"
	"cinch/internal/value"
)

// This file enforces a subagent's restrictions in every agent: tools, disallowedTools, permissionMode and hooks.

// The values of permissionMode that restrict a subagent: it is refused the calls that other modes ask the user about.
const (
	planMode    = "plan"
	dontAskMode = "dontAsk"
)

// readingTools are the tools that a subagent with planMode keeps in an agent that has no plan mode.
var readingTools = []string{"Read", "Grep", "Glob", "WebFetch", "WebSearch"}

func (s *Subagent) permissionMode() string {
	return frontmatter.Document{Fields: s.Front}.Text("permissionMode")
}

// enforceableSubagents returns the subagents whose restrictions the agent can enforce, and notes the others.
func (o *output) enforceableSubagents() []Subagent {
	d := &o.Agent.Subagents
	if d.Verbatim || !slices.ContainsFunc(o.candidates(Subagents, ""), isFillable) {
		return o.setup.Subagents
	}
	remedy := ""
	if len(d.LimitInstead) > 0 {
		remedy = ". To accept a looser limit on tools, give the subagent native." + o.Agent.ID + " = " +
			value.InlineTOML(d.LimitInstead.Value())
	}
	return slices.DeleteFunc(slices.Clone(o.setup.Subagents), func(s Subagent) bool {
		_, enforced := d.restrict(&s)
		if !enforced {
			o.note(Subagents.Item(s.Name),
				"cannot enforce the subagent's tools, disallowedTools, permissionMode or hooks; left out%s", remedy)
		}
		return !enforced
	})
}

// toolLimit is how an agent limits a subagent's tools.
type toolLimit struct {
	fields value.Object
	// dropped lists the allowed tools that the agent has no name for.
	dropped []string
	// byNativeFields is set if the agent cannot express the limit, and the source accepts that by restricting the
	// subagent with the agent's own fields under native.AGENT.
	byNativeFields bool
}

// restrict returns the limit on a subagent's tools, and reports whether the agent enforces all its restrictions.
func (d *SubagentDialect) restrict(s *Subagent) (limit toolLimit, enforced bool) {
	isLost := func(key string) bool { return !slices.Contains(d.Keeps, key) && s.Native.Get(key) == nil }
	hooks := s.Front.Get("hooks")
	hasHooks := hooks != nil && hooks.Kind() != 'n' && !value.Empty(hooks)
	if hasHooks && isLost("hooks") || s.permissionMode() == dontAskMode && isLost("permissionMode") {
		return limit, false
	}
	tools := s.Tools
	if s.permissionMode() == planMode && isLost("permissionMode") {
		tools = slices.DeleteFunc(slices.Clone(readingTools), func(tool string) bool {
			return s.Tools != nil && !slices.Contains(s.Tools, tool)
		})
	}
	if tools == nil && len(s.DisallowedTools) == 0 {
		return limit, true
	}
	if limit = d.limitTools(tools, s.DisallowedTools); limit.fields != nil {
		return limit, true
	}
	accepted := slices.ContainsFunc(s.Native, func(f value.Field) bool {
		return f.Name == d.AllowKey || f.Name == d.DenyTableKey || string(f.Value) == string(d.LimitInstead.Get(f.Name))
	})
	return toolLimit{byNativeFields: accepted}, accepted
}

// limitTools returns the agent's fields that allow only tools, and deny disallowed. If tools is nil, every tool that is
// not denied is allowed. The result has no fields if the agent cannot express the limit.
func (d *SubagentDialect) limitTools(tools, disallowed []string) toolLimit {
	allowed, dropped := d.translate(tools, false)
	denied, unknown := d.translate(disallowed, true)
	allowed = slices.DeleteFunc(allowed, func(tool string) bool { return slices.Contains(denied, tool) })
	// The list of allowed tools is enough by itself, since the denied tools were just removed from it. If the list has
	// a wildcard, that may still cover a denied tool, so the denied tools need a list too.
	listed := tools != nil && (len(denied) == 0 || !strings.Contains(strings.Join(allowed, ""), "*"))
	var fields value.Object
	switch {
	case len(unknown) > 0 && tools == nil:
	case d.DenyTableKey != "":
		fields = d.denyTable(allowed, denied, tools != nil)
	case d.AllowKey != "" && listed && len(allowed) > 0:
		fields = fields.With(d.AllowKey, value.Strings(allowed))
	case d.DenyKey != "" && tools == nil:
		fields = fields.With(d.DenyKey, value.Strings(denied))
	case d.DenyKey != "" && len(allowed) > 0:
		fields = fields.With(d.AllowKey, value.Strings(allowed)).With(d.DenyKey, value.Strings(denied))
	}
	return toolLimit{fields: fields, dropped: dropped}
}

// denyTable returns the DenyTableKey field, a table that maps tools to "deny". It has the tools in denied and, if
// listed is true, every tool of the agent that is not in allowed.
func (d *SubagentDialect) denyTable(allowed, denied []string, listed bool) value.Object {
	var table value.Object
	for _, tool := range d.AllTools {
		if listed && !slices.Contains(allowed, tool) {
			table = table.Text(tool, string(permission.Deny))
		}
	}
	for _, tool := range denied {
		table = table.Text(tool, string(permission.Deny))
	}
	return value.Object{}.With(d.DenyTableKey, table.Value())
}

// translate returns the agent's names for tools, and the tools for which it has no name. Agents cannot express a tool
// with a pattern, such as Bash(git *). If deny is true, that stands for all of Bash; otherwise it counts as unknown.
func (d *SubagentDialect) translate(tools []string, deny bool) (own, unknown []string) {
	for _, tool := range tools {
		name := tool
		if deny {
			name, _, _ = strings.Cut(tool, "(")
		}
		names, ok := d.Tools[name]
		if rest, isMCP := strings.CutPrefix(name, "mcp__"); isMCP && d.MCPTool != "" && (deny || d.DenyTableKey == "") {
			server, inner, _ := strings.Cut(rest, "__")
			form := d.MCPTool
			if inner == "" || inner == "*" {
				form = d.MCPServer
			}
			names, ok = []string{strings.NewReplacer("{server}", server, "{tool}", inner).Replace(form)}, true
		}
		if !ok {
			unknown = append(unknown, tool)
		}
		for _, name := range names {
			if !slices.Contains(own, name) {
				own = append(own, name)
			}
		}
	}
	return own, unknown
}
