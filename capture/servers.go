package capture

import (
	"slices"
	"strings"

	"cinch/capture/homes"
	"cinch/emitters"
	"cinch/emitters/hook/permission"
	"cinch/generations"
	"cinch/internal/value"
	"cinch/switch/ledger"
)

// servers writes the edited and the new MCP servers, with one [mcp_servers.NAME] table for each name.
func (w *writer) servers() {
	skipDiffering(w, w.contents.Servers, func(a, b *homes.Server) bool {
		return a.Parts[homes.Transport].Equal(b.Parts[homes.Transport])
	})
	for _, copies := range copiesOf(w, w.edited.Servers, w.contents.Servers) {
		p := w.proposalOf[copies[0].Item]
		t := w.tableOf(p, string(emitters.Servers), copies[0].Name)
		if !p.isEdit() {
			copies = w.compatibleServers(copies)
		}
		first, formOf := copies[0], w.partForms(t, copies)
		keys, native := serverKeys(formOf, copies...)
		if p.isEdit() {
			keys = spellProgram(keys, w.serverIn(p, p.written).Parts[homes.Transport].Keys, t)
		} else {
			keys = append(keys, w.serverAudience(copies)...)
		}
		keys = withTable(keys, "native", w.withEveryAgent(native, t, copies))
		if isDisabled(first) && !p.isEdit() { // with enabled = false, a switch leaves the agents' own entries alone
			keys = keys.With("enabled", value.JSON("false"))
		}
		t.write(keys, func(e *generations.Entry) value.Object {
			keys, native := serverKeys(formOf, w.serverIn(p, e))
			return withTable(keys, "native", native)
		})
		w.counts[emitters.Servers]++
		w.setServerCheck(t, copies, formOf)
	}
}

func isDisabled(s *homes.Server) bool { return s.Secret || s.Off }

// compatibleServers takes the new servers of one name, returns those that one table can describe, and skips the others.
// A copy that is turned off or holds a credential is skipped too, unless all the copies are like that.
func (w *writer) compatibleServers(copies []*homes.Server) []*homes.Server {
	first := copies[max(slices.IndexFunc(copies, func(s *homes.Server) bool { return !isDisabled(s) }), 0)]
	for _, s := range copies {
		switch {
		case s.Parts[homes.Transport].Keys[0].Name != first.Parts[homes.Transport].Keys[0].Name:
			s.Skip(first.Target.ID() + " has another kind of server by this name; rename one of them")
		case s.Secret && !isDisabled(first):
			s.Skip(s.SecretInValue(w.site, s.Value))
		case s.Off && !isDisabled(first):
			s.Skip("it is turned off there")
		}
	}
	return toWrite(w, copies)
}

// partForm says where one part of a server, such as its command or its headers, is written: under the portable keys,
// which every agent gets, under native.AGENT, in both places, or in neither.
type partForm func(s *homes.Server, part int) (portable, native bool)

// partForms chooses where each part of a server is written. For a new server, a part that is the same in all copies
// goes under the portable keys, if those can express it. For an edit, only the changed parts are written, and a part
// that the source has under native stays there.
func (w *writer) partForms(t table, copies []*homes.Server) partForm {
	first := copies[0]
	if t.by.isEdit() {
		was, wanted := w.serverIn(t.by, t.by.written), w.serverIn(t.by, t.by.entry)
		isNative := func(f value.Field) bool { return t.get("native", first.Target.Agent.ID, f.Name) != nil }
		return func(_ *homes.Server, i int) (bool, bool) {
			part := first.Parts[i]
			changed := !part.Equal(was.Parts[i]) && !part.Equal(wanted.Parts[i])
			native := part.Inexact || slices.ContainsFunc(slices.Concat(was.Parts[i].Fields, part.Fields), isNative)
			return changed && !native, changed && native
		}
	}
	return func(s *homes.Server, i int) (bool, bool) {
		part := first.Parts[i]
		differs := func(other *homes.Server) bool { return !other.Parts[i].Equal(part) }
		portable := i == homes.Transport ||
			!part.Inexact && (!slices.ContainsFunc(copies, differs) || isDisabled(first) && i < homes.Login)
		return portable, !portable || part.Inexact || differs(s)
	}
}

// serverKeys returns the portable keys of the first copy of a server, and each agent's native fields.
func serverKeys(formOf partForm, copies ...*homes.Server) (keys, native value.Object) {
	for _, s := range copies {
		fields := slices.Clone(s.Extra)
		for i, part := range s.Parts {
			isPortable, isNative := formOf(s, i)
			if isPortable && s == copies[0] {
				keys = append(keys, part.Keys...)
			}
			if isNative {
				fields = append(fields, part.Fields...)
			}
		}
		if d := s.Dialect; d.Args != "" && fields.Get(d.Stdio.Field) != nil && fields.Get(d.Args) == nil {
			fields = fields.With(d.Args, value.JSON("[]"))
		}
		if id := s.Target.Agent.ID; native.Get(id) == nil {
			native = withTable(native, id, fields)
		}
	}
	return keys, native
}

// withEveryAgent handles a server whose native fields include an essential one, such as a login or a limit on tools.
// The build gives such a server only to agents with a native table. So withEveryAgent adds an empty table for each
// other agent that has the server now.
func (w *writer) withEveryAgent(native value.Object, t table, copies []*homes.Server) value.Object {
	if !slices.ContainsFunc(copies, func(s *homes.Server) bool {
		return s.Dialect.EssentialField(value.Fields(native.Get(s.Target.Agent.ID))) != ""
	}) {
		return native
	}
	for _, target := range w.targets {
		hasServer, id := slices.Contains(targetsOf(itemsOf(copies)), target), target.Agent.ID
		if t.by.isEdit() {
			hasServer = w.plan.Generation.Origins[target.ID()][t.by.entry.Item] != nil && t.get("native", id) == nil
		}
		if hasServer && native.Get(id) == nil {
			native = native.With(id, value.JSON("{}"))
		}
	}
	return native
}

