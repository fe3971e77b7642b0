package main

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"cinch/cmd/internal/app"
	"cinch/cmd/internal/report"
	"cinch/internal/workspace"
	"cinch/internal/workspace/inventory"
)

type explainCmd struct {
	Subject string `arg:"" name:"path|item" help:"An item, or the path of a file or directory that an agent reads."`
}

func (*explainCmd) Help() string {
	return `For each entry it shows the file and line in the source, the owner, and the generation that last changed
the entry. It needs no source, but before the first switch it answers from the source. A path inside a project
selects that project. If a file in the working directory has the name that you give, the name is read as a path. It
exits with code 1 if cinch owns nothing there.

Examples:
  cinch explain skills.review
  cinch explain ~/.claude/settings.json
  cinch explain ~/.codex/skills/review/SKILL.md
  cinch explain .mcp.json --json`
}

func (c *explainCmd) Run(a *app.App) error {
	path, list, err := c.find(a)
	if err != nil {
		return err
	}
	if a.JSON {
		return report.WriteJSON(a.Out, &struct {
			report.Head
			Path    string                `json:"path"`
			Entries []inventory.Explained `json:"entries"`
		}{Path: path, Entries: list})
	}
	site, _ := a.Site() // cannot fail: Site has already succeeded in find
	a.Out.Page(func() { report.WriteExplained(a.Out, site, list) })
	return nil
}

// find returns the entries for the argument, which names an item or a path. If the argument is read as a path, find
// also returns its absolute form.
func (c *explainCmd) find(a *app.App) (path string, list []inventory.Explained, err error) {
	var noItem error
	if _, err := os.Lstat(c.Subject); errors.Is(err, fs.ErrNotExist) && strings.IndexAny(c.Subject, "/~.") != 0 {
		// The search for an item uses a separate workspace. If no item is found, the argument is tried as a path, and
		// a.Workspace must then still be free to open the project that contains the path.
		w := workspace.New(a.Ctx, a.Options)
		defer w.Close()
		list, err = inventory.ExplainItem(w, c.Subject)
		if err == nil && len(list) == 0 {
			err = fmt.Errorf("%s is not live; `cinch diff --only %[1]s` shows what a switch would add", c.Subject)
		}
		if !errors.Is(err, workspace.ErrNoItem) {
			return "", list, err
		}
		noItem = err // the argument may still be the path of an entry whose file was deleted
	}
	if path, err = a.UseProjectOf(c.Subject); err != nil {
		return "", nil, err
	}
	if list, err = inventory.Explain(a.Workspace, path); err == nil && len(list) == 0 {
		site, _ := a.Site() // cannot fail: Site has already succeeded in UseProjectOf
		err = cmp.Or(noItem, fmt.Errorf("cinch owns nothing at %s; "+
			"`cinch inventory` lists what it owns, and `cinch status --unmanaged` the rest", site.Short(path)))
	}
	return path, list, err
}
