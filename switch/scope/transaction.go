package scope

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"go.uber.org/zap"

	"cinch/generations"
	"cinch/internal/disk"
	"cinch/switch/ledger"
	"cinch/switch/live"
	"cinch/switch/plan"
	"cinch/switch/shared"
)

// Request asks for a generation to be made live.
type Request struct {
	Generation *generations.Generation
	// From is the generation's number, or nil if the generation is a fresh build or was never live.
	From *int
	// Rollback makes From the current number again, instead of adding a new number to the history.
	Rollback bool
	// Uninstall marks an uninstall. In the targets that Generation does not have, the switch then also restores the
	// user's content that cinch had adopted or imported.
	Uninstall bool
	// HandOver makes an uninstall leave the entries in place, as the user's own (`uninstall --keep`).
	HandOver bool
	// Only, if set, picks the targets to switch; the others keep what they have.
	Only    func(generations.Target) bool
	Choices plan.Choices
	// Claims are added to the owner's claims for this switch only. They are not saved in the ledger.
	Claims []ledger.Claim
	// Source is the source's file, and Protected lists the real paths of its contents, which a switch must not write
	// to. If Source is "", both are taken from the owner's last switch.
	Source    string
	Protected []string
	// Provenance returns the message and git commit to note in the history. It is called only if the switch adds a
	// generation to the history or the plan is saved, and may be nil.
	Provenance func() generations.Provenance
}

// Transaction is a planned switch. It holds no lock or file, so one that is not applied needs no cleanup.
type Transaction struct {
	*plan.Plan
	// Request is the caller's request. This field shadows the embedded Plan.Request, which is derived from it.
	Request Request
	// Adds is set if the switch adds a new generation number to the history.
	Adds bool
	// Revived is not 0 if the switch brings back a generation that a rollback had undone. It is the number that the
	// generation had before that rollback.
	Revived int
	// Rescued lists the ids of backups that Apply made because another program wrote a file during the switch.
	Rescued []string
	// Unregistered has the registrations that Apply could not add or remove, each with the reason.
	Unregistered map[*generations.Entry]string
	// Prepare, if set, is the caller's own work that must succeed before any live file changes, such as installing the
	// copy of cinch that hooks run. It runs while the switch is staged: once for each try, and not at all if there is
	// nothing to write.
	Prepare func() error

	scope   *Scope
	own     *ledger.Owner
	managed func() (*live.Chezmoi, error)
	// pinned makes Apply fail, and not plan again, if another program changes an entry. It is set for a plan that
	// the user has already seen in a dry run.
	pinned bool
}

// Status plans a switch only to show it. Unlike Plan, it does not run chezmoi to ask which files it manages.
func (s *Scope) Status(r Request) (*Transaction, error) { return s.transaction(r, nil) }

// Plan plans a switch. It writes nothing; only Apply needs the scope locked.
func (s *Scope) Plan(ctx context.Context, r Request) (*Transaction, error) {
	return s.transaction(r, s.Managed(ctx))
}

// Managed returns a function that asks chezmoi, at most once, which files it manages.
func (s *Scope) Managed(ctx context.Context) func() (*live.Chezmoi, error) {
	return sync.OnceValues(func() (*live.Chezmoi, error) { return live.AskChezmoi(ctx, s.Env, s.Site.Home) })
}

func (s *Scope) transaction(r Request, managed func() (*live.Chezmoi, error)) (*Transaction, error) {
	own, err := s.Owner(r.Generation.Manifest.Owner)
	if err != nil {
		return nil, err
	}
	// A stored generation comes without its origins, which say which items are private.
	if r.Generation.Origins == nil {
		if n := own.History.Latest(r.Generation.ID()); n != nil && n.Private {
			if r.Generation.Origins, err = s.Store.Origins(n.Origins); err != nil {
				return nil, err
			}
		}
	}
	if r.Only != nil && !r.Uninstall {
		if err := s.narrow(&r, own); err != nil {
			return nil, err
		}
	}
	if err := repeatHandOver(&r, &own.History); err != nil {
		return nil, err
	}
	if r.Source == "" {
		r.Source, r.Protected = own.Source, own.Protected
	}
	t := &Transaction{Request: r, scope: s, own: own, managed: managed}
	return t, t.replan()
}

