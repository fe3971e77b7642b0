// Package secrets gets the value of a secret when a server or `cinch run` starts.
package secrets

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strings"
	"time"

	"cinch/internal/value"
)

// Command is the first argument of `cinch secret-v1 ...`, which an agent runs to get secrets when it starts an MCP
// server. Old generations contain that command line, so its arguments and output must never change.
const Command = "secret-v1"

// The words that may follow Command.
const (
	// Print is followed by a secret's name and its command, and prints the secret's value.
	Print = "print"
	// Headers reads names and values, each with a NUL after it, and prints them as a JSON object.
	Headers = "headers"
)

// maxSize is the limit on a secret's size, in bytes. Linux refuses to start a program with a variable of 128 KiB.
const maxSize = 64 << 10

// Main does what the arguments after Command ask for, and returns the exit status.
func Main(args []string, getenv func(string) string, stdin io.Reader, stdout, stderr io.Writer) int {
	var text string
	var err error
	switch {
	case len(args) > 2 && args[0] == Print:
		// The secret's command gets no input, because stdin carries the agent's messages to the server.
		if text = getenv(args[1]); text == "" {
			text, err = Fetch(args[1], args[2:], nil, stderr)
		}
	case len(args) == 1 && args[0] == Headers:
		text, err = headersAsJSON(stdin)
	default:
		err = errors.New("this command line is not one that cinch wrote; run `cinch switch`")
	}
	if err == nil {
		_, err = io.WriteString(stdout, text)
	}
	if err != nil {
		fmt.Fprintln(stderr, "cinch:", err)
		return 1
	}
	return 0
}

// Fetch runs a secret's command and returns its output without the final line ends. No error quotes that output.
func Fetch(name string, command []string, stdin io.Reader, stderr io.Writer) (string, error) {
	var output limitedBuffer
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = stdin, &output, stderr
	cmd.WaitDelay = time.Second // a password manager may leave a daemon behind that keeps the output open
	err := cmd.Run()
	text := string(bytes.TrimRight(output.data, "\r\n"))
	var problem string
	switch {
	case len(output.data) > maxSize:
		problem = fmt.Sprintf("printed more than %d KiB", maxSize>>10)
	case err != nil && !errors.Is(err, exec.ErrWaitDelay):
		problem = fmt.Sprintf("failed (%v)", err)
	case text == "":
		problem = "printed nothing"
	case strings.Contains(text, "\x00"):
		problem = "printed a NUL character, which a variable cannot contain"
	default:
		return text, nil
	}
	return "", fmt.Errorf("cannot get the secret %s: its command, %s, %s", name, command[0], problem)
}

// limitedBuffer fails once it holds more than maxSize, which ends a command that would print for ever.
type limitedBuffer struct{ data []byte }

func (b *limitedBuffer) Write(data []byte) (int, error) {
	if b.data = append(b.data, data...); len(b.data) > maxSize {
		return 0, io.ErrShortBuffer
	}
	return len(data), nil
}

func headersAsJSON(stdin io.Reader) (string, error) {
	data, err := io.ReadAll(stdin)
	if err != nil {
		return "", err
	}
	var headers value.Object
	for words := strings.Split(string(data), "\x00"); len(words) > 2; words = words[2:] {
		if strings.ContainsAny(words[1], "\r\n") {
			return "", fmt.Errorf("the value for the header %s has more than one line", words[0])
		}
		headers = headers.Text(words[0], words[1])
	}
	return string(headers.Value()), nil
}
