package edit

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"cinch/build/source"
	"cinch/generations"
	"cinch/internal/workspace"
)

// Toggle asks for items and groups to be turned on or off.
type Toggle struct {
	// Arguments name items, groups or inputs. An input means all of its items.
	Arguments []string
	On        bool
	// Local puts the change into agentic.local.toml.
	Local bool
	// Group, if set, is a group to which the items are added. The group is then turned on or off, instead of each item.
	Group string
}

// Toggled lists the names of the groups and items that a Toggle applied to.
type Toggled struct {
	Groups []string
	// Items holds the items that were asked for, and GroupItems those of the groups.
	Items, GroupItems []string
}

// Toggle turns items and groups on or off in the draft.
func (e *Edit) Toggle(t Toggle) (*Toggled, error) {
	if t.Local && e.Workspace.Project {
		return nil, workspace.Usage("--local does not work with --project: "+
			"a project's %s cannot turn items on or off, since it never changes the committed files; "+
			"leave out --local to change them for everyone", source.LocalFileName)
	}
	toggled, items := &Toggled{}, e.Before.Items()
	var members []string
	for _, argument := range t.Arguments {
		named, err := workspace.MatchInSource(e.Before, items, argument)
		if err != nil {
			return nil, err
		}
		toggled.Groups, named.Groups = append(toggled.Groups, named.Groups...), nil
		for _, item := range named.AllItems(items) {
			// A left-out item, such as one in `exclude`, is toggled only if the argument is its exact name, and not if
			// a pattern happens to match it.
			alone := argument == item.FullName() || argument == item.Name
			if alone || !item.LeftOut {
				toggled.Items = append(toggled.Items, item.FullName())
				members = append(members, groupMember(argument, item))
			}
		}
	}
	src := e.Before
	var err error
	if t.Group != "" {
		toggled.Groups, toggled.GroupItems, toggled.Items = append(toggled.Groups, t.Group), toggled.Items, nil
		addToGroup := func(k *keyEdits) error { k.addToGroup(t, members); return nil }
		if src, err = e.applyAndReload(src, addToGroup); err != nil {
			return nil, err
		}
	}
	// Groups go first, since they decide whether an item needs an enabled key of its own.
	toggleGroups := func(k *keyEdits) error { return k.toggleGroups(t, toggled.Groups) }
	if src, err = e.applyAndReload(src, toggleGroups); err != nil {
		return nil, err
	}
	items = src.Items()
	for _, item := range (workspace.Named{Groups: toggled.Groups}).AllItems(items) {
		if !item.LeftOut {
			toggled.GroupItems = append(toggled.GroupItems, item.FullName())
		}
	}
	k := e.editKeys(src)
	for _, item := range items {
		if slices.Contains(toggled.Items, item.FullName()) {
			if err := k.toggleItem(t, item); err != nil {
				return nil, err
			}
		}
	}
	return toggled, k.write()
}

// applyAndReload makes some edits of src in the draft, and returns the source that results.
func (e *Edit) applyAndReload(src *source.Source, edit func(*keyEdits) error) (*source.Source, error) {
	k := e.editKeys(src)
	if err := edit(k); err != nil || len(k.additions)+len(k.deletions) == 0 {
		return src, err
	} else if err := k.write(); err != nil {
		return nil, err
	}
	err := e.Check()
	return e.After, e.explainFaults(err)
}

// groupMember returns the text to add to a group's `items` for an item that argument matched. A pattern stays a
// pattern: the argument pdf-* gives skills.pdf-*.
func groupMember(argument string, item source.Item) string {
	if !generations.IsPattern(argument) || item.Name == "" {
		return item.FullName()
	}
	if member := item.Section + "." + argument; generations.ItemMatches(member, item.FullName()) {
		return member
	}
	_, namePattern, _ := strings.Cut(argument, ".")
	return item.Section + "." + namePattern
}

func (k *keyEdits) addToGroup(t Toggle, members []string) {
	var group source.Group
	if i := slices.IndexFunc(k.src.Groups(), func(g source.Group) bool { return g.Name == t.Group }); i >= 0 {
		group = k.src.Groups()[i]
	}
	list := k.layerFor(group.Defined, k.fileFor(group.Defined, t.Local)).below(source.GroupsKey, t.Group, "items")
	for _, member := range members {
		if !slices.Contains(group.Members, member) {
			group.Members = append(group.Members, member)
			k.add(list, member)
		}
	}
}

