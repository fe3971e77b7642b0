package edit

import (
	"path"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"cinch/build/inputs"
	"cinch/build/source"
	"cinch/emitters"
	"cinch/internal/value"
	"cinch/switch/document"
)

// listItems returns the edits that add the chosen items of one feature to the source. It adds their paths to `dirs`,
// and to `exclude` the unchosen items that those paths would bring in. It adds their names to `only` if that list
// exists, but never creates it, since a new `only` list would hide every other item.
func (a *Added) listItems(doc *document.Doc, feature emitters.Feature) []document.Edit {
	dirs, exclude := readList(doc, feature, "dirs"), readList(doc, feature, "exclude")
	only := readList(doc, feature, "only")
	ofFeature := func(item inputs.Item) bool { return item.Feature == feature }
	chosen := filter(a.Items, ofFeature)
	listedBefore := slices.Clone(dirs.members)
	for _, item := range chosen {
		for _, at := range item.Paths {
			file := a.sourcePath(at)
			// The loader skips a sample, such as a template skill, unless `dirs` has the sample's own path.
			if !covers(dirs.members, file) || item.IsSample {
				dirs.add(a.sourcePath(a.dirFor(item, at, chosen)))
			}
			if !a.wantsAll {
				exclude.remove(file)
			}
			selects := func(pattern string) bool { return source.MatchesItem(pattern, item.Name, file) }
			if only.exists && !slices.ContainsFunc(only.members, selects) {
				only.add(item.Name)
			}
		}
	}
	for _, item := range filter(a.everything, ofFeature) {
		for _, at := range item.Paths {
			insideChosen := slices.ContainsFunc(chosen, func(outer inputs.Item) bool {
				return slices.ContainsFunc(outer.Paths, func(dir string) bool { return inputs.IsBelow(at, dir) })
			})
			if file := a.sourcePath(at); !insideChosen && covers(dirs.members, file) && !covers(listedBefore, file) {
				exclude.add(file)
			}
		}
	}
	if feature != emitters.Skills { // not for skills, whose order in `dirs` decides between copies with one name
		slices.Sort(dirs.members[len(listedBefore):])
	}
	return slices.Concat(dirs.edits(), only.edits(), exclude.edits())
}

func (a *Added) sourcePath(inInput string) string { return path.Join("@"+a.Name, inInput) }

func covers(dirs []string, file string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool {
		return path.Clean(dir) != "." && inputs.IsBelow(file, path.Clean(dir))
	})
}

// dirFor returns the path that dirs must list for an item. If all items were asked for, that is a directory above
// the item, so that `cinch update` brings in the items that are added there later.
func (a *Added) dirFor(item inputs.Item, at string, chosen []inputs.Item) string {
	switch {
	case item.Feature != emitters.Skills && (a.wantsAll && a.below != at || strings.Contains(item.Name, "/")):
		return item.Dir // a name such as git/sync is the item's path below this directory
	case !a.wantsAll || at == a.below:
		return at
	}
	// Find the deepest directory that holds all chosen skills with the same first path element as this one. For
	// skills/a/x and skills/b/y, that is skills.
	dir := path.Dir(at)
	top, _, _ := strings.Cut(at, "/")
	for _, other := range chosen {
		for _, otherDir := range other.Paths {
			for inputs.IsBelow(otherDir, top) && !inputs.IsBelow(otherDir, dir) {
				dir = path.Dir(dir)
			}
		}
	}
	return dir
}

// textList is a list of strings in agentic.toml that is being edited. written is the list as the file has it, and
// members is the list after the edits.
type textList struct {
	path             document.Path
	members, written []string
	exists, oneLine  bool
}

func readList(doc *document.Doc, feature emitters.Feature, key string) *textList {
	l := &textList{path: document.Keys(string(feature), key)}
	list, _ := doc.Get(l.path) // Get cannot fail, since the source has loaded
	l.exists = json.Unmarshal(list, &l.written) == nil
	l.members, l.oneLine = slices.Clone(l.written), !strings.Contains(strings.TrimSpace(doc.Fragment(l.path)), "\n")
	return l
}

func (l *textList) add(member string) {
	if !slices.Contains(l.members, member) {
		l.members = append(l.members, member)
	}
}

func (l *textList) remove(member string) {
	l.members = slices.DeleteFunc(l.members, func(other string) bool { return other == member })
}

// edits returns the edits that write the list's changes. It appends if the list stays readable that way. Otherwise
// it writes the whole list again, which puts each member of a long list on its own line.
func (l *textList) edits() (edits []document.Edit) {
	const longLine = 80
	grew := len(l.members) >= len(l.written) && slices.Equal(l.members[:len(l.written)], l.written)
	switch all := value.Strings(l.members); {
	case slices.Equal(l.members, l.written):
		return nil
	case !grew || l.oneLine && len(all) > longLine:
		return []document.Edit{{Op: document.Set, Path: l.path, Value: all}}
	}
	for _, member := range l.members[len(l.written):] {
		edits = append(edits, document.Edit{Op: document.Append, Path: l.path, Value: value.Quote(member)})
	}
	return edits
}