// narrow prepares a request that has Only set. It replaces r.Generation with a mixture: the chosen targets get the
// requested entries, and the others keep those of the current generation.
func (s *Scope) narrow(r *Request, own *ledger.Owner) error {
	whole := r.Generation
	isLeftOut := func(t generations.Target) bool { return !r.Only(t) }
	if !slices.ContainsFunc(slices.Concat(whole.Manifest.Targets, own.Targets, own.OldTargets), isLeftOut) {
		r.Only = nil
		return nil
	}
	current, err := s.currentWithOrigins(whole.Manifest.Owner, own)
	if err != nil {
		return err
	}
	if r.Generation, err = whole.Splice(current, r.Only); err != nil {
		return err
	}
	// If a rollback of only some targets gives a mixture of two generations, that mixture needs a new number.
	r.Rollback = r.Rollback && r.Generation.ID() == whole.ID()
	return nil
}

// currentWithOrigins opens the current generation with its Origins (where in the source each item is written), so that
// entries which are copied into a new generation keep their origins.
func (s *Scope) currentWithOrigins(owner string, own *ledger.Owner) (*generations.Generation, error) {
	g, err := s.Current(owner)
	if n := own.History.Get(own.History.Current); err == nil && n != nil && !n.Origins.IsZero() {
		g.Origins, _ = s.Store.Origins(n.Origins) // only `cinch explain` needs origins, so ignore an error
	}
	return g, err
}

func (t *Transaction) replan() error {
	s, r := t.scope, t.Request
	current, err := s.Ledger()
	if err != nil {
		return err
	}
	request := plan.Request{
		Site: s.Site, Env: s.Env, Ledger: current, Backups: s.Backups, Store: s.Store, Generation: r.Generation,
		BackTo: r.From, Uninstall: r.Uninstall, Only: r.Only, Choices: r.Choices,
		Source: r.Source, Protected: r.Protected, Managed: t.managed, Reader: s.reader, HandOver: r.HandOver,
		Claims: r.Claims, HasUnstagedEdit: s.HasUnstagedEdit,
	}
	if t.Plan, err = plan.Make(request); t.Plan != nil {
		t.chooseNumber()
		t.logDecisions()
	}
	return err
}

// chooseNumber sets the number that is current after the switch, and whether that number is new.
func (t *Transaction) chooseNumber() {
	r, history := t.Request, &t.own.History
	now := history.Get(history.Current)
	removesAll := r.Uninstall || r.From != nil && *r.From == 0
	switch {
	case now == nil && removesAll && t.Settled():
		t.Adds, t.Number = false, 0 // there was nothing to take out
	case r.Rollback:
		t.Adds, t.Number = false, *r.From
	case now != nil && now.ID == r.Generation.ID():
		t.Adds, t.Number = false, history.Current
	default:
		t.Adds, t.Number = true, history.Last+1
		if earlier := history.Latest(r.Generation.ID()); earlier != nil && earlier.RolledBack {
			t.Revived = earlier.Number
		}
	}
}

func (t *Transaction) logDecisions() {
	for i := 0; t.scope.Log.Level() == zap.DebugLevel && i < len(t.Entries); i++ {
		e := t.Entries[i]
		t.scope.Log.Debug("decided", zap.String("entry", e.ID()), zap.String("state", string(e.State)),
			zap.String("action", cmp.Or(string(e.Action), "keep")), zap.String("reason", e.Reason()))
	}
}

// Pin makes Apply fail, and not plan again, if another program changes an entry.
func (t *Transaction) Pin() { t.pinned = true }

