package emitters

import (
	"bytes"
	"cmp"
	"errors"
	"maps"
	"path"
	"slices"
	"strings"

	"cinch/emitters/frontmatter"
	"cinch/generations"
	"cinch/generations/content"
	"cinch/internal/value"
)

// PluginFilesDir returns the directory for whole copies of plugins. If an agent cannot load a part of a plugin, it gets
// the part as a "plain item", as if the source listed it. A plain item that refers to its plugin's files finds them in
// this directory, which is in no agent's home because agents share items.
func PluginFilesDir(owner string, project bool) generations.Path {
	dir := generations.Path(".agents").Join(Bundle(owner), "plugins")
	if project {
		return dir
	}
	return "~/" + dir
}

// expandPlugins adds to each target's setup the skills, subagents, commands and servers that the agent cannot load from
// a plugin, as plain items. It runs first, so that the later steps treat them like any item of the source.
func (r *run) expandPlugins() {
	names := r.plainNames()
	for _, o := range r.outputs {
		s, borrowed := o.setup, o.borrowedPlugins()
		for _, name := range slices.Sorted(maps.Keys(borrowed)) {
			if i := slices.IndexFunc(s.Plugins, func(p Plugin) bool { return p.Name == name }); i >= 0 {
				s.Plugins = slices.Delete(s.Plugins, i, i+1)
			} else {
				o.noteLeak(Plugins.Item(name), borrowed[name])
			}
		}
		if len(s.Plugins) == 0 || o.takesPlugins() && o.Agent.Plugin.LoadsAll {
			continue
		}
		plugins := s.Plugins
		s.Plugins = nil
		for _, p := range plugins {
			filesDir := PluginFilesDir(r.Owner, r.Project).Join(p.Name)
			x := expansion{output: o, plugin: p, names: names, filesDir: filesDir}
			if err := x.expand(); err != nil {
				o.fail(p.Origin, Plugins.Item(p.Name), "needs a changed copy of it, which cannot be made: %v", err)
			}
		}
		sortByName(s.Skills)
		sortByName(s.Subagents)
		sortByName(s.Commands)
		sortByName(s.Servers)
	}
}

func sortByName[T any, P named[T]](items []T) {
	slices.SortStableFunc(items, func(a, b T) int { return strings.Compare(P(&a).item().Name, P(&b).item().Name) })
}

// expansion splits one plugin, for one target, into plain items and the parts that the agent loads from the plugin.
type expansion struct {
	*output
	plugin Plugin
	names  map[partID]string
	// filesDir replaces PluginRoot in a plain item. needsFiles is set once an item refers to filesDir.
	filesDir   generations.Path
	needsFiles bool
	// keptSkills lists the skills that the agent loads from the plugin.
	keptSkills []PluginSkill
}

func (x *expansion) loads(f Feature) bool {
	return x.takesPlugins() && slices.Contains(x.Agent.Plugin.Loads, f)
}

// expand adds the plain items to the setup, and then the plugin if the agent loads anything from it.
func (x *expansion) expand() error {
	p, s, item := x.plugin, x.setup, Plugins.Item(x.plugin.Name)
	// The plain items have names such as "skills.review", so record here that the target also has the item
	// "plugins.NAME".
	x.recordOrigins(item, p.Origin)
	// The plugin's author may have written a manifest for this very agent.
	manifest, hasManifest, err := readObject(x.run.Contents, p.Tree, x.Agent.Plugin.Manifest)
	keepsServers := x.keepsServers(manifest)
	for _, skill := range p.Skills {
		if x.keepsSkill(&skill) {
			x.keptSkills = append(x.keptSkills, skill)
			continue
		}
		plain, skillErr := x.plainSkill(skill)
		s.Skills, err = append(s.Skills, plain), errors.Join(err, skillErr)
	}
	for _, subagent := range p.Subagents {
		x.makePlain(Subagents, &subagent.Item, &subagent.Prose)
		s.Subagents = append(s.Subagents, subagent)
	}
	for _, command := range p.Commands {
		x.makePlain(Commands, &command.Item, &command.Prose)
		s.Commands = append(s.Commands, command)
	}
	for _, server := range p.Servers {
		if !keepsServers {
			s.Servers = append(s.Servers, x.plainServer(server))
		}
	}
	for _, reason := range p.Unreadable {
		x.note(item, "does not get a part of this plugin: %s", reason)
	}
	if p.Layout.HasHooks && !x.loads(Hooks) {
		x.note(item, "does not run this plugin's hooks; the hooks are left out")
	}
	if p.Layout.HasLanguageServers {
		x.note(item, "gets no language servers from a plugin; the language servers are left out")
	}
	if x.needsFiles {
		x.add(generations.Entry{Item: item, Kind: generations.Tree, Path: x.filesDir, Content: p.Tree}, p.Origin)
	}
	loadsSomething := hasManifest || x.keptSkills != nil || keepsServers || p.Layout.HasHooks && x.loads(Hooks)
	if err == nil && x.takesPlugins() && loadsSomething {
		p.Tree, err = x.withoutPlainItems(keepsServers)
		p.Skills, p.Subagents, p.Commands = x.keptSkills, nil, nil
		s.Plugins = append(s.Plugins, p)
	}
	return err
}

