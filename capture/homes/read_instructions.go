package homes

import (
	"slices"
	"sort"
	"strings"

	"cinch/emitters"
	"cinch/emitters/frontmatter"
	"cinch/generations"
	"cinch/internal/disk"
	"cinch/internal/secret"
	"cinch/internal/value"
	"cinch/switch/document"
	"cinch/switch/ledger"
)

// Instructions is a file of instructions.
type Instructions struct {
	*Item
	// Passages are the runs of the user's own text between cinch's blocks and import lines. Text joins them.
	Passages []string
	Text     string
}

// importLines lists the lines, such as @AGENTS.md, that make some agent read another instructions file. They are not
// copied into the source: the build looks for them in the file's own text, outside cinch's block.
func importLines(all []*Home) (lines []string) {
	for _, t := range all {
		for _, place := range t.Places(emitters.Instructions) {
			if place.Import != "" {
				lines = append(lines, place.Import, strings.Replace(place.Import, "@", "@./", 1))
			}
		}
	}
	return lines
}

// readInstructions reads each instructions file once, even if several agents read it. FilesRead tells which agent
// reads which.
func (r *Reader) readInstructions(all []*Home) {
	seen := map[generations.Path]bool{}
	for _, h := range all {
		for _, place := range h.Places(emitters.ScopedRules) {
			if place.Holds != "" { // if another agent reads this rule file as instructions, import it only as a rule
				seen[h.Path(place.Path)] = true
			}
		}
	}
	for _, h := range all {
		for _, found := range h.All(emitters.Instructions) {
			if seen[found.Path] || found.Path != PathOf(h.Target, found.Place, r.Own) {
				continue
			}
			seen[found.Path], found.SkipReason = true, ""
			file := &Instructions{Item: r.item(h, found)}
			r.Instructions = append(r.Instructions, file)
			data, err := disk.ReadFile(r.site.Abs(found.Path), document.MaxSize)
			body := data
			if found.Place.FrontMatter != nil {
				body = []byte(frontmatter.Parse(data).Body)
			}
			if err == nil {
				err = r.splitPassages(file, body, importLines(all))
			}
			switch hider := h.Path(found.Place.HiddenBy); {
			case err != nil:
				file.Skip(Unreadable(err))
			case file.Text == "":
				r.Items = r.Items[:len(r.Items)-1] // there is nothing to import or to report
			case hider != "" && h.Type(hider) != disk.Absent:
				file.Skip("the agent reads " + string(hider) + " instead")
			case secret.Prose.Holds("", file.Text):
				file.Skip(file.SecretInText(file.Path, string(data)))
			}
			r.mentions = append(r.mentions, r.mentionsIn(file.Item, file.Path.Dir(), file.Text)...)
		}
	}
}

// splitPassages sets the Passages and the Text of a file from its content. imports lists the import lines to leave
// out.
func (r *Reader) splitPassages(file *Instructions, data []byte, imports []string) error {
	m, err := document.ParseMarkdown(data)
	if err != nil {
		return err
	}
	isImport := func(line string) bool { return slices.Contains(imports, strings.TrimSpace(line)) }
	lines := strings.Split(m.Outside(), "\n")
	for len(lines) > 0 {
		n := slices.IndexFunc(lines, isImport)
		// In a project, an import line that follows other text stays in that text's passage, so that the next switch
		// does not reorder the lines of the committed file.
		if n < 0 || r.site.Project != "" && strings.TrimSpace(strings.Join(lines[:n], "")) != "" {
			n = len(lines)
		}
		// Outside leaves out cinch's blocks, so these lines may not be adjacent in the file. If a block is between
		// them, end the passage at the block.
		if text := strings.Join(lines[:n], "\n"); strings.TrimSpace(text) != "" && !m.HasPassage(text) {
			n = sort.Search(n, func(i int) bool {
				text := strings.Trim(strings.Join(lines[:i+1], "\n"), "\n")
				return text != "" && !m.HasPassage(text)
			})
		}
		if text := strings.Trim(strings.Join(lines[:n], "\n"), "\n"); strings.TrimSpace(text) != "" {
			file.Passages = append(file.Passages, text)
		}
		lines = lines[max(n, 1):]
	}
	block, found, err := m.Block(r.Own)
	texts := file.Passages
	block = strings.Trim(block, "\n")
	if found && !slices.Contains(imports, block) {
		texts = append(slices.Clip(texts), block)
	}
	file.Text = strings.Join(texts, "\n\n")
	return err
}

// FilesRead lists the instruction files that a target reads. exists reports whether a file exists, and imported whether
// an import line, such as @AGENTS.md, makes the target read a place.
func FilesRead(t *emitters.Target, owner string, exists func(path generations.Path) bool,
	imported func(emitters.Place) bool) (paths []generations.Path) {
	for _, place := range t.Places(emitters.Instructions) {
		path := PathOf(t, place, owner)
		always := place.Unless == "" && place.Import == ""
		instead := place.Unless != "" && !slices.ContainsFunc(t.Hiders(place), exists)
		if (always || instead || t.Imported[path] || imported(place)) && !slices.Contains(paths, path) &&
			!t.Excludes(path) {
			paths = append(paths, path)
		}
		if t.ReadsFirstOnly() && exists(path) {
			return []generations.Path{path}
		}
	}
	return paths
}

// AsClaimed updates targets as if the next switch had already run. That switch moves the text that was copied into the
// source (the claims) into cinch's blocks, and turns off the user's own copies of claimed plugins. With this update,
// the source builds the same before and after the switch.
func AsClaimed(site generations.Site, targets []emitters.Target, claims []ledger.Claim) {
	passages := map[generations.Path][]string{}
	for _, c := range claims {
		for i := range targets {
			if t := &targets[i]; t.ID() == c.Target && c.Section() == string(emitters.Plugins) {
				isClaimed := func(id string) bool { return slices.Contains(c.Key, id) }
				t.UsersPlugins = slices.DeleteFunc(t.UsersPlugins, isClaimed)
			}
		}
		if c.Kind == generations.Passage && slices.ContainsFunc(targets,
			func(t emitters.Target) bool { return t.OwnText[c.Path].Text != "" }) {
			passages[c.Path] = append(passages[c.Path], value.Text(c.Value))
		}
	}
	for path, texts := range passages {
		data, _ := site.ReadFile(path, document.MaxSize) // an unreadable file has no OwnText to change
		m, err := document.ParseMarkdown(data)
		if err != nil {
			continue
		}
		for _, text := range texts {
			m.CutPassage(text)
		}
		for _, t := range targets {
			if own, read := t.OwnText[path]; read {
				own.Text = m.Outside()
				t.OwnText[path] = own
			}
		}
	}
}
