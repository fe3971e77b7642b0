package activate

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"strings"
	"time"

	"go.uber.org/zap"

	"cinch/generations"
	"cinch/generations/content"
	"cinch/internal/disk"
	"cinch/switch/live"
	"cinch/switch/plan"
	"cinch/switch/shared"
)

const (
	// maxAttempts limits how often an edit is retried on a file that keeps changing.
	maxAttempts = 200
	// attemptsWhileOpen is how many attempts are given up because another program has the file open for writing. Later
	// attempts replace the file even if it is open.
	attemptsWhileOpen = 20
)

// An attempt either makes an edit or undoes it. The name of its slot includes one of these words.
const (
	forward  = "do"
	backward = "undo"
)

// createsSuffix ends the name of an empty marker file, which is written beside the slot of a retry that creates the
// shared file. Creating the file renames the slot away, so only the marker shows a recovery that the attempt was made.
const createsSuffix = ".creates"

// busy is used in place of the hash of a file that a program has open for writing.
var busy = content.Hash{1}

// attempt is one try at editing a shared file. The name of its slot includes the file's hashes before and
// after the edit, so recovery can tell which version is in the slot without a journal entry.
type attempt struct {
	slot          string
	before, after content.Hash
	info          disk.Info // the metadata of the shared file when it was read
	left          shared.Marks
}

// slotName is the parsed name of an attempt's slot: STEP-DIRECTION-TIME-BEFORE-AFTER.
type slotName struct{ direction, before, after string }

func parseSlot(slot string) (slotName, bool) {
	parts := strings.Split(filepath.Base(slot), "-")
	if len(parts) != 5 || strings.Contains(parts[4], ".") {
		return slotName{}, false
	}
	return slotName{parts[1], parts[3], parts[4]}, true
}

// stageAttempt writes the edited content to a new slot. The slot never has wider permissions than the file
// that it will replace.
func (r *run) stageAttempt(s *step, direction string, at *attempt, after shared.Bytes) error {
	if at.after = after.Hash; at.after == at.before {
		return nil
	}
	now := time.Now().UnixNano()
	at.slot = fmt.Sprintf("%s-%s-%x-%s-%s", s.Slot, direction, now, at.before.Short(), at.after.Short())
	if !after.Exists() {
		return nil
	}
	if err := disk.WriteFile(r.batch, at.slot, 0o600, after.Data); err != nil || at.before.IsZero() {
		return err
	}
	if err := disk.OwnLike(r.batch, at.slot, s.Path, at.info); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil // the file has gone since it was read, so this attempt will not flip
}

func (r *run) flipRewrite(
	ctx context.Context, s *step, planned *plan.Rewrite, marks map[generations.Path]shared.Marks,
) error {
	at := s.first
	err := r.withLocks(ctx, s.Locks, func() (err error) {
		at, err = r.rewrite(ctx, s, s.Edit, forward, at)
		return err
	})
	if err != nil {
		return err
	}
	if _, kept := marks[planned.Name]; kept {
		marks[planned.Name] = at.left
	}
	if at == s.first {
		return nil
	}
	r.encoded = nil
	slots, err := r.listSlots()
	if err != nil {
		return err
	}
	return r.rescueShared(s, slots[s.Slot])
}

// rewrite applies an edit to a shared file, and retries whenever another program has written in between. at
// is an attempt that is already staged, or nil. rewrite returns the attempt that succeeded.
func (r *run) rewrite(
	ctx context.Context, s *step, edit *shared.Edit, direction string, at *attempt,
) (*attempt, error) {
	for try := 0; try < maxAttempts && ctx.Err() == nil; try++ {
		var err error
		if at == nil {
			r.Log.Debug("editing the latest bytes", zap.String("path", s.Path))
			if at, err = r.stageOnLatest(s, edit, direction); err != nil {
				return nil, err
			}
		}
		if at.before == at.after {
			return at, nil
		}
		digest := hashOf
		if try < attemptsWhileOpen {
			digest = hashUnlessOpen
		}
		if now, err := disk.Lstat(s.Path); err != nil {
			return nil, err
		} else if unchanged(now, at.info) {
			if done, err := r.compareAndSwap(at.slot, s.Path, at.before, at.after, digest); done || err != nil {
				return at, err
			}
		}
		at = nil
	}
	return nil, errors.Join(ctx.Err(), shared.ErrChanged)
}

func unchanged(now, read disk.Info) bool {
	return now.Type == read.Type && now.Inode == read.Inode && now.Size == read.Size && now.Changed.Equal(read.Changed)
}

// stageOnLatest reads the shared file again, applies the edit, and writes the result durably to a new slot.
func (r *run) stageOnLatest(s *step, edit *shared.Edit, direction string) (*attempt, error) {
	read, err := live.ReadShared(s.Path, edit.Rules)
	if info, statErr := disk.Lstat(s.Path); err != nil || statErr != nil || info.Type == disk.Symlink {
		return nil, shared.ErrChanged // the switch is planned again, and the new plan reports the cause
	}
	before := read.Bytes()
	after, left, err := edit.On(read.File, before)
	at := &attempt{before: before.Hash, after: after.Hash, info: read.Info, left: left}
	if err != nil || at.before == at.after {
		return at, err
	}
	if err = r.stageAttempt(s, direction, at, after); err == nil && direction == forward && !before.Exists() {
		err = disk.WriteFile(r.batch, at.slot+createsSuffix, 0o600, nil)
	}
	if err != nil {
		return nil, err
	}
	return at, r.flush()
}

// hashOf hashes a file. It returns the zero hash if the file does not exist.
func hashOf(path string) (content.Hash, error) {
	h, err := content.Stream(io.Discard, path)
	if errors.Is(err, fs.ErrNotExist) {
		return content.Hash{}, nil
	}
	return h, err
}

// hashUnlessOpen is like hashOf, but returns busy if a program has the file open for writing. If such a file
// stayed swapped out, the program's later writes would go to the slot and be lost.
func hashUnlessOpen(path string) (content.Hash, error) {
	if disk.OpenForWriting(path) {
		return busy, nil
	}
	return hashOf(path)
}
