package source

import (
	"errors"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"cinch/emitters"
	"cinch/emitters/frontmatter"
	"cinch/generations"
	"cinch/internal/blocks"
	"cinch/internal/disk"
	"cinch/internal/secret"
)

func (d *decoder) decodeInstructions(section *node) map[string][]emitters.Instruction {
	all := map[string][]emitters.Instruction{}
	read := func(agent string, files *node) {
		for _, n := range files.members() {
			withImports, _ := readOnce(d, n, "instructions", d.readInstructions, disk.Regular)
			all[agent] = append(all[agent], withImports...)
		}
	}
	read("", section.get("files"))
	for _, harness := range section.get("harness").members() {
		read(harness.name, harness.get("files"))
	}
	return all
}

// instructionsFor returns a target's instructions. A file that is listed or imported twice appears once.
func (v *view) instructionsFor(t target) []emitters.Instruction {
	seen := map[generations.Origin]bool{}
	all := slices.Concat(v.instructions[""], v.instructions[t.agent])
	for _, agent := range t.inherits {
		all = append(all, v.instructions[agent]...)
	}
	return slices.DeleteFunc(all, func(one emitters.Instruction) bool {
		again := seen[one.Origin]
		seen[one.Origin] = true
		return again
	})
}

// importPattern matches an import such as @docs/style.md. Its groups are the space before the "@", the path, and what
// follows the path: a "#section", or the sentence's punctuation.
var importPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(^|\s)@((?:\\ |[^\s#])*[^\s#.,;:!?)])(\S*)`)
})

// included is written after the path of an import whose file the build has added to the instructions.
const included = " (included in these instructions)"

// RelativeImports lists the relative paths that a text of instructions imports.
func RelativeImports(text string) (paths []string) {
	blocks.ReplaceInProse(text, func(prose string) string {
		for _, groups := range importPattern().FindAllStringSubmatch(prose, -1) {
			if written := groups[2]; !path.IsAbs(written) && written[0] != '~' {
				paths = append(paths, strings.ReplaceAll(written, `\ `, " "))
			}
		}
		return prose
	})
	return paths
}

// RestoreImports turns the imports in built instructions back into the form "@path" that the source has.
func RestoreImports(built string) string {
	return regexp.MustCompile(`((?:\\ |\S)+)`+regexp.QuoteMeta(included)).ReplaceAllString(built, "@$1")
}

// readInstructions returns a file of instructions, followed by the files that it imports.
func (d *decoder) readInstructions(file pathInfo) ([]emitters.Instruction, error) {
	x := importer{decoder: d, seen: map[string]bool{}}
	x.addFile(file)
	return x.texts, x.err
}

// includeImports adds to the end of a rule the files that it imports, and sets rule.imported. An import of one of rules
// stays as it is written, because that rule is installed by itself.
func (d *decoder) includeImports(rule *itemFile, rules []itemFile) {
	if rule.err != nil || !strings.Contains(rule.doc.Body, "@") {
		return
	}
	x := importer{decoder: d, seen: map[string]bool{rule.file.real: true}, rules: rules}
	x.addText(rule.file, rule.doc.Body)
	if d.failOn(rule.from, x.err); len(x.texts) < 2 {
		return
	}
	var parts []string
	for _, one := range x.texts {
		parts, rule.imported = append(parts, one.Text), append(rule.imported, one.Origin)
	}
	front := strings.TrimSuffix(string(rule.text), strings.TrimLeft(rule.doc.Body, "\r\n"))
	rule.text, rule.imported = []byte(front+strings.Join(parts, "\n\n")+"\n"), rule.imported[1:]
	rule.doc = frontmatter.Parse(rule.text)
}

// importer collects a text and the files that it imports with "@", at any depth. An import such as "@style.md" becomes
// "style.md (included in these instructions)", because an agent would otherwise look for style.md in its home.
type importer struct {
	*decoder
	// rules lists the installed rules if the first text is one of them, and is nil for instructions.
	rules []itemFile
	seen  map[string]bool // by real path
	texts []emitters.Instruction
	err   error
}

func (x *importer) addFile(file pathInfo) {
	if x.seen[file.real] {
		return
	}
	x.seen[file.real] = true
	data, text, err := file.readText()
	if x.err = errors.Join(x.err, err); err == nil && strings.TrimSpace(text) != "" {
		x.err = errors.Join(x.err, x.checkCredentials(file, data))
		x.addText(file, text)
	}
}

func (x *importer) addText(file pathInfo, text string) {
	one := emitters.Instruction{Origin: file.origin(), Text: strings.Trim(text, "\r\n")}
	resolved, imported := x.resolveImports(file, one.Text)
	if resolved != one.Text {
		one.Text, one.Original = resolved, one.Text
	}
	x.texts = append(x.texts, one)
	for _, next := range imported {
		x.addFile(next)
	}
}

// resolveImports returns the text of a file with its "@" imports rewritten, and the imported files.
func (x *importer) resolveImports(file pathInfo, text string) (resolved string, imported []pathInfo) {
	if !strings.Contains(text, "@") {
		return text, nil
	}
	top, dir := x.own, path.Dir(file.shown)
	if input := file.input(); input != "" {
		top, dir = x.inputs[input], path.Dir("."+strings.TrimPrefix(file.shown, "@"+input))
	}
	resolve := func(match string) string {
		groups := importPattern().FindStringSubmatch(match)
		before, written, after := groups[1], groups[2], groups[3]
		target := path.Join(dir, strings.ReplaceAll(written, `\ `, " "))
		inProject, isAbove := strings.CutPrefix(target, "../")
		switch {
		case path.IsAbs(written) || strings.HasPrefix(written, "~"):
			return match
		case isAbove && top.isProjectSource() && filepath.IsLocal(inProject):
			if x.rules != nil { // the path from .cinch/rules is also the path from a directory such as .claude/rules
				return match
			}
			// The text goes into a file at the project's root, so "@../README.md" in .cinch becomes "@README.md".
			return before + "@" + strings.ReplaceAll(inProject, " ", `\ `) + after
		case !filepath.IsLocal(target):
			x.note("%s imports %s, which is not included: it is outside the source", file.shown, written)
			return match
		}
		found, err := importable(top, target)
		if err != nil {
			x.note("%s imports %s, which is not included: %v", file.shown, written, err)
		}
		isFound := func(rule itemFile) bool { return rule.file.real == found.real }
		if err != nil || found.kind != disk.Regular || slices.ContainsFunc(x.rules, isFound) {
			return match
		}
		found.volume.markUsed(found.real)
		imported = append(imported, found)
		return before + written + included + after
	}
	resolved = blocks.ReplaceInProse(text, func(prose string) string {
		return importPattern().ReplaceAllStringFunc(prose, resolve)
	})
	return resolved, imported
}

// importable looks up the path of an import. It fails for a file that must not become part of instructions.
func importable(top pathInfo, target string) (pathInfo, error) {
	found, err := top.walk(target)
	if err != nil || found.kind != disk.Regular {
		return found, err
	}
	if secret.IsCredentialFile(target) || secret.IsCredentialFile(found.real) {
		return found, errors.New("files with this name usually contain credentials")
	}
	_, _, err = found.readText()
	return found, err
}

// isProjectSource reports whether p belongs to a project's own source, which is directly below the project's root.
func (p pathInfo) isProjectSource() bool {
	onDisk, ok := p.volume.(interface{ projectRoot() string })
	return ok && p.input() == "" && onDisk.projectRoot() != ""
}

func (d *directory) projectRoot() string { return d.trust.project }
