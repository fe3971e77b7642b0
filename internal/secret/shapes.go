package secret

import "strings"

// tokenShapes lists the prefixes of well-known tokens, each with the least number of bytes that follow it.
var tokenShapes = [...]struct {
	prefix string
	tail   int
}{
	{"sk-", 20}, {"sk_live_", 16}, {"sk_test_", 16}, {"rk_live_", 16}, {"whsec_", 20},
	{"ghp_", 20}, {"gho_", 20}, {"ghu_", 20}, {"ghs_", 20}, {"ghr_", 20}, {"github_pat_", 20}, {"glpat-", 16},
	{"xoxb-", 16}, {"xoxp-", 16}, {"xoxa-", 16}, {"xoxc-", 16}, {"xoxd-", 16}, {"xapp-", 16},
	{"AIza", 30}, {"ya29.", 20}, {"GOCSPX-", 20}, {"ATATT", 30}, {"SG.", 40}, {"eyJ", 30},
	{"npm_", 30}, {"pypi-", 40}, {"hf_", 30}, {"gsk_", 30}, {"xai-", 30}, {"pplx-", 30}, {"tvly-", 20}, {"r8_", 30},
	{"ctx7sk-", 20}, {"lin_api_", 20}, {"ntn_", 30}, {"figd_", 20}, {"sbp_", 30}, {"sntrys_", 20}, {"sntryu_", 20},
	{"dop_v1_", 30}, {"dckr_pat_", 20}, {"shpat_", 20}, {"hvs.", 20}, {"glsa_", 20}, {"AGE-SECRET-KEY-", 20},
	{"PMAK-", 30}, {"dapi", 32}, {"dp.st.", 30}, {"tskey-", 20}, {"ops_", 40}, {"nvapi-", 30}, {"sb_secret_", 20},
}

// shortestToken is the least length of a word that findShapes compares with tokenShapes. A shorter word is compared
// only if a dot follows it, as in the prefix "SG.".
const shortestToken = 16

// webhooks lists the addresses whose path is a credential.
var webhooks = [...]string{
	"hooks.slack.com/", "discord.com/api/webhooks/", "discordapp.com/api/webhooks/", "api.telegram.org/bot",
	"webhook.office.com/", "hooks.zapier.com/", "maker.ifttt.com/", "hc-ping.com/", "api.day.app/", "/bot/v2/hook/",
}

// findShapes finds the credentials that need no name to be recognised.
func findShapes(text string) []Finding {
	var found []Finding
	done := 0
	for start, end := range runs(text, isWordByte) {
		if start < done {
			continue
		}
		near := text[:min(len(text), end+maxValue)]
		var f Finding
		var ok bool
		switch word := text[start:end]; {
		case strings.HasPrefix(text[end:], "://"):
			f, ok = findInURL(near, end+len("://"))
		case start > 0 && startsWithAny(text[start-1:], "@tcp(", "@unix("):
			f, ok = findBeforeAddress(text, start-1, ':')
		case word == "1521" && strings.HasSuffix(text[:start], ":"): // the port of Oracle's database
			at := skipBack(text, start-1, func(c byte) bool { return isWordByte(c) || c == '.' || c == '/' })
			f, ok = findBeforeAddress(text, max(at-1, 0), '/')
		case word == "value" && strings.HasPrefix(text[end:], `"`):
			f, ok = findInCookieExport(near, start, end)
		case word == "-----BEGIN":
			f, ok = findPrivateKey(text, start)
		case (word == "TRUE" || word == "FALSE") && start > 0 && text[start-1] == '\t':
			f, ok = findInCookieJar(near, start)
		case isScheme(word):
			f, ok = findAfterScheme(near, end, word)
		case len(word) >= shortestToken || strings.HasPrefix(text[end:], "."):
			f, ok = findKnownToken(near, start)
		}
		if ok {
			found, done = append(found, f), f.end
		}
	}
	return found
}

func findKnownToken(text string, start int) (Finding, bool) {
	rest := text[start:]
	if startsWithAny(rest, "AKIA", "ASIA") {
		id := rest[:skip(rest, 0, isWordByte)]
		return Finding{Kind: Token, start: start, end: start + len(id)},
			len(id) == 20 && all(id, func(c byte) bool { return isUpper(c) || isDigit(c) }) && !isPlaceholder(id)
	}
	for i := range tokenShapes {
		shape := &tokenShapes[i]
		if rest[0] != shape.prefix[0] || !strings.HasPrefix(rest, shape.prefix) {
			continue
		}
		tail := rest[len(shape.prefix):skip(rest, 0, func(c byte) bool { return isWordByte(c) || c == '.' })]
		// Any JSON object in base64 starts with "eyJ", so count it only as a JWT, which has three parts joined by dots.
		signed := shape.prefix != "eyJ" || strings.Count(tail, ".") >= 2 && !strings.Contains(tail, sampleSubject)
		if len(tail) >= shape.tail && signed && hasLongRun(tail) && !isPlaceholder(tail) {
			return Finding{Kind: Token, start: start, end: start + len(shape.prefix) + len(tail)}, true
		}
	}
	return Finding{}, false
}

