package homes

import (
	"bytes"
	"strings"

	"cinch/emitters"
	"cinch/generations"
	"cinch/internal/disk"
)

// ruleFiles lists the rule files at a place. A Markdown file there that lacks the agent's suffix for rules is listed
// too, with a SkipReason.
func (h *Home) ruleFiles(place emitters.Place) (list []Found) {
	top, d := h.Path(place.Path), &h.Agent.ScopedRules
	if place.Holds != "" && h.Type(top) == disk.Regular {
		return []Found{h.found(place, emitters.ScopedRules.Item(place.Holds), generations.File, top)}
	}
	for at := range h.filesBelow(top) {
		name, fits := strings.CutSuffix(at.RelativeTo(top), d.Suffix)
		found := h.found(place, emitters.ScopedRules.Item(name), generations.File, at)
		if !fits {
			found.SkipReason = "the name of a rule there must end in " + d.Suffix
		}
		if !isBundle(at) && (fits || at.Ext() == ".md") {
			list = append(list, found)
		}
	}
	return list
}

func (r *Reader) readRuleFiles(h *Home) {
	for _, found := range r.list(h, emitters.ScopedRules) {
		file := r.file(h, found)
		if file == nil {
			continue
		}
		rule := &PromptFile{File: file, Feature: emitters.ScopedRules, Title: found.Name()}
		r.Rules = append(r.Rules, rule)
		var err error
		if rule.Text, err = h.Agent.ScopedRules.Read(found.Place, file.Data); err != nil {
			file.Skip(err.Error())
		}
		r.Files = append(r.Files, file) // the fallback: copy the file with [files] if a build does not reproduce it
	}
}

// IsBuiltFrom reports whether a source's rule with this text builds exactly this file.
func (f *PromptFile) IsBuiltFrom(text []byte) bool {
	return !f.From.ReadOnly && f.Target.Agent.ScopedRules.GivesBack(f.From, text, f.Data)
}

// WithoutBOM returns a copy of the rule, as if its file had no byte order mark.
func (f *PromptFile) WithoutBOM() *PromptFile {
	rule, file := *f, *f.File
	rule.File, rule.Text = &file, bytes.TrimPrefix(f.Text, []byte("\ufeff"))
	file.Data = bytes.TrimPrefix(f.Data, []byte("\ufeff"))
	return &rule
}
