package generations

import (
	"bytes"
	"os"
	"slices"

	"cinch/generations/content"
	"cinch/internal/disk"
)

// directory writes the directory in which a person can browse the generation: its manifest, and symlinks to the stored
// files. It does not write a directory that is already complete.
func (p *putter) directory() error {
	final := p.store.Path(p.Generation.ID())
	view := viewOf(&p.Generation.Manifest)
	links, err := p.render(view)
	if err != nil {
		return err
	}
	links = append(links, view.links...)
	found, err := disk.Lstat(final)
	if err != nil {
		return err
	}
	if found.Type == disk.Absent || !p.isComplete(final, links) {
		temp := p.temp()
		if err := p.writeDirectory(temp, links); err != nil {
			return err
		}
		if won, err := p.publish(temp, final, found); won || err != nil {
			return err
		}
	}
	p.Batch.Touch(final)
	p.Batch.Touch(final + "/" + manifestName)
	return nil
}

func (p *putter) writeDirectory(dir string, links []link) error {
	writer := content.Writer{FS: p.Batch, Dir: dir, Perm: 0o700}
	if err := writer.Mkdir("."); err != nil {
		return err
	}
	for _, link := range links {
		at, err := writer.Place(link.path)
		if err == nil {
			err = p.Batch.Symlink(link.target(), at)
		}
		if err != nil {
			return err
		}
	}
	return disk.WriteFile(p.Batch, dir+"/"+manifestName, 0o600, p.Generation.encoded().text)
}

// isComplete reports whether dir holds the manifest and the links. A read error counts as false, so
// that the directory is written again.
func (p *putter) isComplete(dir string, links []link) bool {
	manifest, err := disk.ReadFile(dir+"/"+manifestName, MaxStateFile)
	hasManifest := err == nil && bytes.Equal(manifest, p.Generation.encoded().text)
	return hasManifest && !slices.ContainsFunc(links, func(l link) bool {
		target, err := os.Readlink(dir + "/" + l.path)
		return err != nil || target != l.target()
	})
}
