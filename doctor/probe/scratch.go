package probe

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"syscall"

	"go.uber.org/zap"

	"cinch/generations"
	"cinch/switch/live"
	"cinch/switch/plan"
	"cinch/switch/scope"
)

// scratch is a temporary directory in which the agents run. Each real path has a counterpart there: that of /home/me
// is ROOT/fs/home/me. So homes, projects and links keep their relative positions.
type scratch struct {
	root    string
	real    generations.Site
	realEnv live.Environment
	// site has the scratch copies of the home and the project in real. env is the whole environment of the programs
	// that the probe starts, and workDir is their working directory.
	site    generations.Site
	env     []string
	workDir string
	// url is the address of the local server that stands in for all MCP servers, and is also the agents' HTTP proxy.
	url        string
	stopServer func()
}

func newScratch(real generations.Site, env live.Environment) (*scratch, error) {
	parent, err := temporaryDir(real, env)
	if err != nil {
		return nil, err
	}
	s := &scratch{real: real, realEnv: env}
	if s.url, s.stopServer, err = serve(http.HandlerFunc(serveStandIns)); err != nil {
		return nil, err
	}
	if s.root, err = os.MkdirTemp(parent, "cinch-probe"); err != nil {
		s.stopServer()
		return nil, err
	}
	s.site.Home, s.workDir = s.path(real.Home), s.root+"/work"
	if real.Project != "" {
		s.site.Project = s.path(real.Project)
		s.workDir = s.site.Project
	}
	s.env = append(proxyVariables(s.url), "HOME="+s.site.Home, "PWD="+s.workDir, "TMPDIR="+s.root+"/tmp",
		"PATH="+env.Get("PATH"), "LANG=C.UTF-8", "TERM=dumb", "NO_COLOR=1", "DO_NOT_TRACK=1")
	// Point D-Bus at a socket that does not exist. Otherwise an agent could reach the user's keyring, which holds
	// logins.
	noBus := "unix:path=" + s.root + "/no-bus"
	s.env = append(s.env, "DBUS_SESSION_BUS_ADDRESS="+noBus, "DBUS_SYSTEM_BUS_ADDRESS="+noBus)
	return s, nil
}

// temporaryDir returns TMPDIR, or /tmp if TMPDIR is inside the home or the project. Agents search the directories above
// their working directory, and from there they would find the user's real files.
func temporaryDir(real generations.Site, env live.Environment) (string, error) {
	dir := env.Get("TMPDIR")
	if !filepath.IsAbs(dir) || !real.Short(filepath.Clean(dir)).IsAbs() {
		dir = "/tmp"
	}
	return filepath.EvalSymlinks(dir)
}

func (s *scratch) close() error {
	s.stopServer()
	return os.RemoveAll(s.root)
}

// path returns the path in the scratch directory that stands for a real, absolute path.
func (s *scratch) path(real string) string { return filepath.Join(s.root, "fs", filepath.Clean(real)) }

// movePath moves text into the scratch directory if text is an absolute path. It returns any other text unchanged.
func (s *scratch) movePath(text string) string {
	if filepath.IsAbs(text) {
		return s.path(text)
	}
	return text
}

// maxLinks is how many links in a row count as a loop.
const maxLinks = 40

// mirror recreates each directory and symlink of a real path in the scratch directory. It returns the real path with
// its symlinks resolved, which need not exist. links counts the symlinks that were followed so far.
func (s *scratch) mirror(real string, links int) (string, error) {
	if real == "/" {
		return real, nil
	}
	dir, err := s.mirror(filepath.Dir(real), links)
	if err != nil {
		return "", err
	}
	real = filepath.Join(dir, filepath.Base(real))
	info, err := os.Lstat(real)
	switch {
	case isAbsent(err):
		return real, nil
	case err != nil:
		return "", err
	case info.IsDir():
		return real, os.MkdirAll(s.path(real), 0o700)
	case info.Mode()&fs.ModeSymlink == 0:
		return real, nil
	case links == maxLinks:
		return "", &fs.PathError{Op: "follow", Path: real, Err: syscall.ELOOP}
	}
	target, err := os.Readlink(real)
	if err != nil {
		return "", err
	}
	if !filepath.IsAbs(target) {
		target = filepath.Join(dir, target)
	}
	// The copy of a Markdown file keeps all its text, so a link such as settings.json -> notes.md would give an agent
	// unfiltered settings. A link between Markdown and another kind of file is therefore copied as a file.
	if isMarkdown(real) != isMarkdown(target) {
		if info, err := os.Stat(real); isAbsent(err) || err == nil && !info.IsDir() {
			return real, nil
		} else if err != nil {
			return "", err
		}
	}
	if err := os.Symlink(s.path(target), s.path(real)); err != nil && !errors.Is(err, fs.ErrExist) {
		return "", err
	}
	return s.mirror(filepath.Clean(target), links+1)
}

// isAbsent reports whether an error means that a path leads to nothing.
func isAbsent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) || errors.Is(err, syscall.ELOOP)
}

// fill gives the scratch home the files that the real home would have after the switch, but only those files that
// decide what an agent loads.
func (s *scratch) fill(ctx context.Context, p *plan.Plan, clients []*client) error {
	for _, dir := range []string{s.path("/"), s.root + "/tmp"} {
		if err := os.Mkdir(dir, 0o700); err != nil {
			return err
		}
	}
	allowed := newAllowList(clients)
	if err := s.copyUserFiles(p, clients, allowed); err != nil {
		return err
	}
	// Make the working directory a git repository. Agents treat the nearest repository as the project, and do not
	// search the directories above it.
	for _, dir := range []string{s.site.Home, s.workDir + "/.git/objects", s.workDir + "/.git/refs"} {
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return err
		}
	}
	if err := writeFile(s.workDir+"/.git/HEAD", []byte("ref: refs/heads/main\n")); err != nil {
		return err
	}
	g, err := s.inertCopy(p, clients, allowed)
	if err == nil {
		err = s.switchTo(ctx, g)
	}
	if err != nil {
		return fmt.Errorf("cannot switch into a scratch home: %w", err)
	}
	return nil
}

func (s *scratch) switchTo(ctx context.Context, g *generations.Generation) error {
	home := scope.Open(scope.Options{Site: s.site, Env: s.env, Log: zap.NewNop()})
	defer home.Close()
	if err := home.Lock(ctx, "cinch probe", scope.DefaultWait); err != nil {
		return err
	}
	t, err := home.Plan(ctx, scope.Request{Generation: g, Choices: plan.Choices{All: plan.AllChoices}})
	if err != nil {
		return err
	}
	// If a plugin cannot be registered, the agents are still asked, and the plugin's parts show as missing.
	if err := t.Apply(ctx); !errors.Is(err, scope.ErrRegistration) {
		return err
	}
	return nil
}
