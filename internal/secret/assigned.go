package secret

import (
	"strings"
	"unicode/utf8"
)

// findWholeValue returns the whole text as a finding if name says that the text is a credential, as API_TOKEN
// does.
func (c Context) findWholeValue(name, text string) []Finding {
	if name == argumentWithPassword {
		return []Finding{{Kind: Password, end: len(text)}}
	}
	meaning := meaningOf(name)
	if meaning < ambiguous {
		return nil
	}
	start := skip(text, 0, isBlank)
	if scheme, _, ok := strings.Cut(text[start:], " "); ok && isScheme(scheme) {
		start = skip(text, start+len(scheme), isBlank)
	}
	value := strings.TrimSpace(text[start:])
	if _, fallback, ok := strings.Cut(value, ":-"); ok && startsWithAny(value, "${", "{env:") {
		value = strings.TrimSuffix(fallback, "}")
	}
	// 1234 is a common dummy for a key, but a password of digits is a password.
	isDigitPassword := namesPassword(name) && len(value) >= 4 && all(value, isDigit)
	if !isDigitPassword && !c.isCredential(meaning, value) {
		return nil
	}
	return []Finding{{Kind: meaning.kind(), start: start, end: len(text)}}
}

// findAssigned finds credentials in NAME=value, "name": "value" and --name value.
func (c Context) findAssigned(text string) []Finding {
	// NAME=value inside a setting is a program's variable or argument, so it is searched as a server's would be.
	valueContext := c
	if c == Setting {
		valueContext = Server
	}
	toEnd := c == Server && !strings.Contains(text, "://")
	var found []Finding
	done := 0
	for start, end := range runs(text, isWordByte) {
		if start < done {
			continue
		}
		if end+1 < len(text) && text[end] == ' ' && isLetter(text[end+1]) && text[start] != '-' {
			continue // in "foo bar", foo is not assigned to; this skips most of a text
		}
		a, ok := readAssignment(text, start, end)
		if !ok || c == Prose && !a.isCredentialInProse() {
			continue
		}
		if whole := valueContext.findWholeValue(a.name, a.value); len(whole) > 0 {
			done = a.start + len(a.value)
			if toEnd {
				done = len(text) // the text is one argument, so a password may go on past a space
			}
			found = append(found, Finding{Kind: whole[0].Kind, start: a.start, end: done})
		}
	}
	return found
}

// assignment is a value that a text assigns to a name such as "token" or "password".
type assignment struct {
	name, value string
	start       int // the offset of the value
	quoted      bool
	endsLine    bool // nothing follows the value but a comment or a remark in brackets
}

