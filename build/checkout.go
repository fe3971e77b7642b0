package build

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"cinch/build/host"
	"cinch/build/source"
	"cinch/emitters"
	"cinch/generations"
)

// CheckIgnoredFiles fails for each file of the source in sourceDir that git ignores in this checkout, but whose copy in
// g git would commit. If git ignores agentic.toml too, the whole source is personal, and no file is refused. The answer
// depends on the user's own exclude files, so this check is no part of Build, which knows only the .gitignore files.
//
// Asking git would slow down a switch that writes nothing. So unless writes is set, git is asked only if
// .git/info/exclude matches a file that g is made from.
func CheckIgnoredFiles(g *generations.Generation, sourceDir string, repository *host.Repository, writes bool) error {
	dir, inside := repository.Relative(sourceDir)
	excludes, err := repository.ExcludeRules()
	if err != nil || !inside || excludes == nil && !writes {
		return err
	}
	copies, err := listCopies(g)
	isExcluded := excludes != nil &&
		slices.ContainsFunc(copies, func(c fileCopy) bool { return excludes(dir.Join(c.from)) })
	if err != nil || !isExcluded && !writes {
		return err
	}
	ignores, err := repository.IgnoredBelow(dir)
	if err != nil && isExcluded { // otherwise go on: a switch needs no git, and a git that fails commits nothing
		return err
	} else if ignores == nil || ignores(dir.Join(source.FileName)) {
		return nil
	}
	copies = slices.DeleteFunc(copies, func(c fileCopy) bool { return !ignores(dir.Join(c.from)) })
	paths := make([]generations.Path, len(copies))
	for i, c := range copies {
		paths[i] = c.to
	}
	var faults source.Errors
	committable := repository.Committable(paths)
	for _, c := range copies {
		if !slices.Contains(committable, c.to) {
			continue
		} else if !ignores(dir.Join(c.origin.File)) { // name a file inside a skill only if the skill is not ignored
			c.origin = generations.Origin{File: c.from}
		}
		fault := ignoredItemFault(c.origin, c.item)
		if strings.HasPrefix(c.item, emitters.PersonalPrefix) {
			fault.Message = fmt.Sprintf("git ignores it, but would commit its text in %s; add /%[1]s to .gitignore",
				c.to)
		}
		faults = append(faults, fault)
	}
	if faults == nil {
		return nil
	}
	return sortFaults(faults)
}

// fileCopy says that the project's file at the path to gets text from the source's file at the path from.
type fileCopy struct {
	item   string
	origin generations.Origin
	from   string
	to     generations.Path
}

// listCopies lists the copies of the source's own files in the entries that are meant to be committed, and in
// personal files such as CLAUDE.local.md. It leaves out the settings of agentic.local.toml, which hold no credential.
func listCopies(g *generations.Generation) (copies []fileCopy, _ error) {
	for _, e := range g.Manifest.Entries {
		for _, origin := range g.Origins[e.Target][e.Item] {
			// All files beside the hooks' scripts are one item, so only its name ties such an entry to its origin.
			isOtherFile := e.Item == string(emitters.Hooks) && e.Path.Base() != path.Base(origin.File)
			isPersonalText := strings.HasPrefix(e.Item, emitters.PersonalPrefix) && origin.File != source.LocalFileName
			if e.Uncommitted && !isPersonalText || isOtherFile || source.InputOf(origin.File) != "" {
				continue
			} else if e.Kind != generations.Tree {
				copies = append(copies, fileCopy{e.Item, origin, origin.File, e.Path})
				continue
			}
			files, err := g.Contents.Tree(e.Content)
			if err != nil {
				return nil, err
			}
			for _, file := range files {
				from, isLinked := source.LinkedFile(file.Path)
				if !isLinked {
					from = path.Join(origin.File, file.Path)
				}
				copies = append(copies, fileCopy{e.Item, origin, from, e.Path.Join(file.Path)})
			}
		}
	}
	return copies, nil
}
