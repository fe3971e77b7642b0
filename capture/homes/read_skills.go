package homes

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"cinch/emitters"
	"cinch/emitters/frontmatter"
	"cinch/generations"
	"cinch/generations/content"
	"cinch/internal/disk"
	"cinch/internal/secret"
	"cinch/switch/document"
)

// Skill is one directory with a SKILL.md, or a link to one.
type Skill struct {
	*Item
	Name string
	// Files lists the files that may go into a source, and LeftOut the others.
	Files   content.Tree
	LeftOut []*Item
	Flaws   emitters.Flaw
	// Link is the link's target, as written, if the skill's directory is a symlink.
	Link string

	mentions []mention
}

// readSkills reads each directory once, whichever agents load from it.
func (r *Reader) readSkills(all []*Home) {
	seen := map[generations.Path]bool{}
	// A definition with Skills.Common describes a directory that many agents read, such as ~/.agents/skills. Read its
	// home first, so that those skills are attributed to it and not to one agent.
	common := slices.DeleteFunc(slices.Clone(all), func(h *Home) bool { return !h.Agent.Skills.Common })
	for _, h := range slices.Concat(common, all) {
		for _, found := range r.list(h, emitters.Skills) {
			if !seen[found.Path] {
				seen[found.Path], r.Skills = true, append(r.Skills, &Skill{Item: r.item(h, found), Name: found.Name()})
			}
		}
	}
	_ = disk.Each(len(r.Skills), func(i int) error { // an error becomes the skill's SkipReason
		if r.Skills[i].SkipReason == "" {
			r.readSkill(r.Skills[i])
		}
		return nil
	})
	for _, skill := range r.Skills {
		r.mentions = append(r.mentions, skill.mentions...)
	}
}

// leaveOutFile notes that a file of the skill stays out of the source.
func (s *Skill) leaveOutFile(name, reason string) {
	s.LeftOut = append(s.LeftOut, &Item{
		Target: s.Target, ID: s.ID + "/" + name, Path: s.Path.Join(name), Found: s.Found, SkipReason: reason,
	})
}

func (r *Reader) readSkill(skill *Skill) {
	dir := r.site.Abs(skill.Path)
	skill.Link, _ = os.Readlink(dir) // it fails if dir is not a link; listSkill reports any other error
	files, hasLinks, err := r.listSkill(skill)
	if err != nil {
		skill.Skip(Unreadable(err))
		return
	}
	unignored, err := withoutIgnored(dir, files)
	if err != nil {
		skill.Skip(Unreadable(err))
		return
	}
	for _, f := range files {
		if _, found := unignored.Find(f.Path); !found {
			skill.leaveOutFile(f.Path, "the skill's own .gitignore ignores it")
			continue
		}
		name := f.Path
		if hasLinks { // a link to a file of credentials is as private as that file
			if real, err := filepath.EvalSymlinks(dir + "/" + f.Path); err != nil {
				skill.Skip(Unreadable(err))
				return
			} else if secret.IsCredentialFile(real) {
				name = path.Base(real)
			}
		}
		reason := cmp.Or(r.WhyPrivate(skill.ID+"/"+f.Path, name), r.Project.WhyPrivate(dir+"/"+f.Path))
		if reason == "" {
			reason = r.readSkillFile(skill, f)
		}
		if reason == "" {
			skill.Files = append(skill.Files, f)
		} else if f.Path == emitters.SkillFile {
			skill.Skip(reason)
		} else {
			skill.leaveOutFile(f.Path, reason)
		}
	}
}

// withoutIgnored returns the files of a skill that its own ignore files let a build install.
func withoutIgnored(dir string, files content.Tree) (content.Tree, error) {
	var filter content.Filter
	for _, f := range files {
		if path.Base(f.Path) == content.IgnoreFile {
			text, err := disk.ReadFile(path.Join(dir, f.Path), content.MaxIgnoreFile)
			if err != nil {
				return nil, err
			}
			filter = *filter.With(path.Join("/", path.Dir(f.Path)), text)
		}
	}
	if filter.Ignores("/"+emitters.SkillFile, false) { // a rule such as * is meant for git only, so keep all files
		return files, nil
	}
	return slices.DeleteFunc(slices.Clone(files), func(f content.File) bool {
		return !content.IsEnvFile(f.Path) && filter.Ignores("/"+f.Path, false)
	}), nil
}

