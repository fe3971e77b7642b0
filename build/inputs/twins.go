package inputs

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"cinch/generations"
	"cinch/generations/content"
	"cinch/internal/disk"
)

// Twins are names that differ only in case or Unicode form, such as README and Readme. A file system that treats them
// as one name merges twin directories, and stores only the first of twin files. A pin's hash must be the same on every
// system, so the commit's full list of files is saved beside the files, under the name fileListName. No commit can
// contain a file of that name.
const fileListName = ".git"

// mergingTwins is a file system whose Mkdir succeeds if the directory already exists. So Docs and docs become one
// directory on a disk that ignores case.
type mergingTwins struct{ disk.FS }

func (m mergingTwins) Mkdir(path string, perm fs.FileMode) error {
	err := m.FS.Mkdir(path, perm)
	if errors.Is(err, fs.ErrExist) {
		if found, statErr := disk.Lstat(path); statErr != nil || found.Type == disk.Directory {
			return statErr
		}
	}
	return err
}

// hasTwins reports whether any files, or the directories above them, are twins.
func hasTwins(files content.Tree) bool {
	_, _, found := files.Twins()
	return found
}

// installWithTwins is install for a commit with names that differ only in case or Unicode form. It also saves the
// commit's full list of files, and sets the result's unstored to the files that the disk could not keep apart.
func (c Cache) installWithTwins(s Snapshot, batch *disk.Batch, staged string) (Snapshot, error) {
	list, err := json.Marshal(s.Files, jsontext.AllowInvalidUTF8(true))
	if err == nil {
		err = disk.WriteFile(batch, staged+"/"+fileListName, 0o600, list)
	}
	if err == nil {
		err = c.install(s, batch, staged)
	}
	if err != nil {
		return s, err
	}
	found, whole := c.find(s.Commit, s.Hash)
	if !whole {
		return s, fmt.Errorf("%w: this file system cannot store the files of commit %s", ErrMismatch, Short(s.Commit))
	}
	s.unstored = found.unstored
	return s, nil
}

// withTwins sets s.Files from the list that installWithTwins saved, and s.unstored to the listed files that are not in
// stored, the files on disk. It reports false if the list does not have the hash s.Hash, or lacks a stored file.
func (s Snapshot) withTwins(stored content.Tree) (Snapshot, bool) {
	s.Files = nil
	data, err := disk.ReadFile(s.Dir+"/"+fileListName, generations.MaxStateFile)
	if err != nil || json.Unmarshal(data, &s.Files) != nil || s.Files.Hash() != s.Hash {
		return s, false // the commit is fetched again
	}
	folded := func(f content.File) content.File {
		f.Path = disk.FoldName(f.Path)
		return f
	}
	isStored, isListed := map[content.File]bool{}, map[content.File]bool{}
	for _, f := range stored {
		isStored[folded(f)] = true
	}
	for _, f := range s.Files {
		if isListed[folded(f)] = true; !isStored[folded(f)] {
			s.unstored = append(s.unstored, strings.TrimSuffix(f.Path, linkMark))
		}
	}
	return s, !slices.ContainsFunc(stored, func(f content.File) bool { return !isListed[folded(f)] })
}

// CheckTwins fails if the source needs a file of an input that the file system could not store, because another file
// has the same name apart from case or Unicode form. used is Source.Paths.
func (p *Pins) CheckTwins(used []string) error {
	for _, r := range p.Used {
		if len(r.unstored) == 0 {
			continue
		}
		inUse := r.pathsInside(used, func(rel string) string { return disk.FoldName(path.Clean(rel)) })
		for _, file := range r.unstored {
			folded := disk.FoldName(file)
			if (inUse[folded] || nearestAbove(inUse, folded) != "") && !r.isInUnusedSkill(file) {
				return fmt.Errorf("@%s/%s differs only in case or Unicode form from another file of that input, "+
					"and this file system treats the two as one file; leave both out of the source", r.Name, file)
			}
		}
	}
	return nil
}

// isInUnusedSkill reports whether a file is in a skill that the source leaves out. It reports false if the skill's
// directory differs from another skill's only in case or Unicode form, since the two may be merged on disk.
func (r *Resolved) isInUnusedSkill(file string) bool {
	skills := r.skillDirs()
	skill := nearestAbove(skills, file)
	for other := range skills {
		if other != skill && disk.FoldName(other) == disk.FoldName(skill) {
			return false
		}
	}
	return skill != "" && !r.input.Takes(path.Join(realFile(r.Dir), file))
}
