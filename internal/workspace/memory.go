package workspace

import (
	"runtime"
	"runtime/debug"

	"cinch/internal/disk"
	"cinch/switch/ledger"
)

// tuneCollector delays the first garbage collection until the heap is larger than an ordinary command needs: 8 MB
// plus 72 times the ledger's size, but at most 40 MB. A command that needs more is working on large files, so after
// the first collection the collector runs more often than Go's default.
func tuneCollector(scope ledger.Dir) {
	const (
		goMinimum    = 4 << 20 // the heap size at which Go first collects, with GOGC=100
		laterPercent = 50
		// From this heap size on, huge pages save more time than it takes to ask the kernel for them.
		largeHeap = 20 << 20
		// As memory use nears this limit, Go collects more often to stay below it.
		softLimit = 512 << 20
	)
	info, _ := disk.Stat(scope.Ledger()) // the size is only a hint; reading the ledger reports the error
	heap := min(8<<20+72*info.Size, 40<<20)
	if heap >= largeHeap {
		debug.SetGCPercent(-1) // or else the block that useHugePages allocates would start a collection
		useHugePages(heap)
	}
	debug.SetGCPercent(int(heap * 100 / goMinimum))
	debug.SetMemoryLimit(softLimit)
	runtime.AddCleanup(new([64]byte), func(percent int) { debug.SetGCPercent(percent) }, laterPercent)
}
