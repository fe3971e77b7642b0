package source

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"cinch/emitters"
	"cinch/emitters/frontmatter"
	"cinch/generations/content"
	"cinch/internal/disk"
)

// skillFacts is what a skill's files say. It does not depend on the name under which the skill is installed.
type skillFacts struct {
	tree     content.Hash
	declared string
	flaws    frontmatter.Flaw
	hidden   bool
	// descriptionLength is as frontmatter.Length counts it.
	descriptionLength   int
	descriptionHasLines bool
	restrictions        []string
	// linksTo lists the files outside the skill that it links to, as paths from the skill.
	// withLinked is the tree with copies of those files.
	linksTo    []string
	withLinked content.Hash
	notes      []string
	err        error
}

func (d *decoder) decodeSkills(section *node) []narrowed[emitters.Skill] {
	taken := d.takeSkills(section)
	d.hashSkills(taken)
	taken = d.withoutNamesakes(taken, section)
	skills := make([]narrowed[emitters.Skill], 0, len(taken))
	for _, c := range taken {
		facts, known := d.skills[c.dir.real]
		if !known {
			d.failOn(c.from, c.dir.fault(errSealed))
		} else if facts.err != nil {
			d.refuse(c.from, c.dir, facts.err)
			continue
		}
		d.notes = append(d.notes, facts.notes...)
		if facts.declared != "" && facts.declared != c.name {
			facts.flaws |= frontmatter.OtherName
		}
		if slices.ContainsFunc(facts.linksTo, func(link string) bool { return !d.isBeside(c, link, taken, section) }) {
			facts.tree = facts.withLinked
		}
		skill := facts.skill(emitters.Item{Name: c.name, Origin: c.dir.origin()})
		skills = append(skills, narrowed[emitters.Skill]{skill, section.get("overrides", c.name), section})
	}
	return skills
}

// withoutNamesakes handles two skills that agents would list under one name, because of the name in a skill's front
// matter. It drops an input's skill, with a note, if the other skill is the source's own or from the same input. Any
// other such pair stays, and the build fails later.
func (d *decoder) withoutNamesakes(skills []*candidate, section *node) []*candidate {
	listedName := func(c *candidate) string { return cmp.Or(d.skills[c.dir.real].declared, c.name) }
	if !slices.ContainsFunc(skills, func(c *candidate) bool { return listedName(c) != c.name }) {
		return skills
	}
	// A skill with an overrides table is never dropped here: it may go to other agents than the skill of the same name.
	isForAll := func(c *candidate) bool {
		return section.get("overrides", c.name) == nil && d.skills[c.dir.real].err == nil
	}
	best := map[string]*candidate{}
	for _, c := range skills {
		name := listedName(c)
		other := best[name]
		isBetter := other == nil || other.dir.input() != "" && (c.dir.input() == "" || c.name == name)
		if isBetter && isForAll(c) {
			best[name] = c
		}
	}
	return slices.DeleteFunc(skills, func(c *candidate) bool {
		other := best[listedName(c)]
		if c.dir.input() == "" || !isForAll(c) || other.name == c.name ||
			other.dir.input() != "" && other.dir.input() != c.dir.input() {
			return false
		}
		d.noteNameTaken(c.dir, other.dir)
		return true
	})
}

func (facts *skillFacts) skill(item emitters.Item) emitters.Skill {
	return emitters.Skill{
		Item: item, Tree: facts.tree, Declared: facts.declared, Flaws: facts.flaws, Hidden: facts.hidden,
		DescriptionLength: facts.descriptionLength, DescriptionHasLines: facts.descriptionHasLines,
		Restrictions: facts.restrictions,
	}
}

// isBeside reports whether a link of the skill c, such as ../pdf/forms.md, leads into a skill that is installed next to
// c in every home. Such a link works as it is written, and needs no copy of its target.
func (d *decoder) isBeside(c *candidate, link string, taken []*candidate, section *node) bool {
	name, _, _ := strings.Cut(strings.TrimPrefix(link, "../"), "/")
	dir := path.Join(c.dir.real, "..", name)
	return section.get("overrides", name) == nil && d.skills[dir].err == nil &&
		slices.ContainsFunc(taken, func(other *candidate) bool { return other.name == name && other.dir.real == dir })
}

// takeSkills returns the skills that are neither excluded nor disabled, sorted by name. Two of them share a name only
// if they are an input's variants of one skill for different agents.
func (d *decoder) takeSkills(section *node) []*candidate {
	var usable, samples []*candidate
	for _, n := range section.get("dirs").members() {
		found, _ := readOnce(d, n, "skills", findSkills, disk.Directory)
		for _, c := range found {
			c.from = n
			d.recordName("skills", c.name)
			switch {
			case !d.takes(section, c.name, c.dir, n):
			case c.sample:
				samples = append(samples, &c)
			case strings.HasPrefix(c.name, ".") && c.dir.shown != ".":
				d.note("%s is not installed, since its name starts with a dot", c.dir.shown)
			case c.err != nil:
				d.refuse(n, c.dir, c.err)
			case nameRule(c.name) != "":
				problem := errors.New(nameRule(c.name))
				d.refuse(n, c.dir, &fileError{c.dir.shown, fmt.Errorf("%q: %w", c.dir.shown, problem)})
			default:
				usable = append(usable, &c)
			}
		}
	}
	for _, c := range samples {
		if !slices.ContainsFunc(usable, func(other *candidate) bool { return other.dir.real == c.dir.real }) {
			d.note("%s is not installed, since it is in a hidden directory or one for samples; "+
				"add it to skills.dirs or to skills.exclude", c.dir.shown)
		}
	}
	describe := func(group []*candidate) (string, pathInfo, *node) { return group[0].name, group[0].dir, group[0].from }
	return slices.Concat(onePerName(d, "skills", d.groupVariants(usable), describe)...)
}

