package emitters

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"cinch/emitters/frontmatter"
	"cinch/internal/value"
)

// ScopedRuleDialect is the form of an agent's rule files.
type ScopedRuleDialect struct {
	Section
	// Suffix is the end of a rule file's name, such as `.md`. Required if cinch writes to a place.
	Suffix string `toml:"suffix"`
	// PathsKey is the key of the front matter that holds a rule's patterns. Without it, the agent's rule files are
	// always on, and a rule with patterns gets a line in its instructions.
	PathsKey string `toml:"paths_key"`
	// PathsForm is how the patterns are written. `list` (the default) is a YAML list. `text` is one string with
	// commas between the patterns. `list-or-text` is for an agent that reads both. `bare-text` is like `text`, but
	// has no quotes and need not be valid YAML.
	PathsForm PathsForm `toml:"paths_form"`
	// FromRoot is true if a pattern without a slash, such as `*.go`, matches only files at the project's root.
	FromRoot bool `toml:"from_root"`
	// WhenAlways holds the fields that make a rule always on. Without them, every rule without patterns is.
	WhenAlways value.Object `toml:"when_always"`
	// WhenScoped holds fields that every rule with patterns gets.
	WhenScoped value.Object `toml:"when_scoped"`
	// Keeps lists the keys of the source's front matter that mean the same to this agent.
	Keeps []string `toml:"keeps"`
}

// PathsForm is how a rule file holds its patterns.
type PathsForm string

const (
	pathsList       PathsForm = "list"
	pathsListOrText PathsForm = "list-or-text"
	pathsText       PathsForm = "text"
	pathsBareText   PathsForm = "bare-text"
)

// Choices lists the values that a definition may give for this type.
func (PathsForm) Choices() []string {
	return choices(pathsList, pathsListOrText, pathsText, pathsBareText)
}

func (d *ScopedRuleDialect) check(c *definitionCheck) {
	c.require("rules.suffix", d.Suffix != "" || !d.fills(), `give the end of a file's name, such as ".md"`)
}

const sourcePathsKey = "paths"

// sourceRuleDialect is the form of rules in a source, which is Claude Code's.
func sourceRuleDialect() *ScopedRuleDialect {
	return &ScopedRuleDialect{PathsKey: sourcePathsKey, PathsForm: pathsListOrText}
}

// RulePaths returns the patterns in the front matter of a source's rule, or nil if it is always on.
func RulePaths(front value.Object) ([]string, error) { return sourceRuleDialect().readPaths(front) }

// write returns the agent's file for a rule. If the agent would read the right patterns from the source's file, write
// keeps that text, so that a file which Read has imported comes back byte for byte.
func (d *ScopedRuleDialect) write(rule *ScopedRule) []byte {
	text := rule.Text
	if d.PathsKey != sourcePathsKey {
		text = frontmatter.Replace(text, sourcePathsKey, nil)
	}
	rejected := BOM | LateFront | NotYAML
	if d.PathsForm == pathsBareText {
		rejected &^= NotYAML
	}
	own := frontmatter.Parse(text)
	hasRightPaths := d.hasExactPaths(own.Fields, rule.Paths) && (rule.Paths != nil || d.loadsAtStart(own.Fields))
	if len(rule.Native) == 0 && own.Flaws&rejected == 0 && hasRightPaths {
		return text
	}
	front := slices.DeleteFunc(slices.Clone(rule.Front), func(f value.Field) bool {
		return !slices.Contains(d.Keeps, f.Name) || string(f.Value) == "null"
	})
	if rule.Paths == nil {
		front = front.Merge(d.WhenAlways)
	} else {
		front = front.With(d.PathsKey, d.writePaths(rule.Paths)).Merge(d.WhenScoped)
	}
	if front = front.Merge(rule.Native); len(front) == 0 && !strings.HasPrefix(rule.Body, "---") {
		return []byte(rule.Body)
	}
	patterns := value.Text(front.Get(d.PathsKey))
	if d.PathsForm != pathsBareText || patterns == "" {
		return frontmatter.Render(front, rule.Body)
	}
	others := frontmatter.Render(front.With(d.PathsKey, nil), rule.Body)
	return []byte(strings.Replace(string(others), "\n", "\n"+d.PathsKey+": "+patterns+"\n", 1))
}

