package source

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"cinch/emitters"
	"cinch/emitters/frontmatter"
	"cinch/internal/value"
)

func readSubagent(p itemFile) (emitters.Subagent, error) {
	p = p.withToolLists()
	subagent := emitters.Subagent{Item: p.item(), Prose: p.prose(), Model: p.doc.Text("model")}
	var toolsOK, disallowedOK bool
	subagent.Tools, toolsOK = toolNames(p.doc.Get("tools"))
	subagent.DisallowedTools, disallowedOK = toolNames(p.doc.Get("disallowedTools"))
	if len(subagent.Tools) == 1 && subagent.Tools[0] == "*" {
		subagent.Tools = nil
	}
	if !toolsOK || !disallowedOK {
		return subagent, errors.New("tools and disallowedTools must be lists of Claude Code's tool names, " +
			"as in `tools: Read, Grep`")
	}
	return subagent, nil
}

// toolNames reads tool names from a JSON list, or from one string such as "Read, Bash(git *)". It reports false for any
// other value. Only the list [], which means "no tools", gives a result that is empty but not nil.
func toolNames(value value.JSON) ([]string, bool) {
	var line string
	var names []string
	switch {
	case value == nil:
		return nil, true
	case value.Kind() == '[':
		err := json.Unmarshal(value, &names)
		return names, err == nil
	case json.Unmarshal(value, &line) != nil:
		return nil, false
	}
	start, depth := 0, 0
	for i, r := range line + "," {
		switch {
		case r == '(':
			depth++
		case r == ')' && depth > 0:
			depth--
		case (r == ',' || r == ' ' || r == '\t' || r == '\n') && (depth == 0 || i == len(line)):
			if name := strings.Trim(line[start:i], `[]"'`); name != "" && name != "-" {
				names = append(names, name)
			}
			start = i + 1
		}
	}
	return names, true
}

// withToolLists rewrites a map such as `tools: {read: true, bash: false}` as
// lists. Claude Code ignores the map, and would give the subagent every tool.
func (p itemFile) withToolLists() itemFile {
	var switches map[string]bool
	if tools := p.doc.Get("tools"); tools.Kind() != '{' || json.Unmarshal(tools, &switches) != nil {
		return p
	}
	lists := map[bool][]string{}
	lists[false], _ = toolNames(p.doc.Get("disallowedTools"))
	for _, name := range slices.Sorted(maps.Keys(switches)) {
		lists[switches[name]] = append(lists[switches[name]], claudeTool(name))
	}
	fields := p.doc.Fields.With("tools", nil).With("disallowedTools", nil)
	if allowed := lists[true]; allowed != nil {
		fields = fields.With("tools", value.Strings(allowed))
	}
	if disallowed := lists[false]; disallowed != nil {
		fields = fields.With("disallowedTools", value.Strings(disallowed))
	}
	p.text = frontmatter.Render(fields, p.doc.Body)
	p.doc = frontmatter.Parse(p.text)
	return p
}

// formatTools lists Claude Code's tool names, which a source's subagents use whatever agent they are for.
var formatTools = []string{
	"Bash", "Edit", "Glob", "Grep", "Read", "Skill", "Task", "TodoWrite", "WebFetch", "WebSearch", "Write",
}

// claudeTool spells a tool's name as Claude Code does.
func claudeTool(name string) string {
	for _, known := range formatTools {
		if strings.EqualFold(name, known) {
			return known
		}
	}
	return name
}
