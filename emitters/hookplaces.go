package emitters

import (
	"cmp"
	"slices"

	"cinch/emitters/hook"
	"cinch/generations"
	"cinch/internal/value"
)

// hookOutput is a target's output, with the place that its hooks are written to.
type hookOutput struct {
	*output
	candidates []candidate
	at         candidate
	bindings   []*binding
	// guests are the other agents that read this target's file of hooks. They have their own copies of the adapted
	// hooks, so the adapter does nothing when a guest starts it from this file.
	guests []hook.Guest
}

// hooks gives each target its own copy of its hooks, if possible in a place that no other target reads. Where another
// target does read the place, avoidDoubleRun keeps that target from running a hook twice.
func (r *run) hooks() {
	all := make([]*hookOutput, len(r.outputs))
	for i, o := range r.outputs {
		strategy := cmp.Or(o.setup.Strategies.Hooks, o.HookStrategy)
		all[i] = &hookOutput{output: o, candidates: o.candidates(Hooks, strategy)}
	}
	var placed []*hookOutput
	for _, h := range all {
		if h.choosePlace(all) {
			h.bindings, placed = h.bind(), append(placed, h)
			continue
		}
		for _, hook := range h.setup.Hooks {
			h.unsupported(Hooks, Hooks.Item(hook.Name))
		}
	}
	r.noteMissingGuards(all)
	// A target may drop its own copy of a hook and run the copy in another agent's file. Targets that read the fewest
	// files of other agents go first, so that no copy is dropped after another target has come to rely on it.
	slices.SortStableFunc(placed, func(a, b *hookOutput) int { return a.countBorrowed() - b.countBorrowed() })
	for _, h := range placed {
		for _, runner := range all {
			if borrowed, ok := runner.borrowedAt(h.at.path); ok {
				h.avoidDoubleRun(runner, borrowed)
			}
		}
		if h.at.Strategy == ByConfig {
			h.addElements()
		} else {
			h.addWholeFile()
		}
		h.addAdapterFiles()
	}
}

func (h *hookOutput) countBorrowed() (n int) {
	for _, c := range h.candidates {
		if c.Borrowed {
			n++
		}
	}
	return n
}

func (h *hookOutput) borrowedAt(path generations.Path) (candidate, bool) {
	i := slices.IndexFunc(h.candidates, func(c candidate) bool { return c.Borrowed && c.path == path })
	if i < 0 {
		return candidate{}, false
	}
	return h.candidates[i], true
}

// choosePlace picks the target's best place that no other target reads, or else its best place. It reports false if
// the target has no place for hooks.
func (h *hookOutput) choosePlace(all []*hookOutput) bool {
	i := slices.IndexFunc(h.candidates, func(c candidate) bool {
		return c.fillable && !slices.ContainsFunc(all, func(runner *hookOutput) bool {
			_, reads := runner.borrowedAt(c.path)
			return reads
		})
	})
	if i < 0 {
		i = slices.IndexFunc(h.candidates, isFillable)
	}
	if i >= 0 {
		h.at = h.candidates[i]
	}
	return i >= 0
}

// avoidDoubleRun keeps runner, another target that also reads h's file of hooks, from running a hook twice or running
// one that is not meant for it. borrowed is that file among runner's places. If h's binding does all that runner's own
// would, runner drops its own. Otherwise h's command exits at once when runner starts it.
func (h *hookOutput) avoidDoubleRun(runner *hookOutput, borrowed candidate) {
	type slot struct{ hook, event string }
	own := map[slot]*binding{}
	for _, b := range runner.bindings {
		own[slot{b.Name, b.event}] = b
	}
	guest := hook.Guest{Variable: runner.Agent.Hooks.AgentVariable}
	if guest.Variable == "" {
		guest = hook.Guest{Variable: h.Agent.Hooks.AgentVariable, Unset: true}
	}
	dropped := map[*binding]bool{}
	for _, b := range h.bindings {
		event := runner.Agent.Hooks.EventAt(*borrowed.Place, b.event)
		runnersOwn := own[slot{b.Name, event}]
		switch {
		case event == "":
		case b.adapted && guest.Variable != "":
			if !slices.Contains(h.guests, guest) {
				h.guests = append(h.guests, guest)
			}
		case runnersOwn != nil && !borrowed.Doubtful && h.canReplace(b, runner, runnersOwn):
			dropped[runnersOwn], b.alsoRunBy = true, append(b.alsoRunBy, runner.output)
			h.run.manifest.DroppedHooks = append(h.run.manifest.DroppedHooks,
				generations.DroppedHook{Target: runner.id, Hook: b.Name, Event: event, FiredBy: h.id})
		case b.line == "", guest.Unset, runnersOwn == nil && b.portable == "":
			runner.noteLeak(b.itemName(), borrowed.path)
		default:
			b.skippedIf = append(b.skippedIf, runner.Agent.Hooks.AgentVariable)
		}
	}
	runner.bindings = slices.DeleteFunc(runner.bindings, func(b *binding) bool { return dropped[b] })
}

// canReplace reports whether runner can run h's binding b in place of runnersOwn, its own binding of that hook. An
// agent that reads another agent's hooks translates only the names of common tools, so b must not match MCP or web
// tools.
func (h *hookOutput) canReplace(b *binding, runner *hookOutput, runnersOwn *binding) bool {
	sameMatcher := b.Matcher == nil && runnersOwn.Matcher == nil ||
		b.Matcher != nil && runnersOwn.Matcher != nil && *b.Matcher == *runnersOwn.Matcher
	sameCommand := b.line == runnersOwn.line && b.Timeout == runnersOwn.Timeout &&
		len(b.Native)+len(runnersOwn.Native) == 0
	commonTools := !slices.Contains(b.Tools, hook.MCP) && !slices.Contains(b.Tools, hook.Web)
	return sameMatcher && sameCommand && commonTools && !runnersOwn.adapted && !runner.wraps(runnersOwn)
}

