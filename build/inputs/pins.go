package inputs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"cinch/build/source"
	"cinch/internal/disk"
)

// The errors for an input that cannot be resolved.
var (
	ErrOutdated = errors.New("the lock is out of date")
	ErrFetch    = errors.New("cannot fetch")
)

// fetchesAtOnce limits the number of parallel fetches. It does not depend on the number of cores, because the network
// and servers' rate limits are what slow a fetch down.
const fetchesAtOnce = 8

// Options says how a source's inputs are resolved.
type Options struct {
	Cache Cache
	// Env is what git runs with.
	Env []string
	// Project is the root of the project that the source belongs to, if any.
	Project string
	// LocalDirs are the directories of this machine from which the user lets a project take inputs.
	LocalDirs []string
	// Locked refuses an input that has no pin, and never writes a lock.
	Locked bool
	// Attended is set if a person is there to answer git's prompts.
	Attended bool
	// Offline refuses an input that is not in the cache.
	Offline bool
	// Move reports whether an input's pin should move to the commit that its ref names now.
	Move func(name string) bool
	// Fetching is called when fetches start. Cancelling ctx stops them, and done is called when
	// they end.
	Fetching func(names []string) (ctx context.Context, done func())
}

// Resolved is an input with its files.
type Resolved struct {
	Spec
	Snapshot
	// Was is the input's pin as it was read from a lock file, or the zero Pin if there was none.
	Was Pin
	// Accepted lets Save write a new pin without looking for hidden text in the files.
	Accepted bool

	input  source.Input
	shared bool // the pin belongs in agentic.lock, and not in this machine's own lock
	// mustMove is set for a plugin whose marketplace now names another repository or ref.
	mustMove bool
}

// Pin is what the lock says of the input once it is saved.
func (r *Resolved) Pin() Pin { return Pin{r.Spec, r.Commit, r.Hash} }

// Moved reports whether the input's pin is new or has changed.
func (r *Resolved) Moved() bool { return r.Pin() != r.Was }

// Pins resolves the inputs of one source, and saves their pins. An input from agentic.toml is
// pinned in agentic.lock. An input that only agentic.local.toml names is pinned in the state
// directory, so that it never appears in the shared lock.
type Pins struct {
	Options
	// Path is the source's file, as it was given to Open.
	Path string
	// Used lists the inputs of the latest Fetch, by name.
	Used []*Resolved

	file          string // Path with its links resolved
	shared, local lock
	declared      declared // nil until needed
	known         map[Spec]*Resolved
}

// Open returns the pins of the source whose file is at path. It reads nothing
// until they are needed.
func Open(path string, o Options) *Pins { return &Pins{Options: o, Path: path} }

func (p *Pins) read() (err error) {
	if p.known != nil {
		return nil
	}
	p.file = realFile(p.Path)
	if p.shared, p.local, err = p.Cache.readLocks(p.file, p.Project != ""); err == nil {
		p.known = map[Spec]*Resolved{}
	}
	return err
}

// Declare makes Pins use text in place of the source's file, for an edit that is not yet written.
func (p *Pins) Declare(text []byte) (err error) {
	p.declared, err = declaredSpecs(text)
	return err
}

// readDeclared fills p.declared. That costs a second parse of the source, so it is called only when
// a pin is missing or unused.
func (p *Pins) readDeclared() error {
	if p.declared != nil {
		return nil
	}
	text, err := disk.ReadFile(p.file, maxOutput)
	if err != nil {
		return err
	}
	return p.Declare(text)
}

// Fetch resolves the inputs, and returns the directory of each by name. It is meant for source.Options.Fetch. It writes
// no lock file; Save does that.
func (p *Pins) Fetch(_ string, inputs []source.Input) (map[string]string, error) {
	used, err := p.Resolve(inputs...)
	dirs := map[string]string{}
	for i, r := range used {
		dirs[r.Name], r.input = r.Dir, inputs[i] // r may be from an earlier load, and Input.Takes needs this load's
	}
	p.Used = used
	return dirs, err
}

