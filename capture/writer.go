package capture

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"unicode/utf8"

	"cinch/build/source"
	"cinch/capture/draft"
	"cinch/capture/homes"
	"cinch/emitters"
	"cinch/generations"
	"cinch/internal/secret"
	"cinch/internal/value"
	"cinch/switch/ledger"
	"cinch/switch/plan"
	"cinch/switch/scope"
)

// form is an optional way to write an item. An item that fails the check is tried again without one of its forms,
// and is skipped only when it has no form left.
type form uint8

// The forms, in the order in which an item gives them up.
const (
	// forAllAgents gives the item to every agent, and not only to those that have it now.
	forAllAgents form = 1 << iota
	// moved allows the next switch to give the item another path or spelling in the home than it has now.
	moved
	// portable writes the item with the keys that work for every agent, such as on = ["before-tool"] for a hook, and
	// not with the agent's own names or as a plain file.
	portable
)

// written describes how a draft represents one item of a home.
type written struct {
	// name is the name that a new item gets in the source, such as skills.review.
	name  string
	forms form
	// reproducedBy reports whether a built entry reproduces the item. It is nil if another check decides.
	reproducedBy func(built *generations.Entry) bool
	// claims lets the next switch replace what the home has now.
	claims []ledger.Claim
	// mustReplace is set if the next switch must replace or remove all that claims lists. Otherwise the agent would
	// load both the old copy of the item and cinch's.
	mustReplace bool
	// adaptation says what the build changes in a skill, as in "add agents/openai.yaml", or is "".
	adaptation string
}

// writer writes some proposals into one draft of the source.
type writer struct {
	*run
	draft *draft.Draft
	err   error // the first error of the draft
	// proposalOf has the items that are to be written.
	proposalOf map[*homes.Item]*proposal
	written    map[*homes.Item]*written
	// itemsAt holds, by path in the source, the items of the homes that a file or a skill was made from.
	itemsAt map[string][]*homes.Item
	counts  map[emitters.Feature]int
	// readers lists the targets that read each file of instructions.
	readers map[*homes.Instructions][]*emitters.Target
	// keptLimits lists the agents for which keepSizeLimit has set a limit.
	keptLimits []*emitters.Agent

	// changed is true for each proposal that has changed the draft.
	changed map[*proposal]bool
	// editors lists, for each file or key of the source, the edits that change it. clashes lists the files and keys
	// that two edits change in different ways.
	editors map[string][]*proposal
	clashes []string
	// keyEdits are changes to the TOML that the source has. newTables are appended to agentic.toml.
	keyEdits  []keyEdit
	newTables []*newTable
	// newProfiles lists the profiles that the draft adds for homes that had none.
	newProfiles []source.Profile
	// inputs lists the inputs that the draft adds.
	inputs []string

	// The check sets the remaining fields: the draft's build, the plan of its switch, and the claims that the plan
	// uses.
	built        *generations.Generation
	request      scope.Request
	next         *plan.Plan
	neededClaims []ledger.Claim
}

// write returns a draft with the changes of these proposals.
func (r *run) write(proposals []*proposal) *writer {
	w := &writer{
		run: r, draft: r.sources.draft.Copy(), proposalOf: map[*homes.Item]*proposal{},
		written: map[*homes.Item]*written{}, counts: map[emitters.Feature]int{},
		changed: map[*proposal]bool{}, editors: map[string][]*proposal{},
		itemsAt: map[string][]*homes.Item{}, readers: map[*homes.Instructions][]*emitters.Target{},
	}
	for _, p := range proposals {
		w.proposalOf[p.Item] = p
	}
	w.instructions()
	w.importedFiles()
	w.skills()
	w.prompts(emitters.Subagents)
	w.prompts(emitters.Commands)
	w.rules()
	w.servers()
	w.hooks()
	w.permissions()
	w.plugins()
	w.settings()
	w.files()
	w.table().add(value.Strings(r.newlyKept(proposals)), source.KeepKey)
	w.flush()
	w.keepMainPrivate()
	return w
}

func (w *writer) fail(err error) { w.err = cmp.Or(w.err, err) }

// mergeFile makes the change from was to now in the source's file rel. It skips the proposal if the source or
// another edit has changed the same lines, or if an edit adds a credential.
func (w *writer) mergeFile(p *proposal, rel string, was, now version) {
	if input := source.InputOf(rel); input != "" {
		p.skip("it belongs in the input %s, which cinch never writes to; change it there, or keep a copy in the source",
			input)
		return
	}
	original, current := w.sources.read(rel), versionIn(w.draft, rel)
	real, err := w.draft.RealName(rel) // two edits may reach one file through different links
	fitsOriginal := func() bool { _, ok := merge(was, original, now); return ok || !original.exists }
	merged, ok := merge(was, current, now)
	switch err = cmp.Or(err, was.err, current.err, now.err); {
	case !p.isEdit() && (!ok || current.err != nil):
		p.skip("the source already has something at %s; rename one of them", rel)
	case err != nil:
		p.refuse(err.Error())
	case !ok && w.editors[real] != nil && fitsOriginal():
		w.noteEditor(real, p, true)
	case !ok && was.exists && p.entry.Content == p.written.Content:
		p.refuse(adaptedReason)
	case !ok:
		p.refuse(unswitchedReason)
	case merged == original && merged == current:
		p.alreadyInSource = true
	case !utf8.ValidString(rel):
		p.skip("the name %q is not UTF-8; rename the file", rel)
	default:
		w.noteEditor(real, p, false)
		w.writeFile(p, rel, merged)
		if !original.exists {
			w.keepPrivate(rel, p.Path)
		}
		if p.isEdit() { // a new item was searched for credentials when it was read
			p.Skip(w.secretInEdit(p, rel, addedLines(current.data, merged.data)))
		}
	}
}

