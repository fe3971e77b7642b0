package homes

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"syscall"

	"cinch/emitters"
	"cinch/generations"
	"cinch/internal/disk"
	"cinch/internal/secret"
)

// A stray file is a file in a home that the agent does not look for by itself: a script that a hook runs, a library of
// that script, or a text that the instructions import.

// maxStrays is the most files that a directory of hand-written files is expected to hold.
const maxStrays = 500

// strays lists the stray files that look hand-written, and the other files of their directories, such as pictures. It
// lists nothing unless the definition names the agent's state files, since they would be mistaken for strays.
func (h *Home) strays() (list []Found) {
	if !h.listsStrays() {
		return nil
	}
	for _, child := range h.children(h.Home) {
		if h.isKnown(child.Name()) || secret.IsCredentialFile(child.Name()) { // such a file is the agent's login
			continue
		}
		top := h.Home.Join(child.Name())
		files, complete := h.strayFiles(top)
		if !slices.ContainsFunc(files, func(at generations.Path) bool { return looksHandWritten(h.Site.Abs(at)) }) {
			continue
		}
		if !complete {
			t := h.found(emitters.Place{}, emitters.Files.Item(child.Name()), generations.Tree, top)
			t.Stray = true
			t.SkipReason = fmt.Sprintf("it has over %d files, so only those that your setup names are imported; "+
				"`cinch capture --only %s` imports all", maxStrays, generations.ShellWord(h.ID()+":"+child.Name()))
			list, files = append(list, t), nil
		}
		for _, at := range files {
			list = append(list, h.plainFile(at, true))
		}
	}
	for _, at := range h.filesAmongItems() {
		list = append(list, h.plainFile(at, true))
	}
	return list
}

func (h *Home) listsStrays() bool { return !h.Project && h.Agent.Files.State != nil }

// filesAmongItems lists the hand-written files in the directories of skills, subagents and commands that belong to
// none of those items, such as commands/git/helper.sh or skills/_shared/lib.py.
func (h *Home) filesAmongItems() (files []generations.Path) {
	suffixes := map[emitters.Feature]string{
		emitters.Subagents: h.Agent.Subagents.Suffix, emitters.Commands: h.Agent.Commands.Suffix,
	}
	for _, f := range []emitters.Feature{emitters.Skills, emitters.Subagents, emitters.Commands} {
		for _, place := range h.Places(f) {
			dir := h.Path(place.Path)
			if place.Borrowed || place.AsSkill || isBundled(place) || !dir.Within(h.Home) {
				continue
			}
			for _, child := range h.children(dir) {
				top := dir.Join(child.Name())
				if child.Name()[0] == '.' || isBundle(top) || f == emitters.Skills && !h.holdsNoSkill(top) {
					continue
				}
				below, _ := h.strayFiles(top)
				files = append(files, slices.DeleteFunc(below, func(at generations.Path) bool {
					isItem := f != emitters.Skills && strings.HasSuffix(string(at), cmp.Or(place.Suffix, suffixes[f]))
					return isItem || slices.Contains(files, at) || !looksHandWritten(h.Site.Abs(at))
				})...)
			}
		}
	}
	return files
}

// holdsNoSkill reports whether a path in a directory of skills is a file, or a directory with no SKILL.md below it.
func (h *Home) holdsNoSkill(top generations.Path) bool {
	if h.Type(top.Join(emitters.SkillFile)) == disk.Regular {
		return false
	}
	files, complete := h.strayFiles(top)
	return complete && !slices.ContainsFunc(files, func(at generations.Path) bool {
		return strings.EqualFold(at.Base(), emitters.SkillFile)
	})
}

