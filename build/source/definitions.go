package source

import (
	"bytes"
	"errors"
	"io/fs"
	"slices"
	"strings"
	"sync"

	"cinch/emitters"
	"cinch/internal/disk"
)

const definitionsKey = "definitions"

// ReadDefinitions returns the agents that the source at path defines, and reads nothing else of the source. If it
// fails, Load gives the full errors.
func ReadDefinitions(path string) ([]*emitters.Agent, error) {
	return definitionsOf(Load(path, Options{definitionsOnly: true}))
}

// ReadDefinitionsFS is ReadDefinitions for a source that a program carries.
func ReadDefinitionsFS(fsys fs.FS) ([]*emitters.Agent, error) {
	return definitionsOf(LoadFS(fsys, Options{definitionsOnly: true}))
}

func definitionsOf(src *Source, err error) ([]*emitters.Agent, error) {
	if err != nil {
		return nil, err
	}
	return src.Definitions, nil
}

// skipsFile reports whether ReadDefinitions can skip parsing a file. Most sources define no agent, and each run of
// cinch calls ReadDefinitions several times.
func (l *loader) skipsFile(data []byte) bool {
	return l.opts.definitionsOnly && !bytes.Contains(data, []byte(definitionsKey))
}

// addDefinitions reads the agent definitions that the TOML files in roots list, and adds those agents to the known
// ones. It reports false if a definition is invalid. The load must then stop, since every mention of that agent would
// be one more error.
func (l *loader) addDefinitions(roots []*node) bool {
	before := len(l.errors)
	for _, root := range roots {
		listed := root.get(definitionsKey)
		l.refuseInProject(root, definitionsKey)
		c := checker{report: &l.report}
		if listed == nil || l.opts.Project || !c.check(listed, l.format.file.member(definitionsKey)) {
			continue
		}
		for _, n := range listed.members() {
			l.addDefinition(n)
		}
	}
	if l.Definitions == nil {
		return len(l.errors) == before
	}
	ids := slices.Clone(l.opts.Agents)
	for _, agent := range l.Definitions {
		if !slices.Contains(ids, agent.ID) {
			ids = append(ids, agent.ID)
		}
	}
	l.opts.Agents, l.format = ids, newFormat(ids)
	return len(l.errors) == before
}

// agent returns the definition of an agent: the source's own if it has one, or else the one from Options.Find. It
// returns nil for an unknown agent.
func (s *Source) agent(id string) *emitters.Agent {
	for _, agent := range s.Definitions {
		if agent.ID == id {
			return agent
		}
	}
	if s.find == nil {
		return nil
	}
	return s.find(id)
}

// homeVariable returns the environment variable that names an agent's home, such as CLAUDE_CONFIG_DIR, or "". A profile
// may set that variable in env in place of config_dir.
func (s *Source) homeVariable(id string) string {
	if agent := s.agent(id); agent != nil {
		return agent.Home.DirectVariable()
	}
	return ""
}

func (l *loader) addDefinition(n *node) {
	file, err := l.library.open(n.text, disk.Regular)
	var text []byte
	if err == nil {
		text, err = file.read(maxDefinition)
	}
	if err != nil {
		l.failOn(n, err)
		return
	}
	agent, err := ParseDefinition(file.shown, text)
	if faults, ok := errors.AsType[Errors](err); ok {
		l.errors = append(l.errors, faults...)
	} else if slices.ContainsFunc(l.Definitions, func(other *emitters.Agent) bool { return other.ID == agent.ID }) {
		l.fail(n, "an earlier definition has the id %s too; remove one, or change its id", agent.ID)
	} else {
		l.Definitions = append(l.Definitions, agent)
	}
}

// maxDefinition limits the size of a definition, because every manifest includes its text.
const maxDefinition = 256 << 10

func definitionRule(path string) string {
	if strings.HasPrefix(path, "@") {
		return "a definition says where cinch writes, so it cannot come from an input; copy the file into the source"
	}
	return pathRule(path)
}

// parsedDefinitions maps the text of each valid definition to its *emitters.Agent, so that no text is parsed twice.
var parsedDefinitions sync.Map

// ParseDefinition checks and decodes the text of a definition. An error has the type Errors.
func ParseDefinition(file string, text []byte) (*emitters.Agent, error) {
	if agent, known := parsedDefinitions.Load(string(text)); known {
		return agent.(*emitters.Agent), nil
	}
	agent, problems := emitters.Parse(file, text)
	if problems == nil {
		parsedDefinitions.Store(string(text), agent)
		return agent, nil
	}
	faults := make(Errors, len(problems))
	for i, p := range problems {
		faults[i] = Error{p.Origin, p.Item, p.Message}
	}
	return nil, faults
}
