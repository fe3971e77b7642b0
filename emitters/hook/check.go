package hook

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"cinch/emitters/hook/permission"
	"cinch/emitters/hook/shell"
)

// checkRules applies the deny and ask rules to a call. leftToAgent is a matching ask rule that the answer leaves out
// because the agent itself will ask the user, or nil. noMatcher simulates an agent without cinch's matcher: a rule then
// counts only if the agent's own copy of the rule would match.
func (c *Config) checkRules(in *input, noMatcher bool) (a answer, leftToAgent *permission.Rule) {
	if server, tool, found := c.splitServerTool(stringField(in.fields, "tool_name")); found && !server.Allows(tool) {
		return denial("The tool %s is turned off by mcp_servers.%s.tools.", tool, server.Name), nil
	}
	for _, call := range in.calls {
		matches, err := c.match(in, call)
		if err != nil {
			return fault(BeforeTool, err), nil
		}
		for _, match := range matches {
			if noMatcher && !c.Protocol.seesThrough(match) {
				continue
			}
			ownAskHolds := c.Protocol.OwnAskHolds == nil || in.shows(*c.Protocol.OwnAskHolds)
			agentMatches := match.Rule.Native && c.Protocol.seesThrough(match)
			if match.Rule.Decision == permission.Ask && ownAskHolds && agentMatches {
				leftToAgent = &match.Rule
				a = a.with(c.Protocol.checkOtherSettings(match.Rule, in.place.Project))
			} else {
				a = a.with(c.Protocol.answerTo(match))
			}
		}
	}
	return a, leftToAgent
}

func (c *Config) match(in *input, call call) ([]permission.Match, error) {
	path := cmp.Or(stringField(call.input, "file_path"), stringField(call.input, "notebook_path"))
	switch (Tool{Name: call.name}).class() {
	case Shell:
		return permission.MatchLine(c.Rules, stringField(call.input, "command"), in.place)
	case Edit:
		return permission.MatchFile(c.Rules, permission.Edit, in.absolute(path), in.place), nil
	case Read:
		if call.name != "Read" {
			path = stringField(call.input, "path")
		}
		matches := permission.MatchFile(c.Rules, permission.Read, in.absolute(path), in.place)
		if call.name == "Read" && in.tool.List != "" { // a tool that reads a list of files also accepts globs
			matches = append(matches, permission.MatchGlob(c.Rules, in.absolute(path), in.place)...)
		}
		if glob := stringField(call.input, "glob"); glob != "" && !strings.HasPrefix(glob, "!") {
			matches = append(matches,
				permission.MatchFile(c.Rules, permission.Read, filepath.Join(in.absolute(path), glob), in.place)...)
		}
		return matches, nil
	}
	return nil, nil
}

// seesThrough reports whether the agent's own copy of the rule would match the call too, given how the call is written.
// For example, an agent's rule on `git push` may miss `sudo git push`.
func (p *Protocol) seesThrough(match permission.Match) bool {
	return !match.Unparsed && len(p.missedForms(match)) == 0
}

func (p *Protocol) missedForms(match permission.Match) []shell.Form {
	return slices.DeleteFunc(slices.Clone(match.Forms), func(form shell.Form) bool {
		return slices.Contains(p.RulesCatch, form)
	})
}

func (p *Protocol) answerTo(match permission.Match) answer {
	subject := "this command"
	if match.Path != "" {
		verbs := map[permission.Kind]string{permission.Read: "reading ", permission.Edit: "changing "}
		subject = verbs[match.Rule.Kind] + match.Path
	}
	needsApproval := fmt.Sprintf("The rule %s requires the user's approval for %s.", match.Rule, subject)
	switch {
	case match.Unparsed:
		return denial("cinch could not parse all of this command, and the rule %s might match it. "+
			"Write the command more simply.", match.Rule)
	case match.Rule.Decision != permission.Ask:
		return denial("The rule %s forbids %s.", match.Rule, subject)
	case !match.Rule.Native || p.Answers[BeforeTool].Ask != "":
		return answer{decision: permission.Ask, reason: needsApproval}
	case match.Path != "":
		return denial("%s Use the %s tool on that path, so that the user is asked.", needsApproval, match.Rule.Kind)
	}
	return denial("%s The user would not be asked, because of how it is written: %s. Run it plainly, "+
		"as a command of its own that starts with `%s` and has no variables, globs or redirections.",
		needsApproval, p.missedForms(match)[0], match.Rule.Text)
}
