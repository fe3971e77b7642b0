package plan

import (
	"bytes"

	"cinch/generations"
	"cinch/switch/shared"
)

// A file can have a block's text without the markers: for example, if it is a link to the user's dotfiles, or if
// chezmoi writes it. That text counts as the block, but it stays the user's own. A switch that has to change it takes
// it out, keeps it as an original, and writes a block with markers. So the agent never loads both the old text and
// the new.

var passageSpot = shared.Spot{Kind: generations.Passage}

// isUnmarked reports whether v is an original that was a block's text without markers.
func (s *part) isUnmarked(v *version) bool {
	return s.place.spot.Kind == generations.Block && v != nil && v.saved.Fragment != nil
}

// findUnmarked looks for the text of a block in a file that has no markers for it.
func (s *part) findUnmarked() error {
	pl := s.place
	mayBeThere := len(pl.wants) > 0 && pl.file.onDisk() && !pl.file.cutsPassage() || s.isUnmarked(pl.want)
	if !mayBeThere {
		return nil
	}
	if wanted := s.data(pl.want); s.file.HasPassage(wanted) {
		s.found.Data = wanted
	}
	earlier, err := s.earlierText()
	// If both texts are in the file, take the longer, since the shorter may be a part of it. Ignore an earlier text
	// that occurs twice, since cinch never cuts repeated text.
	if len(earlier) > len(s.found.Data) && s.file.HasPassage(earlier) && !s.file.RepeatsPassage(earlier) {
		s.found.Data = earlier
	}
	all := s.file.Unmarked()
	if s.found.Data != nil && bytes.Equal(bytes.Trim(s.found.Data, "\n"), bytes.Trim(all, "\n")) {
		s.fillsFile = true
	} else if filled := stays(pl) && pl.records[0].FillsFile || pl.hasFreshClaim(); filled && s.file.HasPassage(all) {
		s.found.Data, s.fillsFile = all, true // the user has edited the text
	}
	s.unmarked = s.found.Data != nil
	return err
}

// earlierText returns the text that a wanted block replaces: the recorded one, or the original that a rollback takes
// again. It is nil if there is neither.
func (s *part) earlierText() ([]byte, error) {
	switch pl := s.place; {
	case stays(pl):
		return s.data(&version{entry: &pl.records[0].Entry, site: s.plan.siteOf(pl.records[0])}), nil
	case pl.takesAgain != nil:
		original, err := s.plan.versionOf(pl.takesAgain)
		return s.data(original), err
	}
	return nil, nil
}

// writeUnmarked is write for a block whose live text or wanted text has no markers.
func (s *part) writeUnmarked() error {
	pl := s.place
	spot, found := s.obstacleValue()
	if found.Data != nil {
		if err := pl.file.change(pl.address, shared.Change{Spot: spot, From: s.file.Spelled(spot, found)}); err != nil {
			return err
		}
	}
	if spot = pl.spot; s.isUnmarked(pl.want) {
		spot = passageSpot
	}
	return pl.file.change(pl.address, shared.Change{Spot: spot, To: s.next()})
}
