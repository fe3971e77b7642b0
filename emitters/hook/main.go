package hook

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"cinch/emitters/hook/permission"
)

// Command is the first argument that makes cinch run as the adapter: `cinch hook-v1 ...`.
const Command = "hook-v1"

// Identify tests whether a cinch binary can be the adapter: `cinch hook-v1 --identify` prints [Command].
const Identify = "--identify"

const maxInput = 64 << 20

// Main is the adapter, and returns its exit status. The arguments after [Command] are
//
//	CONFIG PROJECT before-tool                          to apply the rules
//	CONFIG PROJECT EVENT NAME TOOLS TIMEOUT LINE        to run a hook
//
// PROJECT is empty for a hook in a home. TOOLS is "all", or a list of [ToolClass] values such as "edit,shell".
func Main(args, env []string, stdin io.Reader, stdout, stderr io.Writer) int {
	if slices.Equal(args, []string{Identify}) {
		fmt.Fprintln(stdout, Command)
		return 0
	}
	reply := respond(args, env, stdin)
	_, _ = stderr.Write(reply.stderr) // there is nowhere left to report a failure
	if _, err := stdout.Write(reply.stdout); err != nil && len(args) > 2 && Event(args[2]).Guards() {
		fmt.Fprintf(stderr, "cinch blocked this because it could not give its answer: %v\n", err)
		return 2
	}
	return reply.status
}

func respond(args, env []string, stdin io.Reader) (reply result) {
	// A failure before the config is read is answered with exit status 2, which most agents take as a denial.
	event := BeforeTool
	protocol := Protocol{Answers: DefaultAnswers()}
	defer func() {
		if cause := recover(); cause != nil {
			reply = protocol.reply(event, fault(event, cause))
		}
	}()
	hook, err := parseHook(args)
	if err != nil {
		return protocol.reply(event, fault(event, err))
	}
	event = hook.Event
	config, err := readConfig(args[0])
	if err != nil {
		reply = protocol.reply(event, fault(event, err))
		reply.status = cmp.Or(reply.status, 1)
		return reply
	}
	protocol = config.Protocol
	in, err := config.receive(event, args[1], env, stdin)
	if err != nil {
		return protocol.reply(event, fault(event, err))
	}
	if hook.Line == "" {
		verdict, _ := config.checkRules(in, false)
		return protocol.reply(event, verdict)
	}
	return protocol.reply(event, config.runHook(hook, in, env))
}

// parseHook reads a Hook from the arguments of Main. For the call that applies the rules, the Hook has no Line.
func parseHook(args []string) (hook Hook, err error) {
	if len(args) == 3 && Event(args[2]) == BeforeTool {
		return Hook{Event: BeforeTool}, nil
	}
	if len(args) != 7 || Event(args[2]).claudeName() == "" || args[6] == "" {
		return hook, errors.New("the hook's command is not one that cinch wrote; run `cinch switch`")
	}
	hook = Hook{Event: Event(args[2]), Name: args[3], Line: args[6]}
	if args[4] != "all" {
		for class := range strings.SplitSeq(args[4], ",") {
			hook.Tools = append(hook.Tools, ToolClass(class))
		}
	}
	hook.Timeout, err = time.ParseDuration(args[5])
	return hook, err
}

func readConfig(path string) (*Config, error) {
	var config Config
	text, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal([]byte(strings.TrimPrefix(string(text), byteOrderMark)), &config)
	}
	if err == nil && config.Protocol.Answers[BeforeTool].Block == "" {
		err = errors.New("it does not say how to block a call")
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read %s (%w); run `cinch switch`", path, err)
	}
	return &config, nil
}

func (c *Config) receive(event Event, project string, env []string, stdin io.Reader) (*input, error) {
	text, err := io.ReadAll(io.LimitReader(stdin, maxInput+1))
	if err != nil {
		return nil, fmt.Errorf("cannot read the agent's input: %w", err)
	}
	if len(text) > maxInput {
		return nil, fmt.Errorf("the agent's input is larger than %d MiB", maxInput>>20)
	}
	place := permission.Place{Project: cmp.Or(project, lookUp(env, c.RootVariable)), Home: lookUp(env, "HOME")}
	if place.Dir, err = os.Getwd(); err != nil {
		return nil, fmt.Errorf("cannot find the working directory: %w", err)
	}
	return c.readInput(event, text, place)
}

func lookUp(env []string, name string) string {
	for _, variable := range slices.Backward(env) {
		if text, found := strings.CutPrefix(variable, name+"="); found {
			return text
		}
	}
	return ""
}
