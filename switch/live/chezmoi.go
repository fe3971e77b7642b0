package live

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/go-json-experiment/json"

	"cinch/internal/disk"
)

// Chezmoi says which paths `chezmoi apply` would overwrite or delete. All its paths have symlinks resolved. A
// nil Chezmoi reports no such paths.
type Chezmoi struct {
	// listed has every path that chezmoi manages.
	listed map[string]bool
	// written holds the files and links that chezmoi overwrites, and the directories above them.
	written map[string]bool
	// exact holds the directories from which chezmoi deletes whatever is neither listed nor ignored.
	exact map[string]exactDir
}

type exactDir struct {
	// name is the directory's path from the home.
	name string
	// ignored lists the patterns of the .chezmoiignore files that apply to the directory, as paths
	// relative to the home. A pattern that starts with ! makes an exception.
	ignored []string
}

// Overwrites reports whether chezmoi overwrites the file at path, or a file below path. path must have its symlinks
// resolved. Files that chezmoi's source names create_* or modify_* do not count, since chezmoi lets other programs
// change them.
func (c *Chezmoi) Overwrites(path string) bool { return c != nil && c.written[path] }

// DeletesFrom returns the directory from which `chezmoi apply` would delete path, or "". chezmoi deletes the files that
// it does not know from each directory that its source names exact_*. path must have its symlinks resolved.
func (c *Chezmoi) DeletesFrom(path string) string {
	for ; c != nil && !c.listed[path] && path != filepath.Dir(path); path = filepath.Dir(path) {
		if dir, ok := c.exact[filepath.Dir(path)]; ok && !dir.ignores(filepath.Base(path)) {
			return filepath.Dir(path)
		}
	}
	return ""
}

func (d exactDir) ignores(child string) (ignored bool) {
	for _, line := range d.ignored {
		pattern, isException := strings.CutPrefix(line, "!")
		if doublestar.MatchUnvalidated(pattern, filepath.Join(d.name, child)) {
			if isException {
				return false
			}
			ignored = true
		}
	}
	return ignored
}

// AskChezmoi runs chezmoi to learn which paths it manages. It returns nil if chezmoi is not set up in this
// home. If chezmoi is set up but cannot be run, that is an error.
func AskChezmoi(ctx context.Context, env Environment, home string) (*Chezmoi, error) {
	setup, err := findChezmoiSetup(env, home)
	if setup == "" || err != nil {
		return nil, err
	}
	program := env.Program("chezmoi")
	if program == "" {
		return nil, fmt.Errorf("chezmoi is set up (%s) but not on PATH, so cinch cannot tell which files it manages; "+
			"put it on PATH", setup)
	}
	run := func(args ...string) ([]byte, error) {
		return env.Run(ctx, 10*time.Second, home, program, append(args, "--no-tty")...)
	}
	c, err := readChezmoi(run)
	if err != nil {
		// Before chezmoi lists anything it downloads its externals, the files that it takes from URLs, and no flag
		// prevents that. A download may have failed, so try again without the externals.
		if without, secondErr := readChezmoiWithoutExternals(run); secondErr == nil {
			return without, nil
		}
		return nil, fmt.Errorf("chezmoi is set up but cannot say which files it manages (%w); "+
			"run `chezmoi managed --path-style all` and fix the error that it reports", err)
	}
	return c, nil
}

// findChezmoiSetup returns the path of chezmoi's source directory or config file, or "" if the home has neither.
func findChezmoiSetup(env Environment, home string) (string, error) {
	paths := []string{env.Dir("XDG_DATA_HOME", home, ".local/share") + "/chezmoi"}
	for _, format := range []string{"toml", "yaml", "json", "jsonc"} {
		paths = append(paths, env.Dir("XDG_CONFIG_HOME", home, ".config")+"/chezmoi/chezmoi."+format)
	}
	for _, path := range paths {
		if info, err := disk.Stat(path); !errors.Is(err, syscall.ENOTDIR) && (err != nil || info.Type != disk.Absent) {
			return path, err
		}
	}
	return "", nil
}

// runChezmoi runs chezmoi with some arguments, and returns its output.
type runChezmoi func(args ...string) ([]byte, error)

// chezmoiEntry is a file, link or directory, as `chezmoi managed` describes it.
type chezmoiEntry struct {
	Path   string `json:"absolute"`
	Source string `json:"sourceAbsolute"`
}

