package workspace

import (
	"slices"
	"strings"

	"cinch/build/source"
	"cinch/generations"
)

// InputsKey is the table of a source that holds its inputs.
const InputsKey = "inputs"

// Named is the items, groups and inputs of a source that one command-line argument names.
type Named struct {
	Items          []source.Item
	Groups, Inputs []string
}

// MatchInSource is MatchItems for a command that also takes a group ("web" or "groups.web") or an input ("team",
// "@team" or "inputs.team"). A pattern matches groups or inputs only if it starts with "groups.", "inputs." or "@".
// items lists the items of src.
func MatchInSource(src *source.Source, items []source.Item, argument string) (named Named, err error) {
	if input, ok := strings.CutPrefix(argument, "@"); ok {
		argument = InputsKey + "." + input
	}
	var known []string
	for _, item := range items {
		known = append(known, item.FullName())
	}
	offer := func(section, name string) {
		if !generations.IsPattern(argument) || strings.HasPrefix(argument, section+".") {
			known = append(known, section+"."+name)
		}
	}
	for _, group := range src.Groups() {
		offer(source.GroupsKey, group.Name)
	}
	for _, input := range src.Inputs {
		offer(InputsKey, input.Name)
	}
	matched, err := MatchItems(known, argument)
	for _, fullName := range matched {
		switch section, name, _ := strings.Cut(fullName, "."); section {
		case source.GroupsKey:
			named.Groups = append(named.Groups, name)
		case InputsKey:
			named.Inputs = append(named.Inputs, name)
		default:
			named.Items = append(named.Items, items[slices.Index(known, fullName)])
		}
	}
	return named, err
}

// AllItems returns the named items, the items of the named groups, and those from the named inputs.
func (n Named) AllItems(items []source.Item) []source.Item {
	all := slices.Clone(n.Items)
	for _, item := range items {
		inGroup := slices.ContainsFunc(item.Groups, func(group string) bool { return slices.Contains(n.Groups, group) })
		if inGroup || slices.Contains(n.Inputs, source.InputOf(item.Origin.File)) {
			all = append(all, item)
		}
	}
	return all
}
