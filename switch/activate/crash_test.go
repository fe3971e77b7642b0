package activate_test

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"math/rand/v2"
	"slices"
	"strings"
	"syscall"
	"testing"

	"cinch/switch/activate"
	"cinch/switch/scope"
)

// sampled reports whether case i is to be tried: with every all are, and
// otherwise one in n.
func sampled(every bool, i, n int) bool { return every || i%n == 0 }

// crash is what a death or a power cut leaves.
type crash struct {
	*tape
	what string
	last bool // the command had ended
}

// crashes yields the distinct states that a crash can leave after each of the tape's events, starting at
// from. It simulates the death of the process, a power cut that loses all unsynced writes, one that keeps
// only changes of names, and power cuts that keep a random part.
func crashes(t *tape, from int, every bool) iter.Seq[crash] {
	return func(yield func(crash) bool) {
		seen := map[string]bool{}
		for n := len(t.events); n >= from; n-- {
			last, after := n == len(t.events), "nothing"
			if n > 0 {
				after = t.events[n-1].label
			}
			// The most writes are unsynced just before a barrier.
			beforeBarrier := last || n > 0 && t.events[n].synced != nil && t.events[n-1].synced == nil
			if !sampled(every || beforeBarrier, n, 7) {
				continue
			}
			states := []crash{
				{t.death(n), "death", last},
				{t.powerCut(n, func(event) bool { return false }), "power cut", last},
			}
			seeds := 0
			if *thorough {
				seeds = 2
			}
			if beforeBarrier || *thorough {
				namesKept := t.powerCut(n, func(e event) bool { return e.binds != nil })
				states = append(states, crash{namesKept, "power cut that keeps names", last})
			}
			if beforeBarrier {
				seeds = 8*seeds + 3
			}
			for seed := range seeds {
				random := rand.New(rand.NewPCG(uint64(n), uint64(seed)))
				odds := []float64{0.5, 0.9, 0.2}[seed%3]
				someKept := t.powerCut(n, func(event) bool { return random.Float64() < odds })
				states = append(states, crash{someKept, fmt.Sprint("power cut ", seed), last})
			}
			for _, c := range states {
				if key := c.String(); !seen[key] {
					seen[key] = true
					if c.what += " after " + after; !yield(c) {
						return
					}
				}
			}
		}
	}
}

// survives checks that recovery works after every crash that the tape allows.
func (s *recordedSwitch) survives(t *tape, every bool) (tried int, err error) {
	for c := range crashes(t, 0, every) {
		var want *worldState
		if tried++; c.last {
			want = &s.new
		}
		c.writeToDisk()
		err := s.recovers(s.fs(), want)
		if err != nil {
			return tried, fmt.Errorf("%s: %w", c.what, err)
		}
	}
	return tried, nil
}

func TestCrashAtEveryOperation(t *testing.T) {
	forEachScenario(t, func(t *testing.T, s *recordedSwitch, every bool) {
		tried, err := s.survives(s.whole.tape, every)
		if t.Logf("%d operations, %d cases", len(s.whole.ops), tried); err != nil {
			t.Fatal(err)
		}
	})
}

// The simulator is worth something only if it notices a missing sync.
func TestEachBarrierIsNeeded(t *testing.T) {
	needsExchange(t)
	t.Parallel()
	prepare := func(w *world) { withUserEdits(w); write(w.home+"/.a/old/mine", "") }
	s := recordSwitch(t, machines[0], scenario{"no pruning", prepare, switchTo(2)})
	barriers := s.whole.tape.barriers()
	if len(barriers) != 3 {
		t.Fatalf("%d barriers, want 3", len(barriers))
	}
	for i := range 3 {
		without := s.whole.tape.death(len(s.whole.tape.events))
		without.events = slices.Delete(without.events, barriers[i][0], barriers[i][1])
		if _, err := s.survives(without, false); err == nil {
			t.Errorf("every crash is survived without barrier %d", i+1)
		}
	}
}

var faults = []error{syscall.ENOSPC, syscall.EACCES, syscall.EIO}

// failures yields a hook for each way in which each of ops can fail: once with each error, or permanently.
func failures(ops []op, every bool) iter.Seq2[string, func(op) error] {
	return func(yield func(string, func(op) error) bool) {
		for i, o := range ops {
			for way := range len(faults) + 1 {
				if !*thorough && (way != i%4 || !sampled(every, i, 9)) {
					continue
				}
				err, lasting := faults[way%len(faults)], way == len(faults)
				if !yield(fmt.Sprintf("%v (lasting: %v) at %s", err, lasting, o.name), failing(o.name, err, lasting)) {
					return
				}
			}
		}
	}
}

func TestFailureAtEveryOperation(t *testing.T) {
	forEachScenario(t, func(t *testing.T, s *recordedSwitch, every bool) {
		tried := 0
		for what, hook := range failures(s.whole.ops, every) {
			tried++
			s.start.writeToDisk()
			f := s.fs()
			f.before = hook
			err := s.run(f, s.act)
			var want *worldState
			switch {
			case err == nil:
				want = &s.new
			case !errors.Is(err, activate.ErrNotUndone):
				want = &s.old
				if wrong := s.files().are(s.old.home); wrong != nil {
					t.Fatalf("%s: the switch says %q, but %v", what, err, wrong)
				}
			case !strings.Contains(what, "lasting: true"):
				t.Fatalf("%s: one failure is not undone: %v", what, err)
			}
			if wrong := s.recovers(s.fs(), want); wrong != nil {
				t.Fatalf("%s: the switch says %v: %v", what, err, wrong)
			}
		}
		t.Logf("%d cases", tried)
	})
}