// isKnown reports whether a name at the top of the home is one of the agent's state files, a cinch-OWNER file or
// directory, or the start of a path in the agent's definition.
func (h *Home) isKnown(name string) bool {
	paths := slices.Concat(h.Agent.Files.UserWritten, slices.Collect(maps.Keys(h.Agent.Documents)))
	for _, f := range emitters.Features {
		for _, place := range h.Scope().Places[f] {
			paths = append(paths, place.Path, place.HiddenBy)
		}
	}
	return isBundle(generations.Path(name)) || h.isState(name) ||
		slices.ContainsFunc(paths, func(p emitters.DefinedPath) bool {
			return strings.HasPrefix(string(p)+"/", name+"/")
		})
}

// HoldsItems reports whether the target reads skills, subagents or commands from the directory with this name at the
// top of its home.
func HoldsItems(t *emitters.Target, name string) bool {
	places := slices.Concat(t.Places(emitters.Skills), t.Places(emitters.Subagents), t.Places(emitters.Commands))
	return slices.ContainsFunc(places, func(p emitters.Place) bool { return string(p.Path) == name })
}

// isState reports whether a path below the home is a state file: one that the agent writes for itself, such as a log.
func (h *Home) isState(name string) bool {
	return slices.ContainsFunc(h.Agent.Files.State, func(pattern string) bool {
		matched, _ := path.Match(pattern, name) // a malformed pattern matches nothing
		return matched
	})
}

// strayFiles lists the files at or below a path, except logs and databases. It stops early at maxStrays.
func (h *Home) strayFiles(top generations.Path) (files []generations.Path, complete bool) {
	generated := []string{".log", ".jsonl", ".db", ".sqlite", ".lock", ".pid", ".bak", ".pyc"}
	count := 0
	for at := range h.filesBelow(top) {
		if count++; count > maxStrays {
			return files, false
		} else if !slices.Contains(generated, at.Ext()) {
			files = append(files, at)
		}
	}
	return files, true
}

// withNeighbours lists the files to import when an item refers to the file at. In a directory that the agent does not
// read, that is all files of the directory, since a script may need them. Elsewhere it is just the file, or nothing if
// the file is the agent's, cinch's, or part of a skill.
func (h *Home) withNeighbours(at generations.Path) []generations.Path {
	top, rest, _ := strings.Cut(at.RelativeTo(h.Home), "/")
	isSkills := func(p emitters.Place) bool { return string(p.Path) == top }
	switch {
	case !h.isKnown(top):
		if files, complete := h.strayFiles(h.Home.Join(top)); complete {
			return files
		}
	case rest == "" || isBundle(generations.Path(top)) || h.isState(top):
		return nil
	case slices.ContainsFunc(h.AllPlaces(emitters.Skills), isSkills):
		name, _, _ := strings.Cut(rest, "/")
		if dir := h.Home.Join(top, name); !isBundle(dir) && h.holdsNoSkill(dir) {
			files, _ := h.strayFiles(dir)
			return files
		}
		return nil
	}
	return []generations.Path{at}
}

// looksHandWritten reports whether a path is a script, a text or a setting, and not a large program.
func looksHandWritten(abs string) bool {
	const extensions = ".sh .bash .zsh .fish .py .js .mjs .cjs .ts .rb .pl .ps1 .jq " +
		".md .txt .json .yaml .yml .toml .wav .mp3"
	const largest = 1 << 20
	known := slices.Contains(strings.Fields(extensions), path.Ext(abs))
	if !known && path.Ext(abs) != "" {
		return false
	}
	info, err := disk.Stat(abs)
	if err != nil { // say yes, so that the read reports the error, unless abs cannot be a file's path
		return !errors.Is(err, syscall.ENOTDIR) && !errors.Is(err, syscall.ENAMETOOLONG) &&
			!errors.Is(err, syscall.EINVAL)
	}
	return info.Type == disk.Regular && (known || info.Exec() && info.Size < largest)
}

// isData reports whether a file is of a kind that programs write more often than people do.
func isData(at generations.Path) bool { return at.Ext() == ".json" || at.Ext() == ".txt" }
