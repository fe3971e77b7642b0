//go:build clients

package clients

import (
	"fmt"
	"strings"
	"testing"

	"cinch/doctor/probe"
)

// TestAdaptedItemsLoad gives the clients items that some of them would refuse, cut or not find as they are written.
func TestAdaptedItemsLoad(t *testing.T) {
	t.Parallel()
	w := newWorld(t, plainHome)
	w.write(w.source+"/agentic.toml", `schema = "cinch/1"
harnesses = `+encode(strings.Fields(sevenAgents))+`
instructions.files = ["main.md"]
skills.dirs = ["skills"]
subagents.dirs = ["subagents"]
`)
	w.write(w.source+"/main.md", "Follow the rules of the house.\n@style.md\n")
	w.write(w.source+"/style.md", "Prefer short names to long ones.\n")
	w.write(w.home+"/.codex/AGENTS.override.md", "This file replaces the usual one.\n")
	w.write(w.home+"/.claude/settings.json", `{"claudeMdExcludes": ["**/CLAUDE.md"]}`)
	w.write(w.home+"/.qwen/settings.json", `{"context": {"fileName": "CONTEXT.md"}}`)

	items := []string{"instructions", "skills.wordy"}
	add := func(file, name, description, more string) {
		const form = "---\nname: %q\ndescription: %q\n%s---\nDo the work with care.\n"
		w.write(w.source+"/"+file, fmt.Sprintf(form, name, description, more))
	}
	add("skills/wordy/SKILL.md", "wordy", strings.Repeat("Many words.\n", 800), "")
	add("skills/manual/SKILL.md", "manual", "Only for the user", "disable-model-invocation: true\n")
	for i, name := range []string{"Two Words", "写作", "synced", "c++", strings.Repeat("long", 20)} {
		add("skills/"+name+"/SKILL.md", name, fmt.Sprint("Skill number ", i), "")
		items = append(items, "skills."+name)
	}
	var subagents []string
	for i, name := range []string{"审查", "测试", "build", "default", "_lead", "with:colon"} {
		add("subagents/"+name+".md", name, fmt.Sprint("Subagent number ", i), "")
		subagents = append(subagents, "subagents."+name)
	}
	p := w.probe()
	p.has(t, probe.Loaded, sevenAgents, items...)
	p.has(t, probe.Loaded, "claude codex gemini opencode copilot qwen", subagents...)
	// A manual skill that a model sees would count as loaded. OpenCode also reads Claude Code's copy.
	p.has(t, probe.Unchecked, sevenAgents, "skills.manual")
}
