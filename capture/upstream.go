package capture

import (
	"bytes"
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"cinch/build/inputs"
	"cinch/build/source"
	"cinch/capture/edit"
	"cinch/emitters"
	"cinch/emitters/frontmatter"
	"cinch/generations"
	"cinch/generations/content"
	"cinch/internal/disk"
	"cinch/switch/document"
)

// upstream is where `npx skills` got a skill from.
type upstream struct {
	input source.Input
	// dir is the skill's path as a source writes it, such as @INPUT/skills/review. files lists the files that the
	// repository has in that directory now.
	dir   string
	files content.Tree
	err   error
}

func (up *upstream) whyNot() string {
	if up.err != nil {
		return "it cannot be fetched: " + inputs.Redact(up.err.Error())
	}
	return "it differs from what its repository has now"
}

// skillLock is what cinch reads of the lock file of `npx skills`.
type skillLock struct {
	Skills map[string]struct {
		Source string `json:"source"`
		Type   string `json:"sourceType"`
		URL    string `json:"sourceUrl"`
		Ref    string `json:"ref"`
		Path   string `json:"skillPath"`
	} `json:"skills"`
}

func (r *run) readSkillLock() (lock skillLock) {
	site := r.site
	paths := []string{site.Abs("skills-lock.json")}
	if !r.ws.Project {
		paths = []string{r.ws.Env.Dir("XDG_STATE_HOME", site.Home, ".local/state") + "/skills/.skill-lock.json",
			site.Abs("~/.agents/.skill-lock.json")}
	}
	for _, path := range paths {
		data, err := site.ReadFile(generations.Path(path), document.MaxSize)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			r.ws.Note(string(site.Short(path)) + " cannot be read, so the skills that it lists are copied, not pinned")
		} else if json.Unmarshal(bytes.TrimPrefix(data, []byte("\ufeff")), &lock) != nil {
			r.ws.Note(string(site.Short(path)) +
				" cannot be parsed, so the skills that it lists are copied, not pinned")
			return skillLock{}
		}
		break
	}
	return lock
}

// findUpstream fetches the repositories of the skills that `npx skills` installed.
func (r *run) findUpstream() {
	installed := map[string]bool{}
	for _, p := range r.pending() {
		if !p.isEdit() && p.entry.Section() == string(emitters.Skills) {
			installed[p.entry.Name()] = true
		}
	}
	if len(installed) == 0 || r.separate {
		return
	}
	lock := r.readSkillLock()
	r.upstream = map[string]*upstream{}
	repositories := map[source.Input]upstream{} // here dir is the repository's directory on disk
	for _, name := range slices.Sorted(maps.Keys(lock.Skills)) {
		entry := lock.Skills[name]
		if entry.URL == "" && entry.Type == "github" {
			entry.URL = "https://github.com/" + entry.Source + ".git"
		}
		if !installed[name] || !slices.Contains([]string{"github", "gitlab", "git"}, entry.Type) {
			continue
		}
		wanted := source.Input{Git: cmp.Or(entry.URL, entry.Source), Ref: entry.Ref}
		repo, known := repositories[wanted]
		if !known {
			if repo.input, repo.err = r.inputFor(wanted); repo.err == nil {
				repo.dir, repo.err = r.fetch(repo.input, "")
			}
			repositories[wanted] = repo
		}
		r.upstream[name] = &upstream{input: repo.input, err: repo.err}
		if repo.err == nil {
			r.locate(r.upstream[name], repo.dir, name, entry.Path)
		}
	}
}

// inputFor returns the input that the source already has for a repository and ref. Otherwise it makes one,
// with the wanted name if that is free, or with a name from the URL.
func (r *run) inputFor(wanted source.Input) (source.Input, error) {
	if err := cmp.Or(inputs.CheckURL(wanted.Git), inputs.CheckRef(wanted.Ref)); err != nil {
		return wanted, err
	}
	used := map[string]int{}
	for _, input := range slices.Concat(r.src.Inputs, r.newInputs) {
		if !input.Plugin && inputs.SameRepository(input.Git, wanted.Git) && input.Ref == wanted.Ref {
			return input, nil
		}
		used[input.Name] = 1
	}
	names := inputs.Names(wanted.Git)
	free := filter(append([]string{wanted.Name}, names...), func(name string) bool { return used[name] == 0 })
	wanted.Name = unique(used, cmp.Or(append(free, names[len(names)-1])...))
	r.newInputs = append(r.newInputs, wanted)
	return wanted, nil
}

// fetch pins an input, and returns the directory with its files. If clone is not "", it is the path of a local clone of
// the repository, and the input is pinned at that clone's commit.
func (r *run) fetch(input source.Input, clone string) (string, error) {
	declaration := keyLine([]string{"inputs", input.Name}, edit.InputTable(input).Value())
	if err := r.pins.Declare([]byte(declaration)); err != nil {
		return "", err
	}
	if clone != "" {
		if err := r.pins.PinClone(input, clone); err != nil {
			return "", err
		}
	}
	resolved, err := r.pins.Resolve(input)
	if err != nil {
		return "", err
	}
	// Skip the search for hidden text: the input is used only if its files are those that the agents already load.
	resolved[0].Accepted = true
	return resolved[0].Dir, nil
}

// locate finds a skill's directory in its repository and fills in up. It accepts only a directory from which the
// build would give the skill the same name.
func (r *run) locate(up *upstream, root, name, listed string) {
	candidates := []string{path.Clean(strings.TrimSuffix(listed, emitters.SkillFile)), "skills/" + name, name}
	for _, rel := range candidates {
		dir := filepath.Join(root, rel)
		text, err := disk.ReadFile(filepath.Join(dir, emitters.SkillFile), document.MaxSize)
		if err != nil && !isAbsent(filepath.Join(dir, emitters.SkillFile)) {
			up.err = err
		}
		if err != nil || !filepath.IsLocal(rel) ||
			path.Base(rel) != name && (rel != "." || frontmatter.Parse(text).Text("name") != name) {
			continue
		}
		listing, err := r.scope.Store.Cache.Dir(dir)
		up.dir, up.files, up.err = path.Join("@"+up.input.Name, rel), listing.Files, err
		return
	}
}

// declare adds an input to the draft, unless the source has it.
func (w *writer) declare(input source.Input) {
	if table := []string{"inputs", input.Name}; !w.sources.defines(table...) && !slices.Contains(w.inputs, input.Name) {
		w.inputs = append(w.inputs, input.Name)
		w.table(table...).setAll(edit.InputTable(input))
	}
}
