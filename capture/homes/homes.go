// Package homes lists what the agents' homes contain now, whoever wrote it. Reader converts what is found to the
// form that a source has. The package follows the agents' definitions, and never writes to a home.
//
// The results contain the user's own values, which may be secret.
package homes

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"syscall"

	"cinch/emitters"
	"cinch/generations"
	"cinch/internal/disk"
	"cinch/internal/value"
	"cinch/switch/live"
	"cinch/switch/shared"
)

// Home reads the files of one target. Its paths have the form of an entry's Path, such as ~/.claude/skills. The
// homes that one call of Open returns share a cache, and are not safe for concurrent use.
type Home struct {
	*emitters.Target
	Site generations.Site
	// Bundle, if set, names a plugin that cinch generated, such as cinch-dotfiles. Its skills and hooks are then listed
	// as if they were directly in the home.
	Bundle string
	// Faults lists the paths that this Home's methods have failed to read so far, each once.
	Faults []Fault

	documents map[generations.Path]*shared.File
	faulty    map[generations.Path]bool
	plugins   *[]Plugin
	*dirCache
}

// Fault is a path that the agent tries to read and cannot.
type Fault struct {
	Path generations.Path
	Err  error
}

// Unreadable turns a read error into a reason for skipping a path.
func Unreadable(err error) string {
	if errors.Is(err, generations.ErrOutside) {
		return generations.ErrOutside.Error()
	} else if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return "it cannot be read: " + err.Error()
}

// ErrDangling is the fault of a symlink whose target does not exist.
var ErrDangling = errors.New("a symlink that leads nowhere")

// dirCache remembers file types and directory listings, since several agents read the same places.
type dirCache struct {
	reader *live.Reader
	dirs   map[generations.Path][]fs.DirEntry
	types  map[generations.Path]disk.Type
	// outside holds the paths that lead out of the project.
	outside map[generations.Path]bool
}

// Open returns a home for each target that is not skipped. It reads nothing yet.
func Open(site generations.Site, reader *live.Reader, targets []emitters.Target) (homes []*Home) {
	cache := &dirCache{
		reader: reader, dirs: map[generations.Path][]fs.DirEntry{}, types: map[generations.Path]disk.Type{},
		outside: map[generations.Path]bool{},
	}
	for i := range targets {
		if t := &targets[i]; !t.Skipped && t.Scope().Places != nil {
			homes = append(homes, &Home{Target: t, Site: site, documents: map[generations.Path]*shared.File{},
				faulty: map[generations.Path]bool{}, dirCache: cache})
		}
	}
	return homes
}

// Found is a file, a directory or a value in a home, described as the entry that cinch would write at its address.
// A key or an element has its Value. Content is never set.
type Found struct {
	generations.Entry
	// Place is the place in the agent's definition where the entry was found. If the place is Borrowed, the entry
	// belongs to another agent, and this agent loads it too.
	Place emitters.Place
	// SkipReason says why the entry is not part of a setup, or is "".
	SkipReason string
	// State is set for data that the agent keeps about this machine or account, and that is not configuration.
	State bool
	// Stray is set for what the agent does not always load: a file that it does not look for, or a server for one
	// project. If the user asks for a stray entry with --only or --keep, its SkipReason is ignored.
	Stray bool
}

const stateReason = "it is the agent's record of this machine or account"

func (h *Home) found(
	place emitters.Place, item string, kind generations.Kind, at generations.Path, key ...string,
) Found {
	return Found{Entry: generations.Entry{Target: h.ID(), Item: item, Kind: kind, Path: at, Key: key}, Place: place}
}

// Loaded lists the entries of a feature that the agent loads, in the order of its places. Of a plugin's contents,
// only the hooks are listed.
func (h *Home) Loaded(f emitters.Feature) []Found {
	return slices.DeleteFunc(h.All(f), func(t Found) bool { return t.SkipReason != "" || t.Section() != string(f) })
}

// All is like Loaded, but includes the entries that have a SkipReason. For settings it also includes the keys
// about permissions and plugins.
func (h *Home) All(f emitters.Feature) (entries []Found) {
	switch f {
	case emitters.Hooks:
		for _, hook := range h.Hooks() {
			entries = append(entries, hook.Found)
		}
		return entries
	case emitters.Plugins:
		for _, p := range h.Plugins() {
			entries = append(entries, p.Found)
		}
		return entries
	case emitters.Files:
		return slices.Concat(h.otherFiles(), h.strays())
	}
	var done []generations.Path
	for _, place := range h.places(f) {
		if at := h.Path(place.Path); !place.AsSkill && !slices.Contains(done, at) {
			done, entries = append(done, at), append(entries, h.entriesAt(f, place)...)
		}
	}
	return entries
}

// places lists the places that the agent reads a feature from. It omits those inside a plugin, unless Bundle is set.
func (h *Home) places(f emitters.Feature) (places []emitters.Place) {
	for _, place := range h.AllPlaces(f) {
		if place.Strategy == emitters.ByPlugin {
			if h.Bundle == "" {
				continue
			}
			place.Path = place.Path.With("*", h.Bundle)
		}
		places = append(places, place)
	}
	return places
}

