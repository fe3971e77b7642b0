package inputs

import (
	"io"
	"maps"
	"path"
	"slices"
	"strings"

	"cinch/generations"
	"cinch/generations/content"
	"cinch/internal/disk"
)

// Kind says how a file or skill differs between two commits.
type Kind string

// The kinds of change.
const (
	Added   Kind = "added"
	Changed Kind = "changed"
	Removed Kind = "removed"
)

func kindOf(before, after bool) Kind {
	if !before {
		return Added
	} else if !after {
		return Removed
	}
	return Changed
}

// FileChange is a file or link that differs.
type FileChange struct {
	Path string `json:"path"`
	Kind Kind   `json:"change"`
	// Skill is the directory of the skill that holds the file, or "".
	Skill string `json:"skill_dir"`
	// Script is set if an agent may run the file, or commands that the file names.
	Script bool `json:"script"`
	// Used is set if the file lies in a part of the input that the source names.
	Used bool `json:"used"`
}

// SkillChange is a skill with a file that differs.
type SkillChange struct {
	Name string `json:"name"`
	Dir  string `json:"dir"`
	Kind Kind   `json:"change"`
	Used bool   `json:"used"`
}

// Changes is how an input differs from an earlier snapshot. Both lists are
// sorted by path.
type Changes struct {
	Skills []SkillChange `json:"skills"`
	Files  []FileChange  `json:"files"`
}

// Since returns how the input's files differ from the snapshot before. used is Source.Paths: the absolute paths of the
// files and directories that the source uses.
func (r *Resolved) Since(before Snapshot, used []string) Changes {
	inUse := r.pathsInside(used, path.Clean)
	wasSkill, isSkill := before.skillDirs(), r.skillDirs()
	skillDirs := maps.Clone(wasSkill)
	maps.Copy(skillDirs, isSkill)
	var c Changes
	skills := map[string]bool{} // for each changed skill, whether the source uses one of its changed files
	for _, rel := range differing(before.Files, r.Files) {
		f := FileChange{
			Path: rel, Kind: kindOf(before.has(rel), r.has(rel)), Skill: nearestAbove(skillDirs, rel),
			Script: r.isScript(rel), Used: inUse[rel] || nearestAbove(inUse, rel) != "",
		}
		c.Files = append(c.Files, f)
		if f.Skill != "" {
			skills[f.Skill] = skills[f.Skill] || f.Used
		}
	}
	for _, dir := range slices.Sorted(maps.Keys(skills)) {
		kind := kindOf(wasSkill[dir], isSkill[dir])
		c.Skills = append(c.Skills, SkillChange{r.skillName(dir, r.Name), dir, kind, skills[dir]})
	}
	return c
}

func differing(before, after content.Tree) (paths []string) {
	for _, f := range slices.Concat(before, after) {
		if !before.Has(f) || !after.Has(f) {
			paths = append(paths, strings.TrimSuffix(f.Path, linkMark))
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

func (s Snapshot) has(rel string) bool {
	_, file := s.Files.Find(rel)
	_, link := s.Files.Find(rel + linkMark)
	return file || link
}

// isScript reports whether an agent may run a file. In doubt it returns true: a skill can tell its
// agent to run a file that has no execute bit, and a plugin's manifests name commands.
func (s Snapshot) isScript(rel string) bool {
	endings := strings.Fields(".sh .bash .zsh .fish .ps1 .bat .cmd .py .js .mjs .cjs .ts .mts .rb .pl .php .lua")
	manifests := []string{"hooks.json", ".mcp.json", "plugin.json", "package.json", "Makefile"}
	if !s.has(rel) {
		return false
	}
	f, regular := s.Files.Find(rel)
	ending := strings.ToLower(path.Ext(rel))
	if f.Exec || slices.Contains(endings, ending) || slices.Contains(manifests, path.Base(rel)) {
		return true
	} else if !regular {
		return false
	}
	file, err := disk.Open(s.Dir + "/" + rel)
	if err != nil {
		return true
	}
	defer file.Close()
	var start [2]byte
	_, _ = io.ReadFull(file, start[:]) // a shorter file leaves zeros
	return string(start[:]) == "#!"
}

// pathsInside returns the set of those absolute paths that are inside the input's directory. Each is made relative to
// that directory, and then passed through spell.
func (r *Resolved) pathsInside(paths []string, spell func(rel string) string) map[string]bool {
	root, found := realFile(r.Dir), map[string]bool{}
	for _, real := range paths {
		if rel, inside := generations.Below(root, real); inside {
			found[spell(rel)] = true
		}
	}
	return found
}
