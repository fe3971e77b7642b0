package homes

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"cinch/emitters"
	"cinch/generations"
	"cinch/internal/disk"
	"cinch/internal/value"
	"cinch/switch/document"
)

// Handler is one handler at one of an agent's events.
type Handler struct {
	*Item
	emitters.WrittenHook
	// Script and Program are the name and the content of a script that cinch installed. Command is then "".
	Script  string
	Program []byte
	// Data is the hook as the file has it now, inside its group if it has one. It has the same form as Hook.Data.
	Data value.JSON
	// Shared is set if the hook is in a shared file.
	Shared bool
}

func (r *Reader) readHooks(home *Home) {
	d := &home.Agent.Hooks
	for _, found := range home.Hooks() {
		if found.Plugin != nil || found.Data == nil && found.Bridged == nil || !r.isUsers(home, &found.Found) {
			continue
		}
		isHere := func(p emitters.Place) bool { return p.Path == found.Place.Path }
		if found.Place.ReadOnly && slices.ContainsFunc(home.Places(emitters.Settings), isHere) {
			r.readInlineHooks(home, found)
			continue
		}
		if emitters.IsRulesHook(found.Command) {
			r.readMatcherRules(home)
			continue
		}
		h := HookOf(r.site, d, found.Event, found.Data)
		if b := found.Bridged; b != nil {
			h = &Handler{WrittenHook: emitters.WrittenHook{Name: b.Name, Event: b.Event, On: b.On,
				Command: WithHome(r.site, b.Command), Timeout: time.Duration(b.Seconds) * time.Second}}
			if h.Tools = b.Tools; b.Matcher != "" {
				h.Matcher = value.Quote(b.Matcher)
			}
		}
		h.Item, h.Shared = r.item(home, found.Found), found.Place.Strategy == emitters.ByConfig
		if h.Key == nil {
			h.Key = []string{h.Event}
		}
		switch places := home.Places(emitters.Hooks); {
		case len(places) == 0:
			h.Skip("cinch writes no hooks for this agent")
		case h.Shared && !slices.ContainsFunc(places, isHere):
			h.Skip("cinch keeps this agent's hooks in " +
				string(PathOf(home.Target, places[0], generations.DefaultOwner)) +
				"; move it there, and run `cinch capture`")
		case found.Bridged == nil && (value.At(h.Data, "hooks") == nil) == d.HasGroupsAt(found.Event):
			h.Skip("it is not in the form in which cinch writes this agent's hooks")
		}
		r.addHook(home, h)
	}
}

// readInlineHooks reads all hooks of an event as one setting. They are in a settings file where cinch writes no
// hooks, and if cinch moved them the agent would ask the user to trust them again.
func (r *Reader) readInlineHooks(h *Home, hook Hook) {
	if hook.Group == 0 && hook.Index == 0 {
		found := h.found(hook.Place, emitters.Settings.Item(strings.Join(hook.Key, ".")), generations.Key, hook.Path,
			hook.Key...)
		found.Value = Value(h.Document(hook.Place.Path), hook.Key...)
		r.readSetting(h, found)
	}
}

// HookOf parses one hook of an event. data has the form of Hook.Data, such as
// {"matcher": "Bash", "hooks": {"command": "x"}}.
func HookOf(site generations.Site, d *emitters.HookDialect, event string, data value.JSON) *Handler {
	h := &Handler{WrittenHook: d.ReadHook(event, data), Data: data}
	h.Command, h.Native = WithHome(site, h.Command), value.Fields(ValueWithHome(site, h.Native.Value()))
	return h
}

func (r *Reader) addHook(home *Home, h *Handler) {
	h.CheckValue(r.site, nil, value.Quote(h.Command))
	for _, field := range h.Native {
		h.CheckValue(r.site, []string{field.Name}, field.Value)
	}
	r.Hooks = append(r.Hooks, h)
	r.noteMentions(h.Item, value.Quote(h.Command))
	if dir := "/" + emitters.Bundle(r.Own) + "/hooks/"; r.Own != "" && strings.Contains(h.Command, dir) {
		name := strings.TrimRight(h.Command[strings.LastIndex(h.Command, dir)+len(dir):], "'")
		data, err := disk.ReadFile(r.site.Abs(home.Home.Join(dir, name)), document.MaxSize)
		if err != nil {
			h.Skip("its script is not imported, since " + Unreadable(err))
		}
		h.Skip(h.SecretInText(home.Home.Join(dir, name), string(data)))
		h.Name, h.Script, h.Program, h.Command = strings.TrimSuffix(name, path.Ext(name)), name, data, ""
	}
}

// Keys returns the hook's command and timeout as a source has them.
func (h *Handler) Keys() (keys value.Object) {
	if h.Command != "" {
		keys = keys.Text("command", h.Command)
	}
	if h.Timeout > 0 {
		keys = keys.Text("timeout", strconv.FormatFloat(h.Timeout.Seconds(), 'f', -1, 64)+"s")
	}
	return keys
}

// Title returns a name for the hook: the one that it had in its source, or else its script's name, or else its
// event's.
func (h *Handler) Title() string {
	name := h.Event
	for _, word := range strings.Fields(h.Command) {
		word = strings.Trim(word, `"';`)
		if strings.Contains(word, "/") && path.Ext(word) != "" {
			name = strings.TrimSuffix(path.Base(word), path.Ext(word))
			break
		}
	}
	name = regexp.MustCompile(`([a-z])([A-Z])`).ReplaceAllString(name, "$1 $2")
	words := regexp.MustCompile(`[a-z0-9]+`).FindAllString(strings.ToLower(name), -1)
	return cmp.Or(h.Name, strings.Join(words, "-"), "hook")
}
