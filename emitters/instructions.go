package emitters

import (
	"math"
	"slices"
	"strings"

	"cinch/emitters/frontmatter"
	"cinch/generations"
	"cinch/internal/blocks"
)

// instructions writes the instructions and the rules. It routes each of the source's files of instructions separately,
// so that agents can share the files that they have in common. The files that go to one place are joined into one text.
func (r *run) instructions() {
	r.preventFallbacks()
	candidates := make([][]candidate, len(r.outputs))
	var optional []reader
	for i, o := range r.outputs {
		for _, c := range o.instructionCandidates() {
			if o.reads(c) {
				candidates[i] = append(candidates[i], c)
			} else if o.mayImport(c) || o.mayFallBack(c) {
				c.lastResort = o.Project && c.Import != "" // other agents may follow an import too
				optional = append(optional, reader{i, c})
			}
		}
	}
	files := wantedItems(r, Instructions, candidates, func(o *output) []Instruction { return o.setup.Instructions },
		func(file *Instruction) (string, string) { return file.Text, string(Instructions) })
	rules := r.wantedRules(candidates)
	var wants [][]byte
	for _, file := range files {
		wants = append(wants, file.wants)
	}
	for _, rule := range rules {
		if r.needsInstructions(rule) {
			wants = append(wants, rule.wants)
		}
	}
	router := r.routeInstructions(candidates, optional, wants)

	var joined joinedFiles
	for _, file := range files {
		routed := router.route(file.wants)
		r.noteRouting(file.item, routed)
		for _, by := range slices.Concat(routed.destinations...) {
			joined.add(by, file.of[by.target])
		}
	}
	for i, o := range r.outputs {
		for _, c := range router.candidates[i] {
			first := router.candidates[i][0]
			if c.Import != "" && o.hasInstructions() && !o.Imported[c.path] && c.path != first.path &&
				!joined.imports(first.path, c.Import) {
				joined.add(reader{i, first}, &Instruction{Origin: o.instructionsOrigin(), Text: c.Import})
			}
		}
	}
	r.scopedRules(rules, router.candidates, &joined)
	for _, file := range joined {
		r.addJoinedFile(file)
	}
	for i, o := range r.outputs {
		o.noteFollowedImports(router.candidates[i], joined)
	}
}

// preventFallbacks keeps a home that gets no instructions from loading another agent's. For example, OpenCode reads
// ~/.claude/CLAUDE.md if it has no AGENTS.md, so cinch gives it an AGENTS.md with only a comment. If the other agent's
// file has text of the user's, the target is left to go on reading it.
func (r *run) preventFallbacks() {
	for _, o := range r.outputs {
		if o.Project || o.hasInstructions() {
			continue
		}
		for _, c := range o.instructionCandidates() {
			if c.Unless == "" || o.isHidden(c) || o.hasOwnText(c.path) {
				continue
			}
			if i := slices.IndexFunc(r.outputs, func(other *output) bool {
				return other.hasInstructions() && rankOf(other.instructionCandidates(), c.path) == 0
			}); i >= 0 {
				comment := "<!-- This file keeps " + o.Agent.Name + " from reading " + string(c.Path) + ". -->"
				o.setup.Instructions = []Instruction{{Origin: r.outputs[i].instructionsOrigin(), Text: comment}}
			}
		}
	}
}

// reads reports whether the target loads the file c whatever the router chooses. Either the agent reads c without a new
// import, or c has text of the user or another owner, and cinch must add an import so that the agent keeps reading it.
func (o *output) reads(c candidate) bool {
	switch {
	case o.Imported[c.path] || c.Unless == "" && c.Import == "":
		return true
	case slices.ContainsFunc(o.setup.Instructions, func(file Instruction) bool { return file.imports(c.Import) }):
		return true
	case c.Unless == "" || o.isHidden(c):
		return false
	case !o.hasInstructions():
		return true
	}
	// cinch is about to create the file that hides c, so warn if the user's text in c stops being read. A file in
	// another agent's home gets no warning, since its text may be meant for that agent only.
	onlyImports := strings.TrimSpace(o.OwnText[c.path].Text) == "@"+string(c.unless)
	if o.hasOwnText(c.path) && !onlyImports && c.Import == "" && !strings.HasPrefix(string(c.Path), "~/") {
		o.noteHiddenFile(c.path, o.path(c.Unless))
	}
	return (o.hasOwnText(c.path) || o.othersNeedImport(c)) && c.Import != ""
}

