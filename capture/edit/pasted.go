package edit

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"cinch/emitters"
	"cinch/generations"
	"cinch/internal/value"
	"cinch/switch/document"
)

// ParseServers returns the servers, by name, in the JSON that a README shows. The JSON may
// have comments and a code fence, and may be a fragment without its outer braces.
func ParseServers(text []byte) (value.Object, error) {
	text = bytes.TrimPrefix(text, []byte("\ufeff"))
	text = regexp.MustCompile("(?m)^\\s*```.*$").ReplaceAll(text, nil)
	rules := generations.Document{Format: generations.JSONC}
	doc, err := document.Parse(rules, text)
	if err != nil {
		var fragmentErr error
		withBraces := slices.Concat([]byte("{"), text, []byte("\n}"))
		if doc, fragmentErr = document.Parse(rules, withBraces); fragmentErr != nil {
			return nil, fmt.Errorf("the input is not JSON: %w", err)
		}
	}
	whole, err := doc.Get(nil)
	if err != nil {
		return nil, err
	}
	servers := value.Fields(whole)
	for _, key := range []string{"mcp", "mcpServers", "servers"} {
		if inner := value.Fields(servers.Get(key)); servers.Get(key) != nil && !isServer(inner) {
			servers = inner
		}
	}
	switch {
	case isServer(servers):
		return nil, errors.New(`the server in the input has no name; write it as "NAME": { ... }`)
	case len(servers) == 0:
		return nil, errors.New(`the input has no server; ` +
			`it should look like {"mcpServers": {"NAME": {"command": ...}}}`)
	}
	return servers, nil
}

func isServer(fields value.Object) bool {
	return slices.ContainsFunc(fields, func(field value.Field) bool {
		name := usualName(field.Name)
		return (name == "command" || name == "url") && field.Value.Kind() != '{'
	})
}

// usualName returns the most common name of a field that READMEs spell in several ways.
func usualName(field string) string {
	return cmp.Or(map[string]string{
		"serverUrl": "url", "httpUrl": "url", "environment": "env", "transport": "type",
		"tools": "includeTools", "enabledTools": "includeTools", "enabled_tools": "includeTools",
		"disabledTools": "excludeTools", "disabled_tools": "excludeTools",
	}[field], field)
}

// usualForm rewrites a README's server in the form that most of them use, with ${NAME} for a variable.
func usualForm(pasted value.JSON) (server value.Object) {
	// For ${input:api-key}, an editor such as VS Code asks the user for a value. Here it becomes ${API_KEY}.
	references := regexp.MustCompile(`\$?\{(env|input):([\w-]+?)(:-(?:\{home\}|[^{}"])*)?\}`)
	pasted = references.ReplaceAllFunc(pasted, func(reference []byte) []byte {
		match := references.FindSubmatch(reference)
		name := string(match[2])
		if string(match[1]) == "input" {
			name = strings.ToUpper(strings.ReplaceAll(name, "-", "_"))
		}
		return []byte("${" + name + string(match[3]) + "}")
	})
	pasted = bytes.ReplaceAll(pasted, []byte("${userHome}"), []byte("{home}"))
	for _, field := range value.Fields(pasted) {
		server = server.With(usualName(field.Name), field.Value)
	}
	if words, _ := value.AsArray(server.Get("command")); len(words) > 0 {
		args, _ := value.AsArray(server.Get("args"))
		server = server.With("command", words[0]).With("args", value.Array(slices.Concat(words[1:], args)...))
	}
	if string(server.Get("includeTools")) == `["*"]` {
		server = server.With("includeTools", nil)
	}
	var env value.Object
	for _, field := range value.Fields(server.Get("env")) {
		env = env.Text(field.Name, value.Text(field.Value)) // a variable is always text, so 8080 becomes "8080"
	}
	switch server = server.With("env", env.Value()); {
	case server.Get("url") == nil:
		return server.Text("type", "stdio")
	case value.Text(server.Get("type")) == "sse":
		return server
	}
	return server.Text("type", "http")
}

// fillPlaceholders puts a variable in place of each value that a README leaves to its reader, such as
// <YOUR_KEY> or your-token, and returns the names of those variables.
func fillPlaceholders(serverName string, server value.Object) (_ value.Object, variables []string) {
	placeholder := regexp.MustCompile(`(?i)^(Bearer |[\w-]+=)?(<[\w -]+>|your[-_][\w-]+)$`)
	fill := func(v value.JSON, variable string) value.JSON {
		match := placeholder.FindStringSubmatch(value.Text(v))
		if match == nil {
			return v
		}
		isInvented := !emitters.IsVariable(variable)
		if isInvented {
			words := regexp.MustCompile(`[A-Z0-9]+`).FindAllString(strings.ToUpper(serverName+" "+match[2]), -1)
			variable = strings.Join(slices.DeleteFunc(words, func(word string) bool { return word == "YOUR" }), "_")
		}
		if !emitters.IsVariable(variable) {
			variable = "MCP_" + variable
		}
		// Two places with the same placeholder may need different values.
		for base, n := variable, 2; isInvented && slices.Contains(variables, variable); n++ {
			variable = fmt.Sprintf("%s_%d", base, n)
		}
		variables = append(variables, variable)
		return value.Quote(match[1] + "${" + variable + "}")
	}
	var env, headers value.Object
	for _, field := range value.Fields(server.Get("env")) {
		env = env.With(field.Name, fill(field.Value, field.Name))
	}
	for _, field := range value.Fields(server.Get("headers")) {
		headers = headers.With(field.Name, fill(field.Value, ""))
	}
	if args, isList := value.AsArray(server.Get("args")); isList {
		for i := range args {
			args[i] = fill(args[i], "")
		}
		server = server.With("args", value.Array(args...))
	}
	return server.With("env", env.Value()).With("headers", headers.Value()), variables
}
