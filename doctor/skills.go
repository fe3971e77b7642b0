package doctor

import (
	"cmp"
	"fmt"
	"os"

	"cinch/capture/homes"
	"cinch/emitters"
	"cinch/emitters/frontmatter"
	"cinch/generations"
	"cinch/internal/disk"
	"cinch/switch/document"
	"cinch/switch/live"
)

func (c *checker) checkSkills(h *homes.Home) {
	var resolver live.Resolver
	list := &skillList{shares: emitters.SkillShares{}}
	first, unavoidable := map[string]*homes.Found{}, 0
	skills := c.findSkills(h)
	for i := range skills {
		t := &skills[i]
		owner, front := c.owned.Owner(t), c.skillFront(c.read(h, t.Path.Join(emitters.SkillFile)))
		if owner == "" && !t.Place.Borrowed {
			c.checkLoadable(h, t, front)
		}
		// An agent lists a skill under the name in its front matter.
		name := cmp.Or(front.Text("name"), t.Name())
		other := first[name]
		chosenByBuild := other != nil && t.Item == other.Item && c.written[t.Path] && c.written[other.Path]
		switch {
		case other == nil:
			first[name] = t
			c.countSkill(list, h, t, front)
		case h.TurnedOff(*t):
		case resolver.Dir(c.site.Abs(t.Path)).Path == resolver.Dir(c.site.Abs(other.Path)).Path:
		case t.Place.Clash != emitters.Twice && t.Item != other.Item:
			c.add(DuplicateSkill, Warn, h.ID(), t.Path,
				fmt.Sprintf("%s and %s have the same name, %s, so only one of them loads", other.Path, t.Path, name),
				"change the name in the front matter of one of them")
		case t.Place.Clash != emitters.Twice:
		case owner != "" && owner == c.owned.Owner(other) && chosenByBuild:
			unavoidable++ // noted below, unless cinch sets up this agent; then the build has noted it
		default:
			c.add(DuplicateSkill, Warn, h.ID(), t.Path,
				fmt.Sprintf("the skill %s is loaded twice, from %s and from %s", name, other.Path, t.Path),
				"remove or rename one of them, or remove the link that leads to it")
		}
	}
	c.checkSkillBudget(list, h)
	if unavoidable > 0 && !c.served[h.ID()] {
		c.notes = append(c.notes, fmt.Sprintf(
			"%s finds %d of cinch's skills twice, in other agents' directories; add it to the source's harnesses",
			h.ID(), unavoidable))
	}
}

// findSkills lists the skills that the agent finds, down to the depth that it searches.
func (c *checker) findSkills(h *homes.Home) (skills []homes.Found) {
	var search func(t homes.Found, depth int)
	search = func(t homes.Found, depth int) {
		if h.Type(t.Path.Join(emitters.SkillFile)) == disk.Regular {
			t.Item, t.SkipReason = emitters.Skills.Item(t.Path.Base()), ""
			skills = append(skills, t)
			return
		}
		if depth >= h.Agent.Skills.Depth {
			return
		}
		dir := t.Path
		children, err := os.ReadDir(c.site.Abs(dir))
		if err != nil {
			h.Faults = append(h.Faults, homes.Fault{Path: dir, Err: err})
		}
		for _, child := range children {
			t.Path = dir.Join(child.Name())
			if child.Name()[0] != '.' && child.Name() != "node_modules" && h.Type(t.Path) == disk.Directory {
				search(t, depth+1)
			}
		}
	}
	for _, t := range h.All(emitters.Skills) {
		search(t, 1)
	}
	return skills
}

// read returns the text of a file. If the file cannot be read, it adds the error to h.Faults for checkFiles to report.
func (c *checker) read(h *homes.Home, file generations.Path) []byte {
	data, err := disk.ReadFile(c.site.Abs(file), document.MaxSize)
	if err != nil {
		h.Faults = append(h.Faults, homes.Fault{Path: file, Err: err})
	}
	return data
}

// checkLoadable reports a skill of the user's that the agent would not load. It checks only agents whose rules
// were verified with the real client.
func (c *checker) checkLoadable(h *homes.Home, t *homes.Found, front frontmatter.Document) {
	file := t.Path.Join(emitters.SkillFile)
	c.checkSymlink(h, emitters.Skills, file)
	if !h.Agent.Skills.Verified {
		return
	}
	limits := &h.Agent.Skills
	warn := func(defect string) {
		c.add(IgnoredFile, Warn, h.ID(), file, string(file)+" "+defect+", so the skill does not load as meant",
			"fix its front matter, or move the skill into the source, which fixes each copy")
	}
	if rejected := front.Flaws & limits.Rejected(); rejected != 0 {
		warn(rejected.Describe())
		return
	}
	switch manual := front.IsManual(); {
	case !limits.Names.Takes(cmp.Or(front.Text("name"), t.Name())):
		warn(refusedName)
	case limits.MaxDescription > 0 && frontmatter.Length(front.Text("description")) > limits.MaxDescription:
		warn(fmt.Sprintf("has a description of more than %d characters", limits.MaxDescription))
	case manual && (limits.ShowsHidden || limits.ManualFile != "" && !c.hasManualFile(h, t)):
		warn("has disable-model-invocation, which the agent ignores")
	}
}

const refusedName = "has a name that the agent does not accept"

// hasManualFile reports whether a skill has the agent's manual_file, such as Codex's agents/openai.yaml, and that file
// hides the skill from the model.
func (c *checker) hasManualFile(h *homes.Home, t *homes.Found) bool {
	file := t.Path.Join(h.Agent.Skills.ManualFile)
	return h.Type(file) == disk.Regular && h.Agent.Skills.IsManualFile(c.read(h, file))
}

// skillFront returns the front matter of a SKILL.md. It caches the result, so that each distinct text is parsed once.
func (c *checker) skillFront(text []byte) frontmatter.Document {
	front, known := c.skillFronts[string(text)]
	if !known {
		front = frontmatter.Parse(text)
		c.skillFronts[string(text)] = front
	}
	return front
}