// sampleSubject is {"sub":"1234567890 in base64. It marks the sample JWT that manuals show.
const sampleSubject = "eyJzdWIiOiIxMjM0NTY3ODkw"

// findAfterScheme finds the value in "Bearer VALUE". The schemes "basic" and "token" are everyday words, so the
// value after them must also look random.
func findAfterScheme(text string, at int, scheme string) (Finding, bool) {
	start := skip(text, at, isBlank)
	f := Finding{Kind: Token, start: start, end: skip(text, start, isValueByte)}
	value := text[f.start:f.end]
	if start == at || strings.Contains(value, sampleSubject) {
		return f, false
	} else if strings.EqualFold(scheme, "bearer") {
		return f, Source.isCredential(token, value) && (some(value, isDigit) || hasLongRun(value))
	}
	return f, Source.isCredential(ambiguous, value) && !isCode(value)
}

func findPrivateKey(text string, start int) (Finding, bool) {
	_, body, ok := strings.Cut(text[start:min(len(text), start+256)], "PRIVATE KEY")
	body, _, _ = strings.Cut(body, "-----END")
	if !ok || !hasLongRun(body) { // a header with no key data after it is only an example
		return Finding{}, false
	}
	key, _, _ := strings.Cut(text[start:], "-----END")
	return Finding{Kind: PrivateKey, start: start, end: start + len(key)}, true
}

// findInCookieJar finds the cookie's value in a line of a cookies.txt. start is the offset of the line's second field,
// which is TRUE or FALSE.
func findInCookieJar(text string, start int) (Finding, bool) {
	line, _, _ := strings.Cut(text[start:], "\n")
	fields := strings.SplitN(line, "\t", 6)
	if len(fields) < 6 || !strings.HasPrefix(fields[1], "/") || !isLiteral(fields[5]) {
		return Finding{}, false
	}
	return Finding{Kind: Cookie, start: start + len(line) - len(fields[5]), end: start + len(line)}, true
}

// findInURL finds a credential in a URL: a password, a token that is given as the user name, or a webhook's path. start
// is the offset just after the "://".
func findInURL(text string, start int) (Finding, bool) {
	url := text[start:skip(text, start, func(c byte) bool { return isVisible(c) && !isQuote(c) && c != '`' })]
	authority := url[:skip(url, 0, func(c byte) bool { return c != '/' && c != '?' })]
	if end := strings.LastIndexByte(authority, '@'); end >= 0 {
		// The colon of {env:NAME} does not end the user's name.
		user, password, _ := strings.Cut(strings.ReplaceAll(authority[:end], "{env:", "${env"), ":")
		if isLiteral(password) && password != user {
			return Finding{Kind: Password, start: start + len(user) + 1, end: start + end}, true
		} else if Source.isCredential(ambiguous, user) {
			return Finding{Kind: Token, start: start, end: start + len(user)}, true
		}
	}
	for _, webhook := range webhooks {
		if _, key, ok := strings.Cut(url, webhook); ok {
			key = strings.TrimPrefix(key, "services/")
			first, _, _ := strings.Cut(key, "/")
			return Finding{Kind: Webhook, start: start + len(url) - len(key), end: start + len(url)},
				(hasLongRun(key) || isUUID(first)) && isLiteral(key)
		}
	}
	return Finding{}, false
}

// findBeforeAddress finds the password between a separator and the @ at offset end, as in the
// USER:PASSWORD@tcp(HOST) of MySQL's driver for Go, and the USER/PASSWORD@HOST of Oracle's for Java.
func findBeforeAddress(text string, end int, separator byte) (Finding, bool) {
	from := max(0, end-maxValue)
	inPassword := func(c byte) bool { return isVisible(c) && c != separator && c != '(' }
	start := from + skipBack(text[from:], end-from, inPassword)
	return Finding{Kind: Password, start: start, end: end}, start > 0 && text[start-1] == separator &&
		strings.HasPrefix(text[end:], "@") && isLiteral(text[start:end])
}

// findInCookieExport finds the value of a cookie in the JSON that a browser saves. text[keyStart:keyEnd] is the JSON
// key "value", without its quotes.
func findInCookieExport(text string, keyStart, keyEnd int) (Finding, bool) {
	const nearby = 200
	start := skip(text, keyEnd, func(c byte) bool { return isQuote(c) || isBlank(c) || c == ':' })
	end := skip(text, start, func(c byte) bool { return isVisible(c) && !isQuote(c) })
	around := text[max(0, keyStart-nearby):min(len(text), end+nearby)]
	return Finding{Kind: Cookie, start: start, end: end},
		containsAny(around, `"domain"`, `"httpOnly"`) && hasLongRun(text[start:end]) && isLiteral(text[start:end])
}
