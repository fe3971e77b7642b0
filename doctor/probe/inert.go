package probe

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"cinch/emitters"
	"cinch/generations"
	"cinch/generations/content"
	"cinch/internal/value"
	"cinch/switch/plan"
)

// inertMaker makes the inert copy of a generation: a copy that cannot make an agent run a command or reach a real
// server. The copy has only the entries, files and keys that the code here explicitly allows.
type inertMaker struct {
	*scratch
	allowed  allowList
	original content.Provider
	contents *content.Set
	// trees caches the hash of each copied skill or plugin directory, since many agents get the same directories.
	trees map[itemTree]content.Hash
	// standIns caches, by address, the settings that replace a real server with a stand-in: the probe's own mock
	// server. Agents that share a file must get the same settings at one address.
	standIns map[string]value.JSON
}

type itemTree struct {
	item string
	tree content.Hash
}

// inertCopy returns the inert copy of the plan's generation, with its paths moved into the scratch directory.
func (s *scratch) inertCopy(p *plan.Plan, clients []*client, allowed allowList) (*generations.Generation, error) {
	original := &p.Generation.Manifest
	m := &inertMaker{
		scratch: s, allowed: allowed, original: p.Generation.Contents, contents: &content.Set{},
		trees: map[itemTree]content.Hash{}, standIns: map[string]value.JSON{},
	}
	manifest := generations.Manifest{Owner: original.Owner, Project: original.Project}
	manifest.Documents = map[generations.Path]generations.Document{}
	for path, rules := range original.Documents {
		manifest.Documents[generations.Path(s.movePath(string(path)))] = rules
	}
	for _, c := range clients {
		t := c.target
		manifest.Targets = append(manifest.Targets, generations.Target{
			ID: t.ID, Agent: t.Agent, Home: generations.Path(s.movePath(string(t.Home))), Custom: t.Custom,
		})
		turnedOff := turnedOffItems(p, t.ID)
		for _, e := range original.Entries {
			// Skip a server that the user turned off. The copy replaces a server's settings with those of a mock
			// server, which would drop the field that turns the server off.
			if e.Target != t.ID || e.Section() == string(emitters.Servers) && turnedOff[e.Item] {
				continue
			}
			kept, err := m.rewrite(&e, c)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", e.Item, err)
			} else if !kept {
				continue
			}
			e.Path, e.DisabledBy, e.Trust, e.Exec = generations.Path(s.movePath(string(e.Path))), nil, nil, false
			if _, inside := generations.Below(s.root, s.site.Abs(e.Path)); !inside {
				return nil, fmt.Errorf("%s: %s is outside the scratch directory", e.Item, e.Path)
			}
			manifest.Entries = append(manifest.Entries, e)
		}
	}
	return generations.New(manifest, generations.Or(m.contents, m.original), nil)
}

// turnedOffItems returns the items that the user has turned off inside an agent.
func turnedOffItems(p *plan.Plan, target string) map[string]bool {
	items := map[string]bool{}
	for _, e := range p.Entries {
		if e.Target == target && e.Off {
			items[e.Item] = true
		}
	}
	return items
}

// rewrite changes e in place into its inert copy, which cannot make an agent run a command. It reports false if the
// entry must be left out.
func (m *inertMaker) rewrite(e *generations.Entry, c *client) (kept bool, err error) {
	feature := emitters.Feature(e.Section())
	switch {
	case e.Kind == generations.Block:
		return true, nil
	case e.Kind == generations.Tree:
		e.Content, err = m.tree(e.Item, e.Content)
		return !e.Content.IsZero(), err
	case e.Kind == generations.File && c.isAsked() && c.agent.Skills.BridgeHides &&
		(feature == emitters.Hooks || feature == emitters.Permissions):
		return m.rewriteBridge(e, c)
	case e.Kind == generations.File:
		return m.rewriteFile(e)
	case feature == emitters.Servers && c.how.Server != "":
		e.Value = m.serverStandIn(e, c.how)
		return true, nil
	case (feature == emitters.Settings || e.Default) && c.isAsked():
		e.Value = mapStrings(e.Value, m.movePath)
		return emitters.UnderAny(slices.Concat(slices.Collect(maps.Values(c.how.Settings))...), e.Key), nil
	case feature == emitters.Plugins && c.isAsked():
		if e.Value != nil {
			e.Value = mapStrings(describingKeys(e.Value), m.movePath)
		}
		if e.Kind == generations.Registration {
			return m.rewriteRegistration(e, c)
		}
		return true, nil
	}
	return false, nil
}

func (m *inertMaker) rewriteFile(e *generations.Entry) (kept bool, err error) {
	feature := emitters.Feature(e.Section())
	isCatalog := feature == emitters.Plugins && e.Path.Ext() == ".json"
	if !isCatalog && !isMarkdown(string(e.Path)) && feature != emitters.Subagents && feature != emitters.Commands {
		return false, nil
	}
	text, err := content.Read(m.original, content.Hash{}, content.File{Hash: e.Content})
	if err != nil {
		return false, err
	}
	if isCatalog {
		text, kept = m.pluginJSON(e.Item, string(e.Path), text)
	} else {
		text, kept = m.allowed.file(e.Path, text)
	}
	e.Content = m.contents.AddBytes(text)
	return kept, nil
}

