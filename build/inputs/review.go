package inputs

import (
	"bytes"
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"cinch/emitters/frontmatter"
	"cinch/generations"
	"cinch/generations/content"
	"cinch/internal/disk"
	"cinch/internal/value"
)

// Review lists what the user should check in files from inputs: hidden text, and things that an agent would run. It
// names files by their paths in the source, such as @team/skills/x/run.sh.
type Review struct {
	Hidden  []Hidden `json:"hidden"`
	Scripts []string `json:"scripts"`
	// Hooks has a string "EVENT (FILE)" for each event that has hooks, and Servers a string "NAME (FILE)" for each MCP
	// server.
	Hooks   []string `json:"hooks"`
	Servers []string `json:"servers"`
}

// Taken holds the hash of each file that a source uses from its inputs, by a path such as @team/skills/x/SKILL.md.
type Taken map[string]content.Hash

// Taken lists the files that the source, as it was last loaded, takes from inputs whose pins are saved. It omits an
// input with a new pin, since nobody has reviewed those files.
func (p *Pins) Taken() Taken {
	taken := Taken{}
	for _, r := range p.Used {
		if !r.Moved() {
			for _, f := range r.takenFiles() {
				taken[r.sourcePath(f)] = f.Hash
			}
		}
	}
	return taken
}

func (r *Resolved) takenFiles() content.Tree {
	root := realFile(r.Dir)
	return slices.DeleteFunc(slices.Clone(r.Files), func(f content.File) bool {
		return strings.HasSuffix(f.Path, linkMark) || !r.input.Takes(root+"/"+f.Path)
	})
}

func (r *Resolved) sourcePath(f content.File) string { return "@" + r.Name + "/" + f.Path }

// Review inspects the files that the source, as it was last loaded, takes from its inputs. It skips a file that has the
// same hash in before. The caller must ask the user about hidden text, since Review marks the inputs as accepted.
func (p *Pins) Review(before Taken) (review Review, err error) {
	for _, r := range p.Used {
		if err := review.addInput(r, before); err != nil {
			return review, err
		}
		r.Accepted = true
	}
	return review, nil
}

// refuseHiddenText fails if the source takes a file with hidden text from an input whose new pin is not accepted.
func (p *Pins) refuseHiddenText() error {
	var review Review
	var names []string
	for _, r := range p.Used {
		if !r.Moved() || r.Accepted {
			continue
		}
		earlier := len(review.Hidden)
		if err := review.addInput(r, nil); err != nil {
			return err
		} else if len(review.Hidden) > earlier {
			names = append(names, generations.ShellWord(r.Name))
		}
	}
	if names == nil {
		return nil
	}
	update := generations.Site{Project: p.Project}.Command("update " + strings.Join(names, " ") + " --accept-hidden")
	return fmt.Errorf("%w\nNothing was written; to accept the files anyway, run %s",
		&HiddenTextError{review.Hidden}, update)
}

// addInput inspects the files that the source takes from r, except those that have the same hash in before.
func (review *Review) addInput(r *Resolved, before Taken) error {
	for _, f := range r.takenFiles() {
		name := r.sourcePath(f)
		if before[name] == f.Hash {
			continue
		}
		data, err := disk.ReadFile(r.Dir+"/"+f.Path, maxBytes)
		if err != nil {
			return err
		}
		review.addHidden(name, data)
		review.addHooksAndServers(name, data)
		if r.isScript(f.Path) && path.Ext(name) != ".json" {
			review.Scripts = append(review.Scripts, name)
		}
	}
	return nil
}

func (review *Review) addHidden(file string, data []byte) {
	if what := findHidden(file); what != "" {
		review.Hidden = append(review.Hidden, Hidden{file, 0, what})
	}
	if path.Ext(file) != ".md" && bytes.IndexByte(data, 0) >= 0 && !utf8.Valid(data) {
		return // a binary file, such as an image
	}
	number := 0
	for line := range bytes.Lines(data) {
		number++
		if what := findHidden(string(line)); what != "" {
			review.Hidden = append(review.Hidden, Hidden{file, number, what})
		}
	}
}

// addHooksAndServers adds the hooks and MCP servers that a file defines, if the file is one of a plugin's JSON files or
// is Markdown with front matter.
func (review *Review) addHooksAndServers(file string, data []byte) {
	var fields value.Object
	data = bytes.TrimPrefix(data, []byte("\ufeff"))
	switch name := path.Base(file); {
	case slices.Contains([]string{"hooks.json", "plugin.json", ".mcp.json", "mcp.json"}, name):
		fields = value.Fields(data)
		if strings.HasSuffix(name, "mcp.json") && fields.Get("mcpServers") == nil {
			fields = value.Object{{Name: "mcpServers", Value: data}}
		}
	case path.Ext(name) == ".md":
		fields = frontmatter.Parse(data).Fields
	}
	named := func(key string) (names []string) {
		for _, field := range value.Fields(fields.Get(key)) {
			names = append(names, fmt.Sprintf("%s (%s)", field.Name, file))
		}
		if names == nil && fields.Get(key) != nil { // a list, or the path of another file
			names = []string{"those of " + file}
		}
		return names
	}
	review.Hooks = append(review.Hooks, named("hooks")...)
	review.Servers = append(review.Servers, named("mcpServers")...)
}
