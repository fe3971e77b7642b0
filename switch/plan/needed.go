package plan

import (
	"slices"
	"strings"

	"cinch/generations"
)

// A switch must not remove a script from under a hook that stays. Without its script, a guard would either block every
// call or let every call through.

// learnNeeded notes the files of hooks that this attempt removes, and that a hook in a shared file still names.
func (r *retry) learnNeeded(p *Plan) {
	hooksOf := map[string][]remainingHook{} // by target
	for pl := range p.places {
		if pl.file != nil || pl.action != Remove || !pl.entries()[0].IsGuard() {
			continue
		}
		file := pl.entries()[0]
		if _, known := hooksOf[file.Target]; !known {
			hooksOf[file.Target] = p.remainingHooks(file.Target)
		}
		for _, hook := range hooksOf[file.Target] {
			switch {
			case !hook.names(p.Target(file.Target).Home, file.Path):
			case hook.isEdited:
				r.needed[pl.address.Path] = leave(Orphaned, "no longer wanted, but an edited entry that stays runs it")
			case len(pl.records) > 0:
				r.needed[pl.address.Path] = release("stays, since a hook of yours runs it")
			default:
				r.needed[pl.address.Path] = decision{} // the user's own script, which init imported
			}
		}
	}
}

// remainingHook is a string, such as a command, among the hooks that a shared file has after the switch.
type remainingHook struct {
	text string
	// isWritten is set if the string is a part of a wanted entry. isEdited is set if it is a part of an entry that the
	// switch leaves alone, as it does after an edit by the user.
	isWritten, isEdited bool
}

// names reports whether the hook runs a file in an agent's home. A hook that the source does not describe also needs
// the files beside its script, so for such a hook it is enough to name their directory, such as cinch-dotfiles/hooks.
func (h remainingHook) names(home, file generations.Path) bool {
	rel, inHome := file.Below(home)
	names := strings.Split(rel, "/")
	return inHome && (strings.Contains(h.text, home.Base()+"/"+rel) ||
		!h.isWritten && len(names) > 2 && strings.Contains(h.text, names[0]+"/"+names[1]+"/"))
}

// remainingHooks lists what stays in the lists of hooks that a target has entries in, or had.
func (p *Plan) remainingHooks(target string) (hooks []remainingHook) {
	for _, ordered := range p.order {
		f := ordered.shared
		if f == nil || f.read == nil {
			continue
		}
		var tables []string
		written, edited := map[string]bool{}, map[string]bool{}
		for _, pl := range f.places {
			isHook := func(e *generations.Entry) bool { return e.Target == target && e.IsGuard() }
			if pl.spot.Kind == generations.Element && slices.ContainsFunc(pl.entries(), isHook) {
				tables = append(tables, pl.spot.Key[0])
			}
			if found, ok := pl.live.(*part); ok && len(pl.records) > 0 && pl.recording == keepRecords {
				for text := range stringsIn(found.found.Data) {
					edited[text] = true
				}
			} else if e := pl.wantedEntry(); e != nil {
				for text := range stringsIn(p.Site.ExpandJSON(e.Value)) {
					written[text] = true
				}
			}
		}
		if tables == nil {
			continue
		}
		after, err := f.withChanges()
		if err != nil {
			continue // Work reports it
		}
		for _, table := range slices.Compact(slices.Sorted(slices.Values(tables))) {
			all, _ := after.Get(table) // a key that cannot be read holds no hook
			for text := range stringsIn(all) {
				hooks = append(hooks, remainingHook{text, written[text], edited[text]})
			}
		}
	}
	return hooks
}
