package model

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"cinch"
	"cinch/internal/disk"
)

var (
	histories = flag.Int("histories", 60, "how many histories to run")
	steps     = flag.Int("steps", 8, "how many commands and edits a history has")
	firstSeed = flag.Int("seed", 1, "the seed of the first history")
	binary    = flag.String("binary", "", "the cinch that runs capture and gc, in place of a fresh build")
)

// rareSeeds give histories whose situations about one seed in 20,000 has. The default sample includes them.
var rareSeeds = []int{717112, 804130, 808661, 816732, 817551, 819526, 1010322, 1013661, 1016967}

func TestHistories(t *testing.T) {
	if *binary == "" {
		*binary = t.TempDir() + "/cinch"
		if out, err := exec.Command("go", "build", "-o", *binary, "cinch/cmd/cinch").CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
	}
	var seeds []int
	for i := range *histories {
		seeds = append(seeds, *firstSeed+i)
	}
	if *firstSeed == 1 {
		seeds = append(seeds, rareSeeds...)
	}
	scratch := t.TempDir()
	err := disk.Each(len(seeds), func(i int) error {
		seed := seeds[i]
		h := &history{Rand: rand.New(rand.NewPCG(uint64(seed), 0)), dir: fmt.Sprint(scratch, "/", seed)}
		defer func() {
			if wrong := recover(); wrong != nil {
				t.Errorf("seed %d: %v\n%s", seed, wrong, strings.Join(h.log, "\n"))
			}
		}()
		h.run()
		return os.RemoveAll(h.dir)
	})
	if err != nil {
		t.Fatal(err)
	}
}

// Sources write these marks. The user writes "alike" too, so that it is adopted,
// and otherwise marks that start with "mine".
var marks = []string{"ours1", "ours2", "alike"}

// owner is what the model knows of one owner.
type owner struct {
	name    string
	source  leaves
	wants   map[int]leaves // by generation
	current int
	// stranded is set once a command could not put back something of the user's. A later rollback puts it back
	// if the other owner has made room.
	stranded bool
}

// history is one run, with what its outcomes are checked against.
type history struct {
	*rand.Rand
	dir    string
	client *cinch.Client
	log    []string
	owners [2]*owner
	// mine lists what the user has written and not removed.
	mine []string
	// mixed lists the areas in which the user has edited cinch's content, which
	// may have become the user's own that way.
	mixed map[string]bool
	// seen has the home under each pair of generations. It is emptied when the
	// user edits the home, or gives something up with --adopt or --force.
	seen      map[[2]int]map[string]string
	contested bool
}

func pick[T any](h *history, from []T) T { return from[h.IntN(len(from))] }

func (h *history) expect(holds bool, format string, args ...any) {
	if !holds {
		panic(fmt.Sprintf(format, args...))
	}
}

func (h *history) home() map[string]string { return readFiles(h.dir + "/home") }
func (h *history) numbers() [2]int         { return [2]int{h.owners[0].current, h.owners[1].current} }

func (h *history) run() {
	h.mixed = map[string]bool{}
	for i, name := range []string{"dotfiles", "tool"} {
		h.owners[i] = &owner{name: name, wants: map[int]leaves{0: {}}}
	}
	must(os.MkdirAll(h.dir+"/home/.claude", 0o755))
	must(os.MkdirAll(h.dir+"/home/.codex", 0o755))
	if h.IntN(4) == 0 {
		write(h.dir+"/linked.toml", "")
		must(os.Symlink(h.dir+"/linked.toml", h.dir+"/home/"+config))
	}
	var err error
	h.client, err = cinch.Open(cinch.Options{Env: h.env()})
	must(err)
	for range h.IntN(7) * (1 + h.IntN(3)) {
		h.edit()
	}
	h.seen = map[[2]int]map[string]string{{}: h.home()}
	edits, owners := h.IntN(2) == 0, h.owners[:1+h.IntN(2)]
	for range *steps {
		o := pick(h, owners)
		switch step := h.IntN(12); {
		case step < 5 || o.source == nil:
			h.newSource(o)
			h.move(o, o.source, h.switchTo(o))
		case step < 8:
			number := pick(h, slices.Sorted(maps.Keys(o.wants)))
			h.rollBack(o, number)
		case step == 8:
			h.move(o, leaves{}, h.uninstall(o))
		case step == 9:
			h.collect(o)
		case edits:
			h.edit()
			if step == 11 {
				h.capture(o)
			}
		}
	}
	for _, o := range owners {
		h.rollBack(o, 0)
	}
}

func (h *history) newSource(o *owner) {
	s := newSource(o.name)
	for i, a := range areas {
		if h.IntN(4) > 0 && (o == h.owners[0] || i < sharedAreas) {
			pick(h, a.shapes)(s, a.path, pick(h, marks))
		}
	}
	s.save(h.dir + "/" + o.name)
	o.source = s.wants
	names := slices.Sorted(maps.Keys(s.files))
	h.log = append(h.log, fmt.Sprintf("source of %s: %v %q", o.name, names, s.files["agentic.toml"]))
}