// Read is the inverse of write: it turns an agent's rule file into a rule file for the source. The result keeps the
// agent's own front matter keys. Read fails if the source cannot express the file's path patterns.
func (d *ScopedRuleDialect) Read(place Place, data []byte) ([]byte, error) {
	if place.Holds != "" {
		return data, nil
	}
	paths, err := d.readPaths(frontmatter.Parse(data).Fields)
	switch {
	case err != nil:
		return nil, err
	case paths == nil && d.PathsKey != sourcePathsKey:
		return frontmatter.Replace(data, sourcePathsKey, nil), nil
	case paths == nil || sourceRuleDialect().hasExactPaths(frontmatter.Parse(data).Fields, paths):
		return data, nil
	}
	return frontmatter.Replace(data, sourcePathsKey, value.Strings(paths)), nil
}

// GivesBack reports whether cinch would write exactly file at place, for a rule whose file in the source has this text.
func (d *ScopedRuleDialect) GivesBack(place Place, text, file []byte) bool {
	doc := frontmatter.Parse(text)
	paths, err := RulePaths(doc.Fields)
	if place.Holds != "" {
		return err == nil && paths == nil && bytes.Equal(text, file)
	}
	prose := Prose{Text: text, Front: doc.Fields, Body: strings.ReplaceAll(doc.Body, "\r\n", "\n")}
	return err == nil && bytes.Equal(d.write(&ScopedRule{Prose: prose, Paths: paths}), file)
}

// HasPaths reports whether a front matter that cinch wrote, in the agent's form or the source's, has patterns.
func (d *ScopedRuleDialect) HasPaths(front value.Object) bool {
	return slices.ContainsFunc([]*ScopedRuleDialect{d, sourceRuleDialect()}, func(form *ScopedRuleDialect) bool {
		paths, _ := form.readPaths(front) // a key that cannot be read holds no patterns
		return paths != nil
	})
}

// hasExactPaths reports whether the agent reads exactly these patterns from a front matter.
func (d *ScopedRuleDialect) hasExactPaths(front value.Object, paths []string) bool {
	read, err := d.readPaths(front)
	return err == nil && slices.Equal(read, paths)
}

// loadsAtStart reports whether the agent loads an always-on rule with this front matter before it reads any file. In a
// source, the pattern "**" makes a rule always on. Claude Code, whose form that is, agrees if "**" is the only pattern.
// Other agents wait for a matching file.
func (d *ScopedRuleDialect) loadsAtStart(front value.Object) bool {
	patterns, _ := d.writtenPatterns(front) // the caller has read them already
	return len(d.WhenAlways) > 0 || patterns == nil ||
		d.PathsForm == pathsListOrText && slices.Equal(patterns, []string{"**"})
}

// contradicts reports whether a rule's front matter has the agent's own key for patterns, such as Cursor's "globs",
// with patterns that differ from those under "paths".
func (d *ScopedRuleDialect) contradicts(rule *ScopedRule) bool {
	own, _ := d.readPaths(rule.Front) // a key that cannot be read holds no patterns
	return d.PathsKey != sourcePathsKey && own != nil && !slices.Equal(own, rule.Paths)
}

func (d *ScopedRuleDialect) writePaths(paths []string) value.JSON {
	var written []string
	for _, pattern := range paths {
		if d.PathsForm != pathsListOrText {
			if d.FromRoot && !strings.Contains(strings.TrimSuffix(pattern, "/"), "/") {
				pattern = "**/" + pattern
			}
			if pattern = strings.TrimPrefix(pattern, "/"); strings.HasSuffix(pattern, "/") {
				pattern += "**"
			}
		}
		written = append(written, pattern)
	}
	if d.PathsForm == pathsText || d.PathsForm == pathsBareText {
		return value.Quote(strings.Join(expandBraces(written), ","))
	}
	return value.Strings(written)
}

