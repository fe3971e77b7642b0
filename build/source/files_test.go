package source

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"cinch/emitters"
	"cinch/generations/content"
	"cinch/internal/disk"
	"cinch/internal/tests/need"
	"cinch/internal/value"
)

const withSkills = head + "skills.dirs = ['s']\n"

func TestSkills(t *testing.T) {
	dir := files{
		FileName:       head + "skills.dirs = ['s', './s', 's/a', 'single']",
		"s/a/SKILL.md": skill("a"), "s/a/run": "#!/bin/sh", "s/a/.git/HEAD": "", "s/a/lib": "-> ../../lib",
		"lib/x":           "\xff\x00",
		"s/b":             "-> ../kept/b",
		"kept/b/SKILL.md": bom + "---\nname: B\ndescription: a: b\ndisable-model-invocation: true\n---\n",
		"s/README.md":     "", "s/elsewhere": "-> " + t.TempDir(), "s/notes/x.md": "", "s/group/deep/SKILL.md": "",
		"s/.old/SKILL.md": "", "single/SKILL.md": "Text",
	}.write(t)
	opts := options()
	opts.Cache = content.OpenCache(t.TempDir() + "/cache")
	s := load(t, dir, opts)
	got := setup(t, s, "pi").Skills
	equal(t, setup(t, load(t, dir, opts), "pi").Skills, got)
	tree, err := s.Contents.Tree(got[0].Tree)
	must(t, err)
	equal(t, tree, content.Tree{
		{Path: "SKILL.md", Hash: content.Sum([]byte(skill("a")))},
		{Path: "lib/x", Hash: content.Sum([]byte("\xff\x00"))},
		{Path: "run", Hash: content.Sum([]byte("#!/bin/sh")), Exec: true},
	})
	equal(t, each(got, func(s emitters.Skill) emitters.Skill { s.Tree = content.Hash{}; return s }), []emitters.Skill{
		{Item: emitters.Item{Name: "a", Origin: at("s/a", 0)}, Declared: "a", DescriptionLength: 8},
		{
			Item: emitters.Item{Name: "b", Origin: at("s/b", 0)}, Declared: "B",
			Flaws: emitters.BOM | emitters.LooseYAML | emitters.OtherName, Hidden: true, DescriptionLength: 4,
		},
		{
			Item:  emitters.Item{Name: "deep", Origin: at("s/group/deep", 0)},
			Flaws: emitters.NoName | emitters.NoDescription,
		},
		{Item: emitters.Item{Name: "single", Origin: at("single", 0)}, Flaws: emitters.NoName | emitters.NoDescription},
	})
	equal(t, s.Notes, []string{"s/.old is not installed, since its name starts with a dot"})
	equal(t, s.Paths, each([]string{
		FileName, "kept/b", "lib", "s", "single",
	}, func(name string) string { return dir + "/" + name }))
}

func TestFaultyFiles(t *testing.T) {
	outside := files{"SKILL.md": skill("x")}.write(t)
	for want, f := range map[string]files{
		"two skills are named a: s/a and t/a": {
			FileName: head + "skills.dirs = ['s', 't']", "s/a/SKILL.md": "", "t/a/SKILL.md": "",
		},
		"s/a/skill.md: agents look for SKILL.md":  {"s/a/skill.md": ""},
		"s/a: the link leads outside the source":  {"s/a": "-> " + outside},
		"s/a: x: the link leads outside":          {"s/a/SKILL.md": "", "s/a/x": "-> " + outside},
		"s: the link leads outside":               {"s": "-> " + outside},
		"s/a: the link leads nowhere":             {"s/a": "-> gone"},
		"leads back to a directory that holds it": {"s/a/SKILL.md": "", "s/a/x": "-> ."},
		"s/a/SKILL.md: not UTF-8":                 {"s/a/SKILL.md": "\xff\xfe-\x00"},
		"control character":                       {"s/a\nb/SKILL.md": ""},
		"a.md: not UTF-8": {
			FileName: head + "instructions.files = ['a.md']", "a.md": "caf\xe9",
		},
		"two subagents are named a: d/a.md and d/": {
			FileName: head + "subagents.dirs = ['d']", "d/a.md": "", "d/x/a.md": "",
		},
		"d/a.md: tools and disallowedTools must": {
			FileName: head + "subagents.dirs = ['d']", "d/a.md": "---\ntools: {read: ask}\n---\n",
		},
	} {
		if f[FileName] == "" {
			f[FileName] = withSkills
		}
		t.Run(want, func(t *testing.T) { refused(t, f.write(t), options(), want) })
	}
}

