package source

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"cinch/emitters"
	"cinch/generations/content"
	"cinch/internal/disk"
	"cinch/internal/value"
)

func (d *decoder) decodePlugin(n *node) (emitters.Plugin, bool) {
	marketplace := n.get("marketplace")
	if marketplace == nil {
		d.reportMissing(n, "marketplace, the directory that lists it")
		return emitters.Plugin{}, false
	}
	listed, ok := readOnce(d, marketplace, "marketplace", readMarketplace, disk.Directory)
	if !ok {
		return emitters.Plugin{}, false
	}
	entry, err := findListed(listed, n.name)
	var at pluginLocation
	if err == nil {
		at, err = entry.location()
	}
	if err == nil && at.git != "" && !enabled(n) {
		return emitters.Plugin{}, false // a disabled plugin is not fetched
	}
	var repository pathInfo
	if err == nil && at.git != "" {
		repository, err = d.pluginRepository(n.name, at, marketplace)
	}
	if err != nil {
		d.failOn(marketplace, err)
		return emitters.Plugin{}, false
	}
	read := func(root pathInfo) (emitters.Plugin, error) {
		if at.git != "" {
			root = repository
		}
		return d.readPlugin(root, at.path, entry)
	}
	plugin, ok := readOnce(d, marketplace, "plugins."+n.name, read, disk.Directory)
	plugin.Item = itemOf(n, "marketplace")
	return plugin, ok
}

// pluginRepository returns the files of the repository that holds a plugin. The first call registers the repository as
// an input that is named after the plugin, and returns errNotFetched.
func (l *library) pluginRepository(plugin string, at pluginLocation, marketplace *node) (pathInfo, error) {
	input := Input{
		Name: emitters.Plugins.Item(plugin), Git: at.git, Ref: at.ref,
		Origin: marketplace.origin, Plugin: true, ListedBy: InputOf(marketplace.text),
	}
	asked, wasAsked := l.pluginInputs[input.Name]
	files, exists := l.inputs[input.Name]
	switch {
	case l.sealed && !wasAsked:
		return files, errSealed
	case exists && !wasAsked:
		return files, fmt.Errorf("the plugin is pinned as %s, which is the name of an input; rename that input",
			input.Name)
	case !wasAsked:
		l.pluginInputs[input.Name] = input
	case asked.Git != input.Git || asked.Ref != input.Ref:
		return files, fmt.Errorf("another marketplace (%s) takes this plugin from another repository or commit; "+
			"use one marketplace for all profiles", asked.Origin)
	}
	if !exists {
		return files, errNotFetched
	}
	return files, nil
}

// allInputs lists the source's inputs, and the repositories of the plugins that were found so far.
func (l *loader) allInputs() []Input {
	all := slices.Clone(l.Inputs)
	for _, name := range slices.Sorted(maps.Keys(l.library.pluginInputs)) {
		all = append(all, l.library.pluginInputs[name])
	}
	for i := range all {
		all[i].used = &l.paths
	}
	return all
}

// readPlugin reads the plugin that is at rel below root.
func (l *library) readPlugin(root pathInfo, rel string, entry ListedPlugin) (plugin emitters.Plugin, err error) {
	dir, err := root.open(rel, disk.Directory)
	if err != nil {
		return plugin, err
	}
	dir.volume.markUsed(dir.real)
	var claudeManifest, codexManifest value.JSON
	_, claudeErr := readJSON(dir, emitters.PluginManifest, &claudeManifest)
	_, codexErr := readJSON(dir, emitters.CodexPluginManifest, &codexManifest)
	files, err := dir.treeWith(treeOptions{filtered: true, brokenLink: func(link string) {
		plugin.Unreadable = append(plugin.Unreadable, brokenLinkNote(dir, link))
	}})
	if err := errors.Join(claudeErr, codexErr, err); err != nil {
		return plugin, err
	}
	version := func(manifest value.JSON) string { return value.Text(value.At(manifest, "version")) }
	plugin.Version = cmp.Or(version(claudeManifest), version(codexManifest), value.Text(entry.fields.Get("version")))
	if problem := versionRule(plugin.Version); problem != "" && plugin.Version != "" {
		return plugin, dir.fault(errors.New("its version " + problem))
	}
	if entry.isWholeDefinition() || dir.real == root.real {
		files = withoutUnlistedSkills(files, emitters.ListedPaths(entry.fields, "skills"))
	}
	if plugin.Tree, _, err = l.addTree(dir, files); err != nil {
		return plugin, err
	}
	// marketplace.json is not installed with the plugin. So the parts that only the marketplace's entry lists are added
	// to the plugin's manifest, and a plugin without a manifest gets one.
	if entry.listsParts() || claudeManifest == nil && codexManifest == nil {
		manifest := entry.complete(value.Fields(claudeManifest))
		if plugin.Tree, err = l.contents.With(plugin.Tree, emitters.PluginManifest, manifest.JSON()); err != nil {
			return plugin, err
		}
	}
	if plugin.Layout, err = emitters.ReadPluginLayout(l.contents, plugin.Tree); err != nil {
		return plugin, dir.fault(err)
	}
	l.readPluginParts(&plugin, entry.Name, dir)
	return plugin, l.listSubagentsByFile(&plugin)
}

