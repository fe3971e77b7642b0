package frontmatter

import (
	"bytes"
	"os"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/go-json-experiment/json"

	"cinch/internal/tests/need"
	"cinch/internal/value"
)

const every = ^Flaw(0)

func show(fields value.Object) string {
	var parts []string
	for _, f := range fields {
		parts = append(parts, f.Name+"="+string(f.Value))
	}
	return strings.Join(parts, " ")
}

func TestParse(t *testing.T) {
	const bare = NoName | NoDescription
	for _, c := range []struct {
		text, fields, body string
		flaws              Flaw
	}{
		{"", "", "", bare},
		{"# Title\n---\na: b\n---\n", "", "# Title\n---\na: b\n---\n", bare},
		{"---\nJust a paragraph.\n---\nB", "", "---\nJust a paragraph.\n---\nB", bare},
		{"---\na: never closed\n", "", "---\na: never closed\n", bare},
		{"---\n---", "", "", bare},
		{
			bom + "--- \r\nname: a\r\ndescription: >-\r\n  b\r\n  c\r\n---\r\nB\r\n---\r\n",
			`name="a" description="b c"`, "B\r\n---\r\n", BOM,
		},
		{"\n<!-- x\ny -->\n---\nname: a\n---\nB", `name="a"`, "B", LateFront | NoDescription},
		{
			"---\nv: 1.10\nh: 0x10\nd: 2020-01-01\nm: &m {b: [true, ~]}\nn: *m\n---\n",
			`v=1.10 h=16 d="2020-01-01" m={"b":[true,null]} n={"b":[true,null]}`, "", bare,
		},
		{
			"---\ndescription: Use when: x\n  or y\nglobs: *.go\nhint: [a] [b]\nl:\n\t- a\n---\n",
			`description="Use when: x or y" globs="*.go" hint="[a] [b]" l=["a"]`, "", LooseYAML | NoName,
		},
		{"---\nname: a\ndescription: Brew: green\n---\n", `name="a" description="Brew: green"`, "", Colon},
		{"---\nname: a\ndescription: Brew: these:\n---\n", `name="a" description="Brew: these:"`, "", LooseYAML},
		{
			"---\nname: a\ndescription: Brew: green\nglobs: *.go\n---\n",
			`name="a" description="Brew: green" globs="*.go"`, "", LooseYAML,
		},
		{"---\nname: 2048\ndescription: [WIP]\n---\n", `name="2048" description="[WIP]"`, "", LooseYAML},
		{
			"---\nname: a\nname:b\ndescription: 'it's'\nx: !now go\n---\n", `name="b" description="it's" x="!now go"`,
			"", LooseYAML,
		},
	} {
		if d := Parse([]byte(c.text)); show(d.Fields) != c.fields || d.Body != c.body || d.Flaws != c.flaws {
			t.Errorf("%q gives %s, body %q, flaws %06b", c.text, show(d.Fields), d.Body, d.Flaws)
		}
	}
}

func TestAliasesCannotMultiplyTheText(t *testing.T) {
	text := "---\na0: &a0 [x, x]\n"
	for c := 'b'; c <= 'z'; c++ {
		text += string(c) + "0: &" + string(c) + "0 [" + strings.Repeat("*"+string(c-1)+"0,", 9) + "]\n"
	}
	if got := show(Parse([]byte(text + "---\n")).Fields); len(got) > 2*len(text) {
		t.Errorf("%d bytes became %d", len(text), len(got))
	}
}

