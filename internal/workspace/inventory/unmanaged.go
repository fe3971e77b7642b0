package inventory

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"cinch/capture/homes"
	"cinch/emitters"
	"cinch/generations"
	"cinch/internal/secret"
	"cinch/internal/value"
	"cinch/internal/workspace"
	"cinch/switch/plan"
)

// Unmanaged is one thing in a home that cinch does not own.
type Unmanaged struct {
	Harness   string           `json:"harness"`
	ConfigDir *string          `json:"config_dir"`
	Feature   emitters.Feature `json:"feature"`
	Kind      generations.Kind `json:"kind"`
	Name      string           `json:"name"`
	Path      string           `json:"path"`
	Key       *string          `json:"key"`

	// Target is the id of the home that holds it.
	Target    string `json:"-"`
	shortPath generations.Path
}

// ListUnmanaged lists the items in the homes that init would find and that belong to no owner. It
// returns a note for each file that could not be read, because the list lacks that file's items. If
// agents is empty, it looks at all agents.
func ListUnmanaged(
	w *workspace.Workspace, p *plan.Plan, agents []string,
) (list []Unmanaged, notes []string, err error) {
	known := append(homes.Switched(p.Ledger), p.Generation.Manifest.Targets...)
	all, err := homes.Find(w.Machine(p.Site), p.Reader, agents, known)
	if err != nil {
		return nil, nil, err
	}
	owner := p.Generation.Manifest.Owner
	reader := &homes.Reader{Owned: homes.OwnedIn(p.Site, p.Ledger), Own: owner, Owner: owner}
	reader.Owned.AddPlan(p)
	reader.KeepAll = true
	if reader.Scope, err = w.Scope(); err != nil {
		return nil, nil, err
	} else if err := reader.Read(w.Ctx, all); err != nil {
		return nil, nil, err
	}
	items := reader.Unmanaged()
	for _, h := range all {
		first := len(list)
		for _, item := range items {
			if item.Target == h.Target {
				list = append(list, describe(h, item))
			}
		}
		slices.SortStableFunc(list[first:], func(a, b Unmanaged) int {
			return slices.Index(emitters.Features, a.Feature) - slices.Index(emitters.Features, b.Feature)
		})
		for _, fault := range h.Faults {
			const unreadable = "%s: %s could not be read, so its items are not listed; `cinch doctor` says why"
			notes = append(notes, fmt.Sprintf(unreadable, h.ID(), fault.Path))
		}
	}
	return list, notes, nil
}

// describe names an item without showing its value. A hook is named by its event, and a permission rule by its list.
func describe(h *homes.Home, item *homes.Item) Unmanaged {
	e := *item.Found
	feature, name := emitters.Feature(e.Section()), e.Name()
	for _, f := range []emitters.Feature{emitters.Hooks, emitters.Permissions} {
		if feature == emitters.Files && slices.ContainsFunc(h.Places(f), func(place emitters.Place) bool {
			return e.Path.Matches(h.Path(place.Path))
		}) {
			feature, name = f, ""
		}
	}
	// In a settings table whose order matters, the keys below a tool's name are patterns, such as "git *" in OpenCode's
	// permission.bash. A pattern counts as a value, so it is not used as the item's name.
	isPattern := feature == emitters.Settings && len(e.Key) > 2 &&
		emitters.UnderAny(h.Agent.Settings.Ordered, e.Key[:len(e.Key)-2])
	if last := len(e.Key) - 1; e.Kind == generations.Key && (isPattern || feature == emitters.Permissions) {
		name, e.Kind, e.Key, e.Value = "", generations.Element, e.Key[:last], value.Quote(e.Key[last])
	}
	if feature == emitters.Hooks && item.Key != nil {
		name = item.Key[len(item.Key)-1]
	}
	u := Unmanaged{
		Harness: h.Agent.ID, Feature: feature, Kind: e.Kind, Name: secret.Mask(cmp.Or(name, strings.Join(e.Key, "."))),
		Path: h.Site.Abs(e.Path), Target: h.ID(), shortPath: e.Path,
	}
	if h.Custom {
		u.ConfigDir = new(h.Site.Abs(h.Home))
	}
	if key := plan.KeyOf(&e); key != "" {
		u.Key = new(secret.Mask(key))
	}
	return u
}

// Place is the file that an item is in, or the directory that holds items of its kind.
func (u *Unmanaged) Place() generations.Path {
	if u.Key != nil || u.Name == "" || u.Feature == emitters.Hooks {
		return u.shortPath
	}
	dir := u.shortPath
	for range strings.SplitSeq(u.Name, "/") {
		dir = dir.Dir()
	}
	return dir
}
