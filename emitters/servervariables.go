package emitters

import "slices"

// shellVariables lists the variables that a server needs from the shell which starts its agent. A variable with a
// default or a secret needs no shell.
func (s *Server) shellVariables(secrets []Secret) []string {
	texts := append([]Text{s.URL}, s.Command...)
	for _, pair := range slices.Concat(s.SetEnv, s.allHeaders()) {
		texts = append(texts, pair.Text)
	}
	names := slices.Clone(s.Env)
	for _, part := range slices.Concat(texts...) {
		if part.Variable != "" && !part.HasDefault {
			names = append(names, part.Variable)
		}
	}
	return slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(names))), func(name string) bool {
		return name == "HOME" || slices.ContainsFunc(secrets, func(secret Secret) bool { return secret.Name == name })
	})
}

// secretRemedy returns remedy, a hint to use [secrets], if that would help this server, or else "". It helps only a
// server with a command in a user's home, because cinch then fetches the secret however the agent was started.
func (o *output) secretRemedy(s *Server, remedy string) string {
	if s.URL != nil || o.Project {
		return ""
	}
	return remedy
}
