package workspace

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"cinch/build/source"
	"cinch/capture/homes"
	"cinch/emitters"
	"cinch/generations"
	"cinch/generations/content"
	"cinch/internal/blocks"
	"cinch/internal/disk"
	"cinch/internal/value"
	"cinch/switch/document"
	"cinch/switch/ledger"
	"cinch/switch/live"
	"cinch/switch/shared"
)

// claimRepeated returns claims on the user's own text and hooks that the generation would repeat.
func (w *Workspace) claimRepeated(
	src *source.Source, targets []emitters.Target, g *generations.Generation,
) ([]ledger.Claim, error) {
	text, textErr := w.claimRepeatedText(src, targets, g)
	hooks, hooksErr := w.claimRepeatedHooks(targets, &g.Manifest)
	return append(text, hooks...), cmp.Or(textErr, hooksErr)
}

// claimRepeatedHooks finds the user's own hooks that do just what a hook that is new to their home will do: they run a
// copy of its script, at the same event and with the same matcher. It returns a claim for each, which lets the switch
// remove the hook; an uninstall puts it back. The user's script stays.
func (w *Workspace) claimRepeatedHooks(targets []emitters.Target, m *generations.Manifest) ([]ledger.Claim, error) {
	l, err := w.scope.Ledger()
	if err != nil {
		return nil, err
	}
	var claims []ledger.Claim
	for _, script := range m.Entries {
		isRecorded := func(r ledger.Record) bool { return r.Path == script.Path }
		if script.Kind != generations.File || !script.Exec || script.Section() != string(emitters.Hooks) ||
			slices.ContainsFunc(l.Owner(m.Owner).Records, isRecorded) {
			continue
		}
		i := slices.IndexFunc(targets, func(t emitters.Target) bool { return t.ID() == script.Target })
		for _, home := range homes.Open(w.site, w.scope.Reader(), targets[i:i+1]) {
			for _, hook := range home.Hooks() {
				if repeatsHook(home, hook, script, m) && homes.OwnedIn(w.site, l).Owner(&hook.Found) == "" {
					hook.Item = script.Item
					claims = append(claims, ledger.Claim{Entry: hook.Entry, Document: m.Documents[hook.Path]})
				}
			}
		}
	}
	return claims, nil
}

// repeatsHook reports whether a hook in a home differs from the manifest's hook of a script only in the script's path.
func repeatsHook(home *homes.Home, hook homes.Hook, script generations.Entry, m *generations.Manifest) bool {
	if hook.Kind != generations.Element {
		return false
	}
	d := &home.Agent.Hooks
	own := d.ReadHook(hook.Event, hook.Data)
	isSame := func(e generations.Entry) bool {
		if e.Item != script.Item || e.Path != hook.Path || !slices.Equal(e.Key, hook.Key) {
			return false
		}
		built := d.ReadHook(hook.Event, shared.DataOf(&e, home.Site))
		return value.Text(built.Matcher) == value.Text(own.Matcher) && built.Timeout == own.Timeout &&
			value.Equal(built.Native.Value(), own.Native.Value())
	}
	path := strings.NewReplacer(`"`, "", "${HOME}", "~", "$HOME", "~").Replace(own.Command)
	if !strings.HasPrefix(path, "~/") && !filepath.IsAbs(path) || !slices.ContainsFunc(m.Entries, isSame) {
		return false
	}
	data, err := disk.ReadFile(home.Site.Abs(generations.Path(path)), document.MaxSize)
	return err == nil && content.Sum(data) == script.Content && home.Site.Short(path) != script.Path
}

// claimRepeatedText finds text that the user wrote in a file such as CLAUDE.md, and that cinch's new or changed block
// in the file would repeat. It returns a claim for each such passage, which lets the switch remove the passage; an
// uninstall puts it back. A passage counts only if it equals or imports a whole instruction file of the source.
func (w *Workspace) claimRepeatedText(
	src *source.Source, targets []emitters.Target, g *generations.Generation,
) (claims []ledger.Claim, err error) {
	own, err := w.scope.Owner(src.Owner)
	if err != nil {
		return nil, err
	}
	askChezmoi, written := w.scope.Managed(w.Ctx), writtenBlocks(own)
	for _, e := range g.Manifest.Entries {
		if e.Kind != generations.Block || written[e.Path] == e.Content || hasHandedOver(own, e.Path) ||
			slices.ContainsFunc(claims, func(c ledger.Claim) bool { return c.Path == e.Path }) {
			continue
		}
		target := &targets[slices.IndexFunc(targets, func(t emitters.Target) bool { return t.ID() == e.Target })]
		passages, err := repeatedPassages(w.site, src, target, g, e)
		if err != nil {
			return nil, err
		} else if passages == nil {
			continue
		}
		chezmoi, err := askChezmoi()
		if err != nil {
			return nil, err
		}
		if real, _ := new(live.Resolver).Path(w.site.Abs(e.Path)); !chezmoi.Overwrites(real) {
			for _, text := range passages {
				claim := ledger.PassageClaim(e.Target, e.Path, text)
				claim.Item = e.Item
				claims = append(claims, claim)
			}
		}
	}
	return claims, nil
}

// writtenBlocks returns the hash of each Markdown block that the ledger records for an owner, by the block's file.
func writtenBlocks(own *ledger.Owner) map[generations.Path]content.Hash {
	written := map[generations.Path]content.Hash{}
	for i := range own.Records {
		if r := &own.Records[i]; r.Kind == generations.Block {
			written[r.Path] = r.Content
		}
	}
	return written
}

// hasHandedOver reports whether `uninstall --keep` left one of an owner's entries in the file at path. The planner
// makes its own claim for the text of such an entry, so claimRepeatedText skips the file.
func hasHandedOver(own *ledger.Owner, path generations.Path) bool {
	return slices.ContainsFunc(own.HandedOver, func(h ledger.HandedOver) bool { return h.Path == path })
}

// repeatedPassages returns the passages of the user's own text, in the block's file, that repeat one of the source's
// instruction files that the block also contains.
func repeatedPassages(
	site generations.Site, src *source.Source, target *emitters.Target, g *generations.Generation,
	block generations.Entry,
) (passages []string, err error) {
	users := target.OwnText[block.Path]
	if users.Text == "" || users.Linked {
		return nil, nil
	}
	setup, setupErr := src.Setup(target.Agent.ID, target.Profiles)
	blockText, readErr := content.Read(g.Contents, content.Hash{}, content.File{Hash: block.Content})
	for _, file := range setup.Instructions {
		text := file.Text
		// The user's text may differ from file.Text: it may be the file as it is written in the source, or an "@path"
		// line that imports the file.
		inSource := filepath.Join(src.Dir, file.Origin.File)
		for _, form := range []string{file.Original, "@" + inSource, "@" + string(site.Short(inSource))} {
			if form != "" && blocks.HasLines(users.Text, form) {
				text = form
			}
		}
		if blocks.HasLines(users.Text, text) && blocks.HasLines(string(blockText), file.Text) {
			passages, users.Text = append(passages, text), strings.Replace(users.Text, text, "", 1)
		}
	}
	return passages, cmp.Or(setupErr, readErr)
}
