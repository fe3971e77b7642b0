package inputs

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"cinch/build/source"
	"cinch/emitters"
	"cinch/emitters/frontmatter"
	"cinch/generations/content"
)

// Item is a skill, subagent, command or plugin that an input holds. Its paths start at the input's top.
type Item struct {
	Feature emitters.Feature
	// Name is the item's name in a source, and Declared is the name in its front matter.
	Name, Declared, Description string
	// Paths holds the item's directory or file. A skill may have several, one variant for each
	// agent.
	Paths []string
	// Dir is the directory of subagents or commands that holds the item, or a plugin's marketplace.
	Dir string
	// SkipReason, if it is set, says why the item is skipped unless the user asks for it by name.
	SkipReason string
	// IsSample is set for a skill that is a template or an example, or lies inside another skill.
	IsSample bool
}

// ID returns the item's full name as `cinch switch` prints it, such as "skills.pdf".
func (item Item) ID() string { return item.Feature.Item(item.Name) }

const nameTaken = "another has the same name"

// Items lists what the input holds at or below a path, by feature and name. Of two
// items with one name, the one nearer the top comes first, and the other is given a SkipReason.
func (r *Resolved) Items(below string) ([]Item, error) {
	skillDirs := r.skillDirs()
	if dir := nearestAbove(skillDirs, below); dir != "" && !skillDirs[below] { // a file of a skill stands for the skill
		below = dir
	}
	if !slices.ContainsFunc(r.paths(), func(file string) bool { return IsBelow(file, below) }) && below != "." {
		return nil, fmt.Errorf("%s has no %s at the commit %s", r.Git, below, Short(r.Commit))
	}
	found := append(r.skills(skillDirs, below), r.subagentsAndCommands(skillDirs, below)...)
	slices.SortFunc(found, func(a, b Item) int {
		first, second := a.Paths[0], b.Paths[0]
		return cmp.Or(
			strings.Compare(string(a.Feature), string(b.Feature)), strings.Compare(a.Name, b.Name),
			strings.Compare(a.SkipReason, b.SkipReason),
			strings.Compare(source.AgentDir(first), source.AgentDir(second)),
			strings.Count(first, "/")-strings.Count(second, "/"), strings.Compare(first, second))
	})
	plugins, err := r.plugins(below)
	return append(r.joinVariants(found), plugins...), err
}

// joinVariants merges the copies of a skill for different agents, such as .claude/skills/x and .codex/skills/x, into
// one item with several Paths. Any other item whose name an earlier item has gets a SkipReason.
func (s Snapshot) joinVariants(sorted []Item) (items []Item) {
	first := -1 // the index of the first item with the current name
	for _, item := range sorted {
		sameAgent := func(other string) bool { return source.AgentDir(other) == source.AgentDir(item.Paths[0]) }
		switch {
		case first < 0 || items[first].ID() != item.ID():
			first = len(items)
		case item.SkipReason != "":
		case source.AgentDir(items[first].Paths[0]) == "" && source.AgentDir(item.Paths[0]) != "" &&
			slices.Equal(s.filesBelow(items[first].Paths[0]), s.filesBelow(item.Paths[0])):
			continue // an identical copy for one agent
		case item.Feature == emitters.Skills && !slices.ContainsFunc(items[first].Paths, sameAgent):
			items[first].Paths = append(items[first].Paths, item.Paths[0])
			continue
		default:
			item.SkipReason = nameTaken
		}
		items = append(items, item)
	}
	return items
}

// filesBelow lists the files at or below dir, with the prefix dir removed from their paths.
func (s Snapshot) filesBelow(dir string) (files content.Tree) {
	for _, f := range s.Files {
		if IsBelow(f.Path, dir) {
			f.Path = strings.TrimPrefix(f.Path, dir)
			files = append(files, f)
		}
	}
	return files
}

// IsBelow reports whether a clean relative path is dir, or lies below it.
func IsBelow(file, dir string) bool {
	return dir == "." || file == dir || strings.HasPrefix(file, dir+"/")
}

// paths lists the files and links.
func (s Snapshot) paths() []string {
	paths := make([]string, len(s.Files))
	for i, f := range s.Files {
		paths[i] = strings.TrimSuffix(f.Path, linkMark)
	}
	return paths
}

