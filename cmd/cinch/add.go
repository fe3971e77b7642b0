package main

import (
	"cmp"
	"os"
	"strings"

	"cinch/build/inputs"
	"cinch/capture/edit"
	"cinch/cmd/internal/app"
	"cinch/cmd/internal/report"
	"cinch/emitters"
	"cinch/internal/disk"
	"cinch/internal/workspace"
)

type addCmd struct {
	Repository string   `arg:"" help:"A git URL or path, OWNER/REPO[@REF] on GitHub, or a folder's web address."`
	Skill      []string `placeholder:"NAME" help:"Add this skill; repeat it for more."`
	Subagent   []string `placeholder:"NAME" help:"Add this subagent; repeat it for more."`
	Command    []string `placeholder:"NAME" help:"Add this command; repeat it for more."`
	Plugin     []string `placeholder:"NAME" help:"Add this plugin of its marketplace; repeat it for more."`
	All        bool     `help:"Add all skills, subagents and commands without asking."`
	List       bool     `xor:"editing" help:"Show what the repository has, and change nothing."`
	Name       string   `placeholder:"NAME" help:"The input's name; by default the repository's."`
	Ref        string   `placeholder:"REF" help:"A branch, tag or commit; by default the repository's HEAD."`
	app.HiddenTextFlag
	app.EditFlags
}

func (*addCmd) Help() string {
	return `If you name no item, cinch asks on a terminal, and otherwise adds all skills, subagents and commands. A
NAME may be a pattern, or a path in the repository. The command edits agentic.toml and agentic.lock, but only if the
result builds. Run it again to add more items from the same commit.

Examples:
  cinch add team/skills --list
  cinch add team/skills@v2 --skill pdf --subagent reviewer --switch
  cinch add https://example.com/team/skills/tree/main/skills/pdf
  cinch add git@example.com:team/marketplace.git --name team --plugin lint`
}

func (c *addCmd) Run(a *app.App) error {
	if err := c.checkIsNoAgent(a); err != nil {
		return err
	}
	addresses, err := c.addresses()
	if err != nil {
		return err
	}
	var e *edit.Edit
	if c.List {
		e, err = edit.OpenToList(a.Workspace)
	} else {
		e, err = edit.Open(a.Workspace, c.DryRun)
	}
	if err != nil {
		return err
	}
	offer, err := e.Fetch(c.Name, addresses)
	if err != nil {
		return err
	} else if c.List && a.JSON {
		return report.WriteJSON(a.Out, report.NewOffer(offer))
	} else if c.List {
		a.Out.Page(func() { report.NewOffer(offer).Write(a.Out) })
		return nil
	}
	chosen, err := offer.Find(map[emitters.Feature][]string{
		emitters.Skills: c.Skill, emitters.Subagents: c.Subagent,
		emitters.Commands: c.Command, emitters.Plugins: c.Plugin,
	})
	if err == nil && chosen == nil && !c.All {
		chosen, err = a.PickItems(offer.Offered)
	} else if chosen != nil && c.All {
		err = workspace.Usage("give either --all or the items to take")
	}
	if err != nil {
		return err
	}
	added, err := e.Add(offer, chosen, a.AcceptHidden(c.HiddenTextFlag))
	if err != nil {
		return err
	}
	return a.FinishEdit(e, c.EditFlags, func() report.EditReport { return report.NewAdd(added) })
}

// checkIsNoAgent refuses an argument that is an agent's id, as in `cinch add codex`, unless a local path has that name.
// The error says how to set up an agent.
func (c *addCmd) checkIsNoAgent(a *app.App) error {
	id := strings.ToLower(c.Repository)
	if !a.Agents().Has(id) {
		return nil
	}
	if info, err := disk.Stat(c.Repository); err != nil || info.Type != disk.Absent {
		return err
	}
	return workspace.Usage("`cinch add` takes a git repository, and %s is an agent. To set it up, add %[1]q to "+
		"harnesses in agentic.toml, and run `cinch switch`", id)
}

// addresses returns the repositories that the argument can mean. An argument such as team/skills means a repository on
// GitHub, unless a local directory has that path.
func (c *addCmd) addresses() ([]inputs.Address, error) {
	addresses := inputs.ParseAddress(c.Repository, c.Ref)
	if err := cmp.Or(inputs.CheckURL(c.Repository), inputs.CheckRef(addresses[0].Ref)); err != nil {
		return nil, workspace.Usage("%v", err)
	}
	here, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	local := inputs.Anchor(c.Repository, here)
	if addresses[0].Git != c.Repository && local != c.Repository {
		if info, err := disk.Stat(local); err != nil || info.Type == disk.Absent {
			return addresses, err
		}
	} else if local == c.Repository {
		return addresses, nil
	}
	return []inputs.Address{{Git: local, Ref: c.Ref, Path: "."}}, nil
}
