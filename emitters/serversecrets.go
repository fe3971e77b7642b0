package emitters

import (
	"slices"
	"strings"
)

// refuseUnlistedSecrets fails for each server that would get a secret which it may not have. `cinch run` puts some
// secrets into the agent's own environment, and the agent passes a variable on to every server that names it.
//
// It must run before plugins are expanded, so that it sees the setup that `cinch run` sees.
func (o *output) refuseUnlistedSecrets() {
	if len(o.setup.Secrets) == 0 {
		return
	}
	refuse := func(variable string, secret Secret) {
		check := func(s *Server, owner Item, item string) {
			if !s.MayHave(secret) && s.names(variable, o.Agent.ID) {
				o.fail(owner.Origin, item, "would give it the secret %s, since `cinch run` puts that into the agent's "+
					"environment; add %q to secrets.%[1]s.items, or keep it from %[3]s with harnesses",
					secret.Name, item, o.Agent.ID)
			}
		}
		for _, s := range o.setup.Servers {
			check(&s, s.Item, Servers.Item(s.Name))
		}
		for _, p := range o.setup.Plugins {
			for _, s := range p.Servers {
				check(&s, p.Item, Plugins.Item(p.Name))
			}
		}
	}
	for _, secret := range o.Agent.SecretsFromRun(o.setup) {
		refuse(secret.Name, secret)
	}
	for _, pair := range o.setup.ProfileEnv {
		for _, secret := range secretsIn(o.setup.Secrets, pair.Text) {
			refuse(pair.Name, secret)
		}
	}
}

// names reports whether a server refers to a variable, in the source's syntax or in the fields for one agent.
func (s *Server) names(variable, agent string) bool {
	isSeparator := func(r rune) bool { return r > 0x7f || !isWordByte(byte(r)) }
	return slices.Concat(append(s.valueTexts(), s.Command...)...).Uses(variable) ||
		slices.Contains(strings.FieldsFunc(string(s.AllNative.Get(agent)), isSeparator), variable)
}