func TestSpecialAndHugeFilesAreRefusedAtOnce(t *testing.T) {
	for _, name := range []string{LocalFileName, "a.md", "s/a/SKILL.md", "s/b/pipe"} {
		dir := files{
			FileName: withSkills + "instructions.files = ['a.md']", LocalFileName: "", "a.md": "", "s/a/SKILL.md": "",
			"s/b/SKILL.md": "", "s/b/pipe": "",
		}.write(t)
		if name != "s/b/pipe" {
			must(t, os.Truncate(dir+"/"+name, 1<<30))
			refused(t, dir, options(), "larger than the limit")
		}
		must(t, errors.Join(os.Remove(dir+"/"+name), syscall.Mkfifo(dir+"/"+name, 0o644)))
		refused(t, dir, options(), filepath.Base(name))
	}
}

func TestSourceThatOthersCanWrite(t *testing.T) {
	for _, name := range []string{".", FileName, LocalFileName, "s", "s/a", "s/a/bin", "s/a/bin/run", "lib", "lib/x"} {
		dir := files{
			FileName: withSkills, LocalFileName: "", "s/a/SKILL.md": "", "s/a/bin/run": "", "s/a/x": "-> ../../lib/x",
			"lib/x": "",
		}.write(t)
		opts := options()
		opts.Cache = content.OpenCache(t.TempDir() + "/cache")
		load(t, dir, opts)
		must(t, os.Chmod(filepath.Join(dir, name), 0o757))
		refused(t, dir, opts, "writable by other users (mode 0757); run `chmod -R go-w ")
	}
}

func TestWhoIsAnotherUser(t *testing.T) {
	etc := files{
		"passwd": "root:x:0:0::/:\nme:x:1000:1000::/:\nother:x:1001:100::/:\n",
		"group":  "root:x:0:\nme:x:1000:me\nusers:x:100:\nteam:x:200:me,other\nstaff:x:20:\n",
	}.write(t)
	for _, c := range []struct {
		me, uid, gid int
		perm         os.FileMode
		ok           bool
	}{
		{1000, 1000, 1000, 0o664, true}, {1000, 0, 0, 0o664, true}, {1000, 1000, 200, 0o644, true},
		{5000, 5000, 5000, 0o664, true},
		{1000, 1000, 100, 0o664, false}, {1000, 1000, 200, 0o664, false}, {1000, 1000, 20, 0o664, false},
		{5000, 5000, 513, 0o664, false},
		{1000, 1001, 1000, 0o444, false}, {0, 1000, 1000, 0o644, false}, {0, 0, 1000, 0o664, false},
	} {
		policy := trust{users: []int{c.me, 0}, passwd: etc + "/passwd", group: etc + "/group"}
		if err := policy.check("x", disk.Info{
			Type: disk.Regular, UID: c.uid, GID: c.gid, Perm: c.perm,
		}); (err == nil) != c.ok {
			t.Errorf("%+v: %v", c, err)
		}
	}
	unreadable := trust{users: []int{1000, 0}, passwd: etc + "/passwd", group: etc}
	if unreadable.check("x", disk.Info{Type: disk.Regular, UID: 1000, GID: 1000, Perm: 0o664}) == nil {
		t.Error("a group counts as the user's own although the file of groups cannot be read")
	}
}

func TestLinkedFileMovesTheSource(t *testing.T) {
	root := files{
		"config/agentic.toml": "-> ../dots/agentic.toml", "config/" + LocalFileName: "owner = 'local'",
		"dots/agentic.toml": withSkills, "dots/s/a/SKILL.md": "",
	}.write(t)
	s := load(t, root+"/config", options())
	equal(t, []string{s.Dir, s.File, s.Owner}, []string{root + "/dots", root + "/dots/agentic.toml", "local"})
}

