package frontmatter

import (
	"math"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"cinch/internal/value"
)

const maxDepth = 200

// strictFields parses front as YAML. It reports false unless front is empty or is a map with no duplicate key, in which
// any name and description are strings or null.
func strictFields(front string) (value.Object, bool) {
	var document yaml.Node
	if yaml.Unmarshal([]byte(front), &document) != nil {
		return nil, false
	}
	if len(document.Content) == 0 {
		return nil, true
	}
	// The budget limits the size of the result, because nested YAML aliases can expand a small text into a huge one.
	c := converter{budget: 16*len(front) + 4096}
	fields := c.fields(document.Content[0], 0)
	for _, f := range fields {
		if kind := f.Value.Kind(); (f.Name == "name" || f.Name == "description") && kind != '"' && kind != 'n' {
			return nil, false
		}
	}
	return fields, !c.failed
}

// converter turns YAML nodes into JSON.
type converter struct {
	budget int
	failed bool
}

func (c *converter) fields(node *yaml.Node, depth int) value.Object {
	c.failed = c.failed || node.Kind != yaml.MappingNode
	var fields value.Object
	seen := map[string]bool{}
	for i := 0; i+1 < len(node.Content) && !c.failed; i += 2 {
		key := node.Content[i]
		c.failed = key.Kind != yaml.ScalarNode || seen[key.Value]
		c.budget -= len(key.Value)
		seen[key.Value] = true
		fields = append(fields, value.Field{Name: key.Value, Value: c.value(node.Content[i+1], depth+1)})
	}
	return fields
}

func (c *converter) value(node *yaml.Node, depth int) value.JSON {
	c.budget -= len(node.Value) + 1
	c.failed = c.failed || c.budget < 0 || depth > maxDepth
	if c.failed {
		return nil
	}
	switch node.Kind {
	case yaml.AliasNode:
		return c.value(node.Alias, depth+1)
	case yaml.SequenceNode:
		var members []value.JSON
		for _, child := range node.Content {
			members = append(members, c.value(child, depth+1))
		}
		return value.Array(members...)
	case yaml.MappingNode:
		return c.fields(node, depth).Value()
	default:
		return c.scalar(node)
	}
}

// scalar converts a YAML scalar to JSON. It keeps a number's spelling where JSON allows it, so that version 1.10 does
// not become 1.1.
func (c *converter) scalar(node *yaml.Node) value.JSON {
	var decoded any
	switch tag := node.ShortTag(); {
	case !strings.HasPrefix(tag, "!!"):
		c.failed = true // unquoted text such as !important, which YAML reads as an unknown tag
	case tag != "!!str" && node.Decode(&decoded) != nil:
		c.failed = true
	case tag == "!!null":
		return value.JSON("null")
	}
	written := value.JSON(node.Value)
	switch v := decoded.(type) {
	case bool:
		return strconv.AppendBool(nil, v)
	case int, int64, uint64, float64:
		if written.Kind() == '0' && written.IsValid() {
			return written
		}
		var number float64
		if node.Decode(&number) == nil && !math.IsInf(number, 0) && !math.IsNaN(number) {
			return strconv.AppendFloat(nil, number, 'f', -1, 64)
		}
	}
	return value.Quote(node.Value)
}
