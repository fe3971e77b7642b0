package capture

import (
	"errors"
	"io/fs"
	"path/filepath"
	"slices"

	"cinch/build/source"
	"cinch/capture/draft"
	"cinch/emitters"
	"cinch/generations"
	"cinch/generations/content"
	"cinch/internal/disk"
	"cinch/internal/value"
	"cinch/switch/document"
)

// sourceFiles holds the source's own files as they were before the capture.
type sourceFiles struct {
	// draft is the source without any captured change. Each writer works on a copy of it.
	draft *draft.Draft
	main  string // the name of agentic.toml
	// layers lists each TOML file's top level and then its [[when]] blocks, in the order in which the loader merges
	// them.
	layers []layer
}

// layer is the top level of one of the source's TOML files, or one [[when]] block in such a file.
type layer struct {
	file string
	doc  *document.Doc
	at   document.Path
	// from is the line of a [[when]] block's header.
	from int
}

func openSources(d *draft.Draft, src *source.Source) (*sourceFiles, error) {
	s := &sourceFiles{draft: d, main: filepath.Base(src.File)}
	for _, name := range []string{s.main, source.LocalFileName} {
		doc, err := d.TOML(name)
		if err != nil {
			return nil, err
		} else if !s.read(name).exists {
			continue
		}
		s.layers = append(s.layers, layer{file: name, doc: doc})
		for i, line := range src.WhenLines(name) {
			s.layers = append(s.layers, layer{name, doc, document.Keys("when").Index(i), line})
		}
	}
	return s, nil
}

// read returns a file of the source as it was before the capture. The result's err may be set even though the source
// has loaded, since the loader does not read every file.
func (s *sourceFiles) read(rel string) version { return versionIn(s.draft, rel) }

// versionIn returns a file as a draft has it.
func versionIn(d *draft.Draft, rel string) version {
	file, err := d.Read(rel)
	if file == nil {
		return version{err: err}
	}
	return fileVersion(string(file.Data), file.Exec)
}

// readFile reads a file of a home.
func (r *run) readFile(path string) version {
	if r.site.LeadsOutside(generations.Path(path)) {
		return version{err: generations.ErrOutside}
	}
	data, info, err := disk.ReadInfo(path, document.MaxSize)
	if errors.Is(err, fs.ErrNotExist) {
		return version{}
	} else if err != nil {
		return version{err: err}
	}
	return fileVersion(string(data), info.Exec())
}

func (l layer) path(key ...string) document.Path { return slices.Concat(l.at, document.Keys(key...)) }

func (l layer) get(key ...string) value.JSON {
	v, _ := l.doc.Get(l.path(key...)) // Get fails only if a part of the key is not a table, and the key is then absent
	return v
}

// view reads one item's table across the layers that apply to one target.
type view struct {
	layers []layer
	// forNewKeys is the layer that gets the item's new keys.
	forNewKeys layer
	key        []string
}

// view returns the view of the table at key for the target t. It has the top-level layers, the layer that contains
// origin, and the [[when]] blocks for t's profiles. A block with an os or host condition may not apply to this machine,
// so it is included only if it contains origin.
func (s *sourceFiles) view(t *emitters.Target, origin generations.Origin, key ...string) view {
	v := view{forNewKeys: s.layers[0], key: key}
	for _, l := range s.layers {
		if l.file == origin.File && l.from <= origin.Line {
			v.forNewKeys = l
		}
	}
	for _, l := range s.layers {
		profiles := l.get("profile")
		names, isList := value.AsArray(profiles)
		if !isList {
			names = []value.JSON{profiles}
		}
		named := slices.ContainsFunc(names, func(name value.JSON) bool {
			return slices.Contains(t.Profiles, value.Text(name))
		})
		if l.at == nil || l.file == v.forNewKeys.file && l.from == v.forNewKeys.from ||
			named && l.get("os") == nil && l.get("host") == nil {
			v.layers = append(v.layers, l)
		}
	}
	return v
}

// find returns the last layer that has a key of the item, with its value there.
func (v view) find(key ...string) (layer, value.JSON) {
	for _, l := range slices.Backward(v.layers) {
		if value := l.get(slices.Concat(v.key, key)...); value != nil {
			return l, value
		}
	}
	return v.forNewKeys, nil
}

func (v view) get(key ...string) value.JSON {
	_, value := v.find(key...)
	return value
}

// equal is value.Equal for values that may be absent.
func equal(a, b value.JSON) bool {
	return (a == nil) == (b == nil) && (a == nil || value.Equal(a, b))
}

// defines reports whether any layer has this key.
func (s *sourceFiles) defines(key ...string) bool {
	return slices.ContainsFunc(s.layers, func(l layer) bool { return l.get(key...) != nil })
}

// stored reads the content of a file entry from the store. If e is a directory, it reads the file name inside e. A nil
// e gives the zero version.
func (r *run) stored(e *generations.Entry, name string) version {
	if e == nil {
		return version{}
	} else if e.Kind == generations.Passage {
		return text(value.Text(e.Value) + "\n")
	}
	tree, file := content.Hash{}, content.File{Hash: e.Content, Exec: e.Exec}
	if e.Kind == generations.Tree {
		files, err := r.plan.Contents().Tree(e.Content)
		found, exists := files.Find(name)
		if !exists {
			return version{err: err}
		}
		tree, file = e.Content, found
	}
	data, err := content.Read(r.plan.Contents(), tree, file)
	return version{data: string(data), exec: file.Exec, exists: true, err: err}
}

// words returns the texts in a list.
func words(list value.JSON) []string {
	members, _ := value.AsArray(list)
	return mapped(members, value.Text)
}
