package inventory

import (
	"maps"
	"path"
	"slices"

	"cinch/emitters"
	"cinch/generations"
	"cinch/generations/content"
	"cinch/internal/disk"
	"cinch/internal/workspace"
	"cinch/switch/ledger"
	"cinch/switch/live"
	"cinch/switch/scope"
)

// Explained is a record, with the places in the source that it comes from.
type Explained struct {
	Entry
	// Source is the agentic.toml that was last switched to. Origins are relative
	// to its directory.
	Source  string               `json:"source"`
	Origins []generations.Origin `json:"origins"`
	// Detail is a remark for the user, or "". It says so if the asked file is inside an entry but not from the source.
	Detail string `json:"detail"`
}

// Explain lists the entries that are at the absolute path asked or below it, and any directory entry, such as a skill,
// that contains the path. Links are resolved both in asked and in the entries' paths.
func Explain(w *workspace.Workspace, asked string) ([]Explained, error) {
	x, err := newExplainer(w)
	if err != nil {
		return nil, err
	}
	x.names = x.resolvedPaths(asked)
	isRelated := map[generations.Path]bool{}
	return x.explainAll(func(e *generations.Entry) bool {
		found, known := isRelated[e.Path]
		if !known {
			_, found = x.relate(e.Path, e.Kind)
			isRelated[e.Path] = found
		}
		if !found && e.Commands != nil && e.Commands.Copy != "" {
			_, found = x.relate(e.Commands.Copy, generations.Tree)
		}
		return found
	}), nil
}

// ExplainItem lists the entries of the items that an ITEM argument names. An item
// that the source has gained since the last switch has none.
func ExplainItem(w *workspace.Workspace, argument string) ([]Explained, error) {
	x, err := newExplainer(w)
	if err != nil {
		return nil, err
	}
	var known []string
	for _, own := range x.ledger.Owners {
		for i := range own.Records {
			known = append(known, own.Records[i].Item)
		}
	}
	var origins generations.Origins
	if x.fresh.Generation != nil {
		origins = x.fresh.Generation.Origins
	}
	for _, ofTarget := range origins {
		known = slices.AppendSeq(known, maps.Keys(ofTarget))
	}
	items, err := workspace.MatchItems(known, argument)
	return x.explainAll(func(e *generations.Entry) bool {
		_, found := slices.BinarySearch(items, e.Item)
		// An agent may get a rule as a part of its instructions. The instructions entry then has the rule's file among
		// its origins, and is listed too.
		return found || e.Item == string(emitters.Instructions) && slices.ContainsFunc(items, func(item string) bool {
			own := origins[e.Target][item]
			return len(own) > 0 && slices.Contains(origins[e.Target][e.Item], own[0])
		})
	}), err
}

func newExplainer(w *workspace.Workspace) (*explainer, error) {
	s, err := w.Scope()
	if err != nil {
		return nil, err
	}
	x := &explainer{scope: s, filter: filter{Owner: w.Owner, Only: w.Only()}}
	x.origins = map[content.Hash]generations.Origins{}
	if fresh, err := w.Fresh(false); err == nil { // if the build fails, the stored origins are used
		x.fresh = fresh
	}
	l, err := s.Ledger()
	if err != nil {
		return nil, err
	}
	x.ledger = x.withUnswitched(l)
	return x, nil
}

// explainer says where entries come from.
type explainer struct {
	ledger *ledger.Ledger
	scope  *scope.Scope
	filter
	// fresh is a new build of the source, and has no generation if the build failed. Its origins have today's line
	// numbers, while a stored generation has those from the time of its switch.
	fresh scope.Request

	resolver live.Resolver
	names    []string // the resolvedPaths of the path that is asked about
	origins  map[content.Hash]generations.Origins
}

func (x *explainer) explainAll(picked func(*generations.Entry) bool) (list []Explained) {
	x.Entry = picked
	for _, e := range listRecords(x.scope.Site, x.ledger, x.filter).Entries {
		list = append(list, x.explain(e, x.ledger.Owner(e.Owner)))
	}
	return list
}

// withUnswitched returns l, unless the source's owner has never switched here, as in a fresh clone of a project. It
// then returns a copy of l with a record for each entry of the fresh build, so that those can be explained too.
func (x *explainer) withUnswitched(l *ledger.Ledger) *ledger.Ledger {
	g := x.fresh.Generation
	if g == nil || l.Owner(g.Manifest.Owner).History.Last > 0 {
		return l
	}
	next, own := l.Next(g.Manifest.Owner)
	*own = ledger.Owner{Source: x.fresh.Source, Targets: g.Manifest.Targets}
	for _, e := range g.Manifest.Entries {
		own.Records = append(own.Records, ledger.Record{Entry: e})
	}
	return next
}

// resolvedPaths returns abs with the links in its directories resolved and, if abs is itself a link, also the link's
// target. The first path is returned even if it cannot be examined, so that its records are still found.
func (x *explainer) resolvedPaths(abs string) []string {
	real, _ := x.resolver.Path(abs)
	if info, _ := disk.Lstat(real); info.Type == disk.Symlink {
		if target, err := live.Target(real); err == nil {
			return []string{real, target}
		}
	}
	return []string{real}
}

// relate reports whether an entry is at the asked path, is below it, or is a directory that contains it. In the last
// case, inside is the asked path relative to that directory.
func (x *explainer) relate(entryPath generations.Path, kind generations.Kind) (inside string, ok bool) {
	for _, place := range x.resolvedPaths(x.scope.Site.Abs(entryPath)) {
		for _, name := range x.names {
			if _, below := generations.Below(name, place); below {
				return "", true
			}
			if rest, within := generations.Below(place, name); within && kind == generations.Tree {
				return rest, true
			}
		}
	}
	return "", false
}

func (x *explainer) explain(e Entry, own *ledger.Owner) Explained {
	out := Explained{Entry: e, Source: own.Source, Origins: x.originsOf(own, own.History.Current)[e.Target.ID][e.Item]}
	tree := x.scope.Store.Tree
	if own.History.Last == 0 {
		g := x.fresh.Generation
		out.Origins, tree = g.Origins[e.Target.ID][e.Item], g.Contents.Tree
	} else if out.Origins == nil {
		out.Origins = x.originsOf(own, e.Generation)[e.Target.ID][e.Item]
	}
	if e.Kind != generations.Tree {
		return out
	}
	inside, _ := x.relate(e.Record.Path, e.Kind)
	if inside == "" {
		return out
	}
	files, err := tree(e.Record.Content)
	if err == nil && !containsPath(files, inside) {
		out.Detail = inside + " is not from the source; cinch leaves it alone"
	} else if len(out.Origins) == 1 && e.Record.Section() == "skills" {
		out.Origins = []generations.Origin{{File: path.Join(out.Origins[0].File, inside)}}
	}
	return out
}

func containsPath(files content.Tree, name string) bool {
	for _, f := range files {
		if _, ok := generations.Below(name, f.Path); ok {
			return true
		}
	}
	return false
}

// originsOf returns the origins of a generation, or nil if the history lacks it or its origins cannot be read.
func (x *explainer) originsOf(own *ledger.Owner, number int) generations.Origins {
	n := own.History.Get(number)
	if n == nil {
		return nil
	}
	origins, known := x.origins[n.ID]
	if !known {
		if fresh := x.fresh.Generation; fresh != nil && fresh.ID() == n.ID {
			origins = fresh.Origins
		} else {
			origins, _ = x.scope.Store.Origins(n.Origins)
		}
		x.origins[n.ID] = origins
	}
	return origins
}
