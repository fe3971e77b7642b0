package workspace

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"cinch/build/source"
)

// loadSource reads Bundle if it is set, and else the source on disk.
func (w *Workspace) loadSource() (*source.Source, error) {
	if w.Bundle == nil {
		return w.Load()
	}
	options, err := w.SourceOptions()
	if err != nil {
		return nil, err
	}
	options.Fetch = w.fetchBundleInputs
	return source.LoadFS(w.Bundle, options)
}

// fetchBundleInputs fetches the inputs of w.Bundle at the commits in its agentic.lock. An input without a pin is an
// error, because a Bundle cannot be written to. agentic.toml and agentic.lock are copied to a temporary directory,
// because inputs.Pins reads them from disk.
func (w *Workspace) fetchBundleInputs(_ string, wanted []source.Input) (map[string]string, error) {
	dir, err := os.MkdirTemp("", "cinch-bundle-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	for _, name := range []string{source.FileName, "agentic.lock"} {
		data, err := fs.ReadFile(w.Bundle, name)
		if err == nil {
			err = os.WriteFile(filepath.Join(dir, name), data, 0o600)
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	if _, err := w.LockStore(); err != nil {
		return nil, err
	}
	pins, err := w.OpenPins(filepath.Join(dir, source.FileName))
	if err != nil {
		return nil, err
	}
	pins.Locked = true
	defer w.noteSubmodules(pins)
	return pins.Fetch(dir, wanted)
}

// saveSourcePins calls SavePins, unless the source is a Bundle, which cannot be written to.
func (w *Workspace) saveSourcePins() error {
	if w.Bundle != nil {
		return nil
	}
	return w.SavePins()
}
