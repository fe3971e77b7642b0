package doctor

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"

	"cinch/capture/homes"
	"cinch/emitters"
	"cinch/generations"
	"cinch/internal/disk"
	"cinch/internal/value"
)

// checkFiles reports the files that the agent ignores or cannot read. It must be the last check of a home, because it
// reports h.Faults, to which the other checks add.
func (c *checker) checkFiles(h *homes.Home) {
	for _, f := range []emitters.Feature{emitters.Subagents, emitters.Commands, emitters.Permissions} {
		for _, t := range h.Loaded(f) {
			if t.Kind == generations.File {
				c.checkSymlink(h, f, t.Path)
				c.checkItemName(h, f, &t)
			}
		}
	}
	for _, place := range h.Places(emitters.Settings) {
		if h.Document(place.Path) != nil {
			c.checkSettings(h, place, nil)
		}
	}
	c.checkHookFileKeys(h)
	h.Type(h.Home) // called only to add a fault if the home itself is a broken link
	c.reportFaults(h, func(homes.Fault) bool { return true })
}

// checkItemName reports a subagent or a command whose name the agent does not accept.
func (c *checker) checkItemName(h *homes.Home, f emitters.Feature, t *homes.Found) {
	section, name := h.Agent.Section(f), t.Name()
	if !section.Verified || f == emitters.Permissions {
		return
	}
	if form := &h.Agent.Subagents; f == emitters.Subagents && !form.Nameless {
		fields, _, _ := form.Read(c.read(h, t.Path)) // a file that cannot be parsed declares no name
		name = cmp.Or(value.Text(fields.Get("name")), path.Base(name))
	}
	if !section.Names.Takes(name) {
		c.add(IgnoredFile, Warn, h.ID(), t.Path, string(t.Path)+" "+refusedName,
			"rename it, or move it into the source, which adapts the name for each agent")
	}
}

// reportFaults adds a finding for each fault in h.Faults that picked accepts. A fault is a path that could not be read.
func (c *checker) reportFaults(h *homes.Home, picked func(homes.Fault) bool) {
	for _, fault := range h.Faults {
		if !picked(fault) {
			continue
		}
		if errors.Is(fault.Err, homes.ErrDangling) {
			to, _ := os.Readlink(c.site.Abs(fault.Path)) // ErrDangling means that the link was just seen
			c.add(BrokenSymlink, Warn, h.ID(), fault.Path,
				fmt.Sprintf("%s is a link to %s, which is not there", fault.Path, to), "fix or remove the link")
			continue
		} else if errors.Is(fault.Err, homes.ErrTooManyKeys) {
			c.add(IgnoredFile, Warn, h.ID(), fault.Path,
				fmt.Sprintf("%s was not fully checked: %v", fault.Path, fault.Err),
				"remove the keys that you do not need")
			continue
		}
		c.add(IgnoredFile, Error, h.ID(), fault.Path,
			fmt.Sprintf("%s cannot be read: %v", fault.Path, cause(fault.Err)),
			"fix the file; until then the agent ignores all of it")
	}
}

// cause returns the error inside an os.PathError, for a message that already names the path.
func cause(err error) error {
	if failed, ok := errors.AsType[*os.PathError](err); ok {
		return failed.Err
	}
	return err
}

func (c *checker) checkSymlink(h *homes.Home, f emitters.Feature, file generations.Path) {
	if !h.Agent.Section(f).IgnoresSymlinks {
		return
	}
	if info, err := disk.Lstat(c.site.Abs(file)); err != nil {
		h.Faults = append(h.Faults, homes.Fault{Path: file, Err: err})
	} else if info.Type == disk.Symlink {
		c.add(IgnoredFile, Warn, h.ID(), file,
			string(file)+" is a symlink, so the agent ignores it without a warning",
			"put a copy in its place, or link its whole directory")
	}
}

// checkSettings reports the values at or below key that make the agent ignore the file, or fail to start.
func (c *checker) checkSettings(h *homes.Home, place emitters.Place, key []string) {
	d, file, doc := &h.Agent.Settings, h.Path(place.Path), h.Document(place.Path)
	bad := func(reason string) {
		c.add(IgnoredFile, Error, h.ID(), file,
			string(file)+" is not accepted: "+reason,
			"fix or remove that key; until then the agent ignores the file, or does not start")
	}
	names := doc.Names(key...)
	if len(names) == 0 {
		if v := homes.Value(doc, key...); v != nil && v.Kind() != 'n' && d.Refuses(key, v) != "" {
			bad(d.Refuses(key, v))
		}
	}
	for _, name := range names {
		if below := append(slices.Clip(key), name); isChecked(d, below) {
			c.checkSettings(h, place, below)
		}
	}
	if key != nil {
		return
	}
	isSet := func(name string) bool { return homes.Value(doc, strings.Split(name, ".")...) != nil }
	for _, together := range d.Together {
		missing := slices.DeleteFunc(slices.Clone(together), isSet)
		if len(missing) > 0 && len(missing) < len(together) {
			bad(missing[0] + " is missing")
		}
	}
}

