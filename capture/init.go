package capture

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"cinch/build/source"
	"cinch/capture/draft"
	"cinch/capture/homes"
	"cinch/emitters"
	"cinch/generations"
	"cinch/internal/disk"
	"cinch/internal/value"
	"cinch/internal/workspace"
)

const schemaName = "agentic.schema.json"

// InitOptions says where a new source goes, and where it comes from.
type InitOptions struct {
	// Dir is the new source's directory. If it is "", the source goes where cinch looks for one.
	Dir string
	// From is the URL of a repository to clone; "" imports the agents' homes.
	From string
	// Profiles lists more homes to import.
	Profiles []source.Profile
	// Share gives every item to every installed agent.
	Share bool
	// Keep lists the IDs of items to import although they seem to hold a credential.
	Keep []string
}

// Init makes the user's or the project's source. It changes no agent's file.
func Init(w *workspace.Workspace, o InitOptions) (*Created, error) {
	// Lock before looking at any file, since taking the lock also undoes an earlier run that was interrupted.
	s, err := w.Lock()
	if err != nil {
		return nil, err
	}
	dir, err := newSourceDir(w, o.Dir)
	if err != nil {
		return nil, err
	}
	var tongs *tongsInstall
	if o.From == "" {
		tongs, err = findTongs(w, dir, o.Dir != "" || w.Source != "")
	}
	if err == nil && tongs == nil {
		err = checkVacant(w, s.Site, dir)
	}
	if err != nil {
		return nil, err
	} else if o.From != "" {
		return fromGit(w, s, o.From, dir)
	}
	own, err := s.Owner(generations.DefaultOwner)
	if err == nil {
		err = checkUnmanaged(s.Site, own)
	}
	if err != nil {
		return nil, err
	} else if tongs != nil {
		return tongs.takeOver(o.Profiles)
	}
	return fromHomes(w, dir, o)
}

// fromHomes makes a source in dir from what the homes hold. It records claims in the ledger, so that the next switch
// may replace the imported items without asking.
func fromHomes(ws *workspace.Workspace, dir string, o InitOptions) (*Created, error) {
	base, err := draft.Open(filepath.Join(dir, source.FileName))
	if err != nil {
		return nil, err
	}
	w, err := newRun(ws, Options{Keep: o.Keep}, o.Share).importAll(base, o.Profiles)
	if err != nil {
		return nil, err
	} else if err := errors.Join(w.completeStarter(), recordPlace(ws, w.draft, base.Dir)); err != nil {
		return nil, err
	}
	created := w.created()
	w.describe(created)
	if err := w.describeProject(created); err != nil {
		return nil, err
	}
	if err := commitNewSource(ws, w.draft, w.commit); err != nil {
		return nil, err
	}
	// If this fails, a capture before the first switch takes only edits, and no new items. That switch tries again.
	_ = homes.SaveBefore(w.scope, ws.Machine(w.site), w.next)
	return created, nil
}

// importAll writes an agentic.toml without items into a copy of base, and captures all that the homes hold into that
// copy. The returned writer has the draft to commit.
func (r *run) importAll(base *draft.Draft, profiles []source.Profile) (*writer, error) {
	r.isNewSource, r.known, r.agents = true, r.ws.Agents(), r.ws.Agent
	if len(r.agents) == 0 {
		r.agents = r.known.IDs()
	}
	if err := r.start(base, profiles); err != nil {
		return nil, err
	}
	l, err := r.scope.Ledger()
	if err != nil {
		return nil, err
	}
	installed := filter(homes.Open(r.site, r.scope.Reader(), r.facts.Targets), r.isInstalled)
	if err := r.readHomes(installed, homes.OwnedIn(r.site, l)); err != nil {
		return nil, err
	}
	r.chooseAgents(installed, profiles)
	if err := r.writeStarter(base, profiles); err != nil {
		return nil, err
	}
	r.proposeNew()
	return r.finish()
}

