package source

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"cinch/emitters"
	"cinch/internal/disk"
	"cinch/internal/value"
)

// The files that list a marketplace's plugins, for Claude Code and Codex.
const (
	claudeMarketplace = ".claude-plugin/marketplace.json"
	codexMarketplace  = ".agents/plugins/marketplace.json"
)

// ErrNoMarketplace means that a directory has no file that lists plugins.
var ErrNoMarketplace = errors.New("has neither " + claudeMarketplace + " nor " + codexMarketplace)

// ListedPlugin is a marketplace's entry for one plugin.
type ListedPlugin struct {
	Name, Description string

	fields value.Object
	// file is the marketplace's file, and pluginRoot the directory in which it says that plugins are.
	file       pathInfo
	pluginRoot string
}

// ListPlugins returns the plugins that the marketplace in dir lists, in its order.
func ListPlugins(dir string) ([]ListedPlugin, error) {
	real, err := realPath(dir)
	if err != nil {
		return nil, err
	}
	files := &directory{root: real, noun: "the marketplace", paths: &pathSet{}}
	return readMarketplace(files.topAs("."))
}

// readMarketplace lists each plugin once. Claude Code's entry wins over Codex's.
func readMarketplace(dir pathInfo) ([]ListedPlugin, error) {
	var plugins []ListedPlugin
	found, listed := false, map[string]bool{}
	for _, rel := range []string{claudeMarketplace, codexMarketplace} {
		var marketplace struct {
			Metadata struct {
				PluginRoot string `json:"pluginRoot"`
			} `json:"metadata"`
			Plugins []value.JSON `json:"plugins"`
		}
		file, err := readJSON(dir, rel, &marketplace)
		if err != nil {
			return nil, err
		}
		found = found || file.kind != disk.Absent
		for _, entry := range marketplace.Plugins {
			fields := value.Fields(entry)
			if name := value.Text(fields.Get("name")); name != "" && !listed[name] {
				listed[name] = true
				plugins = append(plugins, ListedPlugin{
					Name: name, Description: value.Text(fields.Get("description")),
					fields: fields, file: file, pluginRoot: marketplace.Metadata.PluginRoot,
				})
			}
		}
	}
	if !found {
		return nil, fmt.Errorf("%s %w", dir.shown, ErrNoMarketplace)
	}
	return plugins, nil
}

// findListed returns the entry with this name.
func findListed(plugins []ListedPlugin, name string) (ListedPlugin, error) {
	if i := slices.IndexFunc(plugins, func(p ListedPlugin) bool { return p.Name == name }); i >= 0 {
		return plugins[i], nil
	}
	var names []string
	for _, p := range plugins {
		names = append(names, p.Name)
	}
	return ListedPlugin{}, fmt.Errorf("the marketplace lists no plugin named %s%s", name, hint(name, names))
}

// pluginLocation is where a plugin's files are: at a path in a git repository or,
// if git is "", at a path in the marketplace's directory.
type pluginLocation struct{ git, ref, path string }

func (p ListedPlugin) location() (pluginLocation, error) {
	source := p.fields.Get("source")
	text := func(key string) string { return value.Text(value.At(source, key)) }
	at := pluginLocation{ref: cmp.Or(text("sha"), text("ref")), path: cmp.Or(text("path"), ".")}
	kind := text("source")
	if source.Kind() == '"' {
		kind, at.path = "local", value.Text(source)
	}
	switch kind {
	case "local":
		if !strings.HasPrefix(at.path, ".") && !path.IsAbs(at.path) {
			at.path = path.Join(p.pluginRoot, at.path)
		}
	case "github":
		at.git = gitHubURL(text("repo"))
	case "url", "git-subdir":
		at.git = cmp.Or(gitHubURL(text("url")), text("url"))
	}
	if at.git == "" && (kind != "local" || strings.Contains(at.path, ":")) {
		return at, p.file.fault(fmt.Errorf("cinch cannot fetch the plugin %s; its source must be a relative path, "+
			`"github" with a repo, or "url" or "git-subdir" with a url`, p.Name))
	}
	if problem := pathRule(at.path); problem != "" {
		return at, p.file.fault(fmt.Errorf("the source of the plugin %s %s", p.Name, problem))
	}
	return at, nil
}

// gitHubURL returns the URL that OWNER/REPO stands for, or "" for any other text.
func gitHubURL(short string) string {
	if owner, repo, _ := strings.Cut(short, "/"); !isPlainName(owner) || repo == "" || !consistsOf(repo, "._-") {
		return ""
	}
	return "https://github.com/" + strings.TrimSuffix(short, ".git") + ".git"
}

// readJSON decodes the file at rel into value, if there is one.
func readJSON[T any](dir pathInfo, rel string, value *T) (pathInfo, error) {
	file, err := dir.walk(rel)
	if err != nil || file.kind == disk.Absent {
		return file, err
	}
	file.volume.markUsed(file.real)
	_, text, err := file.readText()
	if err != nil {
		return file, err
	}
	return file, file.fault(json.Unmarshal([]byte(text), value, jsontext.AllowDuplicateNames(true)))
}

// FindPlugin finds the plugin name in a marketplace, which is an input whose files are in dir. It returns the inputs
// that the plugin needs: the marketplace and then, if the plugin has one, the plugin's own repository. path is the
// plugin's directory in the last of those inputs.
func FindPlugin(marketplace Input, dir, name string) (inputs []Input, path string, err error) {
	listed, err := ListPlugins(dir)
	if err != nil {
		return nil, "", err
	}
	entry, err := findListed(listed, name)
	if err != nil {
		return nil, "", err
	}
	at, err := entry.location()
	inputs = []Input{marketplace}
	if at.git != "" {
		inputs = append(inputs, Input{
			Name: emitters.Plugins.Item(name), Git: at.git, Ref: at.ref, Plugin: true, ListedBy: marketplace.Name,
		})
	}
	return inputs, at.path, err
}
