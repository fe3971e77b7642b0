package homes

import (
	"bytes"
	"slices"
	"strings"

	"cinch/emitters"
	"cinch/emitters/frontmatter"
	"cinch/internal/value"
)

// PromptFile is a subagent, a command or a scoped rule.
type PromptFile struct {
	*File
	Feature emitters.Feature
	// Title is the item's name in a source, and Text the content of its file there. Native has the fields that
	// only this agent knows.
	Title  string
	Text   []byte
	Native value.Object
}

// FormOf returns the file format of an agent's subagents or commands. For scoped rules it returns a Verbatim form, so
// that their files are compared byte for byte.
func FormOf(agent *emitters.Agent, f emitters.Feature) emitters.Form {
	return map[emitters.Feature]emitters.Form{
		emitters.Subagents: agent.Subagents.Form, emitters.Commands: agent.Commands.Form,
		emitters.ScopedRules: {Verbatim: true},
	}[f]
}

func (r *Reader) readPrompts(h *Home, feature emitters.Feature) {
	for _, found := range r.list(h, feature) {
		prompt := &PromptFile{File: r.file(h, found), Feature: feature, Title: found.Name()}
		nested := feature == emitters.Subagents && strings.Contains(prompt.Title, "/") // a source forbids such a name
		switch {
		case prompt.File == nil:
		case !nested && prompt.SkipReason == "" && prompt.translate(FormOf(h.Agent, feature)):
			r.Prompts = append(r.Prompts, prompt)
			fallthrough
		default: // the fallback: copy the file with [files] if a build does not reproduce it
			r.Files = append(r.Files, prompt.File)
		}
	}
}

// translate sets Text and Native from the agent's file. It reports false if that would lose part of the file, such
// as a TOML comment.
func (p *PromptFile) translate(form emitters.Form) bool {
	if form.Verbatim {
		p.Text = p.Data
		return true
	}
	fields, body, ok := form.Read(p.Data)
	if !ok || form.PromptKey != "" && bytes.Contains(append([]byte("\n"), p.Data...), []byte("\n#")) &&
		!strings.Contains("\n"+body, "\n#") {
		return false
	}
	var front value.Object
	if p.Feature == emitters.Subagents {
		front = front.Text("name", p.Title)
	} else {
		body = p.Target.Agent.Commands.ReadPrompt(body)
	}
	for _, field := range fields {
		switch {
		case field.Name == "description" || field.Name == "name" && p.Feature == emitters.Subagents ||
			slices.Contains(form.Keeps, field.Name):
			front = front.With(field.Name, field.Value)
		case !slices.ContainsFunc(p.Target.Agent.Subagents.Always, func(always value.Field) bool {
			return always.Name == field.Name && value.Equal(always.Value, field.Value)
		}):
			p.Native = append(p.Native, field)
		}
	}
	p.Text = []byte(body)
	if len(front) > 0 {
		p.Text = frontmatter.Render(front, body)
	}
	return WhyNotImportable(nil, p.Native.Value()) == ""
}

// SameMeaning reports whether data has the same fields and prompt as this file.
func (p *PromptFile) SameMeaning(data []byte) bool {
	form := FormOf(p.Target.Agent, p.Feature)
	if form.Verbatim {
		return bytes.Equal(p.Data, data)
	}
	fields, body, _ := form.Read(p.Data)
	otherFields, otherBody, ok := form.Read(data)
	return ok && strings.TrimSpace(body) == strings.TrimSpace(otherBody) &&
		value.Equal(fields.Value(), otherFields.Value())
}
