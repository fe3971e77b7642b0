package edit

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"cinch/build/source"
	"cinch/capture/draft"
	"cinch/generations"
	"cinch/internal/disk"
	"cinch/internal/workspace"
)

// Removed lists what Remove took out of the source.
type Removed struct {
	workspace.Named
	// Tables lists the profiles and secrets, such as "profiles.work".
	Tables []string
	// Deleted lists the source's own files and directories that are deleted.
	Deleted []string
}

// OpenToRemove is like Open, for a call of Remove. It succeeds even if an input that the arguments name cannot be
// fetched.
func OpenToRemove(w *workspace.Workspace, dryRun bool, arguments []string) (*Edit, error) {
	var names []string
	for _, argument := range arguments {
		names = append(names, strings.TrimPrefix(strings.TrimPrefix(argument, "@"), workspace.InputsKey+"."))
	}
	return open(w, dryRun, names)
}

// Remove takes items, groups, inputs, profiles and secrets out of the draft.
func (e *Edit) Remove(arguments []string) (*Removed, error) {
	items := e.Before.Items()
	removed, k := &Removed{}, e.editKeys(e.Before)
	for _, argument := range arguments {
		if section, name, _ := strings.Cut(argument, "."); section == profilesKey || section == secretsKey {
			if !e.defines(section, name) {
				return nil, fmt.Errorf("the source has no table [%s]; give one as %s.NAME", argument, section)
			}
			k.deleteEverywhere(section, name)
			removed.Tables = append(removed.Tables, argument)
			continue
		}
		named, err := workspace.MatchInSource(e.Before, items, argument)
		if err != nil {
			return nil, err
		}
		removed.Items = append(removed.Items, named.Items...)
		removed.Groups = append(removed.Groups, named.Groups...)
		removed.Inputs = append(removed.Inputs, named.Inputs...)
	}
	byName := func(a, b source.Item) int { return strings.Compare(a.FullName(), b.FullName()) }
	slices.SortFunc(removed.Items, byName)
	removed.Items = slices.CompactFunc(removed.Items, func(a, b source.Item) bool { return byName(a, b) == 0 })

	for _, item := range removed.Items {
		if slices.Contains(removed.Inputs, source.InputOf(item.Origin.File)) {
			continue
		} else if err := k.removeItem(item, removed); err != nil {
			return nil, err
		}
	}
	for _, group := range removed.Groups {
		k.deleteEverywhere(source.GroupsKey, group)
	}
	for _, input := range removed.Inputs {
		k.deleteEverywhere(workspace.InputsKey, input)
		for _, use := range e.Before.UsesOfInput(input) {
			k.delete(use)
		}
	}
	for _, item := range items {
		if k.isGone(item, removed) {
			k.forget(item)
		}
	}
	if e.lacksInputs {
		k.forgetUnreadItems(items)
	}
	return removed, k.write()
}

// forgetUnreadItems cleans up after an input that could not be fetched, whose items are unknown: it deletes the names
// in `overrides` and `only` that match no known item. It skips a section that has `dirs` in a [[when]] block for
// another machine or a profile, since a name may refer to an item there.
func (k *keyEdits) forgetUnreadItems(known []source.Item) {
	for _, section := range []string{"skills", "subagents", "commands", "rules"} {
		hasOtherDirs := func(l source.Layer) bool { return !l.Everywhere && l.Get(section, "dirs").Exists() }
		if slices.ContainsFunc(k.layers, hasOtherDirs) {
			continue
		}
		for _, layer := range k.layers {
			mentions := slices.Concat(layer.Get(section, "overrides").Members(), layer.Get(section, "only").Members())
			for _, mention := range mentions {
				steps := mention.Path()
				name := cmp.Or(steps[len(steps)-1].Key, mention.Text())
				if !slices.ContainsFunc(known, func(item source.Item) bool {
					return item.Section == section && source.MatchesItem(name, item.Name, item.Origin.File)
				}) {
					k.forget(source.Item{Section: section, Name: name, Form: source.InDirectory})
				}
			}
		}
	}
}

