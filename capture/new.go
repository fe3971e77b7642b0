package capture

import (
	"path"
	"slices"
	"strings"

	"cinch/build/source"
	"cinch/capture/homes"
	"cinch/emitters"
	"cinch/generations"
	"cinch/internal/value"
	"cinch/internal/workspace"
	"cinch/switch/plan"
)

// readHomes fills r.contents with the items of the homes. It leaves out the entries in owned, which cinch wrote, but
// for the one owner whose entries --into copies.
func (r *run) readHomes(all []*homes.Home, owned *homes.Owned) error {
	defer r.ws.Progress("Reading the agents' homes")()
	r.contents.Scope, r.contents.Owned = r.scope, owned
	r.contents.Kept = words(r.sources.layers[0].get(source.KeepKey))
	return r.contents.Read(r.ws.Ctx, all)
}

// had reports whether the home had value at an entry's address before the first switch. A nil value matches any.
func (r *run) had(e *generations.Entry, value value.JSON) bool {
	return !r.isNewSource && r.before[e.Target].Had(e, value)
}

// asksFor reports whether --only or --keep names a proposal.
func (r *run) asksFor(p *proposal) bool { return r.contents.AsksFor(p.ID, p.entry.Item) }

// choose applies --only and --keep, and fails if one of their IDs names nothing. With --only it drops the proposals
// that are not named. Without --only it skips those that the home had before the first switch, unless --keep names
// them.
func (r *run) choose() error {
	only := r.contents.Only
	for i, id := range slices.Concat(only, r.contents.Keep) {
		flag, wish := "--only", homes.Selection{Only: []string{id}}
		if i >= len(only) {
			flag, wish = "--keep", homes.Selection{Keep: wish.Only}
		}
		isProposed := func(p *proposal) bool { return wish.AsksFor(p.ID, p.entry.Item) }
		isPlanned := func(e *plan.Entry) bool { return wish.AsksFor(e.ID(), e.Item) }
		if !slices.ContainsFunc(r.proposals, isProposed) &&
			(r.plan == nil || !slices.ContainsFunc(r.plan.Entries, isPlanned)) {
			return workspace.Usage("%s %s: no such entry or item; `cinch capture --dry-run` prints the IDs", flag, id)
		}
	}
	r.proposals = filter(r.proposals, func(p *proposal) bool {
		switch {
		case r.asksFor(p):
			p.required, p.earlier = true, false
		case p.Stray && p.entry.Kind == generations.File:
		case len(only) > 0:
			return false
		case p.earlier:
			p.Skip("it was there before the first switch, so it is not an edit; --only imports it")
		}
		return true
	})
	return nil
}

func (r *run) pending() []*proposal {
	return filter(r.proposals, func(p *proposal) bool { return p.SkipReason == "" })
}

// proposeNew makes a proposal of each item that the source does not have yet.
func (r *run) proposeNew() {
	c := r.contents
	// Name last the hooks that are skipped or that predate the first switch. Otherwise such a hook could take the name
	// "format", and leave "format-2" for a hook that is captured.
	unasked := func(h *homes.Handler) bool { return h.SkipReason != "" || r.had(h.Found, nil) }
	used := r.hookNames()
	asked := filter(c.Hooks, func(h *homes.Handler) bool { return !unasked(h) })
	for _, table := range slices.Concat(hookTables(asked), hookTables(filter(c.Hooks, unasked))) {
		name := unique(used, table[0].Title())
		for _, h := range table {
			h.Found.Item = emitters.Hooks.Item(name)
		}
	}
	for _, s := range c.Settings {
		s.Found.Item = s.Section() + "." + strings.Join(s.Key, ".")
	}
	// If a key of a file cannot be read, no item of that file may be written in the form moved. A rollback could not
	// put the moved elements of a list back in their old order.
	damaged := map[generations.Path]bool{}
	for _, item := range c.Items {
		if item.Found.Kind == generations.Key && item.Found.Value == nil && !item.State {
			damaged[item.Path] = true
		}
	}
	proposals := map[*homes.Item]*proposal{}
	for _, item := range c.Items {
		if damaged[item.Path] {
			r.failed[item] |= moved
		}
		if r.isNewSource || !item.State {
			p := &proposal{Item: item, entry: item.Found, earlier: r.had(item.Found, nil)}
			proposals[item], r.proposals = p, append(r.proposals, p)
		}
	}
	// If the source already has a plugin's key under [settings], init left the plugin out. It then counts as older than
	// the first switch, and is captured only if the user names it.
	for _, p := range c.Plugins {
		setting := r.sourceKey(string(emitters.Settings), p.Target, p.Key)
		proposals[p.Item].earlier = proposals[p.Item].earlier || r.sources.defines(setting...)
	}
	if !r.isNewSource {
		r.keepNewText(proposals)
		r.skipClashes(proposals)
	}
}

// keepNewText reduces each instructions file to the text that was added since the first switch.
func (r *run) keepNewText(proposals map[*homes.Item]*proposal) {
	for _, file := range r.contents.Instructions {
		p := proposals[file.Item]
		if p == nil || r.asksFor(p) {
			continue
		}
		var passages []string
		for _, passage := range file.Passages {
			if text, ok := r.before[p.Target.ID()].NewText(p.entry, passage); !ok {
				file.Skip("text from before the first switch and newer text are mixed in it; " +
					"`cinch capture --only " + generations.ShellWord(p.ID) + "` imports all of it")
				p.earlier = false
			} else if text != "" {
				passages = append(passages, text)
			}
		}
		if passages != nil {
			p.earlier, file.Passages, file.Text = false, passages, strings.Join(passages, "\n\n")
		}
	}
}

