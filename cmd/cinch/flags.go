package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/alecthomas/kong"
)

// takesFlag reports whether a command or subcommand takes a flag. If no command is named yet, it accepts every common
// flag.
func takesFlag(command *kong.Node, flag *kong.Flag) bool {
	for ; command != nil && command.Parent != nil; command = command.Parent {
		if root := command.Parent; root.Parent == nil && slices.Contains(root.Flags, flag) {
			return takesCommonFlag(command.Name, flag.Name)
		}
	}
	return true
}

// BeforeApply is called by kong. It refuses a common flag that the command would ignore.
func (*cli) BeforeApply(ctx *kong.Context) error {
	for _, step := range ctx.Path {
		if step.Flag != nil && !takesFlag(ctx.Selected(), step.Flag) {
			return fmt.Errorf("%s does not take --%s", commandName(ctx), step.Flag.Name)
		}
	}
	return nil
}

// printHelp is kong's help, without the common flags that the command does not take.
func printHelp(options kong.HelpOptions, ctx *kong.Context) error {
	for _, flag := range ctx.Model.Flags {
		flag.Hidden = !takesFlag(ctx.Selected(), flag)
	}
	return kong.DefaultHelpPrinter(options, ctx)
}

func commandName(ctx *kong.Context) string {
	name, _, _ := strings.Cut(ctx.Command(), " ")
	return name
}

// takesCommonFlag reports whether a command takes one of the common flags.
func takesCommonFlag(command, flag string) bool {
	return slices.Contains(strings.Fields(everyCommandTakes+" "+commonFlags[command]), flag)
}
