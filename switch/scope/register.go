package scope

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"go.uber.org/zap"

	"cinch/generations"
	"cinch/switch/ledger"
	"cinch/switch/plan"
)

// callLimit is how long one run of an agent's program may take.
const callLimit = 60 * time.Second

// ErrRegistration means that the files are switched, but a registration failed.
var ErrRegistration = errors.New("a registration failed; the files are in place, and the next switch tries it again")

// CommandLine writes a run of a program as a person would type it.
func CommandLine(program string, args []string) string {
	words := []string{filepath.Base(program)}
	for _, arg := range args {
		words = append(words, generations.ShellWord(arg))
	}
	return strings.Join(words, " ")
}

// register runs the agents' commands that register and unregister plugins, one at a time. The committed ledger marks
// each registration as pending, and register clears the mark only after the command has succeeded. So after a crash,
// the next switch runs the command again.
func (t *Transaction) register(ctx context.Context, work *plan.Work) error {
	t.Unregistered = map[*generations.Entry]string{}
	var failure error
	for _, call := range work.Calls {
		reason := plan.NotRun
		if failure == nil {
			reason, failure = t.run(ctx, call)
			if reason != plan.NotRun {
				failure = errors.Join(failure, t.record(call, reason))
			}
		}
		if reason != "" {
			t.Unregistered[call.Entry] = reason
		}
	}
	if failure != nil {
		return fmt.Errorf("%w\n%w", failure, ErrRegistration)
	}
	if work.EmptyFiles != nil && len(t.Unregistered) == 0 {
		if err := t.removeEmptyFiles(ctx, work); err != nil {
			t.scope.Log.Debug("a file that the calls emptied stays", zap.Error(err))
		}
	}
	return nil
}

// removeEmptyFiles removes the files that the agents' commands have left empty. A failure does no harm.
func (t *Transaction) removeEmptyFiles(ctx context.Context, done *plan.Work) error {
	current, err := t.scope.Ledger()
	if err != nil {
		return err
	}
	if work := done.RemoveEmptyFiles(current); work != nil {
		defer t.scope.reread()
		_, err = t.scope.activator().Apply(ctx, work, nil)
	}
	return err
}

// run runs one call. It returns why the registration is still pending, or "" if it is done. A program that is too old
// leaves the registration pending, but is not an error.
func (t *Transaction) run(ctx context.Context, call *plan.Call) (pending string, err error) {
	run := func(args []string) error {
		t.scope.Log.Debug("running", zap.String("command", CommandLine(call.Program, args)))
		if _, err := call.Env.Run(ctx, callLimit, t.Site.Home, call.Program, args...); err != nil {
			return fmt.Errorf("`%s`: %w", CommandLine(call.Program, args), err)
		}
		return nil
	}
	if len(call.Probe) > 0 {
		if err := run(call.Probe); ctx.Err() != nil {
			return plan.NotRun, ctx.Err()
		} else if err != nil {
			return fmt.Sprintf("%s is too old for plugins; update it (%s)", filepath.Base(call.Program), err), nil
		}
	}
	for _, args := range call.Args {
		if err := run(args); err != nil {
			return err.Error(), err
		}
	}
	return "", nil
}

// record writes the result of a call to the ledger. pending is "" if the call succeeded.
func (t *Transaction) record(call *plan.Call, pending string) error {
	isCallsRecord := func(r ledger.Record) bool {
		return r.Kind == generations.Registration && r.Path == call.Entry.Path && slices.Equal(r.Key, call.Entry.Key)
	}
	return t.scope.Update(t.Generation.Manifest.Owner, func(own *ledger.Owner) {
		own.Records = slices.Clone(own.Records)
		if call.Remove && pending == "" {
			own.Records = slices.DeleteFunc(own.Records, isCallsRecord)
		} else if i := slices.IndexFunc(own.Records, isCallsRecord); i >= 0 {
			own.Records[i].Pending = pending
		}
	})
}
