package source

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"cinch/emitters"
	"cinch/generations"
)

// Form says how an item is defined in the source: as files, as a TOML table, or as a plain value.
type Form int

// The forms of items.
const (
	// InDirectory is a skill, subagent, command or rule: files below one of its section's dirs.
	InDirectory Form = iota
	// AsTable is a server, hook or plugin.
	AsTable
	// AsValue is any other item. It has no enabled key of its own.
	AsValue
)

// tableSections lists the sections whose items have the form AsTable.
var tableSections = []string{string(emitters.Servers), string(emitters.Hooks), string(emitters.Plugins)}

// Item is one item of the source, whether it is on or off.
type Item struct {
	Section, Name string
	Form          Form
	// Origin is the item's file or directory, or else the line that defines it.
	Origin generations.Origin
	// Paths lists every file or directory below the section's `dirs` that has the item's name, even one that is not
	// installed.
	Paths []string
	// Defined is where a TOML file brings the item in: the first table that defines it or, for the form InDirectory,
	// the path in `dirs` below which it was found.
	Defined Written
	Groups  []string
	// OffByGroups is set if the item's groups are all off, whatever its own enabled says.
	OffByGroups bool
	// OffReason says why the item is off in every home. It is "" if the item is on in some home.
	OffReason string
	// LeftOut is set if a key of the item's section turns the item off, such as skills.only, skills.exclude or
	// skills.enabled.
	LeftOut bool
	// OffReasonInSomeHomes says why an item that is on is off in the homes of some profiles.
	OffReasonInSomeHomes string
	// DecidedAt is the line of the item's own enabled key, if that key decides whether it is on.
	DecidedAt generations.Origin

	// restricts is set for a setting that denies a tool call or makes the agent ask first. No group applies to such a
	// setting, so that turning a group off cannot lift a restriction.
	restricts bool
}

// FullName is the item's name in commands and groups, such as "skills.pdf".
func (i Item) FullName() string { return itemName(i.Section, i.Name) }

// Table returns the path of the TOML table that holds the item's own `enabled` key, such as skills.overrides.pdf or
// mcp_servers.docs.
func (i Item) Table() []string {
	if i.Form == InDirectory {
		return []string{i.Section, "overrides", i.Name}
	}
	return []string{i.Section, i.Name}
}

// InputOf returns the input that a source path such as "@team/skills" is in, or "".
func InputOf(path string) string {
	top, _, _ := strings.Cut(path, "/")
	if input, ok := strings.CutPrefix(top, "@"); ok {
		return input
	}
	return ""
}

// offer is a file or directory that was found below a section's `dirs`. It is installed as an item unless the section
// leaves it out or it is turned off.
type offer struct {
	section *node
	name    string
	at      pathInfo
	from    *node // the path in `dirs` below which it was found
	// leftOutBy is "only" or "exclude" if that key of the section leaves the item out.
	leftOutBy string
}

// takes reports whether a section installs an item that was found in its dirs. It also records the item for
// Source.Items, which lists the items that are off too.
func (d *decoder) takes(section *node, name string, at pathInfo, from *node) bool {
	leftOutBy := d.leavingOutKey(section.name, name, at, from)
	d.offers = append(d.offers, offer{section, name, at, from, leftOutBy})
	return enabled(section) && leftOutBy == "" && d.groups.isOn(section.name, name, section.get("overrides", name))
}

// Groups returns the source's groups, sorted by name. It ignores the [[when]] blocks that are for profiles.
func (s *Source) Groups() []Group { return decodeGroups(s.merged(s.chosen(nil))) }

// Items lists every item by its full name, also those that are off or only for other machines.
func (s *Source) Items() []Item {
	s.mu.Lock()
	defer s.mu.Unlock()
	all, paths := map[string]Item{}, map[string][]string{}
	for _, chosen := range slices.Sorted(maps.Keys(s.views)) {
		for _, o := range s.views[chosen].offers {
			name := itemName(o.section.name, o.name)
			paths[name] = append(paths[name], o.at.shown)
		}
		for name, item := range s.views[chosen].items(s, s.merged(chosen)) {
			switch known, seen := all[name]; {
			case item.Form == AsTable && !chosen.has(s.firstLayerWith(item.Section, item.Name)):
			case !seen:
				all[name] = item
			case known.OffReason != "" && item.OffReason == "":
				item.OffReasonInSomeHomes = known.OffReason
				all[name] = item
			case known.OffReason == "":
				known.OffReasonInSomeHomes = cmp.Or(known.OffReasonInSomeHomes, item.OffReason)
				all[name] = known
			}
		}
	}
	for _, one := range s.layers {
		for _, item := range tableItems(one.root) {
			if _, seen := all[item.FullName()]; !seen {
				item.OffReason = fmt.Sprintf("the [[when]] block at %s does not apply here", one.root.origin)
				all[item.FullName()] = item
			}
		}
	}
	items := make([]Item, 0, len(all))
	for _, name := range slices.Sorted(maps.Keys(all)) {
		item := all[name]
		item.Paths = paths[name]
		items = append(items, item)
	}
	return items
}

// firstLayerWith returns the index of the layer that defines a table. Later layers only amend it.
func (s *Source) firstLayerWith(keys ...string) int {
	return slices.IndexFunc(s.layers, func(one layer) bool { return one.root.get(keys...) != nil })
}

