package homes

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"cinch/emitters"
	"cinch/generations"
	"cinch/internal/disk"
	"cinch/internal/value"
	"cinch/switch/document"
	"cinch/switch/shared"
)

// Hook is one handler at one event. In a shared file, such as settings.json, the embedded Found is the hook's element
// of a list. In any other file, Found is the whole file, and so is the same for all hooks there.
type Hook struct {
	Found
	// Event is spelled as the file has it. If the file is another agent's, HookDialect.EventAt gives this agent's name
	// for the event.
	Event, Matcher string
	// Command is "" for a handler that runs no command. It may include the wrapper that cinch adds, which
	// emitters.Unwrap removes.
	Command string
	// Handler has the hook's own fields. Data has the hook inside its group, if it has one, as in
	// {"matcher": "Bash", "hooks": {"command": "x"}}. A hook in a bridge, which is a plugin program that cinch
	// generated, has Bridged in place of both.
	Handler value.Object
	Data    value.JSON
	Bridged *emitters.BridgeHook
	// Group is the position of the hook's group in the event's list, and Index the hook's position in the group.
	Group, Index int
	// Plugin is the plugin that the hook is in, or nil.
	Plugin *Plugin
}

// Hooks lists every hook that the agent finds: in its settings, its hook files and its plugins, in the plugin programs
// that cinch generated, and in other agents' files.
func (h *Home) Hooks() (hooks []Hook) {
	places := h.places(emitters.Hooks)
	for _, place := range places {
		for _, at := range h.matches(h.Path(place.Path), disk.Regular) {
			// If a file matches the patterns of two places, read it only for the place with the longer pattern.
			if !slices.ContainsFunc(places, func(other emitters.Place) bool {
				return at.Matches(h.Path(other.Path)) && len(other.Path) > len(place.Path)
			}) {
				hooks = append(hooks, h.hooksIn(place, at)...)
			}
		}
	}
	user := h.Agent.User.Places[emitters.Hooks]
	i := slices.IndexFunc(user, func(place emitters.Place) bool { return place.Strategy == emitters.ByPlugin })
	if i < 0 {
		return hooks
	}
	for _, p := range h.Plugins() {
		if p.Dir == "" {
			continue
		}
		inPlugin := strings.TrimPrefix(string(user[i].Path), string(h.Agent.Plugin.Dir))
		for _, hook := range h.hooksIn(user[i], p.Dir.Join(inPlugin)) {
			hook.Plugin = &p
			hooks = append(hooks, hook)
		}
	}
	return hooks
}

// EventKey is a key of a hook file at the level where events are named. It may be misspelled, and so not a real event.
type EventKey struct {
	Path generations.Path
	Name string
}

// EventKeys lists the event names in the agent's own hook files, including events that have no handler.
func (h *Home) EventKeys() (keys []EventKey) {
	d := &h.Agent.Hooks
	for _, place := range h.places(emitters.Hooks) {
		if place.Borrowed || d.Layout != emitters.Grouped && d.Layout != emitters.Flat {
			continue
		}
		// In a settings file, options in lower case, such as "disabled", are beside the events.
		isHere := func(p emitters.Place) bool { return p.Path == place.Path }
		hasOptions := slices.ContainsFunc(h.Places(emitters.Settings), isHere) || d.KeylessFile != ""
		for _, at := range h.matches(h.Path(place.Path), disk.Regular) {
			for _, event := range value.Fields(Value(h.document(at, h.Agent.Document(place.Path)), d.KeyIn(at)...)) {
				isOption := hasOptions && !unicode.IsUpper(rune((event.Name + " ")[0]))
				if !isOption {
					keys = append(keys, EventKey{at, event.Name})
				}
			}
		}
	}
	return keys
}

func (h *Home) hooksIn(place emitters.Place, at generations.Path) (hooks []Hook) {
	template := Hook{Found: h.found(place, string(emitters.Hooks), generations.File, at)}
	d := &h.Agent.Hooks
	if d.Layout == emitters.Bridged {
		return h.bridged(template)
	}
	hooks = h.handlersIn(template)
	for i := range hooks {
		hooks[i].Command = d.CommandOf(hooks[i].Handler)
	}
	return hooks
}

