package emitters

import (
	"path"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"cinch/emitters/hook"
	"cinch/emitters/hook/permission"
	"cinch/generations"
	"cinch/internal/value"
)

// PluginDeny is a deny rule for the shell in the policy of one of the user's plugins. The agent ranks all plugins'
// rules below cinch's, whatever their priority. So an ask or allow of cinch's would overrule the deny, unless cinch
// repeats the deny in its own policy.
type PluginDeny struct {
	hook.PolicyRule
	conditions policyConditions
}

// policyConditions are the fields of a policy's rule, besides its tool and its prefix, that limit when it applies.
type policyConditions struct {
	CommandRegex string   `json:"commandRegex,omitempty"`
	ArgsPattern  string   `json:"argsPattern,omitempty"`
	Subagent     string   `json:"subagent,omitempty"`
	Modes        []string `json:"modes,omitempty"`
	Interactive  *bool    `json:"interactive,omitempty"`
}

// DeniesInPluginPolicy returns the deny rules for the shell in a plugin's policy file. It leaves out a rule that
// applies in none of modesWithShell, since no ask or allow rule of cinch's can overrule that one.
func (a *Agent) DeniesInPluginPolicy(file generations.Path, text []byte) (denies []PluginDeny) {
	for rule, table := range a.shellRules(file, text) {
		deny := PluginDeny{PolicyRule: rule}
		if rule.Decision != permission.Deny || json.Unmarshal(table, &deny.conditions) != nil {
			continue // the agent too refuses a rule with a field of the wrong type
		}
		if modes := deny.conditions.Modes; len(modes) > 0 {
			isUnlisted := func(mode string) bool { return !slices.Contains(modes, mode) }
			deny.conditions.Modes = slices.DeleteFunc(modesWithShell(), isUnlisted)
			if len(deny.conditions.Modes) == 0 {
				continue
			}
		}
		denies = append(denies, deny)
	}
	return denies
}

// repeatPluginDenies writes a copy of each plugin's deny that an ask or allow rule would outrank. The copies have the
// rule's priority and must stand before the rule, so that they win.
func (o *output) repeatPluginDenies(rule *Permission, priority int) string {
	d := &o.Agent.Permissions
	if d.Form != PermissionPolicy || d.PluginPolicies == "" || rule.Decision == permission.Deny {
		return ""
	}
	denies, prefix := slices.Clone(o.PluginDenies), strings.Join(rule.Words, " ")
	for _, file := range o.setup.Files {
		if isPolicy, _ := path.Match(string(o.Agent.Plugin.Dir.Join(d.PluginPolicies, "*.toml")), file.Name); isPolicy {
			denies = append(denies, o.Agent.DeniesInPluginPolicy(o.Home.Join(file.Name), o.readPolicy(file))...)
		}
	}
	var copies []string
	for _, deny := range denies {
		if !deny.MayMatch(prefix) {
			continue
		}
		table := value.Object{}.Text("denyMessage", "A rule in "+deny.Where+" forbids this command.").
			Text("toolName", o.Agent.Hooks.ToolsOf(hook.Shell)[0])
		// Limit the copy to the commands that cinch's rule matches, by giving it the longer of the two prefixes. A deny
		// with a pattern and no prefix gets none, because the agent ignores the patterns of a rule that has a prefix.
		if deny.Prefix != "" || deny.conditions.CommandRegex+deny.conditions.ArgsPattern == "" {
			table = table.Text("commandPrefix", max(deny.Prefix, prefix)) // one starts with the other
		}
		conditions, _ := json.Marshal(deny.conditions) // it was read from JSON
		table = table.Merge(value.Fields(conditions)).Text("decision", "deny")
		copies = append(copies, ruleHeader+string(table.With("priority", value.Number(int64(priority))).TOML()))
	}
	// After a switch, a policy from [files] is in the home too, and so is found twice.
	return strings.Join(slices.Compact(slices.Sorted(slices.Values(copies))), "")
}
