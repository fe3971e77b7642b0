package capture

import (
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"cinch/capture/homes"
	"cinch/emitters"
	"cinch/generations"
	"cinch/internal/value"
	"cinch/switch/shared"
)

// unexpand undoes the expansion of environment variables, since some agents save "${TOKEN}" back as the token itself.
// It returns live, but with the value from written in each field that has lost a reference to a variable or gained a
// variable's value. restored reports whether there was such a field.
func (r *run) unexpand(written, live value.JSON) (_ value.JSON, restored bool) {
	var values []string
	for _, name := range homes.Referenced(written) {
		const shortest = 4
		if val := r.ws.Env.Get(name); name != "HOME" && len(val) >= shortest {
			values = append(values, string(value.Quote(val)[1:len(value.Quote(val))-1]))
		}
	}
	var walk func(written, live value.JSON) value.JSON
	walk = func(written, live value.JSON) value.JSON {
		was, _ := value.AsObject(written)
		if now, ok := value.AsObject(live); ok && (was != nil || written == nil) {
			for _, m := range slices.Clone(now) {
				now = now.With(m.Name, walk(was.Get(m.Name), m.Value))
			}
			return now.Value()
		}
		left := homes.Referenced(live)
		lost := slices.ContainsFunc(homes.Referenced(written), func(name string) bool {
			i := slices.Index(left, name)
			if i >= 0 {
				left = slices.Delete(left, i, i+1)
			}
			return i < 0 && name != "HOME"
		})
		if lost || slices.ContainsFunc(values, func(val string) bool {
			return strings.Count(string(live), val) > strings.Count(string(written), val)
		}) {
			restored = true
			return written
		}
		return live
	}
	return walk(written, live), restored
}

// valueIn returns the value of an entry that is part of a shared file, with this machine's paths filled in.
func (r *run) valueIn(e *generations.Entry) value.JSON { return shared.DataOf(e, r.site) }

// liveValue returns live, the home's present value of an entry, after unexpand. It also stores the result in p.live.
func (r *run) liveValue(p *proposal, live value.JSON) value.JSON {
	now, restored := r.unexpand(r.valueIn(p.written), live)
	if restored {
		p.withheld = expandedReason
	}
	p.live.Value = shared.SpotOf(p.written, r.site).Grouped(now)
	return now
}

func (r *run) readEditedSetting(p *proposal, live value.JSON) {
	was, now, wanted := r.valueIn(p.written), r.liveValue(p, live), r.valueIn(p.entry)
	if equal(was, now) || equal(wanted, now) || value.Empty(was) && now.Kind() == '{' {
		return
	}
	s := &homes.Setting{Item: p.Item, Value: homes.ValueWithHome(r.site, now), Live: now}
	s.Default = p.entry.Section() != string(emitters.Settings)
	if p.CheckValue(r.site, p.Key, s.Value); p.SkipReason == "" && !equal(was, wanted) {
		p.refuse(unswitchedReason)
	}
	p.earlier, r.edited.Settings = p.entry.Default && r.had(p.entry, live), append(r.edited.Settings, s)
}

// readServer parses val as the server of p. It leaves out the fields that the agent itself adds to a server.
func (r *run) readServer(p *proposal, val value.JSON) *homes.Server {
	fields, _ := value.AsObject(val)
	for _, name := range p.Target.Agent.Traits[emitters.Servers].AgentFields {
		fields = fields.With(name, nil)
	}
	return homes.ServerOf(r.site, new(*p.Item), fields.Value()) // a copy, since ServerOf may skip the item
}

// serverIn parses the server in e, which is p.written (what cinch last wrote) or p.entry (what the source builds).
func (r *run) serverIn(p *proposal, e *generations.Entry) *homes.Server {
	return r.readServer(p, r.valueIn(e))
}

func (r *run) readEditedServer(p *proposal, live value.JSON) {
	if equal(r.valueIn(p.written), live) {
		return
	}
	was, now, wanted := r.serverIn(p, p.written), r.readServer(p, r.liveValue(p, live)), r.serverIn(p, p.entry)
	p.live.Value = now.Value
	p.alreadyInSource = !now.Secret && (was.SameMeaning(r.site, now.Value) || wanted.SameMeaning(r.site, now.Value))
	if p.alreadyInSource || !p.drifted && was.SameMeaning(r.site, now.Value) {
		return
	} else if p.Skip(now.SkipReason); now.Secret {
		p.Skip(p.SecretInValue(r.site, now.Value))
	}
	// If cinch starts the server through its wrapper script, the command and variables in the home are not the
	// source's. Only an edit of the server's tools or extra fields can then be traced back to the source.
	isWrapped := slices.Contains(words(was.Parts[homes.Transport].Keys.Get("command")), emitters.ServerWrapper)
	if isWrapped && !slices.EqualFunc(was.Parts[:homes.Tools], now.Parts[:homes.Tools], homes.Part.Equal) {
		p.Skip(generatedReason)
	}
	now.Item, now.Name = p.Item, p.entry.Name()
	p.earlier, r.edited.Servers = !p.drifted && r.had(p.entry, live), append(r.edited.Servers, now)
}

// readHook parses data as the hook of p. An absent matcher becomes "". So if the user deletes a matcher, the source
// gets an empty one, which keeps the build from making a matcher out of the hook's tools key.
func (r *run) readHook(p *proposal, data value.JSON) *homes.Handler {
	h := homes.HookOf(r.site, &p.Target.Agent.Hooks, p.Key[len(p.Key)-1], data)
	h.Item, h.Tools, h.Matcher = p.Item, nil, value.Quote(value.Text(h.Matcher))
	return h
}

func (r *run) readEditedHook(p *proposal, live value.JSON) {
	was, now := r.readHook(p, r.valueIn(p.written)), r.readHook(p, r.liveValue(p, live))
	if now.Command != was.Command {
		inSource := r.sources.view(p.Target, p.origin, string(emitters.Hooks), p.entry.Name()).get("command")
		if p.CheckValue(r.site, nil, value.Quote(now.Command)); value.Text(inSource) != was.Command {
			p.Skip(generatedReason)
		}
	} else if sameButForCommand(was, now) {
		return
	}
	inHome := *p.entry
	inHome.Value = r.site.ExpandJSON(p.entry.Value)
	p.earlier = !p.drifted && now.Command == was.Command && r.had(&inHome, live)
	r.edited.Hooks = append(r.edited.Hooks, now)
}

// readRewrittenHook checks whether a missing hook was edited and not deleted. If exactly one new hook of the same
// event and matcher has a similar command, it reads that hook as the edit, and reports true.
func (r *run) readRewrittenHook(p *proposal) bool {
	c, was := r.contents, r.readHook(p, r.valueIn(p.written))
	alike := filter(c.Hooks, func(h *homes.Handler) bool {
		return h.Path == p.Path && slices.Equal(h.Key, p.Key) && value.Text(h.Matcher) == value.Text(was.Matcher) &&
			!r.had(h.Found, nil) && (strings.HasPrefix(h.Command, was.Command+" ") ||
			2*levenshtein.ComputeDistance(h.Command, was.Command) <= max(len(h.Command), len(was.Command)))
	})
	if len(alike) == 1 && was.Command != "" {
		p.drifted, c.Hooks, c.Items = true, without(c.Hooks, alike[0]), without(c.Items, alike[0].Item)
		r.readEditedHook(p, alike[0].Data)
	}
	return p.drifted
}