func TestSubagentsCommandsAndFiles(t *testing.T) {
	s := files{
		FileName: head + "subagents = { dirs = ['a'], overrides.line.native.codex.x = 1 }\ncommands.dirs = ['c']\n" +
			"files.pi = 'home'\nstrategies.pi.hooks = 'plugin'",
		"a/line.md": "---\nname: line\ndescription: D\nmodel: haiku\ntools: Read, Bash(git log, x) Grep\n" +
			"disallowedTools: [Edit]\n---\n",
		"a/map.md":    "---\ntools:\n  read: true\n  webfetch: true\n  bash: false\n---\n",
		"a/none.md":   "---\ntools: []\n---\n",
		"a/x/star.md": "---\ntools: *\n---\n",
		"a/README.md": "About these", "c/git/sync.md": "Sync\r\n$ARGUMENTS", "c/x.toml": "", "c/.gitkeep": "",
		"home/bin/line": "#!/bin/sh",
	}.load(t)
	got := setup(t, s, "codex")
	equal(t, each(got.Subagents, func(a emitters.Subagent) [][]string {
		return [][]string{{a.Name, a.Model}, a.Tools, a.DisallowedTools}
	}), [][][]string{
		{{"line", "haiku"}, {"Read", "Bash(git log, x)", "Grep"}, {"Edit"}},
		{{"map", ""}, {"Read", "WebFetch"}, {"Bash"}}, {{"none", ""}, {}, nil}, {{"star", ""}, nil, nil},
	})
	equal(t, got.Subagents[0].Native, []value.Field{{Name: "x", Value: []byte("1")}})
	equal(t, got.Commands, []emitters.Command{{
		Item: emitters.Item{Name: "git/sync", Origin: at("c/git/sync.md", 0)},
		Prose: emitters.Prose{
			Text: []byte("Sync\r\n$ARGUMENTS"), Body: "Sync\n$ARGUMENTS",
			Flaws: emitters.NoName | emitters.NoDescription,
		},
	}})
	equal(t, s.Notes, []string{"c/x.toml is not installed, since commands are files that end in .md"})

	pi := setup(t, s, "pi")
	equal(t, pi.Strategies, emitters.Strategies{Hooks: emitters.ByPlugin, Origin: at(FileName, 5)})
	equal(t, pi.Files, []emitters.File{
		{
			Item:    emitters.Item{Name: "bin/line", Origin: at("home/bin/line", 0)},
			Content: content.Sum([]byte("#!/bin/sh")), Exec: true,
		},
	})
	_, err := content.Read(s.Contents, content.Hash{}, content.File{Hash: pi.Files[0].Content})
	must(t, err)
}

func TestInputs(t *testing.T) {
	upstream := files{
		"team/rules.md": "Rules", "team/s/a/SKILL.md": "", "team/s/broken/skill.md": "",
		"team/s/leak/SKILL.md": "-> ../../../named/SKILL.md",
		"named/SKILL.md":       skill("tidy"), "bare/SKILL.md": "",
	}.write(t)
	calls, opts := 0, options()
	opts.Fetch = func(_ string, inputs []Input) (map[string]string, error) {
		calls++
		equal(t, inputs[2], Input{Name: "team", Git: "t", Ref: "v1", Origin: at(FileName, 2)})
		return map[string]string{
			"team": upstream + "/team", "named": upstream + "/named", "bare": upstream + "/bare",
		}, nil
	}
	const text = head + `inputs = { team = { git = "t", ref = "v1" }, named.git = "n", bare.git = "b" }
instructions.files = ["@team/rules.md"]
skills.dirs = ["@team/s", "@named", "@bare/"]
`
	got := setup(t, load(t, files{FileName: text + "skills.only = ['a', 'tidy', 'bare']"}.write(t), opts), "pi")
	equal(t, got.Instructions, []emitters.Instruction{{Origin: at("@team/rules.md", 0), Text: "Rules"}})
	equal(t, each(got.Skills, func(s emitters.Skill) string { return s.Name + " " + s.Origin.File }),
		[]string{"a @team/s/a", "bare @bare", "tidy @named"})
	refused(t, files{FileName: text + "skills.only = ['a']\nx = 1"}.write(t), opts, "x: unknown key")
	equal(t, calls, 1)
	refused(t, files{FileName: text + "skills.only = ['tidi']"}.write(t), opts, "did you mean tidy?")
	odd := load(t, files{FileName: text + "skills.only = ['leak', 'broken']"}.write(t), opts)
	equal(t, skillNames(setup(t, odd, "pi")), []string{"broken"})
	equal(t, odd.Notes,
		[]string{"@team/s/leak is not installed: @team/s/leak/SKILL.md: the link leads outside the input, to " +
			upstream + "/named/SKILL.md"})
}

