package source

import (
	"bytes"
	"errors"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"cinch/emitters"
	"cinch/generations"
	"cinch/generations/content"
	"cinch/internal/secret"
)

// The text that starts a Git LFS pointer, and the largest size of a pointer in bytes.
const (
	pointerStart = "version https://git-lfs.github.com/spec/v1"
	maxPointer   = 1024
)

// isPointer reports whether data is what git has in place of a file whose content Git LFS stores.
func isPointer(data []byte) bool {
	return len(data) <= maxPointer && bytes.HasPrefix(data, []byte(pointerStart)) &&
		bytes.Contains(data, []byte("\noid sha256:"))
}

var errPointer = errors.New("is a Git LFS pointer, and not the file's content")

// pointerError returns errPointer with advice, which depends on whether p is in an input or in the source itself.
func (p pathInfo) pointerError() error {
	if p.input() != "" {
		return fmt.Errorf("%w; cinch does not fetch from Git LFS, so copy the real file into the source", errPointer)
	}
	return fmt.Errorf("%w; run `git lfs pull` in the source", errPointer)
}

// fileScan finds the files that must not be installed. Its result is pointerResult for a Git LFS pointer, "LINE KIND"
// for a file with a credential, keyHeaderResult for any other file that starts like a private key, and else empty.
func fileScan(keep *content.Set) *content.Scan {
	return &content.Scan{Topic: "unfit 2", New: newFileScanner, Keep: keep}
}

const (
	pointerResult   = "pointer"
	keyHeaderResult = "key header"
)

type fileScanner struct {
	credentials secret.Scanner
	// start holds the file's first maxPointer+1 bytes. The extra byte shows that a file is too long to be a pointer.
	start []byte
}

func newFileScanner() content.Scanner { return &fileScanner{} }

func (s *fileScanner) Write(p []byte) (int, error) {
	s.start = append(s.start, p[:min(len(p), maxPointer+1-len(s.start))]...)
	return s.credentials.Write(p)
}

func (s *fileScanner) Result() []byte {
	if isPointer(s.start) {
		return []byte(pointerResult)
	} else if found, ok := s.credentials.First(); ok {
		return fmt.Appendf(nil, "%d %s", found.Line, found.Kind)
	} else if first, _, _ := bytes.Cut(s.start, []byte("\n")); bytes.HasPrefix(first, []byte("-----BEGIN ")) &&
		bytes.Contains(first, []byte("PRIVATE KEY")) {
		return []byte(keyHeaderResult)
	}
	return nil
}

// credentialError is the fault of a file that contains a credential.
type credentialError struct{ fault Error }

func (e credentialError) Error() string { return e.fault.Error() }

func (e credentialError) Unwrap() error { return e.fault }

func newCredentialError(file string, line int, kind secret.Kind) error {
	return credentialError{Error{Origin: generations.Origin{File: file, Line: line}, Message: fmt.Sprintf(
		"contains %s, which cinch would copy to every agent; name a variable in its place or, "+
			"if it is no secret, add %q to the list %s at the top of %s", kind, file, KeepKey, FileName)}}
}

// isKept reports whether the list `keep` in agentic.toml has the path file, or a directory above it.
func (l *library) isKept(file string) bool {
	return slices.ContainsFunc(l.keep, func(kept string) bool {
		return strings.HasPrefix(file+"/", path.Clean(kept)+"/")
	})
}

// checkCredentials fails if data, the bytes of one of the source's own files, contains a credential. It accepts any
// file of an input, which the user cannot edit.
func (l *library) checkCredentials(file pathInfo, data []byte) error {
	if file.input() != "" || l.isKept(file.shown) {
		return nil
	}
	var scanner secret.Scanner
	_, _ = scanner.Write(data) // it never fails
	if found, ok := scanner.First(); ok {
		return newCredentialError(file.shown, found.Line, found.Kind)
	}
	return nil
}

// addTree adds the files of dir to the source's contents, and returns their hash and list. It fails for two names that
// differ only in case or Unicode form, and for a credential or a Git LFS pointer in the source's own files. A Git LFS
// pointer in an input is left out, with a note. addTree reads no file that the cache already knows.
func (l *library) addTree(dir pathInfo, files content.Tree) (content.Hash, content.Tree, error) {
	tree, faults := l.contents.AddTree(dir.real, files), []error{checkTwins(dir, files)}
	var pointers []content.File
	scan := fileScan(l.contents)
	for _, f := range files {
		result, err := l.cache.Scanned(scan, l.contents, tree, f)
		if err != nil {
			return tree, files, dir.fault(err)
		} else if len(result) == 0 || string(result) == keyHeaderResult { // a header alone may be a sample
			continue
		}
		file := pathInfo{volume: dir.volume, shown: path.Join(dir.shown, f.Path)}
		switch isInput := dir.input() != ""; {
		case l.isKept(file.shown):
		case string(result) == pointerResult && isInput && f.Path != emitters.SkillFile:
			pointers = append(pointers, f)
			l.readNotes.Store(fmt.Sprintf("%s is not installed: it %v", file.shown, file.pointerError()), true)
		case string(result) == pointerResult:
			faults = append(faults, file.fault(file.pointerError()))
		case !isInput:
			number, kind, _ := strings.Cut(string(result), " ")
			line, _ := strconv.Atoi(number) // fileScanner wrote it
			faults = append(faults, newCredentialError(file.shown, line, secret.Kind(kind)))
		}
	}
	if pointers != nil {
		files = slices.DeleteFunc(slices.Clone(files), content.Tree(pointers).Has)
		tree = l.contents.AddTree(dir.real, files)
	}
	return tree, files, errors.Join(faults...)
}

// withoutCredentialFiles returns the files of dir, a directory of hooks' scripts, without those that exist to hold a
// credential: a private key, or a file with a name such as secrets.json. It adds a note for each. A script with a token
// in it stays, and addTree then fails, because a guard might not work without that script.
func (d *decoder) withoutCredentialFiles(dir pathInfo, files content.Tree) (rest content.Tree, _ error) {
	if dir.input() != "" {
		return files, nil
	}
	tree, scan := d.contents.AddTree(dir.real, files), fileScan(d.contents)
	keyResults := []string{keyHeaderResult, "1 " + string(secret.PrivateKey)}
	for _, f := range files {
		result, err := d.cache.Scanned(scan, d.contents, tree, f)
		if err != nil {
			return nil, dir.fault(err)
		}
		file := path.Join(dir.shown, f.Path)
		isPrivate := secret.IsCredentialFile(file) || slices.Contains(keyResults, string(result))
		if !isPrivate || d.isKept(file) || d.source.isHookScript(file) {
			rest = append(rest, f)
			continue
		}
		d.readNotes.Store(fmt.Sprintf("%s is not installed with the hook's script, since it seems to hold "+
			"credentials; if the script needs it, add %[1]q to the list %s at the top of %s",
			file, KeepKey, FileName), true)
	}
	return rest, nil
}

// checkTwins fails if two names in the tree of dir differ only in case or Unicode form. It does so on every system, so
// that a source that builds on Linux builds on macOS too.
func checkTwins(dir pathInfo, files content.Tree) error {
	first, second, found := files.Twins()
	if !found {
		return nil
	}
	remedy := "rename one of them"
	if dir.input() != "" {
		remedy = "leave " + dir.shown + " out of the source"
	}
	return Error{Origin: dir.origin(), Message: fmt.Sprintf(
		"the name %+q differs only in case or Unicode form from %+q, and macOS treats the two as one file; %s",
		second, first, remedy)}
}
