package toml

import (
	"bytes"
	"errors"
	"fmt"
	"hash/maphash"
	"math"
	"strconv"

	library "github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
)

// Problem is a kind of Fault.
type Problem uint8

// The reasons for which a text is refused.
const (
	BadSyntax Problem = iota
	Duplicate         // a key or table is defined twice
	TooDeep
	TooLarge
	BadValue // a number out of range, or an impossible date or time
)

// Fault says where and why a text is refused. It is not an error value, because each caller names the place in its own
// way.
type Fault struct {
	Problem Problem
	Offset  uint32
	Node    ID     // for Duplicate, the first definition; for BadValue, the value
	Message string // for BadSyntax, it is go-toml's, and may quote the text
}

// maxFaults is the number of faults after which Parse gives up.
const maxFaults = 50

// parser builds a Tree from the expressions that go-toml parses, and checks TOML's rule that a key is defined only
// once.
type parser struct {
	*Tree
	maxDepth int
	faults   []Fault
	// header is the index in Statements of the last header read so far. table is the table that the header opens, and
	// depth is how many levels that table lies below the root.
	header int32
	table  ID
	depth  int
	// base is the offset in the text at which go-toml started to read. go-toml's offsets count from there.
	base uint32
	// onlyChecks is set if the tree is thrown away, so that strings and comments need not be kept.
	onlyChecks bool
}

// Parse reads a text of less than 2 GiB, without a byte order mark, in which no
// table or array may lie more than maxDepth levels below the root. If there are
// faults, the tree serves only to describe them.
func Parse(text []byte, maxDepth int) (*Tree, []Fault) { return parse(text, maxDepth, false) }

// ParseLazily is like Parse, but the keys under a header get their nodes only when Member or Members asks for them. So
// the tree is smaller, but is not safe for concurrent use. The faults are the same, except that Fault.Node has no
// meaning.
func ParseLazily(text []byte, maxDepth int) (*Tree, []Fault) { return parse(text, maxDepth, true) }

func parse(text []byte, maxDepth int, lazy bool) (*Tree, []Fault) {
	tree := &Tree{text: text, index: make([]ID, 8), seed: maphash.MakeSeed()}
	p := parser{Tree: tree, maxDepth: maxDepth, header: -1}
	nodes, statements := p.prescan()
	if len(p.faults) > 0 {
		return p.Tree, p.faults
	}
	// Allocate for prescan's upper bounds, since growing would copy the nodes several times. The system gives no real
	// memory to the part that is never written.
	p.Nodes = append(make([]Node, 0, nodes+1), Node{Form: Headed})
	p.Statements = make([]Statement, 0, statements)
	checker := parser{Tree: &Tree{text: text, seed: tree.seed}, maxDepth: maxDepth, onlyChecks: true}
	var tokens unstable.Parser
	tokens.Reset(text)
	opened := true // false after a header with a fault, whose keys are then skipped
	for len(p.faults) < maxFaults && tokens.NextExpression() {
		expr := tokens.Expression()
		at := p.spanOf(expr)
		switch {
		case expr.Kind != unstable.KeyValue:
			p.header = int32(len(p.Statements))
			at, opened = p.openTable(expr)
		case !opened:
		case lazy && p.table != Root && p.Nodes[p.table].size == 0:
			p.checkKey(&checker, expr)
		default:
			p.keyValue(p.table, expr, p.depth)
		}
		p.Statements = append(p.Statements, Statement{at, p.header})
	}
	if syntax, ok := errors.AsType[*unstable.ParserError](tokens.Error()); ok {
		offset := uint32(len(text))
		if syntax.Highlight != nil {
			offset = tokens.Range(syntax.Highlight).Offset
		}
		p.faults = append(p.faults, Fault{Problem: BadSyntax, Offset: offset, Message: syntax.Message})
	}
	return p.Tree, p.faults
}

