package emitters

import (
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"cinch/generations"
	"cinch/internal/value"
)

// InstructionSection is how an agent takes instructions.
type InstructionSection struct {
	Section
	// FileNamesSetting is the dotted key of a setting that replaces the names of the agent's files of instructions,
	// with one name or a list of them.
	FileNamesSetting string `toml:"file_names_setting"`
	// ExcludesSetting is the dotted key of a setting that lists patterns of absolute paths. The agent loads no file of
	// instructions or rules that matches one.
	ExcludesSetting string `toml:"excludes_setting"`
	// IfExcluded is the file that cinch writes if `excludes_setting` hides the first place.
	IfExcluded DefinedPath `toml:"if_excluded"`
	// FirstOnly is true if, in a project, the agent reads only the first of its places that exists. `project` then
	// lists the places in the agent's order. cinch writes into the file that has the user's text, even if that place
	// is borrowed, or else into AGENTS.md. If this agent would not load that file, or another agent would load the
	// text twice, cinch writes into the first place.
	FirstOnly bool `toml:"first_only"`
	// Special lists text that the agent treats as a reference in its instructions. A note names each use.
	Special []string `toml:"special"`
	// ProjectMaxBytes is how many bytes the agent reads of a project's instructions.
	ProjectMaxBytes int `toml:"project_max_bytes"`
	// ProjectMaxSetting is the dotted key of the setting that raises `project_max_bytes`. cinch writes this setting
	// as a default in a project whose instructions are longer.
	ProjectMaxSetting string `toml:"project_max_setting"`
}

func (s *InstructionSection) check(c *definitionCheck) {
	if s.IfExcluded != "" && !isLocalPath(string(s.IfExcluded)) {
		c.fail("instructions.if_excluded", "must be a path below the agent's home")
	}
	if (s.ProjectMaxBytes == 0) != (s.ProjectMaxSetting == "") {
		c.fail("instructions.project_max_bytes",
			"project_max_bytes and project_max_setting need each other; give both or neither")
	}
}

// instructionCandidates lists the files of instructions that the target reads, given the user's settings and files.
func (o *output) instructionCandidates() []candidate {
	candidates := o.candidates(Instructions, "")
	if names := o.instructionFileNames(); len(names) > 0 && len(candidates) > 0 {
		first := candidates[0]
		candidates = nil
		for _, name := range names {
			first.path = o.path(DefinedPath(strings.TrimSuffix(string(first.Path), first.Path.Base()) + name))
			candidates = append(candidates, first)
		}
	}
	for i, c := range candidates {
		if hider := o.path(c.HiddenBy); o.hasOwnText(hider) {
			candidates[i].path = hider
		}
		// Avoid a file in a subdirectory of a project, and never use one if the instructions have a relative import
		// such as "@docs/style.md": that path is meant to start at the project's root.
		candidates[i].lastResort = o.Project && i > 0 && c.path.Dir() != "."
		candidates[i].fillable = c.fillable && (!candidates[i].lastResort || !o.importsFromRoot())
		candidates[i].lastResort = candidates[i].lastResort || o.OwnText[c.path].InLinkedDir && !c.Borrowed
		candidates[i].unless = o.path(c.Unless)
	}
	return o.withoutExcluded(candidates)
}

// instructionFileNames returns the names that the agent's FileNamesSetting holds once the switch is done.
func (o *output) instructionFileNames() []string {
	return FileNames(o.settingAfterSwitch(o.Agent.Instructions.FileNamesSetting))
}

// settingAfterSwitch returns the value that a setting will have after the switch: the source's, or else the user's from
// OwnSettings. A value under [defaults] counts only if the user has none.
func (o *output) settingAfterSwitch(key string) value.JSON {
	if s := o.setting(key); s != nil && (!s.Default || o.OwnSettings[key] == nil) {
		return s.Value
	}
	return o.OwnSettings[key]
}

// FileNames returns the file names in the value of a FileNamesSetting, which is one name or a list. It skips paths and
// patterns.
func FileNames(setting value.JSON) (names []string) {
	items, isList := value.AsArray(setting)
	if !isList {
		items = []value.JSON{setting}
	}
	for _, item := range items {
		name := strings.TrimSpace(value.Text(item))
		if isLocalPath(name) && !strings.ContainsAny(name, "/*") && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// setting returns the source's setting or default with this dotted key, or nil.
func (o *output) setting(key string) *Setting {
	if i := slices.IndexFunc(o.setup.Settings, func(s Setting) bool { return s.Name == key }); i >= 0 {
		return &o.setup.Settings[i]
	}
	return nil
}

// hasOwnText reports whether a file of instructions has text outside cinch's blocks.
func (t *Target) hasOwnText(path generations.Path) bool {
	return strings.TrimSpace(t.OwnText[path].Text) != ""
}

// raiseSizeLimit adds a default setting that raises the agent's limit on the size of a project's instructions, if they
// exceed it. Their size is the user's text at path, cinch's block of blockSize bytes, and the files in subdirectories.
// If the source sets the limit itself, it stays, and a note says if it is too low.
func (o *output) raiseSizeLimit(path generations.Path, blockSize int, origin generations.Origin) {
	// The agent also counts the lines that mark cinch's block, and a CR on each line if the file has CRLF line ends. So
	// the new limit is at least twice the size, in whole MiB.
	const roomForMarkers, step = 1 << 10, 1 << 20
	d, size := &o.Agent.Instructions, len(o.OwnText[path].Text)+blockSize+roomForMarkers+o.NestedBytes
	if !o.Project || d.ProjectMaxBytes == 0 {
		return
	} else if chosen := o.setting(d.ProjectMaxSetting); chosen != nil {
		o.noteChosenLimit(path, size-roomForMarkers, chosen)
		return
	} else if size <= d.ProjectMaxBytes {
		return
	}
	o.setup.Settings = append(o.setup.Settings, Setting{
		Item: Item{Name: d.ProjectMaxSetting, Origin: origin}, Key: strings.Split(d.ProjectMaxSetting, "."),
		Value: value.Number(int64(2*size/step+1) * step), Default: true,
	})
}

// noteChosenLimit adds a note if the limit that the source sets in chosen is below size, the bytes of a project's
// instructions.
func (o *output) noteChosenLimit(path generations.Path, size int, chosen *Setting) {
	limit, err := strconv.Atoi(string(chosen.Value))
	if err != nil || size <= limit {
		return
	}
	cut := string(path)
	if size-o.NestedBytes <= limit {
		cut = "the " + path.Base() + " of some subdirectories"
	}
	o.note(string(Instructions), "does not load the end of %s, because the source sets %s to %d; "+
		"remove that key, and cinch raises the limit", cut, chosen.Name, limit)
}

// noteSpecial notes the text in a file of instructions that the agent would expand instead of reading it literally; see
// InstructionSection.Special. cinch does not escape that text, since other agents may read the same file.
func (o *output) noteSpecial(path generations.Path, text string) {
	for _, special := range o.Agent.Instructions.Special {
		if strings.Contains(text, special) {
			o.note(string(Instructions), "takes %s in %s for a reference, and expands it or drops the whole file; "+
				"reword that text", special, path)
		}
	}
}

// noteIfTooLong notes a file that is longer than the agent reads at its place.
func (o *output) noteIfTooLong(item string, place *Place, path generations.Path, text string) {
	if limit := place.MaxCharacters; limit > 0 && utf8.RuneCountInString(text) > limit {
		o.note(item, "reads only %d characters of %s; shorten the text, or move a part into a skill", limit, path)
	}
}
