package capture

import (
	"cmp"
	"slices"

	"cinch/build/source"
	"cinch/capture/homes"
	"cinch/emitters"
	"cinch/emitters/frontmatter"
	"cinch/generations"
	"cinch/generations/content"
	"cinch/internal/value"
	"cinch/switch/plan"
	"cinch/switch/shared"
)

// Reasons for skipping an edit, which several kinds of entry share.
const (
	unswitchedReason = "the source has a change here too that was not switched yet; " +
		"make the edit in the source, then `cinch switch --force`"
	adaptedReason = "the edit touches a line that cinch rewrote for this agent, such as a link or an import; " +
		"make it in the source, then `cinch switch --force`"
	generatedReason = "cinch generates it, and cannot tell what the edit means for the source; " +
		"make it there, then `cinch switch --force`"
	expandedReason = "a variable has been replaced by what may be its value; " +
		"`cinch switch --force` puts the variable back"
)

// propose makes a proposal of each entry that cinch wrote, and of each new item in the homes. dropFailed later
// drops the entries that were not edited.
func (r *run) propose() error {
	all := homes.Open(r.site, r.scope.Reader(), r.facts.Targets)
	for _, h := range all {
		r.targets = append(r.targets, h.Target)
	}
	if len(r.ws.Agent) > 0 {
		all = filter(all, func(h *homes.Home) bool { return slices.Contains(r.ws.Agent, h.Agent.ID) })
	}
	targets, owned := map[string]*emitters.Target{}, homes.OwnedIn(r.site, r.plan.Ledger)
	for _, h := range all {
		targets[h.ID()] = h.Target
	}
	for _, e := range r.plan.Entries {
		owned.Add(r.src.Owner, e.Entry)
		if e.Kind == generations.Element && (e.State == plan.Drifted || e.EditedSinceImport()) {
			// An edit of a hook's matcher changes the hook's address, but does not make it a new item.
			edited := *e.Entry
			edited.Value = shared.SpotOf(e.Entry, r.site).Grouped(e.Sides().Live)
			owned.Add(r.src.Owner, &edited)
		}
	}
	r.contents.Owner = r.src.Owner
	if err := r.readHomes(all, owned); err != nil {
		return err
	} else if err := r.dropCapturedText(); err != nil {
		return err
	}
	seen := map[string]bool{}
	for _, e := range r.plan.Entries {
		sides := e.Sides()
		if sides.Imported != nil && sides.Written == nil {
			sides.Wanted, sides.Written = r.builtFrom(e), sides.Imported
		}
		if targets[e.Target] == nil || !sides.Seen || sides.Wanted == nil || sides.Written == nil ||
			e.Item == generations.ReceiptItem {
			continue
		}
		place := sides.Path + "\x00" + plan.KeyOf(e.Entry)
		if seen[place] {
			continue
		}
		seen[place] = true
		item := &homes.Item{Target: targets[e.Target], ID: e.ID(), Path: e.Path, Key: r.site.ExpandAll(e.Key)}
		item.Keep = r.contents.KeepOf(item.ID)
		p := &proposal{Item: item, entry: sides.Wanted, written: sides.Written, live: new(*sides.Written)}
		if origins := r.plan.Generation.Origins[e.Target][e.Item]; len(origins) > 0 {
			p.origin = origins[0]
		}
		p.drifted = e.State == plan.Drifted || e.EditedSinceImport()
		r.readEdit(p, e, sides)
		p.required, r.proposals = p.required || p.drifted, append(r.proposals, p)
	}
	r.proposeNew()
	return nil
}

// builtFrom returns the entry that the source builds from what was imported at e. The two may have different addresses:
// a hook's script gets another path, and the user's text moves into a block. It returns nil if there is no such entry.
func (r *run) builtFrom(e *plan.Entry) (built *generations.Entry) {
	if wanted := e.Sides().Wanted; wanted != nil {
		return wanted
	}
	longest := -1
	for _, other := range r.plan.Entries {
		if other.Target != e.Target || other.Item != e.Item || other.Sides().Wanted == nil {
			continue
		} else if e.Section() != string(emitters.Instructions) && other.Kind == e.Kind {
			return other.Entry
		} else if e.Section() == string(emitters.Instructions) {
			// A shorter text is only a line that imports the longer one.
			if size := len(r.stored(other.Entry, "").data); size > longest {
				built, longest = other.Entry, size
			}
		}
	}
	return built
}