func (x *expansion) isRenamed(f Feature, item Item) bool {
	return x.names[partID{x.plugin.Name, f, item}] != item.Name
}

// keepsSkill reports whether the agent loads a skill from the plugin just as it is.
func (x *expansion) keepsSkill(skill *PluginSkill) bool {
	return x.loads(Skills) && path.Dir(path.Dir(skill.File)) == pluginSkills && len(skill.FilesWithRoot) == 0 &&
		(x.Agent.Plugin.NameSeparator != "" || !x.isRenamed(Skills, skill.Item)) &&
		x.Agent.Skills.takesUnchanged(&skill.Skill)
}

// takesUnchanged reports whether a skill is within the agent's limits, and needs no repair.
func (s *SkillSection) takesUnchanged(skill *Skill) bool {
	return skill.Flaws&s.Rejected() == 0 && s.Names.Takes(skill.listedName()) &&
		(s.MaxDescription == 0 || skill.DescriptionLength <= s.MaxDescription) &&
		(!s.OneLineDescription || !skill.DescriptionHasLines) &&
		(!skill.Hidden || !s.ShowsHidden && s.ManualFile == "")
}

// keepsServers reports whether the agent loads the servers from the plugin itself. An agent that loads plugins' servers
// does so if none must be renamed. Another agent does so if the plugin has a manifest for it that lists servers.
func (x *expansion) keepsServers(manifest value.Object) bool {
	if servers := x.plugin.Servers; x.loads(Servers) {
		isRenamed := func(s Server) bool { return x.isRenamed(Servers, s.Item) }
		return servers != nil && !slices.ContainsFunc(servers, isRenamed)
	}
	return x.takesPlugins() && manifest.Get(PluginServersKey) != nil
}

// rename gives a part its name as a plain item, and reports whether the name changed.
func (x *expansion) rename(f Feature, item *Item) bool {
	if !x.isRenamed(f, *item) {
		return false
	}
	item.Name = x.names[partID{x.plugin.Name, f, *item}]
	x.note(f.Item(item.Name), "gets this with its plugin's name in front, since another item has the same name")
	return true
}

// withFilesDir replaces the variable PluginRoot in Markdown with the path of the plugin's copy. The path is written so
// that it works both in prose and in a shell command.
func (x *expansion) withFilesDir(text string) string {
	if !strings.Contains(text, PluginRoot) {
		return text
	}
	x.needsFiles = true
	inQuotes := strings.Replace(string(x.filesDir), "~", "$HOME", 1) // a shell leaves a quoted ~ alone
	return strings.NewReplacer(
		`"${`+PluginRoot+"}", `"`+inQuotes, `"$`+PluginRoot, `"`+inQuotes,
		"${"+PluginRoot+"}", string(x.filesDir), "$"+PluginRoot, string(x.filesDir),
	).Replace(text)
}

