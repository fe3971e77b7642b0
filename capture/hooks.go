package capture

import (
	"bytes"
	"fmt"
	"path"
	"slices"
	"strings"

	"cinch/capture/homes"
	"cinch/emitters"
	"cinch/emitters/hook"
	"cinch/generations"
	"cinch/internal/value"
	"cinch/switch/ledger"
)

// hookNames returns the names of the source's hooks, as the map of used names that the function unique takes.
func (r *run) hookNames() map[string]int {
	used := map[string]int{}
	for _, l := range r.sources.layers {
		for _, name := range l.doc.Names(l.path(string(emitters.Hooks))) {
			used[name] = 1
		}
	}
	return used
}

func agentOf(h *homes.Handler) *emitters.Agent { return h.Target.Agent }

// hooks writes the edited and the new hooks. If the build would move an agent's new hooks out of the shared file that
// they are in, it also sets strategies.AGENT.hooks = "config", which keeps them there.
func (w *writer) hooks() {
	for _, hooks := range grouped(toWrite(w, w.contents.Hooks), agentOf) {
		t, key := hooks[0].Target, []string{hooks[0].Target.Agent.ID, "hooks"}
		chosen := w.homeTable(t, "strategies").get(key...)
		staysByDefault := !slices.ContainsFunc(hooks, func(h *homes.Handler) bool { return !w.choosesConfig(h.Target) })
		switch {
		case !hooks[0].Shared || value.Text(chosen) == string(emitters.ByConfig) || chosen == nil && staysByDefault:
		case chosen == nil && !w.sources.defines(string(emitters.Hooks)):
			w.table("strategies").set(value.Quote(string(emitters.ByConfig)), key...)
		default: // the source chose another strategy, or has hooks that a change of strategy would move
			for _, h := range hooks {
				if chosen != nil || !w.choosesConfig(h.Target) {
					h.Skip(fmt.Sprintf("cinch keeps this agent's hooks in another file; "+
						"strategies.%s.hooks = %q keeps them in this one", t.Agent.ID, emitters.ByConfig))
				}
			}
		}
	}
	for _, h := range toWrite(w, w.edited.Hooks) {
		w.hook(w.proposalOf[h.Item].entry.Name(), []*homes.Handler{h})
	}
	used := w.hookNames()
	for _, table := range hookTables(toWrite(w, w.contents.Hooks)) {
		w.hook(unique(used, table[0].Found.Name()), table)
	}
}

// choosesConfig reports whether the build keeps a target's hooks in its shared file by default.
func (w *writer) choosesConfig(t *emitters.Target) bool {
	first := t.Places(emitters.Hooks)[0]
	borrows := func(runner *emitters.Target) bool {
		return slices.ContainsFunc(runner.Places(emitters.Hooks), func(p emitters.Place) bool {
			return p.Borrowed && runner.Path(p.Path) == t.Path(first.Path)
		})
	}
	return first.Strategy == emitters.ByConfig && !slices.ContainsFunc(w.targets, borrows)
}

// hook writes the table [hooks.NAME] for one edited hook, or for one group of hookTables.
func (w *writer) hook(name string, hooks []*homes.Handler) {
	p := w.proposalOf[hooks[0].Item]
	keys, movesScript := hookKeys(nil, hooks...), false
	if !p.isEdit() {
		keys, movesScript = w.newHookKeys(name, hooks)
	}
	keysOf := func(e *generations.Entry) value.Object { return hookKeys(nil, w.readHook(p, w.valueIn(e))) }
	w.tableOf(p, string(emitters.Hooks), name).write(keys, keysOf)
	if w.separate {
		return // no check for --into: the home's hooks contain cinch's wrappers and paths, so a build differs
	}
	for _, h := range hooks {
		w.stateOf(h.Item).reproducedBy = func(built *generations.Entry) bool {
			d, data := &h.Target.Agent.Hooks, w.valueIn(built)
			if !movesScript && !p.isEdit() || built.Kind != generations.Element {
				return equal(d.WithoutDefaults(h.Event, data), d.WithoutDefaults(h.Event, h.Data))
			}
			next := homes.HookOf(w.site, d, h.Event, data)
			// If the command is not edited, the build may differ from the home only as it did before.
			runsTheSame := movesScript && next.On == "" || p.isEdit() && (next.Command == h.Command ||
				h.Command == w.readHook(p, w.valueIn(p.written)).Command &&
					next.Command == w.readHook(p, w.valueIn(p.entry)).Command)
			return runsTheSame && sameButForCommand(next, h)
		}
	}
}

// hookKeys returns the keys of one [hooks.NAME] table: the command, the timeout, and each agent's matcher and native
// fields. It leaves out a matcher that the build would make anyway from the table's tools key.
func hookKeys(tools []hook.ToolClass, hooks ...*homes.Handler) value.Object {
	var matchers, native value.Object
	for _, own := range grouped(hooks, agentOf) {
		h, agent := own[0], own[0].Target.Agent
		if h.Matcher != nil && h.Tools == nil && (tools == nil || value.Text(h.Matcher) != agent.Hooks.Matcher(tools)) {
			matchers = matchers.With(agent.ID, h.Matcher)
		}
		native = withTable(native, agent.ID, h.Native)
	}
	return withTable(withTable(hooks[0].Keys(), "matcher", matchers), "native", native)
}

