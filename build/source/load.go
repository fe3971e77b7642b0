package source

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"

	"cinch/generations"
	"cinch/generations/content"
	"cinch/internal/disk"
)

// loader holds the state of one call of Load.
type loader struct {
	*Source
	report
	opts  Options
	trust *trust
	paths pathSet
}

func newLoader(opts Options) *loader {
	s := &Source{Contents: &content.Set{Cache: opts.Cache}, find: opts.Find, format: newFormat(opts.Agents)}
	s.library = &library{
		inputs: map[string]pathInfo{}, pluginInputs: map[string]Input{}, cache: opts.Cache, contents: s.Contents,
		results: map[readKey]readResult{}, skills: map[string]skillFacts{}, found: map[string]map[string]bool{},
	}
	l := &loader{Source: s, opts: opts, trust: newTrust()}
	s.library.paths = &l.paths
	return l
}

// Load reads the source at path, which is its directory or its file. Faults of
// the source itself come back as Errors.
func Load(path string, opts Options) (*Source, error) {
	if info, err := disk.Stat(path); err != nil {
		return nil, err
	} else if info.Type == disk.Absent {
		return nil, fmt.Errorf("the source %s: %w", path, fs.ErrNotExist)
	} else if info.Type == disk.Directory {
		path = filepath.Join(path, FileName)
	}
	return newLoader(opts).loadFile(path, realPath)
}

// loadFile reads the source whose agentic.toml is at file: on disk, or in the loader's draft if it has one.
func (l *loader) loadFile(file string, realPath func(string) (string, error)) (*Source, error) {
	at, err := Resolve(file, realPath)
	if err != nil {
		return nil, fmt.Errorf("the source: %w; `cinch init` makes one", err)
	}
	name := filepath.Base(file)
	if l.opts.Project { // a project's source may not link out of its directory
		at.Dir, err = at.Named, l.enterProject(filepath.Dir(file), at.Named)
	} else if at.Dir != at.Named {
		l.paths.add(filepath.Join(at.Named, name))
		name = filepath.Base(at.File)
	}
	if err != nil {
		return nil, err
	}
	named, namedErr := l.directory(at.Named)
	own, err := l.directory(at.Dir)
	if err := cmp.Or(namedErr, err); err != nil {
		return nil, err
	}
	l.Dir, l.File, l.library.own = at.Dir, at.File, own
	return l.load(name, own, named)
}

// LoadFS reads a source that a program carries, as in an embed.FS, whose root
// holds agentic.toml. A file that starts with #! is executable. Embed with the
// "all:" prefix, or Go leaves out the names that start with "." or "_".
func LoadFS(fsys fs.FS, opts Options) (*Source, error) {
	l := newLoader(opts)
	l.library.own = pathInfo{volume: embedded{fsys, l.Contents}, shown: ".", real: ".", kind: disk.Directory}
	return l.load(FileName, l.library.own)
}

// enterProject checks that a project's source is inside the project. dir is the source's directory as it was named, and
// real is the same with links resolved. The owner of the project's root becomes a trusted user, since that user can
// write the agents' files anyway.
func (l *loader) enterProject(dir, real string) error {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return err
	}
	root, rootErr := realPath(filepath.Dir(dir))
	info, err := disk.Stat(root)
	if err := cmp.Or(rootErr, err); err != nil {
		return err
	}
	if _, inside := generations.Below(root, real); !inside {
		return fmt.Errorf("%s: the link leads outside the project, to %s", dir, real)
	}
	l.trust.users, l.trust.project = append(l.trust.users, info.UID), root
	return nil
}

// directory returns the top of a new volume for the source's directory at real, a path without links. It fails if
// another user can write the directory.
func (l *loader) directory(real string) (pathInfo, error) {
	if err := l.trust.checkPath(real); err != nil {
		return pathInfo{}, Errors{{Origin: generations.Origin{File: real}, Message: err.Error()}}
	}
	d := &directory{
		root: real, noun: "the source", cache: l.opts.Cache, contents: l.Contents, trust: l.trust, paths: &l.paths,
	}
	top := d.topAs(".")
	if l.trust.draft != nil {
		top.volume = draftDirectory{d, l.trust.draft, l.Contents}
	}
	return top, nil
}

// load loads the source from its main file, which has this name, and from the agentic.local.toml in the first of
// overlayDirs that has one.
func (l *loader) load(name string, overlayDirs ...pathInfo) (*Source, error) {
	file, err := l.library.own.open(name, disk.Regular)
	root := l.parse(file, err)
	if root == nil || !l.opts.definitionsOnly && !l.checkSchema(root) {
		return nil, l.err()
	}
	overlay, parsed := l.parseOverlay(overlayDirs)
	roots := append([]*node{root}, overlay...)
	if !l.addDefinitions(roots) {
		return nil, l.err()
	} else if l.opts.definitionsOnly {
		return l.Source, nil
	}
	for _, root := range roots {
		l.addLayers(root)
	}
	if !parsed {
		return nil, l.err()
	}
	own := l.merged(l.chosen(nil))
	l.decodeInputs(own)
	fetched, err := l.addFragments(own.get(includeKey))
	if err != nil {
		return nil, err
	}
	targets := l.decodeGlobalKeys(root.get("schema").string() == SchemaTongs)
	l.checkTargets(targets)
	// Fetch until no new input appears: a fetched marketplace may list plugins that are in other repositories.
	for len(l.errors) == 0 && fetched < len(l.allInputs()) {
		fetched = len(l.allInputs())
		if err := l.fetch(); err != nil {
			return nil, err
		}
		l.checkTargets(targets)
	}
	if err := l.err(); err != nil {
		return nil, err
	}
	l.library.sealed = true
	for note := range l.library.readNotes.Range {
		l.notes = append(l.notes, note.(string))
	}
	l.PrivateFiles = l.trust.listPrivateFiles(l.Dir)
	l.Paths, l.Notes = l.paths.outermost(), slices.Compact(slices.Sorted(slices.Values(l.notes)))
	return l.Source, nil
}

