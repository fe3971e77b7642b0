package host

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/tailscale/hujson"

	"cinch/emitters"
	"cinch/generations"
	"cinch/internal/blocks"
	"cinch/internal/value"
)

// maxFileSize is the size of the largest file that facts are read from.
const maxFileSize = 64 << 20

// inspect adds the facts that come from the targets' files. They must not depend on what cinch itself wrote, or a
// switch would change the next build.
func (m Machine) inspect(targets []emitters.Target) {
	var installed []*emitters.Target
	for i := range targets {
		if t := &targets[i]; !t.Skipped {
			t.Instead = map[generations.Path]generations.Path{}
			t.OwnText, t.Imported = map[generations.Path]emitters.OwnText{}, map[generations.Path]bool{}
			t.Closed = map[emitters.FeaturePath]bool{}
			m.findAlternativePaths(t)
			m.readCompatFlags(t)
			m.readUsersPlugins(t)
			m.readPolicyRules(t)
			installed = append(installed, t)
		}
	}
	links := linkEnds{}
	m.findLinkedPlaces(installed, links)
	texts := map[generations.Path]emitters.OwnText{}
	for _, t := range installed {
		m.readInstructions(t, texts, links)
	}
}

// findAlternativePaths records in t.Instead each path that the agent reads in place of the usual one: an existing file
// such as opencode.jsonc for opencode.json, or a path in a directory that an environment variable names.
func (m Machine) findAlternativePaths(t *emitters.Target) {
	places := slices.Concat(t.Places(emitters.Settings), t.Places(emitters.Servers), t.Places(emitters.Hooks))
	for _, place := range places {
		if other := t.Agent.Documents[place.Path].Alternative; other != "" && m.exists(t.Path(other)) {
			t.Instead[t.Path(place.Path)] = t.Path(other)
		}
	}
	for path, variable := range t.Agent.Home.OtherVariables {
		dir, err := m.directory(variable)
		if m.recordError(t.Path(path), err); dir != "" {
			t.Instead[t.Path(path)] = m.Site.Short(filepath.Join(dir, path.Base()))
		}
	}
}

// readCompatFlags records in t.Closed the places of other agents that the user told this agent not to read, as with
// KILO_DISABLE_CLAUDE_CODE=1. It ignores such flags in a project, whose build must be the same for every teammate.
func (m Machine) readCompatFlags(t *emitters.Target) {
	parts := map[[2]string]value.JSON{} // by file and top-level key
	for f, places := range t.Agent.User.Places {
		for _, place := range places {
			if s := place.CompatFlag; s != nil && !t.Project {
				var file value.JSON
				if s.File != "" && len(s.Key) > 0 {
					part := [2]string{string(s.File), s.Key[0]}
					if _, read := parts[part]; !read {
						// The switch reports a file that cannot be parsed, if it has to write there.
						parts[part], _ = value.FromTOML(m.read(t.Path(s.File)), s.Key[0])
					}
					file = parts[part]
				}
				t.Closed[emitters.FeaturePath{Feature: f, Path: place.Path}] = m.isTurnedOff(s, file)
			}
		}
	}
}

// isTurnedOff reports whether the user has set the flag s so that the agent skips another agent's place. file is the
// parsed settings file, which counts only if none of the flag's variables is set.
func (m Machine) isTurnedOff(s *emitters.CompatFlag, file value.JSON) bool {
	set := false
	for _, variable := range s.Variables {
		if value, err := strconv.ParseBool(m.Getenv(variable)); err == nil {
			set = true
			if value == s.Value {
				return true
			}
		}
	}
	return !set && string(value.At(file, s.Key...)) == "false"
}

func (m Machine) read(path generations.Path) []byte {
	data, err := m.Site.ReadFile(path, maxFileSize)
	m.recordError(path, err)
	return bytes.TrimPrefix(data, []byte("\ufeff"))
}

// findLinkedPlaces finds the places that are the same directory or file on disk, such
// as a CLAUDE.md that is a link to AGENTS.md.
// In Target.Instead, it maps each of them to the one whose path has the fewest links.
func (m Machine) findLinkedPlaces(targets []*emitters.Target, known linkEnds) {
	var paths []generations.Path
	for _, t := range targets {
		for _, place := range slices.Concat(t.Places(emitters.Instructions), t.Places(emitters.Skills)) {
			if path := t.Path(place.Path); !place.Path.PerOwner() && !slices.Contains(paths, path) {
				paths = append(paths, path)
			}
		}
	}
	end := func(path generations.Path) linkEnd { return known.follow(m.Site.Abs(path), 0) }
	slices.SortStableFunc(paths, func(a, b generations.Path) int { return end(a).links - end(b).links })
	first := map[string]generations.Path{}
	for _, path := range paths {
		if real := end(path).path; first[real] == "" {
			first[real] = path
		} else {
			for _, t := range targets {
				t.Instead[path] = first[real]
			}
		}
	}
}