// start loads a source that lists r.agents and has no items, and uses it to find the homes of those agents.
func (r *run) start(base *draft.Draft, profiles []source.Profile) (err error) {
	if r.scope, err = r.ws.Scope(); err != nil {
		return err
	} else if r.pins, err = r.ws.OpenPins(base.Main); err != nil {
		return err
	}
	r.site = r.scope.Site
	// A Common definition stands for a directory of skills that many agents read, such as ~/.agents/skills. Read it
	// even if --agent does not name it, since the named agents may load those skills.
	for _, agent := range r.known.All() {
		if agent.Skills.Common && !slices.Contains(r.agents, agent.ID) {
			r.agents = append(slices.Clip(r.agents), agent.ID)
		}
	}
	if err := r.writeStarter(base, profiles); err != nil {
		return err
	}
	r.facts, err = r.gather(r.src, nil)
	return err
}

// writeStarter makes a copy of base with an agentic.toml that names the agents and has no items.
func (r *run) writeStarter(base *draft.Draft, profiles []source.Profile) (err error) {
	d := base.Copy()
	heading := "#:schema ./" + schemaName + "\n" +
		"# The setup of all your coding agents. After a change, run `cinch switch`."
	if r.ws.Project {
		heading = "# The setup of this project's coding agents. After a change, run `cinch switch --project`."
	}
	lines := []string{
		heading,
		keyLine([]string{"schema"}, value.Quote(source.SchemaCinch)),
		keyLine([]string{"harnesses"}, value.Strings(r.agents)),
	}
	var definitions []string
	for _, id := range r.agents {
		if text := r.known.Find(id).Definition; text != "" {
			definitions = append(definitions, "definitions/"+id+".toml")
			err = cmp.Or(err, d.Write(definitions[len(definitions)-1], []byte(text)))
		}
	}
	if definitions != nil {
		lines = append(lines, keyLine([]string{"definitions"}, value.Strings(definitions)))
	}
	for _, p := range profiles {
		lines = append(lines, "\n["+dotted("profiles", p.Name)+"]",
			keyLine([]string{"harness"}, value.Quote(p.Agent)),
			keyLine([]string{"config_dir"}, value.Quote(string(p.Home))))
	}
	if err = cmp.Or(err, d.Write(source.FileName, []byte(strings.Join(lines, "\n")+"\n"))); err != nil {
		return err
	} else if r.src, err = r.load(d); err != nil {
		return err
	}
	r.sources, err = openSources(d, r.src)
	return err
}

// isInstalled reports whether a home's agent is in use. Usually the home's existence shows that. In a project, or in a
// home inside another agent's, the agent also needs a file that no other agent writes or that is in its own directory.
// The default agents, and all agents when --agent is given, always count.
func (r *run) isInstalled(h *homes.Home) bool {
	targets := r.facts.Targets
	first := slices.IndexFunc(targets, func(other emitters.Target) bool { return h.Home.Within(other.Home) })
	if len(r.ws.Agent) > 0 || h.Agent.Skills.Common || slices.Contains(source.DefaultAgents(), h.Agent.ID) ||
		!h.Project && targets[first].Agent == h.Agent {
		return true
	}
	fills := func(t *emitters.Target, f emitters.Feature, at generations.Path) bool {
		isHere := func(p emitters.Place) bool { return !p.Borrowed && t.Path(p.Path) == at }
		return slices.ContainsFunc(t.Places(f), isHere)
	}
	return slices.ContainsFunc(emitters.Features, func(f emitters.Feature) bool {
		return slices.ContainsFunc(h.Places(f), func(p emitters.Place) bool {
			at := h.Path(p.Path)
			inHome := at.Within(h.Home)
			isAlone := !slices.ContainsFunc(targets, func(other emitters.Target) bool {
				return other.Agent != h.Agent && fills(&other, f, at)
			})
			return !p.Borrowed && !isAbsent(r.site.Abs(at)) && (isAlone || inHome && targets[first].Agent == h.Agent)
		})
	})
}

