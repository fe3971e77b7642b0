package capture

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"cinch/capture/homes"
	"cinch/emitters"
	"cinch/generations"
	"cinch/generations/content"
	"cinch/internal/disk"
	"cinch/internal/value"
	"cinch/switch/document"
	"cinch/switch/ledger"
	"cinch/switch/live"
	"cinch/switch/plan"
	"cinch/switch/shared"
)

// What tongs-agents leaves in a home.
const (
	tongsName         = "tongs-agents"
	tongsMark         = "tongs-agents-owned"
	tongsBegin        = "<!-- tongs-agents:begin -->\n"
	tongsEnd          = "<!-- tongs-agents:end -->"
	tongsInstructions = "tongs-agents/instructions.md"
	tongsSkills       = "skills/tongs-agents"
	tongsPlugin       = ".claude-plugin/plugin.json"
)

// claim fills t.claims with the instructions, skills and servers that tongs-agents wrote in each home.
func (t *tongsInstall) claim(g *generations.Generation) {
	manifest := readState[struct {
		Entries map[string]map[string]struct {
			Digest string `json:"sha256"`
		} `json:"entries"`
	}](t, "emit/manifest.json")
	t.digests = map[string][]string{}
	for _, entries := range manifest.Entries {
		for id, entry := range entries {
			t.digests[id] = append(t.digests[id], entry.Digest)
		}
	}
	items := map[[2]string]bool{}
	for _, e := range g.Manifest.Entries {
		items[[2]string{e.Target, e.Item}] = true
	}
	for _, target := range g.Manifest.Targets {
		if !target.Skipped {
			t.claimInstructions(target)
			t.claimSkills(target, items)
		}
	}
	t.claimServers(&g.Manifest)
}

// wrote reports whether tongs-agents wrote one of these texts for its entry id, going by the digests that it recorded.
func (t *tongsInstall) wrote(id string, texts ...string) bool {
	return slices.ContainsFunc(texts, func(text string) bool {
		sum := sha256.Sum256([]byte(text))
		return slices.Contains(t.digests[id], hex.EncodeToString(sum[:]))
	})
}

// noteEdit adds path to t.edited if tongs-agents recorded a digest for it that matches none of texts. texts has the
// present content, in each form that tongs-agents may have hashed.
func (t *tongsInstall) noteEdit(kind string, path generations.Path, texts ...string) {
	if id := kind + ":" + t.site.Abs(path); t.digests[id] != nil && !t.wrote(id, texts...) {
		t.edited = append(t.edited, path)
	}
}

func (t *tongsInstall) read(path generations.Path) []byte {
	data, err := disk.ReadFile(t.site.Abs(path), document.MaxSize)
	t.noteUnreadable(path, err)
	return data
}

// noteUnreadable adds a note that a path is left alone, unless err is nil or says that the path is absent.
func (t *tongsInstall) noteUnreadable(path generations.Path, err error) {
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		t.result.Notes = append(t.result.Notes, fmt.Sprintf("%s cannot be read, so it stays as it is: %v", path, err))
	}
}

func (t *tongsInstall) claimInstructions(target generations.Target) {
	path := target.Home + "/AGENTS.md"
	_, rest, _ := strings.Cut("\n"+strings.ReplaceAll(strings.TrimPrefix(string(t.read(path)), "\ufeff"), "\r\n", "\n"),
		"\n"+tongsBegin)
	if body, _, found := strings.Cut(rest, tongsEnd); found {
		t.noteEdit("md-block", path, body, "\n"+body, strings.TrimSuffix(body, "\n"))
		t.claims = append(t.claims, ledger.PassageClaim(target.ID, path, tongsBegin+body+tongsEnd))
	}
	path = target.Home.Join(tongsInstructions)
	if data := t.read(path); data != nil {
		t.noteEdit("file", path, string(data))
		t.claims = append(t.claims, ledger.Claim{Entry: generations.Entry{Target: target.ID, Kind: generations.File,
			Path: path, Content: content.Sum(data)}})
	}
	t.claims = append(t.claims, ledger.PassageClaim(target.ID, target.Home+"/CLAUDE.md", "@"+tongsInstructions))
}