// items returns the view's items by their full names. root is the view's merged TOML. Unlike v.root, it must not have
// the `enabled = false` keys that disableTables adds, since those would look like the user's own.
func (v *view) items(s *Source, root *node) map[string]Item {
	all := map[string]Item{}
	// Of two items with one name, an item that is on wins over one that is off. Otherwise the source's own item wins
	// over an input's.
	add := func(item Item) {
		item = v.withState(item, root)
		known, seen := all[item.FullName()]
		isOn, wasOn := item.OffReason == "", known.OffReason == ""
		replacesInput := InputOf(known.Origin.File) != "" && InputOf(item.Origin.File) == ""
		if !seen || isOn && !wasOn || isOn == wasOn && replacesInput {
			all[item.FullName()] = item
		}
	}
	for _, o := range v.offers {
		reason := o.whyLeftOut()
		add(Item{
			Section: o.section.name, Name: o.name, Form: InDirectory,
			Origin: o.at.origin(), Defined: Written{o.from}, OffReason: reason, LeftOut: reason != "",
		})
	}
	for _, item := range slices.Concat(tableItems(root), v.valueItems(s, root)) {
		add(item)
	}
	return all
}

func (o offer) whyLeftOut() string {
	own, others := o.section.get("overrides", o.name), o.section.get("overrides", OtherItems)
	switch {
	case !enabled(o.section):
		return fmt.Sprintf("all %s are disabled at %s", o.section.name, o.section.get("enabled").origin)
	case !enabled(others) && own.get("harnesses") == nil && own.get("profiles") == nil:
		return fmt.Sprintf("overrides.%q is disabled at %s", OtherItems, others.get("enabled").origin)
	case o.leftOutBy != "":
		return o.section.name + "." + o.leftOutBy + " leaves it out"
	}
	return ""
}

// withState fills in an item's groups, and sets OffReason if the groups or the item's own enabled key turn it off.
func (v *view) withState(item Item, root *node) Item {
	if item.restricts {
		return item
	}
	for _, group := range v.groups {
		if group.Holds(item.FullName()) {
			item.Groups = append(item.Groups, group.Name)
		}
	}
	item.OffByGroups = v.groups.turnsOff(item.Section, item.Name)
	own := root.get(item.Table()...).get("enabled")
	switch hasOwn := own != nil && item.Form != AsValue; {
	case item.OffReason != "":
	case hasOwn && own.text == "true":
		item.DecidedAt = own.origin
	case hasOwn:
		item.DecidedAt, item.OffReason = own.origin, fmt.Sprintf("disabled at %s", own.origin)
	case item.OffByGroups && len(item.Groups) == 1:
		item.OffReason = fmt.Sprintf("its group %s is off", item.Groups[0])
	case item.OffByGroups:
		item.OffReason = fmt.Sprintf("its groups %s are off", strings.Join(item.Groups, ", "))
	}
	return item
}

func tableItems(root *node) (items []Item) {
	for _, section := range tableSections {
		for _, n := range root.get(section).members() {
			item := Item{Section: section, Name: n.name, Form: AsTable, Origin: n.origin, Defined: Written{n}}
			items = append(items, item)
		}
	}
	return items
}

// valueItems lists the items of the form AsValue. All permission rules are one item,
// and so are all instructions.
func (v *view) valueItems(s *Source, root *node) (items []Item) {
	add := func(section emitters.Feature, name string, origin generations.Origin) {
		items = append(items, Item{Section: string(section), Name: name, Form: AsValue, Origin: origin})
	}
	if origin, exists := v.instructionsOrigin(root); exists {
		add(emitters.Instructions, "", origin)
	}
	if item, exists := v.permissionsItem(root); exists {
		items = append(items, item)
	}
	for _, section := range []emitters.Feature{emitters.Settings, emitters.Defaults} {
		for _, agent := range root.get(string(section)).members() {
			for _, setting := range appendLeaves(nil, agent, nil, false) {
				add(section, setting.Name, setting.Origin)
				items[len(items)-1].restricts = s.restricts(agent.name, setting)
			}
		}
	}
	for _, agent := range slices.Sorted(maps.Keys(v.files)) {
		for _, file := range v.files[agent] {
			add(emitters.Files, file.Name, file.Origin)
		}
	}
	return items
}

// instructionsOrigin returns the first file of instructions that all agents get. Without one, it returns the first file
// of the only agent that has instructions or, if there are several such agents, the table that lists their files.
func (v *view) instructionsOrigin(root *node) (origin generations.Origin, exists bool) {
	for _, agent := range slices.Sorted(maps.Keys(v.instructions)) {
		switch files := v.instructions[agent]; {
		case len(files) == 0: // an empty file gives no instructions
		case agent == "":
			return files[0].Origin, true
		case exists && files[0].Origin != origin:
			return root.get(string(emitters.Instructions)).origin, true
		default:
			origin, exists = files[0].Origin, true
		}
	}
	return origin, exists
}

// permissionsItem returns the item that stands for all permission rules. A file's `enabled` key applies only to that
// file's rules, so the item is on while any file's rules are.
func (v *view) permissionsItem(root *node) (item Item, exists bool) {
	table := root.get(string(emitters.Permissions))
	if table == nil {
		return item, false
	}
	item = Item{Section: string(emitters.Permissions), Form: AsValue, Origin: table.origin}
	for _, rule := range v.permissions {
		if table = rule.section; enabled(table) {
			item.Origin = table.origin
			break
		}
	}
	if !enabled(table) {
		item.OffReason = fmt.Sprintf("disabled at %s", table.get("enabled").origin)
	}
	return item, true
}
