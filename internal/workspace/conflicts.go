package workspace

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"cinch/capture/draft"
	"cinch/generations"
	"cinch/internal/disk"
	"cinch/switch/document"
	"cinch/switch/plan"
	"cinch/switch/shared"
)

// clearConflictMarkers resolves the merge conflicts that git has left in a project's JSON and TOML files, so that the
// files can be parsed again. It does so only with --force, and keeps the current branch's side. The switch that
// follows then writes cinch's entries from the merged source.
func (w *Workspace) clearConflictMarkers(g *generations.Generation, choices plan.Choices) error {
	if !w.Project || !slices.Contains(choices.All, plan.Force) {
		return nil
	}
	root, err := filepath.EvalSymlinks(w.site.Project)
	if err != nil {
		return err
	}
	d, err := draft.Open(filepath.Join(root, string(generations.ReceiptPath(g.Manifest.Owner))))
	if err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(g.Manifest.Documents)) {
		file, rules := filepath.Join(root, string(name)), g.Manifest.Documents[name]
		// Skip Markdown, and any file that is missing, unreadable or reached through a link. The plan reports problems
		// with those files.
		if real, _ := filepath.EvalSymlinks(file); real != file || rules.Format == generations.Markdown {
			continue
		}
		data, _ := disk.ReadFile(file, document.MaxSize)
		if _, err := shared.Parse(rules, data); err == nil {
			continue
		}
		ours, conflicted := document.OurSide(data)
		if !conflicted {
			continue
		} else if _, err := shared.Parse(rules, ours); err != nil {
			return fmt.Errorf("%s cannot be parsed even without its conflict markers; run `git checkout --ours %s`, "+
				"then switch again", name, generations.ShellWord(string(name)))
		} else if err := d.Write(file, ours); err != nil {
			return err
		}
		w.Note(fmt.Sprintf("%s had conflict markers; this branch's side was kept outside cinch's entries, "+
			"and %s has both sides",
			name, w.site.Command("backups")))
	}
	return w.Commit(d, nil)
}
