package emitters

import (
	"slices"
	"strings"

	"cinch/internal/value"
)

// Transport returns the transport that a server in the agent's file uses: Stdio, HTTP, SSE or one of OtherHTTP, or nil
// if none fits. A server without a type counts as having defaultType. typed is false if the server's type fits no
// transport, and the result was chosen only by the server's other fields, such as "url".
func (d *ServerDialect) Transport(server value.Object, defaultType string) (_ *Transport, typed bool) {
	all := []*Transport{&d.Stdio, &d.HTTP, &d.SSE}
	for i := range d.OtherHTTP {
		all = append(all, &d.OtherHTTP[i])
	}
	all = slices.DeleteFunc(all, func(t *Transport) bool { return t.Field == "" || server.Get(t.Field) == nil })
	kind := value.Text(server.Get(d.FieldOfType()))
	for _, t := range all {
		if t.Type == kind || kind == "" && t.Type == defaultType {
			return t, true
		}
	}
	if kind != "" && len(all) > 0 {
		return all[0], false
	}
	return nil, false
}

// Command returns a server's program and arguments. It returns nil if the program is not a string, or the arguments are
// not a list.
func (d *ServerDialect) Command(server value.Object) []value.JSON {
	program := server.Get(d.Stdio.Field)
	words, isList := value.AsArray(program)
	if d.Args != "" {
		args := server.Get(d.Args)
		words, isList = value.AsArray(args)
		words, isList = slices.Insert(words, 0, program), isList || args == nil
	}
	if !isList || len(words) == 0 || words[0].Kind() != '"' {
		return nil
	}
	return words
}

// syntaxOf returns the syntax of variables in one of a server's fields. It reports false for a field
// that holds neither the command, the directory, variables, the URL nor headers.
func (d *ServerDialect) syntaxOf(field string) (Syntax, bool) {
	switch field {
	case d.Stdio.Field, d.Args, d.Cwd:
		return d.InArgs, true
	case d.Env:
		return d.InEnv, true
	case d.HTTP.Field, d.SSE.Field:
		return d.InURL, true
	case d.Headers:
		return d.InHeaders, true
	}
	return Syntax{}, false
}

// NeededVariables lists the environment variables that a server's fields refer to, and that must be set for it to work.
func (d *ServerDialect) NeededVariables(server value.Object) (names []string) {
	for _, field := range server {
		syntax, _ := d.syntaxOf(field.Name)
		for _, text := range stringsIn(field.Value) {
			if slices.Contains([]string{d.Forward, d.Bearer, d.HeaderVariables}, field.Name) {
				names = append(names, text)
			} else if syntax.Command == "" || !strings.HasPrefix(text, syntax.Command) {
				names = append(names, syntax.Read(text).Needed...)
			}
		}
	}
	// If cinch starts the server through sh, drop the variables for which the shell line has a secret or a default.
	if words := d.Command(server); len(words) == 4 && value.Text(words[3]) == ServerWrapper {
		names = slices.DeleteFunc(names, func(name string) bool { return supplies(value.Text(words[2]), name) })
	}
	return names
}

// EssentialField returns the name of a field in native that another agent cannot safely go without, or "". Such a field
// is a login, a limit on tools, or text that only this agent can expand.
func (d *ServerDialect) EssentialField(native value.Object) string {
	for _, field := range native {
		syntax, isText := d.syntaxOf(field.Name)
		isInexact := func(text string) bool { return !syntax.Read(text).Exact }
		// A field that turns the login off, such as oauth = false, is not essential.
		isLogin := slices.Contains(d.LoginFields, field.Name) && field.Value.Kind() != 'f'
		if isLogin || d.Tools.limitOf(value.Object{field}).Restricts() ||
			isText && slices.ContainsFunc(stringsIn(field.Value), isInexact) {
			return field.Name
		}
	}
	return ""
}

// stringsIn lists a string, or the strings directly inside an array or object.
func stringsIn(v value.JSON) (list []string) {
	members, _ := value.AsArray(v)
	for _, field := range value.Fields(v) {
		members = append(members, field.Value)
	}
	for _, member := range append(members, v) {
		if member.Kind() == '"' {
			list = append(list, value.Text(member))
		}
	}
	return list
}
