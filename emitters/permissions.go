package emitters

import (
	"slices"
	"strings"

	"cinch/emitters/hook"
	"cinch/emitters/hook/permission"
	"cinch/generations"
	"cinch/internal/value"
)

// PermissionDialect is the form of an agent's own permission rules.
type PermissionDialect struct {
	Section
	// Form is how rules are arranged. `lists` is a list of patterns for each decision. `starlark` and `policy` are a
	// file that cinch writes whole, in the language of Codex or of Gemini CLI. `bridge` puts the rules into the
	// bridge that runs the hooks. Required.
	Form PermissionForm `toml:"form"`
	// Key is the table that holds the lists. Required for `lists`.
	Key []string `toml:"key"`
	// Before is the text before a command's words in a pattern, such as `Bash(`.
	Before string `toml:"before"`
	// After is the text after a command's words in a pattern, such as `)`.
	After string `toml:"after"`
	// Wildcards holds the characters that are special in a pattern.
	Wildcards string `toml:"wildcards"`
	// OneWord is true if only a command's first word can be matched.
	OneWord bool `toml:"one_word"`
	// Files maps `read` and `edit` to the WORD of a rule for files, which the form `lists` writes as `WORD(PATTERN)`.
	Files map[permission.Kind]string `toml:"files"`
	// Lacks maps each decision that the agent cannot express to the reason. A message shows it after the agent's id.
	Lacks map[permission.Decision]string `toml:"lacks"`
	// InSettings names the settings that can refuse a call or ask about it. `cinch hook test` applies the patterns
	// there that say the same as a rule of `[permissions]`, and names the rest in a note.
	InSettings []string `toml:"in_settings"`
	// PluginPolicies is the directory in a plugin that holds the plugin's own policies. cinch's `policy` repeats those
	// of their deny rules that it would outrank.
	PluginPolicies string `toml:"plugin_policies"`
	// PluginLinkFile is a JSON file in a plugin's directory. If its `type` is `link`, the plugin's files are in the
	// directory that its `source` names.
	PluginLinkFile string `toml:"plugin_link_file"`
	// Enforcement says, for the manual, how strictly a rule is enforced in the agent.
	Enforcement string `toml:"enforcement"`
}

// PermissionForm is how rules are arranged.
type PermissionForm string

// The forms of rules, which PermissionDialect.Form describes.
const (
	PermissionLists    PermissionForm = "lists"
	PermissionStarlark PermissionForm = "starlark"
	PermissionPolicy   PermissionForm = "policy"
	PermissionBridge   PermissionForm = "bridge"
)

// Choices lists the values that a definition may give for this type.
func (PermissionForm) Choices() []string {
	return choices(PermissionLists, PermissionStarlark, PermissionPolicy, PermissionBridge)
}

// IsFile reports whether the rules go into a file of their own, which cinch writes whole.
func (f PermissionForm) IsFile() bool { return f == PermissionStarlark || f == PermissionPolicy }

func (d *PermissionDialect) check(c *definitionCheck) {
	if !d.hasPlaces() {
		return
	}
	hooks := &c.agent.Hooks
	switch d.Form {
	case "":
		c.require("permissions.form", false, "give one of "+strings.Join(d.Form.Choices(), ", "))
	case PermissionLists:
		c.require("permissions.key", len(d.Key) > 0, `name the table that holds the rules, such as ["permissions"]`)
		d.eachPlace(Permissions, func(key string, p *Place) {
			if p.writable() {
				c.document(p.Path, key)
			}
		})
	case PermissionPolicy:
		c.require("hooks.protocol.tools", len(hooks.ToolsOf(hook.Shell)) > 0, "a policy names the agent's shell tool")
		c.require("plugins.dir", d.PluginPolicies == "" || c.agent.Plugin.Dir != "", "plugin_policies needs it")
	case PermissionBridge:
		if hooks.Layout != Bridged || !hooks.fillsWherever(&d.Section) {
			c.fail("permissions.form", `"bridge" needs hooks.layout = "bridge", with hooks in the same scopes`)
		}
	}
}

// renderPermission returns the text of one rule in the form PermissionStarlark or PermissionPolicy. Only
// PermissionPolicy uses rank.
func (a *Agent) renderPermission(rule Permission, rank askRank) string {
	if a.Permissions.Form == PermissionPolicy {
		return a.renderPolicy(rule, rank)
	}
	words := make([]string, len(rule.Words))
	for i, word := range rule.Words {
		words[i] = string(value.Quote(word)) // Starlark's strings take JSON's escapes
	}
	decision := map[permission.Decision]string{
		permission.Allow: "allow", permission.Ask: "prompt", permission.Deny: "forbidden",
	}[rule.Decision]
	return "prefix_rule(pattern=[" + strings.Join(words, ", ") + `], decision="` + decision + "\")\n"
}

