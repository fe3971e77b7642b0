// Package host gathers the facts that a build needs about the machine or the project, so that the build itself reads no
// live file. It writes nothing.
package host

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"cinch/build/source"
	"cinch/emitters"
	"cinch/emitters/agents"
	"cinch/generations"
	"cinch/internal/disk"
	"cinch/internal/value"
)

// Machine is where facts are gathered. If Site.Project is set, the facts are about that project, and Getenv is not
// used.
type Machine struct {
	Site   generations.Site
	Getenv func(string) string
	Agents *agents.Set
	// OS names the operating system as runtime.GOOS does.
	OS string
	// Git runs git in a directory, and returns its output. Only a project needs it.
	Git func(dir string, arguments ...string) ([]byte, error)

	// unread collects the errors of one Gather, by path.
	unread map[generations.Path]error
	wrote  Wrote
}

// Wrote reports whether cinch wrote this value at a key of a file.
type Wrote func(file generations.Path, key []string, v value.JSON) bool

// Wanted says which targets to look for.
type Wanted struct {
	Agents   []string
	Profiles []source.Profile
	// Remembered are the targets of the live generation. They stay targets even if the variable that named a home, such
	// as CLAUDE_CONFIG_DIR, is no longer set.
	Remembered []generations.Target
	// Wrote tells the settings that cinch wrote from the user's own. If it is nil, all settings count as the user's.
	Wrote Wrote
	// All treats every agent as installed, so that no target is skipped.
	All bool
}

// Facts is all that a build knows of the machine or the project.
type Facts struct {
	Project bool
	// Targets are in the order of the Machine's agents and then by ID.
	Targets []emitters.Target
	// Repository is nil for a user's homes.
	Repository *Repository
	// Unread holds the error for each file that could not be read. The facts from such a file are missing, so a caller
	// must stop (see Err), unless it reports these errors to the user itself.
	Unread map[generations.Path]error
}

// Err returns an error if some facts are missing.
func (f Facts) Err() error {
	if len(f.Unread) == 0 {
		return nil
	}
	first := slices.Min(slices.Collect(maps.Keys(f.Unread)))
	return fmt.Errorf("cannot tell what the agents load from %s: %w", first, f.Unread[first])
}

// Gather finds the targets, and reads the facts about each.
func Gather(m Machine, w Wanted) (Facts, error) {
	for _, id := range w.Agents {
		if !m.Agents.Has(id) {
			return Facts{}, fmt.Errorf("unknown agent %q; the agents are %s", id, strings.Join(m.Agents.IDs(), ", "))
		}
	}
	if err := m.Agents.Decode(w.Agents); err != nil {
		return Facts{}, err
	}
	m.unread, m.wrote = map[generations.Path]error{}, w.Wrote
	facts := Facts{Project: m.Site.Project != "", Unread: m.unread}
	for _, id := range m.Agents.IDs() {
		if !slices.Contains(w.Agents, id) {
			continue
		}
		switch agent := m.Agents.Find(id); {
		case facts.Project:
			facts.Targets = append(facts.Targets, emitters.Target{
				Agent: agent, Home: agent.Project.Home, Project: true,
			})
		default:
			targets, err := m.targets(agent, w)
			if err != nil {
				return Facts{}, err
			}
			facts.Targets = append(facts.Targets, targets...)
		}
	}
	for i, t := range facts.Targets {
		facts.Targets[i].Skipped = t.Skipped && !slices.ContainsFunc(facts.Targets, func(other emitters.Target) bool {
			return !other.Skipped && other.MayCreate(t.Home)
		})
	}
	m.inspect(facts.Targets)
	if facts.Project {
		var err error
		facts.Repository, err = m.Repository()
		return facts, err
	}
	return facts, nil
}

// homes collects one agent's targets.
type homes struct {
	agent   *emitters.Agent
	rule    emitters.Home // how to find the agent's home on this operating system
	targets []emitters.Target
}

// add adds a home, or adds profiles to a home that is already listed. "" means the standard home.
func (h *homes) add(home generations.Path, profiles ...string) {
	t := emitters.Target{Agent: h.agent, Home: home, Custom: true}
	if standard := h.rule.Standard; home == "" || home == standard && !h.rule.VariableAlwaysMoves {
		t.Home, t.Custom = standard, false
	}
	i := slices.IndexFunc(h.targets, func(other emitters.Target) bool { return other.ID() == t.ID() })
	if i < 0 {
		i, h.targets = len(h.targets), append(h.targets, t)
	}
	h.targets[i].Profiles = slices.Compact(slices.Sorted(slices.Values(append(h.targets[i].Profiles, profiles...))))
}