// checkKey checks a key of p.table for faults without adding it to the tree, and records where the table's lines are,
// for readKeys. The check needs temporary nodes. They go into checker's tree, which is emptied for each table and uses
// the spare capacity of p.Nodes.
func (p *parser) checkKey(checker *parser, expr *unstable.Node) {
	lines := &p.Nodes[p.table].content
	if lines.End == 0 {
		lines.Start = expr.Raw.Offset
		checker.Nodes, checker.unescaped = append(p.Nodes[len(p.Nodes):], Node{Form: Headed}), checker.unescaped[:0]
		checker.index, checker.indexed = append(checker.index[:0], make([]ID, 8)...), 0
	}
	lines.End, checker.faults = p.spanOf(expr).End, p.faults
	checker.keyValue(Root, expr, p.depth)
	p.faults = checker.faults
}

// readKeys makes the nodes for the keys of a table that IsUnread.
func (t *Tree) readKeys(table ID) {
	lines := t.Nodes[table].content
	t.Nodes[table].content = Span{}
	p := parser{Tree: t, maxDepth: math.MaxInt, base: lines.Start}
	for t.keyReader.Reset(t.text[lines.Start:lines.End]); t.keyReader.NextExpression(); {
		p.keyValue(table, t.keyReader.Expression(), 0) // checkKey has reported any fault
	}
}

// fail records a fault, and returns false.
func (p *parser) fail(problem Problem, offset uint32, node ID) bool {
	message := map[Problem]string{
		Duplicate: "this key or table is already defined",
		TooDeep:   fmt.Sprintf("nested deeper than the limit of %d", p.maxDepth),
		BadValue:  "a number out of range, or an impossible date or time",
	}[problem]
	p.faults = append(p.faults, Fault{problem, offset, node, message})
	return false
}

func (p *parser) spanOf(n *unstable.Node) Span {
	return Span{p.base + n.Raw.Offset, p.base + n.Raw.Offset + n.Raw.Length}
}

// textOf returns the span that Tree.bytes turns into the unescaped text of a key or scalar.
func (p *parser) textOf(token *unstable.Node) Span {
	at := p.spanOf(token)
	start := at.Start + (token.Raw.Length-uint32(len(token.Data)))/2 // after the opening quotes, if any
	if plain := (Span{start, start + uint32(len(token.Data))}); len(token.Data) <= int(token.Raw.Length) &&
		bytes.Equal(p.bytes(plain), token.Data) {
		return plain
	}
	start = uint32(len(p.text) + len(p.unescaped))
	p.unescaped = append(p.unescaped, token.Data...)
	return Span{start, start + uint32(len(token.Data))}
}

// openTable finds or creates the table that a header names, makes it p.table, and returns the header's span. ok is
// false if the header has a fault.
func (p *parser) openTable(expr *unstable.Node) (at Span, ok bool) {
	isArray, brackets := expr.Kind == unstable.ArrayTable, uint32(1)
	if isArray {
		brackets = 2
	}
	at.Start = uint32(bytes.LastIndexByte(p.text[:expr.Child().Raw.Offset], '[')) + 1 - brackets
	p.table, p.depth = Root, 0
	for key := expr.Child(); key != nil; key = key.Next() {
		isLast, id := key.Next() == nil, p.Member(p.table, key.Data)
		if id == Root {
			n := Node{Parent: p.table, From: at.Start, Form: Implicit, name: p.textOf(key)}
			if isLast && isArray {
				n.Kind, n.Form = Array, Repeated
			}
			id = p.add(n)
		}
		switch form := p.Nodes[id].Form; {
		case isLast && isArray && form == Repeated:
			p.add(Node{Parent: id, From: at.Start})
		case form == Literal, isLast && (isArray || form != Implicit):
			return at, p.fail(Duplicate, at.Start, id)
		}
		if p.Nodes[id].Form == Repeated {
			id, p.depth = p.last(id), p.depth+1
		}
		p.table, p.depth, at.End = id, p.depth+1, p.spanOf(key).End
	}
	if p.depth > p.maxDepth {
		return at, p.fail(TooDeep, at.Start, Root)
	}
	p.Nodes[p.table].Form, p.Nodes[p.table].From = Headed, at.Start
	at.End = p.nextToken(at.End) + brackets
	return at, true
}

