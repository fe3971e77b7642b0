package source

import (
	"slices"

	"cinch/emitters"
)

// WhenLines lists the lines on which the [[when]] blocks of a file start. file has the form of Origin.File, such as
// "agentic.toml".
func (s *Source) WhenLines(file string) (lines []int) {
	for _, one := range s.layers {
		if one.root.origin.File == file {
			for _, block := range one.root.get("when").members() {
				lines = append(lines, block.origin.Line)
			}
		}
	}
	return lines
}

// Setups returns the items that the source gives to each of its profiles and agents. It ignores errors, which a build
// reports.
func (s *Source) Setups() (setups []emitters.Setup) {
	homes := slices.Clone(s.Profiles)
	for _, agent := range s.Agents {
		homes = append(homes, Profile{Agent: agent})
	}
	for _, home := range homes {
		setup, _ := s.Setup(home.Agent, []string{home.Name})
		setups = append(setups, setup)
	}
	return setups
}
