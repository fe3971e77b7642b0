package plan

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"cinch/generations"
	"cinch/internal/disk"
	"cinch/switch/live"
)

// refusal says why cinch must not write at a place, whatever the place holds.
type refusal struct {
	why string
	// choices lists the choices with which the user can allow the write.
	choices []Choice
	// link is the symlink that the write would meet, and target is where it leads.
	link, target string
	// inSource is set if the write would change the source.
	inSource bool
	// stops is set if the refusal stops the whole switch even when the write is only a removal. Without it, an entry
	// that cannot be removed is left in place, so that it does not stop every later switch.
	stops bool
}

// guard checks a place's decision against the limits on where cinch may write, and
// decides again if one of them forbids the write.
func (p *Plan) guard(pl *place) error {
	// Check a place that is to be written. Check a conflict too, so that it offers only choices that would work.
	if !pl.action.Writes() && (pl.state != Foreign || len(pl.choices) == 0) {
		return nil
	}
	r, err := p.refusal(pl)
	if r == nil || err != nil {
		return err
	}
	needed := pl.choices
	switch choice := p.pick(pl, r.choices...); choice {
	case Force:
		pl.choices = needed
	case Follow:
		pl.follow = [2]string{r.link, r.target}
	case Backup, Adopt: // the link itself is replaced
		pl.base, pl.situation.base, pl.situation.live = nil, noBase, different
		pl.decision = decide(pl.situation, cmp.Or(p.pick(pl, choicesFor(pl.situation)...), choice))
		pl.detail = r.why
	default:
		pl.decision, pl.note, pl.choices = p.refused(pl, r)
		if pl.file != nil && pl.state == Foreign && slices.Contains(r.choices, Follow) {
			pl.choices = append(pl.choices, needed...) // the linked file may need a choice too
		}
	}
	return nil
}

// refused is the decision at a place where cinch may not write.
func (p *Plan) refused(pl *place, r *refusal) (d decision, note string, choices []Choice) {
	recorded, wanted := len(pl.records) > 0, len(pl.wants) > 0
	mayFollow := len(r.choices) > 0 && recorded && !p.Uninstall && r.link != pl.wholePath()
	switch {
	case wanted && recorded && r.inSource:
		// The path leads into the source, whose files may have changed since the generation was built. That is drift,
		// and does not stop the switch.
		return decision{state: Drifted, detail: r.why}, "", nil
	case wanted || r.stops:
		return decision{state: Foreign, detail: r.why}, "", r.choices
	case mayFollow:
		return decision{state: Orphaned, detail: "no longer wanted, but " + r.why}, "", r.choices
	case !recorded && pl.spot.Kind == generations.Passage && pl.toRestore == nil:
		// The user's text cannot be cut, and needs no note. Either it counts as the wanted block (see unmarked.go), or
		// the block's own place reports the same refusal.
		return decision{recording: abandon}, "", nil
	}
	return decision{recording: abandon}, fmt.Sprintf("%s stays: %s", pl.describe(), r.why), nil
}

// wholePath is the path of a whole file or tree, and "" for a part of a shared file.
func (pl *place) wholePath() string {
	if pl.file != nil {
		return ""
	}
	return pl.address.Path
}

// refusal returns the first reason not to write at a place, or nil.
func (p *Plan) refusal(pl *place) (*refusal, error) {
	if r := p.forbids(pl.live.obstacle().Path); r != nil {
		return r, nil
	}
	guards := []func(*place) (*refusal, error){p.guardChezmoi, p.guardSource, p.guardLink, p.guardSharedFile}
	for _, check := range guards {
		if r, err := check(pl); r != nil || err != nil {
			return r, err
		}
	}
	return nil, nil
}

// outsideProject reports whether a real path is not one of the project's files. It is always false in the user's scope.
func (p *Plan) outsideProject(path string) bool {
	return p.Site.Project != "" && (path == p.real.Project || !generations.IsProjectFile(p.real.Project, path))
}

// forbids says why nothing may be written at a real path, or is nil.
func (p *Plan) forbids(path string) *refusal {
	if p.outsideProject(path) {
		return &refusal{why: "it leads out of the project's files, to " + string(p.real.Short(path))}
	} else if p.protects(path) {
		return &refusal{why: "it is a part of the source, which a switch never writes to", inSource: true}
	}
	return nil
}

// protects reports whether path is a file or directory of the source, lies inside one, or contains one.
func (p *Plan) protects(path string) bool {
	at := generations.Address{Path: path}
	overlaps := func(source string) bool { return at.Overlaps(generations.Address{Path: source}) }
	return slices.ContainsFunc(p.Protected, overlaps)
}

// sourcePlace has the real paths of the source's directory and of the git repository around it. With no repository both
// are the source's directory, and with no source both are "".
type sourcePlace struct{ dir, repository string }

func (p *Plan) findSource() (sourcePlace, error) {
	if p.Source == "" {
		return sourcePlace{}, nil
	}
	dir := new(live.Resolver).Dir(filepath.Dir(p.Source)).Path
	for above := dir; above != filepath.Dir(above); above = filepath.Dir(above) {
		if info, err := disk.Lstat(above + "/.git"); err != nil || info.Type != disk.Absent {
			return sourcePlace{dir, above}, err
		}
	}
	return sourcePlace{dir, dir}, nil
}

