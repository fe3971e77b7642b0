package emitters

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"

	"cinch/emitters/frontmatter"
	"cinch/generations"
	"cinch/generations/content"
	"cinch/internal/value"
)

// SkillFile is the file that makes a directory a skill.
const SkillFile = "SKILL.md"

// SkillSection is how an agent takes skills.
type SkillSection struct {
	Section
	// RejectsFrontMatter lists the defects with which the agent does not load a skill. cinch repairs them in
	// the agent's copy. List them all for an agent that follows the skill format strictly.
	RejectsFrontMatter []Defect `toml:"rejects_front_matter"`
	// MaxDescription is the number of characters in the longest description that the agent takes whole. cinch
	// shortens a longer one in the agent's copy.
	MaxDescription int `toml:"max_description"`
	// OneLineDescription is true if the agent may drop all but the first line of a description. cinch joins the
	// lines in the agent's copy.
	OneLineDescription bool `toml:"one_line_description"`
	// Depth is how many directories below a place the agent looks for skills. Default: 1.
	Depth int `toml:"depth"`
	// ShowsHidden is true if the agent may ignore `disable-model-invocation` in a skill, and has no `manual_file`.
	// It then gets such a skill as a command. If it takes no commands, it gets the skill, and the user a note.
	ShowsHidden bool `toml:"shows_hidden"`
	// BridgeHides is true if the agent's bridge can hide a skill from the model. The bridge does so for a skill in
	// another agent's directory that has `disable-model-invocation`, or that the source does not give this agent.
	// Of the built-in bridges, only `opencode` can.
	BridgeHides bool `toml:"bridge_hides"`
	// Obeys lists those of the keys `hooks` and `disallowed-tools` that the agent obeys in a skill's front matter. A
	// note names a skill that has one of the others. For a skill in a plugin, this counts only with `loads_all`.
	Obeys []string `toml:"obeys"`
	// List describes the list of skills that the agent puts into every request to its model.
	List SkillList `toml:"list"`
	// ManualFile is a YAML file inside a skill that can hide the skill from the agent's model. cinch writes it for a
	// skill with `disable-model-invocation`.
	ManualFile string `toml:"manual_file"`
	// ManualFields has the fields of `manual_file` that hide the skill.
	ManualFields value.Object `toml:"manual_fields"`
	// Common is true if the definition describes not one agent, but a directory of skills that many agents read. It
	// always counts as installed, and gets no note about the features that it lacks.
	Common bool `toml:"common"`
}

func (s *SkillSection) check(c *definitionCheck) {
	if s.ManualFile != "" && (!isLocalPath(s.ManualFile) || s.ManualFile == SkillFile) {
		c.fail("skills.manual_file", "must be a path inside the skill, other than %s", SkillFile)
	}
	if (s.ManualFile == "") != (len(s.ManualFields) == 0) {
		c.fail("skills.manual_file", "manual_file and manual_fields need each other; give both or neither")
	}
}

// Defect is the name by which a definition refers to one Flaw of a SKILL.md, such as "no-name".
type Defect string

// defects names the bits of Flaw: defects[i] is the flaw 1<<i.
var defects = []Defect{
	"byte-order-mark", "text-above", "loose-yaml", "no-name", "other-name", "no-description", "unquoted-colon",
}

// Choices lists the values that a definition may give for this type.
func (Defect) Choices() []string { return choices(defects...) }

// Rejected returns RejectsFrontMatter as a set.
func (s *SkillSection) Rejected() (flaws Flaw) {
	for bit, defect := range defects {
		if slices.Contains(s.RejectsFrontMatter, defect) {
			flaws |= 1 << bit
		}
	}
	return flaws
}

// Strict has the flaws that an agent rejects if it follows the skill format strictly.
const Strict = BOM | LateFront | NotYAML | NoName | OtherName | NoDescription

// skillLimits combines the limits of all the agents that read one directory of skills. Every skill written there must
// be within them.
type skillLimits struct {
	names              NameLimits
	rejected           Flaw
	maxDescription     int
	oneLineDescription bool
	// manualFiles holds the agents' ManualFields by their ManualFile.
	manualFiles map[string]value.Object
}