// groupVariants groups the skills of one input that have the same name but are for different agents. Among the source's
// own skills with the same name, it drops those in deeper directories.
func (d *decoder) groupVariants(skills []*candidate) (groups [][]*candidate) {
	slices.SortStableFunc(skills, func(a, b *candidate) int { return a.depth - b.depth })
	type identity struct{ input, name string }
	groupOf := make(map[identity]int, len(skills))
	for _, c := range skills {
		id := identity{c.dir.input(), c.name}
		i, known := groupOf[id]
		sameAgent := func(other *candidate) bool { return AgentDir(other.dir.shown) == AgentDir(c.dir.shown) }
		switch {
		case !known:
			groupOf[id], groups = len(groups), append(groups, []*candidate{c})
		case slices.ContainsFunc(groups[i], func(other *candidate) bool { return other.dir.real == c.dir.real }):
		case id.input != "" && !slices.ContainsFunc(groups[i], sameAgent):
			groups[i] = append(groups[i], c)
		case id.input == "" && c.depth > 0:
			d.noteNameTaken(c.dir, groups[i][0].dir)
		default:
			groups = append(groups, []*candidate{c})
		}
	}
	return groups
}

// hashSkills reads, in parallel, the skills that the library has not read yet.
func (l *library) hashSkills(skills []*candidate) {
	if l.sealed {
		return
	}
	fresh := slices.DeleteFunc(slices.Clone(skills), func(c *candidate) bool {
		_, known := l.skills[c.dir.real]
		return known
	})
	facts := make([]skillFacts, len(fresh))
	_ = disk.Each(len(fresh), func(i int) error { // an error is kept in the skill's facts
		facts[i] = l.readSkill(fresh[i].dir)
		return nil
	})
	for i, c := range fresh {
		l.skills[c.dir.real] = facts[i]
	}
}

// readSkill hashes a skill and reads its front matter. If the cache knows the skill, it opens none of the skill's
// files.
func (l *library) readSkill(dir pathInfo) skillFacts {
	var notes []string
	files, err := dir.treeWith(treeOptions{filtered: true, brokenLink: func(link string) {
		notes = append(notes, brokenLinkNote(dir, link))
	}})
	if err != nil {
		return skillFacts{err: err}
	}
	if dir.input() != "" {
		dir.volume.markUsed(dir.real)
		files = l.respellSkillFile(dir, files)
	}
	file, ok := files.Find(emitters.SkillFile)
	if !ok { // the file system ignores case, and the file is spelled differently
		return skillFacts{err: dir.fault(errSkillCase)}
	}
	tree, files, faults := l.addTree(dir, files)
	// The bytes of the memo: [0] the flaws, [1] whether the skill is hidden from the model, [2] whether the description
	// has several lines, [3:7] the description's length, and [7:] a line of restricting keys, then the name.
	memo, err := l.cache.Memo("skill front matter 7", file.Hash, func() ([]byte, error) {
		text, err := content.Read(l.contents, tree, file)
		if err == nil && bytes.IndexByte(text[:min(len(text), 8)], 0) >= 0 { // as in UTF-16
			err = errEncoding
		} else if err == nil && frontmatter.LoneCR(string(text)) {
			err = errLineEnds
		}
		front := frontmatter.Parse(text)
		memo := []byte{byte(front.Flaws), 0, 0}
		if front.IsManual() {
			memo[1] = 1
		}
		if strings.Contains(front.Text("description"), "\n") {
			memo[2] = 1
		}
		memo = binary.BigEndian.AppendUint32(memo, uint32(frontmatter.Length(front.Text("description"))))
		return append(memo, strings.Join(front.Restrictions(), " ")+"\n"+front.Text("name")...), err
	})
	if err != nil {
		return skillFacts{err: pathInfo{shown: path.Join(dir.shown, emitters.SkillFile)}.fault(err)}
	}
	restrictions, declared, _ := strings.Cut(string(memo[7:]), "\n")
	facts := skillFacts{tree: tree, flaws: frontmatter.Flaw(memo[0]), hidden: memo[1] == 1, declared: declared}
	facts.descriptionHasLines, facts.descriptionLength = memo[2] == 1, int(binary.BigEndian.Uint32(memo[3:]))
	facts.notes, facts.restrictions = notes, slices.Collect(strings.FieldsSeq(restrictions))
	facts.err = errors.Join(faults, l.copyLinkedFiles(dir, files, &facts))
	return facts
}

func brokenLinkNote(dir pathInfo, link string) string {
	return path.Join(dir.shown, relativePath(dir.real, link)) +
		" is not installed, since it is a link whose target is missing or is outside the input"
}

// respellSkillFile gives a file such as skill.md the name that agents look for.
func (l *library) respellSkillFile(dir pathInfo, files content.Tree) content.Tree {
	i := slices.IndexFunc(files, func(f content.File) bool { return strings.EqualFold(f.Path, emitters.SkillFile) })
	if i < 0 || files[i].Path == emitters.SkillFile {
		return files
	}
	l.contents.AddFile(dir.real+"/"+files[i].Path, files[i].Hash)
	files[i].Path = emitters.SkillFile
	return content.Sorted(files)
}