func readChezmoi(run runChezmoi) (*Chezmoi, error) {
	out, err := run("managed", "--include", "files,symlinks,dirs", "--path-style", "all", "--format", "json")
	if err != nil {
		return nil, err
	}
	var entries map[string]chezmoiEntry // by path from the home
	if err := json.Unmarshal(out, &entries); err != nil {
		return nil, err
	}
	c := &Chezmoi{listed: map[string]bool{}, written: map[string]bool{}, exact: map[string]exactDir{}}
	var resolver Resolver
	patterns := map[string][]string{} // by directory of the source
	for name, e := range entries {
		path, _ := resolver.Path(e.Path)
		c.listed[path] = true
		// e.Source may not exist: a file that chezmoi downloads has no file in chezmoi's source directory.
		source, err := disk.Stat(e.Source)
		if err != nil && !errors.Is(err, syscall.ENOTDIR) {
			return nil, err
		}
		switch sourceName := strings.TrimPrefix(filepath.Base(e.Source), "external_"); {
		case source.Type == disk.Directory && strings.HasPrefix(sourceName, "exact_"):
			ignored, err := ignoredPatterns(run, name, e.Source, patterns)
			if err != nil {
				return nil, err
			}
			c.exact[resolver.Dir(e.Path).Path] = exactDir{name, ignored}
		case source.Type == disk.Directory, strings.HasPrefix(sourceName, "create_"),
			strings.HasPrefix(sourceName, "modify_"):
		default:
			for ; !c.written[path]; path = filepath.Dir(path) {
				c.written[path] = true
			}
		}
	}
	return c, nil
}

// ignoredPatterns returns the patterns of the .chezmoiignore files in source and its parents, after chezmoi has
// expanded any templates in them. source is a directory inside chezmoi's source directory, and name is the path from
// the home of the directory that it describes. known caches the results by source.
func ignoredPatterns(run runChezmoi, name, source string, known map[string][]string) (patterns []string, err error) {
	if earlier, ok := known[source]; ok {
		return earlier, nil
	} else if name != "." {
		if patterns, err = ignoredPatterns(run, filepath.Dir(name), filepath.Dir(source), known); err != nil {
			return nil, err
		}
	}
	for _, file := range []string{".chezmoiignore", ".chezmoiignore.tmpl"} {
		text, err := disk.ReadFile(filepath.Join(source, file), 1<<20)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err == nil && strings.Contains(string(text), "{{") {
			text, err = run("execute-template", "\n"+string(text))
		}
		if err != nil {
			return nil, err
		}
		for line := range strings.Lines(string(text)) {
			line, _, _ = strings.Cut(" "+line, " #")
			if pattern, isException := strings.CutPrefix(strings.TrimSpace(line), "!"); isException {
				patterns = append(slices.Clip(patterns), "!"+filepath.Join(name, pattern))
			} else if pattern != "" {
				patterns = append(slices.Clip(patterns), filepath.Join(name, pattern))
			}
		}
	}
	known[source] = patterns
	return patterns, nil
}

// readChezmoiWithoutExternals runs chezmoi on a temporary source. That source has a symlink to each file of
// the real source, except the .chezmoiexternal files.
func readChezmoiWithoutExternals(run runChezmoi) (*Chezmoi, error) {
	out, err := run("source-path")
	if err != nil {
		return nil, err
	}
	source := strings.TrimSuffix(string(out), "\n")
	linked, err := os.MkdirTemp("", "cinch-chezmoi-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(linked)
	err = fs.WalkDir(os.DirFS(source), ".", func(name string, entry fs.DirEntry, err error) error {
		leftOut := err == nil && (entry.Name() == ".git" || strings.HasPrefix(entry.Name(), ".chezmoiexternal"))
		switch {
		case leftOut && entry.IsDir():
			return fs.SkipDir
		case leftOut || err != nil:
			return err
		case entry.IsDir():
			return os.MkdirAll(filepath.Join(linked, name), 0o700)
		}
		return os.Symlink(filepath.Join(source, name), filepath.Join(linked, name))
	})
	if err != nil {
		return nil, err
	}
	return readChezmoi(func(args ...string) ([]byte, error) { return run(append(args, "--source", linked)...) })
}