func (l *skillLimits) add(s *SkillSection) {
	l.names, l.maxDescription = l.names.And(s.Names), lowerLimit(l.maxDescription, s.MaxDescription)
	l.rejected, l.oneLineDescription = l.rejected|s.Rejected(), l.oneLineDescription || s.OneLineDescription
	if s.ManualFile != "" {
		l.manualFiles[s.ManualFile] = withFields(l.manualFiles[s.ManualFile], s.ManualFields)
	}
}

// fit returns a description that is within the limits.
func (l *skillLimits) fit(description string) string {
	if l.oneLineDescription {
		description = strings.Join(strings.Fields(description), " ")
	}
	if l.maxDescription > 0 {
		description = frontmatter.Shorten(description, l.maxDescription)
	}
	return description
}

// limitsByDirectory returns the limits of each directory of skills that some target reads.
func (r *run) limitsByDirectory() map[generations.Path]*skillLimits {
	limits := map[generations.Path]*skillLimits{}
	for _, o := range r.outputs {
		for _, c := range o.candidates(Skills, "") {
			if limits[c.path] == nil {
				limits[c.path] = &skillLimits{manualFiles: map[string]value.Object{}}
			}
			limits[c.path].add(&o.Agent.Skills)
		}
	}
	return limits
}

func (r *run) skills() {
	candidates := make([][]candidate, len(r.outputs))
	for i, o := range r.outputs {
		o.checkSkillNames()
		o.noteIgnoredRestrictions()
		candidates[i] = o.candidates(Skills, o.setup.Strategies.Skills)
		for j, c := range candidates[i] {
			candidates[i][j].fillable = c.fillable && c.Strategy == cmp.Or(o.setup.Strategies.Skills, ByDirectory)
		}
	}
	router, limits, adapted := newRouter(candidates), r.limitsByDirectory(), sync.OnceValue(r.adaptedSkillNames)
	namesAt := map[*routing][]skillNaming{} // for each destination of a routing
	for _, w := range wantedItems(r, Skills, candidates, (*output).skillsKeptAsSkills, func(s *Skill) (string, string) {
		return s.Name, Skills.Item(s.Name)
	}) {
		routed := router.route(w.wants)
		r.noteSkillRouting(w, *routed)
		if namesAt[routed] == nil {
			namesAt[routed] = skillNamings(routed, candidates, limits)
		}
		for i, at := range routed.destinations {
			dir := at[0].path
			var original *Skill
			e := generations.Entry{Item: w.item, Kind: generations.Tree}
			for _, by := range at {
				o, wanted := r.outputs[by.target], w.of[by.target]
				// The targets that read one place nearly always want the same version of the skill, so reuse the entry
				// from the previous target if they do.
				if original == nil || original.Tree != wanted.Tree {
					skill := namesAt[routed][i].rename(*wanted, adapted)
					tree, err := r.adaptSkill(wanted, skill.Name, skill.Declared, limits[dir])
					if err != nil {
						o.fail(skill.Origin, w.item, "needs a changed copy of it, which cannot be made: %v", err)
					}
					original, e.Path, e.Content = wanted, dir.Join(skill.Name), tree
					r.hideByBridge(&skill, dir, routed.leaks, candidates)
				}
				o.add(e, wanted.Origin)
			}
		}
	}
}

// noteIgnoredRestrictions notes each of the target's skills, also in a plugin, whose front matter has a restriction
// that the agent does not obey.
func (o *output) noteIgnoredRestrictions() {
	note := func(item string, skill *Skill, inPlugin bool) {
		isObeyed := func(key *string) bool {
			return slices.Contains(o.Agent.Skills.Obeys, *key) && (!inPlugin || o.Agent.Plugin.LoadsAll)
		}
		if ignored := without(skill.Restrictions, isObeyed); len(ignored) > 0 && len(o.Places(Skills)) > 0 {
			o.note(item, "may ignore %s in a skill's front matter, and then runs the skill without that restriction",
				strings.Join(ignored, " and "))
		}
	}
	for i := range o.setup.Skills {
		if skill := &o.setup.Skills[i]; len(skill.Restrictions) > 0 {
			note(Skills.Item(skill.Name), skill, o.setup.Strategies.Skills == ByPlugin)
		}
	}
	for _, p := range o.setup.Plugins {
		for i := range p.Skills {
			note(Plugins.Item(p.Name), &p.Skills[i].Skill, true)
		}
	}
}