// Resolve returns each input with the files of its pinned commit, from the cache if possible. An
// input without a pin gets the commit that its ref names.
func (p *Pins) Resolve(inputs ...source.Input) ([]*Resolved, error) {
	if err := p.read(); err != nil {
		return nil, err
	}
	var all, fresh []*Resolved
	var faults []error
	for _, input := range inputs {
		r := p.known[specOf(input)]
		if r == nil {
			r = &Resolved{Spec: specOf(input), input: input}
			fresh, faults = append(fresh, r), append(faults, p.lookUp(r, all))
		}
		all = append(all, r)
	}
	if err := errors.Join(faults...); err != nil {
		return nil, err
	}
	if err := p.obtain(fresh); err != nil {
		return nil, err
	}
	for _, r := range fresh {
		p.known[r.Spec] = r
	}
	return all, nil
}

func (p *Pins) moves(r *Resolved) bool { return r.mustMove || p.Move != nil && p.Move(r.Name) }

// lookUp sets r.Was to the input's pin. If the input's URL or ref has changed, it fails unless Options.Move allows
// replacing the old pin. before lists the inputs that come before r; if r is a plugin's repository, the input with the
// plugin's marketplace must be among them.
func (p *Pins) lookUp(r *Resolved, before []*Resolved) error {
	if err := cmp.Or(CheckURL(r.input.Git), CheckRef(r.Ref)); err != nil {
		key := "inputs." + r.Name
		if r.input.Plugin {
			key = r.Name
		}
		return source.Errors{{Origin: r.input.Origin, Key: key, Message: err.Error()}}
	} else if r.input.Plugin {
		return p.lookUpPlugin(r, before)
	}
	r.Was, r.shared = p.shared.find(r.Spec)
	if r.shared {
		return nil
	}
	if err := p.readDeclared(); err != nil {
		return err
	}
	var pinned bool
	earlier := p.local.pins
	r.shared = p.declared[r.Spec]
	if r.shared {
		earlier = p.shared.pins
	}
	// This machine's own lock counts for a shared input too, so that an input keeps its pin when the user moves it from
	// agentic.local.toml to agentic.toml.
	r.Was, pinned = p.local.find(r.Spec)
	if pinned && !r.shared {
		return nil
	}
	isOutdated := func(pin Pin) bool { return pin.Name == r.Name && !p.declared[pin.Spec] }
	if i := slices.IndexFunc(earlier, isOutdated); i >= 0 {
		r.Was = earlier[i]
		if !p.moves(r) {
			return fmt.Errorf("%w: the input %s is pinned for %s, but the source now asks for %s; "+
				"run `cinch update %[2]s`", ErrOutdated, r.Name, r.Was.Spec, r.Spec)
		}
	}
	if p.Locked {
		return fmt.Errorf("%w: the input %s has no pin, and --locked does not allow adding one; "+
			"run `cinch update %[2]s`", ErrOutdated, r.Name)
	}
	return nil
}

func (s Spec) String() string { return s.Git + " at " + cmp.Or(s.Ref, "HEAD") }

// obtain takes what it can from the cache, and fetches the rest.
func (p *Pins) obtain(inputs []*Resolved) error {
	cached := make([]bool, len(inputs))
	if err := disk.Each(len(inputs), func(i int) error {
		if r := inputs[i]; r.Was.Commit != "" && !p.moves(r) {
			r.Snapshot, cached[i] = p.Cache.find(r.Was.Commit, r.Was.Hash)
		}
		return nil
	}); err != nil {
		return err
	}
	var missing []*Resolved
	for i, r := range inputs {
		if !cached[i] {
			missing = append(missing, r)
		}
	}
	if len(missing) == 0 {
		return nil
	} else if p.Offline {
		return fmt.Errorf("the input %s has not been fetched; run `cinch build`", missing[0].Name)
	}
	return p.download(missing, p.moves)
}

