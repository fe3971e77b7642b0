package capture

import (
	"slices"
	"strings"

	"cinch/build/source"
	"cinch/capture/homes"
	"cinch/emitters"
	"cinch/emitters/frontmatter"
	"cinch/generations"
	"cinch/internal/value"
)

// rules writes the edited rules, and the new rules whose files the build would reproduce byte for byte.
func (w *writer) rules() {
	texts := map[string][]byte{} // the source's text of each rule, which is that of its first copy
	added := filter(toWrite(w, w.contents.Rules), func(rule *homes.PromptFile) bool {
		// Here the switch may rewrite the rule's file, so a byte order mark can be dropped. No agent needs one.
		if !w.adoptsProject() {
			rule = rule.WithoutBOM()
		}
		if !rule.IsBuiltFrom(rule.Text) || w.failed[rule.Item]&portable != 0 {
			return false
		} else if texts[rule.Title] == nil {
			texts[rule.Title] = rule.Text
		}
		return rule.IsBuiltFrom(texts[rule.Title]) && w.tries(portable, rule.Item)
	})
	w.markdownItems(emitters.ScopedRules, added, func(copies []*homes.PromptFile) value.Object {
		for _, rule := range copies {
			if w.adoptsProject() { // the build must write the rule at the path that it has now
				w.stateOf(rule.Item).reproducedBy = func(*generations.Entry) bool { return true }
			} else { // a rule that goes into a shared AGENTS.md must leave its old place, or it would load twice
				w.stateOf(rule.Item).mustReplace = true
			}
		}
		return w.ruleAudience(copies)
	})
}

// ruleAudience returns the keys that say which agents get a new rule, or nil if all do. The targets that read one of
// its copies now always get it. If w.shares allows, so do the other targets, except those that read a different rule of
// the same name.
func (w *writer) ruleAudience(copies []*homes.PromptFile) value.Object {
	shared := !slices.ContainsFunc(copies, w.importsNeighbour) && w.shares(emitters.ScopedRules, itemsOf(copies))
	others := filter(w.contents.Rules, func(rule *homes.PromptFile) bool {
		return rule.Title == copies[0].Title && !slices.Contains(copies, rule)
	})
	readers := filter(w.targets, func(t *emitters.Target) bool {
		return readsAny(t, copies) || shared && !readsAny(t, others)
	})
	if shared && len(readers) == len(w.targets) {
		return nil
	}
	return w.narrowing(emitters.ScopedRules, readers)
}

// importsNeighbour reports whether a rule imports a file by a relative path, which would be wrong in any other place.
func (w *writer) importsNeighbour(rule *homes.PromptFile) bool {
	return slices.ContainsFunc(source.RelativeImports(string(rule.Text)), func(written string) bool {
		return !isAbsent(w.site.Abs(rule.Path.Dir().Join(written)))
	})
}

// readsAny reports whether a target reads the directory or file that one of the rules is in.
func readsAny(t *emitters.Target, rules []*homes.PromptFile) bool {
	return slices.ContainsFunc(rules, func(rule *homes.PromptFile) bool {
		return slices.ContainsFunc(t.AllPlaces(emitters.ScopedRules), func(place emitters.Place) bool {
			return t.Path(place.Path) == rule.Target.Path(rule.From.Path)
		})
	})
}

// claimRulesForInstructions moves the claim on a rule's file to the instructions item, if the build has put the
// rule's text into the instructions. A switch uses only the claims of items that have an entry.
func (w *writer) claimRulesForInstructions(built map[string][]*generations.Entry) {
	for _, rule := range w.contents.Rules {
		isItsEntry := func(e *generations.Entry) bool { return e.Target == rule.Target.ID() }
		written := w.written[rule.Item]
		if written != nil && written.mustReplace && !slices.ContainsFunc(built[written.name], isItsEntry) {
			written.claims[0].Item = string(emitters.Instructions)
		}
	}
}

// withoutRules removes the rules' texts from built instructions, so that the rest can be compared with the home's text.
// With --share, the build adds a rule to the instructions of an agent that has no place for rules.
func (w *writer) withoutRules(text string) string {
	for _, rule := range toWrite(w, w.contents.Rules) {
		body := strings.Trim(withoutCR(frontmatter.Parse(rule.Text).Body), "\n")
		if at := strings.LastIndex("\n"+text, "\n"+body+"\n"); at >= 0 && w.share {
			text = text[:at] + text[at+len(body):]
		}
	}
	return text
}
