package workspace

import (
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"time"

	"cinch/build/host"
	"cinch/build/source"
	"cinch/generations"
	"cinch/internal/disk"
	"cinch/switch/ledger"
	"cinch/switch/live"
	"cinch/switch/scope"
)

// Site finds the home and, with --project, the project's root.
func (w *Workspace) Site() (generations.Site, error) {
	if w.site.Home != "" {
		return w.site, nil
	}
	home := w.Env.Get("HOME")
	if !filepath.IsAbs(home) {
		return w.site, errors.New("HOME must be set to an absolute path")
	}
	site := generations.Site{Home: filepath.Clean(home)}
	var err error
	if w.Project {
		site.Project, err = w.projectRoot(site.Home)
	}
	if err == nil {
		w.site = site
	}
	return site, err
}

// UseProject makes the run work on the project whose root is given.
func (w *Workspace) UseProject(root string) error {
	_, err := w.Site()
	w.Project, w.site.Project = true, root
	return err
}

// ProjectSource is the directory, at a project's root, that holds its source.
const ProjectSource = ".cinch"

// projectRoot returns the nearest directory, from w.Dir upwards, that has a source, a ledger or a .git. The search
// stops below the home directory. If it finds nothing, w.Dir itself is the root.
func (w *Workspace) projectRoot(home string) (string, error) {
	here, err := filepath.Abs(w.Dir)
	if err == nil {
		here, err = filepath.EvalSymlinks(here)
	}
	if err != nil {
		return "", err
	}
	realHome, _ := filepath.EvalSymlinks(home)
	if here == realHome || here == "/" {
		return "", fmt.Errorf("%s is not a project; run cinch --project inside one", here)
	}
	for dir := here; dir != realHome && dir != "/"; dir = filepath.Dir(dir) {
		ledgerFile := ledger.DirOf(scope.StateDir(w.Env, home), dir).Ledger()
		if found, err := anyExists(dir+"/"+ProjectSource, dir+"/.git", ledgerFile); found || err != nil {
			return dir, err
		}
	}
	return here, nil
}

// UseProjectOf returns the absolute form of a path. If no project is selected yet, it also selects the nearest
// directory at or above the path that has a project's source or ledger, if there is one.
func (w *Workspace) UseProjectOf(path string) (abs string, err error) {
	site, err := w.Site()
	if err != nil {
		return "", err
	}
	if path == "~" || strings.HasPrefix(path, "~/") {
		path = site.Abs(generations.Path(path))
	}
	if abs, err = filepath.Abs(path); err != nil || w.Project {
		return abs, err
	}
	var resolver live.Resolver
	state, home := scope.StateDir(w.Env, site.Home), resolver.Dir(site.Home).Path
	for dir := resolver.Dir(abs).Path; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		evidence := []string{ledger.DirOf(state, dir).Ledger()}
		if dir != home {
			evidence = append(evidence, filepath.Join(dir, ProjectSource, source.FileName))
		}
		if found, err := anyExists(evidence...); err != nil {
			return "", err
		} else if found {
			return abs, w.UseProject(dir)
		}
	}
	return abs, nil
}

func anyExists(paths ...string) (bool, error) {
	for _, path := range paths {
		info, err := disk.Lstat(path)
		if errors.Is(err, syscall.ENOTDIR) {
			continue // nothing lies below a file
		} else if err != nil || info.Type != disk.Absent {
			return err == nil, err
		}
	}
	return false, nil
}

// OS is the operating system whose paths the agents use. It is a variable so that a test can set it with -ldflags, and
// check the paths of macOS on Linux.
var OS = runtime.GOOS

// Machine returns what host.Gather needs to inspect this machine at a site.
func (w *Workspace) Machine(site generations.Site) host.Machine {
	git := func(dir string, arguments ...string) ([]byte, error) {
		return w.Env.Run(w.Ctx, time.Minute, dir, "git", arguments...)
	}
	return host.Machine{Site: site, Getenv: w.Env.Get, Agents: w.Agents(), OS: OS, Git: git}
}