func TestPlugins(t *testing.T) {
	f := files{
		"m/" + claudeMarketplace: bom + `{"name": "mk", "metadata": {"pluginRoot": "./p"}, "plugins": [
			{"name": "a", "source": "./p/a"},
			{"name": "bare", "source": "bare", "version": "2", "strict": false, "skills": ["./x"]},
			{"name": "far", "source": {"source": "npm", "package": "x"}}, {"name": "up", "source": "../x"}]}`,
		"m/" + codexMarketplace: `{"name": "ck", "plugins": [
			{"name": "c", "source": {"source": "local", "path": "./c"}}]}`,
		"m/p/a/" + emitters.PluginManifest:    `{"name": "a", "version": "1.0.0"}`,
		"m/c/" + emitters.CodexPluginManifest: `{"name": "c"}`, "m/p/bare/x/SKILL.md": "",
	}
	want := func(names ...string) string {
		f[FileName] = head + "plugins." + strings.Join(names, ".marketplace = 'm'\nplugins.") + ".marketplace = 'm'"
		return f.write(t)
	}
	s := load(t, want("c", "bare", "a"), options())
	plugins := setup(t, s, "claude").Plugins
	equal(t, each(plugins, func(p emitters.Plugin) string { return p.Name + " " + p.Version }),
		[]string{"a 1.0.0", "bare 2", "c "})
	tree, err := s.Contents.Tree(plugins[1].Tree)
	must(t, err)
	manifest, err := content.Read(s.Contents, plugins[1].Tree, tree[0])
	must(t, err)
	equal(t, strings.Join(strings.Fields(string(manifest)), ""), `{"name":"bare","version":"2","skills":["./x"]}`)
	refused(t, want("far", "up", "bar"), options(), "cannot fetch the plugin far", "stays inside the source",
		"no plugin named bar")
}

func TestAnEmbeddedSourceEqualsItsDirectory(t *testing.T) {
	const example = "../../testdata/example"
	dir := t.TempDir()
	must(t, os.CopyFS(dir, os.DirFS(example)))
	must(t, filepath.WalkDir(dir, func(path string, entry os.DirEntry, err error) error {
		info, _ := entry.Info()
		return errors.Join(err, os.Chmod(path, info.Mode()&0o755))
	}))
	fromFS, err := LoadFS(os.DirFS(example), options())
	must(t, err)
	got := setup(t, fromFS, "claude")
	equal(t, got, setup(t, load(t, dir, options()), "claude"))
	equal(t, skillNames(got), []string{"changelog", "commit-message", "review"})
}

func TestTongsCorpus(t *testing.T) {
	for name, servers := range map[string]int{"01.toml": 3, "02.toml": 2, "03.toml": 1} {
		text, err := os.ReadFile(need.Corpus(t, "tongs/"+name)[0])
		must(t, err)
		dir := files{
			name: string(text), "instructions/common.md": "A", "instructions/codex.md": "B",
			"skills/pr-review/SKILL.md": skill("pr-review"),
			"config.toml": "[profiles]\nclaude-main.command = ['claude']\n" +
				"codex-review.command = ['codex']",
		}.write(t)
		opts := options()
		opts.Config = dir + "/config.toml"
		got := setup(t, load(t, dir+"/"+name, opts), "codex", "codex-review")
		equal(t, []int{len(got.Instructions), len(got.Skills), len(got.Servers)}, []int{2, 1, servers})
	}
}

func TestLocate(t *testing.T) {
	home := files{
		".config/cinch/agentic.toml": "", "set/cinch/config.toml": bom + "[dotfiles]\r\npath = '~/dots'",
		"bad/cinch/config.toml": "dotfiles.paht = '/x'",
	}.write(t)
	locate := func(flag string, env map[string]string) (string, error) {
		return Locate(flag, func(name string) string { return env[name] }, home)
	}
	for want, c := range map[string][3]string{
		"/flag": {"/flag", "/env", home + "/bad"}, home + "/env": {"", "~/env", home + "/set"},
		home + "/dots": {"", "", home + "/set"}, home + "/.config/cinch": {"", "", "relative"},
	} {
		got, err := locate(c[0], map[string]string{"CINCH_SOURCE": c[1], "XDG_CONFIG_HOME": c[2]})
		must(t, err)
		equal(t, got, want)
	}
	_, err := locate("", map[string]string{"XDG_CONFIG_HOME": home + "/none"})
	if !errors.Is(err, ErrNoSource) ||
		!strings.Contains(err.Error(), "~/none/cinch has no agentic.toml; run `cinch init`") {
		t.Errorf("got %v", err)
	}
	_, err = locate("", map[string]string{"XDG_CONFIG_HOME": home + "/bad"})
	equal(t, err.Error(), home+"/bad/cinch/config.toml:1: dotfiles.paht: unknown key; did you mean path?")
}