// chooseAgents sets r.agents and r.targets for a new source. It picks the agents whose homes hold an item, and those
// that --agent or a profile names. With --share, in a project, or if that leaves none, it picks all installed agents.
func (r *run) chooseAgents(installed []*homes.Home, profiles []source.Profile) {
	chosen := slices.Concat(r.ws.Agent, mapped(profiles, func(p source.Profile) string { return p.Agent }))
	for _, item := range r.contents.Items {
		if !item.State {
			chosen = append(chosen, item.Target.Agent.ID)
		}
	}
	for _, h := range installed {
		if r.holdsThroughLink(h) {
			chosen = append(chosen, h.Agent.ID)
		}
	}
	holdsNothing := !slices.ContainsFunc(chosen, func(id string) bool { return !r.known.Find(id).Skills.Common })
	for _, h := range installed {
		if (r.share || h.Project || holdsNothing) && !h.Agent.Skills.Common {
			chosen = append(chosen, h.Agent.ID)
		}
	}
	if len(chosen) == 0 {
		chosen = source.DefaultAgents()
	}
	r.agents = filter(r.known.IDs(), func(id string) bool { return slices.Contains(chosen, id) })
	for _, h := range installed {
		if slices.Contains(r.agents, h.Agent.ID) {
			r.targets = append(r.targets, h.Target)
		}
	}
}

// holdsThroughLink reports whether any item was found at the path of a home's own instructions or skills. Such an item
// may count as another agent's if a symlink joins the two, as in ~/.codex/AGENTS.md -> ../.claude/CLAUDE.md.
func (r *run) holdsThroughLink(h *homes.Home) bool {
	return slices.ContainsFunc(slices.Concat(h.Places(emitters.Instructions), h.Places(emitters.Skills)),
		func(place emitters.Place) bool {
			isThere := func(item *homes.Item) bool { return item.Path.Within(h.Path(place.Path)) }
			return !place.Borrowed && place.Path.InAgentsHome() && slices.ContainsFunc(r.contents.Items, isThere)
		})
}

// completeStarter adds examples of the sections that the draft does not use, and the files that editors and git need.
func (w *writer) completeStarter() error {
	for _, example := range []struct {
		feature emitters.Feature
		text    string
	}{
		{emitters.Instructions, "What every agent is told at its start:\n" +
			"[instructions]\nfiles = [\"instructions/common.md\"]"},
		{emitters.Skills, "Each directory in skills/ that has a SKILL.md; `cinch add GIT-URL` pins other people's:\n" +
			"[skills]\ndirs = [\"skills\"]"},
		{emitters.Servers, "An MCP server. Secrets stay in your environment; only their names go here:\n" +
			"[mcp_servers.issues]\ncommand = [\"issues-mcp\", \"--stdio\"]\nenv = [\"ISSUES_TOKEN\"]"},
		{emitters.Hooks, "A hook, for every agent that has the event:\n" +
			"[hooks.format]\non = [\"after-tool\"]\ntools = [\"edit\"]\ncommand = \"make format\""},
		{emitters.Settings, "Keys of an agent's own settings; those under defaults may be changed in the agent:\n" +
			"[defaults.claude]\nmodel = \"opus\""},
	} {
		if w.counts[example.feature] == 0 {
			w.appendToMain("\n# " + strings.ReplaceAll(example.text, "\n", "\n# ") + "\n")
		}
	}
	// The example of [inherits] helps only if items are narrowed, and they are not with one agent or with --share.
	if agents := filter(w.agents, func(id string) bool { return !w.known.Find(id).Skills.Common }); len(agents) > 1 &&
		!w.share {
		example := "\n# One line gives an agent, new or not, all that is narrowed to others:\n" +
			"# [inherits]\n# %s = [%q]\n"
		w.appendToMain(fmt.Sprintf(example, agents[1], agents[0]))
	}
	files := map[string][]byte{".gitignore": []byte(source.LocalFileName + "\n")}
	if !w.ws.Project { // a project gets no schema file, which would add thousands of lines to its repository
		schema, err := source.Schema(w.known.IDs())
		w.fail(err)
		files[schemaName] = schema
	}
	for name, data := range files {
		kind, err := w.draft.Type(name)
		if w.fail(err); err == nil && kind == disk.Absent {
			w.fail(w.draft.Write(name, data))
		}
	}
	return w.err
}
