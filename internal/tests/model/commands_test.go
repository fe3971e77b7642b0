package model

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"strings"

	"cinch"
	"cinch/internal/disk"
)

// command makes a generation live. It calls the Go API, which is several times quicker than
// starting the binary.
type command struct {
	name string
	run  func(...cinch.Decision) (*cinch.Report, error)
}

func (h *history) env() []string {
	return []string{"HOME=" + h.dir + "/home", "XDG_STATE_HOME=" + h.dir + "/state"}
}

func (h *history) switchTo(o *owner) command {
	return command{"switch " + o.name, func(decisions ...cinch.Decision) (*cinch.Report, error) {
		plan, err := h.client.Plan(context.Background(), cinch.Dir(h.dir+"/"+o.name), decisions...)
		if err != nil {
			return nil, err
		}
		return plan.Apply(context.Background())
	}}
}

func (h *history) uninstall(o *owner) command {
	return command{"uninstall " + o.name, func(decisions ...cinch.Decision) (*cinch.Report, error) {
		return h.client.Uninstall(context.Background(), o.name, decisions...)
	}}
}

func (h *history) rollBackTo(o *owner, number int) command {
	name := fmt.Sprint("rollback ", o.name, " ", number)
	return command{name, func(decisions ...cinch.Decision) (*cinch.Report, error) {
		return h.client.RollbackTo(context.Background(), o.name, number, decisions...)
	}}
}

// outcome is what a command answered.
type outcome struct {
	refused, clean bool
	// stranded is set if something of the user's could not be put back.
	stranded   bool
	generation int
}

// call runs a command. Any error but a conflict is a wrong outcome.
func (h *history) call(c command, choices []cinch.Choice) outcome {
	var decisions []cinch.Decision
	for _, choice := range choices {
		decisions = append(decisions, choice.ForAll())
	}
	report, err := c.run(decisions...)
	if bug, ok := errors.AsType[*disk.Panic](err); ok {
		h.log = append(h.log, bug.Stack)
	}
	h.expect(err == nil || errors.Is(err, cinch.ErrConflict), "%s %v: %v", c.name, choices, err)
	out := outcome{refused: err != nil, clean: err == nil && report.Clean, generation: report.Generation}
	out.stranded = strings.Contains(fmt.Sprint(report.Notes), "is not put back")
	h.log = append(h.log, fmt.Sprintf("%s %v => %+v %v: %v", c.name, choices, out, err, leavesOf(h.home())))
	for _, e := range report.Entries {
		if err == nil && len(e.Choices) > 0 {
			h.log = append(h.log, fmt.Sprintf("%s is %s: %s", e.ID, e.State, e.Detail))
		}
	}
	return out
}

func (h *history) isClean(o *owner) bool {
	report, err := h.client.Status(context.Background(), o.name)
	must(err)
	return report.Clean
}

// answer is what the binary prints with --json.
type answer struct {
	Error   struct{ Code, Message string }
	Dropped map[string][]int
}

// runBinary runs a command that the Go API does not have.
func (h *history) runBinary(args ...string) (out answer) {
	cmd := exec.Command(*binary, append(args, "--json")...)
	cmd.Dir, cmd.Env = h.dir, h.env()
	text, _ := cmd.Output() // the answer has the error
	must(json.Unmarshal(text, &out))
	h.log = append(h.log, fmt.Sprint("cinch ", args, " ", out.Error.Message))
	h.expect(out.Error.Code != "error", "%s", out.Error.Message)
	return out
}
