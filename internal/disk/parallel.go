package disk

import (
	"fmt"
	"runtime"
	"runtime/debug"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
)

// Each calls work for every index below n, and stops at the first error. It uses one goroutine for
// each core, since cinch's file work is limited by system calls and not by the drive.
func Each(n int, work func(i int) error) error { return each(runtime.GOMAXPROCS(0), n, work) }

// Panic is a panic that CatchPanic has turned into an error.
type Panic struct {
	Cause string
	// Stack is the stack trace of the goroutine that panicked.
	Stack string
}

func (p *Panic) Error() string { return "internal error: " + p.Cause }

// CatchPanic turns a panic into a *Panic in *err, when deferred. A bug then fails
// like any other error: the switch is undone, and the user sees one line.
func CatchPanic(err *error) {
	if cause := recover(); cause != nil {
		*err = &Panic{Cause: fmt.Sprint(cause), Stack: string(debug.Stack())}
	}
}

func each(workers, n int, work func(i int) error) error {
	var next atomic.Int64
	var group errgroup.Group
	for range min(workers, n) {
		group.Go(func() (err error) {
			defer CatchPanic(&err)
			for i := int(next.Add(1)) - 1; i < n; i = int(next.Add(1)) - 1 {
				if err := work(i); err != nil {
					next.Store(int64(n))
					return err
				}
			}
			return nil
		})
	}
	return group.Wait()
}
