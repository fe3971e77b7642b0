package edit

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"cinch/build/inputs"
	"cinch/build/source"
	"cinch/capture/draft"
	"cinch/emitters"
	"cinch/internal/value"
	"cinch/internal/workspace"
	"cinch/switch/document"
)

// Offer is a repository that has been fetched, with what it holds.
type Offer struct {
	*inputs.Resolved
	// Offered lists the items at or below the path in the address that the user gave.
	Offered []inputs.Item
	Notes   []string

	below      string        // the path in the address, or "." for the whole repository
	everything []inputs.Item // the items of the whole repository
	declaring  []document.Edit
	// takenBefore lists the files that the source used from its inputs before the edit. They need no new review.
	takenBefore inputs.Taken
}

// OpenToList is like Open, for a command that only lists an offer. If there is no source, it uses an empty one.
func OpenToList(w *workspace.Workspace) (*Edit, error) {
	e, err := Open(w, true)
	if !errors.Is(err, source.ErrNoSource) {
		return e, err
	}
	site, err := w.Site()
	if err != nil {
		return nil, err
	}
	file := path.Join(path.Dir(source.ConfigPath(w.Env.Get, site.Home)), source.FileName)
	e = &Edit{Workspace: w, DryRun: true, Before: &source.Source{}}
	if e.Pins, err = w.OpenPins(file); err != nil {
		return nil, err
	}
	e.Draft, err = draft.Open(file)
	return e, err
}

// Fetch gets the repository at the first of the addresses whose ref exists. If the source already has an input for the
// repository, the input keeps its name, ref and pin. If name is "", the URL decides the input's name.
func (e *Edit) Fetch(name string, addresses []inputs.Address) (*Offer, error) {
	if _, err := e.Workspace.LockStore(); err != nil { // even a dry run writes to the store's cache
		return nil, err
	}
	offer, err := e.fetch(name, addresses[0])
	for i := 1; i < len(addresses) && inputs.LacksRef(err); i++ {
		if other, otherErr := e.fetch(name, addresses[i]); !inputs.LacksRef(otherErr) {
			return other, otherErr
		}
	}
	return offer, err
}

func (e *Edit) fetch(name string, address inputs.Address) (*Offer, error) {
	doc, err := e.Draft.TOML(e.Draft.Main)
	if err != nil {
		return nil, err
	}
	input, edits, err := declareInput(doc, e.Before, source.Input{Name: name, Git: address.Git, Ref: address.Ref})
	// The URL of a folder, such as .../tree/main/skills, always names a branch. main or master is usually HEAD, so
	// reuse the source's input for this repository if that input has no ref.
	if err != nil && address.Path != "." && (address.Ref == "main" || address.Ref == "master") {
		known, _, knownErr := declareInput(doc, e.Before, source.Input{Name: name, Git: address.Git})
		if knownErr == nil && known.Ref == "" {
			input, err = known, nil
		}
	}
	if err != nil {
		return nil, err
	}
	declaring, err := doc.Apply(edits)
	if err == nil {
		err = e.Pins.Declare(declaring)
	}
	if err != nil {
		return nil, err
	}
	resolved, err := e.Pins.Resolve(input)
	if err != nil {
		return nil, err
	}
	offer := &Offer{Resolved: resolved[0], below: address.Path, declaring: edits, takenBefore: e.Pins.Taken()}
	// Items(".") can fail only to list the plugins, and plugins matter only at address.Path, which is listed next.
	offer.everything, _ = offer.Items(".")
	if offer.Offered, err = offer.Items(address.Path); errors.Is(err, inputs.ErrMarketplace) {
		offer.Notes, err = []string{err.Error()}, nil
	}
	return offer, err
}

// Find returns the items that match these names, patterns or paths. A name is matched against the items' file
// names and, if none matches, against the names in their front matter.
func (o *Offer) Find(wanted map[emitters.Feature][]string) (found []inputs.Item, err error) {
	for _, feature := range addedFeatures() {
		items := filter(o.Offered, func(item inputs.Item) bool { return item.Feature == feature })
		for _, name := range wanted[feature] {
			matching := filter(items, func(item inputs.Item) bool {
				return source.MatchesItem(name, item.Name, ".") || slices.Contains(item.Paths, path.Clean(name))
			})
			if len(matching) == 0 {
				matching = filter(items, func(item inputs.Item) bool { return item.Declared == name })
			}
			if len(matching) == 0 {
				var known []string
				for _, item := range items {
					known = append(known, item.Name)
				}
				noun := strings.TrimSuffix(string(feature), "s")
				return nil, fmt.Errorf("%s has no %s named %q; it has %s",
					o.Git, noun, name, cmp.Or(emitters.ShortList(slices.Compact(known)), "none"))
			}
			found = append(found, matching...)
		}
	}
	return found, nil
}

func addedFeatures() []emitters.Feature {
	return []emitters.Feature{emitters.Skills, emitters.Subagents, emitters.Commands, emitters.Plugins}
}

func filter(items []inputs.Item, keep func(inputs.Item) bool) []inputs.Item {
	return slices.DeleteFunc(slices.Clone(items), func(item inputs.Item) bool { return !keep(item) })
}

// declareInput returns the input in doc that matches the wanted one. If there is none, it returns a new input and
// the edits that declare it.
func declareInput(doc *document.Doc, src *source.Source, wanted source.Input) (source.Input, []document.Edit, error) {
	own := doc.Names(document.Keys("inputs"))
	same := func(known source.Input) bool {
		return inputs.SameRepository(inputs.Anchor(known.Git, src.Dir), wanted.Git)
	}
	for _, known := range src.Inputs {
		agrees := cmp.Or(wanted.Ref, known.Ref) == known.Ref && cmp.Or(wanted.Name, known.Name) == known.Name
		if same(known) && agrees && slices.Contains(own, known.Name) {
			return known, nil, nil
		}
	}
	names := inputs.Names(wanted.Git)
	if wanted.Name != "" {
		names = []string{wanted.Name}
	}
	for _, name := range names {
		i := slices.IndexFunc(src.Inputs, func(known source.Input) bool { return known.Name == name })
		if i >= 0 && (wanted.Name != "" || same(src.Inputs[i])) {
			known := src.Inputs[i]
			return wanted, nil, fmt.Errorf("%s already has the input %s, which is %s at %s; "+
				"choose another name with --name, or edit it and run `cinch update %[2]s`",
				known.Origin, name, inputs.Redact(known.Git), cmp.Or(known.Ref, "HEAD"))
		} else if i >= 0 {
			continue
		}
		wanted.Name = name
		declaring := document.Edit{Path: document.Keys("inputs", name), Value: InputTable(wanted).Value()}
		return wanted, []document.Edit{declaring}, nil
	}
	return wanted, nil, workspace.Usage("the URL suggests no name that is free; give the input one with --name")
}

// InputTable returns the keys that declare an input.
func InputTable(input source.Input) value.Object {
	keys := value.Object{}.Text("git", input.Git)
	if input.Ref != "" {
		keys = keys.Text("ref", input.Ref)
	}
	return keys
}