// readPaths returns the patterns of a front matter as a source writes them, or nil for an always-on rule.
func (d *ScopedRuleDialect) readPaths(front value.Object) (paths []string, err error) {
	front = d.DefaultFields.Merge(front)
	differs := func(f value.Field) bool { return string(front.Get(f.Name)) != string(f.Value) }
	if len(d.WhenAlways) > 0 && !slices.ContainsFunc(d.WhenAlways, differs) {
		return nil, nil
	}
	switch paths, err = d.writtenPatterns(front); {
	case err != nil:
		return nil, err
	case len(expandBraces(paths)) > maxPatterns:
		return nil, fmt.Errorf("%s expands to more than %d patterns", d.PathsKey, maxPatterns)
	case slices.Contains(paths, "**") && len(d.WhenAlways) == 0:
		return nil, nil
	case paths == nil && len(d.WhenAlways) > 0:
		return nil, errors.New("it is neither always on nor tied to paths; a skill is what agents load on request")
	}
	for i, pattern := range paths {
		if d.FromRoot && !strings.Contains(pattern, "/") {
			paths[i] = "/" + pattern
		}
	}
	return paths, nil
}

// writtenPatterns returns the patterns under PathsKey, as the front matter has them.
func (d *ScopedRuleDialect) writtenPatterns(front value.Object) (paths []string, _ error) {
	members, isList := value.AsArray(front.Get(d.PathsKey))
	if written := front.Get(d.PathsKey); !isList && written != nil && written.Kind() != 'n' {
		members = []value.JSON{written}
	}
	for _, member := range members {
		text := value.Text(member)
		if member.Kind() != '"' || strings.ContainsFunc(text, unicode.IsControl) {
			return nil, fmt.Errorf(`%s must be a list of patterns, such as ["src/**/*.go"]`, d.PathsKey)
		} else if d.PathsForm == "" || d.PathsForm == pathsList {
			paths = append(paths, text)
		} else {
			paths = append(paths, splitPatterns(text)...)
		}
	}
	return paths, nil
}

// splitPatterns splits a string of patterns at its commas. It also splits "[*.go, *.md]" and "- *.go - *.md". Those
// were meant as lists, but arrive as strings because an unquoted * at the start of a value is not valid YAML.
func splitPatterns(text string) (patterns []string) {
	if rest, isList := strings.CutPrefix(text, "- "); isList {
		text = strings.ReplaceAll(rest, " - ", ",")
	} else if strings.HasPrefix(text, "[") && strings.HasSuffix(text, "]") && strings.Count(text, "[") == 1 {
		text = text[1 : len(text)-1]
	}
	for _, pattern := range splitOutsideBraces(text) {
		if pattern = strings.Trim(pattern, ` "'`); pattern != "" {
			patterns = append(patterns, pattern)
		}
	}
	return patterns
}

func splitOutsideBraces(text string) (parts []string) {
	start, depth := 0, 0
	for i, r := range text {
		switch {
		case r == '{':
			depth++
		case r == '}' && depth > 0:
			depth--
		case r == ',' && depth == 0:
			parts, start = append(parts, text[start:i]), i+1
		}
	}
	return append(parts, text[start:])
}

const maxPatterns = 1000

// expandBraces writes *.{c,h} as *.c and *.h, so that no pattern holds a comma.
// It stops once it has more than maxPatterns.
func expandBraces(patterns []string) (expanded []string) {
	var expand func(pattern string)
	expand = func(pattern string) {
		open := strings.LastIndex(pattern, "{")
		inside, after, closed := strings.Cut(pattern[open+1:], "}")
		if open < 0 || !closed {
			expanded = append(expanded, pattern)
			return
		}
		for choice := range strings.SplitSeq(inside, ",") {
			if len(expanded) <= maxPatterns {
				expand(pattern[:open] + choice + after)
			}
		}
	}
	for _, pattern := range patterns {
		expand(pattern)
	}
	return expanded
}
