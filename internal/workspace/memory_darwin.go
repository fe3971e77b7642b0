package workspace

// useHugePages does nothing, since macOS has no MADV_HUGEPAGE.
func useHugePages(int64) {}
