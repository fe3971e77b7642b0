package shared

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"cinch/internal/value"
	"cinch/switch/document"
)

// ErrNotArray means that the key where elements belong has a value that is not an array.
var ErrNotArray = errors.New("not a list")

// array holds the elements of one JSON or TOML array, indexed by Spot.Identity.
type array struct {
	members []value.JSON // the array's direct members, which are groups if Spot.Nest is set
	all     []Found
	exact   map[string][]int
	// loose has indexes into all, by an identity that leaves out the last field of Spot.Match. File.Twins fills it.
	loose map[string][]int
}

// Identity returns a string that tells an element from the others in its array. It is made from the fields
// that Match names, or from the whole element if Match is empty.
func (s Spot) Identity(data []byte) string { return s.identity(data, s.Match) }

func (s Spot) identity(data []byte, fields []string) string {
	outer, isObject := value.AsObject(data)
	if len(fields) == 0 || !isObject {
		return canonical(data)
	}
	inner, _ := value.AsObject(outer.Get(s.Nest))
	var id strings.Builder
	for _, field := range fields {
		v := inner.Get(field)
		if v == nil {
			v = outer.Get(field)
		}
		if v != nil && string(v) != `""` {
			id.WriteString(canonical(v))
		}
		id.WriteByte(0)
	}
	return id.String()
}

func canonical(v value.JSON) string {
	if v.Kind() == '"' {
		return `"` + value.Text(v)
	}
	v = v.Clone()
	_ = v.Canonicalize() // a value without a canonical form is compared as written
	return string(v)
}

func (s Spot) looseIdentity(data []byte) string { return s.identity(data, s.Match[:len(s.Match)-1]) }

func (f *File) array(s Spot) (*array, error) {
	name := Joined(slices.Concat(s.Key, []string{"", s.Nest}, s.Match))
	if a := f.arrays[name]; a != nil {
		return a, nil
	}
	val, err := f.Get(s.Key...)
	if err != nil {
		return nil, err
	}
	members, ok := value.AsArray(val)
	if !ok && val != nil {
		return nil, fmt.Errorf("%s is %w", strings.Join(s.Key, "."), ErrNotArray)
	}
	a := &array{members: members, exact: map[string][]int{}}
	for i, member := range members {
		if s.Nest == "" {
			a.add(s, Found{Side: Side{Data: member}, Index: i})
			continue
		}
		group, _ := value.AsObject(member)
		nested, _ := value.AsArray(group.Get(s.Nest))
		for j, element := range nested {
			a.add(s, Found{Side{Data: group.With(s.Nest, element).Value()}, i, j, len(nested)})
		}
	}
	f.arrays[name] = a
	return a, nil
}

func (a *array) add(s Spot, found Found) {
	id := s.Identity(found.Data)
	a.exact[id], a.all = append(a.exact[id], len(a.all)), append(a.all, found)
}

// element finds the element with the same identity as like. If there are several, it prefers one that equals like.
// Otherwise it takes the last, which is most likely cinch's, since cinch appends its elements.
func (f *File) element(s Spot, like []byte) (Found, error) {
	a, err := f.array(s)
	if err != nil {
		return Found{}, err
	}
	var best Found
	for _, i := range slices.Backward(a.exact[s.Identity(like)]) {
		if value.Equal(a.all[i].Data, like) {
			return a.all[i], nil
		} else if best.Data == nil {
			best = a.all[i]
		}
	}
	return best, nil
}

// elementsToRemove lists the elements that the change removes.
func (f *File) elementsToRemove(c Change) (all []Found, err error) {
	found, err := f.element(c.Spot, c.From.Data)
	if err != nil || !c.Copies {
		return []Found{found}, err
	}
	a, _ := f.array(c.Spot)
	for _, i := range a.exact[c.Identity(found.Data)] {
		if value.Equal(a.all[i].Data, found.Data) {
			all = append(all, a.all[i])
		}
	}
	return all, nil
}

// Elements lists every element of the array at a spot.
func (f *File) Elements(s Spot) ([]Found, error) {
	a, err := f.array(s)
	if err != nil {
		return nil, err
	}
	return a.all, nil
}