// parse reads and parses a TOML file. err is the error, if any, from looking the file up. parse reports every error,
// and then returns nil.
func (l *loader) parse(file pathInfo, err error) *node {
	var data []byte
	if err == nil {
		data, err = file.read(maxTOML)
	}
	if err != nil {
		l.failIn(file.origin(), errors.Unwrap(err))
		return nil
	}
	file.volume.markUsed(file.real)
	if l.skipsFile(data) {
		data = nil
	}
	return parseTOML(file.shown, data, &l.report)
}

// checkSchema checks the key `schema`, and reports false for an unknown schema. The load then stops, because the file
// may be another program's agentic.toml, in which every key would be an error.
func (l *loader) checkSchema(root *node) bool {
	schema := root.get("schema")
	if schema == nil {
		const message = `missing; start the file with schema = "` + SchemaCinch + `"`
		l.errors = append(l.errors, Error{root.origin, "schema", message})
	} else if schema.text != SchemaCinch && schema.text != SchemaTongs {
		l.fail(schema, "unknown schema; this cinch reads %q and %q", SchemaCinch, SchemaTongs)
		return false
	}
	return true
}

// parseOverlay parses the first agentic.local.toml in dirs, and returns a list with its root, or an empty list if there
// is no such file. It reports false if the file is invalid.
func (l *loader) parseOverlay(dirs []pathInfo) (overlay []*node, ok bool) {
	if l.opts.Project && !l.opts.Personal {
		return nil, true
	}
	for _, dir := range dirs {
		if file, err := dir.walk(LocalFileName); err != nil || file.kind != disk.Absent {
			if root := l.parse(file, err); root != nil {
				return []*node{root}, l.checkPersonal(root)
			}
			return nil, false
		}
	}
	return nil, true
}

// checkPersonal reports false, and adds a fault, if a project's agentic.local.toml sets a key that must be the same for
// everyone who works on the project.
func (l *loader) checkPersonal(root *node) (ok bool) {
	before := len(l.errors)
	for _, key := range []string{"owner", "harnesses", InheritsKey, "inputs"} {
		if n := root.get(key); n != nil && l.opts.Project {
			l.fail(n, "is shared by all who work on a project; set it in %s", FileName)
		}
	}
	return len(l.errors) == before
}

// decodeGlobalKeys reads the keys that apply to all targets, and returns the targets.
func (l *loader) decodeGlobalKeys(tongs bool) []target {
	root := l.merged(l.chosen(nil))
	l.Owner = cmp.Or(root.get("owner").string(), generations.DefaultOwner)
	l.Version = root.get("version").string()
	l.LegacyMarkers = uniqueStrings[string](root.get("legacy_markers"))
	l.ImportNested = root.get("instructions", "import_nested").string() != "false"
	l.PreferAgentsFile = root.get("instructions", "prefer_agents_md").string() == "true"
	l.library.keep = uniqueStrings[string](root.get(KeepKey))
	l.decodeSecrets(root)
	return l.decodeProfiles(root, tongs)
}

func (l *loader) decodeInputs(root *node) {
	for _, n := range root.get("inputs").sortedMembers() {
		if n.get("git") == nil && !n.faulty {
			l.fail(n, "needs git, the repository's URL")
		}
		input := Input{Name: n.name, Git: n.get("git").string(), Ref: n.get("ref").string(), Origin: n.origin}
		l.Inputs = append(l.Inputs, input)
		l.library.inputs[n.name] = pathInfo{}
	}
}

func (l *loader) fetch() error {
	if l.opts.Fetch == nil {
		return errors.New("the source has inputs, but Options.Fetch is not set")
	}
	dirs, err := l.opts.Fetch(l.Dir, l.allInputs())
	if err != nil {
		return err
	}
	for _, input := range l.allInputs() {
		if dirs[input.Name] == "" {
			continue // an input that Fetch leaves out stays unread
		}
		real, err := realPath(dirs[input.Name])
		if err != nil {
			return fmt.Errorf("the input %s: %w", input.Name, err)
		}
		d := &directory{root: real, noun: "the input", cache: l.opts.Cache, contents: l.Contents, paths: &l.paths}
		l.library.inputs[input.Name] = d.topAs("@" + input.Name)
	}
	return nil
}

// checkTargets decodes and checks the source for each target. That reads every file that Source.Setup can need later,
// so Setup itself reads none.
func (l *loader) checkTargets(targets []target) {
	l.views = map[layerSet]*view{}
	l.library.partial = map[string]bool{}
	l.view(nil, &l.report)
	for _, t := range targets {
		l.view(t.profiles, &l.report).checkHandlers(t, &l.report)
	}
	for _, section := range []string{"skills", "subagents", "commands", "rules"} {
		l.checkNames(section)
	}
}