// download fetches inputs in parallel, with prompts turned off. If a user is present, it then
// retries, one at a time, the fetches that did not reach their repository, since those may need a password.
func (p *Pins) download(inputs []*Resolved, moves func(*Resolved) bool) error {
	names := make([]string, len(inputs))
	for i, r := range inputs {
		names[i] = r.Name
	}
	ctx, done := p.Fetching(names)
	faults := make([]error, len(inputs))
	var group errgroup.Group
	group.SetLimit(fetchesAtOnce)
	for i, r := range inputs {
		group.Go(func() error {
			defer disk.CatchPanic(&faults[i])
			faults[i] = p.downloadOne(ctx, git{env: p.Env}, r, moves(r))
			return nil
		})
	}
	_ = group.Wait() // the errors are in faults
	done()
	for i, r := range inputs {
		if isUnreachable(faults[i]) && p.Attended {
			faults[i] = p.downloadOne(ctx, git{env: p.Env, prompt: true}, r, moves(r))
		}
	}
	return cmp.Or(ctx.Err(), errors.Join(faults...))
}

func (p *Pins) downloadOne(ctx context.Context, g git, r *Resolved, move bool) (err error) {
	address, pin := Anchor(r.input.Git, filepath.Dir(p.file)), r.Was
	if p.Project != "" {
		address, err = projectInputAddress(r.input.Git, p.Project, p.LocalDirs)
	}
	if move {
		pin = Pin{}
	}
	if err == nil {
		r.Snapshot, err = p.Cache.fill(ctx, g, address, cmp.Or(pin.Commit, r.Ref), pin.Hash)
	}
	switch {
	case err == nil:
		return nil
	case errors.Is(err, ErrMismatch):
		return fmt.Errorf("the input %s: %w; restore the lock, or run `cinch update %[1]s`", r.Name, err)
	case pin.Commit != "":
		cached, statErr := p.Cache.has(pin.Commit)
		if cached {
			return fmt.Errorf("the input %s: %w in the cached copy, and it cannot be fetched again from %s: %w",
				r.Name, ErrMismatch, r.Git, err)
		}
		err = errors.Join(err, statErr)
	}
	return fmt.Errorf("%w the input %s from %s: %w", ErrFetch, r.Name, r.Git, err)
}

// Before returns the input's files at its earlier pin, r.Was. It fetches them if the cache does not have them.
func (p *Pins) Before(r *Resolved) (Snapshot, error) {
	if s, ok := p.Cache.find(r.Was.Commit, r.Was.Hash); ok {
		return s, nil
	}
	old := *r
	err := p.download([]*Resolved{&old}, func(*Resolved) bool { return false })
	return old.Snapshot, err
}

// Save pins the inputs in use and drops the pins of those that no machine
// declares any more. It reports whether agentic.lock changed. It fails with a HiddenTextError if a new pin would
// bring in hidden text that nobody has accepted.
func (p *Pins) Save(files Writer) (bool, error) {
	if err := p.read(); err != nil {
		return false, err
	}
	var shared, local []Pin
	var moved []string
	used := map[Spec]bool{}
	for _, r := range p.Used {
		pin := r.Pin()
		used[r.Spec] = true
		if r.shared {
			shared = append(shared, pin)
		} else {
			local = append(local, pin)
		}
		if r.Moved() {
			moved = append(moved, r.Name)
		}
	}
	if p.Locked && len(moved) > 0 {
		return false, fmt.Errorf("%w: --locked keeps the pin of %s from moving", ErrOutdated, strings.Join(moved, ", "))
	} else if p.Locked {
		return false, nil
	} else if err := p.refuseHiddenText(); err != nil {
		return false, err
	}
	for _, pin := range p.shared.pins {
		if used[pin.Spec] {
			continue
		} else if err := p.readDeclared(); err != nil {
			return false, err
		} else if p.declared[pin.Spec] || p.awaitsUpdate(pin) || p.isUnusedPluginPin(pin) {
			shared = append(shared, pin)
		}
	}
	if _, err := p.local.write(files, local); err != nil {
		return false, err
	}
	return p.shared.write(files, shared)
}

// awaitsUpdate reports whether a pin belongs to an input whose URL or ref has changed, and which
// only other machines use. The pin is kept until one of those machines updates it.
func (p *Pins) awaitsUpdate(pin Pin) bool {
	if slices.ContainsFunc(p.Used, func(r *Resolved) bool { return r.Was == pin }) {
		return false
	}
	for spec := range p.declared {
		if _, pinned := p.shared.find(spec); spec.Name == pin.Name && spec.Git != "" && !pinned {
			return true
		}
	}
	return false
}
