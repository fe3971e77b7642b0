package hook

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"syscall"

	"github.com/tailscale/hujson"

	"cinch/emitters/hook/permission"
	"cinch/emitters/hook/shell"
	"cinch/internal/disk"
	"cinch/internal/value"
)

// PolicyRule is a shell rule that cinch did not write, in an agent such as Gemini CLI, where the matching rule with the
// highest priority wins.
type PolicyRule struct {
	Decision permission.Decision
	Priority int
	// Prefix is the start of the commands that the rule matches. It is "" if the rule may match any command.
	Prefix string
	// Except lists the starts of commands that the rule never decides.
	Except []string
	// Where names the file or the setting that has the rule.
	Where string
}

// MayMatch reports whether the rule may decide some command that starts with prefix.
func (r PolicyRule) MayMatch(prefix string) bool {
	includesPrefix := func(start string) bool { return start == "" || strings.HasPrefix(prefix+" ", start+" ") }
	overlaps := includesPrefix(r.Prefix) || strings.HasPrefix(r.Prefix, prefix+" ")
	return overlaps && !slices.ContainsFunc(r.Except, includesPrefix)
}

// CoversShell reports whether a tool's name in a policy or a ranked list applies to shell commands.
func (p *Protocol) CoversShell(tool string) bool {
	return slices.Contains(p.ToolsOf(Shell), tool) || slices.Contains(p.ShellAliases, tool)
}

// RulesInSettings reads each of p.RankedLists from an agent's settings, and returns the members as shell rules.
func (p *Protocol) RulesInSettings(settings value.JSON) (rules []PolicyRule) {
	for _, list := range p.RankedLists {
		rules = append(rules, p.RulesInList(list, value.At(settings, strings.Split(list.Key, ".")...))...)
	}
	return rules
}

// RulesInList converts members, the JSON array of a RankedList, to rules. It skips members about other tools than the
// shell.
func (p *Protocol) RulesInList(list RankedList, members value.JSON) (rules []PolicyRule) {
	var prefixes []string
	items, _ := value.AsArray(members)
	for _, member := range items {
		if tool, prefix, _ := strings.Cut(strings.TrimSuffix(value.Text(member), ")"), "("); p.CoversShell(tool) {
			prefixes = append(prefixes, prefix)
			rules = append(rules, PolicyRule{list.Decision, list.Priority, prefix, nil, list.Key})
		}
	}
	if prefixes != nil && list.DeniesOthersAt > 0 {
		rules = append(rules, PolicyRule{permission.Deny, list.DeniesOthersAt, "", prefixes, list.Key})
	}
	return rules
}

// checkOtherSettings checks that it is safe to let the agent ask the user about a call that matches the rule ask. It
// denies the call if a file in p.OtherSettings has a deny rule that ask would outrank, or an allow rule that would
// outrank ask and so skip the question.
func (p *Protocol) checkOtherSettings(ask permission.Rule, project string) answer {
	for _, name := range p.OtherSettings {
		file := shell.Absolute(project, name)
		text, err := disk.ReadFile(file, maxInput)
		if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
			continue
		}
		if text = bytes.TrimSpace(bytes.TrimPrefix(text, []byte(byteOrderMark))); err == nil && len(text) > 0 {
			text, err = hujson.Standardize(append(text, '\n')) // hujson needs a line end after a final comment
		}
		if err != nil {
			return fault(BeforeTool, fmt.Errorf("cannot read %s: %w", file, err))
		}
		for _, rule := range p.RulesInSettings(bytes.TrimSpace(text)) {
			switch {
			case !rule.MayMatch(ask.Text):
			case rule.Decision == permission.Deny && rule.Priority <= ask.Priority:
				return denial("The setting %s in %s refuses commands that start with `%s`.", rule.Where, file, ask.Text)
			case rule.Decision == permission.Allow && rule.Priority >= ask.Priority:
				return denial("The rule %s requires the user's approval, but the setting %s in %s would skip the "+
					"question. Leave this command to the user.", ask, rule.Where, file)
			}
		}
	}
	return answer{}
}
