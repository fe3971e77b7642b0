package generations

import (
	"path"
	"slices"
	"strings"
)

// link is one symlink in the directory in which a person can browse a generation; see Store.Path.
type link struct {
	path string // below the generation's directory
	to   string // the target, relative to the store's directory, or to the generation's if within is set
	// within marks a link to a directory of the same generation.
	within bool
}

func (l link) target() string {
	up := strings.Count(l.path, "/")
	if !l.within {
		up += 2
	}
	return strings.Repeat("../", up) + l.to
}

// Within returns entryPath relative to the target's home, or unchanged if it does not lie inside that home.
func (t Target) Within(entryPath Path) Path {
	if rest, ok := entryPath.Below(t.Home); ok && rest != "" {
		return Path(rest)
	}
	return entryPath
}

// view is what a generation's directory shows: each target's files, below a
// directory named for the target.
type view struct {
	links []link // symlinks to the stored files and trees
	// shared has the entries of each shared file, by the file's path. order lists those paths.
	shared map[string][]*Entry
	order  []string
}

func viewOf(m *Manifest) view {
	links := make([]link, 0, len(m.Entries))
	var order []string
	shared := map[string][]*Entry{}
	taken := make(map[string]bool, len(m.Entries))
	var target Target
	var name string
	for i := range m.Entries {
		e := &m.Entries[i]
		if e.Target != target.ID {
			target, _ = m.Target(e.Target)
			name = strings.ReplaceAll(strings.Replace(e.Target, "@~/", "@", 1), "/", "_")
		}
		at := name + path.Clean("/"+strings.TrimPrefix(string(target.Within(e.Path)), "~/"))
		switch {
		case e.Kind.Shared():
			if !taken[at] {
				order = append(order, at)
			}
			shared[at] = append(shared[at], e)
		case taken[at] || e.Kind == Registration:
			continue
		case e.Kind == Tree:
			links = append(links, link{path: at, to: treesDir + "/" + objectName(e.Content)})
		default:
			links = append(links, link{path: at, to: filesDir + "/" + objectName(e.Content)})
		}
		taken[at] = true
	}
	return view{linkEqualDirs(links, order), shared, order}
}

// render stores the view's shared files, and returns the links to them.
func (p *putter) render(v view) (links []link, err error) {
	for _, at := range v.order {
		data, err := p.RenderShared(v.shared[at])
		if err != nil {
			return nil, err
		}
		h, err := p.bytes(data)
		if err != nil {
			return nil, err
		}
		links = append(links, link{path: at, to: filesDir + "/" + objectName(h)})
	}
	return links, nil
}

// linkEqualDirs replaces a directory of links by one link to an earlier directory with the same links, so that skills
// which several targets share are listed once. It leaves a directory that holds anything else: a subdirectory, or one
// of sharedFiles.
func linkEqualDirs(links []link, sharedFiles []string) []link {
	var dirs []string
	children := map[string][]link{}
	parents := map[string]bool{}
	for _, l := range links {
		dir := l.path[:strings.LastIndexByte(l.path, '/')]
		if children[dir] == nil {
			dirs = append(dirs, dir)
		}
		children[dir] = append(children[dir], l)
	}
	for _, inside := range slices.Concat(dirs, sharedFiles) {
		for above := path.Dir(inside); above != "."; above = path.Dir(above) {
			parents[above] = true
		}
	}
	same := func(a, b link) bool { return a.to == b.to && path.Base(a.path) == path.Base(b.path) }
	first := map[string][]string{} // the directories that were kept, by the target of their first link
	folded := make([]link, 0, len(links))
	for _, dir := range dirs {
		own := children[dir]
		alike := first[own[0].to]
		i := slices.IndexFunc(alike, func(other string) bool { return slices.EqualFunc(children[other], own, same) })
		if i >= 0 && !parents[dir] && len(own) > 1 {
			folded = append(folded, link{path: dir, to: alike[i], within: true})
			continue
		}
		if !parents[dir] && len(own) > 1 {
			first[own[0].to] = append(alike, dir)
		}
		folded = append(folded, own...)
	}
	return folded
}
