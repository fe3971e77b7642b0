package emitters

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"cinch/internal/value"
)

// OAuthDialect names the fields of a registered OAuth client. A dot leads into a table, as in `oauth.clientId`.
type OAuthDialect struct {
	// ClientID is the field of the client's id.
	ClientID string `toml:"client_id"`
	// CallbackPort is the field of the port that the browser returns to.
	CallbackPort string `toml:"callback_port"`
	// CallbackURL is for an agent that takes a URL and not a number in `callback_port`. It is that URL, with {port}
	// in it.
	CallbackURL string `toml:"callback_url"`
	// Scopes is the field that lists the OAuth scopes to ask for.
	Scopes string `toml:"scopes"`
	// JoinsScopes is true if the scopes are one string with spaces between them, and not a list.
	JoinsScopes bool `toml:"joins_scopes"`
	// Always holds fields that every server with an OAuth client gets.
	Always value.Object `toml:"always"`
}

// write returns the agent's fields for an OAuth client. If the agent has no field for a value of o, lacking is that
// value's key in the source, such as "scopes".
func (d *OAuthDialect) write(o OAuth) (fields value.Object, lacking string) {
	set := func(key, field string, v value.JSON) {
		if field == "" {
			lacking = cmp.Or(lacking, key)
		}
		for _, name := range slices.Backward(strings.Split(field, ".")) {
			v = value.Object{{Name: name, Value: v}}.Value()
		}
		fields = fields.Merge(value.Fields(v)).Merge(d.Always)
	}
	if o.ClientID != "" {
		set("client_id", d.ClientID, value.Quote(o.ClientID))
	}
	if port := strconv.Itoa(o.CallbackPort); o.CallbackPort != 0 && d.CallbackURL != "" {
		set("callback_port", d.CallbackPort, value.Quote(strings.Replace(d.CallbackURL, "{port}", port, 1)))
	} else if o.CallbackPort != 0 {
		set("callback_port", d.CallbackPort, value.JSON(port))
	}
	if len(o.Scopes) > 0 && d.JoinsScopes {
		set("scopes", d.Scopes, value.Quote(strings.Join(o.Scopes, " ")))
	} else if len(o.Scopes) > 0 {
		set("scopes", d.Scopes, value.Strings(o.Scopes))
	}
	return fields, lacking
}

// Read returns a server's OAuth client as the source's `oauth` table, and the server's fields that the table stands
// for. It returns nil for both if those fields hold something that the table cannot, such as a client secret.
func (d *OAuthDialect) Read(server value.Object) (table, fields value.Object) {
	get := func(field string) value.JSON { return value.At(server.Value(), strings.Split(field, ".")...) }
	var o OAuth
	if o.ClientID = value.Text(get(d.ClientID)); o.ClientID != "" {
		table = table.Text("client_id", o.ClientID)
	}
	before, after, _ := strings.Cut(d.CallbackURL, "{port}")
	port := strings.TrimSuffix(strings.TrimPrefix(value.Text(get(d.CallbackPort)), before), after)
	if number, err := strconv.ParseUint(port, 10, 16); err == nil && number > 0 {
		o.CallbackPort, table = int(number), table.With("callback_port", value.Number(int64(number)))
	}
	if o.Scopes = strings.Fields(strings.Join(stringsIn(get(d.Scopes)), " ")); len(o.Scopes) > 0 {
		table = table.With("scopes", value.Strings(o.Scopes))
	}
	fields, _ = d.write(o) // every value came from a field that the agent has
	if strings.ContainsAny(o.ClientID+strings.Join(o.Scopes, ""), "${}") || !hasAll(d.Always.Merge(server), fields) {
		return nil, nil
	}
	return table, fields
}

// hasAll reports whether a server has each of fields, with just that value.
func hasAll(server, fields value.Object) bool {
	return !slices.ContainsFunc(fields, func(f value.Field) bool { return !value.Equal(server.Get(f.Name), f.Value) })
}

