package source

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"cinch/emitters"
	"cinch/emitters/frontmatter"
	"cinch/generations"
	"cinch/internal/disk"
)

// itemFile is one file below a directory of subagents, commands or rules.
type itemFile struct {
	name string // empty for a file that is not Markdown
	file pathInfo
	text []byte
	doc  frontmatter.Document
	err  error
	// note says why the file is not installed, if it is no item at all.
	note string
	from *node // the path in the section's `dirs` below which the file was found
	// imported lists the files that a rule imports. Their text is at the end of text.
	imported []generations.Origin
}

// decodeMarkdownItems reads a section whose items are single Markdown files: [subagents], [commands] or [rules].
func decodeMarkdownItems[T any](d *decoder, section *node, read func(itemFile) (T, error)) []narrowed[T] {
	if section == nil {
		return nil
	}
	var taken, others []itemFile
	for _, n := range section.get("dirs").members() {
		want := disk.Directory
		if path.Ext(n.text) == ".md" && strings.Contains(n.text, "/") {
			want = disk.Regular
		}
		itemFiles, _ := readOnce(d, n, section.name, readItemFiles, want)
		for _, p := range itemFiles {
			if p.name == "" {
				if d.leavingOutKey(section.name, path.Base(p.file.shown), p.file, n) == "" {
					others = append(others, p)
				}
				continue
			}
			p.from = n
			if section.name == "subagents" { // a directory is no part of a subagent's name
				p.name = path.Base(p.name)
			}
			d.recordName(section.name, p.name)
			if d.takes(section, p.name, p.file, n) {
				taken = append(taken, p)
			}
		}
	}
	var items []narrowed[T]
	describe := func(p itemFile) (string, pathInfo, *node) { return p.name, p.file, p.from }
	taken = onePerName(d, section.name, taken, describe)
	for _, p := range taken {
		d.failOn(p.from, d.checkCredentials(p.file, p.text))
		if section.name == string(emitters.ScopedRules) {
			d.includeImports(&p, taken)
			isImported := func(other itemFile) bool { return slices.Contains(p.imported, other.file.origin()) }
			others = slices.DeleteFunc(others, isImported)
		}
		item, err := read(p)
		if problem := nestedNameRule(p.name); problem != "" {
			d.refuse(p.from, p.file, fmt.Errorf("%q: %s", p.file.shown, problem))
			continue
		} else if err := errors.Join(p.err, p.file.fault(err)); err != nil {
			d.refuse(p.from, p.file, err)
			continue
		}
		p.file.volume.markUsed(p.file.real)
		items = append(items, narrowed[T]{item, section.get("overrides", p.name), section})
	}
	for _, p := range others {
		notMarkdown := " is not installed, since " + section.name + " are files that end in .md"
		d.note("%s", cmp.Or(p.note, p.file.shown+notMarkdown))
	}
	return items
}

// readItemFiles reads every file below dir, except for hidden files and a README with no front matter. If dir is a
// file, it reads only that file.
func readItemFiles(dir pathInfo) ([]itemFile, error) {
	if dir.kind == disk.Regular {
		return []itemFile{itemFileAt(dir, path.Base(dir.shown), nil)}, nil
	}
	dir.volume.markSearched(dir.real)
	var itemFiles []itemFile
	files, err := dir.treeWith(treeOptions{brokenLink: func(link string) {
		file := pathInfo{shown: path.Join(dir.shown, relativePath(dir.real, link))}
		itemFiles = append(itemFiles, itemFile{file: file, note: brokenLinkNote(dir, link)})
	}})
	all := make([]itemFile, len(files))
	_ = disk.Each(len(files), func(i int) error { // an error is kept with its file
		if rel := files[i].Path; !strings.Contains("/"+rel, "/.") {
			all[i] = readItemFile(dir, rel)
		}
		return nil
	})
	for _, p := range all {
		if p.file.volume != nil && (path.Base(p.name) != "README" || len(p.doc.Fields) > 0) {
			itemFiles = append(itemFiles, p)
		}
	}
	return itemFiles, err
}

func readItemFile(dir pathInfo, rel string) itemFile {
	file, err := dir.open(rel, disk.Regular)
	return itemFileAt(file, rel, err)
}

// itemFileAt reads a file of a subagent, command or rule. rel is the file's path relative to its directory in `dirs`,
// and gives the item's name. err is the error, if any, from looking the file up.
func itemFileAt(file pathInfo, rel string, err error) itemFile {
	p := itemFile{file: file, err: err}
	if name, markdown := strings.CutSuffix(rel, ".md"); markdown {
		p.name = name
		if p.err == nil {
			p.text, _, p.err = p.file.readText()
			p.doc = frontmatter.Parse(p.text)
		}
	}
	return p
}

func (p itemFile) item() emitters.Item { return emitters.Item{Name: p.name, Origin: p.file.origin()} }

func (p itemFile) prose() emitters.Prose {
	return emitters.Prose{
		Text: p.text, Flaws: p.doc.FlawsAs(path.Base(p.name)), Front: p.doc.Fields,
		Description: p.doc.Text("description"), Body: strings.ReplaceAll(p.doc.Body, "\r\n", "\n"),
	}
}

func readCommand(p itemFile) (emitters.Command, error) {
	return emitters.Command{Item: p.item(), Prose: p.prose()}, nil
}

func readScopedRule(p itemFile) (emitters.ScopedRule, error) {
	paths, err := emitters.RulePaths(p.doc.Fields)
	return emitters.ScopedRule{Item: p.item(), Prose: p.prose(), Paths: paths, Imported: p.imported}, err
}
