package build_test

import (
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/pelletier/go-toml/v2"
	"pgregory.net/rapid"

	"cinch/build"
	"cinch/build/host"
	"cinch/emitters"
	"cinch/emitters/agents"
	"cinch/emitters/hook"
	"cinch/emitters/hook/permission"
	"cinch/generations"
	"cinch/internal/tests/need"
	"cinch/internal/value"
)

// These tests model how each agent weighs cinch's rules against the user's own.

var (
	somePrefixes = []string{"git", "git push", "git push origin", "git status", "touch", "touch secret"}
	someCommands = append(slices.Clone(somePrefixes), "git push origin main", "git log", "touch secret x", "touch x",
		"ls")
)

type prefixRule struct {
	Decision permission.Decision
	Prefix   string
	// Priority counts only in Gemini CLI.
	Priority int
}

func (r prefixRule) matches(command string) bool {
	return r.Prefix == "" || strings.HasPrefix(command+" ", r.Prefix+" ")
}

// says reports whether one of the rules with this decision matches a command.
func says(rules []prefixRule, decision permission.Decision, command string) bool {
	return slices.ContainsFunc(rules, func(r prefixRule) bool { return r.Decision == decision && r.matches(command) })
}

func rulesFrom(prefixes []string) *rapid.Generator[[]prefixRule] {
	return rapid.SliceOfNDistinct(rapid.Custom(func(t *rapid.T) prefixRule {
		return prefixRule{
			rapid.SampledFrom(permission.Decisions).Draw(t, "decision"), rapid.SampledFrom(prefixes).Draw(t, "prefix"),
			rapid.SampledFrom([]int{0, 1, 400, 999}).Draw(t, "priority"),
		}
	}), 0, 4, func(r prefixRule) string { return r.Prefix })
}

// randomSetup returns a user's rules, a source's rules and the source's generation.
func randomSetup(t *testing.T, agent string, seed int) (users, sources []prefixRule, g *generations.Generation) {
	users, sources = randomRules(seed)
	return users, sources, built(t, sourceWithRules(sources), standard(false, agent))
}

func randomRules(seed int) (users, sources []prefixRule) {
	users = rulesFrom(append([]string{""}, somePrefixes...)).Example(2 * seed)
	return users, rulesFrom(somePrefixes).Example(2*seed + 1)
}

func sourceWithRules(sources []prefixRule) fstest.MapFS {
	text := "[permissions.shell]\n"
	for _, decision := range permission.Decisions {
		prefixes := []string{}
		for _, rule := range sources {
			if rule.Decision == decision {
				prefixes = append(prefixes, rule.Prefix)
			}
		}
		text += fmt.Sprintf("%s = %s\n", decision, value.Strings(prefixes))
	}
	return files("agentic.toml", text)
}

// checkNothingMoreRuns fails if a switch lifts a deny, or lifts an ask for a command that the source does not allow.
func checkNothingMoreRuns(t *testing.T, users, sources []prefixRule, before, after func(string) permission.Decision) {
	t.Helper()
	for _, command := range someCommands {
		was, is := before(command), after(command)
		isAllowed := says(sources, permission.Allow, command) && !says(sources, permission.Ask, command)
		if was == permission.Deny && is != permission.Deny || was == permission.Ask && is == permission.Allow &&
			!isAllowed {
			t.Fatalf("%q went from %s to %s; the user has %v, and the source %v", command, was, is, users, sources)
		}
	}
}

func TestNothingMoreRunsWhereTheStrictestRuleWins(t *testing.T) {
	decide := func(rules []prefixRule) func(string) permission.Decision {
		return func(command string) permission.Decision {
			for _, decision := range []permission.Decision{permission.Deny, permission.Ask, permission.Allow} {
				if says(rules, decision, command) {
					return decision
				}
			}
			return permission.Ask
		}
	}
	for seed := range 100 {
		users, sources, g := randomSetup(t, []string{"claude", "qwen", "grok", "cursor"}[seed%4], seed)
		all := slices.Clone(users)
		for _, e := range g.Manifest.Entries {
			if e.Kind == generations.Element && e.Match == nil {
				_, prefix, _ := strings.Cut(strings.TrimRight(value.Text(e.Value), " *)"), "(")
				all = append(all, prefixRule{Decision: permission.Decision(e.Key[len(e.Key)-1]), Prefix: prefix})
			}
		}
		checkNothingMoreRuns(t, users, sources, decide(users), decide(all))
	}
}

