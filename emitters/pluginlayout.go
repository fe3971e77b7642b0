package emitters

import (
	"bytes"
	"path"
	"slices"
	"strings"

	"cinch/generations"
	"cinch/generations/content"
	"cinch/internal/value"
)

// The layout of a plugin in a source, which is Claude Code's. A plugin may have
// Codex's manifest instead of Claude Code's, or both.
const (
	PluginManifest      = ".claude-plugin/plugin.json"
	CodexPluginManifest = ".codex-plugin/plugin.json"
	// PluginServersKey is the key of a manifest that holds servers, or the paths of files with servers.
	PluginServersKey = "mcpServers"
	// PluginRoot is the variable by which a plugin's files refer to the plugin's directory.
	PluginRoot = "CLAUDE_PLUGIN_ROOT"

	pluginServersFile = ".mcp.json"
	pluginHooksFile   = "hooks/hooks.json"
	// Each of these is a directory, and also the manifest's key that lists other paths.
	pluginSkills    = "skills"
	pluginSubagents = "agents"
	pluginCommands  = "commands"
)

// Plugin is one plugin of a marketplace, with its parts read as items.
type Plugin struct {
	Item
	Version string // from the plugin's manifest; may be empty
	Tree    content.Hash
	Layout  PluginLayout

	Skills    []PluginSkill
	Subagents []Subagent
	Commands  []Command
	Servers   []Server
	// Unreadable has a reason for each part of the plugin that cinch could not read, and so left out of the lists
	// above.
	Unreadable []string
}

// PluginSkill is a skill of a plugin.
type PluginSkill struct {
	Skill
	// File is the path of its SKILL.md in the plugin.
	File string
	// FilesWithRoot lists its Markdown files that mention PluginRoot.
	FilesWithRoot []string
}

// PluginLayout says which parts a plugin has.
type PluginLayout struct {
	Manifest value.Object
	Parts    []PluginPart
	// Servers holds the servers by name, as Claude Code writes them.
	Servers                      value.Object
	HasHooks, HasLanguageServers bool
	// BrokenFiles lists the files of servers that hold no JSON object.
	BrokenFiles []string
}

// PluginPart is a skill, subagent or command, with the path of its Markdown file.
type PluginPart struct {
	Feature    Feature
	Name, File string
}

// ReadPluginLayout finds the parts of the plugin in a tree.
func ReadPluginLayout(contents content.Provider, tree content.Hash) (layout PluginLayout, err error) {
	files, err := contents.Tree(tree)
	if err != nil {
		return layout, err
	}
	has := func(name string) bool {
		_, found := files.Find(name)
		return found
	}
	manifest := PluginManifest
	if !has(manifest) {
		manifest = CodexPluginManifest
	}
	if layout.Manifest, _, err = readObject(contents, tree, manifest); err != nil {
		return layout, err
	}
	layout.Parts = pluginParts(layout.Manifest, files)
	layout.HasHooks = has(pluginHooksFile) || len(ListOf(layout.Manifest.Get("hooks"))) > 0
	layout.HasLanguageServers = has(".lsp.json") || layout.Manifest.Get("lspServers") != nil
	listedServers := ListOf(layout.Manifest.Get(PluginServersKey))
	for _, listed := range slices.Insert(listedServers, 0, value.Quote(pluginServersFile)) {
		servers, isInline := value.AsObject(listed)
		if name := path.Clean(value.Text(listed)); !isInline && has(name) {
			fields, isObject, err := readObject(contents, tree, name)
			if err != nil {
				return layout, err
			} else if !isObject {
				layout.BrokenFiles = append(layout.BrokenFiles, name)
			}
			servers = PluginServers(pluginServersFile, fields)
		}
		for _, server := range servers {
			layout.Servers = layout.Servers.With(server.Name, server.Value)
		}
	}
	return layout, nil
}

// PluginServers returns the servers in the fields of a plugin's JSON file. Only in
// .mcp.json may servers be top-level keys.
func PluginServers(file string, fields value.Object) value.Object {
	if servers := fields.Get(PluginServersKey); servers != nil || file != pluginServersFile {
		return value.Fields(servers)
	}
	return fields
}

// readObject reads a JSON file of a tree. isObject is false if the file is absent or has no JSON object.
func readObject(contents content.Provider, tree content.Hash, name string) (_ value.Object, isObject bool, _ error) {
	files, err := contents.Tree(tree)
	file, found := files.Find(name)
	if err != nil || !found {
		return nil, false, err
	}
	text, err := content.Read(contents, tree, file)
	compact := value.JSON(bytes.TrimPrefix(text, []byte("\ufeff")))
	if err != nil || compact.Compact() != nil {
		return nil, false, err
	}
	fields, isObject := value.AsObject(compact)
	return fields, isObject, nil
}

// ListOf returns the members of a list, or any other value as a list of one. A missing or empty value has no members.
func ListOf(v value.JSON) []value.JSON {
	if members, isList := value.AsArray(v); isList || v == nil || value.Empty(v) {
		return members
	}
	return []value.JSON{v}
}

// ListedPaths returns the paths that a manifest lists under a key.
func ListedPaths(manifest value.Object, key string) (paths []string) {
	for _, member := range ListOf(manifest.Get(key)) {
		if member.Kind() == '"' {
			paths = append(paths, path.Clean(value.Text(member)))
		}
		for _, named := range value.Fields(member) { // as in {"NAME": {"source": PATH}}
			paths = append(paths, path.Clean(value.Text(value.At(named.Value, "source"))))
		}
	}
	return paths
}

// pluginParts lists a plugin's skills, subagents and commands. The skills that a
// manifest lists add to those in skills/. Listed subagents and commands replace their default directories.
func pluginParts(manifest value.Object, files content.Tree) (parts []PluginPart) {
	skillDirs := append(ListedPaths(manifest, pluginSkills), pluginSkills)
	for _, file := range files {
		dir := path.Dir(file.Path)
		if path.Base(file.Path) != SkillFile {
			continue
		} else if dir == "." && slices.Contains(skillDirs, dir) {
			parts = append(parts, PluginPart{Skills, value.Text(manifest.Get("name")), file.Path})
		} else if slices.Contains(skillDirs, dir) || slices.Contains(skillDirs, path.Dir(dir)) {
			parts = append(parts, PluginPart{Skills, path.Base(dir), file.Path})
		}
	}
	add := func(f Feature, key string) {
		listed := ListedPaths(manifest, key)
		if listed == nil {
			listed = []string{key}
		}
		for _, file := range files {
			for _, root := range listed {
				if name, below := generations.Below(root, file.Path); below && path.Ext(file.Path) == ".md" {
					if name == "" || f == Subagents { // a subagent's name does not include its directory
						name = path.Base(file.Path)
					}
					parts = append(parts, PluginPart{f, strings.TrimSuffix(name, ".md"), file.Path})
					break
				}
			}
		}
	}
	add(Subagents, pluginSubagents)
	add(Commands, pluginCommands)
	return parts
}
