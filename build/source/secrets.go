package source

import (
	"path"
	"slices"
	"strings"

	"cinch/emitters"
)

func secretsShape() *shape {
	return tableOf(text(variableRule), table(
		key{"command", list(text(secretWordRule)).withRemedy(`; write ["program", "argument"]`),
			"The program that prints the value, and its arguments. No shell reads them."},
		key{
			"items", list(text(secretItemRule)), "The servers of fragments, and the plugins, that may have the secret.",
		},
	))
}

func secretWordRule(word string) string {
	return unless(findWord(word, envOpen, 0) < 0, "{home} works in a secret's command, but {env:NAME} does not")
}

func secretItemRule(pattern string) string {
	_, err := path.Match(pattern, "")
	section, _, _ := strings.Cut(pattern, ".")
	return unless(err == nil && (section == string(emitters.Servers) || section == string(emitters.Plugins)),
		"must be a name or a pattern such as mcp_servers.issues or plugins.team-*")
}

func (l *loader) decodeSecrets(root *node) {
	l.refuseInProject(root, "secrets")
	for _, n := range root.get("secrets").sortedMembers() {
		command := commandWords(n.get("command"))
		if (len(command) == 0 || notBlank(command[0]) != "") && !n.faulty {
			l.fail(n, "needs command: the program that prints the value, and its arguments")
		}
		l.Secrets = append(l.Secrets,
			emitters.Secret{Item: itemOf(n, "command"), Command: command, Items: uniqueStrings[string](n.get("items"))})
	}
}

// isOwn reports whether all of a value is written in agentic.toml or agentic.local.toml, and none in a fragment.
func (s *Source) isOwn(n *node) bool {
	if n.kind == tableKind || len(n.children) > 0 {
		return !slices.ContainsFunc(n.children, func(child *node) bool { return !s.isOwn(child) })
	}
	return slices.Contains([]string{FileName, LocalFileName, path.Base(s.File)}, n.origin.File)
}

func (d *decoder) checkNoSecretInCommand(server *emitters.Server, command *node) {
	if name := server.SecretInCommand(d.source.Secrets); name != "" {
		d.fail(command, "would put the secret %s on a command line, which other users can read; "+
			"pass it with env or set_env", name)
	}
}
