package emitters

import (
	"maps"
	"path"
	"slices"
	"strings"

	"cinch/generations"
	"cinch/internal/blocks"
)

// This file serves the agents that read a project's AGENTS.md only through an import, or only if their own file is
// absent. An import is less reliable: started in a subdirectory, Claude Code asks before it follows one.

// Hiders returns the paths of the files that hide a place of instructions: if any exists, the target skips the place.
func (t *Target) Hiders(place Place) (paths []generations.Path) {
	if place.Unless == "" {
		return nil
	}
	for _, above := range t.Places(Instructions) {
		if place.Import == "" || above.Path == place.Path {
			break
		}
		paths = append(paths, t.Path(above.Path))
	}
	return append(paths, t.Path(place.Unless))
}

// ImportFrom returns the line with which a file in a project imports this place. If the place is AGENTS.md and file is
// "a/CLAUDE.md", that is "@../AGENTS.md".
func (p Place) ImportFrom(file generations.Path) string {
	name := p.Path.Base()
	return strings.Replace(p.Import, name, strings.Repeat("../", strings.Count(string(file), "/"))+name, 1)
}

// isHidden reports whether the user has written a file that the agent reads instead of a candidate.
func (o *output) isHidden(c candidate) bool {
	return slices.ContainsFunc(o.Hiders(*c.Place), o.hasOwnText)
}

// othersBlocks returns, by owner, the text that other owners have in some files of a project.
func (o *output) othersBlocks(files ...generations.Path) map[string]string {
	texts := map[string]string{}
	for _, file := range files {
		for owner, text := range o.OwnText[file].Blocks {
			if owner != o.run.Owner {
				texts[owner] += text
			}
		}
	}
	return texts
}

// othersNeedImport reports whether another owner has text in the file c, such as AGENTS.md, and none in the files that
// hide c, such as CLAUDE.md. If cinch creates CLAUDE.md, it must then import AGENTS.md, or the agent loses that text.
func (o *output) othersNeedImport(c candidate) bool {
	inHiders := o.othersBlocks(o.Hiders(*c.Place)...)
	for owner := range o.othersBlocks(c.path) {
		if inHiders[owner] == "" {
			return true
		}
	}
	return false
}

// isHiddenByOthers reports whether other owners have written a file that the agent reads instead of c, and their text
// there does not import c.
func (o *output) isHiddenByOthers(c candidate) bool {
	texts := slices.Collect(maps.Values(o.othersBlocks(o.Hiders(*c.Place)...)))
	return texts != nil && !slices.Contains(blocks.Imports(strings.Join(texts, "\n")), c.Import)
}

// routeInstructions returns the router that chooses the files for instructions and rules. wants says, for each item,
// which targets should get it. With PreferAgentsFile, a target that falls back to AGENTS.md gets no file of its own,
// unless the result is worse: for example, if a target would then miss an item.
func (r *run) routeInstructions(candidates [][]candidate, optional []reader, wants [][]byte) *router {
	try := func(candidates [][]candidate, optional []reader) (routes *router, cost int) {
		routes = r.chooseFirstFiles(candidates, groupByDecision(optional), wants)
		for _, one := range wants {
			cost += routes.route(one).cost
		}
		return routes, cost
	}
	best, least := try(candidates, optional)
	if !r.Project || !slices.ContainsFunc(r.Setups, func(s Setup) bool { return s.PreferAgentsFile }) {
		return best
	}
	candidates = slices.Clone(candidates)
	for i, o := range r.outputs {
		for _, c := range o.instructionCandidates() {
			if c.Import != "" && c.Unless != "" && !o.isHidden(c) && !o.isHiddenByOthers(c) {
				candidates[i] = []candidate{c}
				optional = slices.DeleteFunc(optional, func(by reader) bool { return by.target == i })
			}
		}
	}
	if routes, cost := try(candidates, optional); cost <= least {
		return routes
	}
	return best
}

// importsFromRoot reports whether the target's instructions import a file by a relative path, such as "@docs/style.md".
// Such an import works only if the instructions are written at the project's root.
func (o *output) importsFromRoot() bool {
	// An extension tells a path from other words that start with "@", such as the names of packages and people.
	isRelativePath := func(word string) bool {
		return !path.IsAbs(word[1:]) && !strings.HasPrefix(word, "@~") && len(path.Ext(word)) > 1
	}
	hasImport := func(place Place) bool { return place.Import != "" }
	return slices.ContainsFunc(o.Places(Instructions), hasImport) &&
		slices.ContainsFunc(o.setup.Instructions, func(file Instruction) bool {
			return slices.ContainsFunc(blocks.Imports(file.Text), isRelativePath)
		})
}

// noteFollowedImports notes each file that the target reads directly, and once more through an import.
func (o *output) noteFollowedImports(read []candidate, joined joinedFiles) {
	for _, importer := range read {
		for _, c := range read {
			word := "@" + string(c.path)
			isAtCandidate := func(p *joinedFile) bool { return p.at[0].path == c.path }
			if !importer.FollowsImports || !slices.ContainsFunc(joined, isAtCandidate) {
				continue
			}
			ownImports := blocks.Imports(o.OwnText[importer.path].Text)
			if joined.imports(importer.path, word) || slices.Contains(ownImports, word) {
				o.note(string(Instructions), "loads %s twice, since it also follows the %s in %s; "+
					"if that import is yours, remove it, and cinch writes a copy instead", c.path, word, importer.path)
			}
		}
	}
}

// FollowsImports reports whether the agent loads the file that an "@" in its instructions names.
func (a *Agent) FollowsImports() bool {
	return slices.ContainsFunc(a.Instructions.Project, func(p Place) bool { return p.Import != "" || p.FollowsImports })
}

// noteUnfollowedImports notes the Markdown files that a home's instructions import, if the agent loads no import. The
// build has already included the imported files that are in the source.
func (o *output) noteUnfollowedImports(text string) {
	if o.Project || o.Agent.FollowsImports() {
		return
	}
	if files := slices.DeleteFunc(blocks.Imports(text), func(word string) bool {
		return !strings.HasSuffix(word, ".md")
	}); len(files) > 0 {
		o.note(string(Instructions), "does not load %s; put such a file beside the instructions in the source and "+
			"import it by its name, and cinch includes its text", ShortList(files))
	}
}