// prefix returns a shell rule's words as one string. If a word contains a space, the string is the rule as the source
// writes it, with its quotes.
func (rule *Permission) prefix() string {
	if rule.needsQuotes() {
		return rule.Name
	}
	return strings.Join(rule.Words, " ")
}

func (rule *Permission) needsQuotes() bool {
	return len(strings.Fields(strings.Join(rule.Words, " "))) != len(rule.Words)
}

// patterns writes a rule as members of a list in the form PermissionLists.
func (o *output) patterns(rule *Permission) []string {
	d := &o.Agent.Permissions
	if rule.Kind != permission.Shell {
		pattern := rule.Name
		// In the user's settings the agent would read the pattern "/x" as x in the directory of the settings file, so
		// write "./x". A pattern that starts with "//" is absolute.
		if !o.Project && strings.HasPrefix(pattern, "/") && !strings.HasPrefix(pattern, "//") {
			pattern = "." + pattern
		}
		return []string{d.Files[rule.Kind] + "(" + pattern + ")"}
	}
	patterns := []string{d.Before + rule.prefix() + d.After}
	// "Bash(git push *)" also matches a bare "git push". But if the pattern has another wildcard, as in "Bash(git *
	// main *)", the final " *" needs an argument. So add a second pattern without it.
	if strings.Contains(rule.Name, "*") && strings.HasPrefix(d.After, " *") {
		patterns = append(patterns, d.Before+rule.prefix()+strings.TrimPrefix(d.After, " *"))
	}
	return patterns
}

func (r *run) permissions() {
	candidates := r.allCandidates(Permissions)
	name := func(rule *Permission) (key, item string) { return permissionName(rule), permissionName(rule) }
	wanted := wantedItems(r, Permissions, candidates, (*output).choosePermissions, name)
	router := newRouter(candidates)
	for _, rule := range wanted {
		r.noteRouting(rule.item, router.route(rule.wants))
	}
	var gaps []Gap
	for i, o := range r.outputs {
		gaps = append(gaps, o.gaps...)
		var own []*Permission
		for _, rule := range wanted {
			if rule.of[i] != nil {
				own = append(own, rule.of[i])
			}
		}
		slices.SortStableFunc(own, func(a, b *Permission) int {
			return slices.Index(permission.Decisions, a.Decision) - slices.Index(permission.Decisions, b.Decision)
		})
		if own != nil {
			o.writePermissions(candidates[i][0], own)
		}
	}
	r.problems = append(r.problems, GapProblems(gaps, "")...)
}

func permissionName(rule *Permission) string {
	return Permissions.Item(string(rule.Kind)+"."+string(rule.Decision)) + " " + string(value.Quote(rule.Name))
}

// choosePermissions gives the deny and ask rules to the matcher, and returns the rules that the
// agent itself can take. An allow rule that is left out gets a note. A deny or ask rule fails the build if nothing
// enforces it, or if the source turns off the matcher: the agent's own copy of a rule misses many calls.
func (o *output) choosePermissions() (native []Permission) {
	hasMatcher := len(o.setup.Permissions) > 0 && o.runsMatcher()
	for _, rule := range o.setup.Permissions {
		reason := o.whyNotNative(&rule)
		if reason == "" {
			native = append(native, rule)
		}
		if reason == "" && rule.Decision != permission.Allow && o.takesMatcher() && !hasMatcher {
			weaker := "misses some forms of a call with its own rules" + o.matcherTurnedOff()
			if rule.Optional {
				o.note(permissionName(&rule), "%s", weaker)
			} else {
				o.gaps = append(o.gaps, Gap{rule, o.Agent.ID, weaker})
			}
		}
		switch {
		case rule.Decision != permission.Allow && (reason == "" || hasMatcher):
			// If the agent lets a hook ask the user, the matcher asks even for a rule that the agent has itself,
			// because the agent may skip its own question in a mode that approves everything. With OwnAskHolds, the
			// matcher can tell the mode at each call, and asks only where needed.
			protocol := &o.Agent.Hooks.Protocol
			matcherAsks := protocol.Answers[hook.BeforeTool].Ask != "" && protocol.OwnAskHolds == nil
			o.enforcedPermissions = append(o.enforcedPermissions, permission.Rule{
				Kind: rule.Kind, Decision: rule.Decision, Text: rule.Name, Priority: o.rankAsk(&rule).priority,
				Native: reason == "" && !matcherAsks && !o.noteOverruledAsk(&rule),
			})
			if hasMatcher {
				o.matcherOrigins = append(o.matcherOrigins, rule.Origin)
				o.recordOrigins(string(Permissions), rule.Origin)
			}
		case reason == "":
		case rule.Decision == permission.Allow || rule.Optional || o.Agent.takesOnlySkillsOrServers():
			o.note(permissionName(&rule), "%s; left out", reason)
		case o.takesMatcher():
			reason += o.matcherTurnedOff()
			fallthrough
		default:
			o.gaps = append(o.gaps, Gap{rule, o.Agent.ID, reason})
		}
	}
	return native
}