func (m Machine) targets(agent *emitters.Agent, w Wanted) ([]emitters.Target, error) {
	found := homes{agent: agent, rule: agent.Home.On(m.OS)}
	named, err := m.namedHome(found.rule)
	if err != nil {
		return nil, err
	}
	var defaultProfiles []string // the profiles that name no home of their own
	isProfile := false
	for _, p := range w.Profiles {
		switch {
		case p.Agent != agent.ID:
		case p.Home == "":
			defaultProfiles = append(defaultProfiles, p.Name)
		default:
			home := m.Site.Short(m.Site.Abs(p.Home))
			isProfile = isProfile || named != "" && (home == named || m.sameFile(home, named))
			found.add(home, p.Name)
		}
	}
	// isProfile means that the agent's variable, such as CLAUDE_CONFIG_DIR, names a profile's home, as in a shell for
	// that profile. The variable then does not replace the standard home, so that every shell gives the same targets.
	// The standard home is left out only if it does not exist and no profile uses it.
	if !isProfile {
		found.add(named, defaultProfiles...)
	} else if defaultProfiles != nil || m.exists(found.rule.Standard) {
		found.add("", defaultProfiles...)
	}
	found.remember(w.Remembered, defaultProfiles)
	slices.SortFunc(found.targets, func(a, b emitters.Target) int { return strings.Compare(a.ID(), b.ID()) })
	if !w.All {
		m.markSkipped(found)
	}
	return found.targets, nil
}

// remember adds the homes of the live generation, whatever the agent's variable says now. It skips a home that came
// only from a profile's config_dir: if the source still has that profile, the caller has added the home.
func (h *homes) remember(targets []generations.Target, defaultProfiles []string) {
	for _, t := range targets {
		isGone := func(profile string) bool { return !slices.Contains(defaultProfiles, profile) }
		kept := slices.DeleteFunc(slices.Clone(t.Profiles), isGone)
		switch {
		case t.Agent != h.agent.ID || t.Skipped:
		case !t.Custom:
			h.add("", kept...)
		case len(t.Profiles) == 0 || len(kept) > 0:
			h.add(t.Home, kept...)
		}
	}
}

// markSkipped sets Skipped for each home that does not exist. It skips none if the agent's program is on PATH. It does
// not skip a profile's home if another home of the agent exists.
func (m Machine) markSkipped(found homes) {
	var absent []*emitters.Target
	for i, t := range found.targets {
		if !m.exists(t.Home) {
			absent = append(absent, &found.targets[i])
		}
	}
	if absent == nil || found.agent.Skills.Common || slices.ContainsFunc(found.agent.Programs, m.onPath) {
		return
	}
	for _, t := range absent {
		t.Skipped = len(t.Profiles) == 0 || len(absent) == len(found.targets)
	}
}

// namedHome returns the home that the agent's variable, such as CLAUDE_CONFIG_DIR, names. It returns "" if the variable
// is unset.
func (m Machine) namedHome(rule emitters.Home) (generations.Path, error) {
	dir, err := m.directory(rule.Variable)
	if dir == "" || err != nil {
		return "", err
	}
	if !rule.BelowOnce || filepath.Base(dir) != rule.Below {
		dir = filepath.Join(dir, rule.Below)
	}
	return m.Site.Short(dir), nil
}

// directory returns the absolute directory in a variable, or "" if it is unset.
func (m Machine) directory(variable string) (string, error) {
	if variable == "" {
		return "", nil
	}
	switch value := m.Getenv(variable); {
	case filepath.IsAbs(value) || value == "~" || strings.HasPrefix(value, "~/"):
		return m.Site.Abs(generations.Path(value)), nil
	case value == "" || strings.HasPrefix(variable, "XDG_"): // the XDG specification ignores a relative path
		return "", nil
	default:
		return "", fmt.Errorf("%s is the relative path %q, so it names another home in every directory; "+
			"make it absolute", variable, value)
	}
}

// recordError adds an error from reading a path to Facts.Unread. It ignores the errors that mean "no such file", since
// the agent finds no file there either. It also ignores a link out of a project, which cinch never follows.
func (m Machine) recordError(path generations.Path, err error) {
	noFile := []error{fs.ErrNotExist, syscall.ENOTDIR, syscall.ELOOP, disk.ErrIrregular, generations.ErrOutside}
	if err != nil && !slices.ContainsFunc(noFile, func(kind error) bool { return errors.Is(err, kind) }) {
		m.unread[path] = err
	}
}

func (m Machine) exists(path generations.Path) bool {
	_, err := os.Lstat(m.Site.Abs(path))
	m.recordError(path, err)
	return err == nil || m.unread[path] != nil
}

func (m Machine) sameFile(a, b generations.Path) bool {
	first, errA := os.Stat(m.Site.Abs(a))
	second, errB := os.Stat(m.Site.Abs(b))
	m.recordError(a, errA)
	m.recordError(b, errB)
	return errA == nil && errB == nil && os.SameFile(first, second)
}

// onPath reports whether a program is on PATH. Like a shell, it skips a directory that it cannot search.
func (m Machine) onPath(program string) bool {
	return slices.ContainsFunc(filepath.SplitList(m.Getenv("PATH")), func(dir string) bool {
		info, err := os.Stat(filepath.Join(dir, program))
		return filepath.IsAbs(dir) && err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0
	})
}
