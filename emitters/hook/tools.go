package hook

import (
	"cmp"
	"slices"
	"strings"
)

// ToolClass is a group of tools that a hook can be limited to. Its name is the same for all agents.
type ToolClass string

// The classes of tools.
const (
	Shell ToolClass = "shell"
	Read  ToolClass = "read"
	Edit  ToolClass = "edit"
	Web   ToolClass = "web"
	MCP   ToolClass = "mcp"
)

// ToolClasses lists the classes of tools.
var ToolClasses = []ToolClass{Shell, Read, Edit, Web, MCP}

// Choices lists the values that a definition may give for this type.
func (ToolClass) Choices() []string { return texts(ToolClasses) }

// claudeTools lists Claude Code's built-in tools of the class.
func (c ToolClass) claudeTools() []string {
	switch c {
	case Shell:
		return []string{"Bash"}
	case Read:
		return []string{"Read", "Grep", "Glob"}
	case Edit:
		return []string{"Edit", "MultiEdit", "Write", "NotebookEdit"}
	case Web:
		return []string{"WebFetch", "WebSearch"}
	}
	return nil
}

// Tool is one of an agent's tools.
type Tool struct {
	// Name is Claude Code's name for the tool, which also gives its class. Required.
	Name string `toml:"name" json:"name"`
	// Fields maps the names in the tool's input to Claude Code's. The extra name
	// cwd is for the directory in which a command runs.
	Fields map[string]string `toml:"fields" json:"fields,omitempty"`
	// List names a field that may hold a list. The hook runs once for each item.
	List string `toml:"list" json:"list,omitempty"`
	// Patch names the field that holds a patch. An input that is a string is a patch too.
	Patch string `toml:"patch" json:"patch,omitempty"`
	// OnlyWith names a field without which a call does not count as `name`, as in a tool that both starts
	// and lists processes.
	OnlyWith string `toml:"only_with" json:"only_with,omitempty"`
	// PathPrefix is text that the agent removes from the start of a path.
	PathPrefix string `toml:"path_prefix" json:"path_prefix,omitempty"`
	// Secondary is true if the model usually does this job with another tool.
	Secondary bool `toml:"secondary" json:"-"`
}

func (t Tool) class() ToolClass {
	for _, class := range ToolClasses {
		if slices.Contains(class.claudeTools(), t.Name) {
			return class
		}
	}
	if strings.HasPrefix(t.Name, "mcp__") {
		return MCP
	}
	return ""
}

// ToolsOf lists the agent's built-in tools of a class.
func (p *Protocol) ToolsOf(class ToolClass) (names []string) {
	for _, claudeName := range class.claudeTools() {
		names = append(names, p.toolsCalled(claudeName)...)
	}
	return names
}

// toolsCalled lists the agent's tools that correspond to Claude Code's tool claudeName, with the Secondary ones last.
// It lists none if all are Secondary: a tool that reads only pictures is no substitute for Read.
func (p *Protocol) toolsCalled(claudeName string) []string {
	var usual, secondary []string
	for name, tool := range p.Tools {
		if tool.Name == claudeName && tool.Secondary {
			secondary = append(secondary, name)
		} else if tool.Name == claudeName {
			usual = append(usual, name)
		}
	}
	if usual == nil {
		return nil
	}
	slices.Sort(usual)
	slices.Sort(secondary)
	return append(usual, secondary...)
}

// toolCalled returns the agent's main tool that corresponds to Claude Code's tool claudeName, or claudeName if the
// agent has none.
func (p *Protocol) toolCalled(claudeName string) string {
	return cmp.Or(append(p.toolsCalled(claudeName), claudeName)...)
}