// handlersIn lists the hooks of a JSON or TOML file. Each starts as a copy of template, which names the file.
func (h *Home) handlersIn(template Hook) (hooks []Hook) {
	d, place := &h.Agent.Hooks, template.Place
	file := h.document(template.Path, h.Agent.Document(place.Path))
	switch d.Layout {
	case emitters.Tables:
		return hooksOfList(template, Value(file, d.Key), d.Key)
	case emitters.Named:
		for _, named := range value.Fields(Value(file)) {
			hooks = append(hooks, hooksOfEvents(template, named.Value, named.Name)...)
		}
		return hooks
	}
	// cinch leaves a filler in place of a removed hook so that later hooks keep their positions. It is not a hook.
	filler, key := h.Agent.Document(place.Path).Filler, d.KeyIn(template.Path)
	return slices.DeleteFunc(hooksOfEvents(template, Value(file, key...), key...), func(hook Hook) bool {
		return filler != nil && value.Equal(hook.Handler.Value(), filler)
	})
}

// hooksOfEvents lists the hooks in v, a table of lists by event, which the file has at key.
func hooksOfEvents(template Hook, v value.JSON, key ...string) (hooks []Hook) {
	for _, event := range value.Fields(v) {
		template.Event = event.Name
		hooks = append(hooks, hooksOfList(template, event.Value, append(slices.Clip(key), event.Name)...)...)
	}
	return hooks
}

// hooksOfList lists the hooks in the list v, which the file has at key. A member with a "hooks" field is a group of
// handlers, and any other is a single handler. Each member is tested, since some agents accept both in one list.
func hooksOfList(template Hook, v value.JSON, key ...string) (hooks []Hook) {
	for i, member := range array(v) {
		outer := value.Fields(member)
		inner, shape := []value.JSON{member}, emitters.HookDialect{Layout: emitters.Flat}
		if nested := outer.Get("hooks"); nested != nil {
			inner, shape.Layout = array(nested), emitters.Grouped
		} else if len(key) == 1 {
			shape.Layout = emitters.Tables
		}
		for j, handler := range inner {
			hook := template
			hook.Handler, hook.Group, hook.Index = value.Fields(handler), i, j
			if hook.Handler == nil {
				continue
			}
			hook.Event, hook.Matcher = cmp.Or(template.Event, text(outer, "event")), text(outer, "matcher")
			hook.Data = member
			if shape.Layout == emitters.Grouped {
				hook.Data = outer.With("hooks", handler).Value()
			}
			if template.Place.Strategy == emitters.ByConfig || template.Place.Borrowed {
				hook.asElement(shape.Search(hook.Path), key)
			}
			hooks = append(hooks, hook)
		}
	}
	return hooks
}

// asElement describes the hook as a member of the list at key.
func (hook *Hook) asElement(shape generations.LegacySearch, key []string) {
	hook.Kind, hook.Key, hook.Nest = generations.Element, key, shape.Nest
	hook.Value = shared.Spot{Nest: shape.Nest}.Grouped(hook.Data)
	if text(hook.Handler, "command") != "" {
		hook.Match = shape.Match
	}
}

func text(o value.Object, field string) string {
	if v := o.Get(field); v.Kind() == '"' {
		return value.Text(v)
	}
	return ""
}

// bridged lists the hooks of a bridge, which is a plugin program that cinch generated. Any other program counts as
// one hook with no event, since cinch cannot tell what it does.
func (h *Home) bridged(template Hook) (hooks []Hook) {
	data, err := disk.ReadFile(h.Site.Abs(template.Path), document.MaxSize)
	if err != nil {
		h.fault(template.Path, err)
		return nil
	}
	bridge, ok := emitters.ReadBridge(data)
	if !ok {
		return []Hook{template}
	}
	for i, b := range bridge.Hooks {
		hook := template
		hook.Event, hook.Matcher, hook.Command, hook.Group, hook.Bridged = b.Event, b.Matcher, b.Command, i, &b
		hooks = append(hooks, hook)
	}
	return hooks
}
