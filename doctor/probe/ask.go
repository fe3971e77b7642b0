package probe

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"

	"cinch/build/host"
	"cinch/doctor/probe/mock"
	"cinch/emitters"
	"cinch/generations"
	"cinch/internal/disk"
	"cinch/internal/secret"
)

const (
	// timeToExit is how long an agent may keep running after it has sent its request.
	timeToExit = 2 * time.Second
	// maxFileSize is the most bytes that the probe reads of a file or of an agent's output.
	maxFileSize = 64 << 20
)

// locate finds the client's program and the home that the program uses. An error says why the agent cannot be asked.
func (c *client) locate(o Options) error {
	if len(c.how.Shows) == 0 {
		return errors.New("its definition does not say how to ask it")
	}
	if c.how.NotStartedBecause != "" {
		return errors.New("the probe does not start it, because " + c.how.NotStartedBecause)
	}
	env := o.Plan.Env
	i := slices.IndexFunc(c.agent.Programs, func(name string) bool { return env.Program(name) != "" })
	if i < 0 {
		return fmt.Errorf("%s is not on PATH", strings.Join(c.agent.Programs, " or "))
	}
	if err := checkNoMachineFiles(c.how); err != nil {
		return err
	}
	c.program = env.Program(c.agent.Programs[i])
	c.userHome = &emitters.Target{Agent: c.agent, Home: c.target.Home, Custom: c.target.Custom}
	if o.Plan.Site.Project == "" {
		return nil
	}
	machine := host.Machine{Site: generations.Site{Home: o.Plan.Site.Home}, Getenv: env.Get, Agents: o.Agents,
		OS: runtime.GOOS}
	facts, err := host.Gather(machine, host.Wanted{Agents: []string{c.agent.ID}, All: true})
	if err == nil {
		c.userHome.Home, c.userHome.Custom = facts.Targets[0].Home, facts.Targets[0].Custom
	}
	return err
}

// checkNoMachineFiles fails if the agent would read settings that apply to the whole machine. A scratch home does not
// hide those from the agent, and they can name hooks, servers and other commands.
func checkNoMachineFiles(how *emitters.Probe) error {
	for _, pattern := range how.MachineFiles {
		if found, err := filepath.Glob(pattern); err != nil {
			return fmt.Errorf("its definition has %q in probe.machine_files: %w", pattern, err)
		} else if len(found) > 0 {
			return fmt.Errorf("the probe does not start it, because the machine-wide settings in %s could run commands",
				found[0])
		}
	}
	return nil
}

// ask starts an agent in the scratch home. It returns the agent's version, and the
// text of its first request.
func (s *scratch) ask(ctx context.Context, c *client, timeout time.Duration) (version, request string, err error) {
	if err := s.checkNoServersAbove(c.agent); err != nil {
		return "", "", err
	}
	ctx, stop := context.WithTimeout(ctx, timeout)
	defer stop()
	model := &mock.Model{
		SideRequests: c.how.SideRequests, Answers: c.how.Answers, Protocol: mock.CustomProtocol(c.how.Protocol),
		OnTurn: func() { time.AfterFunc(timeToExit, stop) },
	}
	url, closeModel, err := serve(model)
	if err != nil {
		return "", "", err
	}
	defer closeModel()
	dir, err := os.MkdirTemp(s.root, "agent")
	if err != nil {
		return "", "", err
	}
	agentEnv, arguments, err := Launch{URL: url, Dir: dir, Project: s.real.Project != ""}.Prepare(c.how)
	if err != nil {
		return "", "", err
	}
	env := slices.Concat(s.env, s.userVariables(c), agentEnv)
	if len(c.how.VersionArguments) > 0 {
		if output, err := s.run(ctx, env, c.program, c.how.VersionArguments); err == nil {
			version = regexp.MustCompile(`\d+(\.\d+)+(-[\w.]*\w)?`).FindString(output)
		}
	}
	output, err := s.run(ctx, env, c.program, append(arguments, c.how.PromptArguments...))
	switch turns := model.Turns(); {
	case len(turns) > 0:
		return version, turns[0].Text(), nil
	case err == nil && c.how.ReadOutput:
		return version, output, nil
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return version, "", fmt.Errorf("it gave no answer within %s", timeout)
	case err == nil:
		return version, "", fmt.Errorf("it exited without sending a request to its model%s", s.lastLine(output))
	}
	return version, "", fmt.Errorf("it failed with %w%s", err, s.lastLine(output))
}

// userVariables returns environment variables as NAME=VALUE. For a custom home, they include the agent's variable for
// its home, such as CODEX_HOME, set to the scratch copy. The rest are the user's values of the variables that the
// definition lists under probe.variables.
func (s *scratch) userVariables(c *client) (env []string) {
	if home := c.agent.Home; c.userHome.Custom && home.Variable != "" {
		dir := strings.TrimSuffix(s.path(s.real.Abs(c.userHome.Home)), "/"+home.Below)
		env = append(env, home.Variable+"="+dir)
	}
	for _, name := range c.how.Variables {
		if value := s.realEnv.Get(name); value != "" {
			env = append(env, name+"="+value)
		}
	}
	return env
}

// checkNoServersAbove fails if a directory above the scratch directory has a file of MCP servers, such as
// /tmp/.mcp.json. Agents search upwards for a project's files, so the agent would start those servers.
func (s *scratch) checkNoServersAbove(agent *emitters.Agent) error {
	project := emitters.Target{Agent: agent, Home: agent.Project.Home, Project: true}
	for dir := s.root; dir != "/"; {
		dir = filepath.Dir(dir)
		for _, place := range project.Places(emitters.Servers) {
			path := filepath.Join(dir, string(project.Path(place.Path)))
			if _, err := os.Lstat(path); err == nil {
				return fmt.Errorf("it could start the servers in %s; set TMPDIR to a directory outside %s", path, dir)
			} else if !isAbsent(err) {
				return err
			}
		}
	}
	return nil
}

// run runs a program in a new session, and then kills any process that is left in the program's group. The output goes
// to a file: with a pipe, Wait would block for as long as a child of the program kept the pipe open.
func (s *scratch) run(ctx context.Context, env []string, program string, arguments []string) (string, error) {
	file, err := os.CreateTemp(s.root, "output")
	if err != nil {
		return "", err
	}
	defer file.Close()
	cmd := exec.CommandContext(ctx, program, arguments...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = s.workDir, env, file, file
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		return "", err
	}
	runErr := cmd.Wait()
	_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) // it fails if no process is left
	output, err := disk.ReadFile(file.Name(), maxFileSize)
	return string(output), errors.Join(runErr, err)
}

// lastLine returns ": " and the last line of an agent's output, or "" if there is no output. Scratch paths in the
// line are replaced by the real paths. Credentials are masked, since an agent may quote a file that it cannot parse.
func (s *scratch) lastLine(output string) string {
	output = strings.TrimSpace(strings.ReplaceAll(output, s.path("/"), ""))
	if output == "" {
		return ""
	}
	return fmt.Sprintf(": %.300s", secret.Setting.Mask("", output[strings.LastIndexByte(output, '\n')+1:]))
}
