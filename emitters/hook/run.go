package hook

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"syscall"
	"time"

	"cinch/emitters/hook/permission"
	"cinch/internal/value"
)

// Hook is one of the source's hooks at one event.
type Hook struct {
	Name  string
	Event Event
	// Tools lists the classes of tools that the hook is for. None means all.
	Tools []ToolClass
	// Timeout limits the total time for one event, even if the hook runs once for each file of a patch. Zero means
	// [DefaultTimeout].
	Timeout time.Duration
	// Line is the shell line to run. It refers to the user's home directory as $HOME, and to a project's root as
	// $CLAUDE_PROJECT_DIR.
	Line string
}

// DefaultTimeout is Claude Code's default timeout for a hook. It must not change, because it is written into each
// hook's command, and Codex asks the user to accept a changed command again.
const DefaultTimeout = 10 * time.Minute

// RulesTimeout is the timeout to give an agent for [Location.RulesCommand].
const RulesTimeout = 30 * time.Second

func (h Hook) timeout() time.Duration {
	if h.Timeout <= 0 {
		return DefaultTimeout
	}
	return h.Timeout
}

// AgentTimeout is the timeout to write into the agent's settings. It is a little longer than the hook's own, so that
// the adapter can still answer after it has stopped the hook.
func (h Hook) AgentTimeout() time.Duration { return h.timeout() + 5*time.Second }

// runHook runs a hook for each call in the input, and combines the answers.
func (c *Config) runHook(hook Hook, in *input, env []string) (combined answer) {
	if happened, err := c.Protocol.happened(in); err != nil {
		return fault(in.event, err)
	} else if !happened {
		return answer{}
	}
	if c.Protocol.IgnoresMatchers && len(hook.Tools) > 0 && !slices.Contains(hook.Tools, in.tool.class()) {
		return answer{}
	}
	ctx, cancel := context.WithTimeout(context.Background(), hook.timeout())
	defer cancel()
	calls := in.callsFor(hook.Tools)
	for i, call := range calls {
		result, err := run(ctx, hook.Line, in.place.Project, env, in.forHook(call))
		switch timedOut := errors.Is(err, context.DeadlineExceeded); {
		case timedOut && len(calls) > 1 && in.event == BeforeTool:
			return denial("The hook %s ran out of time before it had checked all %d changes. Make fewer at once.",
				hook.Name, len(calls))
		case timedOut: // as in Claude Code, a timeout blocks nothing
			message := fmt.Sprintf("The hook %s was stopped after %s.", hook.Name, hook.timeout())
			return combined.with(answer{message: message})
		case err != nil:
			return combined.with(fault(in.event, err))
		}
		a := c.checkRewrite(in, call, readAnswer(in.event, hook.Name, result))
		if i == 0 {
			combined = a
		} else {
			combined = combined.with(a)
		}
		if in.event == BeforeTool && combined.decision == permission.Deny {
			break
		}
	}
	return combined
}

// checkRewrite translates a hook's new tool input into the agent's field names, and checks the new call against the
// rules. If the agent cannot rewrite a call, the call is denied, and the model is told what to do instead.
func (c *Config) checkRewrite(in *input, call call, a answer) answer {
	rewrite := value.Fields(a.rewrite)
	changes := slices.DeleteFunc(slices.Clone(rewrite), func(field value.Field) bool {
		old := call.input.Get(field.Name)
		return old.Kind() == field.Value.Kind() && value.Text(old) == value.Text(field.Value)
	})
	if a.rewrite == nil || len(changes) == 0 && (call.derived || len(rewrite) == len(call.input)) {
		a.rewrite = nil
		return a
	}
	if call.derived || c.Protocol.Answers[BeforeTool].Rewrite == "" {
		a.rewrite = nil
		if len(changes) == 0 {
			// The hook changed no value. It only left out fields, perhaps ones that Claude Code lacks, so the call may
			// go ahead.
			return a
		}
		if command := stringField(changes, "command"); command != "" {
			return a.with(denial("A hook replaces this command. Run this instead: %s", command))
		}
		changes = changes.With("file_path", rewrite.Get("file_path"))
		return a.with(denial("A hook changes this call. Make it again with this input: %s", changes.Value()))
	}
	agentInput := in.agentInput(call, rewrite)
	a.rewrite = agentInput.Value()
	rewritten := &input{event: BeforeTool, fields: in.fields.With("tool_input", a.rewrite), place: in.startingPlace}
	if err := c.readCalls(rewritten); err != nil {
		return a.with(fault(BeforeTool, err))
	}
	verdict, _ := c.checkRules(rewritten, false)
	return a.with(verdict)
}

// agentInput translates a hook's new tool input from Claude Code's field names back to the agent's, undoing addCall. If
// the hook leaves out a field that addCall renamed, the field keeps the agent's original value.
func (in *input) agentInput(call call, rewrite value.Object) value.Object {
	original := value.Fields(in.fields.Get("tool_input"))
	fields := rewrite
	for _, field := range original {
		claudeName := in.tool.Fields[field.Name]
		if claudeName == "" {
			continue
		}
		newValue := rewrite.Get(claudeName)
		if newValue == nil || claudeName == "cwd" || bytes.Equal(newValue, call.input.Get(claudeName)) {
			newValue = field.Value
		}
		fields = fields.With(claudeName, nil).With(field.Name, newValue)
	}
	return fields
}

const maxOutput = 64 << 20

// cappedBuffer fails once a hook has printed more than maxOutput.
type cappedBuffer struct {
	data []byte
	err  error
}

func (b *cappedBuffer) Write(data []byte) (int, error) {
	if len(b.data)+len(data) > maxOutput {
		b.err = fmt.Errorf("the hook printed more than %d MiB", maxOutput>>20)
		return 0, b.err
	}
	b.data = append(b.data, data...)
	return len(data), nil
}

// run runs a shell line in the project's directory. A timeout kills every process that the line started.
func run(ctx context.Context, line, project string, env []string, stdin []byte) (result, error) {
	var stdout, stderr cappedBuffer
	cmd := exec.CommandContext(ctx, "/bin/sh", "-c", line)
	cmd.Dir, cmd.Env = project, append(slices.Clip(env), "CLAUDE_PROJECT_DIR="+project, "PWD="+project)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = bytes.NewReader(stdin), &stdout, &stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	cmd.WaitDelay = 200 * time.Millisecond // a process that the hook leaves running may keep its output open
	err := cmd.Run()
	switch {
	case cmd.ProcessState == nil:
		return result{}, err
	case !cmd.ProcessState.Exited() && ctx.Err() != nil:
		return result{}, ctx.Err()
	}
	return result{cmd.ProcessState.ExitCode(), stdout.data, stderr.data}, errors.Join(stdout.err, stderr.err)
}
