package generations

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// The ways in which a state file can be unusable.
var (
	ErrVersion    = errors.New("unknown format version")
	ErrUnreadable = errors.New("damaged")
)

// Encode writes a state file, whose first field must be its "version".
func Encode[T any](state *T) ([]byte, error) { return EncodeEntries(state, 0) }

// EncodeEntries is Encode for a file that lists about this many entries. It allocates the buffer
// once, since a growing buffer would copy the file several times.
func EncodeEntries[T any](state *T, entries int, options ...json.Options) ([]byte, error) {
	const perEntry = 288
	data := bytes.NewBuffer(make([]byte, 0, 4096+entries*perEntry))
	err := json.MarshalWrite(data, state, append(options, json.Deterministic(true), jsontext.AllowDuplicateNames(true))...)
	return append(data.Bytes(), '\n'), err
}

// VersionOf returns the format version of a state file, or 0 if it has none.
func VersionOf(data []byte) int {
	// cinch writes the version first, so the rest need not be read.
	var head struct {
		Version int `json:"version"`
	}
	if _, err := fmt.Sscanf(string(data[:min(len(data), 32)]), `{"version":%d,`, &head.Version); err == nil {
		return head.Version
	} else if json.Unmarshal(data, &head) != nil {
		return 0
	}
	return head.Version
}

// Decode reads the state file data, found at path, if it has this version.
// Its errors never quote the file, which may hold the user's values.
func Decode[T any](path string, data []byte, version int, state *T) error {
	switch found := VersionOf(data); {
	case found == 0:
		return fmt.Errorf("%s is %w: it is not JSON with a format version", path, ErrUnreadable)
	case found != version:
		return fmt.Errorf("%s has the %w %d, and this cinch knows version %d; "+
			"use the release that wrote it, or a later one", path, ErrVersion, found, version)
	case json.Unmarshal(data, state, jsontext.AllowDuplicateNames(true)) != nil:
		return fmt.Errorf("%s is %w: it is incomplete, or not in the format of version %d",
			path, ErrUnreadable, version)
	}
	return nil
}
