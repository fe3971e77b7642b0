package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"cinch/build/source"
	"cinch/cmd/internal/term"
	"cinch/emitters"
	"cinch/generations"
	"cinch/internal/workspace"
)

// List is the report of `cinch list`.
type List struct {
	*workspace.Listing
	Site generations.Site
	// Named is set if the command line names the items to list. Each item then gets its own line.
	Named bool
}

// ListJSON is what `cinch list` prints for programs.
type ListJSON struct {
	Head
	Items  []listedItem  `json:"items"`
	Groups []listedGroup `json:"groups"`
	Agents []listedHome  `json:"agents"`
	Notes  []string      `json:"notes"`
}

type listedItem struct {
	Item      string   `json:"item"`
	Enabled   bool     `json:"enabled"`
	Reason    string   `json:"reason,omitzero"`
	Harnesses []string `json:"harnesses"`
	Origin    string   `json:"origin"`
	Groups    []string `json:"groups"`
	Tokens    int      `json:"tokens"`
}

type listedGroup struct {
	Group   string   `json:"group"`
	Enabled bool     `json:"enabled"`
	Items   []string `json:"items"`
}

type listedHome struct {
	Harness     string `json:"harness"`
	ConfigDir   string `json:"config_dir,omitzero"`
	Tokens      int    `json:"tokens"`
	SkillTokens int    `json:"skill_tokens"`
	SkillBudget int    `json:"skill_budget,omitzero"`
}

// JSON describes the listing for programs.
func (l List) JSON() *ListJSON {
	list := &ListJSON{Notes: l.notes()}
	for _, item := range l.Items {
		list.Items = append(list.Items, listedItem{
			item.FullName(), item.OffReason == "", item.OffReason, item.Agents, item.Origin.String(), item.Groups,
			item.Tokens,
		})
	}
	for _, group := range l.Groups {
		list.Groups = append(list.Groups, listedGroup{group.Name, group.Enabled, group.Items})
	}
	for _, home := range l.Homes {
		listed := listedHome{home.Agent.ID, "", home.Tokens, home.SkillTokens, home.SkillBudget}
		if home.Custom {
			listed.ConfigDir = l.Site.Abs(home.Home)
		}
		list.Agents = append(list.Agents, listed)
	}
	return list
}

func (l List) notes() (notes []string) {
	for _, group := range l.Groups {
		if len(group.Unmatched) > 0 {
			notes = append(notes, fmt.Sprintf("in the group %s, no item on this machine matches %s",
				group.Name, emitters.ShortList(group.Unmatched)))
		}
	}
	if l.Overflow != nil {
		notes = append(notes, l.Overflow.Note(false))
	}
	return notes
}

// Write prints the listing for people.
func (l List) Write(w *term.Stream) {
	if len(l.Items) == 0 && !l.Named {
		w.Say("The source has no items yet; %s adds skills.", l.Site.Command("add OWNER/REPO"))
	}
	runs := l.runs(w.Terminal && !l.Named)
	items := term.Table{Head: []string{"ITEM", "TOKENS", "FROM", "AGENTS"}, RightAligned: 1}
	for _, run := range runs {
		items.Add(l.itemRow(run))
	}
	groups := term.Table{Head: []string{"GROUP", "ITEMS", "STATE"}, RightAligned: 1}
	for _, group := range l.Groups {
		groups.Add(term.Plain, []string{group.Name, strconv.Itoa(len(group.Items)), onOrOff(group.Enabled)})
	}
	homes := term.Table{Head: []string{"AGENT", "TOKENS", "SKILLS"}, RightAligned: 1}
	for _, home := range l.Homes {
		homes.Add(homeRow(home))
	}
	for _, table := range []term.Table{items, groups, homes} {
		if table.Write(w) {
			w.Line("")
		}
	}
	legend := "Tokens estimate how much context is used in every request."
	if slices.ContainsFunc(l.Items, costsUnknown) {
		legend += " What servers add (?) is not counted."
	}
	if i := slices.IndexFunc(runs, func(run []workspace.ListedItem) bool { return len(run) > 1 }); i >= 0 {
		legend += fmt.Sprintf(" %s shows those items one by one.", l.Site.Command("list "+runs[i][0].Section))
	}
	w.Say("%s", legend)
	WriteNotes(w, l.notes())
}

