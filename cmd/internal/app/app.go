// Package app has what all commands share: the output streams, the questions to the user, and the exit codes.
package app

import (
	"context"
	"os"
	"os/signal"
	"syscall"
	"time"

	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"

	"cinch/cmd/internal/report"
	"cinch/cmd/internal/term"
	"cinch/generations"
	"cinch/internal/workspace"
	"cinch/switch/live"
)

// Flags is the flags that several commands take.
type Flags struct {
	Source  string        `placeholder:"DIR" help:"The source: its directory, or its agentic.toml."`
	Project bool          `help:"Work on the project around the working directory."`
	Owner   string        `placeholder:"NAME" help:"The owner of the entries and generations; by default the source's."`
	Agent   []string      `placeholder:"ID" help:"Only these agents; the others keep what they have."`
	Locked  bool          `help:"Fail if an input is not pinned, and do not write agentic.lock."`
	JSON    bool          `help:"Print one JSON object."`
	Wait    time.Duration `default:"10s" placeholder:"TIME" help:"How long to wait for another cinch (default: 10s)."`
	Verbose bool          `short:"v" help:"Log each step on stderr, and the stack of an internal error."`
}

// App is one run of cinch, at a terminal or in a script.
type App struct {
	*workspace.Workspace
	JSON     bool
	Out, Err *term.Stream

	verbose bool
}

// New returns the App for one run of cinch, with the given environment and output files.
func New(env live.Environment, stdout, stderr *os.File) *App {
	a := &App{Out: term.NewStream(stdout, env.Get), Err: term.NewStream(stderr, env.Get)}
	a.Workspace = workspace.New(context.Background(), workspace.Options{
		Env: env, OwnsProcess: true, Progress: a.Err.Progress, CatchSignals: a.catchSignals,
		Attended: a.Err.Terminal && term.IsTerminal(os.Stdin),
		Note:     func(text string) { report.WriteNotes(a.Err, []string{text}) },
	})
	return a
}

// catchSignals makes Ctrl-C cancel Ctx instead of killing the process, so that unfinished work can be undone. The
// handler stays until the process ends.
func (a *App) catchSignals() {
	if a.Ctx.Done() == nil {
		a.Ctx, _ = signal.NotifyContext(a.Ctx, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	}
}

// Configure applies the parsed flags, and checks that each --agent names a known agent.
func (a *App) Configure(command string, flags Flags) error {
	a.Command, a.JSON, a.verbose = command, flags.JSON, flags.Verbose
	a.Source, a.Project, a.Owner = flags.Source, flags.Project, flags.Owner
	a.Out.InProject, a.Err.InProject = flags.Project, flags.Project
	if flags.Source != "" && command != "init" { // after init, this source is the default and needs no flag
		word := generations.ShellWord(flags.Source)
		a.Out.Source, a.Err.Source = word, word
	}
	a.Agent, a.Locked, a.Wait = flags.Agent, flags.Locked, flags.Wait
	if flags.Verbose {
		encoding := zap.NewDevelopmentEncoderConfig()
		encoding.EncodeTime = zapcore.TimeEncoderOfLayout("15:04:05.000000")
		a.Log = zap.New(zapcore.NewCore(zapcore.NewConsoleEncoder(encoding), zapcore.Lock(os.Stderr), zap.DebugLevel))
	}
	return a.CheckAgents(flags.Agent...)
}