// firstEventOn returns the index of the first event on a path that ends in file.
func firstEventOn(events []event, file string) int {
	return slices.IndexFunc(events, func(e event) bool { return strings.HasSuffix(e.label, file+" #1") })
}

// recoveryPoints lists the moments from which a recovery has different work:
// just before and after each barrier of an ordinary switch, and among the flips.
func (s *recordedSwitch) recoveryPoints() (points []int) {
	events := s.whole.tape.events
	commit := firstEventOn(events, "user/ledger.json")
	staged := firstEventOn(events, "journal.json") + 2
	flipped := firstEventOn(events, "staging/ledger.json")
	if points = []int{flipped, commit + 1}; *thorough {
		points = append(points, 3, staged/2, staged, (2*staged+flipped)/3, (staged+2*flipped)/3, flipped-3)
	}
	return points
}

func TestRecoveryIsItselfInterrupted(t *testing.T) {
	forEachScenario(t, func(t *testing.T, s *recordedSwitch, every bool) {
		tried := 0
		for _, n := range s.recoveryPoints() {
			dead := s.whole.tape.death(n)
			dead.writeToDisk()
			first := s.fs()
			first.tape = dead.death(n)
			check(s.run(first))
			reached := s.side(must(s.look(s.open(nil))))
			for c := range crashes(first.tape, n, every) {
				var want *worldState
				if tried++; c.last {
					want = &reached
				}
				c.writeToDisk()
				if err := s.recovers(s.fs(), want); err != nil {
					t.Fatalf("death after %s, then %s: %v", dead.events[n-1].label, c.what, err)
				}
			}
			for what, hook := range failures(first.ops, every) {
				tried++
				dead.writeToDisk()
				f := s.fs()
				f.before = hook
				_ = s.run(f) // it may do without the operation
				if err := s.recovers(s.fs(), &reached); err != nil {
					t.Fatalf("death after %s, then %s: %v", dead.events[n-1].label, what, err)
				}
			}
		}
		t.Logf("%d cases", tried)
	})
}

// A process that dies leaves writes that are visible but not durable. The next
// one must not rely on them.
func TestPowerCutAfterDeathAndRetry(t *testing.T) {
	forEachScenario(t, func(t *testing.T, s *recordedSwitch, every bool) {
		tried := 0
		for n := range s.whole.tape.events {
			if !sampled(*thorough, n-3, map[bool]int{true: 5, false: 25}[every]) {
				continue
			}
			tried++
			f := s.fs()
			f.tape = s.whole.tape.death(n)
			f.tape.writeToDisk()
			check(s.run(f, s.act))
			f.tape.powerCut(len(f.tape.events), func(event) bool { return false }).writeToDisk()
			if err := s.recovers(s.fs(), &s.new); err != nil {
				t.Fatalf("death before %s: %v", s.whole.tape.events[n].label, err)
			}
		}
		t.Logf("%d cases", tried)
	})
}

func TestCancelAtEveryOperation(t *testing.T) {
	t.Parallel()
	s := recordSwitch(t, machines[0], update)
	undone := 0
	for i, at := range s.whole.ops {
		if !sampled(*thorough, i, 3) {
			continue
		}
		s.start.writeToDisk()
		ctx, cancel := context.WithCancel(context.Background())
		f := s.fs()
		f.after = func(o op) {
			if o.name == at.name {
				cancel()
			}
		}
		want := s.new
		request := scope.Request{Generation: generation(2)}
		if err := s.run(f, func(sc *scope.Scope) error { return apply(ctx, sc, request) }); err != nil {
			want, undone = s.old, undone+1
		}
		cancel()
		if err := must(s.look(s.open(nil))).is(want); err != nil {
			t.Fatalf("cancelled after %s: %v", at.name, err)
		}
	}
	if undone == 0 {
		t.Error("no switch was undone")
	}
}

// gc removes generations and objects, and a build adds objects. A crash in either must not damage the
// generations that stay.
func TestUpkeepIsInterrupted(t *testing.T) {
	t.Parallel()
	s := recordSwitch(t, machines[0], update)
	ctx, start := context.Background(), s.scan()
	f := s.fs()
	f.tape = start.death(0)
	sc := s.open(f)
	if freed := must(sc.Collect(ctx, scope.Retention{Keep: new(1)}, 0)); freed.Generations != 1 {
		t.Fatalf("gc freed %+v", freed)
	}
	check(sc.Put(generation(1)))
	sc.Close()
	for c := range crashes(f.tape, 0, *thorough) {
		c.writeToDisk()
		err := errors.Join(s.recovers(s.fs(), &s.new), s.run(s.fs(), func(sc *scope.Scope) error {
			if _, err := sc.Store.Get(generation(1).ID()); err != nil && c.last {
				return err
			}
			if err := switchTo(1)(sc); err != nil {
				return err
			}
			_, err := s.look(sc)
			return err
		}))
		if err != nil {
			t.Fatalf("%s: %v", c.what, err)
		}
	}
}

// A staging directory that a committed switch could not clear is no reason for
// the next commit of that process to fail, or to seem to succeed.
func TestCommitAfterFailedCleanup(t *testing.T) {
	t.Parallel()
	s := recordSwitch(t, machines[0], update)
	s.start.writeToDisk()
	f := s.fs()
	f.before = failing(s.whole.ops[len(s.whole.ops)-1].name, syscall.EIO, false)
	check(s.run(f, s.act, rollbackTo(1)))
	if now := must(s.look(s.open(nil))); now.number != 1 {
		t.Errorf("generation %d is current, want 1", now.number)
	}
}