// keyValue adds a key to table, which lies depth levels below the root.
func (p *parser) keyValue(table ID, expr *unstable.Node, depth int) bool {
	from, inline := p.spanOf(expr).Start, p.Nodes[table].Form == Literal
	key := expr.Value().Next()
	for ; key.Next() != nil; key = key.Next() {
		id := p.Member(table, key.Data)
		if id == Root {
			id = p.add(Node{Parent: table, From: from, Form: Dotted, Inline: inline, name: p.textOf(key)})
		}
		if form := p.Nodes[id].Form; form != Dotted && form != Implicit {
			return p.fail(Duplicate, from, id)
		}
		p.Nodes[id].Form = Dotted
		table, depth = id, depth+1
	}
	if first := p.Member(table, key.Data); first != Root {
		return p.fail(Duplicate, from, first)
	}
	n := Node{Parent: table, From: from, Inline: inline, name: p.textOf(key)}
	n.Start = p.nextToken(p.nextToken(p.spanOf(key).End) + uint32(len("=")))
	return p.literal(p.add(n), expr.Value(), depth)
}

// literal completes the node id from expr, which is a scalar, an array or an inline table. The node's Start must be set
// already. depth is how many levels the node's parent lies below the root.
func (p *parser) literal(id ID, expr *unstable.Node, depth int) bool {
	isScalar := expr.Kind != unstable.Array && expr.Kind != unstable.InlineTable
	if !isScalar {
		depth++
	}
	if depth > p.maxDepth {
		return p.fail(TooDeep, p.Nodes[id].Start, Root)
	} else if isScalar {
		return p.scalar(id, expr)
	} else if expr.Kind == unstable.Array {
		p.Nodes[id].Kind = Array
	}
	// go-toml gives no position for an array or for the end of an inline table, so pos tracks the position in the text.
	pos := p.nextToken(p.Nodes[id].Start + 1)
	for item := expr.Child(); item != nil; item = item.Next() {
		var ok bool
		if expr.Kind == unstable.InlineTable {
			ok, pos = p.keyValue(id, item, depth), p.spanOf(item).End
		} else {
			element := p.add(Node{Span: Span{Start: pos}, Parent: id, From: pos, Inline: true})
			ok = p.literal(element, item, depth)
			pos = p.Nodes[element].End
		}
		if !ok {
			return false
		}
		if pos = p.nextToken(pos); p.text[pos] == ',' {
			pos = p.nextToken(pos + 1)
		}
	}
	p.Nodes[id].End = pos + 1
	return true
}

func (p *parser) scalar(id ID, token *unstable.Node) bool {
	n := &p.Nodes[id]
	if n.End = p.spanOf(token).End; !p.onlyChecks || token.Kind != unstable.String {
		n.content = p.textOf(token)
	}
	var err error
	switch token.Kind {
	case unstable.String:
		n.Kind = String
	case unstable.Bool:
		n.Kind = Bool
	case unstable.Integer:
		n.Kind = Integer
		_, err = p.Integer(id)
	case unstable.Float:
		n.Kind = Float
		if digits, finite := p.Float(id); finite {
			_, err = strconv.ParseFloat(digits, 64)
		}
	default:
		n.Kind = Time
		err = library.Unmarshal(append([]byte("v="), token.Data...), new(map[string]any))
	}
	return err == nil || p.fail(BadValue, n.Start, id)
}

// Integer returns the value of a node of the kind Integer. It fails only in a tree with faults.
func (t *Tree) Integer(id ID) (int64, error) { return strconv.ParseInt(string(t.Text(id)), 0, 64) }

// Float returns a node of the kind Float as a JSON number. finite is false for inf and nan, which JSON lacks.
func (t *Tree) Float(id ID) (digits string, finite bool) {
	text := bytes.TrimPrefix(t.Text(id), []byte("+"))
	return string(bytes.ReplaceAll(text, []byte("_"), nil)), !bytes.ContainsRune(text, 'n')
}
