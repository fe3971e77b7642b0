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

// Encode returns the JSON text of a state file. The first field of T must be "version".
func Encode[T any](state *T) ([]byte, error) { return EncodeEntries(state, 0) }

// EncodeEntries is Encode for a large file. entries is roughly how many entries the file lists, and sets the size of
// the buffer, so that the text is not copied as it grows.
func EncodeEntries[T any](state *T, entries int, options ...json.Options) ([]byte, error) {
	const perEntry = 288
	data := bytes.NewBuffer(make([]byte, 0, 4096+entries*perEntry))
	options = append(options, json.Deterministic(true), jsontext.AllowDuplicateNames(true))
	err := json.MarshalWrite(data, state, options...)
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

// Decode parses data, the content of the state file at path, into state. It fails if the file's format version is not
// version. Its errors never quote the file, which may hold the user's values.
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
