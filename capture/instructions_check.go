package capture

import (
	"maps"
	"slices"
	"strings"

	"cinch/build/source"
	"cinch/capture/homes"
	"cinch/emitters"
	"cinch/emitters/frontmatter"
	"cinch/generations"
	"cinch/generations/content"
	"cinch/internal/blocks"
	"cinch/switch/plan"
)

// checkInstructions checks that each target reads the same lines after the
// switch as before it, and none more often.
func (w *writer) checkInstructions() error {
	p := w.next
	after := map[generations.Path]string{}
	for _, file := range w.contents.Instructions {
		after[file.Path] = "\n\n" + file.Text + "\n\n"
	}
	done := map[generations.Path]bool{}
	for _, e := range p.Entries {
		switch {
		case e.Item != string(emitters.Instructions) || !e.Action.Writes():
		case e.Kind == generations.Passage:
			after[e.Path] = strings.Replace(after[e.Path], string(e.Sides().Live), "", 1)
		case !done[e.Path] && e.Action != plan.Remove:
			text, err := content.Read(p.Contents(), content.Hash{}, content.File{Hash: e.Content})
			if err != nil {
				return err
			} else if e.Kind == generations.File {
				text = []byte(frontmatter.Parse(text).Body)
			}
			after[e.Path], done[e.Path] = after[e.Path]+"\n"+w.withoutImports(w.withoutRules(string(text))), true
		}
	}
	for _, file := range toWrite(w, w.contents.Instructions) {
		if file.Skip(w.whyTextMustStay(file, after)); file.SkipReason != "" {
			w.rejections++
			// Stop at the first skipped file: in a draft without it, the text of the other files may not have to move.
			return nil
		}
	}
	for _, target := range w.targets {
		if before := w.filesRead(target); !readsAlike(target, before, after, w.share) {
			culprits := toWrite(w, before)
			if len(culprits) == 0 {
				culprits = toWrite(w, w.contents.Instructions)
			}
			w.reject(itemsOf(culprits), target.ID()+
				" would read other instructions than now; copy the text into the source if you want that")
		}
	}
	return nil
}

// whyTextMustStay says why the first switch must not move the text of a project's file, or returns "". after holds
// the texts as the switch leaves them, by path.
func (w *writer) whyTextMustStay(file *homes.Instructions, after map[generations.Path]string) string {
	dir, kept := file.Path.Dir(), []string(nil)
	for at, text := range after {
		if at.Dir() == dir {
			kept = append(kept, blocks.Imports(text)...)
		}
	}
	for _, word := range blocks.Imports(file.Text) {
		if w.ws.Project && !slices.Contains(kept, word) && !isAbsent(w.site.Abs(dir.Join(word[1:]))) {
			return "cinch would move its text, and " + word + " would then name no file; " +
				"move the file to the project's root, correct its imports, and run `cinch capture --project`"
		}
	}
	if w.adoptsProject() && !strings.Contains(after[file.Path], source.RestoreImports(file.Text)) {
		return repositoryReason
	}
	return ""
}

// readsAlike reports whether a target reads the same lines after the switch as before, and none more often. before
// lists the files that it reads now, and after has the new texts by path. mayGain allows new lines too.
func readsAlike(
	t *emitters.Target, before []*homes.Instructions, after map[generations.Path]string, mayGain bool,
) bool {
	was, is := map[string]int{}, map[string]int{}
	count := func(lines map[string]int, text string) {
		for line := range strings.Lines(text) {
			lines[strings.TrimSpace(line)]++
		}
		delete(lines, "")
		for _, place := range t.Places(emitters.Instructions) {
			delete(lines, place.Import)
		}
	}
	for _, file := range before {
		count(was, source.RestoreImports(file.Text))
	}
	imported := func(place emitters.Place) bool {
		return slices.Contains(blocks.Imports(after[t.Path(t.Places(emitters.Instructions)[0].Path)]), place.Import)
	}
	exists := func(path generations.Path) bool { return after[path] != "" }
	for _, path := range homes.FilesRead(t, generations.DefaultOwner, exists, imported) {
		count(is, after[path])
	}
	maps.DeleteFunc(is, func(line string, _ int) bool { return mayGain && was[line] == 0 })
	return maps.EqualFunc(was, is, func(was, is int) bool { return is <= was })
}
