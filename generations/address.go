package generations

import (
	"slices"
	"strings"
)

// Address is where an entry lives. Addresses nest: a directory contains its files,
// a file its keys, blocks and passages, and a key its inner keys and elements.
type Address struct {
	// Path is a file or directory. Two addresses can be compared only if their paths are written in
	// the same way, for example with all links resolved.
	Path string
	// Key is the path to a value inside the file, such as ["mcpServers", "docs"].
	Key []string
	// Member identifies one element, block, passage or registration among those at the same Path
	// and Key. No address lies inside a member.
	Member string
}

// Whole reports whether the address is a file or directory, and not a part of a file.
func (a Address) Whole() bool { return len(a.Key) == 0 && a.Member == "" }

// Contains reports whether b is the same address as a, or lies inside a.
func (a Address) Contains(b Address) bool {
	switch {
	case a.Whole():
		_, inside := Below(a.Path, b.Path)
		return inside
	case a.Member != "":
		return a.Equal(b)
	}
	return a.Path == b.Path && len(a.Key) <= len(b.Key) && slices.Equal(a.Key, b.Key[:len(a.Key)])
}

// Overlaps reports whether one of two addresses contains the other.
func (a Address) Overlaps(b Address) bool { return a.Contains(b) || b.Contains(a) }

// Equal reports whether two addresses are the same.
func (a Address) Equal(b Address) bool {
	return a.Path == b.Path && a.Member == b.Member && slices.Equal(a.Key, b.Key)
}

// MapKey returns a string that is equal for equal addresses, and for no others.
func (a Address) MapKey() string {
	if a.Whole() {
		return a.Path
	}
	return a.Path + "\x00" + strings.Join(a.Key, "\x00") + "\x01" + a.Member
}
