package homes

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"cinch/emitters"
	"cinch/generations"
	"cinch/internal/disk"
	"cinch/internal/value"
	"cinch/switch/document"
)

// File is a file of a home that can go into the source's [files] section.
type File struct {
	*Item
	Name string // its path below the home, or "" for a rule, subagent or command that is outside it
	Data []byte
	Exec bool
	// NamedBy lists the items whose text or command names the file.
	NamedBy []*Item
}

// file reads a file of a home. It returns nil if the file was read before, or is outside both the home and the
// agent's places.
func (r *Reader) file(h *Home, found Found) *File {
	name, inside := found.Path.Below(h.Home)
	if !inside && found.Place.Path == "" || r.files[found.Path] != nil {
		return nil
	} else if !inside {
		name = ""
	}
	f := &File{Item: r.item(h, found), Name: name}
	r.files[found.Path] = f
	if f.Skip(r.WhyPrivate(f.ID, name)); f.SkipReason != "" {
		return f
	}
	data, info, err := disk.ReadInfo(r.site.Abs(found.Path), document.MaxSize)
	if err != nil {
		f.Skip(Unreadable(err))
	}
	f.Data, f.Exec = data, info.Exec()
	f.Skip(f.SecretInText(f.Path, string(data)))
	r.mentions = append(r.mentions, r.mentionsIn(f.Item, f.Path.Dir(), string(data))...)
	return f
}

func (r *Reader) readFiles(h *Home) {
	for _, found := range r.list(h, emitters.Files) {
		// If the source already delivers a file to this directory, import a new hand-written file there too, even if no
		// item refers to it.
		if found.Stray && r.Owned.isBesideOwnedFile(h, found.Path) {
			found.Stray = isData(found.Path) || !looksHandWritten(r.site.Abs(found.Path))
		}
		if found.Kind == generations.File {
			r.addFile(h, found)
		} else if r.item(h, found).SkipReason == "" { // a large directory that the user asks for
			for at := range h.filesBelow(found.Path) {
				r.addFile(h, h.plainFile(at, false))
			}
		}
	}
}

// addFile reads a file for [files], unless it was read before or belongs to an owner other than r.Own.
func (r *Reader) addFile(h *Home, found Found) {
	if r.isUsers(h, &found) {
		if f := r.file(h, found); f != nil {
			r.Files = append(r.Files, f)
		}
	}
}

// mention is a path that appears in an item's text.
type mention struct {
	by   *Item
	path generations.Path
	// required is set if the item cannot work without the file: for a word of a command, and for a file that
	// instructions import with @.
	required bool
}

// mentionsIn finds the paths in a text of the item by. A relative path starts at dir, and is ignored if dir is "".
func (r *Reader) mentionsIn(by *Item, dir generations.Path, text string) (found []mention) {
	contains := func(word string) bool { return strings.Contains(text, word) }
	if contains("\x00") || dir == "" && !slices.ContainsFunc([]string{"~", "HOME", homeWord, r.site.Home}, contains) {
		return nil
	}
	isSeparator := func(c rune) bool { return unicode.IsSpace(c) || strings.ContainsRune("`;&|<>()[],=:*", c) }
	seen := map[string]bool{}
	for word := range strings.FieldsFuncSeq(text, isSeparator) {
		word = strings.TrimRight(strings.Trim(word, `"'`), ".")
		if seen[word] || !strings.ContainsAny(word, "/.") {
			continue
		}
		seen[word] = true
		word, imported := strings.CutPrefix(strings.ReplaceAll(WithHome(r.site, word), `"`, ""), "@")
		start, rest, _ := strings.Cut(word, "/")
		var named generations.Path
		switch {
		case slices.Contains([]string{"~", "$HOME", "${HOME}", homeWord}, start):
			named = generations.Path("~").Join(rest)
		case dir == "":
			continue
		case strings.HasPrefix(start, "$"): // most likely the variable holds the script's directory
			named = dir.Join(rest)
		default:
			named = dir.Join(word)
		}
		found = append(found, mention{by, named, imported && named.Ext() == ".md"})
	}
	return found
}

// noteMentions notes the paths that the value of a hook, a server or a setting names. A relative path in a setting
// starts at the home, as in more.md or notes/*.md. In a command, it does only if it starts with ./.
func (r *Reader) noteMentions(by *Item, v value.JSON) {
	EachLeaf("", v, func(_ string, leaf value.JSON) {
		text, dir := strings.TrimPrefix(value.Text(leaf), "{file:"), generations.Path("")
		if strings.HasPrefix(text, "./") {
			dir = by.Target.Home
		}
		text = strings.TrimSuffix(text, "}")
		if by.Found.Section() == string(emitters.Settings) && mayBeRelativePath(text) {
			matches, _ := fs.Glob(os.DirFS(r.site.Abs(by.Target.Home)), path.Clean(text)) // the text may be no pattern
			for _, name := range matches {
				r.mentions = append(r.mentions, mention{by, by.Target.Home.Join(name), true})
			}
		}
		for _, m := range r.mentionsIn(by, dir, text) {
			r.mentions = append(r.mentions, mention{by, m.path, true})
		}
	})
}

// mayBeRelativePath reports whether the value of a setting may name files below the home. A pattern such as *.md does
// not count, since settings use those for the files of a project.
func mayBeRelativePath(text string) bool {
	return path.Ext(text) != "" && filepath.IsLocal(text) && !strings.HasPrefix(text, "*")
}

// readMentioned reads the files that items refer to, and the other files in their directories, and adds them to those
// items' Needs. It does nothing in a project, where such files are already in the repository.
func (r *Reader) readMentioned(all []*Home) {
	for i := 0; i < len(r.mentions) && r.Project == nil; i++ { // reading a file adds its mentions
		m := r.mentions[i]
		h := homeAround(all, m.path)
		if h == nil && !m.required || m.path == m.by.Path || !looksHandWritten(r.site.Abs(m.path)) {
			continue
		} else if h == nil {
			r.skipOutsideHomes(all, m)
			continue
		}
		for _, at := range h.withNeighbours(m.path) {
			r.addFile(h, h.plainFile(at, true))
			if f := r.files[at]; f != nil && f.Stray && !slices.Contains(m.by.Needs, f) {
				m.by.Needs = append(m.by.Needs, f)
			}
		}
		if f := r.files[m.path]; f != nil {
			f.NamedBy = append(f.NamedBy, m.by)
		}
	}
}

// homeAround returns the home that a path is in, or nil.
func homeAround(all []*Home, at generations.Path) *Home {
	for _, h := range all {
		if at.Within(h.Home) {
			return h
		}
	}
	return nil
}

// skipOutsideHomes adds a skipped item for a required file that is outside every home, which [files] cannot
// deliver.
func (r *Reader) skipOutsideHomes(all []*Home, m mention) {
	_, isCinchs := generations.Below(r.Scope.State, r.site.Abs(m.path))
	if r.files[m.path] == nil && m.by.SkipReason == "" && !isCinchs {
		const reason = "your setup uses it, but it is outside the agents' homes; " +
			"copy it to other machines yourself, or move it into the agent's home"
		found := Found{SkipReason: reason}
		found.Item, found.Kind, found.Path = emitters.Files.Item(m.path.Base()), generations.File, m.path
		r.files[m.path] = &File{Item: r.item(homeAround(all, m.by.Target.Home), found)}
	}
}
