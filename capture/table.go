package capture

import (
	"fmt"
	"slices"
	"strings"

	"cinch/emitters"
	"cinch/generations"
	"cinch/internal/value"
	"cinch/switch/document"
)

// table is one TOML table of the source, to which a writer makes changes. The source need not have it yet.
type table struct {
	view
	w *writer
	// header is the part of the table's key that goes between the brackets if the table has to be added. The rest
	// starts each line: with the header skills, skills.overrides.x gives `overrides.x.KEY = ...` under [skills].
	header []string
	// by is the proposal for which the table is changed, or nil.
	by *proposal
	// home is set if the changes must not reach the agent's other homes.
	home *emitters.Target
}

// keyEdit is a change to one of the source's TOML files.
type keyEdit struct {
	document.Edit
	file string
	by   *proposal
}

// newTable is a table to append to agentic.toml: a comment, a header, and the lines below the header.
type newTable struct {
	header, comment string
	lines           []string
}

// table returns the table at key, for all homes.
func (w *writer) table(key ...string) table {
	return table{view: view{w.sources.layers[:1], w.sources.layers[0], key}, w: w, header: key}
}

// tableOf returns the table at key for the item of p. If the source already has the item, each changed key is written
// to the file or [[when]] block that now gives that key to p's home.
func (w *writer) tableOf(p *proposal, key ...string) table {
	t := w.table(key...)
	if t.by = p; p.isEdit() {
		t.view = w.sources.view(p.Target, p.origin, key...)
	}
	return t
}

// homeTable returns the table at key for one home.
func (w *writer) homeTable(home *emitters.Target, key ...string) table {
	t := table{view: w.sources.view(home, generations.Origin{}, key...), w: w, header: key, home: home}
	for _, l := range t.layers {
		if l.at != nil && l.file == w.sources.main {
			t.forNewKeys = l
		}
	}
	return t
}

func (t table) below(key ...string) table {
	t.key = slices.Concat(t.key, key)
	return t
}

// write changes an item's table to match now, the keys that the item has in the home. For an edit, it writes only the
// keys that the user has changed. To find those, it calls keysOf to convert the entry that cinch last wrote, and the
// one that the source builds, into keys like now.
func (t table) write(now value.Object, keysOf func(*generations.Entry) value.Object) {
	if t.by.isEdit() {
		t.merge(keysOf(t.by.written), now, keysOf(t.by.entry))
	} else {
		t.merge(value.Fields(t.get()), now, value.Fields(t.get()))
	}
}

// merge calls change for each field that differs between was and now. prefix is the key of those objects in t. It
// recurses into native, matcher and events, so that other agents' values there stay. For an edit it also recurses into
// one agent's native fields, and into a table that the source has, such as set_env.
func (t table) merge(was, now, wanted value.Object, prefix ...string) {
	for _, name := range changedNames(was, now) {
		key, old, next, want := append(slices.Clip(prefix), name), was.Get(name), now.Get(name), wanted.Get(name)
		isByAgent := prefix == nil && (name == "native" || name == "matcher" || name == "events")
		isNative := len(key) == 2 && key[0] == "native" && string(next) != "{}"
		if isByAgent || t.by.isEdit() && (isNative || prefix == nil && t.get(name).Kind() == '{') {
			t.merge(value.Fields(old), value.Fields(next), value.Fields(want), key...)
			continue
		} else if len(key) == 3 {
			// The key is native.AGENT.FIELD. Check its value for credentials; other values were checked when read.
			t.by.CheckValue(t.w.site, key[2:], next)
		}
		t.change(old, next, want, key...)
	}
}

// change sets a key that was changed in a home from was to now. wanted is the value that the source builds. The item is
// skipped if the source has changed the key too since the last switch. It is also skipped if the user removed a key
// that the source lacks, since the build generates such a key.
func (t table) change(was, now, wanted value.JSON, key ...string) {
	switch {
	case equal(wanted, now):
		t.by.alreadyInSource = true
	case !equal(wanted, was):
		t.by.refuse(unswitchedReason)
	case now == nil && t.get(key...) == nil:
		t.by.Skip(generatedReason)
	default:
		t.set(now, key...)
	}
}

// changedNames lists the fields in which two objects differ.
func changedNames(was, now value.Object) (names []string) {
	for _, m := range slices.Concat(now, was) {
		if !equal(was.Get(m.Name), now.Get(m.Name)) && !slices.Contains(names, m.Name) {
			names = append(names, m.Name)
		}
	}
	return names
}

// withTable adds a table to keys, unless the table is empty.
func withTable(keys value.Object, name string, table value.Object) value.Object {
	if len(table) == 0 {
		return keys
	}
	return keys.With(name, table.Value())
}

// set gives a key a value or, if v is nil, removes the key.
func (t table) set(v value.JSON, key ...string) {
	if v == nil && t.get(key...) != nil {
		t.put(nil, key, document.Edit{Op: document.Delete})
	} else if !equal(t.get(key...), v) {
		t.put(v, key, document.Edit{Value: v})
	}
}