func isInSampleDir(file, below string) bool {
	return slices.ContainsFunc(strings.Split(path.Dir(strings.TrimPrefix(file, below+"/")), "/"), source.HoldsSamples)
}

func (r *Resolved) skills(skillDirs map[string]bool, below string) (items []Item) {
	for dir := range skillDirs {
		if !IsBelow(dir, below) {
			continue
		}
		front := r.frontMatter(path.Join(dir, emitters.SkillFile))
		item := describe(emitters.Skills, r.skillName(dir, r.Name), dir, front)
		isNested := nearestAbove(skillDirs, dir) != ""
		if dir != below && (isNested || dir == "template" || item.Name[0] == '.' || isInSampleDir(dir, below)) {
			item.IsSample, item.SkipReason = true, "a sample, or a part of another skill"
		}
		items = append(items, item)
	}
	return items
}

// subagentsAndCommands lists the Markdown files in directories named agents, subagents or commands. Such a directory
// counts if it is at the top of the input, in a hidden directory such as .claude, or in a plugin. It also counts if the
// user's path, below, names the directory, its parent or something inside it.
func (r *Resolved) subagentsAndCommands(skillDirs map[string]bool, below string) (items []Item) {
	features := map[string]emitters.Feature{
		"agents": emitters.Subagents, "subagents": emitters.Subagents, "commands": emitters.Commands,
	}
	for _, file := range r.paths() {
		names := strings.Split(file, "/")
		i := slices.IndexFunc(names, func(name string) bool { return features[name] != "" })
		if i < 0 || path.Ext(file) != ".md" || !IsBelow(file, below) ||
			nearestAbove(skillDirs, file) != "" || isInSampleDir(path.Join(names[:i+1]...), below) {
			continue
		}
		dir, name := path.Join(names[:i+1]...), strings.TrimSuffix(path.Join(names[i+1:]...), ".md")
		parent, feature, front := path.Dir(dir), features[names[i]], r.frontMatter(file)
		inPlugin := r.has(parent+"/.claude-plugin/plugin.json") || path.Base(path.Dir(parent)) == "plugins"
		switch {
		case path.Base(parent)[0] != '.' && !inPlugin && !IsBelow(below, dir) && parent != below:
		case strings.Contains("/"+name, "/."), path.Base(name) == "README" && len(front.Fields) == 0:
		default:
			item := describe(feature, name, file, front)
			if item.Dir = dir; feature == emitters.Subagents {
				item.Name = path.Base(name)
				if item.Description == "" {
					item.SkipReason = "a subagent needs a description"
				}
			}
			items = append(items, item)
		}
	}
	// Skip one agent's copy of an item even if the file names differ: .github/agents/critic.agent.md is a copy of
	// agents/critic.md if its front matter has the name critic.
	for i, item := range items {
		isOriginal := func(other Item) bool { return other.Feature == item.Feature && other.Name == item.Declared }
		forOneAgent := source.AgentDir(item.Paths[0]) != ""
		if forOneAgent && item.Declared != item.Name && slices.ContainsFunc(items, isOriginal) {
			items[i].SkipReason = nameTaken
		}
	}
	return items
}

func describe(feature emitters.Feature, name, at string, front frontmatter.Document) Item {
	return Item{
		Feature: feature, Name: name, Paths: []string{at},
		Declared: front.Text("name"), Description: front.Text("description"),
	}
}

// plugins lists the plugins of the marketplace in dir, if there is one.
func (r *Resolved) plugins(dir string) (items []Item, err error) {
	if !slices.ContainsFunc(r.paths(), func(file string) bool {
		return IsBelow(file, dir) && file != dir && path.Base(file) == "marketplace.json"
	}) {
		return nil, nil
	}
	listed, err := source.ListPlugins(path.Join(r.Dir, dir))
	if errors.Is(err, source.ErrNoMarketplace) {
		return nil, nil
	}
	for _, plugin := range listed {
		items = append(items, Item{
			Feature: emitters.Plugins, Name: plugin.Name, Description: plugin.Description, Dir: dir,
		})
	}
	if err != nil {
		err = fmt.Errorf("%w: %w", ErrMarketplace, err)
	}
	return items, err
}

// ErrMarketplace means that an input's plugins cannot be listed. With this error, Items still returns the input's other
// items.
var ErrMarketplace = errors.New("the repository's plugins cannot be listed")
