package ledger

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"cinch/generations"
	"cinch/generations/content"
	"cinch/internal/disk"
	"cinch/switch/shared"
)

// BackupVersion is the format of backup.json.
const BackupVersion = 1

// The names inside a backup's directory.
const (
	aboutName    = "backup.json"
	contentName  = "content"
	fragmentName = "fragment"
)

// ErrNoBackup means that there is no backup with the given id.
var ErrNoBackup = errors.New("no such backup")

// Backups is the directory of everything that cinch replaced, including originals. Only the user can read it,
// and cinch never deletes a backup.
type Backups string

// Backup describes one saved file, tree, or part of a shared file.
type Backup struct {
	Version int              `json:"version"`
	ID      string           `json:"id"`
	Time    time.Time        `json:"time"`
	Reason  string           `json:"reason"`
	Path    generations.Path `json:"path"` // "~/..." or absolute
	// Spot and Document are set for a part of a shared file.
	Spot     *shared.Spot         `json:"spot,omitzero"`
	Document generations.Document `json:"document,omitzero"`
	Line     int                  `json:"line,omitzero"`
	// Digest is the hash of the saved content, computed in the same way as for live content.
	Digest content.Hash `json:"digest"`
	Nodes  []Node       `json:"nodes"`
}

// Node is one file, directory or link of a backup, with the mode that it had.
type Node struct {
	Path   string       `json:"path"` // below the backup's directory
	Perm   fs.FileMode  `json:"perm"`
	Hash   content.Hash `json:"hash,omitzero"`   // only for a file
	Target string       `json:"target,omitzero"` // of a symlink, which is stored only in this field
	Access Access       `json:"access,omitzero"`
}

// Saving is a request to make a backup. The content is copied from the path From or, if From is "", taken from Side.
type Saving struct {
	Backup
	From string
	// Only, if set, lists the paths inside the directory From that are saved.
	Only []string
	Side shared.Side
	// Mode has the file's Perm and Access, if Side is the content of a whole file and not a part of one.
	Mode Node
	err  error // from listing From
}

// IsDir reports whether the backup is of a directory.
func (b *Backup) IsDir() bool {
	return len(b.Nodes) > 0 && b.Nodes[0].Hash.IsZero() && b.Nodes[0].Target == ""
}

// Name sets and returns the backup's id. The id is derived from the place and the content, so the same thing
// is saved only once. If From is set, Name reads the files, since Digest leaves out modes, the targets of
// links and a .git directory.
func (s *Saving) Name() string {
	if s.ID != "" {
		return s.ID
	}
	place := []string{string(s.Path), s.Digest.String()}
	if s.Spot != nil {
		place = append(place, s.Spot.Key...)
	}
	if s.From != "" {
		s.err = s.list()
	}
	if s.Only != nil {
		s.Nodes = s.Backup.Only(s.Only).Nodes
	}
	if s.From == "" && s.Spot == nil {
		place = append(append(place, s.Mode.Perm.String()), s.Mode.Access.words()...)
	}
	for _, n := range s.Nodes {
		place = append(place, n.Path, n.Perm.String(), n.Hash.String(), n.Target)
		place = append(place, n.Access.words()...)
	}
	s.ID = content.Sum([]byte(strings.Join(place, "\x00"))).Short()
	return s.ID
}

func (b Backups) dir(id string) string { return string(b) + "/" + id }

// Save makes a backup, unless an intact one with the same id exists. It prepares the backup at temp, which must be on
// the same file system as b. The backup is safe on disk once the batch is flushed.
func (b Backups) Save(batch *disk.Batch, temp string, s Saving) error {
	final := b.dir(s.Name())
	batch.TouchName(string(b))
	known, err := b.Get(s.ID)
	if errors.Is(err, generations.ErrVersion) {
		return err
	} else if err == nil && b.Check(known) == nil {
		batch.Touch(final)
		batch.Touch(final + "/" + aboutName)
		for _, n := range known.Nodes {
			batch.Touch(final + "/" + n.Path)
		}
		return nil
	}
	err = errors.Join(disk.MkdirAll(batch, string(b), 0o700), batch.Mkdir(temp, 0o700))
	if err == nil && s.From == "" {
		err = s.copySide(batch, temp)
	} else if err == nil {
		err = s.copyPath(batch, temp)
	}
	if err != nil {
		return err
	}
	s.Version, s.Time, s.Line = BackupVersion, time.Now().Truncate(time.Millisecond), s.Side.Line
	about, err := generations.Encode(&s.Backup)
	if err == nil {
		err = disk.WriteFile(batch, temp+"/"+aboutName, 0o600, about)
	}
	if err == nil {
		err = disk.RemoveAll(batch, final)
	}
	if err == nil {
		err = disk.Move(batch, temp, final)
	}
	return err
}

func (s *Saving) copySide(f disk.FS, dir string) error {
	s.Nodes = []Node{{Path: contentName, Perm: s.Mode.Perm, Access: s.Mode.Access, Hash: content.Sum(s.Side.Data)}}
	err := disk.WriteFile(f, dir+"/"+contentName, 0o600, s.Side.Data)
	if err == nil && len(s.Side.Fragment) > 0 {
		s.Nodes = append(s.Nodes, Node{Path: fragmentName, Hash: content.Sum(s.Side.Fragment)})
		err = disk.WriteFile(f, dir+"/"+fragmentName, 0o600, s.Side.Fragment)
	}
	return err
}

