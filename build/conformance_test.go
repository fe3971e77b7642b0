package build_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/pelletier/go-toml/v2"

	"cinch/build"
	"cinch/build/host"
	"cinch/emitters"
	"cinch/emitters/agents"
	"cinch/emitters/frontmatter"
	"cinch/generations"
	"cinch/internal/value"
)

// eachScope runs a test for every agent, for a user and in a project.
func eachScope(t *testing.T, test func(t *testing.T, target *emitters.Target, facts host.Facts)) {
	for _, agent := range agents.Builtin().All() {
		for _, project := range []bool{false, true} {
			if facts := standard(project, agent.ID); facts.Targets[0].Scope().Places != nil {
				t.Run(fmt.Sprintf("%s/project=%t", agent.ID, project),
					func(t *testing.T) { test(t, &facts.Targets[0], facts) })
			}
		}
	}
}

func TestEqualSourcesGiveOneID(t *testing.T) {
	for _, project := range []bool{false, true} {
		facts := standard(project, agents.Builtin().IDs()...)
		first := built(t, example(), facts)
		for range 5 {
			if again := built(t, example(), facts); again.ID() != first.ID() {
				t.Fatalf("project=%t: built %s and then %s", project, first.ID().Short(), again.ID().Short())
			}
		}
	}
}

func TestEntriesStayInsideTheAgentsRoots(t *testing.T) {
	eachScope(t, func(t *testing.T, target *emitters.Target, facts host.Facts) {
		roots := []string{string(target.Home + "/")}
		if target.Project {
			roots = append(roots, ".cinch-receipt", ".agents/cinch-")
		}
		for _, places := range target.Scope().Places {
			for _, place := range places {
				root, _, _ := strings.Cut(string(target.Path(place.Path)), "*")
				if !place.Borrowed && !place.ReadOnly && root != "" {
					roots = append(roots, root)
				}
			}
		}
		for _, e := range built(t, example(), facts).Manifest.Entries {
			containsEntry := func(root string) bool { return strings.HasPrefix(string(e.Path), root) }
			if filepath.Clean(string(e.Path)) != string(e.Path) || !slices.ContainsFunc(roots, containsEntry) {
				t.Errorf("%s is at %s", e.Item, e.Path)
			}
		}
	})
}

func TestEveryFileIsDescribedAndParses(t *testing.T) {
	eachScope(t, func(t *testing.T, target *emitters.Target, facts host.Facts) {
		g := built(t, example(), facts)
		var shared []generations.Path
		for _, e := range g.Manifest.Entries {
			if e.Kind != generations.File && e.Kind != generations.Tree {
				shared = append(shared, e.Path)
			}
			for _, off := range e.DisabledBy {
				shared = append(shared, off.Path)
			}
			if e.Value != nil && !e.Value.IsValid() || e.Kind == generations.File &&
				!parses(e.Path, text(t, g, e, "")) {
				t.Errorf("%s at %s does not parse", e.Item, e.Path)
			}
			if e.Item != "receipt" && len(g.Origins[e.Target][e.Item]) == 0 {
				t.Errorf("%s has no origin", e.Item)
			}
		}
		for _, traits := range g.Manifest.Targets[0].Traits {
			for _, off := range traits.DisabledBy {
				shared = append(shared, off.Path)
			}
		}
		for _, search := range g.Manifest.Targets[0].LegacySearches {
			if search.Key != nil {
				shared = append(shared, search.Path)
			}
		}
		for _, path := range shared {
			if path != "" && g.Manifest.Documents[path].Format == "" {
				t.Errorf("%s has no format", path)
			}
		}
	})
}

func parses(path generations.Path, text string) bool {
	switch path.Ext() {
	case ".json":
		return jsontext.Value(text).IsValid()
	case ".toml":
		return toml.Unmarshal([]byte(text), new(map[string]any)) == nil
	case ".md", ".mdc":
		return frontmatter.Parse([]byte(text)).Flaws&(emitters.NotYAML|emitters.LateFront) == 0
	}
	return true
}

