package ledger

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"cinch/generations/content"
	"cinch/internal/disk"
)

// Dir is the directory of one scope, inside the state directory.
type Dir string

// DirOf returns the scope directory for the project at root, or for the user's scope if root is "".
func DirOf(state, root string) Dir {
	if root == "" {
		return Dir(state + "/scopes/user")
	}
	return Dir(state + "/scopes/project-" + content.Sum([]byte(root)).Short())
}

// Dirs lists the scopes that have a directory.
func Dirs(state string) (dirs []Dir, err error) {
	names, err := os.ReadDir(state + "/scopes")
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, name := range names {
		if name.IsDir() {
			dirs = append(dirs, Dir(filepath.Join(state, "scopes", name.Name())))
		}
	}
	return dirs, err
}

// Ledger is the path of the scope's ledger.
func (d Dir) Ledger() string { return string(d) + "/ledger.json" }

// Cache is the path of the scope's cache of file hashes.
func (d Dir) Cache() string { return string(d) + "/cache" }

// Staging is the directory that exists only while a switch is under way.
func (d Dir) Staging() string { return string(d) + "/staging" }

func (d Dir) lock() string { return string(d) + "/lock" }

// holderSize is the length to which the line in a lock file is padded or cut. The file is never truncated, so each line
// must cover the previous one.
const holderSize = 128

// Lock takes the scope's lock, and writes holder into the lock file so that waiting processes can name it.
func (d Dir) Lock(ctx context.Context, holder string, wait time.Duration) (unlock func(), err error) {
	unlock, err = disk.Lock(ctx, d.lock(), true, wait)
	if errors.Is(err, disk.ErrLocked) {
		return nil, fmt.Errorf("%s is %w by %s; gave up after %s (--wait)", d.lock(), err, d.holder(), wait)
	} else if err != nil {
		return nil, err
	}
	// The holder's name is only for messages, so a failure to write it is ignored.
	if file, err := os.OpenFile(d.lock(), os.O_WRONLY, 0); err == nil {
		_, _ = fmt.Fprintf(file, "%-*.*s\n", holderSize, holderSize, fmt.Sprintf("%s (pid %d)", holder, os.Getpid()))
		_ = file.Close()
	}
	return unlock, nil
}

func (d Dir) holder() string {
	note, _ := disk.ReadFile(d.lock(), 1<<20)
	note, _, _ = bytes.Cut(note, []byte("\n"))
	if len(bytes.TrimSpace(note)) == 0 {
		return "another process"
	}
	return string(bytes.TrimSpace(note))
}

// Holder names whoever holds the scope's lock now, or returns "".
func (d Dir) Holder() (string, error) {
	if info, err := disk.Lstat(d.lock()); err != nil || info.Type == disk.Absent {
		return "", err
	}
	unlock, err := disk.Lock(context.Background(), d.lock(), false, 0)
	if errors.Is(err, disk.ErrLocked) {
		return d.holder(), nil
	} else if err == nil {
		unlock()
	}
	return "", err
}
