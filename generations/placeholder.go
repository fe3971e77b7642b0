package generations

import (
	"bytes"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"cinch/generations/content"
)

// Placeholders appear in a manifest's keys, values and commands, and in Template files. A switch replaces them with
// values that a build does not know, such as the path of the home. Each starts with Mark. A source may not contain
// "⟦home", which would be taken for a placeholder.
const (
	Mark = "⟦"
	// Home stands for the path of the user's home, without any quoting.
	Home = Mark + "home⟧"
	// HomeInWord, HomeInDouble and HomeInSingle are the home's path in a shell
	// line: outside quotes, inside double quotes and inside single quotes.
	HomeInWord   = Mark + "home:word⟧"
	HomeInDouble = Mark + "home:double⟧"
	HomeInSingle = Mark + "home:single⟧"
	// ItemName, in a DisableRule, is the entry's Name.
	ItemName = Mark + "name⟧"
	// Position, in a DisableRule, is a nested element's position, as "GROUP:INDEX".
	Position = Mark + "position⟧"
)

// Site has the directories that a Path is relative to: the user's home and, in a project, the project's root.
type Site struct {
	Home    string
	Project string
}

// Abs turns an entry's path into an absolute one.
func (s Site) Abs(path Path) string {
	switch {
	case path.InHome():
		return filepath.Clean(s.Home + string(path[1:]))
	case path.IsAbs():
		return filepath.Clean(string(path))
	}
	return filepath.Join(s.Project, string(path))
}

// Short turns an absolute path into a Path, such as "~/.claude". It is the reverse of Abs.
func (s Site) Short(path string) Path {
	if rest, ok := Below(s.Project, path); ok && s.Project != "" {
		return Path(filepath.Join(".", rest))
	}
	if rest, ok := Below(s.Home, path); ok {
		return Path(filepath.Join("~", rest))
	}
	return Path(path)
}

// Command returns a cinch command line in backticks, for a message. In a project it adds --project, so "switch" becomes
// "`cinch switch --project`".
func (s Site) Command(words string) string {
	if s.Project != "" {
		words += " --project"
	}
	return "`cinch " + words + "`"
}

// Expand replaces the home placeholders in text.
func (s Site) Expand(text string) string {
	if !strings.Contains(text, Mark) {
		return text
	}
	for _, p := range s.placeholders() {
		text = strings.ReplaceAll(text, p[0], p[1])
	}
	return text
}

// ExpandAll is Expand for each of words. It leaves words unchanged, and may return words itself.
func (s Site) ExpandAll(words []string) []string {
	if !slices.ContainsFunc(words, func(word string) bool { return strings.Contains(word, Mark) }) {
		return slices.Clip(words)
	}
	expanded := make([]string, len(words))
	for i, word := range words {
		expanded[i] = s.Expand(word)
	}
	return expanded
}

// ExpandJSON replaces the home placeholders inside the JSON strings of data.
func (s Site) ExpandJSON(data []byte) []byte {
	if !bytes.Contains(data, []byte(Mark)) {
		return data
	}
	for _, p := range s.placeholders() {
		data = FillJSON(data, p[0], p[1])
	}
	return data
}

// Fill replaces the home placeholders in a file entry. It returns the resulting file, and the
// provider of its bytes.
func (s Site) Fill(e *Entry, from content.Provider) (content.File, content.Provider, error) {
	file := content.File{Hash: e.Content, Exec: e.Exec}
	if !e.Template {
		return file, from, nil
	}
	data, err := content.Read(from, content.Hash{}, file)
	var filled content.Set
	file.Hash = filled.AddBytes(s.ExpandJSON(data))
	return file, &filled, err
}

// FillJSON replaces a placeholder inside the JSON strings of data with text.
func FillJSON(data []byte, placeholder, text string) []byte {
	quoted, _ := jsontext.AppendQuote(nil, text) // bytes that are not UTF-8 become U+FFFD
	return bytes.ReplaceAll(data, []byte(placeholder), quoted[1:len(quoted)-1])
}

func (s Site) placeholders() [4][2]string {
	double := s.Home
	for _, special := range []string{`\`, `"`, "$", "`"} {
		double = strings.ReplaceAll(double, special, `\`+special)
	}
	return [4][2]string{
		{Home, s.Home},
		{HomeInWord, ShellWord(s.Home)},
		{HomeInDouble, double},
		{HomeInSingle, strings.ReplaceAll(s.Home, "'", `'\''`)},
	}
}

var plainWord = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[\w@%+:,./-]+$`) })

// ShellWord quotes text as one word for a POSIX shell. The text may contain newlines.
func ShellWord(text string) string {
	if plainWord().MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
