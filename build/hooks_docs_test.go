package build_test

import (
	"maps"
	"os"
	"strings"
	"testing"

	"cinch/emitters/agents"
	"cinch/emitters/hook"
)

// TestHooksManualIsCurrent regenerates the table of the answers that each agent obeys.
func TestHooksManualIsCurrent(t *testing.T) {
	const path, start, end = "../docs/reference/hooks.md", "<!-- generated: answers -->\n", "<!-- end -->"
	table := header("Agent", "Tried", "Deny", "Ask", "Rewrite", "Drop a prompt", "Go on at `stop`", "Context at")
	for _, agent := range agents.Builtin().All() {
		if agent.Hooks.Events == nil {
			continue
		}
		answers, words := maps.Clone(agent.Hooks.Protocol.Answers), map[bool]string{true: "yes", false: "-"}
		maps.DeleteFunc(answers, func(event hook.Event, _ hook.Answers) bool { return agent.Hooks.Events[event] == "" })
		cells, beforeTool := []string{code(agent.ID), words[agent.Hooks.Verified]}, answers[hook.BeforeTool]
		for _, form := range []hook.Form{
			beforeTool.Block, beforeTool.Ask, beforeTool.Rewrite, answers[hook.Prompt].Block, answers[hook.Stop].Block,
		} {
			cells = append(cells, words[form != ""])
		}
		var withContext []string
		for _, event := range hook.Events {
			if answers[event].Context != "" {
				withContext = append(withContext, string(event))
			}
		}
		table += row(append(cells, strings.Join(withContext, ", "))...)
	}
	data, err := os.ReadFile(path)
	before, rest, _ := strings.Cut(string(must(t, data, err)), start)
	_, after, _ := strings.Cut(rest, end)
	golden(t, path, before+start+table+end+after)
}