// setServerCheck sets reproducedBy for the server that is written to t, and claims the entries of a new server. A new
// server with enabled = false gets neither, but a TOML comment that says how to turn it on.
func (w *writer) setServerCheck(t table, copies []*homes.Server, formOf partForm) {
	first, header := copies[0], "["+dotted(t.key...)+"]"
	switch {
	case t.by.isEdit():
		w.stateOf(first.Item).reproducedBy = func(built *generations.Entry) bool {
			for i, part := range w.serverIn(t.by, built).Parts {
				if portable, native := formOf(first, i); (portable || native) && !part.Equal(first.Parts[i]) {
					return false
				}
			}
			return true
		}
		return
	case isDisabled(first):
		w.newTable(header, "").comment = notePrefix + strings.ReplaceAll(whyDisabled(first), "\n", "\n"+notePrefix)
		return
	case t.get() != nil: // init wrote the server turned off, and the user now asks for it
		w.removeNote(header)
	}
	w.writtenAs(emitters.Servers.Item(first.Name), itemsOf(copies)...)
	for _, s := range filter(copies, func(s *homes.Server) bool { return !s.ForOneProject }) {
		w.claim(s.Item, ledger.Claim{Entry: *s.Found})
		w.stateOf(s.Item).reproducedBy = func(built *generations.Entry) bool {
			return s.SameMeaning(w.site, w.valueIn(built))
		}
	}
}

// serverAudience returns the keys that say which agents get a new server. If an agent has a deny or ask rule for the
// server's tools, only the agents that have the server now get it.
func (w *writer) serverAudience(copies []*homes.Server) value.Object {
	if slices.ContainsFunc(copies, w.isRestricted) {
		return w.narrowing(emitters.Servers, targetsOf(itemsOf(copies)))
	}
	return w.audience(emitters.Servers, itemsOf(copies))
}

// spellProgram returns now, the keys of an edited server. If the edit changed only the command's arguments, the first
// word of the command is taken from the source's table, since the build may have expanded that word in the home.
func spellProgram(now, was value.Object, table table) value.Object {
	old, next, own := words(was.Get("command")), words(now.Get("command")), words(table.get("command"))
	if len(old) == 0 || len(next) == 0 || len(own) == 0 || old[0] != next[0] || slices.Equal(old, next) {
		return now
	}
	return now.With("command", value.Strings(append(own[:1], next[1:]...)))
}

// isRestricted reports whether a server's agent has a deny or ask rule for the server's tools, as in mcp__SERVER__TOOL.
// Such a rule stays a setting of that agent, so another agent would get the server without the rule.
func (w *writer) isRestricted(s *homes.Server) bool {
	key := s.Target.Agent.Permissions.Key
	prefix := "mcp__" + strings.NewReplacer(".", "_", " ", "_").Replace(s.Name) + "__"
	inSource := w.homeTable(s.Target, string(emitters.Settings), s.Target.Agent.ID)
	for _, decision := range []permission.Decision{permission.Deny, permission.Ask} {
		list := append(slices.Clip(key), string(decision))
		rules := words(inSource.get(list...))
		for _, setting := range w.contents.Settings {
			if setting.Target == s.Target && slices.Equal(setting.Key, list) {
				rules = append(rules, value.Text(setting.Live))
			}
		}
		if slices.ContainsFunc(rules, func(rule string) bool {
			start, _, isPattern := strings.Cut(rule, "*")
			return strings.HasPrefix(rule+"__", prefix) || isPattern && strings.HasPrefix(prefix, start)
		}) {
			return true
		}
	}
	return false
}

// notePrefix starts each line of the TOML comment that cinch writes above a disabled server. removeNote uses it to tell
// those lines from the user's own comments.
const notePrefix = "cinch: "

// removeNote removes the lines with notePrefix from the comment above the table with this header.
func (w *writer) removeNote(header string) {
	file := versionIn(w.draft, w.sources.main)
	w.fail(file.err)
	lines := slices.Collect(strings.Lines(file.data))
	at := slices.IndexFunc(lines, func(line string) bool { return strings.HasPrefix(line, header) })
	for at--; at >= 0 && strings.HasPrefix(lines[at], "#"); at-- {
		if strings.HasPrefix(lines[at], "# "+notePrefix) {
			lines = slices.Delete(lines, at, at+1)
		}
	}
	w.fail(w.draft.Write(w.sources.main, []byte(strings.Join(lines, ""))))
}

// whyDisabled returns the comment above a server that is written turned off.
func whyDisabled(s *homes.Server) string {
	const ownEntryStays = "The agent's own entry stays, since "
	const takeOver = "\nremove `enabled = false` and run `cinch switch --backup`."
	switch {
	case !s.Secret:
		return "This is turned off in the agent. To use it," + takeOver
	case s.Exports == nil:
		return ownEntryStays + "a field that is left out here contains a credential.\n" +
			"To manage it here, name a variable for that," + takeOver
	}
	return ownEntryStays + "it contains a credential. To manage it here,\nexport " +
		strings.Join(s.Exports, " and ") + "," + takeOver
}
