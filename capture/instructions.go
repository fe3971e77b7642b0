package capture

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"cinch/build/source"
	"cinch/capture/homes"
	"cinch/emitters"
	"cinch/generations"
	"cinch/internal/value"
	"cinch/switch/ledger"
)

// filesRead lists the files of instructions that a target reads now.
func (w *writer) filesRead(t *emitters.Target) (read []*homes.Instructions) {
	all := w.contents.Instructions
	find := func(path generations.Path) int {
		return slices.IndexFunc(all, func(file *homes.Instructions) bool { return file.Path == path })
	}
	exists := func(path generations.Path) bool { return find(path) >= 0 }
	for _, path := range homes.FilesRead(t, w.contents.Own, exists, func(emitters.Place) bool { return false }) {
		if i := find(path); i >= 0 && all[i].Text != "" {
			read = append(read, all[i])
		}
	}
	return read
}

// instructions writes each changed line into the source's file that the line came from. New text goes to the end of
// its readers' last file or, if they have none, into new files.
func (w *writer) instructions() {
	for _, file := range toWrite(w, w.edited.Instructions) {
		w.distributeEdit(w.proposalOf[file.Item], file.Text)
	}
	receivers := filter(w.targets, func(t *emitters.Target) bool { return len(t.Places(emitters.Instructions)) > 0 })
	for _, t := range receivers {
		for _, file := range toWrite(w, w.filesRead(t)) {
			w.readers[file] = append(w.readers[file], t)
		}
	}
	var files []*homes.Instructions
	for _, file := range toWrite(w, w.contents.Instructions) {
		if w.readers[file] == nil {
			file.Skip("no agent reads it")
			continue
		}
		w.writtenAs(string(emitters.Instructions), file.Item)
		// The block takes the place of the text. A file that cinch may not write keeps its text, and needs no block.
		if w.link(file.Path) == "" && w.tries(moved, file.Item) {
			w.stateOf(file.Item).mustReplace = true
			for _, text := range file.Passages {
				w.claim(file.Item, ledger.PassageClaim(w.readers[file][0].ID(), file.Path, text))
			}
		}
		w.keepLayout(file)
		w.keepSizeLimit(file)
		if last := w.lastInstructions(w.readers[file]); last != "" {
			was := versionIn(w.draft, last).data
			w.mergeMarkdown(w.proposalOf[file.Item], last, was, withLines(was, "\n"+file.Text+"\n"))
		} else {
			files = append(files, file)
		}
	}
	if len(files) > 0 {
		w.listInstructions(files, receivers)
	}
}

// distributeEdit merges the edited text of a home's instructions into the source's files that it was joined from.
func (w *writer) distributeEdit(p *proposal, now string) {
	was, wanted := w.stored(p.written, ""), w.stored(p.entry, "")
	w.fail(cmp.Or(was.err, wanted.err))
	built := bodyOf(p.entry, wanted.data)
	merged, ok := merge(text(bodyOf(p.entry, was.data)), text(built), text(now))
	if !ok {
		p.refuse(unswitchedReason)
		return
	}
	p.alreadyInSource = true // if no file changes, only blank lines differ
	pieces, files, err := w.pieces(built, p.Target)
	w.fail(err)
	for i, next := range distribute(pieces, merged.data) {
		if next != pieces[i] && files[i] == "" {
			p.Skip(generatedReason)
		} else if next != pieces[i] {
			w.mergeMarkdown(p, files[i], pieces[i]+"\n", next+"\n")
		}
	}
}

// pieces cuts built instructions into the texts that they were joined from, and
// names the file of each. An import line has none.
func (r *run) pieces(built string, first *emitters.Target) (pieces, files []string, err error) {
	var known []emitters.Instruction
	for _, t := range append([]emitters.Target{*first}, r.facts.Targets...) {
		setup, err := r.src.Setup(t.Agent.ID, t.Profiles)
		if err != nil {
			return nil, nil, err
		}
		known = append(known, setup.Instructions...)
		for _, rule := range setup.ScopedRules {
			known = append(known, rule.AsInstruction())
		}
	}
	slices.SortStableFunc(known, func(a, b emitters.Instruction) int { return len(b.Text) - len(a.Text) })
	for rest := built + "\n"; rest != ""; {
		piece, _, _ := strings.Cut(rest, "\n\n")
		file := ""
		comesNext := func(one emitters.Instruction) bool { return strings.HasPrefix(rest, one.Text+"\n\n") }
		if i := slices.IndexFunc(known, comesNext); i >= 0 {
			piece, file = known[i].Text, known[i].Origin.File
		}
		pieces, files, rest = append(pieces, piece), append(files, file), rest[min(len(piece)+2, len(rest)):]
	}
	return pieces, files, nil
}

