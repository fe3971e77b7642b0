package probe

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"cinch/emitters"
	"cinch/generations"
	"cinch/internal/disk"
	"cinch/internal/value"
	"cinch/switch/document"
	"cinch/switch/plan"
)

// maxDepth is how many directories deep the probe looks for instructions and skills.
const maxDepth = 8

// copier copies the user's files that decide what an agent loads, from the real home and project to the scratch
// directory. The keys of its maps are real paths, with the symlinks among their directories resolved.
type copier struct {
	*scratch
	allowed allowList
	owner   string
	// replaced holds the files and trees that the switch replaces or removes.
	replaced map[string]bool
	// removed holds the parts of shared files that the switch takes out.
	removed map[string][]*generations.Entry
	copied  map[string]bool
	imports *regexp.Regexp
}

// copyUserFiles copies the user's own instructions and skills, and the settings that the definitions list. If a
// client's files cannot be read, the error becomes that client's whyNotAsked.
func (s *scratch) copyUserFiles(p *plan.Plan, clients []*client, allowed allowList) error {
	c := &copier{
		scratch: s, allowed: allowed, owner: p.Generation.Manifest.Owner,
		replaced: map[string]bool{}, removed: map[string][]*generations.Entry{}, copied: map[string]bool{},
		imports: regexp.MustCompile(`(?:^|\s)@(\S+\.md)\b`),
	}
	if _, err := s.mirror(s.real.Home, 0); err != nil {
		return err
	}
	for _, e := range p.Entries {
		if err := c.noteEntry(e); err != nil {
			return err
		}
	}
	for _, client := range clients {
		if !client.isAsked() {
			continue
		}
		client.whyNotAsked = c.copyTarget(client.userHome, client.how)
		if client.whyNotAsked == nil && s.real.Project != "" {
			project := &emitters.Target{Agent: client.agent, Home: client.target.Home, Project: true}
			client.whyNotAsked = c.copyTarget(project, client.how)
		}
	}
	return nil
}

// noteEntry records whether the switch replaces or removes an entry, and recreates the directories above the entry in
// the scratch directory.
func (c *copier) noteEntry(e *plan.Entry) error {
	path := c.real.Abs(e.Path)
	switch {
	case e.Kind.Shared():
		resolved, err := c.mirror(path, 0)
		if e.Action == plan.Remove || e.Action == plan.Restore {
			c.removed[resolved] = append(c.removed[resolved], e.Entry)
		}
		return err
	case (e.Kind == generations.File || e.Kind == generations.Tree) && e.Action != plan.Release:
		dir, err := c.mirror(filepath.Dir(path), 0)
		c.replaced[filepath.Join(dir, filepath.Base(path))] = true
		return err
	}
	return nil
}

// copyTarget copies what an agent reads in one home or project.
func (c *copier) copyTarget(t *emitters.Target, how *emitters.Probe) error {
	paths := slices.Clone(how.Instructions)
	places := t.Scope().Places
	for _, place := range slices.Concat(places[emitters.Instructions], places[emitters.ScopedRules]) {
		dir, _, _ := strings.Cut(string(place.Path), "/*")
		paths = append(paths, emitters.DefinedPath(dir), place.HiddenBy, place.Personal)
	}
	for _, place := range places[emitters.Skills] {
		if !place.Path.PerOwner() { // a path with "*" is in a plugin that cinch generates, not in the user's files
			paths = append(paths, place.Path)
		}
	}
	for _, path := range paths {
		if real := c.realPath(t, path); real != "" {
			if err := c.copyMarkdown(real, 0, false); err != nil {
				return err
			}
		}
	}
	for path, keys := range how.Settings {
		if real := c.realPath(t, emitters.DefinedPath(path)); real != "" {
			if err := c.copySettings(real, keys); err != nil {
				return err
			}
		}
	}
	return nil
}

// realPath returns the absolute path that a path in an agent's definition means for the target t. It returns "" if t
// does not read that path.
func (c *copier) realPath(t *emitters.Target, path emitters.DefinedPath) string {
	if t.Path(path) == "" || strings.HasPrefix(string(path), "./") && !t.Project {
		return ""
	}
	return c.real.Abs(t.Path(path))
}