// edit lets the user write or remove something.
func (h *history) edit() {
	a, home, before := pick(h, areas), h.dir+"/home", leavesOf(h.home())
	spot, mark := pick(h, a.spots), pick(h, []string{"", "alike", "alike", fmt.Sprintf("mine%03d", len(h.log))})
	for leaf, held := range before {
		h.mixed[a.path] = h.mixed[a.path] || strings.HasPrefix(leaf, a.path) && strings.HasPrefix(held, "ours")
	}
	switch a.path {
	case settings, config:
		setValue(home, a.path, spot, mark)
	case instructions:
		write(home+"/"+a.path, h.home()[a.path]+mark+"\n")
	default:
		setFile(home, path.Join(a.path, spot), mark)
	}
	after := slices.Collect(maps.Values(leavesOf(h.home())))
	h.mine = slices.DeleteFunc(h.mine, func(m string) bool {
		return slices.Contains(slices.Collect(maps.Values(before)), m) && !slices.Contains(after, m)
	})
	if strings.HasPrefix(mark, "mine") {
		h.mine = append(h.mine, mark)
	}
	clear(h.seen)
	h.log = append(h.log, fmt.Sprintf("user sets %s %s to %q", a.path, spot, mark))
}

// capture runs `cinch capture`, which must change no live file. The model does not predict what is
// captured, so the next switch is checked only for losing nothing and ending in sync.
func (h *history) capture(o *owner) {
	before := h.home()
	h.runBinary("capture", "--source", o.name)
	h.expect(maps.Equal(before, h.home()), "capture changed the home")
	o.source = leaves{}
	taken := fmt.Sprint(readFiles(h.dir + "/" + o.name))
	h.mine = slices.DeleteFunc(h.mine, func(mark string) bool { return strings.Contains(taken, mark) })
	for _, a := range areas {
		h.mixed[a.path] = true
	}
	h.move(o, o.source, h.switchTo(o))
}

func (h *history) collect(o *owner) {
	for _, number := range h.runBinary("gc", "--keep", "2", "--owner", o.name).Dropped[o.name] {
		delete(o.wants, number)
	}
}

// rollBack rolls an owner back. If the resulting pair of generations was live before, the rollback
// must need no choice and give the same home as then.
func (h *history) rollBack(o *owner, number int) {
	numbers := h.numbers()
	numbers[slices.Index(h.owners[:], o)] = number
	was := h.seen[numbers]
	chose := h.move(o, o.wants[number], h.rollBackTo(o, number))
	if was == nil {
		return
	}
	h.expect(!chose, "a generation that was live needed a choice to come back")
	diff := cmp.Diff(leavesOf(was), leavesOf(h.home()))
	if numbers == [2]int{} {
		diff = cmp.Diff(was, h.home())
	}
	h.expect(diff == "", "the home is not as it was:\n%s", diff)
}

// move runs a command that makes a generation live, with more choices each time
// until it succeeds. It reports whether that took a choice besides --follow.
func (h *history) move(o *owner, wants leaves, c command) (chose bool) {
	one := pick(h, []cinch.Choice{cinch.Backup, cinch.Backup, cinch.Adopt, cinch.Force})
	tries := [][]cinch.Choice{nil, {cinch.Follow}, {one, cinch.Follow}, {cinch.Backup, cinch.Force, cinch.Follow}}
	var out outcome
	for _, choices := range tries {
		before := h.home()
		out, chose = h.call(c, choices), len(choices) > 1
		h.expect(!out.refused || maps.Equal(before, h.home()), "a refused command changed the home")
		if !out.refused && (slices.Contains(choices, cinch.Adopt) || slices.Contains(choices, cinch.Force)) {
			clear(h.seen)
		}
		if out.clean {
			break
		}
	}
	h.expect(out.clean, "no choice lets the command succeed")
	if o.current = out.generation; o.wants[o.current] == nil {
		o.wants[o.current] = wants
	}
	home := h.home()
	h.check(wants, leavesOf(home))
	h.expect(h.call(c, nil).clean && maps.Equal(home, h.home()), "the same command had more to do")
	// Once an owner has lost a place to the other, two numbers no longer say what the home holds.
	other := h.owners[1-slices.Index(h.owners[:], o)]
	h.contested = h.contested || other.source != nil && !h.isClean(other)
	// Nor do they if two things of the user's compete for one place: whichever is live stays.
	if o.stranded = o.stranded || out.stranded; !h.contested && !other.stranded && !out.stranded {
		h.seen[h.numbers()] = home
	}
	return chose
}

// check fails unless the home has what its generations want, nothing is left over from earlier
// generations, and everything that the user wrote is in the home or in a backup.
func (h *history) check(wants, live leaves) {
	for leaf, mark := range wants {
		h.expect(live[leaf] == mark, "%s is %q, want %q", leaf, live[leaf], mark)
	}
	for leaf, mark := range live {
		inArea := func(a area) bool { return strings.HasPrefix(leaf, a.path) }
		wanted := func(o *owner) bool { return o.wants[o.current][leaf] == mark }
		isDefault := leaf == settings+"#.voice" && h.owners[0].current != 0
		if strings.HasPrefix(mark, "ours") && !isDefault && !h.mixed[areas[slices.IndexFunc(areas, inArea)].path] {
			h.expect(slices.ContainsFunc(h.owners[:], wanted), "%s is left over", leaf)
		}
	}
	if len(h.mine) == 0 {
		return
	}
	kept := fmt.Sprint(live, readFiles(h.dir+"/state/cinch/backups"))
	for _, mark := range h.mine {
		h.expect(strings.Contains(kept, mark), "the user's %s is lost", mark)
	}
}
