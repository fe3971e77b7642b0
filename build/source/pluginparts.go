package source

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"cinch/emitters"
	"cinch/internal/disk"
	"cinch/internal/value"
)

// readPluginParts reads a plugin's parts as items, for the agents that do not load them from the plugin. A part that
// cinch cannot read is listed in Unreadable and does not fail the load, because Claude Code may accept it.
func (l *library) readPluginParts(plugin *emitters.Plugin, name string, dir pathInfo) {
	unreadable := func(err error) {
		if err != nil {
			plugin.Unreadable = append(plugin.Unreadable, err.Error())
		}
	}
	for _, part := range plugin.Layout.Parts {
		if problem := nestedNameRule(part.Name); problem != "" {
			unreadable(fmt.Errorf("%q: %s", dir.shown+"/"+part.File, problem))
		} else if part.Feature == emitters.Skills {
			unreadable(l.addPluginSkill(plugin, dir, part))
		} else {
			unreadable(addPluginItemFile(plugin, dir, part))
		}
	}
	for _, file := range plugin.Layout.BrokenFiles {
		unreadable(fmt.Errorf("%s/%s is not a JSON object", dir.shown, file))
	}
	for _, field := range plugin.Layout.Servers {
		server, err := readPluginServer(field)
		if err != nil {
			unreadable(fmt.Errorf("the server %q %w", field.Name, err))
			continue
		}
		server.Origin, server.Plugin = dir.origin(), name
		plugin.Servers = append(plugin.Servers, server)
	}
}

// declaredName returns declared, the name in the front matter of a plugin's skill or subagent, which is the name that
// agents use. If declared is empty or invalid, it returns the name that comes from the part's path.
func declaredName(declared string, part emitters.PluginPart) string {
	if nameRule(declared) == "" {
		return declared
	}
	return part.Name
}

func (l *library) addPluginSkill(plugin *emitters.Plugin, pluginDir pathInfo, part emitters.PluginPart) error {
	dir, err := pluginDir.open(path.Dir(part.File), disk.Directory)
	if err != nil {
		return err
	}
	facts := l.readSkill(dir)
	if facts.err != nil {
		return facts.err
	}
	if len(facts.linksTo) > 0 { // installed without its plugin, the skill needs copies of the files it links to
		facts.tree = facts.withLinked
	}
	item := emitters.Item{Name: declaredName(facts.declared, part), Origin: dir.origin()}
	skill := emitters.PluginSkill{File: part.File, Skill: facts.skill(item)}
	namesRoot := func(_, text string) bool { return strings.Contains(text, emitters.PluginRoot) }
	if skill.FilesWithRoot, err = l.findMarkdown("files with plugin root", skill.Tree, namesRoot); err != nil {
		return dir.fault(err)
	}
	plugin.Skills = append(plugin.Skills, skill)
	return nil
}

// addPluginItemFile adds a subagent or a command to a plugin.
func addPluginItemFile(plugin *emitters.Plugin, dir pathInfo, part emitters.PluginPart) error {
	p := readItemFile(dir, part.File)
	if p.err != nil || path.Base(part.Name) == "README" && len(p.doc.Fields) == 0 {
		return p.err
	}
	p.name = part.Name
	if part.Feature == emitters.Commands {
		command, err := readCommand(p)
		plugin.Commands = append(plugin.Commands, command)
		return err
	}
	p.name = declaredName(p.doc.Text("name"), part)
	subagent, err := readSubagent(p)
	if err == nil {
		plugin.Subagents = append(plugin.Subagents, subagent)
	}
	return p.file.fault(err)
}

// readPluginServer reads a server in Claude Code's format. An error's text has no subject, because the caller puts the
// server's name before it: `the server "x" has neither a command nor an HTTP address`.
func readPluginServer(field value.Field) (server emitters.Server, err error) {
	fields := value.Fields(field.Value)
	text := func(v value.JSON) emitters.Text {
		parts, textErr := readPluginText(value.Text(v))
		err = cmp.Or(err, textErr)
		return parts
	}
	pairs := func(key string) (all []emitters.Pair) {
		for _, pair := range value.Fields(fields.Get(key)) {
			all = append(all, emitters.Pair{Name: pair.Name, Text: text(pair.Value)})
		}
		return all
	}
	server.Name = field.Name
	switch kind := value.Text(fields.Get("type")); {
	case nestedNameRule(field.Name) != "":
		return server, errors.New("has a name that cinch cannot use")
	case fields.Get("headersHelper") != nil:
		return server, errors.New("gets its headers from a command, which only Claude Code runs")
	case value.Text(fields.Get("command")) != "":
		for _, word := range slices.Insert(emitters.ListOf(fields.Get("args")), 0, fields.Get("command")) {
			server.Command = append(server.Command, text(word))
		}
		server.SetEnv, server.Cwd = pairs("env"), value.Text(fields.Get("cwd"))
		// A relative Cwd is relative to the plugin's directory, so ${CLAUDE_PLUGIN_ROOT}/bin becomes bin.
		if rest, inPlugin := strings.CutPrefix(server.Cwd, "${"+emitters.PluginRoot+"}"); inPlugin {
			server.Cwd = path.Join(".", rest)
		}
	case value.Text(fields.Get("url")) != "" && kind != "ws":
		server.URL, server.SSE, server.Headers = text(fields.Get("url")), kind == "sse", pairs("headers")
		oauth := value.Fields(fields.Get("oauth"))
		port, _ := strconv.Atoi(value.Text(oauth.Get("callbackPort"))) // without one, the agent picks a port
		server.OAuth = emitters.OAuth{
			ClientID: value.Text(oauth.Get("clientId")), CallbackPort: port,
			Scopes: strings.Fields(value.Text(oauth.Get("scopes"))),
		}
	default:
		return server, errors.New("has neither a command nor an HTTP address")
	}
	return server, err
}

// readPluginText splits a string of a plugin's server at each ${NAME} and ${NAME:-default}.
func readPluginText(text string) (parts emitters.Text, err error) {
	if isReserved(text) {
		return nil, errReserved
	}
	for text != "" {
		before, rest, _ := strings.Cut(text, "${")
		reference, after, closed := strings.Cut(rest, "}")
		if !closed {
			return append(parts, emitters.Part{Literal: text}), nil
		}
		name, fallback, hasDefault := strings.Cut(reference, ":-")
		if !emitters.IsVariable(name) || name == "CLAUDE_PLUGIN_DATA" || name == "CLAUDE_PROJECT_DIR" {
			return nil, fmt.Errorf("needs ${%s}, which only Claude Code fills in", name)
		}
		if before != "" {
			parts = append(parts, emitters.Part{Literal: before})
		}
		parts, text = append(parts, emitters.Part{Variable: name, Default: fallback, HasDefault: hasDefault}), after
	}
	return parts, nil
}
