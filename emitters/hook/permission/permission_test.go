package permission

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"mvdan.cc/sh/v3/syntax"
	"pgregory.net/rapid"
)

func scratch(t testing.TB) Place {
	home := t.TempDir()
	for _, file := range []string{"p/.env", "p/a.txt", "p/sub/b.txt", "p/config/prod.yml", "keys/id", "other/deep/x"} {
		path := filepath.Join(home, file)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, nil, 0o644); err != nil {
			t.Fatal(err)
		}
	}
	links := map[string]string{".ssh": "keys", "p/link": ".env", "p/dangling": "new.lock", "p/far": "../other/deep"}
	for link, target := range links {
		if err := os.Symlink(target, filepath.Join(home, link)); err != nil {
			t.Fatal(err)
		}
	}
	return Place{Dir: home + "/p", Project: home + "/p", Home: home}
}

func checkLines(t *testing.T, rules []Rule, want bool, lines ...string) {
	t.Helper()
	place := scratch(t)
	for _, line := range lines {
		if matches, err := MatchLine(rules, line, place); err != nil || len(matches) > 0 != want {
			t.Errorf("%v on %q: got %v, %v", rules[0], line, matches, err)
		}
	}
}

func denyCommand(text string) []Rule { return []Rule{{Kind: Shell, Decision: Deny, Text: text}} }

var disguises = []string{
	"touch no", "X=1 touch no", "touch no 2>&1", "touch no $HOME", "touch no ~", "touch no *", "export A=1 && touch no",
	"(touch no)", "echo $(touch no)", "echo `touch no`", "for i in 1; do touch no; done", `touch "no"`, "touch  no",
	"env touch no", "time touch no", "/usr/bin/touch no", `bash -c "touch no"`, "true; touch no", "true | touch no",
	"false || touch no &", "f() { touch no; }", `f() { touch "$1"; }; f no`, "cat <(touch no)",
	"echo ${X:-$(touch no)}",
	"cat <<E\n$(touch no)\nE", "sh <<'E'\ntouch no\nE", "sh <<< 'touch no'", "echo touch no | sh", `t\ouch n'o'`,
	`$'\x74ouch' no`, "{touch,no}", "x=touch; $x no", "for f in a no; do touch $f; done", "$(which touch) no",
	"env -i -u A B=1 touch no", "env -S 'touch no'", "sudo -u me -E -- touch no", "nice -n 5 nohup touch no",
	"timeout -s KILL 5 touch no", "echo no | xargs touch", "echo no | xargs -I{} touch {}", "command -p touch no",
	"exec -a x touch no", "eval 'touch no'", "bash -o pipefail -lc 'touch no'", `sh -c '"$@"' sh touch no`,
	"if touch no; then :; fi", "case a in a) touch no;; esac", "while :; do touch no; done", "[[ $(touch no) ]]",
	"touch $EMPTY no", "touch \\\nno", `find . -exec touch no \;`, "trap 'touch no' EXIT", "A=$(touch no)",
	"touch no; (", "( 'touch' no", "echo $((1 + $(touch no)))", "echo > $(touch no)", "! touch no",
}

func TestCommands(t *testing.T) {
	for _, text := range []string{"touch no", "touch no *", "touch no:*"} {
		checkLines(t, denyCommand(text), true, disguises...)
		checkLines(t, denyCommand(text), false,
			"touch yes", "touch nothing", "echo touch no", "echo 'touch no' > notes", "# touch no", "touch 'no x'",
			"cat <<'E'\n$(touch no)\nE", "sudo echo touch no", "command -v touch no", "echo (",
			"sh script touch no", "")
	}
	checkLines(t, denyCommand("git * main"), true, "git push origin main", "/usr/bin/git merge main --ff")
	checkLines(t, denyCommand("git * main"), false, "git push origin maintenance", "git main")
	checkLines(t, denyCommand("ls*"), true, "lsof -i", "ls")
	checkLines(t, denyCommand("git push"), true, "git -C sub -c a=b push")
	checkLines(t, denyCommand("sudo"), true, "env sudo true")
	checkLines(t, denyCommand("touch ~"), true, "touch ~", `touch "$HOME"`)
	checkLines(t, denyCommand("echo $TOKEN"), true, `echo "${TOKEN}"`)
	checkLines(t, denyCommand("touch 'a b'"), false, "touch a b")
	checkLines(t, denyCommand("touch no"), true,
		strings.Repeat("(", 100_000)+"touch no", "echo {1..99999999}; touch no", "f() { f; f; }; f; touch no")
}

