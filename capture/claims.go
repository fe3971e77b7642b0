package capture

import (
	"slices"
	"strings"

	"cinch/capture/homes"
	"cinch/emitters"
	"cinch/generations"
	"cinch/internal/value"
	"cinch/switch/document"
	"cinch/switch/ledger"
	"cinch/switch/plan"
)

// freshClaims returns a claim for each place that the draft's new items were copied from, also where the next switch
// has nothing to write. With these claims, a switch and a capture can tell what the user edits before that switch.
func (w *writer) freshClaims() []ledger.Claim {
	claims, claimed, names := slices.Clone(w.neededClaims), map[string]bool{}, map[string]bool{}
	for _, c := range claims {
		claimed[homes.AddressOf(&c.Entry)] = true
	}
	for _, written := range w.written {
		names[written.name] = true
	}
	for _, e := range w.next.Entries {
		sides := e.Sides()
		isAsBuilt := e.Action == plan.Keep && e.State.Clean() && sides.Wanted != nil && sides.Written == nil
		// Of a list's elements, only a hook can be recognised after an edit. A block's text can if it fills its file.
		canBeEdited := (e.Kind != generations.Element || e.Section() == string(emitters.Hooks)) &&
			(e.Kind != generations.Block || sides.FillsFile) && e.Kind != generations.Registration
		if at := homes.AddressOf(e.Entry); isAsBuilt && canBeEdited && names[w.site.Expand(e.Item)] && !claimed[at] {
			claimed[at] = true
			claims = append(claims, ledger.Claim{Entry: *e.Entry, Document: w.built.Manifest.Documents[e.Path]})
		}
	}
	for i := range claims {
		if claims[i].Fresh = true; claims[i].Kind == generations.Passage {
			claims[i].Around = w.linesAround(&claims[i])
		}
	}
	return claims
}

// linesAround returns the hashes of the lines of the user's text that are outside a claimed passage.
func (w *writer) linesAround(c *ledger.Claim) (hashes []string) {
	m, err := document.ParseMarkdown([]byte(w.readFile(w.site.Abs(c.Path)).data))
	if err != nil {
		return nil // the file has changed since it was read, and the next switch reports it
	}
	m.CutPassage(value.Text(c.Value))
	for line := range strings.Lines(m.Outside()) {
		if strings.TrimSpace(line) != "" {
			hashes = append(hashes, ledger.LineHash(line))
		}
	}
	return hashes
}
