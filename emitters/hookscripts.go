package emitters

import (
	"path"
	"slices"
	"strings"

	"cinch/generations"
)

// installedName is the file name that the hook's script gets.
func (h *Hook) installedName() string { return h.Name + path.Ext(h.Script.Path) }

// installScript adds a hook's script and the files beside it, and returns the script's path. All hooks share one
// directory. If another file already has the name of one of this hook's files, the hook gets the subdirectory NAME.d.
func (o *output) installScript(hook *Hook) generations.Path {
	if o.scriptFiles == nil {
		o.scriptFiles = map[string]string{}
		for _, other := range o.setup.Hooks {
			if other.Script != nil {
				o.scriptFiles[other.installedName()] = other.Script.Path
			}
		}
	}
	var subdirectory string
	if slices.ContainsFunc(hook.Script.Beside, func(f File) bool {
		installed, taken := o.scriptFiles[f.Name]
		return taken && installed != f.Origin.File
	}) {
		subdirectory = hook.Name + ".d/"
	}
	dir, name := o.path("*/hooks"), subdirectory+hook.installedName()
	if subdirectory != "" {
		name = subdirectory + path.Base(hook.Script.Path)
	}
	o.scriptFiles[name] = hook.Script.Path
	o.add(generations.Entry{
		Item: Hooks.Item(hook.Name), Kind: generations.File, Path: dir.Join(name), Content: hook.Script.Content,
		Exec: true,
	}, hook.Origin, generations.Origin{File: hook.Script.Path})
	for _, f := range hook.Script.Beside {
		o.filesBeside = append(o.filesBeside, File{Item{subdirectory + f.Name, f.Origin}, f.Content, f.Exec})
		o.scriptFiles[subdirectory+f.Name] = f.Origin.File
	}
	return dir.Join(name)
}

// addFilesBesideScripts adds each of filesBeside, unless it is already installed as some hook's script.
func (o *output) addFilesBesideScripts() {
	if len(o.filesBeside) == 0 {
		return
	}
	installed := map[generations.Path]bool{}
	for _, e := range o.entries {
		installed[e.Path] = true
	}
	for _, f := range o.filesBeside {
		if at := o.path("*/hooks").Join(f.Name); !installed[at] {
			installed[at] = true
			o.add(generations.Entry{
				Item: string(Hooks), Kind: generations.File, Path: at, Content: f.Content, Exec: f.Exec,
			}, f.Origin)
		}
	}
}

// scriptLine returns the shell line that runs an installed script. In a project, the script's path starts at the
// project's root. The adapter supplies the root; without the adapter, the line tries each parent directory in turn.
func (o *output) scriptLine(file string, adapted bool) string {
	if rest, ok := strings.CutPrefix(file, "~/"); ok {
		return generations.HomeInWord + generations.ShellWord("/"+rest)
	} else if !o.Project {
		return generations.ShellWord(file)
	} else if adapted {
		return `"$CLAUDE_PROJECT_DIR"` + generations.ShellWord("/"+file)
	}
	start, below := "$PWD", `"$d"`+generations.ShellWord("/"+file)
	if root := o.Agent.Hooks.ProjectVariable; root != "" {
		start = "${" + root + ":-$PWD}"
	}
	return "d=" + start + `; until [ -e ` + below + ` ] || [ "$d" = "${d%/*}" ]; do d=${d%/*}; done; exec ` + below
}
