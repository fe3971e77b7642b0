package homes

import (
	"cmp"
	"iter"
	"path"
	"slices"
	"strings"

	"cinch/emitters"
	"cinch/generations"
	"cinch/internal/disk"
)

// files lists the files at a place where each file is one entry, such as an instructions file.
func (h *Home) files(f emitters.Feature, place emitters.Place) (entries []Found) {
	for _, at := range h.matches(h.Path(place.Path), disk.Regular) {
		hasFilePerOwner := strings.Contains(place.Path.Base(), "*") && !place.ReadOnly
		if f == emitters.Instructions && hasFilePerOwner && !isBundle(at) {
			continue // any other file in that directory is a scoped rule
		}
		t := h.found(place, string(f), generations.File, at)
		if place.Unless != "" && h.Type(h.Path(place.Unless)) != disk.Absent {
			t.SkipReason = "the agent reads " + string(h.Path(place.Unless)) + " instead"
		}
		if f == emitters.Instructions && h.ReadsFirstOnly() {
			exists := func(path generations.Path) bool { return h.Type(path) == disk.Regular }
			if read := FilesRead(h.Target, "", exists, func(emitters.Place) bool { return false }); read[0] != at {
				t.SkipReason = "the agent reads " + string(read[0]) + " instead"
			}
		}
		entries = append(entries, t)
	}
	return entries
}

func (h *Home) skills(place emitters.Place) (entries []Found) {
	for _, dir := range h.matches(h.Path(place.Path)+"/*", disk.Directory) {
		t := h.found(place, emitters.Skills.Item(dir.Base()), generations.Tree, dir)
		if h.Type(dir.Join(emitters.SkillFile)) != disk.Regular {
			if isBundle(dir) || h.listsStrays() && dir.Within(h.Home) && h.holdsNoSkill(dir) {
				continue // the directory is cinch's own, or the method strays lists its files
			}
			t.SkipReason = "it has no " + emitters.SkillFile + " of its own; " +
				"move the skills inside it one level up to import them"
		}
		entries = append(entries, t)
	}
	return entries
}

// isBundle reports whether a file or directory is named like those that cinch generates for an owner: "cinch-" and the
// owner's name, as in cinch-dotfiles.
func isBundle(at generations.Path) bool { return strings.HasPrefix(at.Base(), emitters.BundlePrefix) }

// filesBelow yields the files at or below a path. It does not enter node_modules, or the cinch-OWNER directories that
// cinch generates.
func (h *Home) filesBelow(top generations.Path) iter.Seq[generations.Path] {
	const deepest = 8
	var walk func(at generations.Path, depth int, yield func(generations.Path) bool) bool
	walk = func(at generations.Path, depth int, yield func(generations.Path) bool) bool {
		if h.Type(at) == disk.Regular {
			return yield(at)
		}
		for _, child := range h.children(at) {
			// A link to a directory is followed only if it is directly in top, since links can make a loop.
			name := at.Join(child.Name())
			isSkipped := child.Name() == "node_modules" || isBundle(name)
			enter := depth < deepest && (child.IsDir() || depth == 0) && !isSkipped
			if (h.Type(name) == disk.Regular || enter) && !walk(name, depth+1, yield) {
				return false
			}
		}
		return true
	}
	return func(yield func(generations.Path) bool) { walk(top, 0, yield) }
}

// prompts lists the subagents or commands of a place.
func (h *Home) prompts(f emitters.Feature, place emitters.Place, suffix string) (entries []Found) {
	suffix = cmp.Or(place.Suffix, suffix)
	dir := h.Path(place.Path)
	for at := range h.filesBelow(dir) {
		if name, fits := strings.CutSuffix(at.RelativeTo(dir), suffix); fits {
			entries = append(entries, h.found(place, f.Item(name), generations.File, at))
		}
	}
	return entries
}

// plainFile describes a file of the home as an item of [files].
func (h *Home) plainFile(at generations.Path, stray bool) Found {
	t := h.found(emitters.Place{}, emitters.Files.Item(at.RelativeTo(h.Home)), generations.File, at)
	t.Stray = stray
	return t
}

// otherFiles lists the hand-written files that no other feature covers: themes and the like, and the user's files
// in the directories where cinch generates files of hooks and permissions.
func (h *Home) otherFiles() (entries []Found) {
	roots := slices.Clone(h.Agent.Files.UserWritten)
	for _, place := range slices.Concat(h.Places(emitters.Hooks), h.Places(emitters.Permissions)) {
		if dir, pattern := path.Split(string(place.Path)); !place.Borrowed && strings.Contains(pattern, "*") &&
			!slices.Contains(roots, emitters.DefinedPath(dir)) {
			roots = append(roots, emitters.DefinedPath(dir))
		}
	}
	for _, root := range roots {
		for at := range h.filesBelow(h.Path(root)) {
			if name, inside := at.Below(h.Home); inside && !isBundle(at) {
				t := h.plainFile(at, false)
				if h.isState(name) {
					t.SkipReason = stateReason + "; move what you wrote yourself into another file beside it"
				}
				entries = append(entries, t)
			}
		}
	}
	return entries
}