// skipClashes skips the new items whose names the source uses for other items.
func (r *run) skipClashes(proposals map[*homes.Item]*proposal) {
	const nameTaken = "the source has another by this name; rename one of them, or give the source's to this agent"
	has := map[string]bool{}
	for _, e := range r.plan.Entries {
		has[e.Item] = true
	}
	// checkName skips an item whose name is taken in its feature f. If the name is taken in the rival feature, the item
	// does not go to every agent: some agents get a command as a skill, so the two would collide.
	checkName := func(item *homes.Item, f, rival emitters.Feature, name, file string) {
		for _, dir := range r.listedDirs(f) {
			has[f.Item(name)] = has[f.Item(name)] || r.sources.read(path.Join(dir, file)).exists
		}
		if has[f.Item(name)] {
			item.Skip(nameTaken)
		} else if has[rival.Item(name)] {
			r.failed[item] |= forAllAgents
		}
	}
	for _, s := range r.contents.Skills {
		checkName(s.Item, emitters.Skills, emitters.Commands, s.Name, path.Join(s.Name, emitters.SkillFile))
	}
	for _, p := range r.contents.Prompts {
		checkName(p.Item, p.Feature, emitters.Skills, p.Title, p.Title+".md")
	}
	for _, rule := range r.contents.Rules {
		checkName(rule.Item, emitters.ScopedRules, emitters.ScopedRules, rule.Title, rule.Title+".md")
	}
	for _, s := range r.contents.Servers {
		switch table := []string{string(emitters.Servers), s.Name}; {
		case s.Secret:
			s.Skip(s.SecretInValue(r.site, s.Value))
		case s.Off:
			s.Skip("it is turned off")
		case string(r.sources.layers[0].get(append(table, "enabled")...)) == "false" && r.asksFor(proposals[s.Item]):
			// Not a clash: init wrote this same server with enabled = false, and the capture replaces that table.
		case r.sources.defines(table...):
			s.Skip(nameTaken)
		}
	}
}

// newlyKept lists the IDs given to --keep that name one of proposals, and that are not in the source's keep list yet.
func (r *run) newlyKept(proposals []*proposal) []string {
	return filter(r.contents.Keep, func(id string) bool {
		isNamed := func(p *proposal) bool { return homes.Selection{Keep: []string{id}}.AsksFor(p.ID, "") }
		return !slices.Contains(r.contents.Kept, id) && slices.ContainsFunc(proposals, isNamed)
	})
}

// skipUnwritten gives a reason to each new item that the final draft does not manage.
func (w *writer) skipUnwritten() {
	for _, s := range toWrite(w, w.contents.Servers) {
		if s.Secret {
			s.Skip(s.SecretInValue(w.site, s.Value) + ". The server stays in the agent, and works as before. " +
				"The source has a copy without the credential, which cinch does not use while it has enabled = false")
		} else if s.Off {
			s.Skip("it is turned off, so the source has it with enabled = false")
		}
	}
	for _, s := range toWrite(w, w.contents.Skills) {
		for _, file := range s.LeftOut {
			w.proposals = append(w.proposals, &proposal{Item: file, entry: file.Found})
		}
	}
	w.proposals = filter(w.proposals, func(p *proposal) bool {
		if p.SkipReason == "" && !p.isEdit() && (w.proposalOf[p.Item] == nil || p.entry.Kind == generations.Tree &&
			p.entry.Section() == string(emitters.Files)) {
			// Nothing to report: this is a setting that was captured as a plugin, or a directory whose files have
			// proposals of their own.
			return false
		} else if !p.Stray || p.entry.Kind != generations.File || w.written[p.Item] != nil {
			p.earlier = p.earlier && (!p.Stray || p.SkipReason != "")
			return true
		}
		name := p.Path.RelativeTo(p.Target.Home)
		if top, _, _ := strings.Cut(name, "/"); !homes.HoldsItems(p.Target, top) {
			name = top
		}
		p.skip("no imported hook, setting or text has its path; `cinch capture --only %s` imports it anyway",
			generations.ShellWord(p.Target.ID()+":"+name))
		return len(w.contents.Only) == 0
	})
}

// dropCapturedText removes from the new instructions any text outside cinch's block that the source already has.
// Such text is in a file that cinch may not write, or was captured earlier and waits for the next switch to remove
// it.
func (r *run) dropCapturedText() error {
	for _, file := range r.contents.Instructions {
		setup, err := r.src.Setup(file.Target.Agent.ID, file.Target.Profiles)
		if err != nil {
			return err
		}
		drop := func(text string) {
			for i, passage := range file.Passages {
				file.Passages[i] = strings.Trim(strings.Replace("\n"+passage+"\n", "\n"+text+"\n", "\n", 1), "\n")
			}
		}
		for _, e := range r.plan.Entries {
			if e.Path == file.Path && e.Kind == generations.Passage {
				drop(value.Text(e.Value))
				drop(string(e.Sides().Live))
			} else if e.Path == file.Path && (e.Kind == generations.File || e.Sides().FillsFile) {
				file.Passages = nil // the whole file is cinch's
			}
		}
		for _, one := range setup.Instructions {
			drop(one.Text)
			drop(strings.Trim(r.sources.read(one.Origin.File).data, "\n"))
		}
		file.Passages = without(file.Passages, "")
		if file.Text != "" && len(file.Passages) == 0 {
			r.contents.Items = without(r.contents.Items, file.Item)
		}
		file.Text = strings.Join(file.Passages, "\n\n")
	}
	return nil
}
