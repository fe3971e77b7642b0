package source

import (
	"slices"
	"strconv"
	"strings"

	"cinch/emitters"
)

// The keys that only a server with a command, or only one with a URL, may have.
var (
	commandKeys = []string{"command", "cwd", "set_env"}
	urlKeys     = []string{"url", "transport", "bearer_token_env", "headers", "oauth"}
)

func (f *format) server() *shape {
	variable, tool := text(variableRule), text(toolRule)
	server := f.item(
		key{"command", list(text(textRule)).withRemedy(`; write ["program", "argument"]`),
			"The program and its arguments. No shell reads them."},
		key{"cwd", text(cwdRule), "The directory that the program starts in."},
		key{"env", list(variable).withRemedy("; env lists names, and set_env gives values"),
			"Names of variables that the program gets from the agent's environment, or from [secrets]."},
		key{"set_env", tableOf(text(plainNameRule), text(textRule)),
			"Variables to set; {env:NAME} and {home} work in the values."},
		key{"url", text(urlRule), "The address of an HTTP server."},
		key{"transport", choice("transport", "http", "sse"), "sse for an older HTTP server. Default: http."},
		key{"bearer_token_env", variable, "The name of the variable that holds the bearer token."},
		key{
			"headers", tableOf(text(headerRule), text(headerValueRule)),
			"HTTP headers; {env:NAME} works in the values.",
		},
		key{"oauth", table(
			key{"client_id", text(clientIDRule), "The id of the client."},
			key{"callback_port", &shape{kinds: numberKind}, "The local port that the browser returns to."},
			key{"scopes", list(text(scopeRule)), "The scopes to ask for."},
		), "The OAuth client that is registered with the server."},
		key{"tools", table(
			key{"only", list(tool), "The only tools that the agent may use."},
			key{"exclude", additiveList(tool), "Tools that the agent may not use."},
		), "A limit on the server's tools. An agent that cannot enforce it does not get the server."},
		f.native(),
	)
	server.forms = [][]string{commandKeys, urlKeys}
	return server
}

func (d *decoder) decodeServer(n *node) (emitters.Server, bool) {
	command, url := n.get("command"), n.get("url")
	setEnv := n.get("set_env")
	server := emitters.Server{
		Item: itemOf(n, "command", "url"),
		// A value in set_env takes the place of the one that env would pass on.
		Env: slices.DeleteFunc(uniqueStrings[string](n.get("env")),
			func(name string) bool { return setEnv.get(name) != nil }),
		Tools: emitters.ToolLimit{
			Limited: n.get("tools", "only") != nil,
			Only:    d.onlyTools(n),
			Exclude: uniqueStrings[string](n.get("tools", "exclude")),
		},
		FromFragment: !d.source.isOwn(n),
	}
	for _, agent := range n.get("native").members() {
		server.AllNative = server.AllNative.With(agent.name, agent.value())
	}
	switch {
	case command == nil && url == nil:
		d.reportMissing(n, "command or url")
		return server, false
	case command != nil && url != nil:
		d.fail(url, "a server has command or url, not both; command is set at %s", command.origin)
	case command != nil:
		d.refuseKeys(n, urlKeys[0], urlKeys[1:]...)
		server.Command, server.SetEnv = d.decodeCommand(command), pairs(setEnv)
		server.Cwd = withHome(tildeToHome(n.get("cwd").string()))
		d.checkNoSecretInCommand(&server, command)
	default:
		d.refuseKeys(n, commandKeys[0], commandKeys[1:]...)
		d.checkHeaders(n)
		server.URL, server.SSE = textOf(url.text), n.get("transport").string() == "sse"
		server.BearerTokenEnv, server.Headers = n.get("bearer_token_env").string(), pairs(n.get("headers"))
		server.OAuth = d.decodeOAuth(n.get("oauth"))
	}
	d.checkUnexpanded(slices.Concat(wordsOutsideScripts(command), url.members(), setEnv.members(),
		n.get("headers").members()), command)
	return server, true
}

func (d *decoder) decodeOAuth(n *node) emitters.OAuth {
	oauth := emitters.OAuth{ClientID: n.get("client_id").string(), Scopes: uniqueStrings[string](n.get("scopes"))}
	if port := n.get("callback_port"); port != nil {
		number, err := strconv.ParseUint(port.text, 10, 16)
		if err != nil || number == 0 {
			d.fail(port, "must be a whole number from 1 to 65535")
		}
		oauth.CallbackPort = int(number)
	}
	return oauth
}

// refuseKeys reports each of keys that the server's table n has. They are valid only with the key needed, which the
// caller has found missing: "headers" needs "url", for example.
func (d *decoder) refuseKeys(n *node, needed string, keys ...string) {
	for _, name := range keys {
		if key := n.get(name); key != nil {
			d.fail(key, "only for a server with %s", needed)
		}
	}
}

func (d *decoder) decodeCommand(command *node) []emitters.Text {
	if len(command.children) == 0 || notBlank(command.children[0].text) != "" {
		if !command.faulty {
			d.fail(command, "must start with a program")
		}
		return nil
	}
	words := append(make([]emitters.Text, 0, len(command.children)), textOf(tildeToHome(command.children[0].text)))
	for _, word := range command.children[1:] {
		words = append(words, textOf(word.text))
	}
	return words
}

// checkHeaders reports a header that is given twice; HTTP ignores their case.
func (d *decoder) checkHeaders(server *node) {
	given := map[string]*node{"authorization": server.get("bearer_token_env")}
	for _, header := range server.get("headers").members() {
		name := strings.ToLower(header.name)
		if first := given[name]; first != nil {
			d.fail(header, "%s sets this header too (%s)", first.key(), first.origin)
		}
		given[name] = header
	}
}