func (k *keyEdits) removeItem(item source.Item, removed *Removed) error {
	name, fromInput := item.FullName(), source.InputOf(item.Origin.File) != ""
	switch {
	case item.Form == source.AsValue:
		return fmt.Errorf("cinch cannot remove %s by itself; take it out of %s with an editor", name, item.Origin)
	case item.Form == source.AsTable && fromInput:
		return fmt.Errorf("%s is defined in %s, which is an input's file; turn it off with `cinch disable %[1]s`",
			name, item.Origin.File)
	case item.Form == source.AsTable:
		k.delete(item.Defined)
	case fromInput && item.LeftOut:
	case fromInput:
		exclude := k.layerFor(item.Defined, k.fileFor(item.Defined, false)).below(item.Section, "exclude")
		for _, file := range slices.Compact(slices.Sorted(slices.Values(item.Paths))) {
			if source.InputOf(file) == source.InputOf(item.Origin.File) { // an input may have a copy for each agent
				k.add(exclude, file)
			}
		}
	case item.Origin.File == ".":
		return fmt.Errorf("%s is the source's whole directory; turn it off with `cinch disable %[1]s`", name)
	default:
		removed.Deleted = append(removed.Deleted, item.Origin.File)
		return k.deleteFiles(item)
	}
	return nil
}

// deleteFiles deletes the files of one of the source's own items. A directory in `dirs` that is gone afterwards is
// taken off that list, and one that is only empty stays listed and gets a .gitkeep.
func (k *keyEdits) deleteFiles(item source.Item) error {
	if err := k.Draft.Remove(item.Origin.File); errors.Is(err, draft.ErrBehindLink) {
		return fmt.Errorf("%w; delete it yourself, or turn it off with `cinch disable %s`", err, item.FullName())
	} else if err != nil {
		return err
	}
	for _, layer := range k.layers {
		for _, dir := range layer.Get(item.Section, "dirs").Members() {
			if _, above := generations.Below(path.Clean(dir.Text()), item.Origin.File); !above {
				continue
			} else if found, err := k.Draft.Type(dir.Text()); err != nil {
				return err
			} else if found == disk.Absent {
				k.delete(dir)
			} else if err := k.Draft.KeepInGit(dir.Text()); err != nil {
				return err
			}
		}
	}
	return nil
}

// isGone reports whether the source has no item by this name after the removal, not even an excluded one.
func (k *keyEdits) isGone(item source.Item, removed *Removed) bool {
	if item.Form == source.AsTable {
		return slices.Contains(removed.Inputs, source.InputOf(item.Origin.File)) ||
			slices.ContainsFunc(k.layers, func(layer source.Layer) bool {
				at := locationOf(layer.Get(item.Table()...))
				return hasPath(k.deletions[at.file], at.path)
			})
	}
	return item.Form == source.InDirectory && !slices.ContainsFunc(item.Paths, func(file string) bool {
		return !slices.Contains(removed.Deleted, file) && !slices.Contains(removed.Inputs, source.InputOf(file))
	})
}

// forget deletes every mention of an item by name: its tables, and its name in `only` lists and in the `items` of
// groups and secrets.
func (k *keyEdits) forget(item source.Item) {
	k.deleteEverywhere(item.Table()...)
	for _, layer := range k.layers {
		if item.Form == source.InDirectory {
			k.deleteMembers(layer.Get(item.Section, "only"), item.Name)
		}
		for _, table := range slices.Concat(layer.Get(source.GroupsKey).Members(), layer.Get(secretsKey).Members()) {
			k.deleteMembers(table.Get("items"), item.FullName())
		}
	}
}

func (k *keyEdits) deleteEverywhere(keys ...string) {
	for _, layer := range k.layers {
		k.delete(layer.Get(keys...))
	}
}