// rewriteBridge handles a bridge: the JavaScript plugin that cinch generates to run hooks and rules in some agents. A
// bridge can also hide skills from the model. The copy does only that; a bridge that hides no skills is left out.
func (m *inertMaker) rewriteBridge(e *generations.Entry, c *client) (kept bool, err error) {
	text, err := content.Read(m.original, content.Hash{}, content.File{Hash: e.Content})
	bridge, _ := emitters.ReadBridge(text) // a file that is not a bridge gives no skills, and is left out
	if err != nil || bridge.HiddenSkills == nil && bridge.UnwantedSkills == nil {
		return false, err
	}
	for i, dir := range bridge.SkillDirs {
		bridge.SkillDirs[i] = m.movePath(dir)
	}
	text, err = emitters.Bridge{BridgeSkills: bridge.BridgeSkills}.File(c.agent.Hooks.Bridge)
	e.Content = m.contents.AddBytes(text)
	return true, err
}

// rewriteRegistration moves a registration's paths into the scratch directory. It keeps the registration only if the
// command runs the agent's own program.
func (m *inertMaker) rewriteRegistration(e *generations.Entry, c *client) (kept bool, err error) {
	commands := *e.Commands
	commands.Copy = generations.Path(m.movePath(string(commands.Copy)))
	commands.Env, commands.Add = map[string]string{}, nil
	for name, text := range e.Commands.Env {
		commands.Env[name] = m.movePath(text)
	}
	for _, arguments := range e.Commands.Add {
		moved := make([]string, len(arguments))
		for i, argument := range arguments {
			moved[i] = m.movePath(argument)
		}
		commands.Add = append(commands.Add, moved)
	}
	if e.Commands = &commands; !e.Content.IsZero() {
		e.Content, err = m.tree(e.Item, e.Content)
	}
	return slices.Contains(c.agent.Programs, commands.Program), err
}

func (m *inertMaker) standInURL(item string) string { return m.url + standInPath + serverMark(item) }

func (m *inertMaker) serverStandIn(e *generations.Entry, how *emitters.Probe) value.JSON {
	address := strings.Join(append([]string{string(e.Path), e.Item}, e.Key...), "\x00")
	if m.standIns[address] == nil {
		standIn := value.Fields(generations.FillJSON([]byte(how.Server), "{url}", m.standInURL(e.Item)))
		for _, name := range how.ServerFields {
			standIn = standIn.With(name, value.At(e.Value, name))
		}
		if e.Kind == generations.Element { // a server in a list keeps the field that holds its name
			standIn = standIn.With(e.Match[0], value.At(e.Value, e.Match[0]))
		}
		m.standIns[address] = standIn.Value()
	}
	return m.standIns[address]
}

// tree makes the inert copy of a skill's or plugin's directory, and returns the copy's hash. The hash is zero if none
// of the directory's files may be copied.
func (m *inertMaker) tree(item string, tree content.Hash) (content.Hash, error) {
	if known, ok := m.trees[itemTree{item, tree}]; ok {
		return known, nil
	}
	files, err := m.original.Tree(tree)
	if err != nil {
		return content.Hash{}, err
	}
	var copies []content.File
	isPlugin := strings.HasPrefix(item, emitters.Plugins.Item(""))
	for _, file := range files {
		isPart := isPlugin && !isInNestedSkill(files, file.Path)
		isJSON := isPart && path.Ext(file.Path) == ".json"
		manualFileOf := m.allowed.manualFileOf(file.Path)
		if !isSkillFile(file.Path) && manualFileOf == nil && !isJSON && (!isPart || !isMarkdown(file.Path)) {
			continue
		}
		text, err := content.Read(m.original, tree, file)
		if err != nil {
			return content.Hash{}, err
		}
		kept := true
		switch {
		case isJSON:
			text, kept = m.pluginJSON(item, file.Path, text)
		case manualFileOf != nil:
			text = inertManualFile(manualFileOf, text)
		default:
			text = m.allowed.markdown(text)
		}
		if kept {
			copies = append(copies, content.File{Path: file.Path, Hash: m.contents.AddBytes(text)})
		}
	}
	var copied content.Hash
	if len(copies) > 0 {
		copied = m.contents.AddTree("", copies)
	}
	m.trees[itemTree{item, tree}] = copied
	return copied, nil
}

// isInNestedSkill reports whether a file belongs to a skill below the top of a tree.
func isInNestedSkill(files content.Tree, file string) bool {
	for dir := path.Dir(file); dir != "."; dir = path.Dir(dir) {
		if _, found := files.Find(dir + "/" + emitters.SkillFile); found {
			return true
		}
	}
	return false
}

// pluginJSON returns the inert copy of a plugin's JSON file, in which the probe's mock server replaces each server. It
// reports false for a file that neither describes the plugin nor has servers, such as a file of hooks.
func (m *inertMaker) pluginJSON(item, name string, text []byte) (inert []byte, ok bool) {
	fields, err := parseObject(name, text)
	if err != nil {
		return nil, false // an agent could not parse the file either
	}
	var kept, standIns value.Object
	if fields.Get("name").Kind() == '"' {
		kept = value.Fields(describingKeys(fields.Value()))
	}
	for _, server := range emitters.PluginServers(name, fields) {
		url := m.standInURL(partItem(item, emitters.Servers, server.Name))
		standIns = standIns.With(server.Name, value.Object{}.Text("type", "http").Text("url", url).Value())
	}
	if file := value.Text(fields.Get(emitters.PluginServersKey)); standIns != nil {
		kept = kept.With(emitters.PluginServersKey, standIns.Value())
	} else if strings.HasPrefix(file, "./") && path.Ext(file) == ".json" && !strings.Contains(file, "..") {
		kept = kept.Text(emitters.PluginServersKey, file)
	}
	return kept.JSON(), len(kept) > 0
}