func (x *expansion) plainSkill(from PluginSkill) (Skill, error) {
	skill, contents := from.Skill, x.run.Contents
	files, err := contents.Tree(skill.Tree)
	edit := func(name string, change func([]byte) []byte) {
		var text []byte
		if file, _ := files.Find(name); err == nil {
			text, err = content.Read(contents, skill.Tree, file)
		}
		if err == nil {
			skill.Tree, err = contents.With(skill.Tree, name, change(text))
		}
		if err == nil {
			files, err = contents.Tree(skill.Tree)
		}
	}
	for _, name := range from.FilesWithRoot {
		edit(name, func(text []byte) []byte { return []byte(x.withFilesDir(string(text))) })
	}
	if x.rename(Skills, &skill.Item) && skill.Declared != "" {
		skill.Declared, skill.Flaws = skill.Name, skill.Flaws&^OtherName
		edit(SkillFile, func(text []byte) []byte { return frontmatter.Repair(text, skill.Name, OtherName) })
	}
	return skill, err
}

// makePlain turns a plugin's subagent or command into a plain item.
func (x *expansion) makePlain(f Feature, item *Item, p *Prose) {
	if bytes.Contains(p.Text, []byte(PluginRoot)) {
		p.Text, p.Body = []byte(x.withFilesDir(string(p.Text))), x.withFilesDir(p.Body)
	}
	if x.rename(f, item) && p.Front.Get("name") != nil {
		name := path.Base(item.Name)
		p.Text, p.Front = frontmatter.Repair(p.Text, name, OtherName), slices.Clone(p.Front).Text("name", name)
	}
}

func (x *expansion) plainServer(server Server) Server {
	dir := InValue(x.filesDir)
	fill := func(text Text) (filled Text) {
		for _, part := range text {
			if part.Variable == PluginRoot {
				part, x.needsFiles = Part{Literal: dir}, true
			}
			if last := len(filled) - 1; last >= 0 && filled[last].Variable == "" && part.Variable == "" {
				filled[last].Literal += part.Literal
			} else {
				filled = append(filled, part)
			}
		}
		return filled
	}
	x.rename(Servers, &server.Item)
	server.Command, server.SetEnv = slices.Clone(server.Command), slices.Clone(server.SetEnv)
	for i, word := range server.Command {
		server.Command[i] = fill(word)
	}
	for i, pair := range server.SetEnv {
		server.SetEnv[i].Text = fill(pair.Text)
	}
	if server.Cwd != "" && !path.IsAbs(server.Cwd) {
		server.Cwd, x.needsFiles = strings.TrimSuffix(dir+"/"+server.Cwd, "/."), true
	}
	return server
}

// withoutPlainItems returns the plugin without the parts that are now plain items, so that
// the agent cannot load them twice. The skills that stay are all in skills/.
func (x *expansion) withoutPlainItems(keepsServers bool) (content.Hash, error) {
	contents, d := x.run.Contents, &x.Agent.Plugin
	tree, err := contents.Without(x.plugin.Tree, func(file string) bool {
		switch top, _, _ := strings.Cut(file, "/"); top {
		case pluginSkills:
			isKept := slices.ContainsFunc(x.keptSkills, func(kept PluginSkill) bool { return kept.File == file })
			return path.Base(file) == SkillFile && strings.Count(file, "/") <= 2 && !isKept
		case pluginSubagents, pluginCommands:
			return path.Ext(file) == ".md" || path.Ext(file) == ".toml"
		}
		return file == pluginServersFile && !keepsServers
	})
	if err != nil {
		return tree, err
	}
	moved := []string{pluginSkills, pluginSubagents, pluginCommands}
	if !keepsServers {
		moved = append(moved, PluginServersKey)
	}
	for _, name := range []string{PluginManifest, CodexPluginManifest, d.Manifest} {
		manifest, exists, err := readObject(contents, tree, name)
		if err != nil {
			return tree, err
		}
		isMoved := func(f value.Field) bool { return slices.Contains(moved, f.Name) }
		rest := slices.DeleteFunc(slices.Clone(manifest), isMoved)
		if !exists && name == d.Manifest && d.Registration == ByPresence {
			rest = d.manifest(x.plugin.Name, cmp.Or(x.plugin.Version, bundleVersion)).
				With("hooks", x.plugin.Layout.Manifest.Get("hooks"))
		}
		if len(rest) != len(manifest) {
			if tree, err = contents.With(tree, name, rest.JSON()); err != nil {
				return tree, err
			}
		}
	}
	return tree, nil
}
