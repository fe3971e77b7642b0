package homes

import (
	"context"
	"fmt"
	"path"
	"path/filepath"
	"strings"
	"time"

	"cinch/build/host"
	"cinch/generations"
	"cinch/switch/live"
)

// Project tells which files may go into a project's source, which gets committed.
// A nil Project allows all files.
type Project struct {
	root, realRoot string
	// ignored holds the files and directories that git ignores, relative to the root.
	ignored map[string]bool
}

// OpenProject asks git what it ignores. It returns nil for the user's scope.
func OpenProject(ctx context.Context, env live.Environment, site generations.Site) (p *Project, err error) {
	if site.Project == "" {
		return nil, nil
	}
	p = &Project{root: site.Project, ignored: map[string]bool{}}
	if p.realRoot, err = filepath.EvalSymlinks(p.root); err != nil {
		return nil, err
	}
	if host.GitTop(p.realRoot) == "" {
		return p, nil
	}
	list, err := env.Run(ctx, time.Minute, p.root, "git", "-c", "core.fsmonitor=false",
		"ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
	if err != nil {
		return nil, fmt.Errorf("cannot ask git which files it ignores: %w", err)
	}
	for name := range strings.SplitSeq(string(list), "\x00") {
		p.ignored[strings.TrimSuffix(name, "/")] = true
	}
	return p, nil
}

// Ignores reports whether git ignores an absolute path, or the file that it leads to.
func (p *Project) Ignores(abs string) bool {
	if p == nil {
		return false
	}
	real, _ := filepath.EvalSymlinks(abs) // an error is reported later, when the file is read
	for _, pair := range [][2]string{{p.root, abs}, {p.realRoot, real}} {
		for rel, inside := generations.Below(pair[0], pair[1]); inside && rel != "" && rel != "."; rel = path.Dir(rel) {
			if p.ignored[rel] {
				return true
			}
		}
	}
	return false
}

// WhyPrivate says why the file at an absolute path must stay out of the source. It returns "" if the file may go
// in.
func (p *Project) WhyPrivate(abs string) string {
	if p.Ignores(abs) {
		return "git ignores it, and the source is meant to be committed"
	}
	return ""
}
