package probe

import (
	"bytes"
	"path"
	"slices"
	"strings"

	"cinch/emitters"
	"cinch/emitters/frontmatter"
	"cinch/generations"
	"cinch/internal/value"
	"cinch/switch/document"
)

// allowList says which parts of skills, subagents and commands cannot make an agent run a command.
type allowList struct {
	// keys lists the allowed keys of front matter. Any other key stays in the file with an empty value: an agent may
	// refuse a file for having that key, and the probe must then report the item as missing.
	keys []string
	// withManualFile holds the [skills] section of each agent whose definition has a manual_file: a file inside a
	// skill, such as Codex's agents/openai.yaml, that can hide the skill from the model.
	withManualFile []*emitters.SkillSection
}

// newAllowList allows the keys of the source's own formats, and the keys under probe.front_matter of each definition.
func newAllowList(clients []*client) allowList {
	keys := []string{
		"name", "description", "when_to_use", "argument-hint", "disable-model-invocation", "user-invocable", "paths",
		"license", "version", "author", "compatibility", "metadata", "allowed-tools", "context", "agent", "model",
		"effort", "tools", "disallowedTools", "permissionMode", "skills", "color", "memory", "isolation", "prompt",
	}
	allowed := allowList{keys: keys}
	for _, c := range clients {
		allowed.keys = append(allowed.keys, c.how.FrontMatter...)
		if c.agent != nil && c.agent.Skills.ManualFile != "" {
			allowed.withManualFile = append(allowed.withManualFile, &c.agent.Skills)
		}
	}
	return allowed
}

// markdown returns a Markdown file with only the allowed values in its front matter. A file that has only allowed
// values is returned unchanged, so that it keeps any defect for which an agent would refuse it.
func (a allowList) markdown(text []byte) []byte {
	// Remove any word after the opening dashes. With "---js", some parsers run the front matter as JavaScript.
	first, rest, _ := bytes.Cut(bytes.TrimPrefix(text, []byte("\ufeff")), []byte("\n"))
	if bytes.HasPrefix(first, []byte("---")) && len(bytes.Trim(first, "- \t\r")) > 0 {
		text = append([]byte("---\n"), rest...)
	}
	parsed := frontmatter.Parse(text)
	if fields, changed := a.emptyOthers(parsed.Fields); changed {
		return frontmatter.Render(fields, parsed.Body)
	}
	return text
}

// file returns a copy of a Markdown or TOML file that has only the allowed values, and so cannot make an agent run a
// command. It reports false for any other kind of file.
func (a allowList) file(name generations.Path, text []byte) (inert []byte, ok bool) {
	if containsMarkdown(string(name)) {
		return a.markdown(text), true
	}
	if name.Ext() != ".toml" {
		return nil, false
	}
	fields, err := parseObject(string(name), text)
	fields, _ = a.emptyOthers(fields)
	return fields.TOML(), err == nil
}

// emptyOthers empties each table, list and string whose key is not allowed.
func (a allowList) emptyOthers(fields value.Object) (_ value.Object, changed bool) {
	for _, field := range fields {
		var empty value.JSON
		switch field.Value.Kind() {
		case '{':
			empty = value.JSON("{}")
		case '[':
			empty = value.JSON("[]")
		case '"':
			empty = value.Quote("")
		}
		if empty != nil && !slices.Contains(a.keys, field.Name) {
			fields, changed = fields.With(field.Name, empty), true
		}
	}
	return fields, changed
}

// describingKeys returns a plugin's manifest, a marketplace or a registration with
// only the keys that say what a plugin is and where its Markdown files are.
func describingKeys(v value.JSON) value.JSON {
	if items, ok := value.AsArray(v); ok {
		for i, item := range items {
			items[i] = describingKeys(item)
		}
		return value.Array(items...)
	}
	fields, ok := value.AsObject(v)
	if !ok {
		return v
	}
	var kept value.Object
	for _, field := range fields {
		switch field.Name {
		case "name", "version", "description", "author", "owner", "plugins", "source", "path", "strict", "enabled",
			"skills", "agents", "commands":
			kept = kept.With(field.Name, describingKeys(field.Value))
		}
	}
	return kept.Value()
}

func isMarkdown(name string) bool {
	return strings.EqualFold(path.Ext(name), ".md") || path.Ext(name) == ".mdc"
}

// containsMarkdown reports whether the file of a subagent or command contains Markdown. That includes .yaml files,
// because some agents want their Markdown under that extension.
func containsMarkdown(name string) bool { return isMarkdown(name) || path.Ext(name) == ".yaml" }

func isSkillFile(name string) bool { return strings.EqualFold(path.Base(name), emitters.SkillFile) }

// manualFileOf returns the [skills] section of the agent whose manual_file, such as agents/openai.yaml, is at the end
// of the path name. It returns nil if there is no such agent.
func (a allowList) manualFileOf(name string) *emitters.SkillSection {
	for _, skills := range a.withManualFile {
		if strings.HasSuffix("/"+name, "/"+skills.ManualFile) {
			return skills
		}
	}
	return nil
}

// inertManualFile returns a safe copy of a skill's manual_file, such as agents/openai.yaml. The copy has only the
// fields that hide the skill from the model, or no fields if the original does not hide the skill.
func inertManualFile(skills *emitters.SkillSection, text []byte) []byte {
	if skills.IsManualFile(text) {
		return frontmatter.RenderYAML(skills.ManualFields)
	}
	return []byte("{}\n")
}

// parseObject reads a TOML file or, for any other name, a JSON file.
func parseObject(name string, text []byte) (value.Object, error) {
	format := generations.JSONC
	if path.Ext(name) == ".toml" {
		format = generations.TOML
	}
	doc, err := document.Parse(generations.Document{Format: format}, text)
	if err != nil {
		return nil, err
	}
	root, err := doc.Get(nil)
	return value.Fields(root), err
}

// encodeObject encodes fields as TOML if name ends in .toml, and otherwise as JSON.
func encodeObject(name string, fields value.Object) []byte {
	if path.Ext(name) == ".toml" {
		return fields.TOML()
	}
	return fields.JSON()
}

// pickKeys returns a copy of a table with only the values, at any depth, whose full keys wanted accepts. above is the
// key of the table itself.
func pickKeys(table value.Object, above []string, wanted func(key []string) bool) (kept value.Object) {
	for _, field := range table {
		key := append(slices.Clip(above), field.Name)
		if inner, isTable := value.AsObject(field.Value); !isTable && wanted(key) {
			kept = kept.With(field.Name, field.Value)
		} else if inner = pickKeys(inner, key, wanted); len(inner) > 0 {
			kept = kept.With(field.Name, inner.Value())
		}
	}
	return kept
}

// mapStrings returns a JSON value in which change has been applied to every string.
func mapStrings(v value.JSON, change func(string) string) value.JSON {
	if items, ok := value.AsArray(v); ok {
		for i, item := range items {
			items[i] = mapStrings(item, change)
		}
		return value.Array(items...)
	}
	if fields, ok := value.AsObject(v); ok {
		for i, field := range fields {
			fields[i].Value = mapStrings(field.Value, change)
		}
		return fields.Value()
	}
	if v.Kind() == '"' {
		return value.Quote(change(value.Text(v)))
	}
	return v
}
