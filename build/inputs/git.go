// Package inputs fetches the git repositories that a source names, keeps their files in the state
// directory, and pins them in agentic.lock. It runs before a build, so that the build itself needs
// no network.
package inputs

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"
)

const (
	// FetchTimeoutVariable names the variable that replaces defaultLimit.
	FetchTimeoutVariable = "CINCH_FETCH_TIMEOUT"
	defaultLimit         = 5 * time.Minute
	// maxOutput limits how much of git's output is kept. A small repository can repeat one tree so
	// often that its listing would fill the memory.
	maxOutput = 64 << 20
)

// git runs the system's git with the user's own configuration, for their
// credentials and proxies, but with nothing that would run a repository's code.
type git struct {
	env []string
	dir string
	// repository, if set, is the git directory; otherwise git looks for one.
	repository string
	// prompt lets git and ssh ask their questions on the terminal.
	prompt bool
}

// safeSettings overrides the user's configuration in every run of git, so that git starts no hook,
// helper program or background job.
var safeSettings = [...]string{
	"core.hooksPath=" + os.DevNull, "core.fsmonitor=", "protocol.ext.allow=never", "protocol.fd.allow=never",
	"gc.auto=0", "maintenance.auto=false", "submodule.recurse=false",
}

// repositoryVariables lists the variables that are removed from git's environment. When a git hook
// runs cinch, they point to the hook's repository.
var repositoryVariables = [...]string{
	"GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY",
	"GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_NAMESPACE", "GIT_SHALLOW_FILE", "GIT_GRAFT_FILE",
	"GIT_QUARANTINE_PATH", "GIT_PREFIX", "GIT_CONFIG", "GIT_DEFAULT_HASH",
}

func (g git) command(ctx context.Context, args ...string) *exec.Cmd {
	line := []string{"--no-replace-objects"}
	if g.repository != "" {
		line = append(line, "--git-dir="+g.repository)
	}
	for _, setting := range safeSettings {
		line = append(line, "-c", setting)
	}
	cmd := exec.CommandContext(ctx, "git", append(line, args...)...)
	cmd.Dir, cmd.WaitDelay = g.dir, time.Second
	cmd.Env = slices.DeleteFunc(slices.Clone(g.env), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return slices.Contains(repositoryVariables[:], name)
	})
	cmd.Env = append(cmd.Env, "LC_ALL=C", "GIT_NO_LAZY_FETCH=1") // gitError shortens git's messages at "fatal:"
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	if !g.prompt {
		// In a new session, ssh has no terminal on which to prompt. The last value of a variable
		// wins, so a user's own SSH_ASKPASS_REQUIRE still applies.
		cmd.Env = slices.Concat([]string{"SSH_ASKPASS_REQUIRE=never"}, cmd.Env,
			[]string{"GIT_TERMINAL_PROMPT=0", "GCM_INTERACTIVE=never"})
		cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
		cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
	}
	return cmd
}

// run returns what git printed, without a final newline.
func (g git) run(ctx context.Context, args ...string) (string, error) {
	var stdout, stderr limitedBuffer
	cmd := g.command(ctx, args...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	err := cmd.Run()
	switch {
	case ctx.Err() != nil:
		return "", context.Cause(ctx)
	case stdout.full:
		return "", errTooLarge
	case errors.Is(err, exec.ErrNotFound):
		return "", errors.New("git is not on PATH; install it")
	case err != nil && !errors.Is(err, exec.ErrWaitDelay): // a shared ssh connection may keep git's pipes open
		return "", &gitError{stderr: Redact(stderr.text.String()), cause: err}
	}
	return strings.TrimSuffix(stdout.text.String(), "\n"), nil
}

// limitedBuffer keeps up to maxOutput bytes.
type limitedBuffer struct {
	text bytes.Buffer
	full bool
}

func (b *limitedBuffer) Write(p []byte) (int, error) {
	b.full = b.text.Len()+len(p) > maxOutput
	if b.full {
		return 0, errTooLarge
	}
	return b.text.Write(p)
}

// gitError is a failed run of git. Credentials have been removed from stderr.
type gitError struct {
	stderr string
	cause  error
	// These two say why a fetch failed. unreachable is set if `git ls-remote` failed too. lacksRef is set if ls-remote
	// worked, but did not list the wanted ref.
	unreachable, lacksRef bool
}

// Error returns git's last lines up to the one that starts with "fatal:". Later lines are only
// advice.
func (e *gitError) Error() string {
	const most = 3
	var lines []string
	for line := range strings.Lines(e.stderr) {
		text, fatal := strings.CutPrefix(strings.TrimSpace(line), "fatal: ")
		if text != "" {
			lines = append(lines, text)
		}
		if fatal {
			break
		}
	}
	if len(lines) == 0 {
		return "git: " + e.cause.Error()
	}
	return "git: " + strings.Join(lines[max(len(lines)-most, 0):], "; ")
}

// withFetchTimeout returns a context that ends at the time limit of one fetch.
func withFetchTimeout(ctx context.Context, env []string) (context.Context, context.CancelFunc, error) {
	limit := defaultLimit
	for _, pair := range env {
		if text, ok := strings.CutPrefix(pair, FetchTimeoutVariable+"="); ok && text != "" {
			limit, _ = time.ParseDuration(text)
			if limit <= 0 {
				return nil, nil, fmt.Errorf("%s must be a time such as 90s or 20m", FetchTimeoutVariable)
			}
		}
	}
	timedOut := fmt.Errorf("gave up after %s; set %s to wait longer", limit, FetchTimeoutVariable)
	ctx, cancel := context.WithTimeoutCause(ctx, limit, timedOut)
	return ctx, cancel, nil
}

// Clone clones a source's repository into dir, which must be absent or empty. It takes the whole history, since the
// user will commit there, and converts no line ends, so that the source builds the same on every machine. If attended
// is set, git may ask for a password, so the caller must not draw progress meanwhile.
func Clone(ctx context.Context, env []string, url, dir string, attended bool) error {
	if err := CheckURL(url); err != nil {
		return err
	}
	ctx, cancel, err := withFetchTimeout(ctx, env)
	if err != nil {
		return err
	}
	defer cancel()
	_, err = git{env: env, prompt: attended}.run(ctx,
		"clone", "--quiet", "--no-local", "--no-recurse-submodules",
		"--config", "core.autocrlf=false", "--config", "core.eol=lf", "--", url, dir)
	if err != nil {
		return fmt.Errorf("cannot clone %s: %w", Redact(url), err)
	}
	return nil
}