// decideInGemini lets the highest priority win, and among equals the first rule.
func decideInGemini(rules []prefixRule, builtIn permission.Decision) func(string) permission.Decision {
	return func(command string) permission.Decision {
		best := prefixRule{Decision: builtIn, Priority: math.MinInt}
		for _, rule := range rules {
			if rule.matches(command) && rule.Priority > best.Priority {
				best = rule
			}
		}
		return best.Decision
	}
}

// geminiPolicy writes rules as a user's policy file.
func geminiPolicy(rules []prefixRule) (text string) {
	for _, rule := range rules {
		decision := strings.Replace(string(rule.Decision), "ask", "ask_user", 1)
		text += fmt.Sprintf("[[rule]]\ntoolName = 'run_shell_command'\ndecision = %q\npriority = %d\n",
			decision, rule.Priority)
		if rule.Prefix != "" {
			text += fmt.Sprintf("commandPrefix = %q\n", rule.Prefix)
		}
	}
	return text
}

// geminiTools lists values of Gemini CLI's setting `tools`, each with the rules that Gemini CLI makes of it.
var geminiTools = []struct {
	setting string
	rules   []prefixRule
}{
	{`{}`, nil},
	{`{"allowed": ["read_file", "run_shell_command"]}`, []prefixRule{{"allow", "", 300}}},
	{`{"allowed": ["run_shell_command(git)"]}`, []prefixRule{{"allow", "git", 300}, {"deny", "", 290}}},
	{`{"allowed": ["ShellTool(git push)"]}`, []prefixRule{{"allow", "git push", 300}, {"deny", "", 290}}},
	{`{"core": ["run_shell_command(touch)"]}`, []prefixRule{{"allow", "touch", 250}, {"deny", "", 240}}},
	{`{"exclude": ["run_shell_command"]}`, []prefixRule{{"deny", "", 400}}},
}

// geminiFacts gathers the facts of a home that has a user's policy, the setting `tools`, and more files.
func geminiFacts(t *testing.T, policy []prefixRule, tools string, more ...string) host.Facts {
	home := t.TempDir()
	must(t, 0, os.CopyFS(home, files(append(more,
		".gemini/policies/users.toml", geminiPolicy(policy), ".gemini/settings.json", `{"tools": `+tools+"}")...)))
	machine := host.Machine{
		Agents: agents.Builtin(), Site: generations.Site{Home: home}, Getenv: func(string) string { return "" },
	}
	facts, err := host.Gather(machine, host.Wanted{Agents: []string{"gemini"}})
	return must(t, facts, err)
}

func TestGeminiRanksAnAskAgainstTheUsersRules(t *testing.T) {
	const ask = "[permissions]\nshell.ask = ['git push']\n"
	allowGit, lowDeny := geminiTools[2].setting, []prefixRule{{"deny", "git push origin", 100}}
	for name, c := range map[string]struct {
		policy        []prefixRule
		tools, source string
		priority      int
		isOverruled   bool
	}{
		"an allow":                  {nil, allowGit, ask, 998, false},
		"a deny of other commands":  {[]prefixRule{{"deny", "touch", 1}}, allowGit, ask, 998, false},
		"a deny below the allow":    {lowDeny, allowGit, ask, 99, true},
		"a list that denies others": {nil, geminiTools[4].setting, ask, 239, false},
		"an allow in the source": {
			lowDeny, "{}", ask + "[settings.gemini]\ntools.allowed = ['ShellTool']", 99, true,
		},
		"a policy in the source": {nil, allowGit, ask + "[files.gemini]\n'policies/a.toml' = 'a.toml'", 99, true},
	} {
		g := built(t, files("agentic.toml", c.source, "a.toml", geminiPolicy(lowDeny)),
			geminiFacts(t, c.policy, c.tools))
		policy := text(t, g, find(t, g, "permissions", generations.File), "")
		if !strings.Contains(policy, fmt.Sprintf("\"ask_user\"\npriority = %d\n", c.priority)) ||
			strings.Contains(notes(g), "would not ask") != c.isOverruled {
			t.Errorf("%s: want priority %d and overruled = %t; got\n%s%s", name, c.priority, c.isOverruled, policy,
				notes(g))
		}
	}
}