// mayImport reports whether cinch may import a candidate into the target's first file of instructions. It may not if
// both files have text of the user's, since the two texts may be copies of each other.
func (o *output) mayImport(c candidate) bool {
	first := o.path(o.Places(Instructions)[0].Path)
	return c.Import != "" && o.hasInstructions() && (!o.hasOwnText(c.path) || !o.hasOwnText(first))
}

// mayFallBack reports whether cinch may leave out the agent's own file of instructions, so that the agent reads another
// agent's file c instead. That saves a file in a project, or in the dotfiles that the agent's home links to. It is not
// allowed if a rule with paths needs a line in this agent's own file; see addRuleToInstructions.
func (o *output) mayFallBack(c candidate) bool {
	needsLine := func(rule ScopedRule) bool { return rule.Paths != nil && !o.takesAsFile(&rule) }
	own := o.OwnText[c.unless]
	return (o.Project || own.InLinkedDir && !own.Empty) && c.Borrowed && c.unless != "" && !o.hasOwnText(c.unless) &&
		!o.isHiddenByOthers(c) && !slices.ContainsFunc(o.setup.ScopedRules, needsLine)
}

// indirectRead is one decision that lets targets read more files of instructions. Either a target gets an import line,
// such as "@AGENTS.md", or cinch does not create a file, and all targets that look for it fall back on another.
type indirectRead struct {
	readers []reader
	// absent is the file that must not be created, or "" for an import.
	absent generations.Path
}

// groupByDecision turns the places that targets could be made to read into indirectReads: one for each file that must
// stay absent, and then one for each import.
func groupByDecision(optional []reader) []indirectRead {
	var fallbacks, imports []indirectRead
	for _, by := range optional {
		switch i := slices.IndexFunc(fallbacks, func(d indirectRead) bool { return d.absent == by.unless }); {
		case by.Import != "":
			imports = append(imports, indirectRead{readers: []reader{by}})
		case i < 0:
			fallbacks = append(fallbacks, indirectRead{[]reader{by}, by.unless})
		default:
			fallbacks[i].readers = append(fallbacks[i].readers, by)
		}
	}
	return append(fallbacks, imports...)
}

// withIndirectReads returns a copy of the targets' candidates with some decisions applied. If Claude Code is to import
// AGENTS.md, that file becomes its second candidate. If an agent is to fall back on another agent's file, its own file
// must not be created, and so stops being fillable.
func withIndirectReads(candidates [][]candidate, indirect []indirectRead) [][]candidate {
	changed := make([][]candidate, len(candidates))
	for target := range candidates {
		changed[target] = slices.Clone(candidates[target])
	}
	for _, taken := range indirect {
		for _, by := range taken.readers {
			changed[by.target] = slices.Insert(changed[by.target], min(1, len(changed[by.target])), by.candidate)
		}
	}
	for _, own := range changed {
		for i, c := range own {
			needsAbsent := func(d indirectRead) bool { return d.absent == c.path }
			own[i].fillable = c.fillable && !slices.ContainsFunc(indirect, needsAbsent)
		}
	}
	return changed
}

