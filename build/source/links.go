package source

import (
	"errors"
	"fmt"
	"net/url"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"cinch/emitters"
	"cinch/generations/content"
	"cinch/internal/disk"
)

// linkedDir is the directory, inside an installed skill, for copies of the outside files that the skill's Markdown
// links to. The source's docs/style.md is copied to _linked/docs/style.md.
const linkedDir = "_linked"

const linkedSkillFile = "SKILL.linked.md"

// LinkedFile maps a path in an installed skill, such as _linked/docs/style.md, to the original's path in the source or
// input, docs/style.md. It reports false for a file that is not such a copy.
func LinkedFile(inSkill string) (string, bool) {
	file, linked := strings.CutPrefix(inSkill, linkedDir+"/")
	if path.Base(file) == linkedSkillFile {
		file = path.Join(path.Dir(file), emitters.SkillFile)
	}
	return file, linked
}

// markdownLink matches the destination of a Markdown link, as in [text](DEST) or [label]: DEST. It also matches a whole
// fenced code block, with no group, so that what looks like a link inside the block is skipped.
var markdownLink = sync.OnceValue(func() *regexp.Regexp {
	const (
		fenced      = "(?s:^ *```.*?^ *```|^ *~~~.*?^ *~~~)"
		opening     = `(?:\]\(|^ *\[[^\]\n]+\]:)[ \t]*`
		destination = `(?:<([^<>#\n]+)|([^\s()<>#]+))`
	)
	return regexp.MustCompile("(?m)" + fenced + "|" + opening + destination)
})

// rewriteLinks returns text with each link to a relative path changed to what replace gives for that path.
func rewriteLinks(text string, replace func(target string) string) string {
	var out strings.Builder
	copied := 0
	for _, match := range markdownLink().FindAllStringSubmatchIndex(text, -1) {
		start, end := max(match[2], match[4]), max(match[3], match[5])
		if start < 0 {
			continue
		}
		target, err := url.PathUnescape(text[start:end])
		if err != nil || path.IsAbs(target) || strings.Contains(target, ":") {
			continue
		}
		if changed := replace(path.Clean(target)); changed != path.Clean(target) {
			out.WriteString(text[copied:start] + (&url.URL{Path: changed}).EscapedPath())
			copied = end
		}
	}
	return out.String() + text[copied:]
}

func isMarkdown(file string) bool { return strings.EqualFold(path.Ext(file), ".md") }

// findMarkdown lists the Markdown files of a tree whose text matches. The answer is cached under topic, which must
// change whenever the logic of matches does.
func (l *library) findMarkdown(
	topic string, tree content.Hash, matches func(file, text string) bool,
) ([]string, error) {
	memo, err := l.cache.Memo(topic, tree, func() (paths []byte, _ error) {
		files, err := l.contents.Tree(tree)
		for _, f := range files {
			if !isMarkdown(f.Path) {
				continue
			} else if text, err := content.Read(l.contents, tree, f); err != nil {
				return nil, err
			} else if matches(f.Path, string(text)) {
				paths = append(paths, f.Path+"\x00"...)
			}
		}
		return paths, err
	})
	return strings.FieldsFunc(string(memo), func(r rune) bool { return r == 0 }), err
}

// linksOut reports whether a Markdown file of a skill has a link that leaves the skill.
func linksOut(file, text string) (leaves bool) {
	if strings.Contains(text, "../") {
		rewriteLinks(text, func(target string) string {
			leaves = leaves || !filepath.IsLocal(path.Join(path.Dir(file), target))
			return target
		})
	}
	return leaves
}

// linker copies into one skill the files that the skill links to, and the files that those link to. Its paths are
// relative to the top of the volume, except that a path "in the skill" is relative to the installed skill.
type linker struct {
	*library
	top   pathInfo
	skill string
	// placed maps each linked file to its path in the skill, or to "" if the file is not installed.
	placed map[string]string
	// direct lists the outside files that the skill's own files link to.
	direct []string
	copies []content.File
	notes  []string
	err    error
}