// readEdit adds an entry's item to r.edited, if the home has other content than cinch wrote.
func (r *run) readEdit(p *proposal, e *plan.Entry, sides plan.Sides) {
	section := emitters.Feature(e.Section())
	switch {
	case r.site.LeadsOutside(e.Path):
		p.Skip(generations.ErrOutside.Error())
	case e.State == plan.Missing:
		if section != emitters.Hooks || e.Kind != generations.Element || !r.readRewrittenHook(p) {
			p.Skip("it was deleted, and the next switch puts it back; to drop it, take it out of the source")
		}
	case e.Kind == generations.Tree && section == emitters.Skills:
		r.readEditedSkill(p, sides)
	case e.Kind.Shared() && section == emitters.Servers && sides.Live != nil:
		r.readEditedServer(p, sides.Live)
	case e.Kind == generations.Key && (section == emitters.Settings || e.Default) && sides.Live != nil:
		r.readEditedSetting(p, sides.Live)
	case e.Kind == generations.Element && section == emitters.Hooks && sides.Live != nil:
		r.readEditedHook(p, sides.Live)
	case !p.drifted:
	case section == emitters.Instructions:
		text := bodyOf(p.written, r.liveText(p, sides).data)
		r.edited.Instructions = append(r.edited.Instructions, &homes.Instructions{Item: p.Item, Text: text})
	case section == emitters.Subagents || section == emitters.Commands || section == emitters.ScopedRules:
		live, built := r.liveText(p, sides), frontMatterOf(r.stored(p.written, emitters.SkillFile).data)
		if section == emitters.ScopedRules && built != frontMatterOf(live.data) &&
			built != frontMatterOf(r.sources.read(p.origin.File).data) {
			p.skip("its front matter is made from that of %s; change it there", p.origin.File)
		}
		r.edited.Prompts = append(r.edited.Prompts, r.readPrompt(p, live))
	case e.Kind == generations.File && (section == emitters.Files || section == emitters.Hooks && e.Name() != ""):
		if section == emitters.Hooks {
			p.origin.File = value.Text(r.sources.view(p.Target, p.origin, string(section), e.Name()).get("script"))
		}
		live := r.liveText(p, sides)
		r.edited.Files = append(r.edited.Files, &homes.File{Item: p.Item, Data: []byte(live.data), Exec: live.exec})
	}
}

// liveText reads what the home has at an entry that is a block or a file, and records that in p.live. For a command
// that the agent gets as a skill, it reads SKILL.md.
func (r *run) liveText(p *proposal, sides plan.Sides) version {
	live := text(string(sides.Live))
	switch p.written.Kind {
	case generations.Passage:
		p.live.Value = value.Quote(live.data)
		return text(live.data + "\n")
	case generations.Tree:
		live = r.readFile(sides.Path + "/" + emitters.SkillFile)
	case generations.File:
		live = r.readFile(sides.Path)
	}
	if !live.exists {
		p.Skip("it is no longer a file that can be read")
	}
	file := content.File{Path: emitters.SkillFile, Hash: r.live.AddBytes([]byte(live.data)), Exec: live.exec}
	if p.written.Kind != generations.Tree {
		p.live.Content, p.live.Exec = file.Hash, file.Exec
		return live
	}
	others := filter(r.writtenFiles(p), func(f content.File) bool { return f.Path != file.Path })
	if slices.ContainsFunc(others, func(f content.File) bool { return !sides.Files.Has(f) }) {
		p.Skip(generatedReason)
	}
	p.live.Content = r.live.AddTree(sides.Path, content.Sorted(append(others, file)))
	return live
}

// bodyOf returns the instructions in the content of an entry: all of a block, or a file without its front matter.
func bodyOf(e *generations.Entry, data string) string {
	if e.Kind != generations.File {
		return data
	}
	return withoutCR(frontmatter.Parse([]byte(data)).Body)
}

