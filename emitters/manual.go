package emitters

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"cinch/emitters/frontmatter"
	"cinch/generations"
	"cinch/generations/content"
	"cinch/internal/value"
)

// This file hides manual skills from every agent's model. A manual skill is one that only the user may call: its front
// matter sets disable-model-invocation, and so Skill.Hidden is true.

// IsManualFile reports whether the text of a skill's ManualFile keeps the skill from the model.
func (s *SkillSection) IsManualFile(text []byte) bool {
	fields, _ := frontmatter.ParseYAML(text) // an invalid file has no fields
	return value.Equal(fields.Value(), withFields(fields, s.ManualFields).Value())
}

// withFields merges fields into table at every depth. For example, {a: {x: 1}} with {a: {y: 2}} is {a: {x: 1, y: 2}}.
func withFields(table, fields value.Object) value.Object {
	for _, field := range fields {
		if inner, isTable := value.AsObject(field.Value); isTable {
			field.Value = withFields(value.Fields(table.Get(field.Name)), inner).Value()
		}
		table = table.With(field.Name, field.Value)
	}
	return table
}

// withManualFiles adds to a skill's tree the files that hide it from the model in some agents, such as Codex's
// agents/openai.yaml. If the skill already has such a file, the file's other fields stay.
func (r *run) withManualFiles(tree content.Hash, limits *skillLimits) (content.Hash, error) {
	for path, fields := range limits.manualFiles {
		text, err := r.readInTree(tree, path)
		if err != nil {
			return tree, err
		}
		own, valid := frontmatter.ParseYAML(text)
		if !valid {
			return tree, fmt.Errorf("%s is not valid YAML", path)
		}
		if all := withFields(own, fields); !value.Equal(all.Value(), own.Value()) {
			if tree, err = r.Contents.With(tree, path, frontmatter.RenderYAML(all)); err != nil {
				return tree, err
			}
		}
	}
	return tree, nil
}

// manualSkillsPlace returns the directory into which the target's manual skills are written as commands. ok is false if
// the agent can hide such skills from its model itself, or has no directory of commands.
func (o *output) manualSkillsPlace() (place candidate, ok bool) {
	if !o.Agent.Skills.ShowsHidden {
		return place, false
	}
	for _, place := range o.candidates(Commands, "") {
		if place.fillable && !place.AsSkill {
			return place, true
		}
	}
	return place, false
}

// skillsKeptAsSkills returns the target's skills without those that it gets as commands.
func (o *output) skillsKeptAsSkills() []Skill {
	if _, asCommands := o.manualSkillsPlace(); asCommands {
		return slices.DeleteFunc(slices.Clone(o.setup.Skills), func(s Skill) bool { return s.Hidden })
	}
	return o.setup.Skills
}

// noteSkillRouting is noteRouting for a skill. It also notes each agent whose model can still see a manual skill.
func (r *run) noteSkillRouting(w wantedItem[Skill], routed routing) {
	skill := w.of[slices.Index(w.wants, 1)]
	routed.leaks = slices.DeleteFunc(slices.Clone(routed.leaks), func(by reader) bool {
		return r.outputs[by.target].bridgeHides(skill)
	})
	if slices.ContainsFunc(w.of, func(s *Skill) bool { return s != nil && s.Hidden }) {
		showsHidden := func(by reader) bool { return r.outputs[by.target].Agent.Skills.ShowsHidden }
		for _, by := range append(slices.Concat(routed.destinations...), routed.leaks...) {
			if showsHidden(by) {
				r.outputs[by.target].note(w.item,
					"reads %s, where disable-model-invocation may not keep its model from using this unasked", by.path)
			}
		}
		routed.leaks = slices.DeleteFunc(routed.leaks, showsHidden)
	}
	r.noteRouting(w.item, &routed)
}

// manualSkillsAsCommands writes each manual skill as a command, if the agent would show the skill to its model.
func (o *output) manualSkillsAsCommands() {
	place, asCommands := o.manualSkillsPlace()
	if !asCommands {
		return
	}
	var names []string
	for _, skill := range o.setup.Skills {
		if skill.Hidden {
			names = append(names, skill.Name)
		}
	}
	limits := o.Agent.Commands.nameLimits().And(NameLimits{Reserved: slices.Collect(maps.Values(o.commandNames()))})
	adapted := limits.Adapt(names)
	for _, skill := range o.setup.Skills {
		if !skill.Hidden {
			continue
		}
		item := Skills.Item(skill.Name)
		command, err := o.skillAsCommand(item, &skill)
		if err != nil {
			o.fail(skill.Origin, item, "needs it as a command, which cannot be made: %v", err)
			continue
		}
		o.addCommand(item, place, adapted[skill.Name], command)
	}
}

// skillAsCommand turns a skill's SKILL.md into a command. If the skill has more files, the whole skill is also written
// into a directory in which the agent looks for no skills, and the command's text names that directory.
func (o *output) skillAsCommand(item string, skill *Skill) (*Command, error) {
	text, readErr := o.run.readInTree(skill.Tree, SkillFile)
	files, listErr := o.run.Contents.Tree(skill.Tree)
	if err := cmp.Or(readErr, listErr); err != nil {
		return nil, err
	}
	parsed := frontmatter.Parse(text)
	body := strings.ReplaceAll(parsed.Body, "\r\n", "\n")
	if len(files) > 1 {
		dir := o.path("*/manual-skills").Join(skill.Name)
		o.add(generations.Entry{Item: item, Kind: generations.Tree, Path: dir, Content: skill.Tree}, skill.Origin)
		body = "The files that these instructions name are in " + string(dir) + ".\n\n" + body
	}
	prose := Prose{Description: parsed.Text("description"), Body: body}
	prose.Text = frontmatter.Render(parsed.Fields, body)
	return &Command{Item: skill.Item, Prose: prose}, nil
}
