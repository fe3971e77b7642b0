package capture

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"cinch/build"
	"cinch/capture/homes"
	"cinch/emitters"
	"cinch/generations"
	"cinch/internal/value"
	"cinch/switch/document"
	"cinch/switch/plan"
)

// keepSizeLimit handles an agent that reads only the first bytes of a project's instructions, as Codex does. If the
// text is over that limit, a build would raise the limit, and the agent would load more than now. So keepSizeLimit sets
// the limit in [defaults]: the old one, plus the bytes of the markers that cinch puts around its block. The old limit
// is the user's own if that is higher than the agent's, since a project's value replaces the user's.
func (w *writer) keepSizeLimit(file *homes.Instructions) {
	for _, t := range w.readers[file] {
		d := &t.Agent.Instructions
		if !w.adoptsProject() || d.ProjectMaxBytes == 0 || w.hasOwnLimit(t) {
			continue
		}
		limit := w.usersLimit(t.Agent)
		before, readErr := w.site.ReadFile(file.Path, document.MaxSize)
		nested, nestedErr := w.facts.Repository.NestedBytes(t)
		if w.fail(cmp.Or(readErr, nestedErr)); len(before)+nested <= limit {
			continue
		}
		after, err := withMarkers(before, file)
		w.fail(err)
		added := len(after) - len(before)
		if len(before) > limit { // the agent stops reading before the end marker, so count only the start
			added = max(0, bytes.Index(after, before[:limit]))
		}
		w.keptLimits = append(w.keptLimits, t.Agent)
		w.table(string(emitters.Defaults), t.Agent.ID).
			set(value.Number(int64(limit+added)), strings.Split(d.ProjectMaxSetting, ".")...)
	}
}

// usersLimit returns how many bytes of a project's instructions an agent reads for this user: the agent's default, or
// a higher limit from the user's own settings.
func (w *writer) usersLimit(agent *emitters.Agent) int {
	d := &agent.Instructions
	limit := d.ProjectMaxBytes
	own, err := homes.Find(w.ws.Machine(generations.Site{Home: w.site.Home}), w.scope.Reader(), []string{agent.ID}, nil)
	w.fail(err)
	for _, h := range own {
		for _, place := range h.Places(emitters.Settings) {
			setting := homes.Value(h.Document(place.Path), strings.Split(d.ProjectMaxSetting, ".")...)
			if n, err := strconv.Atoi(string(setting)); err == nil {
				limit = max(limit, n)
			}
		}
	}
	return limit
}

// hasOwnLimit reports whether a project's settings say how much of the instructions an agent reads.
func (w *writer) hasOwnLimit(t *emitters.Target) bool {
	return slices.ContainsFunc(w.contents.Settings, func(s *homes.Setting) bool {
		return s.Target.Agent == t.Agent && strings.Join(s.Key, ".") == t.Agent.Instructions.ProjectMaxSetting
	})
}

// withMarkers returns the bytes of a project's file after the first switch has moved its text into a block.
func withMarkers(data []byte, file *homes.Instructions) ([]byte, error) {
	m, err := document.ParseMarkdown(data)
	if err != nil {
		return nil, err
	}
	for _, text := range file.Passages {
		m.CutPassage(text)
	}
	m.Notice = build.NoticeFor(generations.DefaultOwner)
	err = m.SetBlock(generations.DefaultOwner, file.Text+"\n")
	return m.Bytes(), err
}

// sizeLimitNote returns a note if the next switch sets how much a target reads of its instructions.
func (w *writer) sizeLimitNote(t *emitters.Target) string {
	d := &t.Agent.Instructions
	if !slices.ContainsFunc(w.next.Entries, func(e *plan.Entry) bool {
		return e.Action.Writes() && e.Default && e.Target == t.ID() && strings.Join(e.Key, ".") == d.ProjectMaxSetting
	}) {
		return ""
	}
	const reads = "%s reads only the first %d bytes of a project's instructions"
	if !slices.Contains(w.keptLimits, t.Agent) {
		return fmt.Sprintf(reads+" by default. The first switch raises its %s, so that it cuts nothing",
			t.ID(), d.ProjectMaxBytes, d.ProjectMaxSetting)
	}
	return fmt.Sprintf(reads+". It cuts their end now, and will go on doing so. To give it all of them, remove %s "+
		"from the source", t.ID(), w.usersLimit(t.Agent), d.ProjectMaxSetting)
}