func TestNothingMoreRunsInGemini(t *testing.T) {
	for seed := range 300 {
		users, sources := randomRules(seed)
		tools, projectTools := geminiTools[seed%len(geminiTools)], geminiTools[0]
		if seed%4 == 0 { // a project's lists replace the home's
			tools, projectTools = projectTools, geminiTools[seed/4%len(geminiTools)]
		}
		project := t.TempDir()
		must(t, 0, os.CopyFS(project, files(".gemini/settings.json", `{"tools": `+projectTools.setting+"} // ours")))
		extension := slices.DeleteFunc(rulesFrom(append([]string{""}, somePrefixes...)).Example(1000+seed),
			func(rule prefixRule) bool { return rule.Decision == permission.Allow }) // Gemini CLI ignores these
		src, facts := load(t, sourceWithRules(sources), false), geminiFacts(t, users, tools.setting,
			".gemini/extensions/some/policies/rules.toml", geminiPolicy(extension))
		others := slices.Concat(tools.rules, projectTools.rules)
		for _, rule := range extension {
			rule.Priority -= 2000 // an extension's rules rank below all of the user's
			others = append(others, rule)
		}
		g, err := build.Build(src, facts)
		must(t, g, err)
		setup, err := src.Setup("gemini", nil)
		guards, err := emitters.GuardsOf(facts.Targets[0], must(t, setup, err), nil, "/scripts")
		matcher := must(t, guards, err).Config
		matcherDenies := map[string]bool{}
		for _, command := range someCommands {
			place := permission.Place{Dir: project, Project: project, Home: project}
			verdict := matcher.Try(hook.Trial{Kind: permission.Shell, Text: command, Place: place})
			matcherDenies[command] = verdict.Decision == permission.Deny
		}
		var policy struct {
			Rule []struct {
				CommandPrefix, Decision string
				Priority                int
				Modes                   []string
				Interactive             *bool
			}
		}
		var isReadFirst bool
		for _, e := range g.Manifest.Entries {
			if strings.HasSuffix(string(e.Path), ".toml") {
				must(t, 0, toml.Unmarshal([]byte(text(t, g, e, "")), &policy))
				isReadFirst = e.Path.Base() < "users.toml"
			}
		}
		for mode, builtIn := range map[string]permission.Decision{"default": permission.Ask, "plan": permission.Deny} {
			for _, interactive := range []bool{true, false} {
				var written []prefixRule
				for _, rule := range policy.Rule {
					if (rule.Modes == nil || slices.Contains(rule.Modes, mode)) &&
						(rule.Interactive == nil || *rule.Interactive == interactive) {
						decision := permission.Decision(strings.TrimSuffix(rule.Decision, "_user"))
						written = append(written, prefixRule{decision, rule.CommandPrefix, rule.Priority})
					}
				}
				all := slices.Concat(users, written)
				if isReadFirst {
					all = slices.Concat(written, users)
				}
				before := decideInGemini(slices.Concat(users, others), builtIn)
				byPolicy := decideInGemini(slices.Concat(all, others), builtIn)
				// Only the matcher sees a project's lists. Elsewhere the policy must do, as no hook runs over ACP.
				after := func(command string) permission.Decision {
					if projectTools.rules != nil && matcherDenies[command] {
						return permission.Deny
					}
					return byPolicy(command)
				}
				checkNothingMoreRuns(t, users, sources, before, after)
				for _, command := range someCommands {
					isRestricted := says(sources, permission.Ask, command) || says(sources, permission.Deny, command)
					// Only an allow with the highest priority may leave the work to the matcher.
					needsMatcher := slices.ContainsFunc(users, func(rule prefixRule) bool {
						return rule.Priority == 999 && rule.matches(command)
					})
					isStopped := after(command) != permission.Allow || needsMatcher && matcherDenies[command]
					if mode != "plan" && isRestricted && !isStopped {
						t.Fatalf("%q runs unasked; the user has %v and %s, and the source %v",
							command, users, tools.setting, sources)
					}
				}
			}
		}
	}
}

