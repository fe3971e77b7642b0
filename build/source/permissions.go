package source

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"cinch/emitters"
	"cinch/emitters/hook/permission"
)

func (f *format) permissions() *shape {
	prefixes, patterns := additiveList(text(prefixRule)), additiveList(text(filePatternRule))
	files := table(
		key{string(permission.Ask), patterns, "Files that need approval."},
		key{string(permission.Deny), patterns, "Files that are refused."},
	)
	return f.item(
		key{string(permission.Shell), table(
			key{string(permission.Allow), prefixes, "Commands that run without a question."},
			key{string(permission.Ask), prefixes, "Commands that need approval."},
			key{string(permission.Deny), prefixes, "Commands that never run."},
		), "Shell commands, by the words that they start with."},
		key{string(permission.Read), files, "Reading files, by patterns as in a .gitignore."},
		key{string(permission.Edit), files, "Changing files, by patterns as in a .gitignore."},
		key{
			"unenforced", additiveList(f.agent),
			"Agents that may go without the deny and ask rules that they cannot enforce.",
		},
	)
}

func prefixRule(prefix string) string {
	if _, err := permission.SplitWords(prefix); err != nil {
		return err.Error()
	}
	return ""
}

func filePatternRule(pattern string) string {
	if err := permission.CheckPattern(pattern); err != nil {
		return err.Error()
	}
	return ""
}

// decodePermissions returns each rule with the [permissions] table of the file that has the rule. So that table's
// harnesses, profiles and enabled apply only to the file's own rules, and no file can turn off another's.
func (d *decoder) decodePermissions() (all []narrowed[emitters.Permission]) {
	var files []string
	sections := map[string]*node{}
	for i, one := range d.source.layers {
		section := one.root.get("permissions")
		if section == nil || !d.chosen.has(i) {
			continue
		}
		file := section.origin.File
		if sections[file] == nil {
			files = append(files, file)
		}
		sections[file] = merge(sections[file], section, d.source.format.file.member("permissions"))
	}
	for _, file := range files {
		for _, rule := range permissionsIn(sections[file]) {
			all = append(all, narrowed[emitters.Permission]{item: rule, section: sections[file]})
		}
	}
	return all
}

func permissionsIn(section *node) (found []emitters.Permission) {
	for _, kind := range []permission.Kind{permission.Shell, permission.Read, permission.Edit} {
		for _, decision := range permission.Decisions {
			for _, n := range section.get(string(kind), string(decision)).members() {
				rule := emitters.Permission{Kind: kind, Decision: decision}
				rule.Name, rule.Origin = strings.TrimSpace(n.text), n.origin
				if kind == permission.Shell {
					rule.Name = permission.TrimWildcard(n.text)
					rule.Words, _ = permission.SplitWords(n.text) // prefixRule has already checked the text
				}
				found = append(found, rule)
			}
		}
	}
	return found
}

// permissionsFor returns a target's rules. If permissions.unenforced lists the target's agent, the rules are marked
// Optional. In a fragment, that key applies only to the fragment's rules; in the source's own files, to all rules.
func (s *Source) permissionsFor(v *view, t target) []emitters.Permission {
	picked, unenforced := pick(v.permissions, t, nil), v.root.get("permissions", "unenforced").members()
	for i, rule := range picked {
		picked[i].Optional = slices.ContainsFunc(unenforced, func(n *node) bool {
			return n.text == t.agent && (n.origin.File == rule.Origin.File || !s.isFragment(n.origin.File))
		})
	}
	return strictest(picked)
}

// strictest keeps one rule for each command or pattern. If several rules name the same one, the strictest wins, as it
// does in the agents.
func strictest(all []emitters.Permission) []emitters.Permission {
	strictness := func(rule emitters.Permission) int { return slices.Index(permission.Decisions, rule.Decision) }
	bySubject := map[[2]string]emitters.Permission{}
	for _, rule := range all {
		subject := [2]string{string(rule.Kind), cmp.Or(strings.Join(rule.Words, "\x00"), rule.Name)}
		known := bySubject[subject]
		if strictness(rule) > strictness(known) || rule.Decision == known.Decision && known.Optional && !rule.Optional {
			bySubject[subject] = rule
		}
	}
	return slices.SortedFunc(maps.Values(bySubject), func(a, b emitters.Permission) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Kind, b.Kind))
	})
}