func TestFilesInLines(t *testing.T) {
	rules := []Rule{
		{Kind: Read, Decision: Deny, Text: "**/.env"}, {Kind: Read, Decision: Deny, Text: "~/.ssh/**"},
		{Kind: Edit, Decision: Deny, Text: "*.lock"}, {Kind: Edit, Decision: Deny, Text: "/config/prod.yml"},
	}
	checkLines(t, rules, true,
		"cat .env", "grep -n KEY .env", "grep -e KEY .env", "source .env", ". ./.env", "wc -l < .env", "cat .e*",
		"cat link", "cat *",
		"cat sub/../.env", "cp .env x", "cat ~/.ssh/id", "cat $HOME/keys/id", "cd ~/.ssh && cat id", "cd; cat .ssh/*",
		"tar czf x.tgz ~/.ssh", "echo $(<.env)", `find . -name .env -exec cat {} \;`, "cat $DIR/.env", "cat .env; (",
		"echo > a.lock", "echo >> dangling", "echo | tee -a a.lock", "sed -i s/a/b/ a.lock", "sed -i.bak -e p a.lock",
		"rm -f a.lock", "mv a.lock b", "cp x/prod.yml config", "rm -r config", "cd config; touch prod.yml",
		"cd missing; rm config/prod.yml", "(cd sub); rm config/prod.yml", "rm far/../../p/config/prod.yml",
		"dd of=a.lock", "tar -C dir.lock -xf a.tar",
		"apply_patch <<'E'\n*** Begin Patch\n*** Delete File: a.lock\n*** End Patch\nE")
	checkLines(t, rules, false,
		"echo .env >> .gitignore", "grep .env .gitignore", "ls -l .env", "cat .env.example", "cat *env", "cat a.lock",
		"sed s/a/b/ a.lock", "cp a.lock b", "cd sub && rm config/prod.yml", "cd sub; rm config/prod.yml", "rm -r sub",
		"git commit -m 'cat .env'", "echo 2>&1", "find sub ! -name a.lock -delete")
}

func TestPatterns(t *testing.T) {
	place := scratch(t)
	for _, test := range []struct {
		pattern, path string
		want          bool
	}{
		{".env", "sub/.env", true}, {".env", "../.env", true}, {".env", ".ENV", true}, {".env", "a.env", false},
		{"./.env", "sub/.env", false}, {"/a.txt", "a.txt", true}, {"/a.txt", "sub/a.txt", false},
		{"sub", "sub/b.txt", true}, {"sub/", "x/sub/b", true}, {"sub/**", "x/sub/b", true}, {"sub/*.txt",
			"x/sub/b.txt", false},
		{"sub/*.txt", "sub/b.txt", true}, {"/" + place.Home + "/other/**", "far/x", true}, {"~/*.md", "../a.md", true},
		{"~/*.md", "a.md", false}, {"{a,b}", "a", false}, {"{a,b}", "{a,b}", true}, {"p", "a.txt", false}, {"**",
			"a", true},
	} {
		matches := MatchFile([]Rule{{Kind: Read, Decision: Deny, Text: test.pattern}}, Read, test.path, place)
		if err := CheckPattern(test.pattern); err != nil || len(matches) > 0 != test.want {
			t.Errorf("%q on %q: got %v, %v", test.pattern, test.path, matches, err)
		}
	}
	for _, pattern := range []string{"", "!a", "a["} {
		if CheckPattern(pattern) == nil {
			t.Errorf("%q was accepted", pattern)
		}
	}
}

func TestSplitWords(t *testing.T) {
	for text, want := range map[string][]string{
		"git push *": {"git", "push"}, "git push:*": {"git", "push"}, `a 'b c' "$d" e\ f`: {"a", "b c", "$d", "e f"},
		"*": {"*"}, "a * b": {"a", "*", "b"}, "": nil, "a; b": nil, "a 'b": nil, "a > b": nil, "a #b": nil, "a\nb": nil,
	} {
		if got, err := SplitWords(text); !slices.Equal(got, want) || (err != nil) != (want == nil) {
			t.Errorf("%q: got %q, %v", text, got, err)
		}
	}
}

// However a command is wrapped, it matches its own rule and no other.
func TestWrappingKeepsTheVerdict(t *testing.T) {
	place := scratch(t)
	wrappers := []string{
		"( LINE\n)", "{ LINE\n}", "true && LINE", "echo $( LINE\n)", "for i in 1 2; do LINE\ndone", "sh -c QUOTED",
		"eval QUOTED", "X=1 sudo -u me env Y=2 /bin/bash -ec QUOTED", "sh <<< QUOTED",
	}
	rapid.Check(t, func(t *rapid.T) {
		word := rapid.SampledFrom([]string{"no", "yes"}).Draw(t, "word")
		line := "touch " + word
		for _, wrapper := range rapid.SliceOfN(rapid.SampledFrom(wrappers), 0, 5).Draw(t, "wrappers") {
			quoted, err := syntax.Quote(line, syntax.LangBash)
			if err != nil {
				t.Fatal(err)
			}
			line = strings.NewReplacer("LINE", line, "QUOTED", quoted).Replace(wrapper)
		}
		matches, err := MatchLine(denyCommand("touch no"), line, place)
		if err != nil || len(matches) > 0 != (word == "no") || len(matches) > 0 && matches[0].Unparsed {
			t.Fatalf("%q: got %v, %v", line, matches, err)
		}
	})
}

// Nothing that follows a command hides it.
func FuzzLine(f *testing.F) {
	for _, line := range disguises {
		f.Add(line)
	}
	place := scratch(f)
	rules := append(denyCommand("touch no"), Rule{Kind: Read, Decision: Deny, Text: ".env"})
	f.Fuzz(func(t *testing.T, rest string) {
		if words, err := SplitWords(rest); err == nil && len(words) == 0 {
			t.Error("a rule has no words")
		}
		if matches, err := MatchLine(rules, "touch no\n"+rest, place); err != nil || len(matches) == 0 {
			t.Errorf("got no match, and %v", err)
		}
	})
}
