package plan

import (
	"slices"
	"strings"

	"cinch/generations"
	"cinch/internal/value"
	"cinch/switch/ledger"
)

// findEditedPassage looks for what the user has made of a claimed text that the file no longer has. That is a passage
// between the lines that were around the text. If there are several, it is the one most like the text.
func (s *part) findEditedPassage(text string) {
	others := map[string]bool{}
	for _, hash := range s.place.claim.Around {
		others[hash] = true
	}
	for _, pl := range s.place.file.places {
		if pl != s.place && pl.claim != nil && pl.claim.Kind == generations.Passage {
			for line := range strings.Lines(value.Text(pl.claim.Value)) {
				others[ledger.LineHash(line)] = true
			}
		}
	}
	for line := range strings.Lines("\n" + text) {
		delete(others, ledger.LineHash(line))
	}
	most, pairs := -1, pairsOf(text)
	for _, passage := range s.file.Passages(func(line string) bool { return others[ledger.LineHash(line)] }) {
		if repeated, _ := pairs.countIn(passage); repeated > most {
			most, s.found.Data = repeated, []byte(passage)
		}
	}
}

// findNearCopy looks for a passage of the user's that mostly repeats a new block, such as an older version of its text.
// That passage is in the block's way, since the agent would load both.
func (s *part) findNearCopy() {
	wanted := string(s.data(s.place.want))
	pairs := pairsOf(wanted)
	claimed := map[string]bool{} // the lines that the switch takes out anyway, or asks about
	for _, pl := range s.place.file.places {
		if text, ok := pl.live.(*part); ok && pl.spot.Kind == generations.Passage && pl.state != "" {
			for line := range strings.SplitSeq(string(text.found.Data), "\n") {
				claimed[line] = line != ""
			}
		}
	}
	separates := func(line string) bool {
		return claimed[line] || strings.HasPrefix(line, "@") && !strings.Contains(wanted, line)
	}
	for _, passage := range s.file.Passages(separates) {
		if pairs.areMostOf(passage) && !s.file.RepeatsPassage([]byte(passage)) {
			s.found.Data, s.unmarked, s.nearCopy = []byte(passage+"\n"), true, true
			return
		}
	}
}

// wordPairs is the set of the pairs of neighbouring words in a text.
type wordPairs map[[2]string]bool

func pairsOf(text string) wordPairs {
	pairs := wordPairs{}
	for words := strings.Fields(text); len(words) > 1; words = words[1:] {
		pairs[[2]string(words)] = true
	}
	return pairs
}

// countIn counts the pairs of neighbouring words in text, and those among them that are in the set.
func (pairs wordPairs) countIn(text string) (repeated, all int) {
	for words := strings.Fields(text); len(words) > 1; words = words[1:] {
		if all++; pairs[[2]string(words)] {
			repeated++
		}
	}
	return repeated, all
}

// areMostOf reports whether the pairs make up more than half of a passage. Each line weighs the same, and headings
// nothing, so that one long sentence that many files start with does not decide.
func (pairs wordPairs) areMostOf(passage string) bool {
	const fewestPairs = 3 // fewer are the same by chance
	var lines, repeatedLines float64
	total := 0
	for line := range strings.Lines(passage) {
		if repeated, all := pairs.countIn(line); strings.TrimSpace(line) != "" && !strings.HasPrefix(line, "#") {
			lines, total = lines+1, total+repeated
			repeatedLines += float64(repeated) / float64(max(all, 1))
		}
	}
	return total >= fewestPairs && 2*repeatedLines > lines
}

// cutsPassage reports whether the switch takes some of the user's text out of the file, or asks whether it may.
func (f *sharedFile) cutsPassage() bool {
	return slices.ContainsFunc(f.places, func(pl *place) bool {
		return pl.spot.Kind == generations.Passage && (pl.action == Remove || pl.state == Foreign)
	})
}
