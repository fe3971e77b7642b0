package workspace

import (
	"cmp"
	"errors"
	"slices"
	"sync"

	"go.uber.org/zap"
	"golang.org/x/sync/errgroup"

	"cinch/capture/homes"
	"cinch/generations"
	"cinch/generations/content"
	"cinch/internal/disk"
	"cinch/switch/plan"
	"cinch/switch/scope"
)

// Goal is what a change of the live files is for: a Switch, a Rollback or an Uninstall.
type Goal interface {
	// request locks the scope, unless this is a dry run, and finds the generation to make live.
	request(w *Workspace, dryRun bool) (scope.Request, error)
}

// Change is a planned switch, rollback or uninstall and, after CarryOut, its outcome.
type Change struct {
	*scope.Transaction
	// IsRollback is set if the goal is a Rollback. It is set even if --agent limits the rollback to some agents,
	// although such a rollback adds a new generation as a switch does.
	IsRollback bool
	DryRun     bool
	// OtherSource is set if the change would remove what another source installed. The change is then refused, unless
	// the caller clears the field because the user has agreed.
	OtherSource *OtherSource
	// Replaced is the number of the generation that was current before.
	Replaced int
	// Err is set by CarryOut. It is nil, a plan.ErrRefused, or a scope.ErrRegistration (an agent's own command for a
	// plugin failed).
	Err error

	// trustNotes, if set, returns notes about the hooks that an agent did not trust before the change.
	trustNotes func() []string
}

// PlanChange plans how to reach a goal. Unless this is a dry run, the scope stays
// locked until Close.
func (w *Workspace) PlanChange(goal Goal, choices plan.Choices, dryRun bool) (*Change, error) {
	r, err := goal.request(w, dryRun)
	if err != nil {
		return nil, err
	}
	r.Choices = choices
	if !dryRun {
		if err := w.clearConflictMarkers(r.Generation, choices); err != nil {
			return nil, err
		}
	}
	trustNotes := w.checkTrust(r.Generation)
	done := w.Progress("Comparing")
	t, err := w.scope.Plan(w.Ctx, r)
	done()
	w.Log.Debug("planned", zap.Error(err))
	if _, isSwitch := goal.(Switch); isSwitch && err == nil {
		err = w.refusePersonalText(t)
	}
	if err != nil {
		return nil, err
	}
	c := &Change{Transaction: t, DryRun: dryRun, Replaced: currentNumber(t.Plan), trustNotes: trustNotes}
	_, c.IsRollback = goal.(Rollback)
	if goal, ok := goal.(Switch); ok && goal.Generation == "" {
		c.OtherSource, err = findOtherSource(t.Plan, r.Source)
	}
	return c, err
}

// Refusal is a plan.ErrRefused that says why the change cannot be made, or nil.
func (c *Change) Refusal() error {
	if c.OtherSource != nil {
		return c.OtherSource
	}
	return c.Transaction.Refusal()
}

// CarryOut applies a change. For a dry run it does everything up to the first write. A plan.ErrRefused
// or a scope.ErrRegistration is stored in c.Err, because the caller still has entries to report. Any
// other error is returned.
func (w *Workspace) CarryOut(c *Change) error {
	if c.Err = c.Refusal(); c.Err != nil {
		return nil
	}
	newAgentNotes := notesForNewAgents(c, w.Agents)
	defer func() {
		needsTrust := func(e *plan.Entry) bool { return e.Trust != nil }
		if c.trustNotes == nil || slices.ContainsFunc(Changing(c.Plan), needsTrust) {
			c.trustNotes = w.checkTrust(c.Generation)
		}
		c.Notes = slices.Concat(c.Notes, newAgentNotes, weakerGuardNotes(c), turnedOffNotes(c), c.trustNotes())
	}()
	if c.DryRun {
		_, err := c.Work()
		return err
	}
	// Copying the adapter takes about as long as staging the entries, so the two run side by side.
	var installing errgroup.Group
	generation := c.Generation
	installing.Go(func() (err error) {
		defer disk.CatchPanic(&err)
		return w.installAdapter(generation)
	})
	c.Prepare = sync.OnceValue(func() error {
		return cmp.Or(homes.SaveBefore(w.scope, w.Machine(w.site), c.Plan), installing.Wait())
	})
	done := w.Progress("Switching")
	err := c.Apply(w.Ctx)
	if err == nil {
		err = c.Prepare() // if there was nothing to write, Apply has not called it
	}
	err = cmp.Or(installing.Wait(), err)
	done()
	w.Log.Debug("applied", zap.Error(err))
	w.NoteRescued(c.Rescued)
	if err := w.linkAdapter(); err != nil {
		w.Note("hooks and secrets will not find cinch where XDG_STATE_HOME is not set: " + err.Error())
	}
	if errors.Is(err, plan.ErrRefused) || errors.Is(err, scope.ErrRegistration) {
		c.Err, err = err, nil
	}
	return err
}

