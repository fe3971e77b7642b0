package homes

import (
	"slices"
	"strings"

	"cinch/emitters"
	"cinch/generations"
	"cinch/internal/disk"
	"cinch/internal/value"
	"cinch/switch/document"
	"cinch/switch/ledger"
	"cinch/switch/live"
	"cinch/switch/plan"
	"cinch/switch/shared"
)

// Owned tells which owner, if any, an entry in a home belongs to.
type Owned struct {
	site     generations.Site
	resolver live.Resolver
	owners   map[string]string // by address
	// fileDirs holds the directories in which some owner has a file of [files].
	fileDirs map[generations.Path]bool
}

// OwnedIn indexes what a ledger records.
func OwnedIn(site generations.Site, l *ledger.Ledger) *Owned {
	o := &Owned{site: site, owners: map[string]string{}, fileDirs: map[generations.Path]bool{}}
	for name, own := range l.Owners {
		for i := range own.Records {
			o.Add(name, &own.Records[i].Entry)
		}
	}
	return o
}

// AddPlan adds the entries that belong to a plan's owner although the ledger has no record of them: those that are
// already in the home and that the plan takes over, and those that only a project's receipt lists.
func (o *Owned) AddPlan(p *plan.Plan) {
	for _, e := range p.Entries {
		if e.State == plan.Adopted || e.State == plan.Disabled {
			o.Add(p.Generation.Manifest.Owner, e.Entry)
		} else if p.Site.Project != "" && e.Sides().Written != nil {
			o.Add(p.Generation.Manifest.Owner, e.Sides().Written)
		}
	}
}

// Add notes that an entry's address belongs to an owner.
func (o *Owned) Add(owner string, e *generations.Entry) {
	o.owners[o.address(e)] = owner
	if e.Section() == string(emitters.Files) {
		o.fileDirs[e.Path.Dir()] = true
	}
	// A source can also write a whole group of hooks as a setting. The owner then owns each hook in the group.
	if e.Kind == generations.Element && e.Nest == "" && len(e.Key) == 2 && value.At(e.Value, "hooks") != nil {
		first := Hook{Found: Found{Entry: generations.Entry{Path: e.Path},
			Place: emitters.Place{Strategy: emitters.ByConfig}}}
		for _, hook := range hooksOfList(first, value.Array(e.Value), e.Key...) {
			o.owners[o.address(&hook.Entry)] = owner
		}
	}
}

// isBesideOwnedFile reports whether a file is in a subdirectory of the home in which an owner has a file of
// [files].
func (o *Owned) isBesideOwnedFile(h *Home, file generations.Path) bool {
	return file.Dir() != h.Home && o.fileDirs[file.Dir()]
}

func (o *Owned) address(e *generations.Entry) string {
	at, _ := o.resolver.Path(o.site.Abs(e.Path))
	if len(e.Key) == 0 {
		return at
	}
	spot := shared.SpotOf(e, o.site)
	at += "\x00" + strings.Join(spot.Key, "\x00")
	if e.Kind == generations.Element {
		at += "\x00\x00" + spot.Identity(shared.DataOf(e, o.site))
	}
	return at
}

// Owner returns an owner of the entry, or of the file or table that contains the entry. It returns "" if there is
// none.
func (o *Owned) Owner(t *Found) string {
	at := o.address(&t.Entry)
	for {
		end := strings.LastIndexByte(at, 0)
		if owner := o.owners[at]; owner != "" || end < 0 {
			return owner
		}
		at = at[:end]
	}
}

// PluginOwner is like Owner, for a plugin. A plugin's directory may hold several entries, so the owner of its manifest
// file counts.
func (o *Owned) PluginOwner(h *Home, p *Plugin) string {
	if p.Kind != generations.Tree {
		return o.Owner(&p.Found)
	}
	return o.Owner(&Found{Entry: generations.Entry{Path: p.Dir.Join(h.Agent.Plugin.Manifest)}})
}

// HookOwner is Owner for a hook, which may be in a plugin.
func (o *Owned) HookOwner(h *Home, hook *Hook) string {
	if hook.Plugin != nil {
		return o.PluginOwner(h, hook.Plugin)
	}
	return o.Owner(&hook.Found)
}

// HasOwnText reports whether a Markdown file has text outside cinch's blocks.
func (h *Home) HasOwnText(at generations.Path) bool {
	data, err := disk.ReadFile(h.Site.Abs(at), document.MaxSize)
	if err != nil {
		h.fault(at, err)
		return false
	}
	text, err := document.ParseMarkdown(data)
	return err != nil || strings.TrimSpace(text.Outside()) != ""
}

// Unmanaged returns the items that belong to no owner. Set Own before calling Read: Read then reads that owner's
// entries too, and so finds the unowned files that they name, such as a hook's script.
func (r *Reader) Unmanaged() (list []*Item) {
	isUsers := map[*Item]bool{}
	for _, item := range r.Items {
		isUsers[item] = r.Owned.Owner(&Found{Entry: *item.Found}) == "" && item.Found.Section() != "" &&
			!item.State && !item.From.Borrowed && !strings.Contains(string(item.Path), "/"+emitters.Bundle(r.Own)+"/")
	}
	for _, file := range r.Instructions {
		isUsers[file.Item] = isUsers[file.Item] && file.Passages != nil
	}
	for _, p := range r.Plugins {
		for _, s := range r.Settings { // list the plugin, and not also the setting that turns it on
			isUsers[s.Item] = isUsers[s.Item] && !covers(p.ID, s.ID) && !strings.HasPrefix(s.ID, p.ID+".")
		}
		isUsers[p.Item] = true
	}
	return slices.DeleteFunc(slices.Clone(r.Items), func(item *Item) bool { return !isUsers[item] })
}