// listSubagentsByFile rewrites a manifest whose "agents" names a directory, so that it lists each subagent's file.
// Given a directory there, Claude Code loads nothing of the plugin.
func (l *library) listSubagentsByFile(plugin *emitters.Plugin) (err error) {
	manifest := plugin.Layout.Manifest
	isDirectory := func(listed string) bool { return path.Ext(listed) != ".md" }
	if !slices.ContainsFunc(emitters.ListedPaths(manifest, "agents"), isDirectory) {
		return nil
	}
	var files []value.JSON
	for _, part := range plugin.Layout.Parts {
		if part.Feature == emitters.Subagents {
			files = append(files, value.Quote("./"+part.File))
		}
	}
	repaired := manifest.With("agents", value.Array(files...))
	plugin.Tree, err = l.contents.With(plugin.Tree, emitters.PluginManifest, repaired.JSON())
	return err
}

// partKeys are the keys by which a manifest, or a marketplace's entry, lists a plugin's parts.
var partKeys = []string{"skills", "agents", "commands", "hooks", "mcpServers", "lspServers", "outputStyles"}

func (p ListedPlugin) listsParts() bool {
	return slices.ContainsFunc(partKeys, func(key string) bool { return p.fields.Get(key) != nil })
}

// isWholeDefinition reports whether the marketplace's entry has "strict": false. The skills, hooks and other parts that
// the entry lists then replace those that the plugin's manifest lists.
func (p ListedPlugin) isWholeDefinition() bool { return string(p.fields.Get("strict")) == "false" }

// complete returns a plugin's manifest with the parts added that the marketplace's entry p lists. If manifest is nil,
// it returns the entry itself, without the keys that only a marketplace has.
func (p ListedPlugin) complete(manifest value.Object) value.Object {
	if manifest == nil {
		marketplaceKeys := []string{"source", "strict", "category", "tags", "policy"}
		return slices.DeleteFunc(slices.Clone(p.fields), func(f value.Field) bool {
			return slices.Contains(marketplaceKeys, f.Name)
		})
	}
	for _, key := range partKeys {
		own, listed := manifest.Get(key), p.fields.Get(key)
		switch {
		case p.isWholeDefinition() || own == nil:
			manifest = manifest.With(key, listed)
		case own.Kind() == '{' && listed.Kind() == '{':
			manifest = manifest.With(key, value.Fields(own).Merge(value.Fields(listed)).Value())
		case listed != nil:
			manifest = manifest.With(key, value.Array(append(emitters.ListOf(own), emitters.ListOf(listed)...)...))
		}
	}
	return manifest
}

// withoutUnlistedSkills drops the skills in skills/ that are not in listed, the skills of the plugin's entry in its
// marketplace. Several plugins may share one skills/ directory. If the entry lists no skills, all stay.
func withoutUnlistedSkills(files content.Tree, listed []string) content.Tree {
	if listed == nil || slices.Contains(listed, "skills") {
		return files
	}
	return slices.DeleteFunc(slices.Clone(files), func(f content.File) bool {
		rest, inSkills := strings.CutPrefix(f.Path, "skills/")
		name, _, _ := strings.Cut(rest, "/")
		_, inSkill := files.Find(path.Join("skills", name, emitters.SkillFile))
		return inSkills && inSkill && !slices.Contains(listed, "skills/"+name)
	})
}