// Refused reports whether conflicts stopped the change.
func (c *Change) Refused() bool { return errors.Is(c.Err, plan.ErrRefused) }

// Made lists the entries that change, except the plugins that the agent's own command could not register or remove.
func (c *Change) Made() []*plan.Entry {
	return slices.DeleteFunc(Changing(c.Plan), func(e *plan.Entry) bool { return c.Unregistered[e.Entry] != "" })
}

// NoEffect reports whether no entry changes, and the current generation stays current.
func (c *Change) NoEffect() bool { return c.Number == currentNumber(c.Plan) && len(c.Made()) == 0 }

// EntriesAfter lists the entries as the change leaves them.
func (c *Change) EntriesAfter() []*plan.Entry {
	after := c.After()
	if len(c.Unregistered) == 0 {
		return after
	}
	for _, e := range c.Entries {
		if reason, pending := c.Unregistered[e.Entry]; pending {
			left := *e
			left.State, left.Detail, left.Action = plan.Pending, reason, plan.Keep
			if e.Action == plan.Remove {
				left.State = plan.Orphaned
			}
			after = slices.DeleteFunc(after, func(done *plan.Entry) bool { return done.Entry == e.Entry })
			after = append(after, &left)
		}
	}
	return after
}

// Clean reports whether the change leaves nothing to do.
func (c *Change) Clean() bool {
	return c.Err == nil && !slices.ContainsFunc(c.EntriesAfter(), NeedsPerson)
}

// Changing lists the entries that a plan does something to.
func Changing(p *plan.Plan) []*plan.Entry {
	return slices.DeleteFunc(slices.Clone(p.Entries), func(e *plan.Entry) bool { return e.Action == plan.Keep })
}

// DroppedFiles lists the files that the update of a directory removes from it: those
// that cinch wrote there, that are still there, and that are no longer wanted. A .env file is never removed.
func DroppedFiles(p *plan.Plan, e *plan.Entry) (names []string, err error) {
	if e.Kind != generations.Tree || e.Action != plan.Update {
		return nil, nil
	}
	sides := e.Sides()
	if sides.Wanted == nil || sides.Written == nil || sides.Written.Kind != generations.Tree {
		return nil, nil
	}
	written, writtenErr := p.Contents().Tree(sides.Written.Content)
	wanted, wantedErr := p.Contents().Tree(sides.Wanted.Content)
	if err := errors.Join(writtenErr, wantedErr); err != nil {
		return nil, err
	}
	for _, file := range written {
		_, isLive := sides.Files.Find(file.Path)
		if _, isWanted := wanted.Find(file.Path); isLive && !isWanted && !content.IsEnvFile(file.Path) {
			names = append(names, file.Path)
		}
	}
	return names, nil
}

// NeedsPerson reports whether an entry is out of sync and the plan leaves it so, which means that the user must act.
func NeedsPerson(e *plan.Entry) bool { return !e.State.Clean() && e.Action == plan.Keep }

// currentNumber is the generation that was current when the plan was made.
func currentNumber(p *plan.Plan) int {
	return p.Ledger.Owner(p.Generation.Manifest.Owner).History.Current
}
