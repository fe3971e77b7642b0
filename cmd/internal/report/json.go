// Package report puts plans and their outcomes into words, and into JSON.
package report

import (
	"io"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Schema is the type of the schema_version field in cinch's JSON output. It holds no data, and always marshals as the
// current version.
type Schema struct{}

// MarshalJSON writes the version.
func (Schema) MarshalJSON() ([]byte, error) { return []byte("1"), nil }

// Head holds the first field of every command's JSON output. Each type of output embeds it.
type Head struct {
	Schema Schema `json:"schema_version"`
}

// Failure is the "error" field in a command's JSON output. Code is for scripts to test, and Message is for people.
type Failure struct {
	Code    string `json:"code"`
	Message string `json:"message"`
}

// Failed is the JSON of a command that failed before it had any result.
type Failed struct {
	Head
	Error *Failure `json:"error"`
}

// WriteJSON prints a command's JSON output. object must embed Head. A nil slice is printed as [], not as null.
func WriteJSON[T any](w io.Writer, object *T) error {
	err := json.MarshalWrite(w, object,
		jsontext.WithIndent("  "), jsontext.AllowInvalidUTF8(true), json.Deterministic(true))
	if err == nil {
		_, err = io.WriteString(w, "\n")
	}
	return err
}