// Twins lists the elements that agree with like in every field of s.Match but the last. If Match is ["command",
// "matcher"], these are the hooks with the same command as like, whatever their matcher.
func (f *File) Twins(s Spot, like []byte) (twins []Found) {
	a, err := f.array(s)
	if err != nil || len(s.Match) < 2 {
		return nil
	}
	if a.loose == nil {
		a.loose = map[string][]int{}
		for i, found := range a.all {
			id := s.looseIdentity(found.Data)
			a.loose[id] = append(a.loose[id], i)
		}
	}
	for _, i := range a.loose[s.looseIdentity(like)] {
		twins = append(twins, a.all[i])
	}
	return twins
}

// Grouped turns the Side.Data of a nested element into the group that is written to the file: {"hooks": {"command":
// "x"}} becomes {"hooks": [{"command": "x"}]}. If s.Nest is empty, it returns data.
func (s Spot) Grouped(data []byte) value.JSON {
	if s.Nest == "" {
		return data
	}
	group, _ := value.AsObject(data)
	return group.With(s.Nest, slices.Concat([]byte("["), group.Get(s.Nest), []byte("]"))).Value()
}

// regroups reports whether a change alters a field of the element's group, such as a hook's matcher, while the group
// has other elements too. The element must then move to a group of its own, so that the others are unaffected.
func (c *Change) regroups(found Found) bool {
	if found.groupSize < 2 || c.To.Data == nil {
		return false
	}
	from, _ := value.AsObject(c.From.Data)
	to, _ := value.AsObject(c.To.Data)
	return !value.Equal(from.With(c.Nest, nil).Value(), to.With(c.Nest, nil).Value())
}

// groupRemoval lists the nested elements that one pass removes from one group.
type groupRemoval struct {
	spot    Spot
	group   int
	indexes map[int]bool
}

// removeFromGroup removes nested elements from a group. Some agents identify a hook by its position, so the other hooks
// must keep their indexes. For such an agent, rules.Gap replaces a group that becomes empty, and rules.Filler replaces
// a removed element that is not the last.
func (p *pass) removeFromGroup(removal *groupRemoval) {
	a, _ := p.file.array(removal.spot)
	rules := p.file.rules
	at := document.Keys(removal.spot.Key...).Index(removal.group)
	nested, _ := value.AsArray(value.At(a.members[removal.group], removal.spot.Nest))
	stay := len(nested) // all elements from this index on are deleted
	for stay > 0 && (removal.indexes[stay-1] || rules.Filler != nil && value.Equal(nested[stay-1], rules.Filler)) {
		stay--
	}
	switch {
	case stay == 0 && rules.Gap != nil:
		p.edit(document.Set, at, rules.Gap)
		p.marks.Gaps[Joined(removal.spot.Key)]++
		return
	case stay == 0:
		p.edit(document.Delete, at, nil)
		return
	}
	for i := range nested {
		if i >= stay || removal.indexes[i] && rules.Filler == nil {
			p.edit(document.Delete, at.Key(removal.spot.Nest).Index(i), nil)
		} else if removal.indexes[i] {
			p.edit(document.Set, at.Key(removal.spot.Nest).Index(i), rules.Filler)
		}
	}
}

// addElement writes a new element over the first gap in its array, or appends it if there is none. A gap is the
// placeholder that removeFromGroup leaves for a removed group.
func (p *pass) addElement(s Spot, data []byte) {
	name, at := Joined(s.Key), document.Keys(s.Key...)
	if a, _ := p.file.array(s); a != nil && p.file.rules.Gap != nil && s.Nest != "" {
		for ; p.searched[name] < len(a.members); p.searched[name]++ {
			if i := p.searched[name]; value.Equal(a.members[i], p.file.rules.Gap) {
				p.edit(document.Set, at.Index(i), s.Grouped(data))
				p.marks.Gaps[name] = max(p.marks.Gaps[name]-1, 0)
				p.searched[name]++
				return
			}
		}
	}
	p.edit(document.Append, at, s.Grouped(data))
}

// closeGaps removes the placeholders that cinch left for removed groups, if they are at the end of their array. No
// later group needs them there to keep its index.
func (p *pass) closeGaps() {
	for name := range p.marks.Gaps {
		key := strings.Split(name, "\x00")
		val, _ := p.file.Get(key...)
		members, _ := value.AsArray(val)
		for i := len(members) - 1; i >= 0 && p.marks.Gaps[name] > 0 && value.Equal(members[i], p.file.rules.Gap); i-- {
			p.edit(document.Delete, document.Keys(key...).Index(i), nil)
			p.marks.Gaps[name]--
		}
		if p.marks.Gaps[name] == 0 || len(members) == 0 {
			delete(p.marks.Gaps, name)
		}
	}
}
