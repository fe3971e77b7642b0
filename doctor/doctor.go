// Package doctor looks for problems that keep a setup from working: in cinch's own state, and in every file that
// the agents read, whoever wrote it. It changes nothing and runs nothing. Of the values in an agent's file, it
// quotes only the names of programs, events and variables.
package doctor

import (
	"fmt"
	"slices"
	"strings"

	"cinch/capture/homes"
	"cinch/emitters/frontmatter"
	"cinch/generations"
	"cinch/internal/secret"
	"cinch/switch/scope"
)

// Name names a check.
type Name string

// The checks that `cinch doctor` runs.
const (
	Source             Name = "source"
	Ledger             Name = "ledger"
	Pending            Name = "pending"
	Lock               Name = "lock"
	Store              Name = "store"
	Drift              Name = "drift"
	BrokenSymlink      Name = "broken-symlink"
	IgnoredFile        Name = "ignored-file"
	UnknownEvent       Name = "unknown-event"
	TimeoutUnit        Name = "timeout-unit"
	StalePath          Name = "stale-path"
	DuplicateHook      Name = "duplicate-hook"
	HookTrust          Name = "hook-trust"
	DuplicateSkill     Name = "duplicate-skill"
	SkillBudget        Name = "skill-budget"
	HiddenInstructions Name = "hidden-instructions"
	ServerProgram      Name = "server-program"
	ServerVariable     Name = "server-variable"
)

// checks lists the checks in the order in which they are reported. okMessage is shown for a check that finds nothing.
var checks = [...]struct {
	name      Name
	okMessage string
}{
	{Source, "the source builds"},
	{Ledger, "the ledger is readable"},
	{Pending, "no switch or registration is half done"},
	{Lock, "nobody holds the lock"},
	{Store, "every generation is complete"},
	{Drift, "every entry is as cinch left it"},
	{BrokenSymlink, "no link is broken"},
	{IgnoredFile, "the agents can read their files"},
	{UnknownEvent, "every hook has an event that its agent knows"},
	{TimeoutUnit, "no timeout looks like seconds taken for milliseconds"},
	{StalePath, "no hook names a path that is missing"},
	{DuplicateHook, "no hook is there twice"},
	{HookTrust, "no hook waits for trust"},
	{DuplicateSkill, "no skill is loaded twice"},
	{SkillBudget, "no list of skills is over its agent's budget"},
	{HiddenInstructions, "no file or setting hides or cuts instructions"},
	{ServerProgram, "no server lacks its program"},
	{ServerVariable, "no server lacks a variable"},
}

// Level says how bad a finding is.
type Level string

// The levels. Error means that cinch or an agent cannot use something at all, such as a file that does not parse.
const (
	OK    Level = "ok"
	Warn  Level = "warn"
	Error Level = "error"
)

// Check is one finding, or a statement that a check found nothing.
type Check struct {
	Check   Name   `json:"check"`
	Level   Level  `json:"level"`
	Message string `json:"message"`
	Remedy  string `json:"remedy"`
	// Harnesses lists the agents that the finding is about. Path is the file that it is about, if any.
	Harnesses []string `json:"harnesses"`
	Path      string   `json:"path,omitzero"`
}

// Report is the outcome of all checks.
type Report struct {
	Clean  bool    `json:"clean"`
	Checks []Check `json:"checks"`
	// Notes are worth knowing, but are not problems.
	Notes []string `json:"notes"`
}

// Input has the homes, the source and the state that Examine checks.
type Input struct {
	Scope *scope.Scope
	// Fresh is a new build of the source, or nil. SourceErr says why the source did not load or build.
	Fresh     *scope.Request
	SourceErr error
	// Homes lists the homes to examine. In a project, User lists the user's homes, because an agent runs the user's
	// hooks as well as the project's.
	Homes, User []*homes.Home
	// Owner and Agents, if set, limit the check for drift to the entries of this owner and these agents.
	Owner  string
	Agents []string
	// Markers are texts that identify a hook: two commands that contain a marker count as the same hook.
	Markers []string
	// AllNotes includes the notes that a switch has already shown.
	AllNotes bool
}

// checker is one run of the checks.
type checker struct {
	Input
	site  generations.Site
	owned *homes.Owned
	// served holds the IDs of the targets that cinch sets up, for any owner.
	served map[string]bool
	// written holds the paths of cinch's entries as their manifests have them, with no symlink resolved.
	written map[generations.Path]bool
	// found lists the findings of each check, and known indexes them by their text.
	found map[Name][]*finding
	known map[string]*finding
	// okMessages replaces the okMessage of some checks.
	okMessages map[Name]string
	notes      []string
	programs   map[string]bool // caches whether each program is on PATH
	// skillFronts caches parsed front matter by the text of a SKILL.md, since many agents read the same skills.
	skillFronts map[string]frontmatter.Document
}

// finding is a Check that several agents may share.
type finding struct {
	Check
	targets []string
}

// Examine runs every check.
func Examine(in Input) Report {
	c := &checker{
		Input: in, site: in.Scope.Site, served: map[string]bool{}, written: map[generations.Path]bool{},
		found: map[Name][]*finding{}, known: map[string]*finding{}, okMessages: map[Name]string{},
		programs: map[string]bool{}, skillFronts: map[string]frontmatter.Document{},
	}
	c.checkSource()
	c.checkState()
	for _, h := range in.Homes {
		c.checkHooks(h)
		c.checkSkills(h)
		c.checkInstructions(h)
		c.checkServers(h)
		c.checkFiles(h)
	}
	return c.report()
}

// add records a finding. The target and the path may each be "". Findings with the same text are merged into one
// for all their targets.
func (c *checker) add(name Name, level Level, target string, path generations.Path, message, remedy string) {
	message = secret.Mask(message)
	key := string(name) + "\x00" + message + "\x00" + remedy
	f := c.known[key]
	if f == nil {
		f = &finding{Check: Check{Check: name, Level: level, Message: message, Remedy: secret.Mask(remedy)}}
		if path != "" {
			f.Path = c.site.Abs(path)
		}
		c.known[key], c.found[name] = f, append(c.found[name], f)
	}
	if agent, _, _ := strings.Cut(target, "@"); target != "" && !slices.Contains(f.targets, target) {
		f.targets = append(f.targets, target)
		if !slices.Contains(f.Harnesses, agent) {
			f.Harnesses = append(f.Harnesses, agent)
		}
	}
}

func (c *checker) report() Report {
	r := Report{Clean: len(c.known) == 0, Notes: c.notes}
	for _, check := range checks {
		if message, replaced := c.okMessages[check.name]; replaced {
			check.okMessage = message
		}
		if len(c.found[check.name]) == 0 {
			r.Checks = append(r.Checks, Check{Check: check.name, Level: OK, Message: check.okMessage})
		}
		for _, f := range c.found[check.name] {
			if len(f.targets) > 0 {
				f.Message = strings.Join(f.targets, ", ") + ": " + f.Message
			}
			r.Checks = append(r.Checks, f.Check)
		}
	}
	return r
}

// remedyFor returns the advice in how. If owner is set, cinch wrote the faulty entry, so remedyFor adds that the change
// must be made in that owner's source.
func (c *checker) remedyFor(owner, how string) string {
	if owner == "" {
		return how
	}
	return fmt.Sprintf("%s; it belongs to %s, so change that source and switch", how, generations.OwnerInWords(owner))
}

// errorText returns an error's text with ~ for the home.
func (c *checker) errorText(err error) string {
	return strings.ReplaceAll(" "+err.Error(), " "+strings.TrimSuffix(c.site.Home, "/")+"/", " ~/")[1:]
}
