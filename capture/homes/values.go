package homes

import (
	"cmp"
	"slices"
	"strings"

	"cinch/generations"
	"cinch/internal/secret"
	"cinch/internal/value"
)

// WithHome replaces the path of the user's home directory in text with {home}, except inside a longer name, such as
// /home/anna for the home /home/ann. In a project it changes nothing.
func WithHome(site generations.Site, text string) string {
	if site.Project != "" || len(site.Home) < 2 {
		return text
	}
	var out strings.Builder
	for {
		before, after, found := strings.Cut(text, site.Home)
		if !found {
			return out.String() + text
		}
		word := homeWord
		if after != "" && isNameByte(after[0]) ||
			before != "" && (isNameByte(before[len(before)-1]) || before[len(before)-1] == '$') {
			word = site.Home
		}
		out.WriteString(before + word)
		text = after
	}
}

const homeWord = "{home}"

func isWordByte(c byte) bool {
	return c == '_' || '0' <= c && c <= '9' || 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z'
}

func isNameByte(c byte) bool { return isWordByte(c) || c == '.' || c == '-' || c >= 0x80 }

// ValueWithHome is WithHome for every key and string of a value.
func ValueWithHome(site generations.Site, v value.JSON) value.JSON {
	if object, ok := value.AsObject(v); ok {
		for i, m := range object {
			object[i] = value.Field{Name: WithHome(site, m.Name), Value: ValueWithHome(site, m.Value)}
		}
		return object.Value()
	}
	if items, ok := value.AsArray(v); ok {
		for i, item := range items {
			items[i] = ValueWithHome(site, item)
		}
		return value.Array(items...)
	}
	if v.Kind() == '"' {
		return value.Quote(WithHome(site, value.Text(v)))
	}
	return v
}

// EachLeaf calls visit for every scalar in v. The name of a scalar is its key or, in an array, the flag before it.
func EachLeaf(name string, v value.JSON, visit func(name string, leaf value.JSON)) {
	if object, ok := value.AsObject(v); ok {
		for _, m := range object {
			EachLeaf(m.Name, m.Value, visit)
		}
	} else if items, ok := value.AsArray(v); ok {
		for i, itemName := range argumentNames(items) {
			EachLeaf(cmp.Or(itemName, name), items[i], visit)
			name = ""
		}
	} else if v != nil {
		visit(name, v)
	}
}

// argumentNames calls secret.ArgumentNames on a JSON list, which may be a command and its arguments.
func argumentNames(items []value.JSON) []string {
	args := make([]string, len(items))
	for i, item := range items {
		args[i] = value.Text(item)
	}
	return secret.ArgumentNames(args)
}

// WhyNotImportable says why a source must not contain v under this key, or returns "". A table of variables or
// headers gets the stricter search for credentials that a server gets.
func WhyNotImportable(key []string, v value.JSON) string {
	if len(key) == 0 {
		return whyNotImportable("", v, secret.Setting)
	} else if slices.ContainsFunc(key, isEnvTable) {
		return whyNotImportable(key[len(key)-1], v, secret.Server)
	}
	return whyNotImportable(key[len(key)-1], v, secret.Setting)
}

// isEnvTable reports whether a key names a table of environment variables or HTTP headers. A table such as
// env_http_headers does not count, since its values are only the names of variables.
func isEnvTable(name string) bool {
	return name == "set" || name == "env" || name == "environment" ||
		strings.HasSuffix(name, "headers") && !strings.HasPrefix(name, "env_")
}

func whyNotImportable(name string, v value.JSON, context secret.Context) (reason string) {
	EachLeaf(name, v, func(name string, leaf value.JSON) {
		switch {
		case secret.HasKnownShape(name) || leaf.Kind() == '"' && context.Holds(name, value.Text(leaf)):
			reason = HoldsSecret
		case leaf.Kind() == 'n':
			reason = cmp.Or(reason, "it contains null, and TOML has no such value")
		}
	})
	return reason
}
