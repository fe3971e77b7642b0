package source

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"cinch/generations"
	"cinch/internal/disk"
)

// trust refuses files that another user can write, because whoever can write a source can run hooks as this user. Root
// is always trusted. A nil trust refuses nothing.
type trust struct {
	users []int
	// passwd and group are the paths of the account files.
	passwd, group string
	private       sync.Map // group id to bool
	// draft, if set, is what readFile reads in place of the disk.
	draft Draft
	// project is the real root of the project that the source belongs to, or "".
	project string
	// privateFiles has, as its keys, the paths of the files that check has seen and that other users may not read.
	// agentic.toml and agentic.local.toml do not count: they are not copied, and a new settings file of an agent is
	// private anyway.
	privateFiles sync.Map
}

func newTrust() *trust {
	return &trust{users: []int{os.Geteuid(), 0}, passwd: "/etc/passwd", group: "/etc/group"}
}

// readFile reads a file that no other user can write, through any links.
func (t *trust) readFile(path string, limit int64) (data []byte, err error) {
	if t.draft == nil {
		data, err = disk.ReadFile(path, limit)
	} else if path, err = t.draft.RealPath(path); err == nil {
		data, err = t.draft.ReadFile(path, limit)
	}
	if err != nil {
		return nil, err
	}
	return data, t.checkPath(path)
}

func (t *trust) checkPath(path string) error {
	info, err := disk.Stat(path)
	if err != nil {
		return err
	}
	return t.check(path, info)
}

func (t *trust) check(path string, info disk.Info) error {
	if t != nil && info.Type == disk.Regular && info.Perm&0o004 == 0 &&
		!slices.Contains([]string{FileName, LocalFileName}, filepath.Base(path)) {
		t.privateFiles.Store(path, true)
	}
	switch {
	case t == nil || info.Type == disk.Absent || info.Type == disk.Symlink: // a link has no permissions
		return nil
	case !slices.Contains(t.users, info.UID):
		return fmt.Errorf("owned by another user (uid %d), who can write it; "+
			"run cinch as that user, or run `chown %d %s`", info.UID, t.users[0], generations.ShellWord(path))
	case t.isAsOpenAsRoot(info):
		return nil
	case info.Perm&0o002 != 0 || info.Perm&0o020 != 0 && !t.isPrivate(info.GID):
		return fmt.Errorf("writable by other users (mode %04o); run `chmod -R go-w %s`",
			info.Perm, generations.ShellWord(path))
	}
	return nil
}

// listPrivateFiles returns the keys of t.privateFiles, relative to dir where they lie below it.
func (t *trust) listPrivateFiles(dir string) (files []string) {
	for path := range t.privateFiles.Range {
		files = append(files, strings.TrimPrefix(path.(string), dir+"/"))
	}
	return files
}

// isAsOpenAsRoot reports whether a file that others can write is in a project whose root directory everyone can write,
// as after a checkout under umask 0. Refusing the file would protect nothing, since those users can replace the agents'
// files directly.
func (t *trust) isAsOpenAsRoot(info disk.Info) bool {
	if t.project == "" || info.Perm&0o022 == 0 {
		return false
	}
	root, err := os.Stat(t.project)
	return err == nil && root.Mode()&(os.ModeSticky|0o002) == 0o002
}

func (t *trust) isPrivate(gid int) bool {
	known, ok := t.private.Load(gid)
	if !ok {
		known = gid == 0 || t.isOwnGroup(strconv.Itoa(gid))
		t.private.Store(gid, known)
	}
	return known.(bool)
}

// isOwnGroup reports whether a group has a trusted user's name and no other member. A group that the account files do
// not list must have the same number as a trusted user. If the account files cannot be read, no group passes.
func (t *trust) isOwnGroup(gid string) bool {
	trusted := func(uid string) bool {
		return slices.ContainsFunc(t.users, func(user int) bool { return strconv.Itoa(user) == uid })
	}
	users, usersErr := accounts(t.passwd)
	groups, groupsErr := accounts(t.group)
	if usersErr != nil || groupsErr != nil {
		return false
	}
	var names []string
	for _, user := range users {
		if name, uid, primary := user[0], user[2], user[3]; trusted(uid) {
			names = append(names, name)
		} else if primary == gid {
			return false
		}
	}
	isOtherUser := func(name string) bool { return name != "" && !slices.Contains(names, name) }
	for _, group := range groups {
		if name, id, members := group[0], group[2], group[3]; id == gid {
			return !isOtherUser(name) && !slices.ContainsFunc(strings.Split(members, ","), isOtherUser)
		}
	}
	return trusted(gid)
}

// accounts returns the rows of an account file; os/user cannot list a group's
// members. A machine without the file has no rows.
func accounts(path string) (rows [][]string, err error) {
	data, err := disk.ReadFile(path, maxText)
	if errors.Is(err, os.ErrNotExist) {
		return nil, nil
	}
	for line := range strings.Lines(string(data)) {
		if row := strings.Split(strings.TrimSpace(line), ":"); len(row) >= 4 {
			rows = append(rows, row)
		}
	}
	return rows, err
}
