package live

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"cinch/internal/secret"
)

// Environment is the variables of the process, as os.Environ lists them.
type Environment []string

// Get returns a variable's value, or "".
func (env Environment) Get(name string) string {
	for _, pair := range slices.Backward(env) {
		if value, ok := strings.CutPrefix(pair, name+"="); ok {
			return value
		}
	}
	return ""
}

// With returns a copy of env in which the variable name has value. An empty value removes the variable.
func (env Environment) With(name, value string) Environment {
	env = slices.DeleteFunc(slices.Clone(env), func(pair string) bool { return strings.HasPrefix(pair, name+"=") })
	if value != "" {
		env = append(env, name+"="+value)
	}
	return env
}

// Dir returns the directory that an XDG variable names, else fallback below home.
func (env Environment) Dir(name, home, fallback string) string {
	if dir := env.Get(name); filepath.IsAbs(dir) {
		return filepath.Clean(dir)
	}
	return filepath.Join(home, fallback)
}

// Program finds a program in the absolute directories of PATH, or returns "".
func (env Environment) Program(name string) string {
	for _, dir := range filepath.SplitList(env.Get("PATH")) {
		if !filepath.IsAbs(dir) {
			continue
		}
		if path, err := exec.LookPath(filepath.Join(dir, name)); err == nil {
			return path
		}
	}
	return ""
}

// Run runs a program in dir, with no input and a time limit. Its error ends
// with the last line that the program printed, with credentials masked.
func (env Environment) Run(
	ctx context.Context, limit time.Duration, dir, program string, args ...string,
) ([]byte, error) {
	limited, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(limited, program, args...)
	cmd.Env = append([]string{}, env...) // a nil Env would inherit the environment of this process
	cmd.Dir, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = dir, &stdout, &stderr, time.Second
	err := cmd.Run()
	if err != nil && ctx.Err() == nil && limited.Err() != nil {
		return nil, fmt.Errorf("no answer within %s", limit)
	}
	if said := strings.TrimSpace(cmp.Or(stderr.String(), stdout.String())); err != nil && said != "" {
		err = fmt.Errorf("%w: %s", err, secret.Mask(said[strings.LastIndexByte(said, '\n')+1:]))
	}
	return stdout.Bytes(), err
}