func (t table) setAll(keys value.Object) {
	for _, field := range keys {
		t.set(field.Value, field.Name)
	}
}

// add appends the members of list to the list at a key.
func (t table) add(list value.JSON, key ...string) {
	var edits []document.Edit
	members, _ := value.AsArray(list)
	for _, member := range members {
		edits = append(edits, document.Edit{Op: document.Append, Value: member})
	}
	if edits != nil {
		t.put(list, key, edits...)
	}
}

// put changes a key. Usually it queues the edits for the source's existing TOML. A new key becomes the line `key = v`
// in a new table instead, if the source lacks the key's section, or if the key is for only one of an agent's homes and
// that home has no [[when]] block yet.
func (t table) put(v value.JSON, key []string, edits ...document.Edit) {
	w, full := t.w, slices.Concat(t.key, key)
	at, old := t.find(key...)
	isPlaced := t.by.isEdit() || old != nil || at.at != nil
	switch {
	case !isPlaced && t.home != nil && len(w.homesOf(t.home.Agent)) > 1:
		block := w.newTable("[[when]]\nprofile = "+value.InlineTOML(value.Quote(w.profileOf(t.home))), "")
		block.lines = append(block.lines, keyLine(full, v))
	case !isPlaced && t.header != nil && at.get(full[0]) == nil:
		added := w.newTable("["+dotted(t.header...)+"]", sectionComment(full[0]))
		added.lines = append(added.lines, keyLine(full[len(t.header):], v))
	default:
		for _, e := range edits {
			e.Path = at.path(full...)
			w.keyEdits = append(w.keyEdits, keyEdit{e, at.file, t.by})
		}
	}
}

// newTable returns the table with this header from w.newTables, and adds one if there is none.
func (w *writer) newTable(header, comment string) *newTable {
	for _, t := range slices.Backward(w.newTables) {
		if t.header == header {
			return t
		}
	}
	w.newTables = append(w.newTables, &newTable{header: header, comment: comment})
	return w.newTables[len(w.newTables)-1]
}

// address returns a string that is equal for two edits of the same key. Appends of different elements to one list do
// not conflict, so they have different addresses.
func (e keyEdit) address() string {
	address := fmt.Sprint(e.file, e.Path)
	if e.Op == document.Append {
		address += string(e.Value)
	}
	return address
}

// flush makes the edits of keys in the draft, and appends the new tables.
func (w *writer) flush() {
	for _, inFile := range grouped(w.keyEdits, func(e keyEdit) string { return e.file }) {
		var edits []document.Edit
		for _, ofKey := range grouped(inFile, keyEdit.address) {
			edits = append(edits, ofKey[0].Edit)
			for _, e := range ofKey {
				w.noteEditor(e.address(), e.by, !equal(e.Value, ofKey[0].Value))
			}
		}
		w.fail(w.draft.EditTOML(inFile[0].file, edits...))
	}
	// Profiles and inputs come first, since other tables name them. [[when]] blocks come last.
	rank := func(t *newTable) int {
		start, _, _ := strings.Cut(t.header, ".")
		return map[string]int{"[profiles": -2, "[inputs": -1, "[[when]]": 1}[strings.SplitN(start, "\n", 2)[0]]
	}
	slices.SortStableFunc(w.newTables, func(a, b *newTable) int { return rank(a) - rank(b) })
	var text strings.Builder
	for _, t := range w.newTables {
		text.WriteString("\n")
		for line := range strings.Lines(t.comment) {
			text.WriteString("# " + strings.TrimSuffix(line, "\n") + "\n")
		}
		text.WriteString(t.header + "\n" + strings.Join(t.lines, "\n") + "\n")
	}
	w.appendToMain(text.String())
}

func sectionComment(section string) string {
	return map[string]string{
		"inputs":       "agentic.lock pins this repository, and `cinch update` moves the pin.",
		"instructions": "Joined in order: files for every agent, then each agent's own.",
		"skills":       "A skill goes to every agent, unless an override narrows it.",
		"strategies":   "These keep hooks in the files that they are in now.",
		"permissions":  "A shell rule covers the commands that start with its words.",
		"defaults":     "You may change these in the agent; cinch writes one only if it is absent or changes here.",
		"files":        "These files and directories go into the agent's home as they are.",
	}[section]
}

// keyLine returns the TOML text `key = value`. A list that is too long for one line is wrapped.
func keyLine(key []string, v value.JSON) string {
	const width = 100
	line := dotted(key...) + " = " + value.InlineTOML(v)
	members, isList := value.AsArray(v)
	if !isList || len(line) <= width {
		return line
	}
	rows := []string{" "}
	for _, member := range members {
		text := " " + value.InlineTOML(member) + ","
		if last := rows[len(rows)-1]; last != " " && len(last+text) > width {
			rows = append(rows, " ")
		}
		rows[len(rows)-1] += text
	}
	return dotted(key...) + " = [\n" + strings.Join(rows, "\n") + "\n]"
}

// dotted joins the parts of a key with dots, and quotes the parts that TOML requires quotes for.
func dotted(key ...string) string { return strings.Join(mapped(key, value.TOMLKey), ".") }
