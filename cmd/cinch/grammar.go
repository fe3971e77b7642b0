package main

import (
	"reflect"
	"strings"

	"github.com/alecthomas/kong"

	"cinch/cmd/internal/app"
)

// withoutCommands is the part of cli that is common to all commands.
type withoutCommands struct {
	*app.Flags `group:"common"`
}

// BeforeApply is called by kong. Like cli.BeforeApply, it refuses a common flag that the command would ignore.
func (*withoutCommands) BeforeApply(ctx *kong.Context) error { return new(cli).BeforeApply(ctx) }

// grammarFor returns the arguments for kong.New that make kong parse into line. If word, the first argument, names a
// command, kong is given only that command: building kong's model of all commands takes a sixth of a short run's time.
// `cinch completion` needs the whole model, and so gets every command.
func (line *cli) grammarFor(word string) (grammar any, commands kong.Option) {
	for field, command := range reflect.ValueOf(line).Elem().Fields() {
		_, isCommand := field.Tag.Lookup("cmd")
		if isCommand && word == strings.ToLower(field.Name) && word != "completion" {
			return &withoutCommands{&line.Flags},
				kong.DynamicCommand(word, field.Tag.Get("help"), "", command.Addr().Interface(), string(field.Tag))
		}
	}
	return line, kong.OptionFunc(func(*kong.Kong) error { return nil })
}
