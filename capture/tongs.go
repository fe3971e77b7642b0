package capture

import (
	"cmp"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"cinch/build/source"
	"cinch/capture/draft"
	"cinch/emitters/agents"
	"cinch/generations"
	"cinch/internal/disk"
	"cinch/internal/value"
	"cinch/internal/workspace"
	"cinch/switch/document"
	"cinch/switch/ledger"
	"cinch/switch/scope"
)

// tongsInstall is an installation of tongs-agents, another tool that sets up agents. Init can take over its source.
type tongsInstall struct {
	// dir is the directory with the source of tongs-agents.
	dir string

	ws     *workspace.Workspace
	draft  *draft.Draft
	site   generations.Site
	config *document.Doc
	state  string
	// digests holds, by tongs-agents' ID, the SHA-256 of each entry that tongs-agents wrote.
	digests map[string][]string
	// edited lists the paths of the entries that have changed since tongs-agents wrote them.
	edited []generations.Path
	result *Created
	claims []ledger.Claim
}

// findTongs returns the installation of tongs-agents whose source is in dir, or nil. If dir has no source and the user
// did not name dir, it looks in the directory that the config.toml of tongs-agents names.
func findTongs(w *workspace.Workspace, dir string, named bool) (*tongsInstall, error) {
	site, err := w.Site()
	if err != nil || w.Project {
		return nil, err
	}
	own := func(variable, base, fallback string) string {
		return site.Abs(generations.Path(cmp.Or(w.Env.Get(variable),
			w.Env.Dir(base, site.Home, fallback)+"/"+tongsName)))
	}
	t := &tongsInstall{dir: dir, ws: w, site: site,
		state: own("TONGS_AGENTS_STATE_DIR", "XDG_STATE_HOME", ".local/state")}
	if t.draft, err = draft.Open(filepath.Join(dir, source.FileName)); err != nil {
		return nil, err
	}
	configDir := own("TONGS_AGENTS_CONFIG_DIR", "XDG_CONFIG_HOME", ".config")
	if t.config, err = t.draft.TOML(configDir + "/config.toml"); err != nil {
		return nil, err
	}
	if path, _ := t.config.Get(document.Keys("dotfiles", "path")); path != nil && !named &&
		isAbsent(filepath.Join(dir, source.FileName)) {
		t.dir = strings.TrimSuffix(site.Abs(generations.Path(value.Text(path))), "/"+source.FileName)
	}
	if t.draft, err = draft.Open(filepath.Join(t.dir, source.FileName)); err != nil {
		return nil, err
	}
	doc, err := t.draft.TOML(t.draft.Main)
	if err != nil {
		return nil, err
	}
	if schema, _ := doc.Get(document.Keys("schema")); value.Text(schema) != source.SchemaTongs {
		return nil, nil
	}
	return t, nil
}

// takeOver makes the dotfiles directory cinch's source, and claims what
// tongs-agents emitted, so that the next switch replaces it.
func (t *tongsInstall) takeOver(more []source.Profile) (*Created, error) {
	t.result = &Created{Source: filepath.Join(t.dir, source.FileName), From: FromTongs}
	if err := recordPlace(t.ws, t.draft, t.dir); err != nil {
		return nil, err
	}
	src, err := t.adoptProfiles(more)
	if err != nil {
		return nil, err
	}
	request, err := t.ws.Build(src, false)
	if err != nil {
		return nil, err
	}
	t.result.Harnesses = src.Agents
	t.claim(request.Generation)
	p, claims, err := planWith(t.ws, request, t.claims, func(own *ledger.Owner) { own.Claims = t.claims })
	if err != nil {
		return nil, err
	}
	t.describe(p)
	return t.result, t.ws.Commit(t.draft,
		&scope.LedgerEdit{Owner: src.Owner, Apply: func(own *ledger.Owner) { own.Claims = claims }})
}

