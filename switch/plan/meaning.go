package plan

import (
	"slices"
	"strings"

	"cinch/generations"
	"cinch/internal/value"
)

// meaning compares and merges values as an agent reads them. Objects are compared field by field, so that a field that
// the user or the agent added is neither drift nor lost. Traits apply only to a value's top-level fields.
type meaning struct {
	generations.Traits
	// typeFields say what type of thing a key's value is, as `command` and `url` do for a server.
	typeFields []string
	nest       string
}

func meaningOf(traits generations.Traits, e *generations.Entry) meaning {
	m := meaning{Traits: traits, nest: e.Nest}
	if e.FieldDefaults != nil {
		m.Defaults = e.FieldDefaults
	}
	if e.Kind == generations.Key {
		m.typeFields = e.Match
	}
	return m
}

// below returns the rules for comparing the value of a field. Traits do not apply there, except in the field m.nest: in
// {"matcher": "Bash", "hooks": {...}}, the value of "hooks" is the entry itself.
func (m meaning) below(field string) meaning {
	if field == m.nest {
		return meaning{Traits: m.Traits}
	}
	return meaning{}
}

// isRedundant reports whether a field means the same as if it were absent: it is empty, or has its default value.
func (m meaning) isRedundant(field string, v value.JSON) bool {
	return value.Empty(v) || m.Defaults[field] != nil && value.Equal(m.Defaults[field], v)
}

// switchedOff reports whether the field and its value turn the entry off in the agent, such as "enabled": false.
func (m meaning) switchedOff(field string, v value.JSON) bool {
	return v != nil && slices.ContainsFunc(m.DisabledBy, func(off generations.DisableRule) bool {
		return off.Path == "" && slices.Equal(off.Key, []string{field}) && value.Equal(off.Equals, v)
	})
}

// isAgentField reports whether a field is one that the agent itself saves into the value, or one that turns the entry
// off.
func (m meaning) isAgentField(field string, v value.JSON) bool {
	return slices.Contains(m.AgentFields, field) || m.switchedOff(field, v)
}

// merge returns live with the change from had to want applied. had is what cinch last wrote. Fields that the
// user or the agent added are kept.
func (m meaning) merge(live, had, want value.JSON) value.JSON {
	now, isObject := value.AsObject(live)
	wanted, wantsObject := value.AsObject(want)
	if !isObject || !wantsObject {
		return want
	}
	old, _ := value.AsObject(had)
	merged := make(value.Object, 0, len(now)+len(wanted))
	for _, field := range now {
		if v := m.mergeField(field.Name, field.Value, old.Get(field.Name), wanted.Get(field.Name)); v != nil {
			merged = append(merged, value.Field{Name: field.Name, Value: v})
		}
	}
	for _, field := range wanted {
		if now.Get(field.Name) == nil && !m.isRedundant(field.Name, field.Value) {
			merged = append(merged, field)
		}
	}
	return merged.Value()
}

func (m meaning) mergeField(name string, live, had, want value.JSON) value.JSON {
	switch {
	case m.switchedOff(name, live):
		return live
	case want != nil:
		return m.below(name).merge(live, had, want)
	case m.isRedundant(name, live):
		return live
	case had == nil && (m.Defaults[name] == nil || live.Kind() == '{' || m.isAgentField(name, live)):
		return live
	case live.Kind() == '{' && had.Kind() == '{':
		if rest := m.below(name).merge(live, had, value.JSON("{}")); !value.Empty(rest) {
			return rest
		}
	}
	return nil
}

// replace returns want. If ours is set, meaning that cinch wrote live, the agent's own fields of live are
// kept.
func (m meaning) replace(live, want value.JSON, ours bool) value.JSON {
	now, _ := value.AsObject(live)
	next, isObject := value.AsObject(want)
	if !ours || !isObject {
		return want
	}
	for _, field := range now {
		isKept := m.isAgentField(field.Name, field.Value) && next.Get(field.Name) == nil
		if isKept || m.switchedOff(field.Name, field.Value) {
			next = next.With(field.Name, field.Value)
		}
	}
	return next.Value()
}

// added reports whether the user added a field to live, which cinch wrote as had.
func (m meaning) added(live, had value.JSON) bool {
	now, _ := value.AsObject(live)
	old, _ := value.AsObject(had)
	return slices.ContainsFunc(now, func(field value.Field) bool {
		if was := old.Get(field.Name); was != nil {
			return m.below(field.Name).added(field.Value, was)
		}
		return !m.isAgentField(field.Name, field.Value) && !m.isRedundant(field.Name, field.Value)
	})
}

// collides reports whether want would overwrite a field that the user added to live. It also reports true if
// the user added fields and want changes the value's type, such as a server from `command` to `url`, or its host. A
// token that the user added for one host is then not sent to another.
func (m meaning) collides(live, had, want value.JSON) bool {
	now, _ := value.AsObject(live)
	old, _ := value.AsObject(had)
	wanted, wantsObject := value.AsObject(want)
	changesType := func(name string) bool {
		was, next := old.Get(name), wanted.Get(name)
		return was != nil && (next == nil || hostOf(was) != hostOf(next))
	}
	if !wantsObject || slices.ContainsFunc(m.typeFields, changesType) {
		return m.added(live, had) || now != nil && old == nil && !value.Equal(live, want)
	}
	return slices.ContainsFunc(wanted, func(field value.Field) bool {
		is, was := now.Get(field.Name), old.Get(field.Name)
		switch {
		case is == nil || m.isAgentField(field.Name, is) || m.isRedundant(field.Name, is):
			return false
		case is.Kind() == '{':
			return m.below(field.Name).collides(is, was, field.Value)
		}
		return was == nil && !value.Equal(is, field.Value)
	})
}

// hostOf returns the scheme, host and port of the URL in v, or "" if v is no URL. It does not use net/url, which
// refuses a URL that has a variable in it.
func hostOf(v value.JSON) string {
	scheme, rest, isURL := strings.Cut(value.Text(v), "://")
	if !isURL || v.Kind() != '"' {
		return ""
	}
	host, _, _ := strings.Cut(rest, "/")
	return scheme + "://" + host
}