// listSkill lists the files of a skill, following links.
func (r *Reader) listSkill(skill *Skill) (files content.Tree, hasLinks bool, err error) {
	dir, cache := r.site.Abs(skill.Path), r.Scope.Store.Cache
	// Fast path: most skills have no links and no installed packages. cache.Dir is enough for those, and the plan later
	// reuses its cached listing.
	mayExist := func(name string) bool {
		_, err := os.Lstat(dir + "/" + name)
		return !errors.Is(err, fs.ErrNotExist)
	}
	if !slices.ContainsFunc(strings.Fields(installedDirs), mayExist) {
		stays := func(f content.File) bool { return isForOneMachine(f.Path) }
		plain, err := cache.Dir(dir)
		if err != nil || len(plain.Other) == 0 && !slices.ContainsFunc(plain.Files, stays) {
			return plain.Files, false, err
		}
	}
	// Skip directories such as node_modules, since they are large and their links may be broken.
	unread := content.Filter{}.With("/", []byte(installedDirs))
	follower := content.Follower{Cache: cache, Filter: func(string) (*content.Filter, error) { return unread, nil }}
	follower.Allow = func(link, _ string) error {
		hasLinks = true
		if r.site.LeadsOutside(generations.Path(link)) {
			return generations.ErrOutside
		}
		return nil
	}
	files, err = follower.List(dir)
	return files, hasLinks, cmp.Or(err, skill.leaveOutFiltered(unread, dir, files))
}

// leaveOutFiltered adds to LeftOut each .git, and each name that filter kept out of files. It looks only in the
// directories that contain one of files, at any depth.
func (s *Skill) leaveOutFiltered(filter *content.Filter, dir string, files content.Tree) error {
	seen := map[string]bool{}
	for _, f := range files {
		for parent := path.Dir(f.Path); !seen[parent]; parent = path.Dir(parent) {
			seen[parent] = true
			entries, err := os.ReadDir(path.Join(dir, parent))
			if err != nil {
				return err
			}
			for _, entry := range entries {
				if name := path.Join(parent, entry.Name()); name == ".git" {
					s.leaveOutFile(name, "the source has the skill's files, without their history")
				} else if filter.Skips(path.Join(dir, name), entry.IsDir()) {
					s.leaveOutFile(name, localReason)
				}
			}
		}
	}
	return nil
}

// readSkillFile scans a file of a skill for credentials and paths. It returns the reason to leave the file out, or
// "".
func (r *Reader) readSkillFile(skill *Skill, f content.File) string {
	_, isHarmless := r.harmless.Load(f.Hash) // agents often have copies of the same skill
	if isHarmless && f.Path != emitters.SkillFile {
		return ""
	}
	data, err := disk.ReadFile(r.site.Abs(skill.Path.Join(f.Path)), document.MaxSize)
	if err != nil {
		return Unreadable(err)
	} else if f.Path == emitters.SkillFile {
		skill.Flaws = frontmatter.Parse(data).FlawsAs(skill.Name)
	}
	if isHarmless {
		return ""
	}
	text, file := string(data), Item{ID: skill.ID, Keep: r.KeepOf(skill.ID + "/" + f.Path)}
	mentions, reason := r.mentionsIn(skill.Item, "", text), file.SecretInText(skill.Path.Join(f.Path), text)
	if skill.mentions = append(skill.mentions, mentions...); mentions == nil && reason == "" && file.Keep == NotKept {
		r.harmless.Store(f.Hash, true)
	}
	return reason
}

// LoadedBy reports whether a target loads the skill at skillPath, whose front matter has these flaws. A definition that
// rejects emitters.Strict only guesses that its agent is strict, so there a flawed skill counts as loaded.
func LoadedBy(t *emitters.Target, owner string, skillPath generations.Path, flaws emitters.Flaw) bool {
	if rejected := t.Agent.Skills.Rejected(); rejected != emitters.Strict && flaws&rejected != 0 {
		return false
	}
	dir := skillPath.Dir()
	return slices.ContainsFunc(t.AllPlaces(emitters.Skills), func(p emitters.Place) bool {
		return PathOf(t, p, owner) == dir
	})
}

// WhyUnmovable says why a switch must not move a skill to another directory, or returns "".
func (r *Reader) WhyUnmovable(skill *Skill) string {
	if len(skill.LeftOut) > 0 {
		return "its " + skill.LeftOut[0].Path.RelativeTo(skill.Path) + " would stay behind"
	}
	for _, m := range r.mentions {
		if m.path.Within(skill.Path) {
			return string(m.by.Path) + " names its path"
		}
	}
	return ""
}
