package emitters

import (
	"slices"
	"strings"
)

// Cell says how an agent takes one feature. It is one cell of the table of agents and features.
type Cell struct {
	Feature Feature
	// User and Project name the place of first choice, and are "" where the
	// agent does not take the feature.
	User, Project string
	// Strategies lists the strategies that a source may choose for the feature in a user's home.
	Strategies []Strategy
	// Verified is set if a test with the real agent showed that it loads the feature.
	Verified bool
}

// Supported reports whether the agent takes the feature in any scope.
func (c Cell) Supported() bool { return c.User != "" || c.Project != "" }

// Support returns a cell for each of Features. Its paths are those on system, which is named as in runtime.GOOS.
func (a *Agent) Support(system string) []Cell {
	user := Target{Agent: a, Home: a.Home.On(system).Standard}
	project := Target{Agent: a, Home: a.Project.Home, Project: true}
	cells := make([]Cell, len(Features))
	for i, f := range Features {
		cell := Cell{Feature: f, User: user.firstChoice(f), Project: project.firstChoice(f)}
		cell.Verified = cell.Supported() && a.Section(f).Verified
		for _, place := range user.Places(f) {
			if place.Strategy != "" && !slices.Contains(cell.Strategies, place.Strategy) {
				cell.Strategies = append(cell.Strategies, place.Strategy)
			}
		}
		cells[i] = cell
	}
	return cells
}

// firstChoice describes, for the manual, where cinch writes a feature for the target, or returns "".
func (t *Target) firstChoice(f Feature) string {
	places := t.Places(f)
	switch {
	case f == Files && t.Scope().Places != nil:
		return string(t.Home)
	case f == Permissions && len(places) == 0 && t.takesMatcher():
		return t.firstChoice(Hooks) + " (matcher)"
	case f == ScopedRules && !slices.ContainsFunc(places, Place.writable):
		return t.firstChoice(Instructions)
	case len(places) == 0 || places[0].Borrowed:
		return ""
	}
	where := strings.ReplaceAll(string(t.Path(places[0].Path)), "*", BundlePrefix+"OWNER")
	switch {
	case places[0].AsSkill:
		return where + " (hidden skills)"
	case f == Hooks && t.Agent.Hooks.Layout == Bridged,
		f == Permissions && t.Agent.Permissions.Form == PermissionBridge:
		return where + " (bridge)"
	}
	return where
}