// ToolFilter names the fields with which an agent limits a server's tools. Give `exclude` and perhaps `only`,
// or `exposures`.
type ToolFilter struct {
	// Only is the field that lists the only tools to offer, where `*` means all.
	Only string `toml:"only"`
	// Exclude is the field that lists tools not to offer.
	Exclude string `toml:"exclude"`
	// Exposures is the field that maps a tool's name, or `*`, to how the tool is offered.
	Exposures string `toml:"exposures"`
	// Exposure is the field that says how the server's other tools are offered.
	Exposure string `toml:"exposure"`
	// Hidden is the value in `exposures` or `exposure` that hides a tool from the model.
	Hidden string `toml:"hidden"`
	// Shown is the value in `exposures` or `exposure` that a tool has by default.
	Shown string `toml:"shown"`
}

func (f *ToolFilter) expresses(limit ToolLimit) bool {
	return f.Only != "" || f.Exposures != "" || f.Exclude != "" && !limit.Limited
}

func (f *ToolFilter) check(c *definitionCheck, key string) {
	if f.Only != "" && f.Exclude == "" || (f.Exposures == "") != (f.Hidden == "" || f.Shown == "") {
		c.fail(key, "give exclude and perhaps only, or all of exposures, hidden and shown")
	}
}

// write returns the agent's fields for a limit on a server's tools. With Exposures, an allowed tool keeps the exposure
// that the fields in server give it.
func (f *ToolFilter) write(limit ToolLimit, server value.Object) (fields value.Object) {
	if f.Only != "" && limit.Limited {
		fields = fields.With(f.Only, value.Strings(limit.Only))
	}
	if f.Exclude != "" && len(limit.Exclude) > 0 {
		fields = fields.With(f.Exclude, value.Strings(limit.Exclude))
	}
	if f.Exposures == "" {
		return fields
	}
	var exposures value.Object
	for _, tool := range limit.Only {
		exposures = exposures.Text(tool, cmp.Or(value.Text(value.At(server.Get(f.Exposures), tool)),
			value.Text(server.Get(f.Exposure)), f.Shown))
	}
	for _, tool := range limit.Exclude {
		exposures = exposures.Text(tool, f.Hidden)
	}
	if limit.Limited {
		exposures = exposures.Text("*", f.Hidden)
	}
	return withNonEmpty(fields, f.Exposures, exposures)
}

// limitOf returns the limit on tools that a server's fields set. The limit may have patterns in place of tools' names.
func (f *ToolFilter) limitOf(server value.Object) (limit ToolLimit) {
	if only := server.Get(f.Only); only != nil && !slices.Contains(stringsIn(only), "*") {
		limit.Limited, limit.Only = true, stringsIn(only)
	}
	limit.Exclude = stringsIn(server.Get(f.Exclude))
	if f.Exposures == "" {
		return limit
	}
	exposures := value.Fields(server.Get(f.Exposures))
	limit.Limited = cmp.Or(value.Text(exposures.Get("*")), value.Text(server.Get(f.Exposure))) == f.Hidden
	for _, tool := range exposures.With("*", nil) {
		if value.Text(tool.Value) == f.Hidden {
			limit.Exclude = append(limit.Exclude, tool.Name)
		} else if limit.Limited {
			limit.Only = append(limit.Only, tool.Name)
		}
	}
	return limit
}

// IsToolName reports whether a name is that of one tool, and no pattern.
func IsToolName(name string) bool {
	return name != "" && !strings.ContainsFunc(name, func(r rune) bool {
		return r >= 0x80 || !isWordByte(byte(r)) && !strings.ContainsRune("-./:", r)
	})
}

// Read returns a server's limit on tools as the source's `tools` table, and the server's fields that the table stands
// for. It returns nil for both if those fields hold something that the table cannot, such as a pattern.
func (f *ToolFilter) Read(server value.Object) (table, fields value.Object) {
	limit := f.limitOf(server)
	fields = f.write(limit, server.With(f.Exposures, nil))
	isPattern := func(name string) bool { return !IsToolName(name) }
	if slices.ContainsFunc(slices.Concat(limit.Only, limit.Exclude), isPattern) || !hasAll(server, fields) {
		return nil, nil
	}
	if limit.Limited {
		table = table.With("only", value.Strings(limit.Only))
	}
	if len(limit.Exclude) > 0 {
		table = table.With("exclude", value.Strings(limit.Exclude))
	}
	return table, fields
}
