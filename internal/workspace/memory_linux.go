package workspace

import (
	"runtime"

	"golang.org/x/sys/unix"
)

// useHugePages asks the kernel to back the next size bytes of the heap with huge pages. A short command otherwise
// spends a quarter of its time on a page fault for every 4 KB. Go has no setting for this, so the function allocates
// one large block, marks it with madvise, and frees it. Later allocations reuse the block's memory.
func useHugePages(size int64) {
	_ = unix.Madvise(make([]byte, size), unix.MADV_HUGEPAGE) // a kernel without huge pages refuses, which does no harm
	runtime.GC()
}
