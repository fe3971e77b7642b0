package source

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"cinch/generations/content"
	"cinch/internal/disk"
)

var (
	// errNotFetched is never shown to the user: the loader tries the path again after it has fetched the inputs.
	errNotFetched = errors.New("the input is not fetched yet")
	errSealed     = errors.New("was not read, since no profile of the source needs it")
)

// library reads the files that a source names, each once. When the load ends, sealed is set, and from then on the
// library only returns what it has already read.
type library struct {
	own      pathInfo
	inputs   map[string]pathInfo // an input has no volume until it is fetched
	paths    *pathSet
	cache    *content.Cache
	contents *content.Set
	results  map[readKey]readResult
	skills   map[string]skillFacts // by real path
	// pluginInputs holds the repositories that plugins are in, by their name among the inputs.
	pluginInputs map[string]Input
	// found has, for each section, the names of all skills, subagents, commands or rules in its dirs.
	found map[string]map[string]bool
	// partial marks the sections in which a directory could not be read, so that found may lack some names.
	partial map[string]bool
	// keep is the list `keep` of agentic.toml, with the paths that may contain a credential.
	keep []string
	// readNotes has, as its keys, the notes that were made while files were read in parallel.
	readNotes sync.Map
	sealed    bool
}

// readKey is a source path, and what it is read as, such as "skills" or "script".
type readKey struct{ as, path string }

type readResult struct {
	value any
	err   error
}

// readOnce calls read on the file or directory whose path is the string n. The result is cached by that path and by the
// argument as, which says what the path is read as, such as "script". readOnce reports an error as a fault of n, and
// then returns false.
func readOnce[T any](d *decoder, n *node, as string, read func(pathInfo) (T, error), want ...disk.Type) (T, bool) {
	known, ok := d.results[readKey{as, n.text}]
	if !ok {
		var p pathInfo
		if p, known.err = d.open(n.text, want...); known.err == nil {
			known.value, known.err = read(p)
			d.results[readKey{as, n.text}] = known
		}
	}
	d.failOn(n, known.err)
	d.partial[as] = d.partial[as] || known.err != nil
	value, _ := known.value.(T)
	return value, known.err == nil
}

// open finds a source path, which may start with @INPUT.
func (l *library) open(path string, want ...disk.Type) (pathInfo, error) {
	if l.sealed {
		return pathInfo{}, errSealed
	}
	root := l.own
	if rest, ok := strings.CutPrefix(path, "@"); ok {
		var name string
		name, path, _ = strings.Cut(rest, "/")
		if root, ok = l.inputs[name]; !ok {
			known := slices.Sorted(maps.Keys(l.inputs))
			return pathInfo{}, fmt.Errorf("there is no [inputs.%s]%s", name, hint(name, known))
		} else if root.volume == nil {
			return pathInfo{}, errNotFetched
		}
	}
	p, err := root.open(path, want...)
	if err == nil && p.kind == disk.Regular { // for a directory, the caller knows which of its files are used
		p.volume.markUsed(p.real)
	}
	return p, err
}

func (l *library) recordName(section, name string) {
	if l.found[section] == nil {
		l.found[section] = map[string]bool{}
	}
	l.found[section][name] = true
}