// adoptProfiles copies the profiles of tongs-agents into cinch's config.toml, and loads the source. It also adds a
// profile for each home that has none, and that is in more or in the installs.json of tongs-agents.
func (t *tongsInstall) adoptProfiles(more []source.Profile) (*source.Source, error) {
	config := source.ConfigPath(t.ws.Env.Get, t.site.Home)
	pins, err := t.ws.OpenPins(t.draft.Main)
	if err != nil {
		return nil, err
	}
	loadWith := func(edits []document.Edit) (*source.Source, error) {
		if err := t.draft.EditTOML(config, edits...); err != nil {
			return nil, err
		}
		return t.ws.LoadDraft(t.draft, pins)
	}
	own, err := t.draft.TOML(config)
	if err != nil {
		return nil, err
	}
	used := map[string]int{}
	for _, name := range own.Names(document.Keys("profiles")) {
		used[name] = 1
	}
	var edits []document.Edit
	for _, name := range t.config.Names(document.Keys("profiles")) {
		key := document.Keys("profiles", name)
		val, _ := t.config.Get(key) // Names has listed it
		if used[name] == 0 {
			edits, used[name] = append(edits, document.Edit{Path: key, Value: homeKeysOf(t.ws.Agents(), val)}), 1
		}
	}
	src, err := loadWith(edits)
	if err != nil {
		return nil, err
	}
	edits = nil
	for _, p := range src.Profiles {
		used[p.Name] = 1
	}
	for _, p := range slices.Concat(more, t.installs()) {
		hasItsHome := func(known source.Profile) bool { return t.site.Abs(known.Home) == t.site.Abs(p.Home) }
		if !slices.ContainsFunc(src.Profiles, hasItsHome) {
			val := value.Object{}.Text("harness", p.Agent).Text("config_dir", string(p.Home)).Value()
			edits = append(edits, document.Edit{Path: document.Keys("profiles", unique(used, p.Name)), Value: val})
			src.Profiles = append(src.Profiles, p)
		}
	}
	return loadWith(edits)
}

// homeKeysOf reduces a profile to the keys that say where its home is. The other keys are for starting the agent,
// and may contain credentials.
func homeKeysOf(known *agents.Set, profile value.JSON) value.JSON {
	keys, _ := value.AsObject(profile)
	var kept value.Object
	for _, key := range keys {
		switch key.Name {
		case "command":
			words, _ := value.AsArray(key.Value)
			key.Value = value.Array(words[:min(len(words), 1)]...)
		case "env":
			env, _ := value.AsObject(key.Value)
			namesHome := func(m value.Field) bool {
				return slices.ContainsFunc(known.IDs(), func(id string) bool {
					return known.HomeVariable(id) == m.Name
				})
			}
			key.Value = value.Object(filter(env, namesHome)).Value()
			if value.Empty(key.Value) {
				continue
			}
		case "sandbox":
			key.Value = value.JSON("{}")
		case "harness", "config_dir":
		default:
			continue
		}
		kept = append(kept, key)
	}
	return kept.Value()
}

// readState decodes a JSON file in the state directory of tongs-agents. An absent file gives the zero value.
func readState[T any](t *tongsInstall, name string) (state T) {
	data, err := disk.ReadFile(filepath.Join(t.state, name), document.MaxSize)
	if err == nil {
		err = json.Unmarshal(data, &state)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		t.result.Notes = append(t.result.Notes, name+" of tongs-agents cannot be read, so it is ignored")
		return *new(T)
	}
	return state
}

func (t *tongsInstall) installs() (profiles []source.Profile) {
	installs := readState[struct {
		Dirs map[string][]string `json:"dirs"`
	}](t, "installs.json")
	for _, agent := range source.DefaultAgents() {
		for _, dir := range installs.Dirs[agent] {
			name := strings.TrimLeft(filepath.Base(dir), ".-")
			profiles = append(profiles, source.Profile{Name: cmp.Or(name, agent), Agent: agent,
				Home: t.site.Short(t.site.Abs(generations.Path(dir)))})
		}
	}
	return profiles
}
