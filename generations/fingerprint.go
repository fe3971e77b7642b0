package generations

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"cinch/generations/content"
)

// Fingerprint recognises the text of a file, tree or block after git or a formatter has rewritten it.
type Fingerprint struct {
	// Content is what the entry's Content would be if all its lines ended in LF.
	Content content.Hash
	// Words is a hash that ignores what a formatter changes, such as white space and bullets.
	Words string
	// Lines has a short hash of each line of a block, as in Slip.Lines. Only FingerprintOf sets it.
	Lines string
}

// FingerprintOf returns the fingerprint of an entry. It is zero for a key or an element: those are compared as parsed
// values, so their formatting never matters.
func FingerprintOf(e *Entry, from content.Provider) (_ Fingerprint, err error) {
	files, tree := content.Tree{{Hash: e.Content, Exec: e.Exec}}, content.Hash{}
	if e.Kind == Tree {
		tree = e.Content
		if files, err = from.Tree(tree); err != nil {
			return Fingerprint{}, err
		}
	} else if e.Kind != File && e.Kind != Block {
		return Fingerprint{}, nil
	}
	var text []byte
	fingerprint, err := TakeFingerprint(e.Path, files, func(f content.File) ([]byte, error) {
		text, err = content.Read(from, tree, f)
		return text, err
	})
	if e.Kind == Block {
		fingerprint.Lines = strings.Join(lineMarks(text), " ")
	}
	return fingerprint, err
}

// rememberedFingerprint is FingerprintOf through the cache of a fresh build, so that a build reads only the files that
// have changed.
func rememberedFingerprint(e *Entry, from content.Provider) (fingerprint Fingerprint, err error) {
	set, isFresh := from.(*content.Set)
	if !isFresh || e.Content.IsZero() {
		return FingerprintOf(e, from)
	}
	// Raise the number whenever withoutLayout or lineMarks changes its result.
	topic := fmt.Sprint("fingerprint 2 ", e.Kind, e.Exec, e.Path.Ext())
	memo, err := set.Cache.Memo(topic, e.Content, func() ([]byte, error) {
		taken, err := FingerprintOf(e, from)
		if err != nil {
			return nil, err
		}
		return json.Marshal(taken)
	})
	if err == nil {
		err = json.Unmarshal(memo, &fingerprint)
	}
	return fingerprint, err
}

// TakeFingerprint returns the fingerprint of a tree or single file, whose bytes it gets from read. at is the entry's
// path. A single file is given as one content.File with an empty Path.
func TakeFingerprint(at Path, files content.Tree, read func(content.File) ([]byte, error)) (Fingerprint, error) {
	var words []byte
	files = slices.Clone(files)
	for i, f := range files {
		data, err := read(f)
		if err != nil {
			return Fingerprint{}, err
		}
		if bytes.IndexByte(data, 0) < 0 { // as in git, a file with a NUL is not text
			data = bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n"))
		}
		files[i].Hash = content.Sum(data)
		words = fmt.Appendln(words, f.Path, f.Exec, content.Sum(withoutLayout(at.Join(f.Path), data)))
	}
	if len(files) == 1 && files[0].Path == "" {
		return Fingerprint{Content: files[0].Hash, Words: content.Sum(words).Short()}, nil
	}
	return Fingerprint{Content: files.Hash(), Words: content.Sum(words).Short()}, nil
}

// lineMarks returns a short hash of each line of text, sorted and without duplicates. It ignores Markdown formatting,
// and skips lines that have nothing else.
func lineMarks(text []byte) (marks []string) {
	for line := range strings.Lines(string(text)) {
		if words := proseWithoutLayout(line); words != "" {
			marks = append(marks, content.Sum([]byte(words)).Short()[:4])
		}
	}
	slices.Sort(marks)
	return slices.Compact(marks)
}