// readPrompt parses file as the subagent, command or rule of p. If the agent's format differs from the source's, the
// result's Text is only the prompt, and its Native has the file's other fields.
func (r *run) readPrompt(p *proposal, file version) *homes.PromptFile {
	feature, agent := emitters.Feature(p.entry.Section()), p.Target.Agent
	prompt := &homes.PromptFile{File: &homes.File{Item: p.Item}, Feature: feature, Title: p.entry.Name()}
	form := homes.FormOf(agent, feature)
	if p.entry.Kind == generations.Tree && feature != emitters.ScopedRules {
		form = emitters.Form{}
	} else if form.Verbatim {
		prompt.Text = []byte(file.data)
		return prompt
	}
	fields, body, ok := form.Read([]byte(file.data))
	if !ok {
		p.Skip("it cannot be parsed")
	} else if feature == emitters.Commands && p.entry.Kind == generations.File {
		body = agent.Commands.ReadPrompt(body)
	}
	prompt.Text, prompt.Native = []byte(body), value.Fields(homes.ValueWithHome(r.site, fields.Value()))
	return prompt
}

// promptIn parses the subagent, command or rule in e, which is p.written (what cinch last wrote) or p.entry (what the
// source builds).
func (w *writer) promptIn(p *proposal, e *generations.Entry) *homes.PromptFile {
	file := w.stored(e, emitters.SkillFile)
	w.fail(file.err)
	return w.readPrompt(p, file)
}

// readEditedSkill adds a skill to r.edited if its files have changed. The skill gets the files that cinch wrote and
// that still exist, and the added files that takesAddedFile accepts.
func (r *run) readEditedSkill(p *proposal, sides plan.Sides) {
	fromInput := source.InputOf(p.origin.File) != ""
	if sides.Files.Hash() == p.written.Content || fromInput && !p.drifted {
		// Capturing an input's skill copies it into the source. Added files alone are no reason for that, since the
		// skill's own scripts may have made them.
		return
	} else if fromInput && p.entry.Content != p.written.Content {
		p.Skip(unswitchedReason)
	}
	var files content.Tree
	read := func(name string) {
		if live := r.readFile(sides.Path + "/" + name); live.exists {
			files = append(files, content.File{Path: name, Hash: r.live.AddBytes([]byte(live.data)), Exec: live.exec})
		} else if !isAbsent(sides.Path+"/"+name) || name == emitters.SkillFile {
			p.skip("its %s is no longer a file that can be read", name)
		}
	}
	written := r.writtenFiles(p)
	for _, f := range written {
		if sides.Files.Has(f) {
			files = append(files, f)
		} else {
			read(f.Path)
		}
	}
	for _, f := range sides.Files {
		if _, known := written.Find(f.Path); !known && r.takesAddedFile(p, sides.Path, f.Path) {
			read(f.Path)
		}
	}
	files = content.Sorted(files)
	p.live.Content = r.live.AddTree(sides.Path, files)
	r.edited.Skills = append(r.edited.Skills, &homes.Skill{Item: p.Item, Name: p.entry.Name(), Files: files})
}

// takesAddedFile reports whether to capture a file that was added to a skill. name is its path in the skill's directory
// dir. It refuses a file that is private, is ignored or holds a credential. It also refuses one from before the first
// switch, unless --only or --keep names the skill.
func (r *run) takesAddedFile(p *proposal, dir, name string) bool {
	project, file := r.contents.Project, dir+"/"+name
	if r.contents.WhyPrivate(p.ID+"/"+name, name) != "" || project.Ignores(file) && !project.Ignores(dir) ||
		!r.asksFor(p) && r.before[p.entry.Target].HadFile(file) {
		return false
	}
	if source.InputOf(p.origin.File) == "" {
		if ignored, err := r.src.SkillIgnores(p.origin.File, name); err != nil {
			p.Skip(err.Error())
		} else if ignored {
			return false
		}
	}
	item := homes.Item{ID: p.ID, Keep: r.contents.KeepOf(p.ID + "/" + name)}
	reason := item.SecretInText(p.Path.Join(name), r.readFile(file).data)
	p.withheld = cmp.Or(reason, p.withheld)
	return reason == ""
}
