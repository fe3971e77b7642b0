package homes

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"cinch/emitters"
	"cinch/internal/secret"
	"cinch/internal/value"
)

func reference(name string) string { return emitters.EnvOpen + name + "}" }

// text converts a string of a server to a source's form, with variables in place of credentials. name is the
// string's key, or the flag before it.
func (in *serverReader) text(part int, syntax emitters.Syntax, name string, v value.JSON) string {
	raw := WithHome(in.site, value.Text(v))
	read := syntax.Read(raw)
	text := read.Source
	in.inexactIf(part, !read.Exact || v.Kind() != '"' || strings.Contains(value.Text(v), homeWord))
	if syntax.Bare && in.site.Project == "" {
		text = strings.ReplaceAll(text, reference("HOME"), homeWord) // the build writes {home} as $HOME here
	}
	for _, use := range read.Defaults {
		isSecret := secret.Server.Holds(use.Variable, use.Default) || secret.Server.Holds(name, use.Default)
		if isSecret && !in.Keep.Allows(raw) {
			withDefault := reference(use.Variable + ":-" + use.Default)
			text = strings.Replace(text, withDefault, reference(in.export(use.Variable)), 1)
			raw = text
		}
	}
	if !secret.Server.Holds(name, raw) || in.Keep.Allows(raw) {
		return text
	}
	if part == variables && emitters.IsVariable(name) {
		return reference(in.export(name))
	}
	masked := secret.Server.Mask(name, text)
	if masked == text { // raw has a credential that text does not show, so replace the whole value
		masked = secret.Masked
	}
	if variable, found := strings.CutSuffix(masked, "="+secret.Masked); found && emitters.IsVariable(variable) {
		name = variable // as in docker's -e NAME=value
	}
	for strings.Contains(masked, secret.Masked) {
		masked = strings.Replace(masked, secret.Masked, reference(in.invent(name)), 1)
	}
	return masked
}

// variable returns text, the value of a field that should name a variable. If text is not a variable's name, it may be
// the credential itself, so variable returns a new name in its place.
func (in *serverReader) variable(purpose, text string) string {
	if emitters.IsVariable(text) && !secret.Server.Holds("", text) {
		return text
	}
	return in.invent(purpose)
}

// export notes that the user must export a variable in place of a credential, and returns its name.
func (in *serverReader) export(name string) string {
	in.Secret, in.Exports = true, append(in.Exports, name)
	return name
}

// invent makes up a variable for a credential from the server's name and the purpose, and adds it to Exports. The
// header X-Api-Key of the server docs gives DOCS_API_KEY.
func (in *serverReader) invent(purpose string) string {
	if strings.EqualFold(purpose, "Authorization") {
		purpose = ""
	}
	isSeparator := func(r rune) bool { return r >= 0x80 || r == '_' || !isWordByte(byte(r)) }
	words := strings.FieldsFunc(in.Name+"_"+cmp.Or(strings.TrimPrefix(purpose, "X-"), "token"), isSeparator)
	base := strings.ToUpper(strings.Join(words, "_"))
	if !emitters.IsVariable(base) {
		base = "MCP_" + base
	}
	name := base
	for n := 2; slices.Contains(in.Exports, name); n++ {
		name = base + "_" + strconv.Itoa(n)
	}
	return in.export(name)
}

// Referenced lists the variables that a value refers to, in any agent's syntax.
func Referenced(v value.JSON) (names []string) {
	toDollars := strings.NewReplacer("$"+emitters.EnvOpen, "${", emitters.EnvOpen, "${")
	EachLeaf("", v, func(_ string, leaf value.JSON) {
		names = append(names, emitters.Dollars().Read(toDollars.Replace(value.Text(leaf))).Variables...)
	})
	return names
}
