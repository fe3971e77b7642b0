package emitters

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"cinch/generations"
	"cinch/internal/disk"
	"cinch/internal/value"
)

// check reports a problem for entries that have the same address but different content, and for an entry whose
// address is inside another's. If a target has the same entry twice, check drops the second.
func (r *run) check(origins generations.Origins) {
	entries := r.manifest.Entries
	c := checker{
		run: r, origins: origins,
		at: make(map[string]*generations.Entry, len(entries)), inside: map[string]*generations.Entry{},
	}
	var repeated []int
	for i := range entries {
		if c.add(&entries[i]) {
			repeated = append(repeated, i)
		}
	}
	for _, i := range repeated {
		entries[i].Kind = ""
	}
	if repeated != nil {
		r.manifest.Entries = slices.DeleteFunc(entries, func(e generations.Entry) bool { return e.Kind == "" })
	}
}

// checker finds entries that collide. In its maps, an address is the entry's path, followed by "\x00" before each part
// of the key, as in "~/.claude.json\x00mcpServers\x00docs".
type checker struct {
	*run
	origins generations.Origins
	// at has the latest entry at each address. inside has, for each directory, file, object or array that contains
	// entries, one of those entries.
	at, inside map[string]*generations.Entry
}

// add records an entry and reports its collisions. repeated is true if the entry's target already has this entry.
func (c *checker) add(e *generations.Entry) (repeated bool) {
	path := disk.FoldName(string(e.Path)) // macOS ignores case, so paths that differ only in case collide
	address := path
	if e.Key != nil {
		address += "\x00" + strings.Join(e.Key, "\x00")
	}
	parents := address
	if e.Kind == generations.Element {
		address, parents = address+"\x00\x00"+identity(e), address+"\x00"
	}
	earlier := c.at[address]
	c.at[address] = e
	if earlier != nil && earlier.Path != e.Path {
		message := fmt.Sprintf("its path %s differs only in case or Unicode form from %s (%s), "+
			"and macOS treats the two as one file; rename one of them", e.Path, earlier.Item, c.origin(earlier))
		c.problems = append(c.problems, Problem{c.origin(e), e.Item, message})
		return false
	} else if earlier != nil {
		sameContent := earlier.Content == e.Content && bytes.Equal(earlier.Value, e.Value)
		if !sameContent || earlier.Kind != e.Kind || earlier.Exec != e.Exec || earlier.Default != e.Default {
			c.collide(e, earlier)
		}
		return earlier.Target == e.Target
	}
	if inner := c.inside[address]; inner != nil {
		c.collide(e, inner)
	}
	for end := len(parents); ; {
		separator := "\x00"
		if end <= len(path) {
			separator = "/"
		}
		end = strings.LastIndex(parents[:end], separator)
		if end <= 0 || c.inside[parents[:end]] != nil {
			return false
		}
		if outer := c.at[parents[:end]]; outer != nil {
			c.collide(e, outer)
		}
		c.inside[parents[:end]] = e
	}
}

// identity returns the text that distinguishes an element from the other elements of its array.
func identity(e *generations.Entry) string {
	if e.Match == nil {
		return string(e.Value)
	}
	fields := value.Fields(e.Value)
	if e.Nest != "" {
		nested, _ := value.AsArray(fields.Get(e.Nest))
		fields = fields.Merge(value.Fields(nested[0]))
	}
	isIgnored := func(f value.Field) bool { return !slices.Contains(e.Match, f.Name) }
	return string(slices.DeleteFunc(fields, isIgnored).Value())
}

func (c *checker) collide(e, other *generations.Entry) {
	where := string(e.Path)
	if e.Kind == generations.Key || e.Kind == generations.Element {
		where += " (" + strings.Join(e.Key, ".") + ")"
	}
	message := fmt.Sprintf("for %s collides at %s with %s for %s (%s); change one of them, or give it to fewer agents",
		e.Target, where, other.Item, other.Target, c.origin(other))
	c.problems = append(c.problems, Problem{c.origin(e), e.Item, message})
}

func (c *checker) origin(e *generations.Entry) generations.Origin {
	return c.origins[e.Target][e.Item][0]
}