// list fills Nodes from the path From.
func (s *Saving) list() error {
	return filepath.WalkDir(s.From, func(path string, _ fs.DirEntry, err error) error {
		info, statErr := disk.Lstat(path)
		if err = cmp.Or(err, statErr); err != nil {
			return err
		}
		n := Node{Path: contentName + strings.TrimPrefix(path, s.From), Perm: info.Perm}
		switch info.Type {
		case disk.Directory:
		case disk.Symlink:
			n.Target, err = os.Readlink(path)
		case disk.Regular:
			n.Hash, err = content.Stream(io.Discard, path)
		case disk.Absent, disk.Special:
			return nil // a FIFO or socket holds nothing
		}
		if err == nil && info.Type != disk.Symlink {
			n.Access, err = readAccess(path, info)
		}
		s.Nodes = append(s.Nodes, n)
		return err
	})
}

// copyPath copies the files and directories in s.Nodes from s.From into dir. It fails with shared.ErrChanged if a file
// has changed or vanished since it was listed.
func (s *Saving) copyPath(f disk.FS, dir string) error {
	err := s.err
	for i := 0; i < len(s.Nodes) && err == nil; i++ {
		if n := s.Nodes[i]; !n.Hash.IsZero() {
			err = f.Create(dir+"/"+n.Path, 0o600, func(w io.Writer) error {
				return content.CopyFile(w, s.From+strings.TrimPrefix(n.Path, contentName), n.Hash)
			})
		} else if n.Target == "" {
			err = f.Mkdir(dir+"/"+n.Path, 0o700)
		}
	}
	if errors.Is(err, content.ErrMismatch) || errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s was %w during the switch", s.From, shared.ErrChanged)
	}
	return err
}

// Get describes the backup with this id.
func (b Backups) Get(id string) (*Backup, error) {
	path := b.dir(id) + "/" + aboutName
	data, err := disk.ReadFile(path, generations.MaxStateFile)
	if errors.Is(err, fs.ErrNotExist) || id != filepath.Base(id) {
		return nil, fmt.Errorf("%w: %s; `cinch backups` lists them", ErrNoBackup, id)
	} else if err != nil {
		return nil, err
	}
	var backup Backup
	return &backup, generations.Decode(path, data, BackupVersion, &backup)
}

// List describes every backup, oldest first. It skips a backup that a power cut left unfinished: that
// backup's switch never changed a live file.
func (b Backups) List() ([]*Backup, error) {
	names, err := os.ReadDir(string(b))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var list []*Backup
	for _, name := range names {
		if backup, err := b.Get(name.Name()); err == nil {
			list = append(list, backup)
		} else if !errors.Is(err, ErrNoBackup) && !errors.Is(err, generations.ErrUnreadable) {
			return nil, err
		}
	}
	slices.SortStableFunc(list, func(a, b *Backup) int { return a.Time.Compare(b.Time) })
	return list, nil
}

// Content is the path of the saved copy.
func (b Backups) Content(backup *Backup) string { return b.dir(backup.ID) + "/" + contentName }

func (b Backups) copy(w io.Writer, backup *Backup, n Node) error {
	if err := content.CopyFile(w, b.dir(backup.ID)+"/"+n.Path, n.Hash); err != nil {
		return fmt.Errorf("backup %s of %s: %w", backup.ID, backup.Path, err)
	}
	return nil
}

// Check returns an error unless every file of a backup still has the content that was saved.
func (b Backups) Check(backup *Backup) error {
	for _, n := range backup.Nodes {
		if !n.Hash.IsZero() {
			if err := b.copy(io.Discard, backup, n); err != nil {
				return err
			}
		}
	}
	return nil
}

// Side reads back a part of a shared file, or a whole file.
func (b Backups) Side(id string) (side shared.Side, err error) {
	backup, err := b.Get(id)
	if err != nil {
		return side, err
	}
	parts := []*[]byte{&side.Data, &side.Fragment}
	for i := 0; i < min(len(parts), len(backup.Nodes)) && err == nil; i++ {
		info, _ := disk.Stat(b.dir(backup.ID) + "/" + backup.Nodes[i].Path) // only for the buffer's size
		data := bytes.NewBuffer(make([]byte, 0, info.Size))
		err = b.copy(data, backup, backup.Nodes[i])
		*parts[i] = data.Bytes()
	}
	side.Line = backup.Line
	return side, err
}

// Write puts a saved file, link or tree at path, with the modes and Access that
// it had. Files that are already below path stay as they are.
func (b Backups) Write(f disk.FS, backup *Backup, path string) error {
	var made []Node
	for _, n := range backup.Nodes {
		to := path + strings.TrimPrefix(n.Path, contentName)
		var err error
		switch {
		case n.Target != "":
			err = f.Symlink(n.Target, to)
		case n.Hash.IsZero():
			var standing disk.Info
			if standing, err = disk.Lstat(to); err == nil && standing.Type != disk.Directory {
				err = f.Mkdir(to, 0o700)
			}
		default:
			err = f.Create(to, 0o600, func(w io.Writer) error { return b.copy(w, backup, n) })
		}
		if err == nil && n.Target == "" {
			made = append(made, Node{Path: to, Perm: n.Perm, Access: n.Access})
		} else if err != nil && !errors.Is(err, fs.ErrExist) {
			return err
		}
	}
	for _, n := range slices.Backward(made) {
		if err := n.Access.restore(f, n.Path, n.Perm); err != nil {
			return err
		}
	}
	return nil
}