// linkEnd is where a path leads, and through how many links.
type linkEnd struct {
	path  string
	links int
}

// linkEnds remembers the end of each absolute path that was followed.
type linkEnds map[string]linkEnd

// follow resolves every link in a path, even a link whose target does not exist until the first switch. Where it cannot
// read a link, it keeps that part of the path as it is; a switch reports the problem if it must write there.
func (known linkEnds) follow(path string, depth int) linkEnd {
	const longestChain = 40
	end, isKnown := known[path]
	if isKnown {
		return end
	}
	dir, name := filepath.Split(strings.TrimRight(path, "/"))
	if name == "" {
		return linkEnd{path: "/"}
	}
	parent := known.follow(dir, depth)
	end = linkEnd{filepath.Join(parent.path, name), parent.links}
	known[path] = end // stored early, so that a loop of links ends here
	if to, err := os.Readlink(end.path); err == nil && depth < longestChain {
		if !filepath.IsAbs(to) {
			to = parent.path + "/" + to
		}
		target := known.follow(to, depth+1)
		end = linkEnd{target.path, parent.links + target.links + 1}
	}
	known[path] = end
	return end
}

// readInstructions reads the user's own text in the agent's files, and what decides which files the agent reads.
// texts holds the files that other targets have read.
func (m Machine) readInstructions(t *emitters.Target, texts map[generations.Path]emitters.OwnText, links linkEnds) {
	read := func(definitionPath emitters.DefinedPath) string {
		path := t.Path(definitionPath)
		if _, known := texts[path]; !known {
			own := m.ownText(path)
			own.InLinkedDir = !t.Project &&
				links.follow(m.Site.Abs(path.Dir()), 0).links > links.follow(m.Site.Home, 0).links
			texts[path] = own
		}
		t.OwnText[path] = texts[path]
		return texts[path].Text
	}
	places := t.Places(emitters.Instructions)
	if len(places) == 0 {
		return
	}
	for _, place := range places {
		read(place.Path)
		// A HiddenBy file, such as AGENTS.override.md, is personal, so a project's build must not depend on it.
		if place.HiddenBy != "" && !t.Project {
			read(place.HiddenBy)
		}
		if place.Import != "" {
			imports := func(hider generations.Path) bool {
				return slices.Contains(blocks.Imports(t.OwnText[hider].Text), place.ImportFrom(hider))
			}
			t.Imported[t.Path(place.Path)] = slices.Contains(blocks.Imports(read(places[0].Path)), place.Import) ||
				slices.ContainsFunc(t.Hiders(place), imports)
		}
	}
	m.readOwnSettings(t)
}

// readOwnSettings reads the user's settings that decide which files of instructions a target loads. It leaves out a
// value that cinch wrote: if the source no longer has that value, the coming switch removes it.
func (m Machine) readOwnSettings(t *emitters.Target) {
	if !t.Project {
		t.UserHome = m.Site.Home
	}
	d, places := &t.Agent.Instructions, t.Places(emitters.Settings)
	for _, key := range []string{d.FileNamesSetting, d.ExcludesSetting} {
		if key == "" || len(places) == 0 {
			continue
		}
		file, parts := t.Path(places[0].Path), strings.Split(key, ".")
		own := value.At(parseSettings(t, places[0], m.read(file)), parts...)
		if own == nil || m.wrote != nil && m.wrote(file, parts, own) {
			continue
		} else if t.OwnSettings == nil {
			t.OwnSettings = map[string]value.JSON{}
		}
		t.OwnSettings[key] = own
	}
}

func (m Machine) ownText(path generations.Path) emitters.OwnText {
	data := m.read(path)
	text := strings.ReplaceAll(blocks.Outside(data), "\r\n", "\n")
	own := emitters.OwnText{Text: text, Empty: data != nil && len(bytes.TrimSpace(data)) == 0}
	if text != "" {
		_, err := os.Readlink(m.Site.Abs(path))
		own.Linked = err == nil
	}
	if m.Site.Project != "" {
		own.Blocks = map[string]string{}
		for _, b := range blocks.Scan(data).Blocks {
			own.Blocks[b.Owner] = string(data[b.BodyStart:b.BodyEnd])
		}
	}
	return own
}

// parseSettings returns the text of an agent's settings file as JSON, or nil if it cannot be parsed. The switch
// reports such a file if it has to write there. If top-level keys are named in needed, the result may lack all others.
func parseSettings(t *emitters.Target, place emitters.Place, text []byte, needed ...string) value.JSON {
	var settings value.JSON
	var err error
	if t.Agent.Document(place.Path).Format == generations.TOML {
		settings, err = value.FromTOML(text, needed...)
	} else if settings = text; !settings.IsValid() { // plain JSON skips hujson, which needs much memory
		settings, err = hujson.Standardize(text)
	}
	if err != nil {
		return nil
	}
	return settings
}
