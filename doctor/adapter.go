package doctor

import (
	"path/filepath"
	"slices"

	"cinch/emitters"
	"cinch/emitters/hook"
	"cinch/internal/disk"
	"cinch/switch/plan"
	"cinch/switch/scope"
)

// AdapterFault says what is wrong with the adapter, the copy of cinch that live hooks and servers run, or returns "".
// It also returns "" if no live entry needs the adapter, or if nothing has been switched on this machine, as in a fresh
// checkout of a project in CI.
func AdapterFault(s *scope.Scope, p *plan.Plan) string {
	startsCinch := func(e *plan.Entry) bool { return e.Action != plan.Add && emitters.StartsCinch(*e.Entry) }
	isSwitched := p.Ledger.Owner(p.Generation.Manifest.Owner).History.Current != 0
	if !isSwitched || !slices.ContainsFunc(p.Entries, startsCinch) {
		return ""
	}
	path := filepath.Join(s.State, hook.AdapterPath)
	var fault string
	switch copied, err := disk.Stat(path); {
	case err != nil:
		fault = "cannot be examined (" + err.Error() + ")"
	case copied.Type == disk.Absent:
		fault = "is missing"
	case copied.Type != disk.Regular || !copied.Exec() || copied.Size == 0:
		fault = "cannot be run"
	default:
		return ""
	}
	return "the copy of cinch at " + string(s.Site.Short(path)) + " " + fault +
		", so guards are not fully enforced and servers get no secrets"
}