// matcherTurnedOff returns the end of a message about a rule, which names the setting that turns off the matcher.
func (o *output) matcherTurnedOff() string {
	return ", and " + o.hooksOffBy() + " turns off the hook that would enforce it"
}

func (a *Agent) takesOnlySkillsOrServers() bool {
	return !slices.ContainsFunc(Features, func(f Feature) bool {
		return f != Skills && f != Servers && a.Section(f).fills()
	})
}

// whyNotNative says why the agent itself cannot take a rule, or returns "". The text follows the agent's id.
func (o *output) whyNotNative(rule *Permission) string {
	d := &o.Agent.Permissions
	prefix := strings.Join(rule.Words, " ")
	switch {
	case !slices.ContainsFunc(o.Places(Permissions), Place.writable):
		return "takes no permission rules from cinch" + o.inProject()
	case rule.Kind != permission.Shell && (d.Form != PermissionLists || d.Files[rule.Kind] == ""):
		return "has no rules for files"
	case d.OneWord && len(rule.Words) > 1:
		return "matches only the first word of a command"
	case rule.Decision == permission.Allow && strings.ContainsAny(prefix, d.Wildcards):
		return "would take a character of this for a wildcard, and allow more"
	case d.Form.IsFile() && strings.Contains(prefix, "*"):
		return "has no wildcards"
	case d.Form == PermissionPolicy && rule.needsQuotes():
		return "cannot match a word that contains a space"
	}
	return d.Lacks[rule.Decision]
}

// listedPermission makes the entry for one pattern in the agent's allow, ask or deny list in file.
func (o *output) listedPermission(
	file DefinedPath, decision permission.Decision, pattern value.JSON,
) generations.Entry {
	return generations.Entry{
		Item: string(Permissions), Kind: generations.Element, Path: o.document(file),
		Key: append(slices.Clip(o.Agent.Permissions.Key), string(decision)), Value: pattern,
	}
}

// writePermissions writes the rules in list to the place at, in the agent's form. list must be sorted from allow to
// deny.
func (o *output) writePermissions(at candidate, list []*Permission) {
	d := &o.Agent.Permissions
	var file strings.Builder
	var origins []generations.Origin
	if d.Form == PermissionPolicy {
		slices.Reverse(list) // the first rule wins a tie in priority, and an ask must beat an allow
	}
	for _, rule := range list {
		switch d.Form {
		case PermissionLists:
			for _, pattern := range o.patterns(rule) {
				o.add(o.listedPermission(at.Path, rule.Decision, value.Quote(pattern)), rule.Origin)
			}
		case PermissionStarlark, PermissionPolicy:
			rank := o.rankAsk(rule)
			file.WriteString(o.repeatPluginDenies(rule, rank.priority) + o.Agent.renderPermission(*rule, rank))
			origins = append(origins, rule.Origin)
		case PermissionBridge:
			bridged := BridgePermission{Decision: rule.Decision, Words: rule.Words, origin: rule.Origin}
			if d.Before+d.After != "" {
				bridged.Pattern = o.patterns(rule)[0]
			}
			// An agent without permission rules of its own runs every command without asking, so it needs no allow
			// rule.
			if rule.Decision != permission.Allow || bridged.Pattern != "" {
				o.bridged = append(o.bridged, bridged)
			}
		}
	}
	if file.Len() > 0 {
		const head = "# Generated by cinch. Edit the source, not this file.\n"
		o.add(o.run.file(string(Permissions), at.path, []byte(head+file.String())), origins...)
	}
}
