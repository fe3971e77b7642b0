package hook

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"cinch/emitters/hook/patch"
	"cinch/emitters/hook/permission"
	"cinch/internal/value"
)

// Trial is a simulated tool call, for `cinch hook test`.
type Trial struct {
	Kind permission.Kind
	// Text is the shell line, or the path of the file.
	Text  string
	Place permission.Place
	// Hooks are run with the environment Env, if they are before-tool hooks for this kind of call.
	Hooks []TrialHook
	Env   []string
	// NoMatcher is set for an agent that does not run cinch's matcher, and so applies the rules only by its own means.
	NoMatcher bool
	// NoAdapter is set for an agent that gives a hook its input directly, and so with no `native` field.
	NoAdapter bool
	// SettingsRules are the agent's own rules from the source's [settings]. Only the agent applies them, not the
	// matcher.
	SettingsRules []permission.Rule
}

// TrialHook is a hook of a Trial.
type TrialHook struct {
	Hook
	// Item names the hook or its plugin in a verdict, as "hooks.guard" does.
	Item string
	// Matcher is a regular expression. The hook runs only if the agent's name for the tool matches.
	Matcher string
	// Env has the variables that this hook gets besides the trial's.
	Env []string
}

// Verdict is what an agent would do with a call.
type Verdict struct {
	Decision permission.Decision
	// Reason names the hook or the rule. For Allow it holds any message for the user.
	Reason string
}

// Try returns the agent's verdict on a call, without making the call. It runs only
// the trial's hooks, and otherwise only looks at directories and links.
func (c *Config) Try(trial Trial) Verdict {
	in, err := c.readInput(BeforeTool, c.Protocol.madeUpInput(trial), trial.Place)
	if err != nil {
		return Verdict{permission.Deny, fault(BeforeTool, err).reason}
	}
	in.direct = trial.NoAdapter
	forms := c.Protocol.Answers[BeforeTool]
	a, leftToAgent := c.checkRules(in, trial.NoMatcher)
	bySettings, askedBySettings := (&Config{Protocol: c.Protocol, Rules: trial.SettingsRules}).checkRules(in, true)
	a = a.limitTo(BeforeTool, forms).with(bySettings)
	if leftToAgent = cmp.Or(leftToAgent, askedBySettings); leftToAgent != nil {
		reason := fmt.Sprintf("The agent asks because of the rule %s.", leftToAgent)
		a = a.with(answer{decision: permission.Ask, reason: reason})
	}
	for _, hook := range trial.Hooks {
		class := in.tool.class()
		isForTool := len(hook.Tools) == 0 || slices.Contains(hook.Tools, class) ||
			class == Shell && c.Protocol.ShellPatches
		if hook.Event != BeforeTool || !isForTool ||
			!matchesWhole(hook.Matcher, stringField(in.fields, "tool_name")) {
			continue
		}
		hookAnswer := c.runHook(hook.Hook, in, slices.Concat(trial.Env, hook.Env)).limitTo(BeforeTool, forms)
		hookAnswer.reason = hook.Item + ": " + hookAnswer.reason
		if hookAnswer.rewrite != nil {
			hookAnswer.message = joinLines(hookAnswer.message,
				fmt.Sprintf("%s changes the input to %s", hook.Item, hookAnswer.rewrite))
		}
		if stderr := hookAnswer.stderrOnSuccess; stderr != "" {
			hookAnswer.message = joinLines(hookAnswer.message,
				fmt.Sprintf("The hook %s exited with 0, but wrote to stderr: %s", hook.Name, stderr))
		}
		a = a.with(hookAnswer)
	}
	if a.decision == "" {
		return Verdict{permission.Allow, a.message}
	}
	return Verdict{a.decision, a.reason}
}

// matchesWhole reports whether the regular expression matcher matches the whole name of a tool. An empty matcher
// matches every tool, and so does one that Go cannot compile, such as "*".
func matchesWhole(matcher, tool string) bool {
	matched, err := regexp.MatchString("^(?:"+matcher+")$", tool)
	return matched || matcher == "" || err != nil
}

// madeUpInput returns the JSON that the agent would send for the trial's call.
func (p *Protocol) madeUpInput(trial Trial) []byte {
	hasTool := func(claudeName string) bool { return len(p.Tools) == 0 || p.Tools[p.toolCalled(claudeName)].Name != "" }
	claudeName, toolInput := "Bash", value.Object{}.Text("command", trial.Text)
	switch file := (value.Object{}).Text("file_path", trial.Text); {
	case trial.Kind == permission.Read && hasTool("Read"):
		claudeName, toolInput = "Read", file
	case trial.Kind == permission.Read:
		toolInput = toolInput.Text("command", "cat "+quote(trial.Text))
	case trial.Kind == permission.Edit && hasTool("Write"):
		claudeName, toolInput = "Write", file.Text("content", "")
	case trial.Kind == permission.Edit:
		claudeName, toolInput = "Edit", file.Text("old_string", "").Text("new_string", "")
	}
	name := p.toolCalled(claudeName)
	toolInput = withAgentNames(toolInput, p.Tools[name].Fields)
	if field := p.Tools[name].Patch; field != "" {
		toolInput = value.Object{}.Text(field, patch.Begin+"\n*** Add File: "+trial.Text+"\n*** End Patch\n")
	}
	fields := value.Object{}.Text("session_id", "test").Text("cwd", trial.Place.Dir).
		Text("tool_name", name).With("tool_input", toolInput.Value())
	return withAgentNames(fields, p.Fields).Value()
}

// withAgentNames renames fields from Claude Code's names to the agent's paths.
func withAgentNames(fields value.Object, claudeNames map[string]string) (renamed value.Object) {
	paths := map[string]string{}
	for _, path := range slices.Sorted(maps.Keys(claudeNames)) {
		paths[claudeNames[path]] = path
	}
	for _, field := range fields {
		nested := field.Value
		for _, name := range slices.Backward(strings.Split(cmp.Or(paths[field.Name], field.Name), ".")) {
			if _, err := strconv.Atoi(name); err == nil {
				nested = value.Array(nested)
			} else {
				nested = value.Object{}.With(name, nested).Value()
			}
		}
		renamed = renamed.Merge(value.Fields(nested))
	}
	return renamed
}
