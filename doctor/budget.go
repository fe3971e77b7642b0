package doctor

import (
	"fmt"

	"cinch/capture/homes"
	"cinch/emitters"
	"cinch/emitters/frontmatter"
)

// skillList measures the list of skills that an agent sends to its model from one home. It counts every skill,
// including those that cinch did not write.
type skillList struct {
	shares     emitters.SkillShares
	characters int
}

// countSkill adds a skill or a command to list, unless the item is turned off or hidden from the agent's model.
func (c *checker) countSkill(list *skillList, h *homes.Home, t *homes.Found, front frontmatter.Document) {
	hidden := front.IsManual() && !h.Agent.Skills.ShowsHidden
	if hidden || h.TurnedOff(*t) {
		return
	}
	characters := h.Agent.Skills.List.Characters(t.Name(), frontmatter.Length(front.Text("description")))
	list.characters += characters
	if c.Fresh != nil && c.written[t.Path] && len(c.Fresh.Generation.Origins[h.ID()][t.Item]) > 0 {
		list.shares.Add(c.Fresh.Generation.Origins[h.ID()][t.Item][0], characters)
	} else {
		list.shares[string(t.Path.Dir())] += characters
	}
}

func (c *checker) checkSkillBudget(list *skillList, h *homes.Home) {
	if h.Agent.Skills.List.HasCommands {
		for _, command := range h.Loaded(emitters.Commands) {
			c.countSkill(list, h, &command, frontmatter.Parse(c.read(h, command.Path)))
		}
	}
	if budget := h.Agent.Skills.List; !budget.Fits(list.characters) {
		message := fmt.Sprintf("its list of skills is about %d tokens and the limit is %d, "+
			"so descriptions are cut or dropped",
			emitters.Tokens(list.characters), emitters.Tokens(budget.Budget))
		cause, remedy := list.shares.Advice(c.site.Project != "")
		c.add(SkillBudget, Warn, h.ID(), "", message+"; "+cause, remedy)
	}
}
