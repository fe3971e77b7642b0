package workspace

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"cinch/build/source"
	"cinch/emitters"
	"cinch/emitters/hook/permission"
	"cinch/generations"
	"cinch/generations/content"
	"cinch/internal/disk"
	"cinch/internal/value"
	"cinch/switch/plan"
)

// CallResult is what one agent would do with a tool call, such as running a shell command.
type CallResult struct {
	Harness string `json:"harness"`
	// Target is the id of the agent's home. It equals Harness for the agent's standard home.
	Target   string              `json:"target"`
	Decision permission.Decision `json:"decision"`
	Reason   string              `json:"reason"`
}

// TryCall runs the source's before-tool hooks and permission rules on a tool call, as each agent would. It does not
// make the call itself. text is a shell command or a file's path, depending on kind.
func (w *Workspace) TryCall(kind permission.Kind, text string) (results []CallResult, notes []string, err error) {
	src, err := w.loadSource()
	if err != nil {
		return nil, nil, err
	}
	built, err := w.Build(src, false)
	if err != nil {
		return nil, nil, err
	}
	w.noteMissingAgents(built)
	facts, err := w.Facts(src, false)
	if err != nil {
		return nil, nil, err
	}
	next, err := w.scope.Status(built)
	if err != nil {
		return nil, nil, err
	}
	dir, err := os.Getwd()
	if err != nil {
		return nil, nil, err
	}
	if rest, inHome := strings.CutPrefix(text, "~/"); inHome && kind != permission.Shell {
		text = filepath.Join(w.site.Home, rest)
	}
	w.CatchSignals()
	scripts, err := os.MkdirTemp("", "cinch-hook-test-")
	if err != nil {
		return nil, nil, err
	}
	defer os.RemoveAll(scripts)
	var withoutRules []string
	for i, target := range facts.Targets {
		if target.Skipped || len(w.Agent) > 0 && !slices.Contains(w.Agent, target.Agent.ID) {
			continue
		}
		setup, err := withPersonalGuards(src, &target, &built.Generation.Manifest)
		if err != nil {
			return nil, nil, err
		}
		if off := hooksOffSetting(next.Plan, target, &setup); off != nil {
			setup.Settings = append([]emitters.Setting{*off}, setup.Settings...)
		}
		ownScripts := generations.Path(filepath.Join(scripts, strconv.Itoa(i)))
		guards, err := emitters.GuardsOf(target, setup, src.Contents, ownScripts)
		if err := cmp.Or(err, w.Ctx.Err(), writeScripts(guards.Scripts, src.Contents)); err != nil {
			return nil, nil, err
		}
		trial := guards.Trial
		trial.Kind, trial.Text, trial.Env = kind, text, w.Env
		trial.Place = permission.Place{Dir: dir, Project: cmp.Or(w.site.Project, dir), Home: w.site.Home}
		verdict := guards.Config.Try(trial)
		if verdict.Decision != permission.Deny && len(guards.Missing) > 0 {
			verdict.Reason = strings.TrimSpace(fmt.Sprintf("%s\ncinch cannot run %s in this agent.",
				verdict.Reason, emitters.ShortList(guards.Missing)))
		}
		results = append(results, CallResult{target.Agent.ID, target.ID(), verdict.Decision, verdict.Reason})
		if len(guards.Config.Rules) == 0 {
			withoutRules = append(withoutRules, target.ID())
		}
		notes = append(notes, newGuardsAwaitingTrust(next.Plan, &target, guards.Items)...)
		if guards.MatcherOffBy != "" {
			notes = append(notes, fmt.Sprintf("permissions: %s has only its own rules, which miss some calls, "+
				"because %s turns off its hooks", target.ID(), guards.MatcherOffBy))
		}
		if len(guards.Untried) > 0 {
			notes = append(notes, fmt.Sprintf("%s: not run for %s, because only the agent itself can produce its input",
				emitters.ShortList(guards.Untried), target.ID()))
		}
		if len(guards.UntriedSettings) > 0 {
			const untried = "%s: not tried, since only %s itself can apply that; it may still refuse the call"
			notes = append(notes, fmt.Sprintf(untried, emitters.ShortList(guards.UntriedSettings), target.ID()))
		}
	}
	if 0 < len(withoutRules) && len(withoutRules) < len(results) {
		notes = append(notes, fmt.Sprintf("no deny or ask rule of [permissions] reaches %s; "+
			"see permissions.harnesses, and the notes of `cinch build`", emitters.ShortList(withoutRules)))
	}
	return results, append(notes, w.checkTrust(built.Generation)()...), nil
}

// hooksOffSetting returns the setting by which the user has turned off all hooks in an agent's own config. It returns
// nil if there is no such setting, or if the next switch would overwrite or remove the setting.
func hooksOffSetting(next *plan.Plan, target emitters.Target, setup *emitters.Setup) *emitters.Setting {
	for _, rule := range target.Agent.Hooks.DisabledBy {
		wanted := setup.SettingAt(rule.Key)
		if (wanted == nil || wanted.Default) && next.LeavesOff(rule.In(target.Path(rule.File))) {
			item := emitters.Item{Name: strings.Join(rule.Key, ".")}
			return &emitters.Setting{Item: item, Key: rule.Key, Value: value.JSON(rule.Equals)}
		}
	}
	return nil
}

// withPersonalGuards returns what the source gives a target, plus the hooks, rules and settings from a project's
// personal layer (agentic.local.toml). It adds only the personal items for which built has an entry in that target.
func withPersonalGuards(src *source.Source, t *emitters.Target, built *generations.Manifest) (emitters.Setup, error) {
	setup, err := src.Setup(t.Agent.ID, t.Profiles)
	if err != nil || src.Personal == nil {
		return setup, err
	}
	personal, err := src.Personal.Setup(t.Agent.ID, t.Profiles)
	arrives := func(item string) bool {
		return slices.ContainsFunc(built.Entries, func(e generations.Entry) bool {
			return e.Target == t.ID() && e.Item == emitters.PersonalPrefix+item
		})
	}
	if arrives(string(emitters.Permissions)) {
		setup.Permissions = slices.Concat(setup.Permissions, personal.Permissions)
	}
	for _, h := range personal.Hooks {
		if arrives(emitters.Hooks.Item(h.Name)) {
			setup.Hooks = append(slices.Clip(setup.Hooks), h)
		}
	}
	for _, setting := range personal.Settings {
		if arrives(emitters.Settings.Item(setting.Name)) {
			setup.Settings = append(slices.Clip(setup.Settings), setting)
		}
	}
	return setup, err
}

func writeScripts(scripts []generations.Entry, contents content.Provider) error {
	for _, script := range scripts {
		var err error
		dir, tree, files := script.Path, script.Content, content.Tree(nil)
		if script.Kind == generations.File {
			dir, tree = script.Path.Dir(), content.Hash{}
			files = content.Tree{{Path: script.Path.Base(), Hash: script.Content, Exec: script.Exec}}
		} else if !tree.IsZero() {
			files, err = contents.Tree(tree)
		}
		err = cmp.Or(err, os.MkdirAll(string(dir), 0o700))
		for _, file := range files {
			to := dir.Join(file.Path)
			err = cmp.Or(err, os.MkdirAll(string(to.Dir()), 0o700),
				content.Write(disk.OS{}, string(to), 0o700, contents, tree, file))
		}
		if err != nil {
			return err
		}
	}
	return nil
}
