package build

import (
	"maps"
	"slices"

	"cinch/build/host"
	"cinch/build/source"
	"cinch/emitters"
	"cinch/generations"
)

// markIgnored marks each entry that git ignores as Uncommitted, which keeps the entry out of the receipt. It adds one
// note that lists the ignored files, and one that lists the personal files (such as CLAUDE.local.md) that git does not
// ignore.
func (r *rendering) markIgnored(repository *host.Repository) error {
	m := &r.manifest
	outputs := map[generations.Path]generations.Entry{}
	for _, e := range m.Entries {
		outputs[e.Path] = e
	}
	if slices.ContainsFunc(m.Entries, func(e generations.Entry) bool { return !e.Uncommitted }) {
		outputs[generations.ReceiptDir(m.Owner)] = generations.Entry{Kind: generations.Tree}
	}
	var matched, personal []generations.Path
	for _, at := range slices.Sorted(maps.Keys(outputs)) {
		found, err := r.matchIgnoreRules(repository, at, outputs[at])
		if err != nil {
			return err
		} else if matched = append(matched, found...); outputs[at].Uncommitted {
			personal = append(personal, at)
		}
	}
	ignored, err := repository.Untracked(matched) // git ignores no file that it tracks
	isIgnored := func(at generations.Path) bool { return slices.Contains(ignored, at) }
	exposed := slices.DeleteFunc(slices.Clone(personal), isIgnored)
	ignored = slices.DeleteFunc(ignored, func(at generations.Path) bool { return slices.Contains(personal, at) })
	for i, e := range m.Entries {
		m.Entries[i].Uncommitted = e.Uncommitted || isIgnored(e.Path)
	}
	if len(ignored) > 0 {
		r.note("git ignores " + emitters.ShortList(ignored) + "; add each with `git add -f` and run " +
			"`cinch switch --project` again. Otherwise the agents in a clone do not get it, and the check fails " +
			"there, until somebody switches in that clone")
	}
	if len(exposed) > 0 {
		r.note("add " + emitters.ShortList(exposed) + " to .gitignore, so that your personal files are not " +
			"committed; if git tracks one already, also run `git rm --cached` on it")
	}
	return err
}

// matchIgnoreRules returns at, the path of the entry e, if a .gitignore matches that path. Otherwise, if e is a
// directory, it returns the files in e that a .gitignore matches.
func (r *rendering) matchIgnoreRules(
	repository *host.Repository, at generations.Path, e generations.Entry,
) ([]generations.Path, error) {
	matches, err := repository.IgnoreRules(at.Dir())
	switch {
	case err != nil:
		return nil, err
	case matches(at, e.Kind == generations.Tree):
		return []generations.Path{at}, nil
	case e.Kind != generations.Tree || e.Content.IsZero():
		return nil, nil
	}
	var matched []generations.Path
	files, err := r.job.Contents.Tree(e.Content)
	for _, file := range files {
		if matches(at.Join(file.Path), false) {
			matched = append(matched, at.Join(file.Path))
		}
	}
	return matched, err
}

// refuseIgnoredItems fails for each item whose source file git ignores, but whose copies for the agents would be
// committed: the copies would publish a personal item. If git ignores agentic.toml too, the whole source is personal,
// and no item is refused.
func (r *rendering) refuseIgnoredItems(src *source.Source, repository *host.Repository) error {
	dir, inside := repository.Relative(src.Dir)
	if !inside {
		return nil
	}
	main := dir.Join(source.FileName)
	faults := map[generations.Path]source.Error{main: {}}
	for _, e := range r.manifest.Entries {
		for _, origin := range r.origins[e.Target][e.Item] {
			if !e.Uncommitted && source.InputOf(origin.File) == "" {
				faults[dir.Join(origin.File)] = ignoredItemFault(origin, e.Item)
			}
		}
	}
	var matched []generations.Path
	for _, at := range slices.Sorted(maps.Keys(faults)) {
		matches, err := repository.IgnoreRules(at.Dir())
		if err != nil {
			return err
		} else if matches(at, repository.IsDir(at)) {
			matched = append(matched, at)
		}
	}
	ignored, err := repository.Untracked(matched)
	if err != nil || len(ignored) == 0 || slices.Contains(ignored, main) {
		return err
	}
	var found source.Errors
	for _, at := range ignored {
		found = append(found, faults[at])
	}
	return found
}

func ignoredItemFault(origin generations.Origin, item string) source.Error {
	return source.Error{Origin: origin, Key: item,
		Message: "git ignores it, but not the copies that cinch would write; commit it, or move it to your own source"}
}
