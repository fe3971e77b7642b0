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

// instructionReceivers lists the targets that can take instructions.
func (w *writer) instructionReceivers() []*emitters.Target {
	return filter(w.targets, func(t *emitters.Target) bool { return len(t.Places(emitters.Instructions)) > 0 })
}

// instructions writes each changed line into the source's file that the line came from. New text is appended to the
// last file of the source that all agents that read the text get. If there is no such file, the text goes into new
// files.
func (w *writer) instructions() {
	for _, file := range toWrite(w, w.edited.Instructions) {
		w.distributeEdit(w.proposalOf[file.Item], file.Text)
	}
	receivers := w.instructionReceivers()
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
		// The next switch removes the user's text from the file, and writes it again inside cinch's marked block. cinch
		// does not write through a symlink, so a linked file keeps its text as it is.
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

// distributeEdit captures an edit of a home's instructions, whose text is now. The build joined that text from several
// files of the source, so each changed line is merged into the file that it came from.
func (w *writer) distributeEdit(p *proposal, now string) {
	was, wanted := w.stored(p.written, ""), w.stored(p.entry, "")
	w.fail(cmp.Or(was.err, wanted.err))
	before, built := bodyOf(p.written, was.data), bodyOf(p.entry, wanted.data)
	if p.written.Kind != p.entry.Kind && w.replaceImported(p, before, now) {
		return
	}
	merged, ok := merge(text(before), text(built), text(now))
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

// replaceImported captures an edit of text that was imported, and that no switch has moved into a block yet. It reports
// false unless one file of the source has all of the text as it was before.
func (w *writer) replaceImported(p *proposal, before, now string) bool {
	setup, err := w.src.Setup(p.Target.Agent.ID, p.Target.Profiles)
	w.fail(err)
	lines := func(text string) string { return "\n" + strings.Trim(withoutCR(text), "\ufeff\n") + "\n" }
	for _, one := range slices.Backward(setup.Instructions) {
		if was := lines(w.sources.read(one.Origin.File).data); strings.Contains(was, lines(before)) {
			p.alreadyInSource = true // if the file does not change, only blank lines differ
			w.mergeMarkdown(p, one.Origin.File, was[1:], strings.Replace(was, lines(before), lines(now), 1)[1:])
			return true
		}
	}
	return false
}

// pieces cuts built instructions into the texts that they were joined from. files[i] is the source's file of pieces[i],
// or "" for text that cinch generated, such as an import line.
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

// lastInstructions returns the last file of instructions that all these targets get and that is not an input's, or "".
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
	// list finds the files at the start of lists[t] that are the same for every t in targets. It writes those files
	// under key, and removes them from lists.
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

// split writes the homes' instructions into the source, and returns the source's files for each file of a home. Opening
// paragraphs that all files share go into one common file, and a text that occurs twice is written once. A home's file
// that is a symlink to a file of the source uses that file, and is not copied.
func (w *writer) split(files []*homes.Instructions, targets int) map[*homes.Instructions][]string {
	names, used := map[string]string{}, map[string]int{} // names is by text
	linked := map[*homes.Instructions]string{}
	var paragraphs [][]string
	for _, file := range files {
		paragraphs = append(paragraphs, strings.Split(file.Text, "\n\n"))
		// A linked file with an import such as "@style.md" is not used in place. The build would append the text of
		// style.md, and the built instructions would then differ from the linked file.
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

// isWorthSharing reports whether start, the opening paragraphs that all files share, should become a file of its own.
// It should not if the cut would come right after a heading or inside a code fence, or would lose blank lines.
func isWorthSharing(start string, files []*homes.Instructions) bool {
	whole := slices.ContainsFunc(files, func(file *homes.Instructions) bool { return file.Text == start })
	last := start[strings.LastIndexByte(start, '\n')+1:]
	return last != "" && (whole || last[0] != '#') && strings.Count(start, "```")%2 == 0 &&
		!slices.ContainsFunc(files, func(file *homes.Instructions) bool {
			return strings.HasPrefix(file.Text[len(start):], "\n\n\n")
		})
}
