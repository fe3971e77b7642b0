package emitters

import (
	"bytes"
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"cinch/emitters/frontmatter"
	"cinch/internal/value"
)

// Form is the form of a subagent's or a command's file.
type Form struct {
	// Suffix is the end of a file's name, such as `.md`. Required.
	Suffix string `toml:"suffix"`
	// PromptKey is the key of the prompt in a TOML file. Without it, the file is Markdown.
	PromptKey string `toml:"prompt_key"`
	// Verbatim is true if the agent takes the source's files as they are.
	Verbatim bool `toml:"verbatim"`
	// Keeps lists the keys of the source's front matter that mean the same to this agent.
	Keeps []string `toml:"keeps"`
}

// SubagentDialect is the form of an agent's subagents.
type SubagentDialect struct {
	Section
	Form
	// Always holds fields that every subagent gets.
	Always value.Object `toml:"always"`
	// Nameless is true if the file's name alone names the subagent.
	Nameless bool `toml:"nameless"`
	// MinPrompt is the length of the shortest prompt that the agent takes. cinch starts a shorter one with
	// the subagent's description.
	MinPrompt int `toml:"min_prompt"`
	// Template is true if the agent treats `${NAME}` in a prompt as a placeholder that cannot be escaped, and that
	// makes the subagent fail.
	Template bool `toml:"template"`

	// Tools maps the source's names of tools, which are Claude Code's, to the agent's.
	Tools map[string][]string `toml:"tools"`
	// MCPTool names one tool of a server, with `{server}` and `{tool}`.
	MCPTool string `toml:"mcp_tool"`
	// MCPServer names all tools of a server, with `{server}`.
	MCPServer string `toml:"mcp_server"`
	// AllowKey is the key that lists the only tools that a subagent has.
	AllowKey string `toml:"allow_key"`
	// DenyKey is the key that lists the tools that a subagent lacks.
	DenyKey string `toml:"deny_key"`
	// DenyTableKey is the key of a table that maps tools to `deny`, for an agent in which listing a tool would
	// also approve it.
	DenyTableKey string `toml:"deny_table_key"`
	// AllTools lists every tool of the agent. Required with `deny_table_key`.
	AllTools []string `toml:"all_tools"`
	// LimitInstead has native fields that restrict a subagent, for an agent that cannot limit its tools. A subagent
	// that sets one of them under `native` is written without its limit on tools.
	LimitInstead value.Object `toml:"limit_instead"`
}

func (d *SubagentDialect) check(c *definitionCheck) {
	c.require("subagents.suffix", d.Suffix != "" || !d.hasPlaces(), `give the end of a file's name, such as ".md"`)
	c.require("subagents.all_tools", d.DenyTableKey == "" || len(d.AllTools) > 0, "deny_table_key needs it")
	c.require("subagents.allow_key", d.DenyKey == "" || d.AllowKey != "", "deny_key needs it")
	if (d.MCPTool == "") != (d.MCPServer == "") {
		c.fail("subagents.mcp_tool", "mcp_tool and mcp_server need each other; give both or neither")
	}
}

func (r *run) subagents() {
	names := make([]adaptedNames, len(r.outputs))
	for i, o := range r.outputs {
		var files, declared []string
		for _, s := range o.setup.Subagents {
			files, declared = append(files, s.Name), append(declared, s.listedName())
		}
		names[i] = adaptNames(o.Agent.Subagents.nameLimits(), files, declared)
	}
	wanted := (*output).enforceableSubagents
	deliver(r, Subagents, r.allCandidates(Subagents), wanted, func(item string, at destination, of []*Subagent) {
		// If several agents read this file, it is written in the format of the first of them.
		by := at[0]
		o, s := r.outputs[by.target], of[by.target]
		d := &o.Agent.Subagents
		file, name := names[by.target].of(s.Name, s.listedName(), d.nameLimits())
		if !d.Verbatim {
			file = name
		}
		path := by.path.Join(file + cmp.Or(by.Suffix, d.Suffix))
		r.share(at, r.file(item, path, o.subagentFile(item, name, s)), s.Origin)
		for _, other := range at[1:] {
			if reader := r.outputs[other.target]; s.Tools != nil && !d.Verbatim && reader.Agent != o.Agent {
				reader.note(item, "reads the file of %s, and may not know the names of that file's tools", o.Agent.ID)
			}
		}
	})
}

// listedName is the name by which agents list a subagent.
func (s *Subagent) listedName() string {
	return cmp.Or(frontmatter.Document{Fields: s.Front}.Text("name"), s.Name)
}

