package plan

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"cinch/generations"
	"cinch/internal/value"
	"cinch/switch/shared"
)

// disabledIndex finds the entries that the user has turned off inside an agent.
type disabledIndex struct {
	plan *Plan
	// only, if set, is used instead of reading any file. It is for use while regions are still being judged
	// concurrently.
	only *shared.File
	// after is set to look at each file as the plan will leave it, and not as it is now.
	after bool
	lists map[[2]string]*disabledList // by path and key
}

// disabledList is a value that says which entries are off, such as a list of names.
type disabledList struct {
	file  *shared.File
	value value.JSON
	items []value.JSON
}

// LeavesOff reports whether the setting of off will turn its items off once the plan is applied. off must name a file,
// and no single item.
func (p *Plan) LeavesOff(off generations.DisableRule) bool {
	return TurnsOff(off, "", (&disabledIndex{plan: p, after: true}).list(off.Path, off.Key).value, nil)
}

func (d *disabledIndex) isOff(pl *place, e *generations.Entry) bool {
	isSet := func(off generations.DisableRule) bool { return d.isSet(off, pl, e) }
	return slices.ContainsFunc(d.plan.traits(e).DisabledBy, isSet) || slices.ContainsFunc(e.DisabledBy, isSet)
}

func (d *disabledIndex) isSet(off generations.DisableRule, pl *place, e *generations.Entry) bool {
	var found shared.Found
	switch s := pl.live.(type) {
	case *part:
		found = s.found
	case *registration:
		found = s.found
	}
	if off.Path == "" {
		return found.Data != nil && TurnsOff(off, "", value.At(found.Data, off.Key...), nil)
	}
	fixed := slices.IndexFunc(off.Key, func(key string) bool { return strings.Contains(key, generations.Mark) })
	if fixed < 0 {
		fixed = len(off.Key)
	}
	list := d.list(off.Path, off.Key[:fixed])
	if list.value == nil {
		return false
	}
	site, v := d.plan.Site, list.value
	if fixed < len(off.Key) {
		position := fmt.Sprintf("%d:%d", found.Group, found.Index)
		key := slices.Clone(off.Key)
		for i, part := range key {
			part = strings.ReplaceAll(site.Expand(part), generations.Position, position)
			key[i] = strings.ReplaceAll(part, generations.ItemName, e.Name())
		}
		v, _ = list.file.Get(key...)
		return TurnsOff(off, "", v, nil)
	}
	if off.Holds != nil {
		off.Holds = site.ExpandJSON(off.Holds)
	}
	return TurnsOff(off, e.Name(), v, list.items)
}

// TurnsOff reports whether v, the value at off's key, turns an item off. If v is a list that names the items that
// are off, name is the item's name. items is v as a parsed list, or nil if the caller has not parsed it.
func TurnsOff(off generations.DisableRule, name string, v value.JSON, items []value.JSON) bool {
	if off.Holds == nil {
		return v != nil && value.Equal(v, off.Equals)
	}
	if !bytes.Contains(v, []byte(name)) { // most items are on, and this is faster than a search of the list
		return false
	}
	wanted := generations.FillJSON(off.Holds, generations.ItemName, name)
	if items == nil {
		items, _ = value.AsArray(v)
	}
	return slices.ContainsFunc(items, func(item value.JSON) bool {
		return value.Equal(item, meaning{}.merge(item, nil, wanted))
	})
}

// list returns the value at a key of a file, and caches it. A file that cannot be read or parsed gives no value, and so
// turns nothing off.
func (d *disabledIndex) list(path generations.Path, key []string) *disabledList {
	name := [2]string{string(path), shared.Joined(key)}
	if known := d.lists[name]; known != nil {
		return known
	}
	if d.lists == nil {
		d.lists = map[[2]string]*disabledList{}
	}
	list := &disabledList{file: d.only}
	d.lists[name] = list
	if rules, ok := d.plan.Generation.Manifest.Documents[path]; !ok {
		return list
	} else if list.file == nil {
		var err error
		if list.file, err = d.read(d.plan.locate(path, false).path, rules); err != nil {
			return list
		}
	}
	list.value, _ = list.file.Get(key...) // a key below a value of another type is not there
	list.items, _ = value.AsArray(list.value)
	return list
}

// keepingOff returns the entry to write for want. If want's item moves here from a key beside it, at which the user had
// turned it off, the new key gets the old key's value. So a plugin stays off when its name in the agent changes.
func (pl *place) keepingOff(want *generations.Entry) *generations.Entry {
	for i := 0; pl.file != nil && len(pl.records) == 0 && i < len(pl.file.turnedOff); i++ {
		old := pl.file.turnedOff[i]
		if e := old.place.entries()[0]; e.Item == want.Item && want.Kind == generations.Key &&
			slices.Equal(e.Key[:len(e.Key)-1], want.Key[:len(want.Key)-1]) {
			off := *want
			off.Value = old.found.Data
			return &off
		}
	}
	return want
}

func (d *disabledIndex) read(realPath string, rules generations.Document) (*shared.File, error) {
	if f := d.plan.documents[realPath]; d.after && f != nil && len(f.changes) > 0 {
		return f.withChanges()
	}
	read, err := d.plan.Reader.Read(realPath, rules)
	if err != nil {
		return nil, err
	}
	return read.File, nil
}