// newHookKeys returns the keys of hookKeys, and those that say when a new hook runs and for which agents. It may also
// copy the hook's script into the source. movesScript is set if the next switch then removes the script from its
// present path in the home.
func (w *writer) newHookKeys(name string, hooks []*homes.Handler) (keys value.Object, movesScript bool) {
	first, items := hooks[0], itemsOf(hooks)
	w.writtenAs(emitters.Hooks.Item(name), items...)
	w.counts[emitters.Hooks]++
	on, tools := portableTerms(hooks)
	if first.On != "" {
		on, tools = []string{string(first.On)}, first.Tools
	} else if on != nil && !w.tries(portable, items...) {
		on, tools = nil, nil
	}
	var events, narrowing value.Object
	if on != nil {
		keys, narrowing = keys.With("on", value.Strings(on)), w.audience(emitters.Hooks, items)
	} else { // without on, only the agents under events get the hook, so it needs no harnesses key
		for _, own := range grouped(hooks, agentOf) {
			events = events.With(own[0].Target.Agent.ID, value.Strings(eventsOf(own)))
		}
		narrowing = w.narrowing(emitters.Hooks, targetsOf(items)).With("harnesses", nil)
	}
	if tools != nil {
		keys = keys.With("tools", value.Strings(mapped(tools, func(c hook.ToolClass) string { return string(c) })))
	}
	file, program, rest := first.Script, first.Program, hookKeys(tools, hooks...)
	original := first.Path
	if script := w.movableScript(hooks); script != nil && w.tries(moved, items...) {
		file, program, original, movesScript = name+path.Ext(script.Name), script.Data, script.Path, true
		w.writtenAs(emitters.Hooks.Item(name), script.Item)
		w.claimFile(first.Item, script)
		for _, h := range hooks {
			w.claim(h.Item, ledger.Claim{Entry: *h.Found})
			w.stateOf(h.Item).mustReplace = true
		}
	}
	if file != "" {
		at := w.freeName(path.Join(w.scriptsDir(), file))
		w.writeFile(w.proposalOf[first.Item], at, fileVersion(string(program), true))
		w.keepPrivate(at, original)
		keys, rest = keys.Text("script", at), rest.With("command", nil)
	}
	return slices.Concat(keys, withTable(rest, "events", events), narrowing), movesScript
}

// sameButForCommand reports whether two hooks have the same timeout, matcher and native fields.
func sameButForCommand(a, b *homes.Handler) bool {
	return a.Timeout == b.Timeout && value.Text(a.Matcher) == value.Text(b.Matcher) &&
		changedNames(a.Native, b.Native) == nil
}

// scriptsDir returns the source's directory for hooks' scripts.
func (w *writer) scriptsDir() string {
	for _, hook := range value.Fields(w.sources.layers[0].get(string(emitters.Hooks))) {
		if script := value.Text(value.At(hook.Value, "script")); script != "" && !strings.HasPrefix(script, "@") {
			return path.Dir(script)
		}
	}
	return w.freeName(string(emitters.Hooks))
}

// movableScript returns the script that is the whole command of a table's hooks, if the script can safely get another
// path. It returns nil if another item names the script, if an agent would ask the user to accept the changed command,
// or if the script uses its own path, as with $0.
func (w *writer) movableScript(hooks []*homes.Handler) *homes.File {
	first := hooks[0]
	i := slices.IndexFunc(first.Needs, func(f *homes.File) bool { return slices.Contains(f.NamedBy, first.Item) })
	if i < 0 || strings.ContainsAny(first.Command, " \t\n;|&<>") || w.separate {
		return nil
	}
	script := first.Needs[i]
	if w.proposalOf[script.Item] == nil || script.SkipReason != "" || !script.Exec || w.link(script.Path) != "" ||
		len(script.NamedBy) != len(hooks) ||
		slices.ContainsFunc(hooks, needsTrust) {
		return nil
	}
	// Only for a shell script can cinch tell whether it uses the files beside it.
	text := string(script.Data)
	interpreter, _, _ := strings.Cut(text, "\n")
	usesPlace := func(sign string) bool { return strings.Contains(text, sign) }
	shell := interpreter[strings.LastIndexAny(interpreter, "/ ")+1:]
	if !slices.Contains([]string{"sh", "bash", "dash", "zsh"}, shell) ||
		slices.ContainsFunc([]string{"$0", "${0", "BASH_SOURCE"}, usesPlace) ||
		slices.ContainsFunc(w.contents.Files, func(other *homes.File) bool {
			return other != script && other.Stray && bytes.Contains(other.Data, []byte(path.Base(script.Name)))
		}) {
		return nil
	}
	return script
}
