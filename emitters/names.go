package emitters

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"cinch/generations/content"
)

// NameLimits says which names an agent takes for the items of one feature. The zero value takes any name.
type NameLimits struct {
	// MinLength is the number of characters in the shortest name that the agent takes.
	MinLength int `toml:"min_length"`
	// MaxLength is the number of characters in the longest name that the agent takes. It must be at least 16.
	MaxLength int `toml:"max_length"`
	// ASCII is true if a name may have only ASCII characters.
	ASCII bool `toml:"ascii"`
	// LowerCase is true if a name may have no capital letters.
	LowerCase bool `toml:"lower_case"`
	// Punctuation is all the characters besides letters and digits that a name may have. It must include `-`.
	// Default: any character.
	Punctuation string `toml:"punctuation"`
	// Forbidden is the characters that a name may not have. It must not include `-`.
	Forbidden string `toml:"forbidden"`
	// NoOuterPunctuation is true if a name must start and end with a letter or a digit.
	NoOuterPunctuation bool `toml:"no_outer_punctuation"`
	// Reserved lists the names that the agent keeps for itself. Upper and lower case count as the same.
	Reserved []string `toml:"reserved"`
}

// hashLength is the length of the hash that tells an adapted name from similar names.
const hashLength = 6

func (l NameLimits) check(c *definitionCheck, key string) {
	if l.MaxLength != 0 && l.MaxLength < max(16, l.MinLength) {
		c.fail(key+".max_length", "must be at least 16, and at least min_length")
	}
	if l.MinLength > hashLength {
		c.fail(key+".min_length", "must be at most %d", hashLength)
	}
	if l.Punctuation != "" && !strings.Contains(l.Punctuation, "-") {
		c.fail(key+".punctuation", `must include "-", which cinch puts into the names that it adapts`)
	}
	if strings.ContainsFunc(l.Forbidden, func(r rune) bool { return r == '-' || !isPunctuation(r) }) {
		c.fail(key+".forbidden", `must contain no letter, digit or "-", which cinch puts into the names that it adapts`)
	}
}

// And returns the limits of a name that must suit both l and other.
func (l NameLimits) And(other NameLimits) NameLimits {
	both := NameLimits{
		MinLength: max(l.MinLength, other.MinLength), MaxLength: lowerLimit(l.MaxLength, other.MaxLength),
		ASCII: l.ASCII || other.ASCII, LowerCase: l.LowerCase || other.LowerCase,
		Forbidden: l.Forbidden + other.Forbidden, NoOuterPunctuation: l.NoOuterPunctuation || other.NoOuterPunctuation,
		Punctuation: other.Punctuation, Reserved: slices.Concat(l.Reserved, other.Reserved),
	}
	if l.Punctuation != "" {
		both.Punctuation = strings.Map(func(r rune) rune {
			if other.Punctuation != "" && !strings.ContainsRune(other.Punctuation, r) {
				return -1
			}
			return r
		}, l.Punctuation)
	}
	return both
}

// lowerLimit returns the stricter of two upper limits, where 0 means no limit.
func lowerLimit(a, b int) int {
	if a == 0 || b == 0 {
		return a + b
	}
	return min(a, b)
}

// Takes reports whether the agent takes a name as it is.
func (l NameLimits) Takes(name string) bool {
	length := utf8.RuneCountInString(name)
	return length >= max(l.MinLength, 1) && (l.MaxLength == 0 || length <= l.MaxLength) &&
		(!l.NoOuterPunctuation || name == strings.TrimFunc(name, isPunctuation)) &&
		!strings.ContainsFunc(name, func(r rune) bool { return !l.takesCharacter(r) }) &&
		!slices.ContainsFunc(l.Reserved, func(reserved string) bool { return strings.EqualFold(reserved, name) })
}

func (l NameLimits) takesCharacter(r rune) bool {
	if l.ASCII && r > unicode.MaxASCII || l.LowerCase && unicode.ToLower(r) != r ||
		strings.ContainsRune(l.Forbidden, r) {
		return false
	}
	return l.Punctuation == "" || !isPunctuation(r) || strings.ContainsRune(l.Punctuation, r)
}

func isPunctuation(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }

// Adapt maps each of names to a name that the agent takes, and no two of them to the same one. A name that the
// agent takes stays as it is. In any other name, "-" replaces the characters that the agent refuses. If the result
// is too long, too short, reserved or in use, it ends in a hash of the original name. The order of names does not
// matter.
func (l NameLimits) Adapt(names []string) map[string]string {
	adapted, used := make(map[string]string, len(names)), make(map[string]bool, len(names))
	var refused []string
	for _, name := range names {
		if l.Takes(name) {
			// Some file systems and some agents ignore case.
			adapted[name], used[strings.ToLower(name)] = name, true
		} else {
			refused = append(refused, name)
		}
	}
	slices.Sort(refused)
	for _, name := range slices.Compact(refused) {
		plain := l.replaceCharacters(name)
		next := plain
		for seed := name; !l.Takes(next) || used[strings.ToLower(next)]; seed += "+" {
			next = l.withHash(plain, seed)
		}
		adapted[name], used[strings.ToLower(next)] = next, true
	}
	return adapted
}

// adaptedNames holds the adapted names of items that have two names each: that of their file or directory, and the
// one that their front matter declares.
type adaptedNames struct {
	adapted  map[string]string
	declared []string
}

func adaptNames(limits NameLimits, files, declared []string) adaptedNames {
	return adaptedNames{limits.Adapt(slices.Concat(files, declared)), declared}
}

// of returns the name of an item's file and the name in its front matter, each adapted only if limits refuses it. If
// only the declared name is refused, the file's name replaces it, as that is probably more readable than an adapted
// name. That is not done if some item already declares the file's name.
func (a adaptedNames) of(file, declared string, limits NameLimits) (newFile, newDeclared string) {
	if newFile = file; !limits.Takes(file) {
		newFile = a.adapted[file]
	}
	switch {
	case declared == "" || limits.Takes(declared):
		return newFile, declared
	case newFile == file && !slices.Contains(a.declared, file):
		return file, file
	}
	return newFile, a.adapted[declared]
}

// replaceCharacters puts one "-" in place of each run of refused characters, and drops such runs at both ends.
func (l NameLimits) replaceCharacters(name string) string {
	if l.LowerCase {
		name = strings.ToLower(name)
	}
	words := strings.FieldsFunc(name, func(r rune) bool { return r == '-' || !l.takesCharacter(r) })
	if l.NoOuterPunctuation {
		return strings.TrimFunc(strings.Join(words, "-"), isPunctuation)
	}
	return strings.Join(words, "-")
}

// withHash ends a name with a hash of seed, and shortens the name to make room for the hash.
func (l NameLimits) withHash(name, seed string) string {
	if letters, room := []rune(name), l.MaxLength-hashLength-1; l.MaxLength > 0 && len(letters) > room {
		name = strings.TrimRight(string(letters[:room]), "-")
	}
	return strings.TrimPrefix(name+"-"+content.Sum([]byte(seed)).Short()[:hashLength], "-")
}

func isWordByte(b byte) bool {
	return b == '_' || '0' <= b && b <= '9' || 'a' <= b && b <= 'z' || 'A' <= b && b <= 'Z'
}

// wordEnd returns the length of the run of letters, digits and "_" that text starts with.
func wordEnd(text string) (end int) {
	for end < len(text) && isWordByte(text[end]) {
		end++
	}
	return end
}

// IsVariable reports whether name can be a variable's name in a shell.
func IsVariable(name string) bool { return name != "" && wordEnd(name) == len(name) && name[0] > '9' }
