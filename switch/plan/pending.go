package plan

import (
	"cinch/generations"
	"cinch/switch/shared"
)

// pendingChanges indexes the changes of a shared file that are not yet applied to sharedFile.now. addresses maps each
// changed address to true, and each key above one to false.
type pendingChanges struct {
	addresses map[string]bool
	// lists has the keys whose members have changed.
	lists map[string]bool
}

func (c *pendingChanges) add(at generations.Address) {
	if c.addresses == nil {
		c.addresses, c.lists = map[string]bool{}, map[string]bool{}
	}
	for depth := 1; depth < len(at.Key); depth++ {
		around := shared.Joined(at.Key[:depth])
		c.addresses[around] = c.addresses[around] || false
	}
	if at.Member != "" {
		c.lists[shared.Joined(at.Key)] = true
	}
	c.addresses[shared.Joined(at.Key)+at.Member] = true
}

// affect reports whether a pending change is at, inside or around the address at. Two elements of one list do not
// affect each other.
func (c *pendingChanges) affect(at generations.Address) bool {
	if c.addresses == nil {
		return false
	} else if at.Whole() {
		return true
	}
	for depth := 1; depth < len(at.Key); depth++ {
		if around := shared.Joined(at.Key[:depth]); c.addresses[around] || c.lists[around] {
			return true
		}
	}
	key := shared.Joined(at.Key)
	_, atOrInside := c.addresses[key]
	return atOrInside || c.addresses[key+at.Member] || at.Member == "" && c.lists[key]
}
