package probe

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"cinch/emitters"
)

// Launch holds what is needed to start an agent so that it talks to a mock model.
type Launch struct {
	// URL is the address of the mock model.
	URL string
	// Model, if set, is used in place of the model name that the agent's definition gives.
	Model string
	// Dir is a directory for the files that the agent needs to start.
	Dir string
	// Project is set if the agent is to trust its working directory.
	Project bool
}

// Prepare writes the files that an agent needs to start. It returns the agent's
// variables as NAME=VALUE, and the arguments that come before its prompt.
func (l Launch) Prepare(how *emitters.Probe) (env, arguments []string, err error) {
	fill := strings.NewReplacer("{url}", l.URL, "{model}", cmp.Or(l.Model, how.Model), "{dir}", l.Dir).Replace
	for name, text := range how.Files {
		if err := writeFile(filepath.Join(l.Dir, filepath.Clean("/"+name)), []byte(fill(text))); err != nil {
			return nil, nil, err
		}
	}
	for _, name := range slices.Sorted(maps.Keys(how.Env)) {
		env = append(env, name+"="+fill(how.Env[name]))
	}
	arguments = slices.Clone(how.Arguments)
	if l.Project {
		arguments = append(arguments, how.ProjectArguments...)
	}
	for i, argument := range arguments {
		arguments[i] = fill(argument)
	}
	return env, arguments, nil
}

// writeFile writes a file that only the user can read, and creates the directories above it.
func writeFile(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return os.WriteFile(path, data, 0o600)
}
