package capture

import (
	"cmp"
	"fmt"
	"path"
	"path/filepath"
	"slices"

	"cinch/build/source"
	"cinch/capture/homes"
	"cinch/emitters"
	"cinch/generations"
	"cinch/generations/content"
	"cinch/internal/disk"
	"cinch/switch/ledger"
)

// loaders lists the targets that load a skill from one of paths. flaws are the faults in the skill's front matter, for
// which some agents reject a skill.
func (r *run) loaders(targets []*emitters.Target, flaws emitters.Flaw, paths ...generations.Path) []*emitters.Target {
	return filter(targets, func(t *emitters.Target) bool {
		isLoaded := func(path generations.Path) bool { return homes.LoadedBy(t, r.contents.Own, path, flaws) }
		return slices.ContainsFunc(paths, isLoaded)
	})
}

// readersOf lists those of targets that read the directory of some copy of a skill. They include the targets that
// reject the skill now, since the build repairs it for them.
func (r *run) readersOf(targets []*emitters.Target, copies []*homes.Skill) []*emitters.Target {
	return r.loaders(targets, 0, pathsOf(copies)...)
}

// skills writes the skills' files, and lists and narrows the new skills.
func (w *writer) skills() {
	const f = emitters.Skills
	skipDiffering(w, w.contents.Skills, func(a, b *homes.Skill) bool { return slices.Equal(a.Files, b.Files) })
	for _, s := range toWrite(w, w.contents.Skills) {
		if len(w.loaders(w.targets, s.Flaws, s.Path)) == 0 {
			s.Skip("no agent loads it, because of its front matter; `cinch doctor` says what to fix")
		}
	}
	var listed, copiedFromInputs []listedItem
	for _, copies := range copiesOf(w, w.edited.Skills, w.contents.Skills) {
		first, p := copies[0], w.proposalOf[copies[0].Item]
		for _, other := range copies[1:] {
			if !slices.Equal(other.Files, first.Files) {
				other.Skip("it differs from " + string(first.Path) + ", and a source has one skill by each name; " +
					"rename one of them")
			}
		}
		copies = toWrite(w, copies)
		dir, isComplete := w.skillDir(p, copies)
		if !isComplete {
			w.writeSkill(p, dir, first.Files)
			for _, file := range first.Files {
				if !p.isEdit() || w.changed[p] {
					w.keepPrivate(path.Join(dir, file.Path), p.Path.Join(file.Path))
				}
			}
		}
		if item := (listedItem{name: first.Name, path: dir}); !p.isEdit() {
			w.itemsAt[dir] = itemsOf(copies)
			w.writtenAs(f.Item(first.Name), itemsOf(copies)...)
			if !w.shares(f, itemsOf(copies)) {
				item.narrowing = w.narrowing(f, w.readersOf(w.targets, copies))
			}
			listed = append(listed, item)
		} else if dir != p.origin.File {
			copiedFromInputs = append(copiedFromInputs, item)
		}
	}
	w.listDirs(f, slices.Concat(copiedFromInputs, listed), "")
	w.narrowItems(f, listed)
}

// skillDir returns a skill's directory in the source. isComplete is set if that directory already has the skill's
// files, since it is an input's or the home links to it.
func (w *writer) skillDir(p *proposal, copies []*homes.Skill) (dir string, isComplete bool) {
	if p.isEdit() {
		return w.editedSkillDir(p), false
	} else if up := w.upstream[copies[0].Name]; up != nil && slices.Equal(up.files, copies[0].Files) {
		w.declare(up.input)
		return up.dir, true
	}
	for _, s := range copies {
		// Follow SKILL.md and not the skill's directory, since stow may link each file separately. The directory that
		// holds the real SKILL.md is then the skill in the source.
		at := path.Dir(w.linkedSourcePath(s.Path.Join(emitters.SkillFile)))
		if path.Base(at) != s.Name || len(s.LeftOut) > 0 {
			continue
		}
		if listing, err := w.scope.Store.Cache.Dir(filepath.Join(w.draft.Dir, at)); err == nil &&
			slices.Equal(listing.Files, s.Files) {
			return at, true
		}
	}
	return path.Join(w.ownDir(emitters.Skills), copies[0].Name), false
}

// editedSkillDir returns the source's directory for an edit of a skill. cinch never writes to an input, so an input's
// skill gets a copy in the source. The build then uses that copy in place of the input's skill.
func (w *writer) editedSkillDir(p *proposal) string {
	if source.InputOf(p.origin.File) != "" {
		return path.Join(w.ownDir(emitters.Skills), p.entry.Name())
	}
	return p.origin.File
}

// writeSkill merges the files that a skill has in the home now into the source's directory dir.
func (w *writer) writeSkill(p *proposal, dir string, now content.Tree) {
	liveDir, was := w.site.Abs(p.Path), w.writtenFiles(p)
	if kind, err := w.draft.Type(dir); err == nil && kind == disk.Absent {
		if !p.isEdit() { // there is nothing to merge with, so the files need not be read into memory
			w.fail(w.draft.CopyFiles(dir, liveDir, now))
			return
		}
		for _, f := range was {
			w.writeFile(p, path.Join(dir, f.Path), w.stored(p.written, f.Path))
		}
	}
	for _, f := range slices.Concat(was, now) {
		_, wasWritten := was.Find(f.Path)
		if was.Has(f) && now.Has(f) || wasWritten && !was.Has(f) {
			continue // f is unchanged, or is the new version of a file in was, which the loop has merged already
		}
		at, live := path.Join(dir, f.Path), w.readFile(liveDir+"/"+f.Path)
		if linked, ok := source.LinkedFile(f.Path); ok && wasWritten && live.exists && !versionIn(w.draft, at).exists {
			at = linked
		}
		if link := w.deletedLink(dir, liveDir, f.Path); link != "" {
			w.writeFile(p, link, version{})
		} else {
			w.mergeFile(p, at, w.stored(p.written, f.Path), live)
		}
	}
}