// skillNaming is what the names of a skill's copy must suit.
type skillNaming struct {
	NameLimits
	// sameAsDirectory is set if the name in the front matter must be that of the skill's directory.
	sameAsDirectory bool
}

// rename returns the skill with names that suit n.
func (n *skillNaming) rename(skill Skill, adapted func() adaptedNames) Skill {
	if !n.Takes(skill.Name) || skill.listedName() != skill.Name && !n.Takes(skill.Declared) {
		skill.Name, skill.Declared = adapted().of(skill.Name, skill.Declared, n.NameLimits)
	}
	if n.sameAsDirectory && skill.Declared != "" {
		skill.Declared = skill.Name
	}
	return skill
}

// skillNamings returns the naming for each destination of a routing. An agent that finds two copies loads just one
// only if both have the same name. So destinations with a common reader get the same naming.
func skillNamings(
	routed *routing, candidates [][]candidate, limits map[generations.Path]*skillLimits,
) []skillNaming {
	all := make([]skillNaming, len(routed.destinations))
	for i, at := range routed.destinations {
		for _, dir := range append(routed.linkedTo(at[0].path, candidates), at[0].path) {
			all[i].NameLimits = all[i].And(limits[dir].names)
			all[i].sameAsDirectory = all[i].sameAsDirectory || limits[dir].rejected&OtherName != 0
		}
	}
	return all
}

// listedName is the name by which most agents list a skill: the one in its front matter, or else its directory's.
func (s *Skill) listedName() string { return cmp.Or(s.Declared, s.Name) }

// checkSkillNames fails the build if two skills have the same listedName, since most agents would load only one of
// them.
func (o *output) checkSkillNames() {
	first := make(map[string]*Skill, len(o.setup.Skills))
	for i := range o.setup.Skills {
		skill := &o.setup.Skills[i]
		if other := first[skill.listedName()]; other != nil {
			message := fmt.Sprintf(
				"has the same name in its front matter as %s (%s); rename one of them, or leave one out",
				other.Origin.File, skill.listedName())
			o.run.problems = append(o.run.problems, Problem{skill.Origin, Skills.Item(skill.Name), message})
		} else {
			first[skill.listedName()] = skill
		}
	}
}

// adaptedSkillNames chooses a replacement for each skill's name that some target refuses. The replacement is within the
// limits of all targets, so that a skill has the same replacement in every agent that needs one.
func (r *run) adaptedSkillNames() adaptedNames {
	var limits NameLimits
	var files, declared []string
	for _, o := range r.outputs {
		if !o.Skipped {
			limits = limits.And(o.Agent.Skills.Names)
		}
		for _, skill := range o.setup.Skills {
			files, declared = append(files, skill.Name), append(declared, skill.listedName())
		}
	}
	return adaptNames(limits, files, declared)
}

// adaptSkill returns a skill's tree, changed to be within limits. dirName is the name of the copy's directory, and
// declared is the name for its front matter. It reads no file if nothing has to change.
func (r *run) adaptSkill(skill *Skill, dirName, declared string, limits *skillLimits) (content.Hash, error) {
	flaws := skill.Flaws & limits.rejected &^ OtherName // declared already suits the directory
	unfit := limits.maxDescription > 0 && skill.DescriptionLength > limits.maxDescription ||
		limits.oneLineDescription && skill.DescriptionHasLines
	tree := skill.Tree
	if flaws != 0 || unfit || declared != skill.Declared {
		text, err := r.readInTree(tree, SkillFile)
		if err != nil {
			return tree, err
		}
		var changed value.Object
		if declared != skill.Declared {
			changed = changed.Text("name", declared)
		}
		if unfit {
			changed = changed.Text("description", limits.fit(frontmatter.Parse(text).Text("description")))
		}
		text = frontmatter.Repair(frontmatter.Set(text, changed), dirName, flaws)
		if tree, err = r.Contents.With(tree, SkillFile, text); err != nil {
			return tree, err
		}
	}
	if skill.Hidden {
		return r.withManualFiles(tree, limits)
	}
	return tree, nil
}

// readInTree returns a file of a tree, or nil if the tree has no such file.
func (r *run) readInTree(tree content.Hash, path string) ([]byte, error) {
	files, err := r.Contents.Tree(tree)
	if file, found := files.Find(path); found {
		return content.Read(r.Contents, tree, file)
	}
	return nil, err
}