// claimSkills claims the skills' files that tongs-agents wrote, edited or not. It also claims any other SKILL.md in
// that directory whose skill the source has too, since the agent would load that skill twice. items holds the target
// and item of each entry that the source builds.
func (t *tongsInstall) claimSkills(target generations.Target, items map[[2]string]bool) {
	dir := target.Home.Join(tongsSkills)
	snapshot, err := live.Look(nil, t.site.Abs(dir))
	t.noteUnreadable(dir, err)
	claim := ledger.Claim{Entry: generations.Entry{Target: target.ID, Kind: generations.Tree, Path: dir}}
	stillLoads := false
	for _, f := range snapshot.Files {
		path := dir.Join(f.Path)
		data := t.read(path)
		skill, rest, _ := strings.Cut(strings.TrimPrefix(f.Path, "skills/"), "/")
		switch marked := bytes.Contains(data, []byte(tongsMark)) ||
			value.Text(value.At(bytes.TrimSpace(data), "owner")) == tongsName; {
		case marked || t.digests["file:"+t.site.Abs(path)] != nil:
			t.noteEdit("file", path, string(data))
		case rest == emitters.SkillFile && items[[2]string{target.ID, emitters.Skills.Item(skill)}]:
			t.edited = append(t.edited, path)
		default:
			stillLoads = stillLoads || rest == emitters.SkillFile
			t.result.LeftOut = append(t.result.LeftOut, Outcome{Harness: target.Agent, Place: string(path),
				Reason: "tongs-agents did not write it, so it stays where it is"})
			continue
		}
		claim.Files = append(claim.Files, f)
	}
	// The directory is a plugin, so its unclaimed skills load only while its plugin.json stays.
	if stillLoads {
		claim.Files = filter(claim.Files, func(f content.File) bool { return f.Path != tongsPlugin })
	}
	if len(claim.Files) > 0 {
		t.claims = append(t.claims, claim)
	}
}

// claimServers claims each server that is as tongs-agents wrote it, or that runs
// what the source says. Fields that the user added are not claimed, and so stay.
func (t *tongsInstall) claimServers(m *generations.Manifest) {
	files := map[generations.Path]*shared.File{}
	for _, e := range m.Entries {
		if e.Section() != string(emitters.Servers) {
			continue
		}
		if _, known := files[e.Path]; !known {
			// The error is ignored, since the plan reports a file that cannot be read.
			read, _ := live.ReadShared(t.site.Abs(e.Path), m.Documents[e.Path])
			files[e.Path] = read.File
		}
		if files[e.Path] == nil {
			continue
		}
		val, _ := files[e.Path].Get(e.Key...)
		fields, _ := value.AsObject(val)
		written := slices.DeleteFunc(fields, func(f value.Field) bool {
			return !slices.Contains([]string{"command", "args", "env_vars", "cwd"}, f.Name)
		})
		digested := written.Value()
		_ = digested.Canonicalize() // it was just encoded, so it is valid
		wanted := value.JSON(t.site.ExpandJSON(e.Value))
		alike := !slices.ContainsFunc(written, func(f value.Field) bool {
			return !value.Empty(f.Value) && !value.Equal(f.Value, value.At(wanted, f.Name))
		})
		if len(written) > 0 && homes.WhyNotImportable(nil, digested) == "" &&
			(alike || t.wrote("mcp:"+e.Name(), string(digested)) || t.wrote("toml-table:"+e.Name(), string(digested))) {
			e.Value = digested
			t.claims = append(t.claims, ledger.Claim{Entry: e, Document: m.Documents[e.Path]})
		}
	}
}

// describe adds notes about what the first switch does that tongs-agents did not.
func (t *tongsInstall) describe(p *plan.Plan) {
	var added []string
	for _, e := range p.Entries {
		if e.Refuses() {
			t.result.Notes = append(t.result.Notes, "the switch will ask what to do about "+e.ID()+": "+e.Detail)
		} else if e.Action == plan.Add && (e.Section() == string(emitters.Servers) ||
			!slices.ContainsFunc(t.claims, func(c ledger.Claim) bool {
				return c.Target == e.Target && !isAbsent(t.site.Abs(c.Path))
			})) {
			added = append(added, e.ID())
		}
	}
	for _, path := range t.edited {
		t.result.Notes = append(t.result.Notes,
			string(path)+" was edited after tongs-agents wrote it. To keep the edit in use, make it in the source: "+
				"the first switch replaces this copy, and `cinch backups` then lists it")
	}
	if added != nil {
		t.result.Notes = append(t.result.Notes,
			"the source also asks for what tongs-agents did not deliver: "+emitters.ShortList(added))
	}
	t.result.Notes = append(slices.Concat(t.result.Notes, p.Notes),
		"the hooks, server and Pi extension of tongs-agents stay; "+
			"do not run `tongs-agents config apply` again, or everything loads twice")
}
