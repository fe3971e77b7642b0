package value

import (
	"bytes"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// Equal reports whether two values mean the same: the order of keys, the
// spelling of numbers and the escapes in strings do not count. An absent (nil)
// or malformed value equals only the same bytes.
func Equal(a, b JSON) bool {
	if bytes.Equal(a, b) {
		return true
	}
	lenient := jsontext.AllowInvalidUTF8(true)
	return a.Kind() == b.Kind() && a.IsValid(lenient) && b.IsValid(lenient) &&
		equal(bytes.TrimSpace(a), bytes.TrimSpace(b))
}

func equal(a, b JSON) bool {
	switch kind := a.Kind(); {
	case bytes.Equal(a, b):
		return true
	case kind != b.Kind():
		return false
	case kind == '{':
		return slices.EqualFunc(sortedFields(a), sortedFields(b), func(x, y Field) bool {
			return x.Name == y.Name && equal(x.Value, y.Value)
		})
	case kind == '[':
		first, _ := AsArray(a)
		second, _ := AsArray(b)
		return slices.EqualFunc(first, second, equal)
	case kind == '"':
		return Text(a) == Text(b)
	}
	return equalNumbers(a, b)
}

func sortedFields(v JSON) Object {
	o := Fields(v)
	slices.SortFunc(o, func(a, b Field) int { return strings.Compare(a.Name, b.Name) })
	return o
}

// equalNumbers compares two numbers that are spelled differently.
func equalNumbers(a, b JSON) bool {
	x, errA := strconv.ParseFloat(string(a), 64)
	y, errB := strconv.ParseFloat(string(b), 64)
	if errA != nil || errB != nil || x != y {
		return false
	}
	// Different large integers can round to the same float, so two integers that are spelled differently are equal only
	// if they are 0 and -0.
	return x == 0 || bytes.ContainsAny(a, ".eE") || bytes.ContainsAny(b, ".eE")
}
