package activate

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"cinch/generations/content"
	"cinch/internal/disk"
)

// site identifies the home, state directory and machine in which a switch ran. A journal has absolute paths,
// so a recovery must not use it after the home or the state has been moved or copied.
type site struct {
	// Home and Staging have all symlinks resolved.
	Home    string `json:"home"`
	Staging string `json:"staging"`
	// Host and HomeInode identify the machine. Either can change on the same machine, so only a change of both counts
	// as another machine.
	Host      string `json:"host"`
	HomeInode uint64 `json:"home_inode"`
}

func (a *Activator) site() (*site, error) {
	staging, err := filepath.EvalSymlinks(a.Dir.Staging())
	if err != nil {
		return nil, err
	}
	here := &site{Home: a.Home, Staging: staging}
	home, err := disk.Stat(a.Home)
	if err == nil && home.Type != disk.Absent {
		here.HomeInode = home.Inode
		here.Home, err = filepath.EvalSymlinks(a.Home)
	}
	here.Host, _ = os.Hostname() // if this fails, Host stays empty
	return here, err
}

// outsideSuffix returns the last part of the path of each staging directory that is outside the state directory.
func (a *Activator) outsideSuffix() string {
	return "/.cinch-staging-" + content.Sum([]byte(a.Dir)).Short()
}

// ranElsewhere reports whether the interrupted switch ran in another home, with
// another state directory, or on another machine.
func (r *run) ranElsewhere(there *site) (bool, error) {
	here, err := r.site()
	if err != nil {
		return false, err
	} else if there != nil {
		return there.Home != here.Home || there.Staging != here.Staging ||
			there.Host != here.Host && there.HomeInode != here.HomeInode, nil
	}
	// A journal of release 0.1.0 has no site, but the paths of its slots show where its staging directory
	// was.
	for _, s := range r.Steps {
		if dir := filepath.Dir(s.Slot); !slices.Contains(r.outside, dir) {
			resolved, _ := filepath.EvalSymlinks(dir) // an unreadable directory is not the current staging
			return resolved != here.Staging, nil
		}
	}
	foreign := func(dir string) bool { return !strings.HasSuffix(dir, r.outsideSuffix()) }
	return slices.ContainsFunc(r.outside, foreign), nil
}