// bestIndirectReads returns a router that uses only the indirect reads which lower the cost of routing the items in
// wants. Some reads help only together: an agent that reads both CLAUDE.md and GEMINI.md gets one copy only if both
// import AGENTS.md. So the search starts with all reads, and drops each one whose loss does not raise the cost.
func bestIndirectReads(candidates [][]candidate, indirect []indirectRead, wants [][]byte) *router {
	try := func(indirect []indirectRead) (r *router, cost int) {
		r = newRouter(withIndirectReads(candidates, indirect))
		for _, one := range wants {
			cost += r.route(one).cost
		}
		return r, cost
	}
	best, least := try(indirect)
	for dropped := true; dropped; {
		dropped = false
		for i := 0; i < len(indirect); i++ {
			fewer := slices.Delete(slices.Clone(indirect), i, i+1)
			if r, cost := try(fewer); cost <= least {
				best, least, indirect, dropped = r, cost, fewer, true
				i--
			}
		}
	}
	return best
}

// joinedFile is one file of instructions that cinch writes, with the files of the source that are joined in it.
type joinedFile struct {
	at    destination
	files []*Instruction
}

type joinedFiles []*joinedFile

// add puts a file of the source into the joined file at by.path, and records that by.target reads that joined file.
func (joined *joinedFiles) add(by reader, file *Instruction) {
	i := slices.IndexFunc(*joined, func(f *joinedFile) bool { return f.at[0].path == by.path })
	if i < 0 {
		i, *joined = len(*joined), append(*joined, &joinedFile{})
	}
	f := (*joined)[i]
	if !slices.ContainsFunc(f.at, func(other reader) bool { return other.target == by.target }) {
		f.at = append(f.at, by)
	}
	if !slices.ContainsFunc(f.files, func(other *Instruction) bool { return other.Text == file.Text }) {
		f.files = append(f.files, file)
	}
}

// imports reports whether the joined file at a path has an import, such as "@AGENTS.md".
func (joined joinedFiles) imports(path generations.Path, word string) bool {
	return slices.ContainsFunc(joined, func(f *joinedFile) bool {
		hasImport := func(file *Instruction) bool { return file.imports(word) }
		return f.at[0].path == path && slices.ContainsFunc(f.files, hasImport)
	})
}

func (file *Instruction) imports(word string) bool {
	return word != "" && strings.Contains(file.Text, word[1:]) && slices.Contains(blocks.Imports(file.Text), word)
}

func (r *run) addJoinedFile(f *joinedFile) {
	r.sortJoined(f)
	texts, origins := make([]string, len(f.files)), make([]generations.Origin, len(f.files))
	for i, file := range f.files {
		texts[i], origins[i] = file.Text, file.Origin
	}
	text, place := strings.Join(texts, "\n\n")+"\n", f.at[0].candidate
	e := generations.Entry{Item: string(Instructions), Path: place.path}
	if place.FrontMatter != nil {
		e.Kind, e.Content = generations.File, r.Contents.AddBytes(frontmatter.Render(place.FrontMatter, text))
	} else {
		e.Kind, e.Key, e.Content = generations.Block, []string{r.Owner}, r.Contents.AddBytes([]byte(text))
		r.manifest.Documents[e.Path] = generations.Document{Format: generations.Markdown}
	}
	r.share(f.at, e, origins...)
	for _, by := range f.at {
		o := r.outputs[by.target]
		o.raiseSizeLimit(e.Path, len(text), origins[0])
		o.noteSpecial(e.Path, text)
		o.noteUnfollowedImports(text)
		o.noteIfTooLong(e.Item, by.Place, e.Path, o.OwnText[e.Path].Text+text)
	}
}

// sortJoined puts the parts of a joined file in the order that its targets list them. Imports come first, rules last.
func (r *run) sortJoined(f *joinedFile) {
	rank := map[string]int{}
	for _, by := range f.at {
		for _, file := range r.outputs[by.target].setup.Instructions {
			if rank[file.Text] == 0 {
				rank[file.Text] = len(rank) + 1
			}
		}
	}
	for _, file := range f.files {
		if file.IsRule {
			rank[file.Text] = math.MaxInt
		}
	}
	slices.SortStableFunc(f.files, func(a, b *Instruction) int { return rank[a.Text] - rank[b.Text] })
}
