package emitters

import (
	"iter"
	"path"
	"slices"
	"strconv"
	"strings"

	"cinch/emitters/hook"
	"cinch/emitters/hook/permission"
	"cinch/generations"
	"cinch/generations/content"
	"cinch/internal/value"
)

// A policy is a TOML file of permission rules in Gemini CLI's format. The matching rule with the highest priority
// decides a call. Among rules of one priority, the first decides.
const lowestPriority, highestPriority = 0, 999

// ruleHeader starts each rule of a policy.
const ruleHeader = "\n[[rule]]\n"

// modesWithShell lists the agent's approval modes in which cinch's allow and ask rules apply. It leaves out the plan
// mode, which is read-only: a rule there would let the agent run shell commands.
func modesWithShell() []string { return []string{"default", "autoEdit", "yolo"} }

// RulesInPolicy returns the shell rules of a policy file.
func (a *Agent) RulesInPolicy(file generations.Path, text []byte) (rules []hook.PolicyRule) {
	for rule := range a.shellRules(file, text) {
		rules = append(rules, rule)
	}
	return rules
}

// shellRules yields each shell rule of a policy file, once for each of its prefixes, with the table that it was read
// from. A file that is not TOML has no rules; the agent skips it too.
func (a *Agent) shellRules(file generations.Path, text []byte) iter.Seq2[hook.PolicyRule, value.JSON] {
	return func(yield func(hook.PolicyRule, value.JSON) bool) {
		policy, _ := value.FromTOML(text)
		tables, _ := value.AsArray(value.At(policy, "rule"))
		for _, table := range tables {
			if !slices.ContainsFunc(textOrTexts(value.At(table, "toolName")), a.Hooks.Protocol.CoversShell) ||
				value.At(table, "mcpName") != nil {
				continue
			}
			rule := hook.PolicyRule{
				Decision: permission.Decision(value.Text(value.At(table, "decision"))), Where: string(file),
			}
			rule.Priority, _ = strconv.Atoi(string(value.At(table, "priority"))) // a missing one counts as the lowest
			for _, rule.Prefix = range textOrTexts(value.At(table, "commandPrefix")) {
				if !yield(rule, table) {
					return
				}
			}
		}
	}
}

// textOrTexts returns the strings of a list, or else the value as one string. A missing value gives one empty string.
func textOrTexts(v value.JSON) (texts []string) {
	members, isList := value.AsArray(v)
	if !isList {
		return []string{value.Text(v)}
	}
	for _, member := range members {
		texts = append(texts, value.Text(member))
	}
	return texts
}

// IsUsersPolicy reports whether file is a policy that the target reads, and that cinch did not generate.
func (t *Target) IsUsersPolicy(file generations.Path) bool {
	return !strings.Contains(file.Base(), BundlePrefix) &&
		slices.ContainsFunc(t.AllPlaces(Permissions), func(place Place) bool {
			before, after, _ := strings.Cut(string(t.Path(place.Path)), "*")
			return string(file.Dir()) == path.Dir(before+"*") && strings.HasPrefix(string(file), before) &&
				strings.HasSuffix(string(file), after)
		})
}

// usersPolicyRules returns the user's own shell rules: those in the home now, and those that the source's [settings]
// and [files] are about to add.
func (o *output) usersPolicyRules() []hook.PolicyRule {
	rules, protocol := slices.Clone(o.PolicyRules), &o.Agent.Hooks.Protocol
	for _, list := range protocol.RankedLists {
		for _, setting := range o.setup.Settings {
			if strings.Join(setting.Key, ".") == list.Key {
				rules = append(rules, protocol.RulesInList(list, setting.Value)...)
			}
		}
	}
	for _, file := range o.setup.Files {
		if installed := o.Home.Join(file.Name); o.IsUsersPolicy(installed) {
			rules = append(rules, o.Agent.RulesInPolicy(installed, o.readPolicy(file))...)
		}
	}
	return rules
}

// readPolicy returns the text of a policy that the source has under [files].
func (o *output) readPolicy(file File) []byte {
	text, err := content.Read(o.run.Contents, content.Hash{}, content.File{Hash: file.Content})
	if err != nil {
		o.fail(file.Origin, Files.Item(file.Name), "needs this policy, which cinch cannot read: %v", err)
	}
	return text
}

// askRank is the priority that cinch gives an ask rule in a policy, and says whether a rule of the user's still wins.
type askRank struct {
	// priority is the highest at which the ask overrules no deny of the user's.
	priority int
	// overruledBy names the file or setting with an allow rule of the user's that wins over the ask, or is "".
	overruledBy string
}

// rankAsk chooses the priority of an ask rule in a policy, and finds an allow rule of the user's that still wins, as it
// does on equal priority. It returns the zero askRank for any other rule or form.
func (o *output) rankAsk(ask *Permission) askRank {
	if o.Agent.Permissions.Form != PermissionPolicy || ask.Decision != permission.Ask {
		return askRank{}
	}
	prefix := strings.Join(ask.Words, " ")
	rules := slices.DeleteFunc(o.usersPolicyRules(), func(r hook.PolicyRule) bool { return !r.MayMatch(prefix) })
	priority := highestPriority - 1 // cinch's own deny rules have the highest
	for _, rule := range rules {
		if rule.Decision == permission.Deny {
			priority = max(lowestPriority, min(priority, rule.Priority-1))
		}
	}
	for _, rule := range rules {
		if rule.Decision == permission.Allow && rule.Priority >= priority {
			return askRank{priority, rule.Where}
		}
	}
	return askRank{priority: priority}
}

// noteOverruledAsk reports whether an allow rule of the user's wins over an ask rule, and if so says that in a note.
// The matcher must then enforce the ask rule itself, since the agent would run the command without a question.
func (o *output) noteOverruledAsk(rule *Permission) bool {
	rank := o.rankAsk(rule)
	if rank.overruledBy != "" {
		o.note(permissionName(rule), "would not ask, because your allow rule in %s comes before priority %d, "+
			"the highest that keeps your deny rules in force; so cinch denies the command. To be asked, remove "+
			"that allow rule, or give your deny rules a higher priority", rank.overruledBy, rank.priority)
	}
	return rank.overruledBy != ""
}

// renderPolicy writes one rule of a policy. An allow has the lowest priority, so that the user's rules come first.
func (a *Agent) renderPolicy(rule Permission, rank askRank) string {
	call := value.Object{}.Text("toolName", a.Hooks.ToolsOf(hook.Shell)[0]).
		Text("commandPrefix", strings.Join(rule.Words, " "))
	deny := func(call value.Object) string {
		return ruleHeader + string(call.Text("decision", "deny").With("priority", value.Number(highestPriority)).TOML())
	}
	permit := func(decision string, priority int) string {
		return ruleHeader + string(call.Text("decision", decision).With("priority", value.Number(int64(priority))).
			With("modes", value.Strings(modesWithShell())).TOML())
	}
	switch rule.Decision {
	case permission.Allow:
		return permit("allow", lowestPriority)
	case permission.Ask:
		// Add a deny for the sessions in which the agent cannot ask the user. The matcher is not enough: no hook runs
		// when an editor starts the agent over the Agent Client Protocol.
		unasked := call.With("interactive", value.JSON("false"))
		if rank.overruledBy != "" {
			unasked = call.Text("denyMessage", "This command needs the user's approval. Leave it to the user.")
		}
		return permit("ask_user", rank.priority) + deny(unasked)
	}
	return deny(call)
}
