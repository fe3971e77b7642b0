package diff

import (
	"io"
	"path"
	"slices"

	"cinch/generations"
	"cinch/generations/content"
	"cinch/internal/secret"
	"cinch/switch/plan"
)

// Plan compares the live files with a plan's generation.
func Plan(p *plan.Plan, items Items) ([]Diff, error) {
	entries := slices.DeleteFunc(slices.Clone(p.Entries), func(e *plan.Entry) bool {
		return e.State.Clean() || e.Action == plan.Release || !items.covers(e.Entry)
	})
	return collect(len(entries), func(i int) (Diff, error) {
		e := entries[i]
		if items.shortens(e.Entry) && (e.Action == plan.Add || e.Action == plan.Remove) {
			return inOneLine(newDiff(p.Site, e.In, e.Entry, ""), e.Action == plan.Add), nil
		}
		return Live(p, e)
	})
}

// Live compares one entry's live content with what the switch writes there. For an entry that waits for a choice, it
// shows what the switch would write after the choice.
func Live(p *plan.Plan, e *plan.Entry) (Diff, error) {
	sides := e.Sides()
	var text string
	var err error
	switch {
	case !sides.Seen || e.Kind == generations.Registration:
	case e.Kind.Shared():
		// A value is shown only if one of these three versions has it. So a read error is safe to ignore: the diff then
		// hides more values.
		wanted, _ := storedPart(p.Site, p.Contents(), sides.Wanted)
		written, _ := storedPart(p.Site, p.Contents(), sides.Written)
		imported, _ := storedPart(p.Site, p.Contents(), importedAt(p, e))
		text = diffPart(e.Entry, sides.Live, sides.Next, wanted, written, imported)
		if imported != nil && e.Action == plan.Remove {
			text += "this is now in your source, and the switch replaces this copy with the source's\n"
		}
	default:
		text, err = liveFiles(p, e, sides)
	}
	return newDiff(p.Site, e.In, e.Entry, text), err
}

// importedAt returns what init or capture copied into the source from an entry's address, or nil. That content was
// searched for credentials, so it is as safe to show as the source is.
func importedAt(p *plan.Plan, e *plan.Entry) *generations.Entry {
	claims := p.Ledger.Owner(p.Generation.Manifest.Owner).Claims
	for i := range claims {
		c := &claims[i].Entry
		if c.Path == e.Path && slices.Equal(c.Key, e.Key) && plan.KeyOf(c) == plan.KeyOf(e.Entry) {
			return c
		}
	}
	return nil
}

func liveFiles(p *plan.Plan, e *plan.Entry, sides plan.Sides) (string, error) {
	next, err := storedSide(p.Site, p.Contents(), sides.Wanted)
	if err != nil {
		return "", err
	}
	// A live file may contain a secret. In a settings file, any value that cinch did not write may be one.
	mask := secret.Mask
	_, isShared := p.Generation.Manifest.Documents[e.Path]
	imported := importedAt(p, e)
	isAsImported := imported != nil && len(sides.Files) == 1 && sides.Files[0].Hash == imported.Content
	if !isAsImported && (isShared || e.Kind == generations.File && isSettingsFile(e.Path)) {
		mask = hide
	}
	now := side{files: sides.Files, mask: mask, copy: func(w io.Writer, f content.File) error {
		_, err := content.Stream(w, path.Join(sides.Path, f.Path))
		return err
	}}
	old, _ := storedSide(p.Site, p.Contents(), sides.Written)
	// A live file is shown only if cinch last wrote, or will now write, a file at its path. Any other file in the
	// directory is the user's own, and stays out of the diff.
	now.files = slices.DeleteFunc(slices.Clone(now.files), func(f content.File) bool {
		_, was := old.files.Find(f.Path)
		_, will := next.files.Find(f.Path)
		return !was && !will
	})
	now.written = &old
	return diffFiles(e.Path, now, next)
}

func isSettingsFile(name generations.Path) bool {
	return slices.Contains([]string{".json", ".jsonc", ".toml", ".yaml", ".yml", ".env"}, name.Ext())
}
