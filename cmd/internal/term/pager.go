package term

import (
	"bufio"
	"bytes"
	"errors"
	"os"
	"os/exec"
	"os/signal"
)

// Page calls write, which prints to s. Output that is taller than the terminal goes through $PAGER, or through less
// if PAGER is not set. An empty PAGER turns paging off.
func (s *Stream) Page(write func()) {
	pager, isSet := os.LookupEnv("PAGER")
	if !isSet {
		pager = "less"
	}
	if s.height == 0 || pager == "" {
		write()
		return
	}
	var text bytes.Buffer
	screen := s.Writer
	s.Writer = bufio.NewWriter(&text)
	write()
	_ = s.Flush() // a write to a bytes.Buffer cannot fail
	s.Writer = screen
	if bytes.Count(text.Bytes(), []byte("\n")) < s.height || !s.runPager(pager, text.Bytes()) {
		_, _ = s.Write(text.Bytes())
	}
}

// runPager reports false if the pager could not be started.
func (s *Stream) runPager(pager string, text []byte) bool {
	_ = s.Flush() // the writer keeps the error, and the command's last Flush reports it
	cmd := exec.Command("/bin/sh", "-c", pager)
	// R in LESS makes less show colours. If the user has set LESS, that value comes later in Env, and wins.
	cmd.Env = append([]string{"LESS=FRX"}, os.Environ()...)
	cmd.Stdin, cmd.Stdout = bytes.NewReader(text), s.file
	// Ignore Ctrl-C while the pager runs. If cinch exited first, the pager would keep the terminal.
	interrupts := make(chan os.Signal, 1)
	signal.Notify(interrupts, os.Interrupt)
	defer signal.Stop(interrupts)
	const notExecutable, notFound = 126, 127
	err := cmd.Run()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return exit.ExitCode() != notExecutable && exit.ExitCode() != notFound
	}
	return err == nil
}
