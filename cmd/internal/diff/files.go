package diff

import (
	"errors"
	"io"
	"slices"
	"strings"

	"cinch/generations"
	"cinch/generations/content"
)

// side is one side of a comparison: a list of files and a function that reads them. A single file is a list of one
// file with an empty path.
type side struct {
	files content.Tree
	copy  func(io.Writer, content.File) error
	// mask and written are set only if this side is the live files. written is what cinch last wrote at their paths. A
	// live line that is neither in written nor in the other side may be private, and is passed through mask.
	mask    func(line string) string
	written *side
}

// storedSide returns the stored content of a file or tree entry. A nil entry gives an empty side.
func storedSide(site generations.Site, from content.Provider, e *generations.Entry) (side, error) {
	if e == nil {
		return side{}, nil
	}
	if e.Kind == generations.Tree {
		files, err := from.Tree(e.Content)
		return side{files: files, copy: func(w io.Writer, f content.File) error {
			return from.Copy(w, e.Content, f)
		}}, err
	}
	file, from, err := site.Fill(e, from)
	return side{files: content.Tree{file}, copy: func(w io.Writer, f content.File) error {
		return from.Copy(w, content.Hash{}, f)
	}}, err
}

var errTooLarge = errors.New("too large to show")

// cappedBuffer keeps at most maxText bytes.
type cappedBuffer struct{ data []byte }

func (c *cappedBuffer) Write(p []byte) (int, error) {
	if len(c.data)+len(p) > maxText {
		return 0, errTooLarge
	}
	c.data = append(c.data, p...)
	return len(p), nil
}

func (s side) version(rel string) (version, error) {
	f, ok := s.files.Find(rel)
	if !ok {
		return version{}, nil
	}
	var text cappedBuffer
	err := s.copy(&text, f)
	v := version{exists: true, exec: f.Exec, text: text.data}
	v.tooLarge = errors.Is(err, errTooLarge)
	if v.tooLarge {
		return v, nil
	}
	return v, err
}

// diffFiles compares two sides file by file. It skips a directory's env files, such as .env, which may hold secrets.
func diffFiles(name generations.Path, before, after side) (string, error) {
	var paths []string
	for _, f := range slices.Concat(before.files, after.files) {
		if (!before.files.Has(f) || !after.files.Has(f)) && !content.IsEnvFile(f.Path) {
			paths = append(paths, f.Path)
		}
	}
	slices.Sort(paths)
	var text strings.Builder
	for _, rel := range slices.Compact(paths) {
		old, err := before.version(rel)
		if err != nil {
			return "", err
		}
		next, err := after.version(rel)
		if err != nil {
			return "", err
		}
		if before.mask != nil && old.isText() {
			written, _ := before.written.version(rel) // an error is safe to ignore: more lines are then masked
			old.text = rewriteUnknownLines(old.text, before.mask, next.text, written.text)
		}
		was, _ := before.files.Find(rel)
		will, _ := after.files.Find(rel)
		text.WriteString(unified(string(name.Join(rel)), old, next, was.Hash != will.Hash))
	}
	return text.String(), nil
}

// rewriteUnknownLines passes each line of text through rewrite, unless one of the known texts has that line.
func rewriteUnknownLines(text []byte, rewrite func(string) string, known ...[]byte) []byte {
	if text == nil {
		return nil
	}
	isKnown := map[string]bool{"": true}
	for _, other := range known {
		for line := range strings.SplitSeq(string(other), "\n") {
			isKnown[line] = true
		}
	}
	lines := strings.Split(string(text), "\n")
	for i, line := range lines {
		if !isKnown[line] {
			lines[i] = rewrite(line)
		}
	}
	return []byte(strings.Join(lines, "\n"))
}
