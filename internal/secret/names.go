package secret

import "strings"

// meaning is what a name says about its value.
type meaning int

const (
	// identifier names, such as TENANT_ID and --commit, have values that look random and are public.
	identifier meaning = iota
	neutral
	// ambiguous names, such as KEY and AUTH, also stand for key bindings and login methods.
	ambiguous
	token
	// password names, such as DB_PASSWORD, may have any word as their value, even a short and ordinary one.
	password
)

func (m meaning) kind() Kind {
	if m == password {
		return Password
	}
	return Token
}

// meaningOf classifies a name by its last word, which says what the value is: API_TOKEN is a token, but TOKEN_FILE
// is a file and MAX_TOKENS a number.
func meaningOf(name string) meaning {
	rest, last := lastWord(strings.TrimRight(name, "0123456789_-"))
	before := ""
	if rest != "" {
		_, before = lastWord(rest)
	}
	if before == "no" || before == "max" { // as in --no-password, which takes no value
		return neutral
	}
	switch last {
	case "prod", "production", "staging", "dev", "live", "old", "new", "value", "base", // as in API_KEY_PROD
		"s", "sum", "sums": // as in SHA256S and SHA256SUM
		if before != last && len(rest) < 64 {
			return meaningOf(rest)
		}
	case "password", "passwd", "passphrase", "passcode", "pgpassword", "sshpass", "storepass", "keypass", "requirepass":
		return password
	case "token", "secret", "apikey", "apitoken", "authtoken", "accesstoken", "accesskey", "secretkey", "privatekey",
		"accountkey", "authkey", "authorization", "bearer", "cookie":
		return token
	case "key":
		switch before {
		case "api", "access", "secret", "private", "auth", "license", "subscription", "master", "encryption",
			"account", "signing":
			return token
		case "public", "publishable", "cache", "project", "idempotency", "space", "issue", "partition", "sort", "env",
			"model":
			return identifier
		}
		return ambiguous
	case "pass", "pwd", "pw":
		if rest != "" { // as in --pass or DB_PASS
			return token
		}
		return ambiguous
	case "auth":
		if before == "rediscli" {
			return password
		}
		return ambiguous
	case "pat", "credential", "credentials", "creds", "cookies", "jwt", "sig", "signature", "pin", "otp", "salt":
		return ambiguous
	case "id", "ids", "uuid", "guid", "sid":
		if before != "secret" && before != "session" {
			return identifier
		}
	case "tenant", "tenants", "account", "accounts", "project", "projects", "org", "organization", "organizations",
		"subscription", "subscriptions", "team", "zone", "zones", "database", "page", "pages", "folder", "folders",
		"commit", "commits", "rev", "revision", "ref", "sha", "hash", "digest", "checksum", "fingerprint", "integrity",
		"model", "models", "version", "tag", "branch", "region", "arn", "bucket", "profile", "deployment", "resume":
		return identifier
	}
	return neutral
}

// namesPassword reports whether a name ends in a word for a password, also a short one as in DB_PASS.
func namesPassword(name string) bool {
	rest, last := lastWord(name)
	return meaningOf(name) == password || rest != "" && meaningOf(name) == token &&
		(last == "pass" || last == "pwd" || last == "pw")
}

// lastWord cuts the last word, in lower case, off a name in snake, kebab or
// camel case.
func lastWord(name string) (rest, word string) {
	end := skipBack(name, len(name), func(c byte) bool { return !isAlnum(c) })
	start := end
	for start > 0 && isAlnum(name[start-1]) {
		start--
		if start > 0 && isUpper(name[start]) &&
			(!isUpper(name[start-1]) || start+1 < end && isLower(name[start+1])) {
			break
		}
	}
	return name[:start], strings.ToLower(name[start:end])
}

// isScheme reports whether word can come before the credential in an Authorization header.
func isScheme(word string) bool {
	return strings.EqualFold(word, "bearer") || strings.EqualFold(word, "basic") || strings.EqualFold(word, "token")
}
