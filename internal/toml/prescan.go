package toml

import "bytes"

// CheckLimits returns a fault if a text has more values than Parse accepts. It is much faster than Parse.
func CheckLimits(text []byte, maxDepth int) []Fault {
	p := parser{Tree: &Tree{text: text}, maxDepth: maxDepth, onlyChecks: true}
	p.prescan()
	return p.faults
}

// prescan makes a quick pass over the text before go-toml parses it. It finds the comments, and records a fault if the
// text is too deep or too large, before memory is spent on a tree. It returns upper bounds on the numbers of nodes and
// statements.
func (p *parser) prescan() (nodes, statements int) {
	// The counts are upper bounds: not every dot, bracket or comma makes a node.
	nodes, statements, dots := 1, 1, 0
	comments, brackets, nodesBeforeStatement := 0, 0, 0
	statementStart, header, previousHeader := 0, -1, 0 // offsets
	for i := 0; i < len(p.text) && len(p.faults) == 0; i++ {
		switch p.text[i] {
		case '"', '\'':
			i = p.stringEnd(i) - 1
		case '#':
			end := p.lineEnd(i)
			if comments++; !p.onlyChecks {
				p.Comments = append(p.Comments, Span{uint32(i), uint32(end)})
			}
			i = end - 1
		case '.':
			if dots++; dots > p.maxDepth {
				p.fail(TooDeep, uint32(i), Root)
			}
			// After [a.b.c], the header [a.b.d] needs no new nodes for a and b.
			if header < statementStart || !bytes.HasPrefix(p.text[previousHeader:header], p.text[header:i+1]) {
				nodes++
			}
		case '[':
			if i == statementStart {
				previousHeader, header = max(header, 0), i
			}
			nodes, dots, brackets = nodes+1, 0, brackets+1
		case '{':
			brackets++
		case ']', '}':
			brackets--
		case ',', '=':
			nodes, dots = nodes+1, 0
		case '\n':
			statements, dots = statements+1, 0
			if brackets <= 0 {
				statementStart, nodesBeforeStatement = i+1, nodes
			}
		default:
			continue
		}
		if nodes-nodesBeforeStatement > maxValuesOfOneKey {
			p.failTooLarge(i, "one key has more than 500,000 values, which is the limit")
		} else if nodes+comments > maxValues {
			p.failTooLarge(i, "the file has more than 6,000,000 keys, values and comments, which is the limit")
		}
	}
	return nodes, min(statements, nodes)
}

// These limits bound the memory for parsing. The tree takes about 50 bytes for each value. While go-toml parses one
// key, it takes several times as much for each value in that key's arrays and inline tables.
const (
	maxValues         = 6_000_000
	maxValuesOfOneKey = 500_000
)

func (p *parser) failTooLarge(pos int, message string) {
	p.faults = append(p.faults, Fault{Problem: TooLarge, Offset: uint32(pos), Message: message})
}

// lineEnd returns the offset of the LF or CRLF that ends the line at pos, or the text's length if there is none.
func (t *Tree) lineEnd(pos int) int {
	line, _, _ := bytes.Cut(t.text[pos:], []byte("\n"))
	return pos + len(bytes.TrimSuffix(line, []byte("\r")))
}

// stringEnd returns the position after the string that opens at start. An unclosed string ends with its line or, if it
// has triple quotes, with the text.
func (t *Tree) stringEnd(start int) int {
	quote := t.text[start]
	quotes := t.text[start : start+1]
	if bytes.HasPrefix(t.text[start:], []byte{quote, quote, quote}) {
		quotes = t.text[start : start+3]
	}
	for i := start + len(quotes); i < len(t.text); i++ {
		switch c := t.text[i]; {
		case c == '\\' && quote == '"':
			i++
		case len(quotes) == 1 && (c == quote || c == '\n'):
			return i + 1
		case c == quote && bytes.HasPrefix(t.text[i:], quotes):
			return len(t.text) - len(bytes.TrimLeft(t.text[i:], string(quote)))
		}
	}
	return len(t.text)
}

// nextToken returns the first position from pos on that is not white space or a comment.
func (t *Tree) nextToken(pos uint32) uint32 {
	for int(pos) < len(t.text) {
		switch t.text[pos] {
		case ' ', '\t', '\r', '\n':
			pos++
		case '#':
			pos = uint32(t.lineEnd(int(pos)))
		default:
			return pos
		}
	}
	return pos
}