// lastInstructions returns the last file of the source's own that all these targets get, or "".
func (w *writer) lastInstructions(targets []*emitters.Target) string {
	var files []string
	for _, t := range targets {
		setup, err := w.src.Setup(t.Agent.ID, t.Profiles)
		w.fail(err)
		for _, one := range setup.Instructions {
			files = append(files, one.Origin.File)
		}
	}
	for _, file := range slices.Backward(files) {
		if !strings.HasPrefix(file, "@") && len(files)-len(without(files, file)) == len(targets) {
			return file
		}
	}
	return ""
}

// listInstructions puts files into the source, and lists each for the targets that are to read it.
func (w *writer) listInstructions(files []*homes.Instructions, receivers []*emitters.Target) {
	pieces, lists := w.split(files, len(receivers)), map[*emitters.Target][]string{}
	forAll := filter(files, func(file *homes.Instructions) bool {
		isReadByAll := w.ws.Project && len(w.readers[file]) == len(receivers)
		return w.shares(emitters.Instructions, []*homes.Item{file.Item}) || isReadByAll
	})
	for _, t := range receivers {
		for _, file := range slices.Concat(forAll, w.filesRead(t)) {
			isNew := func(name string) bool { return !slices.Contains(lists[t], name) }
			lists[t] = append(lists[t], filter(pieces[file], isNew)...)
		}
	}
	// list writes under key the files that the lists of all the targets start with, and removes them from those
	// lists.
	list := func(section table, targets []*emitters.Target, key ...string) {
		common := commonStart(mapped(targets, func(t *emitters.Target) []string { return lists[t] }))
		section.add(value.Strings(common), key...)
		for _, t := range targets {
			lists[t] = lists[t][len(common):]
		}
	}
	const section = string(emitters.Instructions)
	list(w.table(section), receivers, "files")
	for _, t := range receivers {
		list(w.table(section), w.homesOf(t.Agent), "harness", t.Agent.ID, "files")
		list(w.homeTable(t, section), []*emitters.Target{t}, "harness", t.Agent.ID, "files")
	}
}

// commonStart returns the members that all lists start with.
func commonStart(lists [][]string) []string {
	common := lists[0]
	for _, list := range lists[1:] {
		n := 0
		for n < min(len(common), len(list)) && common[n] == list[n] {
			n++
		}
		common = common[:n]
	}
	return common
}

// split writes the instructions into the source, and returns the source's files for each file of a home. The
// paragraphs that all files start with become one file, and so do equal texts. A file that links into the source
// keeps the file that it links to.
func (w *writer) split(files []*homes.Instructions, targets int) map[*homes.Instructions][]string {
	names, used := map[string]string{}, map[string]int{} // names is by text
	linked := map[*homes.Instructions]string{}
	var paragraphs [][]string
	for _, file := range files {
		paragraphs = append(paragraphs, strings.Split(file.Text, "\n\n"))
		// The build would add the imported files beside it, and the linked file would then differ from the built text.
		importsFiles := slices.ContainsFunc(source.RelativeImports(file.Text), func(written string) bool {
			return !w.ws.Project && !isAbsent(filepath.Join(filepath.Dir(w.real(file.Path)), written))
		})
		if at := w.linkedSourcePath(file.Path); at != "" && !importsFiles {
			whole := withoutCR(strings.TrimPrefix(w.sources.read(at).data, "\ufeff"))
			if strings.Trim(whole, "\n") == file.Text {
				names[file.Text], linked[file] = at, at
			}
		}
	}
	start := strings.Join(commonStart(paragraphs), "\n\n")
	if len(names) > 0 || !isWorthSharing(start, files) {
		start = ""
	}
	pieces := map[*homes.Instructions][]string{}
	for _, file := range files {
		for _, text := range []string{start, strings.TrimPrefix(file.Text[len(start):], "\n\n")} {
			if text == "" {
				continue
			}
			if names[text] == "" {
				name := "common"
				if text != start && (!w.ws.Project || len(w.readers[file]) < targets) {
					name = w.label(w.readers[file][0])
				}
				names[text] = w.freeName("instructions") + "/" + unique(used, name) + ".md"
				w.mergeMarkdown(w.proposalOf[file.Item], names[text], "", text+"\n")
			}
			at := cmp.Or(linked[file], names[text])
			pieces[file], w.itemsAt[at] = append(pieces[file], at), append(w.itemsAt[at], file.Item)
		}
	}
	inSource := slices.Concat(slices.Collect(maps.Values(pieces))...)
	slices.Sort(inSource)
	w.counts[emitters.Instructions] = len(slices.Compact(inSource))
	return pieces
}

// isWorthSharing reports whether start is more than a heading, and whether the
// files come out the same when they are cut there and joined again.
func isWorthSharing(start string, files []*homes.Instructions) bool {
	whole := slices.ContainsFunc(files, func(file *homes.Instructions) bool { return file.Text == start })
	last := start[strings.LastIndexByte(start, '\n')+1:]
	return last != "" && (whole || last[0] != '#') && strings.Count(start, "```")%2 == 0 &&
		!slices.ContainsFunc(files, func(file *homes.Instructions) bool {
			return strings.HasPrefix(file.Text[len(start):], "\n\n\n")
		})
}
