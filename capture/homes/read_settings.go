package homes

import (
	"cmp"
	"errors"
	"io/fs"
	"strings"

	"cinch/emitters"
	"cinch/emitters/hook/permission"
	"cinch/generations"
	"cinch/internal/disk"
	"cinch/internal/value"
	"cinch/switch/document"
)

// Setting is one single value of an agent's settings, or one element of a list that both people and the agent add to,
// such as permissions.allow.
type Setting struct {
	*Item
	// Value is the value in a source's form. It is nil for a rule that can go only into [permissions].
	Value value.JSON
	// Live is the value as the agent's file has it.
	Live             value.JSON
	Element, Default bool
	// Permission is set if the value is a rule that [permissions] can express.
	Permission Permission
	// Reworded is set if the build would spell the rule differently, such as Bash(ls *) for Bash(ls:*).
	Reworded bool
}

// Section is the table of a source that the setting belongs in.
func (s *Setting) Section() string {
	if s.Default {
		return "defaults"
	}
	return string(emitters.Settings)
}

// Permission is one member of a list in [permissions].
type Permission struct {
	// Kind is the table of [permissions] that has the list, such as "shell".
	Kind     string
	Decision permission.Decision
	Text     string
}

func (r *Reader) readSettings(h *Home) {
	seen := map[string]*Setting{}
	for _, found := range r.list(h, emitters.Settings) {
		place := AddressOf(&found.Entry)
		if first := seen[place]; first == nil {
			seen[place] = r.readSetting(h, found)
		} else if first.Reworded { // a list holds the rule twice, and a switch would reword only one
			first.Permission = Permission{}
		}
	}
}

func (r *Reader) readSetting(h *Home, found Found) *Setting {
	s := &Setting{Item: r.item(h, found), Live: found.Value, Element: found.Kind == generations.Element}
	if s.SkipReason != "" {
		return s
	}
	s.Value = ValueWithHome(r.site, s.Live)
	if s.Element {
		if rule, ok := h.Agent.Permissions.ReadPermission(s.Key, value.Text(s.Live)); ok {
			s.Permission = Permission{string(rule.Kind), rule.Decision, rule.Text}
			d := &h.Agent.Permissions
			s.Reworded = rule.Kind == permission.Shell && value.Text(s.Live) != d.Before+rule.Text+d.After
		}
	} else {
		s.Default = emitters.UnderAny(h.Agent.Settings.UserEditable, s.Key)
	}
	s.CheckValue(r.site, s.Key, s.Live)
	s.CheckValue(r.site, nil, value.Strings(s.Key))
	r.Settings = append(r.Settings, s)
	if found.Section() != string(emitters.Permissions) {
		r.noteMentions(s.Item, s.Live)
	}
	return s
}

// readMatcherRules adds the `deny` and `ask` rules that cinch's own hook enforces for an agent. It reads them from the
// hook's config file, since some are in no file of the agent. Otherwise a source that is made after
// `cinch uninstall --keep` would lose them.
func (r *Reader) readMatcherRules(h *Home) {
	path := h.AdapterLocation(emitters.Bundle(cmp.Or(r.Own, generations.DefaultOwner))).ConfigPath()
	for _, v := range array(Value(h.document(generations.Path(path), generations.Document{}), "rules")) {
		rule := value.Fields(v)
		s := &Setting{Item: r.item(h, Found{Entry: generations.Entry{Path: generations.Path(path)}})}
		s.Permission = Permission{text(rule, "kind"), permission.Decision(text(rule, "decision")), text(rule, "text")}
		s.CheckValue(r.site, nil, rule.Get("text"))
		r.Settings = append(r.Settings, s)
	}
}

// readOwnPermissions adds the rules in the permission files that cinch generated for the owner r.Own.
func (r *Reader) readOwnPermissions(t *Home) {
	for _, place := range t.AllPlaces(emitters.Permissions) {
		if r.Own == "" || !isBundled(place) {
			continue
		}
		path := PathOf(t.Target, place, r.Own)
		data, err := disk.ReadFile(r.site.Abs(path), document.MaxSize)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			t.fault(path, err)
		}
		for _, rule := range t.Agent.ReadPermissionFile(data) {
			words := make([]string, len(rule.Words))
			for i, word := range rule.Words {
				words[i] = generations.ShellWord(word)
			}
			r.Settings = append(r.Settings, &Setting{Item: r.item(t, Found{Entry: generations.Entry{Path: path}}),
				Permission: Permission{string(permission.Shell), rule.Decision, strings.Join(words, " ")}})
		}
	}
}
