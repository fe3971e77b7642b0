package shared

import (
	"slices"

	"cinch/generations"
	"cinch/internal/value"
	"cinch/switch/document"
)

// pass turns changes into one batch of edits to a JSON or TOML file.
type pass struct {
	file     *File
	marks    *Marks
	edits    []document.Edit
	searched map[string]int  // for each array, the index from which addElement looks for a gap
	present  map[string]bool // the keys of objects and arrays that exist, or that this pass creates
}

// run calls fill to collect edits, and returns a new File with those edits applied.
func (f *File) run(marks *Marks, fill func(*pass) error) (*File, error) {
	p := &pass{file: f, marks: marks, searched: map[string]int{}, present: map[string]bool{}}
	if err := fill(p); err != nil || len(p.edits) == 0 {
		return f, err
	}
	doc, err := f.doc.Edited(p.edits)
	if err != nil {
		return nil, err
	}
	return f.withDoc(doc), nil
}

func (p *pass) edit(op document.Op, at document.Path, v value.JSON) {
	p.edits = append(p.edits, document.Edit{Op: op, Path: at, Value: v})
}

func (p *pass) remove(changes []Change) error {
	var groups []*groupRemoval
	type groupKey struct {
		array string
		group int
	}
	byGroup := map[groupKey]*groupRemoval{}
	for _, c := range changes {
		at := document.Keys(c.Key...)
		if c.Kind != generations.Element {
			p.edit(document.Delete, at, nil)
			continue
		}
		all, err := p.file.elementsToRemove(c)
		if err != nil {
			return err
		}
		for _, found := range all {
			if c.Nest == "" {
				p.edit(document.Delete, at.Index(found.Index), nil)
				continue
			}
			key := groupKey{Joined(c.Key), found.Group}
			if byGroup[key] == nil {
				byGroup[key] = &groupRemoval{c.Spot, found.Group, map[int]bool{}}
				groups = append(groups, byGroup[key])
			}
			byGroup[key].indexes[found.Index] = true
		}
	}
	for _, removal := range groups {
		p.removeFromGroup(removal)
	}
	return nil
}

func (p *pass) write(changes []Change) error {
	for _, c := range changes {
		at := document.Keys(c.Key...)
		switch {
		case c.Kind != generations.Element && (c.From.Data == nil || c.To.Fragment != nil):
			p.noteContainers(c.Key[:len(c.Key)-1])
			set := document.Edit{Op: document.Set, Path: at, Value: c.To.Data, Fragment: string(c.To.Fragment)}
			p.edits = append(p.edits, set)
		case c.Kind != generations.Element:
			p.editDifferences(at, c.From.Data, c.To.Data)
		case c.From.Data == nil:
			p.noteContainers(c.Key)
			p.addElement(c.Spot, c.To.Data)
		default:
			found, err := p.file.Find(c.Spot, c.From.Data)
			if err != nil {
				return err
			}
			p.update(c, found)
		}
	}
	return nil
}

// update changes an element without moving it.
func (p *pass) update(c Change, found Found) {
	at := document.Keys(c.Key...)
	if c.Nest == "" {
		p.editDifferences(at.Index(found.Index), c.From.Data, c.To.Data)
		return
	}
	from, _ := value.AsObject(c.From.Data)
	to, _ := value.AsObject(c.To.Data)
	p.editDifferences(at.Index(found.Group), from.With(c.Nest, nil).Value(), to.With(c.Nest, nil).Value())
	p.editDifferences(at.Index(found.Group).Key(c.Nest).Index(found.Index), from.Get(c.Nest), to.Get(c.Nest))
}

// editDifferences changes the value at a path from one value to another. It edits only the fields that differ, so the
// other fields keep their comments and formatting.
func (p *pass) editDifferences(at document.Path, from, to value.JSON) {
	old, wasObject := value.AsObject(from)
	wanted, isObject := value.AsObject(to)
	switch {
	case to == nil:
		p.edit(document.Delete, at, nil)
	case from != nil && value.Equal(from, to):
	case !wasObject || !isObject || len(wanted) == 0:
		p.edit(document.Set, at, to)
	default:
		for _, m := range old {
			p.editDifferences(at.Key(m.Name), m.Value, wanted.Get(m.Name))
		}
		for _, m := range wanted {
			if old.Get(m.Name) == nil {
				p.edit(document.Set, at.Key(m.Name), m.Value)
			}
		}
	}
}

// noteContainers adds to Marks.Made each object or array on the way to key, and at key, that does not exist yet. The
// edit will create those, and prune removes them once they are empty again.
func (p *pass) noteContainers(key []string) {
	for depth := len(key); depth > 0 && !p.present[Joined(key[:depth])]; depth-- {
		p.present[Joined(key[:depth])] = true
		if _, found := p.file.Size(key[:depth]...); found {
			return
		}
		p.marks.Made = append(p.marks.Made, key[:depth])
	}
}

// prune removes the objects and arrays that cinch created and that are now empty.
func (p *pass) prune() {
	made := map[string]bool{}
	for _, key := range p.marks.Made {
		made[Joined(key)] = true
	}
	var isUnused func(key []string, v value.JSON) bool
	isUnused = func(key []string, v value.JSON) bool {
		o, isObject := value.AsObject(v)
		return made[Joined(key)] && (value.Empty(v) || isObject && !slices.ContainsFunc(o, func(m value.Field) bool {
			return !isUnused(append(slices.Clip(key), m.Name), m.Value)
		}))
	}
	slices.SortStableFunc(p.marks.Made, func(a, b []string) int { return len(a) - len(b) })
	gone := map[string]bool{}
	p.marks.Made = slices.DeleteFunc(p.marks.Made, func(key []string) bool {
		name := Joined(key)
		if gone[name] || gone[Joined(key[:len(key)-1])] {
			gone[name] = true
		} else if v, _ := p.file.Get(key...); v == nil {
			gone[name] = true
		} else if isUnused(key, v) {
			gone[name] = true
			p.edit(document.Delete, document.Keys(key...), nil)
		}
		return gone[name]
	})
}