// decideInOpenCode lets the last match win, over the general permissions and then the agent's.
func decideInOpenCode(config value.JSON) func(string) permission.Decision {
	entries := func(v value.JSON) value.Object {
		if v.Kind() == '"' {
			return value.Object{}.With("*", v)
		}
		return value.Fields(v)
	}
	return func(command string) permission.Decision {
		decision, ofAgent := permission.Allow, value.At(value.At(value.At(config, "agent"), "build"), "permission")
		for _, tool := range slices.Concat(entries(value.At(config, "permission")), entries(ofAgent)) {
			for _, rule := range entries(tool.Value) {
				if (prefixRule{Prefix: strings.TrimRight(rule.Name, " *")}).matches(command) {
					decision = permission.Decision(value.Text(rule.Value))
				}
			}
		}
		return decision
	}
}

func TestNothingMoreRunsInOpenCode(t *testing.T) {
	node, m := need.Program(t, "node"), newMachine(t, false)
	var users, sources [][]prefixRule
	var configs []value.JSON
	for seed := range 200 {
		own, written, g := randomSetup(t, "opencode", seed)
		var patterns value.Object
		for _, rule := range own {
			patterns = patterns.Text(strings.TrimSpace(rule.Prefix+" *"), string(rule.Decision))
		}
		general := value.Quote(string(permission.Decisions[seed/5%3]))
		config := fmt.Sprintf([]string{
			`{"permission":{"bash":%[1]s}}`, `{"permission":%[2]s}`, `{"permission":{"*":%[2]s,"bash":%[1]s}}`,
			`{"permission":{"bash":%[1]s,"*":%[2]s}}`,
			`{"permission":{"bash":%[2]s},"agent":{"build":{"permission":{"bash":%[1]s}}}}`,
		}[seed%5], patterns.Value(), general)
		if slices.ContainsFunc(g.Manifest.Entries, func(e generations.Entry) bool { return e.Kind.Shared() }) {
			t.Fatal("a rule was written into the user's file")
		}
		m.write(fmt.Sprintf("~/%d.mjs", seed), bridgeOf(t, g))
		users, sources, configs = append(users, own), append(sources, written), append(configs, value.JSON(config))
	}
	m.write("~/main.mjs", "const configs = "+string(value.Array(configs...))+`;
for (const [i, config] of configs.entries())
  await (await (await import("./" + i + ".mjs")).Cinch?.({}))?.config(config);
console.log(JSON.stringify(configs));`)
	stdout, stderr, _ := m.run(m.env, "~", "", node, "main.mjs")
	changed, _ := value.AsArray(value.JSON(strings.TrimSpace(stdout)))
	if len(changed) != len(configs) {
		t.Fatal(stderr)
	}
	for i := range configs {
		before, after := decideInOpenCode(configs[i]), decideInOpenCode(changed[i])
		checkNothingMoreRuns(t, users[i], sources[i], before, after)
		for _, command := range someCommands {
			if says(sources[i], permission.Ask, command) && after(command) == permission.Allow {
				t.Fatalf("%q is %s after %v turned %s into %s", command, after(command), sources[i], configs[i],
					changed[i])
			}
		}
	}
}
