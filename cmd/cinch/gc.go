package main

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"cinch/cmd/internal/app"
	"cinch/cmd/internal/report"
	"cinch/generations"
	"cinch/internal/plural"
	"cinch/internal/workspace"
	"cinch/switch/scope"
)

type gcCmd struct {
	Keep      *int `placeholder:"N" help:"Drop all generations but the last N."`
	OlderThan *age `placeholder:"AGE" help:"Drop the generations older than this, such as 30d or 12h."`
}

func (*gcCmd) Help() string {
	return `Without flags it drops no generation. With both flags it drops only the generations that both select. It
always keeps the current generation, the originals and the backups. It deletes a fetched input when no known source
pins it.

Examples:
  cinch gc
  cinch gc --keep 20
  cinch gc --older-than 30d`
}

// age is a duration that may also be given in days or weeks.
type age time.Duration

func (d *age) UnmarshalText(text []byte) error {
	parsed, err := time.ParseDuration(string(text))
	for suffix, days := range map[string]time.Duration{"d": 1, "w": 7} {
		if number, ok := strings.CutSuffix(string(text), suffix); ok {
			var n uint64
			n, err = strconv.ParseUint(number, 10, 13) // 13 bits allow 8191 weeks, too few to overflow a Duration
			parsed = time.Duration(n) * days * 24 * time.Hour
		}
	}
	if err != nil || parsed < 0 {
		return fmt.Errorf("%q is not an age; write one like 30d, 2w or 12h", text)
	}
	*d = age(parsed)
	return nil
}

func (c *gcCmd) Run(a *app.App) error {
	if c.Keep != nil && *c.Keep < 0 {
		return workspace.Usage("--keep cannot be negative")
	}
	keep := scope.Retention{Keep: c.Keep, OlderThan: (*time.Duration)(c.OlderThan), Owner: a.Owner}
	collected, freed, err := a.Collect(keep)
	if err != nil {
		return err
	}
	if a.JSON {
		return report.WriteJSON(a.Out, &struct {
			report.Head
			*scope.Collected
			Inputs int `json:"inputs"`
		}{Collected: collected, Inputs: freed})
	}
	for _, owner := range slices.Sorted(maps.Keys(collected.Dropped)) {
		dropped := plural.Count(len(collected.Dropped[owner]), "generation")
		a.Out.Line("Dropped %s of %s.", dropped, generations.OwnerInWords(owner))
	}
	what := plural.Count(collected.Generations+collected.Objects, "object")
	if freed > 0 {
		what += " and " + plural.Count(freed, "input")
	}
	if collected.Generations+collected.Objects+freed == 0 {
		a.Out.Line("Nothing to free.")
	} else {
		a.Out.Line("Freed %s (%.1f MB).", what, float64(collected.Bytes)/1e6)
	}
	return nil
}
