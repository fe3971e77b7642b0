package homes

import (
	"errors"
	"slices"
	"strings"

	"cinch/emitters"
	"cinch/emitters/hook/permission"
	"cinch/generations"
	"cinch/internal/value"
)

func (h *Home) servers(place emitters.Place) (entries []Found) {
	d := h.Agent.Servers.DialectAt(place)
	key := d.Key
	if len(place.Key) > 0 {
		key = place.Key
	}
	if d.NameField != "" {
		return h.listedServers(place, key, d.NameField)
	}
	for _, t := range h.keys(place, key...) {
		t.Item = emitters.Servers.Item(t.Key[len(key)])
		entries = append(entries, t)
	}
	return entries
}

// listedServers reads a list of servers, each of which has its name in a field.
func (h *Home) listedServers(place emitters.Place, key []string, nameField string) (entries []Found) {
	list := h.found(place, "", generations.Key, h.Path(place.Path), key...)
	list.Value, list.Match = Value(h.Document(place.Path), key...), []string{nameField}
	for _, t := range elements(list) {
		if name := value.Text(value.At(t.Value, nameField)); name != "" {
			t.Item = emitters.Servers.Item(name)
			entries = append(entries, t)
		}
	}
	return entries
}

// projectServers lists the servers that a user's file holds for single projects.
func (h *Home) projectServers(place emitters.Place) (list []Found) {
	d := &h.Agent.Servers
	if d.PerProject == "" || h.Project || place.Borrowed || h.Document(place.Path) == nil {
		return nil
	}
	if projects, _ := h.Document(place.Path).Size(d.PerProject); projects > maxMembers {
		return nil // these servers are only named, and never imported unasked
	}
	for _, project := range h.Document(place.Path).Names(d.PerProject) {
		for _, t := range h.keys(place, slices.Concat([]string{d.PerProject, project}, d.Key)...) {
			t.Item, t.Stray = emitters.Servers.Item(t.Key[len(t.Key)-1]), true
			t.SkipReason = "it is a server for one project only; add it to that project's source, or run " +
				"`cinch capture --only " + generations.ShellWord(t.Item) + "` to have it in every project"
			list = append(list, t)
		}
	}
	return list
}

// maxMembers is the most keys that cinch reads from one table, since each takes about 3 KB of memory. A larger table
// gives ErrTooManyKeys.
const maxMembers = 50_000

// ErrTooManyKeys is the fault of a file with a table that is too large to read. The agent may still accept the file.
var ErrTooManyKeys = errors.New("a table has more keys than cinch reads")

// keys lists the members of a table. It reads them one by one, so that a duplicate key does not hide the others.
func (h *Home) keys(place emitters.Place, table ...string) (entries []Found) {
	file := h.Document(place.Path)
	if file == nil {
		return nil
	}
	if members, _ := file.Size(table...); members > maxMembers {
		h.fault(h.Path(place.Path), ErrTooManyKeys)
		return nil
	}
	for _, name := range file.Names(table...) {
		// The agent's own state, such as its history, can be most of a large file, so such a key's value is not read.
		if table == nil && h.Agent.Settings.IsState([]string{name}) {
			entries = append(entries, h.key(place, "", nil, value.Field{Name: name}))
			continue
		}
		val, err := file.Get(append(slices.Clip(table), name)...)
		t := h.key(place, "", table, value.Field{Name: name, Value: val})
		if err != nil {
			t.SkipReason = Unreadable(err)
		}
		entries = append(entries, t)
	}
	return entries
}

func (h *Home) key(place emitters.Place, item string, parent []string, m value.Field) Found {
	t := h.found(place, item, generations.Key, h.Path(place.Path), append(slices.Clip(parent), m.Name)...)
	t.Value = m.Value
	return t
}

// elements returns an entry for each member of t's value, which is a list.
func elements(t Found) (entries []Found) {
	t.Kind = generations.Element
	for _, t.Value = range array(t.Value) {
		entries = append(entries, t)
	}
	return entries
}

func isDecision(name string) bool {
	return slices.Contains(permission.Decisions, permission.Decision(name))
}

// permissions lists each rule of a shared file, and each file of rules.
func (h *Home) permissions(place emitters.Place) (entries []Found) {
	d, item := &h.Agent.Permissions, string(emitters.Permissions)
	if d.Form.IsFile() {
		return h.files(emitters.Permissions, place)
	} else if d.Form == emitters.PermissionBridge || place.Borrowed {
		return nil
	}
	for _, m := range value.Fields(Value(h.Document(place.Path), d.Key...)) {
		if isDecision(m.Name) {
			entries = append(entries, elements(h.key(place, item, d.Key, m))...)
		}
	}
	return entries
}

// settings lists each single value of a settings file, and each element of the lists that cinch shares with the user,
// such as permissions.allow. It omits hooks, servers, and keys that only declare the file's format, such as $schema.
func (h *Home) settings(place emitters.Place) (entries []Found) {
	isPlaceOf := func(f emitters.Feature) bool {
		return slices.ContainsFunc(h.places(f), func(p emitters.Place) bool { return p.Path == place.Path })
	}
	a := h.Agent
	featureOf := map[string]emitters.Feature{
		a.Plugin.EnabledKey: emitters.Plugins, a.Plugin.MarketplacesKey: emitters.Plugins,
		strings.Join(a.Plugin.ListKey, "."): emitters.Plugins,
	}
	if rules := strings.Join(a.Permissions.Key, "."); isPlaceOf(emitters.Permissions) {
		for _, decision := range permission.Decisions {
			featureOf[rules+"."+string(decision)] = emitters.Permissions
		}
	}
	seed := a.Documents[place.Path].Seed
	for _, t := range h.keys(place) {
		switch name := t.Key[0]; {
		case name == "$schema" || seed.Get(name) != nil && name != strings.Join(a.Permissions.Key, ".") ||
			name == a.Hooks.Key && isPlaceOf(emitters.Hooks):
			continue
		case slices.Equal(t.Key, a.Servers.Key) && isPlaceOf(emitters.Servers):
			continue
		case name == a.Hooks.Key:
			t.SkipReason = "the agent reads no hooks from this file"
		}
		entries = append(entries, h.leaves(t, featureOf)...)
	}
	return entries
}

// leaves splits a setting into its single values and list elements. featureOf maps the patterns of keys that
// belong to another feature, such as permissions.allow, to that feature.
func (h *Home) leaves(t Found, featureOf map[string]emitters.Feature) (entries []Found) {
	d := &h.Agent.Settings
	t.Item = emitters.Settings.Item(strings.Join(t.Key, "."))
	for pattern, f := range featureOf {
		if _, under := emitters.Under(pattern, t.Key); under {
			t.Item = string(f)
		}
	}
	switch {
	case t.SkipReason != "":
	case string(t.Value) == "{}":
		return nil
	case d.IsState(t.Key):
		t.SkipReason, t.State = stateReason, true
	case t.Value.Kind() == '{':
		for _, m := range value.Fields(t.Value) {
			entries = append(entries, h.leaves(h.key(t.Place, "", t.Key, m), featureOf)...)
		}
		return entries
	case d.Refuses(t.Key, t.Value) != "":
		t.SkipReason = "the agent does not accept it: " + d.Refuses(t.Key, t.Value)
	case t.Value.Kind() == '[' && d.IsList(t.Key):
		return elements(t)
	}
	return []Found{t}
}