// readAssignment reads the value that is given to text[nameStart:nameEnd].
func readAssignment(text string, nameStart, nameEnd int) (assignment, bool) {
	text = text[:min(len(text), nameEnd+maxValue)]
	a := assignment{name: text[nameStart:nameEnd]}
	isFlag := a.name[0] == '-'
	closed := skip(text, nameEnd, func(c byte) bool { return isQuote(c) || strings.IndexByte(`\]*`, c) >= 0 })
	at := skip(text, closed, isBlank)
	switch rest := text[at:]; {
	case startsWithAny(rest, ":-", ":=", "=>"):
		at += 2
	case startsWithAny(rest, "=", ":"), isFlag && strings.HasPrefix(rest, ","): // a comma, in a list of arguments
		at++
	case a.name == "PASSWORD" && at > closed && strings.HasPrefix(rest, "'"): // SQL's PASSWORD 'value'
	case !isFlag || at == closed:
		return a, false
	}
	if strings.EqualFold(a.name, "pwd") && strings.HasSuffix(text[:nameStart], ";") {
		a.name = "password" // in a connection string, and not the shell's working directory
	}
	if strings.EqualFold(a.name, "pass") && containsAny(strings.ToLower(text[max(0, nameStart-80):nameStart]),
		"user", "login") {
		a.name = "password" // beside a user's name, and not a test's result
	}
	if meaningOf(a.name) < ambiguous {
		return a, false
	}
	if strings.HasPrefix(text[at:], "** ") { // Markdown's bold, as in **Password:** VALUE
		a.start = len("** ")
	}
	a.start = skip(text, at+a.start, func(c byte) bool { return isBlank(c) || c == '\\' })
	end := skip(text, a.start, isValueByte)
	if a.quoted = startsWithAny(text[a.start:], `"`, "'") ||
		text[at-1] == ':' && strings.HasPrefix(text[a.start:], "`") && isBlank(text[a.start-1]); a.quoted {
		quote, escaped := text[a.start], text[a.start-1] == '\\'
		a.start++
		for end = a.start; end < len(text) && text[end] != quote && text[end] != '\n'; end++ {
			if text[end] == '\\' && !escaped {
				end++
			}
		}
		a.value = strings.TrimSuffix(text[a.start:min(end, len(text))], `\`)
		return a, true
	}
	if isScheme(text[a.start:end]) {
		end = skip(text, skip(text, end, isBlank), isValueByte)
	}
	a.value = strings.TrimSuffix(text[a.start:end], ":*") // as in the permission rule Bash(COMMAND:*)
	if !strings.Contains(a.value, "{") {
		a.value = strings.TrimRight(a.value, "}")
	}
	a.endsLine = end == len(text) || startsWithAny(text[end:], "\n", "\r", " (", " #", ").", ")\n")
	// In "a password: never print it", the colon only starts a clause.
	isClause := text[at-1] == ':' && !a.endsLine && !hasLongRun(a.value) &&
		all(a.value, func(c byte) bool { return isLetter(c) || c == '.' })
	return a, !isClause
}

// isCredentialInProse reports whether the value is a real credential. Code and prose also give such names an
// expression, a type or a description, as in `token = getToken()` or `password: string`.
func (a assignment) isCredentialInProse() bool {
	value, isPassword := a.value, meaningOf(a.name) == password
	if scheme, rest, ok := strings.Cut(value, " "); ok && isScheme(scheme) {
		value = rest
	}
	// A value with spaces is usually a label or a message. But a quoted password that does not start with a capital may
	// be a passphrase.
	isPhrase := isPassword && a.quoted && value != "" && !isUpper(value[0])
	if !a.quoted && isCode(value) || strings.Contains(value, " ") && !strings.Contains(value, "=") && !isPhrase {
		return false
	}
	if some(value, isDigit) || isRandom(value) {
		return len(value) >= 8 || isPassword && len(value) >= 6
	}
	isDescription := containsAny(strings.ToLower(value), "pass", "pwd", "secret", "hash", "_", ".",
		"string", "char", "bool", "hidden", "mask", "input", "must", "should")
	return isPassword && (a.quoted || a.endsLine) && len(value) >= 6 && !isDescription
}

// isCode reports whether value is a call, an index or a field, such as config.token2.
func isCode(value string) bool {
	end := skip(value, 0, func(c byte) bool { return isAlnum(c) || c == '_' || c == '.' })
	name := strings.TrimRight(value[:end], ".")
	if end < len(value) {
		return strings.IndexByte("([<", value[end]) >= 0 && !isRandom(name)
	}
	return containsAny(name, ".", "_") && !isRandom(name) && !isDigit(name[0]) && countDigits(name) < 2
}

func countDigits(text string) (n int) {
	for start, end := range runs(text, isDigit) {
		n += end - start
	}
	return n
}

// findInSentences finds a credential a few words after its name, as in "the password
// for staging is VALUE", a row of a table, or `config set api_key VALUE`.
func findInSentences(text string) []Finding {
	const maxWords, maxBytes = 7, 400
	var found []Finding
	for nameStart, nameEnd := range runs(text, isWordByte) {
		name := text[nameStart:nameEnd]
		meaning := meaningOf(name)
		if strings.EqualFold(name, "identified") { // SQL's IDENTIFIED BY
			meaning = password
		}
		if meaning < ambiguous || strings.EqualFold(name, "pin") { // in a sentence, "pin" is usually a verb
			continue
		}
		line, _, _ := strings.Cut(text[nameEnd:min(len(text), nameEnd+maxBytes)], "\n")
		words, previous := 0, name
		for start, end := range runs(line, isSentenceWordByte) {
			word := strings.TrimRight(strings.TrimLeft(line[start:end], "*:=("), "*.,;:)")
			if word == "" {
				continue
			}
			if words++; words > maxWords || meaningOf(previous) == identifier {
				break
			}
			introduced := words == 1 || previous == "is" || strings.EqualFold(previous, "by") ||
				strings.ContainsAny(line[max(0, start-2):start], ":`'\"")
			isKey := len(word) >= 16 && all(word, isKeyByte) && !isStandardName(word) &&
				(isRandom(word) || isUUID(word) && introduced)
			if start > 0 && (isKey || meaning == password && introduced && looksLikePassword(word)) && isLiteral(word) {
				start += nameEnd + strings.Index(line[start:], word)
				found = append(found, Finding{Kind: meaning.kind(), start: start, end: start + len(word)})
				break
			}
			previous = word
		}
	}
	return found
}

// findInOtherLanguages finds a password after its name and a colon, in some languages besides English.
func findInOtherLanguages(text string) (found []Finding) {
	// Some names lack their first letter, so that "asswort" matches both Passwort and passwort.
	for _, name := range strings.Split("密码,密碼,パスワード,비밀번호,ароль,asswort,ontraseña,ot de passe", ",") {
		for _, rest, ok := strings.Cut(text, name); ok; _, rest, ok = strings.Cut(rest, name) {
			value := strings.TrimLeft(rest, " *:：`\"'")
			start := len(text) - len(value)
			word := value[:skip(value, 0, func(c byte) bool { return isValueByte(c) && c < utf8.RuneSelf })]
			hasColon := strings.ContainsAny(rest[:len(rest)-len(value)], ":：")
			if hasColon && len(word) >= 6 && isLiteral(word) && !isCode(word) {
				found = append(found, Finding{Kind: Password, start: start, end: start + len(word)})
			}
		}
	}
	return found
}

// looksLikePassword reports whether word mixes letters and digits, and is not code or a standard's name.
func looksLikePassword(word string) bool {
	return len(word) >= 8 && some(word, isLower) && !isCode(word) && !containsAny(word, "/", "=") &&
		(countDigits(word) >= 2 || some(word, isDigit) && strings.ContainsAny(word, "!#$%&*@^")) &&
		!isStandardName(word)
}

// isStandardName reports whether word names an algorithm or an encoding, such as sha256sum or SecP256r1MLKEM768.
func isStandardName(word string) bool {
	return startsWithAny(strings.ToLower(word),
		"sha", "base", "aes", "argon", "pbkdf", "utf", "rfc", "secp", "x25519", "ed25519", "ecdh", "ecdsa", "mlkem")
}

func isSentenceWordByte(c byte) bool { return isVisible(c) && strings.IndexByte("\"'`<>|", c) < 0 }
