package emitters

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Gap is a deny or ask rule that an agent cannot enforce. It fails the build. There is no gap for an agent that the
// source lists in permissions.unenforced.
type Gap struct {
	rule  Permission
	agent string
	// reason says why the agent cannot enforce the rule. In a message it follows the agent's id.
	reason string
}

// GapProblems returns a problem for each gap, and then one problem that says how to deal with all the gaps. That last
// message ends with moreAdvice.
func GapProblems(gaps []Gap, moreAdvice string) (problems []Problem) {
	if len(gaps) == 0 {
		return nil
	}
	var agents []string
	for _, gap := range gaps {
		problems = append(problems, Problem{gap.rule.Origin, permissionName(&gap.rule), gap.agent + " " + gap.reason})
		agents = append(agents, gap.agent)
	}
	agents = slices.Compact(slices.Sorted(slices.Values(agents)))
	last := slices.MaxFunc(problems, func(a, b Problem) int {
		return cmp.Or(cmp.Compare(a.Origin.File, b.Origin.File), cmp.Compare(a.Origin.Line, b.Origin.Line))
	})
	return append(problems, Problem{last.Origin, Permissions.Item("unenforced"), fmt.Sprintf(
		`accept the gap with unenforced = ["%s"] under [permissions], or leave %s out of permissions.harnesses%s`,
		strings.Join(agents, `", "`), strings.Join(agents, ", "), moreAdvice)})
}
