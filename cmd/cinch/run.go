package main

import (
	"fmt"
	"os"
	"slices"
	"syscall"

	"cinch/cmd/internal/app"
	"cinch/emitters"
	"cinch/emitters/secrets"
)

type runCmd struct {
	Name string   `arg:"" name:"profile|agent" help:"A profile of the source, or an agent's id."`
	Args []string `arg:"" optional:"" help:"Arguments for the agent, after --."`
}

func (*runCmd) Help() string {
	return `The agent gets the profile's home and variables, and the secrets that it cannot fetch by itself. No file
is changed, so agents in other terminals keep their accounts.

Examples:
  cinch run work
  cinch run work -- --resume
  cinch run opencode`
}

func (c *runCmd) Run(a *app.App) error {
	launch, err := a.Launch(c.Name, func(secret emitters.Secret) (string, error) {
		// The secret's command gets standard input only from a terminal, where the user may have to unlock a password
		// manager. Piped input is left for the agent.
		if info, err := os.Stdin.Stat(); err != nil || info.Mode()&os.ModeCharDevice == 0 {
			return secrets.Fetch(secret.Name, secret.Command, nil, os.Stderr)
		}
		return secrets.Fetch(secret.Name, secret.Command, os.Stdin, os.Stderr)
	})
	if err != nil {
		return err
	}
	if err := a.Err.Flush(); err != nil {
		return err
	}
	// Exec returns only if it fails. If it succeeds, cinch's open files are closed, which releases cinch's locks.
	err = syscall.Exec(launch.Program, slices.Concat(launch.Command, c.Args), launch.Env)
	return fmt.Errorf("cannot start %s: %w", launch.Program, err)
}