// guardSource keeps a switch from deleting the user's files in the source's
// directory, and from writing into the source's repository through a linked directory.
func (p *Plan) guardSource(pl *place) (*refusal, error) {
	source, err := p.source()
	if err != nil || source.dir == "" || p.Site.Project != "" {
		return nil, err
	}
	_, inDir := generations.Below(source.dir, pl.address.Path)
	adopted := slices.ContainsFunc(pl.held, func(o *original) bool { return o.AsFound })
	created := pl.situation.base&written != 0 && !adopted
	if inDir && pl.file == nil && pl.action == Remove && !created {
		return &refusal{why: "it lies in the source's directory, and cinch did not create it", inSource: true}, nil
	}
	if _, inRepository := generations.Below(source.repository, pl.address.Path); !inRepository || pl.link != "" {
		return nil, nil
	}
	// Find the outermost directory of the entry's path that leads into the repository.
	var resolver live.Resolver
	var link, target string
	for dir := filepath.Dir(p.real.Abs(pl.entries()[0].Path)); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		real := resolver.Dir(dir).Path
		if _, inside := generations.Below(source.repository, real); inside {
			link, _ = resolver.Path(dir)
			target = real
		}
	}
	if link == target || p.follow[p.real.Short(link)] == p.real.Short(target) {
		return nil, nil
	}
	why := fmt.Sprintf("%s is a symlink to %s, in the source's repository", p.real.Short(link), p.real.Short(target))
	return &refusal{why: why, choices: []Choice{Follow}, link: link, target: target}, nil
}

// guardLink stops a write that would replace a symlink, or go through one.
func (p *Plan) guardLink(pl *place) (*refusal, error) {
	link, err := p.linkAt(pl)
	if link == "" || err != nil {
		return nil, err
	}
	target, err := live.Target(link)
	why := fmt.Sprintf("%s is a symlink to %s", p.real.Short(link), p.real.Short(target))
	r := &refusal{why: why, link: link, target: target}
	if err != nil {
		r.why = strings.ReplaceAll(err.Error(), p.real.Home+"/", "~/")
	} else if forbidden := p.forbids(target); forbidden != nil {
		r.why, r.inSource = r.why+"; "+forbidden.why, forbidden.inSource
	} else if isReadOnly(target) {
		r.why += ", which is read-only; change it where it is managed"
	} else if link == pl.address.Path {
		r.choices = []Choice{Follow}
	}
	if pl.file == nil && len(pl.wants) > 0 {
		r.choices = append(r.choices, Backup, Adopt)
	}
	return r, nil
}

// linkAt returns a symlink that a write to the place would replace or go through, or "". It ignores a link that init
// imported or that cinch itself has put back, since cinch may replace those.
func (p *Plan) linkAt(pl *place) (string, error) {
	switch found := pl.live.(type) {
	case *whole:
		if pl.situation.base == returned && pl.base == nil || pl.situation.base == imported && pl.claim.Link != "" {
			return "", nil
		} else if len(pl.wants) == 0 && len(pl.records) == 0 && pl.toRestore != nil {
			return "", nil // an original is restored only where nothing is in its way
		}
		return found.linkOnTheWay(pl.base, pl.want), nil
	default:
		if !pl.file.onDisk() {
			return "", nil
		}
		if info, err := disk.Lstat(pl.address.Path); err != nil || info.Type != disk.Symlink {
			return "", err
		}
		return pl.address.Path, nil
	}
}

// isReadOnly reports whether an existing file is not meant to be written, even by root.
func isReadOnly(path string) bool {
	info, err := disk.Stat(path)
	return err != nil || info.Perm&0o222 == 0 || unix.Access(path, unix.W_OK) != nil
}

// guardSharedFile refuses the edit of a shared file that is read-only or has a second hard link. It also refuses a
// registration that the agent's program would write through a symlink.
func (p *Plan) guardSharedFile(pl *place) (*refusal, error) {
	if r, ok := pl.live.(*registration); ok && r.link != "" {
		program := pl.entries()[0].Commands.Program
		return &refusal{why: string(p.real.Short(r.link)) + " is a symlink, through which " + program + " would write"},
			nil
	}
	switch f := pl.file; {
	case f == nil || !f.onDisk() || f.read.Info.Type == disk.Absent:
	case isReadOnly(f.path):
		why := string(f.name()) + " is read-only"
		if e := pl.entries()[0]; p.real.Abs(e.Path) != f.path {
			why = string(e.Path) + " leads to " + string(f.name()) + ", which is read-only"
		}
		return &refusal{why: why + "; make it writable, or change it where it is managed", stops: true}, nil
	case f.read.Info.Links > 1 && pl.action.Writes():
		why := "the file has a second name (a hard link), which would keep the old content"
		return &refusal{why: why, choices: []Choice{Force}, stops: true}, nil
	}
	return nil, nil
}

// guardChezmoi stops a write that `chezmoi apply` would undo.
func (p *Plan) guardChezmoi(pl *place) (*refusal, error) {
	if p.Managed == nil {
		return nil, nil
	}
	chezmoi, err := p.Managed()
	if path := pl.live.obstacle().Path; chezmoi.Overwrites(path) || chezmoi.Overwrites(pl.link) {
		return &refusal{why: "chezmoi manages it; change it in chezmoi's source, or `chezmoi forget` it"}, nil
	}
	if dir := chezmoi.DeletesFrom(pl.address.Path); dir != "" && len(pl.wants) > 0 {
		const why = "chezmoi would delete it, since %s is an exact_ directory; " +
			"name it in .chezmoiignore, or run `chezmoi chattr noexact %[1]s`"
		return &refusal{why: fmt.Sprintf(why, p.real.Short(dir))}, nil
	}
	return nil, err
}
