package emitters

import (
	"fmt"
	"slices"
	"strings"

	"cinch/generations"
)

// ScopedRule is NAME.md of a rules directory; a nested one is named "dir/name".
type ScopedRule struct {
	Item
	Prose
	// Paths holds patterns as in a .gitignore, in which {a,b} also works. A rule without any is always on.
	Paths []string
	// Imported lists the files that the rule imports with "@". Their text is at the end of the rule's own.
	Imported []generations.Origin
}

// origins lists the files that the rule's text comes from, starting with its own.
func (r *ScopedRule) origins() []generations.Origin {
	return append([]generations.Origin{r.Origin}, r.Imported...)
}

// AsInstruction returns the rule's body, without its paths, as text to add to a file of instructions such as AGENTS.md.
func (r *ScopedRule) AsInstruction() Instruction {
	return Instruction{Origin: r.Origin, Text: strings.Trim(r.Body, "\n"), IsRule: true}
}

// takesAsFile reports whether the target gets a rule as a rule file. Otherwise the rule goes into its instructions.
func (o *output) takesAsFile(rule *ScopedRule) bool {
	isUsable := func(p Place) bool { return p.writable() && !o.excludesRule(o.path(p.Path), rule) }
	return slices.ContainsFunc(o.Places(ScopedRules), isUsable) &&
		(rule.Paths == nil || o.Agent.ScopedRules.PathsKey != "")
}

// hasInstructions reports whether the target needs a file of instructions: the source gives it instructions, or a rule
// that it cannot take as a rule file.
func (o *output) hasInstructions() bool {
	return len(o.setup.Instructions) > 0 ||
		slices.ContainsFunc(o.setup.ScopedRules, func(rule ScopedRule) bool { return !o.takesAsFile(&rule) })
}

// instructionsOrigin returns the origin of the target's first file of instructions, or else of its first rule.
func (o *output) instructionsOrigin() generations.Origin {
	if len(o.setup.Instructions) == 0 {
		return o.setup.ScopedRules[0].Origin
	}
	return o.setup.Instructions[0].Origin
}

// wantedRules groups the targets' rules by name. instructions lists the files of instructions that each target reads.
func (r *run) wantedRules(instructions [][]candidate) []wantedItem[ScopedRule] {
	candidates := r.allCandidates(ScopedRules)
	for i := range candidates {
		candidates[i] = append(candidates[i], instructions[i]...)
	}
	return wantedItems(r, ScopedRules, candidates, func(o *output) []ScopedRule { return o.setup.ScopedRules },
		func(rule *ScopedRule) (string, string) { return rule.Name, ScopedRules.Item(rule.Name) })
}

// needsInstructions reports whether some target can take a rule only through its instructions.
func (r *run) needsInstructions(rule wantedItem[ScopedRule]) bool {
	for i, o := range r.outputs {
		if rule.of[i] != nil && !o.takesAsFile(rule.of[i]) {
			return true
		}
	}
	return false
}

// scopedRules routes each rule over the places for rules and the files of instructions
// together, since an agent that has rule files may also read another agent's AGENTS.md.
func (r *run) scopedRules(rules []wantedItem[ScopedRule], instructions [][]candidate, joined *joinedFiles) {
	if len(rules) == 0 {
		return
	}
	places, routers := r.allCandidates(ScopedRules), map[string]*router{}
	for _, w := range rules {
		candidates := make([][]candidate, len(r.outputs))
		var paths strings.Builder
		for i, o := range r.outputs {
			candidates[i] = o.ruleCandidates(w.of[i], places[i], instructions[i])
			for _, c := range candidates[i] {
				fmt.Fprintln(&paths, i, c.path)
			}
		}
		if routers[paths.String()] == nil {
			routers[paths.String()] = newRouter(candidates)
		}
		routed := routers[paths.String()].route(w.wants)
		r.noteRouting(w.item, routed)
		for _, at := range routed.destinations {
			first := at[0]
			if rankOf(places[first.target], first.path) >= 0 {
				r.addRuleFile(w.item, at, w.of[first.target])
			} else {
				r.addRuleToInstructions(w.item, at, w.of[first.target], joined)
			}
		}
	}
}

