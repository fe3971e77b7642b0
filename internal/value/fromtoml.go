package value

import (
	"errors"
	"fmt"
	"slices"

	"cinch/internal/toml"
)

var errNotTOML = errors.New("not valid TOML")

// FromTOML converts a TOML file that has no byte order mark to JSON. A date or time becomes a string. If the argument
// only lists top-level keys, just those are converted, which is much cheaper for a large file.
func FromTOML(text []byte, only ...string) (JSON, error) {
	const maxDepth = 100
	tree, faults := toml.ParseLazily(text, maxDepth)
	if len(faults) > 0 {
		return nil, errNotTOML
	}
	var root Object
	for id := range tree.Members(toml.Root) {
		if name := string(tree.Name(id)); only == nil || slices.Contains(only, name) {
			root = append(root, Field{name, tree.AppendJSON(nil, id)})
		}
	}
	for i, n := range tree.Nodes {
		if id := toml.ID(i); n.Kind == toml.Float {
			if _, finite := tree.Float(id); !finite {
				return nil, fmt.Errorf("JSON has no number %s; use a finite one", tree.Text(id))
			}
		}
	}
	return root.Value(), nil
}