// nameLimits returns the limits on a subagent's name. Unless the agent takes files verbatim, the name from the front
// matter becomes the file's name, so it must also be safe as a file name.
func (d *SubagentDialect) nameLimits() NameLimits {
	if d.Verbatim {
		return d.Names
	}
	return d.Names.And(NameLimits{Punctuation: "-_", MaxLength: 200})
}

// subagentFile returns the text of a subagent's file for the target. name is the name that the agent will list it by.
func (o *output) subagentFile(item, name string, s *Subagent) []byte {
	d := &o.Agent.Subagents
	if d.Verbatim {
		text := verbatim(&s.Prose, s.Name, LateFront|NoName|NoDescription)
		if name != s.listedName() {
			text = frontmatter.Set(text, value.Object{}.Text("name", name))
		}
		return text
	}
	limit, _ := d.restrict(s)
	if limit.dropped != nil {
		o.note(item, "has no tool that matches %s, so the subagent does not get it", strings.Join(limit.dropped, ", "))
	}
	if limit.byNativeFields {
		o.note(item, "cannot hold a subagent to these tools; only its native fields limit it")
	}
	var front value.Object
	if !d.Nameless {
		front = front.Text("name", name)
	}
	front = front.Text("description", cmp.Or(s.Description, name)).Merge(d.Always).Merge(limit.fields)
	translated := []string{"name", "description", "tools", "disallowedTools"}
	if s.Model == "inherit" {
		translated = append(translated, "model")
	}
	if s.permissionMode() == planMode {
		translated = append(translated, "permissionMode")
	}
	body := s.Body
	if utf8.RuneCountInString(strings.TrimSpace(body)) < max(d.MinPrompt, 1) {
		task := "\nYour task: " + cmp.Or(s.Description, name)
		body = strings.TrimRight(task+"\n\n"+strings.TrimSpace(body), "\n") + "\n"
	}
	if d.Template && placeholder().MatchString(body) {
		o.note(item, "would fail on ${NAME} in a subagent's prompt, and gets it with a space after the first character")
		body = placeholder().ReplaceAllString(body, "$$ $1")
	}
	return d.render(o.withKeptKeys(item, front, &s.Prose, d.Keeps, translated), body)
}

var placeholder = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\$(\{\w+\})`) })

// verbatim returns the source's file with the rejected flaws repaired and its native fields added.
func verbatim(p *Prose, name string, rejected Flaw) []byte {
	text := p.Text
	if flaws := p.Flaws & rejected; flaws != 0 {
		text = frontmatter.Repair(text, name, flaws)
	}
	if len(p.Native) == 0 {
		return text
	}
	parsed := frontmatter.Parse(text)
	return frontmatter.Render(parsed.Fields.Merge(p.Native), parsed.Body)
}

// withKeptKeys adds to front the keys of p's front matter that are in keeps, and then p's native keys. A note names the
// keys that are lost, except those in translated, which the caller has dealt with.
func (o *output) withKeptKeys(item string, front value.Object, p *Prose, keeps, translated []string) value.Object {
	var lost []string
	for _, f := range p.Front {
		switch {
		case slices.Contains(keeps, f.Name):
			front = front.With(f.Name, f.Value)
		case !slices.Contains(translated, f.Name) && p.Native.Get(f.Name) == nil:
			lost = append(lost, f.Name)
		}
	}
	if lost != nil {
		o.note(item, "goes without %s of the front matter; native.%s can give its own",
			strings.Join(lost, ", "), o.Agent.ID)
	}
	return front.Merge(p.Native)
}

func (f *Form) render(front value.Object, body string) []byte {
	if f.PromptKey != "" {
		if front.Get(f.PromptKey) == nil {
			front = front.Text(f.PromptKey, body)
		}
		return front.TOML()
	}
	return frontmatter.Render(front, body)
}

// Read is the inverse of render: it splits a file into its fields and its prompt.
func (f *Form) Read(data []byte) (fields value.Object, prompt string, ok bool) {
	if f.PromptKey == "" {
		parsed := frontmatter.Parse(data)
		return parsed.Fields, strings.ReplaceAll(parsed.Body, "\r\n", "\n"), true
	}
	root, err := value.FromTOML(bytes.TrimPrefix(data, []byte("\ufeff")))
	fields = value.Fields(root)
	text := fields.Get(f.PromptKey)
	return fields.With(f.PromptKey, nil), value.Text(text), err == nil && text.Kind() == '"'
}