// mergeMarkdown is mergeFile for a text that the build made from the source's file rel, and that may differ from the
// file in its line ends and front matter. The file keeps its line ends. It keeps its front matter too, unless the front
// matter of was and now differs.
func (w *writer) mergeMarkdown(p *proposal, rel, was, now string) {
	if was == now {
		return
	}
	current := versionIn(w.draft, rel)
	front := frontMatterOf(current.data)
	asInSource := func(text string) version {
		switch {
		case was == current.data:
		case frontMatterOf(was) == frontMatterOf(now):
			body := strings.Trim(withoutCR(text[len(frontMatterOf(text)):]), "\n")
			text = front + replaceText(current.data[len(front):], body)
		default:
			text = withLineEndsOf(current.data, withoutCR(text))
		}
		return fileVersion(text, current.exec)
	}
	base := asInSource(was)
	base.exists = current.exists || p.isEdit()
	w.mergeFile(p, rel, base, asInSource(now))
}

// writeFile writes or removes a file of the draft, and skips the proposal if that fails.
func (w *writer) writeFile(p *proposal, rel string, file version) {
	err := file.err
	if w.changed[p] = true; err == nil && file.exists {
		err = w.draft.WriteFile(rel, draft.File{Data: []byte(file.data), Exec: file.exec})
	} else if err == nil {
		err = w.draft.Remove(rel)
	}
	if errors.Is(err, draft.ErrBehindLink) {
		p.skip("%v; delete it in the source, or run `cinch switch --force` to get it back", err)
	} else if err != nil {
		p.skip("the source cannot contain it: %v", err)
	}
}

// noteEditor notes that an edit changes the file or key at address, and whether it disagrees with an earlier edit.
func (w *writer) noteEditor(address string, p *proposal, disagrees bool) {
	if p.isEdit() && !slices.Contains(w.editors[address], p) {
		w.changed[p], w.editors[address] = true, append(w.editors[address], p)
	}
	if p.isEdit() && disagrees {
		w.clashes = append(w.clashes, address)
	}
}

// secretInEdit searches the lines that an edit adds to the source's file rel for a credential. It returns a reason
// that names the file and the line in the home, or "" if there is no credential.
func (w *writer) secretInEdit(p *proposal, rel, added string) string {
	inSkill := ""
	if p.entry.Kind == generations.Tree {
		inSkill = strings.TrimPrefix(rel, w.editedSkillDir(p))
	}
	found := secret.Prose.Find("", added)
	if len(found) == 0 || w.contents.KeepOf(p.ID+inSkill).Allows(added) {
		return ""
	}
	line := strings.Split(added, "\n")[found[0].Line-1]
	above, _, _ := strings.Cut(w.readFile(w.site.Abs(p.Path.Join(inSkill))).data, strings.TrimSpace(line))
	return p.SecretAt(p.Path.Join(inSkill), 1+strings.Count(above, "\n"))
}

// appendToMain adds lines to the end of agentic.toml.
func (w *writer) appendToMain(lines string) {
	file := versionIn(w.draft, w.sources.main)
	if w.fail(file.err); lines != "" {
		w.fail(w.draft.Write(w.sources.main, []byte(withLines(file.data, lines))))
	}
}

// writtenAs notes that some items of the homes are written as the source's item with this name.
func (w *writer) writtenAs(name string, items ...*homes.Item) {
	for _, item := range items {
		w.stateOf(item).name = name
	}
}

// stateOf returns how an item is written, and starts an empty description if there is none yet.
func (w *writer) stateOf(item *homes.Item) *written {
	if w.written[item] == nil {
		w.written[item] = new(written)
	}
	return w.written[item]
}

// tries reports whether items may be written in a form, and if so notes that they are.
func (w *writer) tries(f form, items ...*homes.Item) bool {
	if slices.ContainsFunc(items, func(item *homes.Item) bool { return w.failed[item]&f != 0 }) {
		return false
	}
	for _, item := range items {
		w.stateOf(item).forms |= f
	}
	return true
}

// claim lets the next switch replace or remove an entry of the home on behalf of an item.
func (w *writer) claim(item *homes.Item, c ledger.Claim) {
	c.Target, c.Item = cmp.Or(c.Target, item.Target.ID()), w.stateOf(item).name
	w.stateOf(item).claims = append(w.stateOf(item).claims, c)
}