// isChecked reports whether the agent's definition has a check that can refuse a value at or below key. checkSettings
// skips all other keys, since a settings file may be large.
func isChecked(d *emitters.SettingsDialect, key []string) bool {
	for _, check := range d.Checks {
		for _, pattern := range check.Keys {
			parts := strings.Count(pattern, ".") + 1
			for ; parts > len(key); parts-- {
				pattern = pattern[:strings.LastIndexByte(pattern, '.')]
			}
			takesAnyMember := check.Type == emitters.Table || check.Type == ""
			if rest, ok := emitters.Under(pattern, key); ok && (len(rest) == 0 || !takesAnyMember) {
				return true
			}
		}
	}
	return false
}

func (c *checker) checkHookFileKeys(h *homes.Home) {
	allowed, places := h.Agent.Hooks.FileKeys, h.Places(emitters.Hooks)
	if allowed == nil || len(places) == 0 {
		return
	}
	place := places[0].Path
	members, _ := value.AsObject(homes.Value(h.Document(place)))
	for _, m := range members {
		if file := h.Path(place); !slices.Contains(allowed, m.Name) {
			c.add(IgnoredFile, Error, h.ID(), file,
				fmt.Sprintf("%s has the key %q, so none of its hooks runs", file, m.Name),
				"leave only "+strings.Join(allowed, " and ")+" at the top of the file")
		}
	}
}

// checkInstructions reports the instructions files that the agent ignores or cuts short.
func (c *checker) checkInstructions(h *homes.Home) {
	limits := &h.Agent.Instructions
	names, user := emitters.FileNames(h.OwnSettings[limits.FileNamesSetting]), c.userHome(h)
	for _, t := range h.Loaded(emitters.Instructions) {
		text, abs := c.read(h, t.Path), generations.Path(c.site.Abs(t.Path))
		switch hider := h.Path(t.Place.HiddenBy); {
		case hider != "" && h.Type(hider) == disk.Regular && h.HasOwnText(hider):
			c.add(HiddenInstructions, Warn, h.ID(), t.Path,
				fmt.Sprintf("%s is not read, because %s replaces it", t.Path, hider),
				fmt.Sprintf("move the text of %s into %s, and remove it", hider.Base(), t.Path.Base()))
		case len(names) > 0 && !h.Project && !slices.Contains(names, t.Path.Base()):
			c.add(HiddenInstructions, Warn, h.ID(), t.Path,
				fmt.Sprintf("%s is not read, because the setting %s does not name it", t.Path, limits.FileNamesSetting),
				"add its name to that setting, or move its text into "+names[0])
		case h.Excludes(abs) || h.Project && user != nil && user.Excludes(abs):
			c.add(HiddenInstructions, Warn, h.ID(), t.Path,
				fmt.Sprintf("%s is not read, because the setting %s matches it", t.Path, limits.ExcludesSetting),
				"if the agent should read it, narrow that setting")
		case h.Project && limits.ProjectMaxBytes > 0 && len(text) > c.projectMaxBytes(h):
			c.add(HiddenInstructions, Warn, h.ID(), t.Path,
				fmt.Sprintf("only the first %d bytes of %s are read", c.projectMaxBytes(h), t.Path),
				"shorten the file, or raise "+limits.ProjectMaxSetting+" in the project's settings")
		}
	}
}

// projectMaxBytes returns how many bytes of a project's instructions the agent reads. The limit comes from the
// project's settings, or else from the user's settings, or else from the agent's definition.
func (c *checker) projectMaxBytes(project *homes.Home) int {
	limits := &project.Agent.Instructions
	for _, h := range []*homes.Home{project, c.userHome(project)} {
		if h == nil {
			continue
		}
		for _, place := range h.Places(emitters.Settings) {
			setting := homes.Value(h.Document(place.Path), strings.Split(limits.ProjectMaxSetting, ".")...)
			if size, err := strconv.Atoi(string(setting)); err == nil {
				return size
			}
		}
	}
	return limits.ProjectMaxBytes
}
