package source

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"

	"cinch/generations"
	"cinch/internal/disk"
)

// ErrNoSource means that nothing names a source, and the default place holds none.
var ErrNoSource = errors.New("no source")

// ConfigPath is where the local config.toml belongs.
func ConfigPath(getenv func(string) string, home string) string {
	base := getenv("XDG_CONFIG_HOME")
	if !filepath.IsAbs(base) {
		base = filepath.Join(home, ".config")
	}
	return filepath.Join(base, "cinch", "config.toml")
}

// Locate returns the source's directory or file. It takes the first that is set of flag (the value of --source),
// $CINCH_SOURCE and dotfiles.path in config.toml, and does not check that the path exists. If none is set, it returns
// the directory of config.toml, which must have an agentic.toml.
func Locate(flag string, getenv func(string) string, home string) (string, error) {
	site := generations.Site{Home: home}
	if named := cmp.Or(flag, getenv("CINCH_SOURCE")); named != "" {
		return filepath.Abs(site.Abs(generations.Path(named)))
	}
	var r report
	path := ConfigPath(getenv, home)
	dotfiles := readConfig(path, newTrust(), &r).get("dotfiles")
	if dotfiles != nil {
		c := checker{report: &r, private: true}
		c.check(dotfiles, table(key{name: "path", shape: text(homeRule)}))
	}
	if err := r.err(); err != nil {
		return "", err
	}
	if named := dotfiles.get("path"); named != nil {
		return site.Abs(cleanHome(named.text)), nil
	}
	dir := filepath.Dir(path)
	info, err := disk.Lstat(filepath.Join(dir, FileName))
	if err == nil && info.Type == disk.Absent {
		return "", fmt.Errorf("%w: %s has no %s; run `cinch init` to make one, or pass --source",
			ErrNoSource, site.Short(dir), FileName)
	}
	return dir, err
}

// Location says where the files of a source are. Its paths have no links.
type Location struct {
	// Named is the directory of the path that was given for agentic.toml. File is the file that this path leads to.
	Named, File string
	// Dir holds the source's other files, and is usually Named. If agentic.toml is a link to a file outside Named, as
	// dotfiles managers such as stow make, Dir is the directory of File.
	Dir string
}

// Resolve finds the source whose agentic.toml is named file. realPath resolves every link in a path.
func Resolve(file string, realPath func(string) (string, error)) (at Location, err error) {
	if at.Named, err = realPath(filepath.Dir(file)); err != nil {
		return at, err
	} else if at.File, err = realPath(filepath.Join(at.Named, filepath.Base(file))); err != nil {
		return at, err
	}
	at.Dir = at.Named
	if _, inside := generations.Below(at.Named, at.File); !inside {
		at.Dir = filepath.Dir(at.File)
	}
	return at, nil
}

// readConfig returns the root table of config.toml, or nil if there is none.
func readConfig(path string, t *trust, r *report) *node {
	data, err := t.readFile(path, maxTOML)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		r.failIn(generations.Origin{File: path}, withoutPath(err))
		return nil
	}
	return parseTOML(path, data, r)
}