// Choose plans again with other choices.
func (t *Transaction) Choose(choices plan.Choices) error {
	t.Request.Choices = choices
	return t.replan()
}

// Idle reports whether Apply would leave both the live files and the current generation as they are.
func (t *Transaction) Idle() bool {
	return !t.Adds && t.Number == t.own.History.Current &&
		!slices.ContainsFunc(t.Entries, func(e *plan.Entry) bool { return e.Action != plan.Keep })
}

// NewNotes lists the generation's notes that no earlier switch has shown.
func (t *Transaction) NewNotes() []generations.Note {
	shown := map[generations.Note]bool{}
	for _, note := range t.own.Notes {
		shown[note] = true
	}
	wasShown := func(note generations.Note) bool { return shown[note] }
	return slices.DeleteFunc(slices.Clone(t.Generation.Manifest.Notes), wasShown)
}

// maxReplans bounds how often a switch starts over because another program has
// changed one of its entries.
const maxReplans = 3

// ErrNotLocked means that Apply was called on a scope that is not locked.
var ErrNotLocked = errors.New("the scope must be locked before the switch is planned")

// Apply makes the switch, all or nothing, and then runs its registrations. It
// fails with plan.ErrRefused if a conflict has no choice. If another program
// changes an entry meanwhile, Apply plans again, so read the plan afterwards.
func (t *Transaction) Apply(ctx context.Context) error {
	if current, err := t.scope.Ledger(); err != nil || !t.scope.locked() || current != t.Ledger {
		return errors.Join(err, ErrNotLocked)
	}
	for try := 0; ; try++ {
		if err := t.Refusal(); err != nil {
			return err
		}
		if t.Idle() && t.Settled() && !t.pinned && (t.Number == 0 || t.sameSource()) {
			return nil
		}
		work, err := t.Work()
		if err == nil {
			err = t.activate(ctx, work)
		}
		if err == nil {
			return t.register(ctx, work)
		}
		if !errors.Is(err, shared.ErrChanged) || ctx.Err() != nil || t.pinned || try == maxReplans {
			return err
		}
		t.scope.reader = &live.Reader{}
		if err := t.replan(); err != nil {
			return err
		}
	}
}

func (t *Transaction) sameSource() bool {
	return t.own.Source == t.Request.Source && slices.Equal(t.own.Protected, t.Request.Protected)
}

func (t *Transaction) activate(ctx context.Context, work *plan.Work) error {
	s, r := t.scope, t.Request
	next := work.Ledger.Owners[t.Generation.Manifest.Owner]
	next.Source, next.Protected = r.Source, r.Protected
	var store func(*disk.Batch, string) error
	if t.Adds {
		store = func(batch *disk.Batch, temp string) error {
			n := generations.Numbered{ID: r.Generation.ID(), Time: time.Now().Truncate(time.Second)}
			n.Uninstall, n.HandOver, n.Private = r.Uninstall, r.HandOver, r.Generation.Origins.HasPrivate()
			var described sync.WaitGroup
			described.Go(func() {
				n.Changes = summarize(t.own.Records, t.Generation.Manifest.Entries)
				if r.Provenance != nil {
					n.Provenance = r.Provenance()
				}
			})
			origins, err := s.put(r.Generation, batch, temp, t.own.Records)
			described.Wait()
			if earlier := t.own.History.Latest(n.ID); origins.IsZero() && earlier != nil {
				origins = earlier.Origins
			}
			n.Origins = origins
			n.Held = next.Held()
			next.History.Add(n)
			return err
		}
	} else {
		next.History.MoveTo(t.Number)
		next.NoteHeld(work.Waiting...)
	}
	activator := s.activator()
	activator.Prepare = t.Prepare
	rescued, err := activator.Apply(ctx, work, store)
	t.Rescued = append(t.Rescued, rescued...)
	if err == nil {
		s.reread()
	}
	return err
}