// follow recreates a path's directories and symlinks in the scratch directory, and returns the path with its symlinks
// resolved. It returns "" if there is nothing to copy: the file is absent, is copied already, or is replaced by the
// switch.
func (c *copier) follow(path string) (string, os.FileInfo, error) {
	dir, err := c.mirror(filepath.Dir(path), 0)
	if path = filepath.Join(dir, filepath.Base(path)); err == nil && !c.replaced[path] {
		path, err = c.mirror(path, 0)
	}
	var info os.FileInfo
	if err == nil && !c.replaced[path] && !c.copied[path] {
		info, err = os.Stat(path)
	}
	if isAbsent(err) {
		return "", nil, nil
	} else if info == nil {
		return "", nil, err
	}
	c.copied[path] = true
	return path, info, nil
}

// copyMarkdown copies a Markdown file with its imports, or the Markdown files below a directory. Inside a skill it
// copies only the files that decide how an agent lists the skill.
func (c *copier) copyMarkdown(path string, depth int, inSkill bool) error {
	resolved, info, err := c.follow(path)
	switch {
	case resolved == "":
		return err
	case info.IsDir():
		return c.copyDir(resolved, depth, inSkill)
	case !info.Mode().IsRegular() || !isMarkdown(path) && c.allowed.manualFileOf(path) == nil:
		return nil
	}
	text, err := disk.ReadFile(resolved, maxFileSize)
	if err != nil {
		return err
	}
	if skills := c.allowed.manualFileOf(path); skills != nil {
		return writeFile(c.path(resolved), inertManualFile(skills, text))
	}
	text = c.withoutRemovedText(resolved, text)
	if err := writeFile(c.path(resolved), c.allowed.markdown(text)); err != nil || inSkill {
		return err
	}
	for _, found := range c.imports.FindAllSubmatch(text, -1) {
		besideFile := generations.Site{Home: c.real.Home, Project: filepath.Dir(path)}
		imported := besideFile.Abs(generations.Path(string(found[1])))
		if err := c.copyMarkdown(imported, depth, false); err != nil {
			return err
		}
	}
	return nil
}

func (c *copier) copyDir(dir string, depth int, inSkill bool) error {
	children, err := os.ReadDir(dir)
	if err != nil || depth == maxDepth {
		return err
	}
	inSkill = inSkill || slices.ContainsFunc(children, func(e os.DirEntry) bool { return isSkillFile(e.Name()) })
	for _, child := range children {
		name, path := child.Name(), filepath.Join(dir, child.Name())
		needed := isSkillFile(name) || c.allowed.manualFileOf(path) != nil || !inSkill && isMarkdown(name)
		mayBeDir := child.IsDir() || !inSkill && child.Type() == os.ModeSymlink
		if needed || mayBeDir && name != ".git" && name != "node_modules" {
			if err := c.copyMarkdown(path, depth+1, inSkill); err != nil {
				return err
			}
		}
	}
	return nil
}

// withoutRemovedText returns a file of instructions without the blocks and passages that the switch removes.
func (c *copier) withoutRemovedText(path string, text []byte) []byte {
	if len(c.removed[path]) == 0 {
		return text
	}
	markdown, err := document.ParseMarkdown(text)
	if err != nil {
		return text // the switch cannot edit such a file either
	}
	for _, e := range c.removed[path] {
		if e.Kind == generations.Passage {
			markdown.CutPassage(value.Text(e.Value))
		} else if markdown.RemoveBlock(c.owner) != nil {
			return text
		}
	}
	return markdown.Bytes()
}

// copySettings copies the listed keys of a settings file, and the Markdown files
// that their values name.
func (c *copier) copySettings(path string, keys []string) error {
	resolved, _, err := c.follow(path)
	if resolved == "" {
		return err
	}
	text, err := disk.ReadFile(resolved, maxFileSize)
	if err != nil {
		return err
	}
	settings, err := parseObject(path, text)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	kept := pickKeys(settings, nil, func(key []string) bool {
		isRemoved := func(e *generations.Entry) bool { return e.Kind == generations.Key && slices.Equal(e.Key, key) }
		return emitters.UnderAny(keys, key) && !slices.ContainsFunc(c.removed[resolved], isRemoved)
	})
	if len(kept) == 0 {
		return nil
	}
	var named []string
	moved := mapStrings(kept.Value(), func(text string) string {
		if filepath.IsAbs(text) || strings.HasPrefix(text, "~/") {
			named = append(named, c.real.Abs(generations.Path(text)))
		}
		return c.movePath(text)
	})
	for _, path := range named {
		if err := c.copyMarkdown(path, 0, false); err != nil {
			return err
		}
	}
	return writeFile(c.path(resolved), encodeObject(path, value.Fields(moved)))
}