func TestRepairTouchesOnlyWhatIsNamed(t *testing.T) {
	const flawed = bom +
		"<!-- c -->\r\n---\r\n# why\r\nname: other\r\ndescription: a: b\r\nz:   >\r\n  kept\r\n---\r\nB"
	for _, c := range []struct {
		text  string
		flaws Flaw
		want  string
	}{
		{flawed, NoName | NoDescription, flawed},
		{flawed, BOM, flawed[len(bom):]},
		{flawed, LooseYAML, strings.Replace(flawed, "a: b", `"a: b"`, 1)},
		{flawed, OtherName, strings.Replace(flawed, "other", `"n"`, 1)},
		{
			flawed, every,
			"---\r\n# why\r\nname: \"n\"\r\ndescription: \"a: b\"\r\nz:   >\r\n  kept\r\n---\r\n<!-- c -->\r\nB",
		},
		{"\n# Tea\n", every, "---\nname: \"n\"\ndescription: \"Tea\"\n---\n\n# Tea\n"},
		{"---\n{description: d}\n---", NoName, "---\nname: \"n\"\ndescription: \"d\"\n---"},
	} {
		if got := string(Repair([]byte(c.text), "n", c.flaws)); got != c.want {
			t.Errorf("%06b gives\n%q, want\n%q", c.flaws, got, c.want)
		}
	}
}

// checkRepair checks that no flaw is left, and that nothing else is lost.
func checkRepair(t *testing.T, text []byte) {
	t.Helper()
	before, after := Parse(text), Parse(Repair(text, "n", every))
	if flaws := after.FlawsAs("n"); flaws != 0 || !strings.HasSuffix(after.Body, before.Body) {
		t.Fatalf("flaws %06b, body %q", flaws, after.Body)
	}
	for _, f := range before.Fields {
		if f.Name != "name" && (f.Name != "description" || before.Flaws&NoDescription == 0) &&
			!bytes.Equal(after.Get(f.Name), f.Value) {
			t.Fatalf("%s was %s and is %s", f.Name, f.Value, after.Get(f.Name))
		}
	}
}

func TestCorpus(t *testing.T) {
	paths := need.Corpus(t, "s*-md/*.md")
	flaws := map[string]Flaw{
		"skill-md/03.md": Colon, "skill-md/04.md": NoName | NoDescription, "skill-md/07.md": LooseYAML,
		"skill-md/08.md":    NoName,
		"subagent-md/01.md": LooseYAML, "subagent-md/04.md": Colon, "subagent-md/05.md": NoName,
	}
	for _, path := range paths {
		text, err := os.ReadFile(path)
		_, inCorpus, _ := strings.Cut(path, "/corpus/")
		if got := Parse(text).Flaws; err != nil || got != flaws[inCorpus] {
			t.Errorf("%s: flaws %06b, %v", path, got, err)
		}
		checkRepair(t, text)
	}
}

func FuzzRepairAndRender(f *testing.F) {
	for _, seed := range []string{
		"---\nname: a: b\nm:\n  - {x: 1}\n---\nB", bom + "<!-- -->\n---\r\n\"q\": |\r\n  a\r\n---", "no",
		"!a \"b\" $c\n---\n\u2028\x7f",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		checkRepair(t, []byte(text))
		if !utf8.ValidString(text) || len(text) > 100 {
			return
		}
		nested, _ := json.Marshal(map[string][]any{text: {text, []int{}, map[string]int{}, []float64{1.5}, nil}})
		fields := value.Object{{Name: "description", Value: value.Quote(text)}, {Name: "x" + text, Value: nested}}
		if d := Parse(Render(fields, text)); d.Flaws&NotYAML != 0 || d.Body != text ||
			!slices.EqualFunc(d.Fields, fields, sameField) {
			t.Fatalf("read back as %s, body %q", show(d.Fields), d.Body)
		}
	})
}

func TestLoneCR(t *testing.T) {
	for text, want := range map[string]bool{
		"---\rname: a\r---\rBody\r":                 true,
		"\ufeff---\rname: a\r---\rBody\n":           true,
		"---\nname: a\rdescription: b\r---\rBody\r": true,
		"---\nname: a\n---\rBody\n":                 true,
		"One\rTwo\r":                                true,
		"---\r\nname: a\r\n---\r\nBody\r":           false,
		"---\r\r\nname: a\r\r\n---\r\r\nBody\r\r\n": false,
		"---\nname: a\n---\n10%\r20%\n":             false,
		"Progress:\n10%\r20%\n":                     false,
		"":                                          false,
	} {
		if got := LoneCR(text); got != want {
			t.Errorf("LoneCR(%q) = %v", text, got)
		}
	}
}
