package plan

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"cinch/generations"
	"cinch/generations/content"
	"cinch/switch/shared"
)

// State says how an entry's live content compares with the generation and the ledger.
type State string

// The states. docs/reference/states.md explains each.
const (
	InSync   State = "in sync"
	Pending  State = "pending"
	Missing  State = "missing"
	Adopted  State = "adopted"
	Drifted  State = "drifted"
	Disabled State = "disabled"
	Foreign  State = "foreign"
	Orphaned State = "orphaned"
	Skipped  State = "skipped"
)

// Clean reports whether nothing is left to do about an entry in this state.
func (s State) Clean() bool { return s == InSync || s == Adopted || s == Disabled || s == Skipped }

// Action is what a switch does to an entry's place.
type Action string

// The actions. Release drops the record of an entry, and leaves its live content.
const (
	Keep    Action = ""
	Add     Action = "add"
	Update  Action = "update"
	Remove  Action = "remove"
	Restore Action = "restore"
	Release Action = "release"
)

// Writes reports whether the action changes a live path.
func (a Action) Writes() bool { return a != Keep && a != Release }

// Entry is one target's entry, with what the plan found and decided.
type Entry struct {
	// Entry is the generation's entry or, if the generation has none here, the recorded one. For a skipped target only
	// Target and Path are set, and Path is the target's home.
	*generations.Entry
	In     *generations.Target
	State  State
	Detail string
	// Choices lists the choices that would resolve a conflict, or overwrite or remove an edited entry.
	Choices []Choice
	Action  Action
	// Off is set when the user has turned the entry off inside the agent, and the plan does not undo that.
	Off bool

	place *place
}

// Reason describes, for a log, why the plan decided as it did about the entry.
func (e *Entry) Reason() string {
	if e.place == nil || e.place.situation == (situation{}) {
		return e.Detail
	}
	return strings.TrimSuffix(e.place.situation.String()+"; "+e.Detail, "; ")
}

// Refuses reports whether the entry stops the whole switch.
func (e *Entry) Refuses() bool { return e.State == Foreign && e.Action == Keep }

// EditedSinceImport reports whether the user has edited the entry's place between an import and the next switch.
func (e *Entry) EditedSinceImport() bool {
	return e.State == Foreign && e.place != nil && e.place.situation.base == outdated
}

// ID names an entry for people and for --resolve. It joins the target, the path inside the target's home, and any key
// inside a shared file, as in "claude:skills/review" or "codex:config.toml#model".
func ID(t *generations.Target, e *generations.Entry) string {
	id := t.ID + ":" + strings.TrimPrefix(string(t.Within(e.Path)), "~/")
	if key := KeyOf(e); key != "" {
		id += "#" + key
	}
	return id
}

// ID is the entry's ID; for a skipped target it is that target's.
func (e *Entry) ID() string {
	if e.Kind == "" {
		return e.In.ID
	}
	return ID(e.In, e.Entry)
}

// KeyOf names an entry's place inside a shared file, or is "" for a whole file or tree. An element or passage is named
// by a short hash, because what identifies it may be the user's own text, which must not be printed.
func KeyOf(e *generations.Entry) string {
	key := generations.Site{Home: "~"}.Expand(strings.Join(e.Key, "."))
	if e.Kind != generations.Element && e.Kind != generations.Passage {
		return key
	}
	var nowhere generations.Site
	identity := shared.SpotOf(e, nowhere).Identity(shared.DataOf(e, nowhere))
	return cmp.Or(key, "text") + "/" + content.Sum([]byte(identity)).String()[:8]
}

// Owners returns the sorted names of the plan's owner and of the other owners that have a record at the entry's place.
func (e *Entry) Owners(p *Plan) []string {
	owners := []string{p.owner}
	if e.place != nil {
		for _, other := range e.place.others {
			owners = append(owners, other.owner)
		}
	}
	slices.Sort(owners)
	return slices.Compact(owners)
}

// After returns the entries with the states that they will have once the plan is applied.
func (p *Plan) After() []*Entry {
	after := make([]*Entry, 0, len(p.Entries))
	for _, e := range p.Entries {
		turnsOn := e.State == Disabled && !e.Off && e.place.state != Disabled
		if (e.Action == Add || e.Action == Update) && e.State != Orphaned || turnsOn {
			done := *e
			done.State, done.Detail, done.Choices = InSync, "", nil
			if e.Off {
				done.State = Disabled
			}
			e = &done
		} else if e.Action != Keep {
			continue
		}
		after = append(after, e)
	}
	return after
}

// report fills p.Notes and p.Entries. A place gives one Entry for every target that has it.
func (p *Plan) report() {
	m := &p.Generation.Manifest
	byTarget := map[string][]*Entry{}
	now, after := disabledIndex{plan: p}, disabledIndex{plan: p, after: true}
	for _, f := range p.order {
		if f.shared != nil && f.shared.note != "" {
			p.Notes = append(p.Notes, f.shared.note)
		}
	}
	for pl := range p.places {
		if pl.note != "" {
			p.Notes = append(p.Notes, pl.note)
		}
		if pl.state == "" || pl.reportedAt != nil {
			continue
		}
		for _, entry := range pl.entries() {
			if !p.covers(entry) {
				continue
			}
			e := &Entry{
				Entry: entry, In: p.Target(entry.Target), place: pl,
				State: pl.state, Detail: pl.detail, Choices: pl.choices, Action: pl.action,
			}
			isOff := len(pl.wants) > 0 && now.isOff(pl, entry)
			e.Off = isOff && after.isOff(pl, entry)
			if isOff && e.State.Clean() {
				e.State, e.Detail = Disabled, cmp.Or(e.Detail, "turned off in the agent")
			}
			byTarget[e.Target] = append(byTarget[e.Target], e)
		}
	}
	p.Entries = make([]*Entry, 0, len(m.Entries))
	for i := range m.Targets {
		t := &m.Targets[i]
		p.Entries = append(p.Entries, byTarget[t.ID]...)
		delete(byTarget, t.ID)
		if t.Skipped && !t.Removed && p.chosen(t.ID) {
			p.Entries = append(p.Entries, p.skippedEntry(t))
		}
	}
	for _, former := range slices.Sorted(maps.Keys(byTarget)) {
		p.Entries = append(p.Entries, byTarget[former]...)
	}
}

// skippedEntry stands for a target that has no entries, because its agent was not found.
func (p *Plan) skippedEntry(t *generations.Target) *Entry {
	e := &Entry{Entry: &generations.Entry{Target: t.ID, Path: t.Home}, In: t, State: Skipped, Detail: "not installed"}
	if p.BackTo != nil {
		e.Detail = "was not installed when this generation was built"
	}
	return e
}

// PlaceOf names an entry's file, with ~ for the home, and its key in that file.
func PlaceOf(e *generations.Entry) string {
	if e.Kind == generations.Block {
		return string(e.Path)
	}
	return strings.TrimSpace(string(e.Path) + " " + KeyOf(e))
}
