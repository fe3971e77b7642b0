package report

import (
	"slices"

	"cinch/build/inputs"
	"cinch/capture/edit"
	"cinch/cmd/internal/term"
	"cinch/emitters"
	"cinch/internal/plural"
)

type pinJSON struct {
	Name   string `json:"name"`
	Git    string `json:"git"`
	Ref    string `json:"ref"`
	Commit string `json:"commit"`
	Hash   string `json:"hash"`
}

func pinOf(r *inputs.Resolved) pinJSON {
	return pinJSON{r.Name, r.Git, r.Ref, r.Commit, r.Hash.String()}
}

// move is what an update does to one input.
type move struct {
	pinJSON
	Previous string `json:"previous"`
	Moved    bool   `json:"moved"`
	inputs.Changes
}

// Update is the report of `cinch update`.
type Update struct {
	Head
	DryRun    bool                  `json:"dry_run"`
	Inputs    []move                `json:"inputs"`
	Fragments []edit.FragmentChange `json:"fragments"`
	inputs.Review
	Switched
}

// NewUpdate describes what an update did to each input, or what a dry run would do.
func NewUpdate(updated *edit.Updated, dryRun bool) *Update {
	u := &Update{DryRun: dryRun, Fragments: updated.Fragments, Review: updated.Review}
	for _, m := range updated.Moves {
		u.Inputs = append(u.Inputs, move{pinOf(m.Resolved), m.Was.Commit, m.Moved(), m.Changes})
	}
	return u
}

// Moved reports whether the update changed the pin of any input in agentic.lock.
func (u *Update) Moved() bool {
	return slices.ContainsFunc(u.Inputs, func(m move) bool { return m.Moved })
}

// Write prints the update for people. It suggests `cinch switch` unless switchFollows is set.
func (u *Update) Write(w *term.Stream, switchFollows bool) {
	scripts := 0
	for _, m := range u.Inputs {
		scripts += m.write(w)
	}
	for i, c := range u.Fragments {
		if i == 0 || c.File != u.Fragments[i-1].File {
			w.Line("In the fragment %s:", w.Paint(term.Plain, c.File))
		}
		w.Line("  %s %s", changeMark(w, c.Kind), w.Paint(term.Plain, c.Key+" = "+c.Value))
	}
	if scripts > 0 {
		when := "before you switch"
		if switchFollows {
			when = "before you start an agent"
		}
		w.Prose(term.Yellow, plural.Count(scripts, "script")+" changed. ",
			"Agents run scripts with your permissions: read them "+when+".")
	}
	if len(u.Hooks)+len(u.Servers) > 0 {
		w.Line("These are in files that changed, and run with your permissions:")
		writeRunnable(w, "hooks", u.Hooks)
		writeRunnable(w, "servers", u.Servers)
	}
	switch {
	case len(u.Inputs) == 0:
		w.Say("The source has no inputs; `cinch add REPOSITORY` adds one.")
	case !u.Moved() || switchFollows:
	case u.DryRun:
		w.Line("This was a dry run: no pin moved.")
	default:
		w.Say("Run `cinch diff` to read the changes, and `cinch switch` to make them live.")
	}
}

// write lists the changed files that the source uses, skill by skill, and sums up the unused ones. It returns how
// many of the listed files are scripts.
func (m move) write(w *term.Stream) (scripts int) {
	name, commit := w.Paint(term.Bold, m.Name), inputs.Short(m.Commit)
	switch {
	case !m.Moved:
		w.Line("%s is up to date at %s.", name, commit)
	case m.Previous == "" || m.Previous == m.Commit:
		w.Line("%s: pinned at %s", name, commit)
	default:
		w.Line("%s: %s -> %s", name, inputs.Short(m.Previous), commit)
	}
	bySkill, unused := map[string][]inputs.FileChange{}, []string{}
	for _, f := range m.Files {
		if f.Used {
			bySkill[f.Skill] = append(bySkill[f.Skill], f)
		} else if f.Skill == "" {
			unused = append(unused, f.Path)
		}
	}
	var others []string
	for _, skill := range m.Skills {
		if !skill.Used {
			others = append(others, "skill "+skill.Name)
			continue
		}
		w.Line("  %s skill %s", changeMark(w, skill.Kind), w.Paint(term.Plain, skill.Name))
		scripts += writeChangedFiles(w, "      ", bySkill[skill.Dir])
	}
	scripts += writeChangedFiles(w, "  ", bySkill[""])
	others = append(others, unused...)
	if len(others) > 0 {
		w.Prose(term.Faint, "  changed, but not used here: ", emitters.ShortList(others))
	}
	return scripts
}

func writeChangedFiles(w *term.Stream, indent string, files []inputs.FileChange) (scripts int) {
	for _, f := range files {
		warning := ""
		if f.Script {
			scripts, warning = scripts+1, w.Paint(term.Yellow, "  (script)")
		}
		w.Line("%s%s %s%s", indent, changeMark(w, f.Kind), w.Paint(term.Plain, f.Path), warning)
	}
	return scripts
}

func changeMark(w *term.Stream, kind inputs.Kind) string {
	switch kind {
	case inputs.Added:
		return w.Paint(term.Green, "+")
	case inputs.Removed:
		return w.Paint(term.Red, "-")
	default:
		return w.Paint(term.Yellow, "~")
	}
}
