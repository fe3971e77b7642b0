package probe

import (
	"maps"
	"path"
	"slices"
	"strings"

	"cinch/emitters"
	"cinch/emitters/frontmatter"
	"cinch/generations"
	"cinch/generations/content"
	"cinch/switch/plan"
)

// expectation is what one item should put into an agent's request to its model. Instructions and rules put in a text, a
// server puts in its mark (see serverMark), and a skill, subagent or command puts in a name and a description.
type expectation struct {
	item       string
	text, mark string
	// names are the names that the agent may list the item under. fallbackNames count only if the request lists none
	// of names.
	names, fallbackNames []string
	description          string
	// whyNotShown, if set, says why the item may be absent from the request. The item is then unchecked, not missing.
	whyNotShown string
	// turnedOff is set if the user has turned the item off inside the agent.
	turnedOff bool
}

// expectations returns what a client's items should put into its request. It reads the agent's own entries and not
// the source, since a build may adapt names and descriptions.
func expectations(p *plan.Plan, c *client) ([]expectation, error) {
	g := p.Generation
	r := entryReader{contents: g.Contents, shows: c.how.Shows, ownPlugin: emitters.Bundle(g.Manifest.Owner)}
	r.pluginFilesDir = emitters.PluginFilesDir(g.Manifest.Owner, g.Manifest.Project)
	if c.agent != nil {
		r.skills, r.rules, r.plugins = c.agent.Skills, c.agent.ScopedRules, c.agent.Plugin
	}
	var all []expectation
	index, turnedOff := map[string]int{}, turnedOffItems(p, c.target.ID)
	for _, e := range g.Manifest.Entries {
		feature := emitters.FeatureOf(e.Item)
		// An entry of the item "hooks" is a file for several hooks, which are added by name below.
		if e.Target != c.target.ID || !slices.Contains(emitters.Features, feature) || e.Item == string(emitters.Hooks) {
			continue
		}
		found, err := r.read(&e)
		if err != nil {
			return nil, err
		}
		for _, next := range found {
			next.turnedOff = turnedOff[e.Item]
			if g.Manifest.Project && slices.Contains(c.how.AfterApproval, feature) {
				next.whyNotShown = "in a project, it loads only once you have approved it"
			}
			if i, known := index[next.item]; !known {
				index[next.item], all = len(all), append(all, next)
			} else if next.text != "" {
				all[i].text += "\n" + next.text
			}
		}
	}
	// Some items have no entry of their own. For a rule that the build merged into the instructions, expect the text of
	// the instructions. Hooks and permission rules may share one file.
	for _, item := range slices.Sorted(maps.Keys(g.Origins[c.target.ID])) {
		switch _, known := index[item]; {
		case known:
		case strings.HasPrefix(item, emitters.ScopedRules.Item("")):
			all = append(all, expectation{item: item, text: all[index[string(emitters.Instructions)]].text})
		case strings.HasPrefix(item, emitters.Hooks.Item("")), item == string(emitters.Permissions):
			all = append(all, expectation{item: item, whyNotShown: noRequestShows})
		}
	}
	return all, nil
}

// entryReader reads one agent's expectations from its entries.
type entryReader struct {
	contents content.Provider
	shows    []emitters.Feature
	skills   emitters.SkillSection
	rules    emitters.ScopedRuleDialect
	plugins  emitters.PluginDialect
	// ownPlugin is the name of the plugin that cinch generates to deliver the owner's skills to some agents. Such an
	// agent may list a skill as PLUGIN:SKILL.
	ownPlugin string
	// pluginFilesDir holds copies of plugins that no agent loads. They exist because other items use files in them.
	pluginFilesDir generations.Path
}

