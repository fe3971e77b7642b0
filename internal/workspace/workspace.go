// Package workspace connects the packages build and switch for one run. It finds the home or project, loads and
// builds the source, and opens the scope. It knows no flag and no terminal.
package workspace

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"time"

	"go.uber.org/zap"

	"cinch/build/inputs"
	"cinch/generations"
	"cinch/switch/live"
	"cinch/switch/scope"
)

// Options says what a run works on.
type Options struct {
	// Source is the source's directory or its agentic.toml. If it is "", SourcePlace picks the default.
	Source string
	// Bundle, if set, holds the source's files, in place of Source.
	Bundle fs.FS
	// Dir is where the search for a project's root starts. If it is "", the working directory is used.
	Dir string
	// Project makes the run work on the project that contains Dir, and not on the user's homes.
	Project bool
	// Owner names the owner whose entries the run works on. If it is "", the source's owner is used.
	Owner string
	// Agent lists the only agents to work on; nil is all of them.
	Agent []string
	// Locked makes an input that has no pin an error, and keeps agentic.lock from being written.
	Locked bool
	// Attended is set if a person is there to answer git's prompts.
	Attended bool
	// Wait is how long to wait for a lock that another cinch holds.
	Wait time.Duration
	// Command is the name of the command, such as "switch". Another cinch that waits for this run's lock shows it.
	Command string
	// OwnsProcess is set if the program is cinch itself. The run may then tune the
	// garbage collector, and install the program as the adapter for hooks.
	OwnsProcess bool
	Env         live.Environment
	Log         *zap.Logger
	// Note shows the user a message that is not part of the result.
	Note func(text string)
	// Progress announces slow work, until done is called.
	Progress func(label string) (done func())
	// CatchSignals is called before work that needs cleanup if a signal such as Ctrl-C interrupts it. It may replace
	// Workspace.Ctx with a context that the signal cancels.
	CatchSignals func()
}

// Workspace is one run of cinch. It is not safe for concurrent use.
type Workspace struct {
	Options
	// Ctx cancels the run's work.
	Ctx context.Context

	site   generations.Site
	scope  *scope.Scope
	locked bool
	// storeLocked is set once LockStore has locked the store without the scope.
	storeLocked bool
	pins        *inputs.Pins
}

// New starts a run. The options' log and functions may be nil.
func New(ctx context.Context, o Options) *Workspace {
	if o.Log == nil {
		o.Log = zap.NewNop()
	}
	if o.Note == nil {
		o.Note = func(string) {}
	}
	if o.Progress == nil {
		o.Progress = func(string) func() { return func() {} }
	}
	if o.CatchSignals == nil {
		o.CatchSignals = func() {}
	}
	return &Workspace{Options: o, Ctx: ctx}
}

// Close releases what the run holds.
func (w *Workspace) Close() {
	if w.scope != nil {
		w.scope.Close()
	}
}

// Only returns a filter that accepts the targets of the agents in Agent. It is nil if Agent is empty.
func (w *Workspace) Only() func(generations.Target) bool {
	if len(w.Agent) == 0 {
		return nil
	}
	return func(t generations.Target) bool { return slices.Contains(w.Agent, t.Agent) }
}

// ErrUsage means that a request is invalid on any machine, such as two flags that exclude each other.
var ErrUsage = errors.New("usage")

// Usage describes a mistake in a request. The result is an ErrUsage.
func Usage(format string, args ...any) error { return usage{fmt.Errorf(format, args...)} }

type usage struct{ error }

func (usage) Is(target error) bool { return target == ErrUsage }
