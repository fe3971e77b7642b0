package source

import (
	"path"
	"slices"
	"strings"

	"cinch/emitters"
	"cinch/generations"
)

// GroupsKey is the table of a source that holds its groups.
const GroupsKey = "groups"

// Group is a set of items that are turned on and off together.
type Group struct {
	Name string
	// Members are items, patterns of items such as "skills.web-*", or whole sections.
	Members []string
	Enabled bool
	// Defined is the group's table in the first file or [[when]] block that has one.
	Defined Written
}

// Holds reports whether an item, given by its full name, is in the group.
func (g Group) Holds(item string) bool {
	section, _, _ := strings.Cut(item, ".")
	return slices.ContainsFunc(g.Members, func(member string) bool {
		memberSection, _, named := strings.Cut(member, ".")
		return memberSection == section && (!named || generations.ItemMatches(member, item))
	})
}

func (f *format) groups() key {
	return key{GroupsKey, tableOf(text(plainNameRule), table(
		key{
			"items", additiveList(text(groupMemberRule)),
			`Items such as "skills.pdf", or patterns such as "skills.web-*".`,
		},
		key{
			"enabled", f.flag,
			"false turns off each item that has no enabled of its own and no other group that is on.",
		},
	)), "Sets of items that are turned on and off together, by name."}
}

func groupMemberRule(member string) string {
	section, _, _ := strings.Cut(member, ".")
	_, malformed := path.Match(member, "")
	switch {
	case section == string(emitters.Permissions):
		return "a group cannot contain permissions, because turning the group off would remove restrictions"
	case !slices.Contains(emitters.Features, emitters.Feature(section)) && section != string(emitters.Defaults):
		return `must start with the item's section, as in "skills.pdf" or "mcp_servers.*"`
	}
	return unless(malformed == nil, "is not a valid pattern; a pattern takes *, ? and [abc]")
}

// groups lists the source's groups as they are for one home. A [[when]] block can change them for some profiles.
type groups []Group

func decodeGroups(root *node) (all groups) {
	for _, n := range root.get(GroupsKey).sortedMembers() {
		all = append(all, Group{n.name, uniqueStrings[string](n.get("items")), enabled(n), Written{n}})
	}
	return all
}

// turnsOff reports whether an item is in some group, and all of its groups are off.
func (all groups) turnsOff(section, name string) (off bool) {
	for _, group := range all {
		if group.Holds(itemName(section, name)) {
			if group.Enabled {
				return false
			}
			off = true
		}
	}
	return off
}

// itemName is an item's full name. A section that is one item, as instructions is, has no name.
func itemName(section, name string) string {
	if name == "" {
		return section
	}
	return section + "." + name
}

// isOn reports whether an item is on: by the enabled key of its own table, or else by its groups.
func (all groups) isOn(section, name string, table *node) bool {
	if table.get("enabled") != nil {
		return enabled(table)
	}
	return !all.turnsOff(section, name)
}

// disableTables returns root with enabled = false in each server, hook and plugin that its groups turn off.
func (all groups) disableTables(root *node, file *shape) *node {
	changes := &node{kind: tableKind}
	for _, section := range tableSections {
		tables := &node{kind: tableKind, name: section}
		for _, n := range root.get(section).members() {
			if n.get("enabled") == nil && all.turnsOff(section, n.name) {
				off := &node{kind: boolKind, name: "enabled", text: "false", origin: n.origin, parent: n}
				tables.add(&node{kind: tableKind, name: n.name, children: []*node{off}})
			}
		}
		if len(tables.children) > 0 {
			changes.add(tables)
		}
	}
	return merge(root, changes, file)
}

// trim takes out of a setup the instructions, settings and files that groups turn off.
// These have no table of their own to hold an enabled key. A setting that restricts the agent always stays.
func (all groups) trim(setup emitters.Setup, restricts func(emitters.Setting) bool) emitters.Setup {
	if all.turnsOff(string(emitters.Instructions), "") {
		setup.Instructions = nil
	}
	setup.Settings = slices.DeleteFunc(setup.Settings, func(s emitters.Setting) bool {
		return all.turnsOff(string(s.Section()), s.Name) && !restricts(s)
	})
	setup.Files = slices.DeleteFunc(setup.Files, func(f emitters.File) bool {
		return all.turnsOff(string(emitters.Files), f.Name)
	})
	return setup
}
