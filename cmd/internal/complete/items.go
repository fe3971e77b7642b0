package complete

import (
	"slices"
	"strings"

	"cinch/build/source"
	"cinch/cmd/internal/app"
	"cinch/internal/workspace"
)

// items offers the source's items, groups and inputs by their full names, such as skills.pdf. Once something is typed,
// it also offers short names, such as pdf. For `cinch enable` it offers only what is turned off, and for
// `cinch disable` only what is turned on.
func items(a *app.App, param Parameter) (list []Candidate) {
	a.Wait = 0 // completion must not freeze the shell while another cinch holds a lock
	src, err := a.LoadCached()
	if err != nil {
		return nil
	}
	var bare []Candidate
	uses := map[string]int{}
	offer := func(section, name, help string, on bool) {
		uses[name]++
		if param.Command != "enable" && param.Command != "disable" || on == (param.Command == "disable") {
			list = append(list, Candidate{strings.TrimSuffix(section+"."+name, "."), help})
			bare = append(bare, Candidate{name, section + ", " + help})
		}
	}
	for _, item := range src.Items() {
		offer(item.Section, item.Name, "from "+item.Origin.File, item.OffReason == "")
	}
	for _, group := range src.Groups() {
		offer(source.GroupsKey, group.Name, strings.Join(group.Members, " "), group.Enabled)
	}
	for _, input := range src.Inputs {
		offer(workspace.InputsKey, input.Name, "with all its items", param.Command != "enable")
		list = append(list, Candidate{"@" + input.Name, "the input with all its items"})
	}
	return append(list, slices.DeleteFunc(bare, func(c Candidate) bool {
		return param.Typed == "" || c.Word == "" || uses[c.Word] > 1
	})...)
}
