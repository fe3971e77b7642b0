package capture

import (
	"bytes"
	"path"
	"strings"

	"cinch/capture/homes"
	"cinch/emitters"
	"cinch/generations"
	"cinch/generations/content"
	"cinch/internal/value"
)

// prompts writes the subagents or the commands.
func (w *writer) prompts(f emitters.Feature) {
	added := filter(toWrite(w, w.contents.Prompts), func(prompt *homes.PromptFile) bool {
		return prompt.Feature == f && w.tries(portable, prompt.Item)
	})
	skipDiffering(w, added, func(a, b *homes.PromptFile) bool { return bytes.Equal(a.Text, b.Text) })
	w.markdownItems(f, added, func(copies []*homes.PromptFile) value.Object {
		for _, prompt := range copies {
			w.stateOf(prompt.Item).mustReplace = true
			w.stateOf(prompt.Item).reproducedBy = func(built *generations.Entry) bool {
				data, err := content.Read(w.built.Contents, content.Hash{}, content.File{Hash: built.Content})
				return err == nil && prompt.SameMeaning(data)
			}
		}
		// A subagent's native fields may restrict it, and other agents would get it without those restrictions.
		if f == emitters.Subagents && promptKeys(copies...) != nil {
			return w.narrowing(f, targetsOf(itemsOf(copies)))
		}
		return w.audience(f, itemsOf(copies))
	})
}

// markdownItems writes the edited subagents, commands or rules, and the added ones. The text goes into the source's
// file, and an agent's own fields go under native. adopt is called with the copies of each new item: it sets how the
// item is checked, and returns the keys that say which agents get the item.
func (w *writer) markdownItems(
	f emitters.Feature, added []*homes.PromptFile, adopt func(copies []*homes.PromptFile) value.Object,
) {
	edited := filter(w.edited.Prompts, func(prompt *homes.PromptFile) bool { return prompt.Feature == f })
	all := copiesOf(w, edited, added)
	var listed []listedItem
	for _, copies := range all {
		first, p := copies[0], w.proposalOf[copies[0].Item]
		at := p.origin.File
		var was []byte
		if p.isEdit() {
			was = w.promptIn(p, p.written).Text
		} else {
			// If the home's file is a symlink to a file of the source with the same name and text, use that file.
			// Otherwise make a copy in the source.
			at, was = w.linkedSourcePath(first.Path), first.Data
			if !strings.HasSuffix(at, "/"+first.Title+".md") || !bytes.Equal(first.Text, was) {
				at, was = path.Join(w.ownDir(f), first.Title+".md"), nil
			}
			w.itemsAt[at] = itemsOf(copies)
			w.writtenAs(f.Item(first.Title), itemsOf(copies)...)
			for _, prompt := range copies {
				w.claimFile(prompt.Item, prompt.File)
			}
			listed = append(listed, listedItem{first.Title, at, adopt(copies)})
		}
		w.mergeMarkdown(p, at, string(was), string(first.Text))
	}
	w.listDirs(f, listed, ".md")
	w.narrowItems(f, listed)
	for _, copies := range all {
		p := w.proposalOf[copies[0].Item]
		keysOf := func(e *generations.Entry) value.Object { return promptKeys(w.promptIn(p, e)) }
		w.tableOf(p, string(f)).below("overrides", copies[0].Title).write(promptKeys(copies...), keysOf)
	}
}

// promptKeys returns the keys for overrides.NAME of a subagent or command: a native table with each agent's own fields.
// It returns nil if no copy has such fields.
func promptKeys(copies ...*homes.PromptFile) value.Object {
	var native value.Object
	for _, prompt := range copies {
		native = withTable(native, prompt.Target.Agent.ID, prompt.Native)
	}
	return withTable(nil, "native", native)
}
