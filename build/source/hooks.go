package source

import (
	"bytes"
	"cmp"
	"errors"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"cinch/emitters"
	"cinch/emitters/frontmatter"
	"cinch/emitters/hook"
	"cinch/internal/disk"
)

// portableEvent returns the shape of an event in a hook's `on` list. If the user writes one of Claude Code's event
// names there, the error suggests cinch's name for that event.
func portableEvent() *shape {
	s := choice("event", hook.Events...)
	s.meant = func(name string) string { return string(hook.EventCalled(name)) }
	return s
}

func (d *decoder) decodeHook(n *node) (emitters.Hook, bool) {
	h := emitters.Hook{
		Item:    itemOf(n, "command", "script"),
		On:      uniqueStrings[hook.Event](n.get("on")),
		Tools:   uniqueStrings[hook.ToolClass](n.get("tools")),
		Timeout: d.decodeTimeout(n.get("timeout")),
	}
	if tools := n.get("tools"); tools != nil && len(tools.children) == 0 && !tools.faulty {
		d.fail(tools, "names no tool; leave the key out to mean all of them")
	}
	hasEvents := func(events *node) bool { return len(events.children) > 0 }
	complete := len(h.On) > 0 || slices.ContainsFunc(n.get("events").members(), hasEvents)
	if !complete {
		d.reportMissing(n, "an event, in on or in events.AGENT")
	}
	switch command, script := n.get("command"), n.get("script"); {
	case command != nil && script != nil:
		d.fail(script, "a hook has script or command, not both; command is set at %s", command.origin)
	case command != nil:
		var err error
		h.Command, err = withShellHome(command.text)
		d.failOn(command, err)
		const root = emitters.PluginRoot
		if strings.Contains(command.text, "$"+root) || strings.Contains(command.text, "${"+root+"}") {
			d.fail(command, "%s is set only for the hooks of a plugin; "+
				"name the program with script, or add the plugin", root)
		}
	case script != nil:
		h.Script, _ = readOnce(d, script, "script", d.readScript, disk.Regular)
	case len(n.get("native").members()) == 0:
		d.reportMissing(n, "script or command")
		complete = false
	}
	return h, complete
}

func (d *decoder) decodeTimeout(n *node) time.Duration {
	if n == nil {
		return 0
	}
	text := n.text
	if _, err := strconv.ParseFloat(text, 64); err == nil {
		text += "s"
	}
	timeout, err := time.ParseDuration(text)
	if err != nil || timeout < time.Millisecond {
		d.fail(n, `must be a positive duration such as "30s" or "2m", or a number of seconds`)
	}
	return timeout
}

// readScript reads a hook's script. It removes a BOM before #!. If the #! line ends in CRLF, it changes every CRLF in
// the script to LF. No system could start the script otherwise.
func (d *decoder) readScript(file pathInfo) (*emitters.Script, error) {
	data, err := file.read(maxText)
	if err != nil {
		return nil, err
	}
	if bare := bytes.TrimPrefix(data, []byte(bom)); isScript(bare) {
		data = bare
		if first, _, _ := bytes.Cut(bare, []byte("\n")); frontmatter.LoneCR(string(first)) {
			return nil, file.fault(errLineEnds)
		} else if bytes.HasSuffix(first, []byte("\r")) {
			data = bytes.ReplaceAll(bare, []byte("\r\n"), []byte("\n"))
		}
	}
	if needsPluginRoot(string(data)) {
		return nil, file.fault(errors.New("uses " + emitters.PluginRoot + ", which is set only for the hooks of a " +
			`plugin; find the files beside it with "$(dirname "$0")", or add the plugin`))
	}
	beside, err := d.readFilesBeside(file)
	err = cmp.Or(err, d.checkCredentials(file, data))
	return &emitters.Script{Path: file.shown, Content: d.contents.AddBytes(data), Beside: beside}, err
}

// needsPluginRoot reports whether a script uses CLAUDE_PLUGIN_ROOT, and only to start paths, as in
// $CLAUDE_PLUGIN_ROOT/lib.sh. Any other use may set or test the variable, so the script may work outside a plugin.
func needsPluginRoot(script string) bool {
	const root = emitters.PluginRoot
	inPaths := strings.Count(script, "$"+root+"/") + strings.Count(script, "${"+root+"}/")
	return inPaths > 0 && inPaths == strings.Count(script, root)
}

// readFilesBeside lists the files in and below a script's directory, the script included. As for a skill, it leaves out
// .env files and what .gitignore ignores. It also leaves out files of credentials. It returns none if the script is
// alone there, or if the directory is the top of the source or of an input, where the other files are unrelated.
func (d *decoder) readFilesBeside(script pathInfo) ([]emitters.File, error) {
	dir := pathInfo{volume: script.volume, shown: path.Dir(script.shown), kind: disk.Directory}
	dir.real = path.Dir(script.real)
	isLinkedFromOutside := path.IsAbs(script.real) && !strings.HasPrefix(script.real, script.volume.top()+"/")
	if isLinkedFromOutside || dir.real == dir.volume.top() {
		return nil, nil
	}
	dir.volume.markUsed(dir.real)
	tree, err := dir.treeWith(treeOptions{filtered: true})
	if err == nil {
		tree, err = d.withoutCredentialFiles(dir, tree)
	}
	if err != nil || len(tree) < 2 {
		return nil, err
	}
	return d.filesInTree(dir, tree)
}

// isHookScript reports whether some hook names a file of the source as its script.
func (s *Source) isHookScript(file string) bool {
	namesFile := func(hook *node) bool { return path.Clean(hook.get("script").string()) == file }
	return slices.ContainsFunc(s.layers, func(one layer) bool {
		return slices.ContainsFunc(one.root.get("hooks").members(), namesFile)
	})
}

// hookForAgent copies into h the keys events.AGENT, native.AGENT and matcher.AGENT of the hook's table n. It reports
// whether the hook has any event for that agent.
func hookForAgent(h *emitters.Hook, n *node, agent string) bool {
	h.NativeEvents, h.Native = uniqueStrings[string](n.get("events", agent)), native(n, agent)
	if matcher := n.get("matcher", agent); matcher != nil {
		h.Matcher = new(matcher.text)
	}
	return len(h.On)+len(h.NativeEvents) > 0
}

// checkHandlers reports each hook that applies to a target but has no script, command or native handler for it.
func (v *view) checkHandlers(t target, r *report) {
	for _, h := range v.hooks {
		n := h.table
		if t.agent == "" || n.faulty || n.get("command") != nil || n.get("script") != nil || !t.isIn(n) {
			continue
		}
		hasHandler := n.get("native", t.agent, "type") != nil || n.get("native", t.agent, "command") != nil
		if hookForAgent(&h.item, n, t.agent) && !hasHandler {
			r.fail(n, "has no script, command or native.%s.type, so %[1]s has nothing to run; "+
				"add one, or narrow the hook with harnesses", t.agent)
		}
	}
}
