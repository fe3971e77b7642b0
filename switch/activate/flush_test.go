package activate_test

import (
	"testing"
)

// likeMacOS cannot sync a whole file system, and counts the flushes of the drive.
type likeMacOS struct {
	*faulty
	flushes int
}

func (f *likeMacOS) FlushDrive(string) error {
	f.flushes++
	return nil
}

func TestDriveIsFlushedOnceForEachBarrier(t *testing.T) {
	t.Parallel()
	needsExchange(t)
	w := newWorld(t, machine{lacks: lacks{syncAll: true}})
	for _, c := range []struct {
		name    string
		command command
		flushes int
	}{
		{"a first switch", switchTo(1), 3},
		{"a switch that changes nothing", switchTo(1), 0},
		{"a switch that also removes an empty directory", switchTo(2), 4},
	} {
		f := &likeMacOS{faulty: w.fs()}
		check(w.run(f, c.command))
		if f.flushes != c.flushes {
			t.Errorf("%s flushed the drive %d times, want %d", c.name, f.flushes, c.flushes)
		}
	}
}