func (h *Home) entriesAt(f emitters.Feature, place emitters.Place) []Found {
	switch f {
	case emitters.Instructions:
		return h.files(f, place)
	case emitters.Skills:
		return h.skills(place)
	case emitters.Subagents:
		return h.prompts(f, place, h.Agent.Subagents.Suffix)
	case emitters.Commands:
		return h.prompts(f, place, h.Agent.Commands.Suffix)
	case emitters.ScopedRules:
		return h.ruleFiles(place)
	case emitters.Servers:
		return append(h.servers(place), h.projectServers(place)...)
	case emitters.Permissions:
		return h.permissions(place)
	case emitters.Settings:
		return h.settings(place)
	}
	return nil
}

func (h *Home) fault(at generations.Path, err error) {
	if !h.faulty[at] {
		h.faulty[at], h.Faults = true, append(h.Faults, Fault{at, err})
	}
}

// Type returns the type of the file at a path, following links. A broken link, or a link that leads out of a
// project, is recorded as a fault and reported as absent. Every listing calls Type before it reads a path.
func (h *Home) Type(at generations.Path) disk.Type {
	found, known := h.types[at]
	if !known {
		info, err := disk.Lstat(h.Site.Abs(at))
		found = info.Type
		if found == disk.Symlink {
			if info, err = disk.Stat(h.Site.Abs(at)); info.Type != disk.Absent {
				found = info.Type
			}
		}
		// ENOTDIR (a parent is a file) and ELOOP (a loop of links) only mean that nothing is at the path.
		if err != nil && !errors.Is(err, syscall.ENOTDIR) && !errors.Is(err, syscall.ELOOP) {
			h.fault(at, err)
		}
		if found != disk.Absent && h.Site.LeadsOutside(at) {
			found, h.outside[at] = disk.Absent, true
		}
		h.types[at] = found
	}
	if h.outside[at] {
		h.fault(at, generations.ErrOutside)
	} else if found == disk.Symlink {
		h.fault(at, ErrDangling)
		return disk.Absent
	}
	return found
}

// children lists a directory. It omits names that start with a dot, which belong to the agent.
func (h *Home) children(dir generations.Path) []fs.DirEntry {
	if h.Type(dir) != disk.Directory {
		return nil
	}
	list, known := h.dirs[dir]
	if !known {
		var err error
		if list, err = os.ReadDir(h.Site.Abs(dir)); err != nil {
			h.fault(dir, err)
		}
		list = slices.DeleteFunc(list, func(child fs.DirEntry) bool { return strings.HasPrefix(child.Name(), ".") })
		for _, child := range list {
			if child.IsDir() {
				h.types[dir.Join(child.Name())] = disk.Directory
			}
		}
		h.dirs[dir] = list
	}
	return list
}

// matches lists the paths of one type that match a pattern, in which "*" matches any name.
func (h *Home) matches(at generations.Path, want disk.Type) (found []generations.Path) {
	dir, pattern := at.Dir(), at.Base()
	if strings.Contains(string(dir), "*") {
		for _, dir := range h.matches(dir, disk.Directory) {
			found = append(found, h.matches(dir.Join(pattern), want)...)
		}
		return found
	} else if !strings.Contains(pattern, "*") {
		if is := h.Type(at); is == want {
			found = append(found, at)
		} else if is != disk.Absent && want == disk.Regular {
			h.fault(at, disk.ErrIrregular)
		}
		return found
	}
	for _, child := range h.children(dir) {
		name := dir.Join(child.Name())
		if fits, _ := path.Match(pattern, child.Name()); fits && h.Type(name) == want {
			found = append(found, name)
		}
	}
	return found
}

// Document parses a file as the agent does, given its path in the agent's definition. It returns nil if the file
// is absent or cannot be parsed, and records the latter as a fault.
func (h *Home) Document(definedPath emitters.DefinedPath) *shared.File {
	return h.document(h.Path(definedPath), h.Agent.Document(definedPath))
}

// document parses the file at a path, and caches the result. If rules has no Format, the file is read as strict JSON.
func (h *Home) document(at generations.Path, rules generations.Document) *shared.File {
	if at == "" || h.Type(at) == disk.Absent {
		return nil
	}
	if rules.Format == "" {
		rules.Format = generations.JSON
	}
	file, known := h.documents[at]
	if !known {
		read, err := h.reader.Read(h.Site.Abs(at), rules)
		file, h.documents[at] = read.File, read.File
		if err != nil {
			h.fault(at, err)
		}
	}
	return file
}

// Value returns what a file holds at a key, or nil. The file may be nil.
func Value(file *shared.File, key ...string) value.JSON {
	if file == nil {
		return nil
	}
	v, _ := file.Get(key...) // it fails only if a part of the key is not a table
	return v
}

func array(v value.JSON) []value.JSON {
	items, _ := value.AsArray(v)
	return items
}