// runs returns, for each line of the table, the items on that line. Without fold, each item has its own line. With
// fold, items that have the same section, origin and on/off state share a line, such as "skills (40)". The largest such
// sets are folded first, until the table has at most mostLines lines.
func (l List) runs(fold bool) (runs [][]workspace.ListedItem) {
	const mostLines, shortestRun = 30, 4
	type similarity struct {
		section, from string
		on            bool
	}
	similarityOf := func(item workspace.ListedItem) similarity {
		return similarity{item.Section, shortOrigin(item.Origin), item.OffReason == ""}
	}
	similar := map[similarity][]workspace.ListedItem{}
	for _, item := range l.Items {
		similar[similarityOf(item)] = append(similar[similarityOf(item)], item)
	}
	lines, shortestFolded := len(l.Items), len(l.Items)+1
	longestFirst := func(a, b []workspace.ListedItem) int { return len(b) - len(a) }
	for _, run := range slices.SortedFunc(maps.Values(similar), longestFirst) {
		if fold && lines > mostLines && len(run) >= shortestRun {
			lines, shortestFolded = lines-len(run)+1, len(run)
		}
	}
	for i, item := range l.Items {
		if run := similar[similarityOf(item)]; len(run) < shortestFolded {
			runs = append(runs, l.Items[i:i+1])
		} else if run[0].Name == item.Name {
			runs = append(runs, run)
		}
	}
	// Within a section, the lines that sum up several items come last.
	slices.SortStableFunc(runs, func(a, b []workspace.ListedItem) int {
		return cmp.Or(strings.Compare(a[0].Section, b[0].Section), min(len(a), 2)-min(len(b), 2))
	})
	return runs
}

// shortOrigin returns the first part of the path that an item comes from: an input such as "@team", a directory of the
// source such as "skills/", or a file such as "agentic.toml".
func shortOrigin(origin generations.Origin) string {
	top, _, isBelow := strings.Cut(origin.File, "/")
	if isBelow && source.InputOf(top) == "" {
		return top + "/"
	}
	return top
}

func costsUnknown(item workspace.ListedItem) bool {
	return len(item.Agents) > 0 && item.Section == string(emitters.Servers)
}

// itemRow returns the table's row for one item, or for several similar items that share a line.
func (l List) itemRow(run []workspace.ListedItem) (term.Style, []string) {
	first, tokens := run[0], 0
	what, from := first.FullName(), shortOrigin(first.Origin)
	if len(run) > 1 {
		what = fmt.Sprintf("%s (%d)", first.Section, len(run))
	} else if len(l.Items) <= maxListed {
		from = first.Origin.String()
	}
	reason, agents := first.OffReason, l.agentsOf(first)
	for _, item := range run {
		tokens += item.Tokens
		if item.OffReason != reason {
			reason = "disabled or left out"
		}
		if l.agentsOf(item) != agents {
			agents = "various"
		}
	}
	switch {
	case first.OffReason != "":
		return term.Faint, []string{what, "off", from, reason}
	case costsUnknown(first):
		return term.Plain, []string{what, "?", from, agents}
	}
	return term.Plain, []string{what, strconv.Itoa(tokens), from, agents}
}

// agentsOf names the agents that get an item. If most agents do, it says "all but" and names the others.
func (l List) agentsOf(item workspace.ListedItem) string {
	var without []string
	for _, home := range l.Homes {
		if id := home.Agent.ID; !slices.Contains(item.Agents, id) && !slices.Contains(without, id) {
			without = append(without, id)
		}
	}
	switch {
	case len(item.Agents) == 0:
		return "none"
	case len(without) == 0 && len(item.Agents) > 1:
		return "all"
	case len(without) < len(item.Agents)-1:
		return "all but " + strings.Join(without, ", ")
	}
	return strings.Join(item.Agents, ", ")
}

func homeRow(home workspace.HomeCost) (term.Style, []string) {
	style, name, skills := term.Plain, home.Agent.ID, strconv.Itoa(home.SkillTokens)
	if home.Custom {
		name += " (" + string(home.Home) + ")"
	}
	if home.SkillBudget > 0 && home.SkillTokens > home.SkillBudget {
		style, skills = term.Yellow, fmt.Sprintf("%s, cut to its budget of %d", skills, home.SkillBudget)
	} else if home.SkillBudget > 0 {
		skills += fmt.Sprintf(" of its budget of %d", home.SkillBudget)
	}
	return style, []string{name, strconv.Itoa(home.Tokens), skills}
}
