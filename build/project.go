package build

import (
	"slices"
	"strings"

	"cinch/build/host"
	"cinch/build/source"
	"cinch/emitters"
	"cinch/generations"
	"cinch/generations/content"
	"cinch/internal/value"
)

// NoticeFor returns the sentence that cinch puts into a project's Markdown files, to tell a reader who may not know
// cinch where to make edits.
func NoticeFor(owner string) string {
	if owner == generations.DefaultOwner {
		return "Edit the source in .cinch/, then run `cinch switch --project`."
	}
	return "Edit the source of the owner named above, then run `cinch switch --project` with that source."
}

// adaptToRepository adapts a project's manifest to the repository's own files: instructions in subdirectories, links
// between skill directories, and .gitignore rules.
func (r *rendering) adaptToRepository(src *source.Source, facts host.Facts) error {
	for i := 0; i < len(facts.Targets) && src.ImportNested; i++ {
		if err := r.importNested(&facts.Targets[i], facts.Repository); err != nil {
			return err
		}
	}
	r.keepSkillLinks(facts.Repository)
	if err := r.markIgnored(facts.Repository); err != nil {
		return err
	}
	return r.refuseIgnoredItems(src, facts.Repository)
}

// formatForTeam makes a project's Markdown files carry the notice, which says where to edit them. It also lays out the
// lists in JSON files as common formatters do, so that the team's formatter leaves the files unchanged.
func (r *rendering) formatForTeam(notice string) error {
	m, contents := &r.manifest, r.job.Contents
	for file, rules := range m.Documents {
		if rules.Format == generations.Markdown {
			rules.Notice = notice
		}
		rules.FoldLists = rules.Format == generations.JSON || rules.Format == generations.JSONC
		m.Documents[file] = rules
	}
	for i, e := range m.Entries {
		if e.Item == string(emitters.Hooks) && e.Kind == generations.File && e.Path.Ext() == ".json" {
			text, err := content.Read(contents, content.Hash{}, content.File{Hash: e.Content})
			if err != nil {
				return err
			}
			m.Entries[i].Content = contents.AddBytes(value.FoldLists(text))
		}
	}
	return nil
}

// importNested keeps an agent reading the instructions in subdirectories, such as pkg/AGENTS.md. Some agents stop
// reading those once cinch writes a file such as CLAUDE.md at the root. So each such directory gets its own CLAUDE.md,
// which imports the AGENTS.md beside it.
func (r *rendering) importNested(t *emitters.Target, repository *host.Repository) error {
	m := &r.manifest
	for _, place := range t.Places(emitters.Instructions) {
		hiders := t.Hiders(place)
		// A hider is a file, such as CLAUDE.md, that stops the agent from reading AGENTS.md. If the user wrote a hider
		// or made it a link, the agent skipped the nested files before cinch too, so nothing is lost.
		isUsers := func(hider generations.Path) bool { return hider == t.Path(place.Path) || hasText(t.OwnText[hider]) }
		if place.Import == "" || slices.ContainsFunc(hiders, isUsers) {
			continue
		}
		i := slices.IndexFunc(m.Entries, func(e generations.Entry) bool {
			isPersonal := e.Uncommitted
			return e.Target == t.ID() && e.Kind == generations.Block && (isPersonal || slices.Contains(hiders, e.Path))
		})
		if i < 0 {
			continue
		}
		hider := m.Entries[i]
		nested, err := repository.FindNested(place.Path.Base())
		if err != nil {
			return err
		}
		for _, file := range nested {
			isUsers := func(hider generations.Path) bool {
				return hasText(repository.OwnText(file.Dir().Join(string(hider))))
			}
			if e := hider; !slices.ContainsFunc(hiders, isUsers) {
				e.Path = file.Dir().Join(string(hider.Path))
				e.Content = r.job.Contents.AddBytes([]byte(place.ImportFrom(hider.Path) + "\n"))
				m.Entries, m.Documents[e.Path] = append(m.Entries, e), m.Documents[hider.Path]
			}
		}
	}
	return nil
}

func hasText(own emitters.OwnText) bool { return own.Linked || strings.TrimSpace(own.Text) != "" }

// keepSkillLinks handles a repository that links one copy of a skill to another, as in .claude/skills/x ->
// ../../.agents/skills/x. It moves the entry at the link to the link's target, so that cinch writes the skill once and
// leaves the link alone.
func (r *rendering) keepSkillLinks(repository *host.Repository) {
	type skillCopy struct {
		realPath string
		content  content.Hash
	}
	direct, linked := map[skillCopy]generations.Path{}, map[*generations.Entry]skillCopy{}
	for i, e := range r.manifest.Entries {
		if e.Kind != generations.Tree || e.Section() != string(emitters.Skills) {
			continue
		}
		end, links := repository.Follow(e.Path)
		if _, linksAbove := repository.Follow(e.Path.Dir()); links > linksAbove {
			linked[&r.manifest.Entries[i]] = skillCopy{end, e.Content}
		} else {
			direct[skillCopy{end, e.Content}] = e.Path
		}
	}
	for e, shown := range linked {
		if direct[shown] != "" {
			e.Path = direct[shown]
		}
	}
}
