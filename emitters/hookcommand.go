package emitters

import (
	"strings"

	"cinch/emitters/hook"
	"cinch/generations"
)

// HookWrapper marks a hook's command that cinch has wrapped in `sh -c SCRIPT cinch-hook LINE`, without the adapter.
// LINE is the hook's own command, with $HOME in place of the home's path.
const HookWrapper = "cinch-hook"

// command returns the shell command that is written into the agent's file for a binding.
func (h *hookOutput) command(b *binding) string {
	switch {
	case b.isRulesHook():
		return h.AdapterLocation(h.run.bundle).RulesCommand()
	case b.adapted:
		return h.AdapterLocation(h.run.bundle).HookCommand(b.forAdapter())
	case !h.wraps(b) && b.skippedIf == nil:
		// This agent runs hooks from its own copy of the plugin. The placeholder for the user's home is not replaced in
		// that copy, so use $HOME.
		if h.at.Strategy == ByPlugin && h.Agent.Plugin.Copied() {
			return withHomeVariable(b.line)
		}
		return b.line
	}
	script, quote := `exec sh -c "$1"`, generations.ShellWord
	if b.skippedIf != nil {
		script = `[ -z "$` + strings.Join(b.skippedIf, "$") + `" ] || exec echo "{}"; ` + script
	}
	if h.Agent.Hooks.ExpandsVariables || b.skippedIf != nil {
		quote = quoteUnexpanded
	}
	return "sh -c " + quote(script) + " " + HookWrapper + " " + quote(withHomeVariable(b.line))
}

// wraps reports whether the hook's line must be wrapped in `sh -c`. That is so for a script in a project, because the
// line then searches for the script with a POSIX shell loop; see scriptLine.
func (h *hookOutput) wraps(b *binding) bool { return b.Script != nil && h.Project }

// forAdapter describes the hook as the adapter runs it.
func (b *binding) forAdapter() hook.Hook {
	described := hook.Hook{Name: b.Name, Event: b.portable, Timeout: b.Timeout, Line: withHomeVariable(b.line)}
	if b.matcher != nil && b.Matcher == nil {
		described.Tools = b.Tools
	}
	return described
}

// AdapterLocation returns the directory with the hook adapter's files, BUNDLE/adapter/AGENT in the target's home. The
// path includes the agent's id, because two agents may have one home.
func (t *Target) AdapterLocation(bundle string) hook.Location {
	return hook.Location{Dir: string(t.Path(DefinedPath(bundle + "/adapter")).Join(t.Agent.ID)), Project: t.Project}
}

// addAdapterFiles adds the script that starts the hook adapter, and the adapter's config file, if the target has an
// adapted hook or the matcher.
func (h *hookOutput) addAdapterFiles() {
	var origins []generations.Origin
	item := Permissions
	for _, b := range h.bindings {
		if b.adapted && !b.isRulesHook() {
			origins, item = append(origins, b.Origin), Hooks
			h.recordOrigins(b.itemName(), b.Origin)
		}
	}
	if origins = append(origins, h.matcherOrigins...); len(origins) == 0 {
		return
	}
	config := h.adapterConfig()
	config.Guests = h.guests
	files, err := h.AdapterLocation(h.run.bundle).Files(config)
	if err != nil {
		h.fail(origins[0], string(item), "needs the files of the hook adapter, which cinch cannot write: %v", err)
	}
	for _, file := range files {
		h.add(h.run.file(string(item), generations.Path(file.Path), file.Content), origins...)
	}
}

// withHomeVariable replaces the placeholders for the user's home in a shell line with $HOME, quoted as each needs.
func withHomeVariable(line string) string {
	if !hasHomePlaceholder(line) {
		return line
	}
	return strings.NewReplacer(
		generations.HomeInWord, `"$HOME"`, generations.HomeInDouble, "${HOME}", generations.HomeInSingle, `'"$HOME"'`,
	).Replace(line)
}
