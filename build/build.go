// Package build turns a source and host facts into a generation. It is pure: it
// uses no clock, no environment and no live file.
package build

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"cinch/build/host"
	"cinch/build/source"
	"cinch/emitters"
	"cinch/generations"
	"cinch/generations/content"
)

// Build renders a source for the targets in facts. It returns all faults of the source at once, as source.Errors.
func Build(src *source.Source, facts host.Facts) (*generations.Generation, error) {
	r, err := render(src, facts)
	if err == nil && src.Personal != nil {
		err = r.addPersonal(src.Personal, facts)
	}
	if err == nil && facts.Repository != nil {
		err = r.adaptToRepository(src, facts)
	}
	if err == nil && facts.Project {
		err = r.formatForTeam(NoticeFor(src.Owner))
	}
	// facts.Err is checked last, because the steps above read a repository's files on demand.
	if err = cmp.Or(facts.Err(), err); err != nil {
		return nil, err
	}
	r.manifest.OwnerVersion = src.Version
	for _, text := range src.Notes {
		r.note(text)
	}
	if overflow := emitters.FindSkillOverflow(r.job.Targets, r.job.Setups); overflow != nil {
		r.note(overflow.Note(false))
	}
	return generations.New(r.manifest, r.job.Contents, r.origins)
}

// rendering is what the emitters have made of a source.
type rendering struct {
	job      emitters.Job
	manifest generations.Manifest
	origins  generations.Origins
}

// note adds a note that is not about a particular agent.
func (r *rendering) note(text string) {
	r.manifest.Notes = append(r.manifest.Notes, generations.Note{Text: text})
}

func render(src *source.Source, facts host.Facts) (*rendering, error) {
	job := newJob(src.Owner, src.LegacyMarkers, facts, src.Contents)
	var faults source.Errors
	for i, t := range facts.Targets {
		if slices.ContainsFunc(src.Definitions, func(defined *emitters.Agent) bool {
			return defined.ID == t.Agent.ID && defined.Definition != t.Agent.Definition
		}) {
			return nil, fmt.Errorf("the facts of %s were not gathered with the source's definition of it", t.Agent.ID)
		}
		if t.Skipped {
			continue
		}
		setup, err := src.Setup(t.Agent.ID, t.Profiles)
		if found, ok := errors.AsType[source.Errors](err); ok {
			faults = append(faults, found...)
		} else if err != nil {
			return nil, err
		}
		setup.PreferAgentsFile = src.PreferAgentsFile
		job.Setups[i] = setup
		if len(setup.Instructions)+len(setup.ScopedRules) > 0 {
			if facts.Targets[i].NestedBytes, err = facts.Repository.NestedBytes(&t); err != nil {
				return nil, err
			}
		}
	}
	manifest, origins, problems := emitters.Emit(job)
	for _, p := range problems {
		faults = append(faults, source.Error{Origin: p.Origin, Key: p.Item, Message: p.Message})
	}
	if len(faults) > 0 {
		return nil, sortFaults(faults)
	}
	return &rendering{job, manifest, origins}, nil
}

// Bare returns a generation that has targets but no entries. A switch uses the targets to find the hooks that the owner
// installed before it used cinch, which contain one of the markers.
func Bare(owner string, markers []string, facts host.Facts) (*generations.Generation, error) {
	job := newJob(owner, markers, facts, &content.Set{})
	manifest, origins, _ := emitters.Emit(job) // empty setups have no problems
	return generations.New(manifest, job.Contents, origins)
}

func newJob(owner string, markers []string, facts host.Facts, contents *content.Set) emitters.Job {
	return emitters.Job{
		Owner: owner, LegacyMarkers: markers, Project: facts.Project,
		Targets: facts.Targets, Setups: make([]emitters.Setup, len(facts.Targets)), Contents: contents,
	}
}

// sortFaults sorts faults by file and line. A fault that several targets have appears once.
func sortFaults(faults source.Errors) source.Errors {
	slices.SortFunc(faults, func(a, b source.Error) int {
		return cmp.Or(cmp.Compare(a.Origin.File, b.Origin.File), cmp.Compare(a.Origin.Line, b.Origin.Line),
			cmp.Compare(a.Key, b.Key), cmp.Compare(a.Message, b.Message))
	})
	return slices.Compact(faults)
}
