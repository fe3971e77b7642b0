package capture

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"cinch/build/source"
	"cinch/capture/homes"
	"cinch/emitters"
	"cinch/generations"
	"cinch/switch/live"
	"cinch/switch/plan"
)

// Created says what `init` put into a new source, and what it left out.
type Created struct {
	// Source is the path of agentic.toml, and From one of the From constants.
	Source    string
	From      string
	Harnesses []string
	Imported  map[emitters.Feature]int
	LeftOut   []Outcome
	// Links lists the links through which agents read what was imported.
	Links []generations.Path
	Notes []string
}

// The values of Created.From, which say what a new source was made from.
const (
	FromHomes   = "homes"
	FromStarter = "starter"
	FromGit     = "git"
	FromTongs   = "tongs-agents"
)

func (w *writer) created() *Created {
	c := &Created{Source: filepath.Join(w.draft.Dir, source.FileName), From: FromStarter, Harnesses: w.agents,
		Imported: w.counts, LeftOut: w.result(false).Left}
	maps.DeleteFunc(c.Imported, func(_ emitters.Feature, n int) bool { return n == 0 })
	if len(c.Imported) > 0 {
		c.From = FromHomes
	}
	return c
}

// describe adds notes about the files that the first switch moves, and those that cinch will not be able to write.
func (w *writer) describe(c *Created) {
	note := func(list []generations.Path, format string) {
		if list != nil {
			c.Notes = append(c.Notes, fmt.Sprintf(format, emitters.ShortList(list)))
		}
	}
	var paths, moving, managed []generations.Path
	for _, e := range w.next.Entries {
		if e.Action == plan.Remove && e.Key == nil && e.Kind != generations.Passage {
			moving = append(moving, e.Path)
		} else if e.Kind == generations.Tree && e.Action == plan.Keep {
			paths = append(paths, e.Path.Join(emitters.SkillFile))
		} else if e.Kind != "" && e.Action == plan.Keep {
			paths = append(paths, e.Path)
		}
	}
	for _, file := range toWrite(w, w.contents.Instructions) {
		paths = append(paths, file.Path)
	}
	// The error is ignored, since the answer is only for a note. A switch that has to write reports the error.
	chezmoi, _ := live.AskChezmoi(w.ws.Ctx, w.ws.Env, w.site.Home)
	for _, path := range slices.Compact(slices.Sorted(slices.Values(paths))) {
		if link := w.link(path); link != "" && !slices.Contains(c.Links, link) {
			c.Links = append(c.Links, link)
		}
		if real, _ := w.resolver.Path(w.site.Abs(path)); chezmoi.Overwrites(real) {
			managed = append(managed, path)
		}
	}
	note(c.Links, "cinch leaves these links alone while they show what the source says: %s. "+
		"To let cinch manage one, remove it (with stow: stow -D) and run `cinch switch`; "+
		"`cinch switch --follow` edits the file behind it instead")
	if dir := w.dotfilesDir(); dir != "" {
		c.Notes = append(c.Notes, fmt.Sprintf("the links lead into %s, and this source has copies of what they show. "+
			"To use those files where they are, run `cinch init %s` before the first switch; "+
			"that source then takes this one's place", dir, quotedPath(dir)))
	}
	note(managed, "cinch will not change what chezmoi manages: %s. `chezmoi forget FILE` hands a file to cinch")
	note(moving, "the first switch moves these to the places that cinch manages; `cinch diff` shows where: %s")
	for _, skills := range grouped(toWrite(w, w.contents.Skills), func(s *homes.Skill) string {
		return w.stateOf(s.Item).adaptation
	}) {
		if adaptation := w.stateOf(skills[0].Item).adaptation; adaptation != "" {
			c.Notes = append(c.Notes, "so that each agent takes these skills as they are meant, the first switch will "+
				adaptation+": "+emitters.ShortList(pathsOf(skills)))
		}
	}
	w.noteImportsByFullPath(c)
	if w.share && len(w.targets) > 1 {
		w.noteAddedAgents(c)
		w.noteWhatIsNotShared(c)
	}
	for _, s := range copiesOf(w, nil, w.contents.Skills) {
		if up := w.upstream[s[0].Name]; up != nil && w.itemsAt[up.dir] == nil {
			c.Notes = append(c.Notes, "the skill "+s[0].Name+" is copied, not pinned, since "+up.whyNot())
		}
	}
}

// dotfilesDir returns the dotfiles directory that the homes' symlinks lead into, or "". It knows stow's layout:
// ~/.claude/CLAUDE.md -> ~/dotfiles/claude/.claude/CLAUDE.md gives ~/dotfiles. It ignores links that lead into the new
// source, and a directory that already has an agentic.toml.
func (r *run) dotfilesDir() generations.Path {
	home := realPath(r.site.Home)
	for _, item := range r.contents.Items {
		rel, inHome := strings.CutPrefix(string(item.Path), "~")
		dir, below := r.real(item.Path), ""
		for range strings.Count(rel, "/") {
			dir, below = filepath.Dir(dir), "/"+filepath.Base(dir)+below
		}
		mirrors := strings.ReplaceAll(below, "/dot-", "/.") == rel // stow --dotfiles writes .claude as dot-claude
		if !inHome || !mirrors || dir == home || isAbsent(dir) {
			continue
		}
		// Without a .git of its own, dir is taken for one stow package, such as ~/dotfiles/claude: use its parent.
		if above := filepath.Dir(dir); above != home && isAbsent(dir+"/.git") {
			dir = above
		}
		if _, used := generations.Below(r.sources.draft.Dir, r.real(item.Path)); !used &&
			isAbsent(filepath.Join(dir, source.FileName)) {
			return shortReal(r.site, dir)
		}
	}
	return ""
}

// quotedPath quotes a path for a shell. A leading ~/ stays outside the quotes, so that the shell expands it.
func quotedPath(path generations.Path) string {
	if rest, ok := strings.CutPrefix(string(path), "~/"); ok {
		return "~/" + generations.ShellWord(rest)
	}
	return generations.ShellWord(string(path))
}