// If an agent does not get an item, a note must name the item.
func TestNoItemIsDroppedWithoutANote(t *testing.T) {
	items := []string{
		"instructions", "skills.tidy", "mcp_servers.docs", "mcp_servers.old.events", "subagents.critic",
		"commands.git/fix", "hooks.guard",
	}
	eachScope(t, func(t *testing.T, target *emitters.Target, facts host.Facts) {
		g := built(t, example(), facts)
		for _, item := range items {
			emitted := slices.ContainsFunc(g.Manifest.Entries,
				func(e generations.Entry) bool { return e.Item == item || strings.HasPrefix(item, e.Item+".") })
			noted := slices.ContainsFunc(g.Manifest.Notes, func(n generations.Note) bool {
				return strings.Contains(n.Text, item) && strings.Contains(n.Text, ": "+target.Agent.ID+" ") &&
					strings.HasSuffix(n.Text, "left out")
			})
			if emitted == noted &&
				(!target.Agent.Skills.Common || item == "skills.tidy") { // it is meant for skills only
				t.Errorf("%s: emitted %t, noted as left out %t", item, emitted, noted)
			}
		}
	})
}

func TestNoValueOfTheMachineIsWritten(t *testing.T) {
	const canary = "canary-123"
	for _, project := range []string{"", t.TempDir()} {
		m := host.Machine{Agents: agents.Builtin(), Site: generations.Site{
			Home: t.TempDir(), Project: project,
		}, Getenv: func(name string) string {
			if strings.HasSuffix(name, "_TOKEN") || strings.HasSuffix(name, "_KEY") {
				return canary
			}
			return ""
		}}
		for _, name := range []string{"ISSUES_TOKEN", "DOCS_TOKEN", "MY_KEY"} {
			t.Setenv(name, canary)
		}
		facts, err := host.Gather(m, host.Wanted{Agents: agents.Builtin().IDs(), All: true})
		whole := show(t, built(t, example(), must(t, facts, err)), true)
		if !strings.Contains(whole, "ISSUES_TOKEN") {
			t.Error("the variable is not named")
		}
		for _, value := range []string{canary, os.TempDir()} {
			if strings.Contains(whole, value) {
				t.Errorf("the generation holds %s", value)
			}
		}
		if project != "" && strings.Contains(whole, generations.Mark+"home") {
			t.Error("a project's generation names the home")
		}
	}
}

func TestProseStaysText(t *testing.T) {
	const description, body = `a: "b" # 'c' \n $D ` + "`e`", "\"\"\" ''' \\u0041 \x7f \t${X}\n---\n! last \\\n"
	page := "---\nname: odd\ndescription: " + string(value.Quote(description)) + "\n---\n" + body
	eachScope(t, func(t *testing.T, target *emitters.Target, facts host.Facts) {
		g := built(t, files("agentic.toml", "subagents.dirs = ['s']\ncommands.dirs = ['c']", "s/odd.md", page,
			"c/odd.md", page), facts)
		for _, e := range g.Manifest.Entries {
			var gotDescription, gotBody string
			switch {
			case e.Item == "receipt":
				continue
			case e.Path.Ext() == ".toml":
				var table map[string]string
				if err := toml.Unmarshal([]byte(text(t, g, e, "")), &table); err != nil {
					t.Fatal(err)
				}
				gotDescription, gotBody = table["description"], table["prompt"]+table["developer_instructions"]
			default:
				doc := frontmatter.Parse([]byte(text(t, g, e, map[generations.Kind]string{
					generations.Tree: emitters.SkillFile,
				}[e.Kind])))
				gotDescription, gotBody = doc.Text("description"), doc.Body
			}
			if e.Section() == "subagents" && target.Agent.Subagents.Template {
				gotBody = strings.Replace(gotBody, "$ {X}", "${X}", 1)
			}
			if e.Section() == "commands" && target.Agent.Commands.SpecialPatterns != nil {
				gotBody = strings.Replace(gotBody, "${ X}", "${X}", 1)
			}
			hasNoDescription := e.Section() == "commands" && target.Agent.Commands.PromptOnly
			if gotBody != body || gotDescription != description && !hasNoDescription {
				t.Errorf("%s says %q and %q", e.Path, gotDescription, gotBody)
			}
		}
	})
}

func TestBareSaysWhereToSweep(t *testing.T) {
	g, err := build.Bare("@acme/tool", []string{"acme-hook"}, standard(false, "codex", "grok"))
	m := must(t, g, err).Manifest
	var paths []generations.Path
	for _, target := range m.Targets {
		for _, search := range target.LegacySearches {
			paths = append(paths, search.Path)
		}
	}
	want := []generations.Path{
		"~/.codex/hooks.json", "~/.codex/config.toml", "~/.grok/config.toml", "~/.grok/hooks/acme-tool.json",
	}
	if len(m.Entries) > 0 || !slices.Equal(paths, want) || m.Documents[want[0]].Gap == nil ||
		!slices.Equal(m.LegacyMarkers, []string{"acme-hook"}) {
		t.Errorf("%d entries, searches of %q, documents %v", len(m.Entries), paths, m.Documents)
	}
}
