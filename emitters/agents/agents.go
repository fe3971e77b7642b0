// Package agents holds the definitions of the agents that come with cinch: one
// file ID.toml each, which is decoded only when its agent is asked for.
package agents

import (
	"embed"
	"fmt"
	"slices"
	"strings"
	"sync"

	"cinch/emitters"
	"cinch/internal/disk"
)

//go:embed *.toml
var definitions embed.FS

// order lists the ids that come first wherever agents are listed. The others follow by name.
//
//go:embed order.txt
var order string

// Set is a list of agents, in the order in which they are shown. Callers must not change the
// agents.
type Set struct{ members []member }

type member struct {
	id    string
	text  func() []byte
	agent func() *emitters.Agent
}

var builtin = sync.OnceValue(func() *Set {
	ids := strings.Fields(order)
	for _, file := range must(definitions.ReadDir(".")) {
		if id := strings.TrimSuffix(file.Name(), ".toml"); !slices.Contains(ids, id) {
			ids = append(ids, id)
		}
	}
	s := &Set{}
	for _, id := range ids {
		text := func() []byte { return must(definitions.ReadFile(id + ".toml")) }
		s.members = append(s.members, member{
			id: id, text: text,
			agent: sync.OnceValue(func() *emitters.Agent { return must(emitters.Decode(text())) }),
		})
	}
	return s
})

// must panics on an error in an embedded file. This package's tests show that there is none.
func must[T any](v T, err error) T {
	if err != nil {
		panic(fmt.Errorf("a built-in definition is broken: %w", err))
	}
	return v
}

// Builtin returns the agents that come with cinch.
func Builtin() *Set { return builtin() }

// With returns a set that also has these agents. Each replaces the set's agent with the same id.
func (s *Set) With(added ...*emitters.Agent) *Set {
	if len(added) == 0 {
		return s
	}
	s = &Set{slices.Clone(s.members)}
	for _, agent := range added {
		m := member{
			id:    agent.ID,
			text:  func() []byte { return []byte(agent.Definition) },
			agent: func() *emitters.Agent { return agent },
		}
		if i := s.index(agent.ID); i >= 0 {
			s.members[i] = m
		} else {
			s.members = append(s.members, m)
		}
	}
	return s
}

func (s *Set) index(id string) int {
	return slices.IndexFunc(s.members, func(m member) bool { return m.id == id })
}

// All returns every agent of the set, and so decodes them all.
func (s *Set) All() []*emitters.Agent {
	all := make([]*emitters.Agent, len(s.members))
	for i, m := range s.members {
		all[i] = m.agent()
	}
	return all
}

// Decode decodes the definitions of these agents on all cores, so that later calls of Find need not.
func (s *Set) Decode(ids []string) error {
	return disk.Each(len(ids), func(i int) error {
		s.Find(ids[i])
		return nil
	})
}

// IDs returns the agents' ids.
func (s *Set) IDs() []string {
	ids := make([]string, len(s.members))
	for i, m := range s.members {
		ids[i] = m.id
	}
	return ids
}

// Has reports whether an agent has this id.
func (s *Set) Has(id string) bool { return s.index(id) >= 0 }

// Find returns the agent with this id, or nil.
func (s *Set) Find(id string) *emitters.Agent {
	if i := s.index(id); i >= 0 {
		return s.members[i].agent()
	}
	return nil
}

// Definition returns the text of the definition with this id, or nil.
func (s *Set) Definition(id string) []byte {
	if i := s.index(id); i >= 0 {
		return s.members[i].text()
	}
	return nil
}

// HomeVariable returns the name of the environment variable that sets an agent's home, such as CODEX_HOME. It returns
// "" for an unknown agent, and if the agent's variable names a directory above the home.
func (s *Set) HomeVariable(id string) string {
	if agent := s.Find(id); agent != nil {
		return agent.Home.DirectVariable()
	}
	return ""
}