// Search says where the hooks are in a shared file of this dialect, and which fields identify one hook.
func (d *HookDialect) Search(path generations.Path) generations.LegacySearch {
	events := append(d.KeyIn(path), "*")
	switch d.Layout {
	case Flat:
		return generations.LegacySearch{Path: path, Key: events, Match: []string{"command", "matcher"}}
	case Tables:
		return generations.LegacySearch{
			Path: path, Key: []string{d.Key}, Match: []string{"event", "command", "matcher"},
		}
	}
	return generations.LegacySearch{Path: path, Key: events, Nest: "hooks", Match: []string{"command", "matcher"}}
}

// addElements adds each binding as an element of a list in a shared file.
func (h *hookOutput) addElements() {
	d := &h.Agent.Hooks
	for _, b := range h.bindings {
		shape := d.Search(h.document(h.at.Path))
		e := generations.Entry{
			Item: b.itemName(), Kind: generations.Element, Path: shape.Path, Key: shape.Key,
			Value: h.element(b), Match: shape.Match, Nest: shape.Nest, Trust: d.Trust.Prompt(),
		}
		if d.Layout != Tables {
			e.Key[len(e.Key)-1] = b.event
		}
		if d.Timeout.DefaultSecondsAt[b.event] > 0 {
			e.FieldDefaults = map[string]value.JSON{}
			for _, field := range d.defaultFieldsAt(b.event) {
				e.FieldDefaults[field.Name] = field.Value
			}
		}
		if b.line == "" && !b.adapted {
			e.Match = nil
		}
		if d.Trust != nil && !h.Project {
			e.DisabledBy = h.resolveDisableRules(d.Trust.DisableRule(InValue(e.Path), b.event, generations.Position))
		}
		if b.isRulesHook() { // the matcher's item is "permissions", so the hooks' DisabledBy would miss it
			e.DisabledBy = append(e.DisabledBy, h.resolveDisableRules(d.DisabledBy...)...)
		}
		for _, o := range append(b.alsoRunBy, h.output) {
			o.add(e, b.Origin)
		}
	}
}

// addWholeFile adds one file with all of the target's hooks. The file is not shared with the user or another owner.
func (h *hookOutput) addWholeFile() {
	if len(h.bindings)+len(h.bridged)+len(h.hiddenSkills) == 0 {
		return
	}
	var origins []generations.Origin
	for _, b := range h.bindings {
		origins = append(origins, b.Origin)
		h.recordOrigins(b.itemName(), b.Origin)
	}
	item := string(Hooks)
	var text []byte
	if h.Agent.Hooks.Layout == Bridged {
		text = h.bridge()
	} else {
		text = h.hookFile()
	}
	for _, rule := range h.bridged {
		origins = append(origins, rule.origin)
		h.recordOrigins(string(Permissions), rule.origin)
	}
	for _, skill := range h.hiddenSkills {
		origins = append(origins, skill.Origin)
	}
	if len(h.bindings) == 0 || h.bindings[0].isRulesHook() {
		item = string(Permissions)
	}
	e := h.run.file(item, h.at.path, text)
	e.Trust = h.Agent.Hooks.Trust.Prompt()
	if item == string(Permissions) {
		e.DisabledBy = h.resolveDisableRules(h.Agent.Hooks.DisabledBy...)
	}
	h.add(e, origins...)
}

func (h *hookOutput) hookFile() []byte {
	var order []string
	byEvent := map[string][]value.JSON{}
	for _, b := range h.bindings {
		if byEvent[b.event] == nil {
			order = append(order, b.event)
		}
		byEvent[b.event] = append(byEvent[b.event], h.element(b))
	}
	var events value.Object
	for _, event := range order {
		events = events.With(event, value.Array(byEvent[event]...))
	}
	key := h.Agent.Hooks.Key
	if h.Agent.Hooks.Layout == Named {
		key = h.run.bundle
	}
	return h.Agent.Hooks.FileHead.With(key, events.Value()).JSON()
}

// element returns the JSON for one binding, as a member of a list of hooks in the agent's file.
func (h *hookOutput) element(b *binding) value.JSON {
	d := &h.Agent.Hooks
	var outer, handler value.Object
	if d.Protocol.IgnoresMatchers {
		if b.Matcher != nil || b.matcher != nil && !b.adapted {
			h.note(b.itemName(), "takes no matcher, so the hook runs for every tool of its event")
		}
	} else if b.matcher != nil {
		outer = outer.Text("matcher", *b.matcher)
	} else if d.Layout == Named && d.AboutTools(b.event) {
		outer = outer.Text("matcher", "*")
	}
	switch d.Layout {
	case Tables:
		handler = handler.Text("event", b.event)
	case Grouped, Named:
		handler = handler.Text("type", "command")
	}
	if b.line != "" || b.adapted {
		handler = handler.Text("command", h.command(b))
	}
	if timeout := d.Timeout.Unit.Count(h.timeout(b)); timeout > 0 {
		handler = handler.With(d.Timeout.Field, value.Number(timeout))
	}
	if d.Layout == Grouped || d.Layout == Named && d.AboutTools(b.event) {
		return outer.With("hooks", value.Array(handler.Merge(b.Native).Value())).Value()
	}
	return handler.Merge(outer).Merge(b.Native).Value()
}
