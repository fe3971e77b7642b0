package source

import (
	"path"
	"slices"
	"strings"
)

// layer is a file without its [[when]] blocks, or one such block.
type layer struct {
	root *node
	// profile is the block's `profile` key, which limits the block to the homes of those profiles. It may be nil.
	profile *node
	// otherMachine is set for a block whose os or host does not match this machine.
	otherMachine bool
	// names lists the layer's strings that name a profile.
	names []*node
}

// addLayers checks a TOML file, and adds one layer for the file and then one for each of its [[when]] blocks.
func (l *loader) addLayers(root *node) {
	c := checker{report: &l.report, project: l.opts.Project}
	c.check(root, l.format.file)
	blocks := root.get("when").members()
	names := map[*node][]*node{}
	for _, name := range c.profiles {
		top := name
		for top != root && top.parent != root.get("when") {
			top = top.parent
		}
		names[top] = append(names[top], name)
	}
	l.layers = append(l.layers, layer{root: root, names: names[root]})
	l.refuseInProject(root, "profiles")
	for _, block := range blocks {
		l.checkBlock(block)
		l.layers = append(l.layers, layer{block, block.get("profile"), !l.matchesMachine(block), names[block]})
	}
}

func (l *loader) refuseInProject(table *node, keys ...string) {
	for _, key := range keys {
		if n := table.get(key); l.opts.Project && n != nil {
			l.fail(n, "not allowed in a project, whose build is the same on every machine")
		}
	}
}

func (l *loader) checkBlock(block *node) {
	l.refuseInProject(block, "os", "host", "profiles")
	if !hasCondition(block) && !block.faulty {
		l.fail(block, "needs a condition: profile, os or host")
	}
	for _, k := range l.format.globalKeys {
		if n := block.get(k.name); n != nil && block.get("profile") != nil {
			l.fail(n, "applies to the whole source, so a block with profile cannot set it")
		}
	}
}

func hasCondition(block *node) bool {
	return block.get("profile") != nil || block.get("os") != nil || block.get("host") != nil
}

// matchesMachine reports whether a block's os and host match this machine. A host pattern may match the whole name or
// its first label, since a laptop's domain changes with the network.
func (l *loader) matchesMachine(block *node) bool {
	full := strings.ToLower(l.opts.Host)
	short, _, _ := strings.Cut(full, ".")
	matches := func(pattern *node) bool {
		return slices.ContainsFunc([]string{full, short}, func(name string) bool {
			matched, _ := path.Match(strings.ToLower(pattern.text), name) // patternRule has checked it
			return matched
		})
	}
	os, host := block.get("os"), block.get("host")
	matchesHost := host == nil || slices.ContainsFunc(host.members(), matches)
	return hasCondition(block) && (os == nil || os.contains(l.opts.OS)) && matchesHost
}

// layerSet has one byte for each layer of the source: '1' if the layer applies, and '0' if not. It is a string so that
// it can be a map's key.
type layerSet string

func (c layerSet) has(layer int) bool { return c[layer] == '1' }

func (s *Source) chosen(profiles []string) layerSet {
	marks := make([]byte, len(s.layers))
	for i, one := range s.layers {
		marks[i] = '0'
		if !one.otherMachine && (one.profile == nil || slices.ContainsFunc(profiles, one.profile.contains)) {
			marks[i] = '1'
		}
	}
	return layerSet(marks)
}

// merged merges the chosen layers in order, so that a later layer wins.
func (s *Source) merged(chosen layerSet) *node {
	var root *node
	for i, one := range s.layers {
		if chosen.has(i) {
			root = merge(root, one.root, s.format.file)
		}
	}
	return root
}
