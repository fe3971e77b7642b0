package source

import (
	"cmp"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"
	"syscall"

	"cinch/emitters"
	"cinch/emitters/frontmatter"
	"cinch/generations/content"
	"cinch/internal/disk"
)

// candidate is a directory that is a skill, or that was meant as a skill but is broken.
type candidate struct {
	name string
	dir  pathInfo
	// err is reported only if the source takes the skill, so that the user can exclude a broken skill of an input.
	err error
	// depth counts the directories between the path in skills.dirs and the skill. It is 0 for skills/pdf, and 1 for
	// skills/office/pdf, if dirs is ["skills"].
	depth int
	// sample is set if a directory between the path in skills.dirs and the skill has a name such as "tests".
	sample bool
	from   *node // the path in skills.dirs below which the skill was found
}

// HoldsSamples reports whether a directory of this name usually holds samples or dependencies, so that the skills below
// it are not meant to be installed.
func HoldsSamples(name string) bool {
	return slices.Contains(
		[]string{"node_modules", "test", "tests", "testdata", "fixtures", "examples", "template", "templates"}, name)
}

// findSkills lists the skills, valid or broken, at any depth in dir, which is one of the paths in skills.dirs.
func findSkills(dir pathInfo) ([]candidate, error) {
	dir.volume.markSearched(dir.real)
	entries, err := dir.volume.list(dir.real)
	if err != nil {
		return nil, dir.fault(err)
	}
	if !slices.ContainsFunc(entries, isSkillFile) {
		return findBelow(dir, entries, 0), nil
	}
	c := candidateAt(dir, entries)
	if c.err == nil && dir.shown == dir.volumeTop().shown {
		c.name, c.err = rootName(dir)
	}
	return []candidate{c}, nil
}

func isSkillFile(entry fs.DirEntry) bool {
	return strings.EqualFold(entry.Name(), emitters.SkillFile) && !entry.IsDir()
}

// findBelow lists the candidates below a directory that is no skill itself.
func findBelow(dir pathInfo, entries []fs.DirEntry, depth int) []candidate {
	ahead := dir.volume.ahead(dir.real)
	defer ahead.Close()
	found := make([][]candidate, len(entries))
	_ = disk.Each(len(entries), func(i int) error { // an error is kept in the candidate
		if entry := entries[i]; !entry.Type().IsRegular() && !content.LeftOut(entry.Name()) {
			found[i] = findAt(dir, entry, depth, ahead)
		}
		return nil
	})
	return slices.Concat(found...)
}

// findAt returns the candidate for one entry of the directory parent or, if the entry is no skill, the candidates below
// the entry.
func findAt(parent pathInfo, entry fs.DirEntry, depth int, ahead *content.Ahead) []candidate {
	name := entry.Name()
	dir := pathInfo{volume: parent.volume, shown: path.Join(parent.shown, name), kind: disk.Directory}
	dir.real = path.Join(parent.real, name)
	var err error
	// A plain directory skips walk, which saves a stat. walk would check who can write the directory, but hashing the
	// skill checks that too.
	if !entry.IsDir() {
		if dir, err = parent.walk(name); err != nil && !mayLinkToSkill(parent, name, depth, err) {
			return nil
		}
	} else if ahead.Check(name, emitters.SkillFile) {
		return []candidate{{name: name, dir: dir, depth: depth}}
	}
	var entries []fs.DirEntry
	if err == nil && dir.kind == disk.Directory {
		entries, err = dir.volume.list(dir.real)
		err = dir.fault(err)
	}
	switch {
	case err != nil:
		return []candidate{{name: name, dir: dir, depth: depth, err: err}}
	case slices.ContainsFunc(entries, isSkillFile):
		c := candidateAt(dir, entries)
		c.depth = depth
		return []candidate{c}
	case name == "node_modules",
		depth > 0 && dir.input() == "" && (name[0] == '.' || path.Base(parent.shown)[0] == '.'):
		return nil // node_modules and hidden directories can be very large, and the user did not write them
	case !entry.IsDir() && depth > 0:
		return nil // links to directories could lead in a circle
	}
	found := findBelow(dir, entries, depth+1)
	for i := range found {
		found[i].sample = found[i].sample || HoldsSamples(name) || name[0] == '.' && dir.input() == ""
	}
	return found
}

// mayLinkToSkill reports whether a link that cannot be followed was probably meant as a skill, so that the user should
// see the error. A link out of the source counts if it leads to a SKILL.md. Any other link counts if it is directly in
// a path of skills.dirs, or in a directory named skills.
func mayLinkToSkill(parent pathInfo, name string, depth int, fault error) bool {
	if !errors.Is(fault, errOutside) {
		return depth == 0 || path.Base(parent.shown) == string(emitters.Skills)
	}
	file, err := disk.Stat(path.Join(parent.real, name, emitters.SkillFile))
	return file.Type != disk.Absent || err != nil && !errors.Is(err, syscall.ENOTDIR)
}

var errSkillCase = errors.New("agents look for " + emitters.SkillFile +
	" in exactly this upper and lower case; rename the file")

// candidateAt returns the candidate for a directory whose entries include a SKILL.md, in upper or lower case.
func candidateAt(dir pathInfo, entries []fs.DirEntry) candidate {
	c := candidate{name: path.Base(dir.shown), dir: dir}
	file, err := dir.walk(entries[slices.IndexFunc(entries, isSkillFile)].Name()) // SKILL.md sorts before skill.md
	switch {
	case err != nil:
		c.err = err
	case path.Base(file.shown) != emitters.SkillFile && dir.input() == "": // the user cannot rename a file of an input
		c.err = file.fault(errSkillCase)
	case file.kind != disk.Regular:
		c.err = file.fault(disk.ErrIrregular)
	case file.size > maxText:
		c.err = file.fault(disk.TooLarge(maxText))
	}
	return c
}

// rootName returns the name of a skill that is a whole input or source. The name comes from the front matter, because
// the directory's name depends on where the repository was cloned.
func rootName(root pathInfo) (string, error) {
	file, err := root.open(emitters.SkillFile, disk.Regular)
	if err != nil {
		return "", err
	}
	data, err := file.read(maxText)
	name := frontmatter.Parse(data).Text("name")
	if input, ok := strings.CutPrefix(root.shown, "@"); ok && nameRule(name) != "" {
		return input, err
	}
	if nameRule(name) != "" {
		err = cmp.Or(err, file.fault(errors.New("needs a valid name in its front matter")))
	}
	return name, err
}