// writtenFiles lists the files of the directory that cinch wrote for an edited item. A new item has none.
func (r *run) writtenFiles(p *proposal) content.Tree {
	if !p.isEdit() {
		return nil
	}
	files, err := r.plan.Contents().Tree(p.written.Content)
	if err != nil {
		p.refuse(err.Error())
	}
	return files
}

// deletedLink returns the source's path of a directory above a skill's file, if that directory was deleted in the
// home and is a link in the source. Only the link is then removed, and not the files that it leads to.
func (w *writer) deletedLink(sourceDir, liveDir, file string) (link string) {
	for dir := path.Dir(file); dir != "." && isAbsent(liveDir+"/"+dir); dir = path.Dir(dir) {
		kind, err := w.sources.draft.Type(path.Join(sourceDir, dir))
		if w.fail(err); kind == disk.Symlink {
			link = path.Join(sourceDir, dir)
		}
	}
	return link
}

// checkSkills claims each skill, and rejects those that cannot move to where the build puts them.
func (w *writer) checkSkills(built map[string][]*generations.Entry) {
	// observers are the targets that must load the same skills after the switch. Agents outside the source count too,
	// since they also read a project's files and the common directory ~/.agents/skills.
	observers := slices.Clone(w.targets)
	for _, agent := range w.known.All() {
		if home := cmp.Or(agent.Home.Project, "."); w.ws.Project {
			observers = append(observers, &emitters.Target{Agent: agent, Home: home, Project: true})
		} else if agent.Skills.Common {
			observers = append(observers, &emitters.Target{Agent: agent, Home: agent.Home.Standard})
		}
	}
	for _, copies := range copiesOf(w, nil, w.contents.Skills) {
		first := copies[0]
		flaws, paths := first.Flaws, []generations.Path(nil)
		for _, e := range built[emitters.Skills.Item(first.Name)] {
			paths = append(paths, e.Path)
			if e.Content != first.Files.Hash() {
				flaws = 0 // the build has changed the skill, which repairs its flaws
				// Only a Tree is a skill. Some agents get a command file in place of a skill that only the user may
				// start.
				if e.Kind == generations.Tree {
					w.stateOf(first.Item).adaptation = w.adaptation(copies, e.Content)
				}
			}
		}
		paths = append(paths, w.linksThatStay(copies, paths)...)
		before, after := w.loaders(observers, first.Flaws, pathsOf(copies)...), w.loaders(observers, flaws, paths...)
		lost := filter(before, func(t *emitters.Target) bool { return !slices.Contains(after, t) })
		if len(lost) > 0 {
			w.reject(itemsOf(copies), fmt.Sprintf("%s would no longer load it; "+
				"add that agent to the source's harnesses, and check that [skills] does not leave it out",
				lost[0].Agent.ID))
			continue
		}
		readers := w.readersOf(observers, copies)
		gained := filter(after, func(t *emitters.Target) bool { return !slices.Contains(readers, t) })
		if len(gained) > 0 && w.stateOf(first.Item).forms&forAllAgents == 0 {
			w.reject(itemsOf(copies), gained[0].Agent.ID+" would load it too; copy it into the source if you want that")
			continue
		}
		for _, s := range copies {
			w.claimSkill(s, copies, paths)
		}
	}
}

// adaptation describes how the build changes a skill, as in "add agents/openai.yaml". built is the hash of the changed
// skill's files.
func (w *writer) adaptation(copies []*homes.Skill, built content.Hash) string {
	files, err := w.built.Contents.Tree(built)
	w.fail(err)
	for _, f := range files {
		if _, had := copies[0].Files.Find(f.Path); !had {
			return "add " + f.Path
		}
	}
	for _, t := range w.readersOf(w.targets, copies) {
		if rejected := copies[0].Flaws & t.Agent.Skills.Rejected(); rejected != 0 {
			return "repair SKILL.md (" + t.Agent.ID + " rejects one that " + rejected.Describe() + ")"
		}
	}
	return "fit the name, description or links to the agents' limits"
}

// claimSkill claims one copy of a skill, which the build puts at paths.
func (w *writer) claimSkill(s *homes.Skill, copies []*homes.Skill, paths []generations.Path) {
	claim := ledger.Claim{Entry: generations.Entry{Kind: generations.Tree, Path: s.Path}, Files: s.Files}
	claim.Content = w.live.AddTree(w.site.Abs(s.Path), s.Files)
	// `npx skills` installs a skill once, and symlinks it into each home. Outside a project, such a link is claimed
	// too, so that the switch replaces it with a directory.
	isTarget := func(other *homes.Skill) bool {
		return w.link(other.Path) == "" && w.real(other.Path) == w.real(s.Path)
	}
	if !w.ws.Project && w.link(s.Path) == s.Path && slices.ContainsFunc(copies, isTarget) && w.tries(moved, s.Item) {
		claim.Link = s.Link
	}
	w.claim(s.Item, claim)
	if slices.Contains(paths, s.Path) {
		return
	}
	w.stateOf(s.Item).mustReplace = true
	why := w.contents.WhyUnmovable(s)
	for _, other := range w.contents.Skills {
		stays := other.SkipReason != "" || other.Name != s.Name || w.failed[other.Item]&moved != 0
		if other.Link != "" && other != s && s.Link == "" && stays && w.real(other.Path) == w.real(s.Path) {
			why = string(other.Path) + " is a link to it"
		}
	}
	if why != "" {
		w.reject([]*homes.Item{s.Item}, "cinch would move it to "+string(paths[0])+", but "+why)
	}
}
