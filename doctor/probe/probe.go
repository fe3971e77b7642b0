// Package probe asks the installed agents which items of a generation they load. It makes an inert copy of the
// generation, which has no hooks, scripts or real servers, and switches a scratch home to that copy. It then starts
// each agent there against a mock model, and looks for the items in the agent's first request.
package probe

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"time"
	"unicode/utf8"

	"golang.org/x/sync/errgroup"

	"cinch/emitters"
	"cinch/emitters/agents"
	"cinch/generations"
	"cinch/internal/disk"
	"cinch/internal/secret"
	"cinch/switch/plan"
)

// Options says what to probe.
type Options struct {
	// Plan is the switch to the generation, planned in the real home or project. The probe never applies it.
	Plan   *plan.Plan
	Agents *agents.Set
	// Only, if set, picks the targets to ask. The scratch home still gets the files of all targets, because agents read
	// each other's files.
	Only func(generations.Target) bool
	// Timeout is how long each agent may take.
	Timeout time.Duration
	// Progress shows a label for a slow step, until the probe calls done.
	Progress func(label string) (done func())
}

// State says how an item arrived in an agent's request.
type State string

// The states of an item.
const (
	Loaded    State = "loaded"
	Missing   State = "missing"
	Twice     State = "twice"
	Cut       State = "cut"
	Unchecked State = "unchecked"
)

// IsFault reports whether the agent does not get the item as it should.
func (s State) IsFault() bool { return s == Missing || s == Twice || s == Cut }

// Item is an item of the source, or a part of a plugin, with its state.
type Item struct {
	Item   string `json:"item"`
	State  State  `json:"state"`
	Reason string `json:"reason,omitzero"`
}

// Result is what one agent loads from one of its homes.
type Result struct {
	Harness string `json:"harness"`
	// ConfigDir is set for any home but the agent's standard one.
	ConfigDir generations.Path `json:"config_dir,omitzero"`
	Version   string           `json:"version"`
	// Characters is the length of all text in the agent's first request.
	Characters int `json:"characters"`
	// Reason says why the agent could not be asked, if it could not.
	Reason string `json:"reason,omitzero"`
	Items  []Item `json:"items"`
}

// HasFault reports whether some item is missing, loaded twice or cut.
func (r Result) HasFault() bool {
	return slices.ContainsFunc(r.Items, func(item Item) bool { return item.State.IsFault() })
}

// client is a target of the generation, with all that is needed to ask its agent.
type client struct {
	target generations.Target
	// agent is the definition of the target's agent, or nil if cinch has none. how is that definition's [probe] table,
	// and is empty if agent is nil.
	agent *emitters.Agent
	how   *emitters.Probe
	// userHome is the agent's config directory in the user's home. Outside a project, that is the target itself.
	userHome *emitters.Target
	program  string
	// wanted is set if the results are to include this client.
	wanted bool
	// whyNotAsked says why the agent cannot be asked, or is nil.
	whyNotAsked error
	expected    []expectation
}

// Run asks the agents in parallel, and returns a result for each target. It
// leaves no process and no file behind, also when ctx ends early.
func Run(ctx context.Context, o Options) (results []Result, err error) {
	clients, err := findClients(o)
	if err != nil {
		return nil, err
	}
	s, err := newScratch(o.Plan.Site, o.Plan.Env)
	if err != nil {
		return nil, err
	}
	defer func() {
		if closeErr := s.close(); err == nil {
			err = closeErr
		}
	}()
	done := o.Progress("Switching into a scratch home")
	err = s.fill(ctx, o.Plan, clients)
	done()
	if err != nil {
		return nil, err
	}

	wanted := slices.DeleteFunc(slices.Clone(clients), func(c *client) bool { return !c.wanted })
	results = make([]Result, len(wanted))
	defer o.Progress("Asking the agents")()
	var group errgroup.Group
	group.SetLimit(2 * runtime.NumCPU()) // with more agents at once, some would miss their timeout
	for i, c := range wanted {
		group.Go(func() (err error) {
			defer disk.CatchPanic(&err)
			results[i] = s.probe(ctx, c, clients, o.Timeout)
			return ctx.Err()
		})
	}
	return results, group.Wait()
}

// findClients returns a client for each target that the generation serves.
func findClients(o Options) ([]*client, error) {
	var clients []*client
	for _, target := range o.Plan.Generation.Manifest.Targets {
		if target.Skipped || target.Removed {
			continue
		}
		c := &client{target: target, agent: o.Agents.Find(target.Agent), how: &emitters.Probe{}}
		c.wanted = o.Only == nil || o.Only(target)
		var err error
		if c.agent == nil {
			c.whyNotAsked = fmt.Errorf("cinch has no definition of %s", target.Agent)
		} else {
			c.how = &c.agent.Probe
			c.whyNotAsked = c.locate(o)
		}
		if c.expected, err = expectations(o.Plan, c); err != nil {
			return nil, err
		}
		clients = append(clients, c)
	}
	return clients, nil
}

// isAsked reports whether the client's agent is to be started.
func (c *client) isAsked() bool { return c.wanted && c.whyNotAsked == nil }

// probe starts one client's agent, and reports for each of the client's items whether the agent loaded it.
func (s *scratch) probe(ctx context.Context, c *client, all []*client, timeout time.Duration) Result {
	result := Result{Harness: c.target.Agent}
	if c.target.Custom {
		result.ConfigDir = c.target.Home
	}
	var request string
	err := c.whyNotAsked
	if err == nil {
		result.Version, request, err = s.ask(ctx, c, timeout)
	}
	if err != nil {
		result.Reason = secret.Mask(err.Error())
		for _, e := range c.expected {
			result.Items = append(result.Items, Item{e.item, Unchecked, result.Reason})
		}
		return result
	}
	if !c.how.ReadOutput {
		result.Characters = utf8.RuneCountInString(request)
	}
	var ofOthers []expectation
	for _, other := range all {
		ofOthers = append(ofOthers, other.expected...)
	}
	result.Items = judge(request, c.how, c.expected, ofOthers)
	return result
}
