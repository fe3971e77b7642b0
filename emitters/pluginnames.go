package emitters

import (
	"strconv"
	"strings"

	"cinch/emitters/frontmatter"
)

// partID identifies a skill, subagent, command or server of a plugin.
type partID struct {
	plugin  string
	feature Feature
	item    Item
}

func (p *Plugin) partIDs() (ids []partID) {
	for _, skill := range p.Skills {
		ids = append(ids, partID{p.Name, Skills, skill.Item})
	}
	for _, command := range p.Commands {
		ids = append(ids, partID{p.Name, Commands, command.Item})
	}
	for _, subagent := range p.Subagents {
		ids = append(ids, partID{p.Name, Subagents, subagent.Item})
	}
	for _, server := range p.Servers {
		ids = append(ids, partID{p.Name, Servers, server.Item})
	}
	return ids
}

// clashKey returns the same string for two names that some agent would treat as one, such as "Git/Push" and "git-push".
func clashKey(f Feature, name string) string {
	if f == Commands { // several agents take commands as skills
		f = Skills
	}
	return f.Item(strings.ToLower(strings.ReplaceAll(name, "/", "-")))
}

// sourceClashKeys returns the clashKey of each item that the source itself gives any target.
func (r *run) sourceClashKeys() map[string]bool {
	keys := map[string]bool{}
	for _, o := range r.outputs {
		for _, skill := range o.setup.Skills {
			keys[clashKey(Skills, skill.Name)], keys[clashKey(Skills, skill.Declared)] = true, true
		}
		for _, command := range o.setup.Commands {
			keys[clashKey(Commands, command.Name)] = true
		}
		for _, subagent := range o.setup.Subagents {
			declared := frontmatter.Document{Fields: subagent.Front}.Text("name")
			keys[clashKey(Subagents, subagent.Name)], keys[clashKey(Subagents, declared)] = true, true
		}
		for _, server := range o.setup.Servers {
			keys[clashKey(Servers, server.Name)] = true
		}
	}
	return keys
}

// plainNames returns the name that each part of a plugin has if it is delivered outside the plugin. That is the part's
// own name, or PLUGIN-NAME if an item of the source or of another plugin has the same name. All targets use the same
// names, because agents share directories.
func (r *run) plainNames() map[partID]string {
	var parts []partID
	names := map[partID]string{}
	usedBy, contested := map[string]string{}, map[string]bool{} // by clashKey
	for _, o := range r.outputs {
		for i := range o.setup.Plugins {
			for _, id := range o.setup.Plugins[i].partIDs() {
				if key := clashKey(id.feature, id.item.Name); names[id] == "" {
					contested[key] = contested[key] || usedBy[key] != "" && usedBy[key] != id.plugin
					parts, names[id], usedBy[key] = append(parts, id), id.item.Name, id.plugin
				}
			}
		}
	}
	if parts == nil {
		return nil
	}
	taken := r.sourceClashKeys()
	for _, id := range parts {
		key := clashKey(id.feature, id.item.Name)
		for n, clashes := 1, taken[key] || contested[key]; clashes; n++ {
			names[id] = id.plugin + "-" + id.item.Name
			if n > 1 {
				names[id] += "-" + strconv.Itoa(n)
			}
			key = clashKey(id.feature, names[id])
			clashes = taken[key] || usedBy[key] != ""
		}
		taken[key] = true
	}
	return names
}
