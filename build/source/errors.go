package source

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"cinch/generations"
	"cinch/internal/secret"
)

// Error is one fault of a source. Key is the dotted key that it concerns, if any.
type Error struct {
	Origin       generations.Origin
	Key, Message string
}

func (e Error) Error() string {
	if e.Key == "" {
		return e.Origin.String() + ": " + e.Message
	}
	return e.Origin.String() + ": " + e.Key + ": " + e.Message
}

// Errors is every fault of a source, in file order.
type Errors []Error

func (e Errors) Error() string {
	lines := make([]string, len(e))
	for i, one := range e {
		lines[i] = one.Error()
	}
	return strings.Join(lines, "\n")
}

// report collects a source's errors, and notes about what is not installed.
type report struct {
	errors Errors
	notes  []string
	// faultyFiles names the file or directory that an error is about, where that is known.
	faultyFiles map[Error]string
	// withCredentials lists the files that the loader refuses because a credential is written in them.
	withCredentials []string
}

func (r *report) fail(n *node, format string, args ...any) {
	r.errors = append(r.errors, Error{n.origin, n.key(), fmt.Sprintf(format, args...)})
}

// failIn reports a fault that belongs to no key.
func (r *report) failIn(origin generations.Origin, err error) {
	r.errors = append(r.errors, Error{Origin: origin, Message: err.Error()})
}

// failOn reports err as a fault of the value n, unless err is an Error, which has an origin of its own. A joined error
// gives one fault for each part, and nil gives none.
func (r *report) failOn(n *node, err error) {
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		for _, one := range joined.Unwrap() {
			r.failOn(n, one)
		}
	} else if fault, ok := errors.AsType[Error](err); ok {
		r.errors = append(r.errors, fault)
		if _, ok := errors.AsType[credentialError](err); ok {
			r.withCredentials = append(r.withCredentials, fault.Origin.File)
		}
	} else if err != nil && !errors.Is(err, errNotFetched) {
		r.fail(n, "%v", err)
		if fileErr, ok := errors.AsType[*fileError](err); ok {
			if r.faultyFiles == nil {
				r.faultyFiles = map[Error]string{}
			}
			r.faultyFiles[r.errors[len(r.errors)-1]] = fileErr.file
		}
	}
}

func (r *report) note(format string, args ...any) {
	r.notes = append(r.notes, fmt.Sprintf(format, args...))
}

// err returns the faults as Errors, or nil if there are none. Each appears once. They are sorted by file, with
// agentic.toml first, and then by line.
func (r *report) err() error {
	if len(r.errors) == 0 {
		return nil
	}
	var unique Errors
	seen := map[Error]bool{}
	for _, e := range r.errors {
		if !seen[e] {
			seen[e] = true
			unique = append(unique, Error{e.Origin, secret.Mask(e.Key), e.Message})
		}
	}
	rank := func(e Error) int { return -slices.Index([]string{LocalFileName, FileName}, e.Origin.File) }
	slices.SortStableFunc(unique, func(a, b Error) int {
		return cmp.Or(rank(a)-rank(b), strings.Compare(a.Origin.File, b.Origin.File), a.Origin.Line-b.Origin.Line)
	})
	return unique
}

// hint returns the end of a message about an unknown word. It suggests the most similar known word or, if none is
// similar and there are few, lists them all.
func hint(word string, known []string) string {
	const fewEnough, longest = 20, 256
	word = strings.ToLower(word[:min(len(word), longest)])
	best, least := "", max(len(word)/3, 2)+1
	for _, candidate := range known {
		if d := levenshtein.ComputeDistance(word, strings.ToLower(candidate)); d < least && d < len(candidate) {
			best, least = candidate, d
		}
	}
	switch {
	case best != "":
		return "; did you mean " + best + "?"
	case len(known) > 0 && len(known) <= fewEnough:
		return "; expected one of " + strings.Join(known, ", ")
	}
	return ""
}
