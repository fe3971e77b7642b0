package homes

import (
	"bytes"
	"fmt"
	"path"
	"slices"
	"strings"

	"cinch/generations"
	"cinch/generations/content"
	"cinch/internal/disk"
	"cinch/internal/secret"
	"cinch/internal/value"
	"cinch/switch/document"
)

// HoldsSecret is the reason for leaving out what holds a credential.
const HoldsSecret = "it contains what looks like a credential"

// Selection holds the items that the user has named. An ID also covers all that is inside it: a file's ID covers
// its keys, and a directory's ID its files.
type Selection struct {
	// Only lists the IDs or items of --only, Keep the IDs of --keep, and Kept the IDs in the source's `keep` list,
	// which earlier uses of --keep wrote.
	Only, Keep, Kept []string
	// KeepAll acts like --keep for every item. It is for a caller that shows no content, so credentials do not matter.
	KeepAll bool
}

// AsksFor reports whether --only or --keep names an item, a file or directory that contains it, or a file inside it. id
// is the item's ID, and item its name in a source, such as skills.pdf.
func (w Selection) AsksFor(id, item string) bool {
	return slices.Contains(w.Only, item) || slices.ContainsFunc(slices.Concat(w.Only, w.Keep), func(named string) bool {
		return covers(named, id) || strings.HasPrefix(named, id+"/")
	})
}

func covers(outer, id string) bool {
	return outer == id || strings.HasPrefix(id, outer+"#") || strings.HasPrefix(id, outer+"/")
}

// KeepOf says whether --keep, now or in an earlier run, covers the item with this ID.
func (w Selection) KeepOf(id string) Keep {
	coversID := func(named string) bool { return covers(named, id) }
	if w.KeepAll || slices.ContainsFunc(w.Keep, coversID) {
		return KeptNow
	} else if slices.ContainsFunc(w.Kept, coversID) {
		return KeptEarlier
	}
	return NotKept
}

const localReason = "its name says that it is for this machine only; copy it to other machines yourself"

// WhyPrivate says why a file's name keeps it out of a source, or returns "". Only --keep with the file's own ID
// overrides that, so --keep for a skill does not import the skill's cookies.txt.
func (w Selection) WhyPrivate(id, name string) string {
	if isForOneMachine(name) {
		return localReason
	} else if !secret.IsCredentialFile(name) || slices.Contains(slices.Concat(w.Keep, w.Kept), id) {
		return ""
	}
	return "its name says that it contains credentials. Copy it to other machines yourself or, " +
		"if it contains none, run `cinch capture --keep " + generations.ShellWord(id) + "`"
}

// isForOneMachine reports whether a path is that of an env file, or of what a tool has installed or cached.
func isForOneMachine(name string) bool {
	isInstalled := func(dir string) bool { return strings.Contains("\n"+installedDirs, "\n"+dir+"\n") }
	return content.IsEnvFile(name) || path.Ext(name) == ".pyc" ||
		slices.ContainsFunc(strings.Split(name, "/"), isInstalled)
}

// installedDirs names, one on each line, the directories that tools fill with packages and caches.
const installedDirs = ".venv\nnode_modules\n__pycache__\n"

// Keep says whether the user has asked with --keep to import an item even if it seems to hold a credential.
type Keep int

// The values of Keep.
const (
	NotKept Keep = iota
	// KeptEarlier is for an ID in the source's `keep` list. It does not allow a credential of a well-known shape, such
	// as a GitHub token, since one may have been added after the user's --keep.
	KeptEarlier
	// KeptNow is for an ID that --keep names.
	KeptNow
)

// Allows reports whether text may go into the source even if it seems to hold a credential.
func (k Keep) Allows(text string) bool {
	return k == KeptNow || k == KeptEarlier && !secret.HasKnownShape(text)
}

// SecretAt returns the reason for skipping the item because of a credential at a line of a file.
func (t *Item) SecretAt(file generations.Path, line int) string {
	return fmt.Sprintf("%s:%d contains what looks like a credential. Name a variable in its place or, "+
		"if it is not secret, run `cinch capture --keep %s`", file, line, generations.ShellWord(t.ID))
}

// SecretInText returns SecretAt's reason for the first credential in a file's text. It returns "" if there is none, or
// if t.Keep allows the text.
func (t *Item) SecretInText(file generations.Path, text string) string {
	if t.Keep.Allows(text) {
		return ""
	} else if found := secret.Prose.Find("", text); len(found) > 0 {
		return t.SecretAt(file, found[0].Line)
	}
	return ""
}

// SecretInValue returns SecretAt's reason for the credential in v, and searches the item's file for its line number.
func (t *Item) SecretInValue(site generations.Site, v value.JSON) string {
	data, _ := disk.ReadFile(site.Abs(t.Path), document.MaxSize) // if the read fails, line 1 is reported
	at := 0
	for _, name := range t.Key {
		at += max(bytes.Index(data[at:], []byte(name)), 0)
	}
	offset := -1
	EachLeaf("", v, func(name string, leaf value.JSON) {
		if offset < 0 && secret.Server.Holds(name, value.Text(leaf)) {
			offset = bytes.Index(data[at:], bytes.Trim(leaf, `"`))
		}
	})
	return t.SecretAt(t.Path, 1+bytes.Count(data[:at+max(offset, 0)], []byte("\n")))
}

// CheckValue skips the item if a source must not hold v under this key.
func (t *Item) CheckValue(site generations.Site, key []string, v value.JSON) {
	if reason := WhyNotImportable(key, v); reason != HoldsSecret {
		t.Skip(reason)
	} else if !t.Keep.Allows(string(v)) {
		t.Skip(t.SecretInValue(site, v))
	}
}
