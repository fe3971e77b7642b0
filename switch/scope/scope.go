// Package scope is the entry point of the packages under switch. It opens a scope's state, and plans and applies a
// switch. Switch, rollback and uninstall are the same Transaction, given different generations.
package scope

import (
	"cmp"
	"context"
	"sync"
	"time"

	"go.uber.org/zap"

	"cinch/generations"
	"cinch/generations/content"
	"cinch/internal/disk"
	"cinch/switch/activate"
	"cinch/switch/ledger"
	"cinch/switch/live"
)

// DefaultWait is how long a command waits for a lock unless told otherwise.
const DefaultWait = 10 * time.Second

// Options says which scope to open, and how.
type Options struct {
	Site generations.Site
	// Env gives XDG_STATE_HOME and PATH. Programs that cinch starts get it as their environment.
	Env live.Environment
	// FS is used for every write; by default it is the real file system.
	FS  disk.FS
	Log *zap.Logger
	// HasUnstagedEdit reports whether git finds an unstaged edit at or below a path. It may be nil.
	HasUnstagedEdit func(path string) bool
}

// Scope is either all of the user's agent homes or one project, with its ledger and lock. It is not safe for concurrent
// use.
type Scope struct {
	Options
	// State is the state directory, which all scopes share.
	State   string
	Dir     ledger.Dir
	Store   *generations.Store
	Backups ledger.Backups
	// Recovery is what Lock found left over from an interrupted switch.
	Recovery activate.Recovery

	ledger func() (*ledger.Ledger, error)
	reader *live.Reader
	unlock []func()
	// writing is set once the scope is locked, or a generation is stored.
	writing bool
}

// StateDir is where cinch keeps its state.
func StateDir(env live.Environment, home string) string {
	return env.Dir("XDG_STATE_HOME", home, ".local/state") + "/cinch"
}

// Open opens a scope for reading. It creates nothing.
func Open(o Options) *Scope {
	o.FS, o.Log = cmp.Or[disk.FS](o.FS, disk.OS{}), cmp.Or(o.Log, zap.NewNop())
	s := &Scope{Options: o, State: StateDir(o.Env, o.Site.Home)}
	s.Dir, s.Backups = ledger.DirOf(s.State, o.Site.Project), ledger.Backups(s.State+"/backups")
	s.Store = &generations.Store{Dir: s.State, Cache: content.OpenCache(s.Dir.Cache())}
	s.reread()
	return s
}

func (s *Scope) reread() {
	s.reader = &live.Reader{}
	s.ledger = sync.OnceValues(func() (*ledger.Ledger, error) {
		l, err := ledger.Read(s.Dir.Ledger())
		if err == nil {
			l.MoveHome(s.Site.Home)
		}
		return l, err
	})
}

// Ledger returns the ledger, which must not be changed.
func (s *Scope) Ledger() (*ledger.Ledger, error) { return s.ledger() }

// Lock makes the scope writable. It takes the scope's lock and a shared lock on the store, and undoes any interrupted
// switch. holder describes this process, such as "cinch switch", to those that wait for the lock.
func (s *Scope) Lock(ctx context.Context, holder string, wait time.Duration) error {
	if err := s.lockScope(ctx, holder, wait); err != nil {
		return err
	}
	return s.LockStore(ctx, false, wait)
}

// locked reports whether the scope holds both its own lock and the store's.
func (s *Scope) locked() bool { return len(s.unlock) >= 2 }

func (s *Scope) lockScope(ctx context.Context, holder string, wait time.Duration) error {
	if err := s.create(append(s.Store.Dirs(), string(s.Dir))...); err != nil {
		return err
	}
	unlock, err := s.Dir.Lock(ctx, holder, wait)
	if err != nil {
		return err
	}
	s.unlock, s.writing = append(s.unlock, unlock), true
	s.reread()
	s.Recovery, err = s.activator().Recover()
	return err
}

// LockStore locks the store but not the scope. That is enough for a build.
func (s *Scope) LockStore(ctx context.Context, exclusive bool, wait time.Duration) error {
	if err := s.create(s.Store.Dirs()...); err != nil {
		return err
	}
	unlock, err := s.Store.Lock(ctx, exclusive, wait)
	if err == nil {
		s.unlock = append(s.unlock, unlock)
	}
	return err
}

// create makes state directories. It does not sync them: the first write of a ledger syncs the scope's directory and
// those above it, and each Store.Put syncs the store's.
func (s *Scope) create(dirs ...string) error {
	for _, dir := range dirs {
		if err := disk.MkdirAll(s.FS, dir, 0o700); err != nil {
			return err
		}
	}
	return nil
}

// Close releases the locks. It saves the stat cache only if the command has written state anyway, so that a command
// that only reads changes no file.
func (s *Scope) Close() {
	if s.writing {
		if err := s.Store.Cache.Save(); err != nil {
			s.Log.Debug("the cache was not saved", zap.Error(err))
		}
	}
	for _, unlock := range s.unlock {
		unlock()
	}
	s.unlock, s.writing = nil, false
}

func (s *Scope) activator() *activate.Activator {
	return &activate.Activator{
		FS: s.FS, Dir: s.Dir, Backups: s.Backups, Home: s.Site.Home, Cache: s.Store.Cache, Log: s.Log,
	}
}

// Reader returns the reader through which the scope's plans read shared files.
func (s *Scope) Reader() *live.Reader { return s.reader }

// Update calls change on a copy of an owner's part of the ledger, and commits the result. The scope must be locked. The
// copy shares its slices with the old ledger, so change must replace them rather than edit them.
func (s *Scope) Update(owner string, change func(*ledger.Owner)) error {
	current, err := s.Ledger()
	if err != nil {
		return err
	}
	next, own := current.Next(owner)
	change(own)
	next.Project = s.Site.Project
	defer s.reread()
	return s.activator().Commit(next)
}