// read returns an entry's expectations: one for most entries, and one for each part of a plugin.
func (r entryReader) read(e *generations.Entry) ([]expectation, error) {
	feature := emitters.FeatureOf(e.Item)
	found := expectation{item: e.Item, whyNotShown: r.whyNotShown(feature)}
	switch {
	case feature == emitters.Plugins && e.Kind == generations.Tree:
		return r.plugin(e)
	case feature == emitters.Plugins:
		return nil, nil // the entry only registers a plugin; its parts are expected from the plugin's directory
	case feature == emitters.Servers:
		found.mark = serverMark(e.Item)
	case e.Kind == generations.Tree:
		files, err := r.contents.Tree(e.Content)
		if err == nil {
			err = r.describe(&found, e.Content, files, emitters.SkillFile)
		}
		found.names = append(found.names, e.Path.Base())
		found.names = append(found.names, prefixed(r.ownPlugin+":", found.names)...)
		return []expectation{found}, err
	case feature == emitters.Instructions && !e.Content.IsZero():
		text, err := content.Read(r.contents, content.Hash{}, content.File{Hash: e.Content})
		found.text = frontmatter.Parse(text).Body
		return []expectation{found}, err
	case feature == emitters.ScopedRules:
		text, err := content.Read(r.contents, content.Hash{}, content.File{Hash: e.Content})
		rule := frontmatter.Parse(text)
		found.text, found.whyNotShown = rule.Body, r.whyNotShown(emitters.Instructions)
		if r.rules.HasPaths(rule.Fields) {
			found.text, found.whyNotShown = "", onlyForSomeFiles
		}
		return []expectation{found}, err
	case e.Kind == generations.File && slices.Contains(featuresWithDescriptions, feature):
		name := e.Path.Base()
		err := r.describe(&found, content.Hash{}, content.Tree{{Path: name, Hash: e.Content}}, name)
		stem, _, _ := strings.Cut(name, ".")
		found.names = append(found.names, stem, strings.ReplaceAll(e.Name(), "/", ":"))
		if feature == emitters.Skills {
			found.whyNotShown = onlyTheUserCalls // a skill hidden from the model, which this agent gets as a command
		}
		return []expectation{found}, err
	default:
		found.whyNotShown = noRequestShows
	}
	return []expectation{found}, nil
}

var featuresWithDescriptions = []emitters.Feature{emitters.Subagents, emitters.Commands, emitters.Skills}

const (
	noRequestShows   = "the model is not told of it"
	onlyForSomeFiles = "it loads only for certain files"
	onlyTheUserCalls = "only the user can call it"
)

// whyNotShown returns a reason if the agent never tells its model about the items of a feature, and otherwise "".
func (r entryReader) whyNotShown(feature emitters.Feature) string {
	if slices.Contains(r.shows, feature) {
		return ""
	}
	return noRequestShows
}

// describe sets an expectation's name and description from the named file of a skill, subagent or command. It also sets
// whyNotShown if the agent need not tell its model about the item, as with disable-model-invocation.
func (r entryReader) describe(e *expectation, tree content.Hash, files content.Tree, name string) error {
	file, exists := files.Find(name)
	if !exists || !containsMarkdown(name) && path.Ext(name) != ".toml" {
		e.whyNotShown = "the probe cannot read its format"
		return nil
	}
	text, err := content.Read(r.contents, tree, file)
	if err != nil {
		return err
	}
	front := frontmatter.Parse(text)
	if !containsMarkdown(name) {
		if front.Fields, err = parseObject(name, text); err != nil {
			return err
		}
	}
	if e.description = front.Text("description"); front.Text("name") != "" {
		e.names = append(e.names, front.Text("name"))
	}
	manual := front.IsManual()
	if manualFile, exists := files.Find(path.Join(path.Dir(name), r.skills.ManualFile)); exists && isSkillFile(name) {
		text, err = content.Read(r.contents, tree, manualFile)
		manual = manual || r.skills.IsManualFile(text)
	}
	if manual {
		e.whyNotShown = onlyTheUserCalls
	} else if front.Get("paths") != nil {
		e.whyNotShown = onlyForSomeFiles
	} else if e.description == "" && !isSkillFile(name) {
		e.whyNotShown = "it has no description, so the agent need not list it"
	}
	return err
}

func prefixed(prefix string, names []string) (all []string) {
	for _, name := range names {
		all = append(all, prefix+name)
	}
	return all
}
