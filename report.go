package cinch

import (
	"cinch/internal/workspace"
	"cinch/switch/plan"
)

// Report has the states of an owner's entries, and what a call did or a plan would do.
type Report struct {
	Owner string
	// Generation is the number of the owner's current generation; 0 is none.
	Generation int
	// Clean is set if nothing is left to do for any entry.
	Clean   bool
	Entries []Entry
	// Conflicts lists the entries that block a switch until a choice is made for them.
	Conflicts []Entry
	Changes   []Change
	// Commands lists the agents' own commands that register or unregister plugins.
	Commands []string
	// TrustPrompts lists what the agents will ask. cinch never answers for the user.
	TrustPrompts []TrustPrompt
	// Notes is for the user to read, such as what an agent cannot take.
	Notes []string
}

// Place says where an entry is.
type Place struct {
	// ID names the entry, as in "codex:config.toml#mcp_servers.docs".
	ID    string
	Agent string
	// Path is absolute. Key is the place inside that file, or "" for a whole file or directory.
	Path, Key string
	// Item is what the bundle calls it, as in "skills.review".
	Item string
}

// Entry is a file, a directory, or a part of a file that cinch manages for an agent.
type Entry struct {
	Place
	State State
	// Detail explains the state, if there is more to say.
	Detail string
	// Choices lists what would resolve a conflict or an edit.
	Choices []Choice
}

// State says how an entry's live content compares with the generation.
type State string

// The states. The first four leave nothing to do.
const (
	InSync   State = "in sync"
	Adopted  State = "adopted"  // it was already there as it is wanted
	Disabled State = "disabled" // the user has turned it off inside the agent
	Skipped  State = "skipped"  // the agent is not installed
	Pending  State = "pending"  // a switch will write it
	Missing  State = "missing"  // cinch wrote it, and it is gone
	Drifted  State = "drifted"  // it was edited after cinch wrote it
	Foreign  State = "foreign"  // something that is not this owner's is in its way
	Orphaned State = "orphaned" // cinch wrote it, and it is no longer wanted
)

// Change is what a switch does to one entry.
type Change struct {
	Place
	Action Action
}

// Action is the kind of a change.
type Action string

// The things that a change can do to an entry.
const (
	Add     Action = "add"
	Update  Action = "update"
	Remove  Action = "remove"
	Restore Action = "restore" // the content from before the entry is restored
	Release Action = "release" // the entry stays, and is no longer this owner's
)

// TrustPrompt is a question that an agent will ask before it uses some items.
type TrustPrompt struct {
	Agent, Message string
	Items          []string
}

func reportChange(change *workspace.Change) *Report {
	summary := change.Summary()
	return newReport(change.Plan, summary.Summary, summary.Changes)
}

func newReport(p *plan.Plan, s workspace.Summary, changes []workspace.EntryChange) *Report {
	r := &Report{Owner: s.Owner, Generation: s.Generation, Clean: s.Clean, Commands: s.Steps, Notes: s.Notes}
	refusing := map[string]bool{}
	for _, e := range p.Conflicts() {
		refusing[e.ID()] = true
	}
	for _, e := range s.Entries {
		entry := Entry{Place: placeOf(e.Where), State: State(e.State), Detail: e.Detail}
		for _, choice := range e.Choices {
			entry.Choices = append(entry.Choices, Choice(choice))
		}
		r.Entries = append(r.Entries, entry)
		if refusing[e.ID] && entry.State == Foreign {
			r.Conflicts = append(r.Conflicts, entry)
		}
	}
	for _, c := range changes {
		r.Changes = append(r.Changes, Change{placeOf(c.Where), Action(c.Action)})
	}
	for _, t := range s.TrustPrompts {
		r.TrustPrompts = append(r.TrustPrompts, TrustPrompt{t.Harness, t.Message, t.Items})
	}
	return r
}

func placeOf(w workspace.Where) Place {
	place := Place{ID: w.ID, Agent: w.Harness, Path: w.Path, Item: w.Item}
	if w.Key != nil {
		place.Key = *w.Key
	}
	return place
}
