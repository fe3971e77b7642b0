package document

import (
	"hash/maphash"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
)

// jsonItem is the position of a member or an element. It is small, since an agent
// may keep a million records in one object.
type jsonItem struct {
	from       uint32 // where its name starts, or the value if it has none
	start, end uint32 // of the value
}

// jsonIndex lists the members of one object or the elements of one array, for look-up by position or by name.
type jsonIndex struct {
	items []jsonItem
	nodes map[int]*node // the nodes created so far, by position
	// byName is sorted. Each number has the hash of a member's name in its upper
	// half, and the member's position in its lower half.
	byName []uint64
}

// indexOf returns the index of n's items, which it makes on first use.
func (d *Doc) indexOf(n *node) *jsonIndex {
	if n.index == nil {
		n.index = &jsonIndex{}
		if n.kind != scalar {
			s := jsonScanner{Doc: d, input: d.plain, pos: n.start}
			s.list(1, n.index) // Parse has checked the text
		}
	}
	return n.index
}

// appendName appends the unquoted name of an object's member to out. For an array's element it appends nothing.
func (d *Doc) appendName(out []byte, item jsonItem) []byte {
	if item.from == item.start {
		return out
	}
	s := jsonScanner{Doc: d, input: d.plain, pos: int(item.from)}
	s.quoted()
	out, _ = jsontext.AppendUnquote(out, d.plain[item.from:s.pos]) // what is not Unicode becomes U+FFFD
	return out
}

// jsonNode returns the node for the item of parent at a position, and makes it on first use.
func (d *Doc) jsonNode(parent *node, position int) *node {
	index := d.indexOf(parent)
	if index.nodes == nil {
		index.nodes = map[int]*node{}
	}
	if index.nodes[position] == nil {
		item := index.items[position]
		index.nodes[position] = &node{
			span: span{int(item.start), int(item.end)}, from: int(item.from),
			name: string(d.appendName(nil, item)), kind: kindOf(d.plain[item.start]),
		}
	}
	return index.nodes[position]
}

// positionsOf returns the positions in the object n of the members with this name. It stops at two, which is enough to
// show a duplicate key.
func (d *Doc) positionsOf(n *node, name string) (positions []int) {
	index := d.indexOf(n)
	var scratch []byte
	if index.byName == nil {
		index.byName = make([]uint64, len(index.items))
		for i, item := range index.items {
			scratch = d.appendName(scratch[:0], item)
			index.byName[i] = maphash.Bytes(d.seed, scratch)<<32 | uint64(i)
		}
		slices.Sort(index.byName)
	}
	hash := maphash.String(d.seed, name) << 32
	first, _ := slices.BinarySearch(index.byName, hash)
	for _, entry := range index.byName[first:] {
		if entry>>32 != hash>>32 || len(positions) == 2 {
			break
		}
		position := int(uint32(entry))
		if scratch = d.appendName(scratch[:0], index.items[position]); string(scratch) == name {
			positions = append(positions, position)
		}
	}
	return positions
}

// jsonMember returns the first member of an object that has this name, or nil.
func (d *Doc) jsonMember(n *node, name string) *node {
	positions := d.positionsOf(n, name)
	if len(positions) == 0 {
		return nil
	}
	member := d.jsonNode(n, positions[0])
	if len(positions) > 1 {
		member.duplicate = d.jsonNode(n, positions[1])
	}
	return member
}