func (k *keyEdits) toggleGroups(t Toggle, names []string) error {
	for _, group := range k.src.Groups() {
		if slices.Contains(names, group.Name) {
			key := enabledKey{table: []string{source.GroupsKey, group.Name}, defined: group.Defined, byDefault: true}
			if err := k.setEnabled(t, key); err != nil {
				return err
			}
		}
	}
	return nil
}

func (k *keyEdits) toggleItem(t Toggle, item source.Item) error {
	if item.Form == source.AsValue || item.LeftOut && !t.On {
		return nil
	} else if item.LeftOut {
		k.includeAgain(item, k.fileFor(item.Defined, t.Local))
	}
	return k.setEnabled(t, enabledKey{
		table: item.Table(), defined: item.Defined, byDefault: !item.OffByGroups, isOn: item.OffReason == "",
	})
}

// includeAgain removes an item from a file's `exclude` list, and adds it to the file's `only` list if there is
// one.
func (k *keyEdits) includeAgain(item source.Item, file string) {
	for _, layer := range k.layers {
		if layer.Origin().File != file || !layer.Everywhere && !layer.Holds(item.Defined) {
			continue
		}
		k.deleteMembers(layer.Get(item.Section, "exclude"), append([]string{item.Name}, item.Paths...)...)
		only := layer.Get(item.Section, "only")
		takesItem := func(member source.Written) bool {
			return source.MatchesItem(member.Text(), item.Name, item.Origin.File)
		}
		if only.Exists() && !slices.ContainsFunc(only.Members(), takesItem) {
			k.add(locationOf(only), item.Name)
		}
	}
}

// enabledKey describes the enabled key of one item or group.
type enabledKey struct {
	// table holds the keys of the table that the key belongs in.
	table   []string
	defined source.Written
	// byDefault says whether the item or group is on if no file has an enabled key for it. isOn says whether the item
	// is on in some home now.
	byDefault, isOn bool
}

// setEnabled makes the smallest edit of one file that turns an item or a group on or off. It does not change the
// [[when]] blocks that are only for some profiles or for other machines.
func (k *keyEdits) setEnabled(t Toggle, key enabledKey) error {
	file, wanted := k.fileFor(key.defined, t.Local), strconv.FormatBool(t.On)
	// decidingLayer is the last layer of file with an enabled key for this table, and so the one that wins there.
	// inherited is the value that would apply without that key, from another layer or by default.
	var decidingLayer source.Layer
	inherited := strconv.FormatBool(key.byDefault)
	for _, layer := range k.layers {
		written, inFile := layer.Get(key.table...).Get("enabled"), layer.Origin().File
		applies := layer.Everywhere || layer.Holds(key.defined)
		if !written.Exists() || !applies || inFile == source.LocalFileName && inFile != file {
			continue
		}
		inherited = cmp.Or(decidingLayer.Get(key.table...).Get("enabled").Text(), inherited)
		if inFile == file {
			decidingLayer = layer
		} else {
			inherited = written.Text()
		}
	}
	table := decidingLayer.Get(key.table...)
	written := table.Get("enabled")
	if !written.Exists() {
		// A local "off" also has to win over the blocks that turn the item on for some profiles.
		if inherited != wanted || t.Local && !t.On && key.isOn {
			k.addEnabled(k.layerFor(key.defined, file), key.table, wanted)
		}
		return nil
	} else if written.Text() == wanted {
		return nil
	}
	// If the inherited value is the wanted one, delete the key, but only if toggling back would restore the file byte
	// for byte. So a key stays if it has a comment, is not last in its table, or is in another [[when]] block than the
	// definition.
	hasComment, err := k.hasComment(written)
	isLast := table.Members()[len(table.Members())-1] == written
	if inherited == wanted && isLast && !hasComment && (!decidingLayer.IsBlock || decidingLayer.Holds(key.defined)) {
		k.delete(written)
	} else {
		k.set(locationOf(written), wanted, "")
	}
	return err
}

// addEnabled adds an enabled key to a table of a layer. A new table in `overrides` is written on one line, as
// NAME = { enabled = false }.
func (k *keyEdits) addEnabled(layer location, table []string, wanted string) {
	hasTable := slices.ContainsFunc(k.layers, func(other source.Layer) bool {
		at := locationOf(other.Written)
		return at.file == layer.file && slices.Equal(at.path, layer.path) && other.Get(table...).Exists()
	})
	if hasTable || table[1] != "overrides" {
		k.set(layer.below(table...).below("enabled"), wanted, "")
	} else {
		k.set(layer.below(table...), `{"enabled":`+wanted+`}`, "{ enabled = "+wanted+" }")
	}
}