// copyLinkedFiles follows a skill's links to files outside it, and sets facts.linksTo and facts.withLinked.
func (l *library) copyLinkedFiles(dir pathInfo, files content.Tree, facts *skillFacts) error {
	linking, err := l.findMarkdown("links out 1", facts.tree, linksOut)
	if err != nil || len(linking) == 0 {
		return dir.fault(err)
	}
	k := linker{library: l, top: dir.volumeTop(), placed: map[string]string{}}
	k.skill = relativePath(k.top.real, dir.real)
	for _, rel := range linking {
		f, _ := files.Find(rel) // every path in linking is in files
		text, err := content.Read(l.contents, facts.tree, f)
		if err != nil {
			return dir.fault(err)
		}
		k.addCopy(path.Join(k.skill, rel), rel, text, f.Exec)
	}
	kept := slices.DeleteFunc(slices.Clone(files), func(f content.File) bool {
		return slices.ContainsFunc(k.copies, func(copied content.File) bool { return copied.Path == f.Path })
	})
	files = content.Sorted(append(kept, k.copies...))
	facts.withLinked = l.contents.AddTree(dir.real, files)
	facts.notes = append(facts.notes, k.notes...)
	for _, rel := range k.direct {
		facts.linksTo = append(facts.linksTo, relativePath(k.skill, rel))
	}
	return errors.Join(k.err, checkTwins(dir, files))
}

// addCopy adds a file to the skill. In a Markdown file, it points each link at the installed copy of its target.
func (k *linker) addCopy(file, inSkill string, data []byte, exec bool) {
	if isMarkdown(file) {
		data = []byte(rewriteLinks(string(data), func(target string) string {
			if placed := k.pathInSkill(file, path.Join(path.Dir(file), target)); placed != "" {
				return relativePath(path.Dir(inSkill), placed)
			}
			return target
		}))
	}
	k.copies = append(k.copies, content.File{Path: inSkill, Hash: k.contents.AddBytes(data), Exec: exec})
}

// pathInSkill returns where a linked file is in the installed skill, and copies the file there on the first call. It
// returns "" if the file is not installed. from is the file that has the link.
func (k *linker) pathInSkill(from, file string) string {
	if inSkill := relativePath(k.skill, file); filepath.IsLocal(inSkill) {
		return inSkill
	}
	fromSkill := filepath.IsLocal(relativePath(k.skill, from))
	placed, known := k.placed[file]
	if !known {
		found, problem := k.lookUp(file)
		if problem != "" && fromSkill {
			k.notes = append(k.notes, fmt.Sprintf("%s links to %s, which is not installed with it, since %s",
				path.Join(k.top.shown, from), relativePath(path.Dir(from), file), problem))
		}
		if found.kind == disk.Regular && problem == "" {
			placed = path.Join(linkedDir, file)
			if strings.EqualFold(path.Base(file), emitters.SkillFile) { // some agents would load it as one more skill
				placed = path.Join(path.Dir(placed), linkedSkillFile)
			}
		}
		if k.placed[file] = placed; placed != "" {
			k.copyFile(found, file, placed)
		}
	}
	if fromSkill && placed != "" {
		k.direct = append(k.direct, file)
	}
	return placed
}

// lookUp finds a linked file. problem says why the file cannot be installed, or is "".
func (k *linker) lookUp(file string) (found pathInfo, problem string) {
	if !filepath.IsLocal(file) {
		return found, "it is outside the source"
	}
	found, err := k.top.walk(file)
	switch {
	case err != nil:
		return found, "it cannot be read: " + err.Error()
	case found.kind == disk.Absent:
		return found, "the source has no such file"
	case found.kind == disk.Directory && path.Dir(file) == path.Dir(k.skill):
		return found, "" // another skill, which is installed beside this one or not at all
	case found.kind != disk.Regular:
		return found, "it is " + found.kind.String()
	}
	filter, err := found.volume.filter(found.real)
	if err != nil {
		k.err = errors.Join(k.err, found.fault(err))
	}
	leftOut := file == LocalFileName || slices.ContainsFunc(strings.Split(file, "/"), content.LeftOut)
	if leftOut || filter.Ignores(found.real, false) {
		return found, "it is ignored, or for this machine only"
	}
	if found.size <= maxPointer {
		if _, err := found.read(maxPointer); errors.Is(err, errPointer) { // copyFile reports any other error
			return found, "it " + found.pointerError().Error()
		}
	}
	return found, ""
}

func (k *linker) copyFile(found pathInfo, file, inSkill string) {
	found.volume.markUsed(found.real)
	data, err := found.read(maxText)
	k.err = errors.Join(k.err, err, k.checkCredentials(found, data))
	k.addCopy(file, inSkill, data, found.exec)
}

// relativePath returns a path as seen from dir. Both must be absolute, or both relative to one directory.
func relativePath(dir, to string) string {
	rel, _ := filepath.Rel(dir, to) // it fails only for a dir that starts with ..
	return rel
}