// ruleCandidates lists where a rule can reach the target, best first. rule is nil if it is not meant for the target.
func (o *output) ruleCandidates(rule *ScopedRule, places, instructions []candidate) (candidates []candidate) {
	for _, c := range places {
		if o.excludesRule(c.path, rule) {
			continue
		} else if c.Holds == "" {
			candidates = append(candidates, c)
		} else if rule != nil && rule.Name == c.Holds && rule.Paths == nil {
			candidates = slices.Insert(candidates, 0, c)
		}
	}
	// A file of instructions never has the text of a rule with paths, only a line that points to the rule. So an agent
	// that takes the rule as a file does not load it twice by also reading such instructions.
	if rule != nil && rule.Paths != nil && o.takesAsFile(rule) {
		return candidates
	} else if rule != nil && rule.Paths != nil && o.Agent.ScopedRules.PathsKey == "" {
		return instructions
	}
	return append(candidates, instructions...)
}

func (r *run) addRuleFile(item string, at destination, rule *ScopedRule) {
	o, path, text := r.outputs[at[0].target], at[0].path, rule.Text
	if d := &o.Agent.ScopedRules; at[0].Holds == "" {
		path, text = path.Join(o.ruleFileName(path, rule.Name)+d.Suffix), d.write(rule)
		if d.contradicts(rule) {
			o.note(item, "uses paths from the front matter, and ignores %s, which differs; remove %[1]s", d.PathsKey)
		}
	}
	for _, by := range at {
		r.outputs[by.target].noteIfTooLong(item, by.Place, path, string(text))
	}
	r.share(at, r.file(item, path, text), rule.origins()...)
}

// ruleFileName returns the name, without suffix, of a rule's file in dir. The agent accepts that name, and neither
// another rule nor the agent's file of instructions has it in dir.
func (o *output) ruleFileName(dir generations.Path, name string) string {
	d := &o.Agent.ScopedRules
	limits := d.Names
	for _, place := range o.Places(Instructions) {
		if file, isHere := o.path(place.Path).Below(dir); isHere && file != "" {
			limits = limits.And(NameLimits{Reserved: []string{strings.TrimSuffix(file, d.Suffix)}})
		}
	}
	if limits.Takes(name) {
		return name
	}
	var names []string
	for _, rule := range o.setup.ScopedRules {
		names = append(names, rule.Name)
	}
	return limits.Adapt(names)[name]
}

// addRuleToInstructions puts an always-on rule into instructions. A rule with paths gets a file
// that no agent loads by itself, and a line in the instructions that says when to read it.
func (r *run) addRuleToInstructions(item string, at destination, rule *ScopedRule, joined *joinedFiles) {
	part := new(rule.AsInstruction())
	if strings.TrimSpace(part.Text) == "" {
		return
	}
	if rule.Paths != nil {
		dir, where := r.outputs[at[0].target].Home, ""
		if r.Project {
			dir, where = ".agents", " (from the project's root)"
		}
		file := dir.Join(r.bundle, "rules", rule.Name+".md")
		r.share(at, r.file(item, file, sourceRuleDialect().write(rule)), rule.origins()...)
		part.Text = fmt.Sprintf("Before you read or change a file that matches %s, read `%s`%s and follow it.",
			describePatterns(rule.Paths), file, where)
	}
	for _, by := range at {
		joined.add(by, part)
		// The entry with the rule's text is named "instructions", so record here that the target gets the rule.
		r.outputs[by.target].recordOrigins(item, rule.origins()...)
	}
}

// describePatterns writes a rule's patterns for a sentence. A pattern that starts with "!" is an exception.
func describePatterns(patterns []string) string {
	var matching, excepted []string
	for _, pattern := range patterns {
		if rest, isException := strings.CutPrefix(pattern, "!"); isException {
			excepted = append(excepted, "`"+rest+"`")
		} else {
			matching = append(matching, "`"+pattern+"`")
		}
	}
	if matching == nil || excepted == nil {
		return "`" + strings.Join(patterns, "` or `") + "`"
	}
	return strings.Join(matching, " or ") + " but not " + strings.Join(excepted, " or ")
}
