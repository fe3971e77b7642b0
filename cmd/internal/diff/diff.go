// Package diff compares a generation with the live files or with another generation, entry by entry. It prints no
// credential. From a shared file it prints only the values that cinch wrote or imported.
package diff

import (
	"bytes"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff"

	"cinch/cmd/internal/term"
	"cinch/emitters"
	"cinch/generations"
	"cinch/internal/disk"
	"cinch/internal/secret"
	"cinch/switch/plan"
)

// Diff is the unified diff of one entry.
type Diff struct {
	ID      string `json:"id"`
	Harness string `json:"harness"`
	Path    string `json:"path"`
	Item    string `json:"item"`
	Text    string `json:"diff"`
	// Whole is "added" or "removed" if the whole entry is added or removed, and Text is one line that says so.
	Whole string `json:"whole,omitzero"`

	// target is the id of the entry's target. shortPath is the entry's path as Text prints it, such as ~/.claude.json.
	target    string
	shortPath generations.Path
}

// Items is a sorted list of the items to compare in full. If it is nil, all items are compared, but a directory,
// subagent or command that is added or removed as a whole gets only one line.
type Items []string

// shortens reports whether e gets only one line when it is added or removed as a whole.
func (items Items) shortens(e *generations.Entry) bool {
	feature := emitters.Feature(e.Section())
	return items == nil && (e.Kind == generations.Tree || feature == emitters.Subagents || feature == emitters.Commands)
}

func (items Items) covers(e *generations.Entry) bool {
	_, found := slices.BinarySearch(items, e.Item)
	return found || items == nil
}

// maxText is the size of the largest file whose lines are compared.
const maxText = 1 << 20

// version is one side of a file's diff.
type version struct {
	exists   bool
	exec     bool
	tooLarge bool // larger than maxText
	text     []byte
}

func textOf(text []byte) version { return version{exists: text != nil, text: text} }

func (v version) isText() bool {
	return !v.tooLarge && utf8.Valid(v.text) && !bytes.Contains(v.text, []byte{0})
}

// Unified returns the unified diff of two versions of a file. A nil version means that the file does not exist.
func Unified(name string, before, after []byte) string {
	return unified(name, textOf(before), textOf(after), !bytes.Equal(before, after))
}

// unified returns the unified diff of two versions of a file. changed says whether the real contents differ, which
// the versions may not show: their text can be masked, or missing because the file is too large.
func unified(name string, before, after version, changed bool) string {
	from, to := name, name
	if !before.exists {
		from = "/dev/null"
	}
	if !after.exists {
		to = "/dev/null"
	}
	head, mode := "--- "+from+"\n+++ "+to+"\n", ""
	if after.exec && !before.exec {
		mode = "becomes executable\n"
	} else if before.exec && !after.exec && after.exists {
		mode = "is no longer executable\n"
	}
	switch {
	case !changed && mode == "":
		return ""
	case !changed:
		return head + mode
	case !before.isText() || !after.isText():
		return head + mode + "binary or large files differ\n"
	}
	hunks := strings.TrimPrefix(udiff.Unified(from, to, string(before.text), string(after.text)), head)
	if hunks == "" && before.exists && after.exists {
		hunks = "only hidden values differ\n"
	}
	return head + mode + maskCredentials(hunks, before.text, after.text)
}

// maskCredentials takes the credentials out of the hunks that compare two texts.
func maskCredentials(hunks string, before, after []byte) string {
	keyLines := map[string]bool{}
	addKeyLines(keyLines, before)
	addKeyLines(keyLines, after)
	var masked strings.Builder
	for line := range strings.Lines(hunks) {
		mark, text := line[:1], line[1:]
		if keyLines[strings.TrimSpace(text)] {
			text = secret.Masked + "\n"
		}
		masked.WriteString(mark + secret.Prose.Mask("", text))
	}
	return masked.String()
}

// addKeyLines adds to keyLines each line of text that is part of a private key. The whole text is searched because a
// hunk may lack the key's "-----BEGIN" line, and the key's other lines cannot be recognized without it.
func addKeyLines(keyLines map[string]bool, text []byte) {
	if !bytes.Contains(text, []byte("PRIVATE KEY")) {
		return
	}
	lines := strings.Split(string(text), "\n")
	for _, found := range secret.Prose.Find("", string(text)) {
		for i := found.Line - 1; found.Kind == secret.PrivateKey && i < len(lines); i++ {
			if line := strings.TrimSpace(lines[i]); line != "" && !strings.HasPrefix(line, "-----END") {
				keyLines[line] = true
			}
			if strings.Contains(lines[i], "-----END") {
				break
			}
		}
	}
}

// Write prints a diff, coloured on a terminal.
func Write(w *term.Stream, d Diff) {
	if !w.Terminal {
		_, _ = w.WriteString(d.Text)
		return
	}
	for line := range strings.Lines(d.Text) {
		style := term.Plain
		switch {
		case strings.HasPrefix(line, "--- ") || strings.HasPrefix(line, "+++ "):
			style = term.Bold
		case line[0] == '@':
			style = term.Cyan
		case line[0] == '+':
			style = term.Green
		case line[0] == '-':
			style = term.Red
		}
		w.Line("%s", w.Paint(style, strings.TrimRight(line, "\r\n")))
	}
}

func newDiff(site generations.Site, t *generations.Target, e *generations.Entry, text string) Diff {
	return Diff{
		ID: plan.ID(t, e), Harness: t.Agent, Path: site.Abs(e.Path), Item: e.Item, Text: text,
		target: t.ID, shortPath: e.Path,
	}
}

// collect calls one for each index below n, in parallel, and returns the diffs that are not empty.
func collect(n int, one func(i int) (Diff, error)) (diffs []Diff, err error) {
	all := make([]Diff, n)
	err = disk.Each(n, func(i int) (err error) {
		all[i], err = one(i)
		return err
	})
	for _, d := range all {
		if d.Text != "" {
			diffs = append(diffs, d)
		}
	}
	return diffs, err
}
